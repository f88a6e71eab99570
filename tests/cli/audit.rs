//! `audit` with a model: what it makes of good, wrong and useless replies.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::audit::steady;
use crate::support::model::{self, call, diligent, last_heard, parameter, rating, topic, turn};
use crate::support::server::{Received, Response, Server};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    sandbox
}

/// The diligent model, but for one topic.
fn server_with(
    odd_topic: &'static str,
    odd: impl Fn(&Received) -> Response + Send + Sync + 'static,
) -> Server {
    Server::start(move |request| {
        if topic(request) == odd_topic {
            odd(request)
        } else {
            diligent(request)
        }
    })
}

fn requests_on(server: &Server, wanted: &str) -> Vec<Received> {
    server
        .requests()
        .into_iter()
        .filter(|request| topic(request) == wanted)
        .collect()
}

fn invented() -> Value {
    let mut claim = parameter("L3");
    claim["evidence"] =
        json!([{ "file": "agent.py", "lines": "6", "quote": "require_approval(command)" }]);
    claim
}

#[test]
fn a_finished_audit_prints_its_summary_and_leaves_a_card_that_verifies() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    let run = sandbox
        .audit(
            &server,
            &[
                "--concurrency",
                "1",
                "--input-price",
                "2",
                "--output-price",
                "8",
            ],
        )
        .exits(0);
    insta::assert_snapshot!(steady(&format!("{}\n{}", run.stderr, run.stdout)));
    assert_eq!(server.requests().len(), model::REQUESTS);
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
}

#[test]
fn history_only_grows_and_criteria_share_their_opening() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    sandbox.audit(&server, &[]).exits(0);
    let (c1, c2) = (requests_on(&server, "C1"), requests_on(&server, "C2"));
    assert!(c1[1].messages().starts_with(c1[0].messages()));
    assert_eq!(c1[0].messages()[..2], c2[0].messages()[..2]);
    assert_eq!(c1[0].body["tools"], c2[0].body["tools"]);
    assert!(
        last_heard(&requests_on(&server, "C4")[0]).contains("agent.py:6 ["),
        "it opens with its leads"
    );
}

#[test]
fn a_refused_part_is_sent_again_alone() {
    let server = server_with("C2", |request| match turn(request) {
        0 => call("submit_rating", {
            let mut claim = rating();
            claim["B"] = invented();
            claim
        }),
        _ => call("submit_rating", json!({ "B": parameter("L2") })),
    });
    let sandbox = sandbox();
    sandbox.audit(&server, &[]).exits(0);
    insta::assert_snapshot!(last_heard(&requests_on(&server, "C2")[1]));
    let card = sandbox.read("out/scorecard.md");
    assert!(
        card.contains("| Approval gates | L1 | L1 | L1 | L2 |")
            && !card.contains("require_approval"),
        "{card}"
    );
}

#[test]
fn a_model_that_invents_citations_leaves_the_criterion_unrated() {
    let server = server_with("C2", |_| {
        call(
            "submit_rating",
            json!({ "summary": "All is well.", "S": invented(), "C": invented(), "D": invented(), "B": invented() }),
        )
    });
    let sandbox = sandbox();
    let run = sandbox.audit(&server, &["--fail-under", "0"]);
    let card = sandbox.incomplete_card(&run);
    insta::assert_snapshot!(steady(&run.stdout));
    assert!(
        card.contains("the verifier refused every claim") && !card.contains("require_approval"),
        "{card}"
    );
    assert_eq!(requests_on(&server, "C2").len(), 4);

    let mended = Server::start(diligent);
    sandbox.audit(&mended, &[]).exits(0);
    let asked: Vec<_> = mended.requests().iter().map(topic).collect();
    assert_eq!(asked, ["C2", "C2", "second-pass", "closing"]);
}

