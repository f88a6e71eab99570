mod calls;
mod languages;
mod limits;

use serde_json::json;

use super::*;

fn toolbox(files: &[(&str, &str)]) -> Toolbox {
    Toolbox::new(Arc::new(Snapshot::of(files)))
}

/// Each call with its result, as a model would see them.
fn transcript(toolbox: &Toolbox, calls: &[(Tool, Value)]) -> String {
    let exchange = |(tool, arguments): &(Tool, Value)| match toolbox.call(*tool, arguments) {
        Ok(text) => format!("> {tool} {arguments}\n{text}\n"),
        Err(text) => format!("> {tool} {arguments}\nerror: {text}\n"),
    };
    calls.iter().map(exchange).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_tool_has_a_name_and_a_description() {
    let descriptions: HashMap<String, String> =
        toml::from_str(include_str!("../../../prompts/tools.toml")).unwrap();
    assert_eq!(descriptions.len(), Tool::ALL.len());
    for tool in Tool::ALL {
        assert_eq!(tool.name().parse(), Ok(tool));
        assert!(descriptions.contains_key(tool.name()), "{tool}");
    }
}

#[test]
fn schemas_are_plain() {
    use crate::claim::{ClosingClaim, ProfileClaim, RatingClaim};

    let claims = [
        schema_of::<RatingClaim>(),
        schema_of::<ProfileClaim>(),
        schema_of::<ClosingClaim>(),
    ];
    for schema in Tool::ALL.map(Tool::schema).iter().chain(&claims) {
        let text = schema.to_string();
        for refused in [
            "$ref",
            "$defs",
            "$schema",
            "anyOf",
            "oneOf",
            "allOf",
            "\"const\"",
            "\"type\":[",
            "null",
        ] {
            assert!(!text.contains(refused), "{refused} in {text}");
        }
        assert_eq!(schema["type"], "object");
    }
    let rating = jsonschema::validator_for(&claims[0]).unwrap();
    assert!(rating.is_valid(&json!({"S": {"level": "L1", "finding": "f"}, "caps": []})));
    assert!(!rating.is_valid(&json!({"S": {"level": "L9", "finding": "f"}})));
    assert!(!rating.is_valid(&json!({"S": {"level": "L1"}})));
    assert!(
        claims[1]["properties"]["kind"]["enum"]
            .as_array()
            .unwrap()
            .len()
            > 1
    );
    assert!(claims[1]["properties"].get("description").is_some());
}
