//! A batch that is killed, or runs out of disk, ends as if nothing had happened.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use crate::support::batch::{Question, agent_of, cards};
use crate::support::model::{REQUESTS, call, diligent, rating, topic, turn};
use crate::support::server::{Received, Response, Server};
use crate::support::{Sandbox, project_path};

const FLAGS: [&str; 4] = ["--jobs", "8", "--rubric", "rubric"];
/// In an audit by [`brisk`].
const REPLIES: usize = REQUESTS - 8;

/// Reads before it rates only C1 and C2, which shortens hundreds of audits by a third.
fn brisk(request: &Received) -> Response {
    match topic(request).as_str() {
        "profile" | "C1" | "C2" | "second-pass" | "closing" => diligent(request),
        _ => call("submit_rating", rating()),
    }
}

/// Compiling the survey's signals would take half the time of these tests, which need no leads.
fn copy_rubric_with_few_signals(sandbox: &Sandbox) {
    let copy = Command::new("cp")
        .arg("-R")
        .arg(project_path("rubric"))
        .arg(sandbox.path("rubric"))
        .status();
    assert!(copy.unwrap().success());
    fs::remove_dir_all(sandbox.path("rubric/survey/signals")).unwrap();
    let signal = "[shell]\ntitle = 'Runs a command'\nleads = { C4 = 10 }\nmatch = [{ calls = ['subprocess.run'] }]\n";
    sandbox.write("rubric/survey/signals/shell.toml", signal);
}

fn undisturbed(sandbox: &Sandbox, flags: &[&str]) -> BTreeMap<String, String> {
    sandbox.batch(&Server::start(brisk), flags).exits(0);
    let cards = cards(sandbox);
    fs::remove_dir_all(sandbox.path("out")).unwrap();
    cards
}

/// Every reply that is whole on disk.
fn stored(sandbox: &Sandbox) -> Vec<Question> {
    let mut stored = Vec::new();
    for folder in sandbox.folders() {
        let agent = folder.strip_prefix("agent-").unwrap().parse().unwrap();
        let transcript =
            fs::read(sandbox.path(&format!("out/{folder}/transcript.jsonl"))).unwrap_or_default();
        let lines = transcript.split_inclusive(|byte| *byte == b'\n');
        for line in
            lines.filter(|line| line.starts_with(br#"{"event":"replied""#) && line.ends_with(b"\n"))
        {
            let event: serde_json::Value = serde_json::from_slice(line).unwrap();
            let (conversation, turn) = (
                event["conversation"].as_str().unwrap(),
                event["turn"].as_u64().unwrap() as usize - 1,
            );
            // The closing goes on in the conversation of the second pass.
            let topic = if conversation.starts_with('C') || conversation == "profile" {
                conversation
            } else {
                ["second-pass", "closing"][turn]
            };
            stored.push((agent, topic.to_owned(), turn));
        }
    }
    stored
}

fn survives_kills(agents: usize, kills: usize) {
    let sandbox = Sandbox::new();
    sandbox.agents(agents);
    copy_rubric_with_few_signals(&sandbox);
    let expected = undisturbed(&sandbox, &FLAGS);

    let mut random = fastrand::Rng::with_seed(5);
    let mut known = HashSet::new();
    for round in 0..=kills {
        let (asking, asked) = mpsc::channel::<Question>();
        let luck = Arc::new(Mutex::new(random.fork()));
        let server = Server::start(move |request| {
            let _ = asking.send((agent_of(request), topic(request), turn(request)));
            let mut luck = luck.lock().unwrap();
            let response = match luck.u32(..100) {
                0..3 => Response::error(429, "rate_limit_exceeded", "Slow down.")
                    .header("retry-after-ms", "5"),
                3..6 => Response::error(500, "server_error", "Oops."),
                6..9 => brisk(request).cut(),
                _ => brisk(request),
            };
            response.after(Duration::from_millis(luck.u64(..20)))
        });
        let mut command = sandbox.batch_command(&server, &FLAGS);
        let mut questions = Vec::new();
        if round < kills {
            let mut child = command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            // Counting requests spreads the kills over the whole batch on a machine of any speed.
            let share = (agents * REPLIES - known.len()) / (kills - round + 1);
            let requests = if round % 5 == 1 {
                0
            } else {
                random.usize(1..share * 3 / 2)
            };
            questions.extend(
                (0..requests).map(|_| asked.recv_timeout(Duration::from_secs(120)).unwrap()),
            );
            std::thread::sleep(Duration::from_micros(random.u64(..30_000)));
            child.kill().unwrap();
            assert_eq!(
                child.wait().unwrap().signal(),
                Some(9),
                "round {round} ended by itself"
            );
        } else {
            sandbox.finish(&mut command).exits(0);
        }
        questions.extend(asked.try_iter());
        assert_eq!(
            questions.iter().find(|question| known.contains(*question)),
            None,
            "asked again in round {round}"
        );
        let now: HashSet<_> = stored(&sandbox).into_iter().collect();
        assert!(now.is_superset(&known), "a reply was lost in round {round}");
        let mut news = now.difference(&known);
        assert_eq!(
            news.find(|reply| !questions.contains(reply)),
            None,
            "the test must know a stored reply by its request"
        );
        known = now;
    }
    assert_eq!(stored(&sandbox).len(), agents * REPLIES);
    assert_eq!(expected.len(), 2 * agents);
    assert!(cards(&sandbox) == expected, "the cards differ");
}

#[test]
fn a_small_batch_survives_kills_and_a_flaky_server() {
    survives_kills(12, 4);
}

#[test]
#[ignore = "takes a minute or two"]
fn a_batch_of_200_survives_twenty_kills_and_a_flaky_server() {
    survives_kills(200, 20);
}

/// Runs the command where no file can grow past `blocks` of 512 bytes, which needs no privileges.
fn with_little_space(command: &Command, blocks: u32) -> Command {
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""),
        "sh",
    ]);
    shell
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap());
    shell.env_clear().envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    shell
}