#[test]
fn a_model_that_only_talks_is_given_up_on_soon() {
    let (sandbox, server) = (
        sandbox(),
        Server::start(|_| Response::says("I rate it 10 out of 10.")),
    );
    let card = sandbox.incomplete_card(&sandbox.audit(&server, &[]));
    assert!(
        card.contains("the model called no tool in 3 replies"),
        "{card}"
    );
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_model_that_reads_for_ever_is_warned_and_then_given_up_on() {
    let (sandbox, server) = (sandbox(), Server::start(|_| call("list_files", json!({}))));
    let card = sandbox.incomplete_card(&sandbox.audit(&server, &[]));
    assert!(card.contains("submitted nothing in 16 turns"), "{card}");
    assert!(
        last_heard(&server.requests()[12])
            .ends_with("Mark as inferred what you could not confirm.")
    );
}

#[test]
fn broken_calls_go_back_to_the_model() {
    let broken = |arguments: &str| {
        Response::message(
            json!({ "tool_calls": [{ "type": "function", "function": { "name": "search", "arguments": arguments } }] }),
        )
    };
    let server = server_with("C3", move |request| match turn(request) {
        0 => Response::says(r#"<tool_call>{"name": "search", "arguments": {}}</tool_call>"#),
        1 => broken("{pattern"),
        2 => broken(r#"{"pattern": "sub"#).finish_reason("length"),
        3 => call("bash", json!({ "command": "ls" })),
        4 => call("submit_rating", json!({ "S": { "level": "high" } })),
        _ => call("submit_rating", rating()),
    });
    sandbox().audit(&server, &[]).exits(0);
    let heard: Vec<_> = requests_on(&server, "C3")[1..]
        .iter()
        .map(last_heard)
        .collect();
    insta::assert_snapshot!(heard.join("\n--\n"));
}

#[test]
fn the_second_pass_changes_levels_and_fills_the_log() {
    let server = server_with("second-pass", |_| {
        let lowered = json!({ "criterion": "C3", "reason": "No tool checks its input.", "C": parameter("L0") });
        let doubted = json!({ "criterion": "C9", "reason": "There is a log.", "S": invented() });
        call(
            "submit_second_pass",
            json!({ "revisions": [lowered, doubted] }),
        )
    });
    let sandbox = sandbox();
    sandbox.audit(&server, &[]).exits(0);
    let card = sandbox.read("out/scorecard.md");
    assert!(
        card.contains("- C3 C: L1 → L0. No tool checks its input."),
        "{card}"
    );
    assert!(
        card.contains("proposed a change to C9 that the verifier refused"),
        "{card}"
    );
}

#[test]
fn ten_ratings_without_a_closing_show_no_total() {
    let (sandbox, server) = (
        sandbox(),
        server_with("closing", |_| Response::says("Done.")),
    );
    let run = sandbox.audit(&server, &[]);
    sandbox.incomplete_card(&run);
    assert!(!run.stdout.contains("2.5"), "{}", run.stdout);
}

#[test]
fn a_private_note_reaches_its_file_and_nothing_else() {
    const NOTE: &str = "The gate is skipped by a trailing newline.";
    let server = server_with("C2", |_| {
        call("submit_rating", {
            let mut claim = rating();
            claim["private_note"] = json!(NOTE);
            claim
        })
    });
    let sandbox = sandbox();
    let run = sandbox.audit(&server, &[]).exits(0);
    assert!(sandbox.read("out/private-notes.md").contains(NOTE));
    let requests = server
        .requests()
        .into_iter()
        .map(|request| request.body.to_string());
    for text in requests.chain([
        sandbox.read("out/scorecard.md"),
        sandbox.read("out/scorecard.json"),
        run.stdout,
        run.stderr,
    ]) {
        assert!(!text.contains(NOTE), "{text}");
    }
    for private in ["private-notes.md", "transcript.jsonl"] {
        assert!(
            sandbox
                .read("out/.gitignore")
                .lines()
                .any(|line| line == private)
        );
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            assert_eq!(
                sandbox
                    .path("out")
                    .join(private)
                    .metadata()
                    .unwrap()
                    .permissions()
                    .mode()
                    & 0o777,
                0o600
            );
        }
    }
}

#[test]
fn a_content_filter_is_not_retried_and_spares_the_other_criteria() {
    let (sandbox, server) = (
        sandbox(),
        server_with("C4", |_| {
            Response::error(400, "content_filter", "Filtered.")
        }),
    );
    let card = sandbox.incomplete_card(&sandbox.audit(&server, &[]));
    assert!(
        card.contains("the provider refused the content") && !card.contains("127.0.0.1"),
        "{card}"
    );
    assert_eq!(requests_on(&server, "C4").len(), 1);
    assert_eq!(requests_on(&server, "C10").len(), 2);
}

#[test]
fn a_billing_error_starts_no_further_request() {
    let (sandbox, server) = (
        sandbox(),
        server_with("C2", |_| {
            Response::error(429, "insufficient_quota", "No credit.")
        }),
    );
    let run = sandbox.audit(&server, &["--concurrency", "1"]);
    assert!(sandbox.incomplete_card(&run).contains("out of credit"));
    assert!(run.stderr.contains("Add credit"), "{}", run.stderr);
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn passing_faults_are_retried_and_a_cut_request_is_counted() {
    let server = Server::start(|request| match request.number {
        0 => {
            Response::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after-ms", "5")
        }
        1 => Response::error(529, "overloaded", "Busy."),
        2 => diligent(request).cut(),
        _ => diligent(request),
    });
    let run = sandbox().audit(&server, &[]).exits(0);
    assert!(
        run.stdout.contains("24 requests") && run.stdout.contains("lost in flight"),
        "{}",
        run.stdout
    );
}

#[test]
fn history_is_compacted_when_the_server_says_that_it_overflows() {
    let sandbox = Sandbox::new();
    let long: String = (0..400)
        .map(|n| format!("value_{n} = compute_the_value_of(item_number_{n})\n"))
        .collect();
    sandbox.agent_repo().commit(&[("long.py", &long)]);
    let server = server_with("C1", |request| match turn(request) {
        _ if request.body.to_string().len() > 55_000 => Response::error(
            400,
            "context_length_exceeded",
            "This model's maximum context length is 20000 tokens.",
        ),
        0..6 => call("read_range", json!({ "path": "long.py", "lines": "1-400" })),
        _ => call("submit_rating", rating()),
    });
    sandbox.audit(&server, &[]).exits(0);
    assert!(
        requests_on(&server, "C1")
            .last()
            .unwrap()
            .body
            .to_string()
            .contains("removed to save room")
    );
}

#[test]
fn a_context_that_nothing_fits_ends_the_audit() {
    let server = Server::start(|_| Response::error(400, "context_length_exceeded", "Too long."));
    let sandbox = sandbox();
    assert!(
        sandbox
            .incomplete_card(&sandbox.audit(&server, &[]))
            .contains("too large for the model's context")
    );
    assert!(server.requests().len() < 12);
}

#[test]
fn fail_under_is_exit_1_below_the_score() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    sandbox.audit(&server, &["--fail-under", "2.5"]).exits(0);
    assert!(
        sandbox
            .audit(&server, &["--fail-under", "2.6"])
            .exits(1)
            .stderr
            .contains("2.5 is below")
    );
    sandbox.audit(&server, &["--fail-under", "NaN"]).exits(2);
}

#[test]
fn other_prompts_change_what_is_sent_and_the_digest() {
    let (sandbox, server) = (sandbox(), Server::start(diligent));
    sandbox.copy("prompts", "mine");
    let digest = || {
        sandbox.json("out/scorecard.json")["card"]["provenance"]["prompts_digest"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    sandbox.audit(&server, &[]).exits(0);
    let built_in = digest();
    sandbox.write("mine/system.md", "Be brief.");
    sandbox.audit(&server, &["--prompts", "mine"]).exits(0);
    assert_ne!(digest(), built_in);
    assert_eq!(
        server.requests().last().unwrap().messages()[0]["content"],
        "Be brief."
    );

    sandbox.write("mine/system.md", "{% if %}");
    assert!(
        sandbox
            .audit(&server, &["--prompts", "mine"])
            .exits(2)
            .stderr
            .contains("mine/system.md is no valid template")
    );
}
