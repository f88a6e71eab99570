//! Turns leads into citations, and into the words that name their place.

use super::rules::Search;
use crate::card::LineRange;
use crate::claim::EvidenceClaim;
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{Language, Prose, Role};
use crate::survey::Lead;
use crate::text::is_deceptive;
use crate::verify::has_substance;

const MAX_CITATIONS: usize = 3;
const MAX_QUOTE_CHARS: usize = 120;
const MAX_LINES_TRIED: usize = 200;
const MAX_NAME_CHARS: usize = 100;

pub fn citations(snapshot: &Snapshot, leads: &[&Lead]) -> Vec<EvidenceClaim> {
    let mut cited: Vec<EvidenceClaim> = Vec::new();
    let cite = |lead: &&Lead| citation(snapshot.file(&lead.file)?, lead.line, lead.last_line);
    for claim in leads.iter().filter_map(cite) {
        if !(cited.iter()).any(|other| (&other.file, other.lines) == (&claim.file, claim.lines)) {
            cited.push(claim);
        }
    }
    cited.truncate(MAX_CITATIONS);
    cited
}

/// A line to start reading at: one of the leads, or else the first line of shipped code.
pub fn anchor(snapshot: &Snapshot, leads: &[&Lead]) -> Option<EvidenceClaim> {
    let first_line_of_code = || {
        (snapshot.rated_files())
            .filter(|file| Language::of(file.path()).is_some())
            .filter(|file| Role::in_snapshot(snapshot, file.path()) == Role::Shipped)
            .find_map(|file| {
                let prose = Prose::of(file, View::Raw);
                (1..=file.line_count().min(MAX_LINES_TRIED))
                    .filter(|&n| !prose.is_prose_only(n, n) && !prose.is_test_only(n, n))
                    .find_map(|line| citation(file, line, line))
            })
    };
    let cited = (citations(snapshot, leads).into_iter().next()).or_else(first_line_of_code)?;
    Some(EvidenceClaim {
        note: Some("where to start reading; it does not show the level".to_owned()),
        ..cited
    })
}

/// Quotes the first line, as far as redaction left it alone.
fn citation(file: &SourceFile, first: usize, last: usize) -> Option<EvidenceClaim> {
    let line = |view| Some(file.lines(view, first, first).next()?.1.trim());
    let raw = line(View::Raw)?;
    let head: String = (line(View::Redacted)?.chars().zip(raw.chars()))
        .map_while(|(shown, raw)| (shown == raw).then_some(shown))
        .take_while(|&c| c == '\t' || !is_deceptive(c))
        .take(MAX_QUOTE_CHARS)
        .collect();
    // Half a number is another number, and the verifier refuses it.
    let quote = head.trim_end_matches(|c: char| head != raw && c.is_ascii_digit());
    has_substance(quote).then(|| EvidenceClaim {
        file: Some(file.path().to_owned()),
        lines: LineRange::new(first, last),
        quote: Some(quote.trim_end().to_owned()),
        ..EvidenceClaim::default()
    })
}

pub fn search(search: &Search, note: String) -> EvidenceClaim {
    EvidenceClaim {
        search: Some(search.pattern.clone()),
        ignore_case: true,
        note: Some(note),
        ..EvidenceClaim::default()
    }
}

/// Fills `{at}` and `{and}` with the places of the first and the second lead.
pub fn worded(sentence: &str, leads: &[&Lead]) -> String {
    let place = |lead: Option<&&Lead>| match lead {
        None => "the shipped code".to_owned(),
        Some(lead) => {
            let file = name(lead.file.rsplit('/').next().unwrap_or_default());
            match &lead.function {
                Some(function) => format!("{} of {file}", name(function)),
                None => file,
            }
        }
    };
    (sentence.replace("{at}", &place(leads.first())))
        .replace("{and}", &place(leads.get(1).or(leads.first())))
}

/// A name from the repository, with nothing in it that prose would take for markup or a citation.
pub fn name(text: &str) -> String {
    let plain: String = (text.chars().take(MAX_NAME_CHARS))
        .map(|c| match c.is_alphanumeric() || "_-./$@+#".contains(c) {
            true => c,
            false => '?',
        })
        .collect();
    format!("`{plain}`")
}

/// The first few paths, and how many more there are.
pub fn some_of(paths: &[&str]) -> String {
    const SHOWN: usize = 3;
    let shown: Vec<_> = paths.iter().take(SHOWN).map(|path| name(path)).collect();
    match paths.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
