//! Reading a suite: a table with a row of gold levels for each repository.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, bail, ensure};

use super::gold::{Closeness, Entry, Source};
use super::marks::{Mark, Marks};
use crate::decode::read_text;
use crate::rubric::CriterionId;

const VERSION_LINE: &str = "# depthscore-suite ";
const VERSION: u64 = 1;
const MAX_MEGABYTES: u64 = 64;
/// The guessing baseline comes from it, so that it is the same for every run.
const PUBLIC: &str = include_str!("../../evals/public.tsv");

pub fn read(path: &Path) -> anyhow::Result<Vec<Entry>> {
    let folder = path.parent().unwrap_or(Path::new(""));
    parse(&read_text(path, MAX_MEGABYTES)?, folder)
        .with_context(|| format!("cannot use {} as gold", path.display()))
}

pub fn public() -> anyhow::Result<Vec<Entry>> {
    parse(PUBLIC, Path::new(""))
}

/// Local sources are relative to `folder`.
pub fn parse(text: &str, folder: &Path) -> anyhow::Result<Vec<Entry>> {
    check_version(text)?;
    let header = text
        .lines()
        .find(|line| !line.starts_with('#') && !line.trim().is_empty())
        .unwrap_or_default();
    let delimiter = [b'\t', b';']
        .into_iter()
        .find(|mark| header.contains(char::from(*mark)))
        .unwrap_or(b',');
    let mut table = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .comment(Some(b'#'))
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let columns: Vec<String> = table.headers()?.iter().map(str::to_lowercase).collect();
    let needed = CriterionId::ALL.map(|id| id.to_string());
    for column in needed.iter().map(String::as_str).chain(["repo"]) {
        ensure!(
            columns.contains(&column.to_lowercase()),
            "its header has no column {column}; it needs repo, and C1 to C10"
        );
    }
    let mut entries = Vec::new();
    for record in table.records() {
        let record = record?;
        let cells = columns.iter().map(String::as_str).zip(&record);
        let row: HashMap<_, _> = cells
            .filter(|(_, cell)| !matches!(*cell, "" | "-"))
            .collect();
        if !row.is_empty() {
            let line = record.position().map_or(0, csv::Position::line);
            entries.push(entry(&row, folder).with_context(|| format!("line {line}"))?);
        }
    }
    Ok(entries)
}

fn check_version(text: &str) -> anyhow::Result<()> {
    let Some(rest) = text
        .lines()
        .next()
        .and_then(|line| line.trim_start_matches('"').strip_prefix(VERSION_LINE))
    else {
        return Ok(());
    };
    let digits: String = rest.chars().take_while(char::is_ascii_digit).collect();
    ensure!(
        digits.parse() == Ok(VERSION),
        "it has format version {rest:?}, and this depthscore reads {VERSION}; upgrade depthscore"
    );
    Ok(())
}

fn entry(row: &HashMap<&str, &str>, folder: &Path) -> anyhow::Result<Entry> {
    let cell = |column: &str| row.get(column).map(|cell| (*cell).to_owned());
    let repo = cell("repo").context("the column repo is empty")?;
    let closeness = match cell("match").unwrap_or_default().to_lowercase().as_str() {
        "" | "exact" | "release" => Closeness::Exact,
        "near" => Closeness::Near,
        "none" => Closeness::Unknown,
        other => bail!("{other:?} is no match; write exact, release, near or none"),
    };
    let rev = cell("source_rev").or_else(|| cell("commit"));
    let source = match cell("source_repo").unwrap_or_else(|| repo.clone()) {
        _ if closeness == Closeness::Unknown => Err("the gold names no source for it".to_owned()),
        index if index == "pypi" => Err(format!(
            "its source is the package {}; unpack that, and name its folder as source_repo",
            rev.unwrap_or_default()
        )),
        local
            if local.starts_with('.') || (!local.contains(':') && folder.join(&local).is_dir()) =>
        {
            Ok(Source {
                target: folder.join(local).display().to_string(),
                rev,
            })
        }
        target => Ok(Source { target, rev }),
    };
    let marks = Marks::new(|id| {
        let cell = cell(&id.to_string().to_lowercase()).unwrap_or_default();
        Mark::parse(id, &cell).with_context(|| format!("column {id}"))
    })?;
    Ok(Entry {
        repo,
        subpath: cell("subpath").map(|subpath| subpath.trim_matches('/').to_owned()),
        configuration: cell("configuration"),
        source,
        closeness,
        sets: cell("sets")
            .unwrap_or_default()
            .split_whitespace()
            .map(str::to_owned)
            .collect(),
        marks,
        card: None,
    })
}
