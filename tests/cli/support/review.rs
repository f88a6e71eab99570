//! A draft, a running `depthscore review`, and the requests that its page would make.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::Sandbox;
use super::model::diligent;
use super::server::{Received, Response, Server};

impl Sandbox {
    /// `out` holds a finished audit of `repo`, with L1 throughout and a total of 2.5.
    pub fn with_draft() -> Self {
        Self::audited_by(diligent, 0)
    }

    pub fn audited_by(
        model: impl Fn(&Received) -> Response + Send + Sync + 'static,
        exit: i32,
    ) -> Self {
        let sandbox = Self::new();
        sandbox.agent_repo();
        sandbox.audit(&Server::start(model), &[]).exits(exit);
        sandbox
    }

    pub fn card(&self) -> Value {
        self.json("out/scorecard.json")["card"].take()
    }

    /// Both published files, as one text.
    pub fn published(&self) -> String {
        self.read("out/scorecard.json") + &self.read("out/scorecard.md")
    }

    #[track_caller]
    pub fn replace_in(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} lacks {old}");
        self.write(relative, text.replacen(old, new, 1));
    }

    pub fn review(&self, args: &[&str]) -> Review {
        let mut command = self.command(&["review"]);
        let mut process = command
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut address = String::new();
        BufReader::new(process.stdout.take().unwrap())
            .read_line(&mut address)
            .unwrap();
        assert!(address.starts_with("http://127.0.0.1:"), "{address:?}");
        Review {
            process,
            address: address.trim().to_owned(),
            runtime: Runtime::new().unwrap(),
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
        }
    }
}

/// Dropping it kills the server, with no chance to tidy up.
pub struct Review {
    process: Child,
    pub address: String,
    runtime: Runtime,
    client: reqwest::Client,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Review {
    /// `path` is taken from the printed address, as a link would be. A body makes it a POST.
    pub fn send(&self, path: &str, headers: &[(&str, &str)], body: Option<&Value>) -> Answer {
        let url = url::Url::parse(&self.address).unwrap().join(path).unwrap();
        let mut request = match body {
            Some(body) => self.client.post(url).json(body),
            None => self.client.get(url),
        };
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Answer {
                status,
                headers,
                text: response.text().await.unwrap(),
            }
        })
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send(path, &[], None).done()
    }

    pub fn audit(&self) -> Value {
        self.get("audits/audit")
    }

    /// The queue's entry for an item.
    pub fn entry(&self, item: &str) -> Value {
        let queue = self.audit()["queue"].take();
        queue
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["id"] == item)
            .unwrap()
            .clone()
    }

    /// A change to the card as it is now.
    pub fn change(&self, item: &str, action: Value) -> Value {
        json!({ "revision": self.audit()["revision"], "item": item, "action": action })
    }

    pub fn act(&self, item: &str, action: Value) -> Answer {
        self.send("audits/audit", &[], Some(&self.change(item, action)))
    }

    pub fn edit(&self, edit: Value) -> Answer {
        self.act(
            "C1",
            json!({ "type": "edit", "reviewer": "Ada", "edit": edit }),
        )
    }

    pub fn set_level(&self, item: &str, level: &str, reason: &str) -> Answer {
        self.edit(json!({
            "type": "level", "item": item, "level": level, "inferred": false, "reason": reason,
            "finding": self.entry(item)["texts"][0][1], "gap": "Nothing checks the command.",
        }))
    }

    pub fn undo(&self) -> Answer {
        self.act("C1", json!({ "type": "undo" }))
    }
}

impl Answer {
    #[track_caller]
    pub fn done(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn refused(self, status: u16, words: &str) {
        assert!(
            self.status == status && self.text.contains(words),
            "{}: {:.600}",
            self.status,
            self.text
        );
    }
}

impl Drop for Review {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
