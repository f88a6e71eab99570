//! Putting in the store all that the workers need of a run: its settings, its rows, and what they may go on from.

use std::collections::{HashMap, HashSet};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::task::block_in_place;

use super::collect;
use super::journal::{self, Journal};
use super::ledger::{self, Ledger};
use super::run::{self, Manifest, ROWS_A_PAGE, Rival, Task};
use super::shared::Shared;
use crate::batch::Row;
use crate::batch::entry::Entry;
use crate::batch::plan::Step;
use crate::batch::roster::Roster;
use crate::batch::state::Record;
use crate::transcript::Recipe;

const UPLOADS_AT_A_TIME: usize = 16;
/// Beyond these, rows that come to one commit still get one card, but any of them may be the one.
const MOST_RIVALS: usize = 8;

/// A row that is to be handed out.
pub struct Need {
    pub place: usize,
    pub entry: Entry,
    pub step: Step,
}

/// `names` has the name of each row's repository, by its place in the roster.
pub async fn upload(
    part: &Shared,
    manifest: &Manifest,
    needs: &[Need],
    names: &[Option<String>],
    roster: &Roster<'_>,
) -> anyhow::Result<()> {
    part.make_private()?;
    part.put(run::MANIFEST, manifest).await?;
    part.put(ledger::NAME, &Ledger::default()).await?;

    let tasks = tasks(needs, roster.records(), manifest.options.update_pins);
    let pages = stream::iter(tasks.chunks(ROWS_A_PAGE).enumerate()).map(Ok);
    let put_page = |(page, tasks)| async move { part.put(&run::page(page), &tasks).await };
    pages
        .try_for_each_concurrent(UPLOADS_AT_A_TIME, put_page)
        .await?;

    let bequeath = |(row, need): (usize, &Need)| {
        let folder = roster.records()[need.place]
            .report
            .path_in(roster.dir)
            .unwrap_or_default();
        let recipe = Recipe {
            configuration: need.entry.configuration.clone(),
            ..manifest.recipe.clone()
        };
        let transcripts =
            block_in_place(|| collect::inheritance(&folder, &recipe, need.step != Step::Done));
        async move {
            match transcripts.is_empty() {
                true => Ok(()),
                false => {
                    Journal::new(part, row)?
                        .append(journal::Entry::Inherited(transcripts))
                        .await
                }
            }
        }
    };
    let rows = stream::iter(needs.iter().enumerate()).map(Ok);
    rows.try_for_each_concurrent(UPLOADS_AT_A_TIME, bequeath)
        .await?;

    // A row keeps its job. Only one with the name of a row that is handed out could be asked for it.
    let mut counts = HashMap::<_, usize>::new();
    names
        .iter()
        .for_each(|name| *counts.entry(name).or_default() += 1);
    let wanted: HashSet<_> = needs
        .iter()
        .map(|need| &names[need.place])
        .filter(|name| counts[name] > 1)
        .collect();
    let owners = (roster.records().iter().zip(names)).filter(|(_, name)| wanted.contains(name));
    let owners =
        owners.filter_map(|(record, _)| Some(Ok((run::job(record.job.as_ref()?), &record.key))));
    let own = |(job, key): (String, _)| async move { part.create(&job, key).await.map(drop) };
    stream::iter(owners)
        .try_for_each_concurrent(UPLOADS_AT_A_TIME, own)
        .await
}

fn tasks(needs: &[Need], records: &[Record], update_pins: bool) -> Vec<Task> {
    let mut families = HashMap::<_, Vec<Rival>>::new();
    let task = |Need { place, entry, step }: &Need| {
        let record = records[*place].clone();
        let family = (
            entry.target.key(),
            entry.options.subpath.clone(),
            entry.configuration.clone(),
        );
        let family = families.entry(family).or_default();
        let rivals = family.clone();
        if family.len() < MOST_RIVALS {
            family.push(Rival {
                key: entry.key.clone(),
                rev: entry.options.rev.clone(),
                pin: record.report.pin.clone().filter(|_| !update_pins),
            });
        }
        let row = Row {
            target: entry.target.location(),
            rev: entry.options.rev.clone(),
            subpath: entry.options.subpath.clone(),
            configuration: entry.configuration.clone(),
            name: entry.name.clone(),
            ..Row::default()
        };
        Task {
            row,
            record,
            step: *step,
            rivals,
        }
    };
    needs.iter().map(task).collect()
}
