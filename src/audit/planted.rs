//! The default folder lies in the working directory, which may be a stranger's checkout.
//!
//! A transcript there is replayed as the model's own replies and vouches for the card beside it, and a
//! link there decides where we write. So neither may have come with the code.

use std::path::{Path, PathBuf};

use anyhow::bail;

use super::Job;
use crate::{snapshot, transcript};

/// From the folder that holds all audits down to `NAME/earlier/DIGEST/FILE`.
const DEPTH: usize = 4;

impl Job {
    /// Refuses an `out` that the user has not named, and so has not vouched for, if it holds what a
    /// repository may have planted.
    pub fn refuse_planted(&self, way_out: &str) -> anyhow::Result<()> {
        let out = std::path::absolute(&self.out)?;
        match entries_around(&out).find(|path| self.may_be_planted(path)) {
            Some(path) => bail!(
                "{} may have come with the code, which must have no say in its own audit; {way_out}",
                path.display()
            ),
            None => Ok(()),
        }
    }

    fn may_be_planted(&self, path: &Path) -> bool {
        let is_transcript =
            (path.file_name()).is_some_and(|name| name.eq_ignore_ascii_case(transcript::FILE));
        if path.is_symlink() {
            self.target.contains(path) || snapshot::is_committed(path)
        } else if is_transcript {
            snapshot::is_committed(path) || (self.target.contains(path) && self.is_foreign(path))
        } else {
            false
        }
    }

    /// Whether a transcript is of this very code, and yet was not made here.
    fn is_foreign(&self, path: &Path) -> bool {
        let Ok(Some(stored)) = transcript::read(path) else {
            return false;
        };
        stored.header.origin.target != self.target.location()
            && snapshot::resolve(&self.target, self.options.rev.as_deref())
                .is_ok_and(|pin| pin == stored.header.identity.pin)
    }
}

/// The folder above `out`, `out` itself, and what is in it. No link is followed.
fn entries_around(out: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let (above, out) = (out.parent().unwrap_or(out).to_owned(), out.to_owned());
    let inside = ignore::WalkBuilder::new(&above)
        .standard_filters(false)
        .max_depth(Some(DEPTH))
        .filter_entry(move |entry| entry.path().starts_with(&out))
        .build();
    std::iter::once(above).chain(inside.flatten().map(ignore::DirEntry::into_path))
}
