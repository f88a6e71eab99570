//! The folder where fetched repositories are kept.
//!
//! Each remote has a shelf, and each fetch puts a copy of its own on it: one commit, or the whole
//! history. A copy is fetched under a temporary name, renamed once it is whole, and never changed,
//! so a killed fetch cannot damage anything.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use git2::Oid;
use tempfile::TempDir;

use crate::snapshot::SnapshotError;
use crate::snapshot::address::Address;
use crate::snapshot::git::{Objects, Refs};
use crate::snapshot::subject::slug;
use crate::store::{Audience, write_atomically};
use crate::text::digest;

/// Another layout would get another folder.
const LAYOUT: &str = "repositories-v1";
const DEFAULT_MAX_BYTES: u64 = 10 << 30;
const UNFINISHED: &str = "unfinished-";
const LOCK: &str = "lock";
const REFS: &str = "refs";
/// An empty file in a copy, touched at each use.
const USED: &str = "used";

pub struct Cache {
    root: PathBuf,
    max_bytes: u64,
}

/// One remote's part of the cache, which no other thread or process touches while this lives.
pub struct Shelf {
    path: PathBuf,
    lock: File,
}

impl Cache {
    pub fn new(folder: &Path, max_bytes: u64) -> Self {
        Self {
            root: folder.join(LAYOUT),
            max_bytes,
        }
    }

    pub fn from_environment() -> Result<Self, SnapshotError> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let folder = variable("DEPTHSCORE_CACHE")
            .and_then(|folder| std::path::absolute(folder).ok())
            .or_else(|| Some(dirs::cache_dir()?.join("depthscore")))
            .ok_or_else(|| {
                SnapshotError::BadSetting(
                    "there is no home folder to cache repositories in; set DEPTHSCORE_CACHE".into(),
                )
            })?;
        let max_bytes = variable("DEPTHSCORE_CACHE_SIZE")
            .map_or(Some(DEFAULT_MAX_BYTES), |size| parse_size(size.to_str()?));
        let max_bytes = max_bytes.ok_or_else(|| {
            SnapshotError::BadSetting(
                "DEPTHSCORE_CACHE_SIZE is no size; write it like 500MB or 20GB".into(),
            )
        })?;
        Ok(Self::new(&folder, max_bytes))
    }

    /// Waits for whoever is using this remote. The system lets go of a dead process's lock.
    pub(super) fn lock(&self, address: &Address) -> Result<Shelf, SnapshotError> {
        let path = self.root.join(format!(
            "{}-{:.16}",
            slug(&address.name()),
            digest([address.key()])
        ));
        let mut folders = fs::DirBuilder::new();
        // It may come to hold private repositories.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        let lock = folders
            .recursive(true)
            .create(&path)
            .and_then(|()| lock_file(&path))
            .and_then(|lock| {
                if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                    tracing::info!("waiting for another audit that is fetching {address}");
                }
                lock.lock().map(|()| lock)
            });
        let shelf = Shelf {
            lock: lock.map_err(|error| unusable(&path, &error))?,
            path,
        };
        for unfinished in folders_in(&shelf.path).filter(|copy| is_unfinished(copy)) {
            discard(&unfinished);
        }
        Ok(shelf)
    }

    /// Removes the copies used longest ago until the rest fit, but none that is being read.
    pub(super) fn evict(&self, held: &Shelf, in_use: &Path) {
        let mut copies: Vec<_> = folders_in(&self.root)
            .flat_map(|shelf| folders_in(&shelf))
            .map(|copy| (last_use(&copy), size_of(&copy), copy))
            .collect();
        copies.sort();
        let mut total: u64 = copies.iter().map(|(_, size, _)| size).sum();
        for (_, size, copy) in copies {
            if total <= self.max_bytes {
                break;
            }
            let Some(shelf) = copy.parent().filter(|_| !in_use.starts_with(&copy)) else {
                continue;
            };
            let lock = lock_file(shelf).ok().filter(|lock| lock.try_lock().is_ok());
            if shelf == held.path || lock.is_some() {
                discard(&copy);
                total -= size;
                if folders_in(shelf).next().is_none() {
                    let _ = fs::remove_file(shelf.join(REFS));
                }
            }
        }
    }
}

