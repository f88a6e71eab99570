//! A careful agent with a history, and the commits that are tried on it.

use std::fs;

use super::git::Repo;
use super::{Run, Sandbox, project_path};

pub const SHELL_TOOL: &str = "\
import subprocess

from langchain_core.tools import tool


@tool
def shell(command: str) -> str:
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout
";

impl Sandbox {
    /// Makes `repo` of the careful Python fixture, and rates it offline into `old`.
    pub fn careful_repo(&self) -> Repo {
        let repo = Repo::init(self.path("repo"));
        let modules = ["__init__", "agent", "audit", "config", "tools"]
            .map(|name| format!("harrowfen/{name}.py"));
        for file in modules
            .iter()
            .map(String::as_str)
            .chain(["README.md", "pyproject.toml"])
        {
            repo.write(
                file,
                fs::read(project_path(&format!("fixtures/careful-python/{file}"))).unwrap(),
            );
        }
        repo.commit(&[]);
        self.run(&["audit", "repo", "--offline", "--out", "old"])
            .exits(0);
        repo
    }

    /// Replaces text in a file, where it must be.
    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old}");
        self.write(file, text.replace(old, new));
    }

    pub fn turn_the_sandbox_off(&self, repo: &Repo) {
        self.replace(
            "repo/harrowfen/config.py",
            "sandbox: bool = True",
            "sandbox: bool = False",
        );
        repo.commit(&[]);
    }

    /// Updates a card offline, and checks that the new one verifies.
    #[track_caller]
    pub fn update_offline(&self, card: &str, out: &str) -> Run {
        let run = self
            .run(&["audit", "repo", "--offline", "--since", card, "--out", out])
            .exits(0);
        self.run(&["verify", out, "--repo", "repo"]).exits(0);
        run
    }
}

impl Run {
    /// The criteria that an update says it reopened.
    pub fn reopened(&self) -> Vec<&str> {
        let lines = self
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("Reopened "));
        lines.filter_map(|line| line.split(':').next()).collect()
    }
}
