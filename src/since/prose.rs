//! Moving the paths and `path:line` references inside sentences.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::trail::{citations, spot_of};
use super::{Cause, Trail};
use crate::change::Spot;
use crate::snapshot::ends_in;
use crate::verify::{Reference, references};

/// With the start of its line numbers, if it has any.
static WORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"[\w@+./-]*\w(?::[0-9])?").ok());

enum Named {
    /// An old file's path, and how many bytes of the text name it.
    File(String, usize),
    Several,
    Nothing,
}

impl Trail<'_> {
    /// A reference whose lines cannot be found keeps its path and loses its numbers, which would
    /// otherwise point at other code.
    pub(super) fn follow_prose(&self, text: &str, causes: &mut Vec<Cause>) -> String {
        let (mut moved, mut done) = (String::new(), 0);
        for reference in references(text) {
            let before = text.get(done..reference.colon).unwrap_or_default();
            let (length, replacement) = match self.named(before, &reference) {
                Named::File(path, length) => (
                    length,
                    self.follow_reference(&path, reference.ranges, causes),
                ),
                Named::Several => (reference.word.len(), reference.word.to_owned()),
                Named::Nothing => continue,
            };
            moved += &self.follow_paths(before.split_at(before.len() - length).0);
            moved += &replacement;
            done = reference.end();
        }
        moved + &self.follow_paths(text.get(done..).unwrap_or_default())
    }

    /// For the paths that stand without lines.
    fn follow_paths(&self, text: &str) -> String {
        let renamed = |word: &Captures<'_>| {
            let word = word.get_match().as_str();
            self.renamed_file(word).unwrap_or_else(|| word.to_owned())
        };
        (WORD
            .as_ref()
            .map_or(text.into(), |word| word.replace_all(text, renamed)))
        .into_owned()
    }

    fn follow_reference(&self, path: &str, ranges: &str, causes: &mut Vec<Cause>) -> String {
        let mut places: Vec<Spot> = Vec::new();
        for lines in ranges.split(',').filter_map(|range| range.parse().ok()) {
            let was = Spot {
                file: path.to_owned(),
                lines,
            };
            match self.follow_lines(&was) {
                Some(now) => places.push(now),
                // By quotes alone, not finding a line does not show that it has changed.
                None if self.change().is_some() => self.cause_at(&was).add_to(causes),
                None => {}
            }
        }
        let by_file = places
            .chunk_by(|one, next| one.file == next.file)
            .filter_map(|places| {
                let ranges: Vec<_> = places.iter().map(|place| place.lines.to_string()).collect();
                Some(format!("{}:{}", places.first()?.file, ranges.join(",")))
            });
        match by_file.collect::<Vec<_>>() {
            none if none.is_empty() => self.renamed(path).unwrap_or_else(|| path.to_owned()),
            some => some.join(", "),
        }
    }

    /// For a path or its end, which is replaced by as many parts of the new one. A word with no dot
    /// or slash is none, though a file may be called `run`.
    fn renamed_file(&self, word: &str) -> Option<String> {
        let is_meant = |path: &str| ends_in(path, word);
        let mut renames = self
            .renames()
            .filter(|(old, _)| word.contains(['.', '/']) && is_meant(old));
        let (old, new) = renames.next()?;
        if old == word {
            return Some(new.to_owned());
        }
        let is_ambiguous =
            renames.next().is_some() || self.new.files().iter().any(|file| is_meant(file.path()));
        let start = new.rmatch_indices('/').nth(word.matches('/').count());
        (!is_ambiguous).then(|| {
            new.get(start.map_or(0, |(at, _)| at + 1)..)
                .map(str::to_owned)
        })?
    }

    /// The file that `before` ends by naming. A card from elsewhere may give only the end of a path.
    fn named(&self, before: &str, reference: &Reference<'_>) -> Named {
        let cited: Vec<String> = citations(self.earlier).map(|it| spot_of(it).file).collect();
        let known = self.change().map_or(self.new, |change| change.old).files();
        let mut paths: Vec<&str> = known.iter().map(|file| file.path()).collect();
        paths.extend(cited.iter().map(String::as_str));
        if let Some(path) = reference.whole_path(before, paths.iter().copied()) {
            return Named::File(path.to_owned(), path.len());
        }
        // What follows two slashes is a URL's host.
        let is_path = !reference.is_bare_word() && !reference.word.starts_with("//");
        paths.retain(|path| is_path && ends_in(path, reference.ending()));
        if paths.iter().any(|path| cited.iter().any(|it| it == path)) {
            paths.retain(|path| cited.iter().any(|it| it == path));
        }
        paths.sort_unstable();
        paths.dedup();
        match paths.as_slice() {
            [] => Named::Nothing,
            [only] => Named::File((*only).to_owned(), reference.word.len()),
            _ => Named::Several,
        }
    }
}
