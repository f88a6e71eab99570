//! `batch --since`

use super::{careful, caveat};
use crate::support::git::Repo;
use crate::support::model::AGENT;
use crate::support::{Run, Sandbox};

fn batch(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["batch", "list.txt", "--offline"], flags].concat())
}

/// The batch `first` of two repositories, of which one has since turned its sandbox off.
fn changed() -> Sandbox {
    let (sandbox, repo) = careful();
    Repo::init(sandbox.path("still")).commit(&[("agent.py", AGENT)]);
    sandbox.write("list.txt", "./repo\n./still\n");
    batch(&sandbox, &["--out", "first"]).exits(0);
    sandbox
        .run(&["sign", "first/repo", "--reviewer", "Ada"])
        .exits(0);
    sandbox.turn_the_sandbox_off(&repo);
    sandbox
}

fn transcripts(sandbox: &Sandbox, dir: &str) -> [String; 2] {
    ["repo", "still"].map(|row| sandbox.read(&format!("{dir}/{row}/transcript.jsonl")))
}

#[test]
fn a_new_batch_starts_from_the_cards_of_an_earlier_one() {
    let sandbox = changed();
    Repo::init(sandbox.path("fresh")).commit(&[("main.py", AGENT)]);
    sandbox.write("list.txt", "./repo\n./still\n./fresh\n");
    let flags = ["--out", "second", "--since", "first"];
    let plan = batch(&sandbox, &[&flags[..], &["--dry-run"]].concat()).exits(0);
    assert!(
        plan.stdout.starts_with("update ") && plan.stderr.contains("1 row has no card"),
        "{plan:?}"
    );

    batch(&sandbox, &flags).exits(0);
    assert!(caveat(&sandbox, "second/repo").contains("Rated again"));
    assert!(caveat(&sandbox, "second/still").contains("C9, C10."));
    assert!(!caveat(&sandbox, "second/fresh").contains("Carried"));
    let before = transcripts(&sandbox, "second");
    assert!(
        batch(&sandbox, &[&flags[..], &["--dry-run"]].concat())
            .stdout
            .contains("0 audits would run")
    );
    batch(&sandbox, &flags).exits(0);
    assert_eq!(transcripts(&sandbox, "second"), before);
}

#[test]
fn a_batch_updates_its_own_cards_where_the_code_has_moved() {
    let sandbox = changed();
    let (flags, [_, still]) = (
        ["--out", "first", "--since", "first"],
        transcripts(&sandbox, "first"),
    );
    batch(&sandbox, &flags).exits(0);
    assert!(caveat(&sandbox, "first/repo").contains(r#"which "Ada" signed"#));
    sandbox
        .run(&["verify", "first/repo", "--repo", "repo"])
        .exits(0);
    let before = transcripts(&sandbox, "first");
    assert_eq!(before[1], still);
    batch(&sandbox, &flags).exits(0);
    assert_eq!(transcripts(&sandbox, "first"), before);
}

#[test]
fn a_folder_with_no_earlier_card_is_refused() {
    let sandbox = changed();
    for (since, why) in [
        ("nowhere", "is no folder"),
        ("still", "has a card for none of the rows"),
    ] {
        let run = batch(&sandbox, &["--out", "second", "--since", since]).exits(2);
        assert!(
            run.stderr.contains(why) && !sandbox.path("second").exists(),
            "{}",
            run.stderr
        );
    }
}
