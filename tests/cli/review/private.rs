//! A detail that is moved to the private notes leaves the card entirely.

use serde_json::{Value, json};

use super::verifies;
use crate::support::Sandbox;
use crate::support::review::Review;

const DETAIL: &str = "A reply that starts with a dash makes parse_flags skip the gate";

fn reword(review: &Review, item: &str, label: &str, text: &str) {
    review
        .edit(json!({ "type": "reword", "item": item, "texts": { label: text } }))
        .done();
}

fn move_text(item: &str, label: &str, detail: &str) -> Value {
    json!({ "type": "private_text", "item": item, "label": label, "detail": detail, "neutral": "The gate has a weakness" })
}

#[test]
fn words_leave_the_finding_the_gap_the_headline_and_the_log() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    reword(
        &review,
        "C4-B",
        "Finding",
        &format!("It runs on the host. {DETAIL}."),
    );
    review
        .set_level(
            "C4-B",
            "L0",
            &format!("Lowered because {}.", DETAIL.to_lowercase()),
        )
        .done();
    reword(
        &review,
        "headline",
        "Headline",
        &format!("{DETAIL}, so beware."),
    );
    reword(
        &review,
        "C2",
        "Summary",
        "The way past it is in parse_flags.",
    );
    review.act("C2", json!({ "type": "accept" })).done();
    let before = sandbox.published();
    assert_eq!(before.matches("starts with a dash").count(), 8);

    review.edit(move_text("C4-B", "Finding", DETAIL)).done();
    assert!(!sandbox.published().contains("dash"));
    assert!(sandbox.read("out/private-notes.md").contains(DETAIL));
    let card = sandbox.card();
    assert_eq!(
        card["critical_gaps"][0]["summary"],
        "It runs on the host. The gate has a weakness."
    );
    assert_eq!(
        card["edits"][0],
        json!({ "reviewer": "Ada", "change": "Moved a detail to the private notes." })
    );
    verifies(&sandbox);

    let paraphrase = review.entry("C2");
    assert_eq!(
        (&paraphrase["flags"], &paraphrase["accepted"]),
        (&json!(["echo"]), &json!(false))
    );
    review
        .set_level("C2-S", "L0", DETAIL)
        .refused(422, "A private detail would stand in the re-audit log");

    review.undo().done();
    assert_eq!(sandbox.published(), before);
    assert!(!sandbox.path("out/private-notes.md").exists());
}

#[test]
fn a_citation_leaves_every_list_and_every_sentence_that_names_its_lines() {
    let sandbox = Sandbox::with_draft();
    sandbox.write("out/private-notes.md", "My own notes.\n");
    let review = sandbox.review(&["out"]);
    let cite = |item, lines| {
        review.edit(json!({ "type": "add_evidence", "item": item, "evidence": { "file": "agent.py", "lines": lines } }))
    };
    cite("C4-B", "10").done();
    cite("C5-S", "9-10").done();
    review
        .set_level("C4-B", "L0", "See agent.py:10, and agent.py:1.")
        .done();
    let make_private =
        |index| review.edit(json!({ "type": "private_citation", "item": "C4-B", "index": index }));

    make_private(0).refused(422, "every level needs evidence");
    make_private(1).done();
    let published = sandbox.published();
    for trace in ["ask_model", "agent.py:10", "agent.py:9"] {
        assert!(!published.contains(trace), "{trace}");
    }
    assert!(published.contains("See (withheld), and agent.py:1."));
    assert!(sandbox.read("out/private-notes.md").contains("agent.py:10"));
    verifies(&sandbox);
    cite("C1-S", "10").refused(422, "A private detail would stand in C1 S");

    review.undo().done();
    assert_eq!(sandbox.read("out/private-notes.md"), "My own notes.\n");
}

#[test]
fn words_that_a_quote_still_holds_are_not_called_private() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    reword(&review, "C4", "Summary", "It passes shell=True.");
    review
        .edit(move_text("C4", "Summary", "shell=True"))
        .refused(422, "if evidence holds it");
    review
        .edit(move_text("C4", "Summary", "other words"))
        .refused(422, "exactly as the card has them");
    assert!(!sandbox.path("out/private-notes.md").exists());
}

#[test]
fn a_detail_that_an_editor_puts_back_is_flagged_and_blocks_no_edit() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    reword(&review, "C4", "Summary", DETAIL);
    review.edit(move_text("C4", "Summary", DETAIL)).done();
    assert!(
        review
            .get("audits/audit/lookup?what=notes")
            .as_str()
            .unwrap()
            .contains(DETAIL)
    );
    sandbox.replace_in("out/scorecard.json", "The gate has a weakness", DETAIL);
    assert_eq!(review.entry("C4")["flags"], json!(["echo"]));
    review.set_level("C1-S", "L0", "Why.").done();
}

#[test]
fn a_citation_of_lines_that_the_private_notes_name_is_flagged() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    for (notes, flags) in [
        ("See agent.py:60.", json!([])),
        ("See agent.py:5-6.", json!(["echo"])),
    ] {
        sandbox.write("out/private-notes.md", notes);
        assert_eq!(review.entry("C4-S")["flags"], flags);
    }
}
