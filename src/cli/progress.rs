//! One audit's progress on stderr: a line for each stage on a terminal, and plain lines in a log.

use std::collections::BTreeMap;
use std::time::Duration;

use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::output;
use crate::analyst::{Progress, Stage};
use crate::report::terminal::spend_line;
use crate::rubric::CriterionId;

pub enum Display {
    Live {
        lines: MultiProgress,
        stages: BTreeMap<Stage, ProgressBar>,
        footer: ProgressBar,
    },
    Plain,
}

impl Display {
    pub fn new() -> Self {
        let lines = MultiProgress::new();
        if lines.is_hidden() {
            return Self::Plain;
        }
        let line = |template: &str| {
            let style = ProgressStyle::with_template(template)
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            lines.add(ProgressBar::new_spinner().with_style(style))
        };
        let criteria = CriterionId::ALL.map(Stage::Criterion);
        let stages = [Stage::Profile]
            .into_iter()
            .chain(criteria)
            .chain([Stage::SecondPass, Stage::Closing]);
        let stages = stages
            .map(|stage| {
                let bar = line("  {prefix:46} {wide_msg}").with_prefix(name(stage));
                bar.tick();
                (stage, bar)
            })
            .collect();
        let footer = line("{spinner:.cyan} {elapsed} {wide_msg:.dim}");
        footer.enable_steady_tick(Duration::from_millis(120));
        Self::Live {
            lines,
            stages,
            footer,
        }
    }

    pub fn show(&self, progress: Progress) {
        let Self::Live { stages, footer, .. } = self else {
            return log(progress);
        };
        let (stage, state) = match progress {
            Progress::Working { stage, turn } => (stage, style(format!("turn {turn}")).cyan()),
            Progress::Done { stage, score } => (
                stage,
                style(score.map_or("done".to_owned(), |score| score.to_string())).green(),
            ),
            Progress::Failed { stage, cause } => (stage, style(cause).red()),
            Progress::Retrying { cause, pause } => {
                return footer.set_message(retrying(cause, pause));
            }
            Progress::Spent(spend) => return footer.set_message(spend_line(&spend)),
        };
        if let Some(bar) = stages.get(&stage) {
            bar.set_message(state.for_stderr().to_string());
        }
    }

    pub fn clear(&self) {
        if let Self::Live {
            lines,
            stages,
            footer,
        } = self
        {
            stages
                .values()
                .chain([footer])
                .for_each(ProgressBar::finish_and_clear);
            let _ = lines.clear();
        }
    }
}

fn log(progress: Progress) {
    output::note(&match progress {
        Progress::Done {
            stage,
            score: Some(score),
        } => format!("{}: {score}", name(stage)),
        Progress::Done { stage, score: None } => format!("{}: done", name(stage)),
        Progress::Failed { stage, cause } => format!("{}: {cause}", name(stage)),
        Progress::Retrying { cause, pause } => retrying(cause, pause),
        Progress::Working { .. } | Progress::Spent(_) => return,
    });
}

fn retrying(cause: &str, pause: Duration) -> String {
    format!(
        "Trying again in {:.0} s, since {cause}",
        pause.as_secs_f64().ceil()
    )
}

fn name(stage: Stage) -> String {
    match stage {
        Stage::Profile => "Profile".to_owned(),
        Stage::Criterion(id) => format!("{id} {}", id.title()),
        Stage::SecondPass => "Second pass".to_owned(),
        Stage::Closing => "Closing".to_owned(),
    }
}
