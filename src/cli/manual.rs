//! `depthscore completions` and `depthscore man`. Both come from the definitions that parse the flags.

use std::path::Path;

use anyhow::Context;
use clap_complete::Shell;

use super::{Exit, output};

pub fn completions(shell: Shell, mut command: clap::Command) -> anyhow::Result<Exit> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    output::result(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Done)
}

pub fn pages(folder: &Path, command: clap::Command) -> anyhow::Result<Exit> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .with_context(|| format!("cannot write to {}; name another folder", folder.display()))?;
    Ok(Exit::Done)
}
