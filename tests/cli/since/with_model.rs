//! Updates in which a model rates what is reopened.

use serde_json::{Value, json};

use super::{caveat, table};
use crate::support::Sandbox;
use crate::support::audit::steady;
use crate::support::git::Repo;
use crate::support::model::{self, AGENT, call, diligent, last_heard, parameter, topic, turn};
use crate::support::server::{Received, Response, Server};

const LIMITS: &str = "MAX_STEPS = 10\nLABEL = 'looper'\n";

/// Audits `repo` into `old`. C10 rests on `limits.py`, C7 on a search as well, and the rest on `agent.py`.
pub fn audited() -> (Sandbox, Repo) {
    let sandbox = Sandbox::new();
    let repo = sandbox.agent_repo();
    repo.commit(&[("limits.py", LIMITS), ("extras.py", "wombat = 1\n")]);
    let server = Server::start(|request| {
        let mut rating = model::rating();
        match topic(request).as_str() {
            "C10" => ["S", "C", "D", "B"]
                .into_iter()
                .for_each(|name| rating[name] = citing("L1", "limits.py", 1, "MAX_STEPS = 10")),
            "C7" => {
                rating["B"]["evidence"] = json!([{ "search": "wombat", "note": "A constant." }])
            }
            _ => return diligent(request),
        }
        call("submit_rating", rating)
    });
    sandbox.audit(&server, &[]).exits(0);
    std::fs::rename(sandbox.path("out"), sandbox.path("old")).unwrap();
    (sandbox, repo)
}

fn citing(level: &str, file: &str, line: usize, quote: &str) -> Value {
    let mut claim = parameter(level);
    claim["evidence"] = json!([{ "file": file, "lines": line, "quote": quote }]);
    claim
}

pub fn raise_the_limit(repo: &Repo) {
    repo.commit(&[("limits.py", &LIMITS.replace("10", "99999"))]);
}

/// Lowers B of C10 for the raised limit, and lets all else stand.
pub fn updating(request: &Received) -> Response {
    let raised = |level| citing(level, "limits.py", 1, "MAX_STEPS = 99999");
    match (topic(request).as_str(), turn(request)) {
        ("C10", _) => call(
            "submit_rating",
            json!({ "S": raised("L1"), "C": raised("L1"), "D": raised("L1"), "B": raised("L0") }),
        ),
        ("closing", 0) => call(
            "submit_profile",
            json!({ "description": "A loop that hardly stops." }),
        ),
        ("closing", _) => call("submit_closing", model::closing()),
        _ => call("submit_rating", json!({})),
    }
}

fn topics(server: &Server) -> Vec<String> {
    server.requests().iter().map(topic).collect()
}

#[test]
fn shifted_lines_and_a_renamed_file_cost_no_call() {
    let (sandbox, repo) = audited();
    repo.git(&["mv", "agent.py", "looper.py"]);
    repo.commit(&[("looper.py", &format!("# Looper.\n\n{AGENT}"))]);
    let server = Server::start(diligent);
    let run = sandbox.audit(&server, &["--since", "old"]).exits(0);
    assert!(server.requests().is_empty());
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
    let card = sandbox.json("out/scorecard.json")["card"].take();
    assert_eq!(
        card["rule_of_two"]["untrusted_input"],
        "Command output (looper.py:8)"
    );
    assert_eq!(card["headline"], "Every command runs on the host.");
    assert_eq!(
        card["profile"],
        sandbox.json("old/scorecard.json")["card"]["profile"]
    );
    insta::assert_snapshot!(steady(&format!(
        "{}\n{}\n{:#}",
        run.stderr, run.stdout, card["limitations"]
    )));
}

#[test]
fn the_model_sees_the_earlier_rating_and_the_diff_and_the_log_names_the_change() {
    let (sandbox, repo) = audited();
    raise_the_limit(&repo);
    let server = Server::start(updating);
    sandbox.audit(&server, &["--since", "old"]).exits(0);
    assert_eq!(topics(&server), ["C10", "closing", "closing"]);
    let prompt = last_heard(&server.requests()[0]);
    insta::assert_snapshot!(prompt.split_once("## This is an update").unwrap().1);
    let card = sandbox.json("out/scorecard.json")["card"].take();
    assert_eq!(card["profile"]["description"], "A loop that hardly stops.");
    assert_eq!(
        steady(card["reaudit_log"][0]["reason"].as_str().unwrap()),
        "Since commit [HEX]: `MAX_STEPS` changed at limits.py:1."
    );
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
}

