//! From a target to its snapshot.

use std::path::Path;

use git2::Oid;

use super::address::Address;
use super::git::{GitDir, uncommitted};
use super::remote::{self, Cache};
use super::revision::{Revision, clean_subpath};
use super::subject::slug;
use super::substance::check_source;
use super::target::Place;
use super::version::version;
use super::walk::{Content, LIMITS};
use super::{Pin, Snapshot, SnapshotError, Subject, Target, folder, is_within};
use crate::text::{clipped, printable};

#[derive(Debug, Clone, Default)]
pub struct OpenOptions {
    /// A branch, tag or commit. For a plain folder, the digest that it must still have.
    pub rev: Option<String>,
    /// The folder to rate, from the target or from the top of its repository.
    pub subpath: Option<String>,
}

#[derive(Debug)]
pub struct Opened {
    pub snapshot: Snapshot,
    /// What the user should know about what was read.
    pub warnings: Vec<String>,
}

/// Where a target's files come from.
enum Source<'a> {
    Commit(Box<Revision>),
    Folder(&'a Path),
}

/// Reads a target into memory. It blocks on the disk and, for a remote, on the network.
pub fn open(target: &Target, options: &OpenOptions) -> Result<Opened, SnapshotError> {
    let rev = given(options.rev.as_deref());
    let asked = options
        .subpath
        .as_deref()
        .map(clean_subpath)
        .transpose()?
        .flatten();
    let mut warnings = Vec::new();
    let snapshot = match locate(target, rev, &mut warnings)? {
        Source::Commit(revision) => {
            let (subpath, beyond) = join_subpaths(revision.folder.as_deref(), asked.as_deref());
            let Revision {
                objects,
                refs,
                commit,
                origin,
                ..
            } = &*revision;
            let content = objects.read(*commit, subpath.as_deref(), LIMITS)?;
            if let Place::Local {
                repository: Some(git),
                ..
            } = &target.place
                && refs.find("HEAD").is_some_and(|(_, head)| head == *commit)
            {
                warnings.extend(changes_warning(
                    target,
                    *commit,
                    &uncommitted(git, objects, *commit, subpath.as_deref()),
                ));
            }
            let mut subject = subject(target, beyond, subpath, Pin::Commit(commit.to_string()));
            subject.repo_url = origin.as_ref().map(Address::public_url);
            assemble(subject, content, &objects.tags_at(refs, *commit))
        }
        Source::Folder(path) => {
            let (content, pin) = read_folder(target, path, rev)?;
            if let Some(subpath) = &asked
                && !content
                    .files
                    .iter()
                    .any(|file| file.path() != subpath && is_within(file.path(), subpath))
            {
                return Err(SnapshotError::UnknownSubpath {
                    subpath: subpath.clone(),
                    hint: " with text files in it; check the subpath".into(),
                });
            }
            assemble(
                subject(target, asked.as_deref(), asked.clone(), pin),
                content,
                &[],
            )
        }
    };
    check_source(target, &snapshot, &warnings)?;
    Ok(Opened { snapshot, warnings })
}

/// What `rev`, or else the default branch, stands for now. Its `hex` is a `rev` for [`open`].
pub fn resolve(target: &Target, rev: Option<&str>) -> Result<Pin, SnapshotError> {
    let rev = given(rev);
    if let Place::Remote(address) = &target.place {
        return Ok(Pin::Commit(
            remote::commit(&Cache::from_environment()?, address, rev)?.to_string(),
        ));
    }
    match locate(target, rev, &mut Vec::new())? {
        Source::Commit(revision) => Ok(Pin::Commit(revision.commit.to_string())),
        Source::Folder(path) => Ok(read_folder(target, path, rev)?.1),
    }
}

fn given(rev: Option<&str>) -> Option<&str> {
    rev.map(str::trim).filter(|rev| !rev.is_empty())
}

fn is_digest(rev: &str) -> bool {
    rev.len() == 64 && rev.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn locate<'a>(
    target: &'a Target,
    rev: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<Source<'a>, SnapshotError> {
    match &target.place {
        Place::Remote(address) => remote::revision(&Cache::from_environment()?, address, rev)
            .map(|revision| Source::Commit(revision.into())),
        Place::Local {
            path,
            repository: None,
        } => Ok(Source::Folder(path)),
        Place::Local {
            path,
            repository: Some(git),
        } => locate_in_repository(target, path, git, rev, warnings),
    }
}

