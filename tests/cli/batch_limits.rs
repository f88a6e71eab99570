//! What holds a batch back: slots, budgets, rate limits, and a provider that fails.

use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::batch::{PRICES, agent_of};
use crate::support::model::{REQUESTS, diligent, topic, turn};
use crate::support::server::{Response, Server};

/// Returns when each of `jobs` audits has one reply, and waits for the second.
fn stalled_batch(sandbox: &Sandbox, jobs: usize) -> (Child, Server) {
    let (arrived, arrivals) = mpsc::channel();
    let server = Server::start(move |request| {
        if turn(request) == 0 {
            return diligent(request);
        }
        arrived.send(()).unwrap();
        diligent(request).after(Duration::from_secs(120))
    });
    let child = sandbox
        .batch_command(&server, &["--jobs", &jobs.to_string()])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    for _ in 0..jobs {
        arrivals.recv_timeout(Duration::from_secs(120)).unwrap();
    }
    (child, server)
}

#[test]
fn a_running_batch_keeps_others_out_tells_its_status_and_stops_on_ctrl_c() {
    let sandbox = Sandbox::new();
    sandbox.agents(5);
    let (child, server) = stalled_batch(&sandbox, 2);
    assert!(
        sandbox
            .batch(&server, &[])
            .exits(2)
            .stderr
            .contains("another depthscore process is using out")
    );
    let status = sandbox
        .run(&["batch", "--status", "--out", "out"])
        .exits(0)
        .stdout;
    assert!(
        status.starts_with("The batch is running.\n0 of 5 complete, 2 running, 3 waiting.")
            && status.contains("Used: 2 requests"),
        "{status}"
    );

    assert!(
        Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(3));
    assert_eq!(server.requests().len(), 4);
    assert_eq!(
        sandbox.json("out/summary.json")["paused"]["cause"],
        "the audit was interrupted"
    );

    let server = Server::start(diligent);
    sandbox.batch(&server, &[]).exits(0);
    assert_eq!(server.requests().len(), 5 * REQUESTS - 2);
}

#[test]
fn what_was_in_flight_at_a_kill_counts_against_the_budget() {
    let sandbox = Sandbox::new();
    sandbox.agents(2);
    let (mut child, _stalled) = stalled_batch(&sandbox, 2);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        sandbox
            .run(&["batch", "--status", "--out", "out"])
            .stdout
            .starts_with("The batch was stopped.")
    );
    let charged = sandbox
        .run(&["batch", "--status", "--out", "out", "--json"])
        .json()["charged"]["tokens"]
        .as_u64()
        .unwrap();
    assert!(charged > 2 * 16_000, "{charged}");

    // An audit that has left the list was paid for all the same.
    sandbox.write("list", "agent-001\n");
    let server = Server::start(diligent);
    sandbox
        .batch(
            &server,
            &["--max-total-tokens", &(charged + 16_000).to_string()],
        )
        .exits(3);
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn the_whole_budget_holds_over_all_runs() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(6);
    let with_limit = |limit| {
        sandbox.batch(
            &server,
            &[&PRICES[..], &["--max-total-cost", limit, "--jobs", "2"]].concat(),
        )
    };
    for _ in 0..2 {
        let run = with_limit("0.35").exits(3);
        assert!(
            run.stderr.contains(
                "the batch's limit of $0.35. Run the command again with --max-total-cost"
            ),
            "{}",
            run.stderr
        );
        assert!(
            (2 * REQUESTS..=85).contains(&server.requests().len()),
            "{}",
            server.requests().len()
        );
    }
    with_limit("1").exits(0);
    assert_eq!(
        (
            server.requests().len(),
            &sandbox.json("out/summary.json")["charged"]["cost"]
        ),
        (6 * REQUESTS, &json!("0.5904"))
    );
    assert!(
        sandbox
            .batch(&server, &["--max-total-cost", "1"])
            .exits(2)
            .stderr
            .contains("needs the prices of scripted")
    );
}

#[test]
fn one_repository_over_its_own_budget_or_refused_stops_no_other() {
    let server = Server::start(|request| match agent_of(request) {
        0 => diligent(request).usage(400_000, 100),
        1 => Response::error(400, "content_filter", "Filtered."),
        _ => diligent(request),
    });
    let sandbox = Sandbox::new();
    sandbox.agents(3);
    let run = sandbox
        .batch(&server, &["--max-tokens", "400000", "--jobs", "1"])
        .exits(3);
    assert_eq!(
        sandbox.column("/state"),
        json!(["incomplete", "incomplete", "complete"])
    );
    assert!(
        run.stdout
            .contains("agent-001 (line 2): the provider refused the content"),
        "{}",
        run.stdout
    );
}

#[test]
fn billing_or_a_bad_key_pauses_everything_at_once() {
    for (status, code, cause) in [
        (429, "insufficient_quota", "out of credit"),
        (401, "invalid_api_key", "did not accept the API key"),
    ] {
        let server = Server::start(move |request| match request.number {
            ..10 => diligent(request),
            _ => Response::error(status, code, "No."),
        });
        let sandbox = Sandbox::new();
        sandbox.agents(6);
        let run = sandbox
            .batch(&server, &["--jobs", "2", "--concurrency", "1"])
            .exits(3);
        assert!(
            run.stderr.contains("error: the batch paused: ") && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
        assert!(server.requests().len() <= 12);
        assert!(
            run.stdout
                .contains("0 of 6 complete, 4 waiting, 2 in need of a hand."),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_server_that_only_fails_pauses_the_batch_and_those_rows_go_last() {
    let server = Server::start(|request| match agent_of(request) {
        ..7 => Response::error(503, "unavailable", "Down."),
        _ => diligent(request),
    });
    let sandbox = Sandbox::new();
    sandbox.agents(8);
    let run = sandbox.batch(&server, &["--jobs", "1"]).exits(3);
    assert!(
        run.stderr
            .contains("the batch paused: the server failed to answer")
            && run.stdout.contains("3 waiting"),
        "{run:#?}"
    );
    sandbox.batch(&server, &["--jobs", "1"]).exits(3);
    assert_eq!(sandbox.column("/state")[7], "complete");
}

#[test]
fn an_audit_that_met_an_outage_is_tried_again_at_the_end() {
    let server = Server::start(|request| match request.number {
        ..7 => Response::error(500, "oops", "Oops."),
        _ => diligent(request),
    });
    let sandbox = Sandbox::new();
    sandbox.agents(2);
    let run = sandbox.batch(&server, &["--jobs", "1"]).exits(0);
    assert!(
        run.stderr
            .contains("incomplete, because the server failed to answer"),
        "{}",
        run.stderr
    );
}

#[test]
fn no_more_audits_run_than_there_are_jobs() {
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let server = Server::start(move |request| {
        if topic(request) == "profile" && turn(request) == 0 {
            seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        } else if topic(request) == "closing" {
            open.fetch_sub(1, SeqCst);
        }
        diligent(request)
    });
    let sandbox = Sandbox::new();
    sandbox.agents(6);
    sandbox.batch(&server, &["--jobs", "2"]).exits(0);
    assert!(most.load(SeqCst) <= 2);
}

#[test]
fn all_audits_share_one_rate_limit() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(3);
    let run = sandbox
        .batch(
            &server,
            &["--requests-per-minute", "1", "--max-total-time", "3s"],
        )
        .exits(3);
    assert!(server.requests().len() <= 1);
    assert!(
        run.stderr
            .contains("the batch paused: the time limit of 3s was reached"),
        "{}",
        run.stderr
    );
}
