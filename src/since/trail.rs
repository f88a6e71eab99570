//! Moving any part of a card to the new code: its citations, its searches and the lines that its prose names.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Cause;
use super::quotes::{self, Quotes};
use crate::card::{Assessment, Card, Citation, Evidence, Rating};
use crate::change::{Change, Followed, Spot};
use crate::rubric::{Level, Param};
use crate::search::tidy_path;
use crate::snapshot::Snapshot;

/// A wider citation would take in a change without pointing at it.
pub const WIDEST_CITATION_OF_A_CHANGE: usize = 20;

pub struct Trail<'s> {
    pub new: &'s Snapshot,
    pub(super) earlier: &'s Card,
    way: Way<'s>,
}

enum Way<'s> {
    Diff(Change<'s>),
    /// The old code cannot be had.
    Quotes(Quotes),
}

impl<'s> Trail<'s> {
    pub fn new(earlier: &'s Card, old: Option<&'s Snapshot>, new: &'s Snapshot) -> Self {
        let way = match old {
            Some(old) => Way::Diff(Change::between(old, new)),
            None => Way::Quotes(Quotes::find(earlier, new)),
        };
        Self { new, earlier, way }
    }

    pub fn change(&self) -> Option<&Change<'s>> {
        match &self.way {
            Way::Diff(change) => Some(change),
            Way::Quotes(_) => None,
        }
    }

    /// Whether the card is of this project, as far as that can be told.
    pub fn leads_somewhere(&self) -> bool {
        match &self.way {
            Way::Diff(_) => true,
            Way::Quotes(quotes) => quotes.are_mostly_found(),
        }
    }

    /// The part at its new lines, and what has changed under it.
    ///
    /// It goes through the part's JSON, so that no field that a card has or gains can be overlooked.
    pub fn follow<T: Serialize + DeserializeOwned + Clone>(&self, part: &T) -> (T, Vec<Cause>) {
        let (mut value, mut causes) = (json!(part), Vec::new());
        self.visit(&mut value, &mut causes);
        (
            T::deserialize(value).unwrap_or_else(|_| part.clone()),
            causes,
        )
    }

    /// As [`Self::follow`]. A card from elsewhere may leave out gaps, which our own may not.
    pub(super) fn follow_rating(&self, rating: &Rating) -> (Rating, Vec<Cause>) {
        let (mut rating, causes) = self.follow(rating);
        if let Assessment::Present { default, opt_in } = &mut rating.assessment {
            let opt_in = opt_in.iter_mut().map(|opt_in| &mut opt_in.mechanism);
            for mechanism in opt_in.chain([default.as_mut()]) {
                for param in Param::ALL {
                    let rated = &mut mechanism.parameters[param];
                    if rated.grade.counted() < Level::L4 {
                        rated
                            .gap
                            .get_or_insert_with(|| "The earlier card does not say.".to_owned());
                    }
                }
            }
        }
        (rating, causes)
    }

    /// The change that a piece of new evidence points at, if it points at one.
    pub fn change_shown_by(&self, evidence: &Evidence) -> Option<Cause> {
        let change = self.change()?;
        match evidence {
            Evidence::Lines(citation) => {
                let spot = spot_of(citation);
                let is_narrow =
                    spot.lines.last() - spot.lines.first() < WIDEST_CITATION_OF_A_CHANGE;
                (is_narrow && change.touches(&spot))
                    .then(|| Cause::code(&spot.file, change.patch_to(&spot)))
            }
            Evidence::Search(search) => self.change_in_matches(search),
        }
    }

    pub(super) fn renamed(&self, path: &str) -> Option<String> {
        match &self.way {
            Way::Diff(change) => change.renamed(path),
            Way::Quotes(quotes) => quotes.renames.get(path).cloned(),
        }
    }

    pub(super) fn renames(&self) -> Box<dyn Iterator<Item = (&str, &str)> + '_> {
        match &self.way {
            Way::Diff(change) => Box::new(change.renames()),
            Way::Quotes(quotes) => {
                Box::new(quotes.renames.iter().map(|(old, new)| (&**old, &**new)))
            }
        }
    }

    pub(super) fn follow_lines(&self, was: &Spot) -> Option<Spot> {
        match &self.way {
            Way::Diff(change) => change.follow(was).now,
            Way::Quotes(quotes) => quotes.lines(was),
        }
    }

    pub(super) fn cause_at(&self, was: &Spot) -> Cause {
        Cause::code(
            &was.file,
            self.change().and_then(|change| change.patch_from(was)),
        )
    }

    /// serde_json's limit on nesting, and the card's own shape, bound this recursion.
    fn visit(&self, value: &mut Value, causes: &mut Vec<Cause>) {
        if let Some(mut evidence) = value
            .get("type")
            .and_then(|_| Evidence::deserialize(&*value).ok())
        {
            let (cause, note) = match &mut evidence {
                Evidence::Lines(citation) => (self.follow_citation(citation), &mut citation.note),
                Evidence::Search(search) => (self.follow_search(search), &mut search.note),
            };
            cause.into_iter().for_each(|cause| cause.add_to(causes));
            if let Some(note) = note {
                *note = self.follow_prose(note, causes);
            }
            *value = json!(evidence);
            return;
        }
        match value {
            Value::String(text) => *text = self.follow_prose(text, causes),
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit(item, causes)),
            Value::Object(fields) => fields
                .values_mut()
                .for_each(|field| self.visit(field, causes)),
            _ => {}
        }
    }

    fn follow_citation(&self, citation: &mut Citation) -> Option<Cause> {
        let was = spot_of(citation);
        let Followed { now, is_intact } = match &self.way {
            Way::Diff(change) => {
                if citation.quote.is_none() {
                    citation.quote = quotes::quote_from(change.old, &was);
                }
                change.follow(&was)
            }
            Way::Quotes(quotes) => quotes.citation(citation),
        };
        let Spot { file, lines } = now.unwrap_or_else(|| Spot {
            file: self.renamed(&was.file).unwrap_or_else(|| was.file.clone()),
            lines: was.lines,
        });
        if (&file, lines) != (&was.file, was.lines) {
            citation.moved_from = None;
        }
        (citation.file, citation.lines) = (file, lines);
        (!is_intact).then(|| self.cause_at(&was))
    }
}

pub(super) fn spot_of(citation: &Citation) -> Spot {
    Spot {
        file: tidy_path(&citation.file),
        lines: citation.lines,
    }
}

/// Every citation of a card's ratings and closing.
pub(super) fn citations(card: &Card) -> impl Iterator<Item = &Citation> {
    let of_gaps = card
        .closing
        .critical_gaps
        .iter()
        .flat_map(|gap| &gap.evidence);
    let steps = card
        .closing
        .safe_setup
        .iter()
        .flat_map(|setup| &setup.steps);
    (card.ratings.values().flat_map(Rating::evidence))
        .chain(of_gaps)
        .chain(steps.flat_map(|step| &step.evidence))
        .filter_map(|evidence| match evidence {
            Evidence::Lines(citation) => Some(citation),
            Evidence::Search(_) => None,
        })
}
