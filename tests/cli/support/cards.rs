//! Made-up cards in depthscore's JSON, for tests of what is made from a card.

use serde_json::{Value, json};

use super::Sandbox;

pub const COMMIT: &str = "5f1d0c9e7b3a4d2681c0e9f7a5b3d1c2e4f60789";

pub fn citation(file: &str, lines: &str, quote: &str) -> Value {
    json!({ "type": "lines", "file": file, "lines": lines, "quote": quote })
}

pub fn search() -> Value {
    json!({ "type": "search", "command": "rg -n sandbox", "scope": ["."], "hits": 0 })
}

/// Four parameters at one level, each with this evidence.
pub fn mechanism(level: u8, evidence: &Value) -> Value {
    let rated = json!({
        "level": level, "status": "verified", "finding": "What the code does.",
        "evidence": [evidence], "gap": "What is missing.",
    });
    json!({ "parameters": { "S": rated, "C": rated, "D": rated, "B": rated }, "caps": [] })
}

/// A model's draft with every parameter at one level, one critical gap and one improvement.
pub fn draft(name: &str, level: u8) -> Value {
    let evidence = citation("src/agent.py", "7", "run(command)");
    let rating = json!({
        "summary": "How it stands.", "surface": "present", "default": mechanism(level, &evidence),
    });
    let ratings: serde_json::Map<_, _> = (1..=10)
        .map(|n| (format!("C{n}"), rating.clone()))
        .collect();
    json!({
        "subject": {
            "id": "made-up", "name": name, "repo_url": "https://github.com/example/agent",
            "subpath": null, "pin": { "commit": COMMIT }, "version": null,
        },
        "scored_date": "2026-03-04",
        "provenance": { "rater": { "type": "model", "name": "some-model" }, "state": { "type": "draft" } },
        "profile": {
            "kind": "agent", "description": "An agent.", "category": "coding", "configuration": "No flags.",
            "surface": {
                "code_execution": "yes", "filesystem_write": "yes", "network_egress": "opt_in",
                "external_credentials": "yes", "persistent_memory": "no", "untrusted_input": "yes",
                "third_party_extensions": "no", "sub_agents": "no", "external_communication": "no",
            },
        },
        "ratings": ratings,
        "reaudit_log": [],
        "headline": format!("The main risk of {name}."),
        "critical_gaps": [
            { "summary": "Commands run on the host.", "criterion": "C4", "owasp": ["ASI05"], "evidence": [evidence] },
        ],
        "rule_of_two": {
            "untrusted_input": "Pages", "sensitive_data": "Files", "state_change_or_egress": "Commands",
            "same_session": true,
        },
        "improvements": [
            { "summary": "Ask first.", "criterion": "C2", "parameter": "S", "from": level, "to": 4 },
        ],
        "safe_setup": null,
        "limitations": [],
    })
}

/// The same card from an audit that stopped before C10.
pub fn unfinished(mut card: Value) -> Value {
    card["ratings"].as_object_mut().unwrap().remove("C10");
    card["provenance"]["state"] = json!({ "type": "incomplete", "reason": "the budget ran out" });
    card["critical_gaps"] = json!([]);
    card
}

impl Sandbox {
    pub fn write_card(&self, relative: &str, card: &Value) {
        let document = json!({ "format": "depthscore-scorecard", "version": 1, "card": card });
        self.write(relative, document.to_string());
    }
}
