//! Parses one file, and keeps those of its sites that hold.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tree_sitter::Node;

use super::names::Names;
use super::prefilter::line_at;
use super::queries::Queries;
use super::signal::{Matcher, Region, Signal, Target};
use super::{Candidate, Lead, line_number, shown_line};
use crate::redact::redact;
use crate::snapshot::View;
use crate::source::{
    Content, Language, NamedDefault, Outline, Parsed, Prose, Statement, config_defaults, defaults,
    lines_with_offsets, outline, parse, parse_abridged,
};

/// How much of a long call its conditions see, and its citation spans.
const MAX_CALL_BYTES: usize = 800;
/// How far a default's value may stand below its name and still be cited with it.
const MAX_DEFAULT_LINES: usize = 6;
/// For one matcher in one file. Each costs a pass over the text or down the tree.
const MAX_SPANS: usize = 200;
/// Each is looked for in every statement, so with more it is quicker to parse them all.
const MAX_OTHER_NAMES: usize = 16;

/// What is kept of a file once its syntax tree is gone.
pub struct Examined {
    /// By the index of their signal.
    pub leads: BTreeMap<usize, Vec<Lead>>,
    pub parse_failed: bool,
}

/// Finds the leads of every signal at once, since parsing a whole file is dear.
pub fn examine_whole(file: &Candidate<'_>, queries: &Queries) -> Examined {
    tracing::debug!(file = file.source.path(), "parsing");
    let reading = Reading::new(file, parse(file.source));
    Examined {
        leads: (0..queries.signals.len())
            .map(|index| (index, reading.leads(index, queries)))
            .filter(|(_, leads)| !leads.is_empty())
            .collect(),
        parse_failed: reading.parsed.is_none() && matches!(file.content, Content::Code(_)),
    }
}

/// One signal's leads, from only the statements that matter to it. `None` where those will not do.
pub fn examine_part(file: &Candidate<'_>, index: usize, queries: &Queries) -> Option<Vec<Lead>> {
    let called: Vec<&String> = (file.sites_of(index))
        .flat_map(|(&id, _)| match &queries.matcher(id).target {
            Target::Calls(names) => names.as_slice(),
            _ => &[],
        })
        .collect();
    let places = LazyCell::new(|| queries.prefilter.places(&queries.signals, index, file));
    let read = |words: &[&str]| {
        let matters = |statement: &Statement<'_>| {
            places.range(statement.bytes.clone()).next().is_some()
                || words.iter().any(|word| statement.code.contains(word))
        };
        let parsed = parse_abridged(file.source, View::Raw, matters)?;
        Some(Reading::new(file, Some(parsed)))
    };
    if called.is_empty() {
        return Some(read(&[])?.leads(index, queries));
    }
    // Any import may give a function another name, of whose calls the prefilter knows nothing.
    let reading = read(&["import"])?;
    let other_names: BTreeSet<&str> = (called.iter())
        .flat_map(|function| reading.names().other_names(function))
        .collect();
    let words: Vec<&str> = other_names.iter().copied().chain(["import"]).collect();
    match other_names.len() {
        0 => Some(reading.leads(index, queries)),
        1..=MAX_OTHER_NAMES => Some(read(&words)?.leads(index, queries)),
        _ => None,
    }
}

/// Each cell costs a walk over the tree, so it is filled only if a matcher asks.
struct Reading<'a> {
    file: &'a Candidate<'a>,
    text: &'a str,
    parsed: Option<Parsed<'a>>,
    prose: OnceCell<Prose>,
    names: OnceCell<Names>,
    outline: OnceCell<Outline>,
    defaults: OnceCell<Vec<NamedDefault>>,
}

impl<'a> Reading<'a> {
    fn new(file: &'a Candidate<'a>, parsed: Option<Parsed<'a>>) -> Self {
        Self {
            file,
            text: file.source.text(View::Raw),
            parsed,
            prose: OnceCell::new(),
            names: OnceCell::new(),
            outline: OnceCell::new(),
            defaults: OnceCell::new(),
        }
    }

    fn leads(&self, index: usize, queries: &Queries) -> Vec<Lead> {
        let mut lines = BTreeSet::new();
        (self.file.sites_of(index))
            .flat_map(|(&id, offsets)| self.spans(queries.matcher(id), offsets))
            .filter(|span| self.is_live(span.start))
            .filter(|span| lines.insert(line_number(self.text, span.start)))
            .take(queries.settings.leads_per_file)
            .map(|span| self.lead(&queries.signals[index], span))
            .collect()
    }

