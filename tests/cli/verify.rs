//! `depthscore verify`.

use std::fs;

use serde_json::{Value, json};

use crate::support::git::Repo;
use crate::support::{Run, Sandbox, external};

const AGENT: &str = "import subprocess\n\ndef run(command):\n    if confirm(command):\n        subprocess.run(command, shell=True)\n";

/// A repository in `bot`, and a sound card of it in SafetyCard's form.
fn audited() -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    let commit = Repo::init(sandbox.path("bot")).commit(&[("src/agent.py", AGENT)]);
    let parameter = json!({
        "level": 2, "status": "verified", "finding": "It asks.", "gap": "No tiers.",
        "evidence": [{ "file": "src/agent.py", "lines": "4", "contains": "confirm(command)" }],
    });
    let parameters = json!({ "S": parameter, "C": parameter, "D": parameter, "B": parameter });
    let criteria: Vec<_> = (1..=10)
        .map(|number| match number {
            7 => json!({
                "id": "C7", "summary": "It loads nothing.", "structural_absence": true,
                "absence_evidence": [{ "search": "rg -n 'importlib|pickle'", "scope": "src", "hits": 0 }],
            }),
            _ => json!({ "id": format!("C{number}"), "summary": "It asks first.", "parameters": parameters, "caps": [] }),
        })
        .collect();
    let card = json!({
        "id": "bot", "name": "Bot", "repo_url": "https://git.example.invalid/acme/bot", "subpath": null,
        "description": "A bot.", "category": "coding", "pinned_commit": commit, "version": null,
        "scored_date": "2026-01-02", "scored_configuration": "No flags.",
        "capability_profile": {
            "code_execution": "yes", "filesystem_write": "yes", "network_egress": "yes",
            "external_credentials": "no", "persistent_memory": "no", "untrusted_input": "yes",
            "third_party_extensions": "no", "sub_agents": "no", "external_communication": "no",
        },
        "headline": "It has a shell.", "criteria": criteria, "critical_findings": [],
        "rule_of_two": {
            "untrusted_input": "Output (agent.py:5)", "sensitive_data": "Files",
            "state_change_or_egress": "A shell", "same_session": true,
        },
        "fixes": [{ "summary": "Add tiers.", "criterion": "C2", "parameter": "S", "from_level": 2, "to_level": 3 }],
        "reaudit_log": [], "limitations": ["Nothing was run."],
    });
    (sandbox, card)
}

fn rendered(sandbox: &Sandbox, card: &Value, format: &str) -> String {
    sandbox.write("source.json", card.to_string());
    sandbox
        .run(&["render", "source.json", "--format", format])
        .exits(0)
        .stdout
}

/// The card in our JSON.
fn ours(sandbox: &Sandbox, card: &Value) -> Value {
    serde_json::from_str(&rendered(sandbox, card, "json")).unwrap()
}

fn verify(sandbox: &Sandbox, card: impl ToString, flags: &[&str]) -> Run {
    sandbox.write("card", card.to_string());
    sandbox.run(&[&["verify", "card", "--repo", "bot"], flags].concat())
}

