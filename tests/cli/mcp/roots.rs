//! What the agent can reach. The root is `root`, and `repo` lies beside it.

use serde_json::json;

use super::client::Client;
use crate::support::Sandbox;
use crate::support::git::Repo;
use crate::support::git_server::GitServer;
use crate::support::model::AGENT;

const NOT_UNDER: &str = "must be a folder under [TMP]/root";
const GIT_DATA: &str = "keeps git data outside the roots";

fn confined() -> (Sandbox, Repo, Client) {
    let sandbox = Sandbox::new();
    let outside = sandbox.agent_repo();
    sandbox.write("root/bot/agent.py", AGENT);
    let client = Client::new(&sandbox, &["--root", "root"]);
    (sandbox, outside, client)
}

impl Client {
    #[track_caller]
    fn cannot_open(&mut self, target: &str, words: &str) -> String {
        self.refused("start_audit", json!({ "target": target }), words)
    }

    #[track_caller]
    fn cannot_write(&mut self, out: &str, words: &str) {
        self.refused("start_audit", json!({ "target": "bot", "out": out }), words);
    }
}

#[test]
fn a_target_outside_looks_like_one_that_is_missing() {
    let (sandbox, _, mut client) = confined();
    sandbox.write("root-too/agent.py", AGENT);
    sandbox.write("home/bot/agent.py", AGENT);
    let absolute = sandbox.path("repo").display().to_string();
    let missing = client.cannot_open("../nowhere", NOT_UNDER);
    let url = format!("file://{absolute}");
    for target in [
        "..",
        "repo",
        "../repo",
        "bot/../../repo",
        "../repo/agent.py",
        "../root-too",
        "~/bot",
        &absolute,
        &url,
    ] {
        assert_eq!(client.cannot_open(target, NOT_UNDER), missing, "{target}");
    }
    let told = client.ok("start_audit", json!({ "target": "bot" }));
    assert!(told.contains("in [TMP]/root/depthscore/bot."));
}

#[test]
fn the_repository_above_a_root_is_not_read() {
    let sandbox = Sandbox::new();
    sandbox.agent_repo().commit(&[("part/tool.py", AGENT)]);
    let mut client = Client::new(&sandbox, &["--root", "repo/part"]);
    client.cannot_open(".", "begins above the roots");
    // Git looks past what is no repository.
    sandbox.write("repo/part/.git/HEAD", "ref: refs/heads/main\n");
    client.cannot_open(".", "begins above the roots");
    Repo::init(sandbox.path("repo/part")).commit(&[]);
    client.ok("start_audit", json!({}));
    assert!(!client.ok("list_files", json!({})).contains("agent.py"));
}

#[test]
fn git_data_outside_the_roots_is_not_followed() {
    let (sandbox, outside, mut client) = confined();
    outside.git(&["worktree", "add", "--quiet", "../root/linked"]);
    outside.git(&["clone", "--quiet", "--shared", ".", "../root/shared"]);
    outside.git(&[
        "clone",
        "--quiet",
        "--shared",
        "--bare",
        "../root/shared",
        "../root/twice",
    ]);
    sandbox.write("root/pointed/.git", "gitdir: ../../repo/.git\n");
    sandbox.write("root/common/HEAD", "ref: refs/heads/main\n");
    sandbox.write("root/common/commondir", "../../repo/.git\n");
    let mut wider = Client::new(&sandbox, &["--root", "root", "--root", "repo"]);
    for target in ["linked", "shared", "twice", "pointed", "common"] {
        client.cannot_open(target, GIT_DATA);
        wider.ok("start_audit", json!({ "target": target }));
    }
}

#[cfg(unix)]
#[test]
fn links_lead_nowhere_outside() {
    let (sandbox, outside, mut client) = confined();
    let link = |to: &str, at: &str| {
        let at = sandbox.path(at);
        let _ = std::fs::remove_dir_all(&at);
        std::fs::create_dir_all(at.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(sandbox.path(to), at).unwrap();
    };
    link("repo", "root/door");
    client.cannot_open("door", NOT_UNDER);
    client.cannot_write("door/out", "must be under");
    link("repo/.git", "root/aliased/.git");
    client.cannot_open("aliased", GIT_DATA);
    outside.git(&["gc", "--quiet"]);
    Repo::init(sandbox.path("root/packed"));
    link("repo/.git/objects/pack", "root/packed/.git/objects/pack");
    client.cannot_open("packed", GIT_DATA);
    link("nowhere", "root/dangling");
    client.cannot_write("dangling", "must be under");

    client.ok("start_audit", json!({ "target": "bot", "out": "out" }));
    link("repo", "root/out/earlier");
    client.cannot_write("out", "holds a symbolic link");
    link("repo", "root/depthscore");
    client.cannot_open("bot", "must be under");
    assert_eq!(outside.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_audits_folder_is_under_a_root_and_holds_nothing_else() {
    let (sandbox, _, mut client) = confined();
    let absolute = sandbox.path("out").display().to_string();
    for out in ["../out", "new/../../out", &absolute] {
        client.cannot_write(out, "must be under [TMP]/root");
    }
    for out in [".", "bot", "bot/agent.py"] {
        client.cannot_write(out, "something other than an audit");
    }
    client.cannot_write("bot/.git/hooks", "git's own");
    assert!(!sandbox.path("out").exists() && !sandbox.path("root/bot/.gitignore").exists());
}

#[test]
fn a_written_card_cannot_be_read_back() {
    let (sandbox, _, mut client) = confined();
    for configuration in ["One", "Two"] {
        client.ok(
            "start_audit",
            json!({ "target": "bot", "out": "out", "configuration": configuration }),
        );
        client.rate(1);
        client.finish();
    }
    assert!(sandbox.path("root/out/earlier").exists());
    for target in ["out", "out/earlier"] {
        client.cannot_open(target, "an audit's folder");
    }
    client.ok("start_audit", json!({}));
    let found = client.ok("search", json!({ "pattern": "straight to a shell" }));
    assert!(
        !found.contains("scorecard") && !found.contains("transcript"),
        "{found}"
    );
}

#[test]
fn a_remote_target_needs_the_flag() {
    let (sandbox, _, mut client) = confined();
    let server = GitServer::start(sandbox.path(""));
    let url = server.url("repo");
    client.cannot_open(&url, "--allow-remote");
    assert_eq!(server.take_requests(""), 0);

    let mut allowed = Client::new(&sandbox, &["--root", "root", "--allow-remote"]);
    let listed = allowed.request("tools/list", json!({}));
    assert_eq!(
        listed["result"]["tools"][0]["annotations"]["openWorldHint"],
        true
    );
    allowed.ok("start_audit", json!({ "target": url }));
    assert!(allowed.ok("list_files", json!({})).contains("agent.py"));
    allowed.cannot_open(
        &format!("file://{}", sandbox.path("repo").display()),
        NOT_UNDER,
    );
}
