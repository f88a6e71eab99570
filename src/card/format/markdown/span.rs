//! Telling a line's structure from its text, and undoing `escape`.
//!
//! Patterns run on a mask of the line, in which code spans and escapes are blanked out byte for byte.
//! So nothing inside them can match as structure, and a match's offsets are also the line's own.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser};
use regex::{Captures, Regex};

use super::escape::{CLOSE_QUOTE, GUARD, OPEN_QUOTE, is_unshowable};
use crate::card::format::pattern;

/// The mask of a code span, and of what `escape::code` puts between two of them.
const CODE: char = '\x01';
/// The mask of any other escape.
const ESCAPE: char = '\x02';

static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^&#?[0-9A-Za-z]{1,32};"));
static SPELLED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\\u\{([0-9a-f]{0,6})\}"));

/// A pattern for masks, in which `CODE` stands for a quote, path or command.
pub fn structure(source: &str) -> Regex {
    pattern(&source.replace("CODE", r"\x01+"))
}

/// A line, or a table's cell, with its mask.
pub struct Masked {
    raw: String,
    mask: String,
}

#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub raw: &'a str,
    pub mask: &'a str,
}

/// The groups of a match.
pub struct Found<'a> {
    span: Span<'a>,
    captures: Captures<'a>,
}

impl Masked {
    pub fn new(raw: &str) -> Self {
        let mut mask = String::with_capacity(raw.len());
        for (source, token) in tokens(raw) {
            let filler = match token {
                Token::CodeSpan(_) | Token::Spelled(_) => CODE,
                Token::Plain if !source.starts_with([CODE, ESCAPE]) => {
                    mask.push_str(source);
                    continue;
                }
                Token::Plain | Token::Escaped(_) => ESCAPE,
            };
            mask.extend(std::iter::repeat_n(filler, source.len()));
        }
        Self {
            raw: raw.to_owned(),
            mask,
        }
    }

    pub fn span(&self) -> Span<'_> {
        Span {
            raw: &self.raw,
            mask: &self.mask,
        }
    }
}

impl<'a> Span<'a> {
    pub fn slice(self, range: Range<usize>) -> Self {
        Self {
            raw: self.raw.get(range.clone()).unwrap_or_default(),
            mask: self.mask.get(range).unwrap_or_default(),
        }
    }

    pub fn after(self, offset: usize) -> Self {
        self.slice(offset..self.mask.len())
    }

    pub fn trim(self) -> Self {
        let start = self.mask.len() - self.mask.trim_start_matches(' ').len();
        self.slice(start..self.mask.trim_end_matches(' ').len())
    }

    pub fn is_empty(self) -> bool {
        self.mask.is_empty()
    }

    pub fn strip_prefix(self, prefix: &str) -> Option<Self> {
        self.mask
            .starts_with(prefix)
            .then(|| self.after(prefix.len()))
    }

    pub fn strip_suffix(self, suffix: &str) -> Option<Self> {
        Some(self.slice(0..self.mask.strip_suffix(suffix)?.len()))
    }

    pub fn split(self, separator: &'a str) -> impl Iterator<Item = Self> {
        let mut start = 0;
        self.mask.split(separator).map(move |part| {
            let span = self.slice(start..start + part.len());
            start += part.len() + separator.len();
            span
        })
    }

    pub fn find(self, pattern: &Regex) -> Option<Found<'a>> {
        let captures = pattern.captures(self.mask)?;
        Some(Found {
            span: self,
            captures,
        })
    }

    /// For text that follows an opening bracket: what stands before its partner, and after it.
    pub fn up_to_closing_bracket(self) -> Option<(Self, Self)> {
        let end = unmatched(self.mask.match_indices(['(', ')']), ")")?;
        Some((self.slice(0..end), self.after(end + 1)))
    }

    /// Splits `text (inner)`.
    pub fn last_brackets(self) -> Option<(Self, Self)> {
        let open = self.strip_suffix(")")?;
        let start = unmatched(open.mask.rmatch_indices(['(', ')']), "(")?;
        Some((open.slice(0..start).trim(), open.after(start + 1)))
    }

    /// The sentences that were written here, with the backticks of their code spans.
    pub fn text(self) -> String {
        self.decoded(true)
    }

    /// The quote, path or command that was written here.
    pub fn value(self) -> String {
        self.decoded(false)
    }

    fn decoded(self, with_backticks: bool) -> String {
        let mut text = String::with_capacity(self.raw.len());
        for (source, token) in tokens(self.raw) {
            match token {
                Token::CodeSpan(content) if !with_backticks => text.push_str(content),
                Token::CodeSpan(_) | Token::Plain => text.push_str(source),
                Token::Spelled(c) | Token::Escaped(c) => text.extend(c),
            }
        }
        text
    }
}

