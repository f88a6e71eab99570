//! The ten criteria in detail: the levels, caps and evidence from which every figure follows.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lines::{self, Kind, Line, Section};
use super::{Checks, evidence};
use crate::card::format::markdown::span::{Found, Span, structure};
use crate::card::format::markdown::{figures, wording};
use crate::card::{Assessment, Cap, Card, Evidence, Mechanism, OptIn, ParameterRating, Rating};
use crate::rubric::{CapId, CriterionId, Param, PerParam};
use crate::score::Availability;
use crate::snapshot::Subject;

/// Cards from elsewhere give a reason only for the cap of the mechanism that counts.
const UNEXPLAINED_CAP: &str = "The original card names this cap without its reason.";

static HEADING: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^(?<id>C[0-9]+) (?<title>.+?)(?:: | — )"));
static MECHANISM: LazyLock<Regex> = LazyLock::new(|| {
    structure(
        r"^\*\*(?<label>.+)\*\* \((?<kind>default|alt); (?<figures>raw [^ ,]+(?:, cap (?<cap>\S+))? → \S+)\)(?<counted> ← counted)?$",
    )
});
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^\*\*(?<param>[SCDB]) (?<level>\w+):\*\*"));
static GAP: LazyLock<Regex> =
    LazyLock::new(|| structure(&format!(r"^[*_]{}[*_] *", wording::NEXT_LEVEL)));
static CAP: LazyLock<Regex> = LazyLock::new(|| structure(r"^(?<id>[^ :]+)(?::| —|$) *"));

pub fn read(section: Section, card: &mut Card, checks: &mut Checks) -> anyhow::Result<()> {
    let (before, criteria) = lines::sections(section.lines, 3);
    if let Some(stray) = before.first() {
        return Err(stray.expected("a criterion's heading"));
    }
    let mut seen = BTreeMap::new();
    for Section { heading, lines } in criteria {
        let found = heading
            .span()
            .find(&HEADING)
            .ok_or_else(|| heading.expected("\"### C1 TITLE: SCORE (high confidence)\""))?;
        let id: CriterionId = heading.parse(found.group("id"), "criterion from C1 to C10")?;
        heading.once(seen.entry(id).or_default(), (), id)?;

        let only_line = if let [line] = lines {
            Some(line.span())
        } else {
            None
        };
        match only_line.and_then(|line| line.strip_prefix("**Not rated:** ")) {
            Some(reason) if reason.raw == wording::NO_REASON => {}
            Some(reason) => drop(card.unrated.insert(id, reason.text())),
            None => {
                let draft = Draft::new(id, heading, &card.subject, checks);
                let rating = draft.read(lines)?;
                card.ratings.insert(id, rating);
            }
        }
        checks.compare(
            heading,
            format!("{id} title"),
            &found.group("title").text(),
            id.title(),
        );
        // The older dialect leaves out the word.
        let short = |figures: String| figures.replace(" confidence)", ")");
        let actual = short(figures::heading(card, id));
        checks.compare(
            heading,
            format!("{id} heading"),
            &short(found.rest().text()),
            &actual,
        );
    }
    match CriterionId::ALL.iter().find(|id| !seen.contains_key(id)) {
        None => Ok(()),
        Some(id) => Err(section.heading.error(format!(
            "the details lack {id}; if the file is cut short, copy it again"
        ))),
    }
}

/// A criterion, as far as it has been read.
struct Draft<'a> {
    id: CriterionId,
    heading: &'a Line,
    subject: &'a Subject,
    checks: &'a mut Checks,
    absence: Option<Vec<Evidence>>,
    default: MechanismDraft<'a>,
    opt_in: Option<MechanismDraft<'a>>,
    last_param: Option<Param>,
    /// The caps below both mechanisms, which belong to the one that counts.
    outer_caps: Vec<(CapId, Span<'a>)>,
    says_no_cap: Option<&'a Line>,
    notes: Option<String>,
}

#[derive(Default)]
struct MechanismDraft<'a> {
    /// A criterion with one mechanism has none.
    heading: Option<(&'a Line, Found<'a>)>,
    parameters: PerParam<Option<ParameterRating>>,
    caps: Vec<(CapId, Span<'a>)>,
}

impl<'a> Draft<'a> {
    fn new(
        id: CriterionId,
        heading: &'a Line,
        subject: &'a Subject,
        checks: &'a mut Checks,
    ) -> Self {
        Self {
            id,
            heading,
            subject,
            checks,
            absence: None,
            default: MechanismDraft::default(),
            opt_in: None,
            last_param: None,
            outer_caps: Vec::new(),
            says_no_cap: None,
            notes: None,
        }
    }

