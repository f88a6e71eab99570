//! One commit of a repository, held in memory as text.
//!
//! Every later stage reads a [`Snapshot`] and never the disk, so nothing of the target is checked
//! out or run, and a path outside it cannot even be named.

mod address;
mod decode;
mod disk;
mod error;
mod file;
mod folder;
mod git;
mod open;
mod remote;
mod revision;
mod subject;
mod substance;
mod target;
#[cfg(test)]
mod tests;
mod version;
mod walk;

pub use error::SnapshotError;
pub use file::{SourceFile, View};
pub use git::{GitDir, is_committed};
pub use open::{OpenOptions, Opened, open, resolve};
pub use revision::clean_subpath;
pub use subject::{Pin, Subject, slug};
pub use target::Target;
#[cfg(test)]
pub use tests::shown_address;

/// Of all a target's ignore files. Compiled, their rules take hundreds of times as much.
pub const MAX_IGNORE_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub struct Snapshot {
    subject: Subject,
    files: Vec<SourceFile>,
    unread: Vec<Unread>,
}

/// An entry of the tree whose content is not in the snapshot.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unread {
    pub path: String,
    pub reason: UnreadReason,
}

/// It displays as on a card.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum UnreadReason {
    #[strum(serialize = "too large")]
    TooLarge,
    #[strum(serialize = "binary")]
    Binary,
    #[strum(serialize = "symbolic link")]
    Symlink,
    #[strum(serialize = "submodule")]
    Submodule,
    #[strum(serialize = "Git LFS pointer")]
    LfsPointer,
    #[strum(serialize = "missing or unreadable")]
    Missing,
    #[strum(serialize = "installed dependencies")]
    Dependencies,
    #[strum(serialize = "depthscore's own output")]
    OwnOutput,
    #[strum(serialize = "a tool's cache")]
    ToolCache,
    #[strum(serialize = "not a regular file")]
    Special,
    #[strum(serialize = "unsafe name")]
    OddName,
    #[strum(serialize = "path too long")]
    TooDeep,
    #[strum(serialize = "too far outside the subpath")]
    FarFromSubpath,
}

impl Snapshot {
    pub fn new(subject: Subject, mut files: Vec<SourceFile>, mut unread: Vec<Unread>) -> Self {
        files.sort_by(|a, b| a.path().cmp(b.path()));
        unread.sort_by(|a, b| a.path.cmp(&b.path));
        Self {
            subject,
            files,
            unread,
        }
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Every text file by path, also outside the subpath: rated code may call code there.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The text files under the subpath, which are the ones being rated.
    pub fn rated_files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().filter(|file| self.is_rated(file.path()))
    }

    pub fn is_rated(&self, path: &str) -> bool {
        self.subject
            .subpath
            .as_deref()
            .is_none_or(|subpath| is_within(path, subpath))
    }

    /// A rated file's path from the subpath. Any other path comes back as it is.
    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        (self.subject.subpath.as_deref())
            .and_then(|subpath| {
                path.strip_prefix(subpath.trim_end_matches('/'))?
                    .strip_prefix('/')
            })
            .unwrap_or(path)
    }

    pub fn file(&self, path: &str) -> Option<&SourceFile> {
        let index = self
            .files
            .binary_search_by(|file| file.path().cmp(path))
            .ok()?;
        self.files.get(index)
    }

    pub fn unread(&self) -> &[Unread] {
        &self.unread
    }

    /// A snapshot of the given paths and texts.
    #[cfg(test)]
    pub fn of(files: &[(&str, &str)]) -> Self {
        let subject = Subject {
            id: "sample".into(),
            name: "sample".into(),
            repo_url: None,
            subpath: None,
            pin: Pin::Commit("0".repeat(40)),
            version: None,
        };
        let files = files
            .iter()
            .map(|(path, text)| SourceFile::new((*path).into(), (*text).into()))
            .collect();
        Self::new(subject, files, Vec::new())
    }
}

/// Whether `path` is `folder` itself or lies under it. The root is `.` or empty.
pub fn is_within(path: &str, folder: &str) -> bool {
    let folder = folder.trim_end_matches('/');
    matches!(folder, "" | ".")
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether `path` is `ending`, or ends in these whole parts.
pub fn ends_in(path: &str, ending: &str) -> bool {
    (path.strip_suffix(ending)).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}
