//! The survey's queries, as read from `survey/` in the rubric.

use std::collections::BTreeMap;

use anyhow::{anyhow, ensure};
use serde::Deserialize;

use super::Pattern;
use crate::assets::Assets;
use crate::rubric::CriterionId;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "version")]
    _version: u32,
    pub files_per_signal: usize,
    pub leads_per_file: usize,
    pub manifests: Pattern,
    pub upkeep: Pattern,
    pub skip: Pattern,
    pub front_end: Pattern,
    pub rank: Vec<Rank>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rank {
    pub path: Pattern,
    pub points: i16,
}

/// One thing that code can do, and the ways in which it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    #[serde(skip)]
    pub id: String,
    pub title: String,
    /// How much it matters to each criterion, from 1 to 10.
    #[serde(default)]
    pub leads: BTreeMap<CriterionId, u8>,
    pub overview: Option<Listing>,
    /// Paths where the best examples tend to be.
    pub prefer: Option<Pattern>,
    #[serde(rename = "match")]
    pub matchers: Vec<Matcher>,
}

/// The part of the overview that a signal fills.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Listing {
    Library,
    EntryPoint,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "WrittenMatcher")]
pub struct Matcher {
    pub target: Target,
    with: Option<Pattern>,
    without: Option<Pattern>,
    near: Option<Pattern>,
    file: Option<Pattern>,
}

#[derive(Debug)]
pub enum Target {
    /// Calls of these functions, under whatever name they were imported.
    Calls(Vec<String>),
    /// Imports of these modules or of anything in them.
    Imports(Vec<String>),
    Line(Region, Pattern),
    Default {
        name: Pattern,
        value: Pattern,
    },
}

/// Where a match on a line may start. Comments and docstrings never count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Region {
    /// Source, outside string literals.
    Code,
    /// Source, strings included.
    Text,
    Config,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenMatcher {
    calls: Option<Vec<String>>,
    imports: Option<Vec<String>>,
    code: Option<Pattern>,
    text: Option<Pattern>,
    config: Option<Pattern>,
    default: Option<Pattern>,
    value: Option<Pattern>,
    with: Option<Pattern>,
    without: Option<Pattern>,
    near: Option<Pattern>,
    file: Option<Pattern>,
}

impl TryFrom<WrittenMatcher> for Matcher {
    type Error = &'static str;

    fn try_from(written: WrittenMatcher) -> Result<Self, Self::Error> {
        if written.default.is_some() != written.value.is_some() {
            return Err("default and value go together");
        }
        let mut targets = [
            written.calls.map(Target::Calls),
            written.imports.map(Target::Imports),
            written.code.map(|line| Target::Line(Region::Code, line)),
            written.text.map(|line| Target::Line(Region::Text, line)),
            (written.config).map(|line| Target::Line(Region::Config, line)),
            (written.default.zip(written.value))
                .map(|(name, value)| Target::Default { name, value }),
        ]
        .into_iter()
        .flatten();
        let (Some(target), None) = (targets.next(), targets.next()) else {
            return Err("a match takes one of calls, imports, code, text, config and default");
        };
        Ok(Self {
            target,
            with: written.with,
            without: written.without,
            near: written.near,
            file: written.file,
        })
    }
}

impl Matcher {
    pub fn applies_to(&self, path: &str) -> bool {
        self.file.as_ref().is_none_or(|file| file.is_match(path))
    }

    /// Whether the conditions hold for `subject`, a line or a call's arguments, starting at `offset` of `text`.
    pub fn accepts(&self, subject: &str, text: &str, offset: usize) -> bool {
        const NEAR_BYTES: usize = 400;
        let around = offset.saturating_sub(NEAR_BYTES)..text.len().min(offset + NEAR_BYTES);
        let around = text.as_bytes().get(around).unwrap_or_default();
        self.with.as_ref().is_none_or(|with| with.is_match(subject))
            && !(self.without.as_ref()).is_some_and(|without| without.is_match(subject))
            && self.near.as_ref().is_none_or(|near| near.is_match(around))
    }
}

/// Every signal, in the order of their ids.
pub fn load(assets: &Assets) -> anyhow::Result<Vec<Signal>> {
    let mut signals = BTreeMap::new();
    for (path, _) in assets.under("survey/signals") {
        if !path.ends_with(".toml") {
            continue;
        }
        for (id, signal) in assets.toml::<BTreeMap<String, Signal>>(path)? {
            let signal = Signal {
                id: id.clone(),
                ..signal
            };
            if signals.insert(id.clone(), signal).is_some() {
                let file = assets.name(path);
                return Err(anyhow!("{file}: the signal {id} is defined twice"));
            }
        }
    }
    ensure!(
        !signals.is_empty(),
        "{} holds no signals; start from a full copy of the rubric",
        assets.name("survey/signals")
    );
    Ok(signals.into_values().collect())
}
