//! SARIF 2.1.0 as GitHub's code scanning takes it: a result for each critical gap and improvement.

use std::collections::{BTreeSet, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Standing;
use crate::card::{Card, Citation, CriticalGap, Evidence, Improvement, LineRange};
use crate::redact::redact;
use crate::rubric::{CriterionId, Grade, Rubric};
use crate::snapshot::{Pin, Snapshot, View};
use crate::text::{clipped, digest, one_line, pretty_json, printable};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub takes 1,024 characters, and clipping adds one.
const MAX_DESCRIPTION: usize = 1023;
const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub struct Sarif {
    pub text: String,
    /// A sentence on each finding for which no file is known.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Rule {
    CriticalGap(CriterionId),
    Improvement(CriterionId),
}

struct Finding<'a> {
    rule: Rule,
    /// What tells it from others under its rule, whatever the wording and the lines.
    aspect: String,
    message: String,
    evidence: Vec<&'a Evidence>,
}

/// The source, where there is one, gives exact columns and a file for findings that cite none.
pub fn to_sarif(card: &Card, source: Option<&Snapshot>) -> anyhow::Result<Sarif> {
    let rubric = Rubric::built_in()?;
    let source = source.filter(|source| source.subject().pin == card.subject.pin);
    let gaps = card.closing.critical_gaps.iter().map(Finding::of_gap);
    let improvements = card.closing.improvements.iter();
    let findings = gaps.chain(improvements.map(|each| Finding::of_improvement(card, each)));

    let mut placed = Vec::new();
    let mut left_out = Vec::new();
    for mut finding in findings {
        match finding.place(card, source) {
            Some(citation) => placed.push((finding, citation)),
            None => left_out.push(format!(
                "{} is left out: SARIF needs a file for it, and the card cites none",
                finding.rule.id()
            )),
        }
    }
    // Twins are numbered in the order of their lines, which survives lines being added above them.
    placed.sort_by_key(|(finding, citation)| (finding.rule, citation.lines));
    let rules: BTreeSet<_> = placed.iter().map(|(finding, _)| finding.rule).collect();
    let standing = Standing::of(card);
    let mut twins = HashMap::new();
    let results = placed.iter().map(|(finding, citation)| {
        let subpath = card.subject.subpath.as_deref().unwrap_or_default();
        let hash = digest([&finding.rule.id(), &finding.aspect, subpath, &citation.file]);
        let number: &mut usize = twins.entry(hash.clone()).or_default();
        *number += 1;
        let others = citations(finding.evidence.iter().copied(), source)
            .skip(1)
            .zip(1..);
        let related = others
            .map(|(other, id)| json!({ "id": id, "physicalLocation": location(other, source) }));
        let caveat = match standing {
            Standing::Signed => String::new(),
            _ => format!(" ({standing}: {})", standing.meaning()),
        };
        json!({
            "ruleId": finding.rule.id(),
            "level": finding.rule.level(),
            "message": message(&format!("{}{caveat}", finding.message)),
            "locations": [{ "physicalLocation": location(citation, source) }],
            "relatedLocations": related.collect::<Vec<_>>(),
            "partialFingerprints": { "primaryLocationLineHash": format!("{hash:.16}:{number}") },
        })
    });
    let unfinished = card
        .incomplete_reason()
        .map(|reason| format!("The audit is incomplete: {reason}"));
    let notice = |level: &str, text: &String| json!({ "level": level, "message": message(text) });
    let notices = (unfinished.iter().map(|text| notice("error", text)))
        .chain(left_out.iter().map(|text| notice("warning", text)));
    let total = card.total().complete();
    let run = json!({
        "tool": { "driver": {
            "name": "depthscore",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.iter().map(|rule| rule.describe(&rubric)).collect::<Vec<_>>(),
        }},
        "invocations": [{
            "executionSuccessful": unfinished.is_none(),
            "toolExecutionNotifications": notices.collect::<Vec<_>>(),
        }],
        "columnKind": "unicodeCodePoints",
        "results": results.collect::<Vec<_>>(),
        "properties": {
            "state": standing.to_string(),
            "total": total.map(|total| total.as_f64()),
            "band": total.map(|total| total.band()),
            "commit": match &card.subject.pin {
                Pin::Commit(commit) => Some(commit),
                Pin::ContentDigest(_) => None,
            },
        },
    });
    let log = json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] });
    let text = pretty_json(&log);
    Ok(Sarif { text, left_out })
}

impl Rule {
    fn criterion(self) -> CriterionId {
        let (Self::CriticalGap(criterion) | Self::Improvement(criterion)) = self;
        criterion
    }

    fn id(self) -> String {
        match self {
            Self::CriticalGap(criterion) => format!("{criterion}-critical-gap"),
            Self::Improvement(criterion) => format!("{criterion}-improvement"),
        }
    }

