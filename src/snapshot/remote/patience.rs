//! How long a git server is waited for.

use std::sync::mpsc;
use std::time::Duration;

use crate::snapshot::SnapshotError;
use crate::snapshot::git::library;

const DEFAULT_SILENCE: Duration = Duration::from_secs(60);
const SILENCES_TO_LIST: u32 = 10;
const LEAST_TO_FETCH: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// For the next byte.
    pub silence: Duration,
}

impl Patience {
    pub fn from_environment() -> Result<Self, SnapshotError> {
        let silence = match std::env::var("DEPTHSCORE_GIT_TIMEOUT") {
            Ok(text) if !text.is_empty() => (text.parse().map(Duration::from_secs))
                .or_else(|_| humantime::parse_duration(&text))
                .unwrap_or_default(),
            _ => DEFAULT_SILENCE,
        };
        let Ok(milliseconds @ 1..) = i32::try_from(silence.as_millis()) else {
            return Err(SnapshotError::BadSetting(
                "DEPTHSCORE_GIT_TIMEOUT is no usable duration; write it like 90s or 5m".into(),
            ));
        };
        library::set_timeouts(milliseconds);
        Ok(Self { silence })
    }

    /// For the whole list of references.
    pub fn to_list(self) -> Duration {
        self.silence * SILENCES_TO_LIST
    }

    /// For one whole fetch.
    pub fn to_fetch(self) -> Duration {
        self.to_list().max(LEAST_TO_FETCH)
    }
}

/// The result of `work`, unless it takes longer than `limit`. Nothing can interrupt libgit2 while a
/// server trickles bytes to it, so its thread is left behind, and ends with the connection.
pub fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    let spawned = std::thread::Builder::new().spawn(move || sender.send(work()).is_ok());
    spawned.ok()?;
    receiver.recv_timeout(limit).ok()
}
