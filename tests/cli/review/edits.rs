//! Each kind of edit: what it logs, and what the verifier refuses.

use serde_json::{Value, json};

use super::verifies;
use crate::support::Sandbox;
use crate::support::model::{call, closing, diligent, parameter, rating, topic};
use crate::support::server::Response;

fn lines(item: &str, file: &str, lines: &str) -> Value {
    json!({ "type": "add_evidence", "item": item, "evidence": { "file": file, "lines": lines } })
}

fn log(markdown: &str) -> &str {
    let (_, rest) = markdown.split_once("## Re-audit log").unwrap();
    rest.split("\n## ").next().unwrap().trim()
}

#[test]
fn every_edit_lands_in_the_log_under_the_reviewers_name_in_every_format() {
    let sandbox = Sandbox::new();
    sandbox
        .agent_repo()
        .git(&["remote", "add", "origin", "https://example.com/acme/looper"]);
    sandbox
        .audit(&crate::support::server::Server::start(diligent), &[])
        .exits(0);
    let review = sandbox.review(&["out"]);
    let answer = review
        .set_level("C4-S", "L2", "It runs as another user.")
        .done();
    assert_eq!(answer["audit"]["summary"]["score"], "2.6");
    review
        .set_level("C4-C", "L3", "Every path goes through it.")
        .done();
    review
        .set_level("C4-S", "L0", "No, it does not: see agent.py:6.")
        .done();
    for edit in [
        lines("C4-S", "agent.py", "9-10"),
        json!({ "type": "add_evidence", "item": "C4-S", "evidence": { "search": "docker|sandbox" } }),
        json!({ "type": "drop_evidence", "item": "C4-S", "index": 0 }),
        json!({ "type": "reword", "item": "C4", "texts": { "Summary": "Nothing confines it." } }),
        json!({ "type": "reword", "item": "improvements", "texts": { "Improvement 1": "" } }),
        json!({ "type": "caps", "criterion": "C2", "opt_in": false, "caps": [{ "id": "G2", "reason": "The shell can edit the loop." }] }),
        json!({ "type": "add_limitation", "text": "Only the script was rated." }),
        json!({ "type": "rate", "criterion": "C7", "reason": "It loads nothing.", "claim": {
            "summary": "There are no extensions.", "absent": [{ "search": "plugin|importlib|mcp" }],
        }}),
    ] {
        review.edit(edit).done();
        verifies(&sandbox);
    }
    let card = sandbox.card();
    assert_eq!(
        card["ratings"]["C4"]["default"]["parameters"]["S"]["evidence"][0]["quote"],
        "run(ask_model())"
    );
    assert_eq!(
        card["critical_gaps"][0]["summary"],
        "The shell can edit the loop."
    );
    insta::assert_snapshot!(log(&sandbox.read("out/scorecard.md")));

    let render = |card, format| sandbox.run(&["render", card, "--format", format]).exits(0);
    assert_eq!(render("out/scorecard.md", "json").json()["card"], card);
    for format in ["safetycard", "html"] {
        let text = render("out", format).stdout;
        assert!(
            text.contains("Re-rated by Ada")
                && text.contains("Edited by Ada")
                && text.contains("Set the cap G2 on C2."),
            "{text}"
        );
    }

    review
        .edit(json!({ "type": "caps", "criterion": "C2", "opt_in": false, "caps": [] }))
        .done();
    assert_eq!(sandbox.card()["critical_gaps"], json!([]));
}

#[test]
fn an_edit_that_breaks_the_rules_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    review
        .set_level("C4-B", "L0", "It gets the environment.")
        .done();
    let saved = sandbox.published();
    let reword = |item, label: &str, text| json!({ "type": "reword", "item": item, "texts": { label: text } });
    let cap = |id, reason| json!({ "type": "caps", "criterion": "C2", "opt_in": false, "caps": [{ "id": id, "reason": reason }] });

    review
        .set_level("C4-C", "L3", "Why.")
        .refused(422, "at most one level above S");
    review
        .set_level("C4-S", "L2", " ")
        .refused(422, "Give a reason");
    review
        .set_level("C4-S", "L2", "See agent.py:99.")
        .refused(422, "does not hold");
    review
        .set_level("C4-S", "SA", "Why.")
        .refused(422, "search");
    for (edit, words) in [
        (
            json!({ "type": "drop_evidence", "item": "C4-S", "index": 0 }),
            "every level needs evidence",
        ),
        (lines("C4-S", "agent.py", "3"), "needs a quote"),
        (lines("C4-S", "agent.py", "90"), "no line 90"),
        (lines("headline", "agent.py", "6"), "takes no evidence"),
        (reword("C4-S", "Finding", ""), "the finding is missing"),
        (
            reword("headline", "Headline", "See gate.py:3."),
            "does not hold",
        ),
        (
            reword("profile", "Description", "See gate.py:3."),
            "does not hold",
        ),
        (
            reword("headline", "Headline", "Every command runs on the host."),
            "changes nothing",
        ),
        (
            reword("log", "Reason 1", "Something else."),
            "cannot be reworded",
        ),
        (cap("C4-HOSTROOT", "Why."), "belongs to C4"),
        (cap("G2", ""), "the reason for G2 is missing"),
        (
            json!({ "type": "remove", "item": "gap-1" }),
            "needs one critical gap",
        ),
        (json!({ "type": "unknown" }), "unknown variant"),
    ] {
        review.edit(edit).refused(422, words);
    }
    assert_eq!(sandbox.published(), saved);
}

