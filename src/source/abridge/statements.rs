//! Where Python's statements begin and end, found much faster than by parsing.
//!
//! It reads only strings, comments, brackets and indentation, and gives up on whatever is odd.

use std::ops::Range;

/// Of f-strings within f-strings.
const MAX_NESTING: usize = 8;

/// One logical line, with the comments and blank lines above it. Together they cover the text.
pub struct Statement<'t> {
    pub bytes: Range<usize>,
    /// Counted from 1.
    pub lines: Range<usize>,
    /// From its first word on. It is empty for the comments that end a file.
    pub code: &'t str,
    pub(super) indent: usize,
    pub(super) opens_block: bool,
}

pub fn statements(text: &str) -> Option<Vec<Statement<'_>>> {
    let bytes = text.as_bytes();
    let is_odd_space =
        |at: usize| bytes.get(at) == Some(&b'\x0c') || bytes.get(at + 1) != Some(&b'\n');
    if memchr::memchr2_iter(b'\r', b'\x0c', bytes).any(is_odd_space) {
        return None;
    }
    let mut found = Vec::new();
    let (mut start, mut line) = (0, 1);
    while start < bytes.len() {
        let (code_start, indent) = first_code(bytes, start);
        let (end, opens_block) = statement_end(bytes, code_start)?;
        let next_line = line + text.get(start..end)?.split_inclusive('\n').count();
        found.push(Statement {
            bytes: start..end,
            lines: line..next_line,
            code: text.get(code_start..end)?,
            indent,
            opens_block,
        });
        (start, line) = (end, next_line);
    }
    Some(found)
}

/// The offset of the next code and its indentation, as the grammar measures it.
fn first_code(bytes: &[u8], mut at: usize) -> (usize, usize) {
    let mut indent = 0;
    loop {
        (at, indent) = match bytes.get(at) {
            Some(b' ') => (at + 1, indent + 1),
            Some(b'\t') => (at + 1, indent + 8),
            Some(b'\r' | b'\n') => (at + 1, 0),
            Some(b'#') => (line_end(bytes, at), 0),
            Some(_) => return (at, indent),
            None => return (at, 0),
        };
    }
}

/// The offset after the statement's line break, and whether it ends in a colon.
fn statement_end(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    let (mut at, mut depth, mut last) = (start, 0_usize, b' ');
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'\n' if depth == 0 => break,
            b' ' | b'\t' | b'\r' | b'\n' => continue,
            b'#' => {
                at = line_end(bytes, at);
                continue;
            }
            b'\\' if at - 1 > start && matches!(bytes.get(at), Some(b'\r' | b'\n')) => {
                at = line_end(bytes, at) + 1;
            }
            b'\\' | b'`' => return None,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            b'"' | b'\'' => at = string_end(bytes, at - 1, MAX_NESTING)?,
            _ => {}
        }
        last = byte;
    }
    (depth == 0).then_some((at, last == b':'))
}

/// The offset after the string whose first quotation mark is at `open`.
fn string_end(bytes: &[u8], open: usize, nesting_left: usize) -> Option<usize> {
    let triple = [*bytes.get(open)?; 3];
    let is_triple = bytes.get(open..)?.starts_with(&triple);
    let closer = triple.get(..if is_triple { 3 } else { 1 })?;
    let has_holes = is_formatted(bytes.get(..open)?);
    let mut at = open + closer.len();
    loop {
        at += (bytes.get(at..)?.iter()).position(|byte| b"\"'\\{\n".contains(byte))?;
        at = match bytes.get(at..)? {
            rest if rest.starts_with(closer) => return Some(at + closer.len()),
            [b'\n', ..] if !is_triple => return None,
            [b'\\', b'{', ..] => at + 1,
            [b'\\', b'\r', ..] => at + 3,
            [b'\\', ..] | [b'{', b'{', ..] => at + 2,
            [b'{', ..] if has_holes => hole_end(bytes, at, nesting_left)?,
            _ => at + 1,
        };
    }
}

/// Whether the text ends in the prefix of an f-string or a t-string.
fn is_formatted(before: &[u8]) -> bool {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let prefix = before.rsplit(|byte| !is_in_word(byte)).next();
    prefix.is_some_and(|prefix| {
        prefix.iter().all(|byte| b"fFtTrR".contains(byte))
            && prefix.iter().any(|byte| b"fFtT".contains(byte))
    })
}

/// The offset after an f-string's `{…}`.
fn hole_end(bytes: &[u8], open: usize, nesting_left: usize) -> Option<usize> {
    let nesting_left = nesting_left.checked_sub(1)?;
    let (mut at, mut depth, mut in_format) = (open + 1, 0_usize, false);
    loop {
        let byte = *bytes.get(at)?;
        at += 1;
        match (byte, in_format) {
            (b'}', _) if depth == 0 => return Some(at),
            (b'{', true) => at = hole_end(bytes, at - 1, nesting_left)?,
            (b'"' | b'\'' | b'\n', true) | (b'#' | b'\\' | b'`', false) => return None,
            (b'"' | b'\'', false) => at = string_end(bytes, at - 1, nesting_left)?,
            (b'(' | b'[' | b'{', false) => depth += 1,
            (b')' | b']' | b'}', false) => depth = depth.checked_sub(1)?,
            (b':', false) => in_format = depth == 0,
            _ => {}
        }
    }
}

fn line_end(bytes: &[u8], at: usize) -> usize {
    let rest = bytes.get(at..).unwrap_or_default();
    at + memchr::memchr(b'\n', rest).unwrap_or(rest.len())
}
