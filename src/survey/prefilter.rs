//! Finds, without parsing, every place where a signal might hold.
//!
//! One pass of one automaton over a file looks for the fixed text that each matcher needs. What it
//! lets through is only a reason to parse the file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Match};
use anyhow::anyhow;
use memchr::memmem;

use super::signal::{Matcher, Region, Signal, Target};
use super::{Candidate, Pattern};
use crate::snapshot::View;
use crate::source::{Content, Language};

/// Longer lines are data or generated, and no reader could check a citation of one.
const MAX_LINE_BYTES: usize = 1000;
const MAX_LINES_PER_MATCHER: usize = 40;
/// How far after its name a default's value is looked for.
const VALUE_BYTES: usize = 500;

/// A signal's index and its matcher's.
pub type MatcherId = (usize, usize);

/// The matchers that may hold in one file. Those on lines come with the offsets of their matches.
pub type Sites = BTreeMap<MatcherId, Vec<usize>>;

pub struct Prefilter {
    /// Reads text in lower case. One that ignored case itself would be twice the size, and slow to build.
    automaton: AhoCorasick,
    /// For each of the automaton's literals, what waits for it.
    triggers: Vec<Vec<Trigger>>,
}

struct Trigger {
    id: MatcherId,
    /// The function or module, where the matcher lists some.
    name: String,
}

impl Prefilter {
    pub fn new(signals: &[Signal]) -> anyhow::Result<Self> {
        let mut by_literal: BTreeMap<Vec<u8>, Vec<Trigger>> = BTreeMap::new();
        for (signal, id, matcher) in matchers(signals) {
            let literals = literals(&matcher.target)
                .map_err(|cause| anyhow!("the survey's signal {}: {cause}", signal.id))?;
            for (literal, name) in literals {
                let waiting = by_literal.entry(literal.to_ascii_lowercase()).or_default();
                if (waiting.last()).is_none_or(|last| (last.id, &*last.name) != (id, name)) {
                    waiting.push(Trigger {
                        id,
                        name: name.to_owned(),
                    });
                }
            }
        }
        let automaton = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::DFA))
            .dense_depth(4)
            .build(by_literal.keys())?;
        Ok(Self {
            automaton,
            triggers: by_literal.into_values().collect(),
        })
    }

    /// `signals` are those that it was made from.
    pub fn sites(&self, signals: &[Signal], file: &Candidate<'_>) -> Sites {
        let text = file.source.text(View::Raw);
        let mut sites = Sites::new();
        let mut line_done: BTreeMap<MatcherId, usize> = BTreeMap::new();
        let mut has_word: BTreeMap<&str, bool> = BTreeMap::new();
        for found in self
            .automaton
            .find_overlapping_iter(&text.to_ascii_lowercase())
        {
            let waiting = self.triggers.get(found.pattern().as_usize());
            for &Trigger { id, ref name } in waiting.into_iter().flatten() {
                let matcher = &signals[id.0].matchers[id.1];
                if !reads(&matcher.target, file) {
                    continue;
                }
                let may_hold = match &matcher.target {
                    Target::Line(..) => {
                        if line_done.get(&id).is_none_or(|&end| end <= found.start())
                            && let Some(line) = line_at(text, found.start())
                        {
                            line_done.insert(id, line.end);
                            add_line(&mut sites, id, matcher, file, line);
                        }
                        continue;
                    }
                    _ if sites.contains_key(&id) => continue,
                    Target::Calls(_) => may_be_called(text, found.range(), file.content),
                    Target::Imports(_) => may_be_imported(text, found.start()),
                    Target::Default { name, value } => {
                        let after = found.end()..text.len().min(found.end() + VALUE_BYTES);
                        (file.content == Content::Config || may_be_named(text, found.range(), name))
                            && value.is_match(text.as_bytes().get(after).unwrap_or_default())
                    }
                };
                let mut is_there = |word| {
                    *has_word.entry(word).or_insert_with(|| {
                        memmem::find(text.as_bytes(), str::as_bytes(word)).is_some()
                    })
                };
                if may_hold && words(name).all(&mut is_there) && matcher.applies_to(file.relative) {
                    sites.insert(id, Vec::new());
                }
            }
        }
        sites
    }

    /// For a file with its sites: the offset of all that one signal could match.
    pub fn places(
        &self,
        signals: &[Signal],
        index: usize,
        file: &Candidate<'_>,
    ) -> BTreeSet<usize> {
        let text = file.source.text(View::Raw);
        let matters = |found: &Match| {
            let waiting = self.triggers.get(found.pattern().as_usize());
            (waiting.into_iter().flatten())
                .filter(|Trigger { id, .. }| id.0 == index && file.sites.contains_key(id))
                .any(
                    |Trigger { id, .. }| match &signals[id.0].matchers[id.1].target {
                        Target::Line(..) => false,
                        Target::Calls(_) => may_be_called(text, found.range(), file.content),
                        Target::Imports(_) => true,
                        Target::Default { name, .. } => may_be_named(text, found.range(), name),
                    },
                )
        };
        let on_lines = file.sites_of(index).flat_map(|(_, offsets)| offsets);
        let mut places: BTreeSet<usize> = on_lines.copied().collect();
        if file.sites_of(index).any(|(_, offsets)| offsets.is_empty()) {
            let lowered = text.to_ascii_lowercase();
            let named = self
                .automaton
                .find_overlapping_iter(&lowered)
                .filter(matters);
            places.extend(named.map(|found| found.start()));
        }
        places
    }
}

