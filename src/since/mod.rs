//! Following a card through a change: what carries over, and what must be rated again.
//!
//! A rating carries over only if the code that it cites is as it was, its searches match the same
//! lines, nothing else in the change bears on it, and the verifier accepts it at its new lines. All of this
//! is decided without a model.

mod cause;
mod leads;
mod lineage;
pub mod moves;
mod prose;
mod quotes;
mod searches;
mod trail;

use std::collections::BTreeMap;

use cause::CauseKind;
pub use cause::{Cause, in_short};
pub use leads::new_leads;
pub use lineage::{Lineage, rater_in_words, revision_in_words};
pub use trail::Trail;

use crate::card::{Card, Closing, Edit, Profile, Rating, Revision};
use crate::claim::ProfileClaim;
use crate::rubric::{CriterionId, Kind};
use crate::verify::{self, VerifiedProfile, VerifiedRating, Verifier};

/// An earlier card, moved to the new code as far as it still holds.
pub struct Update<'s> {
    pub earlier: &'s Card,
    pub trail: Trail<'s>,
    pub profile: VerifiedProfile,
    pub carried: BTreeMap<CriterionId, VerifiedRating>,
    pub reopened: BTreeMap<CriterionId, Reopened>,
    /// An incomplete card has none.
    pub closing: Option<Closing>,
    /// Whether all that the closing cites is as it was.
    pub closing_is_intact: bool,
    pub reaudit_log: Vec<Revision>,
    pub edits: Vec<Edit>,
}

pub struct Reopened {
    /// With its evidence moved where that could be done. It is not verified.
    pub earlier: Option<Rating>,
    pub causes: Vec<Cause>,
}

impl<'s> Update<'s> {
    /// `None` if the earlier card has no profile that holds, on which the ratings could stand.
    /// `signs` reopen criteria whatever they cite.
    pub fn plan(
        trail: Trail<'s>,
        mut signs: BTreeMap<CriterionId, Vec<Cause>>,
        kind: Kind,
    ) -> Option<Self> {
        let earlier = trail.earlier;
        let profile = carried_profile(&trail, earlier, kind)?;
        let verifier = Verifier::new(trail.new, kind);
        let (mut carried, mut reopened) = (BTreeMap::new(), BTreeMap::new());
        for criterion in CriterionId::ALL {
            let (rating, mut causes) = match earlier.ratings.get(&criterion) {
                Some(rating) => trail.follow_rating(rating),
                None => {
                    let causes = vec![Cause::unrated()];
                    reopened.insert(
                        criterion,
                        Reopened {
                            earlier: None,
                            causes,
                        },
                    );
                    continue;
                }
            };
            for sign in signs.remove(&criterion).unwrap_or_default() {
                sign.add_to(&mut causes);
            }
            if causes.is_empty() {
                match verifier.recheck(criterion, &rating) {
                    Ok(verified) => {
                        carried.insert(criterion, verified);
                        continue;
                    }
                    Err(refusals) => causes.extend(refusals.iter().map(Cause::refused)),
                }
            }
            let earlier = Some(rating);
            reopened.insert(criterion, Reopened { earlier, causes });
        }
        let (closing, closing_causes) = trail.follow(&earlier.closing);
        Some(Self {
            earlier,
            profile,
            carried,
            reopened,
            closing: earlier.incomplete_reason().is_none().then_some(closing),
            closing_is_intact: closing_causes.is_empty(),
            reaudit_log: trail.follow(&earlier.reaudit_log).0,
            edits: trail.follow(&earlier.edits).0,
            trail,
        })
    }

    /// Whether the card can be written with no analyst at all.
    pub fn is_settled(&self) -> bool {
        self.reopened.is_empty() && self.closing.is_some()
    }

    /// The rating that a reopened criterion had.
    pub fn earlier_rating(&self, criterion: CriterionId) -> Option<&Rating> {
        self.reopened.get(&criterion)?.earlier.as_ref()
    }

    /// The reopened criteria in which a level or a cap is not what it was.
    pub fn moved(&self, ratings: &BTreeMap<CriterionId, VerifiedRating>) -> Vec<CriterionId> {
        let has_moved = |id: &CriterionId| match (self.earlier_rating(*id), ratings.get(id)) {
            (Some(before), Some(after)) => !moves::between(*id, before, after.rating()).is_empty(),
            _ => true,
        };
        self.reopened.keys().copied().filter(has_moved).collect()
    }

    /// Why a rating has moved, for the re-audit log: the change that it cites, or else the one that reopened it.
    pub fn reason(&self, criterion: CriterionId, rating: &Rating) -> String {
        let cited = (rating.evidence()).find_map(|evidence| self.trail.change_shown_by(evidence));
        let first = || self.reopened.get(&criterion)?.causes.first().cloned();
        let cause = cited.or_else(first).map(|cause| cause.sentence);
        let since = revision_in_words(&self.earlier.subject.pin);
        format!(
            "Since {since}: {}.",
            cause.as_deref().unwrap_or("rated again")
        )
    }
}

/// The profile's words as a claim, which the verifier can check again.
pub fn profile_claim(profile: &Profile, kind: Kind) -> ProfileClaim {
    ProfileClaim {
        kind,
        category: profile.category,
        description: profile.description.clone(),
        configuration: profile.configuration.clone(),
        surface: profile.surface,
    }
}

fn carried_profile(trail: &Trail<'_>, earlier: &Card, kind: Kind) -> Option<VerifiedProfile> {
    let (profile, _) = trail.follow(earlier.profile.as_ref()?);
    verify::profile(trail.new, &profile_claim(&profile, kind)).ok()
}
