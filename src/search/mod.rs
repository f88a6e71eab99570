//! ripgrep over a snapshot.
//!
//! A search on a card is an `rg` command that a reader can paste into a checkout, so this module
//! counts what ripgrep would count there. It uses ripgrep's own crates and starts no program. Our
//! own searches are built by writing the command and parsing it, so the two cannot drift apart.

mod flags;
mod locate;
mod scope;
mod select;
#[cfg(test)]
mod tests;

use grep_matcher::LineTerminator;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, sinks};
use rayon::prelude::*;

use crate::snapshot::{Snapshot, SourceFile, UnreadReason, View};
use crate::text::{is_deceptive, one_line};
use flags::Flags;
use select::Selector;

pub use locate::{Located, files_and_folders, locate, plain_path, rated_root, readings};
pub use scope::{tidy_path, tidy_scope};

const MAX_COMMAND_CHARS: usize = 4000;
const MAX_COMPILED_BYTES: usize = 20 << 20;

/// Why a search cannot be run. Each message says how to mend it.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error("the search is longer than {MAX_COMMAND_CHARS} characters; split it into several")]
    TooLong,
    #[error(
        r"the search holds a control character; write \t for a tab, and match one line at a time"
    )]
    ControlCharacter,
    #[error("the command has a quotation mark that is never closed")]
    OpenQuote,
    #[error("the command does not start with rg")]
    NotRipgrep,
    #[error("the search has no pattern")]
    NoPattern,
    #[error("the flag {0} runs a program or reads another file, and is never honoured")]
    ForbiddenFlag(String),
    #[error("the flag {0} is not supported in a search that counts matching lines")]
    UnsupportedFlag(String),
    #[error("the command's flags cannot be read: {0}")]
    BadFlags(String),
    #[error(
        "the pattern is not a regular expression that ripgrep accepts ({0}); escape literal ( ) [ ] {{ }} with a backslash"
    )]
    BadPattern(String),
    #[error("{0}")]
    BadFilter(String),
    #[error("there is no file or folder {0}")]
    NoSuchPath(String),
    #[error("{path} was not read ({reason}), so it cannot be searched")]
    Unread { path: String, reason: UnreadReason },
    #[error("its paths and filters match no file")]
    NoFiles,
}

/// A search that is ready to run.
#[derive(Debug)]
pub struct Query {
    command: String,
    matcher: RegexMatcher,
    selector: Selector,
    flags: Flags,
}

/// What a search found.
#[derive(Debug)]
pub struct Matches<'s> {
    /// Every file that was looked at, with a match or without.
    pub searched: Vec<&'s SourceFile>,
    /// The files with a match, by path within each part of the scope.
    pub files: Vec<FileMatches<'s>>,
}

#[derive(Debug)]
pub struct FileMatches<'s> {
    pub file: &'s SourceFile,
    /// The numbers of the matching lines, rising, counted from 1.
    pub lines: Vec<usize>,
}

impl Query {
    /// A search of every text file, whatever the target's ignore files say: a target could use
    /// them to hide code.
    pub fn ours(pattern: &str, ignore_case: bool, globs: &[String]) -> Result<Self, SearchError> {
        if pattern.is_empty() {
            return Err(SearchError::NoPattern);
        }
        let mut command = String::from("rg -n");
        if ignore_case {
            command += " -i";
        }
        command += " --hidden --no-ignore";
        // The last glob wins, so no other can bring `.git` back into a pasted search.
        let globs = globs.iter().map(|glob| glob.trim()).chain(["!.git"]);
        for glob in globs.filter(|glob| !glob.is_empty()) {
            command += &format!(" -g {}", scope::quoted(glob));
        }
        let introducer = if pattern.starts_with('-') { " -e" } else { "" };
        Self::parse(&format!("{command}{introducer} {}", scope::quoted(pattern)))
    }

    /// Reads a recorded `rg` command. It is split as a shell would split it, and never run.
    pub fn parse(command: &str) -> Result<Self, SearchError> {
        let command = command.trim();
        if command.chars().count() > MAX_COMMAND_CHARS {
            return Err(SearchError::TooLong);
        }
        if command.contains(is_deceptive) {
            return Err(SearchError::ControlCharacter);
        }
        let flags = Flags::read(command)?;
        Ok(Self {
            command: command.to_owned(),
            matcher: matcher(&flags)?,
            selector: Selector::new(&flags)?,
            flags,
        })
    }

