//! Fuzzing of the parsers that we wrote.
//!
//! `cargo test` gives each a few hundred inputs, always the same, and all that were ever found to
//! break it. `.ci/fuzz` gives the same entry points to libFuzzer.

#[cfg(fuzzing)]
mod guided;
mod mutate;
mod promises;
mod seeds;

use std::panic::catch_unwind;
use std::path::PathBuf;

use fastrand::Rng;

use mutate::mutated;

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

#[test]
fn every_parser_keeps_its_promises() {
    for parser in PARSERS {
        let (mut rng, seeds) = (Rng::with_seed(1), (parser.seeds)());
        let mutants = (seeds.iter().cycle().take(200)).map(|seed| mutated(&mut rng, seed));
        for input in parser.inputs().into_iter().chain(mutants) {
            let outcome = catch_unwind(|| (parser.check)(&input));
            assert!(outcome.is_ok(), "{} fails on {input:?}", parser.name);
        }
    }
}
