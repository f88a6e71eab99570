mod addresses;
mod folders;
#[path = "../../../tests/cli/support/git.rs"]
mod git;
mod hostile;
mod repositories;

use std::path::Path;

use tempfile::TempDir;

use self::git::{Repo, make_fifo};
use super::*;

const CODE: &str = "print('hello')\n";

/// How a remote would be shown, found without having its credentials masked for other tests.
pub fn shown_address(text: &str) -> Option<String> {
    Some(address::Address::parse(text.trim()).ok()?.to_string())
}

fn new_repo() -> (TempDir, Repo) {
    let home = TempDir::new().unwrap();
    let repo = Repo::init(home.path().join("My Agent"));
    (home, repo)
}

fn target(path: &Path) -> Target {
    Target::parse(path.to_str().unwrap()).unwrap()
}

fn open_with(
    path: &Path,
    rev: Option<&str>,
    subpath: Option<&str>,
) -> Result<Opened, SnapshotError> {
    let options = OpenOptions {
        rev: rev.map(Into::into),
        subpath: subpath.map(Into::into),
    };
    open(&target(path), &options)
}

fn opened(path: &Path) -> Opened {
    open_with(path, None, None).unwrap()
}

fn paths(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.files().iter().map(SourceFile::path).collect()
}

fn unread(snapshot: &Snapshot) -> Vec<(&str, UnreadReason)> {
    snapshot
        .unread()
        .iter()
        .map(|entry| (&*entry.path, entry.reason))
        .collect()
}
