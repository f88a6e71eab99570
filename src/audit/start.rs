//! Finding the audit that a command means: the one in its folder, a displaced one, or a new one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, ensure};

use super::{Audit, Auditor, Earlier, Folder};
use crate::redact::redact;
use crate::snapshot::{self, OpenOptions, Opened, Snapshot, Subject, Target, slug};
use crate::text::one_line;
use crate::transcript::{self, Header, Identity, Origin, Recipe, Transcript};

/// What to audit, and where to put it.
#[derive(Debug, Clone)]
pub struct Job {
    pub target: Target,
    pub options: OpenOptions,
    pub configuration: Option<String>,
    /// What the card calls the project, in place of the target's own name.
    pub name: Option<String>,
    pub out: PathBuf,
}

impl Job {
    /// The name of the folder that an audit gets unless it is given one.
    pub fn default_name(target: &Target, subpath: Option<&str>) -> String {
        match subpath
            .map(|subpath| subpath.trim_matches(['.', '/']))
            .filter(|subpath| !subpath.is_empty())
        {
            Some(subpath) => slug(&format!("{}-{subpath}", target.name())),
            None => target.name(),
        }
    }

    fn origin(&self) -> Origin {
        Origin {
            target: self.target.location(),
            rev: self.options.rev.clone(),
            subpath: self.options.subpath.clone(),
        }
    }

    /// An unfinished audit keeps its first commit, wherever the branch has moved since.
    fn open(&self, recipe: &Recipe) -> anyhow::Result<Opened> {
        let unfinished = transcript::read(&self.out.join(transcript::FILE))?.filter(|stored| {
            let history = stored.history();
            let is_the_same =
                stored.header.origin == self.origin() && stored.header.identity.recipe == *recipe;
            let has_begun = history.spend().requests > 0 || !history.claims().is_empty();
            is_the_same && !history.is_complete() && has_begun
        });
        let Some(Header { identity, .. }) = unfinished.map(|stored| stored.header) else {
            return Ok(snapshot::open(&self.target, &self.options)?);
        };
        let pinned = OpenOptions {
            rev: Some(identity.pin.hex().to_owned()),
            ..self.options.clone()
        };
        snapshot::open(&self.target, &pinned).or_else(|error| {
            let mut opened = snapshot::open(&self.target, &self.options)?;
            opened.warnings.push(format!(
                "the unfinished audit cannot go on, so a new one starts: {error}"
            ));
            Ok(opened)
        })
    }
}

impl Auditor {
    /// Reads the target and claims the folder. It blocks, and spends nothing.
    pub fn start(&self, job: &Job) -> anyhow::Result<Audit> {
        Audit::start(job, |configuration| self.recipe(configuration))
    }

    /// As [`Self::start`], for an update of an earlier card.
    pub fn start_since(&self, job: &Job, earlier: Earlier) -> anyhow::Result<Audit> {
        let configuration = job.configuration.as_deref().and_then(clean_configuration);
        let recipe = earlier.mark(self.recipe(configuration));
        let Opened {
            snapshot,
            mut warnings,
        } = job.open(&recipe)?;
        let snapshot = Arc::new(snapshot);
        let occupant = match earlier.is_in_out {
            true if earlier.is_current(snapshot.subject(), &recipe)? => Occupant::Current,
            true => Occupant::Basis,
            false => Occupant::Other,
        };
        // Before the folder is cleared: its transcript may be what leads to the old code.
        let basis = earlier.into_basis(&job.target, &snapshot, &recipe, &mut warnings)?;
        Ok(Audit {
            basis,
            ..Audit::claim(job, recipe, snapshot, warnings, occupant)?
        })
    }
}

/// What the audit that is in the folder already is to the one that starts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occupant {
    Other,
    /// Its card is being updated, so it is kept even if it cost nothing.
    Basis,
    /// Its card was to be updated, and is of this very code.
    Current,
}

