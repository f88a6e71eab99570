//! A claim in the making, put together from the JSON that an analyst sends.
//!
//! Parts are merged before they are parsed. So a part that was refused, or that did not even parse,
//! can be sent again alone, and the good parts beside it are not paid for twice.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::claim::{ParameterClaim, RatingClaim};
use crate::rubric::Param;

const ABSENT: &str = "absent";
const OPT_IN: &str = "opt_in";
const MECHANISM_PARTS: [&str; 6] = ["S", "C", "D", "B", "caps", OPT_IN];

#[derive(Debug, Clone, Default)]
pub struct Draft(Map<String, Value>);

impl Draft {
    /// Replaces the parts that `sent` has, and keeps the rest.
    pub fn amend(&mut self, sent: Map<String, Value>) {
        self.0.extend(tidied(sent));
    }

    /// As [`Self::amend`], for a rating. The opt-in mechanism is amended part by part too, and an
    /// empty one withdraws it. Absence and a mechanism exclude each other, so the later one stands.
    pub fn amend_rating(&mut self, sent: Map<String, Value>) {
        let mut sent = tidied(sent);
        let claims_absence = sent
            .get(ABSENT)
            .and_then(Value::as_array)
            .is_some_and(|list| !list.is_empty());
        if claims_absence {
            self.0
                .retain(|part, _| !MECHANISM_PARTS.contains(&part.as_str()));
        } else if Param::ALL
            .iter()
            .any(|param| sent.contains_key(&param.to_string()))
        {
            self.0.remove(ABSENT);
        }
        match (sent.remove(OPT_IN), self.0.get_mut(OPT_IN)) {
            (None, _) => {}
            (Some(Value::Object(parts)), _) if parts.values().all(is_blank) => {
                self.0.remove(OPT_IN);
            }
            (Some(Value::Object(parts)), Some(Value::Object(earlier))) => earlier.extend(parts),
            (Some(opt_in), _) => {
                self.0.insert(OPT_IN.to_owned(), opt_in);
            }
        }
        self.0.extend(sent);
    }

    pub fn text(&self, part: &str) -> Option<&str> {
        self.0
            .get(part)?
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    /// The claim, or where and why it does not parse.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        parse_at("", &Value::Object(self.0.clone()))
    }

    /// As [`Self::parse`], naming every parameter that is malformed: serde loses the path inside a
    /// flattened struct.
    pub fn rating(&self) -> Result<RatingClaim, Vec<String>> {
        let opt_in = self.0.get(OPT_IN).and_then(Value::as_object);
        let mechanisms = [("", Some(&self.0)), ("opt_in.", opt_in)];
        let faults: Vec<String> = mechanisms
            .into_iter()
            .flat_map(|(prefix, parts)| Param::ALL.map(|param| (prefix, parts, param)))
            .filter_map(|(prefix, parts, param)| {
                parse_at::<ParameterClaim>(
                    &format!("{prefix}{param}"),
                    parts?.get(&param.to_string())?,
                )
                .err()
            })
            .collect();
        if !faults.is_empty() {
            return Err(faults);
        }
        self.parse().map_err(|fault| vec![fault])
    }
}

fn parse_at<T: DeserializeOwned>(place: &str, value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string();
        let place = [place, path.trim_matches('.')]
            .into_iter()
            .filter(|part| !part.is_empty());
        match place.collect::<Vec<_>>().join(".") {
            place if place.is_empty() => error.inner().to_string(),
            place => format!("{place}: {}", error.inner()),
        }
    })
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(str::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

/// Undoes two habits of models: `null` for a part left out, and a nested part sent as a JSON string.
fn tidied(sent: Map<String, Value>) -> Map<String, Value> {
    let unwrapped = |value: Value| match value.as_str().map(serde_json::from_str::<Value>) {
        Some(Ok(nested)) if nested.is_object() || nested.is_array() => nested,
        _ => value,
    };
    let mut parts: Map<String, Value> = sent
        .into_iter()
        .map(|(part, value)| (part, unwrapped(value)))
        .collect();
    drop_null_fields(&mut parts);
    parts
}

/// serde_json limits nesting when it parses, which bounds this recursion.
fn drop_null_fields(fields: &mut Map<String, Value>) {
    fields.retain(|_, value| !value.is_null());
    for value in fields.values_mut() {
        match value {
            Value::Object(nested) => drop_null_fields(nested),
            Value::Array(items) => items
                .iter_mut()
                .filter_map(Value::as_object_mut)
                .for_each(drop_null_fields),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn amended(submissions: &[Value]) -> Draft {
        let mut draft = Draft::default();
        for sent in submissions {
            draft.amend_rating(sent.as_object().unwrap().clone());
        }
        draft
    }

    fn parameter(finding: &str) -> Value {
        json!({ "level": 1, "finding": finding, "gap": null, "evidence": [{ "search": "x", "paths": null }] })
    }

    #[test]
    fn a_part_sent_again_leaves_the_others() {
        let claim = amended(&[
            json!({ "S": parameter("first"), "C": parameter("kept"), "opt_in": { "label": "x", "B": parameter("b") } }),
            json!({ "S": parameter("second").to_string(), "C": null, "opt_in": { "D": parameter("d") } }),
        ])
        .rating()
        .unwrap();
        assert_eq!(claim.default.s.unwrap().finding, "second");
        assert_eq!(claim.default.c.unwrap().finding, "kept");
        let opt_in = claim.opt_in.unwrap().mechanism;
        assert!(opt_in.b.is_some() && opt_in.d.is_some());
    }

    #[test]
    fn absence_and_a_mechanism_replace_each_other() {
        let (absent, rated) = (
            json!({ "absent": [{ "search": "x" }] }),
            json!({ "S": parameter("s") }),
        );
        assert!(
            amended(&[absent.clone(), rated.clone()])
                .rating()
                .unwrap()
                .absent
                .is_empty()
        );
        assert!(
            amended(&[rated, absent])
                .rating()
                .unwrap()
                .default
                .s
                .is_none()
        );
    }

    #[test]
    fn an_empty_opt_in_withdraws_it() {
        let draft = amended(&[
            json!({ "opt_in": { "label": "x" } }),
            json!({ "opt_in": {} }),
        ]);
        assert_eq!(draft.rating().unwrap().opt_in, None);
    }

    #[test]
    fn every_malformed_parameter_is_named() {
        let draft =
            amended(&[json!({ "S": { "level": "L9", "finding": "" }, "opt_in": { "B": 3 } })]);
        let faults = draft.rating().unwrap_err();
        assert!(
            faults[0].starts_with("S.level: \"L9\" is no level"),
            "{faults:?}"
        );
        assert!(faults[1].starts_with("opt_in.B: "), "{faults:?}");
    }
}
