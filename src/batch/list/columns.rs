//! What the names of a table's columns, or of an object's keys, stand for.

use anyhow::{bail, ensure};

use super::{Row, trimmed};
use crate::text::clipped;

/// The five fields in the order of [`Row`]. Each has its own name first, then those that people also use.
const FIELDS: [&[&str]; 5] = [
    &[
        "target",
        "targets",
        "repo",
        "repos",
        "repository",
        "repositories",
        "url",
        "repourl",
        "repositoryurl",
    ],
    &["rev", "revision", "ref", "branch", "tag", "commit", "sha"],
    &["subpath", "subdir", "subdirectory", "subfolder"],
    &["configuration", "config"],
    &["name"],
];

/// Where each field stands among a row's cells.
pub struct Columns {
    places: [Option<usize>; 5],
    pub ignored: Vec<String>,
}

fn normal(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// A path such as `./repo` is no column's name.
fn field_of(name: &str) -> Option<usize> {
    let normal = normal(name);
    FIELDS
        .iter()
        .position(|names| names.contains(&&*normal) && !name.contains(['/', '.']))
}

pub fn is_known(name: &str) -> bool {
    field_of(name).is_some()
}

pub fn is_target(name: &str) -> bool {
    field_of(name) == Some(0)
}

impl Columns {
    pub fn of(names: &[String]) -> anyhow::Result<Self> {
        let mut places = [None; 5];
        for (field, (place, known)) in places.iter_mut().zip(FIELDS).enumerate() {
            let own = known[0];
            let mut candidates: Vec<_> = names
                .iter()
                .enumerate()
                .filter(|(_, name)| field_of(name) == Some(field))
                .collect();
            if candidates.iter().any(|(_, name)| normal(name) == own) {
                candidates.retain(|(_, name)| normal(name) == own);
            }
            match candidates[..] {
                [] => refuse_misspelling(names, own)?,
                [(index, _)] => *place = Some(index),
                [(_, one), (_, other), ..] => bail!(
                    "both `{one}` and `{other}` could be the {own}; call just one of them `{own}`"
                ),
            }
        }
        let unused = names
            .iter()
            .enumerate()
            .filter(|(index, name)| !name.is_empty() && !places.contains(&Some(*index)));
        Ok(Self {
            ignored: unused.map(|(_, name)| name.clone()).collect(),
            places,
        })
    }

    pub fn uses(&self, index: usize) -> bool {
        self.places.contains(&Some(index))
    }

    pub fn row(&self, line: usize, cells: &[String]) -> Row {
        let [target, rev, subpath, configuration, name] = self.places.map(|place| {
            let cell = trimmed(cells.get(place?)?);
            (!cell.is_empty()).then(|| cell.to_owned())
        });
        let fault = target
            .is_none()
            .then(|| "the row has no target; give it one, or remove it".to_owned());
        Row {
            line,
            target: target.unwrap_or_default(),
            rev,
            subpath,
            configuration,
            name,
            fault,
            since: None,
        }
    }
}

/// To pass over `subpth` would be to pay for audits of the wrong code.
fn refuse_misspelling(names: &[String], own: &str) -> anyhow::Result<()> {
    for name in names.iter().filter(|name| !is_known(name)) {
        let is_near = strsim::osa_distance(&normal(&clipped(name, 40)), own) <= own.len() / 6;
        ensure!(
            !is_near && normal(name) != format!("{own}s"),
            "`{name}` looks like `{own}`; spell it so, or give it quite another name"
        );
    }
    Ok(())
}

pub fn ignored_warning<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let names: Vec<_> = names
        .into_iter()
        .take(12)
        .map(|name| format!("`{}`", clipped(name, 40)))
        .collect();
    (!names.is_empty()).then(|| format!("the list's {} will not be used; a row has target, rev, subpath, configuration and name", names.join(", ")))
}