fn locate_in_repository<'a>(
    target: &Target,
    path: &'a Path,
    git: &GitDir,
    rev: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<Source<'a>, SnapshotError> {
    let folder = git.inner_path(path);
    let (objects, refs) = match git.open() {
        Err(error) if folder.is_some() && rev.is_none_or(is_digest) => {
            warnings.push(format!("{target} is read as a plain folder: {error}"));
            return Ok(Source::Folder(path));
        }
        opened => opened?,
    };
    // A folder that was pinned by its content may have been committed since.
    if git.has_work_tree() && rev.is_some_and(is_digest) {
        return Ok(Source::Folder(path));
    }
    let head = objects.resolve(&refs, "HEAD");
    let commit = rev.map_or(head, |rev| objects.resolve(&refs, rev));
    let tracks_folder = |commit: Option<Oid>| {
        commit.is_some_and(|commit| objects.folder(commit, folder.as_deref()).is_some())
    };
    if folder.is_some() && !tracks_folder(commit) && !tracks_folder(head) {
        return Ok(Source::Folder(path));
    }
    match (commit, rev) {
        (Some(commit), _) => Ok(Source::Commit(Box::new(Revision {
            objects,
            refs,
            commit,
            folder,
            origin: git.origin(),
            _lock: None,
        }))),
        (None, Some(rev)) => Err(SnapshotError::UnknownRev {
            target: target.to_string(),
            rev: rev.into(),
        }),
        (None, None) if refs.find("HEAD").is_some() => Err(SnapshotError::Repository {
            path: target.to_string(),
            problem: "the commit at HEAD is missing or damaged; audit a fresh clone".into(),
        }),
        (None, None) if git.has_work_tree() => {
            warnings.push(format!(
                "{target} has no commit yet, so it is read as a plain folder"
            ));
            Ok(Source::Folder(path))
        }
        (None, None) => Err(SnapshotError::NoCommit(target.to_string())),
    }
}

fn read_folder(
    target: &Target,
    path: &Path,
    rev: Option<&str>,
) -> Result<(Content, Pin), SnapshotError> {
    if rev.is_some_and(|rev| !is_digest(rev)) {
        return Err(SnapshotError::RevOfFolder(target.to_string()));
    }
    let (content, pin) = folder::read(path)?;
    if rev.is_some_and(|digest| !digest.eq_ignore_ascii_case(pin.hex())) {
        return Err(SnapshotError::FolderChanged(target.to_string()));
    }
    Ok((content, pin))
}

/// The subpath from the top, and the part of it that goes beyond the target's own folder.
fn join_subpaths<'a>(
    folder: Option<&str>,
    asked: Option<&'a str>,
) -> (Option<String>, Option<&'a str>) {
    match (folder, asked) {
        // A card's subpath starts at the top, and comes back with the target that it was made from.
        (Some(folder), Some(asked)) if is_within(asked, folder) => (
            Some(asked.into()),
            asked
                .strip_prefix(folder)
                .and_then(|rest| rest.strip_prefix('/')),
        ),
        (Some(folder), Some(asked)) => (Some(format!("{folder}/{asked}")), Some(asked)),
        _ => (folder.or(asked).map(str::to_owned), asked),
    }
}

fn subject(target: &Target, beyond: Option<&str>, subpath: Option<String>, pin: Pin) -> Subject {
    let name = beyond.map_or_else(
        || target.title(),
        |beyond| format!("{}/{beyond}", target.title()),
    );
    Subject {
        id: slug(&name),
        name: printable(&clipped(&name, 200)).into_owned(),
        repo_url: None,
        subpath,
        pin,
        version: None,
    }
}

fn assemble(subject: Subject, content: Content, tags: &[String]) -> Snapshot {
    let mut snapshot = Snapshot::new(subject, content.files, content.unread);
    snapshot.subject.version = version(&snapshot, tags);
    snapshot
}

fn changes_warning(target: &Target, commit: Oid, changed: &[String]) -> Option<String> {
    const SHOWN: usize = 3;
    let mut examples = changed
        .iter()
        .take(SHOWN)
        .map(|path| printable(path))
        .collect::<Vec<_>>()
        .join(", ");
    if changed.len() > SHOWN {
        examples += &format!(" and {} more", changed.len() - SHOWN);
    }
    (!changed.is_empty()).then(|| format!("{target} has uncommitted changes ({examples}); they are left out, and commit {:.12} is read", commit.to_string()))
}