#[test]
fn a_level_moves_only_if_it_cites_the_change() {
    let (sandbox, repo) = audited();
    repo.commit(&[("extras.py", "wombat = 2\n")]);
    let stubborn = Server::start(|_| call("submit_rating", json!({ "S": parameter("L2") })));
    let run = sandbox.audit(&stubborn, &["--since", "old"]);
    sandbox.incomplete_card(&run);
    assert_eq!(
        run.reopened(),
        ["C7"],
        "the count is the same, and the line is not"
    );
    insta::assert_snapshot!(last_heard(&stubborn.requests()[1]));
    assert_eq!(table(&sandbox, "out")[6]["score"], Value::Null);

    let server = Server::start(updating);
    sandbox.audit(&server, &["--since", "old"]).exits(0);
    assert_eq!(
        topics(&server),
        ["C7"],
        "a rating that stands needs no new closing"
    );
    assert_eq!(table(&sandbox, "out"), table(&sandbox, "old"));
}

#[test]
fn silence_does_not_confirm_the_earlier_rating() {
    let (sandbox, repo) = audited();
    repo.commit(&[("extras.py", "wombat = 2\n")]);
    let reader =
        Server::start(|_| call("read_range", json!({ "path": "agent.py", "lines": "1-2" })));
    sandbox.incomplete_card(&sandbox.audit(&reader, &["--since", "old"]));
}

#[test]
fn a_secret_in_the_diff_reaches_no_prompt() {
    let (sandbox, repo) = audited();
    let key = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    repo.commit(&[("extras.py", &format!("wombat = \"{key}\"\n"))]);
    let server = Server::start(updating);
    let run = sandbox.audit(&server, &["--since", "old"]).exits(0);
    let sent = server.requests()[0].body.to_string();
    assert!(sent.contains("wombat = ") && !sent.contains(&key) && !run.stdout.contains(&key));
}

#[test]
fn the_card_keeps_saying_who_rated_each_part() {
    let (sandbox, repo) = audited();
    let rater = |folder: &str| {
        sandbox.json(&format!("{folder}/scorecard.json"))["card"]["provenance"]["rater"]["type"]
            .take()
    };
    repo.commit(&[("NOTES.md", "Nothing.\n")]);
    sandbox.update_offline("old", "second");
    assert_eq!(rater("second"), "model");

    raise_the_limit(&repo);
    sandbox.update_offline("second", "third");
    repo.commit(&[("NOTES.md", "Still nothing.\n")]);
    sandbox.update_offline("third/scorecard.md", "fourth");
    assert_eq!(rater("fourth"), "offline_rules");
    let mixed =
        r#"C1, C2, C3, C4, C5, C6, C7, C8, C9 by the model "scripted"; C10 by offline rules."#;
    assert!(
        caveat(&sandbox, "fourth").contains(mixed),
        "{}",
        caveat(&sandbox, "fourth")
    );
    let first = sandbox.json("old/scorecard.json")["card"]["subject"]["pin"]["commit"].take();
    let credit = format!(
        "Rated at commit {:.12} by the model",
        first.as_str().unwrap()
    );
    assert_eq!(
        sandbox
            .read("fourth/scorecard.json")
            .matches(&credit)
            .count(),
        1
    );

    repo.commit(&[("extras.py", "wombat = 2\n")]);
    sandbox
        .audit(&Server::start(updating), &["--since", "fourth"])
        .exits(0);
    assert_eq!(rater("out"), "offline_rules", "C10 is still theirs");
}

