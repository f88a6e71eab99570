//! Finding the file that a claim means, and saying what is there when it means none.

use std::collections::BTreeSet;

use super::remarks::some_of;
use crate::search::tidy_path;
use crate::snapshot::{Snapshot, SourceFile, is_within};
use crate::text::clipped;

/// What a path can stand for: itself, and then the same path under the subpath.
pub fn readings(snapshot: &Snapshot, path: &str) -> Vec<String> {
    let path = tidy_path(&path.trim().trim_matches('`').replace('\\', "/"));
    let under_subpath = (snapshot.subject().subpath.as_ref())
        .map(|subpath| tidy_path(&format!("{subpath}/{path}")));
    [path].into_iter().chain(under_subpath).collect()
}

/// The files that a cited path can mean, the likeliest first. The quote then decides.
pub fn candidates<'s>(snapshot: &'s Snapshot, path: &str) -> Vec<&'s SourceFile> {
    let readings = readings(snapshot, path);
    let exact: Vec<_> = (snapshot.file(path).into_iter())
        .chain(readings.iter().filter_map(|path| snapshot.file(path)))
        .collect();
    match readings.first().map(|path| ending_in(snapshot, path)) {
        Some(unique) if exact.is_empty() && unique.len() == 1 => unique,
        _ => exact,
    }
}

/// The files whose paths end in these whole parts.
pub fn ending_in<'s>(snapshot: &'s Snapshot, suffix: &str) -> Vec<&'s SourceFile> {
    let ends_so = |file: &&SourceFile| {
        (file.path().strip_suffix(suffix))
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    snapshot.files().iter().filter(ends_so).collect()
}

/// The file or folder that a search's path means, as the search tool would read it: `.` is all
/// that is rated, and a path's ending will do if it fits only one. Any other comes back as it is.
pub fn searched(snapshot: &Snapshot, named: &str) -> String {
    let mut readings = readings(snapshot, named);
    readings.retain(|reading| reading != "." || snapshot.subject().subpath.is_none());
    if let Some(path) = readings.into_iter().find(|path| exists(snapshot, path)) {
        return path;
    }
    let ending = format!("/{}/", tidy_path(named));
    let fitting: BTreeSet<String> = (snapshot.files().iter())
        .filter_map(|file| {
            Some(
                format!("{}/", file.path())
                    .split_once(&ending)?
                    .0
                    .to_owned()
                    + &ending,
            )
        })
        .collect();
    match Vec::from_iter(fitting).as_slice() {
        [only] => tidy_path(only),
        _ => named.to_owned(),
    }
}

fn exists(snapshot: &Snapshot, path: &str) -> bool {
    (snapshot.files().iter()).any(|file| is_within(file.path(), path))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Why a path names no text file of the snapshot.
pub fn why_missing(snapshot: &Snapshot, path: &str) -> String {
    let shown = clipped(path, 200);
    let tidy = tidy_path(path);
    let unread = snapshot.unread();
    if let Some(entry) = unread.iter().find(|entry| is_within(&tidy, &entry.path)) {
        return format!(
            "{shown} was not read ({}), so it cannot be cited",
            entry.reason
        );
    }
    if snapshot.file(&tidy).is_none() && exists(snapshot, &tidy) {
        return format!("{shown} is a folder, not a file");
    }
    match near(snapshot, &tidy).as_slice() {
        [] => format!("there is no file {shown}"),
        near => format!("there is no file {shown}; the nearest: {}", some_of(near)),
    }
}

/// Files of the same name, or else of a similar one.
fn near<'s>(snapshot: &'s Snapshot, path: &str) -> Vec<&'s str> {
    const LONGEST_NAME: usize = 255;
    let name = file_name(path);
    let mut files = ending_in(snapshot, name);
    if files.is_empty() && name.len() <= LONGEST_NAME {
        let names: Vec<&str> = (snapshot.files().iter())
            .map(|file| file_name(file.path()))
            .collect();
        let closest = similar::get_close_matches(name, &names, 1, 0.8);
        files = (closest.first()).map_or_else(Vec::new, |name| ending_in(snapshot, name));
    }
    let shared_parts = |other: &str| {
        other
            .split('/')
            .filter(|part| path.split('/').any(|own| own == *part))
            .count()
    };
    files.sort_by_key(|file| std::cmp::Reverse(shared_parts(file.path())));
    files.into_iter().map(SourceFile::path).collect()
}
