//! What a request holds, and how it changes when a server refuses it.

use serde_json::{Value, json};

use super::{Exchange, exchange};
use crate::doctor::{capable, doctor};
use crate::support::Sandbox;
use crate::support::server::{Received, Response, Server};

const NEEDS_RESPONSES: &str = "Function tools with reasoning_effort are not supported for m in \
    /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";

/// A server that refuses one thing. The client must get past it in one go, and remember.
#[track_caller]
fn adapts(
    variables: &[(&str, &str)],
    refused: fn(&Value) -> bool,
    message: &'static str,
) -> Exchange {
    let variables = [variables, &[("DEPTHSCORE_RETRIES", "0")]].concat();
    let done = exchange(&variables, move |request| {
        if refused(&request.body) {
            Response::error(400, "", message)
        } else {
            capable(request)
        }
    });
    assert_eq!(done.requests.len(), 3, "{}", done.stderr);
    done.succeeds()
}

fn reasoning_model(request: &Received) -> Response {
    if !request.path.ends_with("/responses") {
        return Response::error(400, "", NEEDS_RESPONSES);
    }
    let output = json!([
        { "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" },
        { "type": "reasoning", "id": "rs_2", "summary": [] },
        { "type": "message", "content": [{ "type": "output_text", "text": "Calling." }] },
        { "type": "function_call", "id": "fc_1", "call_id": "c1", "name": "report_ready", "arguments": "{}" },
    ]);
    let usage = json!({ "input_tokens": 50, "output_tokens": 9, "input_tokens_details": { "cached_tokens": 20 } });
    Response::json(
        200,
        &json!({ "status": "completed", "error": null, "output": output, "usage": usage }),
    )
}

/// No `tool_choice`, `strict`, `temperature`, `stream` or key: each is refused or ignored somewhere.
#[test]
fn a_request_holds_only_what_every_server_takes() {
    let done = exchange(&[], capable).succeeds();
    assert_eq!(done.requests[0].path, "/v1/chat/completions");
    assert!(!done.requests[0].headers.contains_key("authorization"));
    insta::assert_snapshot!(format!("{:#}", done.last_body()));
}

#[test]
fn a_later_request_starts_as_the_earlier_one_did_so_that_caches_hit() {
    let requests = exchange(&[], capable).succeeds().requests;
    assert!(requests[1].messages().starts_with(requests[0].messages()));
    assert_eq!(
        requests[1].body["tools"].to_string(),
        requests[0].body["tools"].to_string()
    );
}

#[test]
fn a_reasoning_model_gets_max_completion_tokens() {
    let message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
    let done = adapts(&[], |body| body["max_tokens"].is_u64(), message);
    assert_eq!(done.last_body()["max_completion_tokens"], 16_000);
    assert_eq!(done.stderr, "");
}

#[test]
fn a_lower_limit_on_output_is_adopted() {
    for message in [
        "max_tokens is too large: 16000. This model supports at most 8192 completion tokens.",
        "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
    ] {
        let done = adapts(
            &[],
            |body| body["max_tokens"].as_u64() > Some(8192),
            message,
        );
        assert_eq!(done.last_body()["max_tokens"], 8192);
    }
}

#[test]
fn a_refused_setting_is_dropped_with_a_warning() {
    let message = "Unsupported value: 'temperature' does not support 0 with this model.";
    let done = adapts(
        &[("DEPTHSCORE_TEMPERATURE", "0")],
        |body| body["temperature"] == 0.0,
        message,
    );
    assert!(done.stderr.contains("refuses `temperature`"));
    let effort = [("DEPTHSCORE_REASONING_EFFORT", "high")];
    let message = "Unrecognized request argument supplied: reasoning_effort";
    let done = adapts(&effort, |body| body["reasoning_effort"] == "high", message);
    assert!(done.stderr.contains("refuses `reasoning_effort`"));
    let identifier = [("DEPTHSCORE_SAFETY_IDENTIFIER", "ann")];
    adapts(
        &identifier,
        |body| body["safety_identifier"] == "ann",
        "Unknown name \"safety_identifier\"",
    );
}

#[test]
fn a_mistyped_effort_is_an_error_and_is_not_dropped() {
    let done = exchange(&[("DEPTHSCORE_REASONING_EFFORT", "hihg")], |_| {
        Response::error(400, "", "Invalid value for 'reasoning_effort': 'hihg'.")
    });
    assert_eq!(done.report["problem"]["kind"], "bad_request");
    assert_eq!(done.requests.len(), 1);
}

