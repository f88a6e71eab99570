//! The rows of a batch that got no card.
//!
//! A batch's summary is private. The types here leave out all of it but what may be published.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::find::Found;
use super::index::Trouble;
use crate::store;

const FILE: &str = "summary.json";
const MAX_MEGABYTES: u64 = 512;
const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Summary {
    version: u64,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    folder: Option<String>,
    state: String,
}

pub fn without_card(dir: &Path, found: &[Found]) -> anyhow::Result<Vec<Trouble>> {
    let path = dir.join(FILE);
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let summary = read(&path).with_context(|| {
        format!(
            "cannot read {}, so rows without a card are not listed",
            path.display()
        )
    })?;
    let with_card: HashSet<_> = found.iter().map(|found| &found.name).collect();
    let lacks_card = |row: &&Row| {
        !row.folder
            .as_ref()
            .is_some_and(|folder| with_card.contains(folder))
    };
    let trouble = |row: &Row| {
        let what = match row.state.as_str() {
            "pending" => "No card: the batch has not come to it.",
            "failed" => "No card: the audit failed.",
            "complete" => "No card: it has been removed.",
            _ => "No card: the audit has not finished.",
        };
        Trouble::without_page(&row.name, what)
    };
    Ok(summary
        .rows
        .iter()
        .filter(lacks_card)
        .map(trouble)
        .collect())
}

fn read(path: &Path) -> anyhow::Result<Summary> {
    let summary: Summary = serde_json::from_slice(&store::read(path, MAX_MEGABYTES)?)?;
    ensure!(
        summary.version <= VERSION,
        "a newer depthscore wrote it; upgrade"
    );
    Ok(summary)
}
