//! What the tests share: a home of their own for the binary, and files to run it on.

pub mod audit;
pub mod batch;
pub mod browser;
pub mod cards;
pub mod git;
pub mod git_server;
pub mod keys;
pub mod model;
pub mod review;
pub mod server;
pub mod since;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A temporary working directory and home, so that no test sees the user's settings or cache.
pub struct Sandbox {
    folder: TempDir,
    is_capped: bool,
}

/// A finished run, with the sandbox's path replaced by `[TMP]` in its output.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            is_capped: false,
        }
    }

    /// One in which the binary has a gigabyte of memory, and is killed if it hangs or spins.
    pub fn capped() -> Self {
        Self {
            is_capped: true,
            ..Self::new()
        }
    }

    /// Puts a FIFO in place of a file.
    pub fn fifo(&self, relative: &str) {
        git::make_fifo(&self.path(relative));
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Copies a folder of this project.
    pub fn copy(&self, from: &str, to: &str) {
        for entry in fs::read_dir(project_path(from))
            .unwrap()
            .map(Result::unwrap)
        {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                self.copy(&format!("{from}/{name}"), &format!("{to}/{name}"));
            } else {
                self.write(&format!("{to}/{name}"), fs::read(entry.path()).unwrap());
            }
        }
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn json(&self, relative: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// The binary, with nothing of the caller's environment but `PATH`.
    pub fn command(&self, args: &[&str]) -> Command {
        let binary = env!("CARGO_BIN_EXE_depthscore");
        let mut command = Command::new(if self.is_capped { "sh" } else { binary });
        if self.is_capped {
            let script = r#"ulimit -d 1048576 && exec timeout --signal=KILL 300 "$@""#;
            command.args(["-c", script, "sh", binary]);
        }
        command
            .args(args)
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.path("home"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.finish(&mut self.command(args))
    }

    pub fn finish(&self, command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes).replace(self.folder.path().to_str().unwrap(), "[TMP]")
        };
        Run {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A path in this project, such as `fixtures/careless-python`.
pub fn project_path(relative: &str) -> String {
    format!("{}/{relative}", env!("CARGO_MANIFEST_DIR"))
}

/// A path under the folder that an environment variable names. Ignored tests fail without it.
#[track_caller]
pub fn external(variable: &str, relative: &str) -> PathBuf {
    let root =
        std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}, as .ci/run does"));
    let path = Path::new(&root).join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}
