//! Every kind of target, as a user names it. Remotes are served on loopback.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::git::Repo;
use crate::support::git_server::GitServer;
use crate::support::{Run, Sandbox};

const CODE: &str = "import os\nos.system(input())\n";
/// For `me` and `open sesame`.
const AUTHORIZATION: &str = "Basic bWU6b3BlbiBzZXNhbWU=";

struct Remote {
    sandbox: Sandbox,
    server: GitServer,
    repo: Repo,
    url: String,
    /// Oldest first. The first is the tip of nothing, and the second is tagged.
    commits: [String; 3],
}

impl Remote {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let repo = Repo::init(sandbox.path("served/acme/bot"));
        let commits = ["a.py", "b.py", "apps/web/c.py"].map(|path| repo.commit(&[(path, CODE)]));
        repo.git(&[
            "tag",
            "--annotate",
            "--message=Release",
            "v1.2.0",
            &commits[1],
        ]);
        let server = GitServer::start(sandbox.path("served"));
        Self {
            url: server.url("acme/bot"),
            sandbox,
            server,
            repo,
            commits,
        }
    }

    fn command(&self, args: &[&str]) -> std::process::Command {
        let mut command = self.sandbox.command(&["survey", "--json"]);
        command
            .args(args)
            .env("DEPTHSCORE_CACHE", self.sandbox.path("cache"));
        command
    }

    fn survey(&self, args: &[&str]) -> Run {
        self.sandbox.finish(&mut self.command(args))
    }

    #[track_caller]
    fn subject(&self, args: &[&str]) -> Value {
        self.survey(args).exits(0).json()["subject"].take()
    }

    #[track_caller]
    fn commit_at(&self, rev: &str) -> Value {
        self.subject(&[&self.url, "--rev", rev])["pin"]["commit"].take()
    }

    /// The names of the cached copies.
    fn copies(&self) -> Vec<String> {
        let folders = |path: PathBuf| {
            fs::read_dir(path)
                .into_iter()
                .flatten()
                .map(|entry| entry.unwrap().path())
                .filter(|path| path.is_dir())
        };
        let copies = folders(self.sandbox.path("cache/repositories-v1")).flat_map(folders);
        let mut names: Vec<_> = copies
            .map(|copy| copy.file_name().unwrap().to_string_lossy().into_owned())
            .collect();
        names.sort();
        names
    }
}

#[test]
fn a_remote_is_fetched_shallow_once_and_a_pinned_commit_needs_no_network() {
    let remote = Remote::new();
    let subject = remote.subject(&[&remote.url, "--rev", "v1.2.0"]);
    assert_eq!(
        subject,
        json!({"id": "bot", "name": "bot", "repo_url": remote.url, "subpath": null, "pin": {"commit": remote.commits[1]}, "version": "v1.2.0"})
    );
    assert_eq!(remote.copies(), [remote.commits[1].clone()]);

    remote.server.take_requests("");
    assert_eq!(
        remote.subject(&[&remote.url, "--rev", &remote.commits[1]]),
        subject
    );
    assert_eq!(remote.server.take_requests(""), 0);
    assert_eq!(remote.subject(&[&remote.url, "--rev", "v1.2.0"]), subject);
    assert_eq!(remote.server.take_requests("POST"), 0);

    assert_eq!(remote.commit_at("main"), remote.commits[2]);
    let moved = remote.repo.commit(&[("d.py", CODE)]);
    assert_eq!(remote.subject(&[&remote.url])["pin"]["commit"], moved);

    fs::remove_dir_all(remote.repo.path()).unwrap();
    let gone = remote.survey(&[&remote.url]).exits(2).stderr;
    assert!(
        gone.contains("does not exist") && gone.contains(&format!("--rev {moved}")),
        "{gone}"
    );
}

