//! Small helpers for text that comes from a repository, a model or a user's file.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserializer, de};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Whether a character could move the cursor, start an escape sequence or reorder what is shown.
pub fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes text safe for one line of a terminal, by spelling out what would otherwise act on it.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(' '),
            c if is_deceptive(c) => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// [`printable`], keeping line breaks.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Indented, and safe on a terminal: JSON itself lets direction marks and some controls through.
pub fn pretty_json(value: &Value) -> String {
    escaped_json(&format!("{value:#}"), |c| c != '\n' && is_deceptive(c)) + "\n"
}

/// Writes the chosen characters, which must occur only inside strings, as `\u` escapes.
pub fn escaped_json(json: &str, is_chosen: impl Fn(char) -> bool) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_chosen(c) {
            let units = c.encode_utf16(&mut [0; 2]).to_vec();
            safe.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Collapses every run of white space, line breaks included, to one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `max_chars` characters, with an ellipsis where some were cut.
pub fn clipped(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// "1 file", "2 files".
pub fn counted(count: usize, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

/// At least as many as the lines, cells or JSON values in a text. Parsing makes an object of each.
pub fn count_parts(text: &[u8]) -> usize {
    let is_mark = |byte: &&u8| matches!(byte, b'\n' | b'\t' | b',' | b';' | b'[' | b'{');
    text.iter().filter(is_mark).count()
}

/// The SHA-256 of a sequence, in hex. Each part is prefixed by its length, so that moving a byte
/// from one part to the next changes the digest.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref());
    }
    hex::encode(hasher.finalize())
}

/// Reads `"7"` and `7` alike.
pub fn string_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    struct Visitor;

    impl de::Visitor<'_> for Visitor {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string or a whole number")
        }

        fn visit_str<E: de::Error>(self, value: &str) -> Result<String, E> {
            Ok(value.to_owned())
        }

        fn visit_u64<E: de::Error>(self, value: u64) -> Result<String, E> {
            Ok(value.to_string())
        }

        fn visit_i64<E: de::Error>(self, value: i64) -> Result<String, E> {
            Ok(value.to_string())
        }
    }

    deserializer.deserialize_any(Visitor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_and_direction_marks_are_spelled_out() {
        assert_eq!(printable("a\x1b[2Jb\u{202e}c\n"), r"a\u{1b}[2Jb\u{202e}c\n");
    }

    #[test]
    fn clipping_counts_characters_not_bytes() {
        assert_eq!(clipped("äöü", 2), "äö…");
        assert_eq!(clipped("äöü", 3), "äöü");
    }

    #[test]
    fn digest_depends_on_where_parts_end() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }
}
