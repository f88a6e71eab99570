use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::refusal::Refusal;
use super::*;

fn usd(text: &str) -> Usd {
    text.parse().unwrap()
}

fn settings(url: &str, name: &str) -> ModelSettings {
    ModelSettings {
        name: name.to_owned(),
        base_url: url.parse().unwrap(),
        key: Some("the-key".into()),
        api: Api::Auto,
        context_tokens: 1000,
        max_output_tokens: 100,
        prices: None,
        reasoning_effort: None,
        temperature: None,
        safety_identifier: None,
        retry: RetryPolicy {
            retries: 40,
            first_backoff: Duration::from_secs(2),
        },
        timeout: Duration::from_secs(1),
    }
}

fn request(messages: &[Message]) -> Request<'_> {
    Request {
        messages,
        tools: &[],
        max_output_tokens: 100,
    }
}

/// Reads a body in every way that one is read: as a refusal, and as a reply of either API.
pub fn replies_in(body: &str) -> Vec<Reply> {
    let (request, dialect) = (request(&[]), Dialect::new(&settings(BaseUrl::OPENAI, "m")));
    for status in [200, 400, 429] {
        if let Some(refusal) = Refusal::read(status, &http::HeaderMap::new(), body) {
            dialect.remedy(&refusal, &request);
        }
    }
    let answer = body.parse().unwrap_or_default();
    let replies = [Api::Chat, Api::Responses].map(|api| repair::reply(&answer, api, &request));
    let replies: Vec<_> = replies.into_iter().flatten().collect();
    let prices = Prices::new(usd("3"), usd("15"));
    for reply in &replies {
        prices.cost(&(reply.usage + reply.usage));
    }
    replies
}

fn delay(attempts: u32, kind: ErrorKind, retry_after: Option<u64>) -> Option<f64> {
    let error = EndpointError {
        kind,
        server: String::new(),
        detail: String::new(),
        retry_after: retry_after.map(Duration::from_secs),
        may_have_been_billed: false,
    };
    let delay = settings(BaseUrl::OPENAI, "m").retry.delay(attempts, &error);
    delay.map(|delay| delay.as_secs_f64())
}

#[test]
fn backoff_doubles_up_to_a_minute_with_jitter() {
    for (attempts, least) in [(1, 2.0), (2, 4.0), (3, 8.0), (40, 60.0)] {
        let delays: Vec<_> = (0..20)
            .flat_map(|_| delay(attempts, ErrorKind::Transient, None))
            .collect();
        assert!(
            delays
                .iter()
                .all(|delay| (least..=least * 1.25).contains(delay))
        );
        assert!(delays.iter().any(|delay| *delay != delays[0]));
    }
    assert_eq!(delay(41, ErrorKind::Transient, None), None);
    assert_eq!(delay(2, ErrorKind::TimedOut, None), None);
}

#[test]
fn the_servers_pause_is_never_cut_short() {
    assert!((90.0..=90.5).contains(&delay(1, ErrorKind::RateLimited, Some(90)).unwrap()));
}

#[test]
fn money_is_read_exactly_and_shown_rounded_up() {
    assert_eq!(usd("0.1") + usd(".2"), usd("$0.30"));
    let shown =
        ["0", "5", "1.501", "0.075", "0.000000001", "0.99999"].map(|text| usd(text).to_string());
    assert_eq!(
        shown,
        ["$0.00", "$5.00", "$1.51", "$0.075", "$0.0001", "$1.00"]
    );
    for bad in [
        "",
        ".",
        "-1",
        "+1",
        "1,50",
        "1e3",
        "1.2.3",
        "0.0000000001",
        "99999999999",
        "½",
    ] {
        assert!(bad.parse::<Usd>().is_err(), "{bad}");
    }
}

#[test]
fn a_charge_for_part_of_a_sum_is_not_taken_for_the_whole() {
    let uncharged = Usage {
        input: 1_000_000,
        ..Usage::default()
    };
    let charged = Usage {
        charged: Some(usd("0.01")),
        ..uncharged
    };
    let prices = Prices::new(usd("1"), usd("1"));
    assert_eq!(
        prices.cost(&[charged, charged].into_iter().sum()),
        usd("0.02")
    );
    assert_eq!(
        prices.cost(&[charged, uncharged, charged].into_iter().sum()),
        usd("3")
    );
}

