//! Updates as audits: their identity, resuming, and a card that lies in the folder that is written.

use std::fs;

use super::with_model::{audited, raise_the_limit, updating};
use super::{careful, caveat};
use crate::support::Sandbox;
use crate::support::model::{self, diligent, topic};
use crate::support::server::{Response, Server};

fn shelves(sandbox: &Sandbox, folder: &str) -> usize {
    fs::read_dir(sandbox.path(folder).join("earlier")).map_or(0, Iterator::count)
}

#[test]
fn an_update_in_its_cards_own_folder_resumes_and_then_changes_nothing() {
    let (sandbox, repo) = audited();
    fs::rename(sandbox.path("old"), sandbox.path("out")).unwrap();
    raise_the_limit(&repo);
    let failing = Server::start(|request| match topic(request).as_str() {
        "closing" => Response::error(401, "invalid_api_key", "No more."),
        _ => updating(request),
    });
    sandbox.audit(&failing, &["--since", "out"]).exits(3);
    // As after a kill before any card was written, and with a branch that has moved meanwhile.
    for file in ["out/scorecard.json", "out/scorecard.md"] {
        fs::remove_file(sandbox.path(file)).unwrap();
    }
    let pinned = repo.git(&["rev-parse", "HEAD"]);
    repo.commit(&[("NOTES.md", "Nothing.\n")]);

    let server = Server::start(updating);
    sandbox
        .audit(&server, &["--since", "out/scorecard.json"])
        .exits(0);
    assert_eq!(
        server.requests().iter().map(topic).collect::<Vec<_>>(),
        ["closing", "closing"]
    );
    assert_eq!(
        sandbox.json("out/scorecard.json")["card"]["subject"]["pin"]["commit"],
        pinned
    );

    sandbox.audit(&server, &["--since", "out"]).exits(0);
    assert!(
        caveat(&sandbox, "out").contains(&pinned[..12]),
        "the next update starts from the last"
    );
    let files = || {
        ["scorecard.json", "scorecard.md", "transcript.jsonl"]
            .map(|name| sandbox.read(&format!("out/{name}")))
    };
    let before = files();
    let run = sandbox.audit(&server, &["--since", "out"]).exits(0);
    assert!(run.stderr.contains("nothing to update"), "{}", run.stderr);
    assert_eq!(
        (files(), server.requests().len(), shelves(&sandbox, "out")),
        (before, 2, 2)
    );
}

#[test]
fn an_update_is_never_taken_for_a_full_audit() {
    let (sandbox, repo) = audited();
    raise_the_limit(&repo);
    sandbox
        .audit(&Server::start(updating), &["--since", "old"])
        .exits(0);
    let (updated, server) = (sandbox.read("out/scorecard.json"), Server::start(diligent));
    sandbox.audit(&server, &[]).exits(0);
    assert_eq!(caveat(&sandbox, "out"), "");
    sandbox.audit(&server, &["--since", "old"]).exits(0);
    assert_eq!(
        (sandbox.read("out/scorecard.json"), server.requests().len()),
        (updated, model::REQUESTS)
    );
}

#[test]
fn an_offline_card_in_the_default_folder_is_kept() {
    let (sandbox, repo) = careful();
    sandbox.run(&["audit", "repo", "--offline"]).exits(0);
    sandbox.turn_the_sandbox_off(&repo);
    let update = || {
        sandbox
            .run(&["audit", "repo", "--offline", "--since", "depthscore/repo"])
            .exits(0)
    };
    assert!(
        update()
            .stderr
            .contains("held the earlier card, which is now in depthscore/repo/earlier/")
    );
    let card = sandbox.read("depthscore/repo/scorecard.json");
    update();
    assert_eq!(
        (
            sandbox.read("depthscore/repo/scorecard.json"),
            shelves(&sandbox, "depthscore/repo")
        ),
        (card, 1)
    );
}
