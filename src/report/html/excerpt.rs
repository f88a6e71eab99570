//! Cited lines among their neighbours, taken from the source and never from the card.

use serde::Serialize;

use super::templates::spelled;
use crate::card::{Citation, LineRange};
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::text::{clipped, is_deceptive};
use crate::verify::Haystack;

const MAX_LINE_CHARS: usize = 240;

/// How much of a file is shown.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    /// Lines before and after the cited ones.
    pub context: usize,
    /// Of a longer citation, only its two ends and this many lines around the quote are kept.
    pub max_cited: usize,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Excerpt {
    pub lines: Vec<Line>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    pub number: usize,
    /// Redacted, with invisible characters spelled out, and less the indent that all lines share.
    pub text: String,
    pub cited: bool,
    /// Whether the quote starts here.
    pub quoted: bool,
    /// Lines left out between the one before and this one.
    pub skipped_before: usize,
}

/// Why the source does not bear a citation out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error("The audited source has no such text file.")]
    File,
    #[error("The file ends before these lines.")]
    Lines,
    #[error("The quote is not in these lines.")]
    Quote,
}

impl Excerpt {
    pub fn of(source: &Snapshot, citation: &Citation, extent: Extent) -> Result<Self, Mismatch> {
        let file = source.file(&citation.file).ok_or(Mismatch::File)?;
        let (first, last) = (citation.lines.first(), citation.lines.last());
        if last > file.line_count() {
            return Err(Mismatch::Lines);
        }
        let quoted = (citation.quote.as_ref())
            .map(|quote| find_quote(file, citation.lines, quote).ok_or(Mismatch::Quote))
            .transpose()?;
        let window_start = quoted
            .map_or(first, |line| line.saturating_sub(extent.max_cited / 2))
            .min((last + 1).saturating_sub(extent.max_cited))
            .max(first);
        let is_kept = |number: usize| {
            number <= first
                || number >= last
                || (window_start..window_start.saturating_add(extent.max_cited)).contains(&number)
        };
        let (from, to) = (first.saturating_sub(extent.context), last + extent.context);
        let kept: Vec<_> = file
            .lines(View::Redacted, from, to)
            .filter(|(number, _)| is_kept(*number))
            .map(|(number, text)| (number, visible(text)))
            .collect();
        let indent = shared_indent(kept.iter().map(|(_, text)| text.as_str()));
        let mut previous = None;
        let lines = kept.iter().map(|&(number, ref text)| Line {
            number,
            text: text.get(indent..).unwrap_or_default().to_owned(),
            cited: (first..=last).contains(&number),
            quoted: quoted == Some(number),
            skipped_before: previous
                .replace(number)
                .map_or(0, |before| number - before - 1),
        });
        Ok(Self {
            lines: lines.collect(),
        })
    }
}

/// The line on which the quote starts. Our quotes come from redacted text, and those of a card from
/// elsewhere from raw text.
fn find_quote(file: &SourceFile, lines: LineRange, quote: &str) -> Option<usize> {
    [View::Redacted, View::Raw].into_iter().find_map(|view| {
        let cited = file.lines(view, lines.first(), lines.last());
        let cited = cited.map(|(_, text)| text).collect::<Vec<_>>().join("\n");
        let found = Haystack::new(&cited).find(quote);
        Some(lines.first() + found.first()?.lines.first() - 1)
    })
}

fn visible(line: &str) -> String {
    let is_invisible = |c: char| {
        is_deceptive(c)
            || matches!(c, '\u{ad}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200d}'
                | '\u{2060}'..='\u{2064}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}' | '\u{e0000}'..='\u{e01ef}')
    };
    let line = clipped(line, MAX_LINE_CHARS).replace('\t', "    ");
    spelled(&line, is_invisible).trim_end().to_owned()
}

fn shared_indent<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    lines
        .filter(|line| !line.is_empty())
        .map(|line| line.len() - line.trim_start_matches(' ').len())
        .min()
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excerpt(text: &str, file: &str, lines: &str, quote: &str) -> Result<Vec<String>, Mismatch> {
        let citation = Citation {
            file: file.into(),
            lines: lines.parse().unwrap(),
            quote: Some(quote.into()),
            note: None,
            moved_from: None,
        };
        let extent = Extent {
            context: 1,
            max_cited: 3,
        };
        let excerpt = Excerpt::of(&Snapshot::of(&[("a.py", text)]), &citation, extent)?;
        let draw = |line: &Line| {
            let mark = [' ', '|', '>'][usize::from(line.cited) + usize::from(line.quoted)];
            let gap = "~".repeat(line.skipped_before);
            format!("{gap}{}{mark}{}", line.number, line.text)
        };
        Ok(excerpt.lines.iter().map(draw).collect())
    }

    #[test]
    fn lines_come_with_context_and_without_their_shared_indent() {
        let lines = excerpt("x\n\tif a:\n\t\trun(a)\n\ny\n", "a.py", "3", "run(a)");
        assert_eq!(lines.unwrap(), ["2 if a:", "3>    run(a)", "4 "]);
    }

    #[test]
    fn a_long_citation_keeps_its_ends_and_its_quote() {
        let text: String = ('a'..='l').map(|c| format!("{c}()\n")).collect();
        assert_eq!(
            excerpt(&text, "a.py", "1-11", "f()").unwrap(),
            ["1|a()", "~~~5|e()", "6>f()", "7|g()", "~~~11|k()", "12 l()"]
        );
    }

    #[test]
    fn invisible_characters_show_and_secrets_do_not() {
        let key = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
        let lines = excerpt(
            &format!("a\u{202e}b\u{200b}\nk = '{key}'"),
            "a.py",
            "2",
            &key,
        )
        .unwrap();
        assert_eq!(lines[0], "1 a‹U+202E›b‹U+200B›");
        assert!(!lines[1].contains(&key));
    }

    #[test]
    fn a_citation_that_the_source_does_not_bear_out_gets_no_lines() {
        let text = "one()\ntwo()\n";
        assert_eq!(excerpt(text, "b.py", "1", "one()"), Err(Mismatch::File));
        assert_eq!(excerpt(text, "a.py", "2-3", "two()"), Err(Mismatch::Lines));
        assert_eq!(excerpt(text, "a.py", "1", "two()"), Err(Mismatch::Quote));
    }
}
