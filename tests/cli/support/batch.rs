//! A list of small agents, and the batch that audits them with a scripted model.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::time::SystemTime;

use serde_json::Value;

use super::model::AGENT;
use super::server::{Received, Server};
use super::{Run, Sandbox};

/// A dollar for a million tokens, so that each scripted reply costs $0.0041.
pub const PRICES: [&str; 4] = ["--input-price", "1", "--output-price", "1"];

impl Sandbox {
    /// Makes the folders `agent-000` and so on, and `list`, which names them.
    pub fn agents(&self, count: usize) {
        let names: Vec<_> = (0..count)
            .map(|number| format!("agent-{number:03}"))
            .collect();
        for name in &names {
            self.write(&format!("{name}/agent.py"), format!("{AGENT}# {name}\n"));
        }
        self.write("list", names.join("\n"));
    }

    /// Audits `list` into `out`.
    pub fn batch_command(&self, server: &Server, flags: &[&str]) -> Command {
        let mut command =
            self.command(&["batch", "list", "--out", "out", "--base-url", &server.url()]);
        command
            .args(flags)
            .env("DEPTHSCORE_MODEL", "scripted")
            .env("DEPTHSCORE_BACKOFF", "1ms");
        command
    }

    pub fn batch(&self, server: &Server, flags: &[&str]) -> Run {
        self.finish(&mut self.batch_command(server, flags))
    }

    /// One field of every row of the summary.
    pub fn column(&self, pointer: &str) -> Value {
        let summary = self.json("out/summary.json");
        summary["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row.pointer(pointer).cloned())
            .collect()
    }

    /// The folders in `out`.
    pub fn folders(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("out"))
            .unwrap()
            .flatten()
            .filter(|entry| entry.path().is_dir());
        let mut names: Vec<_> = entries
            .map(|entry| entry.file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn files_of(&self, folder: &str) -> BTreeMap<String, (SystemTime, Vec<u8>)> {
        let files = fs::read_dir(self.path(folder)).unwrap().flatten();
        files
            .map(|file| {
                (
                    file.file_name().into_string().unwrap(),
                    (
                        file.metadata().unwrap().modified().unwrap(),
                        fs::read(file.path()).unwrap(),
                    ),
                )
            })
            .collect()
    }
}

/// The number of the agent that a request is about.
pub fn agent_of(request: &Received) -> usize {
    let mut texts = request
        .messages()
        .iter()
        .filter(|message| message["role"] == "user")
        .filter_map(|message| message["content"].as_str());
    texts
        .find_map(|text| {
            text.split("agent-")
                .skip(1)
                .find_map(|rest| rest.get(..3)?.parse().ok())
        })
        .unwrap()
}

/// An agent, a topic and a turn.
pub type Question = (usize, String, usize);

/// A card has the date on which its audit began, and midnight may come between two runs.
pub fn cards(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let date = regex::Regex::new(r"\b20\d\d-\d\d-\d\d\b").unwrap();
    let folders = sandbox.folders().into_iter();
    let paths = folders
        .flat_map(|folder| ["json", "md"].map(|form| format!("out/{folder}/scorecard.{form}")));
    paths
        .map(|path| {
            (
                path.clone(),
                date.replace_all(&sandbox.read(&path), "").into_owned(),
            )
        })
        .collect()
}
