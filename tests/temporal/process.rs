//! A program in the background, whose output goes to files.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::Run;

/// Only there so that a test that hangs also fails.
const PATIENCE: Duration = Duration::from_secs(240);

pub struct Process {
    child: Child,
    output: TempDir,
}

/// Whether it came true before all patience was gone.
pub fn eventually(mut is_true: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !is_true() {
        if began.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep(Duration::from_millis(100));
    }
    true
}

impl Process {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let output = TempDir::new().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let started = command
            .stdin(Stdio::null())
            .stdout(file("stdout"))
            .stderr(file("stderr"))
            .spawn();
        let program = command.get_program();
        let child = started.unwrap_or_else(|error| {
            panic!("cannot run {program:?}; put it on PATH, as .ci/run does: {error}")
        });
        Self { child, output }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }

    pub fn stderr(&self) -> String {
        self.read("stderr")
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn until_it_says(mut self, words: &str) -> Self {
        eventually(|| self.has_ended() || self.stderr().contains(words));
        assert!(
            self.stderr().contains(words),
            "no {words:?} in:\n{}",
            self.stderr()
        );
        self
    }

    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &script])
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    pub fn end(mut self) -> Run {
        assert!(
            eventually(|| self.has_ended()),
            "it hangs:\n{}",
            self.stderr()
        );
        Run {
            code: self.child.wait().unwrap().code().unwrap_or(-1),
            stdout: self.read("stdout"),
            stderr: self.stderr(),
        }
    }
}

/// With SIGKILL.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            let said = self.stderr();
            let lines: Vec<_> = said.lines().collect();
            eprintln!(
                "-- process {}:\n{}",
                self.child.id(),
                lines[lines.len().saturating_sub(15)..].join("\n")
            );
        }
    }
}

impl Run {
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words) || self.stdout.contains(words),
            "no {words:?} in {self:#?}"
        );
        self
    }
}
