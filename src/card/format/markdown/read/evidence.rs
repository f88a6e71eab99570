//! Citations and searches.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use super::Checks;
use super::lines::Line;
use crate::card::format::markdown::span::{Span, structure};
use crate::card::format::scope;
use crate::card::{Citation, Evidence, MAX_EVIDENCE, RecordedSearch};
use crate::snapshot::Subject;

/// How many places in a line are tried as the start of its evidence, which bounds the time it takes.
const MAX_ATTEMPTS: usize = 16;

static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
    structure(
        r"^searched (?<command>CODE) in (?<scope>CODE) → (?<hits>[0-9]+) hits?(?:, (?<redacted>[0-9]+) with secrets redacted)?",
    )
});
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^(?:\[(?<label>[^—]+?)\]\(|(?<code>CODE))"));
static MOVED: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^<!-- moved from (?<lines>[0-9-]+) -->"));
static QUOTE: LazyLock<Regex> = LazyLock::new(|| structure(r"^(?<quote>CODE)(?:; (?<note>.+))?$"));
static UNBALANCED: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^(?<inner>.*?)\)(?:$|; (?:\[|searched |CODE))"));
static OLDER_START: LazyLock<Regex> =
    LazyLock::new(|| structure(r" — (?:\[[^ ]*:[^ ]*\]\(|searched CODE)"));

const FORM: &str = "the evidence cannot be read; write \"[PATH:LINES](URL)\", \"`PATH:LINES`\" or \
                    \"searched `COMMAND` in `PATHS` → N hits\", with \"; \" between them";

/// Evidence as it is written, each piece with its link if it has one.
#[derive(Default)]
pub struct Written<'a>(Vec<(Evidence, Option<&'a str>)>);

/// Splits a line into its text and the evidence after it, in either dialect.
pub fn split<'a>(line: &Line, span: Span<'a>) -> anyhow::Result<(Span<'a>, Written<'a>)> {
    let has_label = span.mask.contains(" Evidence:");
    let marker = if has_label { " Evidence:" } else { " —" };
    let mut attempts = span.mask.match_indices(marker).take(MAX_ATTEMPTS);
    let found = attempts.find_map(|(at, _)| {
        Some((
            span.slice(0..at),
            list(span.after(at + marker.len()).trim())?,
        ))
    });
    match found {
        Some(found) => Ok(found),
        None if has_label || OLDER_START.is_match(span.mask) => Err(unreadable(line)),
        None => Ok((span, Written::default())),
    }
}

pub fn required<'a>(line: &Line, span: Span<'a>) -> anyhow::Result<Written<'a>> {
    list(span).ok_or_else(|| unreadable(line))
}

fn unreadable(line: &Line) -> anyhow::Error {
    match line.span().mask.matches("; ").count() {
        ..MAX_EVIDENCE => line.error(FORM),
        _ => line.error(format!("{FORM}, and no more than {MAX_EVIDENCE} of them")),
    }
}

pub fn list(mut span: Span<'_>) -> Option<Written<'_>> {
    let mut items = Vec::new();
    if span.raw == "none" {
        return Some(Written(items));
    }
    while !span.is_empty() {
        if items.len() == MAX_EVIDENCE {
            return None;
        }
        let (evidence, link, rest) = search(span).or_else(|| citation(span))?;
        items.push((evidence, link));
        span = if rest.is_empty() {
            rest
        } else {
            rest.strip_prefix("; ")?
        };
    }
    Some(Written(items))
}

/// A piece of evidence, its link, and what follows it.
type Piece<'a> = (Evidence, Option<&'a str>, Span<'a>);

fn search(span: Span<'_>) -> Option<Piece<'_>> {
    let found = span.find(&SEARCH)?;
    let (note, rest) = brackets(found.rest())?;
    let search = RecordedSearch {
        command: found.group("command").value(),
        scope: scope::split(&found.group("scope").value()),
        hits: found.group("hits").raw.parse().ok()?,
        note: note.map(Span::text),
        hits_after_redaction: found
            .get("redacted")
            .map(|hits| hits.raw.parse())
            .transpose()
            .ok()?,
    };
    Some((Evidence::Search(search), None, rest))
}

fn citation(span: Span<'_>) -> Option<Piece<'_>> {
    let found = span.find(&PLACE)?;
    let (place, link, rest) = match found.get("label") {
        Some(label) => {
            let (url, rest) = found.rest().up_to_closing_bracket()?;
            (label, Some(url.raw), rest)
        }
        None => (found.group("code"), None, found.rest()),
    };
    let place = place.value();
    let (file, lines) = place.rsplit_once(':')?;
    let (moved_from, rest) = match rest.find(&MOVED) {
        Some(moved) => (Some(moved.group("lines").raw.parse().ok()?), moved.rest()),
        None => (None, rest),
    };
    let (inner, rest) = brackets(rest)?;
    let (quote, note) = match inner.and_then(|inner| inner.find(&QUOTE)) {
        Some(quoted) => (quoted.get("quote"), quoted.get("note")),
        None => (None, inner),
    };
    let citation = Citation {
        file: file.to_owned(),
        lines: lines.parse().ok()?,
        quote: quote.map(Span::value),
        note: note.map(Span::text),
        moved_from,
    };
    Some((Evidence::Lines(citation), link, rest))
}

/// What stands in the brackets that `span` may begin with, and what follows them.
fn brackets(span: Span<'_>) -> Option<(Option<Span<'_>>, Span<'_>)> {
    let Some(open) = span.strip_prefix(" (") else {
        return Some((None, span));
    };
    let balanced = open
        .up_to_closing_bracket()
        .filter(|(_, rest)| rest.is_empty() || rest.mask.starts_with("; "));
    // A note from elsewhere may hold a lone bracket, as in "1) this".
    let (inner, rest) = balanced.or_else(|| {
        let inner = open.find(&UNBALANCED)?.group("inner");
        Some((inner, open.after(inner.mask.len() + 1)))
    })?;
    Some((Some(inner), rest))
}

impl Written<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// People follow the link and the verifier reads its label, so the two must agree.
    pub fn checked(self, line: &Line, subject: &Subject, checks: &mut Checks) -> Vec<Evidence> {
        for (evidence, link) in &self.0 {
            if let (Evidence::Lines(citation), Some(link)) = (evidence, link)
                && !leads_to(link, citation, subject)
            {
                let place = format!("{}:{}", citation.file, citation.lines);
                let actual = citation
                    .permalink(subject)
                    .unwrap_or_else(|| "no link".to_owned());
                checks.compare(line, format!("link of {place}"), link, &actual);
            }
        }
        self.0.into_iter().map(|(evidence, _)| evidence).collect()
    }
}

/// Whether a link in any host's form names this repository, commit, file and lines.
fn leads_to(link: &str, citation: &Citation, subject: &Subject) -> bool {
    let (Ok(link), Some(repo)) = (Url::parse(link), &subject.repo_url) else {
        return false;
    };
    let repo = repo
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .to_lowercase()
        + "/";
    let file = format!("/{}/{}", subject.pin.hex(), citation.file);
    let numbers: Vec<usize> = link
        .fragment()
        .unwrap_or_default()
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok())
        .collect();
    link.as_str().to_lowercase().starts_with(&repo)
        && percent_decode_str(link.path())
            .decode_utf8_lossy()
            .ends_with(&file)
        && numbers.first() == Some(&citation.lines.first())
        && numbers.last() == Some(&citation.lines.last())
}
