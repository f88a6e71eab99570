//! What is measured against: a suite, a table of levels, or cards.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::Serialize;

use super::marks::Marks;
use super::suite;
use crate::card::{self, Card};
use crate::snapshot::Pin;

pub struct Gold {
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// `owner/name`, a URL or a path.
    pub repo: String,
    pub subpath: Option<String>,
    pub configuration: Option<String>,
    /// Where the code is, or why it cannot be had.
    pub source: Result<Source, String>,
    pub closeness: Closeness,
    /// The named parts of a suite that it belongs to.
    pub sets: Vec<String>,
    pub(super) marks: Marks,
    /// Where gold is a whole card, with reasons and evidence.
    pub(super) card: Option<Card>,
}

#[derive(Debug, Clone)]
pub struct Source {
    pub target: String,
    pub rev: Option<String>,
}

/// How near the source is to the code that gold rated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Closeness {
    /// The same commit, or a release whose lines agree with the card.
    Exact,
    /// Another commit, so some levels will truly differ.
    Near,
    Unknown,
}

impl Gold {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let entries = if path.is_dir() {
            card::find(path)?
                .iter()
                .map(|path| Entry::of_card(path))
                .collect::<anyhow::Result<_>>()?
        } else if card::is_named_like_a_card(path) {
            vec![Entry::of_card(path)?]
        } else {
            suite::read(path)?
        };
        ensure!(
            !entries.is_empty(),
            "{} holds no gold; name a suite, a table of levels or a folder of cards",
            path.display()
        );
        Ok(Self { entries })
    }

    pub fn keep_set(&mut self, set: &str) -> anyhow::Result<()> {
        let mut known: Vec<String> = self
            .entries
            .iter()
            .flat_map(|entry| entry.sets.clone())
            .collect();
        known.sort();
        known.dedup();
        self.entries
            .retain(|entry| entry.sets.iter().any(|own| own == set));
        let known = if known.is_empty() {
            "it has no `sets` column".to_owned()
        } else {
            format!("its sets are {}", known.join(", "))
        };
        ensure!(
            !self.entries.is_empty(),
            "the gold has no set {set:?}; {known}"
        );
        Ok(())
    }
}

impl Entry {
    fn of_card(path: &Path) -> anyhow::Result<Self> {
        let card = card::read(path)?.into_card();
        let marks = Marks::of(&card).with_context(|| {
            format!(
                "{} is incomplete, so it cannot be gold; move it away",
                path.display()
            )
        })?;
        let subject = &card.subject;
        let source = match (&subject.repo_url, &subject.pin) {
            // A card from elsewhere may not make us read a folder of this machine.
            (Some(url), Pin::Commit(commit)) if url.starts_with("https://") => Ok(Source {
                target: url.clone(),
                rev: Some(commit.clone()),
            }),
            _ => Err("its gold card names no https URL and commit".to_owned()),
        };
        Ok(Self {
            repo: subject
                .repo_url
                .clone()
                .unwrap_or_else(|| subject.name.clone()),
            subpath: subject.subpath.clone(),
            configuration: card
                .profile
                .as_ref()
                .map(|profile| profile.configuration.clone()),
            source,
            closeness: Closeness::Exact,
            sets: Vec::new(),
            marks,
            card: Some(card),
        })
    }

    /// What its audit's folder is called.
    pub fn short_name(&self) -> String {
        let name = last_part(&self.repo);
        self.subpath
            .as_ref()
            .map_or_else(|| name.to_owned(), |subpath| format!("{name}-{subpath}"))
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        let repo = without_host(&self.repo);
        let repo = if repo.starts_with(['.', '/']) {
            last_part(repo)
        } else {
            repo
        };
        self.subpath
            .as_ref()
            .map_or_else(|| repo.to_owned(), |subpath| format!("{repo}/{subpath}"))
    }
}

/// `owner/name` of a repository's URL. Anything else stays as it is.
pub(super) fn without_host(repo: &str) -> &str {
    let path = repo
        .split_once("://")
        .and_then(|(_, rest)| rest.split_once('/'))
        .map_or(repo, |(_, path)| path);
    let path = path.trim_end_matches('/');
    path.strip_suffix(".git").unwrap_or(path)
}

pub(super) fn last_part(repo: &str) -> &str {
    without_host(repo)
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(repo)
}
