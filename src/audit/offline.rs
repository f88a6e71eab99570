//! Passing the offline analyst's claims through the verifier.

use crate::analyst::{Case, Findings, Stop, offline};
use crate::rubric::Rubric;
use crate::text::one_line;
use crate::verify::{self, Refusal, Verifier};

const CAVEAT_FILE: &str = "offline/caveat.txt";

/// Rules cannot mend a claim, so what holds of each is kept at once.
pub fn findings(case: Case<'_>) -> anyhow::Result<Findings> {
    let claims = offline::analyse(case.snapshot, case.survey, case.rubric, case.configuration)?;
    let mut findings = Findings::default();
    let profile = match verify::profile(case.snapshot, &claims.profile) {
        Ok(profile) => profile,
        Err(refusals) => anyhow::bail!(
            "cannot describe the project; check --configuration: {}",
            listed(&refusals)
        ),
    };
    let verifier = Verifier::new(case.snapshot, profile.kind());
    for (criterion, claim) in claims.ratings {
        let verified = claim.and_then(|claim| {
            verifier.rating(criterion, &claim).or_else(|refusals| {
                tracing::info!("{criterion}: {}", listed(&refusals));
                findings.refusals += refusals.len() as u64;
                verifier.salvage(criterion, &claim).map_err(|_| "The verifier refused what the offline rules claimed; name a model to rate it.".to_owned())
            })
        });
        match verified {
            Ok(rating) => drop(findings.ratings.insert(criterion, rating)),
            Err(reason) => drop(findings.unrated.insert(criterion, reason)),
        }
    }
    findings.closing = Some(verifier.salvage_closing(&findings.ratings, &claims.closing));
    findings.stop = findings
        .unrated
        .values()
        .next()
        .cloned()
        .map(Stop::BeyondRules);
    // Of code that no rule could read, the profile would call every capability absent.
    findings.profile = Some(profile).filter(|_| !findings.ratings.is_empty());
    Ok(findings)
}

/// How far these rules were measured to be from gold. It is kept with the rules that it is about.
pub fn caveat(rubric: &Rubric) -> Option<String> {
    rubric.assets().get(CAVEAT_FILE).ok().map(one_line)
}

fn listed(refusals: &[Refusal]) -> String {
    refusals
        .iter()
        .map(Refusal::to_string)
        .collect::<Vec<_>>()
        .join("; ")
}
