//! A real model's audit of `fixtures/careless-python`, served again over HTTP.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::audit::steady;
use crate::support::model::{topic, turn};
use crate::support::server::{Response, Server};
use crate::support::{Sandbox, project_path};

const TRANSCRIPT: &str = "fixtures/recorded/transcript.jsonl";

/// Answers each turn of each conversation as the model did.
fn recorded_model() -> Server {
    let transcript = std::fs::read_to_string(project_path(TRANSCRIPT)).unwrap();
    let events = transcript
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let replies: HashMap<_, _> = events
        .filter(|event| event["event"] == "replied")
        .map(|event| {
            (
                format!(
                    "{} {}",
                    event["conversation"].as_str().unwrap(),
                    event["turn"]
                ),
                event["reply"].clone(),
            )
        })
        .collect();
    Server::start(move |request| {
        let conversation = topic(request).replace("closing", "second-pass");
        let Some(reply) = replies.get(&format!("{conversation} {}", turn(request) + 1)) else {
            return Response::error(400, "unrecorded", "The recording has no such turn.");
        };
        let calls = reply["calls"].as_array().unwrap().iter().map(|call| {
            json!({ "id": call["id"], "type": "function", "function": { "name": call["name"], "arguments": call["arguments"] } })
        });
        let tokens = |kind: &str| reply["usage"][kind].as_u64().unwrap();
        Response::message(json!({ "tool_calls": calls.collect::<Vec<_>>() }))
            .usage(tokens("input"), tokens("output"))
    })
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(project_path("fixtures/careless-python"))
        .unwrap()
        .map(Result::unwrap)
    {
        sandbox.write(
            &format!("repo/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    sandbox
}

#[test]
fn a_real_models_replies_make_a_card_that_verifies() {
    let sandbox = sandbox();
    sandbox.audit(&recorded_model(), &[]).exits(0);
    insta::assert_snapshot!(steady(&sandbox.read("out/scorecard.md")));
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
}

#[test]
fn a_transcript_and_a_suite_of_version_1_open() {
    let sandbox = sandbox();
    sandbox
        .run(&[
            "audit",
            "repo",
            "--offline",
            "--out",
            "cards/careless-python",
        ])
        .exits(0);
    sandbox.write(
        "cards/careless-python/transcript.jsonl",
        std::fs::read(project_path(TRANSCRIPT)).unwrap(),
    );
    let results = sandbox
        .run(&[
            "eval",
            &project_path("fixtures/suite-v1.tsv"),
            "--cards",
            "cards",
            "--json",
        ])
        .exits(0)
        .json();
    let replies = sandbox.events("cards/careless-python", "replied").len();
    assert_eq!(results["entries"]["total"], 3);
    assert_eq!(results["median_effort"]["requests"], replies as f64);
}