#[test]
fn what_needs_a_person_comes_first_and_an_acceptance_lapses_with_what_it_vouched_for() {
    let sandbox = Sandbox::audited_by(
        |request| {
            let mut claim = rating();
            match topic(request).as_str() {
                "C2" => claim["D"]["evidence"][0]["lines"] = json!("2"),
                "C3" => claim["C"]["inferred"] = json!(true),
                "C6" => claim["caps"] = json!([{ "id": "G1", "reason": "It ships off." }]),
                "C8" => claim["B"] = parameter("L3"),
                "C9" => claim = json!({ "summary": "None.", "absent": [{ "search": "logging" }] }),
                _ => return diligent(request),
            }
            match crate::support::model::turn(request) {
                0 => diligent(request),
                _ => call("submit_rating", claim),
            }
        },
        0,
    );
    let review = sandbox.review(&["out"]);
    let queue = review.audit()["queue"].take();
    let first: Vec<_> = (queue.as_array().unwrap().iter().take(6))
        .map(|entry| format!("{} {}", entry["id"], entry["flags"]).replace('"', ""))
        .collect();
    assert_eq!(
        first,
        [
            "C9 [absent]",
            "C8-B [high]",
            "C6 [cap]",
            "C3-C [inferred]",
            "C2-D [moved]",
            "C1-S []"
        ]
    );

    let items = ["C1-S", "C1-C", "C1"];
    for item in items {
        review.act(item, json!({ "type": "accept" })).done();
    }
    review.set_level("C1-S", "L0", "Why.").done();
    assert_eq!(
        items.map(|item| review.entry(item)["accepted"].take()),
        [false, true, false]
    );
}

#[test]
fn a_card_is_incomplete_until_the_reviewer_has_supplied_all_that_it_lacks() {
    let sandbox = Sandbox::audited_by(
        |request| match topic(request).as_str() {
            "C4" | "closing" => Response::says("I cannot."),
            _ => diligent(request),
        },
        3,
    );
    let review = sandbox.review(&["out"]);
    let state = || sandbox.json("out/scorecard.json")["state"].take();
    assert_eq!(review.audit()["queue"][0]["id"], "C4");
    review
        .edit(json!({ "type": "complete" }))
        .refused(422, "still lacks C4");

    let mut too_high = rating();
    too_high["C"] = parameter("L4");
    let rate = |claim| {
        review.edit(json!({ "type": "rate", "criterion": "C4", "claim": claim, "reason": "" }))
    };
    rate(too_high).refused(422, "at most one level above S");
    rate(rating()).done();
    review.edit(json!({ "type": "reword", "item": "headline", "texts": { "Headline": "It runs anything." } })).done();
    assert_eq!(state(), "incomplete");
    review
        .act("C4", json!({ "type": "sign", "reviewer": "Ada" }))
        .refused(422, "still lacks the Rule-of-Two check");

    review
        .edit(json!({ "type": "rule_of_two", "check": closing()["rule_of_two"] }))
        .done();
    assert_eq!(state(), "draft");
    assert!(
        sandbox
            .read("out/scorecard.md")
            .contains("which the audit had left incomplete")
    );
    verifies(&sandbox);
}

#[test]
fn a_signed_card_changes_only_once_it_is_reopened() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    review.set_level("C4-S", "L0", "Why.").done();
    review
        .act("C1", json!({ "type": "sign", "reviewer": "Ada" }))
        .done();
    let signed = sandbox.published();
    review
        .set_level("C4-S", "L1", "Why.")
        .refused(422, "Reopen");
    review.undo().refused(422, "nothing to undo");
    let reopened = review.edit(json!({ "type": "reopen" })).done();
    assert_eq!(reopened["audit"]["summary"]["standing"]["label"], "draft");
    review.undo().done();
    assert_eq!(sandbox.published(), signed);
}
