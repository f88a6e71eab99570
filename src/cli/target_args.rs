//! The arguments that say what to read, shared by every command that takes a target.

use clap::Args;

use super::output;
use crate::snapshot::{self, OpenOptions, Snapshot, Target};

#[derive(Args)]
pub struct TargetArgs {
    /// A git URL, owner/name on GitHub, a work tree, a bare repository or a plain folder
    // Text, because clap would repeat a value that it could not parse, password and all.
    #[arg(value_hint = clap::ValueHint::DirPath)]
    pub target: String,

    /// The branch, tag or commit to read [default: HEAD]
    #[arg(long)]
    pub rev: Option<String>,

    /// Rate only this folder of the target, such as one package of a monorepo
    #[arg(long, value_name = "DIR")]
    pub subpath: Option<String>,
}

impl TargetArgs {
    pub fn open(&self) -> anyhow::Result<Snapshot> {
        let options = OpenOptions {
            rev: self.rev.clone(),
            subpath: self.subpath.clone(),
        };
        open_and_warn(&Target::parse(&self.target)?, &options)
    }
}

/// Reads a target, and prints what the user should know about it.
pub fn open_and_warn(target: &Target, options: &OpenOptions) -> anyhow::Result<Snapshot> {
    let opened = snapshot::open(target, options)?;
    for warning in &opened.warnings {
        output::warning(warning);
    }
    Ok(opened.snapshot)
}
