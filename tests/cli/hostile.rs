//! The limits of `docs/limits.md`, tried with input that is out to do harm. The binary runs under a
//! cap on its memory, and is killed if it hangs.

mod cards;
mod files;
mod remotes;
mod replies;
mod repositories;
mod source;

use crate::support::Run;

/// `piece`, repeated up to this size.
fn filled(piece: &str, kilobytes: usize) -> String {
    piece.repeat((kilobytes << 10) / piece.len())
}

impl Run {
    /// Exit 2, with these words in an error of a few lines.
    #[track_caller]
    fn is_refused(&self, words: &str) {
        assert!(
            self.code == 2 && self.stderr.contains(words) && self.stderr.len() < 2_000,
            "wanted {words:?}, and got exit {}: {:.2000}",
            self.code,
            self.stderr
        );
    }
}
