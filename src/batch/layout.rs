//! Which folder each row gets.
//!
//! A row gets its plain name if nothing else could want it, and otherwise that name with a digest of
//! the row. Neither depends on the order of the list, and a row that has a folder keeps it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::entry::Entry;
use super::holdings::Holdings;
use crate::snapshot::slug;

const DIGEST_LENGTH: usize = 8;

/// A folder's name for each entry. `known` has those that earlier runs gave, by the entry's key.
pub fn assign(dir: &Path, entries: &[&Entry], known: &HashMap<String, String>) -> Vec<String> {
    let kept = |entry: &Entry| known.get(&entry.key).filter(|name| is_safe(name));
    let mut taken: HashSet<String> = entries
        .iter()
        .filter_map(|entry| kept(entry).cloned())
        .collect();
    let mut names: Vec<_> = entries
        .iter()
        .map(|entry| kept(entry).cloned().unwrap_or_default())
        .collect();

    let mut newcomers: Vec<_> = entries
        .iter()
        .zip(&mut names)
        .filter(|(_, name)| name.is_empty())
        .collect();
    newcomers.sort_by_key(|(entry, _)| &entry.key);
    let mut claims = HashMap::<_, Vec<_>>::new();
    for (entry, _) in &newcomers {
        claims
            .entry(plain_name(entry))
            .or_default()
            .push(precedence(entry));
    }
    for (entry, name) in newcomers {
        let plain = plain_name(entry);
        let rivals = claims
            .get(&plain)
            .into_iter()
            .flatten()
            .filter(|claim| **claim >= precedence(entry));
        let is_first_claim = rivals.take(2).count() == 1;
        let marked = |length| format!("{plain}-{:.length$}", entry.key);
        let may_have_plain = is_safe(&plain)
            && !taken.contains(&plain)
            && !dir.join(marked(DIGEST_LENGTH)).exists()
            && may_move_in(&dir.join(&plain), entry, is_first_claim);
        let is_free = |name: &String| !taken.contains(name) && !claims.contains_key(name);
        *name = match may_have_plain {
            true => plain.clone(),
            false => (DIGEST_LENGTH..entry.key.len())
                .map(marked)
                .find(is_free)
                .unwrap_or_else(|| marked(entry.key.len())),
        };
        taken.insert(name.clone());
    }
    names
}

pub fn plain_name(entry: &Entry) -> String {
    entry
        .name
        .as_deref()
        .map_or_else(|| entry.default_name(), slug)
}

/// A name that was asked for comes first, and then a repository as it is by default.
fn precedence(entry: &Entry) -> (bool, bool) {
    (
        entry.name.is_some(),
        entry.options.rev.is_none() && entry.configuration.is_none(),
    )
}

/// One step down from the batch's folder on every system, and not where the site goes.
pub fn is_safe(name: &str) -> bool {
    let is_device = matches!(
        name.trim_end_matches(|c: char| c.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    let is_slug = name
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    is_slug && !name.is_empty() && !is_device && name != "site"
}

/// A row finds its own audit again without the state, and inherits that of the row it was changed from.
fn may_move_in(folder: &Path, entry: &Entry, is_first_claim: bool) -> bool {
    let Ok(metadata) = folder.symlink_metadata() else {
        return is_first_claim;
    };
    metadata.is_dir()
        && match Holdings::of(folder) {
            Ok(Holdings {
                header: Some(header),
                edited,
                ..
            }) => {
                entry.asked_for(&header)
                    || (is_first_claim && !edited && entry.has_place_of(&header))
            }
            _ => {
                is_first_claim
                    && folder.read_dir().is_ok_and(|mut files| {
                        files.all(|file| file.is_ok_and(|file| file.file_name() == ".gitignore"))
                    })
            }
        }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::batch::{Row, entry};

    fn folders(rows: &[Row], known: &HashMap<String, String>) -> HashMap<String, String> {
        let dir = tempfile::tempdir().unwrap();
        let checked = entry::check(rows);
        let entries: Vec<_> = checked
            .iter()
            .filter_map(|row| row.entry.as_ref())
            .collect();
        let keys = entries.iter().map(|entry| entry.key.clone());
        keys.zip(assign(dir.path(), &entries, known)).collect()
    }

    fn rows() -> impl Strategy<Value = Vec<Row>> {
        let name = proptest::option::of(r"(\.\./|/|)(a|A|a-b|site|nul|summary\.csv|\.\.|\PC{1,3})");
        let rows = proptest::collection::btree_map(
            ("(a|b|a-b)/(a|b|a_b|site)", proptest::option::of("v[12]")),
            name,
            1..12,
        );
        rows.prop_map(|rows| {
            let row = |((target, rev), name)| Row {
                target: format!("https://example.com/{target}"),
                rev,
                name,
                ..Row::default()
            };
            rows.into_iter().map(row).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn folders_are_safe_distinct_and_steady(mut rows in rows(), more in rows()) {
            let first = folders(&rows, &HashMap::new());
            rows.reverse();
            prop_assert_eq!(&folders(&rows, &HashMap::new()), &first);

            let grown = folders(&[more, rows].concat(), &first);
            prop_assert!(first.iter().all(|(key, folder)| grown[key] == *folder));
            prop_assert!(grown.values().all(|folder| is_safe(folder)), "{grown:?}");
            prop_assert_eq!(grown.values().collect::<HashSet<_>>().len(), grown.len());
        }
    }
}
