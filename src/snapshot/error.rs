//! Why a target could not be read. Each message names the cause and the way out.

/// No variant holds credentials.
#[derive(Debug, Clone, thiserror::Error)]
pub enum SnapshotError {
    #[error("{0}")]
    BadTarget(String),
    #[error("cannot read the git repository at {path}: {problem}")]
    Repository { path: String, problem: String },
    #[error(
        "{target} has no branch, tag or commit `{rev}`; check the spelling, and that it was pushed or fetched"
    )]
    UnknownRev { target: String, rev: String },
    #[error("{0} has no commit on its default branch; name another branch with --rev")]
    NoCommit(String),
    #[error(
        "{0} is a plain folder, which git does not track, so it has no revisions; leave out --rev"
    )]
    RevOfFolder(String),
    #[error("the content of {0} has changed since it was pinned; audit it afresh")]
    FolderChanged(String),
    #[error("the subpath `{0}` leaves the target; give a folder inside it, such as packages/agent")]
    BadSubpath(String),
    #[error("the target has no folder `{subpath}`{hint}")]
    UnknownSubpath { subpath: String, hint: String },
    #[error("{target} holds no source code to audit{hint}")]
    NoSource { target: String, hint: String },
    #[error("the target has more than {0}; audit one of its folders at a time")]
    TooBig(String),
    #[error("cannot fetch {url}: {problem}")]
    Fetch { url: String, problem: String },
    #[error(
        "cannot use the repository cache at {path}: {problem}; check its permissions and free space, or set DEPTHSCORE_CACHE to another folder"
    )]
    Cache { path: String, problem: String },
    #[error("{0}")]
    BadSetting(String),
}