/// What [`Prefilter::sites`] saves: every matcher tried on every line, and every file let through.
#[cfg(test)]
pub fn all_sites(signals: &[Signal], file: &Candidate<'_>) -> Sites {
    let text = file.source.text(View::Raw);
    let mut sites = Sites::new();
    for (_, id, matcher) in matchers(signals) {
        if !reads(&matcher.target, file) || !matcher.applies_to(file.relative) {
            continue;
        }
        if let Target::Line(..) = matcher.target {
            for (start, _) in crate::source::lines_with_offsets(text) {
                if let Some(line) = line_at(text, start) {
                    add_line(&mut sites, id, matcher, file, line);
                }
            }
        } else {
            sites.insert(id, Vec::new());
        }
    }
    sites
}

fn matchers(signals: &[Signal]) -> impl Iterator<Item = (&Signal, MatcherId, &Matcher)> {
    signals.iter().enumerate().flat_map(|(index, signal)| {
        (signal.matchers.iter().enumerate())
            .map(move |(position, matcher)| (signal, (index, position), matcher))
    })
}

fn literals(target: &Target) -> Result<Vec<(Vec<u8>, &str)>, String> {
    fn named<'a>(name: &'a str, part: Option<&str>) -> Result<(Vec<u8>, &'a str), String> {
        part.filter(|part| !part.is_empty())
            .map(|part| (part.into(), name))
            .ok_or_else(|| format!("{name:?} names no function or module"))
    }
    match target {
        Target::Calls(names) => (names.iter())
            .map(|name| named(name, words(name).last()))
            .collect(),
        Target::Imports(names) => (names.iter())
            .map(|name| match name.contains('/') {
                true => named(name, Some(name)),
                false => named(name, name.split('.').next()),
            })
            .collect(),
        Target::Line(_, pattern) => Ok((pattern.literals()?.into_iter())
            .map(|literal| (literal, ""))
            .collect()),
        // A nested key is written over several lines, so only its first part is sure to be there.
        Target::Default { name, .. } => Ok((name.literals()?.iter())
            .filter_map(|literal| {
                literal
                    .split(|&byte| byte == b'.')
                    .find(|part| !part.is_empty())
            })
            .map(|part| (part.to_vec(), ""))
            .collect()),
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

fn reads(target: &Target, file: &Candidate<'_>) -> bool {
    let content = file.content;
    match target {
        Target::Calls(_) | Target::Imports(_) => matches!(content, Content::Code(_)),
        _ if file.is_front_end => false,
        Target::Line(Region::Config, _) => content == Content::Config,
        Target::Line(..) => content.is_code(),
        Target::Default { .. } => matches!(content, Content::Code(_) | Content::Config),
    }
}

/// The line that holds `offset`, without its ending, unless it is too long.
pub fn line_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let from = offset.saturating_sub(MAX_LINE_BYTES + 1);
    let to = bytes.len().min(offset + MAX_LINE_BYTES + 1);
    let start = memchr::memrchr(b'\n', bytes.get(from..offset)?).map_or(from, |at| from + at + 1);
    let end = memchr::memchr(b'\n', bytes.get(offset..to)?).map_or(to, |at| offset + at);
    (end - start <= MAX_LINE_BYTES).then_some(start..end)
}

