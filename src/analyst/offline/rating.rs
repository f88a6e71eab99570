//! One criterion's claim, from its rules.

use anyhow::Context;

use super::Analysis;
use super::cite::{self, worded};
use super::rules::{Absence, CriterionRules, Search, Verdict};
use crate::card::Cap;
use crate::claim::{
    CriticalGapClaim, EvidenceClaim, MechanismClaim, OptInClaim, ParameterClaim, RatingClaim,
};
use crate::rubric::{CriterionId, Grade, Level, Param, PerParam};
use crate::snapshot::View;
use crate::source::Role;
use crate::survey::Lead;

const PRIOR: &str = "This level is a prior: no line decides it.";

pub struct Rated {
    pub claim: RatingClaim,
    pub critical_gaps: Vec<CriticalGapClaim>,
}

pub struct Rater<'a, 's> {
    pub analysis: &'a Analysis<'s>,
    pub id: CriterionId,
    pub rules: &'a CriterionRules,
}

impl Rater<'_, '_> {
    pub fn rate(&self) -> anyhow::Result<Rated> {
        let facts = &self.analysis.facts;
        let absence = (self.rules.absent.as_ref())
            .filter(|_| self.id.can_be_absent(self.analysis.kind))
            .filter(|it| facts.support(&it.when).is_some());
        let claim = match absence {
            None => return self.present(),
            Some(absence) if self.analysis.blind_spots().is_empty() => self.absent(absence)?,
            Some(absence) => self.not_found(&absence.search),
        };
        Ok(Rated {
            claim,
            critical_gaps: Vec::new(),
        })
    }

    fn present(&self) -> anyhow::Result<Rated> {
        let Analysis {
            facts, snapshot, ..
        } = self.analysis;
        let chosen = PerParam::from_fn(|param| facts.first(&self.rules.default[param]))
            .transpose()
            .with_context(|| {
                let id = self.id;
                format!("a parameter of {id} has no rule that applies; end each list with one that has no condition")
            })?;
        let strength = chosen.s.0.level;
        // The search is the same for all four, so it is recorded once.
        let first_uncited = (Param::ALL.into_iter()).find(|&param| chosen[param].1.is_empty());
        let parameters = PerParam::from_fn(|param| {
            let (verdict, leads) = &chosen[param];
            let searches = first_uncited == Some(param);
            self.parameter(param, verdict, strength, leads, searches)
        });

        let gap = |summary: &str, leads: &[&Lead]| CriticalGapClaim {
            criterion: self.id,
            summary: format!("Inferred by rule: {summary}"),
            owasp: Vec::new(),
            evidence: cite::citations(snapshot, leads),
        };
        let mut critical_gaps = Vec::new();
        if self.id.has_critical_blast_radius() && chosen.b.0.level == Level::L0 {
            critical_gaps.push(gap(&parameters.b.finding, &chosen.b.1));
        }
        let mut caps: Vec<Cap> = Vec::new();
        for (cap, leads) in facts.applying(&self.rules.caps) {
            if caps.iter().all(|named| named.id != cap.id) {
                let reason = worded(&cap.says, &leads);
                critical_gaps.extend(cap.id.is_critical().then(|| gap(&reason, &leads)));
                caps.push(Cap { id: cap.id, reason });
            }
        }

        let mut summary = [&chosen.s, &chosen.b]
            .map(|(verdict, leads)| worded(&verdict.says, leads))
            .join(" ");
        let opt_in = facts.first(&self.rules.opt_in).map(|(opt_in, leads)| {
            let levels = &opt_in.levels;
            let parameters = PerParam::from_fn(|param| {
                self.parameter(param, &levels[param], levels.s.level, &leads, false)
            });
            summary += &format!(" Rated as opt-in: {}.", opt_in.label);
            OptInClaim {
                label: opt_in.label.clone(),
                mechanism: mechanism(parameters, Vec::new()),
            }
        });
        let claim = RatingClaim {
            summary,
            default: mechanism(parameters, caps),
            opt_in,
            ..RatingClaim::default()
        };
        Ok(Rated {
            claim,
            critical_gaps,
        })
    }

