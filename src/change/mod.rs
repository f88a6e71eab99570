//! What differs between two snapshots: which file became which, and which line.
//!
//! It compares texts and needs no git, so it serves plain folders too. Lines are compared raw, so
//! that a changed secret is a change, and are shown redacted.

mod follow;
mod patch;
mod renames;
mod side;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use rayon::prelude::*;
use similar::{Algorithm, DiffTag};

pub use follow::Followed;
pub use patch::{Patch, Sign};

use crate::card::LineRange;
use crate::snapshot::{Snapshot, SourceFile, View, is_within};
use crate::source::Role;
use side::{Grain, Side};

/// How far from the place of a deleted line a citation may be, and still point at it.
const NEAR_A_DELETION: usize = 2;

/// Lines of a file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Spot {
    pub file: String,
    pub lines: LineRange,
}

pub struct Change<'s> {
    pub old: &'s Snapshot,
    pub new: &'s Snapshot,
    /// Only those that differ, in content or in path.
    files: Vec<FileChange<'s>>,
    by_old_path: HashMap<&'s str, usize>,
    by_new_path: HashMap<&'s str, usize>,
    /// How many more times each line was added than removed, in shipped code and in the rest.
    surplus: OnceLock<HashMap<(bool, &'s str), isize>>,
}

struct FileChange<'s> {
    old: Option<Side<'s>>,
    new: Option<Side<'s>>,
    rows: OnceLock<Vec<Row>>,
}

/// A line of a diff: its number before, after, or both.
#[derive(Clone, Copy)]
struct Row {
    old: Option<usize>,
    new: Option<usize>,
    /// Its number after, or that of the line that has taken its place.
    place: usize,
}

impl<'s> Change<'s> {
    pub fn between(old: &'s Snapshot, new: &'s Snapshot) -> Self {
        let files: Vec<_> = (renames::pairs(old, new).into_iter())
            .map(|(before, after)| FileChange {
                old: before.map(|file| Side::new(old, file)),
                new: after.map(|file| Side::new(new, file)),
                rows: OnceLock::new(),
            })
            .collect();
        let index = |side: fn(&FileChange<'s>) -> Option<&'s SourceFile>| {
            (files.iter().enumerate())
                .filter_map(|(index, file)| Some((side(file)?.path(), index)))
                .collect()
        };
        Self {
            old,
            new,
            by_old_path: index(|file| Some(file.old.as_ref()?.file)),
            by_new_path: index(|file| Some(file.new.as_ref()?.file)),
            files,
            surplus: OnceLock::new(),
        }
    }

    /// What a file or folder is called now, if it has one other name.
    pub fn renamed(&self, path: &str) -> Option<String> {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        if (self.new.files().iter()).any(|file| is_within(file.path(), path)) {
            return None;
        }
        let mut names = self.renames().filter_map(|(old, new)| {
            let rest = old.strip_prefix(path).filter(|_| is_within(old, path))?;
            new.strip_suffix(rest)
        });
        let name = names.next()?;
        let name = names.all(|other| other == name).then_some(name)?;
        Some(if name.is_empty() { "." } else { name }.to_owned())
    }

    /// Whether code was added or altered in these new lines, or removed right by them.
    pub fn touches(&self, now: &Spot) -> bool {
        let Some(file) = self.of_new(&now.file) else {
            return false;
        };
        let (first, last) = (now.lines.first(), now.lines.last());
        let near = first.saturating_sub(NEAR_A_DELETION - 1)..=last + NEAR_A_DELETION;
        let counts =
            |side: &Option<Side<'_>>, line| side.as_ref().is_some_and(|it| it.counts(line));
        file.rows().iter().any(|row| match (row.old, row.new) {
            (None, Some(line)) => (first..=last).contains(&line) && counts(&file.new, line),
            (Some(line), None) => near.contains(&row.place) && counts(&file.old, line),
            _ => false,
        })
    }

    /// Whether these new lines hold code that the old snapshot did not. Code that moved is not new.
    pub fn is_new_code(&self, now: &Spot) -> bool {
        let Some((file, side)) =
            (self.of_new(&now.file)).and_then(|it| Some((it, it.new.as_ref()?)))
        else {
            return false;
        };
        let surplus = self.surplus.get_or_init(|| self.count_surplus());
        let lines = side
            .file
            .lines(View::Raw, now.lines.first(), now.lines.last());
        lines.into_iter().any(|(line, text)| {
            let key = (side.role == Role::Shipped, text.trim());
            surplus.get(&key).is_some_and(|more| *more > 0)
                && file.has_added(line)
                && side.counts(line)
        })
    }

    /// The first shipped code that is new or gone. There is none where code has only moved.
    pub fn first_alteration(&self) -> Option<Patch> {
        let surplus = self.surplus.get_or_init(|| self.count_surplus());
        self.files.iter().find_map(|file| {
            file.rows().iter().find_map(|row| {
                let (sign, side, line) =
                    file.line_of(row).filter(|(sign, ..)| *sign != Sign::Kept)?;
                let &(_, text) = (side.role == Role::Shipped)
                    .then(|| side.within(Grain::Code, line, line).first())??;
                let spot = Spot::new(side.file.path(), line, line)?;
                match (sign, *surplus.get(&(true, text.trim()))?) {
                    (Sign::Added, 1..) => self.patch_to(&spot),
                    (Sign::Removed, ..0) => self.patch_from(&spot),
                    _ => None,
                }
            })
        })
    }

    /// The old and new path of each file that has another.
    pub fn renames(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.files.iter())
            .filter_map(|file| {
                Some((
                    file.old.as_ref()?.file.path(),
                    file.new.as_ref()?.file.path(),
                ))
            })
            .filter(|(old, new)| old != new)
    }

