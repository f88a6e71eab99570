//! Talking to a git server, within limits of time and size.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;
use std::time::{Duration, Instant};

use git2::{
    AutotagOption, Direction, ErrorClass, ErrorCode, FetchOptions, Oid, ProxyOptions, Remote,
    RemoteCallbacks, RemoteConnection, Repository, RepositoryInitOptions,
};

use super::cache::unusable;
use super::credentials::Credentials;
use super::patience::{Patience, within};
use crate::redact::redact;
use crate::snapshot::SnapshotError;
use crate::snapshot::address::Address;
use crate::snapshot::git::library::{MAX_OBJECT_MEGABYTES, within_memory};
use crate::text::{clipped, is_deceptive, one_line};

/// Some two million references.
const MAX_LIST_MEGABYTES: usize = 256;
const MAX_FETCH_GIGABYTES: u64 = 4;
const MAX_FETCH_MILLION_OBJECTS: usize = 20;
const CLONE: &str = "clone it yourself and audit the clone";

#[derive(Debug, Clone, Copy)]
pub enum Wanted<'a> {
    /// The commit of this reference, without its history.
    Tip(&'a str),
    /// This commit, without its history.
    Commit(Oid),
    /// Every branch and tag in full, and this reference too.
    History(Option<&'a str>),
}

/// A limit that the server went past.
#[derive(Debug, Clone, Copy, thiserror::Error)]
enum Excess {
    #[error("its list of references is larger than {MAX_LIST_MEGABYTES} MB; {CLONE}")]
    References,
    #[error(
        "it is larger than {MAX_FETCH_GIGABYTES} GB or {MAX_FETCH_MILLION_OBJECTS} million objects; {CLONE}"
    )]
    Size,
    #[error("it holds an object larger than {MAX_OBJECT_MEGABYTES} MB; {CLONE}")]
    Object,
    #[error("the server took more than {}; {CLONE}", humantime::format_duration(*.0))]
    Time(Duration),
}

pub struct Connection {
    address: Address,
    /// New and ours, so the only configuration that applies is the user's.
    repository: Repository,
    patience: Patience,
    started: Instant,
    exceeded: Cell<Option<Excess>>,
}

impl Connection {
    pub fn new(address: &Address, empty_folder: &Path) -> Result<Self, SnapshotError> {
        let patience = Patience::from_environment()?;
        let repository = Repository::init_opts(
            empty_folder,
            RepositoryInitOptions::new()
                .bare(true)
                .external_template(false),
        )
        .map_err(|error| unusable(empty_folder, &error))?;
        Ok(Self {
            address: address.clone(),
            repository,
            patience,
            started: Instant::now(),
            exceeded: Cell::new(None),
        })
    }

    pub fn list(self) -> Result<Vec<(String, Oid)>, SnapshotError> {
        let limit = self.patience.to_list();
        self.in_time(limit, |this| {
            let listed = this.connected(|connection| {
                let heads = connection.list()?.iter();
                Ok(heads
                    .filter_map(|head| Some((ref_name(head)?, head.oid())))
                    .collect())
            });
            listed.map_err(|error| this.explain(&error))
        })
    }

    /// False where the server refused this way of asking, and another is worth a try.
    pub fn fetch(self, wanted: Wanted<'_>) -> Result<bool, SnapshotError> {
        let (specs, depth) = match wanted {
            Wanted::Tip(name) => (vec![name.to_owned()], 1),
            Wanted::Commit(id) => (vec![id.to_string()], 1),
            Wanted::History(also) => (
                [
                    "+refs/heads/*:refs/heads/*",
                    "+refs/tags/*:refs/tags/*",
                    "HEAD",
                ]
                .into_iter()
                .chain(also)
                .map(String::from)
                .collect(),
                0,
            ),
        };
        let limit = self.patience.to_fetch();
        self.in_time(limit, move |this| match this.download(&specs, depth) {
            Ok(()) => Ok(true),
            Err(error)
                if depth > 0
                    && this.excess(&error).is_none()
                    && !is_timeout(&error)
                    && error.code() != ErrorCode::Auth =>
            {
                tracing::debug!(
                    "a shallow fetch of {} failed: {}",
                    this.address,
                    server_words(&error)
                );
                Ok(false)
            }
            Err(error) => Err(this.explain(&error)),
        })
    }

