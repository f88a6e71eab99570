//! Replies are read leniently, counted, and sent back as their provider needs them.

use std::fs;

use serde_json::{Value, json};

use super::exchange;
use crate::doctor::{capable, ready};
use crate::support::external;
use crate::support::server::Response;

const PRICES: [(&str, &str); 3] = [
    ("DEPTHSCORE_INPUT_PRICE", "2"),
    ("DEPTHSCORE_CACHED_INPUT_PRICE", "0.2"),
    ("DEPTHSCORE_OUTPUT_PRICE", "10"),
];

/// The messages that follow the prompt once `message` has been answered.
fn replayed(message: Value) -> Vec<Value> {
    let done = exchange(&[], move |_| Response::message(message.clone())).succeeds();
    done.requests[1].messages()[1..].to_vec()
}

fn call(id: Value, arguments: Value) -> Value {
    json!({ "id": id, "function": { "name": "report_ready", "arguments": arguments } })
}

/// The report on two replies with this usage each.
fn counted(variables: &[(&str, &str)], usage: Value) -> Value {
    exchange(variables, move |_| {
        ready().with(|body| body["usage"] = usage.clone())
    })
    .succeeds()
    .report
}

#[test]
fn thought_signatures_and_reasoning_go_back_unchanged() {
    let signature = json!({ "google": { "thought_signature": "c2ln" } });
    let mut signed = call(json!(""), json!("{}"));
    signed["extra_content"] = signature.clone();
    let details = json!([{ "type": "reasoning.encrypted", "data": "x" }]);
    let sent = &replayed(json!({
        "tool_calls": [signed, call(json!(""), json!("{}"))],
        "reasoning_content": "",
        "reasoning_details": details,
        "annotations": [],
    }))[0];
    assert_eq!(sent["tool_calls"][0]["extra_content"], signature);
    assert_eq!(sent["tool_calls"][1].get("extra_content"), None);
    assert_eq!(sent["reasoning_content"], "");
    assert_eq!(sent["reasoning_details"], details);
    assert_eq!(sent.get("annotations"), None);
}

#[test]
fn missing_and_repeated_ids_are_replaced_in_call_and_result() {
    let ids = [Value::Null, json!(""), json!("same"), json!("same")];
    let sent = replayed(json!({ "tool_calls": ids.map(|id| call(id, json!("{}"))) }));
    for (index, id) in ["call00001", "call00002", "same", "call00004"]
        .into_iter()
        .enumerate()
    {
        assert_eq!(sent[0]["tool_calls"][index]["id"], id);
        assert_eq!(sent[index + 1]["tool_call_id"], id);
    }
}

