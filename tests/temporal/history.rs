//! What Temporal gets to see.

use serde_json::Value;

use crate::fleet::{Fleet, files_under, key_of};
use crate::process::eventually;
use crate::servers::Temporal;
use crate::support::batch::agent_of;
use crate::support::git::Repo;
use crate::support::git_server::GitServer;
use crate::support::model::{AGENT, diligent};
use crate::support::server::Response;

/// Every event of every workflow run, with its payloads in the clear.
fn histories(temporal: &Temporal, runs: usize) -> Vec<Value> {
    let list = || {
        temporal
            .ask(&["workflow", "list"])
            .as_array()
            .cloned()
            .unwrap_or_default()
    };
    assert!(eventually(|| list().len() >= runs));
    let show = |run: &Value| {
        let [workflow, run] =
            ["workflowId", "runId"].map(|id| run["execution"][id].as_str().unwrap());
        temporal.ask(&[
            "workflow",
            "show",
            "--workflow-id",
            workflow,
            "--run-id",
            run,
        ])
    };
    list().iter().map(show).collect()
}

/// The JSON of every payload.
fn payloads(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) if fields.contains_key("metadata") => {
            vec![base64(
                fields
                    .get("data")
                    .and_then(Value::as_str)
                    .unwrap_or_default(),
            )]
        }
        Value::Object(fields) => fields.values().flat_map(payloads).collect(),
        Value::Array(items) => items.iter().flat_map(payloads).collect(),
        _ => Vec::new(),
    }
}

fn base64(text: &str) -> String {
    use base64::Engine;
    String::from_utf8(base64::prelude::BASE64_STANDARD.decode(text).unwrap()).unwrap()
}

#[test]
#[ignore = "needs temporal on PATH"]
fn the_history_holds_only_numbers_ids_and_fixed_words() {
    let fleet = Fleet::new(3, |request| match agent_of(request) {
        1 => Response::error(400, "invalid_request", "Marker-of-the-model"),
        _ => diligent(request),
    });
    let sandbox = &fleet.sandbox;
    Repo::init(sandbox.path("served/agent-003")).commit(&[("agent.py", AGENT)]);
    let git = GitServer::start(sandbox.path("served"));
    let url = git
        .url("agent-003")
        .replace("://", "://someone:marker-password@");
    sandbox.write(
        "list",
        format!("target,rev\nagent-000,\nagent-001,\nagent-002,marker-revision\n{url},\n"),
    );
    let _worker = fleet.worker("a", &[]);
    fleet
        .batch(&[])
        .exits(3)
        .says("Marker-of-the-model")
        .says("which are not passed on")
        .says("2 of 4 complete");

    let histories = histories(&fleet.temporal, 2);
    let payloads: Vec<_> = histories.iter().flat_map(payloads).collect();
    assert!(
        payloads
            .iter()
            .filter(|payload| payload.contains("\"row\":"))
            .count()
            == 4,
        "{payloads:?}"
    );
    let allowed = regex::Regex::new(
        r#"^(\d+|[0-9a-f]{16}|null|false|true|version|run|rows?|start|end|is_second_try|ended)$"#,
    )
    .unwrap();
    for payload in payloads
        .iter()
        .filter(|payload| !payload.starts_with("[\""))
    {
        let mut words = payload
            .split(['{', '}', '"', ':', ','])
            .filter(|word| !word.is_empty());
        assert!(words.all(|word| allowed.is_match(word)), "{payload}");
    }
    let everything = format!("{histories:?} {payloads:?}").to_lowercase();
    for secret in [
        "marker-",
        "agent-00",
        "subprocess",
        &key_of("a"),
        "127.0.0.1",
    ] {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }
    for file in files_under(&sandbox.path("store")) {
        let stored = std::fs::read_to_string(&file).unwrap();
        assert!(
            !stored.contains("marker-password") && !stored.contains(&key_of("a")),
            "{file:?}"
        );
    }
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_long_history_continues_as_new_and_no_row_is_missed() {
    let temporal = Temporal::start(&["limit.historyCount.suggestContinueAsNew=5"]);
    let fleet = Fleet::on(temporal, 1, diligent);
    let rows: Vec<_> = (0..120)
        .map(|number| format!("agent-000,nowhere-{number}\n"))
        .collect();
    fleet.sandbox.write(
        "list",
        format!("target,subpath\n{}agent-000,\n", rows.concat()),
    );
    let _worker = fleet.worker("a", &[]);
    fleet
        .batch(&[])
        .exits(3)
        .says("1 of 121 complete, 120 in need of a hand.");

    let histories = histories(&fleet.temporal, 4);
    let continued = |history: &&Value| {
        history
            .to_string()
            .contains("EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW")
    };
    assert_eq!(
        (histories.len(), histories.iter().filter(continued).count()),
        (4, 1)
    );
    assert!(
        histories
            .iter()
            .flat_map(payloads)
            .all(|payload| payload.len() < 200)
    );
}
