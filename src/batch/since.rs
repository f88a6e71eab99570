//! Which card of an earlier batch each row starts from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::entry::Entry;
use super::holdings::Holdings;
use super::state::Store;
use super::{Row, layout};
use crate::audit::is_update;
use crate::card::{JSON_FILE, MARKDOWN_FILE};

/// What was found in the earlier batch.
pub struct Matched {
    /// Whether it is the batch that is being run.
    pub is_in_place: bool,
    /// The lines of the rows that it has no card for.
    pub new_rows: Vec<usize>,
}

/// Gives each row its card in `earlier`: the one that the row had there, or else the one of its name.
pub fn attach(rows: &mut [Row], earlier: &Path, out: &Path) -> anyhow::Result<Matched> {
    let shown = earlier.display();
    ensure!(
        earlier.is_dir(),
        "{shown} is no folder; give --since the folder of an earlier batch"
    );
    let is_in_place = earlier.canonicalize().ok() == out.canonicalize().ok();
    let records = Store::peek(earlier)?
        .map(|store| store.records())
        .transpose()?;
    let known: HashMap<String, String> = (records.into_iter().flatten())
        .filter_map(|record| {
            Some((
                record.key,
                record.report.folder.filter(|name| layout::is_safe(name))?,
            ))
        })
        .collect();
    let entries: Vec<_> = rows.iter().map(|row| Entry::of(row).ok()).collect();
    let taken: HashSet<_> = entries
        .iter()
        .flatten()
        .filter_map(|entry| known.get(&entry.key))
        .collect();

    let (mut new_rows, mut has_any) = (Vec::new(), false);
    for (row, entry) in rows.iter_mut().zip(&entries) {
        let Some(entry) = entry else { continue };
        let by_name = || Some(layout::plain_name(entry)).filter(|name| !taken.contains(name));
        let name = known.get(&entry.key).cloned().or_else(by_name);
        has_any |= name
            .as_ref()
            .is_some_and(|name| earlier.join(name).exists());
        row.since = name.and_then(|name| card_named(earlier, &name, is_in_place));
        has_any |= row.since.is_some();
        new_rows.extend(row.since.is_none().then_some(row.line));
    }
    // A mistyped folder would otherwise be paid for with a full audit of every row.
    ensure!(
        has_any,
        "{shown} has a card for none of the rows; name the earlier batch's folder, or leave out --since"
    );
    Ok(Matched {
        is_in_place,
        new_rows,
    })
}

fn card_named(earlier: &Path, name: &str, is_in_place: bool) -> Option<PathBuf> {
    let folder = earlier.join(name);
    if is_in_place
        && let Ok(Holdings {
            header: Some(header),
            finished,
            edited,
            ..
        }) = Holdings::of(&folder)
    {
        // An unfinished audit goes on as what it is: an update, whose card may be gone for now, or a full one.
        return (finished || edited || is_update(&header.identity.recipe)).then_some(folder);
    }
    let has_card = [JSON_FILE, MARKDOWN_FILE]
        .iter()
        .any(|file| folder.join(file).is_file());
    let mut files = ["json", "md"]
        .into_iter()
        .map(|extension| earlier.join(format!("{name}.{extension}")));
    has_card
        .then_some(folder)
        .or_else(|| files.find(|file| file.is_file()))
}
