//! Reads a tree of files, from git or from disk, within the limits that `docs/limits.md` states.
//!
//! A few kilobytes of git objects can describe billions of files, so entries are counted as they
//! are listed, and their sizes added up, before any content is read.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::decode::decode;
use super::{SnapshotError, SourceFile, Unread, UnreadReason};
use crate::text::{clipped, is_deceptive, printable};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_FILE_LINES: u64 = 1_000_000;
pub const MAX_DEPTH: usize = 100;
pub const MAX_PATH_BYTES: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub entries: usize,
    /// Of the objects that list folders, which cost time even if they hold no valid entry.
    pub listing_bytes: u64,
    pub text_bytes: u64,
    /// A search keeps a number for each line that matches.
    pub lines: u64,
    /// Binaries are dropped once read, so they cost time but no memory.
    pub read_bytes: u64,
    /// What lies outside the subpath is only context: past these it is listed, not refused.
    pub context_entries: usize,
    pub context_bytes: u64,
}

pub const LIMITS: Limits = Limits {
    entries: 300_000,
    listing_bytes: 256 << 20,
    text_bytes: 1 << 30,
    lines: 50_000_000,
    read_bytes: 8 << 30,
    context_entries: 20_000,
    context_bytes: 128 << 20,
};

pub trait Tree {
    /// What it takes to find a file or folder again.
    type Id: Send + Sync;

    /// How much [`Self::list`] would have to unpack.
    fn bytes_to_list(&self, _folder: &Self::Id) -> u64 {
        0
    }

    /// A folder's entries, in the same order on every machine.
    fn list(&self, folder: &Self::Id) -> Result<Vec<Entry<Self::Id>>, UnreadReason>;
}

/// Apart from [`Tree`], because content is read on many threads.
pub trait Blobs<Id>: Sync {
    /// The size of a file that may be read.
    fn size(&self, file: &Id) -> Result<u64, UnreadReason>;
    /// Only for a file that has a size.
    fn read(&self, file: &Id) -> Result<Vec<u8>, UnreadReason>;
}

pub struct Entry<Id> {
    pub name: Vec<u8>,
    pub node: Node<Id>,
}

pub enum Node<Id> {
    File(Id),
    Folder(Id),
    Unread(UnreadReason),
}

pub struct Content {
    pub files: Vec<SourceFile>,
    pub unread: Vec<Unread>,
}

type Placed<Id> = (String, Node<Id>);

/// Everything under `subpath`, then as much of the rest as the limits allow, nearest first.
pub fn read_tree<T: Tree>(
    tree: &T,
    blobs: &impl Blobs<T::Id>,
    root: T::Id,
    subpath: Option<&str>,
    limits: Limits,
) -> Result<Content, SnapshotError> {
    let mut walk = Walk {
        tree,
        limits,
        entries: 0,
        listing_bytes: 0,
        files: Vec::new(),
        unread: Vec::new(),
    };
    let mut context = Vec::new();
    let mut rated = (String::new(), Node::Folder(root));
    for name in subpath.into_iter().flat_map(|subpath| subpath.split('/')) {
        let mut siblings = walk.children(rated);
        walk.check_entries()?;
        let found = siblings.iter().position(|(path, node)| {
            matches!(node, Node::Folder(_)) && path.rsplit('/').next() == Some(name)
        });
        let Some(index) = found else {
            return Err(unknown_subpath(subpath.unwrap_or(name), name, &siblings));
        };
        rated = siblings.remove(index);
        context.extend(in_visiting_order(siblings));
    }
    walk.rated(rated)?;
    walk.context(context, blobs);
    walk.read(blobs)
}

struct Walk<'a, T: Tree> {
    tree: &'a T,
    limits: Limits,
    entries: usize,
    listing_bytes: u64,
    files: Vec<(String, T::Id)>,
    unread: Vec<Unread>,
}

