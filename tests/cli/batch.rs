//! `batch`: its list, its state, and what it tells.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::audit::steady;
use crate::support::batch::PRICES;
use crate::support::git::Repo;
use crate::support::model::{AGENT, REQUESTS, diligent};
use crate::support::server::Server;
use crate::support::{Run, Sandbox, project_path};

impl Sandbox {
    fn offline(&self, flags: &[&str]) -> Run {
        self.run(&[&["batch", "list", "--out", "out", "--offline"], flags].concat())
    }
}

#[test]
fn bad_rows_are_named_and_the_rest_is_scored_once() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(2);
    sandbox.write("prose/README.md", "Only words.");
    sandbox.write("list", "target,subpath,name\nagent-000,,First\n./missing,,\nprose,,\nagent-001,../up,\nagent-001,,\n./agent-000/,,\n");
    let run = sandbox.batch(&server, &PRICES).exits(3);
    insta::assert_snapshot!(run.stdout);
    assert!(
        run.stderr.contains("] First: 2.5 Minimal, draft (") && !run.stderr.contains('\x1b'),
        "{}",
        run.stderr
    );
    assert_eq!(sandbox.folders(), ["agent-001", "first"]);
    assert_eq!(
        sandbox.column("/lines"),
        json!([[2, 7], [3], [4], [5], [6]])
    );
    let mut summary = sandbox.json("out/summary.json");
    summary["rows"].as_array_mut().unwrap().truncate(2);
    summary["rows"][0]["seconds"] = json!(0.0);
    insta::assert_snapshot!(steady(&serde_json::to_string_pretty(&summary).unwrap()));
    sandbox
        .run(&["verify", "out/first", "--repo", "agent-000"])
        .exits(0);

    sandbox.run(&["site", "out"]).exits(0);
    let index = sandbox.read("out/site/index.html");
    assert!(index.contains("prose") && index.contains("line 3") && !index.contains("./missing"));

    assert!(
        sandbox
            .read("out/first/scorecard.md")
            .starts_with("# Defense-in-depth score: First\n")
    );
    let before = sandbox.files_of("out/first");
    sandbox.write("prose/agent.py", AGENT);
    sandbox.write("list", "target,name\nprose,\nagent-001,\nagent-000,First\n");
    sandbox
        .batch(
            &server,
            &[
                "--jobs",
                "1",
                "--concurrency",
                "2",
                "--max-output-tokens",
                "9000",
            ],
        )
        .exits(0);
    assert_eq!(server.requests().len(), 3 * REQUESTS);
    assert_eq!(sandbox.files_of("out/first"), before);
}

