//! Which files ripgrep would open.
//!
//! The `ignore` crate walks only a real directory, so its order of precedence is repeated here over
//! its own matchers: globs, then ignore files, then types, then hidden names.

use std::collections::HashMap;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};

use super::flags::Flags;
use super::{SearchError, tidy_path};
use crate::snapshot::{MAX_IGNORE_BYTES, Snapshot, SourceFile, View, is_within};

#[derive(Debug)]
pub struct Selector {
    globs: Override,
    types: Types,
    hidden: bool,
    /// The names of the ignore files that count, the strongest first.
    ignore_files: Vec<&'static str>,
}

/// The rules of each ignore file, under the file's name and its folder with a closing `/`.
type IgnoreRules<'s> = HashMap<(&'static str, &'s str), Gitignore>;

impl Selector {
    pub fn new(flags: &Flags) -> Result<Self, SearchError> {
        let bad_filter = |error: ignore::Error| SearchError::BadFilter(error.to_string());
        let mut ignore_files = Vec::new();
        if !flags.no_ignore && !flags.no_ignore_dot {
            ignore_files.extend([".rgignore", ".ignore"]);
        }
        if !flags.no_ignore && !flags.no_ignore_vcs {
            ignore_files.push(".gitignore");
        }
        Ok(Self {
            globs: globs(flags).map_err(bad_filter)?,
            types: types(flags).map_err(bad_filter)?,
            hidden: flags.hidden,
            ignore_files,
        })
    }

    pub fn files<'s>(
        &self,
        snapshot: &'s Snapshot,
        roots: &[&str],
    ) -> Result<Vec<&'s SourceFile>, SearchError> {
        let rules = self.ignore_rules(snapshot)?;
        let mut selected = Vec::new();
        for named in roots {
            let root = tidy_path(named);
            if named.starts_with('/') {
                return Err(SearchError::NoSuchPath((*named).to_owned()));
            }
            // A file that is named outright passes no filter.
            if let Some(file) = snapshot.file(&root) {
                selected.push(file);
                continue;
            }
            let mut within = (snapshot.files().iter())
                .filter(|file| is_within(file.path(), &root))
                .peekable();
            if within.peek().is_none() {
                check_exists(snapshot, &root)?;
            }
            let mut open_folders = HashMap::new();
            let below_root = if root == "." { 0 } else { root.len() + 1 };
            selected.extend(within.filter(|file| {
                let path = file.path();
                let mut folders = (path.match_indices('/'))
                    .filter(|(end, _)| *end >= below_root)
                    .map(|(end, _)| &path[..end]);
                folders.all(|folder| {
                    *open_folders
                        .entry(folder)
                        .or_insert_with(|| self.admits(&rules, folder, true))
                }) && self.admits(&rules, path, false)
            }));
        }
        if selected.is_empty() {
            return Err(SearchError::NoFiles);
        }
        Ok(selected)
    }

    fn admits(&self, rules: &IgnoreRules<'_>, path: &str, is_folder: bool) -> bool {
        let by_glob = self.globs.matched(path, is_folder);
        if !by_glob.is_none() {
            return by_glob.is_whitelist();
        }
        let by_ignore_file = self.ignore_verdict(rules, path, is_folder);
        let by_type = self.types.matched(path, is_folder);
        if by_ignore_file.is_ignore() || by_type.is_ignore() {
            return false;
        }
        let is_hidden = split_name(path).1.starts_with('.');
        by_ignore_file.is_whitelist() || by_type.is_whitelist() || self.hidden || !is_hidden
    }

    /// Among files of one name, the nearest decides.
    fn ignore_verdict(&self, rules: &IgnoreRules<'_>, path: &str, is_folder: bool) -> Match<()> {
        let folder_ends = || path.rmatch_indices('/').map(|(end, _)| end + 1).chain([0]);
        (self.ignore_files.iter())
            .flat_map(|name| folder_ends().map(move |end| (*name, path.split_at(end))))
            .filter_map(|(name, (folder, rest))| {
                let verdict = rules.get(&(name, folder))?.matched(rest, is_folder);
                Some(verdict.map(|_| ()))
            })
            .find(|verdict| !verdict.is_none())
            .unwrap_or(Match::None)
    }

    fn ignore_rules<'s>(&self, snapshot: &'s Snapshot) -> Result<IgnoreRules<'s>, SearchError> {
        let bytes = (snapshot.files().iter())
            .filter(|file| {
                self.ignore_files
                    .iter()
                    .any(|name| file.path().ends_with(name))
            })
            .map(|file| file.text(View::Raw).len());
        if bytes.sum::<usize>() > MAX_IGNORE_BYTES {
            return Err(SearchError::BadFilter(format!(
                "the target has more than {} MB of ignore files; add --no-ignore",
                MAX_IGNORE_BYTES >> 20
            )));
        }
        let read = |file: &'s SourceFile| {
            let (folder, name) = split_name(file.path());
            let name = self.ignore_files.iter().find(|known| **known == name)?;
            let mut builder = GitignoreBuilder::new(".");
            for line in file.text(View::Raw).lines() {
                // ripgrep, too, passes over a line that is no valid glob.
                let _ = builder.add_line(None, line);
            }
            Some(((*name, folder), builder.build().ok()?))
        };
        Ok(snapshot.files().iter().filter_map(read).collect())
    }
}

/// The folder with its closing `/`, and the name.
fn split_name(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// For a path with no text file under it. A folder of images exists all the same.
fn check_exists(snapshot: &Snapshot, root: &str) -> Result<(), SearchError> {
    let unread = snapshot.unread();
    if let Some(entry) = unread.iter().find(|entry| is_within(root, &entry.path)) {
        return Err(SearchError::Unread {
            path: entry.path.clone(),
            reason: entry.reason,
        });
    }
    if unread.iter().any(|entry| is_within(&entry.path, root)) {
        return Ok(());
    }
    Err(SearchError::NoSuchPath(root.to_owned()))
}

fn globs(flags: &Flags) -> Result<Override, ignore::Error> {
    let mut builder = OverrideBuilder::new(".");
    for glob in &flags.glob {
        builder.add(glob)?;
    }
    builder.case_insensitive(true)?;
    for glob in &flags.iglob {
        builder.add(glob)?;
    }
    builder.build()
}

fn types(flags: &Flags) -> Result<Types, ignore::Error> {
    if flags.types.is_empty() && flags.type_not.is_empty() {
        return Ok(Types::empty());
    }
    let mut builder = TypesBuilder::new();
    builder.add_defaults();
    for name in &flags.types {
        builder.select(name);
    }
    for name in &flags.type_not {
        builder.negate(name);
    }
    builder.build()
}
