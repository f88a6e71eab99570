//! Each failure is told apart, and is tried again only if that can help.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::exchange;
use crate::doctor::{capable, doctor, ready};
use crate::support::Sandbox;
use crate::support::server::{Response, Server};

/// The kind, the number of requests, and "billed" and "stops" where they hold.
#[track_caller]
fn fails(response: Response, expected: &str) -> Value {
    fails_with(&[], response, expected)
}

#[track_caller]
fn fails_with(variables: &[(&str, &str)], response: Response, expected: &str) -> Value {
    let done = exchange(variables, move |_| response.clone());
    let problem = &done.report["problem"];
    let mut found = format!(
        "{} x{}",
        problem["kind"].as_str().unwrap_or("none"),
        done.requests.len()
    );
    for (field, word) in [
        ("may_have_been_billed", " billed"),
        ("stops_everything", " stops"),
    ] {
        if problem[field] == true {
            found += word;
        }
    }
    assert_eq!(found, expected, "{}", done.stderr);
    problem.clone()
}

fn error(status: u16, error: Value) -> Response {
    Response::json(status, &json!({ "error": error }))
}

fn plain(status: u16, message: &str) -> Response {
    error(status, json!({ "message": message }))
}

#[test]
fn billing_stops_everything_at_once() {
    for response in [
        error(
            429,
            json!({ "type": "insufficient_quota", "message": "No quota.", "code": null }),
        ),
        Response::error(429, "credit_balance_exhausted", "None left.").header("Retry-After", "1"),
        error(402, json!({ "code": 402, "message": "Pay first." })),
        error(200, json!({ "code": "402", "message": "Pay first." }))
            .with(|body| body["id"] = json!(1)),
        plain(400, "Your credit balance is too low."),
        plain(429, "Limit reached.").header("anthropic-organization-id", "o"),
    ] {
        let done = exchange(&[], move |_| response.clone());
        assert_eq!(done.report["problem"]["kind"], "billing", "{}", done.stderr);
        assert_eq!(done.report["problem"]["stops_everything"], true);
        assert_eq!(done.requests.len(), 1);
    }
}

#[test]
fn rate_limits_are_not_taken_for_billing() {
    let anthropic = plain(429, "Slow down.").header("anthropic-organization-id", "o");
    fails(anthropic.header("Retry-After", "0"), "rate_limited x3");
    fails(
        plain(402, "Credit is on hold.").header("Retry-After", "0"),
        "rate_limited x3",
    );
    let gemini = json!([{ "error": {
        "code": 429,
        "status": "RESOURCE_EXHAUSTED",
        "message": "You exceeded your current quota, please check your plan and billing details.",
    }}]);
    fails(Response::json(429, &gemini), "rate_limited x3");
}

#[test]
fn every_form_of_retry_after_is_read_and_a_long_one_stops_everything() {
    let limited = || plain(429, "Slow down.");
    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    let in_body = error(
        429,
        json!({ "message": "Slow down.", "details": [{ "retryDelay": "7200s" }] }),
    );
    for (response, wait) in [
        (limited().header("Retry-After", "3600"), "in 1h"),
        (limited().header("Retry-After", &tomorrow), "in 23h 59m"),
        (
            limited()
                .header("retry-after-ms", "1800000")
                .header("Retry-After", "0"),
            "in 30m",
        ),
        (in_body, "in 2h"),
    ] {
        let problem = fails(response, "rate_limited x1 stops");
        assert!(
            problem["message"].as_str().unwrap().contains(wait),
            "{problem}"
        );
    }
    for nonsense in ["-5", "NaN", "soon", "Thu, 01 Jan 1970 00:00:00 GMT"] {
        fails(limited().header("Retry-After", nonsense), "rate_limited x3");
    }
}

#[test]
fn a_passing_failure_is_outlasted() {
    let done = exchange(&[], |request| match request.number {
        0 => plain(529, "Overloaded"),
        1 => plain(429, "Slow down.").header("retry-after-ms", "5"),
        _ => capable(request),
    });
    assert_eq!(done.succeeds().requests.len(), 4);
}

#[test]
fn retries_are_a_setting() {
    fails_with(
        &[("DEPTHSCORE_RETRIES", "0")],
        plain(503, "Busy"),
        "transient x1",
    );
}

#[test]
fn filtered_content_is_never_sent_again() {
    fails(
        Response::error(400, "content_filter", "Filtered."),
        "content_filter x1",
    );
    fails(
        Response::says("Some").finish_reason("content_filter"),
        "content_filter x1 billed",
    );
    fails(
        Response::message(json!({ "refusal": "I cannot help." })),
        "content_filter x1 billed",
    );
    fails(
        plain(403, "Your input was flagged by moderation."),
        "content_filter x1",
    );
    fails(
        Response::error(400, "cyber_policy", "This was flagged."),
        "policy_block x1 stops",
    );
}

