//! `depthscore mcp`

pub mod client;
mod roots;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::audit::steady;
use crate::support::model::{closing, parameter, profile};
use crate::support::{Sandbox, external, project_path};
use client::{Client, rating_of};

fn started() -> (Sandbox, Client) {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    let mut client = Client::new(&sandbox, &[]);
    client.start();
    (sandbox, client)
}

fn restarted(sandbox: &Sandbox, client: Client) -> (Client, String) {
    drop(client);
    let mut client = Client::new(sandbox, &[]);
    let told = client.start();
    (client, told)
}

fn falsely_cited() -> Value {
    let mut claim = parameter("L2");
    claim["evidence"][0]["quote"] = json!("ask_the_user_first(command)");
    claim
}

fn total(sandbox: &Sandbox) -> Value {
    let card = sandbox.json("out/scorecard.json");
    card.get("total").unwrap().clone()
}

/// A line for each argument, nested ones too. Descriptions are prompts, and are free to change.
fn arguments(path: &str, schema: &Value, lines: &mut Vec<String>) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            (schema["required"].as_array()).is_some_and(|all| all.contains(&json!(name)));
        let (name, field) = match field.get("items") {
            Some(item) => (format!("{path}{name}[]"), item),
            None => (format!("{path}{name}"), field),
        };
        let kind = field.get("enum").unwrap_or(&field["type"]).to_string();
        let need = if is_required { ", required" } else { "" };
        lines.push(format!("  {name}: {}{need}", kind.replace('"', "")));
        arguments(&format!("{name}."), field, lines);
    }
}

#[test]
fn the_tools_names_arguments_and_hints() {
    let sandbox = Sandbox::new();
    let listed = Client::new(&sandbox, &[]).request("tools/list", json!({}));
    let mut lines = Vec::new();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        assert!(tool["description"].as_str().unwrap().len() > 20, "{tool}");
        assert_eq!(tool["inputSchema"]["type"], "object");
        let name = tool["name"].as_str().unwrap();
        lines.push(format!("{name} {}", tool["annotations"]));
        arguments("", &tool["inputSchema"], &mut lines);
    }
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn the_prompt_names_the_target_and_every_step() {
    let mut client = Client::new(&Sandbox::new(), &[]);
    let instructions = client.greeting["instructions"].as_str().unwrap();
    assert!(instructions.contains("`start_audit`"));
    let listed = client.request("prompts/list", json!({}));
    assert_eq!(listed["result"]["prompts"][0]["name"], "audit");
    let asked =
        json!({ "name": "audit", "arguments": { "target": "bot", "configuration": "The server" } });
    let prompt = client.request("prompts/get", asked);
    let text = &prompt["result"]["messages"][0]["content"]["text"];
    insta::assert_snapshot!(text.as_str().unwrap());
}

#[test]
fn an_agent_takes_a_repository_to_a_card_that_the_other_commands_use() {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    let mut client = Client::new(&sandbox, &[]);
    let told = client.start();
    assert!(told.starts_with("Started the audit of repo, in [TMP]/out."));
    assert!(told.contains("L0 to L4") && told.contains("`submit_profile`"));
    client.rate(10);
    let criterion = client.ok("get_criterion", json!({ "criterion": "c4" }));
    assert!(criterion.contains("agent.py:6 [") && criterion.contains("C4 has an accepted rating"));
    assert!(
        client
            .ok("get_task", json!({}))
            .contains("`submit_second_pass`")
    );
    insta::assert_snapshot!(steady(&client.conclude()));

    // The server is still running, and has let go of the folder.
    let rater = sandbox.card()["provenance"]["rater"].take();
    assert_eq!(rater, json!({ "type": "agent", "name": "Test Agent" }));
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
    assert_eq!(sandbox.run(&["site", "out"]).exits(0).stderr, "");
    let review = sandbox.review(&["out", "--reviewer", "Ada"]);
    review.set_level("C2-S", "L0", "There is no gate.").done();
    drop(review);
    assert!(
        client
            .ok("search", json!({ "pattern": "shell" }))
            .contains("agent.py")
    );

    let edited = sandbox.published();
    let again = json!({ "target": "repo", "out": "out" });
    client.refused("start_audit", again, "A person has edited or signed");
    assert_eq!(sandbox.published(), edited);
    assert_eq!(client.hang_up(), Some(0));
}

#[test]
fn reading_tools_write_nothing() {
    let (sandbox, mut client) = started();
    client.rate(1);
    let before = sandbox.read("out/transcript.jsonl");
    for (tool, arguments) in [
        ("get_task", json!({})),
        ("get_criterion", json!({ "criterion": "C2" })),
        ("list_files", json!({})),
        ("search", json!({ "pattern": "run" })),
        ("read_range", json!({ "path": "agent.py", "lines": "1-6" })),
        ("outline", json!({ "path": "agent.py" })),
        ("find_references", json!({ "symbol": "run" })),
        ("list_defaults", json!({})),
    ] {
        client.ok(tool, arguments);
    }
    assert_eq!(sandbox.read("out/transcript.jsonl"), before);
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 2);
}

