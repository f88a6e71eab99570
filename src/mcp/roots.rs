//! Where the agent may read and write.
//!
//! A snapshot reaches further than its target's own folder: up to the top of the repository, and
//! along every pointer by which git finds objects. Each of those places must be under a root too.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::audit::Folder;
use crate::snapshot::{GitDir, Target};

const MAX_POINTER_BYTES: u64 = 1 << 20;

pub struct Roots {
    /// Relative paths start here.
    first: PathBuf,
    /// Absolute, with links resolved.
    all: Vec<PathBuf>,
    pub allow_remote: bool,
}

impl Roots {
    pub fn new(named: &[PathBuf], allow_remote: bool) -> anyhow::Result<Self> {
        let resolve = |root: &Path| {
            (root.canonicalize().ok().filter(|root| root.is_dir()))
                .with_context(|| format!("{} is no folder; name one with --root", root.display()))
        };
        let first = resolve(named.first().map_or(Path::new("."), PathBuf::as_path))?;
        ensure!(
            !named.is_empty() || first.parent().is_some(),
            "the working directory is the top of the file system, all of which the agent could read; name a folder with --root"
        );
        let others = named.iter().skip(1).map(|root| resolve(root));
        let all = std::iter::once(Ok(first.clone())).chain(others);
        Ok(Self {
            all: all.collect::<anyhow::Result<_>>()?,
            first,
            allow_remote,
        })
    }

    pub fn target(&self, text: &str) -> anyhow::Result<Target> {
        // One answer for what is missing and what is outside, so that it does not tell which it is.
        let unknown = || {
            let or_url = if self.allow_remote {
                ", or a git URL"
            } else {
                ""
            };
            format!(
                "the target must be a folder under {}{or_url}",
                self.listed()
            )
        };
        let joined = self.first.join(text);
        let starts_here = (Path::new(text).components().next())
            .is_some_and(|start| self.first.join(start).exists());
        let text = joined.to_str().filter(|_| starts_here).unwrap_or(text);
        let target = Target::parse(text).ok().with_context(unknown)?;
        let path = PathBuf::from(target.location());
        if !path.is_absolute() {
            ensure!(
                self.allow_remote,
                "{}; a remote repository needs a server that the user has started with --allow-remote",
                unknown()
            );
            return Ok(target);
        }
        ensure!(self.holds(&path), unknown());
        // Cards there hold counts from raw text.
        ensure!(
            !path.ancestors().any(Folder::is_ours),
            "the target is in an audit's folder, which is private; name the code itself"
        );
        // Parsed again, so that messages show the resolved path and not the agent's way to it.
        let target = Target::parse(&target.location())?;
        if let Some(repository) = target.repository() {
            self.check_repository(repository)?;
        }
        Ok(target)
    }

    /// The audit's folder, which need not exist yet.
    pub fn out(&self, text: &str) -> anyhow::Result<PathBuf> {
        let out = resolved(&self.first.join(text))
            .filter(|out| self.holds(out))
            .with_context(|| {
                let roots = self.listed();
                format!("the audit's folder must be under {roots}; name another with `out`")
            })?;
        let shown = out.display();
        ensure!(
            !out.iter().any(|name| name.eq_ignore_ascii_case(".git")),
            "{shown} is git's own; name another folder with `out`"
        );
        let is_empty = fs::read_dir(&out).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            !out.exists() || is_empty || Folder::is_ours(&out),
            "{shown} holds something other than an audit; name a new folder with `out`"
        );
        // The target may have shipped this folder, with a link where we are about to write.
        ensure!(
            links(&out, false).next().is_none(),
            "{shown} holds a symbolic link; name a new folder with `out`"
        );
        Ok(out)
    }

    fn check_repository(&self, repository: &GitDir) -> anyhow::Result<()> {
        ensure!(
            self.holds(repository.top()),
            "the target is part of a git repository that begins above the roots; the user can start the server with --root at the top of it, and `subpath` then picks the folder"
        );
        for place in repository.bookkeeping() {
            self.check_git_place(&place)?;
        }
        self.check_stores(repository.object_store())
    }

    /// An object store, the links in it, and every store that it borrows from.
    fn check_stores(&self, first: PathBuf) -> anyhow::Result<()> {
        let (mut pending, mut seen) = (vec![first], BTreeSet::new());
        while let Some(store) = pending.pop() {
            self.check_git_place(&store)?;
            if !store.canonicalize().is_ok_and(|real| seen.insert(real)) {
                continue;
            }
            links(&store, true).try_for_each(|link| self.check_git_place(&link))?;
            let list = store.join("info/alternates");
            let list = pointer(&list.canonicalize().unwrap_or(list))?.unwrap_or_default();
            let lines = list.split(['\r', '\n']);
            for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
                // libgit2 starts some relative paths at the working directory.
                pending.extend([store.join(line), PathBuf::from(line)]);
            }
        }
        Ok(())
    }

    fn check_git_place(&self, place: &Path) -> anyhow::Result<()> {
        ensure!(
            !place.exists() || self.holds(place),
            "the target keeps git data outside the roots, as a linked work tree, a submodule or a shared clone does; the user can add the main repository with --root, or make a full clone"
        );
        Ok(())
    }

    /// Whether `path`, with its links resolved, is under a root.
    fn holds(&self, path: &Path) -> bool {
        resolved(path).is_some_and(|real| self.all.iter().any(|root| real.starts_with(root)))
    }

    fn listed(&self) -> String {
        let shown: Vec<_> = self.all.iter().map(|root| root.to_string_lossy()).collect();
        shown.join(" or ")
    }
}

/// Resolves the part of `path` that exists. The rest must be plain names.
fn resolved(path: &Path) -> Option<PathBuf> {
    let existing = (path.ancestors()).find(|part| part.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    rest.components()
        .try_fold(existing.canonicalize().ok()?, |real, part| match part {
            Component::Normal(name) => Some(real.join(name)),
            _ => None,
        })
}

/// The symbolic links in a folder, as deep as an audit's folder or an object store goes.
fn links(folder: &Path, follow: bool) -> impl Iterator<Item = PathBuf> + use<> {
    ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(follow)
        .max_depth(Some(3))
        .build()
        .flatten()
        .filter(ignore::DirEntry::path_is_symlink)
        .map(ignore::DirEntry::into_path)
}

/// The text of a regular file in which git names other places.
fn pointer(path: &Path) -> anyhow::Result<Option<String>> {
    let Some(file) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) else {
        return Ok(None);
    };
    let text = (file.len() <= MAX_POINTER_BYTES).then(|| fs::read_to_string(path).ok());
    match text.flatten().filter(|text| !text.contains('\0')) {
        Some(text) => Ok(Some(text)),
        None => bail!("cannot tell where the target keeps its git data; audit a fresh clone"),
    }
}
