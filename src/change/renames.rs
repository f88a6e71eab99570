//! Which file of the old snapshot became which of the new.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::Role;

/// As in git, a file is renamed if this share of its lines is in the new one.
const LEAST_PERCENT_SHARED: usize = 50;
/// A line that so many new files have says nothing, and comparing by it would take quadratic time.
const COMMON_LINE: usize = 64;

type Pair<'s> = (Option<&'s SourceFile>, Option<&'s SourceFile>);

/// Every file that was altered, renamed, removed or added.
pub fn pairs<'s>(old: &'s Snapshot, new: &'s Snapshot) -> Vec<Pair<'s>> {
    let (mut pairs, mut removed) = (Vec::new(), Vec::new());
    for file in old.files() {
        match new.file(file.path()) {
            Some(now) if now.text(View::Raw) == file.text(View::Raw) => {}
            Some(now) => pairs.push((Some(file), Some(now))),
            None => removed.push(file),
        }
    }
    let added: Vec<_> = (new.files().iter())
        .filter(|file| old.file(file.path()).is_none())
        .collect();

    let (mut sources, mut destinations) = (HashSet::new(), HashSet::new());
    for (before, after) in likely_renames(&removed, &added) {
        // Code that moves into the tests no longer ships, and the reverse is new code.
        let keeps_role =
            Role::in_snapshot(old, before.path()) == Role::in_snapshot(new, after.path());
        if keeps_role && !sources.contains(before.path()) && destinations.insert(after.path()) {
            sources.insert(before.path());
            pairs.push((Some(before), Some(after)));
        }
    }
    let removed = removed
        .into_iter()
        .filter(|file| !sources.contains(file.path()));
    let added = added
        .into_iter()
        .filter(|file| !destinations.contains(file.path()));
    pairs.extend(removed.map(|file| (Some(file), None)));
    pairs.extend(added.map(|file| (None, Some(file))));
    pairs
}

/// The most alike first, and among equals those whose paths end alike.
fn likely_renames<'s>(
    removed: &[&'s SourceFile],
    added: &[&'s SourceFile],
) -> Vec<(&'s SourceFile, &'s SourceFile)> {
    if removed.is_empty() {
        return Vec::new();
    }
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, file) in added.iter().enumerate() {
        for line in distinct_lines(file) {
            holders.entry(line).or_default().push(index);
        }
    }
    holders.retain(|_, files| files.len() <= COMMON_LINE);
    let mut sizes = vec![0_usize; added.len()];
    holders
        .values()
        .flatten()
        .for_each(|index| sizes[*index] += 1);
    let everywhere: HashSet<&str> = (added.iter().flat_map(|file| distinct_lines(file)))
        .filter(|line| !holders.contains_key(line))
        .collect();

    let mut likely = Vec::new();
    for before in removed {
        let lines = &distinct_lines(before) - &everywhere;
        let mut shared: HashMap<usize, usize> = HashMap::new();
        for index in lines.iter().filter_map(|line| holders.get(line)).flatten() {
            *shared.entry(*index).or_default() += 1;
        }
        for (index, count) in shared {
            let percent = 100 * count / lines.len().max(sizes[index]);
            if percent >= LEAST_PERCENT_SHARED {
                likely.push((percent, *before, added[index]));
            }
        }
    }
    likely.sort_by_cached_key(|&(percent, before, after)| {
        let ends = before.path().bytes().rev().zip(after.path().bytes().rev());
        let alike = ends.take_while(|(one, other)| one == other).count();
        (Reverse((percent, alike)), before.path(), after.path())
    });
    likely
        .into_iter()
        .map(|(_, before, after)| (before, after))
        .collect()
}

fn distinct_lines(file: &SourceFile) -> HashSet<&str> {
    let lines = file.text(View::Raw).lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).collect()
}
