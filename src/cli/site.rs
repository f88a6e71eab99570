//! `depthscore site`: a static site of a folder of cards.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish};

use super::source_args::SourceArgs;
use super::{Exit, output};
use crate::site;
use crate::text::{counted, printable};

#[derive(clap::Args)]
pub struct Args {
    /// A batch's folder, one audit's folder, or a folder of cards in any format
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// Where to write the site [default: DIR/site]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let out = args.out.unwrap_or_else(|| args.dir.join("site"));
    let progress = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let built = site::build(&args.dir, &out, &|card| args.source.beside(card), progress)?;
    built
        .warnings
        .iter()
        .for_each(|warning| output::warning(warning));
    built.unreadable.iter().for_each(output::error);
    let (left_out, exit) = match built.unreadable.len() {
        0 => (String::new(), Exit::Done),
        count => (
            format!(", without {count} that cannot be read"),
            Exit::Incomplete,
        ),
    };
    output::result(&format!(
        "Wrote a site of {}{left_out}: {}\n",
        counted(built.cards, "card", "cards"),
        printable(&out.join("index.html").to_string_lossy())
    ))?;
    Ok(exit)
}
