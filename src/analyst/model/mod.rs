//! The analyst that is a model: the profile, the ten criteria side by side, a second pass, the closing.
//!
//! Each criterion has a conversation of its own, which keeps contexts small and lets one fail alone.
//! The second pass is a fresh conversation that sees the ratings and not the reading behind them, so
//! that it is not anchored by it, and cannot repeat a private note.

mod caller;
mod compaction;
mod conversation;
mod rating;
mod samples;
mod second_pass;
mod update;

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::StreamExt;
use serde_json::json;

use super::desk::{ProfileDesk, Profiled, Submission};
use super::prompts::{Prompts, Template};
use super::{Case, Controls, Findings, Progress, Stage, Stop, view};
use crate::endpoint::{Endpoint, ModelSettings};
use crate::rubric::CriterionId;
use crate::score::Points;
use crate::since::Update;
use crate::snapshot::{Snapshot, SourceFile};
use crate::tools::{Tool, Toolbox};
use crate::transcript::{History, Transcript};
use crate::verify::Verifier;
use caller::Caller;
use conversation::Conversation;

const README_LINES_SHOWN: usize = 120;
const INPUT_DROPPED: &str = "The model's server counted far fewer tokens than it was sent, so the \
    model may not have seen all of the rubric or of the code that it asked for.";

/// A model and the way it is asked. One serves any number of audits at once.
pub struct Model {
    pub settings: ModelSettings,
    pub endpoint: Endpoint,
    pub prompts: Prompts,
    /// Independent ratings of each criterion.
    pub samples: NonZeroU8,
    /// Criteria that one audit works on at a time.
    pub concurrency: NonZeroU8,
}

/// What the conversations of one audit share.
struct Session<'a> {
    model: &'a Model,
    case: Case<'a>,
    transcript: &'a Transcript,
    controls: &'a Controls,
    caller: Caller<'a>,
    toolbox: Toolbox,
    refusals: AtomicU64,
}

/// What is known once the profile is settled.
struct Project<'a> {
    profiled: &'a Profiled,
    verifier: Verifier<'a>,
}

impl Model {
    /// Goes as far as it can. Replies that the transcript has are not asked for again.
    pub async fn analyse(
        &self,
        case: Case<'_>,
        update: Option<&Update<'_>>,
        transcript: &Transcript,
        controls: &Controls,
    ) -> Findings {
        let session = Session {
            model: self,
            case,
            transcript,
            controls,
            caller: Caller::new(self, transcript, controls),
            toolbox: Toolbox::new(Arc::clone(case.snapshot)),
            refusals: AtomicU64::new(0),
        };
        let mut findings = update.map(Findings::carried).unwrap_or_default();
        let outcome = match update {
            Some(update) => session.update(update, &mut findings).await,
            None => session.run(&mut findings).await,
        };
        if let Err(stop) = outcome {
            let stop = session.caller.halt().cloned().unwrap_or(stop);
            for criterion in CriterionId::ALL
                .into_iter()
                .filter(|id| !findings.ratings.contains_key(id))
            {
                findings
                    .unrated
                    .entry(criterion)
                    .or_insert_with(|| not_rated(&stop));
            }
            findings.stop = Some(stop);
        }
        if transcript.recall(History::has_dropped_input) {
            findings.limitations.push(INPUT_DROPPED.to_owned());
        }
        findings.refusals = session.refusals.load(Ordering::Relaxed);
        findings
    }
}