#[test]
fn a_server_that_refuses_every_wording_is_given_up() {
    let done = exchange(&[], |_| {
        Response::error(400, "", "Neither max_tokens nor max_completion_tokens.")
    });
    assert_eq!(done.report["problem"]["kind"], "bad_request");
    assert!(done.requests.len() < 10);
}

#[test]
fn tools_with_reasoning_move_to_responses_and_reasoning_is_replayed() {
    let done = exchange(&[("DEPTHSCORE_REASONING_EFFORT", "high")], reasoning_model).succeeds();
    let paths: Vec<_> = done.requests.iter().map(|request| &*request.path).collect();
    assert_eq!(
        paths,
        ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    );
    assert_eq!(done.report["usage"]["cached_input"], 40);
    insta::assert_snapshot!(format!("{:#}", done.last_body()));
}

#[test]
fn responses_can_be_chosen_outright() {
    let done = exchange(&[("DEPTHSCORE_API", "responses")], reasoning_model).succeeds();
    assert_eq!(done.requests.len(), 2);
}

#[test]
fn unfinished_responses_are_told_apart() {
    for (body, kind) in [
        (
            json!({ "status": "incomplete", "incomplete_details": { "reason": "max_output_tokens" } }),
            "cut_off",
        ),
        (
            json!({ "status": "incomplete", "incomplete_details": { "reason": "content_filter" } }),
            "content_filter",
        ),
        (
            json!({ "output": [{ "type": "message", "content": [{ "refusal": "No." }] }] }),
            "content_filter",
        ),
        (
            json!({ "status": "failed", "error": { "code": "server_error" }, "output": [] }),
            "transient",
        ),
    ] {
        let done = exchange(&[("DEPTHSCORE_API", "responses")], move |_| {
            Response::json(200, &body)
        });
        assert_eq!(done.report["problem"]["kind"], kind);
    }
}

#[test]
fn held_to_chat_such_a_model_runs_without_reasoning_and_that_is_recorded() {
    let chat = [("DEPTHSCORE_API", "chat")];
    let done = adapts(
        &chat,
        |body| body["reasoning_effort"] != "none",
        NEEDS_RESPONSES,
    );
    assert!(
        done.report["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("Reasoning is off")
    );
}

#[test]
fn a_refused_schema_is_sent_again_in_the_plain_subset() {
    let message = "Unknown name \"additionalProperties\" at 'tools[0].function_declarations[0]'";
    let done = adapts(
        &[],
        |body| body.to_string().contains("additionalProperties"),
        message,
    );
    let plain = json!({
        "type": "object",
        "properties": {
            "status": { "type": "string", "enum": ["ready", "not_ready"] },
            "remark": { "type": "string" },
        },
        "required": ["status"],
    });
    assert_eq!(
        done.last_body()["tools"][0]["function"]["parameters"],
        plain
    );
}

#[test]
fn anthropic_models_behind_a_router_get_cache_markers_unless_refused() {
    let routed = [("DEPTHSCORE_MODEL", "anthropic/some-model")];
    let done = exchange(&routed, capable).succeeds();
    let marked = done.requests[1].messages().iter();
    let marked =
        marked.map(|message| message["content"][0]["cache_control"]["type"] == "ephemeral");
    assert_eq!(marked.collect::<Vec<_>>(), [true, false, true]);
    adapts(
        &routed,
        |body| body.to_string().contains("cache_control"),
        "Unknown field cache_control",
    );
}

#[test]
fn azure_urls_of_both_generations_work() {
    let legacy = "/openai/deployments/d/chat/completions?api-version=2024-10-21";
    for (given, path, header, value) in [
        (
            "/openai/v1/",
            "/openai/v1/chat/completions",
            "authorization",
            "Bearer azure-key",
        ),
        (
            "/openai/deployments/d?api-version=2024-10-21",
            legacy,
            "api-key",
            "azure-key",
        ),
        (legacy, legacy, "api-key", "azure-key"),
    ] {
        let server = Server::start(capable);
        let args = [
            "--model",
            "d",
            "--base-url",
            &server.url().replace("/v1", given),
        ];
        doctor(&Sandbox::new(), &args, &[("OPENAI_API_KEY", "azure-key")]).exits(0);
        let request = &server.requests()[0];
        assert_eq!((&*request.path, &*request.headers[header]), (path, value));
    }
}

#[test]
fn a_local_server_is_reached_past_the_proxy() {
    let proxy = Server::start(capable);
    exchange(&[("HTTP_PROXY", &proxy.url())], capable).succeeds();
    assert!(proxy.requests().is_empty());
}
