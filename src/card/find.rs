//! Which entries of a folder are cards.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::{JSON_FILE, MARKDOWN_FILE};

/// In order of preference, where one card is there in several formats.
const EXTENSIONS: [&str; 3] = ["json", "md", "markdown"];
/// Files that lie among cards and are none. They are not even opened.
const OTHER_STEMS: [&str; 5] = ["private-notes", "summary", "readme", "license", "changelog"];

/// The audits' folders and cards' files in `dir`, by name, or `dir` itself if it is an audit's.
pub fn find(dir: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let cannot_open = || {
        format!(
            "cannot open the folder {}; check its path and permissions",
            dir.display()
        )
    };
    if is_audit(dir) {
        return Ok(vec![dir.canonicalize().with_context(cannot_open)?]);
    }
    let entries =
        fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(cannot_open)?;
    paths.retain(|path| !stem_of(path).starts_with(['.', '~', '#']));
    paths.sort_by_cached_key(|path| (stem_of(path), preference(path), path.clone()));
    let mut stems = HashSet::new();
    paths.retain(|path| {
        let stem = stem_of(path);
        is_audit(path)
            || (path.is_file()
                && is_named_like_a_card(path)
                && !OTHER_STEMS.contains(&stem.to_lowercase().as_str())
                && stems.insert(stem))
    });
    Ok(paths)
}

pub fn is_named_like_a_card(path: &Path) -> bool {
    preference(path).is_some()
}

fn is_audit(path: &Path) -> bool {
    [JSON_FILE, MARKDOWN_FILE]
        .iter()
        .any(|name| path.join(name).is_file())
}

fn preference(path: &Path) -> Option<usize> {
    let extension = path.extension()?;
    EXTENSIONS
        .iter()
        .position(|known| extension.eq_ignore_ascii_case(known))
}

fn stem_of(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
