//! Structural absence earns full marks for what is not there, so it has the strictest proof.

use std::collections::HashSet;

use super::checker::Checker;
use super::citation::shown_quote;
use super::remarks::some_of;
use crate::card::{Evidence, RecordedSearch};
use crate::search::{Query, rated_root};
use crate::snapshot::{Snapshot, SourceFile, Unread, UnreadReason, View};
use crate::source::{Content, Role, file_name};
use crate::text::{clipped, counted};

impl<'s> Checker<'s> {
    /// Why evidence that holds does not prove an absence. It is empty if it does.
    pub fn absence_faults(&self, evidence: &[Evidence]) -> Vec<String> {
        let unexplained = searches(evidence).filter_map(|search| self.unexplained_hits(search));
        (self.coverage_fault(evidence).into_iter())
            .chain(unexplained)
            .chain(self.unread_fault())
            .collect()
    }

    /// Gives a search that is too narrow the scope of all that is rated, where that finds nothing
    /// more, and says whether it did. It spares the claimant a round trip.
    pub fn widen_a_search(&self, evidence: &mut [Evidence]) -> bool {
        if self.coverage_fault(evidence).is_none() {
            return false;
        }
        // Widening only some would pass off a search for something else as the proof.
        let wide: Option<Vec<RecordedSearch>> = searches(evidence)
            .map(|search| {
                let wide = RecordedSearch {
                    scope: vec![rated_root(self.snapshot)],
                    ..search.clone()
                };
                let hits = self.rerun(&wide, View::Redacted).ok()?.count();
                let is_wider = search.scope.iter().all(|path| self.snapshot.is_rated(path));
                (is_wider && hits == search.hits && self.left_out(&wide).is_empty()).then_some(wide)
            })
            .collect();
        let Some(wide) = wide.filter(|wide| !wide.is_empty()) else {
            return false;
        };
        let narrow = evidence
            .iter_mut()
            .filter(|each| matches!(each, Evidence::Search(_)));
        for (narrow, wide) in narrow.zip(wide) {
            *narrow = Evidence::Search(wide);
        }
        true
    }

    fn coverage_fault(&self, evidence: &[Evidence]) -> Option<String> {
        let widest = searches(evidence)
            .map(|search| self.left_out(search))
            .min_by_key(Vec::len);
        match widest {
            None => Some(
                "SA rests on a search over all the rated code, and there is no search".to_owned(),
            ),
            Some(left_out) if left_out.is_empty() => None,
            Some(left_out) => Some(format!(
                "SA rests on one search over all the shipped code, with no paths or globs that narrow it; the widest leaves out {}",
                some_of(&left_out)
            )),
        }
    }

    /// The shipped code that a search does not look at.
    fn left_out(&self, search: &RecordedSearch) -> Vec<&'s str> {
        let searched = Query::parse(&search.command)
            .and_then(|query| query.files(self.snapshot, &search.scope));
        let searched: HashSet<&str> = (searched.unwrap_or_default().into_iter())
            .map(SourceFile::path)
            .collect();
        (self.snapshot.rated_files())
            .filter(|file| !searched.contains(file.path()) && is_code(file))
            .map(SourceFile::path)
            .filter(|path| Role::in_snapshot(self.snapshot, path) == Role::Shipped)
            .collect()
    }

    fn unexplained_hits(&self, search: &RecordedSearch) -> Option<String> {
        let seen = search.hits_after_redaction.unwrap_or(search.hits);
        if seen == 0 || search.note.is_some() {
            return None;
        }
        let matches = self.rerun(search, View::Redacted).ok()?;
        let first_hits: String = (matches.files.iter())
            .flat_map(|found| {
                found
                    .shown()
                    .map(|(number, line)| (found.file.path(), number, line))
            })
            .take(5)
            .map(|(path, number, line)| {
                format!("\n  {path}:{number}| {}", clipped(line.trim(), 160))
            })
            .collect();
        Some(format!(
            "the search {} has {} and no note that says why the risk is absent all the same:{first_hits}",
            shown_quote(&search.command),
            counted(seen as usize, "hit", "hits"),
        ))
    }

    fn unread_fault(&self) -> Option<String> {
        let hiding: Vec<String> = (self.snapshot.unread().iter())
            .filter(|entry| {
                self.snapshot.is_rated(&entry.path) && could_be_source(self.snapshot, entry)
            })
            .map(|entry| format!("{} ({})", entry.path, entry.reason))
            .collect();
        (!hiding.is_empty()).then(|| {
            format!(
                "no search can show an absence here, since {} could be source or configuration, and could not be read. Give levels in place of SA: inferred L2 wherever you found no such risk",
                some_of(&hiding)
            )
        })
    }
}

/// Whether an entry that was not read stands in the way of SA.
pub fn could_be_source(snapshot: &Snapshot, entry: &Unread) -> bool {
    let ships = |path: &str| Role::in_snapshot(snapshot, path) == Role::Shipped;
    match (entry.reason, Content::of(&entry.path)) {
        (UnreadReason::Dependencies | UnreadReason::OwnOutput | UnreadReason::ToolCache, _) => {
            false
        }
        (UnreadReason::Submodule, _) => ships(&format!("{}/main.c", entry.path)),
        (_, Content::Data | Content::Prose) => false,
        (_, Content::Unknown) if is_compiled_or_packed(&entry.path) => false,
        // A link to a folder leads to files that were searched, or out of the repository,
        // unless only a part of the repository is rated.
        (UnreadReason::Symlink, Content::Unknown) => {
            snapshot.subject().subpath.is_some() && ships(&entry.path)
        }
        // An archive or a library says by its extension that it is no script.
        (UnreadReason::Binary, Content::Unknown) => {
            !file_name(&entry.path).contains('.') && ships(&entry.path)
        }
        _ => ships(&entry.path),
    }
}

/// Such a file would count as binary if it could be read, so it hides no more by being missing.
fn is_compiled_or_packed(path: &str) -> bool {
    const EXTENSIONS: [&str; 22] = [
        "7z", "a", "apk", "bz2", "class", "dll", "dmg", "dylib", "exe", "gz", "jar", "lib", "node",
        "o", "pyc", "so", "tar", "tgz", "wasm", "whl", "xz", "zip",
    ];
    let extension = file_name(path)
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase());
    extension.is_some_and(|extension| EXTENSIONS.contains(&extension.as_str()))
}

fn searches(evidence: &[Evidence]) -> impl Iterator<Item = &RecordedSearch> {
    evidence.iter().filter_map(|evidence| match evidence {
        Evidence::Search(search) => Some(search),
        Evidence::Lines(_) => None,
    })
}

fn is_code(file: &SourceFile) -> bool {
    match Content::of(file.path()) {
        Content::Unknown => file.text(View::Raw).starts_with("#!"),
        content => content.is_code(),
    }
}
