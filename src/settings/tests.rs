use secrecy::ExposeSecret;

use super::*;

const LOCAL: (&str, &str) = ("OPENAI_BASE_URL", "http://localhost:1/v1");

fn settings(variables: &[(&str, &str)], file: &str) -> Result<ModelSettings, String> {
    let environment = |name: &str| {
        let found = variables.iter().find(|(known, _)| *known == name);
        found.map(|(_, value)| (*value).to_owned())
    };
    let resolved = resolve_from(
        &[(Key::Model, "m".to_owned())],
        &environment,
        &File::parse(file).unwrap(),
    );
    resolved
        .map(|resolved| resolved.unwrap().model)
        .map_err(|error| error.to_string())
}

fn key(variables: &[(&str, &str)], file: &str) -> Option<String> {
    let key = settings(variables, file).unwrap().key;
    key.map(|key| key.expose_secret().to_owned())
}

#[test]
fn a_models_table_comes_before_the_rest_of_the_file_and_serves_no_other_model() {
    let file =
        "retries = 1\ntimeout = 5\n[models.m]\nretries = 2\n[models.other]\ncontext_tokens = 9";
    let model = settings(&[LOCAL], file).unwrap();
    assert_eq!(model.retry.retries, 2);
    assert_eq!(model.timeout, Duration::from_secs(5));
    assert_eq!(model.context_tokens, CONTEXT_TOKENS);
}

#[test]
fn a_key_in_the_file_goes_only_to_the_server_beside_it() {
    let file = "base_url = 'https://a.example/v1'\napi_key = 'for-a'\n";
    assert_eq!(key(&[], file).as_deref(), Some("for-a"));
    assert_eq!(key(&[LOCAL], file), None);
    assert_eq!(
        key(
            &[],
            &format!("{file}[models.m]\nbase_url = 'https://b.example'")
        ),
        None
    );
    assert_eq!(
        key(&[LOCAL], "api_key = 'for-any'").as_deref(),
        Some("for-any")
    );
}

#[test]
fn a_renamed_key_variable_never_falls_back_to_the_usual_one() {
    let file = "[models.m]\nbase_url = 'https://b.example'\napi_key_env = 'B_KEY'";
    let usual = ("OPENAI_API_KEY", "for-openai");
    assert_eq!(
        key(&[usual, ("B_KEY", "for-b")], file).as_deref(),
        Some("for-b")
    );
    assert!(
        settings(&[usual], file)
            .unwrap_err()
            .contains("`api_key_env`")
    );
}

#[test]
fn a_models_own_key_is_not_displaced_by_a_general_variable_name() {
    let file =
        "api_key_env = 'A_KEY'\n[models.m]\nbase_url = 'https://b.example'\napi_key = 'for-b'";
    assert_eq!(key(&[("A_KEY", "for-a")], file).as_deref(), Some("for-b"));
}

#[test]
fn a_small_context_gets_a_small_output() {
    let model = settings(&[LOCAL, ("DEPTHSCORE_CONTEXT_TOKENS", "8,192")], "").unwrap();
    assert_eq!(model.max_output_tokens, 2048);
}

#[test]
fn bad_values_are_named_with_the_way_out() {
    for (name, value, expected) in [
        (
            "OPENAI_BASE_URL",
            "localhost:8080",
            "bad OPENAI_BASE_URL: expected an http or https URL",
        ),
        ("OPENAI_BASE_URL", "", "needs a key; set OPENAI_API_KEY"),
        (
            "OPENAI_API_KEY",
            "Bearer abc",
            "the API key in OPENAI_API_KEY holds a space",
        ),
        ("DEPTHSCORE_TIMEOUT", "0", "expected more than no time"),
        ("DEPTHSCORE_BACKOFF", "-1", "expected a duration"),
        ("DEPTHSCORE_RETRIES", "many", "expected a whole number"),
        ("DEPTHSCORE_TEMPERATURE", "NaN", "from 0 to 2"),
        (
            "DEPTHSCORE_CONTEXT_TOKENS",
            "0",
            "expected a number of tokens",
        ),
        ("DEPTHSCORE_MAX_OUTPUT_TOKENS", "128k", "leaves no room"),
        (
            "DEPTHSCORE_INPUT_PRICE",
            "1",
            "give both --input-price and --output-price",
        ),
        ("DEPTHSCORE_API", "grpc", "expected auto, chat or responses"),
    ] {
        let error = settings(&[(name, value), LOCAL], "").unwrap_err();
        assert!(error.contains(expected), "{name}={value}: {error}");
    }
}

#[test]
fn a_model_flag_without_a_model_is_an_error_and_not_an_offline_audit() {
    let flags = [(Key::BaseUrl, LOCAL.1.to_owned())];
    let error = resolve_from(&flags, &|_| None, &File::default())
        .err()
        .unwrap();
    assert_eq!(
        error.to_string(),
        "--base-url needs a model; name one with --model"
    );
}

#[test]
fn the_manual_lists_every_setting() {
    let manual = include_str!("../../docs/models.md");
    for key in <Key as strum::IntoEnumIterator>::iter() {
        assert!(manual.contains(&format!("| `{key}` |")), "{key}");
    }
}