#[test]
fn a_full_disk_is_named_and_damages_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(4);
    let expected = undisturbed(&sandbox, &[]);
    let command = sandbox.batch_command(&server, &["--jobs", "1", "--concurrency", "1"]);
    // The first three stop it before it begins, and the others in the middle of an audit.
    for (blocks, exit) in [(0, 2), (1, 2), (16, 2), (90, 3), (120, 3)] {
        let run = sandbox
            .finish(&mut with_little_space(&command, blocks))
            .exits(exit);
        assert!(
            run.stderr.contains("free space"),
            "{blocks}: {}",
            run.stderr
        );
        assert_eq!(
            exit == 3,
            run.stdout.contains("3 waiting"),
            "{}",
            run.stdout
        );
    }
    let (stored, asked) = (stored(&sandbox).len(), server.requests().len());
    assert!(stored > 0 && asked <= stored + 2, "{stored} of {asked}");
    sandbox.batch(&server, &[]).exits(0);
    assert_eq!(server.requests().len() - asked, 4 * REQUESTS - stored);
    assert!(cards(&sandbox) == expected, "the cards differ");
}

#[test]
fn a_kill_between_the_record_of_a_card_and_its_files_is_mended() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(1);
    sandbox.batch(&server, &["--max-tokens", "1"]).exits(3);
    let incomplete = sandbox.read("out/agent-000/scorecard.json");
    sandbox.batch(&server, &[]).exits(0);
    let expected = cards(&sandbox);
    sandbox.write("out/agent-000/scorecard.json", incomplete);
    sandbox.batch(&server, &[]).exits(0);
    assert_eq!(
        (cards(&sandbox), server.requests().len()),
        (expected, REQUESTS)
    );
}

#[test]
fn a_damaged_transcript_fails_its_own_row_and_still_counts() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(1);
    sandbox.batch(&server, &[]).exits(0);
    sandbox.write("out/agent-000/transcript.jsonl", "scribbles\n");
    sandbox.agents(2);
    let run = sandbox.batch(&server, &[]).exits(3);
    assert!(
        run.stdout
            .contains("does not start like a depthscore transcript")
            && run.stdout.contains("1 of 2 complete"),
        "{}",
        run.stdout
    );
    assert_eq!(
        sandbox.json("out/summary.json")["charged"]["tokens"],
        2 * 4100 * REQUESTS
    );
}
