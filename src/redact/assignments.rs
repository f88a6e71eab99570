//! Literal values given to something that is named like a secret.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::{Regex, RegexBuilder};

use super::value::{is_key, is_one_of, is_password, words};
use super::{Span, run_before, run_from};

const MAX_NAME_BYTES: usize = 80;
const MAX_LINK_BYTES: usize = 200;
/// So much of a value is enough to judge it by.
const JUDGED_BYTES: usize = 256;

/// A name that ends in one of these holds a password.
const PASSWORD_ENDINGS: &[&str] = &["password", "passwd", "passphrase", "secret"];
const PASSWORD_WORDS: &[&str] = &["pass", "pwd"];
/// A name with one of these words anywhere in it may hold a key.
const KEY_WORDS: &[&str] = &[
    "apikey",
    "auth",
    "authorization",
    "authtoken",
    "accesskey",
    "accesstoken",
    "bearer",
    "credential",
    "credentials",
    "key",
    "keys",
    "password",
    "secret",
    "secretkey",
    "secrets",
    "token",
    "tokens",
];
/// Unless it has one of these too.
const HARMLESS_WORDS: &[&str] = &[
    "address", "cache", "dir", "endpoint", "file", "path", "pattern", "public", "regex", "uri",
    "url",
];

const AUTHORIZATION_SCHEMES: &[&str] = &["Bearer ", "Basic ", "Token ", "token "];

/// Whether a bare word after `=` or `:` is a value, or the name of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Code,
    Config,
}

impl Syntax {
    pub fn of(path: &str) -> Self {
        const CONFIG: &[&str] = &[
            "env",
            "envrc",
            "yaml",
            "yml",
            "ini",
            "cfg",
            "cnf",
            "conf",
            "properties",
            "npmrc",
            "pypirc",
            "netrc",
            "credentials",
            "dockerfile",
        ];
        const CODE: &[&str] = &[
            "py", "js", "mjs", "ts", "tsx", "go", "rs", "java", "cs", "rb",
        ];
        let mut parts = path
            .rsplit('/')
            .next()
            .unwrap_or(path)
            .split('.')
            .map(str::as_bytes);
        let is_code = parts
            .clone()
            .next_back()
            .is_some_and(|extension| is_one_of(extension, CODE));
        if !is_code && parts.any(|part| is_one_of(part, CONFIG)) {
            Self::Config
        } else {
            Self::Code
        }
    }
}

/// Part of every name that can hold a secret. Spelling the cases out keeps the search vectorised.
static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let hints = [
        "key",
        "token",
        "secret",
        "pass",
        "pwd",
        "auth",
        "credential",
        "bearer",
    ]
    .into_iter()
    .flat_map(|hint| {
        let (first, rest) = hint.split_at(1);
        [
            hint.to_owned(),
            hint.to_uppercase(),
            first.to_uppercase() + rest,
        ]
    });
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(hints)
        .expect("a few literals")
});