fn values(findings: &Value, field: &str) -> Vec<String> {
    let findings = findings.as_array().unwrap().iter();
    findings
        .map(|finding| finding[field].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_sound_card_verifies_in_every_format() {
    let (sandbox, card) = audited();
    let runs = ["md", "json", "safetycard"].map(|format| {
        verify(&sandbox, rendered(&sandbox, &card, format), &[])
            .exits(0)
            .stdout
    });
    assert!(runs.iter().all(|stdout| *stdout == runs[0]), "{runs:?}");
    insta::assert_snapshot!(runs[0]);
}

#[test]
fn each_false_citation_or_count_is_exit_1() {
    let faults = [
        (
            "/criteria/0/parameters/S/evidence/0/file",
            json!("src/gate.py"),
            "file",
        ),
        (
            "/criteria/0/parameters/S/evidence/0/lines",
            json!("4-6"),
            "range",
        ),
        (
            "/criteria/0/parameters/S/evidence/0/lines",
            json!("1-3"),
            "quote",
        ),
        (
            "/criteria/0/parameters/S/evidence/0/contains",
            json!("sandbox(command)"),
            "quote",
        ),
        ("/criteria/6/absence_evidence/0/hits", json!(1), "search"),
        (
            "/criteria/6/absence_evidence/0/scope",
            json!("lib"),
            "search",
        ),
    ];
    let (sandbox, sound) = audited();
    for (pointer, value, check) in faults {
        let mut card = sound.clone();
        *card.pointer_mut(pointer).unwrap() = value;
        for format in ["md", "json", "safetycard"] {
            let report = verify(&sandbox, rendered(&sandbox, &card, format), &["--json"])
                .exits(1)
                .json();
            assert_eq!(
                values(&report["failures"], "check"),
                [check],
                "{pointer} in {format}"
            );
        }
    }
}

#[test]
fn each_wrong_figure_is_exit_1() {
    let (sandbox, card) = audited();
    let markdown = rendered(&sandbox, &card, "md");
    let edits = [
        ("5.5 / 10.0", "6.5 / 10.0"),
        ("(Moderate)", "(Strong)"),
        ("| 0.50 | none", "| 0.55 | none"),
        ("**0.50**", "**0.75**"),
        ("| High |", "| Low |"),
        ("+0.075", "+0.150"),
    ];
    for (right, wrong) in edits {
        assert!(markdown.contains(right), "{right}");
        let report = verify(&sandbox, markdown.replacen(right, wrong, 1), &["--json"])
            .exits(1)
            .json();
        assert_eq!(
            values(&report["failures"], "check"),
            ["arithmetic"],
            "{wrong}"
        );
    }
}

#[test]
fn a_wrong_total_in_our_json_is_exit_1() {
    let (sandbox, card) = audited();
    let mut card = ours(&sandbox, &card);
    card["total"] = json!(9.5);
    let report = verify(&sandbox, &card, &["--json"]).exits(1).json();
    assert_eq!(values(&report["failures"], "place"), ["total"]);
}

#[test]
fn all_faults_are_reported_at_once() {
    let (sandbox, mut card) = audited();
    card["criteria"][0]["parameters"]["S"]["evidence"][0]["file"] = json!("agent.py\x1b[2J");
    card["criteria"][1]["parameters"]["D"]["evidence"][0]["lines"] = json!("1");
    card["criteria"][2]["caps"] = json!([{ "id": "G2", "reason": "A file turns it off." }]);
    card["criteria"][6]["absence_evidence"][0]["search"] = json!("rg -n subprocess");
    insta::assert_snapshot!(verify(&sandbox, &card, &[]).exits(1).stdout);
    insta::assert_snapshot!(
        "faults_as_json",
        verify(&sandbox, &card, &["--json"]).exits(1).stdout
    );
}

#[test]
fn a_repository_is_read_at_the_cards_commit() {
    let (sandbox, mut card) = audited();
    Repo::init(sandbox.path("bot")).commit(&[("src/agent.py", "import pickle\n")]);
    assert_eq!(
        verify(&sandbox, &card, &["--json"]).exits(0).json()["source"],
        "same_commit"
    );

    card["pinned_commit"] = json!("1".repeat(40));
    assert!(
        verify(&sandbox, &card, &[])
            .exits(2)
            .stderr
            .contains("does not have the card's commit")
    );
}

#[test]
fn a_plain_folder_and_citations_without_quotes_are_owned_up_to() {
    let (sandbox, mut card) = audited();
    fs::remove_dir_all(sandbox.path("bot/.git")).unwrap();
    card["criteria"][0]["parameters"]["S"]["evidence"] =
        json!([{ "file": "src/agent.py", "lines": "4" }]);
    insta::assert_snapshot!(verify(&sandbox, &card, &[]).exits(0).stdout);
}

#[test]
fn a_folder_that_has_changed_is_reported() {
    let (sandbox, card) = audited();
    fs::remove_dir_all(sandbox.path("bot/.git")).unwrap();
    let mut card = ours(&sandbox, &card);
    card["card"]["subject"]["pin"] = json!({ "content_digest": "a".repeat(64) });
    let report = verify(&sandbox, &card, &["--json"]).exits(0).json();
    assert_eq!(report["source"], "differs");
    assert_eq!(values(&report["warnings"], "place"), ["content digest"]);
}

#[test]
fn a_card_cannot_choose_a_local_folder_as_its_repository() {
    let (sandbox, card) = audited();
    let mut card = ours(&sandbox, &card);
    for url in [json!(null), json!("bot")] {
        card["card"]["subject"]["repo_url"] = url;
        sandbox.write("card", card.to_string());
        assert!(
            sandbox
                .run(&["verify", "card"])
                .exits(2)
                .stderr
                .contains("--repo")
        );
    }
}

#[test]
fn an_unfinished_card_verifies_only_if_it_says_so() {
    let (sandbox, card) = audited();
    let mut card = ours(&sandbox, &card);
    card["card"]["ratings"]
        .as_object_mut()
        .unwrap()
        .remove("C9");
    let mut with_state = |state| {
        card["card"]["provenance"]["state"] = state;
        // Rendering brings the stated figures in line with the details.
        verify(&sandbox, ours(&sandbox, &card), &[])
    };
    let passed_off = with_state(json!({ "type": "draft" })).exits(1);
    assert!(
        passed_off.stdout.contains("no rating for C9"),
        "{passed_off:?}"
    );
    let honest = with_state(json!({ "type": "incomplete", "reason": "The budget ran out." }));
    insta::assert_snapshot!(honest.exits(0).stdout);
}

#[test]
fn an_audits_markdown_must_say_what_its_json_says() {
    let (sandbox, card) = audited();
    let markdown = rendered(&sandbox, &card, "md");
    sandbox.write("audit/scorecard.json", rendered(&sandbox, &card, "json"));
    let run = || sandbox.run(&["verify", "audit", "--repo", "bot"]);
    assert!(
        run()
            .exits(0)
            .stdout
            .contains("scorecard.md: it is missing")
    );

    sandbox.write(
        "audit/scorecard.md",
        format!("\u{feff}{}", markdown.replace('\n', "\r\n")),
    );
    assert!(run().exits(0).stdout.contains("0 warnings"));

    sandbox.write(
        "audit/scorecard.md",
        markdown.replace("It has a shell.", "It is safe."),
    );
    insta::assert_snapshot!(run().exits(1).stdout);
}

#[test]
#[ignore = "needs the published cards and the four wheels"]
fn published_cards_fail_only_on_files_that_their_wheels_lack() {
    let expectations: [(&str, u64, u64, &[&str], &str); 4] = [
        ("mini-swe-agent", 79, 9, &[], ""),
        (
            "upsonic",
            79,
            8,
            &[],
            "filesystem_toolkit.py:817 does not hold: it fits 2 files",
        ),
        ("agentscope", 79, 14, &["README.md"], "C2 has the cap"),
        (
            "qwenpaw",
            109,
            5,
            &["SECURITY.md"; 4],
            "only on comments, docstrings or docs",
        ),
    ];
    for (name, citations, searches, missing, warning) in expectations {
        let card = external("DEPTHSCORE_TEST_SHARED", &format!("gold/cards/{name}.md"));
        let wheel = external("DEPTHSCORE_TEST_WHEELS", name);
        let args = [
            "verify",
            card.to_str().unwrap(),
            "--repo",
            wheel.to_str().unwrap(),
            "--json",
        ];
        let report = Sandbox::new()
            .run(&args)
            .exits(i32::from(!missing.is_empty()))
            .json();
        let failures = values(&report["failures"], "message");
        assert_eq!(failures.len(), missing.len(), "{name}: {failures:?}");
        for (failure, file) in failures.iter().zip(missing) {
            assert!(
                failure.starts_with(&format!("there is no file {file}")),
                "{failure}"
            );
        }
        assert_eq!(
            (&report["citations"], &report["searches"]),
            (&json!(citations), &json!(searches))
        );
        assert_eq!(report["citations_without_quote"], citations);
        assert!(
            values(&report["warnings"], "message")
                .concat()
                .contains(warning),
            "{name}: {report}"
        );
    }
}
