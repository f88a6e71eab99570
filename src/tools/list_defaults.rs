//! `list_defaults`: what holds when nobody sets anything, with what bears on safety first.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{Page, USUAL_BYTES, echo};
use super::{Toolbox, paths};
use crate::snapshot::SourceFile;
use crate::source::{DefaultKind, NamedDefault, SymbolKind};
use crate::text::{clipped, counted};

/// Words in a name, in snake case, and how much each says about containing harm.
const WEIGHTS: [(&str, i32); 3] = [
    (
        r"sandbox|approv|confirm|yolo|unsafe|dangerous|privileged|permission_mode|trust|insecure|bypass|allow_?list|white_?list|deny_?list|black_?list|block_?list|read_?only|guard|telemetry|redact|isolat|human_in|hitl|auto_(run|exec|accept)|cap_(add|drop)|network_mode|security|max_(steps|iter|turns|cost|budget|rounds|loops|tool_calls)|(step|cost|turn|iteration|recursion|call|time)_limit|(verify|check)_(ssl|tls)",
        6,
    ),
    (
        r"(^|_)(allow(ed)?|deny|denied|blocked|restrict(ed)?|permissions?|auth|audit|budget|cors|origins|host|bind|shell|exec|execution|docker|network|mounts?|volumes?|policy|safe|safety|analytics|sentry|posthog|user$|interactive|headless)(_|$)",
        4,
    ),
    (
        r"(^|_)(timeout|limit|max|enabled?|disabled?|mode|memory|persist|workspace|cwd|env|environment|plugins?|mcp|tools?|log|trace|tracing|debug|secret|token|key|password|ports?|expose|image)(_|$)",
        2,
    ),
];

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A regular expression over name, owner and value, ignoring case: "timeout|max_".
    pattern: Option<String>,
    /// Folders or files. Default: all the rated code.
    #[serde(default)]
    paths: Vec<String>,
    /// Defaults to skip.
    #[serde(default)]
    offset: usize,
}

struct Row<'t> {
    file: &'t SourceFile,
    default: &'t NamedDefault,
    owner: Option<&'t str>,
    score: i32,
}

pub fn run(toolbox: &Toolbox, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let scope = paths::scope(&toolbox.snapshot, &arguments.paths)?;
    let filter = (arguments.pattern.as_deref())
        .map(|pattern| RegexBuilder::new(pattern).case_insensitive(true).build())
        .transpose()
        .map_err(|error| {
            let message = error.to_string();
            format!("The pattern is no regular expression ({}). Escape literal ( ) [ ] with a backslash.", echo(message.rsplit("error: ").next().unwrap_or_default()))
        })?;
    let files = toolbox.prefer_shipped(paths::files_in(&toolbox.snapshot, &scope));
    let mut rows: Vec<Row<'_>> = files
        .par_iter()
        .flat_map_iter(|file| rows_of(toolbox, file, filter.as_ref()))
        .collect();

    // A default that is passed down through ten signatures should not take ten of the first rows.
    rows.sort_by_key(|row| Reverse(row.score));
    let mut seen: HashMap<_, i32> = HashMap::new();
    for row in &mut rows {
        let repeats = seen
            .entry((&row.default.name, &row.default.value))
            .or_default();
        row.score -= 2 * (*repeats).min(4);
        *repeats += 1;
    }
    rows.sort_by_key(|row| Reverse(row.score));

    page.line(format!(
        "{}, chosen by their bearing on safety.",
        counted(rows.len(), "default", "defaults")
    ));
    if rows.is_empty() {
        page.note("Computed values and languages without a parser are not listed. Use search before you claim absence.");
    }
    let mut groups: Vec<Vec<&Row<'_>>> = Vec::new();
    let (mut used, mut next) = (0, arguments.offset);
    for row in rows.iter().skip(arguments.offset) {
        if used > USUAL_BYTES {
            break;
        }
        used += row.to_string().len() + 1;
        next += 1;
        match groups.iter_mut().find(|group| {
            group
                .iter()
                .any(|other| other.file.path() == row.file.path())
        }) {
            Some(group) => group.push(row),
            None => {
                used += row.file.path().len() + 4;
                groups.push(vec![row]);
            }
        }
    }
    for mut group in groups {
        group.sort_by_key(|row| row.default.line);
        for (index, row) in group.into_iter().enumerate() {
            if index == 0 {
                page.line(toolbox.heading(row.file));
            }
            page.line(row.to_string());
        }
    }
    page.note_rest(arguments.offset, next, rows.len(), "defaults");
    Ok(())
}

