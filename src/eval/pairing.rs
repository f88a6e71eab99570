//! Finding our card for each entry of the gold.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::gold::{Entry, last_part, without_host};
use crate::budget::Spend;
use crate::card::{self, Card, JSON_FILE};
use crate::snapshot::slug;
use crate::transcript;

/// What there is to show for one entry.
#[derive(Debug, Clone)]
pub struct Attempt {
    /// The card, or why there is none.
    pub card: Result<Card, String>,
    pub effort: Option<Effort>,
}

/// What an audit's transcript says that it took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Effort {
    pub requests: f64,
    pub input_tokens: f64,
    pub uncached_input_tokens: f64,
    pub output_tokens: f64,
    pub cost_usd: f64,
    pub seconds: f64,
    /// Parts of claims that the verifier refused.
    pub refusals: f64,
}

impl Attempt {
    pub fn missing(reason: impl Into<String>) -> Self {
        Self {
            card: Err(reason.into()),
            effort: None,
        }
    }

    /// From a card's file or an audit's folder.
    pub fn read(path: &Path) -> Self {
        let card = card::read(path)
            .map(|stated| stated.into_card())
            .map_err(|error| format!("{error:#}"));
        let stored = transcript::read(&path.join(transcript::FILE))
            .ok()
            .flatten();
        let effort = stored.map(|stored| {
            let history = stored.history();
            let Spend {
                requests,
                usage,
                charged,
                ..
            } = history.spend();
            Effort {
                requests: requests as f64,
                input_tokens: usage.input as f64,
                uncached_input_tokens: usage.input.saturating_sub(usage.cached_input) as f64,
                output_tokens: usage.output as f64,
                cost_usd: charged.cost.as_f64(),
                seconds: history.running_time().as_secs_f64(),
                refusals: history.refusals() as f64,
            }
        });
        Self { card, effort }
    }
}

/// An attempt for each entry, from the cards in `folder`, and a remark on each file that was not used.
pub fn attempts_in(
    folder: &Path,
    entries: &[Entry],
) -> anyhow::Result<(Vec<Attempt>, Vec<String>)> {
    let found: Vec<(PathBuf, Attempt)> = card::find(folder)?
        .into_iter()
        .map(|path| (path.clone(), Attempt::read(&path)))
        .collect();
    let mut used = vec![false; found.len()];
    let mut attempt_for = |entry: &Entry| {
        let fits = found
            .iter()
            .enumerate()
            .filter_map(|(index, (path, attempt))| {
                Some((
                    fit(entry, entries, attempt.card.as_ref().ok()?, path)?,
                    index,
                    path,
                    attempt,
                ))
            });
        let fits: Vec<_> = fits.collect();
        fits.iter().for_each(|(_, index, ..)| used[*index] = true);
        let best = fits.iter().map(|(fit, ..)| *fit).max();
        match fits
            .iter()
            .filter(|(fit, ..)| Some(*fit) == best)
            .collect::<Vec<_>>()[..]
        {
            [] => Attempt::missing("there is no card for it"),
            [(.., attempt)] => (*attempt).clone(),
            [(_, _, one, _), (_, _, other, _), ..] => Attempt::missing(format!(
                "both {} and {} are cards of it; move one away",
                one.display(),
                other.display()
            )),
        }
    };
    let attempts = entries.iter().map(&mut attempt_for).collect();
    let unused = found
        .iter()
        .zip(used)
        .filter(|(_, used)| !used)
        .map(|((path, attempt), _)| match &attempt.card {
            Ok(_) => format!("{} is the card of no entry in the gold", path.display()),
            Err(error) => error.clone(),
        });
    Ok((attempts, unused.collect()))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// A card of a plain folder has no URL, so a name has to do where it is the name of one entry only.
    Name,
    Repository,
    RepositoryAndConfiguration,
}

fn fit(entry: &Entry, all: &[Entry], card: &Card, path: &Path) -> Option<Fit> {
    let subject = &card.subject;
    let source = entry
        .source
        .as_ref()
        .map(|source| source.target.as_str())
        .unwrap_or_default();
    let is_repository = |url: &str| {
        [&*entry.repo, source]
            .iter()
            .any(|known| without_host(known).eq_ignore_ascii_case(without_host(url)))
    };
    if subject.repo_url.as_deref().is_some_and(is_repository) {
        let is_configuration = card.profile.as_ref().map(|profile| &profile.configuration)
            == entry.configuration.as_ref();
        let fit = if is_configuration {
            Fit::RepositoryAndConfiguration
        } else {
            Fit::Repository
        };
        return (subject.subpath == entry.subpath).then_some(fit);
    }
    let name = |entry: &Entry| slug(last_part(&entry.repo));
    let is_local = entry.repo.starts_with(['.', '/']);
    let is_unique = all
        .iter()
        .filter(|other| name(other) == name(entry) && other.subpath == entry.subpath)
        .count()
        == 1;
    let file = if path.ends_with(JSON_FILE) {
        path.parent()?
    } else {
        path
    };
    let names = [
        subject.name.split('/').next().unwrap_or_default(),
        &file.file_stem()?.to_string_lossy(),
    ]
    .map(slug);
    let is_same_place =
        is_local || (subject.repo_url.is_none() && subject.subpath == entry.subpath);
    (is_unique && is_same_place && names.contains(&name(entry))).then_some(Fit::Name)
}