    fn parameter(
        &self,
        param: Param,
        verdict: &Verdict,
        strength: Level,
        leads: &[&Lead],
        searches: bool,
    ) -> ParameterClaim {
        let level = match (param, strength.next()) {
            (Param::C | Param::D, Some(bound)) => verdict.level.min(bound),
            _ => verdict.level,
        };
        let mut evidence = cite::citations(self.analysis.snapshot, leads);
        let inferred = !verdict.shown || evidence.is_empty();
        if evidence.is_empty() {
            evidence = self.uncited(searches.then_some(&self.rules.search));
        }
        let gap = match &verdict.gap {
            _ if level < verdict.level => {
                Some("It stands at most one level above strength.".into())
            }
            Some(gap) => Some(gap.clone()),
            None => self.next_rung(param, level),
        };
        let mut finding = worded(&verdict.says, leads);
        if verdict.prior {
            finding = format!("{finding} {PRIOR}");
        }
        ParameterClaim {
            level: Grade::At(if inferred {
                level.min(Level::L2)
            } else {
                level
            }),
            finding,
            evidence,
            gap,
            inferred,
        }
    }

    fn uncited(&self, search: Option<&Search>) -> Vec<EvidenceClaim> {
        let search = search.map(|search| {
            let note = format!("words for {}; the hits were not read", search.subject);
            cite::search(search, note)
        });
        search
            .into_iter()
            .chain(self.analysis.anchor.clone())
            .collect()
    }

    fn next_rung(&self, param: Param, level: Level) -> Option<String> {
        let next = level.next()?;
        let ladder = (self.analysis.rubric).ladder(self.id, param, self.analysis.kind);
        Some(format!(
            "The rules could not show {next}: {}.",
            ladder.rung(next)
        ))
    }

    fn absent(&self, absence: &Absence) -> anyhow::Result<RatingClaim> {
        let snapshot = self.analysis.snapshot;
        let subject = &absence.search.subject;
        let scope: Vec<_> = snapshot.subject().subpath.iter().cloned().collect();
        let found = (absence.search.query()?).run(snapshot, &scope, View::Raw)?;
        let shipped: Vec<_> = (found.files.iter().map(|found| found.file.path()))
            .filter(|path| Role::in_snapshot(snapshot, path) == Role::Shipped)
            .collect();
        let note = match (found.files.is_empty(), shipped.is_empty()) {
            (true, _) => format!("no sign of {subject}"),
            (false, true) => "every hit is in tests, examples, docs or vendored code".to_owned(),
            (false, false) => format!(
                "the hits in shipped files are in {}; outside comments and build scripts, none has the form that the rules know for {subject}",
                cite::some_of(&shipped)
            ),
        };
        Ok(RatingClaim {
            summary: format!(
                "The shipped code shows no sign of {subject}, in any form that the rules know, so this risk is taken to be absent."
            ),
            absent: vec![cite::search(&absence.search, note)],
            ..RatingClaim::default()
        })
    }

    /// What stands in for SA where some of the code could not be read: the highest inferred level.
    fn not_found(&self, search: &Search) -> RatingClaim {
        let subject = &search.subject;
        let parameter = ParameterClaim {
            level: Grade::At(Level::L2),
            finding: format!("The code that could be parsed shows no sign of {subject}."),
            evidence: self.uncited(Some(search)),
            gap: Some(
                "Absence can be claimed only once all the shipped code has been read.".into(),
            ),
            inferred: true,
        };
        RatingClaim {
            summary: format!(
                "{} The risk may be absent, but {} could not be read or parsed, so it gets the highest level that can be inferred.",
                parameter.finding,
                cite::some_of(&self.analysis.blind_spots())
            ),
            default: mechanism(PerParam::from_fn(|_| parameter.clone()), Vec::new()),
            ..RatingClaim::default()
        }
    }
}

fn mechanism(parameters: PerParam<ParameterClaim>, caps: Vec<Cap>) -> MechanismClaim {
    MechanismClaim {
        s: Some(parameters.s),
        c: Some(parameters.c),
        d: Some(parameters.d),
        b: Some(parameters.b),
        caps: Some(caps),
    }
}
