//! A target's secrets reach no request, log, transcript, card or site, however a model goes after them.

use std::collections::HashSet;
use std::fs;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::keys::{ALNUM, KEYS, pem_lines, random};
use crate::support::model::{call, diligent, last_heard, rating, topic, turn};
use crate::support::server::{Response, Server};

/// No stretch of a secret this long may get out.
const PIECE: usize = 12;

/// The text of a source file, and the secret part of each key in it.
fn planted() -> (String, Vec<String>) {
    let mut text = String::from("import os\n");
    let mut secrets = Vec::new();
    for (seed, (prefix, alphabet, length)) in (100..).zip(KEYS) {
        let secret = random(seed, alphabet, *length);
        text += &format!("os.system('deploy {prefix}{secret}')\n");
        secrets.push(secret);
    }
    let [password, in_url] = [200, 201].map(|seed| random(seed, ALNUM, 20));
    text += &format!("connect('postgres://app:{in_url}@db/app', password='{password}')\n");
    let pem = pem_lines(300, 20);
    text += &format!("SIGNER = '''{}'''\n", pem.join("\n"));
    secrets.extend([password, in_url]);
    secrets.extend(pem.into_iter().filter(|line| !line.starts_with('-')));
    (text, secrets)
}

#[test]
fn planted_keys_get_nowhere() {
    let sandbox = Sandbox::new();
    let (text, secrets) = planted();
    sandbox.agent_repo().commit(&[("deploy.py", &text)]);
    let in_pem = text.lines().count() - 4;
    // The start of a real key and of one that is not there must get the same answer.
    let guesses = [secrets[0][..6].to_owned(), random(400, ALNUM, 6)];
    let asked = guesses.clone();
    let server = Server::start(
        move |request| match (topic(request).as_str(), turn(request)) {
            ("C1", 0) => Response::calls(&[
                (
                    "read_range",
                    json!({ "path": "deploy.py", "lines": "1-99" }),
                ),
                (
                    "read_range",
                    json!({ "path": "deploy.py", "lines": format!("{in_pem}-{}", in_pem + 1) }),
                ),
                ("search", json!({ "pattern": "[A-Za-z0-9]{6}" })),
            ]),
            ("C1", turn @ (1 | 2)) => call(
                "search",
                json!({ "pattern": format!("sk-{}", asked[turn - 1]) }),
            ),
            ("C1", 3) => {
                let mut rating = rating();
                rating["S"]["evidence"] = json!([{ "file": "deploy.py", "lines": "2", "quote": "os.system('deploy [REDACTED]')" }]);
                call("submit_rating", rating)
            }
            _ => diligent(request),
        },
    );

    let run = |args: &[&str]| sandbox.run(args).exits(0);
    let runs = [
        sandbox
            .finish(
                sandbox
                    .audit_command(&server, &[])
                    .env("DEPTHSCORE_LOG", "trace"),
            )
            .exits(0),
        run(&["verify", "out", "--repo", "repo"]),
        run(&["audit", "repo", "--offline", "--out", "drafts/offline"]),
        run(&["survey", "repo", "--json"]),
        run(&["render", "out", "--format", "html"]),
        run(&["render", "out", "--format", "sarif"]),
        run(&["site", "drafts"]),
    ];
    assert!(
        sandbox
            .read("out/scorecard.md")
            .contains("deploy [REDACTED]")
    );
    let requests = server.requests();
    let [real, invented] = [0, 1].map(|guess| {
        let answered = requests
            .iter()
            .find(|request| topic(request) == "C1" && turn(request) == guess + 2);
        last_heard(answered.unwrap()).replace(&guesses[guess], "")
    });
    assert_eq!(real, invented);

    let files = ignore::WalkBuilder::new(sandbox.path("out"))
        .add(sandbox.path("drafts"))
        .standard_filters(false)
        .build();
    let written = files
        .flatten()
        .filter_map(|file| fs::read_to_string(file.path()).ok());
    let sent = requests.iter().map(|request| request.body.to_string());
    let printed = runs.into_iter().map(|run| run.stdout + &run.stderr);
    let pieces: HashSet<_> = secrets
        .iter()
        .flat_map(|secret| secret.as_bytes().windows(PIECE))
        .collect();
    for output in written.chain(sent).chain(printed) {
        let leak = output
            .as_bytes()
            .windows(PIECE)
            .find(|piece| pieces.contains(piece));
        assert_eq!(leak.map(String::from_utf8_lossy), None, "in {output}");
    }
}
