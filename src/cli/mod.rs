//! The command line: a file per command, and the one place where errors become exit codes.

mod audit;
mod auditor_args;
mod batch;
mod diff;
mod doctor;
mod eval;
mod interrupt;
mod manual;
mod mcp;
mod model_args;
mod output;
mod progress;
mod render;
mod review;
mod sign;
mod site;
mod source_args;
mod survey;
mod target_args;
mod verify;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

/// Scores how well an AI agent's own code contains harm, with every rating tied to verified lines.
#[derive(Parser)]
#[command(name = "depthscore", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Rate a repository and write its scorecard; the same command resumes
    Audit(Box<audit::Args>),
    /// Check a card's citations, searches and arithmetic against the code
    Verify(verify::Args),
    /// Measure how close cards come to gold
    Eval(Box<eval::Args>),
    /// Write a card in another format; it needs no repository
    Render(render::Args),
    /// List the lines that matter to each criterion, without rating them
    Survey(survey::Args),
    /// Audit a list of targets into one folder; the same command resumes
    Batch(Box<batch::Args>),
    /// Run the audits of batches that are on Temporal
    Worker(Box<worker::Args>),
    /// Write a static site of a folder of cards: leaderboard, heat map and a page for each
    Site(site::Args),
    /// Show the model's settings, try one tool call, and say what to fix
    Doctor(doctor::Args),
    /// Check, edit and sign a draft, or a batch of them, in the browser
    Review(review::Args),
    /// Verify a card again and put your name to it
    Sign(sign::Args),
    /// Let your own coding agent be the analyst: an MCP server on standard input and output
    Mcp(mcp::Args),
    /// Show the levels that moved between two cards, and whether the code moved them
    Diff(diff::Args),
    /// Print the script that completes depthscore's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages to a folder
    Man { dir: PathBuf },
}

/// How a command ended. An `Err` from a command is bad usage or input, and exits with 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    CheckFailed = 1,
    BadInput = 2,
    Incomplete = 3,
}

impl Command {
    fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Verify(args) => verify::run(args),
            Self::Audit(args) => args.run(),
            Self::Review(args) => review::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::Completions { shell } => manual::completions(shell, Cli::command()),
            Self::Man { dir } => manual::pages(&dir, Cli::command()),
            Self::Sign(args) => sign::run(args),
            Self::Eval(args) => args.run(),
            Self::Diff(args) => diff::run(args),
            Self::Render(args) => render::run(args),
            Self::Survey(args) => survey::run(args),
            Self::Batch(args) => args.run(),
            Self::Worker(args) => args.run(),
            Self::Site(args) => site::run(args),
            Self::Doctor(args) => doctor::run(&args),
        }
    }
}

/// Runs the `depthscore` command on this process's arguments.
pub fn run() -> ExitCode {
    start_logging();
    let exit = Cli::parse().command.run().unwrap_or_else(|error| {
        output::error(&error);
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

/// Only our own events are logged: a library's could hold a header or a request's body.
fn start_logging() {
    let level = std::env::var("DEPTHSCORE_LOG")
        .ok()
        .and_then(|level| level.parse().ok());
    let level = level.unwrap_or(tracing::Level::WARN);
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("depthscore={level}")))
        .with_writer(std::io::stderr)
        .with_ansi(console::colors_enabled_stderr())
        .with_target(false)
        .without_time()
        .init();
}
