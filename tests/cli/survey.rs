//! `survey`, and the rubric's data files that it and the offline audit read.

use std::fs;

use crate::support::{Sandbox, project_path};

impl Sandbox {
    /// Copies a folder of this project, so that it is read as it is on disk and not at HEAD.
    fn copy_of(&self, folder: &str, to: &str) {
        let mut pending = vec![String::new()];
        while let Some(below) = pending.pop() {
            for entry in fs::read_dir(project_path(&format!("{folder}{below}"))).unwrap() {
                let entry = entry.unwrap();
                let path = format!("{below}/{}", entry.file_name().to_str().unwrap());
                match fs::read(entry.path()) {
                    Ok(bytes) => drop(self.write(&format!("{to}{path}"), bytes)),
                    Err(_) => pending.push(path),
                }
            }
        }
    }
}

fn with_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_of(&format!("fixtures/{name}"), "bot");
    sandbox
}

#[test]
fn it_prints_leads_by_criterion_and_text_aimed_at_reviewers() {
    let args = ["survey", "bot", "--criterion", "c4", "--criterion", "C6"];
    let run = with_fixture("injected-python").run(&args).exits(0);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn its_json_has_a_version_and_all_ten_criteria() {
    let run = with_fixture("careless-typescript").run(&["survey", "bot", "--json"]);
    let json = run.exits(0).json();
    assert_eq!(json["version"], 1);
    assert_eq!(json["leads"].as_object().unwrap().len(), 10);
    insta::assert_json_snapshot!((&json["overview"], &json["leads"]["C4"][0]));
}

#[test]
fn secrets_and_escape_codes_do_not_reach_the_terminal() {
    let sandbox = Sandbox::new();
    let code = "eval(text, {'k': 'sk-0123456789abcdefghijklmnop'}) # \x1b[2J\n";
    sandbox.write("bot/a.py", code);
    let run = sandbox.run(&["survey", "bot"]).exits(0);
    assert!(run.stdout.contains("eval(text"), "{}", run.stdout);
    assert!(!run.stdout.contains("abcdefghij") && !run.stdout.contains('\x1b'));
}

#[test]
fn a_rubric_folder_can_add_a_signal() {
    let sandbox = with_fixture("careless-python");
    sandbox.copy_of("rubric", "mine");
    let signal = "[parser]\ntitle = 'Parses flags'\nleads = { C9 = 5 }\nmatch = [{ calls = ['argparse.ArgumentParser'] }]";
    sandbox.write("mine/survey/signals/mine.toml", signal);
    let run = sandbox.run(&["survey", "bot", "--rubric", "mine"]).exits(0);
    assert!(run.stdout.contains("Parses flags: "), "{}", run.stdout);
}

#[test]
fn a_fault_in_the_queries_or_rules_is_named() {
    let sandbox = with_fixture("careless-python");
    sandbox.copy_of("rubric", "mine");
    let signals = "survey/signals/execution.toml";
    let mut errors = String::new();
    for (file, from, to) in [
        ("survey/survey.toml", "version = 1", "version = 2\nnew = 1"),
        (signals, "prefer = 'shell|", "prefer = '(shell|"),
        (signals, "{ code = '", "{ code = '.*|"),
        (signals, "[shell]", "[tool]"),
        (
            "offline/project.toml",
            "any-shell = \"",
            "any-shell = \"on-host or ",
        ),
        ("offline/C1.toml", "\"runs-code\"", "\"runs-cod\""),
        ("offline/C1.toml", "level = 2", "level = 3"),
        ("offline/C1.toml", "{ when =", "{ wen ="),
    ] {
        let path = format!("mine/{file}");
        let original = sandbox.read(&path);
        sandbox.write(&path, original.replacen(from, to, 1));
        let run = sandbox.run(&["audit", "bot", "--offline", "--rubric", "mine"]);
        errors += run.exits(2).stderr.lines().last().unwrap();
        errors += "\n";
        sandbox.write(&path, original);
    }
    let places = [(r":\d+:\d+", ":LINE:COLUMN")];
    insta::with_settings!({ filters => places.to_vec() }, { insta::assert_snapshot!(errors) });
}

#[test]
fn an_offline_card_verifies_and_is_the_same_every_time() {
    let sandbox = with_fixture("careless-typescript");
    let date = regex::Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
    let card = |out: &str| {
        sandbox
            .run(&["audit", "bot", "--offline", "--out", out])
            .exits(0);
        sandbox.run(&["verify", out, "--repo", "bot"]).exits(0);
        ["json", "md"].map(|format| {
            let text = sandbox.read(&format!("{out}/scorecard.{format}"));
            date.replace_all(&text, "").into_owned()
        })
    };
    assert_eq!(card("first"), card("second"));
}
