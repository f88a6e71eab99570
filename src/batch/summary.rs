//! How each row ended: `summary.json` for scripts and the site, and `summary.csv` for spreadsheets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layout;
use crate::budget::{Charge, Spend};
use crate::card::Card;
use crate::redact::redact;
use crate::report::Standing;
use crate::rubric::{CapId, Category, CriterionId};
use crate::score::{Band, Total};
use crate::snapshot::Pin;
use crate::store::{Audience, write_atomically};
use crate::text::printable;

pub const JSON_FILE: &str = "summary.json";
pub const CSV_FILE: &str = "summary.csv";
const FORMAT: &str = "depthscore-batch-summary";
const VERSION: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Summary {
    format: String,
    version: u64,
    /// Why the batch stopped before it had tried every row.
    pub paused: Option<Problem>,
    /// What counts against the batch's limits: every audit in the folder, displaced and unlisted ones too.
    pub charged: Charge,
    /// In the order of the list, without repeats.
    pub rows: Vec<Report>,
    /// A full disk may have kept it from its files.
    #[serde(skip)]
    pub is_written: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Report {
    /// Fit to publish.
    pub name: String,
    /// Every line of the list that asks for this audit.
    pub lines: Vec<usize>,
    pub target: String,
    pub rev: Option<String>,
    pub subpath: Option<String>,
    pub configuration: Option<String>,
    /// Its name in the batch's folder. A row that cannot be used has none.
    pub folder: Option<String>,
    pub pin: Option<Pin>,
    pub state: State,
    pub problem: Option<Problem>,
    /// What the card says, if there is one.
    pub score: Option<Score>,
    /// A person has edited or signed the card, so it was left alone.
    pub edited: bool,
    pub has_private_notes: bool,
    /// Over all runs.
    pub spend: Spend,
    /// Parts of claims that the verifier refused on the way.
    pub refusals: u64,
    /// At work, over all runs that were not killed.
    pub seconds: f64,
}

/// Any but `Complete` needs a hand once the batch has ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// The batch has not come to it.
    #[default]
    Pending,
    Running,
    Complete,
    /// Its card has a range and no total.
    Incomplete,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Fit to publish: no server, path or flag.
    pub cause: String,
    /// For the person who runs the batch, with the way out.
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub standing: String,
    pub total: Option<f64>,
    pub band: Option<Band>,
    /// Of an incomplete card.
    pub range: Option<[f64; 2]>,
    pub category: Option<Category>,
    pub criteria: BTreeMap<CriterionId, f64>,
    pub caps: Vec<CapId>,
    pub critical_gaps: usize,
}

pub(super) fn of(rows: Vec<Report>, charged: Charge, paused: Option<Problem>) -> Summary {
    Summary {
        format: FORMAT.to_owned(),
        version: VERSION,
        paused,
        charged,
        rows,
        is_written: false,
    }
}

impl Summary {
    pub fn is_complete(&self) -> bool {
        self.paused.is_none() && self.rows.iter().all(|row| row.state == State::Complete)
    }

    /// Both files name local paths and failures, so neither is for publishing.
    pub(super) fn write(&mut self, dir: &Path) -> anyhow::Result<()> {
        let json = serde_json::to_string_pretty(self)? + "\n";
        write_atomically(&dir.join(JSON_FILE), json.as_bytes(), Audience::Private)?;
        write_atomically(&dir.join(CSV_FILE), &self.to_csv()?, Audience::Private)?;
        self.is_written = true;
        Ok(())
    }

    fn to_csv(&self) -> anyhow::Result<Vec<u8>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(
            Report::default()
                .cells()
                .into_iter()
                .map(|(heading, _)| heading),
        )?;
        for row in &self.rows {
            table.write_record(row.cells().into_iter().map(|(_, cell)| inert(&cell)))?;
        }
        let table = table.into_inner()?;
        // Excel takes a file for UTF-8 only if it has the mark, which trips scripts where it is not needed.
        let mark = if table.is_ascii() { "" } else { "\u{feff}" };
        Ok([mark.as_bytes(), &table].concat())
    }
}