    fn spans(&self, matcher: &Matcher, offsets: &[usize]) -> Vec<Range<usize>> {
        let accepted = |span: &Range<usize>| {
            let subject = self.text.get(span.clone()).unwrap_or_default();
            matcher.accepts(subject, self.text, span.start)
        };
        let clipped = |span: Range<usize>| {
            let end = span.end.min(span.start + MAX_CALL_BYTES);
            span.start..self.text.floor_char_boundary(end)
        };
        match &matcher.target {
            Target::Calls(wanted) => (self.names().calls_of(wanted))
                .map(|call| (call.start, clipped(call.arguments.clone())))
                .filter(|(_, arguments)| accepted(arguments))
                .map(|(start, arguments)| start..arguments.end)
                .take(MAX_SPANS)
                .collect(),
            Target::Imports(wanted) => (self.names().imports.iter())
                .filter(|(name, _)| wanted.iter().any(|module| is_in_module(name, module)))
                .map(|(_, statement)| clipped(statement.clone()))
                .filter(accepted)
                .take(MAX_SPANS)
                .collect(),
            Target::Line(region, _) => (offsets.iter())
                .filter(|&&offset| *region != Region::Code || self.is_plain_code(offset))
                .map(|&offset| offset..offset)
                .collect(),
            Target::Default { name, value } => (self.defaults().iter())
                .filter(|default| name.is_match(&default.name))
                .filter_map(|default| {
                    let written = default.value.as_deref()?.trim_matches(['"', '\'', '`']);
                    (value.starts(written).next() == Some(0))
                        .then(|| self.default_span(default.line, written))?
                })
                .take(MAX_SPANS)
                .filter(accepted)
                .collect(),
        }
    }

    fn lead(&self, signal: &Signal, span: Range<usize>) -> Lead {
        let line = line_number(self.text, span.start);
        Lead {
            signal: signal.id.clone(),
            title: signal.title.clone(),
            file: self.file.source.path().to_owned(),
            line,
            last_line: line_number(self.text, span.end.saturating_sub(1)).max(line),
            text: shown_line(self.file.source, line),
            function: (self.outline().enclosing(line))
                .map(|symbol| redact(&symbol.qualified).into_owned()),
            upkeep: self.file.is_upkeep,
            points: self.file.points_for(signal),
        }
    }

    /// From the line of a default's name to that of its value.
    fn default_span(&self, line: usize, value: &str) -> Option<Range<usize>> {
        let mut lines = lines_with_offsets(self.text).skip(line.checked_sub(1)?);
        let (start, first) = lines.next()?;
        let (last_start, last) = (std::iter::once((start, first)).chain(lines))
            .take(MAX_DEFAULT_LINES)
            .find(|(_, text)| text.contains(value))
            .unwrap_or((start, first));
        line_at(self.text, start)?;
        Some(start + first.len() - first.trim_start().len()..last_start + last.len())
    }

    /// Whether an offset lies outside comments, docstrings and inline tests.
    fn is_live(&self, offset: usize) -> bool {
        // Finding all of these takes a walk, which the nodes round the offset can often spare.
        let may_not_be = self.parsed.as_ref().is_none_or(|parsed| {
            parsed.language() == Language::Rust
                || nodes_round(parsed, offset)
                    .any(|node| node.kind().contains("comment") || node.kind() == "string")
        });
        !may_not_be || {
            let prose = self.prose.get_or_init(|| match &self.parsed {
                Some(parsed) => Prose::from_parsed(parsed),
                None => Prose::unparsed(self.file.source, View::Raw),
            });
            !prose.contains(offset) && !prose.is_in_test(offset)
        }
    }

    /// Whether an offset lies outside string literals and imports.
    fn is_plain_code(&self, offset: usize) -> bool {
        let Some(parsed) = &self.parsed else {
            let start = line_at(self.text, offset).map_or(offset, |line| line.start);
            let before = self.text.get(start..offset).unwrap_or_default();
            return before.matches('"').count().is_multiple_of(2);
        };
        let mut in_string = false;
        for node in nodes_round(parsed, offset) {
            match node.kind() {
                "import_statement"
                | "import_from_statement"
                | "import_declaration"
                | "use_declaration"
                | "using_directive" => return false,
                "interpolation" | "template_substitution" => in_string = false,
                "jsx_text" | "regex" => in_string = true,
                kind => in_string |= kind.contains("string") && node.is_named(),
            }
        }
        !in_string
    }

    fn names(&self) -> &Names {
        (self.names).get_or_init(|| self.parsed.as_ref().map(Names::of).unwrap_or_default())
    }

    fn outline(&self) -> &Outline {
        (self.outline).get_or_init(|| self.parsed.as_ref().map(outline).unwrap_or_default())
    }

    fn defaults(&self) -> &[NamedDefault] {
        self.defaults.get_or_init(|| match &self.parsed {
            Some(parsed) => defaults(parsed, self.outline()),
            None => config_defaults(self.file.source, View::Raw),
        })
    }
}

/// The nodes that hold an offset, outermost first.
fn nodes_round<'t>(parsed: &'t Parsed<'_>, offset: usize) -> impl Iterator<Item = Node<'t>> {
    let mut cursor = parsed.root().walk();
    std::iter::from_fn(move || {
        cursor.goto_first_child_for_byte(offset)?;
        Some(cursor.node()).filter(|node| node.start_byte() <= offset)
    })
}

fn is_in_module(name: &str, module: &str) -> bool {
    (name.strip_prefix(module)).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}
