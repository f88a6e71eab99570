//! Matching lines: what kind of text each is in, and how they share a page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use regex::Regex;

use super::Toolbox;
use super::page::{Page, USUAL_BYTES, joined, shown_path, window};
use super::symbols::enclosing_row;
use crate::search::Matches;
use crate::snapshot::{SourceFile, View};
use crate::source::{Content, Role, lines_with_offsets};

const LINE_BYTES: usize = 160;
/// Files take turns to show this many hits, so that no file crowds out the rest.
const TURN: usize = 3;
/// Each is weighed and sorted, though a page shows some forty.
const MAX_HITS: u64 = 200_000;

#[derive(Clone, Copy)]
pub struct Hit<'s> {
    pub file: &'s SourceFile,
    pub line: usize,
    pub text: &'s str,
    /// Where in the text the match starts.
    column: usize,
    /// The file's role, or that of a test within it.
    pub role: Role,
    pub in_comment: bool,
}

/// `pattern` finds the match within a line. Without it, only whole lines are told to be comments.
pub fn classify<'s>(
    toolbox: &Toolbox,
    matches: &Matches<'s>,
    pattern: Option<&Regex>,
) -> Result<Vec<Hit<'s>>, String> {
    if matches.count() > MAX_HITS {
        return Err(format!(
            "{} hits are too many to list. Narrow the call, with paths or with a rarer word.",
            matches.count()
        ));
    }
    let in_file = |file: &'s SourceFile, numbers: &[usize]| -> Vec<Hit<'s>> {
        let role = toolbox.role(file.path());
        // What is not shipped is set aside whole, so parsing it would be wasted.
        let prose = (role == Role::Shipped).then(|| &toolbox.facts(file).prose);
        ((1..).zip(lines_with_offsets(file.text(View::Redacted))))
            .filter(|(line, _)| numbers.binary_search(line).is_ok())
            .map(|(line, (start, text))| {
                let mut columns = pattern
                    .into_iter()
                    .flat_map(|pattern| pattern.find_iter(text))
                    .map(|found| found.start())
                    .peekable();
                let first = columns.peek().copied();
                let in_code = columns
                    .find(|column| prose.is_none_or(|prose| !prose.contains(start + column)));
                Hit {
                    file,
                    line,
                    text,
                    column: in_code.or(first).unwrap_or(0),
                    role: if prose.is_some_and(|prose| prose.is_test_only(line, line)) {
                        Role::Test
                    } else {
                        role
                    },
                    in_comment: prose.is_some_and(|prose| prose.is_prose_only(line, line))
                        || (first.is_some() && in_code.is_none()),
                }
            })
            .collect()
    };
    let files = matches.files.par_iter();
    Ok(files
        .flat_map_iter(|found| in_file(found.file, &found.lines))
        .collect())
}

