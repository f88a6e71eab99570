//! `outline`: what a file or a folder defines.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{Entry, Page, joined, shown_path, window};
use super::symbols::span;
use super::{Toolbox, paths};
use crate::snapshot::{SourceFile, View};
use crate::source::{Language, Symbol, SymbolKind};
use crate::text::counted;

/// Members that share a line.
const ROW: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A file, or a folder for the top-level names of each file in it.
    path: String,
    /// Rows to skip.
    #[serde(default)]
    offset: usize,
}

pub fn run(toolbox: &Toolbox, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let snapshot = &toolbox.snapshot;
    let path = paths::resolve(snapshot, &arguments.path)?;
    let files = paths::files_in(snapshot, std::slice::from_ref(&path));
    let rows = if snapshot.file(&path).is_some() || files.is_empty() {
        let file = paths::file(snapshot, &path)?;
        page.line(format!(
            "{} ({})",
            toolbox.heading(file),
            counted(file.line_count(), "line", "lines")
        ));
        entries(toolbox, file, 1..=usize::MAX)
    } else {
        page.line(format!("## {}/", shown_path(&path)));
        let code = files
            .into_iter()
            .filter(|file| Language::of(file.path()).is_some())
            .collect();
        let mut files = toolbox.prefer_shipped(code);
        files.sort_by_key(|file| file.path().matches('/').count());
        files
            .par_iter()
            .filter_map(|file| summary(toolbox, file, &path))
            .collect()
    };
    if rows.is_empty() {
        page.note("No symbols found. Python, JavaScript, TypeScript, Go, Rust, Java, C# and Markdown have outlines, unless the file is huge. Use read_range, or list_defaults for configuration.");
    }
    page.list(&rows, arguments.offset, "rows");
    Ok(())
}

/// A row for each outer symbol within the lines, as it is declared, and rows that name its members.
pub fn entries(toolbox: &Toolbox, file: &SourceFile, within: RangeInclusive<usize>) -> Vec<Entry> {
    let facts = toolbox.facts(file);
    let lines: Vec<&str> = file.text(View::Redacted).lines().collect();
    let mut symbols: Vec<&Symbol> = (facts.outline.symbols().iter())
        .filter(|symbol| within.contains(&symbol.line))
        .filter(|symbol| symbol.depth == 0 || !facts.prose.is_test_only(symbol.line, symbol.line))
        .collect();
    let outermost = symbols.first().map_or(0, |symbol| symbol.depth);
    // The closures within a method are its own business.
    let mut method: Option<&Symbol> = None;
    symbols.retain(|&symbol| {
        let is_inner = method.is_some_and(|method| symbol.depth > method.depth);
        if !is_inner {
            method =
                (symbol.kind == SymbolKind::Function && symbol.depth > outermost).then_some(symbol);
        }
        !is_inner
    });
    let has_own_row = |symbol: &Symbol| match symbol.kind {
        SymbolKind::Value => false,
        SymbolKind::Function => symbol.depth == outermost,
        _ => true,
    };
    let mut rows = Vec::new();
    for run in symbols.chunk_by(|a, b| {
        !has_own_row(a) && !has_own_row(b) && (a.depth == outermost) == (b.depth == outermost)
    }) {
        for row in run.chunks(ROW) {
            let Some(first) = row.first() else {
                continue;
            };
            let indent = " ".repeat(first.depth.saturating_sub(outermost));
            let text = if has_own_row(first) {
                let text = |line: usize| lines.get(line - 1).map_or("", |text| text.trim());
                let decorators: String = ((first.first..first.line)
                    .map(text)
                    .filter(|text| text.starts_with('@'))
                    .take(3))
                .map(|text| format!("{} ", text.split('(').next().unwrap_or(text)))
                .collect();
                let declaration = format!(
                    "{decorators}{}",
                    text(first.line).trim_end_matches([':', '{', '(', ' '])
                );
                format!("{indent}{} {}", span(first), window(&declaration, 0, 110))
            } else {
                format!(
                    "{indent}{}",
                    joined(row.iter().map(|symbol| member(symbol)), usize::MAX)
                )
            };
            rows.push(Entry {
                heading: None,
                text,
            });
        }
    }
    rows
}

fn summary(toolbox: &Toolbox, file: &SourceFile, folder: &str) -> Option<Entry> {
    let outer = (toolbox.facts(file).outline.symbols().iter()).filter(|symbol| {
        symbol.depth == 0 && matches!(symbol.kind, SymbolKind::Function | SymbolKind::Type)
    });
    let names = joined(outer.map(member), 220);
    let name = file
        .path()
        .strip_prefix(&format!("{folder}/"))
        .unwrap_or(file.path());
    (!names.is_empty()).then(|| Entry {
        heading: None,
        text: format!("{}: {names}", shown_path(name)),
    })
}

fn member(symbol: &Symbol) -> String {
    let call = if symbol.kind == SymbolKind::Function {
        "()"
    } else {
        ""
    };
    format!("{} {}{call}", span(symbol), symbol.name)
}
