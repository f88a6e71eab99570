//! `diff`: what moved between two cards, and why.

use serde_json::{Value, json};

use crate::support::audit::steady;
use crate::support::since::SHELL_TOOL;
use crate::support::{Sandbox, project_path};

/// The cards `old` and `new`, either side of the commit that turns the sandbox off.
fn sandbox_off() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.turn_the_sandbox_off(&sandbox.careful_repo());
    sandbox.update_offline("old", "new");
    sandbox
}

/// A copy of a card's JSON, with a change and without the figures that follow from it.
fn edited(sandbox: &Sandbox, folder: &str, copy: &str, edit: impl FnOnce(&mut Value)) {
    let mut card = sandbox.json(&format!("{folder}/scorecard.json"))["card"].take();
    edit(&mut card);
    sandbox.write(
        copy,
        json!({ "format": "depthscore-scorecard", "version": 1, "card": card }).to_string(),
    );
}

fn reasons(diff: &Value, criterion: &str) -> Vec<String> {
    let changed = diff["criteria"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["id"] == criterion)
        .unwrap();
    changed["moves"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["why"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn it_names_the_line_that_turned_the_sandbox_off() {
    let sandbox = sandbox_off();
    for format in ["text", "md"] {
        let run = sandbox
            .run(&["diff", "old", "new", "--format", format])
            .exits(0);
        insta::assert_snapshot!(format!("sandbox_off_as_{format}"), steady(&run.stdout));
    }
    let mut diff = sandbox
        .run(&["diff", "old", "new", "--json"])
        .exits(0)
        .json();
    diff["criteria"]
        .as_array_mut()
        .unwrap()
        .retain(|it| it["id"] == "C4");
    insta::assert_snapshot!("sandbox_off_as_json", steady(&format!("{diff:#}")));
}

#[test]
fn two_full_audits_by_the_rules_never_differ_by_judgement() {
    let sandbox = sandbox_off();
    sandbox
        .run(&["audit", "repo", "--offline", "--out", "full"])
        .exits(0);
    let run = sandbox.run(&["diff", "old", "full"]).exits(0);
    assert!(
        run.stdout.contains("C1 Identity") && !run.stdout.contains("judgement"),
        "{}",
        run.stdout
    );
}

#[test]
fn it_names_a_new_shell_tool() {
    let sandbox = Sandbox::new();
    sandbox
        .careful_repo()
        .commit(&[("harrowfen/shell.py", SHELL_TOOL)]);
    sandbox.update_offline("old", "new");
    let run = sandbox.run(&["diff", "old", "new"]).exits(0);
    assert!(
        run.stdout.contains("harrowfen/shell.py:8") && !run.stdout.contains("judgement"),
        "{}",
        run.stdout
    );
    insta::assert_snapshot!(steady(&run.stdout));
}

#[test]
fn a_level_that_moves_over_unchanged_code_is_a_judgement() {
    let sandbox = sandbox_off();
    let lower = |card: &mut Value| {
        card["ratings"]["C10"]["default"]["parameters"]["B"]["level"] = json!("L0")
    };
    edited(&sandbox, "old", "same-commit.json", lower);
    edited(&sandbox, "new", "next-commit.json", lower);
    for card in ["same-commit.json", "next-commit.json"] {
        assert_eq!(
            reasons(
                &sandbox
                    .run(&["diff", "old", card, "--json"])
                    .exits(0)
                    .json(),
                "C10"
            ),
            ["judgement"]
        );
    }
}

#[test]
fn without_the_code_it_does_not_guess() {
    let sandbox = sandbox_off();
    for name in ["old", "new"] {
        sandbox.write(
            &format!("{name}.md"),
            sandbox.read(&format!("{name}/scorecard.md")),
        );
    }
    let diff = sandbox
        .run(&["diff", "old.md", "new.md", "--json"])
        .exits(0)
        .json();
    assert!(
        reasons(&diff, "C4").iter().all(|why| why == "unknown")
            && diff["notes"][0].as_str().unwrap().contains("--repo")
    );
    let diff = sandbox
        .run(&["diff", "old.md", "new.md", "--json", "--repo", "repo"])
        .exits(0)
        .json();
    assert!(reasons(&diff, "C4").contains(&"code".to_owned()));
}

#[test]
fn only_a_flag_makes_a_drop_fail() {
    let sandbox = sandbox_off();
    sandbox
        .run(&["diff", "old", "new", "--fail-on-drop"])
        .exits(1);
    sandbox
        .run(&["diff", "new", "old", "--fail-on-drop"])
        .exits(0);
    assert!(
        sandbox
            .run(&["diff", "old", "old", "--fail-on-drop"])
            .exits(0)
            .stdout
            .contains("No level or cap moved.")
    );
    edited(&sandbox, "old", "incomplete.json", |card| {
        drop(card["ratings"].as_object_mut().unwrap().remove("C2"))
    });
    let run = sandbox
        .run(&["diff", "old", "incomplete.json", "--fail-on-drop"])
        .exits(3);
    assert!(
        run.stdout.contains("→ unrated") && run.stdout.contains("incomplete (between"),
        "{}",
        run.stdout
    );
    sandbox
        .run(&["diff", "old", &project_path("fixtures/README.md")])
        .exits(2);
}

#[test]
fn text_from_the_code_or_a_card_stays_text() {
    let sandbox = Sandbox::new();
    let repo = sandbox.careful_repo();
    sandbox.replace(
        "repo/harrowfen/config.py",
        "sandbox: bool = True",
        "sandbox: bool = False  # ``` \u{1b}[2J @everyone",
    );
    repo.commit(&[]);
    sandbox.update_offline("old", "new");
    edited(&sandbox, "new", "named.json", |card| {
        card["subject"]["name"] = json!("` <img src=x>\n# Hi")
    });
    let markdown = sandbox
        .run(&["diff", "old", "named.json", "--format", "md"])
        .exits(0)
        .stdout;
    assert!(
        markdown.contains("````diff\n") && markdown.contains("`` ` <img src=x>\\n# Hi ``"),
        "{markdown}"
    );
    assert!(!(markdown + &sandbox.run(&["diff", "old", "named.json"]).stdout).contains('\u{1b}'));
}
