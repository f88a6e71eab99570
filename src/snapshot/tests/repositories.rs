use super::*;
use crate::snapshot::git::GitDir;
use crate::snapshot::walk::{LIMITS, Limits};

#[test]
fn a_work_tree_is_read_at_head_with_a_warning_about_the_rest() {
    let (_home, repo) = new_repo();
    let commit = repo.commit(&[
        ("a.py", CODE),
        ("gone.py", CODE),
        ("crlf.py", CODE),
        (".gitignore", "*.log\n"),
    ]);
    repo.write("run.log", "ignored");
    repo.write("crlf.py", CODE.replace('\n', "\r\n"));
    repo.write("depthscore/x/.gitignore", "# depthscore\n");
    repo.write("depthscore/x/scorecard.json", "{}");
    assert_eq!(opened(repo.path()).warnings, [""; 0]);

    repo.write("a.py", CODE.to_uppercase());
    repo.write("new/b.py", CODE);
    std::fs::remove_file(repo.path().join("gone.py")).unwrap();
    let Opened { snapshot, warnings } = opened(repo.path());
    assert_eq!(snapshot.subject().pin, Pin::Commit(commit));
    assert_eq!(snapshot.file("a.py").unwrap().text(View::Raw), CODE);
    assert!(
        warnings[0].contains("(a.py, gone.py, new/b.py)"),
        "{warnings:?}"
    );
}

#[test]
fn revisions_mean_what_they_mean_to_git() {
    let (_home, repo) = new_repo();
    let first = repo.commit(&[("a.py", "1")]);
    repo.git(&["tag", "--annotate", "--message=One", "v1.0"]);
    repo.git(&["checkout", "--quiet", "-b", "feature/x"]);
    repo.commit(&[("b.py", "2")]);
    repo.git(&["checkout", "--quiet", "main"]);
    repo.commit(&[("a.py", "3")]);
    repo.git(&["merge", "--quiet", "--no-edit", "feature/x"]);
    for _loose_then_packed in 0..2 {
        for rev in [
            "HEAD",
            "@",
            "main",
            "v1.0",
            "v1.0^{}",
            "feature/x",
            "refs/heads/main",
            "HEAD~",
            "main~2",
            "HEAD^2",
            "HEAD^2~1",
            "HEAD^0",
            &first,
            &first[..7],
        ] {
            let expected = repo.git(&["rev-parse", &format!("{rev}^{{commit}}")]);
            assert_eq!(
                resolve(&target(repo.path()), Some(rev)).unwrap(),
                Pin::Commit(expected),
                "{rev}"
            );
        }
        for rev in [
            "nope",
            "HEAD~9",
            "HEAD^3",
            "HEAD~x",
            "~",
            "../../HEAD",
            "a",
            "é^é",
            &"f".repeat(40),
        ] {
            assert!(
                matches!(
                    resolve(&target(repo.path()), Some(rev)),
                    Err(SnapshotError::UnknownRev { .. })
                ),
                "{rev}"
            );
        }
        repo.git(&["gc", "--quiet"]);
    }
}

#[test]
fn bare_linked_shallow_and_borrowing_repositories_open() {
    let (home, repo) = new_repo();
    repo.commit(&[("a.py", "old")]);
    let commit = repo.commit(&[("a.py", CODE)]);
    let url = url::Url::from_file_path(repo.path()).unwrap();
    repo.git(&["clone", "--quiet", "--bare", ".", "../bare.git"]);
    repo.git(&["clone", "--quiet", "--shared", ".", "../borrowing"]);
    repo.git(&["clone", "--quiet", "--depth=1", url.as_str(), "../shallow"]);
    repo.git(&["worktree", "add", "--quiet", "../linked"]);
    for name in [
        "bare.git",
        "borrowing",
        "shallow",
        "linked",
        "My Agent/.git",
    ] {
        let Opened { snapshot, warnings } = opened(&home.path().join(name));
        assert_eq!(
            (snapshot.subject().pin.hex(), paths(&snapshot)),
            (&*commit, vec!["a.py"]),
            "{name}"
        );
        assert_eq!(warnings, [""; 0], "{name}");
    }
    assert_eq!(target(&home.path().join("bare.git")).name(), "bare");
    assert_eq!(
        Target::parse(url.as_str()).unwrap().key(),
        target(repo.path()).key()
    );
}

#[test]
fn a_tracked_folder_is_its_repository_with_a_subpath() {
    let (_home, repo) = new_repo();
    let commit = repo.commit(&[("apps/bot/src/a.py", CODE), ("lib/b.py", CODE)]);
    repo.write("lib/b.py", "changed outside the subpath");
    let folder = repo.path().join("apps/bot");
    let Opened { snapshot, warnings } = opened(&folder);
    let subject = snapshot.subject();
    assert_eq!(
        (&*subject.id, subject.subpath.as_deref(), subject.pin.hex()),
        ("bot", Some("apps/bot"), &*commit)
    );
    assert_eq!(paths(&snapshot), ["apps/bot/src/a.py", "lib/b.py"]);
    assert_eq!(warnings, [""; 0]);

    for (asked, expected) in [
        ("./src/", "apps/bot/src"),
        ("apps/bot", "apps/bot"),
        (".", "apps/bot"),
    ] {
        let snapshot = open_with(&folder, None, Some(asked)).unwrap().snapshot;
        assert_eq!(snapshot.subject().subpath.as_deref(), Some(expected));
    }
}