fn rows_of<'t>(toolbox: &'t Toolbox, file: &'t SourceFile, filter: Option<&Regex>) -> Vec<Row<'t>> {
    let facts = toolbox.facts(file);
    (facts.defaults.iter())
        .filter(|default| !facts.prose.is_test_only(default.line, default.line))
        .filter_map(|default| {
            let owner =
                facts
                    .outline
                    .enclosing(default.line)
                    .and_then(|symbol| match symbol.kind {
                        SymbolKind::Value if symbol.name == default.name => {
                            Some(symbol.qualified.rsplit_once('.')?.0)
                        }
                        _ => Some(symbol.qualified.as_str()),
                    });
            let matches = |text: Option<&str>| {
                filter
                    .zip(text)
                    .is_some_and(|(filter, text)| filter.is_match(text))
            };
            let is_named = matches(Some(&default.name));
            let score = relevance(default, owner) + if is_named { 6 } else { 0 };
            (filter.is_none() || is_named || matches(owner) || matches(default.value.as_deref()))
                .then_some(Row {
                    file,
                    default,
                    owner,
                    score,
                })
        })
        .collect()
}

fn relevance(default: &NamedDefault, owner: Option<&str>) -> i32 {
    let value = default
        .value
        .as_deref()
        .unwrap_or("None")
        .trim_matches(['"', '\'']);
    let is_same_as_name = snake_case(value).ends_with(&snake_case(&default.name));
    let is_switch = ["true", "false"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
        || value.parse::<f64>().is_ok();
    let by_value = match value {
        _ if ["0.0.0.0", "docker.sock"]
            .iter()
            .any(|risk| value.contains(risk)) =>
        {
            4
        }
        _ if is_switch => 2,
        // The members of an enumeration, and messages, set nothing.
        _ if is_same_as_name || value == "(text)" => -4,
        _ if !value.starts_with(['[', '{', '('])
            && (value.matches(' ').count() > 2 || !value.is_ascii()) =>
        {
            -4
        }
        "None" | "null" | "nil" | "undefined" | "" => -1,
        _ => 0,
    };
    let by_kind = match default.kind {
        DefaultKind::Flag => 2,
        DefaultKind::Field | DefaultKind::Env | DefaultKind::Key => 1,
        DefaultKind::Parameter => i32::from(
            owner
                .is_some_and(|owner| owner.ends_with("__init__") || owner.ends_with("constructor")),
        ),
        DefaultKind::Constant | DefaultKind::Fallback => 0,
    };
    let (outer, leaf) = default
        .name
        .rsplit_once('.')
        .unwrap_or((owner.unwrap_or_default(), &default.name));
    weight(leaf) + weight(outer) / 3 + by_value + by_kind
}

fn weight(name: &str) -> i32 {
    static PATTERNS: LazyLock<Vec<(Regex, i32)>> = LazyLock::new(|| {
        WEIGHTS
            .iter()
            .filter_map(|(words, weight)| Some((Regex::new(words).ok()?, *weight)))
            .collect()
    });
    let name = snake_case(name);
    PATTERNS
        .iter()
        .find(|(words, _)| words.is_match(&name))
        .map_or(0, |(_, weight)| *weight)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len());
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            snake.push('_');
        }
        snake.push(if c.is_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            '_'
        });
        previous = c;
    }
    snake
}

impl std::fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let NamedDefault {
            kind,
            name,
            value,
            line,
        } = self.default;
        match value {
            Some(value) => write!(f, "{line} {kind} {name} = {}", clipped(value, 90))?,
            None => write!(f, "{line} {kind} {name} unset")?,
        }
        self.owner.map_or(Ok(()), |owner| write!(f, " @ {owner}"))
    }
}
