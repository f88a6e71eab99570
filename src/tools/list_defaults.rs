//! `list_defaults`: what holds when nobody sets anything, with what bears on safety first.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{Page, USUAL_BYTES, echo};
use super::{Toolbox, paths, relevance};
use crate::snapshot::SourceFile;
use crate::source::{NamedDefault, SymbolKind};
use crate::text::{clipped, counted};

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

    // Neither a default that is passed down through ten signatures, nor one file, should fill the page.
    rows.sort_by_key(|row| Reverse(row.score));
    let (mut by_name, mut by_file) = (HashMap::new(), HashMap::new());
    for row in &mut rows {
        // In JSON's lists of records, a key repeats with another value each time.
        let is_record = row.file.path().ends_with(".json");
        let value = row.default.value.as_ref().filter(|_| !is_record);
        let repeats = by_name.entry((&row.default.name, value)).or_insert(0);
        let neighbours = by_file.entry(row.file.path()).or_insert(0);
        row.score -= 2 * (*repeats).min(4) + (*neighbours / 6).min(2);
        *repeats += 1;
        *neighbours += 1;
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
        used += row.to_string().len() + row.owner.map_or(0, str::len) / 2 + 1;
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
        let mut owner = None;
        for (index, row) in group.into_iter().enumerate() {
            if index == 0 {
                page.line(toolbox.heading(row.file));
            }
            if row.owner != owner {
                owner = row.owner;
                page.line(format!("@ {}", owner.unwrap_or("top level")));
            }
            page.line(row.to_string());
        }
    }
    page.note_rest(arguments.offset, next, rows.len(), "defaults");
    Ok(())
}

fn rows_of<'t>(toolbox: &'t Toolbox, file: &'t SourceFile, filter: Option<&Regex>) -> Vec<Row<'t>> {
    let facts = toolbox.facts(file);
    let by_place = relevance::of_place(file.path());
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
            let score =
                relevance::of_default(default, owner) + by_place + if is_named { 6 } else { 0 };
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

impl std::fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let NamedDefault {
            kind,
            name,
            value,
            line,
        } = self.default;
        match value {
            Some(value) => write!(f, "{line} {kind} {name} = {}", clipped(value, 110)),
            None => write!(f, "{line} {kind} {name} unset"),
        }
    }
}
