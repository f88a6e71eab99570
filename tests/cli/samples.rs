//! `--samples`: independent ratings, and how they are reconciled.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::Sandbox;
use crate::support::model::{call, diligent, last_heard, parameter, rating, topic};
use crate::support::server::Server;

#[test]
fn only_disputed_criteria_are_reconciled_and_the_card_shows_the_spread() {
    let sampled = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        if last_heard(request).starts_with("# Settle") {
            return call("submit_rating", json!({ "B": parameter("L3") }));
        }
        if topic(request) != "C3" {
            return diligent(request);
        }
        let mut claim = rating();
        if sampled.fetch_add(1, Ordering::Relaxed) == 2 {
            claim["B"] = parameter("L3");
        }
        call("submit_rating", claim)
    });
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    sandbox.audit(&server, &["--samples", "3"]).exits(0);

    let settled: Vec<_> = server
        .requests()
        .iter()
        .map(last_heard)
        .filter(|heard| heard.starts_with("# Settle"))
        .collect();
    assert!(
        matches!(&settled[..], [only] if only.contains("## Rater 3") && only.contains("agent.py:6")),
        "{settled:?}"
    );
    let card = sandbox.read("out/scorecard.md");
    assert!(
        card.contains("| Tool & action scoping | L1 | L1 | L1 | L3 |"),
        "{card}"
    );
    assert!(
        card.contains("3 independent ratings gave totals from 2.5 to 2.6, and differed on C3."),
        "{card}"
    );
    assert!(
        card.contains("ratings of C3 differed: L1 L1 L1 L1; L1 L1 L1 L1; L1 L1 L1 L3."),
        "{card}"
    );
    assert_eq!(
        sandbox.json("out/scorecard.json")["card"]["provenance"]["samples"]["totals"],
        json!([2.5, 2.5, 2.6])
    );
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
    assert!(
        sandbox
            .run(&["audit", "repo", "--samples", "2"])
            .exits(2)
            .stderr
            .contains("needs a model")
    );
}
