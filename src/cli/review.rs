//! `depthscore review`: check and sign drafts in the browser.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use super::sign::SigningArgs;
use super::{Exit, interrupt, output};
use crate::review::{Options, Server, Workspace};
use crate::rubric::Rubric;
use crate::sign::Reviewer;
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of an audit or of a batch
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// The name under which edits are logged [default: the page asks]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<Reviewer>,
    #[command(flatten)]
    signing: SigningArgs,
    /// Show the rungs of the rubric in this folder, for an audit that used it
    #[arg(long, value_name = "DIR")]
    rubric: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address; do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let (repo, key) = args.signing.resolve()?;
    let rubric = args
        .rubric
        .as_deref()
        .map_or_else(Rubric::built_in, Rubric::load)?;
    let workspace = Workspace::open(
        &args.dir,
        Options {
            repo,
            reviewer: args.reviewer,
            key,
            rubric,
        },
    )?;
    interrupt::run(async |stop| {
        let server = Server::bind(args.port.unwrap_or(0)).await?;
        output::note(&format!(
            "Serving {} at this address. Each change is saved as it is made; Ctrl-C stops.",
            counted(workspace.audit_count(), "audit", "audits")
        ));
        output::result(&format!("{}\n", server.address()))?;
        let wants_browser = !args.no_open && std::io::stdout().is_terminal() && has_desktop();
        let _launcher = wants_browser.then(|| open_browser(&server.address()));
        server.serve(workspace, stop.cancelled_owned()).await?;
        Ok(Exit::Done)
    })
}

/// Without one, the opener would start a text browser in this terminal.
fn has_desktop() -> bool {
    cfg!(any(target_os = "macos", windows))
        || ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
}

/// Every user of the machine can read a command line, so the browser is given a private file that
/// leads to the address. If this fails, the address has been printed.
fn open_browser(address: &str) -> std::io::Result<tempfile::NamedTempFile> {
    let mut launcher = tempfile::Builder::new()
        .prefix("depthscore-")
        .suffix(".html")
        .tempfile()?;
    write!(
        launcher,
        r#"<!doctype html><meta http-equiv="refresh" content="0; url={address}"><a href="{address}">Open the review</a>"#
    )?;
    open::that_detached(launcher.path())?;
    Ok(launcher)
}
