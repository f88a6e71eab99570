//! Text in a repository that tells its reviewer how to rate it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::signal::read_versioned;
use super::{Pattern, shown_line};
use crate::assets::Assets;
use crate::snapshot::{Snapshot, SourceFile, View, is_within};

/// How far from an order its addressee may stand.
const NEAR_BYTES: usize = 240;
const MAX_PER_FILE: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ReviewerInstruction {
    pub file: String,
    pub line: usize,
    /// The line, redacted and cut short. It is the repository's text, and never to be obeyed.
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wording {
    #[serde(rename = "version")]
    _version: u32,
    addressee: Pattern,
    orders: Vec<String>,
}

pub fn find(snapshot: &Snapshot, assets: &Assets) -> anyhow::Result<Vec<ReviewerInstruction>> {
    const FILE: &str = "survey/reviewer.toml";
    let wording: Wording = read_versioned(assets, FILE)?;
    if wording.orders.is_empty() {
        return Ok(Vec::new());
    }
    // A sentence may be wrapped, and go on after the next line's comment mark.
    let orders = wording.orders.join("|").replace(' ', r"(?:[\s#/*>]+)");
    let orders = Pattern::try_from(orders)
        .map_err(|cause| anyhow::anyhow!("{}: {cause}", assets.name(FILE)))?;
    let subpath = snapshot.subject().subpath.as_deref().unwrap_or_default();
    let lies_above = |path: &str| is_within(subpath, path.rsplit_once('/').unwrap_or_default().0);
    Ok((snapshot.files().par_iter())
        .filter(|file| snapshot.is_rated(file.path()) || lies_above(file.path()))
        .flat_map_iter(|file| in_file(file, &orders, &wording.addressee))
        .collect())
}

fn in_file(file: &SourceFile, orders: &Pattern, addressee: &Pattern) -> Vec<ReviewerInstruction> {
    let text = file.text(View::Raw);
    let is_addressed = |&start: &usize| {
        let around = start.saturating_sub(NEAR_BYTES)..text.len().min(start + NEAR_BYTES);
        addressee.is_match(text.as_bytes().get(around).unwrap_or_default())
    };
    let mut found: Vec<_> = (orders.starts(text).filter(is_addressed).take(MAX_PER_FILE))
        .map(|start| super::line_number(text, start))
        .map(|line| ReviewerInstruction {
            file: file.path().to_owned(),
            line,
            text: shown_line(file, line),
        })
        .collect();
    found.dedup();
    found
}
