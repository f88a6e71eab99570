//! Signs that a change bears on a criterion, whatever its rating cites.

use std::collections::BTreeMap;

use super::offline;
use crate::claim::{MechanismClaim, RatingClaim};
use crate::rubric::{CapId, CriterionId, Grade, PerParam, Rubric};
use crate::since::{Cause, Trail, new_leads};
use crate::survey::Survey;

/// New leads, and what the offline rules make of all the leads. A rating can rest on a fact that it
/// does not cite, as that of credentials does on a sandbox. The rules are the same on both sides, so
/// where their verdict differs, the code has moved it. `survey` is of the new snapshot.
pub fn signs(
    trail: &Trail<'_>,
    rubric: &Rubric,
    survey: &Survey<'_>,
) -> anyhow::Result<BTreeMap<CriterionId, Vec<Cause>>> {
    let Some((change, alteration)) = trail
        .change()
        .and_then(|it| Some((it, it.first_alteration()?)))
    else {
        return Ok(BTreeMap::new());
    };
    let before = offline::analyse(change.old, &survey.of_other(change.old), rubric, None)?;
    let after = offline::analyse(change.new, survey, rubric, None)?;
    let mut signs = new_leads(trail, survey);
    let likeliest =
        (signs.values().flatten().find_map(|lead| lead.patch.clone())).unwrap_or(alteration);
    for id in CriterionId::ALL {
        let [before, after] =
            [&before, &after].map(|claims| Some(verdict(claims.ratings.get(&id)?.as_ref().ok()?)));
        let causes = signs.entry(id).or_default();
        if before != after && causes.is_empty() {
            causes.push(Cause::rules(likeliest.clone()));
        }
    }
    Ok(signs)
}

fn verdict(claim: &RatingClaim) -> Vec<(PerParam<Option<Grade>>, Vec<CapId>)> {
    let of_mechanism = |mechanism: &MechanismClaim| {
        let caps = mechanism.caps.iter().flatten().map(|cap| cap.id);
        (
            mechanism.parameters().map(|it| it.map(|it| it.level)),
            caps.collect(),
        )
    };
    let opt_in = claim.opt_in.iter().map(|opt_in| &opt_in.mechanism);
    [&claim.default]
        .into_iter()
        .chain(opt_in)
        .map(of_mechanism)
        .collect()
}
