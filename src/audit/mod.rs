//! The one flow from a target to a card, on which every command that audits stands.
//!
//! It has two steps. [`Auditor::start`] reads the target and claims a folder, and is where bad input
//! is refused. [`Auditor::finish`] spends, and ends with a card on disk however far it got.

mod earlier;
mod folder;
mod instructions;
mod offline;
mod planted;
mod publish;
mod start;
mod update;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, ensure};
use serde_json::json;

pub use earlier::{Earlier, is_update, source_of_card, target_of_card};
pub use folder::{EARLIER, Folder, PRIVATE_NOTES_FILE, REVIEW_FILE, lock_with_gitignore};
pub use publish::PRIVATE_NOTES_HEADING;
pub use start::{Job, clean_configuration, source_for, source_of};

use crate::analyst::model::Model;
use crate::analyst::{Case, Controls, Findings, Stop};
use crate::budget::Spend;
use crate::card::{self, Card, JSON_FILE, MARKDOWN_FILE, Provenance, Rater, Samples};
use crate::rubric::Rubric;
use crate::snapshot::{Pin, Snapshot};
use crate::survey::{Queries, Survey};
use crate::transcript::{History, Recipe, Transcript};
use crate::verify::{self, CardParts, VerifiedCard};
use earlier::Basis;
use update::Reasons;

/// A rubric and an analyst. One serves any number of audits at once.
pub struct Auditor {
    pub rubric: Rubric,
    pub queries: Queries,
    pub analyst: Analyst,
}

pub enum Analyst {
    Offline,
    Model(Box<Model>),
}

/// An audit that has its code and its folder.
pub struct Audit {
    pub snapshot: Arc<Snapshot>,
    /// What the user should know before it goes on.
    pub warnings: Vec<String>,
    folder: Folder,
    transcript: Transcript,
    began: Instant,
    name: Option<String>,
    /// The earlier card, where this is an update.
    basis: Option<Basis>,
    /// `--since` named the folder's own card, and the code has not changed.
    is_current: bool,
}

pub struct Outcome {
    /// As it is on disk, and verified.
    pub card: Card,
    pub folder: PathBuf,
    pub spend: Spend,
    pub stop: Option<Stop>,
    /// Why the card in the folder was left alone, if it was.
    pub kept: Option<Kept>,
    /// Empty unless this run updated an earlier card.
    pub reopened: Reasons,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    /// A person has edited or signed it.
    Edited,
    /// It was to be updated, and is of this very code.
    Current,
}

impl Auditor {
    pub fn recipe(&self, configuration: Option<String>) -> Recipe {
        let analyst = match &self.analyst {
            Analyst::Offline => json!("offline"),
            Analyst::Model(model) => json!({
                "model": model.settings.identity(),
                "prompts_digest": model.prompts.digest(),
                "samples": model.samples,
            }),
        };
        Recipe {
            configuration,
            rubric_digest: self.rubric.digest(),
            analyst,
        }
    }

    /// An `Err` is a fault on this machine. What a provider or a limit stops is an incomplete card.
    pub async fn finish(&self, mut audit: Audit, controls: &Controls) -> anyhow::Result<Outcome> {
        // It may have waited for its turn in a batch.
        audit.began = Instant::now();
        if let Some(why) = audit.kept() {
            return audit.keep_card(why);
        }
        let survey = Survey::run(&audit.snapshot, &self.queries);
        let configuration = audit
            .transcript
            .header()
            .identity
            .recipe
            .configuration
            .as_deref();
        let case = Case {
            snapshot: &audit.snapshot,
            survey: &survey,
            rubric: &self.rubric,
            configuration,
        };
        if let Some(basis) = &audit.basis
            && let Some(outcome) = self.update(&audit, basis, case, controls).await?
        {
            return Ok(outcome);
        }
        let findings = match &self.analyst {
            Analyst::Offline => offline::findings(case)?,
            Analyst::Model(model) => model.analyse(case, None, &audit.transcript, controls).await,
        };
        audit.conclude(findings, &survey, self.provenance())
    }

