//! `eval`: auditing a suite, comparing cards, and thresholds.

use serde_json::json;

use crate::support::model::{REQUESTS, diligent};
use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox, external, project_path};

const HEADER: &str = "repo\tmatch\tconfiguration\tsets\tC1\tC2\tC3\tC4\tC5\tC6\tC7\tC8\tC9\tC10";

/// The scripted model gives L1 throughout, so 36 of these 40 levels are its own.
fn suite() -> String {
    let levels = "1111\t".repeat(9);
    format!(
        "{HEADER}\n../repo\texact\tThe script\tsmall\t{levels}0000\nacme/gone\tnone\t\t\t{levels}1111\n"
    )
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    sandbox.write("gold/suite.tsv", suite());
    sandbox
}

fn eval(sandbox: &Sandbox, server: &Server, flags: &[&str]) -> Run {
    let url = server.url();
    sandbox.run(
        &[
            &[
                "eval",
                "gold/suite.tsv",
                "--out",
                "run",
                "--model",
                "scripted",
                "--base-url",
                &url,
            ],
            flags,
        ]
        .concat(),
    )
}

#[test]
fn a_suite_is_audited_once_and_every_entry_is_named() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    let run = eval(&sandbox, &server, &[]).exits(0);
    insta::assert_snapshot!(
        regex::Regex::new(r" +(Time|[\d.]+ s)\n")
            .unwrap()
            .replace_all(&run.stdout, " [TIME]\n")
    );
    assert!(
        server.requests()[0]
            .body
            .to_string()
            .contains("has chosen it: The script")
    );

    let results = eval(&sandbox, &server, &["--json"]).exits(0).json();
    assert_eq!(server.requests().len(), REQUESTS);
    assert_eq!(results["exact_agreement"], 0.9);
    assert_eq!(
        results["entries"],
        json!({ "total": 2, "compared": 1, "incomplete": 0, "missing": 1 })
    );
    assert!(
        sandbox
            .read("run/eval.html")
            .contains("The command goes straight to a shell.")
    );
}

#[test]
fn thresholds_are_exit_1_when_missed() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    eval(
        &sandbox,
        &server,
        &["--min-agreement", "0.9", "--max-error", "0.2"],
    )
    .exits(0);
    let run = eval(
        &sandbox,
        &server,
        &["--min-agreement", "0.91", "--max-error", "0.1"],
    )
    .exits(1);
    assert!(
        run.stderr
            .contains("90.0% does not meet --min-agreement 0.91")
            && run.stderr.contains("--max-error"),
        "{}",
        run.stderr
    );
    eval(&sandbox, &server, &["--min-agreement", "80"]).exits(2);
}

#[test]
fn an_incomplete_audit_is_counted_and_passes_no_threshold() {
    let (sandbox, server) = (sandbox(), Server::start(|_| Response::says("No.")));
    let results = eval(&sandbox, &server, &["--json"]).exits(3).json();
    assert!(results["exact_agreement"].is_null());
    assert_eq!(results["repositories"][0]["state"], "incomplete");
    sandbox
        .run(&[
            "eval",
            "gold/suite.tsv",
            "--cards",
            "run",
            "--min-agreement",
            "0",
        ])
        .exits(1);
}

#[test]
fn a_suite_reads_the_same_however_it_was_saved_and_a_newer_one_is_refused() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    eval(&sandbox, &server, &[]).exits(0);
    let compare = || {
        sandbox.run(&[
            "eval",
            "gold/suite.tsv",
            "--cards",
            "run",
            "--set",
            "small",
            "--json",
        ])
    };
    let clean = compare().exits(0).stdout;
    let saved = format!(
        "\u{feff}# depthscore-suite 1\n{}\n;;;\n",
        suite().replace('\t', ";").replacen("repo", "Repo", 1)
    );
    sandbox.write(
        "gold/suite.tsv",
        saved
            .replace('\n', "\r\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_eq!(compare().exits(0).stdout, clean);

    sandbox.write("gold/suite.tsv", suite().replace("0000", "00"));
    assert!(compare().exits(2).stderr.contains("line 2: column C10"));
    sandbox.write(
        "gold/suite.tsv",
        format!("# depthscore-suite 2\n{}", suite()),
    );
    assert!(compare().exits(2).stderr.contains("upgrade depthscore"));
}

#[test]
fn cards_can_be_gold_and_two_runs_can_be_compared() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    sandbox.audit(&server, &[]).exits(0);
    sandbox
        .run(&["audit", "repo", "--offline", "--out", "offline/repo"])
        .exits(0);
    let results = sandbox
        .run(&[
            "eval",
            "out",
            "--cards",
            "out",
            "--against",
            "offline",
            "--json",
        ])
        .exits(0)
        .json();
    assert_eq!(results["exact_agreement"], 1.0);
    assert_eq!(results["overall"]["citation_overlap"]["value"], 1.0);
    assert!(
        results["against"]["figures"]["exact_agreement"]["difference"]
            .as_f64()
            .unwrap()
            > 0.5
    );
}

#[test]
fn the_offline_rules_keep_their_agreement_with_the_fixtures() {
    let suite = project_path("evals/fixtures.tsv");
    Sandbox::new()
        .run(&["eval", &suite, "--offline", "--min-agreement", "0.5"])
        .exits(0);
}

#[test]
#[ignore = "needs the gold cards"]
fn the_gold_cards_agree_with_the_public_suite() {
    let cards = external("DEPTHSCORE_TEST_SHARED", "gold/cards");
    let table = external("DEPTHSCORE_TEST_SHARED", "gold/levels.tsv");
    let eval = |gold: &str| {
        Sandbox::new()
            .run(&["eval", gold, "--cards", cards.to_str().unwrap(), "--json"])
            .exits(0)
            .json()
    };
    let results = eval(&project_path("evals/public.tsv"));
    assert_eq!(results["exact_agreement"], 1.0);
    assert_eq!(
        results["entries"],
        json!({ "total": 91, "compared": 5, "incomplete": 0, "missing": 86 })
    );
    assert_eq!(results, eval(table.to_str().unwrap()));
}