    fn in_time<T: Send + 'static>(
        self,
        limit: Duration,
        work: impl FnOnce(&Self) -> Result<T, SnapshotError> + Send + 'static,
    ) -> Result<T, SnapshotError> {
        let too_slow = SnapshotError::Fetch {
            url: self.address.url().into(),
            problem: Excess::Time(limit).to_string(),
        };
        within(limit, move || work(&self)).unwrap_or(Err(too_slow))
    }

    /// To connect is to read the server's list of references.
    fn connected<T>(
        &self,
        work: impl FnOnce(&mut RemoteConnection<'_, '_, '_>) -> Result<T, git2::Error>,
    ) -> Result<T, git2::Error> {
        let mut remote = self.repository.remote_anonymous(self.address.url())?;
        let callbacks = self.callbacks(&remote);
        let connect = || remote.connect_auth(Direction::Fetch, Some(callbacks), Some(proxy()));
        let connection = within_memory(MAX_LIST_MEGABYTES, connect).ok_or_else(|| {
            self.exceeded.set(Some(Excess::References));
            git2::Error::from_str("too many references")
        })?;
        work(&mut connection?)
    }

    fn download(&self, specs: &[String], depth: i32) -> Result<(), git2::Error> {
        self.connected(|connection| {
            let remote = connection.remote();
            let mut options = FetchOptions::new();
            options
                .remote_callbacks(self.callbacks(remote))
                .proxy_options(proxy())
                .download_tags(AutotagOption::None)
                .depth(depth);
            // Only objects are stored: no name that the server chose becomes a file's.
            remote.download(specs, Some(&mut options))
        })
    }

    fn callbacks(&self, remote: &Remote<'_>) -> RemoteCallbacks<'_> {
        // The remote's URL is ours as the user's `insteadOf` rules rewrote it.
        let mut credentials = Credentials::new(
            self.address.login.as_ref(),
            remote.url().unwrap_or_default(),
            self.repository.path(),
            self.patience.silence,
        );
        let mut callbacks = RemoteCallbacks::new();
        callbacks
            .credentials(move |url, user, allowed| credentials.next(url, user, allowed))
            .sideband_progress(|_| self.may_go_on(0, 0))
            .transfer_progress(|progress| {
                self.may_go_on(progress.received_bytes() as u64, progress.total_objects())
            });
        callbacks
    }

    fn may_go_on(&self, bytes: u64, objects: usize) -> bool {
        let limit = self.patience.to_fetch();
        if bytes > MAX_FETCH_GIGABYTES << 30 || objects > MAX_FETCH_MILLION_OBJECTS * 1_000_000 {
            self.exceeded.set(Some(Excess::Size));
        } else if self.started.elapsed() > limit {
            // Nobody waits for this fetch any more.
            self.exceeded.set(Some(Excess::Time(limit)));
        }
        self.exceeded.get().is_none()
    }

    fn excess(&self, error: &git2::Error) -> Option<Excess> {
        let is_of_an_object = ["object too large", "overly large"]
            .iter()
            .any(|words| error.message().contains(words));
        (self.exceeded.get()).or(is_of_an_object.then_some(Excess::Object))
    }

    fn explain(&self, error: &git2::Error) -> SnapshotError {
        let said = server_words(error);
        let problem = match (self.excess(error), error.code(), error.class()) {
            (Some(limit), ..) => limit.to_string(),
            _ if is_timeout(error) => format!("the server was silent for {}; try again, or raise DEPTHSCORE_GIT_TIMEOUT", humantime::format_duration(self.patience.silence)),
            (_, ErrorCode::Auth, _) => "it does not exist, or it is private and git has no credentials for it; check the name, and that `git ls-remote` reaches it with no prompt".into(),
            _ if said.contains("status code: 404") || said.contains("status code: 403") => "it does not exist, or you may not read it; check the name and your credentials".into(),
            (_, _, ErrorClass::Ssh) => format!("{said}; check that the host is in ~/.ssh/known_hosts and your key in ssh-agent, or use the https URL"),
            (_, ErrorCode::Certificate, _) => format!("{said}; if the host has a private authority, name its certificate in SSL_CERT_FILE"),
            _ if said.contains("No space left") => return unusable(self.repository.path(), error),
            _ if said.contains("sha256") || said.contains("object format") => "it names its objects by SHA-256, which is not supported; clone it, export the files with `git archive` and audit them as a plain folder".into(),
            _ => format!("{said}; check the URL, the network and HTTPS_PROXY"),
        };
        SnapshotError::Fetch {
            url: self.address.url().into(),
            problem,
        }
    }
}

/// git2 panics on a name that is not UTF-8, and has no other way to get at one. That panic alone is
/// kept off the terminal.
fn ref_name(head: &git2::RemoteHead<'_>) -> Option<String> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_EXPECTED.get() {
                report(panic);
            }
        }));
    });
    IS_EXPECTED.set(true);
    let name = panic::catch_unwind(AssertUnwindSafe(|| head.name().to_owned()));
    IS_EXPECTED.set(false);
    name.ok().filter(|name| !name.contains(is_deceptive))
}

fn server_words(error: &git2::Error) -> String {
    clipped(&one_line(&redact(error.message())), 300).into_owned()
}

fn is_timeout(error: &git2::Error) -> bool {
    error.code() == ErrorCode::Timeout || error.message().contains("timed out")
}

fn proxy() -> ProxyOptions<'static> {
    let mut options = ProxyOptions::new();
    options.auto();
    options
}
