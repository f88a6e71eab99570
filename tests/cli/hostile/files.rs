//! Lists, and an audit's folder that holds other things than we wrote.

use std::fs::{self, File};

use super::filled;
use crate::support::Sandbox;

const AUDIT: [&str; 5] = ["audit", "repo", "--offline", "--out", "out"];

fn audited() -> Sandbox {
    let sandbox = Sandbox::capped();
    sandbox.agent_repo();
    sandbox.run(&AUDIT).exits(0);
    sandbox
}

/// It takes no room on the disk.
fn make_huge(sandbox: &Sandbox, path: &str) {
    File::create(sandbox.path(path))
        .unwrap()
        .set_len(20 << 30)
        .unwrap();
}

#[test]
fn a_fifo_or_a_huge_file_in_an_audits_folder_is_not_read() {
    let sandbox = audited();
    let review = ["review", "out", "--repo", "repo"];
    for (name, args) in [
        ("transcript.jsonl", &AUDIT[..]),
        ("scorecard.json", &AUDIT),
        ("scorecard.json", &["render", "out"]),
        (".gitignore", &AUDIT),
        ("review.json", &review),
        ("private-notes.md", &review),
    ] {
        let path = format!("out/{name}");
        let original = fs::read(sandbox.path(&path));
        make_huge(&sandbox, &path);
        sandbox.run(args).is_refused("is larger than");
        sandbox.fifo(&path);
        sandbox.run(args).is_refused("not a regular file");
        fs::remove_file(sandbox.path(&path)).unwrap();
        if let Ok(original) = original {
            sandbox.write(&path, original);
        }
    }
    sandbox.fifo("out/scorecard.md");
    let run = sandbox.run(&["verify", "out", "--repo", "repo"]).exits(1);
    assert!(run.stdout.contains("not a regular file"), "{run:?}");

    sandbox.run(&["site", "out"]).exits(0);
    sandbox.fifo("out/site/index.html");
    sandbox.run(&["site", "out"]).exits(0);
    assert!(sandbox.path("out/site/index.html").is_file());
}

#[test]
fn nothing_is_written_through_a_link() {
    let sandbox = audited();
    fs::remove_file(sandbox.path("out/.gitignore")).unwrap();
    let other = sandbox.write("other.txt", "Mine.\n");
    std::os::unix::fs::symlink(other, sandbox.path("out/.gitignore")).unwrap();
    sandbox.run(&AUDIT).is_refused("not a regular file");
    assert_eq!(sandbox.read("other.txt"), "Mine.\n");
}

#[test]
fn a_list_a_suite_a_transcript_and_the_settings_have_limits() {
    let sandbox = audited();
    make_huge(&sandbox, "huge.csv");
    sandbox.write("long.csv", filled("a\n", 5_000));
    for (file, words) in [
        ("huge.csv", "larger than 64 MB"),
        ("long.csv", "2 million lines"),
    ] {
        sandbox
            .run(&["batch", file, "--out", "cards", "--offline"])
            .is_refused(words);
        sandbox
            .run(&["eval", file, "--cards", "out"])
            .is_refused(words);
    }
    let line = format!(
        "{{\"event\":\"failed\",\"x\":[{}0]}}\n",
        filled("0,", 5_000)
    );
    sandbox.write(
        "out/transcript.jsonl",
        sandbox.read("out/transcript.jsonl") + &line,
    );
    sandbox.run(&AUDIT).is_refused("2 million lines");

    sandbox.write("home/.config/depthscore/config.toml", filled("#", 2_000));
    sandbox.run(&["doctor"]).is_refused("larger than 1 MB");
}