#[test]
fn what_git_does_not_track_is_a_plain_folder() {
    let (_home, repo) = new_repo();
    repo.write("ignored/a.py", CODE);
    assert!(opened(repo.path()).warnings[0].contains("no commit yet"));
    repo.commit(&[(".gitignore", "ignored/\n")]);
    repo.write("untracked/a.py", CODE);
    for name in ["ignored", "untracked"] {
        let snapshot = opened(&repo.path().join(name)).snapshot;
        assert!(matches!(snapshot.subject().pin, Pin::ContentDigest(_)));
        assert_eq!(paths(&snapshot), ["a.py"]);
    }
}

#[test]
fn a_wrong_subpath_says_what_is_there() {
    let (_home, repo) = new_repo();
    repo.commit(&[
        ("apps/bot/a.py", CODE),
        ("apps/web/a.js", "1"),
        ("docs/a.md", "Words"),
    ]);
    let error = |subpath| {
        open_with(repo.path(), None, Some(subpath))
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        error("apps/Bot"),
        "the target has no folder `apps/Bot`; it has apps/bot, apps/web"
    );
    assert!(error("apps/bot/a.py").contains("is a file"));
    assert!(error("../x").contains("leaves the target"));
    assert!(error("docs").contains("no source code to audit in docs"));
}

#[test]
fn context_outside_the_subpath_is_read_nearest_first_within_its_budget() {
    let (_home, repo) = new_repo();
    let commit = repo.commit(&[
        ("a/far.py", CODE),
        ("pkg/bot/1.py", CODE),
        ("pkg/bot/2.py", CODE),
        ("pkg/core/near.py", CODE),
        ("top.toml", ""),
    ]);
    let (objects, _) = GitDir::discover(repo.path()).unwrap().open().unwrap();
    let read = |limits| {
        objects
            .read(commit.parse().unwrap(), Some("pkg/bot"), limits)
            .unwrap()
    };
    let content = read(Limits {
        context_entries: 3,
        ..LIMITS
    });
    let read_paths: Vec<_> = content.files.iter().map(SourceFile::path).collect();
    assert_eq!(
        read_paths,
        [
            "pkg/bot/2.py",
            "pkg/bot/1.py",
            "pkg/core/near.py",
            "top.toml"
        ]
    );
    assert_eq!(
        content.unread,
        [Unread {
            path: "a".into(),
            reason: UnreadReason::FarFromSubpath
        }]
    );
    assert_eq!(
        read(Limits {
            context_bytes: 1,
            ..LIMITS
        })
        .files
        .len(),
        3
    );
}

#[test]
fn the_subject_comes_from_origin_tags_and_manifests() {
    let (_home, repo) = new_repo();
    repo.commit(&[
        ("a.py", CODE),
        ("pyproject.toml", "[project]\nversion = '0.3.0'\n"),
        ("js/bot/package.json", r#"{"version": "2.0.0"}"#),
        ("odd/package.json", r#"{"version": "1 <script>"}"#),
    ]);
    let version = |subpath| {
        open_with(repo.path(), None, subpath)
            .unwrap()
            .snapshot
            .subject()
            .version
            .clone()
    };
    assert_eq!(opened(repo.path()).snapshot.subject().id, "my-agent");
    assert_eq!(version(None).as_deref(), Some("0.3.0"));
    assert_eq!(version(Some("odd")), None);

    for tag in ["latest", "v1", "v1.9.0", "v1.10.0-rc.1", "other@7.0.0"] {
        repo.git(&["tag", tag]);
    }
    repo.git(&["tag", "--annotate", "--message=Release", "v1.10.0"]);
    assert_eq!(version(None).as_deref(), Some("v1.10.0"));
    assert_eq!(version(Some("js/bot")).as_deref(), Some("2.0.0"));
    repo.git(&["tag", "bot@2.0.1"]);
    assert_eq!(version(Some("js/bot")).as_deref(), Some("bot@2.0.1"));

    repo.git(&[
        "remote",
        "add",
        "origin",
        "https://me:origin-pw-1@example.com/acme/Robo_Bot.git",
    ]);
    let subject = open_with(repo.path(), None, Some("js/bot"))
        .unwrap()
        .snapshot
        .subject;
    assert_eq!(
        (&*subject.id, &*subject.name),
        ("robo-bot-js-bot", "Robo_Bot/js/bot")
    );
    assert_eq!(
        subject.repo_url.unwrap(),
        "https://example.com/acme/Robo_Bot"
    );
}

#[test]
fn unsupported_formats_are_named() {
    for (key, value, named) in [
        ("extensions.objectFormat", "sha256", "SHA-256"),
        ("extensions.refStorage", "reftable", "reftable"),
    ] {
        let (_home, repo) = new_repo();
        repo.commit(&[("src/a.py", CODE)]);
        repo.git(&["config", "--file=.git/config", key, value]);
        let error = open_with(repo.path(), None, None).unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
        assert!(opened(&repo.path().join("src")).warnings[0].contains(named));
    }
}