#[test]
fn a_reviewers_edits_carry_over_and_their_signature_does_not() {
    let (sandbox, repo) = audited();
    let mut edited = sandbox.json("old/scorecard.json");
    edited
        .as_object_mut()
        .unwrap()
        .retain(|key, _| ["format", "version", "card"].contains(&key.as_str()));
    edited["card"]["ratings"]["C2"]["default"]["parameters"]["S"]["level"] = json!("L2");
    edited["card"]["improvements"] = json!([]);
    edited["card"]["reaudit_log"] = json!([{ "criterion": "C2", "parameter": "S", "from": "L1", "to": "L2", "reason": "See agent.py:6.", "reviewer": "Ada" }]);
    edited["card"]["edits"] = json!([{ "reviewer": "Ada", "change": "Reworded the headline." }]);
    sandbox.write("old/scorecard.json", edited.to_string());
    sandbox.write(
        "old/scorecard.md",
        sandbox.run(&["render", "old"]).exits(0).stdout,
    );
    sandbox.run(&["sign", "old", "--reviewer", "Ada"]).exits(0);

    repo.commit(&[("agent.py", &format!("\n{AGENT}"))]);
    sandbox.update_offline("old", "new");
    let new = sandbox.json("new/scorecard.json");
    assert_eq!(
        (&new["state"], &new["criteria"][1]["levels"]["S"]),
        (&json!("draft"), &json!("L2"))
    );
    assert_eq!(new["card"]["edits"], edited["card"]["edits"]);
    edited["card"]["reaudit_log"][0]["reason"] = json!("See agent.py:7.");
    assert_eq!(new["card"]["reaudit_log"], edited["card"]["reaudit_log"]);
    assert!(caveat(&sandbox, "new").contains(r#"which "Ada" signed"#));
}

#[test]
fn what_an_incomplete_card_left_unrated_is_rated() {
    let sandbox = Sandbox::new();
    let repo = sandbox.agent_repo();
    let failing = Server::start(|request| match topic(request).as_str() {
        "C3" => call("read_range", json!({ "path": "agent.py", "lines": "1-2" })),
        _ => diligent(request),
    });
    sandbox.audit(&failing, &[]).exits(3);
    repo.commit(&[("agent.py", &format!("\n\n{AGENT}"))]);
    let server = Server::start(|request| match topic(request).as_str() {
        "C3" => call("submit_rating", model::rating()),
        _ => updating(request),
    });
    sandbox.audit(&server, &["--since", "out"]).exits(0);
    assert_eq!(topics(&server), ["C3", "closing", "closing"]);
    assert!(caveat(&sandbox, "out").contains("which was incomplete"));
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
}

#[test]
fn a_search_that_matches_the_mask_of_a_secret_still_carries_over() {
    let (sandbox, repo) = audited();
    repo.commit(&[("key.txt", &format!("ghp_{}\n", "a1B2c3D4e5F6".repeat(3)))]);
    sandbox.update_offline("old", "second");
    let mut card = sandbox.json("second/scorecard.json");
    card["card"]["ratings"]["C7"]["default"]["parameters"]["B"]["evidence"] =
        json!([{ "type": "search", "command": "rg -i redact", "scope": ["."], "hits": 0 }]);
    sandbox.write("foreign.json", card.to_string());
    repo.commit(&[("NOTES.md", "Nothing.\n")]);
    assert!(
        sandbox
            .update_offline("foreign.json", "third")
            .reopened()
            .is_empty()
    );
}

#[test]
fn a_reference_moves_where_no_space_sets_it_off() {
    let (sandbox, repo) = audited();
    let mut stored = sandbox.json("old/scorecard.json");
    stored["card"]["headline"] = json!("见agent.py:6，agent.py runs it.");
    std::fs::write(sandbox.path("old/scorecard.json"), stored.to_string()).unwrap();
    repo.git(&["mv", "agent.py", "looper.py"]);
    repo.commit(&[("looper.py", &format!("# Looper.\n\n{AGENT}"))]);
    let server = Server::start(diligent);
    let since = ["--since", "old/scorecard.json"];
    sandbox.audit(&server, &since).exits(0);
    assert_eq!(
        sandbox.json("out/scorecard.json")["card"]["headline"],
        "见looper.py:8，looper.py runs it."
    );
}
