//! Reading a list of targets, as people really save one.
//!
//! A row that could mean two things is kept, with its fault, so that it is named at the end and the
//! others run. Only what puts every row in doubt, such as a misspelt column, refuses the list.

mod columns;
mod json;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, ensure};

use crate::decode;

const MAX_MEGABYTES: u64 = 64;

/// One thing to audit, as it was written.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Row {
    /// Names the row in messages, and finds it again in the summary.
    pub line: usize,
    pub target: String,
    pub rev: Option<String>,
    pub subpath: Option<String>,
    pub configuration: Option<String>,
    pub name: Option<String>,
    /// Why the row cannot be used, with the way out.
    pub fault: Option<String>,
    /// The earlier card to update. No list gives it: `--since` does.
    #[serde(skip)]
    pub since: Option<std::path::PathBuf>,
}

#[derive(Debug, Default)]
pub struct List {
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

/// Reads the file, or standard input for `-`.
pub fn read(path: &Path) -> anyhow::Result<List> {
    if path == Path::new("-") {
        return decode::read_stream(std::io::stdin(), MAX_MEGABYTES)
            .and_then(|text| parse(&text, &|text| Path::new(text).is_dir()))
            .context("cannot read the list on standard input");
    }
    let shown = path.display();
    ensure!(
        !path.is_dir(),
        "{shown} is a folder, and a list is a file with one target a line; for one repository use `depthscore audit`"
    );
    let is_workbook = path.extension().is_some_and(|extension| {
        ["xlsx", "xls", "ods", "numbers"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    });
    ensure!(
        !is_workbook,
        "{shown} is a workbook; export its sheet as CSV"
    );

    let beside = |text: &str| path.with_file_name(text);
    let mut list = decode::read_text(path, MAX_MEGABYTES)
        .and_then(|text| {
            parse(&text, &|text| {
                Path::new(text).is_dir() || beside(text).is_dir()
            })
        })
        .with_context(|| format!("cannot read the list {shown}"))?;
    // Otherwise `agents/one`, in a list that lies elsewhere, would be a stranger's repository on GitHub.
    for row in list.rows.iter_mut().filter(|row| row.fault.is_none()) {
        if !Path::new(&row.target).exists() && beside(&row.target).is_dir() {
            row.target = beside(&row.target).display().to_string();
        }
    }
    Ok(list)
}

/// A folder may have any name, so `is_folder` settles what a line is where its shape does not.
pub fn parse(text: &str, is_folder: &dyn Fn(&str) -> bool) -> anyhow::Result<List> {
    // A list that was copied from a chat may come with its fence.
    let unfenced = text
        .lines()
        .map(|line| if line.starts_with("```") { "" } else { line });
    let text = &unfenced.collect::<Vec<_>>().join("\n");
    let first = content_lines(text).next().map_or("", |(_, line)| line);
    let list = if first.starts_with('[') && !is_folder(first) && json::is_array(text) {
        json::array(text)?
    } else if first.starts_with('{') && !is_folder(first) {
        json::lines(text)?
    } else if let Some(header) = table::find_header(text, is_folder) {
        table::read(text, &header)?
    } else {
        let rows =
            content_lines(text).filter_map(|(number, line)| plain_row(number, line, is_folder));
        List {
            rows: rows.collect(),
            warnings: Vec::new(),
        }
    };
    ensure!(
        !list.rows.is_empty(),
        "it names no target; write one on each line: a git URL, owner/name on GitHub, or a folder"
    );
    Ok(list)
}

/// The lines that are neither blank nor comments, trimmed, with their numbers.
fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().map(trimmed))
        .filter(|(_, line)| !line.is_empty() && !is_comment(line))
}

fn is_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("// ")
}

/// Also drops the invisible marks that come with pasted text and joined files.
fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace()
            || matches!(
                c,
                '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{1a}'
            )
    })
}

fn plain_row(line: usize, text: &str, is_folder: &dyn Fn(&str) -> bool) -> Option<Row> {
    let target = if is_folder(text) {
        text
    } else {
        undecorated(text)
    };
    let is_path = target.starts_with(['/', '.', '~']);
    let has_cells = target.contains(['\t', ',', ';'])
        || (!is_path
            && target
                .split_once(' ')
                .is_some_and(|(first, _)| looks_like_target(first)));
    let fault = (has_cells && !is_folder(target)).then(|| {
        "the line holds more than a target; to give more, start the list with a header such as `target,rev,subpath`".to_owned()
    });
    (!target.is_empty()).then(|| Row {
        line,
        target: target.to_owned(),
        fault,
        ..Row::default()
    })
}

/// Without a bullet, a closing comment, the empty cells of a spreadsheet, or quotes.
fn undecorated(text: &str) -> &str {
    let text = ["- ", "* "]
        .iter()
        .find_map(|bullet| text.strip_prefix(bullet))
        .unwrap_or(text);
    let text = [" #", "\t#"]
        .iter()
        .fold(text, |text, mark| text.split(mark).next().unwrap_or(text));
    let text = text.trim_matches(|c: char| c.is_whitespace() || ",;".contains(c));
    let pairs = [('"', '"'), ('\'', '\''), ('<', '>'), ('`', '`'), ('“', '”')];
    trimmed(
        pairs
            .iter()
            .find_map(|(open, close)| text.strip_prefix(*open)?.strip_suffix(*close))
            .unwrap_or(text),
    )
}

/// Tells a URL, a path or `owner/name` from a title or a date.
fn looks_like_target(text: &str) -> bool {
    text.contains('/') && text.contains(char::is_alphabetic) && !text.contains(char::is_whitespace)
}
