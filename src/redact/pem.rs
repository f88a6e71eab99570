//! The bodies of private keys, however a file quotes, indents, escapes or joins their lines.
//!
//! Only runs of base64 are masked, not all that lies between two markers. Code that parses keys
//! holds both markers, and a target could otherwise hide any code between them.

use memchr::memmem;

use super::{Span, run_before, run_from};

/// How far the first line may be from the header, and each line from the last.
const MAX_GAP_BYTES: usize = 300;
/// A run this long is a line of the body wherever it stands.
const FULL_LINE_BYTES: usize = 40;
const SHORT_LINE_BYTES: usize = 16;

pub fn find(text: &[u8], spans: &mut Vec<Span>) {
    let is_label = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let headers = memmem::find_iter(text, "PRIVATE KEY")
        .filter(|at| memmem::find(run_before(text, *at, 40, is_label), b"BEGIN ").is_some())
        .map(|at| at + run_from(text, at, 20, is_label).len());
    mask_bodies(text, headers, spans);
    mask_bodies(
        text,
        memmem::find_iter(text, "Private-Lines: ").map(|at| at + "Private-Lines: ".len()),
        spans,
    );
}

fn mask_bodies(text: &[u8], header_ends: impl Iterator<Item = usize>, spans: &mut Vec<Span>) {
    let mut masked_to = 0;
    for start in header_ends {
        if start >= masked_to {
            masked_to = mask_body(text, start, spans);
        }
    }
}

/// Returns where the body ends.
fn mask_body(text: &[u8], start: usize, spans: &mut Vec<Span>) -> usize {
    let mut end = start;
    // Lines too short to tell from words count once something shows that the body goes on past them.
    let mut short_lines = Vec::new();
    while let Some(run) = next_run(
        text,
        short_lines
            .last()
            .map_or(end, |(_, run): &(bool, Span)| run.end),
        end + MAX_GAP_BYTES,
    ) {
        let content = text.get(run.clone()).unwrap_or_default();
        let is_alone = stands_alone(text, &run);
        let has_begun = end > start;
        let is_footer = content == b"END" || content == b"Private";
        let is_line = run.len() >= FULL_LINE_BYTES
            || (is_alone
                && (run.len() >= SHORT_LINE_BYTES || (has_begun && content.ends_with(b"="))));
        if !is_footer && !is_line {
            short_lines.push((is_alone && has_begun, run));
            continue;
        }
        spans.extend(
            short_lines
                .drain(..)
                .filter_map(|(counts, run)| counts.then_some(run)),
        );
        if is_footer {
            break;
        }
        end = run.end;
        spans.push(run);
    }
    end
}

/// The next run of base64 that starts before `limit`. An escaped line break ends one.
fn next_run(text: &[u8], mut at: usize, limit: usize) -> Option<Span> {
    let width = |at: usize| match text.get(at..).unwrap_or_default() {
        [b'\\', b'/', ..] => 2,
        [
            b'\\',
            b'u',
            b'0',
            b'0',
            b'2' | b'3',
            b'b' | b'B' | b'd' | b'D',
            ..,
        ] => 6,
        [byte, ..] if byte.is_ascii_alphanumeric() || b"+/=".contains(byte) => 1,
        _ => 0,
    };
    while at < limit.min(text.len()) {
        let start = at;
        while width(at) > 0 {
            at += width(at);
        }
        // Alone, these are operators and the signs of comments.
        if text.get(start..at)?.iter().any(u8::is_ascii_alphanumeric) {
            return Some(start..at);
        }
        at += if matches!(text.get(at..)?, [b'\\', b'n' | b'r' | b't', ..]) {
            2
        } else {
            1
        };
    }
    None
}

/// Whether a run is all of its line or its string.
fn stands_alone(text: &[u8], run: &Span) -> bool {
    let before = text.get(..run.start).unwrap_or_default();
    let opens = matches!(
        before,
        [.., b'\n' | b' ' | b'\t' | b'"' | b'\'' | b'`'] | [.., b'\\', b'n']
    );
    let closes = matches!(
        text.get(run.end..).unwrap_or_default(),
        [] | [b'\r' | b'\n' | b'"' | b'\'' | b'`' | b'\\', ..] | [b' ' | b'-', b'-' | b'\\', ..]
    );
    opens && closes
}
