//! Where old lines are now, and whether the code round them is still the same.

use super::side::{Grain, Line, Side, same_text, span};
use super::{Change, FileChange, Spot};
use crate::card::LineRange;
use crate::snapshot::View;

/// Lines that occur more often than this cannot be told from their twins.
const MAX_PLACES_TRIED: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Followed {
    /// Where the same lines stand, if they still do.
    pub now: Option<Spot>,
    /// Whether the function round them is the same too, but for blank lines and comments.
    pub is_intact: bool,
}

/// The lines that are looked for.
struct Sought<'a, 's> {
    file: &'a FileChange<'s>,
    old: &'a Side<'s>,
    range: LineRange,
    grain: Grain,
    lines: &'a [Line<'s>],
    anchor: Line<'s>,
}

impl<'s> Change<'s> {
    pub fn follow(&self, was: &Spot) -> Followed {
        let Some(file) = self.of_old(&was.file) else {
            return Followed {
                now: Some(was.clone()),
                is_intact: true,
            };
        };
        let Some(sought) = Sought::new(file, was.lines) else {
            return Followed::default();
        };
        let row = (file.rows().iter()).find(|row| row.old == Some(sought.anchor.0));
        let by_diff = (file.new.as_ref().zip(row.and_then(|row| row.new)))
            .and_then(|(side, line)| sought.at(side, line));
        match by_diff {
            Some(found) if found.is_intact => found,
            other => self.moved(&sought).or(other).unwrap_or_default(),
        }
    }

    /// A diff shows a move as a removal and an addition. The same text elsewhere is the same code
    /// only under the same name, and only if that name has left its old file.
    fn moved(&self, sought: &Sought<'_, 's>) -> Option<Followed> {
        let (line, text) = sought.anchor;
        let owner = sought.old.owner(line);
        let places = |side: &Side<'s>| -> Vec<usize> {
            let same = side.lines(sought.grain).iter().filter(|it| it.1 == text);
            same.map(|it| it.0).take(MAX_PLACES_TRIED).collect()
        };
        let intact_at = |side: &Side<'s>, line| {
            (side.owner(line) == owner)
                .then(|| sought.at(side, line))
                .flatten()
                .filter(|found| found.is_intact)
        };
        let home = sought.file.new.as_ref();
        let Some(owner) = owner else {
            // A line of configuration takes its meaning from where it stands.
            let home = home.filter(|side| side.is_parsed())?;
            return match (places(sought.old).as_slice(), places(home).as_slice()) {
                ([_], [only]) => intact_at(home, *only),
                _ => None,
            };
        };
        if let Some(home) = home.filter(|side| side.defines(owner)) {
            return places(home)
                .into_iter()
                .find_map(|line| intact_at(home, line));
        }
        self.files.iter().find_map(|file| {
            let side = (file.new.as_ref()).filter(|side| {
                side.role == sought.old.role && side.file.text(View::Raw).contains(text)
            })?;
            let had_it = file.old.as_ref().is_some_and(|old| old.defines(owner));
            let places = if had_it { Vec::new() } else { places(side) };
            places.into_iter().find_map(|line| intact_at(side, line))
        })
    }
}

impl<'a, 's> Sought<'a, 's> {
    fn new(file: &'a FileChange<'s>, range: LineRange) -> Option<Self> {
        let old = file.old.as_ref()?;
        [Grain::Code, Grain::Text].into_iter().find_map(|grain| {
            let lines = old.within(grain, range.first(), range.last());
            Some(Self {
                file,
                old,
                range,
                grain,
                lines,
                anchor: *lines.first()?,
            })
        })
    }

    /// What there is to say if the lines stand in `side` from `line` on.
    fn at(&self, side: &Side<'s>, line: usize) -> Option<Followed> {
        let found = side
            .within(self.grain, line, usize::MAX)
            .get(..self.lines.len())?;
        if !same_text(found, self.lines) {
            return None;
        }
        let (before, after) = (span(self.lines)?, span(found)?);
        Some(Followed {
            is_intact: self.grain == Grain::Text
                || same_text(self.old.surroundings(before), side.surroundings(after)),
            now: Some(Spot {
                file: side.file.path().to_owned(),
                lines: self.with_margins(side, before, after).unwrap_or(after),
            }),
        })
    }

    /// With the comments and blank lines at either end, where those have come along.
    fn with_margins(
        &self,
        side: &Side<'s>,
        before: LineRange,
        after: LineRange,
    ) -> Option<LineRange> {
        let lines = LineRange::new(
            after
                .first()
                .checked_sub(before.first() - self.range.first())?,
            after.last() + (self.range.last() - before.last()),
        )?;
        let kept = |old: (usize, usize), new: (usize, usize)| {
            same_text(
                self.old.within(Grain::Text, old.0, old.1),
                side.within(Grain::Text, new.0, new.1),
            )
        };
        (lines.last() <= side.file.line_count()
            && kept(
                (self.range.first(), before.first()),
                (lines.first(), after.first()),
            )
            && kept(
                (before.last(), self.range.last()),
                (after.last(), lines.last()),
            ))
        .then_some(lines)
    }
}
