//! Minified, deeply nested and repetitive files, through the rules and through each tool.

use serde_json::json;

use super::filled;
use crate::mcp::client::Client;
use crate::support::Sandbox;
use crate::support::model::AGENT;

/// Deep enough to overflow the stack of any walk that recurses.
fn nested(open: &str, close: &str) -> String {
    format!("{}x{}", open.repeat(12_000), close.repeat(12_000))
}

#[test]
fn nesting_and_repetition_overflow_nothing() {
    let sandbox = Sandbox::capped();
    let files = [
        ("agent.py", AGENT.to_owned()),
        (
            "calls.py",
            format!("import os\nx = {}", nested("os.system(", ")")),
        ),
        ("sum.py", format!("x = 1{}", filled("+eval(x)", 100))),
        (
            "settings.ts",
            format!("const x = {}", nested("{sandbox:\n", "}")),
        ),
        ("min.js", filled("x=eval(x);", 3_000)),
        (
            "uses.rs",
            format!("use std::process::Command; use {};", nested("x::{", "}")),
        ),
        ("package.json", nested("{\"x\":", "}")),
        ("Cargo.toml", format!("x = {}", nested("[", "]"))),
        (
            "pyproject.toml",
            (0..700_000).map(|n| format!("x{n}.a.b.c=1\n")).collect(),
        ),
        ("compose.yaml", nested("- ", "")),
        ("README.md", nested("> ", "[x*")),
        (".gitignore", nested("{", "}")),
    ];
    for (path, text) in &files {
        sandbox.write(&format!("repo/{path}"), text);
    }
    sandbox
        .run(&["audit", "repo", "--offline", "--out", "draft"])
        .exits(0);
    sandbox.run(&["verify", "draft", "--repo", "repo"]).exits(0);

    let mut client = Client::new(&sandbox, &[]);
    client.start();
    for (path, _) in files {
        assert!(
            client
                .ok("read_range", json!({ "path": path, "lines": "1" }))
                .contains("\n1: ")
        );
    }
    client.ok("outline", json!({ "path": "." }));
    client.ok("list_defaults", json!({}));
    client.ok("find_references", json!({ "symbol": "x" }));
    client.refused("search", json!({ "pattern": "x" }), "too many to list");
    client.refused(
        "search",
        json!({ "pattern": r"(\w{500}){500}" }),
        "size limit",
    );
    client.refused(
        "search",
        json!({ "pattern": filled("x", 5) }),
        "longer than 4000",
    );
    client.refused(
        "search",
        json!({ "pattern": "x", "paths": vec!["a"; 99_000] }),
        "longer than 64 KB",
    );
}

#[test]
fn a_claim_cannot_make_a_card_that_is_too_large_to_read() {
    let sandbox = Sandbox::capped();
    sandbox.agent_repo();
    let mut client = Client::new(&sandbox, &[]);
    client.start();
    client.rate(0);
    let mut claim = crate::mcp::client::rating_of("C1");
    claim["S"]["evidence"] = (0..101)
        .map(|n| json!({ "search": format!("x{n}") }))
        .collect();
    client.refused("submit_rating", claim.clone(), "at most 100 pieces");
    claim["summary"] = json!(filled("word ", 9_000));
    client.refused("submit_rating", claim, "longer than 64 KB");
}