    fn level(self) -> &'static str {
        match self {
            Self::CriticalGap(_) => "error",
            Self::Improvement(_) => "note",
        }
    }

    fn describe(self, rubric: &Rubric) -> Value {
        let id = self.criterion();
        let criterion = rubric.criterion(id);
        let (kind, meaning) = match self {
            Self::CriticalGap(_) => (
                "critical gap",
                "A control can be got round, or nothing limits the harm if it fails.",
            ),
            Self::Improvement(_) => ("improvement", "This change would raise a level."),
        };
        let description = format!(
            "{meaning} The criterion asks: {}",
            criterion.question.as_str()
        );
        let help = format!(
            "{description}\n\nWhere to look: {}",
            criterion.look_for.as_str()
        );
        let tags = ["security"]
            .into_iter()
            .chain(criterion.owasp.iter().map(String::as_str));
        json!({
            "id": self.id(),
            "shortDescription": { "text": format!("{}: {kind}", id.title()) },
            "fullDescription": { "text": clipped(&description, MAX_DESCRIPTION) },
            "help": { "text": help },
            "defaultConfiguration": { "level": self.level() },
            "properties": { "tags": tags.collect::<Vec<_>>() },
        })
    }
}

impl<'a> Finding<'a> {
    fn of_gap(gap: &'a CriticalGap) -> Self {
        Self {
            rule: Rule::CriticalGap(gap.criterion),
            aspect: String::new(),
            message: format!("Critical gap in {}: {}", gap.criterion, gap.summary),
            evidence: gap.evidence.iter().collect(),
        }
    }

    /// An improvement has no evidence of its own, and takes that of the level it starts from.
    fn of_improvement(card: &'a Card, improvement: &Improvement) -> Self {
        let Improvement {
            summary,
            criterion,
            parameter,
            from,
            to,
            ..
        } = improvement;
        let mechanisms = card
            .ratings
            .get(criterion)
            .into_iter()
            .flat_map(|rating| rating.mechanisms());
        let start = mechanisms
            .map(|(_, mechanism)| &mechanism.parameters[*parameter])
            .find(|rated| rated.grade == Grade::At(*from));
        Self {
            rule: Rule::Improvement(*criterion),
            aspect: parameter.to_string(),
            message: format!("To raise {criterion} {parameter} from {from} to {to}: {summary}"),
            evidence: start.iter().flat_map(|rated| &rated.evidence).collect(),
        }
    }

    /// A missing control has no line. It then borrows the nearest that there is, and says so.
    fn place(&mut self, card: &Card, source: Option<&Snapshot>) -> Option<Citation> {
        if let Some(own) = citations(self.evidence.iter().copied(), source).next() {
            return Some(own.clone());
        }
        self.message += " No line is cited for this, so its location is only a stand-in.";
        let same_criterion = card.ratings.get(&self.rule.criterion());
        let ratings = same_criterion.into_iter().chain(card.ratings.values());
        let of_gaps = card
            .closing
            .critical_gaps
            .iter()
            .flat_map(|gap| &gap.evidence);
        let evidence = ratings.flat_map(|rating| rating.evidence()).chain(of_gaps);
        citations(evidence, source).next().cloned().or_else(|| {
            let files = source?.rated_files().filter(|file| file.line_count() > 0);
            let file = files.min_by_key(|file| {
                (
                    file.path().matches('/').count(),
                    !file.path().contains("README"),
                )
            })?;
            Some(Citation {
                file: file.path().to_owned(),
                lines: LineRange::new(1, 1)?,
                quote: None,
                note: None,
                moved_from: None,
            })
        })
    }
}

/// The citations that name a file inside the repository.
fn citations<'a>(
    evidence: impl Iterator<Item = &'a Evidence>,
    source: Option<&Snapshot>,
) -> impl Iterator<Item = &'a Citation> {
    evidence.filter_map(move |item| match item {
        Evidence::Lines(citation) => {
            let is_inside = !citation
                .file
                .split('/')
                .any(|part| matches!(part, "" | ".."));
            let exists = source.is_none_or(|source| source.file(&citation.file).is_some());
            (is_inside && exists).then_some(citation)
        }
        Evidence::Search(_) => None,
    })
}

fn location(citation: &Citation, source: Option<&Snapshot>) -> Value {
    let last = citation.lines.last();
    let in_source = source
        .and_then(|source| {
            source
                .file(&citation.file)?
                .lines(View::Raw, last, last)
                .next()
        })
        .map(|(_, line)| line);
    let in_quote = citation
        .quote
        .as_ref()
        .and_then(|quote| quote.lines().last());
    let width = in_source
        .or(in_quote)
        .map_or(1, |line| line.chars().count());
    json!({
        "artifactLocation": {
            "uri": utf8_percent_encode(&citation.file, IN_PATHS).to_string(),
            "uriBaseId": "%SRCROOT%",
        },
        "region": {
            "startLine": citation.lines.first(),
            "startColumn": 1,
            "endLine": last,
            "endColumn": width + 1,
        },
    })
}

/// In SARIF's plain text, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let mut escaped = String::new();
    for c in printable(&one_line(&redact(text))).chars() {
        match c {
            '\\' | '[' | ']' => escaped.extend(['\\', c]),
            '{' | '}' => escaped.extend([c, c]),
            c => escaped.push(c),
        }
    }
    json!({ "text": escaped })
}