/// Writes hits from `offset` on while there is room, grouped by file and enclosing symbol. Files
/// that are `favoured` come first, then shipped code, then those with more hits.
pub fn write(
    toolbox: &Toolbox,
    page: &mut Page,
    hits: &[Hit<'_>],
    context: usize,
    offset: usize,
    favoured: impl Fn(&SourceFile) -> bool,
) {
    let mut queue = Vec::new();
    for group in hits.chunk_by(|a, b| a.file.path() == b.file.path()) {
        let Some(&Hit { file, .. }) = group.first() else {
            continue;
        };
        let content = match Content::of(file.path()) {
            Content::Code(_) | Content::OtherCode(_) => 0,
            Content::Config | Content::Unknown => 1,
            Content::Prose | Content::Data => 2,
        };
        let tier = (toolbox.role(file.path()), !favoured(file));
        let rank = (content, Reverse(group.len()), file.path());
        // Other files than code join in after two turns.
        queue.extend(
            group
                .iter()
                .enumerate()
                .map(|(index, hit)| (tier, index / TURN + 2 * content, rank, hit)),
        );
    }
    queue.sort_by_key(|&(tier, turn, rank, _)| (tier, turn, rank));

    let room = USUAL_BYTES + context.min(3) * USUAL_BYTES / 6;
    let mut chosen: BTreeMap<_, Vec<&Hit<'_>>> = BTreeMap::new();
    let (mut used, mut next) = (page.len(), offset);
    for &(tier, _, rank, hit) in queue.iter().skip(offset) {
        let heading = if chosen.contains_key(&(tier, rank)) {
            0
        } else {
            hit.file.path().len()
        };
        let around: usize = match context {
            0 => hit.text.trim().len().min(LINE_BYTES),
            _ => (hit.file.lines(
                View::Redacted,
                hit.line.saturating_sub(context),
                hit.line + context,
            ))
            .map(|(_, text)| text.len().min(LINE_BYTES) + 5)
            .sum(),
        };
        used += heading + around + 30;
        if used > room && next > offset {
            break;
        }
        chosen.entry((tier, rank)).or_default().push(hit);
        next += 1;
    }
    for group in chosen.values() {
        write_file(toolbox, page, group, context);
    }
    if next < queue.len() {
        page.note(format!(
            "More in: {}",
            by_file(queue.iter().skip(next).map(|&(.., hit)| hit), 400)
        ));
    }
    page.note_rest(offset, next, queue.len(), "hits");
}

fn write_file(toolbox: &Toolbox, page: &mut Page, hits: &[&Hit<'_>], context: usize) {
    let Some(&&Hit { file, .. }) = hits.first() else {
        return;
    };
    page.line(toolbox.heading(file));
    let outline = &toolbox.facts(file).outline;
    let lines: Vec<&str> = file.text(View::Redacted).lines().collect();
    let is_hit = |line: &usize| hits.iter().find(|hit| hit.line == *line);
    let mut written = BTreeSet::new();
    let mut symbol = None;
    for hit in hits {
        let enclosing = outline.enclosing(hit.line);
        if enclosing != symbol {
            symbol = enclosing;
            page.line(enclosing_row(symbol));
        }
        let block: Vec<(usize, &str)> = (hit.line.saturating_sub(context).max(1)
            ..=hit.line + context)
            .filter_map(|line| Some((line, *lines.get(line - 1)?)))
            .filter(|(line, text)| !text.trim().is_empty() || *line == hit.line)
            .collect();
        let indent = (block
            .iter()
            .map(|(_, text)| text.len() - text.trim_start_matches([' ', '\t']).len()))
        .min()
        .unwrap_or(0);
        for (line, text) in block.into_iter().filter(|(line, _)| written.insert(*line)) {
            let (mark, column) = is_hit(&line).map_or(('-', 0), |hit| (':', hit.column));
            let text = text.get(indent..).unwrap_or(text).trim_end();
            page.line(format!(
                "{line}{mark} {}",
                window(text, column.saturating_sub(indent), LINE_BYTES)
            ));
        }
    }
}

/// The files that these hits are in with their counts, the fullest first.
pub fn by_file<'h, 's: 'h>(hits: impl IntoIterator<Item = &'h Hit<'s>>, room: usize) -> String {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for hit in hits {
        *counts.entry(hit.file.path()).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    joined(
        counts
            .into_iter()
            .map(|(path, count)| format!("{} ({count})", shown_path(path))),
        room,
    )
}

/// "3 in comments, 2 in tests".
pub fn by_kind(hits: &[Hit<'_>]) -> String {
    let mut counts: BTreeMap<Role, usize> = BTreeMap::new();
    for hit in hits {
        *counts.entry(hit.role).or_default() += 1;
    }
    let place = |role| match role {
        Role::Shipped => "comments",
        Role::Test => "tests",
        Role::Example => "examples",
        Role::Docs => "docs",
        Role::Vendored => "vendored or generated files",
    };
    joined(
        counts
            .into_iter()
            .map(|(role, count)| format!("{count} in {}", place(role))),
        200,
    )
}
