//! `search`: the same search that the verifier runs for a claim, with its hits sorted by worth.

use regex::RegexBuilder;
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{Page, echo, joined, shown_path};
use super::{Toolbox, hits, paths};
use crate::search::{Query, SearchError};
use crate::snapshot::{View, is_within};
use crate::source::{Content, Role};
use crate::text::counted;

const MAX_CONTEXT: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A ripgrep regular expression, matched within one line.
    pattern: String,
    /// Folders or files. Default: all the rated code.
    #[serde(default)]
    paths: Vec<String>,
    /// Such as "*.py" or "!*.json".
    #[serde(default)]
    globs: Vec<String>,
    #[serde(default)]
    ignore_case: bool,
    /// Lines round each hit, up to 10.
    #[serde(default)]
    context: usize,
    #[serde(default)]
    include_comments: bool,
    /// Also show tests, examples, docs and vendored code.
    #[serde(default)]
    include_tests: bool,
    /// Hits to skip.
    #[serde(default)]
    offset: usize,
}

pub fn run(toolbox: &Toolbox, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let snapshot = &toolbox.snapshot;
    let (mut globs, named): (Vec<_>, Vec<_>) = arguments
        .paths
        .into_iter()
        .partition(|path| path.contains('*'));
    if !globs.is_empty() {
        page.note("A path with * was taken as a glob. In evidence, give it under globs.");
    }
    globs.extend(arguments.globs);
    let scope = paths::scope(snapshot, &named)?;
    let explain = |error| {
        match error {
        SearchError::NoFiles => "No file was searched: the paths and globs match none. A glob with a / in it starts at the repository's root, so try \"*.py\" or \"**/name/**\".".to_owned(),
        error => format!("Cannot search: {}.", echo(&error.to_string())),
    }
    };
    let query = Query::ours(&arguments.pattern, arguments.ignore_case, &globs).map_err(explain)?;
    let matches = query
        .run(snapshot, &scope, View::Redacted)
        .map_err(explain)?;
    let pattern = RegexBuilder::new(&arguments.pattern)
        .case_insensitive(arguments.ignore_case)
        .build()
        .ok();
    let found = hits::classify(toolbox, &matches, pattern.as_ref())?;

    let place = match scope.as_slice() {
        [root] if root == "." => String::new(),
        scope if scope == named => String::new(),
        scope => format!(
            " in {}",
            joined(scope.iter().map(|path| shown_path(path)), 200)
        ),
    };
    let searched = counted(matches.searched.len(), "file", "files");
    page.line(format!(
        "{} in {} of {searched}{place}.",
        counted(found.len(), "hit", "hits"),
        matches.files.len()
    ));

    // A path with nothing shipped in it was named for what it does hold.
    let asked_for: Vec<&String> = (scope.iter())
        .filter(|folder| {
            !matches.searched.iter().any(|file| {
                is_within(file.path(), folder) && toolbox.role(file.path()) == Role::Shipped
            })
        })
        .collect();
    let (shown, left_out): (Vec<_>, Vec<_>) = found.into_iter().partition(|hit| match hit.role {
        Role::Shipped => !hit.in_comment || arguments.include_comments,
        _ => {
            arguments.include_tests
                || asked_for
                    .iter()
                    .any(|folder| is_within(hit.file.path(), folder))
        }
    });
    if !left_out.is_empty() {
        let files = if shown.is_empty() {
            format!(": {}", hits::by_file(&left_out, 240))
        } else {
            String::new()
        };
        let switches = [(true, "include_comments"), (false, "include_tests")]
            .into_iter()
            .filter(|(is_shipped, _)| {
                left_out
                    .iter()
                    .any(|hit| (hit.role == Role::Shipped) == *is_shipped)
            })
            .map(|(_, switch)| switch.to_owned());
        page.note(format!(
            "Left out {}{files}. To see them, set {}.",
            hits::by_kind(&left_out),
            joined(switches, 100)
        ));
    }
    hits::write(
        toolbox,
        page,
        &shown,
        arguments.context.min(MAX_CONTEXT),
        arguments.offset,
        |_| false,
    );
    if matches.files.is_empty() {
        if arguments.pattern.contains(r"\|") {
            page.note(r"\| matches a bar. For alternatives, write a|b.");
        }
        let unread = (snapshot.unread().iter())
            .filter(|entry| {
                Content::of(&entry.path) != Content::Data
                    && scope.iter().any(|folder| is_within(&entry.path, folder))
            })
            .map(|entry| format!("{} ({})", shown_path(&entry.path), entry.reason));
        match joined(unread, 160) {
            unread if unread.is_empty() => {}
            unread => page.note(format!("Not read, so not searched: {unread}")),
        }
    }
    Ok(())
}