impl Audit {
    /// As [`Auditor::start`], for any analyst. `recipe` is given the job's configuration.
    pub fn start(job: &Job, recipe: impl FnOnce(Option<String>) -> Recipe) -> anyhow::Result<Self> {
        let configuration = job.configuration.as_deref().and_then(clean_configuration);
        let recipe = recipe(configuration);
        let Opened { snapshot, warnings } = job.open(&recipe)?;
        Self::claim(job, recipe, Arc::new(snapshot), warnings, Occupant::Other)
    }

    fn claim(
        job: &Job,
        recipe: Recipe,
        snapshot: Arc<Snapshot>,
        mut warnings: Vec<String>,
        occupant: Occupant,
    ) -> anyhow::Result<Self> {
        let subject = snapshot.subject();
        let identity = Identity {
            pin: subject.pin.clone(),
            subpath: subject.subpath.clone(),
            recipe,
        };

        let folder = Folder::claim(&job.out)?;
        let found = folder.transcript()?;
        let is_current = occupant == Occupant::Current && found.is_some();
        let stored = match found {
            Some(stored) if is_current || stored.header.identity == identity => Some(stored),
            other => {
                let (kept, held) = match occupant {
                    Occupant::Other => (false, "an audit of other code or with other settings"),
                    Occupant::Basis | Occupant::Current => (true, "the earlier card"),
                };
                if let Some(shelf) = folder.vacate(other.as_ref(), kept)? {
                    warnings.push(format!(
                        "{} held {held}, which is now in {}",
                        job.out.display(),
                        shelf.display()
                    ));
                }
                folder.restore(&identity)?
            }
        };
        let path = folder.file(transcript::FILE);
        let transcript = match stored {
            Some(stored) => Transcript::resume(&path, stored)?,
            None => {
                let tool_version = env!("CARGO_PKG_VERSION").to_owned();
                let started = jiff::ZonedDateTime::now().date();
                Transcript::create(
                    &path,
                    Header {
                        tool_version,
                        started,
                        origin: job.origin(),
                        identity,
                    },
                )?
            }
        };
        Ok(Audit {
            snapshot,
            basis: None,
            is_current,
            folder,
            transcript,
            began: Instant::now(),
            name: job.name.clone(),
            warnings,
        })
    }
}

/// The configuration as a recipe holds it.
pub fn clean_configuration(text: &str) -> Option<String> {
    Some(one_line(&redact(text))).filter(|text| !text.is_empty())
}

/// The code that the audit in `folder` rated, read again from where it came.
pub fn source_of(folder: &Path) -> anyhow::Result<Snapshot> {
    let Header {
        origin, identity, ..
    } = transcript::read(&folder.join(transcript::FILE))?
        .with_context(|| {
            format!(
                "{} has no {} to say where the code is",
                folder.display(),
                transcript::FILE
            )
        })?
        .header;
    let options = OpenOptions {
        rev: Some(identity.pin.hex().to_owned()),
        subpath: origin.subpath,
    };
    Ok(snapshot::open(&Target::parse(&origin.target)?, &options)?.snapshot)
}

/// The very code that a card in `folder` is of: from `repo`, or else from where the audit read it.
pub fn source_for(
    folder: &Path,
    subject: &Subject,
    repo: Option<&Target>,
) -> anyhow::Result<Snapshot> {
    const WAY_OUT: &str = "cannot read the code that was audited; say where it is with --repo";
    let options = OpenOptions {
        rev: Some(subject.pin.hex().to_owned()),
        subpath: subject.subpath.clone(),
    };
    let snapshot = match repo {
        Some(target) => snapshot::open(target, &options)?.snapshot,
        None => source_of(folder).context(WAY_OUT)?,
    };
    ensure!(
        snapshot.subject().pin == subject.pin && snapshot.subject().subpath == subject.subpath,
        WAY_OUT
    );
    Ok(snapshot)
}
