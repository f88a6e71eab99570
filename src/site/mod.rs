//! A static site of many cards.
//!
//! Its pages are made from cards and the audited source, and from no other file of an audit. Cards
//! are taken a few at a time, and only a leaderboard's row of each is kept.

mod batch_rows;
mod find;
mod folder;
mod index;
mod side;

use std::path::Path;

use anyhow::bail;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::json;

use crate::card::{self, format};
use crate::redact::redact;
use crate::report::html::{CardPage, asset, headings, render};
use crate::report::{Standing, to_badge};
use crate::rubric::Rubric;
use crate::snapshot::Snapshot;
use find::Found;
use folder::SiteFolder;
use index::{Index, Row, Trouble};

/// Each holds one repository in memory.
const MAX_THREADS: usize = 4;

const ASSETS: [&str; 8] = [
    "base.css",
    "site/layout.css",
    "site/card.css",
    "site/board.css",
    "site/compare.css",
    "site/board.js",
    "site/compare.js",
    "site/icon.svg",
];

/// Gives the audited source of the card at a path, or nothing where only quotes are to be shown.
pub type SourceOf<'a> = &'a (dyn Fn(&Path) -> Option<Snapshot> + Sync);

pub struct Built {
    pub cards: usize,
    pub unreadable: Vec<anyhow::Error>,
    /// What is wrong, and kept no card from its page.
    pub warnings: Vec<String>,
}

/// What one card leaves behind once its files are written.
enum Outcome {
    Published(Box<Row>, Vec<String>),
    Unreadable(anyhow::Error),
}

pub fn build(
    dir: &Path,
    out: &Path,
    source_of: SourceOf,
    progress: ProgressBar,
) -> anyhow::Result<Built> {
    let found = find::cards(dir)?;
    let mut warnings = Vec::new();
    let mut troubles = batch_rows::without_card(dir, &found).unwrap_or_else(|error| {
        warnings.push(format!("{error:#}"));
        Vec::new()
    });
    if found.is_empty() && troubles.is_empty() {
        bail!(
            "{} holds no card; name a batch's folder, an audit's folder or a folder of cards",
            dir.display()
        );
    }
    let rubric = Rubric::built_in()?;
    let site = SiteFolder::claim(out)?;
    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?;
    progress.set_length(found.len() as u64);
    let mut rows = Vec::new();
    let mut built = Built {
        cards: 0,
        unreadable: Vec::new(),
        warnings,
    };
    // Reading a source is parallel too. Without chunks, a thread that waits for it would take up
    // further cards, and hold any number of sources at once.
    for chunk in found.chunks(threads) {
        let outcomes: Vec<_> = pool.install(|| {
            let each = |found| publish(found, &site, &rubric, source_of);
            chunk.par_iter().map(each).collect::<anyhow::Result<_>>()
        })?;
        progress.inc(chunk.len() as u64);
        for (found, outcome) in chunk.iter().zip(outcomes) {
            match outcome {
                Outcome::Published(row, warnings) => {
                    rows.push(*row);
                    built.warnings.extend(warnings);
                }
                Outcome::Unreadable(error) => {
                    troubles.push(Trouble::without_page(
                        &found.name,
                        "The card cannot be read.",
                    ));
                    built.unreadable.push(error);
                }
            }
        }
    }
    built.cards = rows.len();

    for path in ASSETS {
        site.write(path.trim_start_matches("site/"), asset(path)?)?;
    }
    let method = json!({ "rubric": rubric, "headings": headings(), "standings": Standing::ALL });
    site.write("method.html", &render("site/method.html", method)?)?;
    let index = Index::of(rows, troubles);
    site.write("compare.html", &render("site/compare.html", &index)?)?;
    site.write("index.html", &render("site/index.html", &index)?)?;
    site.remove_stale()?;
    Ok(built)
}

fn publish(
    found: &Found,
    site: &SiteFolder,
    rubric: &Rubric,
    source_of: SourceOf,
) -> anyhow::Result<Outcome> {
    #[derive(serde::Serialize)]
    struct InSite<'a> {
        page: &'a CardPage<'a>,
        slug: &'a str,
        has_json: bool,
    }

    let stated = match card::read(&found.path) {
        Ok(stated) => stated,
        Err(error) => return Ok(Outcome::Unreadable(error)),
    };
    let (card, slug) = (stated.card(), found.slug.as_str());
    let source = source_of(&found.path);
    let page = CardPage::of(card, source.as_ref(), rubric);
    // Masking a secret in the JSON would make it another card, so such a card gets no download.
    let json = format::to_json(card);
    let has_json = redact(&json) == json;
    if has_json {
        site.write_of_card(slug, "json", &json)?;
    }
    site.write_of_card(
        slug,
        "html",
        &render(
            "site/card.html",
            InSite {
                page: &page,
                slug,
                has_json,
            },
        )?,
    )?;
    site.write_of_card(slug, "js", &side::script(slug, card, &page.overview)?)?;
    site.write_of_card(slug, "svg", &to_badge(card)?)?;

    let row = Row::new(slug, page.overview, page.mismatches);
    let misstated = stated.misstatements().into_iter();
    let warnings = (misstated.map(|each| format!("{each}; the page follows the details")))
        .chain(row.faults())
        .map(|warning| format!("{}: {warning}", found.name))
        .collect();
    Ok(Outcome::Published(Box::new(row), warnings))
}