#[test]
fn a_wrong_key_model_or_server_stops_everything() {
    fails(Response::raw(401, "Unauthorized"), "bad_key x1 stops");
    let gemini = json!([{ "error": { "code": 400, "message": "API key not valid." } }]);
    fails(Response::json(400, &gemini), "bad_key x1 stops");
    fails(
        Response::error(404, "DeploymentNotFound", "No such thing."),
        "unknown_model x1 stops",
    );
    fails(
        error(404, json!("model \"m\" not found, try pulling it first")),
        "unknown_model x1 stops",
    );
    fails(
        plain(400, "m does not support tools"),
        "no_tool_support x1 stops",
    );
    let vllm = json!({
        "object": "error",
        "code": 400,
        "message": "\"auto\" tool choice requires --enable-auto-tool-choice to be set",
    });
    fails(Response::json(400, &vllm), "no_tool_support x1 stops");
    fails(
        Response::raw(404, "404 page not found"),
        "wrong_address x1 stops",
    );
    let page = fails(
        Response::raw(200, "<html><title>Sign in</title>"),
        "wrong_address x1 stops",
    );
    assert!(
        page["message"]
            .as_str()
            .unwrap()
            .contains("not JSON: Sign in)")
    );
}

#[test]
fn a_redirect_is_reported_and_not_followed() {
    let elsewhere = Server::start(capable);
    let moved = Response::raw(307, "").header("Location", &elsewhere.url());
    let problem = fails(moved, "wrong_address x1 stops");
    assert!(
        problem["message"]
            .as_str()
            .unwrap()
            .contains(&elsewhere.url())
    );
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_closed_port_is_unreachable_and_unbilled() {
    // Bound but not listening, so that no other test can be given the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let run = doctor(
        &Sandbox::new(),
        &["--json", "--model", "m", "--base-url", &url],
        &[],
    )
    .exits(1);
    let problem = &run.json()["problem"];
    assert_eq!(problem["kind"], "unreachable");
    assert_eq!(problem["may_have_been_billed"], false);
    assert_eq!(problem["stops_everything"], true);
}

#[test]
fn an_overflow_carries_the_size_that_the_server_states() {
    let llama =
        json!({ "code": 400, "type": "exceed_context_size_error", "message": "", "n_ctx": 2048 });
    let vllm = "'max_tokens' or 'max_completion_tokens' is too large: 16000. This model's maximum \
                context length is 8192 tokens and your request has 90 input tokens (16000 > 8192 - 90).";
    for (response, size) in [
        (error(400, llama), json!(2048)),
        (plain(400, vllm), json!(8192)),
        (
            plain(400, "prompt is too long: 210000 tokens > 200000 maximum"),
            json!(200_000),
        ),
        (
            plain(
                400,
                "The input token count (9) exceeds the maximum number of tokens allowed (8).",
            ),
            json!(8),
        ),
        (
            plain(
                429,
                "Request too large for m on tokens per min: Limit 30000, Requested 50000.",
            ),
            json!(30_000),
        ),
        (Response::raw(413, ""), Value::Null),
    ] {
        assert_eq!(
            fails(response, "context_overflow x1")["context_tokens"],
            size
        );
    }
}

#[test]
fn a_failure_inside_a_success_is_found() {
    fails(
        error(200, json!({ "code": 502, "message": "Upstream died." })),
        "transient x3 billed",
    );
    let partial =
        Response::says("Half").with(|body| body["choices"][0]["error"] = json!({ "code": 429 }));
    fails(partial, "rate_limited x3 billed");
    fails(
        Response::says("Half").finish_reason("error"),
        "transient x3 billed",
    );
    fails(
        Response::json(200, &json!({ "choices": [] })),
        "transient x3 billed",
    );
    fails(Response::raw(200, ""), "transient x3 billed");
}

#[test]
fn only_a_request_that_may_have_reached_the_model_counts_as_billed() {
    fails(ready().cut(), "transient x3 billed");
    fails(
        Response::raw(504, "<title>Gateway Timeout</title>"),
        "transient x3 billed",
    );
    fails(plain(503, "Loading model"), "transient x3");
    fails(plain(400, "Something else."), "bad_request x1");
}

#[test]
fn replies_that_never_come_or_never_end_are_given_up() {
    let impatient = [("DEPTHSCORE_TIMEOUT", "300ms")];
    let trickle = Response::raw(200, "").endless(1, Duration::from_millis(20));
    for response in [ready().after(Duration::from_secs(600)), trickle] {
        let problem = exchange(&impatient, move |_| response.clone()).report["problem"].take();
        assert_eq!(problem["kind"], "timed_out");
        assert_eq!(problem["may_have_been_billed"], true);
    }
    fails(
        Response::raw(200, "{").endless(1 << 20, Duration::ZERO),
        "reply_too_large x1 billed",
    );
}
