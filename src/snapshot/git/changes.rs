//! Finds what a work tree holds that its commit does not, for a warning.
//!
//! `git status` runs the repository's filters and file monitor. This compares bytes instead, and
//! what it finds never decides what is audited.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::UNIX_EPOCH;

use git2::{Index, IndexEntryExtendedFlag, ObjectType, Oid};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{GitDir, Objects};
use crate::snapshot::disk::{read_regular, read_small_text};
use crate::snapshot::folder::left_out;
use crate::snapshot::walk::{
    LIMITS, MAX_DEPTH, MAX_FILE_BYTES, MAX_PATH_BYTES, Node, Tree, is_plain_name,
};
use crate::snapshot::{MAX_IGNORE_BYTES, UnreadReason};

/// The paths under `subpath` that were changed, added or removed since `commit`.
pub fn uncommitted(
    git: &GitDir,
    objects: &Objects,
    commit: Oid,
    subpath: Option<&str>,
) -> Vec<String> {
    let Some(top) = &git.work_tree else {
        return Vec::new();
    };
    let index = git.own.join("index");
    let is_readable =
        fs::symlink_metadata(&index).is_ok_and(|file| file.is_file() && file.len() < 256 << 20);
    let mut comparison = Comparison {
        top,
        objects,
        index: is_readable.then(|| Index::open(&index).ok()).flatten(),
        ignores: vec![GitignoreBuilder::new(top).build_global().0],
        entries_left: LIMITS.entries,
        rule_bytes_left: MAX_IGNORE_BYTES,
        changed: Vec::new(),
    };
    comparison.push_ignores(top, &git.common.join("info/exclude"));
    let start = subpath.unwrap_or_default();
    let above: Vec<_> = Path::new(start).ancestors().skip(1).collect();
    for folder in above.iter().rev().map(|folder| top.join(folder)) {
        comparison.push_ignores(&folder, &folder.join(".gitignore"));
    }
    comparison.folder(start, objects.folder(commit, subpath));
    comparison.changed.sort();
    comparison.changed
}

struct Comparison<'a> {
    top: &'a Path,
    objects: &'a Objects,
    index: Option<Index>,
    /// Later ones win.
    ignores: Vec<Gitignore>,
    entries_left: usize,
    rule_bytes_left: usize,
    changed: Vec<String>,
}

impl Comparison<'_> {
    fn folder(&mut self, path: &str, tree: Option<Oid>) {
        if path.matches('/').count() + 1 >= MAX_DEPTH || path.len() >= MAX_PATH_BYTES {
            return;
        }
        let folder = self.top.join(path);
        let mut entries: BTreeMap<String, (Option<Node<Oid>>, Option<Metadata>)> = BTreeMap::new();
        for entry in tree
            .and_then(|tree| self.objects.list(&tree).ok())
            .unwrap_or_default()
        {
            entries
                .entry(String::from_utf8_lossy(&entry.name).into_owned())
                .or_default()
                .0 = Some(entry.node);
        }
        if fs::symlink_metadata(&folder).is_ok_and(|found| found.is_dir()) {
            for entry in fs::read_dir(&folder)
                .into_iter()
                .flatten()
                .flatten()
                .take(self.entries_left)
            {
                entries
                    .entry(entry.file_name().to_string_lossy().into_owned())
                    .or_default()
                    .1 = entry.metadata().ok();
            }
        }
        // This goes only where the snapshot went, and so within its limits.
        entries.retain(|name, _| {
            is_plain_name(name) && !name.contains(['\\', char::REPLACEMENT_CHARACTER])
        });
        self.push_ignores(&folder, &folder.join(".gitignore"));
        for (name, (committed, on_disk)) in entries {
            let Some(left) = self.entries_left.checked_sub(1) else {
                break;
            };
            self.entries_left = left;
            let path = if path.is_empty() {
                name
            } else {
                format!("{path}/{name}")
            };
            self.entry(path, committed, on_disk);
        }
        self.ignores.pop();
    }

    fn push_ignores(&mut self, folder: &Path, file: &Path) {
        let text = read_small_text(file).filter(|text| text.len() <= self.rule_bytes_left);
        let text = text.unwrap_or_default();
        self.rule_bytes_left -= text.len();
        let mut builder = GitignoreBuilder::new(folder);
        for line in text.lines() {
            // Git passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        (self.ignores).push(builder.build().unwrap_or_else(|_| Gitignore::empty()));
    }

    fn entry(&mut self, path: String, committed: Option<Node<Oid>>, on_disk: Option<Metadata>) {
        match (committed, on_disk) {
            (Some(Node::Folder(tree)), on_disk)
                if on_disk.as_ref().is_none_or(Metadata::is_dir) =>
            {
                self.folder(&path, Some(tree))
            }
            (Some(Node::File(blob)), on_disk) if self.is_same(&path, blob, on_disk.as_ref()) => {}
            (Some(Node::Unread(_)), _) | (None, None) => {}
            (None, Some(new)) if self.is_ignored(&path, new.is_dir()) => {}
            (None, Some(new)) if new.is_dir() => self.folder(&path, None),
            _ => self.changed.push(path),
        }
    }

    fn is_ignored(&self, path: &str, is_dir: bool) -> bool {
        let path = self.top.join(path);
        let verdict = self
            .ignores
            .iter()
            .rev()
            .map(|rules| rules.matched(&path, is_dir))
            .find(|verdict| !verdict.is_none());
        verdict.is_some_and(|verdict| verdict.is_ignore()) || (is_dir && left_out(&path).is_some())
    }

    fn is_same(&self, path: &str, blob: Oid, on_disk: Option<&Metadata>) -> bool {
        // git2 panics on a path that it cannot take for a relative one.
        let is_relative = matches!(
            Path::new(path).components().next(),
            Some(std::path::Component::Normal(_))
        );
        let indexed = self
            .index
            .as_ref()
            .filter(|_| is_relative)
            .and_then(|index| index.get_path(Path::new(path), 0));
        let indexed = indexed.filter(|entry| entry.id == blob);
        let Some(on_disk) = on_disk else {
            // A sparse checkout leaves files out on purpose.
            return indexed.is_some_and(|entry| {
                IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
            });
        };
        let modified = on_disk
            .modified()
            .ok()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let is_untouched = indexed.zip(modified).is_some_and(|(entry, modified)| {
            u64::from(entry.file_size) == on_disk.len()
                && i64::from(entry.mtime.seconds()) == modified.as_secs() as i64
                && entry.mtime.nanoseconds() == modified.subsec_nanos()
        });
        is_untouched
            || match read_regular(&self.top.join(path), MAX_FILE_BYTES) {
                Ok(content) => {
                    hashes_to(&content, blob)
                        || hashes_to(
                            String::from_utf8_lossy(&content)
                                .replace("\r\n", "\n")
                                .as_bytes(),
                            blob,
                        )
                }
                Err(reason) => reason == UnreadReason::TooLarge,
            }
    }
}

fn hashes_to(content: &[u8], blob: Oid) -> bool {
    Oid::hash_object(ObjectType::Blob, content).is_ok_and(|id| id == blob)
}
