//! Any text as inert Markdown on one line, in a form that `span` turns back into the same text.

use std::sync::LazyLock;

use regex::Regex;

use crate::card::format::pattern;
use crate::text::is_deceptive;

/// Shows and reads as nothing. It stands for empty text, and keeps text from passing for our own words.
pub const GUARD: &str = "&#8203;";

/// Markdown has no empty code span.
pub const EMPTY_CODE: &str = r"\u{}";

/// Put around a word or bracket that would pass for ours, and taken off again by the reader.
pub const OPEN_QUOTE: &str = "&#x201C;";
pub const CLOSE_QUOTE: &str = "&#x201D;";

static VERDICT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\()\s*((?i:verified|inferred))\s*(?:\)|$)|(Evidence)\s*:"));
static DOMAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[\w-]+\.)+[A-Za-z]"));
static OUR_OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:None(?:[:.]|$| proposed| recorded)|No changes|No reason|Not established|Controls where|This card has|This mechanism|It follows)",
    )
});
static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^&#?[0-9A-Za-z]*(?:;|$)"));

/// What surrounds a piece of text, and so what else in it could pass for structure.
#[derive(Debug, Clone, Copy, Default)]
pub struct Setting {
    pub in_table: bool,
    pub in_brackets: bool,
    pub in_list: bool,
}

pub const LINE: Setting = Setting {
    in_table: false,
    in_brackets: false,
    in_list: false,
};
pub const CELL: Setting = Setting {
    in_table: true,
    ..LINE
};
pub const BRACKETS: Setting = Setting {
    in_brackets: true,
    ..LINE
};

/// Sentences. Their ordinary code spans stay code spans, and nothing else is markup.
pub fn prose(text: &str, setting: Setting) -> String {
    let mut out = String::with_capacity(text.len());
    if text.is_empty() || OUR_OPENING.is_match(text) {
        out.push_str(GUARD);
    }
    let spans = code_spans(text, setting);
    let is_code = |at: usize| {
        let next = spans.partition_point(|(_, end)| *end <= at);
        spans.get(next).is_some_and(|(start, _)| *start <= at)
    };
    let verdicts: Vec<(usize, usize)> = VERDICT
        .captures_iter(text)
        .filter_map(|found| found.get(1).or(found.get(2)))
        .map(|word| (word.start(), word.end()))
        .collect();
    let strays = if setting.in_brackets {
        stray_brackets(text, is_code)
    } else {
        Vec::new()
    };

    for (at, c) in text.char_indices() {
        if is_code(at) {
            out.push(c);
            continue;
        }
        let end = at + c.len_utf8();
        let (before, after) = (&text[..at], &text[end..]);
        if verdicts.binary_search_by_key(&at, |word| word.0).is_ok() {
            out.push_str(OPEN_QUOTE);
        }
        let is_outer_space = c.is_whitespace() && (before.is_empty() || after.is_empty());
        if strays.binary_search(&at).is_ok() {
            out.push_str(&format!("{OPEN_QUOTE}\\{c}{CLOSE_QUOTE}"));
        } else if is_unshowable(c) {
            out.push_str(&spelled(c));
        } else if is_outer_space || (c == '|' && setting.in_table) {
            out.push_str(&entity(c));
        } else {
            if is_markup(before, &text[at..], c, after)
                || (setting.in_list && matches!(c, ',' | ';'))
            {
                out.push('\\');
            }
            out.push(c);
        }
        if verdicts.binary_search_by_key(&end, |word| word.1).is_ok() {
            out.push_str(CLOSE_QUOTE);
        }
        // No backslash keeps a host from linking an email address.
        if c == '@' && DOMAIN.is_match(after) {
            out.push_str(GUARD);
        }
    }
    out
}

/// A quote, path or command. A code span knows no escapes, so what it cannot hold stands between spans.
pub fn code(text: &str, setting: Setting) -> String {
    if text.is_empty() {
        return EMPTY_CODE.to_owned();
    }
    let mut out = String::new();
    let mut run = String::new();
    for c in text.chars() {
        if fits_code_span(c, setting) {
            run.push(c);
        } else {
            out.push_str(&code_span(&std::mem::take(&mut run)));
            out.push_str(&if c == '|' { entity(c) } else { spelled(c) });
        }
    }
    out + &code_span(&run)
}

fn code_span(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let would_be_trimmed =
        text.starts_with(' ') && text.ends_with(' ') && text.contains(|c| c != ' ');
    let pad = if would_be_trimmed || text.starts_with('`') || text.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn fits_code_span(c: char, setting: Setting) -> bool {
    !(is_unshowable(c) || (c == '|' && setting.in_table))
}

/// Controls and direction marks, and invisible characters that could hide text from a reader.
pub fn is_unshowable(c: char) -> bool {
    is_deceptive(c)
        || matches!(
            c,
            '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
        )
}

fn spelled(c: char) -> String {
    match c {
        '\n' | '\t' => entity(c),
        _ => c.escape_unicode().to_string(),
    }
}

fn entity(c: char) -> String {
    format!("&#{};", u32::from(c))
}

/// Whether `c`, with which `rest` begins, needs a backslash here.
fn is_markup(before: &str, rest: &str, c: char, after: &str) -> bool {
    let ends_a_number = || {
        (1..=9).contains(&before.len())
            && before.chars().all(|c| c.is_ascii_digit())
            && !after.starts_with(|c: char| !c.is_whitespace())
    };
    match c {
        '\\' | '`' | '*' | '[' | ']' | '<' | '~' | '$' => true,
        '_' => {
            !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
        }
        '&' => ENTITY.is_match(rest),
        '#' => before.is_empty() || after.is_empty(),
        '>' | '-' | '+' | '=' | '|' => before.is_empty(),
        // Hosts turn bare addresses into links.
        ':' => before.is_empty() || after.starts_with("//"),
        '.' => before.ends_with("www") || ends_a_number(),
        ')' => ends_a_number(),
        _ => false,
    }
}

/// The byte ranges of the spans that single backticks mark and that can stand as they are.
fn code_spans(text: &str, setting: Setting) -> Vec<(usize, usize)> {
    let is_single = |at: usize| !text[..at].ends_with('`') && !text[at + 1..].starts_with('`');
    let mut ticks = text.match_indices('`').map(|(at, _)| at).peekable();
    let mut spans = Vec::new();
    while let Some(open) = ticks.next() {
        let Some(close) = ticks.next_if(|close| is_single(open) && is_single(*close)) else {
            continue;
        };
        if text[open..close]
            .chars()
            .all(|c| fits_code_span(c, setting))
        {
            spans.push((open, close + 1));
        }
    }
    spans
}

/// Where brackets have no partner, in order. One of them could seem to end a note and begin more evidence.
fn stray_brackets(text: &str, is_code: impl Fn(usize) -> bool) -> Vec<usize> {
    let (mut closing, mut open) = (Vec::new(), Vec::new());
    for (at, bracket) in text
        .match_indices(['(', ')'])
        .filter(|(at, _)| !is_code(*at))
    {
        if bracket == "(" {
            open.push(at);
        } else if open.pop().is_none() {
            closing.push(at);
        }
    }
    closing.extend(open);
    closing
}
