//! Makes git repositories with the `git` program. The same steps always give the same commits.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The modes of a tree's entries.
pub const FILE: &str = "100644";
pub const FOLDER: &str = "40000";

pub struct Repo(PathBuf);

impl Repo {
    /// A repository on branch `main` in `path`, which may hold files already.
    pub fn init(path: impl AsRef<Path>) -> Self {
        fs::create_dir_all(&path).unwrap();
        let repo = Self(path.as_ref().to_owned());
        repo.git(&["init", "--quiet", "--initial-branch=main"]);
        repo
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.0.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes these files, commits all that the work tree holds, and returns the commit's id.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        for (path, text) in files {
            self.write(path, text);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Stores an object, even one that git itself would not make, and returns its id.
    pub fn object(&self, kind: &str, content: &[u8]) -> String {
        let args = ["hash-object", "-w", "--literally", "--stdin", "-t", kind];
        self.git_with_input(&args, content)
    }

    /// Stores a tree of these modes, names and ids.
    pub fn tree(&self, entries: &[(&str, &[u8], &str)]) -> String {
        let encoded = entries.iter().flat_map(|(mode, name, id)| {
            [
                mode.as_bytes(),
                b" ",
                name,
                b"\0",
                &hex::decode(id).unwrap(),
            ]
            .concat()
        });
        self.object("tree", &encoded.collect::<Vec<_>>())
    }

    pub fn commit_tree(&self, tree: &str) {
        let commit = self.git(&["commit-tree", "-m", "Made by hand", tree]);
        self.git(&["update-ref", "HEAD", &commit]);
    }

    /// Runs git in the repository, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.git_with_input(args, b"")
    }

    #[track_caller]
    pub fn git_with_input(&self, args: &[&str], input: &[u8]) -> String {
        let mut command = git_command();
        command.args(args).current_dir(&self.0);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }
}

/// Replaces any file that is there.
pub fn make_fifo(path: &Path) {
    let _ = fs::remove_file(path);
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

/// Git with pipes for input and output, a fixed author and clock, and none of the caller's settings.
pub fn git_command() -> Command {
    let mut command = Command::new("git");
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "Test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.com")
            .env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
    }
    command
}
