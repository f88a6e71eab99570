//! The levels and caps that differ between two ratings, and the rule that each must cite the change.

use std::fmt;

use super::Trail;
use super::trail::WIDEST_CITATION_OF_A_CHANGE;
use crate::card::{Evidence, Rating};
use crate::rubric::{CapId, CriterionId, Grade, Level, Param};
use crate::score::Availability;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Level {
        availability: Availability,
        param: Param,
        from: Grade,
        to: Grade,
    },
    Cap {
        availability: Availability,
        cap: CapId,
        added: bool,
    },
    OptIn {
        added: bool,
    },
}

pub fn between(criterion: CriterionId, before: &Rating, after: &Rating) -> Vec<Move> {
    let mut moves = Vec::new();
    for availability in [Availability::Default, Availability::OptIn] {
        let [old, new] = [before, after].map(|rating| rating.mechanism(availability));
        if availability == Availability::OptIn && old.is_some() != new.is_some() {
            moves.push(Move::OptIn {
                added: new.is_some(),
            });
            continue;
        }
        for param in Param::ALL {
            let [from, to] =
                [old, new].map(|it| it.map_or(Grade::Absent, |it| it.parameters[param].grade));
            if from != to {
                moves.push(Move::Level {
                    availability,
                    param,
                    from,
                    to,
                });
            }
        }
        let [old, new] = [old, new].map(|it| {
            it.map(|it| it.caps_in_force(criterion, availability))
                .unwrap_or_default()
        });
        for (these, others, added) in [(&new, &old, true), (&old, &new, false)] {
            let only_here = these.iter().filter(|cap| !others.contains(cap));
            moves.extend(only_here.map(|&cap| Move::Cap {
                availability,
                cap,
                added,
            }));
        }
    }
    moves
}

impl Move {
    /// A level's own evidence. A cap or a whole mechanism rests on all of the rating's.
    pub fn evidence(self, rating: &Rating) -> Vec<Evidence> {
        match self {
            Self::Level {
                availability,
                param,
                ..
            } if let Some(mechanism) = rating.mechanism(availability) => {
                mechanism.parameters[param].evidence.clone()
            }
            _ => rating.evidence().cloned().collect(),
        }
    }

    /// Whether C or D has only come down to one above a lower S, as the rubric makes it.
    fn follows_strength(self, after: &Rating) -> bool {
        let Self::Level {
            availability,
            param: Param::C | Param::D,
            from,
            to,
        } = self
        else {
            return false;
        };
        let strength = after
            .mechanism(availability)
            .and_then(|it| it.parameters.s.grade.level());
        strength
            .and_then(Level::next)
            .is_some_and(|ceiling| to == ceiling.into() && from.counted() > ceiling)
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = |availability| {
            if availability == Availability::OptIn {
                "opt-in "
            } else {
                ""
            }
        };
        match *self {
            Self::Level {
                availability,
                param,
                from,
                to,
            } => write!(f, "{}{param} {from} → {to}", of(availability)),
            Self::Cap {
                availability,
                cap,
                added,
            } => {
                write!(
                    f,
                    "{}cap {cap} {}",
                    of(availability),
                    if added { "added" } else { "lifted" }
                )
            }
            Self::OptIn { added } => write!(
                f,
                "opt-in mechanism {}",
                if added { "added" } else { "withdrawn" }
            ),
        }
    }
}

/// A refusal for each move whose evidence does not point at the change.
pub fn uncited(
    trail: &Trail<'_>,
    criterion: CriterionId,
    before: &Rating,
    after: &Rating,
) -> Vec<String> {
    let (advice, shows_change): (_, &dyn Fn(&Evidence) -> bool) = match trail.change() {
        Some(_) => (
            format!(
                "cite changed lines (in a range of at most {WIDEST_CITATION_OF_A_CHANGE}), the lines beside removed ones, \
                 or a search whose matches the change has altered"
            ),
            &|evidence| trail.change_shown_by(evidence).is_some(),
        ),
        None => (
            "cite code that the earlier rating did not, or a search with another count".to_owned(),
            &|evidence| {
                before
                    .evidence()
                    .all(|known| !says_the_same(known, evidence))
            },
        ),
    };
    (between(criterion, before, after).into_iter())
        .filter(|moved| !moved.follows_strength(after) && !moved.evidence(after).iter().any(shows_change))
        .map(|moved| format!("{moved}: its evidence does not show the change that moves it; {advice}, or else leave it as it was"))
        .collect()
}

fn says_the_same(one: &Evidence, other: &Evidence) -> bool {
    match (one, other) {
        (Evidence::Lines(one), Evidence::Lines(other)) => {
            (&one.file, &one.quote) == (&other.file, &other.quote)
        }
        (Evidence::Search(one), Evidence::Search(other)) => {
            (&one.command, one.hits) == (&other.command, other.hits)
        }
        _ => false,
    }
}
