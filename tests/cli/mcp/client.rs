//! A running `depthscore mcp`, spoken to line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::model::{closing, profile, rating};

/// Dropping it kills the server, with no chance to tidy up.
pub struct Client {
    process: Child,
    answers: BufReader<ChildStdout>,
    sandbox: String,
    pub greeting: Value,
}

impl Client {
    pub fn new(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self::named(sandbox, flags, "Test Agent")
    }

    pub fn named(sandbox: &Sandbox, flags: &[&str], name: &str) -> Self {
        let mut command = sandbox.command(&["mcp"]);
        command.args(flags).stderr(Stdio::null());
        // Neither logs nor colours may reach the protocol.
        command.envs([("DEPTHSCORE_LOG", "trace"), ("CLICOLOR_FORCE", "1")]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut client = Self {
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            sandbox: (sandbox.path("").canonicalize().unwrap().display()).to_string(),
            greeting: Value::Null,
        };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": name, "version": "1" },
        });
        client.greeting = client.request("initialize", hello)["result"].take();
        client
            .send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }).to_string());
        client
    }

    pub fn send(&mut self, line: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Fails if the next line of stdout is anything but the response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params });
        self.send(&request.to_string());
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let response: Value = serde_json::from_str(&line.replace(&self.sandbox, "[TMP]")).unwrap();
        assert_eq!(response["id"], method);
        response
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let response = self.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        );
        assert_eq!(response["result"]["isError"], is_error, "{response:#}");
        let text = &response["result"]["content"][0]["text"];
        text.as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments, false)
    }

    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, words: &str) -> String {
        let text = self.call(tool, arguments, true);
        assert!(text.contains(words), "{text}");
        text
    }

    /// Starts or resumes the audit of `repo` in `out`.
    #[track_caller]
    pub fn start(&mut self) -> String {
        self.ok("start_audit", json!({ "target": "repo", "out": "out" }))
    }

    /// Gives the profile, and rates the first `count` criteria.
    pub fn rate(&mut self, count: usize) {
        self.ok("submit_profile", profile());
        for number in 1..=count {
            self.ok("submit_rating", rating_of(&format!("C{number}")));
        }
    }

    /// From ten ratings to the card.
    pub fn conclude(&mut self) -> String {
        self.ok("submit_second_pass", json!({ "revisions": [] }));
        self.ok("submit_closing", closing());
        self.finish()
    }

    pub fn finish(&mut self) -> String {
        self.ok("finish_audit", json!({}))
    }

    pub fn hang_up(mut self) -> Option<i32> {
        drop(self.process.stdin.take());
        self.process.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn rating_of(criterion: &str) -> Value {
    let mut claim = rating();
    claim["criterion"] = json!(criterion);
    claim
}
