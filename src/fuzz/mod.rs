//! Fuzzing of the parsers that we wrote.
//!
//! `cargo test` gives each a few hundred inputs, always the same, and all that were ever found to
//! break it. `.ci/fuzz` gives the same entry points to libFuzzer.

#[cfg(fuzzing)]
mod guided;
mod promises;
mod seeds;

use std::panic::catch_unwind;
use std::path::PathBuf;

use fastrand::Rng;

struct Parser {
    name: &'static str,
    seeds: fn() -> Vec<String>,
    /// Panics if the parser does, or if its result breaks a promise.
    check: fn(&str),
}

macro_rules! parsers {
    ($($name:ident),*) => {
        const PARSERS: &[Parser] = &[$(
            Parser { name: stringify!($name), seeds: seeds::$name, check: promises::$name }
        ),*];
    };
}

parsers!(
    card_markdown,
    card_json,
    search,
    list,
    suite,
    reply,
    transcript,
    target,
    prose,
    claim,
    tool_call,
    source
);

/// What has a meaning in one syntax or another, and what tends to be mishandled.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "\n", "\r\n", "\t", " ", "  ", ",", "; ", ":", "\"", "'", "`", "``", "\\", "|", "#", "## ", "- ", "**",
    "(", ")", " (", "[", "]", "](", "{", "}", "<!--", "-->", "&#10;", "&#8203;", "&amp;", "\\u{1b}", "\\u{}",
    "\\u0000", "\\u202e", "\\n", "\x1b", "\u{202e}", "\u{feff}", "\u{a0}", "\u{200b}", "é", "İ", "密", "–", " — ", " → ",
    " Evidence:", "(verified)", "(inferred)", "None", "none", "null", "true", "[]", "{}", "\"\"", "0", "-1",
    "4294967295", "18446744073709551615", "1e308", "NaN", "L4", "C10", "G1", "agent.py:", "/", "../", "./", "://",
    "@", "%2F", "%00", "?", ".git", "/tree/", "*", "!", " -g ", " -e ", "password=", "[REDACTED]",
];

impl Parser {
    /// Holds the inputs that once broke it.
    fn finds_folder(&self) -> PathBuf {
        [env!("CARGO_MANIFEST_DIR"), "fixtures", "fuzz", self.name]
            .iter()
            .collect()
    }

    fn inputs(&self) -> Vec<String> {
        let finds = std::fs::read_dir(self.finds_folder()).into_iter().flatten();
        let finds = finds.map(|find| std::fs::read_to_string(find.unwrap().path()).unwrap());
        (self.seeds)().into_iter().chain(finds).collect()
    }
}

fn mutated(rng: &mut Rng, seeds: &[String]) -> String {
    let pick = |rng: &mut Rng| &seeds[rng.usize(..seeds.len())];
    let stretch = |rng: &mut Rng, text: &str| {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let length = rng.choice([0, 0, 1, 4, 30]).unwrap();
        start..text.floor_char_boundary(start + length)
    };
    let mut text = pick(rng).clone();
    for _ in 0..rng.usize(1..4) {
        let other = pick(rng);
        let inserted = match rng.bool() {
            true => WORDS[rng.usize(..WORDS.len())],
            false => &other[stretch(rng, other)],
        };
        text.replace_range(stretch(rng, &text), inserted);
    }
    text
}

#[test]
fn every_parser_keeps_its_promises() {
    for parser in PARSERS {
        let (mut rng, seeds) = (Rng::with_seed(1), (parser.seeds)());
        let mutants = std::iter::repeat_with(|| mutated(&mut rng, &seeds)).take(200);
        for input in parser.inputs().into_iter().chain(mutants) {
            let outcome = catch_unwind(|| (parser.check)(&input));
            assert!(outcome.is_ok(), "{} fails on {input:?}", parser.name);
        }
    }
}
