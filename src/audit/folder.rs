//! An audit's folder: what is in it, who may read it, and how nothing in it is ever lost.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::card::format::{to_json, to_markdown};
use crate::card::{self, Card, JSON_FILE, MARKDOWN_FILE};
use crate::store::{self, Audience, write_atomically};
use crate::text::digest;
use crate::transcript::{self, History, Identity, Stored};

pub const PRIVATE_NOTES_FILE: &str = "private-notes.md";
/// What a reviewer has accepted, and their undo history.
pub const REVIEW_FILE: &str = "review.json";
/// Holds the audits that another one has displaced, each under a digest of its identity.
pub const EARLIER: &str = "earlier";
/// The transcript comes last: it says whose the other files are, even after half a move.
const AUDIT_FILES: [&str; 5] = [
    JSON_FILE,
    MARKDOWN_FILE,
    PRIVATE_NOTES_FILE,
    REVIEW_FILE,
    transcript::FILE,
];
const PRIVATE_ENTRIES: [&str; 5] = [
    transcript::FILE,
    PRIVATE_NOTES_FILE,
    REVIEW_FILE,
    "earlier/",
    ".tmp*",
];
const IGNORE_HEADING: &str = "# depthscore: only the scorecards are for publishing";

/// A folder that no other depthscore process can use while this is held.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn claim(path: &Path) -> anyhow::Result<Self> {
        let lock = lock_with_gitignore(path, &PRIVATE_ENTRIES)?;
        Ok(Self {
            path: path.to_owned(),
            _lock: lock,
        })
    }

    /// Whether depthscore made this folder for its output.
    pub fn is_ours(path: &Path) -> bool {
        let (ignore, mut start) = (path.join(".gitignore"), [0; IGNORE_HEADING.len()]);
        ignore.is_file()
            && File::open(ignore).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
            && start == IGNORE_HEADING.as_bytes()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn transcript(&self) -> anyhow::Result<Option<Stored>> {
        transcript::read(&self.file(transcript::FILE))
    }

    /// Whether the file holds anything that the audit did not write itself.
    pub fn is_edited(&self, name: &str, history: &History) -> bool {
        match store::read(&self.file(name), card::MAX_MEGABYTES) {
            Ok(content) => !history.has_published(&digest([content])),
            Err(error) => error.kind() != std::io::ErrorKind::NotFound,
        }
    }

    /// Writes a card that a person has edited or signed. The JSON comes last, and decides whether the
    /// change has happened. Markdown that was not that of `before` is kept, and this says where.
    pub fn replace_card(&self, before: &Card, card: &Card) -> anyhow::Result<Option<PathBuf>> {
        let (markdown, expected) = (self.file(MARKDOWN_FILE), to_markdown(before));
        let by_hand = store::read_if_there(&markdown, card::MAX_MEGABYTES)?
            .filter(|found| found != expected.as_bytes());
        let keep = |content: Vec<u8>| {
            let copy = self
                .file(EARLIER)
                .join(format!("scorecard-{:.12}.md", digest([&content])));
            write_atomically(&copy, &content, Audience::Private).map(|()| copy)
        };
        let kept = by_hand.map(keep).transpose()?;
        write_atomically(&markdown, to_markdown(card).as_bytes(), Audience::Public)?;
        write_atomically(
            &self.file(JSON_FILE),
            to_json(card).as_bytes(),
            Audience::Public,
        )
        .inspect_err(|_| {
            drop(write_atomically(
                &markdown,
                expected.as_bytes(),
                Audience::Public,
            ))
        })?;
        Ok(kept)
    }

    /// Clears the folder for another audit. Paid replies and a person's edits are moved aside, and
    /// this says where to. So is any audit that is to be `kept`.
    pub fn vacate(&self, occupant: Option<&Stored>, kept: bool) -> anyhow::Result<Option<PathBuf>> {
        let history = occupant.map(Stored::history).unwrap_or_default();
        let spend = history.spend();
        let is_precious = kept
            || spend.requests + spend.lost_requests > 0
            || !history.claims().is_empty()
            || AUDIT_FILES
                .iter()
                .any(|name| *name != transcript::FILE && self.is_edited(name, &history));
        if !is_precious {
            for name in AUDIT_FILES.iter().filter(|name| self.file(name).exists()) {
                fs::remove_file(self.file(name))
                    .with_context(|| format!("cannot replace {}", self.file(name).display()))?;
            }
            return Ok(None);
        }
        let shelf = occupant.map_or_else(
            || self.file(EARLIER).join("card"),
            |stored| self.shelf(&stored.header.identity),
        );
        let is_free = |place: &PathBuf| {
            AUDIT_FILES
                .iter()
                .all(|name| !(self.file(name).exists() && place.join(name).exists()))
        };
        let numbered = (2..).map(|number| shelf.with_extension(number.to_string()));
        let shelf = std::iter::once(shelf.clone())
            .chain(numbered)
            .find(is_free)
            .unwrap_or(shelf);
        move_audit(&self.path, &shelf)?;
        Ok(Some(shelf))
    }

    /// Removes a transcript with nothing in it, and the folder too if that was all it held.
    pub fn release(self) {
        let _ = fs::remove_file(self.file(transcript::FILE));
        if fs::read_dir(&self.path).is_ok_and(|files| files.count() == 1) {
            let _ =
                fs::remove_file(self.file(".gitignore")).and_then(|()| fs::remove_dir(&self.path));
        }
    }

    /// Brings back a displaced audit with this identity, if there is one.
    pub fn restore(&self, identity: &Identity) -> anyhow::Result<Option<Stored>> {
        let shelf = self.shelf(identity);
        if !shelf.join(transcript::FILE).exists() {
            return Ok(None);
        }
        move_audit(&shelf, &self.path)?;
        // It stays if someone has put files of their own in it.
        let _ = fs::remove_dir(&shelf);
        self.transcript()
    }

    /// Where a displaced audit with this identity is looked for.
    pub fn shelf(&self, identity: &Identity) -> PathBuf {
        self.file(EARLIER)
            .join(identity.digest().chars().take(12).collect::<String>())
    }
}

