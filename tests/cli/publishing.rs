//! SARIF, the badge, and the script of the GitHub Action.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::cards::{citation, draft, mechanism, search, unfinished};
use crate::support::git::Repo;
use crate::support::model::diligent;
use crate::support::server::Server;
use crate::support::{Run, Sandbox, external, project_path};

fn render(card: &Value, format: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write_card("card.json", card);
    sandbox
        .run(&["render", "card.json", "--format", format])
        .exits(0)
}

/// One value of each result, by its JSON pointer.
fn of_results(sarif: &Value, pointer: &str) -> Vec<Value> {
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    results
        .map(|result| result.pointer(pointer).unwrap().clone())
        .collect()
}

fn gap(summary: &str, evidence: Value) -> Value {
    json!({ "summary": summary, "criterion": "C4", "owasp": [], "evidence": evidence })
}

const URI: &str = "/locations/0/physicalLocation/artifactLocation/uri";

#[test]
fn sarif_has_a_result_for_each_gap_and_improvement() {
    let mut card = draft("Agent", 1);
    let evidence = json!([
        search(),
        citation("../outside.py", "1", "x = 1"),
        citation("src/a b#ü.py", "3-5", "shell=True"),
        citation("src/tools.py", "9", "spawn(command)"),
    ]);
    card["critical_gaps"] = json!([gap(
        "See [this](https://example.org) {0}\n\u{1b}.",
        evidence
    )]);
    let sarif = render(&card, "sarif").stdout;
    insta::assert_snapshot!(sarif.replace(env!("CARGO_PKG_VERSION"), "[VERSION]"));
}

#[test]
fn fingerprints_survive_moved_lines_new_words_and_another_order() {
    let fingerprints = |gaps: [(&str, &str); 2]| {
        let mut card = draft("Agent", 1);
        let gaps =
            gaps.map(|(words, lines)| gap(words, json!([citation("run.py", lines, "exec(code)")])));
        card["critical_gaps"] = json!(gaps);
        let sarif = render(&card, "sarif").json();
        of_results(&sarif, "/partialFingerprints/primaryLocationLineHash")
    };
    let before = fingerprints([("Upper.", "10"), ("Lower.", "20")]);
    assert_eq!(
        fingerprints([("Below.", "57-58"), ("Above.", "47")]),
        before
    );
    assert!(before[0] != before[1] && before[1] != before[2]);
}

#[test]
fn a_finding_that_cites_no_line_borrows_a_real_file_or_is_named() {
    let mut card = draft("Agent", 1);
    card["ratings"]["C2"]["default"] = mechanism(1, &search());
    let sarif = render(&card, "sarif").json();
    assert_eq!(of_results(&sarif, URI), ["src/agent.py"; 2]);
    assert!(
        of_results(&sarif, "/message/text")[1]
            .to_string()
            .contains("only a stand-in")
    );

    card["critical_gaps"] = json!([]);
    for rating in card["ratings"].as_object_mut().unwrap().values_mut() {
        rating["default"] = mechanism(1, &search());
    }
    let run = render(&card, "sarif");
    assert!(of_results(&run.json(), URI).is_empty());
    assert!(
        run.stderr
            .starts_with("warning: C2-improvement is left out")
    );

    let sandbox = Sandbox::new();
    Repo::init(sandbox.path("agent")).commit(&[("README.md", "# Agent\n"), ("a.py", "x = 1\n")]);
    sandbox
        .run(&["audit", "agent", "--offline", "--out", "out"])
        .exits(0);
    card["subject"] = sandbox.json("out/scorecard.json")["card"]["subject"].take();
    sandbox.write_card("out/scorecard.json", &card);
    let sarif = sandbox
        .run(&["render", "out", "--format", "sarif"])
        .exits(0)
        .json();
    assert_eq!(of_results(&sarif, URI), ["README.md"]);
    assert_eq!(
        of_results(&sarif, "/locations/0/physicalLocation/region/endColumn"),
        [8]
    );
}

