//! The part of ripgrep's command line that decides which lines match.

use clap::error::{ContextKind, ErrorKind};
use clap::{ArgAction, Parser};

use super::SearchError;

/// ripgrep's flags that run a program or read a file that the search does not name.
const FORBIDDEN: [&str; 10] = [
    "--pre",
    "--pre-glob",
    "--hostname-bin",
    "-z",
    "--search-zip",
    "-f",
    "--file",
    "--ignore-file",
    "-L",
    "--follow",
];

/// The fields have the names of ripgrep's long flags.
#[derive(Debug, Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
pub struct Flags {
    #[arg(short = 'e', long = "regexp", allow_hyphen_values = true)]
    pub patterns: Vec<String>,
    pub paths: Vec<String>,

    #[arg(short, long, overrides_with_all = ["smart_case", "case_sensitive"])]
    pub ignore_case: bool,
    #[arg(short = 'S', long, overrides_with = "case_sensitive")]
    pub smart_case: bool,
    #[arg(short = 's', long)]
    case_sensitive: bool,
    #[arg(short, long, overrides_with = "line_regexp")]
    pub word_regexp: bool,
    #[arg(short = 'x', long)]
    pub line_regexp: bool,
    #[arg(short = 'F', long)]
    pub fixed_strings: bool,
    #[arg(short = 'v', long)]
    pub invert_match: bool,
    #[arg(long)]
    pub crlf: bool,

    #[arg(short, long = "type")]
    pub types: Vec<String>,
    #[arg(short = 'T', long)]
    pub type_not: Vec<String>,
    #[arg(short, long, allow_hyphen_values = true)]
    pub glob: Vec<String>,
    #[arg(long, allow_hyphen_values = true)]
    pub iglob: Vec<String>,
    #[arg(short = '.', long)]
    pub hidden: bool,
    #[arg(long)]
    pub no_ignore: bool,
    #[arg(long)]
    pub no_ignore_vcs: bool,
    #[arg(long)]
    pub no_ignore_dot: bool,
    #[arg(short, long, action = ArgAction::Count)]
    unrestricted: u8,

    /// All of these change how matching lines are printed, and not which ones match.
    #[arg(
        short = 'n',
        long = "line-number",
        short_aliases = ['N', 'H', 'I', 'c'],
        aliases = ["no-line-number", "with-filename", "no-filename", "count", "heading",
                   "no-heading", "column", "no-messages", "no-config", "trim"]
    )]
    _layout: bool,
    #[arg(long = "color", aliases = ["sort"])]
    _style: Option<String>,
}

impl Flags {
    pub fn read(command: &str) -> Result<Self, SearchError> {
        let words = shlex::split(command).ok_or(SearchError::OpenQuote)?;
        if words.first().is_none_or(|program| program != "rg") {
            return Err(SearchError::NotRipgrep);
        }
        let mut flags = Self::try_parse_from(words).map_err(|error| explain(&error))?;
        if flags.unrestricted > 2 {
            return Err(SearchError::UnsupportedFlag("-uuu".into()));
        }
        flags.no_ignore |= flags.unrestricted >= 1;
        flags.hidden |= flags.unrestricted >= 2;
        if flags.patterns.is_empty() {
            if flags.paths.is_empty() {
                return Err(SearchError::NoPattern);
            }
            flags.patterns.push(flags.paths.remove(0));
        }
        Ok(flags)
    }
}

fn explain(error: &clap::Error) -> SearchError {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    match flag {
        Some(flag) if FORBIDDEN.contains(&flag.as_str()) => SearchError::ForbiddenFlag(flag),
        Some(flag) if error.kind() == ErrorKind::UnknownArgument => {
            SearchError::UnsupportedFlag(flag)
        }
        _ => {
            let message = error.to_string();
            let cause = message.lines().next().unwrap_or_default();
            SearchError::BadFlags(cause.trim_start_matches("error: ").to_owned())
        }
    }
}
