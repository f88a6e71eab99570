//! A checkout that brings its own `depthscore/` folder has no say in its audit.

use std::fs;

use crate::support::git::Repo;
use crate::support::{Run, Sandbox};

fn audit_here(sandbox: &Sandbox, folder: &str, flags: &[&str]) -> Run {
    let mut command = sandbox.command(&["audit", ".", "--offline"]);
    sandbox.finish(command.args(flags).current_dir(sandbox.path(folder)))
}

#[test]
fn a_folder_that_arrives_with_its_own_audit_is_refused_until_the_user_names_it() {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/careless-python", "theirs/agent");
    audit_here(&sandbox, "theirs/agent", &[]).exits(0);
    audit_here(&sandbox, "theirs/agent", &[]).exits(0);
    fs::rename(sandbox.path("theirs"), sandbox.path("download")).unwrap();

    let refused = audit_here(&sandbox, "download/agent", &[]).exits(2);
    insta::assert_snapshot!(refused.stderr);
    audit_here(&sandbox, "download/agent", &["--out", "depthscore/agent"]).exits(0);
}

#[test]
fn a_committed_transcript_is_refused_and_a_committed_card_is_not() {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/careless-python", "agent");
    let repo = Repo::init(sandbox.path("agent"));
    repo.commit(&[]);
    audit_here(&sandbox, "agent", &[]).exits(0);
    repo.commit(&[]);
    assert!(repo.git(&["ls-files"]).contains("scorecard.json"));
    audit_here(&sandbox, "agent", &[]).exits(0);

    repo.git(&["add", "--force", "depthscore/agent/transcript.jsonl"]);
    repo.commit(&[]);
    let refused = audit_here(&sandbox, "agent", &[]).exits(2);
    assert!(
        refused
            .stderr
            .contains("transcript.jsonl may have come with the code")
    );
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_that_came_with_the_code() {
    for (link, to) in [
        ("depthscore", "mine"),
        ("depthscore/agent", "mine"),
        ("depthscore/agent/earlier", "mine"),
        ("depthscore/agent/.gitignore", "mine/notes"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.copy("fixtures/careless-python", "agent");
        sandbox.write("mine/notes", "mine\n");
        let link = sandbox.path(&format!("agent/{link}"));
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(sandbox.path(to), &link).unwrap();

        let refused = audit_here(&sandbox, "agent", &[]).exits(2);
        assert!(refused.stderr.contains("may have come with the code"));
        assert_eq!(sandbox.read("mine/notes"), "mine\n");
        assert_eq!(fs::read_dir(sandbox.path("mine")).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn the_users_own_link_outside_the_target_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/careless-python", "agent");
    fs::create_dir(sandbox.path("big-disk")).unwrap();
    std::os::unix::fs::symlink("big-disk", sandbox.path("depthscore")).unwrap();
    sandbox.run(&["audit", "agent", "--offline"]).exits(0);
    assert!(sandbox.path("big-disk/agent/scorecard.json").exists());
}