#[test]
fn only_cards_are_public() {
    let sandbox = Sandbox::new();
    sandbox.agents(1);
    sandbox.offline(&[]).exits(0);
    let untracked = Repo::init(sandbox.path("out")).git(&[
        "ls-files",
        "--others",
        "--exclude-standard",
        "--exclude=.gitignore",
    ]);
    assert_eq!(
        untracked,
        "agent-000/scorecard.json\nagent-000/scorecard.md"
    );
    for file in ["batch.sqlite", "summary.json", "summary.csv"] {
        assert_eq!(
            sandbox
                .path("out")
                .join(file)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
    }
}

#[test]
fn the_summary_holds_no_formula_and_no_password() {
    let sandbox = Sandbox::new();
    sandbox.agents(1);
    sandbox.write("list", "target,name,configuration\nagent-000,=1+1,\"x;@SUM(A1) é\"\nftp://me:hunter2hunter2@127.0.0.1/a,-2,\n");
    let run = sandbox.offline(&[]).exits(3);
    let table = sandbox.read("out/summary.csv");
    assert!(
        table.starts_with("\u{feff}name,state,total,")
            && table.contains("\n'=1+1,complete,")
            && table.contains("x;'@SUM")
            && table.contains("\n'-2,failed,"),
        "{table}"
    );
    let state =
        String::from_utf8_lossy(&fs::read(sandbox.path("out/batch.sqlite")).unwrap()).into_owned();
    for text in [
        table,
        state,
        sandbox.read("out/summary.json"),
        run.stdout,
        run.stderr,
    ] {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn a_list_may_be_utf16_on_standard_input_or_lie_beside_its_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("work/agents/one/agent.py", AGENT);
    let bytes = "\u{feff}My agents\r\nTARGET;Name\r\n\r\nwork/agents/one;Één\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    let list = fs::File::open(sandbox.write("saved", bytes.collect::<Vec<_>>())).unwrap();
    let run = sandbox
        .finish(
            sandbox
                .command(&["batch", "-", "--out", "out", "--json"])
                .stdin(list),
        )
        .exits(0);
    assert_eq!(run.json()["rows"][0]["name"], "Één");

    sandbox.write("work/list", "agents/one\n");
    let run = sandbox
        .run(&["batch", "work/list", "--out", "out", "--dry-run"])
        .exits(0);
    assert!(run.stdout.contains("it is complete"), "{}", run.stdout);
}

#[test]
fn a_list_that_cannot_be_read_starts_nothing() {
    let sandbox = Sandbox::new();
    sandbox.agents(1);
    sandbox.write("empty", "# later\n");
    sandbox.write("typo.csv", "target,subpth\nagent-000,src\n");
    let errors = ["nowhere", "agent-000", "empty", "typo.csv", "book.xlsx"].map(|list| {
        sandbox
            .run(&["batch", list, "--out", "out"])
            .exits(2)
            .stderr
    });
    insta::assert_snapshot!(errors.concat());
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_dry_run_estimates_and_changes_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(3);
    let dry_run = || {
        sandbox
            .batch(
                &server,
                &[&PRICES[..], &["--dry-run", "--max-total-cost", "1"]].concat(),
            )
            .exits(0)
            .stdout
    };
    insta::assert_snapshot!(dry_run());
    assert!(!sandbox.path("out").exists() && server.requests().is_empty());

    sandbox.write("list", "agent-000\n");
    sandbox.batch(&server, &PRICES).exits(0);
    sandbox.agents(3);
    let later = dry_run();
    assert!(
        later.starts_with("keep   agent-000")
            && later.contains("and $0.1968, going by 1 complete audit"),
        "{later}"
    );
    assert_eq!(sandbox.folders(), ["agent-000"]);
}

#[test]
fn state_of_version_1_is_read_and_a_newer_one_is_refused() {
    let sandbox = Sandbox::new();
    let mut state = fs::read(project_path("fixtures/batch-state-v1.sqlite")).unwrap();
    sandbox.write("out/batch.sqlite", &state);
    insta::assert_snapshot!(
        sandbox
            .run(&["batch", "--status", "--out", "out"])
            .exits(0)
            .stdout
    );
    sandbox.agents(1);
    sandbox.offline(&[]).exits(0);

    // SQLite keeps `user_version` in bytes 60 to 63.
    state[63] = 2;
    sandbox.write("out/batch.sqlite", &state);
    assert!(
        sandbox
            .offline(&[])
            .exits(2)
            .stderr
            .contains("format version 2, and this depthscore reads up to 1; upgrade")
    );
    assert_eq!(fs::read(sandbox.path("out/batch.sqlite")).unwrap(), state);
}

#[test]
#[cfg(not(feature = "temporal"))]
fn a_build_without_temporal_says_how_to_get_it() {
    let (sandbox, server) = (Sandbox::new(), Server::start(diligent));
    sandbox.agents(1);
    let batch = ["batch", "list", "--out", "out"];
    for command in [&["worker"][..], &batch] {
        let run = sandbox
            .run(&[command, &["--temporal", &server.url()]].concat())
            .exits(2);
        assert!(run.stderr.contains("--features temporal"), "{}", run.stderr);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_store_without_temporal_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.agents(1);
    let run = sandbox.offline(&["--store", "store"]).exits(2);
    assert!(run.stderr.contains("need --temporal"), "{}", run.stderr);
}