fn move_audit(from: &Path, to: &Path) -> anyhow::Result<()> {
    let moved = || -> std::io::Result<()> {
        fs::create_dir_all(to)?;
        let mut present = AUDIT_FILES.iter().filter(|name| from.join(name).exists());
        present.try_for_each(|name| fs::rename(from.join(name), to.join(name)))
    };
    moved().with_context(|| {
        format!(
            "cannot move the audit in {} to {}",
            from.display(),
            to.display()
        )
    })
}

/// Makes the folder, locks it, and sees to it that its `.gitignore` names the private entries.
///
/// That file is the lock, since it is the one file that is never replaced or moved.
pub fn lock_with_gitignore(folder: &Path, private: &[&str]) -> anyhow::Result<File> {
    let cannot_write = || {
        format!(
            "cannot write to the folder {}; check its permissions and free space, or name another with --out",
            folder.display()
        )
    };
    fs::create_dir_all(folder).with_context(cannot_write)?;
    let path = folder.join(".gitignore");
    // Through a link, our lines would be added to whatever file it names.
    ensure!(
        !path.symlink_metadata().is_ok_and(|found| !found.is_file()),
        "{} is not a regular file; remove it, or name another folder with --out",
        path.display()
    );
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.open(path).with_context(cannot_write)?;
    // Some network file systems have no locks, and working unlocked is better than not at all.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        bail!(
            "another depthscore process is using {}; wait for it to end, or name another folder",
            folder.display()
        );
    }
    let present = store::read_stream(&file, 1).with_context(cannot_write)?;
    let present = String::from_utf8_lossy(&present);
    let mut missing = String::new();
    for line in std::iter::once(&IGNORE_HEADING).chain(private) {
        if !present.lines().any(|present| present.trim_end() == *line) {
            missing += &format!("{line}\n");
        }
    }
    if !missing.is_empty() && !present.is_empty() && !present.ends_with('\n') {
        missing.insert(0, '\n');
    }
    file.write_all(missing.as_bytes())
        .with_context(cannot_write)?;
    Ok(file)
}