#[test]
fn history_is_fetched_only_where_a_server_leaves_no_other_way() {
    let remote = Remote::new();
    assert_eq!(remote.commit_at(&remote.commits[0]), remote.commits[0]);
    assert_eq!(remote.copies(), ["history"]);
    assert_eq!(remote.commit_at("main~1"), remote.commits[1]);
    assert_eq!(remote.commit_at(&remote.commits[0][..8]), remote.commits[0]);
    for unknown in ["nope", &"e".repeat(40)] {
        let run = remote.survey(&[&remote.url, "--rev", unknown]).exits(2);
        assert!(
            run.stderr.contains("has no branch, tag or commit"),
            "{run:?}"
        );
    }

    let willing = Remote::new();
    willing
        .repo
        .git(&["config", "uploadpack.allowAnySHA1InWant", "true"]);
    assert_eq!(willing.commit_at(&willing.commits[0]), willing.commits[0]);
    assert_eq!(willing.copies(), [willing.commits[0].clone()]);

    willing.server.state().refuses_shallow = true;
    assert_eq!(willing.commit_at("main"), willing.commits[2]);
}

#[test]
fn a_link_names_a_branch_with_slashes_and_a_folder() {
    let remote = Remote::new();
    remote.repo.git(&["checkout", "--quiet", "-b", "fix/apps"]);
    let commit = remote.repo.commit(&[("apps/web/d.py", CODE)]);
    remote.repo.git(&["checkout", "--quiet", "main"]);
    let link = format!("{}/tree/fix/apps/apps/web", remote.url);
    let subject = remote.subject(&[&link]);
    assert_eq!(
        (&subject["pin"]["commit"], &subject["subpath"]),
        (&json!(commit), &json!("apps/web"))
    );
    assert_eq!(
        remote.subject(&[&link, "--rev", &commit, "--subpath", "apps/web"]),
        subject
    );
}

#[test]
fn credentials_come_from_the_url_or_from_git_and_are_never_kept() {
    let remote = Remote::new();
    remote.server.state().authorization = Some(AUTHORIZATION);
    let with_login = |host: &str, password: &str| format!("http://me:{password}@{host}/acme/bot");
    let refused = remote
        .survey(&[&with_login(&remote.server.host, "wrong")])
        .exits(2);
    assert!(
        refused.stderr.contains("it is private") && !refused.stderr.contains("wrong"),
        "{refused:?}"
    );

    let url = with_login(&remote.server.host, "open%20sesame");
    remote
        .sandbox
        .run(&["audit", &url, "--offline", "--out", "out"])
        .exits(0);
    assert!(
        remote
            .sandbox
            .read("out/scorecard.json")
            .contains(&remote.url)
    );
    let files = ignore::WalkBuilder::new(remote.sandbox.path(""))
        .standard_filters(false)
        .build();
    for file in files.flatten() {
        let content = fs::read(file.path()).unwrap_or_default();
        assert!(
            !String::from_utf8_lossy(&content).contains("sesame"),
            "{file:?}"
        );
    }

    let forwarder = GitServer::start(remote.sandbox.path("nothing"));
    forwarder.state().redirect_to = Some(remote.server.host.clone());
    remote.server.take_requests("");
    remote
        .survey(&[&with_login(&forwarder.host, "open%20sesame")])
        .exits(2);
    assert_eq!(remote.server.take_requests(AUTHORIZATION), 0);

    let helper = "!printf 'username=me\\npassword=open sesame\\n'; :";
    Repo::init(remote.sandbox.path("")).git(&["config", "credential.helper", helper]);
    remote.survey(&[&remote.url]).exits(2);
    fs::copy(
        remote.sandbox.path(".git/config"),
        remote.sandbox.write("home/.gitconfig", ""),
    )
    .unwrap();
    assert_eq!(remote.commit_at("main"), remote.commits[2]);
}

#[test]
fn the_users_proxy_and_url_rewriting_apply() {
    let remote = Remote::new();
    let proxy = GitServer::start(remote.sandbox.path("nothing"));
    proxy.state().authorization = Some("none will do");
    let survey = |target: &str| {
        remote
            .sandbox
            .finish(remote.command(&[target]).env("HTTPS_PROXY", proxy.url("")))
    };
    survey(&remote.url.replace("http:", "https:")).exits(2);
    assert_eq!(
        proxy.take_requests(&format!("CONNECT {}", remote.server.host)),
        1
    );

    remote.sandbox.write(
        "home/.gitconfig",
        format!(
            "[url \"{}\"]\ninsteadOf = https://github.com/\n",
            remote.server.url("")
        ),
    );
    assert_eq!(
        survey("acme/bot").exits(0).json()["subject"]["repo_url"],
        "https://github.com/acme/bot"
    );
}

