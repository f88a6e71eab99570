//! Finding a quote in a file.
//!
//! Models re-wrap code and copy line numbers with it, so white space and such debris are
//! disregarded. That is safe because the card never gets the claimant's text, only the file's own.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::card::LineRange;
use crate::text::is_deceptive;

const MAX_QUOTE_CHARS: usize = 160;
/// Of those in the cited lines. One minified line can hold a quote a million times.
pub const MAX_OCCURRENCES_WEIGHED: usize = 50;

/// Words that stand on so many lines that finding one shows nothing.
const KEYWORDS: &str = "abstract and any as assert async await bool boolean break case catch chan \
    class const continue def default defer del do done dyn elif else end enum err error except \
    export extends false final finally fn for foreach from func function global go if impl \
    implements import in int interface internal is lambda let loop map match mod mut namespace new \
    nil none nonlocal not null or override package pass private protected pub public raise range \
    readonly redacted ref return select self static str string struct super switch then this throw \
    throws trait true try type typeof undefined unsafe use using var void where while with yield";

/// Whether a quote is more than punctuation or a keyword.
pub fn has_substance(quote: &str) -> bool {
    let mut words = (quote.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| word.contains(char::is_alphanumeric));
    match (words.next(), words.next()) {
        (Some(_), Some(_)) => true,
        (Some(word), None) => {
            word.len() >= 3
                && !(KEYWORDS.split(' ')).any(|keyword| keyword.eq_ignore_ascii_case(word))
        }
        _ => false,
    }
}

/// The ways to read a claimant's quote, the most literal first. Each is a list of pieces, with
/// more than one where the claimant left something out between them.
pub fn readings(quote: &str) -> Vec<Vec<String>> {
    static LINE_NUMBER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?m)^[ \t>]*(?:\S+:)?L?\d+(?:[ ]*[:|│→\t]|[- ])").ok());
    let unfenced = quote.trim().trim_matches('`');
    let unnumbered =
        (LINE_NUMBER.as_ref()).map_or(unfenced.into(), |number| number.replace_all(unfenced, ""));
    let unescaped = unnumbered.replace("\\n", "\n").replace("\\\"", "\"");
    let pieces = (unnumbered.replace('…', "...").split("..."))
        .filter(|piece| !piece.trim().is_empty())
        .map(str::to_owned)
        .collect();
    let whole = [quote, unfenced, &unnumbered, &unescaped].map(|text| vec![text.to_owned()]);
    let mut readings: Vec<Vec<String>> = whole.into_iter().chain([pieces]).collect();
    readings.dedup();
    readings
}

/// One place where a quote stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Occurrence {
    pub bytes: Range<usize>,
    pub lines: LineRange,
}

/// A text that is searched without regard to white space.
pub struct Haystack<'t> {
    text: &'t str,
    squeezed: String,
    /// Where each run of other characters starts: in `squeezed`, and in `text`.
    runs: Vec<(usize, usize)>,
    line_starts: Vec<usize>,
}

impl<'t> Haystack<'t> {
    pub fn new(text: &'t str) -> Self {
        let (mut squeezed, mut runs) = (String::with_capacity(text.len()), Vec::new());
        let mut offset = 0;
        for run in text.split_inclusive(char::is_whitespace) {
            let word = run.trim_end();
            if !word.is_empty() {
                runs.push((squeezed.len(), offset));
                squeezed += word;
            }
            offset += run.len();
        }
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self {
            text,
            squeezed,
            runs,
            line_starts: [0].into_iter().chain(after_breaks).collect(),
        }
    }

    /// Every occurrence, widened to whole words: `no_sandbox` must not read as `sandbox`.
    pub fn find(&self, quote: &str) -> Vec<Occurrence> {
        let needle: String = quote.split_whitespace().collect();
        if needle.is_empty() {
            return Vec::new();
        }
        let found = memchr::memmem::find_iter(self.squeezed.as_bytes(), &needle);
        found
            .map(|at| self.offset_in_text(at)..self.offset_in_text(at + needle.len() - 1) + 1)
            .filter(|bytes| !self.splits_number(bytes.start) && !self.splits_number(bytes.end))
            .filter_map(|bytes| {
                let lines = LineRange::new(self.line_of(bytes.start), self.line_of(bytes.end - 1))?;
                let bytes = self.whole_words(bytes);
                Some(Occurrence { bytes, lines })
            })
            .collect()
    }

    /// The parts of an occurrence that can stand on a card, each with its offset: within one line,
    /// short, and of substance.
    pub fn excerpts(&self, occurrence: &Occurrence) -> Vec<(usize, &'t str)> {
        let ends_excerpt = |c: char| c != '\t' && is_deceptive(c);
        let mut offset = occurrence.bytes.start;
        let text = self.text.get(occurrence.bytes.clone()).unwrap_or_default();
        text.split_inclusive(ends_excerpt)
            .map(|part| {
                let start = offset + part.len() - part.trim_start().len();
                offset += part.len();
                (start, shortened(part.trim_end_matches(ends_excerpt).trim()))
            })
            .filter(|(_, excerpt)| has_substance(excerpt))
            .collect()
    }

    fn offset_in_text(&self, squeezed: usize) -> usize {
        let after = self.runs.partition_point(|(start, _)| *start <= squeezed);
        let run = after.checked_sub(1).and_then(|index| self.runs.get(index));
        run.map_or(0, |(start, in_text)| in_text + (squeezed - start))
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// A limit of 10 is not to be proved by a line that says 100.
    fn splits_number(&self, offset: usize) -> bool {
        self.is_between(offset, u8::is_ascii_digit)
    }

    fn whole_words(&self, bytes: Range<usize>) -> Range<usize> {
        const LONGEST_WORD: usize = 60;
        let is_edge = |at: &usize| {
            !self.is_between(*at, |byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let start = (0..=bytes.start).rev().take(LONGEST_WORD).find(is_edge);
        let end = (bytes.end..).take(LONGEST_WORD).find(is_edge);
        start.unwrap_or(bytes.start)..end.unwrap_or(bytes.end)
    }

    fn is_between(&self, offset: usize, is_kind: impl Fn(&u8) -> bool) -> bool {
        let around =
            (offset.checked_sub(1)).and_then(|before| self.text.as_bytes().get(before..=offset));
        around.is_some_and(|bytes| bytes.iter().all(is_kind))
    }
}

/// Cut at the end of a word where there is one, and with no ellipsis, which the file does not have.
fn shortened(excerpt: &str) -> &str {
    let Some((end, _)) = excerpt.char_indices().nth(MAX_QUOTE_CHARS) else {
        return excerpt;
    };
    let (head, _) = excerpt.split_at(end);
    match head.trim_end_matches(char::is_alphanumeric).trim_end() {
        whole_words if has_substance(whole_words) => whole_words,
        _ => head,
    }
}
