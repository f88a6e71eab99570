//! Calls as models make them, well and badly.

use super::*;
use crate::snapshot::{Subject, Unread, UnreadReason};

/// A package of a monorepo, rated alone.
fn project() -> Toolbox {
    let files = [
        (
            "bot/README.md",
            "# Bot\nIt has a sandbox.\n## Setup\nRun it.\n# Licence\n",
        ),
        (
            "bot/core/agent.py",
            "from lib.shell import run\nfrom .guard import check_path\n\nclass Agent:\n    def step(self):\n        # no sandbox\n        return run(sandbox=False)\n",
        ),
        (
            "bot/core/guard.py",
            "def check_path(path):\n    return True\n\ndef step():\n    pass\n",
        ),
        (
            "bot/core/guard_test.py",
            "def test_it():\n    check_path('sandbox')\n",
        ),
        ("bot/tests/agent.py", "def step():\n    sandbox = 1\n"),
        ("lib/shell.py", "def run(sandbox):\n    pass\n"),
    ];
    let subject = Subject {
        subpath: Some("bot".into()),
        ..Snapshot::of(&[]).subject().clone()
    };
    let files = files.map(|(path, text)| SourceFile::new(path.into(), text.into()));
    let unread = Unread {
        path: "bot/helper".into(),
        reason: UnreadReason::Submodule,
    };
    Toolbox::new(Arc::new(Snapshot::new(subject, files.into(), vec![unread])))
}

#[test]
fn exploring() {
    insta::assert_snapshot!(transcript(
        &project(),
        &[
            (Tool::ListFiles, json!({})),
            (
                Tool::ListFiles,
                json!({"path": "/", "globs": ["*.py", "!guard*"]})
            ),
            (Tool::Search, json!({"pattern": "sandbox"})),
            (
                Tool::Search,
                json!({"pattern": "sandbox", "include_comments": true, "include_tests": true, "context": 1})
            ),
            (
                Tool::Search,
                json!({"pattern": "sandbox", "paths": ["tests", "lib"]})
            ),
            (Tool::Search, json!({"pattern": "seccomp\\|landlock"})),
            (Tool::FindReferences, json!({"symbol": "check_path"})),
            (Tool::FindReferences, json!({"symbol": "shell.run"})),
            (
                Tool::FindReferences,
                json!({"symbol": "run", "paths": "lib"})
            ),
            (Tool::ReadRange, json!({"symbol": "step"})),
            (
                Tool::ReadRange,
                json!({"path": "core/guard.py", "symbol": "Agent"})
            ),
            (
                Tool::ReadRange,
                json!({"path": "core/agent.py", "lines": "1,6-99"})
            ),
            (
                Tool::ReadRange,
                json!({"path": "README.md", "symbol": "Setup"})
            ),
            (Tool::Outline, json!({"path": "core"})),
            (Tool::Outline, json!({"path": "README.md"})),
        ],
    ));
}

#[test]
fn errors_say_how_to_mend_the_call() {
    insta::assert_snapshot!(transcript(
        &project(),
        &[
            (Tool::Search, json!({})),
            (Tool::Search, json!([1])),
            (Tool::Search, json!({"pattern": "run("})),
            (Tool::Search, json!({"pattern": "a", "context": "some"})),
            (Tool::Search, json!({"pattern": "a", "globs": "*.rb"})),
            (
                Tool::Search,
                json!({"pattern": "Agent", "exclude": "x", "offset": 9})
            ),
            (Tool::ReadRange, json!({})),
            (Tool::ReadRange, json!({"path": "core/gaurd.py"})),
            (Tool::ReadRange, json!({"path": "agent.py"})),
            (Tool::ReadRange, json!({"path": "core"})),
            (Tool::ReadRange, json!({"path": "../outside.txt"})),
            (Tool::ReadRange, json!({"path": "bot/helper/main.py"})),
            (Tool::ReadRange, json!({"path": "guard.py", "lines": "9-2"})),
            (
                Tool::ReadRange,
                json!({"path": "guard.py", "lines": "90-99"})
            ),
            (Tool::ReadRange, json!({"symbol": "checkPaths"})),
            (Tool::FindReferences, json!({"symbol": "a|b"})),
            (Tool::ListDefaults, json!({"pattern": "("})),
            (Tool::ListFiles, json!({"globs": "[a"})),
        ],
    ));
}

#[test]
fn sloppy_arguments_mean_the_same() {
    let toolbox = project();
    let same = |tool, exact: Value, sloppy: &[Value]| {
        let expected = toolbox.call(tool, &exact).unwrap();
        for arguments in sloppy {
            assert_eq!(
                toolbox.call(tool, arguments).as_ref(),
                Ok(&expected),
                "{arguments}"
            );
        }
    };
    same(
        Tool::ReadRange,
        json!({"path": "bot/core/guard.py", "lines": "1-2"}),
        &[
            json!({"file": "./bot/core/guard.py", "start_line": "1", "end_line": 2.0, "symbol": null}),
            json!({"file_path": "core\\guard.py", "offset": 0, "limit": 2}),
            json!({"path": "/bot/core/guard.py", "lines": [1, 2], "symbol": ""}),
            json!({"path": ["guard.py"], "lines": "L1-L2"}),
            json!({"path": "core/guard.py:1-2"}),
            json!({"path": "core/guard.py::check_path"}),
            json!({"name": "def guard.check_path()"}),
            json!(r#"{"symbol": "check_path"}"#),
        ],
    );
    same(
        Tool::Search,
        json!({"pattern": "RUN", "paths": ["core", "lib"], "ignore_case": true, "context": 1}),
        &[
            json!({"search": "RUN", "paths": "core, lib/", "ignore_case": "True", "context": "1", "globs": null}),
            json!({"query": "RUN", "path": "[\"./lib\", \"core\"]", "-i": 1, "-C": 1}),
        ],
    );
    same(
        Tool::ListFiles,
        json!({}),
        &[Value::Null, json!(""), json!({"path": "."})],
    );
}