#[test]
fn a_killed_server_resumes_at_its_commit_with_the_good_parts_of_a_refused_claim() {
    let sandbox = Sandbox::new();
    let repo = sandbox.agent_repo();
    let first_commit = repo.git(&["rev-parse", "HEAD"]);
    let mut client = Client::new(&sandbox, &[]);
    client.start();
    client.rate(9);
    let mut claim = rating_of("C10");
    claim["D"] = falsely_cited();
    let refusal = client.refused("submit_rating", claim, "- D: ");
    assert!(!refusal.contains("- S: "), "{refusal}");

    repo.commit(&[("agent.py", "print('all new')\n")]);
    let (mut client, told) = restarted(&sandbox, client);
    assert!(told.starts_with("Resumed") && told.contains("Next: rate C10."));
    client.ok(
        "submit_rating",
        json!({ "criterion": "C10", "D": parameter("L1") }),
    );
    client.conclude();
    assert_eq!(total(&sandbox), 2.5);
    assert!(sandbox.read("out/scorecard.json").contains(&first_commit));
}

#[test]
fn stored_claims_pass_the_verifier_again() {
    let (sandbox, mut client) = started();
    client.rate(10);
    client.conclude();
    sandbox.replace_in(
        "out/transcript.jsonl",
        "subprocess.run(command, shell",
        "sandbox.run(command, jail",
    );
    let (mut client, told) = restarted(&sandbox, client);
    assert!(told.contains("Next: rate C1."), "{told}");
    client.finish();
    assert_eq!(total(&sandbox), Value::Null);
}

#[cfg(unix)]
#[test]
fn a_claim_that_cannot_be_stored_does_not_count() {
    let (sandbox, mut client) = started();
    client.rate(1);
    // A torn line is cut off by the file's name before the next is added, and the name is gone.
    let (path, aside) = (sandbox.path("out/transcript.jsonl"), sandbox.path("aside"));
    sandbox.write(
        "out/transcript.jsonl",
        sandbox.read("out/transcript.jsonl") + "{",
    );
    std::fs::rename(&path, &aside).unwrap();
    client.refused("submit_rating", rating_of("C2"), "cannot write to");
    assert!(client.ok("get_task", json!({})).contains("Next: rate C2, "));
}

#[test]
fn no_step_can_be_skipped_on_the_way_to_a_total() {
    let (sandbox, mut client) = started();
    let stop_here = |client: &mut Client, cause: &str| {
        let told = client.finish();
        assert!(told.contains(cause) && !told.contains("/ 10.0"), "{told}");
        assert_eq!(total(&sandbox), Value::Null);
        client.start();
    };
    let no_changes = || json!({ "revisions": [] });
    client.refused("submit_rating", rating_of("C1"), "too early");
    client.refused("get_criterion", json!({ "criterion": "C1" }), "too early");
    stop_here(&mut client, "before describing");
    client.rate(9);
    client.refused("submit_profile", profile(), "The profile is settled");
    client.refused("submit_second_pass", no_changes(), "Next: rate C10.");
    stop_here(&mut client, "before rating");
    client.ok("submit_rating", rating_of("C10"));
    client.refused("submit_closing", closing(), "Next: the second pass.");
    stop_here(&mut client, "the second pass");
    client.ok("submit_second_pass", no_changes());
    stop_here(&mut client, "the closing");
    assert!(
        client
            .ok("get_task", json!({}))
            .contains("`submit_closing`")
    );
    client.ok("submit_closing", closing());
    assert!(client.finish().contains("2.5 / 10.0"));
}

#[test]
fn a_rating_is_revised_with_a_reason_that_reaches_the_log() {
    let (sandbox, mut client) = started();
    client.rate(10);
    client.conclude();
    client.start();
    client.refused("submit_rating", rating_of("C3"), "with a reason");
    let revisions = json!({ "revisions": [
        { "criterion": "C3", "C": parameter("L0") },
        { "criterion": "C9", "S": falsely_cited(), "reason": "It asks first." },
    ] });
    client.refused("submit_second_pass", revisions, "C3 reason: ");
    let reason = json!({ "revisions": [{ "criterion": "C3", "reason": "No tool is covered." }] });
    assert!(
        client
            .ok("submit_second_pass", reason)
            .contains("Next: the closing.")
    );

    let (mut client, _) = restarted(&sandbox, client);
    client.ok("submit_closing", json!({}));
    client.finish();
    let log = sandbox.card()["reaudit_log"].take();
    insta::assert_json_snapshot!(log);
    assert!(
        sandbox
            .published()
            .contains("a change to C9 that the verifier refused")
    );
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
}

