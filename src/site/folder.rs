//! The folder that a site is written to. Only one that carries our mark is ever changed.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use crate::store::{self, Audience, write_atomically};

const MARK_FILE: &str = ".depthscore-site";
const VERSION: u64 = 1;
const CARDS: &str = "cards";
/// Of the files that we write under [`CARDS`], and so may remove.
const EXTENSIONS: [&str; 4] = ["html", "js", "json", "svg"];

#[derive(Serialize, Deserialize)]
struct Mark {
    version: u64,
}

pub struct SiteFolder {
    root: PathBuf,
    current: Mutex<HashSet<PathBuf>>,
}

impl SiteFolder {
    /// Takes a folder that is new, empty or an earlier site.
    pub fn claim(root: &Path) -> anyhow::Result<Self> {
        let mark = store::read(&root.join(MARK_FILE), 1).ok();
        let mark = mark.and_then(|bytes| serde_json::from_slice::<Mark>(&bytes).ok());
        let is_free =
            fs::read_dir(root).map_or(!root.exists(), |mut entries| entries.next().is_none());
        ensure!(
            (is_free || mark.is_some()) && !root.join(CARDS).is_symlink(),
            "{} holds something that depthscore did not write, and is left as it is; move it, or \
             name another folder with --out",
            root.display()
        );
        ensure!(
            mark.is_none_or(|mark| mark.version <= VERSION),
            "a newer depthscore wrote {}; upgrade, or remove that folder",
            root.display()
        );
        let site = Self {
            root: root.to_owned(),
            current: Mutex::default(),
        };
        site.write(
            MARK_FILE,
            &serde_json::to_string(&Mark { version: VERSION })?,
        )?;
        Ok(site)
    }

    /// A file that would not change is left alone, which keeps rebuilds and uploads short.
    pub fn write(&self, name: &str, content: &str) -> anyhow::Result<()> {
        let path = self.root.join(name);
        if !store::holds(&path, content.as_bytes()) {
            write_atomically(&path, content.as_bytes(), Audience::Public)?;
        }
        self.current
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(path);
        Ok(())
    }

    pub fn write_of_card(&self, slug: &str, extension: &str, content: &str) -> anyhow::Result<()> {
        self.write(&format!("{CARDS}/{slug}.{extension}"), content)
    }

    /// Removes the files of cards that are gone. What a user added, such as a `CNAME`, stays.
    pub fn remove_stale(self) -> anyhow::Result<()> {
        let current = self
            .current
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        for entry in fs::read_dir(self.root.join(CARDS))
            .into_iter()
            .flatten()
            .flatten()
        {
            let path = entry.path();
            let is_ours = path
                .extension()
                .is_some_and(|found| EXTENSIONS.iter().any(|ours| found == *ours));
            if is_ours && path.is_file() && !current.contains(&path) {
                fs::remove_file(&path).with_context(|| {
                    format!(
                        "cannot remove the stale page {}; remove it by hand",
                        path.display()
                    )
                })?;
            }
        }
        Ok(())
    }
}