    fn read(mut self, lines: &'a [Line]) -> anyhow::Result<Rating> {
        let (summary, items) = lines::paragraphs(lines);
        for line in items {
            self.add(line)?;
        }
        let assessment = match self.absence.take() {
            None => self.present()?,
            Some(evidence)
                if self.default.is_blank()
                    && self.opt_in.is_none()
                    && self.outer_caps.is_empty() =>
            {
                Assessment::Absent { evidence }
            }
            Some(_) => {
                return Err(self
                    .heading
                    .error(format!("{} is both absent and rated; keep one", self.id)));
            }
        };
        let rating = Rating {
            summary,
            assessment,
            notes: self.notes.take(),
        };
        self.check(&rating);
        Ok(rating)
    }

    fn current(&mut self) -> &mut MechanismDraft<'a> {
        self.opt_in.as_mut().unwrap_or(&mut self.default)
    }

    fn add(&mut self, line: &'a Line) -> anyhow::Result<()> {
        let span = line.entry()?;
        let last_param = self.last_param.take();
        if let Some(found) = span.find(&PARAMETER) {
            self.add_parameter(line, &found)
        } else if let (Some(gap), Some(param)) = (span.find(&GAP), last_param) {
            if let Some(rating) = &mut self.current().parameters[param] {
                rating.gap = Some(gap.rest().text());
            }
            Ok(())
        } else if let Some(cap) = span.strip_prefix("**Cap:** ") {
            self.add_cap(line, cap)
        } else if let Some(notes) = span.strip_prefix("**Notes:** ") {
            line.once(&mut self.notes, notes.text(), "**Notes:**")
        } else if let Some(items) = span.strip_prefix("**Structural absence:**") {
            let items =
                evidence::required(line, items.trim())?.checked(line, self.subject, self.checks);
            line.once(&mut self.absence, items, "**Structural absence:**")
        } else if let Some(found) = span.find(&MECHANISM) {
            self.add_mechanism(line, found)
        } else {
            Err(line.expected(
                "a rating such as \"**S L2:** …\", its next level, a mechanism, a cap or notes",
            ))
        }
    }

    fn add_mechanism(&mut self, line: &'a Line, found: Found<'a>) -> anyhow::Result<()> {
        if found.group("kind").raw == "alt" {
            line.once(
                &mut self.opt_in,
                MechanismDraft::default(),
                "the alt mechanism",
            )?;
        } else if self.opt_in.is_some() || !self.default.is_blank() {
            return Err(
                line.error("the default mechanism comes first, and once; move or remove it")
            );
        }
        self.current().heading = Some((line, found));
        Ok(())
    }

    fn add_parameter(&mut self, line: &Line, found: &Found) -> anyhow::Result<()> {
        let param: Param = line.parse(found.group("param"), "parameter")?;
        let ending = found
            .rest()
            .last_brackets()
            .and_then(|(body, status)| Some((body, status.raw.parse().ok()?)));
        let (body, status) = ending.ok_or_else(|| {
            line.error("the rating does not end in (verified) or (inferred); add one")
        })?;
        let (finding, items) = evidence::split(line, body)?;
        let rating = ParameterRating {
            grade: line.parse(found.group("level"), "level from L0 to L4, or SA")?,
            status,
            finding: finding.trim().text(),
            evidence: items.checked(line, self.subject, self.checks),
            gap: None,
        };
        self.last_param = Some(param);
        let what = format!("{} {param}", self.id);
        line.once(&mut self.current().parameters[param], rating, what)
    }

    fn add_cap(&mut self, line: &'a Line, span: Span<'a>) -> anyhow::Result<()> {
        if span.raw == figures::NO_CAP || span.raw == "—" {
            return line.once(&mut self.says_no_cap, line, "**Cap:** none");
        }
        let found = span
            .find(&CAP)
            .ok_or_else(|| line.expected("\"**Cap:** ID: REASON\" or \"**Cap:** none\""))?;
        let cap = (
            line.parse(found.group("id"), "cap of the rubric")?,
            found.rest(),
        );
        match line.kind {
            Kind::Item { nested: true } => self.current().caps.push(cap),
            _ => self.outer_caps.push(cap),
        }
        Ok(())
    }

    fn present(&mut self) -> anyhow::Result<Assessment> {
        let (id, heading) = (self.id, self.heading);
        let counted = self
            .opt_in
            .as_mut()
            .filter(|opt_in| opt_in.is_marked_counted());
        counted
            .unwrap_or(&mut self.default)
            .caps
            .append(&mut self.outer_caps);

        let mut default = self.default.build(id, Availability::Default, heading)?;
        let Some(draft) = &self.opt_in else {
            return Ok(Assessment::Present {
                default: Box::new(default),
                opt_in: None,
            });
        };
        let mut mechanism = draft.build(id, Availability::OptIn, heading)?;
        if draft.is_marked_counted() {
            self.default
                .adopt_heading_cap(&mut default, id, Availability::Default)?;
        } else {
            draft.adopt_heading_cap(&mut mechanism, id, Availability::OptIn)?;
        }
        let label = draft
            .heading
            .iter()
            .map(|(_, found)| found.group("label").text())
            .collect();
        Ok(Assessment::Present {
            default: Box::new(default),
            opt_in: Some(Box::new(OptIn { label, mechanism })),
        })
    }

    fn check(&mut self, rating: &Rating) {
        let id = self.id;
        let counted = rating.score(id);
        if let Some(line) = self.says_no_cap {
            self.checks.compare(
                line,
                format!("{id} cap"),
                figures::NO_CAP,
                &figures::cap(counted),
            );
        }
        let drafts = [Some(&self.default), self.opt_in.as_ref()]
            .into_iter()
            .flatten();
        for (draft, (availability, mechanism)) in drafts.zip(rating.mechanisms()) {
            let Some((line, found)) = &draft.heading else {
                continue;
            };
            let what = format!("{id} {} mechanism", found.group("kind").raw);
            let actual = figures::mechanism(mechanism.score(id, availability));
            self.checks
                .compare(line, &what, found.group("figures").raw, &actual);
            let mark = |is_counted| if is_counted { "counted" } else { "not counted" };
            let actual = mark(availability == counted.availability);
            self.checks
                .compare(line, &what, mark(draft.is_marked_counted()), actual);
            if availability == Availability::Default {
                self.checks.compare(
                    line,
                    &what,
                    found.group("label").raw,
                    wording::DEFAULT_MECHANISM,
                );
            }
        }
    }
}

