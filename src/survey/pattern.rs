//! The regular expressions of the rubric's data files.

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;
use regex_syntax::hir::literal::Extractor;
use serde::Deserialize;

/// Long enough to be rare, and short enough to keep the prefilter's automaton small.
const LITERAL_BYTES: usize = 10;
const MIN_LITERAL_BYTES: usize = 2;

/// Ignores ASCII case unless it says `(?-i:…)`. `^` and `$` are the ends of what it is given.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    source: String,
    regex: Regex,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        // There are hundreds, and each sees only short texts, so building them is the main cost.
        let quick_to_build = Regex::config()
            .auto_prefilter(false)
            .onepass(false)
            .dfa(false)
            .which_captures(WhichCaptures::Implicit)
            .utf8_empty(false);
        let regex = Regex::builder()
            .configure(quick_to_build)
            .build_from_hir(&syntax(&source, true)?)
            .map_err(|error| format!("the pattern {source:?} cannot be used: {error}"))?;
        Ok(Self { source, regex })
    }
}

impl Pattern {
    pub fn is_match(&self, text: impl AsRef<[u8]>) -> bool {
        self.regex.is_match(text.as_ref())
    }

    /// Where each match starts.
    pub fn starts<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> + 'a {
        self.regex.find_iter(text).map(|found| found.start())
    }

    /// Texts of which one begins every match, but for case.
    pub fn literals(&self) -> Result<Vec<Vec<u8>>, String> {
        let mut prefixes = Extractor::new()
            .limit_total(4000)
            .limit_literal_len(LITERAL_BYTES)
            .extract(&syntax(&self.source, false)?);
        prefixes.sort();
        prefixes.dedup();
        let literals: Vec<Vec<u8>> = (prefixes.literals().unwrap_or_default().iter())
            .map(|literal| literal.as_bytes().to_vec())
            .collect();
        if literals.is_empty() || literals.iter().any(|text| text.len() < MIN_LITERAL_BYTES) {
            return Err(format!(
                "each alternative of the pattern {:?} must begin with {MIN_LITERAL_BYTES} or more fixed characters",
                self.source
            ));
        }
        Ok(literals)
    }
}

fn syntax(source: &str, ignore_case: bool) -> Result<Hir, String> {
    ParserBuilder::new()
        .unicode(false)
        .utf8(false)
        .case_insensitive(ignore_case)
        .build()
        .parse(source)
        .map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit("error: ").next().unwrap_or_default();
            format!("{source:?} is no regular expression: {cause}")
        })
}
