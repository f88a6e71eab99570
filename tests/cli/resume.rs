//! Budgets, interruptions, and what a second run of `audit` does with its folder.

use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::support::Sandbox;
use crate::support::model::{AGENT, REQUESTS, diligent};
use crate::support::server::Server;

const ONE_AT_A_TIME: [&str; 2] = ["--concurrency", "1"];

/// Starts an audit, and returns when it is waiting for the answer to request number `stalled`.
fn stalled_audit(sandbox: &Sandbox, stalled: usize) -> (Child, Server) {
    let (arrived, arrival) = mpsc::channel();
    let server = Server::start(move |request| {
        if request.number < stalled {
            return diligent(request);
        }
        arrived.send(()).unwrap();
        diligent(request).after(Duration::from_secs(60))
    });
    let child = sandbox
        .audit_command(&server, &ONE_AT_A_TIME)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    arrival.recv_timeout(Duration::from_secs(60)).unwrap();
    (child, server)
}

fn kill_at(sandbox: &Sandbox, request: usize) {
    let (mut child, _server) = stalled_audit(sandbox, request);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn killed_at_every_step_an_audit_ends_the_same_and_asks_nothing_twice() {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    sandbox.audit(&Server::start(diligent), &[]).exits(0);
    std::fs::rename(sandbox.path("out"), sandbox.path("undisturbed")).unwrap();

    kill_at(&sandbox, 0);
    for stored in 1..REQUESTS {
        kill_at(&sandbox, 1);
        assert_eq!(sandbox.events("out", "replied").len(), stored);
        assert!(!sandbox.path("out/scorecard.json").exists());
    }
    let server = Server::start(diligent);
    let run = sandbox.audit(&server, &[]).exits(0);
    assert_eq!(server.requests().len(), 1);
    assert!(
        run.stdout.contains("24 more lost in flight"),
        "{}",
        run.stdout
    );
    for card in ["scorecard.json", "scorecard.md"] {
        assert_eq!(
            sandbox.read(&format!("out/{card}")),
            sandbox.read(&format!("undisturbed/{card}"))
        );
    }
}

#[test]
fn every_event_of_the_transcript_says_when_it_happened() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    let began = jiff::Timestamp::now();
    sandbox.audit(&server, &[]).exits(0);
    let run = began..=jiff::Timestamp::now();
    let events = ["sent", "replied", "published"].map(|kind| sandbox.events("out", kind));
    assert_eq!(events.concat().len(), 2 * REQUESTS + 1);
    for event in events.concat() {
        assert!(
            run.contains(&event["time"].as_str().unwrap().parse().unwrap()),
            "{event}"
        );
    }
}

#[test]
fn half_a_line_at_the_end_of_the_transcript_is_dropped() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    kill_at(&sandbox, 5);
    sandbox.write(
        "out/transcript.jsonl",
        sandbox.read("out/transcript.jsonl") + r#"{"event":"repl"#,
    );
    sandbox.audit(&server, &[]).exits(0);
    sandbox.audit(&server, &[]).exits(0);
    assert_eq!(server.requests().len(), REQUESTS - 5);
}

