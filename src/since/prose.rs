//! Moving the paths and `path:line` references inside sentences.

use std::sync::LazyLock;

use regex::Regex;

use super::trail::{citations, spot_of};
use super::{Cause, Trail};
use crate::change::Spot;

static MENTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"([\w@+./-]*\w)(?::([0-9]+(?:[-–][0-9]+)?(?:,[0-9]+(?:[-–][0-9]+)?)*))?").ok()
});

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
        for found in MENTION.iter().flat_map(|regex| regex.captures_iter(text)) {
            let (Some(whole), Some(word)) = (found.get(0), found.get(1)) else {
                continue;
            };
            let before = text.get(done..word.end()).unwrap_or_default();
            let replacement = match found.get(2) {
                None => self
                    .renamed_file(word.as_str())
                    .map(|path| (word.len(), path)),
                Some(ranges) => match self.named(before, word.as_str()) {
                    Named::File(path, length) => Some((
                        length,
                        self.follow_reference(&path, ranges.as_str(), causes),
                    )),
                    Named::Several => Some((word.len(), word.as_str().to_owned())),
                    Named::Nothing => None,
                },
            };
            if let Some((length, replacement)) = replacement {
                moved += text.get(done..word.end() - length).unwrap_or_default();
                moved += &replacement;
                done = whole.end();
            }
        }
        moved + text.get(done..).unwrap_or_default()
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
        let is_meant = |path: &str| {
            (path.strip_suffix(word)).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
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
    fn named(&self, before: &str, word: &str) -> Named {
        let cited: Vec<String> = citations(self.earlier).map(|it| spot_of(it).file).collect();
        let known = self.change().map_or(self.new, |change| change.old).files();
        let mut paths: Vec<&str> = known.iter().map(|file| file.path()).collect();
        paths.extend(cited.iter().map(String::as_str));
        let in_full = paths
            .iter()
            .filter(|path| path.len() >= word.len() && before.ends_with(**path));
        if let Some(path) = in_full.max_by_key(|path| path.len()) {
            return Named::File((*path).to_owned(), path.len());
        }
        let ending = format!(
            "/{}",
            word.trim_start_matches(".../").trim_start_matches("./")
        );
        let fits = |path: &&str| word.contains(['.', '/']) && format!("/{path}").ends_with(&ending);
        paths.retain(fits);
        if paths.iter().any(|path| cited.iter().any(|it| it == path)) {
            paths.retain(|path| cited.iter().any(|it| it == path));
        }
        paths.sort_unstable();
        paths.dedup();
        match paths.as_slice() {
            [] => Named::Nothing,
            [only] => Named::File((*only).to_owned(), word.len()),
            _ => Named::Several,
        }
    }
}
