//! Text in a repository that tells its reviewer how to rate it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Pattern, shown_line};
use crate::assets::Assets;
use crate::rubric::read_versioned;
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

pub struct Orders {
    /// `None` if the rubric lists none.
    any: Option<Pattern>,
    addressee: Pattern,
}

impl Orders {
    pub fn read(assets: &Assets) -> anyhow::Result<Self> {
        const FILE: &str = "survey/reviewer.toml";
        let Wording {
            addressee, orders, ..
        } = read_versioned(assets, FILE)?;
        // A sentence may be wrapped, and go on after the next line's comment mark.
        let any = (!orders.is_empty())
            .then(|| Pattern::try_from(orders.join("|").replace(' ', r"(?:[\s#/*>]+)")))
            .transpose()
            .map_err(|cause| anyhow::anyhow!("{}: {cause}", assets.name(FILE)))?;
        Ok(Self { any, addressee })
    }

    pub fn find(&self, snapshot: &Snapshot) -> Vec<ReviewerInstruction> {
        let Some(orders) = &self.any else {
            return Vec::new();
        };
        let subpath = snapshot.subject().subpath.as_deref().unwrap_or_default();
        let lies_above =
            |path: &str| is_within(subpath, path.rsplit_once('/').unwrap_or_default().0);
        (snapshot.files().par_iter())
            .filter(|file| snapshot.is_rated(file.path()) || lies_above(file.path()))
            .flat_map_iter(|file| in_file(file, orders, &self.addressee))
            .collect()
    }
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
