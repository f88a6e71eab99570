//! What the user asked to have audited.

use std::fmt;
use std::path::{Path, PathBuf};

use super::SnapshotError;
use super::address::{Address, scp_parts};
use super::git::GitDir;
use super::subject::slug;
use crate::redact::redact;

/// A repository or a folder. It displays without credentials, in a form that parses again.
#[derive(Debug, Clone)]
pub struct Target {
    shown: String,
    pub(super) place: Place,
}

#[derive(Debug, Clone)]
pub(super) enum Place {
    Remote(Address),
    Local {
        /// Absolute, with links resolved.
        path: PathBuf,
        /// The repository that it is, or lies in. Whether that tracks it is found out on opening.
        repository: Option<GitDir>,
    },
}

impl Target {
    /// Looks at the disk, since a path that exists wins over `owner/name`, but not at the network.
    pub fn parse(text: &str) -> Result<Self, SnapshotError> {
        let bad = |message: String| SnapshotError::BadTarget(redact(&message).into_owned());
        if Path::new(text).exists() {
            return Self::local(text, Path::new(text));
        }
        let text = text.trim();
        if text.is_empty() {
            return Err(bad(
                "the target is empty; give a git URL, owner/name on GitHub, or a folder".into(),
            ));
        }
        if text.starts_with("file://") {
            let path = url::Url::parse(text)
                .ok()
                .and_then(|url| url.to_file_path().ok());
            return Self::local(
                text,
                &path.ok_or_else(|| {
                    bad("a file URL must name an absolute path on this machine".into())
                })?,
            );
        }
        if let Some(home) = text
            .strip_prefix("~/")
            .and_then(|rest| Some(dirs::home_dir()?.join(rest)))
        {
            return Self::local(text, &home);
        }
        let first = text.split('/').next().unwrap_or_default();
        let url = if text.contains("://") || scp_parts(text).is_some() {
            text.to_owned()
        } else if Path::new(first).exists() {
            // A mistyped folder must not turn into a stranger's repository.
            return Self::local(text, Path::new(text));
        } else if is_owner_and_name(text) {
            format!("https://github.com/{text}")
        } else if is_host(first) && text.matches('/').count() >= 2 {
            format!("https://{text}")
        } else {
            return Self::local(text, Path::new(text));
        };
        let address = Address::parse(&url).map_err(|problem| {
            bad(format!("the target is no repository's URL: {problem}; give one such as https://github.com/owner/name"))
        })?;
        Ok(Self {
            shown: address.to_string(),
            place: Place::Remote(address.protected()),
        })
    }

    fn local(text: &str, path: &Path) -> Result<Self, SnapshotError> {
        // What stands before an `@` in a path that does not exist may be a mistyped URL's password.
        let shown = text
            .rsplit_once('@')
            .filter(|(before, _)| before.contains(':'))
            .map_or(text, |(_, after)| after);
        let bad = |problem: &str| {
            SnapshotError::BadTarget(redact(&format!("{shown} {problem}")).into_owned())
        };
        let path = path.canonicalize().map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound if is_owner_and_name(text) => bad(&format!(
                "does not exist; for the repository on GitHub, write https://github.com/{text}"
            )),
            std::io::ErrorKind::NotFound => {
                bad("does not exist; give a git URL, owner/name on GitHub, or a folder")
            }
            _ => bad(&format!("cannot be read: {error}")),
        })?;
        if !path.is_dir() {
            return Err(bad(
                "is a file; give the folder that holds it, or unpack it if it is an archive",
            ));
        }
        std::fs::read_dir(&path).map_err(|error| bad(&format!("cannot be read: {error}")))?;
        let repository = GitDir::discover(&path);
        Ok(Self {
            shown: text.to_owned(),
            place: Place::Local { path, repository },
        })
    }

    /// A lowercase slug, safe as a folder's name: the subject's `id` where no subpath is given.
    pub fn name(&self) -> String {
        slug(&self.title())
    }

    /// The name as people write it.
    pub(super) fn title(&self) -> String {
        match &self.place {
            Place::Remote(address) => match address
                .link
                .as_ref()
                .filter(|link| !link.starts_with("refs/"))
                .and_then(|link| link.split_once('/'))
            {
                Some((_, folder)) => format!("{}/{folder}", address.name()),
                None => address.name(),
            },
            Place::Local { path, repository } => {
                let origin = repository
                    .as_ref()
                    .filter(|repository| repository.inner_path(path).is_none())
                    .and_then(GitDir::origin);
                origin.map_or_else(|| folder_name(path), |origin| origin.name())
            }
        }
    }

    /// Text that parses to this target from any working directory.
    pub fn location(&self) -> String {
        match &self.place {
            Place::Remote(_) => self.to_string(),
            Place::Local { path, .. } => path.display().to_string(),
        }
    }

    /// The repository on this machine that it is, or lies in.
    pub fn repository(&self) -> Option<&GitDir> {
        match &self.place {
            Place::Remote(_) => None,
            Place::Local { repository, .. } => repository.as_ref(),
        }
    }

    /// Whether an absolute path lies in the target's folder, or in the work tree around it.
    pub fn contains(&self, other: &Path) -> bool {
        match &self.place {
            Place::Remote(_) => false,
            Place::Local { path, repository } => {
                other.starts_with(repository.as_ref().map_or(path.as_path(), GitDir::top))
            }
        }
    }

    /// Equal for two ways of writing the same target.
    pub fn key(&self) -> String {
        match &self.place {
            Place::Remote(address) => match &address.link {
                Some(link) => format!("{}/tree/{link}", address.key()),
                None => address.key(),
            },
            Place::Local { path, .. } => path.display().to_string(),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

fn folder_name(path: &Path) -> String {
    let names = path.iter().rev().map(|name| name.to_string_lossy());
    let mut names = names.map(|name| name.strip_suffix(".git").unwrap_or(&name).to_owned());
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

fn is_owner_and_name(text: &str) -> bool {
    let is_word = |word: &str, marks: &str| {
        word.contains(|c: char| c.is_ascii_alphanumeric())
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    text.trim_end_matches('/')
        .split_once('/')
        .is_some_and(|(owner, name)| is_word(owner, "-_") && is_word(name, "-_."))
}

fn is_host(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(name, ending)| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && ending.len() >= 2
            && ending.chars().all(|c| c.is_ascii_alphabetic())
    })
}
