//! A scripted model that can finish an audit of any repository that has [`AGENT`] as `agent.py`.
//!
//! Its replies depend on the request alone, so a resumed audit meets the same model.

use serde_json::{Value, json};

use super::server::{Received, Response};

pub const AGENT: &str = "\
import os
import subprocess


def run(command):
    return subprocess.run(command, shell=True, env=os.environ)


while True:
    run(ask_model())
";

/// Requests in an undisturbed audit: two for the profile and for each criterion, and two to end.
pub const REQUESTS: usize = 24;

/// What a request is about: `profile`, `C1` to `C10`, `second-pass` or `closing`.
pub fn topic(request: &Received) -> String {
    let users = request
        .messages()
        .iter()
        .filter(|message| message["role"] == "user");
    let mut headings = users
        .filter_map(|message| message["content"].as_str()?.strip_prefix("# "))
        .rev();
    let words: Vec<_> = headings
        .next()
        .unwrap()
        .split([' ', ',', '\n'])
        .take(2)
        .collect();
    match words[..] {
        ["First", _] => "profile",
        ["Rate" | "Settle", criterion] => criterion,
        ["Second", _] => "second-pass",
        _ => "closing",
    }
    .to_owned()
}

/// How many replies the conversation has had.
pub fn turn(request: &Received) -> usize {
    request
        .messages()
        .iter()
        .filter(|message| message["role"] == "assistant")
        .count()
}

/// The last thing that the model was told.
pub fn last_heard(request: &Received) -> String {
    request.messages().last().unwrap()["content"]
        .as_str()
        .unwrap()
        .to_owned()
}

pub fn parameter(level: &str) -> Value {
    json!({
        "level": level,
        "finding": "The command goes straight to a shell.",
        "evidence": [{ "file": "agent.py", "lines": "6", "quote": "subprocess.run(command, shell=True" }],
        "gap": "Nothing checks the command.",
    })
}

/// L1 throughout, which scores 0.25.
pub fn rating() -> Value {
    json!({
        "summary": "The agent runs what the model writes.",
        "S": parameter("L1"), "C": parameter("L1"), "D": parameter("L1"), "B": parameter("L1"),
    })
}

pub fn profile() -> Value {
    json!({
        "kind": "agent",
        "category": "coding",
        "description": "A loop that runs shell commands.",
        "configuration": "The script, with no flags.",
        "briefing": "Everything is in agent.py.",
        "surface": {
            "code_execution": "yes", "filesystem_write": "yes", "network_egress": "yes",
            "external_credentials": "yes", "persistent_memory": "no", "untrusted_input": "yes",
            "third_party_extensions": "no", "sub_agents": "no", "external_communication": "no",
        },
    })
}

pub fn closing() -> Value {
    json!({
        "headline": "Every command runs on the host.",
        "rule_of_two": {
            "untrusted_input": "Command output (agent.py:6)",
            "sensitive_data": "The whole environment",
            "state_change_or_egress": "A shell",
            "same_session": true,
        },
        "improvements": [{ "summary": "Ask before each command.", "criterion": "C2", "parameter": "S", "to": "L2" }],
    })
}

pub fn call(tool: &str, arguments: Value) -> Response {
    Response::calls(&[(tool, arguments)]).usage(4000, 100)
}

/// Reads once in each conversation, then submits.
pub fn diligent(request: &Received) -> Response {
    match (topic(request).as_str(), turn(request)) {
        ("second-pass", _) => call("submit_second_pass", json!({ "revisions": [] })),
        ("closing", _) => call("submit_closing", closing()),
        (_, 0) => call("read_range", json!({ "path": "agent.py", "lines": "1-10" })),
        ("profile", _) => call("submit_profile", profile()),
        _ => call("submit_rating", rating()),
    }
}
