//! Finding the file that a claim means, and saying what is there when it means none.

use super::remarks::some_of;
use crate::search::{readings, tidy_path};
use crate::snapshot::{Snapshot, SourceFile, ends_in, is_within};
use crate::source::file_name;
use crate::text::clipped;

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
    let files = snapshot.files().iter();
    files.filter(|file| ends_in(file.path(), suffix)).collect()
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
    let holds_a_file = (snapshot.files().iter()).any(|file| is_within(file.path(), &tidy));
    if holds_a_file && snapshot.file(&tidy).is_none() {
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
