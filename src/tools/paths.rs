//! The paths that a model gives to a tool, and what it is told where one names nothing.

use super::page::{echo, joined, shown_path};
use crate::search::{Located, files_and_folders, locate, plain_path, rated_root, tidy_scope};
use crate::snapshot::{Snapshot, SourceFile, is_within};

/// The path that is meant, or what to say to the model.
pub fn resolve(snapshot: &Snapshot, given: &str) -> Result<String, String> {
    let fitting = match locate(snapshot, given) {
        Located::At(path) => return Ok(path),
        Located::Within(entry) => return Err(not_read(&entry.path, entry.reason)),
        Located::Unclear(fitting) => fitting,
    };
    let known = files_and_folders(snapshot);
    if let Some(odd) = known.iter().find(|known| {
        known.contains(|c: char| !c.is_ascii_graphic())
            && shown_path(known).trim_matches('"') == given.trim_matches('"')
    }) {
        return Ok((*odd).to_owned());
    }
    let list = |paths: &[&str]| joined(paths.iter().map(|path| shown_path(path)), 500);
    if !fitting.is_empty() {
        return Err(format!(
            "{} fits several paths. Name one: {}",
            echo(given),
            list(&fitting)
        ));
    }
    let path = plain_path(given);
    let mut near: Vec<&str> = known
        .into_iter()
        .filter(|known| is_near(stem(known), stem(&path)))
        .collect();
    near.sort_by_cached_key(|known| strsim::levenshtein(&echo(known), &echo(&path)));
    near.truncate(5);
    Err(match near.as_slice() {
        [] => format!(
            "There is no file or folder {}. Paths start at the repository's root; list_files shows them.",
            echo(given)
        ),
        near => format!(
            "There is no file or folder {}. Nearest: {}",
            echo(given),
            list(near)
        ),
    })
}

/// The given paths, or the rated folder if there are none.
pub fn scope(snapshot: &Snapshot, given: &[String]) -> Result<Vec<String>, String> {
    let mut paths = Vec::new();
    for path in given {
        match resolve(snapshot, path) {
            Ok(path) => paths.push(path),
            Err(_) if path.contains([',', ' ']) => {
                for part in path.split([',', ' ']).filter(|part| !part.is_empty()) {
                    paths.push(resolve(snapshot, part)?);
                }
            }
            Err(error) => return Err(error),
        }
    }
    if paths.is_empty() {
        paths.push(rated_root(snapshot));
    }
    Ok(tidy_scope(&paths))
}

pub fn files_in<'s>(snapshot: &'s Snapshot, scope: &[String]) -> Vec<&'s SourceFile> {
    (snapshot.files().iter())
        .filter(|file| scope.iter().any(|folder| is_within(file.path(), folder)))
        .collect()
}

/// The text file at a resolved path.
pub fn file<'s>(snapshot: &'s Snapshot, path: &str) -> Result<&'s SourceFile, String> {
    snapshot.file(path).ok_or_else(|| {
        match snapshot.unread().iter().find(|entry| entry.path == path) {
            Some(entry) => not_read(path, entry.reason),
            None => format!(
                "{} is a folder. Name a file in it; list_files shows them.",
                shown_path(path)
            ),
        }
    })
}

fn not_read(path: &str, reason: impl std::fmt::Display) -> String {
    format!(
        "{} was not read ({reason}), so no tool can show it.",
        shown_path(path)
    )
}

fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.')
        .map(|(stem, _)| stem)
        .filter(|stem| !stem.is_empty())
        .unwrap_or(name)
}

/// Whether one name could be a slip for the other.
pub fn is_near(a: &str, b: &str) -> bool {
    const MAX_BYTES: usize = 100;
    if a.len().max(b.len()) > MAX_BYTES {
        return false;
    }
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let (a, b) = (plain(a), plain(b));
    (b.len() >= 4 && a.contains(&b)) || strsim::normalized_damerau_levenshtein(&a, &b) >= 0.7
}