impl Session<'_> {
    async fn run(&self, findings: &mut Findings) -> Result<(), Stop> {
        let profiled = self.reporting(Stage::Profile, self.profile().await, |_| None)?;
        findings.profile = Some(profiled.profile.clone());
        let verifier = Verifier::new(self.case.snapshot, profiled.profile.kind());
        let project = Project {
            profiled: &profiled,
            verifier,
        };
        let (rated, sampled): (BTreeMap<_, _>, BTreeMap<_, _>) =
            (self.rate_all(&project, None, findings).await?.into_iter())
                .map(|(id, settled)| ((id, settled.rated), (id, settled.samples)))
                .unzip();
        self.review(&project, &rated, findings).await?;
        // Not before: an unfinished card may show no total, not even a sample's.
        if let Some((samples, disputes)) = samples::compare(&sampled) {
            findings.samples = Some(samples);
            findings.limitations.extend(disputes);
        }
        Ok(())
    }

    async fn profile(&self) -> Result<Profiled, Stop> {
        let Case {
            snapshot,
            configuration,
            ..
        } = self.case;
        let readme = readme(snapshot).and_then(|file| {
            let lines = format!("1-{}", file.line_count().clamp(1, README_LINES_SHOWN));
            let range = json!({ "path": file.path(), "lines": lines });
            self.toolbox.call(Tool::ReadRange, &range).ok()
        });
        let mut conversation =
            Conversation::open(self, "profile", Stage::Profile, &[Submission::Profile])?;
        conversation.say(
            Template::Profile,
            view::profile(self.case, &self.toolbox, readme),
        )?;
        conversation
            .obtain(&mut ProfileDesk::new(snapshot, configuration))
            .await
    }

    /// Rates what `findings` lacks and keeps it there, and fails if a rating is missing.
    async fn rate_all(
        &self,
        project: &Project<'_>,
        update: Option<&Update<'_>>,
        findings: &mut Findings,
    ) -> Result<BTreeMap<CriterionId, rating::Settled>, Stop> {
        let rating = |criterion| async move {
            let outcome = self.rate(project, update, criterion).await;
            let score = |settled: &rating::Settled| {
                Some(settled.rated.rating.rating().score(criterion).counted.score)
            };
            (
                criterion,
                self.reporting(Stage::Criterion(criterion), outcome, score),
            )
        };
        let open = CriterionId::ALL
            .into_iter()
            .filter(|id| !findings.ratings.contains_key(id));
        let outcomes: BTreeMap<_, _> = futures::stream::iter(open.map(rating).collect::<Vec<_>>())
            .buffer_unordered(self.model.concurrency.get().into())
            .collect()
            .await;

        let (mut rated, mut first_stop) = (BTreeMap::new(), None);
        for (criterion, outcome) in outcomes {
            match outcome {
                Ok(settled) => {
                    findings
                        .ratings
                        .insert(criterion, settled.rated.rating.clone());
                    findings.private_notes.extend(settled.private_notes.clone());
                    rated.insert(criterion, settled);
                }
                Err(stop) => {
                    findings.unrated.insert(criterion, not_rated(&stop));
                    first_stop.get_or_insert(stop);
                }
            }
        }
        first_stop.map_or(Ok(rated), Err)
    }

    /// Opens a conversation with the method and what the profile found.
    fn briefed(
        &self,
        project: &Project<'_>,
        topic: &str,
        stage: Stage,
        submissions: &[Submission],
    ) -> Result<Conversation<'_>, Stop> {
        let mut conversation = Conversation::open(self, topic, stage, submissions)?;
        conversation.say(
            Template::Project,
            view::project(self.case, project.profiled),
        )?;
        Ok(conversation)
    }

    fn reporting<T>(
        &self,
        stage: Stage,
        outcome: Result<T, Stop>,
        score: impl Fn(&T) -> Option<Points>,
    ) -> Result<T, Stop> {
        self.controls.report(match &outcome {
            Ok(done) => Progress::Done {
                stage,
                score: score(done),
            },
            Err(stop) => Progress::Failed {
                stage,
                cause: stop.cause(),
            },
        });
        outcome
    }

    fn count_refusals(&self, count: usize) {
        self.refusals.fetch_add(count as u64, Ordering::Relaxed);
    }
}

fn not_rated(stop: &Stop) -> String {
    format!("Not rated, because {}.", stop.cause())
}

/// The README of the rated folder, in English where there are translations beside it.
fn readme(snapshot: &Snapshot) -> Option<&SourceFile> {
    let subpath = snapshot.subject().subpath.as_ref();
    let start = subpath.map_or("readme".to_owned(), |folder| {
        format!("{folder}/readme").to_lowercase()
    });
    (snapshot.rated_files())
        .filter(|file| file.path().to_lowercase().starts_with(&start))
        .min_by_key(|file| file.path().len())
}
