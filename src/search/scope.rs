//! The paths that a search covers, and how words are written for a shell.

use crate::snapshot::is_within;

/// A path as the snapshot spells it: no `./`, no doubled or closing `/`, and `.` for the root.
pub fn tidy_path(path: &str) -> String {
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    if parts.is_empty() {
        ".".to_owned()
    } else {
        parts.join("/")
    }
}

/// The paths in order, without any that another covers, so that no line counts twice.
pub fn tidy_scope(paths: &[String]) -> Vec<String> {
    let mut paths: Vec<String> = paths.iter().map(|path| tidy_path(path)).collect();
    paths.sort();
    paths.dedup();
    paths
        .iter()
        .filter(|path| {
            !paths
                .iter()
                .any(|folder| folder != *path && is_within(path, folder))
        })
        .cloned()
        .collect()
}

/// Single quotes keep a pattern legible, where `shlex::try_quote` would double its backslashes.
pub(super) fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
