//! `depthscore diff`: what moved between two cards, and why.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::{Exit, output};
use crate::audit::{source_of_card, target_of_card};
use crate::card::{self, Card};
use crate::diff;
use crate::snapshot::Target;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier card, in JSON or Markdown, or its audit's folder
    before: PathBuf,
    /// The later card
    after: PathBuf,
    /// The code, with both commits [default: where the cards' audits read it]
    #[arg(long, value_name = "TARGET", value_hint = clap::ValueHint::DirPath)]
    repo: Option<String>,
    /// What to write to standard output
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Output,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Exit with 1 if any criterion's score has dropped, or else with 3 if a card is incomplete
    #[arg(long)]
    fail_on_drop: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    /// For the terminal
    Text,
    /// Markdown, for a pull request
    #[value(alias = "markdown")]
    Md,
    /// Versioned JSON, for scripts
    Json,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let (before, after) = (read(&args.before)?, read(&args.after)?);
    // A card never has anything fetched. Only an audit's own folder says where its code is.
    let repo = match &args.repo {
        Some(repo) => Some(Target::parse(repo)?),
        None => target_of_card(&args.after).or_else(|| target_of_card(&args.before)),
    };
    let source = |path: &Path, card: &Card| {
        let is_needed = before.subject.pin != after.subject.pin;
        let source = is_needed.then(|| source_of_card(path, &card.subject, repo.as_ref()))?;
        if source.is_none() && args.repo.is_some() {
            output::warning(&format!(
                "--repo does not have the code that {} rated; fetch its commit",
                path.display()
            ));
        }
        source
    };
    let (old, new) = (source(&args.before, &before), source(&args.after, &after));
    let comparison = diff::compare((&before, old.as_ref()), (&after, new.as_ref()))?;
    match if args.json { Output::Json } else { args.format } {
        Output::Text => output::result(&diff::to_text(&comparison))?,
        Output::Md => output::result(&diff::to_markdown(&comparison))?,
        Output::Json => output::json(&diff::to_json(&comparison))?,
    }
    Ok(if !args.fail_on_drop {
        Exit::Done
    } else if comparison.has_drop() {
        output::note("A score has dropped.");
        Exit::CheckFailed
    } else if [&before, &after]
        .iter()
        .any(|card| card.incomplete_reason().is_some())
    {
        output::note("A card is incomplete, so a drop cannot be ruled out.");
        Exit::Incomplete
    } else {
        Exit::Done
    })
}

fn read(path: &Path) -> anyhow::Result<Card> {
    let stated = card::read(path)?;
    for misstatement in stated.misstatements() {
        output::warning(&format!(
            "{}: {misstatement}; the details are compared",
            path.display()
        ));
    }
    Ok(stated.into_card())
}
