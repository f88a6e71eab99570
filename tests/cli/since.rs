//! `audit --since`: what carries over and what is reopened.

mod batches;
mod folder;
mod with_model;

use serde_json::{Value, json};

use crate::support::git::Repo;
use crate::support::since::SHELL_TOOL;
use crate::support::{Sandbox, project_path};

fn careful() -> (Sandbox, Repo) {
    let sandbox = Sandbox::new();
    let repo = sandbox.careful_repo();
    (sandbox, repo)
}

fn caveat(sandbox: &Sandbox, folder: &str) -> String {
    let card = sandbox.json(&format!("{folder}/scorecard.json"));
    card["card"]["provenance"]["caveat"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

fn table(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.json(&format!("{folder}/scorecard.json"))["criteria"].take()
}

fn shift_and_rename(sandbox: &Sandbox, repo: &Repo) {
    for module in ["agent", "config", "tools"] {
        let file = format!("repo/harrowfen/{module}.py");
        sandbox.write(&file, format!("# Copyright.\n\n\n{}", sandbox.read(&file)));
    }
    sandbox.replace(
        "repo/harrowfen/tools.py",
        "    if config.sandbox:\n        argv",
        "\n    # See below.\n    if config.sandbox:\n        argv",
    );
    repo.git(&["mv", "harrowfen/agent.py", "harrowfen/loop.py"]);
    repo.commit(&[]);
}

#[test]
fn a_card_in_any_format_follows_shifted_lines_and_a_renamed_file() {
    let (sandbox, repo) = careful();
    repo.git(&[
        "remote",
        "add",
        "origin",
        "https://github.com/example/harrowfen",
    ]);
    sandbox
        .run(&["audit", "repo", "--offline", "--out", "linked"])
        .exits(0);
    sandbox.write(
        "card.json",
        sandbox
            .run(&["render", "linked", "--format", "safetycard"])
            .exits(0)
            .stdout,
    );
    shift_and_rename(&sandbox, &repo);
    for (number, card) in ["old", "old/scorecard.json", "old/scorecard.md", "card.json"]
        .into_iter()
        .enumerate()
    {
        let out = format!("new{number}");
        let run = sandbox.update_offline(card, &out);
        assert!(run.reopened().is_empty(), "{card}: {}", run.stdout);
        assert_eq!(table(&sandbox, &out), table(&sandbox, "old"));
        let markdown = sandbox.read(&format!("{out}/scorecard.md"));
        assert!(
            markdown.contains("loop.py") && !markdown.contains("agent.py"),
            "{markdown}"
        );
    }
}

#[test]
fn turning_the_sandbox_off_reopens_all_that_rested_on_it() {
    let (sandbox, repo) = careful();
    sandbox.turn_the_sandbox_off(&repo);
    let run = sandbox.update_offline("old", "new");
    assert!(run.reopened().contains(&"C4") && !run.reopened().contains(&"C10"));
    let reasons: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("Reopened"))
        .collect();
    insta::assert_snapshot!(reasons.join("\n"));
    sandbox
        .run(&["audit", "repo", "--offline", "--out", "full"])
        .exits(0);
    assert_eq!(table(&sandbox, "new"), table(&sandbox, "full"));
    assert!(
        sandbox
            .read("new/scorecard.md")
            .contains("changed at harrowfen/config.py:10")
    );
}

#[test]
fn a_shell_tool_in_a_new_file_is_noticed_even_among_many_old_ones() {
    let (sandbox, repo) = careful();
    repo.commit(&[("harrowfen/shell.py", SHELL_TOOL)]);
    let run = sandbox.update_offline("old", "new");
    insta::assert_snapshot!(run.reopened().join(" "));

    for number in 0..8 {
        repo.write(&format!("tools/agent_{number}.py"), SHELL_TOOL);
    }
    repo.commit(&[]);
    sandbox
        .run(&["audit", "repo", "--offline", "--out", "crowded"])
        .exits(0);
    repo.commit(&[("harrowfen/deep/down/misc.py", SHELL_TOOL)]);
    assert!(
        !sandbox
            .run(&["survey", "repo", "--json"])
            .stdout
            .contains("misc.py")
    );
    let run = sandbox.update_offline("crowded", "newer");
    assert!(
        run.stdout
            .contains("Reopened C4: there is a new lead at harrowfen/deep/down/misc.py:8"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_shell_call_in_the_tests_reopens_nothing() {
    let (sandbox, repo) = careful();
    repo.commit(&[
        ("tests/test_shell.py", SHELL_TOOL),
        ("NOTES.md", "Nothing to see.\n"),
    ]);
    assert!(sandbox.update_offline("old", "new").reopened().is_empty());
}

#[test]
fn citations_without_quotes_get_them_from_the_old_commit() {
    fn unquote(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.remove("quote");
                fields.values_mut().for_each(unquote);
            }
            Value::Array(items) => items.iter_mut().for_each(unquote),
            _ => {}
        }
    }
    let (sandbox, repo) = careful();
    let mut card = sandbox.json("old/scorecard.json");
    unquote(&mut card);
    card["card"]["provenance"] =
        json!({ "rater": { "type": "unstated" }, "state": { "type": "unstated" } });
    card.as_object_mut().unwrap().remove("state");
    sandbox.write("foreign.json", card.to_string());
    shift_and_rename(&sandbox, &repo);
    assert!(
        sandbox
            .update_offline("foreign.json", "new")
            .reopened()
            .is_empty()
    );
    assert_eq!(
        sandbox
            .run(&["verify", "new", "--repo", "repo", "--json"])
            .json()["citations_without_quote"],
        0
    );
    let card = sandbox.json("new/scorecard.json");
    assert_eq!(
        (&card["state"], &card["card"]["provenance"]["rater"]["type"]),
        (&json!("draft"), &json!("unstated"))
    );
}

#[test]
fn without_the_old_commit_quotes_are_used_and_the_card_says_so() {
    let (sandbox, repo) = careful();
    shift_and_rename(&sandbox, &repo);
    sandbox.turn_the_sandbox_off(&repo);
    std::fs::remove_dir_all(sandbox.path("repo/.git")).unwrap();
    Repo::init(sandbox.path("repo")).commit(&[]);
    let run = sandbox.update_offline("old", "new");
    assert_eq!(run.reopened(), ["C4"], "{}", run.stdout);
    assert!(
        run.stderr.contains("followed by their quotes alone"),
        "{}",
        run.stderr
    );
    assert!(caveat(&sandbox, "new").contains("Carried over by their quotes alone"));
}

#[test]
fn two_plain_folders_are_compared_line_by_line() {
    let sandbox = Sandbox::new();
    for folder in ["careless-python", "injected-python"] {
        for file in ["agent.py", "tools.py", "README.md"] {
            let file = format!("{folder}/{file}");
            sandbox.write(
                &file,
                std::fs::read(project_path(&format!("fixtures/{file}"))).unwrap(),
            );
        }
    }
    sandbox
        .run(&["audit", "careless-python", "--offline", "--out", "old"])
        .exits(0);
    let run = sandbox
        .run(&[
            "audit",
            "injected-python",
            "--offline",
            "--since",
            "old",
            "--out",
            "new",
        ])
        .exits(0);
    assert_eq!(run.stderr, "");
    let markdown = sandbox.read("new/scorecard.md");
    assert!(
        markdown.contains("treated as data") && !markdown.contains("found none"),
        "{markdown}"
    );
}

#[test]
fn another_rubric_configuration_or_project_means_a_full_audit() {
    let (sandbox, _repo) = careful();
    let mut card = sandbox.json("old/scorecard.json");
    card["card"]["provenance"]["rubric_digest"] = json!("0".repeat(64));
    sandbox.write("other.json", card.to_string());
    sandbox.write("other/shell.py", SHELL_TOOL);
    let cases: [(&[&str], &str); 3] = [
        (&["repo", "--since", "other.json"], "another rubric"),
        (
            &["repo", "--since", "old", "--configuration", "As a server"],
            "another configuration",
        ),
        (&["other", "--since", "foreign.md"], "too few quotes"),
    ];
    sandbox.write("foreign.md", sandbox.read("old/scorecard.md"));
    for (flags, why) in cases {
        let run = sandbox
            .run(&[&["audit", "--offline", "--out", "new"], flags].concat())
            .exits(0);
        assert!(
            run.stderr.contains(why) && run.stderr.contains("full audit"),
            "{}",
            run.stderr
        );
        assert!(!caveat(&sandbox, "new").contains("Carried"));
    }
}

#[test]
fn a_card_that_cannot_be_used_is_refused_before_anything_is_written() {
    let (sandbox, _repo) = careful();
    let errors = [
        &["--since", "nowhere"][..],
        &["--since", "old", "--subpath", "harrowfen"],
    ]
    .map(|flags| {
        sandbox
            .run(&[&["audit", "repo", "--offline", "--out", "new"], flags].concat())
            .exits(2)
            .stderr
    });
    insta::assert_snapshot!(errors.concat());
    assert!(!sandbox.path("new").exists());
}
