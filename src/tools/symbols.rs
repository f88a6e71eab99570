//! Finds a symbol by the name that a model gives it.

use std::collections::BTreeSet;
use std::fmt;

use rayon::prelude::*;

use super::Toolbox;
use super::page::{echo, joined, shown_path};
use super::paths::is_near;
use crate::snapshot::{SourceFile, View};
use crate::source::{Content, Role, Symbol, SymbolKind};

/// A name with dots between its parts, however it was written: `def Agent::run()` is `Agent.run`.
pub struct Name(String);

impl Name {
    pub fn new(given: &str) -> Self {
        let mut name = given.trim().trim_matches('`').trim_end_matches("()");
        for prefix in [
            "async ",
            "def ",
            "class ",
            "function ",
            "func ",
            "fn ",
            "self.",
            "this.",
        ] {
            name = name.strip_prefix(prefix).unwrap_or(name);
        }
        Self(name.replace("::", ".").replace(['(', '*', ')'], ""))
    }

    pub fn last(&self) -> &str {
        self.0.rsplit('.').next().unwrap_or_default()
    }

    /// The class or module before the last part.
    pub fn owner(&self) -> Option<&str> {
        self.0.rsplit('.').nth(1)
    }

    /// The name may leave out outer symbols, or start with the file's module.
    fn fits(&self, file: &SourceFile, symbol: &Symbol) -> bool {
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let is_in_module = || {
            let module = self
                .0
                .strip_suffix(&symbol.qualified)
                .and_then(|rest| rest.strip_suffix('.')?.rsplit('.').next());
            module.is_some_and(|module| file.path().split(['/', '.']).any(|part| part == module))
        };
        ends_with(&symbol.qualified, &self.0) || is_in_module()
    }
}

pub struct Definition<'t> {
    pub file: &'t SourceFile,
    pub symbol: &'t Symbol,
}

impl fmt::Display for Definition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, symbol } = self;
        write!(
            f,
            "{} {}:{}",
            symbol.qualified,
            shown_path(file.path()),
            span(symbol)
        )
    }
}

/// "7" or "7-9".
pub fn span(symbol: &Symbol) -> String {
    if symbol.first == symbol.last {
        symbol.first.to_string()
    } else {
        format!("{}-{}", symbol.first, symbol.last)
    }
}

/// The row that says which symbol the lines below it are in.
pub fn enclosing_row(symbol: Option<&Symbol>) -> String {
    symbol.map_or_else(
        || "@ top level".to_owned(),
        |symbol| format!("@ {} {}", symbol.qualified, span(symbol)),
    )
}

/// Shipped and rated files first.
pub fn definitions<'t>(
    toolbox: &'t Toolbox,
    files: &[&'t SourceFile],
    name: &Name,
) -> Vec<Definition<'t>> {
    let mut found: Vec<_> = (files.par_iter())
        .filter(|file| has_symbols(file, files) && file.text(View::Redacted).contains(name.last()))
        .flat_map_iter(|&file| {
            (toolbox.facts(file).outline.symbols().iter())
                .filter(move |symbol| name.fits(file, symbol))
                .map(move |symbol| Definition { file, symbol })
        })
        .collect();
    found.sort_by_key(|Definition { file, symbol }| {
        (
            toolbox.role(file.path()),
            !toolbox.snapshot.is_rated(file.path()),
            symbol.kind == SymbolKind::Impl,
        )
    });
    found
}

/// Headings count only in a file that was named.
fn has_symbols(file: &SourceFile, among: &[&SourceFile]) -> bool {
    among.len() == 1 || matches!(Content::of(file.path()), Content::Code(_))
}

/// A sentence that offers similar names, or nothing.
pub fn suggestions(toolbox: &Toolbox, files: &[&SourceFile], name: &Name) -> String {
    let near: BTreeSet<(usize, &str)> = (files.par_iter())
        .filter(|file| {
            files.len() == 1
                || (has_symbols(file, files) && toolbox.role(file.path()) == Role::Shipped)
        })
        .flat_map_iter(|file| toolbox.facts(file).outline.symbols())
        .filter(|symbol| is_near(&symbol.name, name.last()))
        .map(|symbol| {
            let compared = if name.owner().is_some() {
                &symbol.qualified
            } else {
                &symbol.name
            };
            (
                strsim::levenshtein(compared, &echo(&name.0)),
                symbol.qualified.as_str(),
            )
        })
        .collect();
    match joined(near.into_iter().take(6).map(|(_, name)| echo(name)), 400) {
        names if names.is_empty() => names,
        names => format!(" Nearest: {names}."),
    }
}