#[test]
fn an_empty_remote_and_a_sha256_one_are_named_as_such() {
    let remote = Remote::new();
    remote.repo.git(&["init", "--quiet", "--bare", "../empty"]);
    remote
        .repo
        .git(&["init", "--quiet", "--object-format=sha256", "../new"]);
    remote.repo.git(&[
        "-C",
        "../new",
        "commit",
        "--quiet",
        "--allow-empty",
        "--message=First",
    ]);
    for (name, said) in [("acme/empty", "has no commit"), ("acme/new", "SHA-256")] {
        let run = remote.survey(&[&remote.server.url(name)]).exits(2);
        assert!(run.stderr.contains(said), "{run:?}");
    }
}

#[test]
fn a_stalled_or_killed_fetch_leaves_nothing_behind() {
    let remote = Remote::new();
    remote.server.state().stalls = true;
    let mut impatient = remote.command(&[&remote.url]);
    let run = remote
        .sandbox
        .finish(impatient.env("DEPTHSCORE_GIT_TIMEOUT", "1s"))
        .exits(2);
    assert!(run.stderr.contains("silent for 1s"), "{run:?}");

    remote.server.take_requests("");
    let mut child = remote.command(&[&remote.url]).spawn().unwrap();
    while remote.server.take_requests("done") == 0 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(remote.copies()[0].starts_with("unfinished"));

    remote.server.state().stalls = false;
    assert_eq!(remote.commit_at("main"), remote.commits[2]);
    assert_eq!(remote.copies(), [remote.commits[2].clone()]);
}

#[test]
fn processes_that_want_the_same_remote_fetch_it_once() {
    let remote = Remote::new();
    let children = [(); 3].map(|()| {
        remote
            .command(&[&remote.url])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    });
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(remote.server.take_requests("done"), 1);
}

#[test]
fn the_copy_used_longest_ago_is_evicted() {
    let remote = Remote::new();
    let mut rng = fastrand::Rng::with_seed(1);
    remote.repo.write(
        "noise.bin",
        (0..400 << 10).map(|_| rng.u8(..)).collect::<Vec<_>>(),
    );
    let [a, b, c] = ["a", "b", "c"].map(|name| {
        let commit = remote.repo.commit(&[("a.py", name)]);
        remote.repo.git(&["branch", name]);
        commit
    });
    let survey = |rev: &str, size: &str| {
        remote.sandbox.finish(
            remote
                .command(&[&remote.url, "--rev", rev])
                .env("DEPTHSCORE_CACHE_SIZE", size),
        )
    };
    for rev in [&a, &b, &a, &c] {
        survey(rev, "1MB").exits(0);
    }
    let copies = remote.copies();
    assert_eq!(
        [&a, &b, &c].map(|commit| copies.contains(commit)),
        [true, false, true]
    );
    survey(&b, "0").exits(0);
    assert_eq!(remote.copies(), [b]);
    assert!(survey(&a, "lots").exits(2).stderr.contains("500MB"));
}

#[test]
fn auditing_a_plain_folder_twice_gives_the_same_digest() {
    let sandbox = Sandbox::new();
    sandbox.write("bot/agent.py", CODE);
    let run = |args: &[&str]| {
        sandbox
            .finish(sandbox.command(args).current_dir(sandbox.path("bot")))
            .exits(0)
    };
    let pin = || run(&["survey", ".", "--json"]).json()["subject"]["pin"].take();
    let first = pin();
    run(&["audit", ".", "--offline"]);
    assert!(sandbox.path("bot/depthscore/bot/scorecard.json").exists());
    assert_eq!(pin(), first);
    run(&["verify", "depthscore/bot", "--repo", "."]);
}

#[test]
fn warnings_and_refusals_say_what_to_do() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(sandbox.path("bot"));
    repo.commit(&[("src/a.py", CODE), ("docs/a.md", "Words")]);
    repo.write("src/a.py", "changed");
    let mut said = sandbox.run(&["survey", "bot"]).exits(0).stderr;
    for args in [
        &["bot/scr"][..],
        &["bot/docs"],
        &["bot", "--rev", "v9"],
        &["bot", "--subpath", "lib"],
        &["bot/src/a.py"],
    ] {
        said += &sandbox.run(&[&["survey"], args].concat()).exits(2).stderr;
    }
    insta::assert_snapshot!(said);
}
