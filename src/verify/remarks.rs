//! What the verifier says back to a claimant.

use std::fmt;

use crate::card::Revision;
use crate::redact::redact;
use crate::rubric::Param;
use crate::score::Availability;
use crate::text::printable_lines;

/// A part of a claim that can be sent again alone. It displays as that part's key in the claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Summary,
    Notes,
    Absence,
    OptInLabel,
    Parameter(Availability, Param),
    Caps(Availability),
    Description,
    Configuration,
    Headline,
    CriticalGaps,
    RuleOfTwo,
    Improvements,
    SafeSetup,
    Limitations,
    Log,
}

impl Place {
    pub fn is_in_opt_in(self) -> bool {
        matches!(
            self,
            Self::OptInLabel
                | Self::Parameter(Availability::OptIn, _)
                | Self::Caps(Availability::OptIn)
        )
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_in_opt_in() {
            f.write_str("opt_in.")?;
        }
        f.write_str(match self {
            Self::Parameter(_, param) => return param.fmt(f),
            Self::Summary => "summary",
            Self::Notes => "notes",
            Self::Absence => "absent",
            Self::OptInLabel => "label",
            Self::Caps(_) => "caps",
            Self::Description => "description",
            Self::Configuration => "configuration",
            Self::Headline => "headline",
            Self::CriticalGaps => "critical_gaps",
            Self::RuleOfTwo => "rule_of_two",
            Self::Improvements => "improvements",
            Self::SafeSetup => "safe_setup",
            Self::Limitations => "limitations",
            Self::Log => "reaudit_log",
        })
    }
}

/// Why a part of a claim does not hold, and how to mend it. The reason may take several lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub place: Place,
    pub reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.reason)
    }
}

/// A change that the verifier made to a claim that it accepted.
#[derive(Debug, Clone, PartialEq)]
pub struct Adjustment {
    pub place: Place,
    pub sentence: String,
    /// The entry for the re-audit log, where a level changed.
    pub revision: Option<Revision>,
}

impl fmt::Display for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.sentence)
    }
}

/// Collects remarks, so that checking goes on after a fault and all are reported at once.
#[derive(Debug, Default)]
pub(super) struct Remarks {
    pub refusals: Vec<Refusal>,
    pub adjustments: Vec<Adjustment>,
}

impl Remarks {
    pub fn refuse(&mut self, place: Place, reason: impl AsRef<str>) {
        let reason = safe_to_show(reason.as_ref());
        self.refusals.push(Refusal { place, reason });
    }

    pub fn adjust(&mut self, place: Place, sentence: impl AsRef<str>) {
        self.adjustments.push(Adjustment {
            place,
            sentence: safe_to_show(sentence.as_ref()),
            revision: None,
        });
    }

    pub fn has_refused(&self, place: Place) -> bool {
        self.refusals.iter().any(|refusal| refusal.place == place)
    }

    /// Runs a check, and says whether it refused nothing.
    pub fn passes(&mut self, check: impl FnOnce(&mut Self)) -> bool {
        let before = self.refusals.len();
        check(self);
        self.refusals.len() == before
    }

    /// Runs a check of one entry of a list, and names the entry in each of its refusals.
    pub fn about<T>(&mut self, entry: &str, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.refusals.len();
        let outcome = check(self);
        for refusal in self.refusals.iter_mut().skip(before) {
            refusal.reason = format!("{entry}: {}", refusal.reason);
        }
        outcome
    }

    pub fn verdict(self) -> Result<Vec<Adjustment>, Vec<Refusal>> {
        if self.refusals.is_empty() {
            Ok(self.adjustments)
        } else {
            Err(self.refusals)
        }
    }
}

/// A message repeats what a claim or a card said, and that can hold anything.
pub(super) fn safe_to_show(message: &str) -> String {
    printable_lines(&redact(message))
}

/// The first few of a list, and how many more there are.
pub(super) fn some_of<T: fmt::Display>(items: &[T]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<String> = items.iter().take(SHOWN).map(T::to_string).collect();
    match items.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
