//! The card that `--since` names, and the code that it rated.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde_json::json;

use super::folder::EARLIER;
use super::source_for;
use crate::card::format::to_json;
use crate::card::{self, Card, JSON_FILE, MARKDOWN_FILE};
use crate::rubric::Rubric;
use crate::since::{Trail, revision_in_words};
use crate::snapshot::{Snapshot, Subject, Target};
use crate::text::{digest, one_line};
use crate::transcript::{self, Recipe};

const UPDATE_OF: &str = "update_of";

pub struct Earlier {
    card: Card,
    /// Where it was read from.
    path: PathBuf,
    /// Whether it is the card of the very folder that the update goes to.
    pub is_in_out: bool,
}

/// What an update starts from.
pub struct Basis {
    pub card: Card,
    pub source: Option<Arc<Snapshot>>,
}

impl Earlier {
    /// An update that is made in its card's own folder takes that card's place. Until it is
    /// finished, the path goes on meaning the card that it displaced, so the same command resumes.
    pub fn find(named: &Path, out: &Path) -> anyhow::Result<Self> {
        let folder = audit_folder(named).canonicalize().ok();
        let is_in_out = folder.is_some() && folder == out.canonicalize().ok();
        if is_in_out && let Some(wanted) = basis_of_unfinished(out)? {
            return displaced(out, &wanted).with_context(|| {
                format!(
                    "{} holds an unfinished update, and the card that it started from is no longer in {EARLIER}/; \
                     name a copy of that card with --since",
                    out.display()
                )
            });
        }
        Ok(Self {
            card: card::read(named)?.into_card(),
            path: named.to_owned(),
            is_in_out,
        })
    }

    /// Makes the card part of what decides the answers, so that an update shares them with no other audit.
    pub(super) fn mark(&self, recipe: Recipe) -> Recipe {
        let analyst = json!({ UPDATE_OF: card_digest(&self.card), "by": recipe.analyst });
        Recipe { analyst, ..recipe }
    }

    /// Whether an audit with the `stored` recipe is what `recipe` and this card ask for.
    pub fn is_met_by(&self, stored: &Recipe, recipe: &Recipe) -> bool {
        let is_the_card = self.is_in_out && self.mismatch(recipe).is_ok_and(|why| why.is_none());
        is_the_card || *stored == self.mark(recipe.clone())
    }

    /// Whether the folder's own card needs no update, since it is whole and of this very code.
    pub(super) fn is_current(&self, now: &Subject, recipe: &Recipe) -> anyhow::Result<bool> {
        let then = &self.card.subject;
        Ok((&then.pin, &then.subpath) == (&now.pin, &now.subpath)
            && self.card.incomplete_reason().is_none()
            && self.mismatch(recipe)?.is_none())
    }

    /// Why no rating of the card can be carried over, whatever the code.
    fn mismatch(&self, recipe: &Recipe) -> anyhow::Result<Option<&'static str>> {
        let rubric = match &self.card.provenance.rubric_digest {
            Some(digest) => digest.clone(),
            None => Rubric::built_in()?.digest(),
        };
        Ok(match (&self.card.profile, &recipe.configuration) {
            _ if rubric != recipe.rubric_digest => Some("was made with another rubric"),
            (None, _) => Some("stopped before it had rated anything"),
            (Some(profile), Some(asked)) if one_line(&profile.configuration) != *asked => {
                Some("is of another configuration")
            }
            _ => None,
        })
    }

    /// `None` where the audit must be a full one. The warnings say why.
    pub(super) fn into_basis(
        self,
        target: &Target,
        new: &Arc<Snapshot>,
        recipe: &Recipe,
        warnings: &mut Vec<String>,
    ) -> anyhow::Result<Option<Basis>> {
        let (then, now) = (&self.card.subject, new.subject());
        let folder = |subject: &Subject| {
            subject
                .subpath
                .clone()
                .unwrap_or_else(|| "the whole repository".to_owned())
        };
        ensure!(
            then.subpath == now.subpath,
            "the earlier card is of {}, and this audit of {}; give the same --subpath, or leave out --since",
            folder(then),
            folder(now)
        );
        let in_full = |why: &str| format!("the earlier card {why}, so this is a full audit");
        if let Some(why) = self.mismatch(recipe)? {
            warnings.push(in_full(why));
            return Ok(None);
        }
        let source = match then.pin == now.pin {
            true => Some(Arc::clone(new)),
            false => source_of_card(&self.path, then, Some(target)).map(Arc::new),
        };
        if source.is_none() {
            let lost = format!("the code at {} cannot be had", revision_in_words(&then.pin));
            if !Trail::new(&self.card, None, new).leads_somewhere() {
                warnings.push(in_full(&format!(
                    "has too few quotes that are in this code, and {lost}"
                )));
                return Ok(None);
            }
            warnings.push(format!(
                "{lost}, so citations are followed by their quotes alone, and new code goes unnoticed unless a \
                 recorded search finds it; fetch the history, or leave out --since"
            ));
        }
        Ok(Some(Basis {
            card: self.card,
            source,
        }))
    }
}

/// The code that the card at `path` rated: from `repo`, or else from where its audit read it.
pub fn source_of_card(path: &Path, subject: &Subject, repo: Option<&Target>) -> Option<Snapshot> {
    let from = |repo| {
        source_for(audit_folder(path), subject, repo)
            .inspect_err(|error| tracing::info!("{error:#}"))
            .ok()
    };
    repo.and_then(|repo| from(Some(repo)))
        .or_else(|| from(None))
}

/// Where the audit that wrote the card at `path` read its code.
pub fn target_of_card(path: &Path) -> Option<Target> {
    let stored = transcript::read(&audit_folder(path).join(transcript::FILE)).ok()??;
    Target::parse(&stored.header.origin.target).ok()
}

pub fn is_update(recipe: &Recipe) -> bool {
    recipe.analyst.get(UPDATE_OF).is_some()
}

/// The folder, where `path` is one of an audit's two cards. Any other path is left as it is.
fn audit_folder(path: &Path) -> &Path {
    match path
        .parent()
        .filter(|_| path.ends_with(JSON_FILE) || path.ends_with(MARKDOWN_FILE))
    {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(path),
    }
}

fn card_digest(card: &Card) -> String {
    digest([to_json(card)])
}

/// The digest of the card that the update in `out` started from, unless it has written a complete one.
fn basis_of_unfinished(out: &Path) -> anyhow::Result<Option<String>> {
    let Some(stored) = transcript::read(&out.join(transcript::FILE))? else {
        return Ok(None);
    };
    // A kill can come between the record of a card and its files. One that is there and cannot be read is a person's.
    let is_finished = [JSON_FILE, MARKDOWN_FILE]
        .map(|name| out.join(name))
        .iter()
        .all(|file| {
            file.exists()
                && card::read(file)
                    .map_or(true, |stated| stated.card().incomplete_reason().is_none())
        });
    let basis = stored.header.identity.recipe.analyst.get(UPDATE_OF);
    Ok(basis
        .and_then(|digest| digest.as_str())
        .filter(|_| !is_finished)
        .map(str::to_owned))
}

fn displaced(out: &Path, wanted: &str) -> Option<Earlier> {
    let shelves = fs::read_dir(out.join(EARLIER)).ok()?.flatten();
    let mut files =
        shelves.flat_map(|shelf| [JSON_FILE, MARKDOWN_FILE].map(|name| shelf.path().join(name)));
    files.find_map(|path| {
        let card = card::read(&path).ok()?.into_card();
        (card_digest(&card) == wanted).then_some(Earlier {
            card,
            path,
            is_in_out: false,
        })
    })
}
