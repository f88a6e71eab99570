//! The cards of a folder, each with a name of its own in the site.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use crate::card;
use crate::snapshot::slug;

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
    let paths = card::find(dir)?;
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