impl Report {
    pub fn path_in(&self, dir: &Path) -> Option<PathBuf> {
        self.folder
            .as_ref()
            .filter(|folder| layout::is_safe(folder))
            .map(|folder| dir.join(folder))
    }

    pub(super) fn fail(&mut self, problem: Problem) {
        self.state = State::Failed;
        self.problem = Some(problem);
    }

    fn cells(&self) -> Vec<(String, String)> {
        fn shown(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        let (score, spend) = (self.score.as_ref(), &self.spend);
        let caps = score
            .iter()
            .flat_map(|score| &score.caps)
            .map(CapId::to_string);
        let result = [
            ("name", self.name.clone()),
            ("state", self.state.to_string()),
            (
                "total",
                shown(
                    score
                        .and_then(|score| score.total)
                        .map(|total| format!("{total:.1}")),
                ),
            ),
            ("band", shown(score.and_then(|score| score.band))),
            ("standing", shown(score.map(|score| &score.standing))),
            ("category", shown(score.and_then(|score| score.category))),
        ];
        let criteria = CriterionId::ALL.map(|id| {
            (
                id.to_string(),
                shown(score.and_then(|score| score.criteria.get(&id))),
            )
        });
        let rest = [
            ("caps", caps.collect::<Vec<_>>().join(" ")),
            (
                "critical_gaps",
                shown(score.map(|score| score.critical_gaps)),
            ),
            ("target", self.target.clone()),
            ("rev", shown(self.rev.as_ref())),
            ("subpath", shown(self.subpath.as_ref())),
            ("configuration", shown(self.configuration.as_ref())),
            ("pin", shown(self.pin.as_ref().map(Pin::hex))),
            ("folder", shown(self.folder.as_ref())),
            ("requests", spend.requests.to_string()),
            ("input_tokens", spend.usage.input.to_string()),
            ("output_tokens", spend.usage.output.to_string()),
            ("cost_usd", spend.charged.cost.into()),
            ("refusals", self.refusals.to_string()),
            ("seconds", format!("{:.1}", self.seconds)),
            ("line", shown(self.lines.first())),
            (
                "problem",
                shown(self.problem.as_ref().map(|problem| &problem.detail)),
            ),
        ];
        let owned = |(heading, cell): (&str, String)| (heading.to_owned(), cell);
        result
            .map(owned)
            .into_iter()
            .chain(criteria)
            .chain(rest.map(owned))
            .collect()
    }
}

/// Keeps a spreadsheet from running a cell as a formula, also one that splits cells at semicolons.
fn inert(cell: &str) -> String {
    let cell = printable(cell);
    let pieces = cell.split(';').map(|piece| {
        match piece
            .trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        {
            true => format!("'{piece}"),
            false => piece.to_owned(),
        }
    });
    pieces.collect::<Vec<_>>().join(";")
}

impl Problem {
    pub fn new(cause: &str, detail: &dyn std::fmt::Display) -> Self {
        Self {
            cause: cause.to_owned(),
            detail: redact(&format!("{detail:#}")).into_owned(),
        }
    }
}

impl Score {
    pub(super) fn of(card: &Card) -> Self {
        let total = card.total();
        let scores = || {
            CriterionId::ALL
                .into_iter()
                .filter_map(|id| Some((id, card.score_of(id)?.counted)))
        };
        let mut caps = Vec::new();
        for cap in scores().filter_map(|(_, counted)| counted.cap) {
            if !caps.contains(&cap) {
                caps.push(cap);
            }
        }
        Self {
            standing: Standing::of(card).to_string(),
            total: total.complete().map(|total| total.as_f64()),
            band: total.complete().map(|total| total.band()),
            range: match total {
                Total::Complete(_) => None,
                Total::Incomplete { low, high } => Some([low.as_f64(), high.as_f64()]),
            },
            category: card.profile.as_ref().map(|profile| profile.category),
            criteria: scores()
                .map(|(id, counted)| (id, counted.score.as_f64()))
                .collect(),
            caps,
            critical_gaps: card.closing.critical_gaps.len(),
        }
    }
}