impl MechanismDraft<'_> {
    fn is_blank(&self) -> bool {
        self.heading.is_none()
            && self.caps.is_empty()
            && self.parameters.iter().all(|(_, rating)| rating.is_none())
    }

    fn is_marked_counted(&self) -> bool {
        self.heading
            .as_ref()
            .is_some_and(|(_, found)| found.get("counted").is_some())
    }

    fn build(
        &self,
        id: CriterionId,
        availability: Availability,
        criterion: &Line,
    ) -> anyhow::Result<Mechanism> {
        let parameters = self.parameters.clone().transpose().ok_or_else(|| {
            let missing = self
                .parameters
                .iter()
                .filter(|(_, rating)| rating.is_none());
            let missing: Vec<_> = missing.map(|(param, _)| param.to_string()).collect();
            let line = self.heading.as_ref().map_or(criterion, |(line, _)| line);
            line.error(format!(
                "{id} has no rating for {}; give all of S, C, D and B",
                missing.join(", ")
            ))
        })?;
        let mut mechanism = Mechanism {
            parameters,
            caps: Vec::new(),
        };
        let implied = mechanism.caps_in_force(id, availability);
        let named = self.caps.iter().filter(|(cap, reason)| {
            !(implied.contains(cap) && reason.raw == wording::implied_reason(*cap))
        });
        mechanism.caps = named
            .map(|(id, reason)| Cap {
                id: *id,
                reason: reason.text(),
            })
            .collect();
        Ok(mechanism)
    }

    /// On a card from elsewhere, only its heading tells the cap of the mechanism that does not count.
    fn adopt_heading_cap(
        &self,
        mechanism: &mut Mechanism,
        id: CriterionId,
        availability: Availability,
    ) -> anyhow::Result<()> {
        if let Some((line, found)) = &self.heading
            && let Some(cap) = found.get("cap")
            && self.caps.is_empty()
        {
            let cap = line.parse(cap, "cap of the rubric")?;
            if !mechanism.caps_in_force(id, availability).contains(&cap) {
                mechanism.caps.push(Cap {
                    id: cap,
                    reason: UNEXPLAINED_CAP.to_owned(),
                });
            }
        }
        Ok(())
    }
}
