//! Replies that no model would write.

use std::time::Duration;

use serde_json::{Value, json};

use super::filled;
use crate::support::Sandbox;
use crate::support::model::{diligent, last_heard, topic, turn};
use crate::support::server::{Response, Server};

/// Audits with a model that is sound but for its first reply on C3.
fn audit_with(odd: Response) -> (Sandbox, Server, crate::support::Run) {
    let sandbox = Sandbox::capped();
    sandbox.agent_repo();
    let server = Server::start(
        move |request| match (topic(request).as_str(), turn(request)) {
            ("C3", 0) => odd.clone(),
            _ => diligent(request).with(|body| body["usage"] = Value::Null),
        },
    );
    let run = sandbox.finish(
        sandbox
            .audit_command(&server, &[])
            .env("DEPTHSCORE_RETRIES", "0"),
    );
    (sandbox, server, run)
}

#[test]
fn a_reply_past_a_limit_leaves_an_incomplete_card_that_can_be_resumed() {
    let deep = (0..100).fold(Value::Null, |inner, _| json!([inner]));
    for (reply, words) in [
        (
            Response::raw(200, "{").endless(1 << 20, Duration::ZERO),
            "after 16 MB",
        ),
        (
            Response::raw(200, format!("[{}0]", filled("{\"a\":[0]},", 15_000))),
            "500000 values",
        ),
        (
            Response::message(json!({ "reasoning_details": deep })),
            "nested too deeply",
        ),
    ] {
        let (sandbox, _, run) = audit_with(reply);
        sandbox.incomplete_card(&run);
        assert!(
            sandbox.events("out", "failed")[0]["error"]
                .as_str()
                .unwrap()
                .contains(words)
        );
        sandbox.audit(&Server::start(diligent), &[]).exits(0);
    }
}

#[test]
fn calls_past_a_limit_are_dropped_or_refused() {
    let mut calls = vec![("list_files", json!({})); 3_000];
    calls[0] = (
        "search",
        json!({ "pattern": "x", "paths": [filled("x", 70)] }),
    );
    let (sandbox, server, run) = audit_with(Response::calls(&calls));
    run.exits(0);
    let requests = server.requests();
    let next = (requests.iter()).find(|request| topic(request) == "C3" && turn(request) == 1);
    assert!(next.unwrap().body.to_string().contains("longer than 64 KB"));
    assert!(last_heard(next.unwrap()).contains("16"));
    let replies = sandbox.events("out", "replied");
    let counts = replies
        .iter()
        .map(|event| event["reply"]["calls"].as_array().unwrap().len());
    assert_eq!(counts.max(), Some(1_000));
}

#[test]
fn input_that_the_server_dropped_is_a_limitation_even_after_a_resume() {
    const WORDS: &str = "counted far fewer tokens than it was sent";
    let reads = Response::calls(&[("list_files", json!({}))]);
    let (sandbox, server, run) = audit_with(reads.clone().usage(100, 10));
    run.exits(0);
    for name in ["out/scorecard.md", "out/scorecard.json"] {
        assert!(sandbox.read(name).contains(WORDS));
        std::fs::remove_file(sandbox.path(name)).unwrap();
    }
    let asked = server.requests().len();
    sandbox.audit(&server, &[]).exits(0);
    assert_eq!(server.requests().len(), asked);
    assert!(sandbox.published().contains(WORDS));
    assert!(!audit_with(reads).0.published().contains(WORDS));
}
