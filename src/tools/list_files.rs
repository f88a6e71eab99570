//! `list_files`: a tree that opens as many folders as fit, the shipped code first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use globset::{Glob, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{Page, USUAL_BYTES, echo, joined, shown_path};
use super::{Toolbox, paths, relevance};
use crate::snapshot::{UnreadReason, is_within};
use crate::source::{Content, Role};
use crate::text::counted;

/// Bytes for the names of one folder's files, unless it is the one that was asked for.
const FILES_BYTES: usize = 320;
const MAX_SUBFOLDERS: usize = 120;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A folder. Default: the rated code.
    path: Option<String>,
    /// Only files that match, such as "*.yaml" or "*sandbox*".
    #[serde(default)]
    globs: Vec<String>,
}

struct Item<'s> {
    path: &'s str,
    role: Role,
    is_code: bool,
    lines: Result<usize, UnreadReason>,
}

/// A folder, joined with those below it while each holds only the next.
struct Folder<'i, 's> {
    items: &'i [Item<'s>],
    /// Where in each path the folder's name starts, and where it ends with its `/`.
    start: usize,
    end: usize,
    depth: usize,
}

pub fn run(toolbox: &Toolbox, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let snapshot = &toolbox.snapshot;
    let root = paths::resolve(snapshot, arguments.path.as_deref().unwrap_or("."))?;
    let (wanted, unwanted) = (
        glob_set(&arguments.globs, false)?,
        glob_set(&arguments.globs, true)?,
    );
    let is_listed = |path: &str| {
        is_within(path, &root)
            && (wanted.is_empty() || wanted.is_match(path))
            && !unwanted.is_match(path)
    };
    let read = snapshot
        .files()
        .iter()
        .filter(|file| is_listed(file.path()))
        .map(|file| (file.path(), Ok(file.line_count())));
    let unread = snapshot
        .unread()
        .iter()
        .filter(|entry| is_listed(&entry.path))
        .map(|entry| (entry.path.as_str(), Err(entry.reason)));
    let mut items: Vec<_> = (read.chain(unread))
        .map(|(path, lines)| Item {
            path,
            role: toolbox.role(path),
            is_code: Content::of(path).is_code(),
            lines,
        })
        .collect();
    items.sort_by_key(|item| item.path);
    if items.is_empty() {
        page.line("No file matches.");
        return Ok(());
    }

    let top = Folder::new(&items, 0, 0);
    page.line(format!(
        "{}. Each name is followed by its lines.",
        top.size()
    ));
    let opens_all = !wanted.is_empty() || top.role() != Role::Shipped;
    // By path, which is the order of a tree.
    let mut rows = BTreeMap::from([(top.path(), top.opened(USUAL_BYTES))]);
    let mut level = top.subfolders();
    let mut is_folded = level.len() > MAX_SUBFOLDERS;
    level.sort_by_key(|folder| Reverse(folder.code_lines()));
    level.truncate(MAX_SUBFOLDERS);
    rows.extend(level.iter().map(|folder| (folder.path(), folder.folded())));
    let mut used: usize = rows.values().map(String::len).sum();
    // Central folders are opened first, and the others level by level.
    let urgency = |folder: &Folder<'_, '_>| {
        (
            relevance::of_place(folder.path()),
            Reverse(folder.depth),
            folder.code_lines(),
        )
    };
    let mut closed: BTreeMap<_, _> = level
        .into_iter()
        .map(|folder| ((urgency(&folder), Reverse(folder.path())), folder))
        .collect();
    while let Some((_, folder)) = closed.pop_last() {
        let (row, inner) = (folder.opened(FILES_BYTES), folder.subfolders());
        let cost = row.len()
            + inner
                .iter()
                .map(|inner| inner.folded().len())
                .sum::<usize>();
        let after = (used + cost).saturating_sub(folder.folded().len());
        // The names of the main folders are worth a longer page.
        let room = if 2 * folder.code_lines() > top.code_lines() {
            USUAL_BYTES * 3 / 2
        } else {
            USUAL_BYTES
        };
        if after > room || !(opens_all || folder.role() == Role::Shipped) {
            is_folded = true;
            continue;
        }
        used = after;
        rows.insert(folder.path(), row);
        for folder in inner {
            rows.insert(folder.path(), folder.folded());
            closed.insert((urgency(&folder), Reverse(folder.path())), folder);
        }
    }
    for row in rows.values() {
        page.line(row);
    }
    let hidden = top.subfolders().len().saturating_sub(MAX_SUBFOLDERS);
    if hidden > 0 {
        page.note(format!(
            "Cut: {hidden} smaller folders. Find them with globs."
        ));
    }
    if is_folded || rows.values().any(|row| row.contains(" more")) {
        page.note("To see more of a folder, give it as path, or give globs.");
    }
    Ok(())
}