/// What lies between a name and its value, up to and with the opening quote.
static TO_QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    link(
        r#"^ (\\?["'`])? [\])]? \s*
        ( (: [^=\n"(),]{1,40} | string\s*)? [:!?]? ={1,3} >?    # with or without a type
        | [:,(] | \|\| | \?\? | or\b | value \s* [:=] )
        \s* ([\w.:]{0,40} \( \s*)? (default \s* = \s*)?         # SecretStr( and Field(default=
        [bru@]? \\? ("{3} | '{3} | ["'`])"#,
    )
});

static TO_BARE: LazyLock<Regex> = LazyLock::new(|| {
    link(
        r#"^ ["']? ( [\x20\t]* (:[-=]? | = | >) | [\x20\t] | \r?\n [\x20\t]* value: )
        [\x20\t]* ([|>]-? \r?\n)? [\x20\t]*"#,
    )
});

fn link(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .ignore_whitespace(true)
        .build()
        .expect("a constant pattern")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Key,
    Password,
}

struct Name<'a> {
    text: &'a [u8],
    span: Span,
    holds: Holds,
}

pub fn find(text: &[u8], syntax: Syntax, spans: &mut Vec<Span>) {
    let mut seen_to = 0;
    for hint in HINTS.find_iter(text) {
        if hint.start() < seen_to {
            continue;
        }
        let in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
        let start = hint.start() - run_before(text, hint.start(), MAX_NAME_BYTES, in_name).len();
        seen_to = hint.end() + run_from(text, hint.end(), MAX_NAME_BYTES, in_name).len();
        let Some(holds) = text.get(start..seen_to).and_then(what_it_holds) else {
            continue;
        };
        let name = Name {
            text,
            span: start..seen_to,
            holds,
        };
        if let Some(span) = name.quoted_secret().or_else(|| name.bare_secret(syntax)) {
            seen_to = span.end;
            spans.push(span);
        }
    }
}

fn what_it_holds(name: &[u8]) -> Option<Holds> {
    let last = words(name)
        .filter(|word| !word.iter().all(u8::is_ascii_digit))
        .last()?;
    let ends_in = |ending: &&str| {
        last.len()
            .checked_sub(ending.len())
            .is_some_and(|at| last[at..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    let has = |list| words(name).any(|word| is_one_of(word, list));
    if PASSWORD_ENDINGS.iter().any(ends_in)
        || is_one_of(last, PASSWORD_WORDS)
        || (has(&["secret"]) && ends_in(&"key"))
    {
        return Some(Holds::Password);
    }
    (has(KEY_WORDS) && !has(HARMLESS_WORDS)).then_some(Holds::Key)
}

impl Name<'_> {
    fn link(&self, pattern: &Regex) -> Option<&[u8]> {
        let after = self.text.get(self.span.end..)?;
        Some(
            pattern
                .find(after.get(..MAX_LINK_BYTES).unwrap_or(after))?
                .as_bytes(),
        )
    }

    fn before(&self) -> &[u8] {
        self.text.get(..self.span.start).unwrap_or_default()
    }

    fn is_environment_variable(&self) -> bool {
        !self
            .text
            .get(self.span.clone())
            .unwrap_or_default()
            .iter()
            .any(u8::is_ascii_lowercase)
    }

    fn quoted_secret(&self) -> Option<Span> {
        let link = self.link(&TO_QUOTED)?;
        let quote = *link.last()?;
        let is_escaped = link.ends_with(&[b'\\', quote]);
        // In `"password=" + name + "."` the quote ends a string.
        let is_in_string =
            self.before().ends_with(&[quote]) && memchr::memchr_iter(quote, link).count() == 1;
        if is_in_string
            || matches!(
                self.text.get(self.span.end + link.len())?,
                b',' | b')' | b' '
            )
        {
            return None;
        }
        // After a comma or inside a call, a string is more often a name or a prompt than the value.
        let is_default = self.is_environment_variable()
            && matches!(self.before(), [.., b'(', _])
            && !link.contains(&b'(');
        let is_assigned = is_default || !link.iter().any(|byte| b"(,".contains(byte));
        self.secret_from(self.span.end + link.len(), is_assigned, |byte| {
            byte != quote && byte != b'\n' && byte != b'\r' && !(is_escaped && byte == b'\\')
        })
    }

    fn bare_secret(&self, syntax: Syntax) -> Option<Span> {
        let link = self.link(&TO_BARE)?;
        let start = self.span.end + link.len();
        let is_spaced = link.trim_ascii().is_empty();
        if syntax == Syntax::Config
            && !is_spaced
            && !self.is_in_url()
            && link != b":-"
            && link != b">"
        {
            let first = *self.text.get(start)?;
            // YAML's tags, anchors, aliases and collections, `${NAME:?message}`, and the rest of `==`.
            let is_value =
                !b"!&*[{?\"'=".contains(&first) || (link == b"=" && !b"\"'".contains(&first));
            return is_value.then(|| {
                self.secret_from(start, true, |byte| {
                    !byte.is_ascii_whitespace() && !b"\"'".contains(&byte)
                })
            })?;
        }
        let is_flag = self.text.get(self.span.clone())?.starts_with(b"--");
        let is_literal = match link {
            b"=" => {
                is_flag
                    || self.is_environment_variable()
                    || matches!(self.before(), [.., b'?' | b'&' | b';'])
            }
            b":-" => true,
            b">" => matches!(self.before(), [.., b'<']),
            _ => is_flag && is_spaced,
        };
        let span = self.secret_from(start, is_literal, |byte| {
            byte.is_ascii_alphanumeric()
                || b"-_.+/=~".contains(&byte)
                || (is_literal && b"!@#$%^*".contains(&byte))
        })?;
        let is_expression = matches!(self.text.get(span.end), Some(b'(' | b'[' | b'{'))
            || self.text.get(span.clone())?.starts_with(b"self.");
        (!is_expression).then_some(span)
    }

    fn is_in_url(&self) -> bool {
        matches!(self.before(), [.., b'?' | b'&' | b'/'])
    }

    fn secret_from(
        &self,
        start: usize,
        is_surely_its_value: bool,
        belongs: impl Fn(u8) -> bool,
    ) -> Option<Span> {
        let rest = self.text.get(start..)?;
        let start = start
            + AUTHORIZATION_SCHEMES
                .iter()
                .find(|scheme| rest.starts_with(scheme.as_bytes()))
                .map_or(0, |scheme| scheme.len());
        let sample = run_from(self.text, start, JUDGED_BYTES, &belongs);
        let is_secret = is_key(sample)
            || (self.holds == Holds::Password && is_surely_its_value && is_password(sample));
        is_secret.then(|| start..start + run_from(self.text, start, usize::MAX, &belongs).len())
    }
}
