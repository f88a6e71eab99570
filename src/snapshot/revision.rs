//! A commit that is ready to be read, wherever it came from.

use std::fs::File;

use git2::Oid;

use super::SnapshotError;
use super::address::Address;
use super::git::{Objects, Refs};

pub struct Revision {
    pub objects: Objects,
    pub refs: Refs,
    pub commit: Oid,
    /// The folder that the target itself points at.
    pub folder: Option<String>,
    pub origin: Option<Address>,
    /// Keeps a cached copy from being evicted while it is read.
    pub _lock: Option<File>,
}

/// Takes `./a/b/` and `a\b` alike. The top of the target is `None`.
pub fn clean_subpath(subpath: &str) -> Result<Option<String>, SnapshotError> {
    let names: Vec<_> = subpath
        .trim()
        .split(['/', '\\'])
        .filter(|name| !matches!(*name, "" | "."))
        .collect();
    if names.contains(&"..") {
        return Err(SnapshotError::BadSubpath(subpath.into()));
    }
    Ok((!names.is_empty()).then(|| names.join("/")))
}
