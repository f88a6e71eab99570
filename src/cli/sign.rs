//! `depthscore sign`: put a reviewer's name to a card.

use std::path::PathBuf;

use super::{Exit, output};
use crate::audit::{self, Folder};
use crate::card;
use crate::sign::{self, Reviewer, Unsignable};
use crate::snapshot::Target;
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// An audit's folder
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// Who vouches for the card, such as "Ada Lovelace <ada@example.com>"
    #[arg(long, value_name = "NAME")]
    reviewer: Reviewer,
    #[command(flatten)]
    signing: SigningArgs,
}

/// What `sign` shares with the button in `review`.
#[derive(clap::Args)]
pub struct SigningArgs {
    /// Add an SSH signature: a private key, or the .pub file of a key in your agent
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// The code, if it is no longer where the audit found it
    #[arg(long, value_name = "TARGET", value_hint = clap::ValueHint::DirPath)]
    repo: Option<String>,
}

impl SigningArgs {
    /// The code and the key.
    pub fn resolve(self) -> anyhow::Result<(Option<Target>, Option<PathBuf>)> {
        if let Some(key) = &self.key {
            sign::check_readable(key, "the key")?;
        }
        Ok((
            self.repo.as_deref().map(Target::parse).transpose()?,
            self.key,
        ))
    }
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let (repo, key) = args.signing.resolve()?;
    let before = card::read_own(&args.dir)?.into_card();
    let snapshot = audit::source_for(&args.dir, &before.subject, repo.as_ref())?;
    let card = match sign::sign(
        &Folder::claim(&args.dir)?,
        &snapshot,
        &args.reviewer,
        key.as_deref(),
    ) {
        Ok(card) => card,
        Err(Unsignable::Error(error)) => return Err(error),
        Err(Unsignable::Refused(reasons)) => {
            output::note(&format!(
                "{}\nThe card was not signed. Mend it with `depthscore review`.",
                reasons.join("\n")
            ));
            return Ok(Exit::CheckFailed);
        }
    };
    if let Some(earlier) = before.signature() {
        output::note(&format!(
            "This replaces the signature of {}.",
            earlier.reviewer
        ));
    }
    output::result(&format!(
        "Signed by {}: {}, {}\nDigest: {}\n",
        args.reviewer,
        printable(&card.subject.name),
        card.total(),
        card.digest().unwrap_or_default()
    ))?;
    output::note(&match key {
        Some(_) => format!(
            "For `verify --allowed-signers`, list your public key under \"{}\".",
            args.reviewer.principal()
        ),
        None => {
            "A digest catches accidents, not forgers. Add an SSH signature with --key.".to_owned()
        }
    });
    Ok(Exit::Done)
}
