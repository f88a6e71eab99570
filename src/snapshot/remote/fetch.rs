//! Talking to a git server, within limits of time and size.

use std::cell::Cell;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use git2::{
    AutotagOption, Direction, ErrorClass, ErrorCode, FetchOptions, Oid, ProxyOptions, Remote,
    RemoteCallbacks, Repository, RepositoryInitOptions,
};

use super::cache::unusable;
use super::credentials::Credentials;
use crate::redact::redact;
use crate::snapshot::SnapshotError;
use crate::snapshot::address::Address;
use crate::text::{clipped, is_deceptive, one_line};

const DEFAULT_SILENCE: Duration = Duration::from_secs(60);
const MAX_FETCH_TIME: Duration = Duration::from_secs(30 * 60);
const MAX_FETCH_BYTES: u64 = 4 << 30;
const MAX_FETCH_OBJECTS: usize = 20_000_000;

#[derive(Debug, Clone, Copy)]
pub enum Wanted<'a> {
    /// The commit of this reference, without its history.
    Tip(&'a str),
    /// This commit, without its history.
    Commit(Oid),
    /// Every branch and tag in full, and this reference too.
    History(Option<&'a str>),
}

pub struct Connection<'a> {
    address: &'a Address,
    /// New and ours, so the only configuration that applies is the user's.
    repository: Repository,
    silence: Duration,
    started: Instant,
    exceeded: Cell<Option<&'static str>>,
}

impl<'a> Connection<'a> {
    pub fn new(address: &'a Address, empty_folder: &Path) -> Result<Self, SnapshotError> {
        let silence = set_timeouts()?;
        let repository = Repository::init_opts(
            empty_folder,
            RepositoryInitOptions::new()
                .bare(true)
                .external_template(false),
        )
        .map_err(|error| unusable(empty_folder, &error))?;
        Ok(Self {
            address,
            repository,
            silence,
            started: Instant::now(),
            exceeded: Cell::new(None),
        })
    }

    pub fn list(&self) -> Result<Vec<(String, Oid)>, SnapshotError> {
        let list = || {
            let mut remote = self.repository.remote_anonymous(self.address.url())?;
            let callbacks = self.callbacks(&remote);
            let connection =
                remote.connect_auth(Direction::Fetch, Some(callbacks), Some(proxy()))?;
            Ok(connection
                .list()?
                .iter()
                .filter_map(|head| Some((ref_name(head)?, head.oid())))
                .collect())
        };
        list().map_err(|error| self.explain(&error))
    }

    /// False where the server refused this way of asking, and another is worth a try.
    pub fn fetch(&self, wanted: Wanted<'_>) -> Result<bool, SnapshotError> {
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
        let fetched = self
            .repository
            .remote_anonymous(self.address.url())
            .and_then(|mut remote| {
                let mut options = FetchOptions::new();
                options
                    .remote_callbacks(self.callbacks(&remote))
                    .proxy_options(proxy())
                    .download_tags(AutotagOption::None)
                    .depth(depth);
                // Only objects are stored: no name that the server chose becomes a file's.
                remote.download(&specs, Some(&mut options))
            });
        match fetched {
            Ok(()) => Ok(true),
            Err(error)
                if depth > 0
                    && self.exceeded.get().is_none()
                    && !is_timeout(&error)
                    && error.code() != ErrorCode::Auth =>
            {
                tracing::debug!(
                    "a shallow fetch of {} failed: {}",
                    self.address,
                    server_words(&error)
                );
                Ok(false)
            }
            Err(error) => Err(self.explain(&error)),
        }
    }

    fn callbacks(&self, remote: &Remote<'_>) -> RemoteCallbacks<'_> {
        // The remote's URL is ours as the user's `insteadOf` rules rewrote it.
        let mut credentials = Credentials::new(
            self.address.login.as_ref(),
            remote.url().unwrap_or_default(),
            self.repository.path(),
            self.silence,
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
        if bytes > MAX_FETCH_BYTES || objects > MAX_FETCH_OBJECTS {
            self.exceeded
                .set(Some("it is larger than 4 GB or 20 million objects"));
        } else if self.started.elapsed() > MAX_FETCH_TIME {
            self.exceeded.set(Some("it took more than 30 minutes"));
        }
        self.exceeded.get().is_none()
    }

    fn explain(&self, error: &git2::Error) -> SnapshotError {
        let said = server_words(error);
        let problem = match (self.exceeded.get(), error.code(), error.class()) {
            (Some(limit), ..) => format!("{limit}; clone it yourself and audit the clone"),
            _ if is_timeout(error) => format!("the server was silent for {}; try again, or raise DEPTHSCORE_GIT_TIMEOUT", humantime::format_duration(self.silence)),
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

/// git2 panics on a name that is not UTF-8, and has no other way to get at one.
fn ref_name(head: &git2::RemoteHead<'_>) -> Option<String> {
    let name =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| head.name().to_owned())).ok()?;
    (!name.contains(is_deceptive)).then_some(name)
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

/// libgit2 waits for ever unless it is told otherwise, and can be told only for the whole process.
fn set_timeouts() -> Result<Duration, SnapshotError> {
    static SILENCE: OnceLock<Option<Duration>> = OnceLock::new();
    let silence = SILENCE.get_or_init(|| {
        let silence = match std::env::var("DEPTHSCORE_GIT_TIMEOUT") {
            Ok(text) if !text.is_empty() => text
                .parse()
                .map(Duration::from_secs)
                .or_else(|_| humantime::parse_duration(&text))
                .ok()?,
            _ => DEFAULT_SILENCE,
        };
        let milliseconds = i32::try_from(silence.as_millis())
            .ok()
            .filter(|milliseconds| *milliseconds > 0)?;
        // SAFETY: libgit2 reads these two integers only when it connects, and every connection
        // first waits for this block, which runs once.
        #[expect(unsafe_code, reason = "git2 has no safe way to set a timeout")]
        unsafe {
            git2::opts::set_server_connect_timeout_in_milliseconds(milliseconds).ok()?;
            git2::opts::set_server_timeout_in_milliseconds(milliseconds).ok()?;
        }
        Some(silence)
    });
    silence.ok_or_else(|| {
        SnapshotError::BadSetting(
            "DEPTHSCORE_GIT_TIMEOUT is no usable duration; write it like 90s or 5m".into(),
        )
    })
}
