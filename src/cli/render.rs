//! `depthscore render`: a card in another format.

use std::path::PathBuf;

use clap::ValueEnum;

use super::{Exit, output};
use crate::card::{self, format};

#[derive(clap::Args)]
pub struct Args {
    /// A card in JSON or Markdown, or an audit's folder
    card: PathBuf,
    /// What to write to standard output
    #[arg(long, value_enum, default_value = "md", ignore_case = true)]
    format: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    /// Markdown, for people
    #[value(alias = "markdown")]
    Md,
    /// depthscore's versioned JSON, for scripts
    Json,
    /// SafetyCard's scorecard.json
    Safetycard,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let stated = card::read(&args.card)?;
    let card = stated.card();
    let text = match args.format {
        Output::Md => format::to_markdown(card),
        Output::Json => format::to_json(card),
        Output::Safetycard => format::to_safetycard(card)?,
    };
    for misstatement in stated.misstatements() {
        output::warning(&format!("{misstatement}; the output follows the details"));
    }
    output::result(&text)?;
    Ok(Exit::Done)
}
