//! A repository's object store as a tree of files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{Commit, ObjectType, Odb, Oid, Repository};

use super::library;
use super::refs::{Refs, full_id, split_rev};
use crate::snapshot::disk::read_small_text;
use crate::snapshot::walk::{Blobs, Content, Entry, Limits, MAX_FILE_BYTES, Node, Tree, read_tree};
use crate::snapshot::{SnapshotError, UnreadReason};

const MAX_STORES: usize = 32;
const MAX_NESTED_TAGS: usize = 10;
const SYMLINK_MODE: i32 = 0o120_000;

pub struct Objects {
    /// Made of the store alone: it has no configuration, references or work tree.
    repository: Repository,
    path: PathBuf,
}

impl Objects {
    pub fn open(path: &Path) -> Result<Self, SnapshotError> {
        let failed = |problem: &str| SnapshotError::Repository {
            path: path.display().to_string(),
            problem: problem.into(),
        };
        if let Some(special) = special_file(path) {
            return Err(failed(&format!(
                "{} is not a regular file; remove it, or audit a fresh clone",
                special.display()
            )));
        }
        let text = path
            .to_str()
            .ok_or_else(|| failed("its path is not UTF-8; move it to one that is"))?;
        library::prepare();
        let repository = Odb::new()
            .and_then(|odb| odb.add_disk_alternate(text).map(|()| odb))
            .and_then(Repository::from_odb)
            .map_err(|error| failed(error.message()))?;
        Ok(Self {
            repository,
            path: path.to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The commit that a name, an id or its beginning stands for, with any `~N` and `^N` after it.
    pub fn resolve(&self, refs: &Refs, rev: &str) -> Option<Oid> {
        let (name, steps) = split_rev(rev);
        let id = full_id(name)
            .or_else(|| Some(refs.find(name)?.1))
            .or_else(|| {
                self.repository
                    .odb()
                    .ok()?
                    .exists_prefix(name.parse().ok()?, name.len())
                    .ok()
            })?;
        let mut commit = self.commit(id)?;
        let mut steps = steps.trim_end_matches("^{}").trim_end_matches("^{commit}");
        while let Some(rest) = steps.strip_prefix(['~', '^']) {
            let (digits, rest) = split_rev(rest);
            let count: usize = if digits.is_empty() {
                1
            } else {
                digits.parse().ok()?
            };
            let (times, parent) = if steps.starts_with('~') {
                (count, 0)
            } else {
                (count.min(1), count.saturating_sub(1))
            };
            for _ in 0..times {
                commit = self.commit(commit.parent_id(parent).ok()?)?;
            }
            steps = rest;
        }
        Some(commit.id())
    }

    pub fn tags_at(&self, refs: &Refs, commit: Oid) -> Vec<String> {
        // Any number of names can stand for one large object.
        let mut peeled = HashMap::new();
        let mut is_at_commit =
            |id| id == commit || *peeled.entry(id).or_insert_with(|| self.peel(id)) == Some(commit);
        refs.tags()
            .filter(|(_, id)| is_at_commit(*id))
            .map(|(name, _)| name.to_owned())
            .collect()
    }

    /// The tree at `path` in a commit, or its top.
    pub fn folder(&self, commit: Oid, path: Option<&str>) -> Option<Oid> {
        let top = self.commit(commit)?.tree_id();
        path.into_iter()
            .flat_map(|path| path.split('/'))
            .try_fold(top, |folder, name| {
                match self
                    .list(&folder)
                    .ok()?
                    .into_iter()
                    .find(|entry| entry.name == name.as_bytes())?
                    .node
                {
                    Node::Folder(id) => Some(id),
                    _ => None,
                }
            })
    }

    pub fn read(
        &self,
        commit: Oid,
        subpath: Option<&str>,
        limits: Limits,
    ) -> Result<Content, SnapshotError> {
        let damaged = || SnapshotError::Repository {
            path: self.path.display().to_string(),
            problem: format!(
                "the files of commit {commit} are missing or damaged; audit a fresh clone"
            ),
        };
        let top = self
            .folder(commit, None)
            .filter(|top| self.list(top).is_ok())
            .ok_or_else(damaged)?;
        let odb = self.repository.odb().map_err(|_| damaged())?;
        read_tree(self, &odb, top, subpath, limits)
    }

    fn commit(&self, id: Oid) -> Option<Commit<'_>> {
        self.repository.find_commit(self.peel(id)?).ok()
    }

    /// Follows annotated tags to a commit's id.
    fn peel(&self, mut id: Oid) -> Option<Oid> {
        let odb = self.repository.odb().ok()?;
        for _ in 0..MAX_NESTED_TAGS {
            match header_if_small(&odb, id).ok()? {
                (_, ObjectType::Commit) => return Some(id),
                (_, ObjectType::Tag) => id = self.repository.find_tag(id).ok()?.target_id(),
                _ => return None,
            }
        }
        None
    }
}

impl Tree for Objects {
    type Id = Oid;

    fn bytes_to_list(&self, folder: &Oid) -> u64 {
        let odb = self.repository.odb().ok();
        odb.and_then(|odb| header_if_small(&odb, *folder).ok())
            .map_or(0, |(size, _)| size)
    }

    fn list(&self, folder: &Oid) -> Result<Vec<Entry<Oid>>, UnreadReason> {
        header_if_small(
            &self.repository.odb().map_err(|_| UnreadReason::Missing)?,
            *folder,
        )?;
        let tree = self
            .repository
            .find_tree(*folder)
            .map_err(|_| UnreadReason::Missing)?;
        let entries = tree.iter().map(|entry| Entry {
            name: entry.name_bytes().to_vec(),
            node: match entry.kind() {
                Some(ObjectType::Tree) => Node::Folder(entry.id()),
                Some(ObjectType::Commit) => Node::Unread(UnreadReason::Submodule),
                _ if entry.filemode() == SYMLINK_MODE => Node::Unread(UnreadReason::Symlink),
                _ => Node::File(entry.id()),
            },
        });
        Ok(entries.collect())
    }
}

impl Blobs<Oid> for Odb<'_> {
    fn size(&self, file: &Oid) -> Result<u64, UnreadReason> {
        match header_if_small(self, *file)? {
            (size, ObjectType::Blob) => Ok(size),
            _ => Err(UnreadReason::Missing),
        }
    }

    fn read(&self, file: &Oid) -> Result<Vec<u8>, UnreadReason> {
        let blob = Odb::read(self, *file).map_err(|_| UnreadReason::Missing)?;
        Ok(blob.data().to_vec())
    }
}

/// Looks at the header alone, since a tiny object can inflate to gigabytes.
fn header_if_small(odb: &Odb<'_>, id: Oid) -> Result<(u64, ObjectType), UnreadReason> {
    match odb.read_header(id) {
        Ok((size, _)) if size as u64 > MAX_FILE_BYTES => Err(UnreadReason::TooLarge),
        Ok((size, kind)) => Ok((size as u64, kind)),
        Err(_) => Err(UnreadReason::Missing),
    }
}

/// A FIFO or device in the store, or in one that it borrows from: libgit2 would block on it.
fn special_file(store: &Path) -> Option<PathBuf> {
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut stores = vec![store.to_owned()];
    for _ in 0..MAX_STORES {
        let store = stores.pop()?;
        let special = entries(&store)
            .flat_map(|folder| entries(&folder.path()))
            .find(|entry| {
                !entry.file_type().is_ok_and(|kind| kind.is_file())
                    && entry
                        .path()
                        .metadata()
                        .is_ok_and(|target| !target.is_file() && !target.is_dir())
            });
        if let Some(special) = special {
            return Some(special.path());
        }
        let list = store.join("info/alternates");
        match read_small_text(&list) {
            Some(text) => stores.extend(
                text.split(['\r', '\n'])
                    .filter(|line| !line.is_empty() && !line.starts_with('#'))
                    .map(|line| store.join(line)),
            ),
            None if list.exists() => return Some(list),
            None => {}
        }
    }
    stores.pop()
}