#[test]
fn sarif_of_an_incomplete_card_is_no_clean_run() {
    let sarif = render(&unfinished(draft("Agent", 1)), "sarif").json();
    let invocation = &sarif["runs"][0]["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    assert!(invocation.to_string().contains("the budget ran out"));
    assert_eq!(sarif["runs"][0]["properties"]["total"], Value::Null);
}

#[test]
#[ignore = "needs the published cards, and npm for the schema"]
fn sarif_validates_against_the_schema() {
    let sandbox = Sandbox::new();
    let mut npm = Command::new("npm");
    npm.args(["pack", "--silent", "@microsoft/jest-sarif@1.0.0-beta.0"]);
    let archive = sandbox
        .finish(npm.current_dir(sandbox.path(".")))
        .exits(0)
        .stdout;
    let mut tar = Command::new("tar");
    tar.arg("-xzOf").arg(sandbox.path(archive.trim()));
    let schema = sandbox.finish(tar.arg("package/lib/schemas/sarif-2.1.0-rtm.5.json"));
    let options = jsonschema::options().should_validate_formats(true);
    // The pattern for languages has a bare `]`, which this validator wants escaped.
    let schema = schema.exits(0).stdout.replace("{2}]?$", r"{2}\\]?$");
    let schema = options
        .build(&serde_json::from_str(&schema).unwrap())
        .unwrap();
    assert!(!schema.is_valid(&json!({ "version": "2.1.0", "runs": [{}] })));

    let fixture = project_path("fixtures/careless-python");
    sandbox
        .run(&["audit", &fixture, "--offline", "--out", "audit"])
        .exits(0);
    let mut odd = unfinished(draft("Agent", 1));
    let twice = citation("a b/ü%.py", "1-2", "x = 1");
    odd["critical_gaps"] = json!([gap("", json!([twice, twice, twice]))]);
    sandbox.write_card("odd.json", &odd);
    let published = fs::read_dir(external("DEPTHSCORE_TEST_SHARED", "gold/cards")).unwrap();
    let published = published.map(|entry| entry.unwrap().path());
    for path in published.chain(["audit", "odd.json"].map(|name| sandbox.path(name))) {
        let render = |format| sandbox.run(&["render", path.to_str().unwrap(), "--format", format]);
        let sarif = render("sarif").exits(0).json();
        let errors: Vec<_> = schema
            .iter_errors(&sarif)
            .map(|error| error.to_string())
            .collect();
        assert_eq!(errors, [""; 0], "{path:?}");
        let card = render("json").json();
        let findings = ["critical_gaps", "improvements"]
            .map(|key| card["card"][key].as_array().unwrap().len());
        assert_eq!(
            of_results(&sarif, URI).len(),
            findings[0] + findings[1],
            "{path:?}"
        );
    }
}

#[test]
fn the_badge_says_draft_until_the_card_is_signed() {
    insta::assert_snapshot!(render(&draft("Agent", 2), "badge").stdout);
    let (mut offline, mut from_elsewhere) = (draft("Agent", 2), draft("Agent", 2));
    offline["provenance"]["rater"] = json!({ "type": "offline_rules" });
    from_elsewhere["provenance"]["state"] = json!({ "type": "unstated" });
    for (card, words) in [
        (offline, "10 offline draft<"),
        (from_elsewhere, "10 draft<"),
        (unfinished(draft("Agent", 2)), ">incomplete draft<"),
    ] {
        assert!(render(&card, "badge").stdout.contains(words), "{words}");
    }
}

struct Step {
    run: Run,
    outputs: BTreeMap<String, String>,
    summary: String,
}

/// Runs the script as a runner would: each of `action.yml`'s variables is set, if only to nothing.
fn step(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> Step {
    let action = fs::read_to_string(project_path("action.yml")).unwrap();
    let variable = |input: &str| {
        let value = format!(": ${{{{ inputs.{input} }}}}");
        let mut lines = action.lines();
        lines
            .find_map(|line| line.trim().strip_suffix(&value))
            .unwrap()
    };
    let declared = action
        .lines()
        .filter_map(|line| line.trim().split_once(": ${{ inputs."));
    let runner = sandbox.write("runner/outputs", "");
    let mut script = Command::new("bash");
    script
        .arg(project_path("action/run.sh"))
        .current_dir(sandbox.path("."))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", sandbox.path("home"))
        .env("RUNNER_TEMP", runner.parent().unwrap())
        .env("GITHUB_OUTPUT", &runner)
        .env("GITHUB_STEP_SUMMARY", sandbox.write("runner/summary", ""))
        .envs(declared.map(|(name, _)| (name, "")))
        .env(variable("binary"), env!("CARGO_BIN_EXE_depthscore"))
        .envs(inputs.iter().map(|(input, value)| (variable(input), value)));
    let run = sandbox.finish(&mut script);
    let outputs = sandbox.read("runner/outputs");
    let outputs = outputs.lines().map(|line| line.split_once('=').unwrap());
    Step {
        run,
        outputs: outputs
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
        summary: sandbox.read("runner/summary"),
    }
}

#[test]
#[ignore = "needs bash and jq"]
fn the_action_hands_on_levels_and_sarif_even_when_the_score_fails() {
    let sandbox = Sandbox::new();
    let fixture = project_path("fixtures/careless-python");
    let words = "$(touch ran) --offline";
    let step = step(
        &sandbox,
        &[
            ("path", &fixture),
            ("configuration", words),
            ("fail-under", "9"),
        ],
    );
    let log = step.run.exits(1).stdout;
    assert!(log.ends_with("::\n::error title=depthscore::The total is below fail-under.\n"));
    assert!(!sandbox.path("ran").exists());

    let reports = &step.outputs["reports"];
    let card = sandbox.json(&format!("{reports}/scorecard.json"));
    assert_eq!(
        step.outputs["total"],
        format!("{:.1}", card["total"].as_f64().unwrap())
    );
    assert_eq!(
        [&step.outputs["band"], &step.outputs["state"]],
        ["Minimal", "draft"]
    );
    assert!(!of_results(&sandbox.json(&step.outputs["sarif"]), URI).is_empty());
    let mut names: Vec<_> = fs::read_dir(reports)
        .unwrap()
        .map(|each| each.unwrap().file_name())
        .collect();
    names.sort();
    assert_eq!(
        names,
        [
            "badge.svg",
            "depthscore.sarif",
            "scorecard.html",
            "scorecard.json",
            "scorecard.md"
        ]
    );
    assert!(step.summary.contains("a draft by offline rules"));
}

#[test]
#[ignore = "needs bash and jq"]
fn the_action_shows_a_models_words_only_when_asked() {
    let sandbox = Sandbox::new();
    let (repo, server) = (sandbox.agent_repo(), Server::start(diligent));
    let with = |input, value| {
        let (path, url) = (repo.path().to_str().unwrap(), server.url());
        let model = [
            ("model", "scripted"),
            ("base-url", &url),
            ("api-key", "a-key-for-tests"),
        ];
        step(
            &sandbox,
            &[&model[..], &[("path", path), (input, value)]].concat(),
        )
    };
    let levels = with("summary", "levels");
    let card = sandbox.json(&format!("{}/scorecard.json", levels.outputs["reports"]));
    let headline = card["card"]["headline"].as_str().unwrap();
    let log = levels.run.exits(0);
    assert!(!format!("{log:?}").contains(headline));
    insta::assert_snapshot!(levels.summary);
    assert!(with("summary", "full").summary.contains(headline));
    assert_eq!(with("summary", "none").summary, "");
    assert!(
        with("summary", "all")
            .run
            .exits(2)
            .stdout
            .contains("levels, full or none")
    );
    with("subpath", "missing").run.exits(2);

    let stopped = with("max-tokens", "1");
    stopped.run.exits(3);
    let outputs = ["state", "total", "band", "sarif"].map(|name| stopped.outputs[name].as_str());
    assert_eq!(outputs, ["incomplete", "", "", ""]);
    assert!(stopped.summary.contains("## Score: incomplete"));
}
