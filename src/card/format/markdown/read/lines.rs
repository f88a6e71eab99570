//! A card's text as logical lines, as editors and formatters leave them: wrapped, padded, with any bullet.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{anyhow, bail};
use regex::Regex;

use crate::card::format::markdown::span::{Masked, Span};
use crate::card::format::pattern;
use crate::text::clipped;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?<heading>#{1,6})(?: +|$)|(?<item>[-*+]|[0-9]{1,9}[.)])(?: +|$)|(?<quote>> *))")
});
/// A table's second line, or a horizontal rule.
static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\|[-:| ]*-[-:| ]*|-{3,})$"));
static OUR_COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"<!-- [a-z0-9_ -]+ -->"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    Item { nested: bool },
    Row,
    Paragraph,
}

pub struct Line {
    /// Where it begins in the file, from 1.
    pub number: usize,
    pub kind: Kind,
    content: Masked,
}

/// A heading, and all up to the next heading of its level.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub heading: &'a Line,
    pub lines: &'a [Line],
}

pub fn split(text: &str) -> anyhow::Result<Vec<Line>> {
    let mut joined: Vec<(usize, Kind, String)> = Vec::new();
    let mut may_continue = false;
    for (number, source) in (1..).zip(text.lines()) {
        let (kind, content) = classify(source);
        if content.is_empty() || RULE.is_match(content) || is_whole_comment(content) {
            may_continue = false;
            continue;
        }
        match joined.last_mut() {
            Some((_, _, open)) if may_continue && kind == Kind::Paragraph => {
                open.extend([" ", content]);
            }
            _ => joined.push((number, kind, content.to_owned())),
        }
        may_continue = matches!(kind, Kind::Item { .. } | Kind::Paragraph);
    }
    let lines = joined.into_iter().map(|(number, kind, content)| {
        let line = Line {
            number,
            kind,
            content: Masked::new(&content),
        };
        // People would not see what it hides, and would take the rest for what was checked.
        if OUR_COMMENT
            .replace_all(line.span().mask, "")
            .contains("<!--")
        {
            bail!("line {number}: an HTML comment hides part of the card; remove it");
        }
        Ok(line)
    });
    lines.collect()
}

fn classify(source: &str) -> (Kind, &str) {
    let line = source.trim_matches([' ', '\t']);
    let Some(marker) = MARKER.captures(line) else {
        return (
            if line.starts_with('|') {
                Kind::Row
            } else {
                Kind::Paragraph
            },
            line,
        );
    };
    let kind = match (marker.name("heading"), marker.name("item")) {
        (Some(hashes), _) => Kind::Heading(hashes.len()),
        (_, Some(_)) => Kind::Item {
            nested: source.starts_with("  ") || source.starts_with('\t'),
        },
        _ => Kind::Paragraph,
    };
    (kind, &line[marker.get_match().end()..])
}

fn is_whole_comment(line: &str) -> bool {
    line.starts_with("<!--") && line.find("-->").is_some_and(|end| end + 3 == line.len())
}

/// What comes before the first heading of this level, and then the sections.
pub fn sections(lines: &[Line], level: usize) -> (&[Line], Vec<Section<'_>>) {
    let is_heading = |line: &Line| line.kind == Kind::Heading(level);
    let (before, rest) = lines.split_at(lines.iter().position(is_heading).unwrap_or(lines.len()));
    let sections = rest
        .chunk_by(|_, next| !is_heading(next))
        .filter_map(<[Line]>::split_first)
        .map(|(heading, lines)| Section { heading, lines });
    (before, sections.collect())
}

/// The text of the paragraphs that `lines` begins with, and the lines after them.
pub fn paragraphs(lines: &[Line]) -> (String, &[Line]) {
    let count = lines
        .iter()
        .take_while(|line| line.kind == Kind::Paragraph)
        .count();
    let (paragraphs, rest) = lines.split_at(count);
    let texts: Vec<_> = paragraphs.iter().map(|line| line.span().text()).collect();
    (texts.join(" "), rest)
}

impl Line {
    pub fn span(&self) -> Span<'_> {
        self.content.span()
    }

    /// The text of a list's item or a paragraph.
    pub fn entry(&self) -> anyhow::Result<Span<'_>> {
        match self.kind {
            Kind::Item { .. } | Kind::Paragraph => Ok(self.span()),
            Kind::Heading(_) | Kind::Row => Err(self.expected("an item of a list")),
        }
    }

    /// A table's row is cut into cells before any code span in it counts.
    pub fn cells<const N: usize>(&self) -> anyhow::Result<[Masked; N]> {
        let row = self.span().raw.replace(r"\|", "\n");
        let inner = row.strip_prefix('|').unwrap_or(&row);
        let cells = inner.strip_suffix('|').unwrap_or(inner).split('|');
        let cells: Vec<_> = cells
            .map(|cell| Masked::new(&cell.trim_matches(' ').replace('\n', "|")))
            .collect();
        let cells = cells.try_into().ok().filter(|_| self.kind == Kind::Row);
        cells.ok_or_else(|| self.expected(&format!("a table's row of {N} cells")))
    }

    /// Reads a word of this line, such as a level or a date.
    pub fn parse<T: FromStr>(&self, word: Span, what: &str) -> anyhow::Result<T> {
        let word = word.value();
        word.parse()
            .map_err(|_| self.error(format!("{:?} is no {what}; correct it", clipped(&word, 60))))
    }

    pub fn expected(&self, form: &str) -> anyhow::Error {
        let found = clipped(self.span().raw, 60);
        self.error(format!(
            "expected {form}, but found \"{found}\"; correct or remove the line"
        ))
    }

    pub fn error(&self, message: impl Display) -> anyhow::Error {
        // Text copied from a web page has these, and they cannot be seen.
        let hint = if self.span().raw.contains('\u{a0}') {
            " (the line has no-break spaces; replace them with plain ones)"
        } else {
            ""
        };
        anyhow!("line {}: {message}{hint}", self.number)
    }

    /// Fills a slot that a card may fill only once.
    pub fn once<T>(
        &self,
        slot: &mut Option<T>,
        value: T,
        what: impl Display,
    ) -> anyhow::Result<()> {
        match slot.replace(value) {
            None => Ok(()),
            Some(_) => Err(self.error(format!("{what} is given twice; remove one"))),
        }
    }
}
