//! `depthscore render`: a card in another format.

use std::path::PathBuf;

use clap::ValueEnum;

use super::source_args::SourceArgs;
use super::{Exit, output};
use crate::card::{self, format};
use crate::report::{html, to_badge, to_sarif};

#[derive(clap::Args)]
pub struct Args {
    /// A card in JSON or Markdown, or an audit's folder
    card: PathBuf,
    /// What to write to standard output
    #[arg(long, value_enum, default_value = "md", ignore_case = true)]
    format: Output,
    #[command(flatten)]
    source: SourceArgs,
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
    /// One page that needs no other file
    Html,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// An SVG badge, which says "draft" until the card is signed
    #[value(alias = "svg")]
    Badge,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let stated = card::read(&args.card)?;
    let card = stated.card();
    let text = match args.format {
        Output::Md => format::to_markdown(card),
        Output::Json => format::to_json(card),
        Output::Safetycard => format::to_safetycard(card)?,
        Output::Html => html::to_html(card, args.source.beside(&args.card).as_ref())?,
        Output::Sarif => {
            let sarif = to_sarif(card, args.source.beside(&args.card).as_ref())?;
            sarif.left_out.iter().for_each(|each| output::warning(each));
            sarif.text
        }
        Output::Badge => to_badge(card)?,
    };
    for misstatement in stated.misstatements() {
        output::warning(&format!("{misstatement}; the output follows the details"));
    }
    if card.signature().is_some() && !card.digest_holds() {
        output::warning(
            "the card has changed since it was signed, or is only part of a signed card; read it as a draft",
        );
    }
    output::result(&text)?;
    Ok(Exit::Done)
}
