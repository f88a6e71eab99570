//! `depthscore mcp`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::{Exit, interrupt, output};
use crate::analyst::prompts::Prompts;
use crate::mcp::{Roots, Server, Setup};
use crate::rubric::Rubric;
use crate::survey::Queries;

#[derive(clap::Args)]
pub struct Args {
    /// A folder under which the agent may audit and write; repeat it for more [default: the working directory]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    root: Vec<PathBuf>,

    /// Let the agent fetch repositories from any host, with your git credentials
    #[arg(long)]
    allow_remote: bool,

    /// Use the rubric in this folder in place of the built-in one
    #[arg(long, value_name = "DIR", help_heading = "Method")]
    rubric: Option<PathBuf>,

    /// Use the prompts in this folder in place of the built-in ones
    #[arg(long, value_name = "DIR", help_heading = "Method")]
    prompts: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let rubric = (args.rubric.as_deref()).map_or_else(Rubric::built_in, Rubric::load)?;
    let server = Server::new(Setup {
        roots: Roots::new(&args.root, args.allow_remote)?,
        queries: Queries::compile(&rubric)?,
        rubric,
        prompts: Prompts::load(args.prompts.as_deref())?,
    })?;
    if std::io::stdin().is_terminal() {
        output::note(
            "This server speaks MCP on standard input and output. Have your agent's host start it; Ctrl-C stops.",
        );
    }
    interrupt::run(async |stop| {
        let served = stop.run_until_cancelled(server.serve_stdio()).await;
        served.transpose().map(|_| Exit::Done)
    })
}
