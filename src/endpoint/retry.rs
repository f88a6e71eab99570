//! Whether and when to try again.

use std::time::Duration;

use super::{EndpointError, ErrorKind};

const LONGEST_BACKOFF: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RetryPolicy {
    /// Tries after the first.
    pub retries: u32,
    /// Doubles with each retry.
    pub first_backoff: Duration,
}

impl RetryPolicy {
    /// The pause before the next try, or `None` to give up. `attempts_so_far` counts the try that
    /// has just failed, so it starts at 1.
    pub fn delay(&self, attempts_so_far: u32, error: &EndpointError) -> Option<Duration> {
        let worthwhile = match error.kind {
            ErrorKind::RateLimited | ErrorKind::Transient => u32::MAX,
            // Enough for a restart, without keeping someone who mistyped a port waiting.
            ErrorKind::Unreachable => 2,
            // Each of these takes long, and is probably paid for.
            ErrorKind::TimedOut => 1,
            _ => 0,
        };
        let attempts = attempts_so_far.max(1);
        if attempts > self.retries.min(worthwhile) || error.asks_for_a_long_pause() {
            return None;
        }
        let backoff = self
            .first_backoff
            .saturating_mul(2u32.saturating_pow(attempts - 1))
            .min(LONGEST_BACKOFF);
        // Requests that were turned away together should not come back together.
        let jitter = backoff.mul_f64(fastrand::f64() / 4.0);
        Some(error.retry_after.unwrap_or(backoff) + jitter)
    }
}
