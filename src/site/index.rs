//! The leaderboard: its order, its filters, and what needs a hand.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use minijinja::Value;
use minijinja::value::Serde;
use serde::Serialize;

use crate::report::Standing;
use crate::report::html::{Heading, Overview, headings};
use crate::rubric::CapId;
use crate::score::Band;
use crate::text::counted;

#[derive(Serialize)]
pub struct Index {
    projects: usize,
    ranked: Value,
    unranked: Value,
    /// Slug and label of every card, for the compare page, in the ranking's order.
    choices: Vec<(String, String)>,
    headings: [Heading; 10],
    bands: [(Band, f64, usize); 4],
    categories: BTreeSet<String>,
    caps: BTreeSet<CapId>,
    standings: Vec<(Standing, usize)>,
    troubles: Vec<Trouble>,
}

#[derive(Serialize)]
pub struct Row {
    slug: String,
    /// Equal totals share a rank, and an incomplete audit has none.
    rank: Option<usize>,
    overview: Overview,
    caps: BTreeSet<CapId>,
    #[serde(skip)]
    mismatches: usize,
}

#[derive(Serialize)]
pub struct Trouble {
    name: String,
    slug: Option<String>,
    what: String,
}

impl Row {
    pub fn new(slug: &str, overview: Overview, mismatches: usize) -> Self {
        Self {
            slug: slug.to_owned(),
            rank: None,
            caps: overview
                .cells
                .iter()
                .filter_map(|cell| cell.rated.as_ref()?.cap)
                .collect(),
            overview,
            mismatches,
        }
    }

    /// Reasons to doubt what the card states.
    pub fn faults(&self) -> impl Iterator<Item = String> + use<> {
        let standing = self.overview.standing;
        let signature =
            (standing == Standing::BrokenSignature).then(|| standing.meaning().to_owned());
        let citations = (self.mismatches > 0).then(|| {
            let subject = counted(self.mismatches, "citation does", "citations do");
            format!("{subject} not match the audited source.")
        });
        signature.into_iter().chain(citations)
    }

    fn troubles(&self) -> impl Iterator<Item = Trouble> {
        let unfinished = self
            .overview
            .unfinished
            .iter()
            .map(|reason| format!("Incomplete: {reason}"));
        unfinished.chain(self.faults()).map(|what| Trouble {
            name: self.overview.full_name(),
            slug: Some(self.slug.clone()),
            what,
        })
    }
}

impl Trouble {
    pub fn without_page(name: &str, what: &str) -> Self {
        Self {
            name: name.to_owned(),
            slug: None,
            what: what.to_owned(),
        }
    }
}

impl Index {
    pub fn of(mut rows: Vec<Row>, mut troubles: Vec<Trouble>) -> Self {
        rows.sort_by_cached_key(|row| {
            (
                Reverse(row.overview.total),
                row.overview.name.to_lowercase(),
            )
        });
        let mut ranks = BTreeMap::new();
        let mut standings = BTreeMap::new();
        for (position, row) in (1..).zip(&mut rows) {
            row.rank = row
                .overview
                .total
                .map(|total| *ranks.entry(total).or_insert(position));
            *standings.entry(row.overview.standing).or_default() += 1;
        }
        troubles.extend(rows.iter().flat_map(Row::troubles));
        let count_in = |band| {
            rows.iter()
                .filter(|row| row.overview.band == Some(band))
                .count()
        };
        Self {
            headings: headings(),
            bands: Band::ALL.map(|band| (band, band.floor().as_f64(), count_in(band))),
            categories: rows
                .iter()
                .filter_map(|row| row.overview.category.clone())
                .collect(),
            caps: rows.iter().flat_map(|row| &row.caps).copied().collect(),
            standings: standings.into_iter().collect(),
            troubles,
            projects: rows.len(),
            choices: rows
                .iter()
                .map(|row| (row.slug.clone(), row.overview.full_name()))
                .collect(),
            unranked: one_at_a_time(rows.extract_if(.., |row| row.rank.is_none()).collect()),
            ranked: one_at_a_time(rows),
        }
    }
}

/// A row as a template's value is many times its own size, so each is converted only when drawn.
fn one_at_a_time(rows: Vec<Row>) -> Value {
    Value::make_object_iterable(rows, |rows| {
        Box::new(rows.iter().map(|row| Serde(row).into()))
    })
}