    /// The same search, made to see hidden and ignored files as ours do.
    pub fn seeing_every_file(self) -> Result<Self, SearchError> {
        match self.command.strip_prefix("rg ") {
            _ if self.flags.hidden && self.flags.no_ignore => Ok(self),
            Some(rest) => Self::parse(&format!("rg --hidden --no-ignore -g '!.git' {rest}")),
            None => Err(SearchError::NotRipgrep),
        }
    }

    /// The files and folders that the command itself names after its pattern.
    pub fn paths(&self) -> &[String] {
        &self.flags.paths
    }

    /// The `rg` command, without the scope.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// Searches the given files and folders, or the whole snapshot if none is given. As in ripgrep,
    /// a file that two of them cover is searched twice; [`tidy_scope`] prevents that.
    pub fn run<'s>(
        &self,
        snapshot: &'s Snapshot,
        scope: &[String],
        view: View,
    ) -> Result<Matches<'s>, SearchError> {
        let searched = self.files(snapshot, scope)?;
        let files = searched
            .par_iter()
            .map_init(
                || self.searcher(),
                |searcher, file| FileMatches {
                    file,
                    lines: self.matching_lines(searcher, &file.searched_text(view)),
                },
            )
            .filter(|found| !found.lines.is_empty())
            .collect();
        Ok(Matches { searched, files })
    }

    /// Whether the two views give different hits. It searches only the files that hold a secret.
    pub fn meets_a_secret(&self, snapshot: &Snapshot, scope: &[String]) -> bool {
        let mut searcher = self.searcher();
        let files = self.files(snapshot, scope).unwrap_or_default();
        (files.iter())
            .map(|file| (file.text(View::Raw), file.searched_text(View::Redacted)))
            .filter(|(raw, redacted)| !std::ptr::eq(*raw, redacted.as_ref()))
            .any(|(raw, redacted)| {
                self.matching_lines(&mut searcher, raw)
                    != self.matching_lines(&mut searcher, &redacted)
            })
    }

    /// The files that [`Self::run`] would look at.
    pub fn files<'s>(
        &self,
        snapshot: &'s Snapshot,
        scope: &[String],
    ) -> Result<Vec<&'s SourceFile>, SearchError> {
        let mut roots: Vec<&str> = scope.iter().map(String::as_str).collect();
        let also_named = self.flags.paths.iter().filter(|path| !scope.contains(path));
        roots.extend(also_named.map(String::as_str));
        if roots.is_empty() {
            roots.push(".");
        }
        self.selector.files(snapshot, &roots)
    }

    fn searcher(&self) -> Searcher {
        let mut builder = SearcherBuilder::new();
        builder.invert_match(self.flags.invert_match);
        if self.flags.crlf {
            builder.line_terminator(LineTerminator::crlf());
        }
        builder.build()
    }

    fn matching_lines(&self, searcher: &mut Searcher, text: &str) -> Vec<usize> {
        let mut lines = Vec::new();
        let collect = sinks::Bytes(|number, _| {
            lines.push(number as usize);
            Ok(true)
        });
        // Neither reading a slice nor the sink above can fail.
        let _ = searcher.search_slice(&self.matcher, text.as_bytes(), collect);
        lines
    }
}

impl Matches<'_> {
    /// Matching lines in all.
    pub fn count(&self) -> u64 {
        self.files.iter().map(|file| file.lines.len() as u64).sum()
    }
}

impl<'s> FileMatches<'s> {
    /// The matching lines with their numbers, as they may be shown: redacted, whichever view was
    /// searched.
    pub fn shown(&self) -> impl Iterator<Item = (usize, &'s str)> {
        let last = self.lines.last().copied().unwrap_or(0);
        self.file
            .lines(View::Redacted, 1, last)
            .filter(|(number, _)| self.lines.binary_search(number).is_ok())
    }
}

fn matcher(flags: &Flags) -> Result<RegexMatcher, SearchError> {
    let mut builder = RegexMatcherBuilder::new();
    builder
        .multi_line(true)
        .line_terminator(Some(b'\n'))
        .size_limit(MAX_COMPILED_BYTES)
        .case_insensitive(flags.ignore_case)
        .case_smart(flags.smart_case)
        .fixed_strings(flags.fixed_strings)
        .word(flags.word_regexp)
        .whole_line(flags.line_regexp);
    if flags.crlf {
        builder.crlf(true);
    }
    builder.build_many(&flags.patterns).map_err(|error| {
        // A syntax error draws the pattern over several lines, and ends with the cause.
        let message = error.to_string();
        let cause = message.rsplit("error: ").next().unwrap_or_default();
        SearchError::BadPattern(one_line(cause))
    })
}
