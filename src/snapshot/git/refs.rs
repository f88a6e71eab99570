//! The branches and tags of a repository, local or remote.

use std::collections::BTreeMap;
use std::path::Path;

use git2::Oid;

use crate::snapshot::disk::{read_regular, read_small_text};

const MAX_PACKED_BYTES: u64 = 256 << 20;
const MAX_LOOSE_REFS: usize = 200_000;
const MAX_SYMBOLIC_HOPS: usize = 5;
/// Ends the name under which an annotated tag's commit is listed.
const PEELED: &str = "^{}";

#[derive(Debug, Default)]
pub struct Refs(BTreeMap<String, Oid>);

impl FromIterator<(String, Oid)> for Refs {
    fn from_iter<I: IntoIterator<Item = (String, Oid)>>(refs: I) -> Self {
        Self(refs.into_iter().collect())
    }
}

impl Refs {
    pub(super) fn read(own: &Path, common: &Path) -> Self {
        let mut refs = Self::read_packed(&common.join("packed-refs"));
        let loose = ignore::WalkBuilder::new(common.join("refs"))
            .standard_filters(false)
            .build();
        let loose = loose.take(MAX_LOOSE_REFS).flatten().filter_map(|entry| {
            let name = entry
                .path()
                .strip_prefix(common)
                .ok()?
                .to_str()?
                .replace('\\', "/");
            Some((name, entry.into_path()))
        });
        let heads =
            ["HEAD", "FETCH_HEAD", "ORIG_HEAD"].map(|name| (name.to_owned(), own.join(name)));
        let mut symbolic = Vec::new();
        for (name, path) in loose.chain(heads) {
            let text = read_small_text(&path).unwrap_or_default();
            if let Some(other) = text.strip_prefix("ref:") {
                symbolic.push((name, other.trim().to_owned()));
            } else if let Some(id) = text.split_whitespace().next().and_then(full_id) {
                refs.0.remove(&format!("{name}{PEELED}"));
                refs.0.insert(name, id);
            }
        }
        for _ in 0..MAX_SYMBOLIC_HOPS {
            for (name, other) in &symbolic {
                if let Some(&id) = refs.0.get(other) {
                    refs.0.insert(name.clone(), id);
                }
            }
        }
        refs
    }

    /// Reads git's `packed-refs`, or what [`Refs::packed`] wrote.
    pub fn read_packed(path: &Path) -> Self {
        let content = read_regular(path, MAX_PACKED_BYTES).unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        let mut previous = "";
        text.lines()
            .filter_map(|line| match line.strip_prefix('^') {
                Some(id) => Some((
                    format!("{}{PEELED}", std::mem::take(&mut previous)),
                    full_id(id)?,
                )),
                None => {
                    let (id, name) = line.split_once(' ')?;
                    previous = name;
                    Some((name.to_owned(), full_id(id)?))
                }
            })
            .collect()
    }

    pub fn packed(&self) -> String {
        self.0
            .iter()
            .map(|(name, id)| format!("{id} {name}\n"))
            .collect()
    }

    /// A reference that points at this commit.
    pub fn name_of(&self, commit: Oid) -> Option<&str> {
        let (name, _) = self.0.iter().find(|(_, id)| **id == commit)?;
        Some(name.trim_end_matches(PEELED))
    }

    /// The full name and object of a short name, by git's order of preference.
    pub fn find(&self, name: &str) -> Option<(String, Oid)> {
        let name = if name == "@" { "HEAD" } else { name };
        let prefixes = [
            "",
            "refs/",
            "refs/tags/",
            "refs/heads/",
            "refs/remotes/",
            "refs/remotes/origin/",
        ];
        let candidates = prefixes.iter().map(|prefix| format!("{prefix}{name}"));
        candidates
            .chain([format!("refs/remotes/{name}/HEAD")])
            .find_map(|full| {
                let id = self.peeled(&full)?;
                Some((full, id))
            })
    }

    /// Each tag's short name and object, which is the tag's own where it is not listed peeled.
    pub fn tags(&self) -> impl Iterator<Item = (&str, Oid)> {
        self.0
            .keys()
            .filter(|full| !full.ends_with(PEELED))
            .filter_map(|full| Some((full.strip_prefix("refs/tags/")?, self.peeled(full)?)))
    }

    fn peeled(&self, full: &str) -> Option<Oid> {
        self.0
            .get(&format!("{full}{PEELED}"))
            .or_else(|| self.0.get(full))
            .copied()
    }
}

/// The id that 40 hex digits spell.
pub fn full_id(text: &str) -> Option<Oid> {
    (text.len() == 40).then(|| text.parse().ok())?
}

/// Splits `main~2` into the name and the steps back from it.
pub fn split_rev(rev: &str) -> (&str, &str) {
    rev.split_at(rev.find(['~', '^']).unwrap_or(rev.len()))
}
