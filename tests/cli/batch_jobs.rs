//! Which audit a row of a batch stands for: its folder, its pin and its settings.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::git::Repo;
use crate::support::git_server::GitServer;
use crate::support::model::{AGENT, REQUESTS, diligent};
use crate::support::server::Server;

#[test]
fn folders_stay_put_when_the_list_grows_and_the_state_is_lost() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    for folder in ["a/agent", "b/agent", "site", "notes"] {
        sandbox.write(&format!("{folder}/agent.py"), AGENT);
    }
    sandbox.write("out/notes/mine.txt", "Not an audit.");
    sandbox.write("list", "a/agent\n");
    sandbox.batch(&server, &[]).exits(0);
    sandbox.write("list", "b/agent\nsite\nnotes\na/agent\n");
    sandbox.batch(&server, &[]).exits(0);
    let folders = sandbox.column("/folder");
    assert_eq!(folders[3], "agent");
    for (row, start) in ["agent-", "site-", "notes-"].into_iter().enumerate() {
        assert!(
            folders[row].as_str().unwrap().starts_with(start),
            "{folders}"
        );
    }

    sandbox.write(
        "out/batch.sqlite",
        "This is not a database, whatever its name says.",
    );
    assert!(
        sandbox
            .batch(&server, &[])
            .exits(2)
            .stderr
            .contains("remove it, and the batch finds its audits again")
    );
    fs::remove_file(sandbox.path("out/batch.sqlite")).unwrap();
    sandbox.batch(&server, &[]).exits(0);
    assert_eq!(
        (sandbox.column("/folder"), server.requests().len()),
        (folders, 4 * REQUESTS)
    );
}

#[test]
fn a_branch_stays_pinned_until_the_flag_moves_it() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    let repo = sandbox.agent_repo();
    let first = repo.git(&["rev-parse", "HEAD"]);
    sandbox.write("list", "repo\n");
    sandbox.batch(&server, &["--max-tokens", "1"]).exits(3);
    let second = repo.commit(&[("more.py", "pass\n")]);
    sandbox.batch(&server, &[]).exits(0);
    assert_eq!(sandbox.column("/pin/commit"), json!([first]));

    for _ in 0..2 {
        sandbox.batch(&server, &["--update-pins"]).exits(0);
        assert!(sandbox.read("out/repo/scorecard.json").contains(&second));
        assert_eq!(server.requests().len(), 2 * REQUESTS);
    }
    let run = sandbox.batch(&server, &[]).exits(0);
    assert!(
        run.stdout
            .contains("and 98,400 tokens on displaced or unlisted audits"),
        "{}",
        run.stdout
    );
}

#[test]
fn rows_that_come_to_one_commit_are_paid_for_once() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    let repo = sandbox.agent_repo();
    repo.git(&["tag", "v1"]);
    sandbox.write("list", "target,rev\nrepo,\nrepo,v1\n");
    for _ in 0..2 {
        sandbox.batch(&server, &[]).exits(0);
        assert_eq!(
            (
                sandbox.column("/lines"),
                sandbox.folders(),
                server.requests().len()
            ),
            (json!([[2, 3]]), vec!["repo".to_owned()], REQUESTS)
        );
    }
    let moved = repo.commit(&[("more.py", "pass\n")]);
    sandbox.batch(&server, &["--update-pins"]).exits(0);
    assert_eq!(
        sandbox.column("/pin/commit"),
        json!([moved, repo.git(&["rev-parse", "v1"])])
    );
}

#[test]
fn another_model_is_another_job_and_going_back_is_free() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(1);
    for model in ["one", "two", "one"] {
        sandbox.batch(&server, &["--model", model]).exits(0);
        assert!(
            sandbox
                .read("out/agent-000/scorecard.json")
                .contains(&format!("\"{model}\""))
        );
    }
    assert_eq!(server.requests().len(), 2 * REQUESTS);
}

#[test]
fn a_card_that_a_person_edited_is_never_touched() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    let repo = sandbox.agent_repo();
    sandbox.write("list", "repo\n");
    sandbox.batch(&server, &[]).exits(0);
    let card = sandbox.read("out/repo/scorecard.json");
    sandbox.write(
        "out/repo/scorecard.json",
        card.replace("Every command runs", "Each command runs"),
    );
    let before = sandbox.files_of("out/repo");
    repo.commit(&[("more.py", "pass\n")]);
    let run = sandbox
        .batch(&server, &["--update-pins", "--model", "another"])
        .exits(0);
    assert!(
        run.stderr
            .contains("stays because a person has edited or signed it"),
        "{}",
        run.stderr
    );
    assert_eq!(
        (sandbox.files_of("out/repo"), sandbox.column("/edited")),
        (before, json!([true]))
    );

    let false_card = card.replace("shell=True", "shell=False");
    sandbox.write("out/repo/scorecard.json", &false_card);
    assert!(
        sandbox
            .batch(&server, &[])
            .exits(3)
            .stdout
            .contains("run `depthscore verify out/repo`")
    );
    assert_eq!(
        (
            sandbox.read("out/repo/scorecard.json"),
            server.requests().len()
        ),
        (false_card, REQUESTS)
    );
}

#[test]
fn a_changed_row_takes_over_its_folder_unless_the_card_is_signed() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    let repo = sandbox.agent_repo();
    let mut folders = Vec::new();
    for tag in ["v1", "v2", "v3"] {
        repo.commit(&[("version.py", &format!("VERSION = '{tag}'\n"))]);
        repo.git(&["tag", tag]);
        sandbox.write("list", format!("target,rev\nrepo,{tag}\n"));
        sandbox.batch(&server, &[]).exits(0);
        folders.push(sandbox.column("/folder")[0] == "repo");
        if tag == "v2" {
            sandbox
                .run(&["sign", "out/repo", "--reviewer", "Ada"])
                .exits(0);
            sandbox.batch(&server, &[]).exits(0);
            assert_eq!(sandbox.column("/score/standing"), json!(["signed"]));
        }
    }
    assert_eq!(folders, [true, true, false]);
    assert!(sandbox.read("out/repo/scorecard.json").contains("Ada"));
}

#[test]
fn a_pasted_link_is_the_job_that_it_spells_out_and_a_finished_one_needs_no_host() {
    let sandbox = Sandbox::new();
    Repo::init(sandbox.path("served/acme/bot")).commit(&[("app/agent.py", AGENT)]);
    let host = GitServer::start(sandbox.path("served"));
    let (bot, gone) = (host.url("acme/bot"), host.url("acme/gone"));
    let rows =
        format!("target,rev,subpath\n{bot},,app\n{bot}.git,,./app/\n{bot}/tree/main/app,,\n");
    sandbox.write("list", format!("{rows}{gone},,\n"));
    let run = sandbox
        .run(&["batch", "list", "--out", "out", "--offline"])
        .exits(3);
    assert_eq!(
        run.stderr
            .matches("gone: failed, because the repository cannot be fetched")
            .count(),
        2,
        "{}",
        run.stderr
    );
    assert_eq!(
        (sandbox.column("/lines"), sandbox.folders().len()),
        (json!([[2, 3, 4], [5]]), 1)
    );

    sandbox.write("list", format!("target,subpath\n{bot},app\n"));
    host.take_requests("");
    sandbox
        .run(&["batch", "list", "--out", "out", "--offline"])
        .exits(0);
    assert_eq!(host.take_requests(""), 0);
}
