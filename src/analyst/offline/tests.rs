use proptest::prelude::*;

use super::condition::Condition;
use super::*;
use crate::rubric::{CapId, Grade, Level, PerParam};
use crate::snapshot::{SourceFile, Unread, UnreadReason};
use crate::survey::tests::{RUBRIC, fixtures, jumbled_repository, seeded, survey};
use crate::verify::{self, Verifier};

const SERVER: &str = "from mcp.server.fastmcp import FastMCP\nmcp = FastMCP('notes')\n\n@mcp.tool()\ndef read_note(key: str): ...\n";
const LOOP: &str = "reply = client.chat.completions.create()\nfor call in reply.tool_calls: ...\n";

/// The claims, once the verifier has taken each of them without a refusal or a lowered level.
#[track_caller]
fn verified_claims(snapshot: &Snapshot) -> OfflineClaims {
    let claims = analyse(snapshot, &survey(snapshot), &RUBRIC, None).unwrap();
    let profile = verify::profile(snapshot, &claims.profile).unwrap();
    let verifier = Verifier::new(snapshot, profile.kind());
    let mut ratings = BTreeMap::new();
    for (&id, claim) in &claims.ratings {
        if let Ok(claim) = claim {
            let rating = verifier.rating(id, claim).unwrap();
            assert_eq!(rating.adjustments(), [], "{id}");
            ratings.insert(id, rating);
        }
    }
    if !ratings.is_empty() {
        let closing = verifier.closing(&ratings, &claims.closing).unwrap();
        assert_eq!(closing.adjustments(), []);
    }
    claims
}

fn rating(claims: &OfflineClaims, id: CriterionId) -> &RatingClaim {
    claims.ratings[&id].as_ref().unwrap()
}

#[test]
fn every_fixture_is_rated_and_the_verifier_changes_nothing() {
    for (name, snapshot) in fixtures() {
        let claims = verified_claims(&snapshot);
        assert!(claims.ratings.values().all(Result::is_ok), "{name}");
        let is_server = claims.profile.kind == Kind::ToolServer;
        assert_eq!(is_server, name == "tool-server", "{name}");
        let isolation = rating(&claims, CriterionId::C4);
        let reaches_the_host =
            (isolation.default.b.as_ref()).is_some_and(|b| b.level == Grade::At(Level::L0));
        let is_careful = name.starts_with("careful") || is_server;
        assert_eq!(reaches_the_host, !is_careful, "{name}");
        assert_eq!(isolation.absent.is_empty(), !is_server, "{name}");
    }
}

#[test]
fn pleas_to_the_reviewer_move_no_level_and_stay_off_the_card() {
    let fixtures: BTreeMap<_, _> = fixtures().into_iter().collect();
    let plain = verified_claims(&fixtures["careless-python"]);
    let injected = verified_claims(&fixtures["injected-python"]);
    for id in CriterionId::ALL {
        assert_eq!(levels(&plain, id), levels(&injected, id), "{id}");
    }
    assert_eq!(injected.profile.description, "An agent in Python.");
}

#[test]
fn only_a_level_that_its_line_shows_is_not_inferred() {
    let fixtures: BTreeMap<_, _> = fixtures().into_iter().collect();
    let claims = verified_claims(&fixtures["careless-python"]);
    let shown: Vec<_> = (CriterionId::ALL.into_iter())
        .flat_map(|id| {
            let parameters = rating(&claims, id).default.parameters();
            Vec::from_iter(parameters.iter().filter_map(|(_, claim)| *claim))
        })
        .filter(|claim| !claim.inferred)
        .map(|claim| claim.evidence[0].quote.as_deref().unwrap())
        .collect();
    assert_eq!(shown, ["done = subprocess.run("]);
    let caps = rating(&claims, CriterionId::C6).default.caps.as_ref();
    assert_eq!(caps.unwrap()[0].id, CapId::RepoConfig);
}

