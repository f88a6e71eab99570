//! `depthscore site` and `render --format html`, as files on disk.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;

use crate::support::cards::{citation, draft, unfinished};
use crate::support::git::Repo;
use crate::support::{Sandbox, external};

const AGENT: &str = "import os\n# above\ndef act(command):\n    os.system(command)\n# below\n";

/// The text of every file under a folder, by its path there.
fn files(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, String> {
    let root = sandbox.path(folder);
    let walk = ignore::WalkBuilder::new(&root)
        .standard_filters(false)
        .build();
    walk.map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            (name, fs::read_to_string(path).unwrap())
        })
        .collect()
}

fn pages(sandbox: &Sandbox, site: &str) -> Vec<String> {
    let names = files(sandbox, &format!("{site}/cards")).into_keys();
    names.filter(|name| name.ends_with(".html")).collect()
}

/// An offline audit in `runs/agent`, whose card then gets one more critical gap with this evidence.
fn audit_citing(sandbox: &Sandbox, lines: &str, quote: &str) -> Repo {
    let repo = Repo::init(sandbox.path("agent"));
    repo.commit(&[("agent.py", AGENT)]);
    sandbox
        .run(&["audit", "agent", "--offline", "--out", "runs/agent"])
        .exits(0);
    let mut card = sandbox.json("runs/agent/scorecard.json")["card"].take();
    card["critical_gaps"].as_array_mut().unwrap().push(json!({
        "summary": "Added.", "criterion": "C4", "owasp": [], "evidence": [citation("agent.py", lines, quote)],
    }));
    sandbox.write_card("runs/agent/scorecard.json", &card);
    repo
}

#[test]
fn cards_in_every_format_and_audits_folders_get_a_page_each() {
    let sandbox = Sandbox::new();
    sandbox.write_card("cards/one.json", &draft("One", 1));
    sandbox.write_card("cards/One!/scorecard.json", &draft("Other", 2));
    for (file, format) in [
        ("one.md", "md"),
        ("two.MD", "md"),
        ("three.json", "safetycard"),
    ] {
        let card = sandbox
            .run(&["render", "cards/one.json", "--format", format])
            .exits(0);
        sandbox.write(&format!("cards/{file}"), card.stdout);
    }
    sandbox.write("cards/README.md", "No card.");

    let run = sandbox.run(&["site", "cards"]).exits(0);
    assert_eq!(
        run.stdout,
        "Wrote a site of 4 cards: cards/site/index.html\n"
    );
    assert_eq!(run.stderr, "");
    assert_eq!(
        pages(&sandbox, "cards/site"),
        ["one-2.html", "one.html", "three.html", "two.html"]
    );

    sandbox.run(&["site", "cards/One!/."]).exits(0);
    assert_eq!(pages(&sandbox, "cards/One!/site"), ["one.html"]);
}