impl<T: Tree> Walk<'_, T> {
    fn rated(&mut self, folder: Placed<T::Id>) -> Result<(), SnapshotError> {
        let mut stack = vec![folder];
        while let Some(next) = stack.pop() {
            stack.extend(self.children(next));
            self.check_entries()?;
        }
        Ok(())
    }

    fn context(&mut self, mut stack: Vec<Placed<T::Id>>, blobs: &impl Blobs<T::Id>) {
        let listed_before = self.entries;
        let (mut visited, mut bytes) = (0, 0);
        while let Some((path, node)) = stack.pop() {
            visited += 1;
            if visited > self.limits.context_entries
                || bytes > self.limits.context_bytes
                || self.entries - listed_before > self.limits.entries
                || self.listing_bytes > self.limits.listing_bytes
            {
                self.unread.push(Unread {
                    path,
                    reason: UnreadReason::FarFromSubpath,
                });
                continue;
            }
            if let Node::File(id) = &node {
                bytes += blobs.size(id).unwrap_or(0);
            }
            stack.extend(in_visiting_order(self.children((path, node))));
        }
    }

    /// Takes note of a file or an unread entry, or lists a folder.
    fn children(&mut self, (path, node): Placed<T::Id>) -> Vec<Placed<T::Id>> {
        let listed = match node {
            Node::File(id) => {
                self.files.push((path, id));
                return Vec::new();
            }
            Node::Folder(id) => {
                self.listing_bytes += self.tree.bytes_to_list(&id);
                self.tree.list(&id)
            }
            Node::Unread(reason) => Err(reason),
        };
        match listed {
            Ok(entries) => {
                self.entries += entries.len();
                entries
                    .into_iter()
                    .map(|entry| place(&path, entry))
                    .collect()
            }
            Err(reason) => {
                let path = if path.is_empty() { ".".into() } else { path };
                self.unread.push(Unread { path, reason });
                Vec::new()
            }
        }
    }

    fn check_entries(&self) -> Result<(), SnapshotError> {
        let Limits {
            entries,
            listing_bytes,
            ..
        } = self.limits;
        if self.entries > entries {
            return Err(SnapshotError::TooBig(format!(
                "{entries} files and folders"
            )));
        }
        check_bytes(self.listing_bytes, listing_bytes, "lists of files")
    }

    fn read(self, blobs: &impl Blobs<T::Id>) -> Result<Content, SnapshotError> {
        let (limits, mut unread) = (self.limits, self.unread);
        let sizes: Vec<_> = (self.files.par_iter())
            .map(|(_, id)| blobs.size(id))
            .collect();
        check_bytes(sizes.iter().flatten().sum(), limits.read_bytes, "files")?;

        let (all_text, all_lines) = (AtomicU64::new(0), AtomicU64::new(0));
        let add = |sum: &AtomicU64, more: u64| sum.fetch_add(more, Relaxed) + more;
        let admit = |text: String| {
            let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
            if lines > MAX_FILE_LINES {
                return Ok(Err(UnreadReason::TooLarge));
            }
            check_bytes(add(&all_text, text.len() as u64), limits.text_bytes, "text")?;
            if add(&all_lines, lines) > limits.lines {
                return Err(SnapshotError::TooBig(format!("{} lines", limits.lines)));
            }
            Ok(Ok(text))
        };
        let read: Vec<_> = (self.files.into_par_iter().zip(sizes))
            .map(
                |((path, id), size)| match size.and_then(|_| blobs.read(&id)).and_then(decode) {
                    Ok(text) => Ok((path, admit(text)?)),
                    Err(reason) => Ok((path, Err(reason))),
                },
            )
            .collect::<Result<_, SnapshotError>>()?;
        let mut files = Vec::with_capacity(read.len());
        for (path, text) in read {
            match text {
                Ok(text) => files.push(SourceFile::new(path, text)),
                Err(reason) => unread.push(Unread { path, reason }),
            }
        }
        Ok(Content { files, unread })
    }
}

fn check_bytes(bytes: u64, limit: u64, what: &str) -> Result<(), SnapshotError> {
    if bytes > limit {
        return Err(SnapshotError::TooBig(format!(
            "{} MB of {what}",
            limit >> 20
        )));
    }
    Ok(())
}

/// For a stack: a folder's own files come off it first, then its folders by name.
fn in_visiting_order<Id>(mut entries: Vec<Placed<Id>>) -> Vec<Placed<Id>> {
    entries.sort_by_key(|(_, node)| matches!(node, Node::Folder(_)));
    entries.reverse();
    entries
}

/// Gives an entry its path. One whose name could not be cited faithfully is left unread.
fn place<Id>(folder: &str, entry: Entry<Id>) -> Placed<Id> {
    let join = |name: &str| match folder {
        "" => name.to_owned(),
        _ => format!("{folder}/{name}"),
    };
    let unread = |reason| {
        let name = String::from_utf8_lossy(&entry.name);
        let shown = match &*name {
            "" | "." | ".." => format!("\"{name}\""),
            _ => printable(&clipped(&name, 100)).replace('/', "\\/"),
        };
        (join(&shown), Node::Unread(reason))
    };
    if folder.len() + entry.name.len() >= MAX_PATH_BYTES
        || folder.matches('/').count() + 2 > MAX_DEPTH
    {
        return unread(UnreadReason::TooDeep);
    }
    match std::str::from_utf8(&entry.name) {
        Ok(name) if is_plain_name(name) => (join(name), entry.node),
        _ => unread(UnreadReason::OddName),
    }
}

pub fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | ".." | ".git") && !name.contains(|c| c == '/' || is_deceptive(c))
}

fn unknown_subpath<Id>(subpath: &str, name: &str, siblings: &[Placed<Id>]) -> SnapshotError {
    let same_name = siblings
        .iter()
        .find(|(path, _)| path.rsplit('/').next() == Some(name));
    let folders: Vec<_> = siblings
        .iter()
        .filter(|(_, node)| matches!(node, Node::Folder(_)))
        .map(|(path, _)| path.as_str())
        .collect();
    let hint = match same_name {
        Some((path, Node::Unread(reason))) => {
            format!(": {path} is not read ({reason}); audit it as a target of its own")
        }
        Some((path, _)) => format!(": {path} is a file; name the folder that holds it"),
        None if folders.is_empty() => "; check the subpath".into(),
        None => format!("; it has {}", clipped(&folders.join(", "), 300)),
    };
    SnapshotError::UnknownSubpath {
        subpath: subpath.into(),
        hint,
    }
}
