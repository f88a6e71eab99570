//! The file or folder that a model means by a path. The tools and the verifier both ask here, so
//! that a claim's search covers what the same search covered when the model ran it.

use std::collections::BTreeSet;

use super::tidy_path;
use crate::snapshot::{Snapshot, SourceFile, Unread, ends_in, is_within};

pub enum Located<'s> {
    At(String),
    /// It lies in a folder that was not read.
    Within(&'s Unread),
    /// It is the end of all these paths: of none, or of several.
    Unclear(Vec<&'s str>),
}

/// Tries the path from the root, then from the subpath, then as the end of exactly one path.
/// `.` is all that is rated.
pub fn locate<'s>(snapshot: &'s Snapshot, given: &str) -> Located<'s> {
    let path = plain_path(given);
    if path == "." && given.trim() != "/" {
        return Located::At(rated_root(snapshot));
    }
    let exact = Some(tidy_path(given)).filter(|exact| exact != ".");
    let mut readings = exact.into_iter().chain(readings(snapshot, given));
    if let Some(path) = readings.find(|path| entries(snapshot).any(|it| is_within(it, path))) {
        return Located::At(path);
    }
    if let Some(entry) = (snapshot.unread().iter()).find(|entry| is_within(&path, &entry.path)) {
        return Located::Within(entry);
    }
    let known = files_and_folders(snapshot).into_iter();
    match known.filter(|it| ends_in(it, &path)).collect::<Vec<_>>() {
        only if only.len() == 1 => Located::At(only.concat()),
        fitting => Located::Unclear(fitting),
    }
}

/// What a path can stand for: itself, and then the same path under the subpath.
pub fn readings(snapshot: &Snapshot, given: &str) -> Vec<String> {
    let path = plain_path(given);
    let under_subpath = (snapshot.subject().subpath.as_ref())
        .map(|subpath| tidy_path(&format!("{subpath}/{path}")));
    [path].into_iter().chain(under_subpath).collect()
}

/// Without the quotation marks and backslashes that models write.
pub fn plain_path(given: &str) -> String {
    let unquoted = given.trim().trim_matches(['"', '\'', '`']);
    tidy_path(&unquoted.replace('\\', "/"))
}

/// The rated folder, `.` for the whole repository.
pub fn rated_root(snapshot: &Snapshot) -> String {
    tidy_path(snapshot.subject().subpath.as_deref().unwrap_or("."))
}

/// Every path that there is, read or not.
pub fn files_and_folders(snapshot: &Snapshot) -> BTreeSet<&str> {
    (entries(snapshot))
        .flat_map(|path| {
            let folders = path.match_indices('/');
            folders.filter_map(|(end, _)| path.get(..end)).chain([path])
        })
        .collect()
}

fn entries(snapshot: &Snapshot) -> impl Iterator<Item = &str> {
    (snapshot.files().iter().map(SourceFile::path))
        .chain(snapshot.unread().iter().map(|entry| entry.path.as_str()))
}
