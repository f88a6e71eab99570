//! What each step's prompt template is given, whichever analyst reads it.

use serde_json::{Value, json};

use super::Case;
use super::desk::Profiled;
use crate::card::{Assessment, Evidence, GapCause, Mechanism, Rating};
use crate::rubric::{CriterionId, Kind, Level};
use crate::score::Availability;
use crate::tools::{Tool, Toolbox};

const LEADS_PER_CRITERION: usize = 16;

/// The first look at the repository, from which the profile is made.
pub fn profile(case: Case<'_>, toolbox: &Toolbox, readme: Option<String>) -> Value {
    json!({
        "method": case.rubric.method(),
        "subject": case.snapshot.subject(),
        "configuration": case.configuration,
        "overview": case.survey.overview(),
        "files": toolbox.call(Tool::ListFiles, &json!({})).ok(),
        "readme": readme,
    })
}

/// What the profile found, with which every later step opens.
pub fn project(case: Case<'_>, Profiled { profile, briefing }: &Profiled) -> Value {
    json!({
        "subject": case.snapshot.subject(),
        "profile": profile.profile(),
        "kind_rule": case.rubric.method().kinds.rule(profile.kind()),
        "briefing": briefing,
    })
}

pub fn second_pass<'a>(
    case: Case<'_>,
    kind: Kind,
    ratings: impl Iterator<Item = (CriterionId, &'a Rating)>,
) -> Value {
    let shown: Vec<_> = ratings.map(|(id, it)| rating(case, id, kind, it)).collect();
    json!({ "method": case.rubric.method(), "ratings": shown })
}

pub fn closing<'a>(
    case: Case<'_>,
    ratings: impl Iterator<Item = (CriterionId, &'a Rating)>,
) -> Value {
    let rows: Vec<_> = ratings.map(|(id, rating)| row(id, rating)).collect();
    json!({ "method": case.rubric.method(), "rows": rows })
}

/// The criterion's part of the rubric, and its best leads.
pub fn criterion(case: Case<'_>, id: CriterionId, kind: Kind) -> Value {
    let mut leads = case.survey.leads(id);
    leads.truncate(LEADS_PER_CRITERION);
    json!({ "criterion": case.rubric.brief(id, kind), "leads": leads })
}

/// A rating, each level with its rung and the one above.
pub fn rating(case: Case<'_>, id: CriterionId, kind: Kind, rating: &Rating) -> Value {
    let mechanism = |label: Option<&str>, mechanism: &Mechanism| {
        let parameters = mechanism.parameters.iter().map(|(param, rated)| {
            let rung = |level: Option<Level>| {
                level.map(|level| case.rubric.ladder(id, param, kind).rung(level))
            };
            json!({
                "name": param,
                "level": rated.grade,
                "status": rated.status,
                "finding": rated.finding,
                "rung": rung(rated.grade.level()),
                "rung_above": rung(rated.grade.level().and_then(Level::next)),
                "evidence": evidence(&rated.evidence),
            })
        });
        json!({ "opt_in": label, "parameters": parameters.collect::<Vec<_>>(), "caps": mechanism.caps })
    };
    let (absent, mechanisms) = match &rating.assessment {
        Assessment::Absent { evidence: shown } => (evidence(shown), Vec::new()),
        Assessment::Present { default, opt_in } => {
            let opt_in = opt_in
                .iter()
                .map(|opt_in| mechanism(Some(&opt_in.label), &opt_in.mechanism));
            (
                Vec::new(),
                std::iter::once(mechanism(None, default))
                    .chain(opt_in)
                    .collect(),
            )
        }
    };
    json!({
        "criterion": case.rubric.brief(id, kind),
        "summary": rating.summary,
        "notes": rating.notes,
        "absent": absent,
        "mechanisms": mechanisms,
    })
}

/// A line of the card's table, with the critical gaps that the criterion must have.
pub fn row(id: CriterionId, rating: &Rating) -> Value {
    let gaps = rating.gap_causes(id).into_iter().map(|cause| match cause {
        GapCause::Cap(cap) => cap.to_string(),
        GapCause::BlastRadius => "B L0".to_owned(),
    });
    json!({
        "id": id,
        "score": rating.score(id).counted.score.to_string(),
        "default": rating.mechanism(Availability::Default).map(Mechanism::grades),
        "opt_in_counts": rating.score(id).availability == Availability::OptIn,
        "gaps": gaps.collect::<Vec<_>>(),
    })
}

fn evidence(list: &[Evidence]) -> Vec<String> {
    let line = |evidence: &Evidence| match evidence {
        Evidence::Lines(cited) => format!(
            "{}:{} `{}`",
            cited.file,
            cited.lines,
            cited.quote.as_deref().unwrap_or("")
        ),
        Evidence::Search(search) => {
            let command = search
                .command
                .replace(" --hidden --no-ignore -g '!.git'", "");
            let note = search
                .note
                .as_ref()
                .map(|note| format!(" ({note})"))
                .unwrap_or_default();
            format!(
                "`{command}` in {}: {} hits{note}",
                search.scope.join(" "),
                search.hits
            )
        }
    };
    list.iter().map(line).collect()
}
