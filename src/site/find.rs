//! Which files of a folder are cards.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::card::{JSON_FILE, MARKDOWN_FILE};
use crate::snapshot::slug;

/// In order of preference, where one card is there in several formats.
const EXTENSIONS: [&str; 3] = ["json", "md", "markdown"];
/// Files that lie among cards and are none. They are not even opened.
const OTHER_STEMS: [&str; 5] = ["private-notes", "summary", "readme", "license", "changelog"];

pub struct Found {
    /// An audit's folder or a card's file.
    pub path: PathBuf,
    /// The path's last part. The rest of it is nothing to publish.
    pub name: String,
    /// Names the card's files in the site.
    pub slug: String,
}

pub fn cards(dir: &Path) -> anyhow::Result<Vec<Found>> {
    ensure!(
        !dir.is_file(),
        "{} is a file; name its folder, or use `depthscore render --format html` for one page",
        dir.display()
    );
    let cannot_open = || {
        format!(
            "cannot open the folder {}; check its path and permissions",
            dir.display()
        )
    };
    let paths = if is_audit(dir) {
        vec![dir.canonicalize().with_context(cannot_open)?]
    } else {
        let entries =
            fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        cards_among(entries.with_context(cannot_open)?)
    };
    let mut taken = HashSet::new();
    let found = paths.into_iter().map(|path| {
        let plain = slug(&if path.is_dir() {
            name_of(&path)
        } else {
            stem_of(&path)
        });
        let mut slug = plain.clone();
        let mut number = 1;
        while !taken.insert(slug.clone()) {
            number += 1;
            slug = format!("{plain}-{number}");
        }
        Found {
            name: name_of(&path),
            path,
            slug,
        }
    });
    Ok(found.collect())
}

fn cards_among(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.retain(|path| !name_of(path).starts_with(['.', '~', '#']));
    paths.sort_by_cached_key(|path| (stem_of(path), preference(path), path.clone()));
    let mut stems = HashSet::new();
    paths.retain(|path| {
        let stem = stem_of(path);
        is_audit(path)
            || (path.is_file()
                && preference(path).is_some()
                && !OTHER_STEMS.contains(&stem.to_lowercase().as_str())
                && stems.insert(stem))
    });
    paths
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

fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn stem_of(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