    /// The new snapshot with all that the change left alone blanked out, as far as whole files and
    /// functions go. Files keep their sizes, by which a project's main code is told from its scripts.
    pub fn excerpt(&self) -> Snapshot {
        let files = self.new.files().par_iter().map(|file| {
            let text = (self.of_new(file.path()))
                .and_then(FileChange::without_untouched_functions)
                .unwrap_or_else(|| " ".repeat(file.text(View::Raw).len()));
            SourceFile::new(file.path().to_owned(), text)
        });
        Snapshot::new(self.new.subject().clone(), files.collect(), Vec::new())
    }

    fn count_surplus(&self) -> HashMap<(bool, &'s str), isize> {
        let mut surplus = HashMap::new();
        for file in &self.files {
            for (side, step) in [(&file.old, -1), (&file.new, 1)] {
                let Some(side) = side else { continue };
                for line in side.file.text(View::Raw).lines() {
                    let key = (side.role == Role::Shipped, line.trim());
                    *surplus.entry(key).or_default() += step;
                }
            }
        }
        surplus
    }

    fn of_old(&self, path: &str) -> Option<&FileChange<'s>> {
        self.files.get(*self.by_old_path.get(path)?)
    }

    fn of_new(&self, path: &str) -> Option<&FileChange<'s>> {
        self.files.get(*self.by_new_path.get(path)?)
    }
}

impl FileChange<'_> {
    fn rows(&self) -> &[Row] {
        self.rows.get_or_init(|| {
            let [old, new] = [&self.old, &self.new].map(|side| -> Vec<&str> {
                let text = side.as_ref().map_or("", |side| side.file.text(View::Raw));
                text.lines().map(str::trim_end).collect()
            });
            let mut rows = Vec::new();
            for step in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
                let (tag, old, new) = step.as_tag_tuple();
                let row = |old: Option<usize>, line: Option<usize>| Row {
                    old: old.map(|index| index + 1),
                    new: line.map(|index| index + 1),
                    place: line.unwrap_or(new.start) + 1,
                };
                if tag == DiffTag::Equal {
                    rows.extend(
                        old.zip(new.clone())
                            .map(|(old, new)| row(Some(old), Some(new))),
                    );
                } else {
                    rows.extend(old.map(|old| row(Some(old), None)));
                    rows.extend(new.clone().map(|new| row(None, Some(new))));
                }
            }
            rows
        })
    }

    fn has_added(&self, line: usize) -> bool {
        (self.rows().iter()).any(|row| row.new == Some(line) && row.old.is_none())
    }

    fn without_untouched_functions(&self) -> Option<String> {
        let side = self.new.as_ref()?;
        let added: Vec<usize> = (self.rows().iter())
            .filter_map(|row| row.new.filter(|_| row.old.is_none()))
            .collect();
        if added.is_empty() {
            return None;
        }
        let mut lines: Vec<&str> = side.file.text(View::Raw).lines().collect();
        // One that is nested may be part of a statement, which would no longer parse without it.
        let mut outer_end = 0;
        for function in side.functions() {
            if function.first <= outer_end {
                continue;
            }
            outer_end = function.last;
            let next = added.get(added.partition_point(|line| *line < function.first));
            if next.is_none_or(|line| *line > function.last)
                && let Some(body) = lines.get_mut(function.first.saturating_sub(1)..function.last)
            {
                body.fill("");
            }
        }
        Some(lines.join("\n"))
    }
}

impl Spot {
    pub fn new(file: &str, first: usize, last: usize) -> Option<Self> {
        Some(Self {
            file: file.to_owned(),
            lines: LineRange::new(first, last)?,
        })
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.lines)
    }
}
