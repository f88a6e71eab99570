//! The part of a diff that lies round some lines, redacted and short enough to show.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::side::{Side, span};
use super::{Change, FileChange, Row, Spot};
use crate::snapshot::View;
use crate::text::{clipped, printable};

const CONTEXT_LINES: usize = 2;
const MAX_LINES: usize = 60;
const MAX_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Patch {
    /// Its new path, or its old one if it is gone.
    pub file: String,
    /// The first new line that differs, or that stands where lines were removed.
    pub line: Option<usize>,
    /// The function or constant that the lines are part of.
    pub symbol: Option<String>,
    pub lines: Vec<PatchLine>,
    /// Whether there is more than is shown.
    pub is_cut: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PatchLine {
    pub sign: Sign,
    /// Its number in the new file. A removed line has none.
    pub number: Option<usize>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
pub enum Sign {
    #[serde(rename = "-")]
    #[strum(serialize = "-")]
    Removed,
    #[serde(rename = "+")]
    #[strum(serialize = "+")]
    Added,
    #[serde(rename = " ")]
    #[strum(serialize = " ")]
    Kept,
}

impl Change<'_> {
    /// What became of old lines and of the function round them.
    pub fn patch_from(&self, was: &Spot) -> Option<Patch> {
        let file = self.of_old(&was.file)?;
        file.patch(file.old.as_ref()?, was, |row| row.old)
    }

    /// How new lines and the function round them came to be.
    pub fn patch_to(&self, now: &Spot) -> Option<Patch> {
        let file = self.of_new(&now.file)?;
        file.patch(file.new.as_ref()?, now, |row| row.new)
    }
}

impl<'s> FileChange<'s> {
    fn patch(
        &self,
        side: &Side<'s>,
        spot: &Spot,
        number: fn(&Row) -> Option<usize>,
    ) -> Option<Patch> {
        let rows = self.rows();
        let round = span(side.surroundings(spot.lines)).unwrap_or(spot.lines);
        let index_of = |line| rows.iter().position(|row| number(row) == Some(line));
        let (start, end) = (index_of(round.first())?, index_of(round.last())?);
        let differs = |index: &usize| {
            rows.get(*index)
                .is_some_and(|row| row.old.is_none() || row.new.is_none())
        };
        let mut changed: Vec<usize> = self.widened(start..=end, number).filter(differs).collect();

        // Of a long change, the part nearest to the lines themselves is shown.
        let centre = index_of(spot.lines.first()).unwrap_or(start);
        changed.sort_by_key(|index| (!self.counts(&rows[*index]), index.abs_diff(centre)));
        let nearest = rows.get(*changed.first()?)?;
        let is_cut = changed.len() > MAX_LINES;
        changed.truncate(MAX_LINES);
        let mut shown: Vec<usize> = (changed.iter())
            .flat_map(|index| index.saturating_sub(CONTEXT_LINES)..=index + CONTEXT_LINES)
            .filter(|index| changed.contains(index) || !differs(index))
            .collect();
        shown.sort_unstable();
        shown.dedup();
        let length = self.new.as_ref().map_or(0, |new| new.file.line_count());
        Some(Patch {
            file: self.new.as_ref().unwrap_or(side).file.path().to_owned(),
            line: Some(nearest.place.min(length)).filter(|line| *line > 0),
            symbol: side
                .unit(spot.lines.first())
                .map(|unit| printable(&unit.qualified).into_owned()),
            lines: (shown
                .iter()
                .filter_map(|index| self.shown(rows.get(*index)?)))
            .collect(),
            is_cut,
        })
    }

    /// With the other version's lines at either end, which replace these or extend their function.
    fn widened(
        &self,
        range: RangeInclusive<usize>,
        number: fn(&Row) -> Option<usize>,
    ) -> RangeInclusive<usize> {
        let is_others = |row: &&Row| number(row).is_none();
        let (start, end) = range.into_inner();
        let before = self
            .rows()
            .iter()
            .take(start)
            .rev()
            .take_while(is_others)
            .count();
        let after = self
            .rows()
            .iter()
            .skip(end + 1)
            .take_while(is_others)
            .count();
        start - before..=end + after
    }

    fn counts(&self, row: &Row) -> bool {
        self.line_of(row)
            .is_some_and(|(_, side, line)| side.counts(line))
    }

    fn shown(&self, row: &Row) -> Option<PatchLine> {
        let (sign, side, line) = self.line_of(row)?;
        let (_, text) = side.file.lines(View::Redacted, line, line).next()?;
        Some(PatchLine {
            sign,
            number: row.new,
            text: printable(&clipped(text.trim_end(), MAX_CHARS)).into_owned(),
        })
    }

    pub(super) fn line_of(&self, row: &Row) -> Option<(Sign, &Side<'s>, usize)> {
        Some(match (row.old, row.new) {
            (Some(_), Some(line)) => (Sign::Kept, self.new.as_ref()?, line),
            (None, Some(line)) => (Sign::Added, self.new.as_ref()?, line),
            (line, None) => (Sign::Removed, self.old.as_ref()?, line?),
        })
    }
}