fn add_line(
    sites: &mut Sites,
    id: MatcherId,
    matcher: &Matcher,
    file: &Candidate<'_>,
    line: Range<usize>,
) {
    let Target::Line(_, pattern) = &matcher.target else {
        return;
    };
    if (sites.get(&id)).is_some_and(|offsets| offsets.len() >= MAX_LINES_PER_MATCHER) {
        return;
    }
    let text = file.source.text(View::Raw);
    let subject = text.get(line.clone()).unwrap_or_default().trim_end();
    let is_plain_comment = matches!(subject.trim_start().get(..2), Some("# " | "//" | "* "));
    if !is_plain_comment
        && pattern.is_match(subject)
        && matcher.accepts(subject, text, line.start)
        && matcher.applies_to(file.relative)
    {
        let starts = pattern.starts(subject).map(|start| line.start + start);
        sites.entry(id).or_default().extend(starts);
    }
}

/// Whether a word is followed by what follows a function that is called or given another name.
fn may_be_called(text: &str, word: Range<usize>, content: Content) -> bool {
    let bytes = text.as_bytes();
    let before = word.start.checked_sub(1).and_then(|at| bytes.get(at));
    if before.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') {
        return false;
    }
    let rest = bytes.get(word.end..).unwrap_or_default().trim_ascii_start();
    let is_script = matches!(content, Content::Code(language) if language.is_ecmascript());
    match rest {
        [b'(' | b'<', ..] | [b'a', b's', b' ', ..] | [b':', b':', b'<', ..] => true,
        [b')' | b':' | b'"' | b'\'' | b';', ..] if is_script => true,
        [b';' | b'{', ..] => content == Content::Code(Language::CSharp),
        // As in `const run = require("m").exec`.
        _ => is_script && (text.get(..word.start)).is_some_and(|head| head.ends_with(").")),
    }
}

/// Whether the identifier round some letters, or the dotted key round it, is such a name.
fn may_be_named(text: &str, letters: Range<usize>, name: &Pattern) -> bool {
    const MAX_NAME_BYTES: usize = 100;
    let bytes = text.as_bytes();
    ["_-", "_-."].iter().any(|marks| {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || marks.as_bytes().contains(byte);
        let before = bytes.iter().take(letters.start).rev().take(MAX_NAME_BYTES);
        let after = bytes.iter().skip(letters.end).take(MAX_NAME_BYTES);
        let start = letters.start - before.take_while(is_part).count();
        let end = letters.end + after.take_while(is_part).count();
        name.is_match(bytes.get(start..end).unwrap_or_default())
    })
}

fn may_be_imported(text: &str, offset: usize) -> bool {
    let before = text.get(line_at(text, offset).map_or(offset, |line| line.start)..offset);
    let before = before.unwrap_or_default();
    before.ends_with(['"', '\'', '`'])
        || before.ends_with("node:")
        || (words(before).take(2)).any(|word| matches!(word, "import" | "from" | "use" | "using"))
}
