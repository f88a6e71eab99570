//! Tells a secret from a name, a placeholder or a default that an auditor has to see.

use super::MASK;

/// Defaults that are no secret to anyone, in lower case.
const WELL_KNOWN: &[&str] = &[
    "admin",
    "administrator",
    "anything",
    "changeit",
    "changeme",
    "default",
    "elastic",
    "guest",
    "hunter2",
    "letmein",
    "lm-studio",
    "minioadmin",
    "mysql",
    "neo4j",
    "no-key-required",
    "not-needed",
    "p@ssw0rd",
    "p@ssword",
    "pass",
    "passw0rd",
    "password",
    "placeholder",
    "postgres",
    "qwerty",
    "redis",
    "root",
    "secret",
    "test",
    "user",
    "welcome",
    "abc",
    "",
];
/// A value with one of these words asks to be replaced.
const PLACEHOLDER_WORDS: &[&str] = &[
    "change",
    "changeme",
    "dummy",
    "example",
    "fake",
    "here",
    "insecure",
    "placeholder",
    "replace",
    "sample",
    "todo",
    "your",
];
/// A value of words alone with one of these in it is a name, a label or a weak default.
const TELLING_WORDS: &[&str] = &[
    "auth",
    "credential",
    "default",
    "key",
    "pass",
    "pwd",
    "secret",
    "test",
    "token",
];
/// No word in a name is longer.
const MAX_WORD_BYTES: usize = 18;
/// Nor are words run together, as in `modelcontextprotocol`.
const MAX_COMPOUND_BYTES: usize = 24;
pub const MIN_KEY_BYTES: usize = 16;
const MIN_PASSWORD_BYTES: usize = 6;

/// Whether the value of something named like a key or a token is one.
pub fn is_key(value: &[u8]) -> bool {
    value.len() >= MIN_KEY_BYTES
        && value.iter().all(u8::is_ascii_graphic)
        && looks_random(value)
        && !is_stand_in(value)
}

/// Whether the value of something named like a password is one. People choose these, so they need not look random.
pub fn is_password(value: &[u8]) -> bool {
    let text = String::from_utf8_lossy(value).to_lowercase();
    if value.len() < MIN_PASSWORD_BYTES || is_stand_in(value) || is_well_known(&text) {
        return false;
    }
    let is_wording =
        |byte: &u8| byte.is_ascii_alphabetic() || b"-_./:".contains(byte) || !byte.is_ascii();
    let is_telling = TELLING_WORDS.iter().any(|word| text.contains(word));
    if value.iter().any(u8::is_ascii_whitespace) {
        return value
            .split(u8::is_ascii_whitespace)
            .all(|part| part.is_ascii() && looks_random(part));
    }
    if looks_random(value) {
        return true;
    }
    let is_variable = value.contains(&b'_')
        && value
            .iter()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_');
    let is_path = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| text.starts_with(start));
    let is_version = text.contains('.')
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || "^~>=.".contains(c));
    if is_variable
        || is_path
        || is_version
        || words(value).any(|word| is_one_of(word, PLACEHOLDER_WORDS))
    {
        return false;
    }
    let stem = without_counting(&text);
    let is_words = stem.as_bytes().iter().all(is_wording);
    !is_words
        || (!is_telling && value.is_ascii() && stem.len() >= 12 && !stem.contains(['.', '/', ':']))
}

pub fn is_well_known(value: &str) -> bool {
    WELL_KNOWN.contains(&without_counting(&value.to_lowercase())) || WELL_KNOWN.contains(&value)
}

/// `admin` of `admin123`.
fn without_counting(text: &str) -> &str {
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
    if "1234567890".starts_with(&text[stem.len()..]) {
        stem
    } else {
        text
    }
}

/// A template, a pattern, a reference to where the secret is kept, or a row of crosses.
pub fn is_stand_in(value: &[u8]) -> bool {
    let text = String::from_utf8_lossy(value);
    let is_name = |name: &str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "_-.[]()!:'".contains(c))
            && !looks_random(name.as_bytes())
    };
    let encloses_name = |open, close| {
        text.split(open).skip(1).any(|rest| {
            rest.split_once(close)
                .is_some_and(|(name, _)| is_name(name))
        })
    };
    [
        MASK,
        "${",
        "{{",
        "$(",
        "%(",
        "://",
        "xxxxx",
        "XXXXX",
        "***",
        "...",
        "…",
        "EXAMPLE",
        "process.env",
        "arn:aws",
        "[^",
        "(?:",
        "[a-z",
        "[A-Z",
        "{\"",
    ]
    .iter()
    .any(|sign| text.contains(sign))
        || text
            .strip_prefix(['$', '%'])
            .is_some_and(|name| is_name(name.trim_end_matches('%')))
        || [('{', '}'), ('<', '>')]
            .into_iter()
            .any(|(open, close)| encloses_name(open, close))
        || (text.starts_with('[') && text.ends_with(']') && is_name(&text))
}

/// Whether some stretch of letters and digits is not made of words, as those of a name are.
pub fn looks_random(value: &[u8]) -> bool {
    let is_hex = value.len() >= 32
        && value
            .iter()
            .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    is_hex
        || value
            .split(|byte| !byte.is_ascii_alphanumeric())
            .any(|part| {
                let (mut all, mut odd) = (0, 0);
                for word in words(part) {
                    let vowels = word
                        .iter()
                        .filter(|byte| b"aeiouyAEIOUY".contains(byte))
                        .count();
                    let is_pronounceable = (3..=6).contains(&(vowels * 10 / word.len()));
                    if word.len()
                        > if is_pronounceable {
                            MAX_COMPOUND_BYTES
                        } else {
                            MAX_WORD_BYTES
                        }
                    {
                        return true;
                    }
                    all += 1;
                    odd += usize::from(word.len() <= 2 || vowels == 0);
                }
                // The short ones are such as `k8s` and `e2e`.
                part.len() >= 6 && (odd >= 4 || (odd == 3 && all <= 5))
            })
}

/// The words and numbers of `snake_case`, `camelCase`, `HTTPServer2` and the like.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.get(rest.iter().position(u8::is_ascii_alphanumeric)?..)?;
        let count = |from: usize, class: fn(&u8) -> bool| {
            rest.iter()
                .skip(from)
                .take_while(|byte| class(byte))
                .count()
        };
        let length = match (
            count(0, u8::is_ascii_digit),
            count(0, u8::is_ascii_uppercase),
        ) {
            (0, capitals @ (0 | 1)) => capitals + count(capitals, u8::is_ascii_lowercase),
            (0, capitals) => {
                capitals - usize::from(rest.get(capitals).is_some_and(u8::is_ascii_lowercase))
            }
            (digits, _) => digits,
        };
        let (word, after) = rest.split_at(length);
        rest = after;
        Some(word)
    })
}

pub fn is_one_of(word: &[u8], list: &[&str]) -> bool {
    list.iter()
        .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}
