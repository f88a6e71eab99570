//! A git repository on disk, read as data.
//!
//! Opening a repository with libgit2 obeys its configuration, which can include other files, move
//! the work tree or name a FIFO that blocks for ever. So libgit2 is given only the object store,
//! and the few other things we need (references, the format, the origin) are read as plain text.

mod changes;
pub mod library;
mod objects;
mod refs;

use std::path::{Path, PathBuf};

pub use changes::uncommitted;
pub use objects::Objects;
pub use refs::{Refs, full_id, split_rev};

use super::SnapshotError;
use super::address::Address;
use super::disk::read_small_text;
use super::walk::Tree;

#[derive(Debug, Clone)]
pub struct GitDir {
    /// Holds `HEAD` and the index.
    own: PathBuf,
    /// Holds objects, references and configuration, which linked work trees share.
    common: PathBuf,
    work_tree: Option<PathBuf>,
}

impl GitDir {
    /// The repository that an absolute `path` is, or whose work tree it lies in.
    pub fn discover(path: &Path) -> Option<Self> {
        Self::of_work_tree(path)
            .or_else(|| Self::at(path.to_owned(), None))
            .or_else(|| path.ancestors().skip(1).find_map(Self::of_work_tree))
    }

    fn of_work_tree(folder: &Path) -> Option<Self> {
        let dot_git = folder.join(".git");
        let own = match read_small_text(&dot_git) {
            Some(pointer) => folder.join(pointer.strip_prefix("gitdir:")?.trim()),
            None => dot_git,
        };
        Self::at(own, Some(folder.to_owned()))
    }

    fn at(own: PathBuf, work_tree: Option<PathBuf>) -> Option<Self> {
        let common = read_small_text(&own.join("commondir"))
            .map_or_else(|| own.clone(), |relative| own.join(relative.trim()));
        let is_repository = own.join("HEAD").is_file() && common.join("objects").is_dir();
        is_repository.then_some(Self {
            own,
            common,
            work_tree,
        })
    }

    /// The work tree, or a bare repository's own folder.
    pub fn top(&self) -> &Path {
        self.work_tree.as_ref().unwrap_or(&self.own)
    }

    /// The folders that its references and configuration are read from.
    pub fn bookkeeping(&self) -> [PathBuf; 3] {
        [
            self.own.clone(),
            self.common.clone(),
            self.common.join("refs"),
        ]
    }

    pub fn object_store(&self) -> PathBuf {
        self.common.join("objects")
    }

    pub fn has_work_tree(&self) -> bool {
        self.work_tree.is_some()
    }

    /// Where `path` lies in the work tree, unless it is the top of it.
    pub fn inner_path(&self, path: &Path) -> Option<String> {
        let relative = path.strip_prefix(self.work_tree.as_ref()?).ok()?;
        let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
        (!names.is_empty()).then(|| names.join("/"))
    }

    pub fn origin(&self) -> Option<Address> {
        let url = self.setting("remote \"origin\"", "url")?;
        Address::parse(&url).map(Address::protected).ok()
    }

    pub fn open(&self) -> Result<(Objects, Refs), SnapshotError> {
        let refuse = |problem: &str| SnapshotError::Repository {
            path: self.top().display().to_string(),
            problem: problem.into(),
        };
        let uses = |key, usual: &str| {
            self.setting("extensions", key)
                .is_some_and(|value| !value.eq_ignore_ascii_case(usual))
        };
        if uses("objectformat", "sha1") {
            return Err(refuse(
                "it names its objects by SHA-256, which is not supported; export the files with `git archive` and audit them as a plain folder",
            ));
        }
        if uses("refstorage", "files") {
            return Err(refuse(
                "it keeps its references in a reftable, which is not supported; audit a copy made with `git clone --ref-format=files`",
            ));
        }
        Ok((
            Objects::open(&self.object_store())?,
            Refs::read(&self.own, &self.common),
        ))
    }

    /// One value of the repository's `config` file, whose includes are not followed.
    fn setting(&self, section: &str, key: &str) -> Option<String> {
        let config = read_small_text(&self.common.join("config"))?;
        let mut in_section = false;
        config.lines().map(str::trim).find_map(|line| {
            if let Some((header, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                in_section = header.trim().eq_ignore_ascii_case(section);
            }
            let (name, value) = line.split_once('=').filter(|_| in_section)?;
            let value = value.split_whitespace().next()?.trim_matches('"');
            name.trim()
                .eq_ignore_ascii_case(key)
                .then(|| value.to_owned())
        })
    }
}

/// Whether the work tree around `path` has it at `HEAD`.
pub fn is_committed(path: &Path) -> bool {
    let found = || {
        let folder = path.parent()?.canonicalize().ok()?;
        let git = GitDir::discover(&folder)?;
        let (objects, refs) = git.open().ok()?;
        let head = objects.resolve(&refs, "HEAD")?;
        let tree = objects.folder(head, git.inner_path(&folder).as_deref())?;
        let name = path.file_name()?.as_encoded_bytes();
        Some(
            objects
                .list(&tree)
                .ok()?
                .iter()
                .any(|entry| entry.name == name),
        )
    };
    found().unwrap_or(false)
}