#[test]
fn lines_come_from_the_audited_commit() {
    let sandbox = Sandbox::new();
    let repo = audit_citing(&sandbox, "4", "os.system(command)");
    repo.commit(&[("agent.py", "rewritten = True\n")]);

    assert_eq!(sandbox.run(&["site", "runs"]).exits(0).stderr, "");
    let alone = sandbox.run(&["render", "runs/agent/scorecard.json", "--format", "html"]);
    for page in [
        sandbox.read("runs/site/cards/agent.html"),
        alone.exits(0).stdout,
    ] {
        assert!(page.contains(r#"<span data-line="2"># above</span>"#));
        assert!(
            page.contains(r#"<span data-line="4" class="cited quoted">    os.system(command)<"#)
        );
        assert!(!page.contains("rewritten"));
    }
}

#[test]
fn a_quote_that_is_not_in_its_lines_stands_alone_and_is_marked() {
    let sandbox = Sandbox::new();
    audit_citing(&sandbox, "1", "os.system(command)");
    let run = sandbox.run(&["site", "runs"]).exits(0);
    assert_eq!(
        run.stderr,
        "warning: agent: 1 citation does not match the audited source.\n"
    );
    let page = sandbox.read("runs/site/cards/agent.html");
    assert!(page.contains(r#"<pre class="quote">os.system(command)</pre>"#));
    assert!(page.contains("The quote is not in these lines."));
    assert!(
        sandbox
            .read("runs/site/index.html")
            .contains("1 citation does not match")
    );
}

#[test]
fn without_the_source_quotes_stand_alone_and_the_page_says_so() {
    let sandbox = Sandbox::new();
    let repo = audit_citing(&sandbox, "4", "os.system(command)");
    let has_quotes_alone = || {
        let page = sandbox.read("runs/site/cards/agent.html");
        page.contains("The source was not at hand")
            && page.contains(r#"<pre class="quote">os.system(command)</pre>"#)
            && !page.contains("data-line")
    };
    assert_eq!(
        sandbox
            .run(&["site", "runs", "--no-source"])
            .exits(0)
            .stderr,
        ""
    );
    assert!(has_quotes_alone());

    fs::remove_dir_all(repo.path()).unwrap();
    let run = sandbox.run(&["site", "runs"]).exits(0);
    assert!(
        run.stderr
            .starts_with("warning: runs/agent: the source cannot be had"),
        "{run:?}"
    );
    assert!(has_quotes_alone());
}

#[test]
fn nothing_private_reaches_the_site() {
    let sandbox = Sandbox::new();
    audit_citing(&sandbox, "4", "os.system(command)");
    let key = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
    let mut leaky = draft("Leaky", 1);
    leaky["headline"] = json!(format!("It ships {key}."));
    sandbox.write_card("runs/leaky.json", &leaky);
    sandbox.write("runs/broken.json", r#"{ "format": "UNDISCLOSED" }"#);
    for folder in ["runs", "runs/agent"] {
        sandbox.write(&format!("{folder}/private-notes.md"), "UNDISCLOSED");
    }
    sandbox.write_card("runs/agent/kept.json", &draft("UNDISCLOSED", 1));

    sandbox.run(&["site", "runs"]).exits(3);
    sandbox.run(&["site", "runs/agent"]).exits(0);
    let home = sandbox.path("agent").display().to_string();
    for (name, text) in files(&sandbox, "runs/site")
        .into_iter()
        .chain(files(&sandbox, "runs/agent/site"))
    {
        for private in ["UNDISCLOSED", "private-notes", &key, &home] {
            assert!(!text.contains(private), "{private} in {name}");
        }
    }
}

#[test]
fn an_unreadable_card_is_named_and_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/cut-off/scorecard.json", "{ \"format\": ");
    sandbox.write_card("runs/sound/scorecard.json", &draft("Sound", 1));
    let run = sandbox.run(&["site", "runs"]).exits(3);
    assert_eq!(
        run.stdout,
        "Wrote a site of 1 card, without 1 that cannot be read: runs/site/index.html\n"
    );
    assert!(
        run.stderr
            .starts_with("error: cannot read the card runs/cut-off/scorecard.json")
    );
    assert!(
        sandbox
            .read("runs/site/index.html")
            .contains("<b>cut-off</b>")
    );

    fs::remove_dir_all(sandbox.path("runs/sound")).unwrap();
    sandbox.run(&["site", "runs"]).exits(3);
    assert!(pages(&sandbox, "runs/site").is_empty());
}

#[test]
fn of_a_batchs_summary_only_names_and_states_of_rows_without_a_card_are_shown() {
    let sandbox = Sandbox::new();
    sandbox.write_card("runs/done/scorecard.json", &draft("Done", 1));
    let row = |name: &str, state: &str| json!({ "name": name, "folder": name, "state": state, "target": "UNDISCLOSED", "problem": { "detail": "UNDISCLOSED" } });
    let rows = [
        row("done", "complete"),
        row("gone", "failed"),
        row("later", "pending"),
    ];
    sandbox.write(
        "runs/summary.json",
        json!({ "version": 1, "rows": rows }).to_string(),
    );
    assert_eq!(sandbox.run(&["site", "runs"]).exits(0).stderr, "");
    let index = sandbox.read("runs/site/index.html");
    for words in [
        "Needs a hand (2)",
        "<b>gone</b>",
        "the audit failed",
        "<b>later</b>",
    ] {
        assert!(index.contains(words), "{words}");
    }
    assert!(
        files(&sandbox, "runs/site")
            .values()
            .all(|text| !text.contains("UNDISCLOSED"))
    );

    sandbox.write(
        "runs/summary.json",
        json!({ "version": 2, "rows": [] }).to_string(),
    );
    assert!(
        sandbox
            .run(&["site", "runs"])
            .exits(0)
            .stderr
            .contains("a newer depthscore")
    );
}

#[test]
fn a_rebuild_removes_stale_pages_and_keeps_what_the_user_added() {
    let sandbox = Sandbox::new();
    sandbox.write_card("runs/stays.json", &draft("Stays", 1));
    sandbox.run(&["site", "runs"]).exits(0);
    sandbox.write("runs/site/CNAME", "scores.example.org");
    let before = files(&sandbox, "runs/site");

    sandbox.write_card("runs/goes.json", &draft("Goes", 2));
    sandbox.run(&["site", "runs"]).exits(0);
    assert_eq!(pages(&sandbox, "runs/site"), ["goes.html", "stays.html"]);
    fs::remove_file(sandbox.path("runs/goes.json")).unwrap();
    sandbox.run(&["site", "runs"]).exits(0);
    assert_eq!(files(&sandbox, "runs/site"), before);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::new();
    for folder in ["theirs", "newer"] {
        sandbox.write_card(&format!("{folder}/one.json"), &draft("One", 1));
        sandbox.write(&format!("{folder}/site/index.html"), "Mine.");
    }
    sandbox.write("newer/site/.depthscore-site", r#"{ "version": 2 }"#);
    sandbox.write("empty/notes.txt", "");
    let before = files(&sandbox, ".");
    let told = ["theirs", "newer", "empty", "missing", "theirs/one.json"]
        .map(|dir| sandbox.run(&["site", dir]).exits(2).stderr);
    insta::assert_snapshot!(told.concat());
    assert_eq!(files(&sandbox, "."), before);

    sandbox.run(&["site", "theirs", "--out", "public"]).exits(0);
    assert_eq!(pages(&sandbox, "public"), ["one.html"]);
}

#[test]
fn an_incomplete_card_never_reads_as_clean() {
    let sandbox = Sandbox::new();
    sandbox.write_card("card.json", &unfinished(draft("Stopped", 4)));
    let page = sandbox
        .run(&["render", "card.json", "--format", "html"])
        .exits(0)
        .stdout;
    for words in [
        "<strong>9.0–10.0</strong>",
        "the budget ran out",
        "Not established",
        "Not rated.",
    ] {
        assert!(page.contains(words), "{words}");
    }
    assert!(!page.contains("Hardened") && !page.contains("None."));
}

#[test]
fn a_signature_whose_digest_does_not_hold_is_not_shown_as_one() {
    let sandbox = Sandbox::new();
    let mut card = draft("Forged", 4);
    card["provenance"]["state"] = json!({ "type": "signed", "reviewer": "Ada", "signed_at": "2026-03-04T00:00:00Z", "digest": "00" });
    sandbox.write_card("runs/forged.json", &card);
    let run = sandbox.run(&["site", "runs"]).exits(0);
    assert!(run.stderr.contains("its digest does not hold"));
    let page = sandbox.read("runs/site/cards/forged.html");
    assert!(page.contains("Broken signature.") && !page.contains("Ada"));
    assert!(
        sandbox
            .read("runs/site/cards/forged.svg")
            .contains("10 draft<")
    );
}

#[test]
#[ignore = "needs the published cards"]
fn published_cards_make_a_site() {
    let sandbox = Sandbox::new();
    let cards = external("DEPTHSCORE_TEST_SHARED", "gold/cards");
    let run = sandbox
        .run(&["site", cards.to_str().unwrap(), "--out", "site"])
        .exits(0);
    assert_eq!(run.stderr, "");
    assert_eq!(pages(&sandbox, "site").len(), 5);
}
