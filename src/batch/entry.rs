//! A row that has been checked, and told apart from the others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Row;
use super::summary::{Problem, Report};
use crate::audit::{Earlier, Job, clean_configuration};
use crate::redact::redact;
use crate::snapshot::{OpenOptions, Target, clean_subpath};
use crate::text::{clipped, digest, one_line};
use crate::transcript::{Header, Recipe};

const LONGEST_LABEL: usize = 200;

#[derive(Debug, Clone)]
pub struct Entry {
    /// Equal for two ways of writing one row, wherever it stands and whatever it is called.
    pub key: String,
    pub target: Target,
    pub options: OpenOptions,
    pub configuration: Option<String>,
    pub name: Option<String>,
    pub since: Option<PathBuf>,
}

/// A distinct row and what is known of it so far. One that cannot be used has only its report.
pub struct Checked {
    pub entry: Option<Entry>,
    pub report: Report,
}

/// Repeats are folded into the first of them, whose report gets their lines.
pub fn check(rows: &[Row]) -> Vec<Checked> {
    let mut checked: Vec<Checked> = Vec::with_capacity(rows.len());
    let mut seen = HashMap::new();
    for row in rows {
        match Entry::of(row) {
            Err(fault) => checked.push(Checked {
                entry: None,
                report: unusable(row, &fault),
            }),
            Ok(entry) => {
                let index = *seen.entry(entry.key.clone()).or_insert(checked.len());
                match checked.get_mut(index) {
                    Some(first) => first.report.lines.push(row.line),
                    None => checked.push(Checked {
                        report: entry.report(row.line),
                        entry: Some(entry),
                    }),
                }
            }
        }
    }
    checked
}

impl Entry {
    pub fn of(row: &Row) -> anyhow::Result<Self> {
        if let Some(fault) = &row.fault {
            anyhow::bail!("{fault}");
        }
        let target = Target::parse(&row.target)?;
        let rev = row.rev.clone().filter(|rev| rev != "HEAD");
        let subpath = row
            .subpath
            .as_deref()
            .map(clean_subpath)
            .transpose()?
            .flatten();
        let configuration = row.configuration.as_deref().and_then(clean_configuration);
        let parts = [
            Some(&target.key()),
            rev.as_ref(),
            subpath.as_ref(),
            configuration.as_ref(),
        ]
        .map(|part| part.cloned().unwrap_or_default());
        Ok(Self {
            key: digest(parts),
            target,
            options: OpenOptions { rev, subpath },
            configuration,
            name: row.name.as_deref().map(label),
            since: row.since.clone(),
        })
    }

    /// What `audit` would call its folder.
    pub fn default_name(&self) -> String {
        Job::default_name(&self.target, self.options.subpath.as_deref())
    }

    /// `pin` takes the place of the row's own revision.
    pub fn job(&self, pin: Option<&str>, out: PathBuf) -> Job {
        let rev = pin.map(str::to_owned).or_else(|| self.options.rev.clone());
        Job {
            target: self.target.clone(),
            options: OpenOptions {
                rev,
                ..self.options.clone()
            },
            configuration: self.configuration.clone(),
            name: self.name.clone(),
            out,
        }
    }

    /// The card that the row's audit in `folder` starts from, if it is an update.
    pub fn earlier(&self, folder: &Path) -> anyhow::Result<Option<Earlier>> {
        self.since
            .as_ref()
            .map(|card| Earlier::find(card, folder))
            .transpose()
    }

    /// Whether the audit in `folder` was made in the way that the row and `recipe` ask for.
    pub fn is_met_by(&self, audit: &Header, recipe: &Recipe, folder: &Path) -> bool {
        let stored = &audit.identity.recipe;
        (self.earlier(folder)).is_ok_and(|earlier| {
            earlier.map_or(stored == recipe, |it| it.is_met_by(stored, recipe))
        })
    }

    /// Whether the audit is of this row's target, or of a folder that has been moved away since.
    pub fn has_place_of(&self, audit: &Header) -> bool {
        let origin = &audit.origin;
        let is_same_target =
            Target::parse(&origin.target).map_or(true, |target| target.key() == self.target.key());
        is_same_target && origin.subpath == self.options.subpath
    }

    /// Whether the audit was made for this very row.
    pub fn asked_for(&self, audit: &Header) -> bool {
        self.has_place_of(audit)
            && audit.origin.rev == self.options.rev
            && audit.identity.recipe.configuration == self.configuration
    }

    fn report(&self, line: usize) -> Report {
        Report {
            name: self.name.clone().unwrap_or_default(),
            lines: vec![line],
            target: self.target.to_string(),
            rev: self.options.rev.as_deref().map(label),
            subpath: self.options.subpath.clone(),
            configuration: self.configuration.clone(),
            ..Report::default()
        }
    }
}

fn unusable(row: &Row, fault: &anyhow::Error) -> Report {
    // What stands before an `@` may be the password of a mistyped URL.
    let target = row
        .target
        .rsplit_once('@')
        .filter(|(before, _)| before.contains(':'))
        .map_or(&*row.target, |(_, after)| after);
    let mut report = Report {
        name: row
            .name
            .as_deref()
            .map_or_else(|| format!("line {}", row.line), label),
        lines: vec![row.line],
        target: label(target),
        ..Report::default()
    };
    report.fail(Problem::new("its row in the list cannot be used", fault));
    report
}

fn label(text: &str) -> String {
    clipped(&one_line(&redact(text)), LONGEST_LABEL).into_owned()
}