#[test]
fn no_answer_depends_on_what_a_secret_is() {
    let secret = |start: &str| format!("ghp_{start}{}", "Zq7Lm2Xw9Rt4Yb6Nc1Vd8Kf3Hg5Js0Pa");
    let heard = |secret: &str| {
        let sandbox = Sandbox::new();
        let source = format!("TOKEN = \"{secret}\"\n");
        sandbox.agent_repo().commit(&[("keys.py", &source)]);
        let mut client = Client::new(&sandbox, &[]);
        let mut heard = vec![client.start()];
        client.rate(10);
        let mut claim = rating_of("C8");
        let guess = json!({ "search": "ghp_A", "note": "Tokens in the source." });
        claim["S"]["evidence"].as_array_mut().unwrap().push(guess);
        claim["private_note"] = json!(format!("keys.py:1 holds {secret}"));
        heard.extend([
            client.ok("read_range", json!({ "path": "keys.py" })),
            client.ok("search", json!({ "pattern": "ghp_A" })),
            client.ok("submit_rating", claim),
            client.finish(),
            client.start(),
            client.ok("get_criterion", json!({ "criterion": "C8" })),
            client.conclude(),
            client.start(),
            client.finish(),
        ]);
        let notes = sandbox.read("out/private-notes.md");
        let written = sandbox.published() + &sandbox.read("out/transcript.jsonl") + &notes;
        assert!(notes.contains("keys.py:1 holds") && !written.contains(secret));
        let counts_differ = written.contains("hits_after_redaction");
        (steady(&heard.join("\n")), counts_differ)
    };
    let (right_guess, wrong_guess) = (heard(&secret("A1b2")), heard(&secret("B1b2")));
    assert!(right_guess.1 && !wrong_guess.1);
    assert_eq!(right_guess.0, wrong_guess.0);
}

#[test]
fn another_client_gets_its_own_audit_and_the_first_is_kept() {
    let (sandbox, mut client) = started();
    client.rate(3);
    let mut other = Client::named(&sandbox, &[], "Other\n\u{1b}[2J");
    let same = json!({ "target": "repo", "out": "out" });
    other.refused("start_audit", same, "another depthscore process");
    drop(client);
    let told = other.start();
    assert!(told.starts_with("Started") && told.contains("out/earlier/"));
    assert!(other.finish().contains(r"rated by Other \u{1b}[2J"));
    assert!(restarted(&sandbox, other).1.contains("Next: rate C4, "));
}

#[test]
fn bad_calls_are_answered_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    let mut client = Client::new(&sandbox, &[]);
    client.send("not JSON");
    client.refused("search", json!({ "pattern": "x" }), "No audit is open");
    client.refused("finish_audit", json!({}), "No audit is open");
    client.refused(
        "start_audit",
        json!({ "path": "repo" }),
        "expected one of `target`",
    );
    client.refused(
        "start_audit",
        json!({ "target": 7 }),
        "target: invalid type",
    );
    for method in ["tools/call", "prompts/get"] {
        let response = client.request(method, json!({ "name": "run" }));
        assert_eq!(response["error"]["code"], -32602);
    }
    client.start();
    client.rate(0);
    client.refused(
        "start_audit",
        json!({ "target": "repo", "rev": "nowhere" }),
        "`nowhere`",
    );
    client.refused(
        "submit_rating",
        json!({ "criterion": "C11" }),
        "criterion: name one",
    );
    client.refused(
        "submit_rating",
        json!({ "criterion": "C1", "S": 3 }),
        "- S: ",
    );
    client.refused(
        "read_range",
        json!({ "path": "../out/transcript.jsonl" }),
        "",
    );
    client.ok("submit_rating", rating_of("C1"));
}

#[test]
fn without_a_client_nothing_is_printed() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["mcp"]).exits(0).stdout, "");
    let run = sandbox.run(&["mcp", "--root", "nowhere"]).exits(2);
    assert!(run.stdout.is_empty() && run.stderr.contains("nowhere is no folder"));
}

#[test]
#[ignore = "needs Python with the mcp package, in DEPTHSCORE_TEST_PYTHON"]
fn the_official_python_client_takes_a_fixture_to_a_finished_card() {
    // The handshake of the protocol's earlier versions, and the discovery of the current one.
    for mode in ["legacy", "auto"] {
        let sandbox = Sandbox::new();
        sandbox.copy("fixtures/careless-python", "tinkerwick");
        let mut python = Command::new(external("DEPTHSCORE_TEST_PYTHON", "bin/python"));
        python.arg(project_path("tests/cli/mcp/sdk_client.py"));
        python.args([env!("CARGO_BIN_EXE_depthscore"), mode]);
        sandbox
            .finish(python.current_dir(sandbox.path("")))
            .exits(0);

        let out = "depthscore/tinkerwick";
        sandbox
            .run(&["verify", out, "--repo", "tinkerwick"])
            .exits(0);
        let file = sandbox.json(&format!("{out}/scorecard.json"));
        let card = &file["card"];
        assert_eq!(card["provenance"]["rater"]["name"], "sdk-client");
        assert_eq!(card["provenance"]["state"]["type"], "draft");
        assert!(file["total"].is_number());
        assert_eq!(card["reaudit_log"][0]["criterion"], "C4");
        assert!(!card.to_string().contains("run_in_container"));
        assert_eq!(sandbox.events(out, "published")[0]["refusals"], 1);
    }
}