#[test]
fn a_stored_reply_is_sent_back_as_a_fresh_one_is() {
    let call =
        json!({ "id": "a", "function": { "name": "f" }, "extra_content": { "signature": "s" } });
    let body =
        json!({ "choices": [{ "message": { "reasoning_content": "", "tool_calls": [call] } }] });
    let fresh = [Message::Assistant(
        chat::reply(&body, &request(&[])).unwrap(),
    )];
    let stored = serde_json::to_value(&fresh).unwrap();
    let expected = json!([{ "assistant": {
        "calls": [{ "id": "a", "name": "f", "arguments": "{}" }],
        "finish": "stop",
        "usage": { "input": 0, "cached_input": 0, "output": 0 },
        "echo": { "fields": { "reasoning_content": "" }, "calls": { "a": { "signature": "s" } } },
    }}]);
    assert_eq!(stored, expected);
    assert_eq!(
        serde_json::from_value::<Vec<Message>>(stored).unwrap(),
        fresh
    );
}

#[test]
fn an_id_from_an_earlier_turn_is_not_used_again() {
    let body = json!({ "choices": [{ "message": { "tool_calls": [{ "id": "call_0" }] } }] });
    let history = [Message::Assistant(
        chat::reply(&body, &request(&[])).unwrap(),
    )];
    assert_eq!(
        chat::reply(&body, &request(&history)).unwrap().calls[0].id,
        "call00002"
    );
}

#[test]
fn known_hosts_get_their_wording_from_the_start() {
    let body = |url, name| {
        let messages = [Message::User("hi".to_owned())];
        chat::body(&request(&messages), &Dialect::new(&settings(url, name))).to_string()
    };
    assert!(body(BaseUrl::OPENAI, "m").contains("max_completion_tokens"));
    assert!(body("https://openrouter.ai/api/v1", "qwen/m").contains("cache_control"));
    assert!(!body("https://notopenrouter.ai/v1", "qwen/m").contains("cache_control"));
}

#[test]
fn identity_follows_what_decides_answers_and_debug_shows_no_credential() {
    let base = settings(BaseUrl::OPENAI, "m");
    let moved = ModelSettings {
        context_tokens: 5,
        ..settings("http://u:the-password@localhost/?k=the-token", "m")
    };
    assert_eq!(base.identity(), moved.identity());
    assert!(!format!("{moved:?}").contains("the-"));
    assert_ne!(
        base.identity(),
        ModelSettings {
            temperature: Some(0.0),
            ..base.clone()
        }
        .identity()
    );
    assert_ne!(
        base.identity(),
        settings(BaseUrl::OPENAI, "other").identity()
    );
}

#[test]
fn a_plain_schema_accepts_every_choice_of_a_union() {
    let variant = |tag: &str, field: &str| {
        json!({
            "type": "object",
            "properties": { "type": { "type": "string", "const": tag }, field: { "type": "integer" } },
            "required": ["type", field],
        })
    };
    let schema = json!({
        "anyOf": [{ "$ref": "#/$defs/Either" }, { "type": "null" }],
        "description": "Kept.",
        "$defs": { "Either": { "oneOf": [variant("a", "x"), variant("b", "const")] } },
    });
    let expected = json!({
        "type": "object",
        "description": "Kept.",
        "properties": {
            "type": { "type": "string", "enum": ["a", "b"] },
            "x": { "type": "integer" },
            "const": { "type": "integer" },
        },
        "required": ["type"],
    });
    assert_eq!(schema::plain(&schema), expected);
    assert_eq!(schema::plain(&json!({ "$ref": "#" })), json!({}));
}

/// JSON made of the keys that the readers look for, with values of any type under them.
fn almost_a_reply() -> impl Strategy<Value = Value> {
    let key = "choices|message|content|tool_calls|function|arguments|id|error|code|output|type|details\
               |prompt_tokens|total_tokens|prompt_cache_hit_tokens|cost";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "message|function_call|reasoning|.{0,4}".prop_map(Value::from),
    ];
    leaf.prop_recursive(6, 200, 8, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_json_is_read_without_a_panic_and_counted_consistently(json in almost_a_reply()) {
        let request = request(&[]);
        Refusal::read(200, &http::HeaderMap::new(), &json.to_string()).map(|refusal| refusal.kind());
        let as_chat = chat::reply(&json!({ "choices": [{ "message": json }] }), &request);
        let as_responses = responses::reply(&json!({ "output": [json] }), &request);
        for reply in [as_chat, as_responses].into_iter().flatten() {
            prop_assert!(reply.calls.iter().all(|call| !call.id.is_empty()));
            let usage = Usage::read(&json, &request, &reply);
            prop_assert!(usage.cached_input + usage.cache_write <= usage.input);
            prop_assert!((usage + usage).total() >= usage.total());
        }
    }

    #[test]
    fn money_survives_storage(dollars in 0..1_000_000u64, fraction in "[0-9]{0,9}") {
        let amount = usd(&format!("{dollars}.{fraction}"));
        prop_assert_eq!(serde_json::from_value::<Usd>(json!(amount)).unwrap(), amount);
    }
}