#[test]
fn a_damaged_or_newer_transcript_is_refused_and_left_alone() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    kill_at(&sandbox, 2);
    let whole = sandbox.read("out/transcript.jsonl");
    for (from, to, message) in [
        (r#""version":1"#, r#""version":2"#, "upgrade depthscore"),
        (r#""event":"replied""#, "", "line 3 is damaged"),
    ] {
        let changed = whole.replacen(from, to, 1);
        sandbox.write("out/transcript.jsonl", &changed);
        let run = sandbox.audit(&server, &[]).exits(2);
        assert!(run.stderr.contains(message), "{}", run.stderr);
        assert_eq!(sandbox.read("out/transcript.jsonl"), changed);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_an_incomplete_card_and_the_folder_is_locked_until_then() {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    let (child, server) = stalled_audit(&sandbox, 6);
    assert!(
        sandbox
            .audit(&server, &[])
            .exits(2)
            .stderr
            .contains("another depthscore process")
    );
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(3));
    assert!(
        sandbox
            .read("out/scorecard.md")
            .contains("the audit was interrupted")
    );
}

#[test]
fn an_unfinished_audit_keeps_its_commit_and_a_finished_one_moves_on() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    let repo = sandbox.agent_repo();
    let first = repo.git(&["rev-parse", "HEAD"]);
    kill_at(&sandbox, 3);
    let second = repo.commit(&[("agent.py", &format!("{AGENT}# later\n"))]);
    sandbox.audit(&server, &[]).exits(0);
    assert!(sandbox.read("out/scorecard.md").contains(first.trim()));

    assert!(
        sandbox
            .audit(&server, &[])
            .exits(0)
            .stderr
            .contains("is now in out/earlier/")
    );
    assert!(sandbox.read("out/scorecard.md").contains(&second));
}

#[test]
fn a_run_with_another_analyst_loses_no_paid_reply() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    kill_at(&sandbox, 10);
    sandbox
        .run(&["audit", "repo", "--out", "out", "--offline"])
        .exits(0);
    sandbox.audit(&server, &[]).exits(0);
    assert_eq!(server.requests().len(), REQUESTS - 10);
}

#[test]
fn an_edited_card_is_left_alone_and_a_deleted_one_comes_back() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    sandbox.audit(&server, &[]).exits(0);
    let written = sandbox.read("out/scorecard.json");
    let edited = written.replace("Every command runs on the host.", "My own words.");
    sandbox.write("out/scorecard.json", &edited);
    assert!(
        sandbox
            .audit(&server, &[])
            .exits(0)
            .stderr
            .contains("left as it is")
    );
    assert_eq!(sandbox.read("out/scorecard.json"), edited);

    std::fs::remove_file(sandbox.path("out/scorecard.json")).unwrap();
    sandbox.audit(&server, &[]).exits(0);
    assert_eq!(sandbox.read("out/scorecard.json"), written);
    assert_eq!(server.requests().len(), REQUESTS);
}

#[test]
fn a_limit_is_never_passed_and_raising_it_goes_on() {
    // 4,000 tokens in and 100 out a request, which at these prices is 4.1 cents.
    let prices = [
        "--input-price",
        "10",
        "--output-price",
        "10",
        "--max-output-tokens",
        "2000",
    ];
    for (flag, limit) in [("--max-tokens", "41000"), ("--max-cost", "0.41")] {
        let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
        sandbox.agent_repo();
        let run = sandbox.audit(&server, &[&prices[..], &[flag, limit]].concat());
        sandbox.incomplete_card(&run);
        assert!(
            run.stderr
                .contains(&format!("again with {flag} well above")),
            "{}",
            run.stderr
        );
        assert!((1..=10).contains(&server.requests().len()));
        sandbox.audit(&server, &prices).exits(0);
        assert_eq!(server.requests().len(), REQUESTS);
    }
}

#[test]
fn a_request_lost_in_flight_counts_against_the_limit() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    kill_at(&sandbox, 0);
    let reserved = sandbox.events("out", "sent")[0]["reserved"]["tokens"]
        .as_u64()
        .unwrap();
    sandbox.incomplete_card(
        &sandbox.audit(&server, &["--max-tokens", &(2 * reserved - 1).to_string()]),
    );
    assert!(server.requests().is_empty());
}

#[test]
fn a_time_limit_does_not_wait_for_the_server() {
    let server = Server::start(|request| diligent(request).after(Duration::from_secs(600)));
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    let card = sandbox.incomplete_card(&sandbox.audit(&server, &["--max-time", "200ms"]));
    assert!(
        card.contains("the time limit of 200ms was reached"),
        "{card}"
    );
}

#[test]
fn a_cost_limit_without_prices_is_refused_before_anything_is_written() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    assert!(
        sandbox
            .audit(&server, &["--max-cost", "1"])
            .exits(2)
            .stderr
            .contains("--input-price")
    );
    assert!(server.requests().is_empty() && !sandbox.path("out").exists());
}
