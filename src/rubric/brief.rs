//! One criterion as it applies to one kind of project.

use serde::Serialize;

use super::{CapRule, CriterionId, Kind, Ladder, PerParam, Rubric, Wording};

/// All that a rater needs for one criterion, beside the general rules of the method.
#[derive(Debug, Clone, Serialize)]
pub struct Brief<'a> {
    pub id: CriterionId,
    pub title: &'static str,
    pub question: &'a str,
    pub look_for: &'a str,
    pub ladders: PerParam<&'a Ladder>,
    /// Rules that adjust a ladder.
    pub notes: &'a [Wording],
    /// The criterion's own caps. G1 and G2 are in the method.
    pub caps: &'a [CapRule],
    /// When the criterion is SA; `None` if it never is for this kind.
    pub absent: Option<&'a str>,
    pub close_calls: &'a [Wording],
    pub owasp: &'a [String],
    pub playbook: &'a str,
}

impl Rubric {
    pub fn brief(&self, id: CriterionId, kind: Kind) -> Brief<'_> {
        let criterion = self.criterion(id);
        let absent = criterion.absent.as_ref().unwrap_or(&self.method.absent);
        Brief {
            id,
            title: id.title(),
            question: criterion.question.as_str(),
            look_for: criterion.look_for.as_str(),
            ladders: PerParam::from_fn(|param| self.ladder(id, param, kind)),
            notes: &criterion.notes,
            caps: &criterion.caps,
            absent: id.can_be_absent(kind).then_some(absent.as_str()),
            close_calls: &criterion.close_calls,
            owasp: &criterion.owasp,
            playbook: &criterion.playbook,
        }
    }
}