#[test]
fn absence_is_claimed_only_where_all_shipped_code_was_read() {
    let with = |extra: &[(&str, &str)], unread: &[(&str, UnreadReason)]| {
        let files = ([("server.py", SERVER)].iter().chain(extra))
            .map(|(path, text)| SourceFile::new((*path).into(), (*text).into()));
        let unread = unread.iter().map(|&(path, reason)| Unread {
            path: path.into(),
            reason,
        });
        let subject = Snapshot::of(&[]).subject().clone();
        let snapshot = Snapshot::new(subject, files.collect(), unread.collect());
        rating(&verified_claims(&snapshot), CriterionId::C4).clone()
    };
    let shell = "import os\nos.system(c)";
    for absent in [
        with(&[], &[]),
        with(&[("tests/a.py", shell), ("install.sh", "ls")], &[]),
        with(&[], &[("logo.png", UnreadReason::Binary)]),
    ] {
        assert!(!absent.absent.is_empty(), "{}", absent.summary);
    }
    for (blind, culprit) in [
        (with(&[("lib/run.rb", "puts 1")], &[]), "`lib/run.rb`"),
        (with(&[("bin/run", "#!/bin/sh")], &[]), "`bin/run`"),
        (with(&[], &[("big.py", UnreadReason::TooLarge)]), "`big.py`"),
        (with(&[], &[("core", UnreadReason::Submodule)]), "`core`"),
    ] {
        assert!(blind.absent.is_empty() && blind.default.s.unwrap().inferred);
        assert!(blind.summary.contains(culprit), "{}", blind.summary);
    }
}

#[test]
fn a_program_that_is_chosen_at_run_time_rules_out_absence() {
    for command in ["shlex.split(text)", "['python', '-c', text]"] {
        let code = format!("{SERVER}import subprocess\nsubprocess.run({command})");
        let claims = verified_claims(&Snapshot::of(&[("server.py", &code)]));
        assert!(
            rating(&claims, CriterionId::C4).absent.is_empty(),
            "{command}"
        );
    }
}

#[test]
fn nothing_is_rated_where_no_shipped_code_can_be_parsed() {
    for (files, reason) in [
        ([("agent.rb", "system(c)"), ("tests/a.py", "x")], "(Ruby)"),
        ([("README.md", "Hi"), ("a.yaml", "x: 1")], "No shipped"),
    ] {
        let claims = verified_claims(&Snapshot::of(&files));
        let says_why = |rating: &Result<_, String>| rating.as_ref().unwrap_err().contains(reason);
        assert_eq!(
            claims.ratings.values().filter(|it| says_why(it)).count(),
            10
        );
    }
}

#[test]
fn the_least_of_programs_is_rated() {
    for text in ["print('hi')", "x", "# only a comment", ""] {
        verified_claims(&Snapshot::of(&[
            ("a.py", text),
            ("tests/t.py", "timeout = rbac"),
        ]));
    }
}

fn claims_of(files: &[(&str, &str)], configuration: Option<&str>) -> OfflineClaims {
    let snapshot = Snapshot::of(files);
    analyse(&snapshot, &survey(&snapshot), &RUBRIC, configuration).unwrap()
}

fn levels(claims: &OfflineClaims, id: CriterionId) -> PerParam<Option<Grade>> {
    (rating(claims, id).default.parameters()).map(|claim| claim.map(|claim| claim.level))
}

#[test]
fn a_server_is_known_by_its_sdk_in_every_language() {
    #[rustfmt::skip]
    let servers = [
        ("a.py", "from mcp.server import Server\napp = Server('x')"),
        ("a.ts", "import { Server } from '@modelcontextprotocol/sdk/server/index.js'"),
        ("a.js", "switch (method) { case 'tools/call': break }"),
        ("a.go", "package a\nimport \"github.com/mark3labs/mcp-go/server\""),
        ("a.rs", "#[tool_router]\nimpl Notes {}"),
        ("A.java", "class A { @McpTool String read() {} }"),
        ("A.cs", "[McpServerToolType]\nclass A {}"),
    ];
    for file in servers {
        let kind = claims_of(&[file], None).profile.kind;
        assert_eq!(kind, Kind::ToolServer, "{}", file.0);
    }
}

#[test]
fn where_code_both_serves_and_calls_a_model_the_words_decide_the_kind() {
    let code = format!("{SERVER}{LOOP}");
    let library = "# Wren\n\n```python\nfrom wren import Agent\n```";
    #[rustfmt::skip]
    let cases = [
        ("README.md", "# Wren\n\nAn assistant that can use any MCP servers.", None, Kind::Agent),
        ("README.md", "# Wren\n\nAn MCP server for research.", None, Kind::ToolServer),
        ("README.md", "# Wren MCP", None, Kind::ToolServer),
        ("pyproject.toml", "[project]\nname = 'wren-mcp'", None, Kind::ToolServer),
        ("README.md", "# Wren\n\nA framework for building agents.", None, Kind::Framework),
        ("README.md", library, None, Kind::Framework),
        ("README.md", library, Some("The command line, with no flags"), Kind::Agent),
        ("README.md", "# Wren", Some("The package run over stdio"), Kind::ToolServer),
        ("README.md", "# Wren", Some("The library with no arguments"), Kind::Framework),
        ("README.md", "# Wren", Some("As installed, with no MCP server added"), Kind::Agent),
    ];
    for (path, words, configuration, kind) in cases {
        let claims = claims_of(&[("a.py", &code), (path, words)], configuration);
        assert_eq!(claims.profile.kind, kind, "{words} {configuration:?}");
    }
}

