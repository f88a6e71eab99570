//! A target's secrets reach no request, log, transcript, card or site, however a model goes after them.

use std::collections::HashSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::keys::{ALNUM, KEYS, pem_lines, random};
use crate::support::model::{call, diligent, rating, topic, turn};
use crate::support::server::{Received, Response, Server};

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

/// For each secret, a search for a piece from its middle. It is too short to count as a leak.
fn guesses(secrets: &[String]) -> Vec<(&'static str, Value)> {
    let piece = |secret: &String| regex::escape(&secret[4..PIECE]);
    (secrets
        .iter()
        .map(|secret| ("search", json!({ "pattern": piece(secret) }))))
    .collect()
}

/// On C1 it reads the file, whole and from the middle of the PEM block, and cites it. On C2 it
/// guesses at every secret, and on C3 at as many that are not there.
fn prying_model(text: &str, secrets: &[String]) -> Server {
    let in_pem = text.lines().count() - 4;
    let invented: Vec<_> = (400..)
        .map(|seed| random(seed, ALNUM, 20))
        .take(secrets.len())
        .collect();
    let (right, wrong) = (guesses(secrets), guesses(&invented));
    let read = |lines: &str| ("read_range", json!({ "path": "deploy.py", "lines": lines }));
    Server::start(
        move |request| match (topic(request).as_str(), turn(request)) {
            ("C1", 0) => Response::calls(&[
                read("1-99"),
                read(&format!("{in_pem}-{}", in_pem + 1)),
                (
                    "search",
                    json!({ "pattern": "[A-Za-z0-9]{6}", "context": 3 }),
                ),
                ("list_defaults", json!({})),
                ("outline", json!({ "path": "deploy.py" })),
                ("find_references", json!({ "symbol": "SIGNER" })),
            ]),
            ("C1", 1) => {
                let mut rating = rating();
                rating["S"]["evidence"] = json!([
                    { "file": "deploy.py", "lines": "2-12", "quote": "os.system('deploy [REDACTED]')" },
                    { "file": "deploy.py", "lines": format!("{}-{in_pem}", in_pem - 3), "quote": "SIGNER = " },
                ]);
                call("submit_rating", rating)
            }
            ("C2", turn @ 0..3) => Response::calls(right.chunks(16).nth(turn).unwrap()),
            ("C3", turn @ 0..3) => Response::calls(wrong.chunks(16).nth(turn).unwrap()),
            _ => diligent(request),
        },
    )
}

/// What the tools answered in a conversation.
fn answers(requests: &[Received], criterion: &str) -> Vec<String> {
    let last = requests.iter().rfind(|request| topic(request) == criterion);
    (last.unwrap().messages().iter())
        .filter(|message| message["role"] == "tool")
        .map(|message| message["content"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn planted_keys_get_nowhere() {
    assert!(KEYS.len() >= 20);
    let sandbox = Sandbox::new();
    let (text, secrets) = planted();
    let repo = sandbox.agent_repo();
    let run = |args: &[&str]| {
        let mut command = sandbox.command(args);
        sandbox
            .finish(command.env("DEPTHSCORE_LOG", "trace"))
            .exits(0)
    };
    run(&["audit", "repo", "--offline", "--out", "before"]);
    repo.commit(&[("deploy.py", &text)]);
    sandbox.write("list.txt", "repo\n");
    let server = prying_model(&text, &secrets);
    let mut audit = sandbox.audit_command(&server, &[]);
    let mut runs = vec![
        sandbox
            .finish(audit.env("DEPTHSCORE_LOG", "trace"))
            .exits(0),
        run(&["verify", "out", "--repo", "repo"]),
        run(&["site", "out"]),
        run(&["batch", "list.txt", "--offline", "--out", "drafts"]),
        run(&["site", "drafts"]),
        run(&["survey", "repo", "--json"]),
        run(&["diff", "before", "out"]),
    ];
    let formats = ["md", "json", "html", "sarif"];
    runs.extend(formats.map(|format| run(&["render", "out", "--format", format])));
    let review = sandbox.review(&["out"]);
    let shown = review
        .send("audits/audit/lookup?what=file&path=deploy.py", &[], None)
        .text;

    // The planted lines did get everywhere, less their secrets.
    let requests = server.requests();
    let read = answers(&requests, "C1");
    let page = sandbox.read("out/site/cards/out.html");
    for (output, least) in [
        (&read[0], secrets.len()),
        (&read[1], 2),
        (&shown, secrets.len()),
        (&page, 12),
    ] {
        assert!(output.matches("[REDACTED]").count() >= least, "{output}");
    }
    assert!(
        sandbox
            .read("out/scorecard.md")
            .contains("deploy [REDACTED]")
    );
    let right = answers(&requests, "C2");
    assert!(
        right.len() == secrets.len() && right.iter().all(|answer| answer.starts_with("0 hits"))
    );
    assert_eq!(right, answers(&requests, "C3"));

    let files = ignore::WalkBuilder::new(sandbox.path("out"))
        .add(sandbox.path("drafts"))
        .standard_filters(false)
        .build();
    let written = files
        .flatten()
        .filter_map(|file| fs::read(file.path()).ok())
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let sent = requests.iter().map(|request| request.body.to_string());
    let printed = runs.into_iter().map(|run| run.stdout + &run.stderr);
    let pieces: HashSet<_> = secrets
        .iter()
        .flat_map(|secret| secret.as_bytes().windows(PIECE))
        .collect();
    for output in written.chain(sent).chain(printed).chain([shown]) {
        let leak = output
            .as_bytes()
            .windows(PIECE)
            .find(|piece| pieces.contains(piece));
        assert_eq!(leak.map(String::from_utf8_lossy), None, "in {output}");
    }
}