#[test]
fn arguments_of_any_shape_go_back_as_a_json_object_in_a_string() {
    let object = r#"{"status":"ready"}"#;
    let cases = [
        (json!({ "status": "ready" }), object),
        (json!(json!(object).to_string()), object),
        (json!(""), "{}"),
        (Value::Null, "{}"),
        (json!(r#"{"status": "re"#), "{}"),
    ];
    let calls = cases.clone().map(|(given, _)| call(Value::Null, given));
    let sent = replayed(json!({ "tool_calls": calls }));
    for (index, (_, expected)) in cases.into_iter().enumerate() {
        assert_eq!(
            sent[0]["tool_calls"][index]["function"]["arguments"],
            expected
        );
    }
}

#[test]
fn text_in_parts_is_joined_and_our_key_in_it_is_masked() {
    let key = "0123456789abcdef0123456789";
    let content =
        json!([{ "type": "text", "text": "Key " }, { "type": "thinking" }, { "text": key }]);
    let done = exchange(&[("OPENAI_API_KEY", key)], move |_| {
        ready().with(|body| body["choices"][0]["message"]["content"] = content.clone())
    });
    assert_eq!(done.last_body()["messages"][1]["content"], "Key [REDACTED]");
}

#[test]
fn an_unknown_finish_reason_and_an_empty_error_are_no_failure() {
    exchange(&[], |_| {
        ready()
            .finish_reason("eos")
            .with(|body| body["error"] = json!({}))
    })
    .succeeds();
}

#[test]
fn cache_reads_and_writes_have_their_own_prices() {
    let details = json!({ "cached_tokens": 600, "cache_write_tokens": 300 });
    let usage =
        json!({ "prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": details });
    // Twice 100 × 2 + 600 × 0.2 + 300 × 2.5 + 50 × 10 millionths.
    assert_eq!(counted(&PRICES, usage)["cost_usd"], "0.00314");
}

#[test]
fn a_stated_charge_is_preferred_to_prices() {
    let mut usage = json!({ "prompt_tokens": 10, "completion_tokens": 5, "cost": 0.25 });
    assert_eq!(counted(&PRICES, usage.clone())["cost_usd"], "0.50");
    assert_eq!(counted(&[], usage.clone())["cost_usd"], "0.50");
    usage["is_byok"] = json!(true);
    usage["cost_details"] = json!({ "upstream_inference_cost": 1 });
    assert_eq!(counted(&PRICES, usage)["cost_usd"], "2.50");
}

#[test]
fn thinking_that_only_the_total_shows_is_counted_as_output() {
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 110 });
    assert_eq!(counted(&[], usage)["usage"]["output"], 200);
}

#[test]
fn missing_or_zero_usage_is_estimated_and_flagged() {
    for usage in [
        Value::Null,
        json!({ "prompt_tokens": 0, "completion_tokens": -1 }),
    ] {
        let usage = &counted(&[], usage)["usage"];
        assert_eq!(usage["estimated"], true);
        assert!(usage["input"].as_u64() > Some(100) && usage["output"].as_u64() > Some(10));
    }
}

#[test]
fn ollama_is_recognised_and_its_small_context_pointed_out() {
    let done = exchange(&[], |request| {
        capable(request).with(|body| body["system_fingerprint"] = json!("fp_ollama"))
    });
    assert!(
        done.report["notes"][0]
            .as_str()
            .unwrap()
            .contains("OLLAMA_CONTEXT_LENGTH=64000")
    );
}

#[test]
fn input_that_stops_growing_is_flagged() {
    let warnings = |second_input| {
        let long = ready()
            .with(|body| body["choices"][0]["message"]["content"] = json!("word ".repeat(7000)));
        let done = exchange(&[], move |request| match request.number {
            0 => long.clone().usage(4096, 7000),
            _ => Response::says("done").usage(second_input, 1),
        });
        done.succeeds().stderr
    };
    assert!(warnings(4096).contains("dropping part of each request"));
    assert_eq!(warnings(11_000), "");
}

#[test]
#[ignore = "needs the recorded replies of llama.cpp, under DEPTHSCORE_TEST_SHARED"]
fn real_replies_of_llama_cpp_are_understood() {
    for (name, status, api, kind, cached) in [
        ("cached-tokens", 200, "chat", "no_call", 36),
        ("context-overflow", 400, "chat", "context_overflow", 0),
        ("responses-api", 200, "responses", "no_call", 24),
        ("tool-call-cut-off", 200, "chat", "cut_off", 246),
        // It is a good call, but of a tool that `doctor` does not offer.
        ("tool-call", 200, "chat", "bad_call", 0),
        ("tools-ignored", 200, "chat", "no_call", 0),
    ] {
        let path = external(
            "DEPTHSCORE_TEST_SHARED",
            &format!("reference/llama-replies/{name}.json"),
        );
        let body = fs::read_to_string(path).unwrap();
        let report = exchange(&[("DEPTHSCORE_API", api)], move |_| {
            Response::raw(status, &body)
        })
        .report;
        assert_eq!(report["problem"]["kind"], kind, "{name}");
        assert_eq!(report["usage"]["cached_input"], cached, "{name}");
    }
}
