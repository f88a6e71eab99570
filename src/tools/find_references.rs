//! `find_references`: whether anything that ships uses a name.

use std::collections::HashSet;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{Page, echo, joined};
use super::symbols::{self, Name};
use super::{Toolbox, hits, paths};
use crate::search::Query;
use crate::snapshot::View;
use crate::source::{Role, SymbolKind};
use crate::text::counted;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A function, class, field or constant: "run" or "Agent.run".
    symbol: String,
    /// Folders or files. Default: the whole repository.
    #[serde(default)]
    paths: Vec<String>,
    /// Uses to skip.
    #[serde(default)]
    offset: usize,
}

pub fn run(toolbox: &Toolbox, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let snapshot = &toolbox.snapshot;
    let name = Name::new(&arguments.symbol);
    let word = name.last();
    if word.is_empty() || word.contains([' ', '|', '\\']) {
        return Err(
            "Give one name as symbol, such as \"run\" or \"Agent.run\". For a pattern, use search."
                .to_owned(),
        );
    }
    let scope = if arguments.paths.is_empty() {
        vec![".".to_owned()]
    } else {
        paths::scope(snapshot, &arguments.paths)?
    };
    let expression = format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(word));
    let matches = Query::ours(&expression, false, &[])
        .and_then(|query| query.run(snapshot, &scope, View::Redacted))
        .map_err(|error| format!("Cannot search: {}.", echo(&error.to_string())))?;
    if matches.files.is_empty() {
        page.line(format!(
            "{} does not occur in the {}.{}",
            echo(word),
            counted(matches.searched.len(), "file searched", "files searched"),
            symbols::suggestions(toolbox, &matches.searched, &name)
        ));
        return Ok(());
    }

    let files = toolbox.prefer_shipped(matches.files.iter().map(|found| found.file).collect());
    let mut defined = symbols::definitions(toolbox, &files, &name);
    defined.retain(|definition| definition.symbol.kind != SymbolKind::Impl);
    let places = defined
        .iter()
        .map(|definition| format!("{} {definition}", definition.symbol.kind));
    page.line(match joined(places, 700) {
        places if places.is_empty() => {
            "No definition found: it may be a parameter, an attribute or a library's.".to_owned()
        }
        places => format!("Defined: {places}"),
    });

    let found = hits::classify(toolbox, &matches, Regex::new(&expression).ok().as_ref())?;
    let (mut live, elsewhere): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|hit| hit.role == Role::Shipped && !hit.in_comment);
    let defining_lines: HashSet<_> = (live.chunk_by(|a, b| a.file.path() == b.file.path()))
        .filter_map(|hits| Some(hits.first()?.file))
        .flat_map(|file| {
            (toolbox.facts(file).outline.symbols().iter())
                .filter(|symbol| symbol.name == word)
                .map(|symbol| (file.path(), symbol.line))
        })
        .collect();
    live.retain(|hit| {
        !defining_lines.contains(&(hit.file.path(), hit.line))
            || hit.text.contains(&format!(".{word}"))
    });
    // An import under another name is shown, since the uses go by that name.
    let renamed = format!("{word} as ");
    let (imports, uses): (Vec<_>, Vec<_>) = live.into_iter().partition(|hit| {
        toolbox.facts(hit.file).outline.is_import(hit.line) && !hit.text.contains(&renamed)
    });

    page.line(match uses.len() {
        0 if scope != ["."] => "No use in shipped code within these paths. Leave paths out to tell whether it is dead.".to_owned(),
0 => "No use in shipped code. It is dead, unless it is public API or is reached by a decorator, an override or a computed name.".to_owned(),
        count => format!("{} in shipped code, matched by the name {} alone.", counted(count, "use", "uses"), echo(word)),
    });
    if !imports.is_empty() {
        page.note(format!(
            "Imported or exported in: {}",
            hits::by_file(&imports, 160)
        ));
    }
    if !elsewhere.is_empty() {
        page.note(format!(
            "Also {}: {}",
            hits::by_kind(&elsewhere),
            hits::by_file(&elsewhere, 120)
        ));
    }
    hits::write(toolbox, page, &uses, 0, arguments.offset, |file| {
        name.owner()
            .is_some_and(|owner| file.text(View::Redacted).contains(owner))
    });
    Ok(())
}
