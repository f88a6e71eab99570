//! Small changes to an input, which leave most of it making sense.

use fastrand::Rng;
use serde_json::Value;

/// What has a meaning in one syntax or another, and what tends to be mishandled.
#[rustfmt::skip]
pub const WORDS: &[&str] = &[
    "\n", "\r\n", "\t", " ", "  ", ",", "; ", ":", "\"", "'", "`", "``", "\\", "|", "#", "## ", "- ", "**",
    "(", ")", " (", "[", "]", "](", "{", "}", "<!--", "-->", "&#10;", "&#8203;", "&amp;", "\\u{1b}", "\\u{}",
    "\\u0000", "\\u202e", "\\n", "\x1b", "\u{202e}", "\u{feff}", "\u{a0}", "\u{200b}", "é", "İ", "密", "–", " — ", " → ",
    " Evidence:", "(verified)", "(inferred)", "None", "none", "null", "true", "[]", "{}", "\"\"", "0", "-1",
    "4294967295", "18446744073709551615", "1e308", "NaN", "L4", "C10", "G1", "agent.py:", "/", "../", "./", "://",
    "@", "%2F", "%00", "?", ".git", "/tree/", "*", "!", " -g ", " -e ", "password=", "[REDACTED]",
];

/// JSON mostly stays JSON, or little of it would get past the syntax.
pub fn mutated(rng: &mut Rng, text: &str) -> String {
    match text.parse::<Value>() {
        Ok(mut document) if rng.u8(..8) > 0 => {
            let other = any_part(rng, &mut document).clone();
            let part = any_part(rng, &mut document);
            match (part, rng.u8(..6)) {
                (part, 0) => *part = other,
                (part, 1) => *part = any_word(rng).parse().unwrap_or_default(),
                (Value::Array(items), 2 | 3) => items.extend(items.first().cloned()),
                (Value::Array(items), _) => drop(items.pop()),
                (Value::Object(fields), _) => fields.retain(|_, _| rng.u8(..4) > 0),
                (Value::String(text), 2) => *text = any_word(rng).to_owned(),
                (Value::String(text), _) => *text = spliced(rng, text),
                (part, _) => *part = rng.u8(..12).into(),
            }
            document.to_string()
        }
        _ => spliced(rng, text),
    }
}

fn any_word(rng: &mut Rng) -> &'static str {
    WORDS[rng.usize(..WORDS.len())]
}

fn any_part<'v>(rng: &mut Rng, value: &'v mut Value) -> &'v mut Value {
    let count = match &*value {
        Value::Array(items) => items.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    };
    if count == 0 || rng.u8(..8) == 0 {
        return value;
    }
    let chosen = rng.usize(..count);
    let below = match value {
        Value::Object(fields) => fields.values_mut().nth(chosen).unwrap(),
        array => &mut array[chosen],
    };
    any_part(rng, below)
}

fn spliced(rng: &mut Rng, original: &str) -> String {
    let stretch = |rng: &mut Rng, text: &str| {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let length = rng.choice([0, 0, 1, 4, 30]).unwrap();
        start..text.floor_char_boundary(start + length)
    };
    let mut text = original.to_owned();
    for _ in 0..rng.usize(1..4) {
        let inserted = match rng.bool() {
            true => any_word(rng),
            false => &original[stretch(rng, original)],
        };
        text.replace_range(stretch(rng, &text), inserted);
    }
    text
}
