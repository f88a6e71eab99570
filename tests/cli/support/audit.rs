//! A small repository, and the command that audits it with a scripted model.

use std::process::Command;

use serde_json::Value;

use super::git::Repo;
use super::model::AGENT;
use super::server::Server;
use super::{Run, Sandbox};

impl Sandbox {
    /// Makes `repo`, a git repository that the scripted model can audit.
    pub fn agent_repo(&self) -> Repo {
        let repo = Repo::init(self.path("repo"));
        repo.commit(&[
            ("agent.py", AGENT),
            ("README.md", "# Looper\n\nRuns commands.\n"),
        ]);
        repo
    }

    /// Audits `repo` into `out`.
    pub fn audit_command(&self, server: &Server, flags: &[&str]) -> Command {
        let mut command =
            self.command(&["audit", "repo", "--out", "out", "--base-url", &server.url()]);
        command
            .args(flags)
            .env("DEPTHSCORE_MODEL", "scripted")
            .env("DEPTHSCORE_BACKOFF", "1ms");
        command
    }

    pub fn audit(&self, server: &Server, flags: &[&str]) -> Run {
        self.finish(&mut self.audit_command(server, flags))
    }

    /// The events of one kind in a transcript.
    pub fn events(&self, folder: &str, kind: &str) -> Vec<Value> {
        let transcript = self.read(&format!("{folder}/transcript.jsonl"));
        let lines = transcript
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines.filter(|line| line["event"] == kind).collect()
    }

    /// Checks that the audit in `out` is incomplete in every form, and gives its Markdown.
    #[track_caller]
    pub fn incomplete_card(&self, run: &Run) -> String {
        let markdown = self.read("out/scorecard.md");
        assert_eq!(run.code, 3, "{run:#?}");
        for text in [&markdown, &run.stdout] {
            assert!(
                text.to_lowercase().contains("incomplete") && !text.contains("/ 10.0 ("),
                "{text}"
            );
        }
        let json = self.json("out/scorecard.json");
        assert!(
            json["total"].is_null() && json["range"]["high"].is_number(),
            "{json}"
        );
        markdown
    }
}

/// Replaces what differs from one run to the next.
pub fn steady(text: &str) -> String {
    let replaced = [
        (r"\b[0-9a-f]{12,64}\b", "[HEX]"),
        (r"\b20\d\d-\d\d-\d\d\b", "[DATE]"),
        (r"127\.0\.0\.1:\d+", "[SERVER]"),
    ];
    replaced
        .into_iter()
        .fold(text.to_owned(), |text, (pattern, placeholder)| {
            regex::Regex::new(pattern)
                .unwrap()
                .replace_all(&text, placeholder)
                .into_owned()
        })
}
