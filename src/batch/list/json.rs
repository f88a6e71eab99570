//! Lists in JSON Lines, or as one JSON array.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, anyhow, ensure};
use serde_json::value::RawValue;

use super::columns::{Columns, ignored_warning};
use super::{List, Row, content_lines};

/// A title in brackets starts in the same way.
pub fn is_array(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix('[').map(str::trim_start);
    rest.is_some_and(|rest| rest.starts_with(['{', '"', ']']))
}

pub fn array(text: &str) -> anyhow::Result<List> {
    let items: Vec<&RawValue> =
        serde_json::from_str(text).context("it starts as a JSON array, and is none")?;
    let (mut line, mut counted) = (1, 0);
    let numbered = items.into_iter().map(|item| {
        let offset = item.get().as_ptr().addr() - text.as_ptr().addr();
        line += text
            .get(counted..offset)
            .unwrap_or_default()
            .matches('\n')
            .count();
        counted = offset;
        (line, item.get())
    });
    Ok(list(numbered))
}

pub fn lines(text: &str) -> anyhow::Result<List> {
    let lines = || content_lines(text).map(|(number, line)| (number, line.trim_end_matches(',')));
    ensure!(
        lines().next().is_none_or(|(_, first)| first != "{"),
        "its JSON objects run over several lines; write each on one line, as `jq -c` does"
    );
    Ok(list(lines()))
}

fn list<'a>(items: impl Iterator<Item = (usize, &'a str)>) -> List {
    let mut ignored = BTreeSet::new();
    let rows = items.map(|(line, item)| {
        row(line, item, &mut ignored).unwrap_or_else(|fault| Row {
            line,
            fault: Some(fault.to_string()),
            ..Row::default()
        })
    });
    List {
        rows: rows.collect(),
        warnings: ignored_warning(&ignored).into_iter().collect(),
    }
}

fn row(line: usize, item: &str, ignored: &mut BTreeSet<String>) -> anyhow::Result<Row> {
    if let Ok(target) = serde_json::from_str::<String>(item) {
        return Ok(Columns::of(&["target".to_owned()])?.row(line, &[target]));
    }
    let object: BTreeMap<String, &RawValue> = serde_json::from_str(item).map_err(|error| {
        anyhow!(
            r#"the row is no JSON object from column {}; write it like {{"target": "owner/name"}}"#,
            error.column()
        )
    })?;
    let given = object
        .into_iter()
        .filter(|(_, value)| value.get() != "null");
    let (names, values): (Vec<_>, Vec<_>) = given.unzip();
    let columns = Columns::of(&names)?;
    let cells = names
        .iter()
        .zip(values)
        .enumerate()
        .map(|(index, (name, value))| {
            // As a number, the tag 1.10 would turn into 1.1.
            let is_number = value.get().starts_with(|c: char| c.is_ascii_digit());
            if is_number || !columns.uses(index) {
                return Ok(value.get().to_owned());
            }
            serde_json::from_str(value.get())
                .map_err(|_| anyhow!("`{name}` is not text; write it as one string"))
        });
    let row = columns.row(line, &cells.collect::<anyhow::Result<Vec<_>>>()?);
    ignored.extend(columns.ignored);
    Ok(row)
}
