//! Writing to the terminal. `println!` panics on a closed pipe, so commands write through here.

use std::io::{self, Write};

use anyhow::Context;
use console::style;

use crate::redact::redact;
use crate::text::{pretty_json, printable_lines};

/// Writes a result to stdout as it is. A reader that has gone away, as `head` does, is no error.
pub fn result(text: &str) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    result(&pretty_json(&serde_json::to_value(value)?))
}

/// Tells the user something on stderr.
pub fn note(message: &str) {
    to_stderr("", message);
}

pub fn warning(message: &str) {
    to_stderr(
        &format!("{} ", style("warning:").yellow().bold().for_stderr()),
        message,
    );
}

pub fn error(error: &anyhow::Error) {
    to_stderr(
        &format!("{} ", style("error:").red().bold().for_stderr()),
        &format!("{error:#}"),
    );
}

fn to_stderr(label: &str, message: &str) {
    // With stderr closed there is nowhere left to report to.
    let _ = writeln!(io::stderr(), "{label}{}", printable_lines(&redact(message)));
}
