//! A few git objects that stand for more than any machine could hold.

use super::filled;
use crate::support::Sandbox;
use crate::support::git::{FILE, FOLDER, Repo};
use crate::support::model::AGENT;

/// A folder that holds one object under many names.
fn copies(repo: &Repo, count: usize, mode: &str, id: &str) -> String {
    let names: Vec<_> = (0..count).map(|number| format!("{number:04}.py")).collect();
    let entries: Vec<_> = (names.iter().map(|name| (mode, name.as_bytes(), id))).collect();
    repo.tree(&entries)
}

#[test]
fn a_tree_that_expands_without_end_is_refused() {
    let sandbox = Sandbox::capped();
    let repo = Repo::init(sandbox.path("repo"));
    let blob = |piece, kilobytes| repo.object("blob", filled(piece, kilobytes).as_bytes());
    let trillion = [FILE, FOLDER, FOLDER, FOLDER]
        .iter()
        .fold(blob("x", 1), |below, mode| {
            copies(&repo, 1_000, mode, &below)
        });
    let no_tree = repo.object("tree", filled("\0", 15_000).as_bytes());
    for (tree, words) in [
        (trillion, "more than 300000 files and folders"),
        (
            copies(&repo, 9_000, FILE, &blob("\0", 15_000)),
            "more than 8192 MB of files",
        ),
        (
            copies(&repo, 9_000, FOLDER, &no_tree),
            "more than 256 MB of lists of files",
        ),
        (
            copies(&repo, 60, FILE, &blob("\n", 900)),
            "more than 50000000 lines",
        ),
    ] {
        repo.commit_tree(&tree);
        sandbox.run(&["survey", "repo"]).is_refused(words);
    }

    sandbox.write("list.txt", "repo\n");
    let batch = sandbox.run(&["batch", "list.txt", "--out", "cards", "--offline"]);
    assert!((batch.stdout + &batch.stderr).contains("more than 50000000 lines"));
}

#[test]
fn what_is_past_a_limit_is_on_the_card_and_no_name_acts_on_a_terminal() {
    let sandbox = Sandbox::capped();
    sandbox.write("repo/agent.py", AGENT);
    sandbox.write("repo/huge.py", filled("#", 17_000));
    sandbox.write("repo/tall.py", filled("\n", 1_000));
    sandbox.write(&format!("repo/{}a.py", "d/".repeat(120)), AGENT);
    for name in [
        "a\nb.py",
        "a\x1b[2J.py",
        "a\u{202e}.py",
        "<script>|`=[x](y).py",
    ] {
        sandbox.write(
            &format!("repo/{name}"),
            AGENT.replace("ask_model()", "'\x1b[2J\u{202e}'"),
        );
    }
    sandbox.write("repo/latin.py", b"import os\nos.system('caf\xe9')\n");
    let wide = format!("\u{feff}{AGENT}");
    sandbox.write(
        "repo/wide.py",
        wide.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    std::os::unix::fs::symlink(".", sandbox.path("repo/loop")).unwrap();
    sandbox.fifo("repo/pipe.py");

    let mut commands = vec![
        vec!["audit", "repo", "--offline", "--out", "out"],
        vec!["survey", "repo"],
        vec!["survey", "repo", "--json"],
        vec!["verify", "out", "--repo", "repo"],
        vec!["diff", "out", "out"],
        vec!["site", "out"],
    ];
    let formats = ["md", "json", "html", "sarif", "badge"];
    commands.extend(formats.map(|format| vec!["render", "out", "--format", format]));
    for args in commands {
        let run = sandbox.run(&args).exits(0);
        assert!(
            !(run.stdout + &run.stderr).contains(['\x1b', '\u{202e}']),
            "{args:?}"
        );
    }
    let unread = sandbox.card()["provenance"]["not_examined"].take();
    let counts = (unread.as_array().unwrap().iter())
        .map(|entry| format!("{} {}", entry["count"], entry["reason"].as_str().unwrap()));
    assert_eq!(
        counts.collect::<Vec<_>>().join(", "),
        "2 too large, 1 symbolic link, 1 not a regular file, 3 unsafe name, 1 path too long"
    );
}

#[test]
fn ignore_files_are_compiled_only_up_to_their_limit() {
    let sandbox = Sandbox::capped();
    let repo = sandbox.agent_repo();
    sandbox
        .run(&["audit", "repo", "--offline", "--out", "out"])
        .exits(0);
    repo.write(".gitignore", filled("*x*/**/[a-z]?\n", 8_000));
    std::fs::remove_dir_all(sandbox.path("repo/.git")).unwrap();
    let card = sandbox
        .read("out/scorecard.json")
        .replace(" --no-ignore", "");
    sandbox.write("card.json", card);
    let run = sandbox
        .run(&["verify", "card.json", "--repo", "repo"])
        .exits(1);
    assert!(
        run.stdout.contains("more than 1 MB of ignore files"),
        "{run:?}"
    );
}