impl<'a> Found<'a> {
    pub fn get(&self, group: &str) -> Option<Span<'a>> {
        Some(self.span.slice(self.captures.name(group)?.range()))
    }

    /// Empty if the group took no part in the match.
    pub fn group(&self, group: &str) -> Span<'a> {
        self.get(group).unwrap_or(self.span.slice(0..0))
    }

    pub fn rest(&self) -> Span<'a> {
        self.span.after(self.captures.get_match().end())
    }
}

/// Where the first `wanted` bracket stands that no bracket before it pairs with.
fn unmatched<'a>(brackets: impl Iterator<Item = (usize, &'a str)>, wanted: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, bracket) in brackets {
        if bracket != wanted {
            depth += 1;
        } else if depth == 0 {
            return Some(at);
        } else {
            depth -= 1;
        }
    }
    None
}

enum Token<'a> {
    Plain,
    CodeSpan(&'a str),
    /// A character that a code span cannot hold.
    Spelled(Option<char>),
    Escaped(Option<char>),
}

/// Each token with its source.
fn tokens(mut rest: &str) -> impl Iterator<Item = (&str, Token<'_>)> {
    let (whole, last_runs) = (rest, OnceCell::new());
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let special = match first {
            '`' => Some(code_span(
                rest,
                last_runs.get_or_init(|| last_runs_in(whole)),
            )),
            '\\' => backslash(rest),
            '&' => entity(rest),
            _ => None,
        };
        let (length, token) = special.unwrap_or((first.len_utf8(), Token::Plain));
        let (source, after) = rest.split_at_checked(length)?;
        rest = after;
        Some((source, token))
    })
}

/// For each length of a run of backticks, how far the last such run starts from the end.
fn last_runs_in(text: &str) -> HashMap<usize, usize> {
    let mut left = text.len();
    let runs = text.as_bytes().chunk_by(|a, b| a == b).filter_map(|run| {
        left -= run.len();
        run.starts_with(b"`")
            .then_some((run.len(), left + run.len()))
    });
    runs.collect()
}

/// `last_runs` spares each fence that is never closed a search to the end.
fn code_span<'a>(text: &'a str, last_runs: &HashMap<usize, usize>) -> (usize, Token<'a>) {
    let run_at = |at: usize| text[at..].len() - text[at..].trim_start_matches('`').len();
    let fence = run_at(0);
    let mut at = fence;
    let is_closed = last_runs.get(&fence).is_some_and(|left| *left < text.len());
    while is_closed && let Some(offset) = text[at..].find('`') {
        let (close, run) = (at + offset, run_at(at + offset));
        if run == fence {
            let content = &text[fence..close];
            let unpadded = content
                .strip_prefix(' ')
                .and_then(|content| content.strip_suffix(' '))
                .filter(|content| content.contains(|c| c != ' '));
            return (close + fence, Token::CodeSpan(unpadded.unwrap_or(content)));
        }
        at = close + run;
    }
    (fence, Token::Plain)
}

fn backslash(text: &str) -> Option<(usize, Token<'_>)> {
    let next = text.chars().nth(1)?;
    if next.is_ascii_punctuation() {
        return Some((2, Token::Escaped(Some(next))));
    }
    let (source, [digits]) = SPELLED.captures(text)?.extract();
    if digits.is_empty() {
        return Some((source.len(), Token::Spelled(None)));
    }
    let c = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    is_unshowable(c).then_some((source.len(), Token::Spelled(Some(c))))
}

fn entity(text: &str) -> Option<(usize, Token<'_>)> {
    let source = ENTITY.find(text)?.as_str();
    if [GUARD, OPEN_QUOTE, CLOSE_QUOTE].contains(&source) {
        return Some((source.len(), Token::Escaped(None)));
    }
    let c = Parser::new(source).find_map(|event| match event {
        Event::Text(decoded) => decoded.parse::<char>().ok(),
        _ => None,
    })?;
    let token = match c {
        '\n' | '\t' | '|' => Token::Spelled(Some(c)),
        _ => Token::Escaped(Some(c)),
    };
    Some((source.len(), token))
}
