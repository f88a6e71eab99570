//! Remote repositories, by way of a cache of bare copies.

mod cache;
mod credentials;
mod fetch;
mod patience;

use git2::Oid;

pub use cache::Cache;

use self::cache::Shelf;
use self::fetch::{Connection, Wanted};
use super::SnapshotError;
use super::address::Address;
use super::git::{Objects, Refs, full_id, split_rev};
use super::revision::{Revision, clean_subpath};

/// The commit that `rev` stands for, fetched unless the cache has it.
pub fn revision(
    cache: &Cache,
    address: &Address,
    rev: Option<&str>,
) -> Result<Revision, SnapshotError> {
    let shelf = cache.lock(address)?;
    let pinned = rev
        .or_else(|| address.link.as_deref()?.split('/').next())
        .filter(|rev| full_id(rev).is_some());
    let saved = shelf.refs();
    let (refs, (objects, commit)) = match pinned.and_then(|rev| shelf.find(&saved, rev)) {
        Some(found) => (saved, found),
        None => {
            let refs = list(&shelf, address, rev)?;
            let found = obtain(&shelf, address, &refs, wanted_rev(address, &refs, rev))?;
            cache.evict(&shelf, found.0.path());
            (refs, found)
        }
    };
    let folder = split_link(address, &refs)
        .1
        .map(clean_subpath)
        .transpose()?
        .flatten();
    Ok(Revision {
        objects,
        refs,
        commit,
        folder,
        origin: Some(address.clone()),
        _lock: Some(shelf.into_lock()),
    })
}

/// The commit that `rev` stands for. Only an abbreviated id, or a step back such as `~1`, takes a fetch.
pub fn commit(cache: &Cache, address: &Address, rev: Option<&str>) -> Result<Oid, SnapshotError> {
    if let Some(id) = rev.and_then(full_id) {
        return Ok(id);
    }
    let refs = list(&cache.lock(address)?, address, rev)?;
    let wanted = wanted_rev(address, &refs, rev);
    match full_id(wanted).or_else(|| Some(refs.find(wanted)?.1)) {
        Some(id) => Ok(id),
        None => Ok(revision(cache, address, rev)?.commit),
    }
}

/// Asks the server for its branches and tags.
fn list(shelf: &Shelf, address: &Address, rev: Option<&str>) -> Result<Refs, SnapshotError> {
    // A busy project has a hundred thousand references for its pull requests.
    let is_asked_for = |name: &str| {
        let short = name.strip_prefix("refs/").unwrap_or(name);
        rev.iter()
            .chain(&address.link.as_deref())
            .any(|asked| asked.contains(short))
    };
    let is_useful = |name: &str| {
        name == "HEAD"
            || name.starts_with("refs/heads/")
            || name.starts_with("refs/tags/")
            || is_asked_for(name)
    };
    let staging = shelf.stage()?;
    match Connection::new(address, staging.path())?.list() {
        Ok(listed) => {
            let refs = listed
                .into_iter()
                .filter(|(name, _)| is_useful(name))
                .collect();
            shelf.save_refs(&refs)?;
            Ok(refs)
        }
        // What the cache has may be out of date, so using it is the user's choice.
        Err(SnapshotError::Fetch { url, mut problem }) => {
            let saved = shelf.refs();
            if let Some((_, commit)) = shelf.find(&saved, wanted_rev(address, &saved, rev)) {
                problem += &format!("; or read the copy fetched earlier, with --rev {commit}");
            }
            Err(SnapshotError::Fetch { url, problem })
        }
        Err(other) => Err(other),
    }
}

fn obtain(
    shelf: &Shelf,
    address: &Address,
    refs: &Refs,
    rev: &str,
) -> Result<(Objects, Oid), SnapshotError> {
    if let Some(found) = shelf.find(refs, rev) {
        return Ok(found);
    }
    let unknown = || match rev {
        "HEAD" => SnapshotError::NoCommit(address.to_string()),
        _ => SnapshotError::UnknownRev {
            target: address.url().into(),
            rev: rev.into(),
        },
    };
    let (name, steps) = split_rev(rev);
    let named = refs.find(name);
    if named.is_none() && !could_be_id(name) {
        return Err(unknown());
    }
    let id = full_id(name)
        .or(named.as_ref().map(|(_, id)| *id))
        .filter(|_| steps.is_empty());
    let tip = id.and_then(|id| refs.name_of(id));
    // Servers may refuse a shallow fetch, or a commit asked for by id, and a branch may have just moved.
    let attempts = [
        tip.map(Wanted::Tip),
        id.map(Wanted::Commit),
        Some(Wanted::History(named.as_ref().map(|(full, _)| &**full))),
    ];
    for wanted in attempts.into_iter().flatten() {
        let staging = shelf.stage()?;
        if Connection::new(address, staging.path())?.fetch(wanted)? {
            let name = match (wanted, id) {
                (Wanted::History(_), _) | (_, None) => "history".to_owned(),
                (_, Some(id)) => id.to_string(),
            };
            shelf.keep(staging, &name)?;
            if let Some(found) = shelf.find(refs, rev) {
                return Ok(found);
            }
        }
    }
    Err(unknown())
}

fn could_be_id(name: &str) -> bool {
    (4..=40).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn wanted_rev<'a>(address: &'a Address, refs: &Refs, rev: Option<&'a str>) -> &'a str {
    rev.or(split_link(address, refs).0).unwrap_or("HEAD")
}

/// The revision and the folder of a link. A branch's name may have slashes in it.
fn split_link<'a>(address: &'a Address, refs: &Refs) -> (Option<&'a str>, Option<&'a str>) {
    let Some(link) = address.link.as_deref() else {
        return (None, None);
    };
    let splits = link
        .match_indices('/')
        .map(|(at, _)| (&link[..at], Some(&link[at + 1..])))
        .chain([(link, None)]);
    let known = splits.clone().find(|(rev, _)| refs.find(rev).is_some());
    let guessed = || splits.clone().next().filter(|_| !link.starts_with("refs/"));
    let (rev, folder) = known.or_else(guessed).unwrap_or((link, None));
    (Some(rev), folder)
}
