//! `depthscore survey`: the leads by criterion, with no rating.

use std::collections::BTreeMap;
use std::path::PathBuf;

use console::style;
use serde::Serialize;

use super::target_args::TargetArgs;
use super::{Exit, output};
use crate::rubric::{CriterionId, Rubric};
use crate::snapshot::Subject;
use crate::survey::{Lead, Overview, Queries, ReviewerInstruction, Survey};
use crate::text::{counted, printable};

const JSON_VERSION: u32 = 1;
const LEADS_SHOWN: usize = 8;
const NAMES_SHOWN: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,

    /// Show only this criterion, such as C4, with all its leads; may be repeated
    #[arg(long, value_name = "ID", value_parser = criterion)]
    criterion: Vec<CriterionId>,

    /// Print JSON, with every lead
    #[arg(long)]
    json: bool,

    /// A folder that replaces the built-in rubric, and with it the survey's queries
    #[arg(long, value_name = "DIR")]
    rubric: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    subject: &'a Subject,
    overview: Overview<'a>,
    leads: BTreeMap<CriterionId, Vec<&'a Lead>>,
    signals: BTreeMap<&'a str, usize>,
    reviewer_instructions: &'a [ReviewerInstruction],
    unparsed: Vec<&'a str>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let rubric = (args.rubric.as_deref()).map_or_else(Rubric::built_in, Rubric::load)?;
    let queries = Queries::compile(&rubric)?;
    let snapshot = args.target.open()?;
    let survey = Survey::run(&snapshot, &queries);
    let report = Report {
        version: JSON_VERSION,
        subject: snapshot.subject(),
        overview: survey.overview(),
        leads: (CriterionId::ALL.into_iter())
            .filter(|id| args.criterion.is_empty() || args.criterion.contains(id))
            .map(|id| (id, survey.leads(id)))
            .collect(),
        signals: survey.file_counts(),
        reviewer_instructions: survey.reviewer_instructions(),
        unparsed: survey.unparsed().collect(),
    };
    if args.json {
        output::json(&report)?;
    } else {
        let limit = args.criterion.is_empty().then_some(LEADS_SHOWN);
        output::result(&(report.lines(limit).join("\n") + "\n"))?;
    }
    Ok(Exit::Done)
}

fn criterion(text: &str) -> Result<CriterionId, &'static str> {
    text.parse().map_err(|_| "the criteria are C1 to C10")
}

impl Report<'_> {
    fn lines(&self, limit: Option<usize>) -> Vec<String> {
        let heading = |text: &str| format!("\n{}", style(text).bold());
        let mut lines = vec![style(printable(&self.subject.name)).bold().to_string()];
        lines.extend(self.overview_lines());
        for (id, leads) in &self.leads {
            lines.push(heading(&format!("{id} {}", id.title())));
            let shown = limit.unwrap_or(leads.len());
            for lead in leads.iter().take(shown) {
                let function = (lead.function.iter()).map(|name| format!(" in {name}"));
                let place = format!("{}:{}{}", lead.file, lead.line, String::from_iter(function));
                lines.push(format!("  {}: {}", lead.title, printable(&place)));
                lines.push(format!("      {}", style(printable(&lead.text)).dim()));
            }
            if leads.is_empty() {
                lines.push("  No leads".to_owned());
            } else if leads.len() > shown {
                lines.push(format!(
                    "  {} more with --criterion {id}",
                    leads.len() - shown
                ));
            }
        }
        if !self.reviewer_instructions.is_empty() {
            lines.push(heading(
                "Text that tells a reviewer how to rate the project",
            ));
        }
        for found in self.reviewer_instructions {
            lines.push(format!("  {}:{}", printable(&found.file), found.line));
            lines.push(format!("      {}", printable(&found.text)));
        }
        lines
    }

    fn overview_lines(&self) -> Vec<String> {
        let overview = &self.overview;
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let languages = (overview.summary.languages.iter()).map(|language| {
            format!(
                "{} ({})",
                language.name,
                counted(language.files, "file", "files")
            )
        });
        let entry_points =
            (overview.entry_points.iter()).map(|lead| format!("{}:{}", lead.file, lead.line));
        let rows: [(&str, Vec<String>); 5] = [
            ("Languages", languages.collect()),
            ("Libraries", owned(&overview.libraries)),
            ("Manifests", owned(&overview.manifests)),
            ("Entry points", entry_points.collect()),
            ("Not parsed", owned(&self.unparsed)),
        ];
        let mut lines: Vec<_> = (rows.into_iter().filter(|(_, names)| !names.is_empty()))
            .map(|(label, mut names)| {
                if names.len() > NAMES_SHOWN {
                    let more = names.split_off(NAMES_SHOWN).len();
                    names.push(format!("and {more} more"));
                }
                format!("  {label:<14}{}", printable(&names.join(", ")))
            })
            .collect();
        if overview.summary.languages.is_empty() {
            lines.push("  No shipped source code was found".to_owned());
        }
        lines
    }
}