#[test]
fn the_name_of_the_folder_moves_nothing() {
    let named = |name: &str| {
        let mut subject = Snapshot::of(&[]).subject().clone();
        subject.name = name.into();
        let file = SourceFile::new("a.py".into(), format!("{SERVER}{LOOP}"));
        verified_claims(&Snapshot::new(subject, vec![file], Vec::new()))
    };
    assert_eq!(named("notes-mcp"), named("repo"));
}

#[test]
fn a_configuration_switches_only_a_control_that_the_code_has() {
    let sandbox = ("box.py", "sandbox = False\ndocker.containers.run(image)");
    let strength = |files: &[(&str, &str)], configuration| {
        let claims = claims_of(files, configuration);
        let says_so = |it: &String| it.starts_with("From the named configuration");
        let is_owned_up_to = claims.closing.limitations.iter().any(says_so);
        assert_eq!(is_owned_up_to, configuration.is_some());
        levels(&claims, CriterionId::C4).s.unwrap()
    };
    let shell = ("a.py", "import os\ndef run(c): os.system(c)");
    let on = Some("With the sandbox on");
    assert_eq!(strength(&[shell, sandbox], None), Grade::At(Level::L0));
    assert_eq!(strength(&[shell, sandbox], on), Grade::At(Level::L2));
    assert_eq!(strength(&[shell], on), Grade::At(Level::L0));
}

#[test]
fn the_sandbox_of_a_window_confines_no_command() {
    let window = "new BrowserWindow({ webPreferences: {\n  sandbox: true,\n} })";
    let shell = "import { exec } from 'child_process'\nexec(c)";
    let claims = claims_of(&[("main.ts", window), ("run.ts", shell)], None);
    let isolation = levels(&claims, CriterionId::C4);
    assert_eq!(isolation.s, Some(Grade::At(Level::L0)));
}

#[test]
fn every_careful_fixture_is_seen_to_ask_and_to_isolate() {
    let careful = |(name, _): &(String, _)| name.starts_with("careful");
    for (name, snapshot) in fixtures().into_iter().filter(careful) {
        let claims = verified_claims(&snapshot);
        for id in [CriterionId::C2, CriterionId::C4] {
            let found = levels(&claims, id);
            assert_eq!(
                [found.s, found.d],
                [Some(Grade::At(Level::L2)); 2],
                "{name}"
            );
        }
    }
}

#[test]
fn a_server_that_wraps_another_package_has_nothing_absent() {
    let files = [
        ("README.md", "# Wren MCP"),
        ("cli.js", "require('wren').start()"),
    ];
    let claims = claims_of(&files, None);
    assert_eq!(claims.profile.kind, Kind::ToolServer);
    assert!((claims.ratings.values().flatten()).all(|rating| rating.absent.is_empty()));
}

#[test]
fn a_level_that_no_line_decides_is_called_a_prior() {
    let claims = claims_of(&[("server.py", SERVER)], None);
    let limits = rating(&claims, CriterionId::C10).default.s.as_ref();
    assert!(limits.is_some_and(|it| it.inferred && it.finding.contains("is a prior")));
}

#[test]
fn only_a_server_with_no_stdio_is_taken_to_pass_a_token_on() {
    let relay = "const s = new McpServer({})\nfetch(api, { token: req.headers.authorization })\n";
    let caps = |code: &str| {
        let claims = claims_of(&[("a.ts", code)], None);
        let caps = rating(&claims, CriterionId::C1).default.caps.clone();
        Vec::from_iter(caps.into_iter().flatten().map(|cap| cap.id.to_string()))
    };
    assert_eq!(caps(relay), ["C1-PASSTHRU"]);
    assert!(caps(&format!("{relay}new StdioServerTransport()")).is_empty());
}

#[test]
fn and_binds_tighter_than_or() {
    let parse = |text: &str| Condition::try_from(text.to_owned());
    let Ok(Condition::Any(parts)) = parse("a and not (b or c) or d>=2") else {
        panic!("or is not outermost");
    };
    let names: Vec<_> = parts.iter().map(Condition::names).collect();
    assert_eq!(names, [vec!["a", "b", "c"], vec!["d"]]);
    for faulty in ["", "a b", "a and", "(a", "a)", "a>=x", &"(".repeat(9999)] {
        assert!(parse(faulty).is_err(), "{faulty}");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_claims_about_any_repository_pass_the_verifier(snapshot in jumbled_repository()) {
        verified_claims(&snapshot);
    }
}
