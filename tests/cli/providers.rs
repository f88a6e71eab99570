//! What real "OpenAI-compatible" servers do, played by a scripted one to the real HTTP client.

mod failures;
mod replies;
mod wording;

use serde_json::Value;

use crate::doctor::doctor;
use crate::support::Sandbox;
use crate::support::server::{Received, Response, Server};

/// What `doctor --json` made of a server, and what the server was sent.
struct Exchange {
    report: Value,
    stderr: String,
    requests: Vec<Received>,
}

fn exchange(
    variables: &[(&str, &str)],
    script: impl Fn(&Received) -> Response + Send + Sync + 'static,
) -> Exchange {
    let server = Server::start(script);
    let url = server.url();
    let defaults = [("DEPTHSCORE_MODEL", "m"), ("OPENAI_BASE_URL", &url)];
    let run = doctor(
        &Sandbox::new(),
        &["--json"],
        &[&defaults, variables].concat(),
    );
    let report = run.json();
    let run = run.exits(i32::from(report["ok"] != true));
    Exchange {
        report,
        stderr: run.stderr,
        requests: server.requests(),
    }
}

impl Exchange {
    #[track_caller]
    fn succeeds(self) -> Self {
        assert_eq!(self.report["ok"], true, "{}", self.stderr);
        self
    }

    fn last_body(&self) -> &Value {
        &self.requests.last().unwrap().body
    }
}
