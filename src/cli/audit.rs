//! `depthscore audit`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::auditor_args::{AuditorArgs, up_to};
use super::progress::Display;
use super::target_args::TargetArgs;
use super::{Exit, interrupt, output};
use crate::analyst::Controls;
use crate::audit::{Analyst, Audit, Auditor, Earlier, Job, Kept, Outcome, PRIVATE_NOTES_FILE};
use crate::budget::Limits;
use crate::card::MARKDOWN_FILE;
use crate::report::terminal;
use crate::since::{in_short, revision_in_words};
use crate::snapshot::{OpenOptions, Target};
use crate::text::{counted, printable};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,

    /// The configuration to rate [default: the mode that the README opens with, no flags]
    #[arg(long, value_name = "TEXT")]
    configuration: Option<String>,

    /// The audit's folder [default: ./depthscore/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Start from this earlier card, and rate again only what has changed under it
    #[arg(long, value_name = "CARD")]
    since: Option<PathBuf>,

    /// Exit with 1 if the total is below this
    #[arg(long, value_name = "SCORE", value_parser = up_to(10.0))]
    fail_under: Option<f64>,

    #[command(flatten)]
    auditor: AuditorArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Exit> {
        let auditor = self.auditor.auditor()?;
        let job = self.job()?;
        let audit = match &self.since {
            Some(card) => auditor.start_since(&job, Earlier::find(card, &job.out)?)?,
            None => auditor.start(&job)?,
        };
        audit
            .warnings
            .iter()
            .for_each(|warning| output::warning(warning));
        let outcome = finish(&auditor, audit, self.auditor.limits())?;
        output::result(&summary(&outcome))?;
        match outcome.kept {
            Some(Kept::Edited) => output::note(
                "A person has edited or signed this card, so it was left as it is. Use --out for a new audit.",
            ),
            Some(Kept::Current) => {
                output::note("The card is of this very code, so there is nothing to update.")
            }
            None => {}
        }
        Ok(self.judge(&outcome))
    }

    fn job(&self) -> anyhow::Result<Job> {
        let TargetArgs {
            target,
            rev,
            subpath,
        } = &self.target;
        let target = Target::parse(target)?;
        let by_name =
            || Path::new("depthscore").join(Job::default_name(&target, subpath.as_deref()));
        let job = Job {
            out: self.out.clone().unwrap_or_else(by_name),
            options: OpenOptions {
                rev: rev.clone(),
                subpath: subpath.clone(),
            },
            configuration: self.configuration.clone(),
            name: None,
            target,
        };
        if self.out.is_none() {
            job.refuse_planted("name another folder with --out, or that one if it is your own")?;
        }
        Ok(job)
    }

    fn judge(&self, outcome: &Outcome) -> Exit {
        let Some(total) = outcome.card.total().complete() else {
            if let Some(stop) = &outcome.stop {
                output::error(&anyhow::anyhow!("the audit is incomplete: {stop}"));
            }
            return Exit::Incomplete;
        };
        match self.fail_under {
            Some(least) if total.as_f64() < least => {
                output::note(&format!(
                    "The total of {total} is below --fail-under {least}."
                ));
                Exit::CheckFailed
            }
            _ => Exit::Done,
        }
    }
}

fn finish(auditor: &Auditor, audit: Audit, limits: Limits) -> anyhow::Result<Outcome> {
    let (Analyst::Model(model), None) = (&auditor.analyst, audit.kept()) else {
        return futures::executor::block_on(auditor.finish(audit, &Controls::default()));
    };
    let (name, model) = (&audit.snapshot.subject().name, &model.settings.name);
    output::note(&match (audit.spend().requests, audit.since()) {
        (0, None) => format!("Auditing {name} with {model}."),
        (0, Some(pin)) => format!(
            "Updating {name} from {}, with {model} for what has changed.",
            revision_in_words(pin)
        ),
        (stored, _) => format!(
            "Resuming the audit of {name} with {model}, from {}.",
            counted(stored as usize, "stored reply", "stored replies")
        ),
    });
    let display = Arc::new(Display::new());
    let shown = Arc::clone(&display);
    let outcome = interrupt::run(async |interrupt| {
        let controls = Controls {
            limits,
            interrupt,
            observer: Some(Arc::new(move |progress| shown.show(progress))),
            ..Controls::default()
        };
        auditor.finish(audit, &controls).await
    });
    display.clear();
    outcome
}

fn summary(outcome: &Outcome) -> String {
    let mut text = terminal::summary(&outcome.card) + "\n";
    for (criterion, causes) in &outcome.reopened {
        text += &format!("Reopened {criterion}: {}\n", in_short(causes));
    }
    if outcome.spend.requests + outcome.spend.lost_requests > 0 {
        text += &format!("Used: {}\n", terminal::spend_line(&outcome.spend));
    }
    let path = |name| printable(&outcome.folder.join(name).display().to_string()).into_owned();
    text += &format!("Card: {} and .json\n", path(MARKDOWN_FILE));
    if outcome.folder.join(PRIVATE_NOTES_FILE).exists() {
        text += &format!(
            "Not for publishing: {} tells of possible undisclosed defects\n",
            path(PRIVATE_NOTES_FILE)
        );
    }
    text
}