    fn provenance(&self) -> Provenance {
        let common = Provenance {
            rubric_digest: Some(self.rubric.digest()),
            ..Provenance::default()
        };
        match &self.analyst {
            Analyst::Offline => Provenance {
                rater: Rater::OfflineRules,
                caveat: offline::caveat(&self.rubric),
                ..common
            },
            Analyst::Model(model) => Provenance {
                rater: Rater::Model {
                    name: model.settings.name.clone(),
                },
                prompts_digest: Some(model.prompts.digest().to_owned()),
                ..common
            },
        }
    }
}

impl Audit {
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What the card was made from, where this is an update that has yet to be written.
    pub fn since(&self) -> Option<&Pin> {
        Some(&self.basis.as_ref()?.card.subject.pin)
    }

    /// Why there is nothing to do but verify the folder's card, if that is so.
    pub fn kept(&self) -> Option<Kept> {
        let edited = self.has_edited_card().then_some(Kept::Edited);
        edited.or(self.is_current.then_some(Kept::Current))
    }

    /// What earlier runs of this audit have used.
    pub fn spend(&self) -> Spend {
        self.transcript.recall(|history| history.spend())
    }

    /// Whether it has neither asked for anything nor written a card.
    pub fn is_blank(&self) -> bool {
        self.transcript.recall(History::is_empty)
    }

    /// Leaves no trace of an audit that was started and will not be finished, if it is blank.
    pub fn abandon(self) {
        // An update's transcript is the way back to the card that it displaced.
        let has_displaced = is_update(&self.transcript.header().identity.recipe)
            && self.folder.file(EARLIER).exists();
        if self.is_blank() && !has_displaced {
            self.folder.release();
        }
    }

    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Whether a person has edited or signed the card, which no analyst may then replace.
    pub fn has_edited_card(&self) -> bool {
        self.is_edited(JSON_FILE) || self.is_edited(MARKDOWN_FILE)
    }

    fn is_edited(&self, name: &str) -> bool {
        self.transcript
            .recall(|history| self.folder.is_edited(name, history))
    }

    /// Makes the card from what an analyst found, and writes it.
    pub fn conclude(
        &self,
        findings: Findings,
        survey: &Survey,
        provenance: Provenance,
    ) -> anyhow::Result<Outcome> {
        let mut limitations = findings.limitations;
        limitations.push("Only the source was read. Nothing was run or installed.".to_owned());
        limitations.push(instructions::sentence(survey));
        let parts = CardParts {
            date: self.transcript.header().started,
            provenance: Provenance {
                caveat: (findings.samples.as_ref().map(Samples::sentence)).or(provenance.caveat),
                samples: findings.samples,
                ..provenance
            },
            profile: findings.profile,
            ratings: findings.ratings,
            unrated: findings.unrated,
            reaudit_log: findings.reaudit_log,
            edits: findings.edits,
            closing: findings.closing,
            limitations,
            stopped: findings
                .stop
                .as_ref()
                .map(|stop| format!("It did not finish, because {}.", stop.cause())),
        };
        let verified = VerifiedCard::assemble(&self.snapshot, parts).named(self.name.as_deref());
        self.publish(&verified, &findings.private_notes, findings.refusals)?;
        Ok(Outcome {
            stop: findings.stop,
            ..self.outcome(verified.card().clone())
        })
    }

    fn keep_card(&self, why: Kept) -> anyhow::Result<Outcome> {
        let folder = self.folder().display();
        let way_out = || {
            format!(
                "the card in {folder} has been edited, and is left as it is; run `depthscore verify {folder}` to see \
                 what is wrong, or remove {JSON_FILE} and {MARKDOWN_FILE} to have them written again"
            )
        };
        let stated = card::read(self.folder()).with_context(way_out)?;
        ensure!(
            verify::check_card(&stated, &self.snapshot).passed(),
            way_out()
        );
        Ok(Outcome {
            kept: Some(why),
            ..self.outcome(stated.into_card())
        })
    }

    fn outcome(&self, card: Card) -> Outcome {
        Outcome {
            card,
            folder: self.folder().to_owned(),
            spend: self.spend(),
            stop: None,
            kept: None,
            reopened: Reasons::new(),
        }
    }
}
