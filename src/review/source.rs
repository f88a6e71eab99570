//! The audited code as a reviewer reads it. All of it is redacted text.

use serde_json::{Value, json};

use super::Refusal;
use crate::card::{Citation, Evidence, LineRange, RecordedSearch};
use crate::report::html::{Excerpt, Extent};
use crate::search::{Matches, Query, tidy_scope};
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{self, Prose, Role};
use crate::text::clipped;

const MAX_HITS_SHOWN: usize = 300;
const MAX_HITS_IN_EVIDENCE: usize = 40;
const MAX_PATHS_SHOWN: usize = 15;
const MAX_HIT_CHARS: usize = 240;
/// The lines of context are shared out, so that all of a rating's citations fit on one screen.
const CONTEXT_LINES: usize = 7;
const MIN_CONTEXT_LINES: usize = 2;
const MAX_CITED_LINES: usize = 40;

pub fn evidence(snapshot: &Snapshot, evidence: &[Evidence]) -> Value {
    let extent = Extent {
        context: (CONTEXT_LINES / evidence.len().max(1)).max(MIN_CONTEXT_LINES),
        max_cited: MAX_CITED_LINES,
    };
    (evidence.iter())
        .map(|each| match each {
            Evidence::Lines(citation) => excerpt(snapshot, citation, extent),
            Evidence::Search(search) => Query::parse(&search.command)
                .and_then(|query| query.run(snapshot, &search.scope, View::Redacted))
                .map_or_else(
                    |error| json!({ "error": error.to_string() }),
                    |found| hits(snapshot, &found, MAX_HITS_IN_EVIDENCE),
                ),
        })
        .collect()
}

pub fn file(snapshot: &Snapshot, path: &str) -> Result<Value, Refusal> {
    let file = snapshot
        .file(path)
        .ok_or(Refusal::Missing("such text file in the audited code"))?;
    let lines =
        LineRange::new(1, file.line_count()).ok_or(Refusal::Missing("line in that file"))?;
    let whole = unquoted(path, lines);
    Ok(excerpt(
        snapshot,
        &whole,
        Extent {
            context: 0,
            max_cited: lines.last(),
        },
    ))
}

/// For a `path:line` in prose.
pub fn lines(snapshot: &Snapshot, path: &str, lines: LineRange) -> Value {
    excerpt(
        snapshot,
        &unquoted(path, lines),
        Extent {
            context: MIN_CONTEXT_LINES,
            max_cited: MAX_CITED_LINES,
        },
    )
}

fn unquoted(path: &str, lines: LineRange) -> Citation {
    Citation {
        file: path.to_owned(),
        lines,
        quote: None,
        note: None,
        moved_from: None,
    }
}

/// The lines of the rated code that match, and the files whose paths hold the pattern.
pub fn search(snapshot: &Snapshot, pattern: &str) -> Result<Value, Refusal> {
    let (_, found) = run(snapshot, pattern)?;
    let name = pattern.to_lowercase();
    let mut paths: Vec<_> = (snapshot.files().iter().map(SourceFile::path))
        .filter(|path| path.to_lowercase().contains(&name))
        .collect();
    paths.sort_by_key(|path| path.len());
    paths.truncate(MAX_PATHS_SHOWN);
    Ok(json!({ "paths": paths, "hits": hits(snapshot, &found, MAX_HITS_SHOWN) }))
}

/// A search over all the rated code, as a card records it. Case counts only if the pattern has a capital.
pub fn run<'s>(
    snapshot: &'s Snapshot,
    pattern: &str,
) -> Result<(RecordedSearch, Matches<'s>), Refusal> {
    let cannot_run = |error| Refusal::because(format!("The search cannot be run: {error}."));
    let query =
        Query::ours(pattern, !pattern.contains(char::is_uppercase), &[]).map_err(cannot_run)?;
    let scope = tidy_scope(&[snapshot.subject().subpath.clone().unwrap_or_default()]);
    let found = query
        .run(snapshot, &scope, View::Redacted)
        .map_err(cannot_run)?;
    let command = query.command().to_owned();
    Ok((
        RecordedSearch {
            command,
            scope,
            hits: found.count(),
            note: None,
            hits_after_redaction: None,
        },
        found,
    ))
}

fn excerpt(snapshot: &Snapshot, citation: &Citation, extent: Extent) -> Value {
    let (excerpt, file) = match (
        Excerpt::of(snapshot, citation, extent),
        snapshot.file(&citation.file),
    ) {
        (Ok(excerpt), Some(file)) => (excerpt, file),
        (outcome, _) => return json!({ "error": outcome.err().map(|why| why.to_string()) }),
    };
    let parsed = source::parse_view(file, View::Redacted);
    let prose = parsed
        .as_ref()
        .map_or_else(|| Prose::unparsed(file, View::Redacted), Prose::from_parsed);
    let outline = parsed.as_ref().map(source::outline).unwrap_or_default();
    let numbers = excerpt.lines.iter().map(|line| line.number);
    json!({
        "role": Role::in_snapshot(snapshot, file.path()),
        "within": outline.enclosing(citation.lines.first()).map(|symbol| &symbol.qualified),
        "comments": numbers.filter(|line| prose.is_prose_only(*line, *line)).collect::<Vec<_>>(),
        "lines": excerpt.lines,
    })
}

/// Shipped code comes first, since nothing else can earn a level.
fn hits(snapshot: &Snapshot, found: &Matches<'_>, limit: usize) -> Value {
    let mut files: Vec<_> = found
        .files
        .iter()
        .map(|each| (Role::in_snapshot(snapshot, each.file.path()), each))
        .collect();
    files.sort_by_key(|(role, _)| *role);
    let lines = files.iter().flat_map(|(role, each)| {
        each.shown().map(move |(number, text)| {
            json!({ "file": each.file.path(), "role": role, "number": number, "text": clipped(text.trim(), MAX_HIT_CHARS) })
        })
    });
    json!({ "count": found.count(), "searched": found.searched.len(), "matches": lines.take(limit).collect::<Vec<_>>() })
}
