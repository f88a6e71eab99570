//! A batch on Temporal ends with the folder that an embedded one would.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::fleet::{Fleet, Hold, TOKENS_A_REPLY, files_under};
use crate::process::Process;
use crate::servers::S3;
use crate::support::model::{AGENT, REQUESTS, diligent, topic};
use crate::support::server::{Response, Server};

fn without_times(summary: &str) -> Value {
    let mut summary: Value = serde_json::from_str(summary).unwrap();
    for row in summary["rows"].as_array_mut().unwrap() {
        row["seconds"] = json!(0);
    }
    summary
}

#[test]
#[ignore = "needs temporal on PATH"]
fn the_cards_and_the_folder_equal_those_of_the_embedded_batch() {
    let fleet = Fleet::new(3, |request| {
        diligent(request).after(Duration::from_millis(100))
    });
    let sandbox = &fleet.sandbox;
    sandbox.agent_repo().git(&["tag", "v1"]);
    sandbox.write("prose/README.md", "Only words.");
    sandbox.write("list", "target,rev,name\nrepo,v1,\nrepo,main,\nagent-000,,First\n./missing,,\nprose,,\nagent-001,,\nagent-002,,\n./agent-000/,,\n");
    let _workers = ["a", "b"].map(|name| fleet.worker(name, &["--jobs", "2"]));
    let elsewhere = Server::start(diligent);
    let run = Process::start(
        fleet
            .batch_command(&[])
            .env("OPENAI_BASE_URL", elsewhere.url()),
    )
    .end();
    let run = run.exits(3).says("] First: 2.5 Minimal, draft");

    assert!(elsewhere.requests().is_empty());
    assert!(fleet.requests_of("a") > 0 && fleet.requests_of("b") > 0);
    assert_eq!(fleet.model.requests().len(), 4 * REQUESTS);
    assert_eq!(
        [fleet.scratch_of("a"), fleet.scratch_of("b")]
            .concat()
            .len(),
        0
    );
    sandbox
        .run(&["batch", "--status", "--out", "out"])
        .exits(0)
        .says("The batch has ended.");
    sandbox
        .run(&["verify", "out/first", "--repo", "agent-000"])
        .exits(0);

    // A worker knows a local target by its whole path.
    let relative = |text: &str| text.replace(sandbox.path("prose").to_str().unwrap(), "prose");
    assert_eq!(
        fleet.assert_cards_are_the_embedded_ones().stdout,
        relative(&run.stdout)
    );
    let [remote, embedded] = ["remote", "out"].map(|dir| {
        let root = sandbox.path(dir);
        let described = |file: &std::path::PathBuf| {
            (
                file.strip_prefix(&root).unwrap().to_owned(),
                file.metadata().unwrap().permissions().mode(),
            )
        };
        let mut files: Vec<_> = files_under(&root).iter().map(described).collect();
        files.sort();
        (
            files,
            without_times(&relative(&sandbox.read(&format!("{dir}/summary.json")))),
        )
    });
    assert_eq!(remote, embedded);
    sandbox.run(&["site", "remote"]).exits(0);
    let audits = sandbox.review(&["remote"]).get("audits").to_string();
    assert!(audits.contains("agent-002"), "{audits}");

    let run_in_store = fs::read_dir(sandbox.path("store"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        run_in_store.metadata().unwrap().permissions().mode() & 0o077,
        0
    );
}

#[test]
#[ignore = "needs temporal and weed on PATH"]
fn a_batch_goes_through_s3_with_a_budget_and_a_hand_over() {
    let (s3, hold) = (S3::start(), Hold::default());
    let mut fleet = Fleet::new(4, hold.at_closing());
    fleet.variables.extend(s3.variables());
    fleet
        .variables
        .push(("DEPTHSCORE_STORE", "s3://cards/some/prefix".to_owned()));
    let [leaving, _staying] = ["a", "b"].map(|name| fleet.worker(name, &["--jobs", "1"]));

    let limit = 3 * REQUESTS as u64 * TOKENS_A_REPLY;
    let batch = fleet.submit(&["--max-total-tokens", &limit.to_string()]);
    hold.until_it_has(2);
    leaving.signal("TERM");
    hold.release();
    leaving.end().exits(0);
    batch.end().exits(3).says("--max-total-tokens");
    assert!(fleet.charged_tokens() <= limit);

    fleet.batch(&[]).exits(0);
    assert_eq!(fleet.repeats(), []);
    assert!(!fleet.sandbox.path("store").exists());
    fleet.assert_cards_are_the_embedded_ones();

    let mut stranger = fleet.worker_command("c", &[]);
    let run = Process::start(stranger.env("AWS_SECRET_ACCESS_KEY", "not-the-secret")).end();
    assert!(
        !run.exits(2)
            .says("cannot use the store s3://cards")
            .stderr
            .contains("not-the-secret")
    );
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_signed_card_stays_and_a_displaced_audit_comes_back_for_free() {
    let fleet = Fleet::new(2, diligent);
    let sandbox = &fleet.sandbox;
    sandbox.batch(&fleet.model, &[]).exits(0);
    sandbox
        .run(&["sign", "out/agent-000", "--reviewer", "Ada"])
        .exits(0);
    let (signed, first) = (
        sandbox.files_of("out/agent-000"),
        sandbox.read("out/agent-001/scorecard.json"),
    );

    let other = ["--model", "other", "--task-queue", "other"];
    let _workers = [fleet.worker("a", &[]), fleet.worker("b", &other)];
    fleet
        .batch(&other)
        .exits(0)
        .says("which is now in out/agent-001/earlier/");
    assert_ne!(sandbox.read("out/agent-001/scorecard.json"), first);
    fleet.batch(&[]).exits(0);

    assert_eq!(sandbox.read("out/agent-001/scorecard.json"), first);
    assert_eq!(sandbox.files_of("out/agent-000"), signed);
    assert_eq!(
        sandbox.column("/score/standing"),
        json!(["signed", "draft"])
    );
    assert_eq!(fleet.model.requests().len(), 3 * REQUESTS);
    assert_eq!(fleet.charged_tokens(), 3 * REQUESTS as u64 * TOKENS_A_REPLY);
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_card_that_is_signed_while_a_worker_has_its_row_stays() {
    let hold = Hold::default();
    let fleet = Fleet::new(1, hold.at_closing());
    let sandbox = &fleet.sandbox;
    sandbox
        .batch(&Server::start(diligent), &["--model", "other"])
        .exits(0);
    let _worker = fleet.worker("a", &[]);
    let batch = fleet.submit(&[]);
    hold.until_it_has(1);
    sandbox
        .run(&["sign", "out/agent-000", "--reviewer", "Ada"])
        .exits(0);
    let signed = sandbox.read("out/agent-000/scorecard.json");
    hold.release();

    batch.end().exits(3).says("is left as it is");
    fleet.batch(&[]).exits(0);
    assert_eq!(sandbox.read("out/agent-000/scorecard.json"), signed);
    assert_eq!(fleet.charged_tokens(), 2 * REQUESTS as u64 * TOKENS_A_REPLY);
}

#[test]
#[ignore = "needs temporal on PATH"]
fn moved_branches_are_audited_again_and_a_passing_fault_gets_a_second_try() {
    let failed = std::sync::Once::new();
    let mut fleet = Fleet::new(1, move |request| {
        let mut response = diligent(request);
        if topic(request) == "closing" {
            failed.call_once(|| response = Response::error(500, "server_error", "Try later."));
        }
        response
    });
    fleet.variables.push(("DEPTHSCORE_RETRIES", "0".to_owned()));
    let repo = fleet.sandbox.agent_repo();
    fleet.sandbox.write("list", "agent-000\nrepo");
    let _worker = fleet.worker("a", &[]);
    fleet
        .batch(&[])
        .exits(0)
        .says("incomplete, because the server failed to answer");
    assert_eq!(fleet.model.requests().len(), 2 * REQUESTS + 1);

    let unmoved = fleet.sandbox.files_of("out/agent-000");
    let commit = repo.commit(&[("agent.py", &format!("{AGENT}# Later\n"))]);
    fleet
        .batch(&[])
        .exits(0)
        .says("2 complete already, 0 to do");
    fleet.batch(&["--update-pins"]).exits(0);
    assert_eq!(fleet.model.requests().len(), 3 * REQUESTS + 1);
    assert!(
        fleet
            .sandbox
            .read("out/repo/scorecard.json")
            .contains(&commit)
    );
    assert_eq!(fleet.sandbox.files_of("out/agent-000"), unmoved);
}
