//! The survey's leads that lie in new code.

use std::collections::BTreeMap;

use super::{Cause, CauseKind, Trail};
use crate::change::Spot;
use crate::rubric::CriterionId;
use crate::survey::Survey;

/// `survey` is of the whole new snapshot. Without the old one no lead can be called new.
pub fn new_leads(trail: &Trail<'_>, survey: &Survey<'_>) -> BTreeMap<CriterionId, Vec<Cause>> {
    let Some(change) = trail.change() else {
        return BTreeMap::new();
    };
    // A survey keeps only the best few leads of each signal. In a large project the old ones would
    // crowd out a new one, so the changed code is surveyed on its own as well.
    let excerpt = change.excerpt();
    let of_change = survey.of_other(&excerpt);
    let causes = |criterion| {
        let mut causes = Vec::new();
        for lead in (survey.leads(criterion).into_iter()).chain(of_change.leads(criterion)) {
            let spot = Spot::new(&lead.file, lead.line, lead.last_line);
            if let Some(spot) = spot.filter(|spot| !lead.upkeep && change.is_new_code(spot)) {
                let sentence = format!(
                    "there is a new lead at {}:{} ({})",
                    lead.file, lead.line, lead.title
                );
                Cause::new(CauseKind::Lead, &sentence, change.patch_to(&spot)).add_to(&mut causes);
            }
        }
        (criterion, causes)
    };
    CriterionId::ALL.map(causes).into()
}