/// The globs that start with `!`, or the others. Each may match from any folder down.
fn glob_set(globs: &[String], negated: bool) -> Result<GlobSet, String> {
    let explain = |error: globset::Error| {
        format!(
            "Bad glob: {}. Write it as \"*.yaml\".",
            echo(&error.to_string())
        )
    };
    let mut set = GlobSetBuilder::new();
    for glob in globs.iter().filter(|glob| glob.starts_with('!') == negated) {
        let glob = glob.trim_start_matches('!').trim_start_matches("./");
        set.add(Glob::new(&format!("**/{glob}")).map_err(explain)?);
    }
    set.build().map_err(explain)
}

impl<'i, 's> Folder<'i, 's> {
    fn new(items: &'i [Item<'s>], start: usize, depth: usize) -> Self {
        let path = |item: Option<&Item<'s>>| item.map_or("", |item| item.path).bytes();
        let shared = path(items.first())
            .zip(path(items.last()))
            .take_while(|(a, b)| a == b);
        let end = shared
            .enumerate()
            .filter(|(_, (byte, _))| *byte == b'/')
            .last()
            .map_or(0, |(at, _)| at + 1);
        Self {
            items,
            start,
            end,
            depth,
        }
    }

    fn path(&self) -> &'s str {
        self.items
            .first()
            .and_then(|item| item.path.get(..self.end))
            .unwrap_or_default()
    }

    fn below(&self, item: &Item<'s>) -> &'s str {
        item.path.get(self.end..).unwrap_or_default()
    }

    fn subfolders(&self) -> Vec<Self> {
        let name = |item: &Item<'s>| self.below(item).split_once('/').map(|(name, _)| name);
        (self.items.chunk_by(|a, b| name(a) == name(b)))
            .filter(|items| items.first().and_then(name).is_some())
            .map(|items| Self::new(items, self.end, self.depth + 1))
            .collect()
    }

    /// The most interesting role within.
    fn role(&self) -> Role {
        self.items
            .iter()
            .map(|item| item.role)
            .min()
            .unwrap_or(Role::Shipped)
    }

    fn code_lines(&self) -> usize {
        (self
            .items
            .iter()
            .filter(|item| item.is_code && item.role == Role::Shipped))
        .filter_map(|item| item.lines.ok())
        .sum()
    }

    fn size(&self) -> String {
        let lines: usize = self.items.iter().filter_map(|item| item.lines.ok()).sum();
        let size = format!(
            "{}, {}",
            counted(self.items.len(), "file", "files"),
            counted(lines, "line", "lines")
        );
        match self.items.iter().filter(|item| item.lines.is_err()).count() {
            0 => size,
            unread => format!("{size}, {unread} not read"),
        }
    }

    fn title(&self) -> String {
        let name = self
            .path()
            .get(self.start..)
            .filter(|name| !name.is_empty())
            .unwrap_or("./");
        format!(
            "{}{}{}",
            " ".repeat(self.depth),
            shown_path(name),
            mark(self.role(), Role::Shipped)
        )
    }

    fn folded(&self) -> String {
        format!("{} ({})", self.title(), self.size())
    }

    /// With its files. Where not all fit, the largest code comes first.
    fn opened(&self, room: usize) -> String {
        let role = self.role();
        let label = |item: &&Item<'s>| match item.lines {
            Ok(lines) => format!(
                "{} {lines}{}",
                shown_path(self.below(item)),
                mark(item.role, role)
            ),
            Err(reason) => format!("{} [not read: {reason}]", shown_path(self.below(item))),
        };
        let mut files: Vec<_> = self
            .items
            .iter()
            .filter(|item| !self.below(item).contains('/'))
            .collect();
        // Where tests lie beside the code, their names only repeat its names.
        let tests = if self.depth > 0 && role == Role::Shipped {
            files.extract_if(.., |item| item.role == Role::Test).count()
        } else {
            0
        };
        let tests = if tests == 0 {
            String::new()
        } else {
            format!(" (+{})", counted(tests, "test", "tests"))
        };
        let is_inert = |item: &Item<'s>| Content::of(item.path) == Content::Data;
        if files
            .iter()
            .map(|item| label(item).len() + 2)
            .sum::<usize>()
            > room
        {
            files.sort_by_key(|item| {
                (
                    is_inert(item),
                    item.role,
                    !item.is_code,
                    Reverse(item.lines.unwrap_or(0)),
                )
            });
        }
        let room = if self.depth > 0 && files.iter().all(|item| is_inert(item)) {
            0
        } else {
            room
        };
        format!(
            "{} {}{tests}",
            self.title(),
            joined(files.iter().map(label), room)
        )
        .trim_end()
        .to_owned()
    }
}

fn mark(role: Role, expected: Role) -> String {
    if role == expected {
        String::new()
    } else {
        format!(" [{role}]")
    }
}