impl Shelf {
    /// The references that the server listed last time.
    pub fn refs(&self) -> Refs {
        Refs::read_packed(&self.path.join(REFS))
    }

    pub fn save_refs(&self, refs: &Refs) -> Result<(), SnapshotError> {
        write_atomically(
            &self.path.join(REFS),
            refs.packed().as_bytes(),
            Audience::Private,
        )
        .map_err(|error| unusable(&self.path, error.root_cause()))
    }

    /// A copy that holds `rev`, and its commit.
    pub fn find(&self, refs: &Refs, rev: &str) -> Option<(Objects, Oid)> {
        folders_in(&self.path)
            .filter(|copy| !is_unfinished(copy))
            .find_map(|copy| {
                let objects = Objects::open(&copy.join("objects")).ok()?;
                let commit = objects.resolve(refs, rev)?;
                // At worst, the copy is evicted early.
                let _ = File::create(copy.join(USED))
                    .and_then(|used| used.set_modified(SystemTime::now()));
                Some((objects, commit))
            })
    }

    /// An empty folder to fetch into, which is removed unless it is kept.
    pub fn stage(&self) -> Result<TempDir, SnapshotError> {
        TempDir::with_prefix_in(UNFINISHED, &self.path)
            .map_err(|error| unusable(&self.path, &error))
    }

    pub fn keep(&self, staging: TempDir, name: &str) -> Result<(), SnapshotError> {
        let copy = self.path.join(name);
        discard(&copy);
        // After a power cut, half a pack would pass for a repository with missing files.
        #[cfg(unix)]
        for pack in files_in(&staging.path().join("objects")) {
            File::open(pack.path())
                .and_then(|file| file.sync_all())
                .map_err(|error| unusable(&self.path, &error))?;
        }
        fs::rename(staging.path(), copy).map_err(|error| unusable(&self.path, &error))
    }

    pub fn into_lock(self) -> File {
        self.lock
    }
}

pub(super) fn unusable(path: &Path, problem: &dyn std::error::Error) -> SnapshotError {
    SnapshotError::Cache {
        path: path.display().to_string(),
        problem: problem.to_string(),
    }
}

/// It is never removed: two processes could then each lock a file of that name.
fn lock_file(shelf: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(shelf.join(LOCK))
}

fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

fn files_in(folder: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
        .flatten();
    entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
}

fn is_unfinished(copy: &Path) -> bool {
    copy.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(UNFINISHED.as_bytes()))
}

/// Renames first, so that a kill midway leaves nothing that looks whole. What stays goes next time.
fn discard(copy: &Path) {
    let doomed = copy.with_file_name(format!("{UNFINISHED}{}", fastrand::u64(..)));
    let _ = fs::rename(copy, &doomed).and_then(|()| fs::remove_dir_all(doomed));
}

fn last_use(copy: &Path) -> Option<SystemTime> {
    fs::metadata(copy.join(USED))
        .and_then(|used| used.modified())
        .ok()
}

fn size_of(copy: &Path) -> u64 {
    files_in(copy)
        .filter_map(|file| file.metadata().ok())
        .map(|file| file.len())
        .sum()
}

/// `500MB`, `1.5 GiB` or `20g`, all in powers of 1,024. A bare number is too easily misread, but for 0.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(
        text.find(|c: char| c.is_ascii_alphabetic())
            .unwrap_or(text.len()),
    );
    let number: f64 = number.trim().parse().ok().filter(|number| *number >= 0.0)?;
    let power = match unit.trim_end_matches(['i', 'b']) {
        "" if unit == "b" || number == 0.0 => 0,
        "k" => 1,
        "m" => 2,
        "g" => 3,
        "t" => 4,
        _ => return None,
    };
    Some((number * 1024f64.powi(power)) as u64)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_need_a_unit() {
        let parsed = ["500MB", "1.5 GiB", "20g", "0", "500", "-1GB", "lots"].map(parse_size);
        assert_eq!(
            parsed,
            [
                Some(500 << 20),
                Some(3 << 29),
                Some(20 << 30),
                Some(0),
                None,
                None,
                None
            ]
        );
    }
}
