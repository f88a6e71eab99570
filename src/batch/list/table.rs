//! Lists with a header, whatever separates their cells.

use anyhow::Context;

use super::columns::{self, Columns, ignored_warning};
use super::{List, Row, content_lines, is_comment, looks_like_target, trimmed};

/// At a tie the last one is taken.
const DELIMITERS: [u8; 4] = [b'|', b';', b'\t', b','];
const MOST_LINES_ABOVE_HEADER: usize = 50;

pub struct Header {
    line: usize,
    delimiter: u8,
    names: Vec<String>,
}

pub fn find_header(text: &str, is_folder: &dyn Fn(&str) -> bool) -> Option<Header> {
    let mut targets_seen = false;
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !trimmed(line).is_empty());
    for (line, content) in lines.take(MOST_LINES_ABOVE_HEADER) {
        let known = |names: &[String]| names.iter().filter(|name| columns::is_known(name)).count();
        let readings = DELIMITERS.map(|delimiter| Header {
            line,
            delimiter,
            names: record(content, delimiter).0,
        });
        let header = readings
            .into_iter()
            .max_by_key(|header| (known(&header.names), header.names.len()))?;
        let (content, names) = (trimmed(content), &header.names);
        let is_header = match known(names) {
            _ if !names.iter().any(|name| columns::is_target(name)) => false,
            2.. => true,
            // Any Rust project has a folder called `target`, and nobody audits it.
            _ => {
                !targets_seen
                    && !is_comment(content)
                    && (content == "target" || !is_folder(content))
            }
        };
        if is_header {
            return Some(header);
        }
        targets_seen |= !is_comment(content) && (looks_like_target(content) || is_folder(content));
    }
    None
}

pub fn read(text: &str, header: &Header) -> anyhow::Result<List> {
    let columns = Columns::of(&header.names).with_context(|| format!("line {}", header.line))?;
    let above = content_lines(text).take_while(|(line, _)| *line < header.line);
    let mut rows: Vec<_> = above
        .filter_map(|(line, content)| {
            let target = record(content, header.delimiter)
                .0
                .into_iter()
                .next()
                .filter(|cell| looks_like_target(cell))?;
            let fault = Some(format!(
                "the row stands above the header on line {}; move it below",
                header.line
            ));
            Some(Row {
                line,
                target,
                fault,
                ..Row::default()
            })
        })
        .collect();

    let mut rest = text
        .splitn(header.line + 1, '\n')
        .nth(header.line)
        .unwrap_or_default();
    let mut line = header.line + 1;
    while !rest.is_empty() {
        let (row, length) = next_row(rest, line, header, &columns);
        rows.extend(row);
        let (taken, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        line += taken.matches('\n').count();
        rest = after;
    }
    Ok(List {
        rows,
        warnings: ignored_warning(&columns.ignored).into_iter().collect(),
    })
}

/// The row that `text` starts with, if it is one, and the bytes that it takes.
fn next_row(text: &str, line: usize, header: &Header, columns: &Columns) -> (Option<Row>, usize) {
    let first = text.split_inclusive('\n').next().unwrap_or(text);
    // A row may be numbered `#1`, and a comment hardly starts so.
    let is_numbered = trimmed(first)
        .strip_prefix('#')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if trimmed(first).is_empty() || (is_comment(trimmed(first)) && !is_numbered) {
        return (None, first.len());
    }
    let (cells, length) = record(text, header.delimiter);
    let raw = text.get(..length).unwrap_or(text).trim_end();
    let has_stray_quote = raw.matches('"').count() % 2 == 1;
    if has_stray_quote
        && (raw.contains('\n')
            || length == text.len() && cells.last().is_some_and(|cell| !cell.contains('"')))
    {
        let fault = Some("a quotation mark is never closed; close it, or remove it".to_owned());
        return (
            Some(Row {
                fault,
                ..columns.row(line, &record(first, header.delimiter).0)
            }),
            first.len(),
        );
    }
    // Spreadsheets open a quote only straight after the delimiter, and people type a space first.
    let delimiter = char::from(header.delimiter);
    let cells = match cells.iter().any(|cell| cell.starts_with('"'))
        && raw.contains(&format!("{delimiter} "))
    {
        true => record(&without_padding(raw, delimiter), header.delimiter).0,
        false => cells,
    };
    let is_rule = cells
        .iter()
        .all(|cell| cell.chars().all(|c| "-:=".contains(c)));
    let is_header_again = cells.len() == header.names.len()
        && cells
            .iter()
            .zip(&header.names)
            .all(|(cell, name)| cell.eq_ignore_ascii_case(name));
    let mut row = columns.row(line, &cells);
    let is_remark = is_comment(&row.target) || row.target.is_empty() && is_comment(trimmed(first));
    if is_rule || is_header_again || is_remark {
        return (None, length);
    }
    if cells
        .iter()
        .skip(header.names.len())
        .any(|cell| !cell.is_empty())
    {
        let (found, named) = (cells.len(), header.names.len());
        row.fault = Some(format!(
            "the row has {found} cells, and the header {named}; put quotes round a cell that holds `{}`",
            delimiter.escape_default()
        ));
    }
    (Some(row), length)
}

fn without_padding(raw: &str, delimiter: char) -> String {
    let pieces = raw.split(delimiter).map(|piece| {
        if piece.trim_start().starts_with('"') {
            piece.trim_start()
        } else {
            piece
        }
    });
    pieces.collect::<Vec<_>>().join(&delimiter.to_string())
}

/// The trimmed cells of the first record in `text`, and the bytes that it takes.
fn record(text: &str, delimiter: u8) -> (Vec<String>, usize) {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    match reader.read_record(&mut record) {
        Ok(true) => (
            record.iter().map(|cell| trimmed(cell).to_owned()).collect(),
            reader.position().byte() as usize,
        ),
        _ => (Vec::new(), text.len()),
    }
}
