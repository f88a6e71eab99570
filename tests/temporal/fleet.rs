//! A list of agents, a Temporal server, a store and a scripted model, for workers and batches to meet at.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::process::{Process, eventually};
use crate::servers::Temporal;
use crate::support::batch::{Question, agent_of, cards};
use crate::support::model::{diligent, topic, turn};
use crate::support::server::{Received, Response, Server};
use crate::support::{Run, Sandbox};

/// What the scripted model charges for a reply.
pub const TOKENS_A_REPLY: u64 = 4100;

pub struct Fleet {
    pub sandbox: Sandbox,
    pub temporal: Temporal,
    pub model: Server,
    /// For the batch and all workers.
    pub variables: Vec<(&'static str, String)>,
}

/// Keeps the model from answering, so that a test knows what is in flight.
#[derive(Clone, Default)]
pub struct Hold {
    held: Arc<AtomicUsize>,
    is_released: Arc<AtomicBool>,
}

impl Hold {
    /// A diligent model that holds back some replies.
    pub fn when(&self, is_held: fn(&Received) -> bool) -> impl Fn(&Received) -> Response + use<> {
        let hold = self.clone();
        move |request| {
            if is_held(request) {
                hold.wait();
            }
            diligent(request)
        }
    }

    /// It holds back each audit's last reply.
    pub fn at_closing(&self) -> impl Fn(&Received) -> Response + use<> {
        self.when(|request| topic(request) == "closing")
    }

    pub fn wait(&self) {
        self.held.fetch_add(1, Ordering::SeqCst);
        eventually(|| self.is_released.load(Ordering::SeqCst));
    }

    #[track_caller]
    pub fn until_it_has(&self, requests: usize) {
        assert!(eventually(|| self.held.load(Ordering::SeqCst) >= requests));
    }

    pub fn release(&self) {
        self.is_released.store(true, Ordering::SeqCst);
    }
}

impl Fleet {
    pub fn new(
        agents: usize,
        script: impl Fn(&Received) -> Response + Send + Sync + 'static,
    ) -> Self {
        Self::on(Temporal::start(&[]), agents, script)
    }

    pub fn on(
        temporal: Temporal,
        agents: usize,
        script: impl Fn(&Received) -> Response + Send + Sync + 'static,
    ) -> Self {
        let sandbox = Sandbox::new();
        sandbox.agents(agents);
        let variables = vec![
            (
                "DEPTHSCORE_STORE",
                sandbox.path("store").display().to_string(),
            ),
            ("DEPTHSCORE_MODEL", "scripted".to_owned()),
            ("DEPTHSCORE_BACKOFF", "1ms".to_owned()),
        ];
        Self {
            sandbox,
            temporal,
            model: Server::start(script),
            variables,
        }
    }

    fn command(&self, args: &[&str], flags: &[&str]) -> Command {
        let mut command = self.sandbox.command(args);
        command
            .args(["--temporal", &self.temporal.address()])
            .args(flags);
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Each name has a home, a working directory and a key of its own.
    pub fn worker_command(&self, name: &str, flags: &[&str]) -> Command {
        let home = self.sandbox.path(&format!("homes/{name}"));
        fs::create_dir_all(&home).unwrap();
        let mut command = self.command(&["worker"], flags);
        command.current_dir(&home).env("HOME", &home);
        command
            .env("OPENAI_BASE_URL", self.model.url())
            .env("OPENAI_API_KEY", key_of(name));
        command
    }

    #[track_caller]
    pub fn worker(&self, name: &str, flags: &[&str]) -> Process {
        Process::start(&mut self.worker_command(name, flags)).until_it_says("Working for")
    }

    /// It has no key.
    pub fn batch_command(&self, flags: &[&str]) -> Command {
        self.command(&["batch", "list", "--out", "out"], flags)
    }

    pub fn submit(&self, flags: &[&str]) -> Process {
        Process::start(&mut self.batch_command(flags))
    }

    #[track_caller]
    pub fn batch(&self, flags: &[&str]) -> Run {
        self.submit(flags).end()
    }

    /// Runs the workflow for the first row of a run, without `batch`, and gives its result.
    pub fn execute(&self, version: u64, run: &str) -> Value {
        let input =
            json!({ "version": version, "run": run, "rows": { "start": 0, "end": 1 } }).to_string();
        let args = [
            "workflow",
            "execute",
            "--type=depthscore-batch",
            "--task-queue=depthscore",
            "--input",
            &input,
        ];
        self.temporal.ask(&args)["result"].clone()
    }

    pub fn requests_of(&self, worker: &str) -> usize {
        self.model
            .requests()
            .iter()
            .filter(|request| is_from(request, worker))
            .count()
    }

    /// What the model was asked more than once.
    pub fn repeats(&self) -> Vec<Question> {
        let mut asked = HashSet::new();
        let requests = self.model.requests().into_iter();
        let questions =
            requests.map(|request| (agent_of(&request), topic(&request), turn(&request)));
        let mut repeats: Vec<_> = questions
            .filter(|question| !asked.insert(question.clone()))
            .collect();
        repeats.sort();
        repeats
    }

    pub fn charged_tokens(&self) -> u64 {
        self.sandbox.json("out/summary.json")["charged"]["tokens"]
            .as_u64()
            .unwrap()
    }

    /// Moves `out` away, and runs the list there again without Temporal.
    #[track_caller]
    pub fn assert_cards_are_the_embedded_ones(&self) -> Run {
        let ours: BTreeMap<_, _> = cards(&self.sandbox);
        fs::rename(self.sandbox.path("out"), self.sandbox.path("remote")).unwrap();
        let run = self.sandbox.batch(&Server::start(diligent), &[]);
        assert!(!ours.is_empty());
        assert_eq!(ours, cards(&self.sandbox));
        run
    }

    /// The transcripts that a worker has on its own disk.
    pub fn scratch_of(&self, worker: &str) -> Vec<PathBuf> {
        let mut files = files_under(&self.sandbox.path(&format!("homes/{worker}")));
        files.retain(|file| file.ends_with("transcript.jsonl"));
        files
    }
}

pub fn key_of(worker: &str) -> String {
    format!("key-of-the-worker-{worker}")
}

pub fn is_from(request: &Received, worker: &str) -> bool {
    request.headers["authorization"] == format!("Bearer {}", key_of(worker))
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}
