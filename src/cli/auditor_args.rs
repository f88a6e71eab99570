//! The flags that say how to audit, shared by every command that does.

use std::num::NonZeroU8;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use clap::Args;

use super::model_args::ModelArgs;
use super::output;
use crate::analyst::model::Model;
use crate::analyst::prompts::Prompts;
use crate::audit::{Analyst, Auditor};
use crate::budget::Limits;
use crate::endpoint::{Endpoint, ModelSettings, Usd};
use crate::rubric::Rubric;
use crate::survey::Queries;

const CONCURRENCY: NonZeroU8 = NonZeroU8::new(5).unwrap();

#[derive(Args)]
pub struct AuditorArgs {
    #[command(flatten)]
    pub model: ModelArgs,

    /// Rate each criterion N times independently, and reconcile the ratings
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Method")]
    pub samples: NonZeroU8,

    /// Use the rubric in this folder in place of the built-in one
    #[arg(long, value_name = "DIR", help_heading = "Method")]
    pub rubric: Option<PathBuf>,

    /// Use the prompts in this folder in place of the built-in ones
    #[arg(long, value_name = "DIR", help_heading = "Method")]
    pub prompts: Option<PathBuf>,

    /// The most that an audit may cost in dollars, over all its runs
    #[arg(long, value_name = "USD", help_heading = "Limits")]
    pub max_cost: Option<Usd>,

    /// The most tokens, in and out, that an audit may use over all its runs [default: 4000000 a sample]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_tokens: Option<u64>,

    /// Stop an audit after this long, such as 90s or 1h30m
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    pub max_time: Option<Duration>,

    /// Criteria that an audit works on at a time [default: 5]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub concurrency: Option<NonZeroU8>,
}

impl AuditorArgs {
    /// Checks every setting, before anything is fetched or spent.
    pub fn auditor(&self) -> anyhow::Result<Auditor> {
        let settings = self.model.resolve()?;
        if let Some(settings) = &settings {
            ensure!(
                self.max_cost.is_none() || settings.prices.is_some(),
                "--max-cost needs the prices of {}, which are not known; give --input-price and --output-price, or use --max-tokens",
                settings.name
            );
        }
        self.auditor_with(settings)
    }

    /// One that says what cards are to be made with, and sends nothing itself.
    #[cfg(feature = "temporal")]
    pub fn keyless_auditor(&self) -> anyhow::Result<Auditor> {
        self.auditor_with(self.model.resolve_keyless()?)
    }

    fn auditor_with(&self, settings: Option<ModelSettings>) -> anyhow::Result<Auditor> {
        let rubric = self
            .rubric
            .as_deref()
            .map_or_else(Rubric::built_in, Rubric::load)?;
        let Some(settings) = settings else {
            ensure!(
                self.samples.get() == 1,
                "--samples needs a model, since the offline rules always agree; name one with --model"
            );
            if !self.model.offline {
                output::note(
                    "No model is named, so the offline rules rate the code. Name one with --model.",
                );
            }
            return Ok(Auditor {
                queries: Queries::compile(&rubric)?,
                rubric,
                analyst: Analyst::Offline,
            });
        };
        let model = Model {
            endpoint: Endpoint::new(&settings)?,
            settings,
            prompts: Prompts::load(self.prompts.as_deref())?,
            samples: self.samples,
            concurrency: self.concurrency.unwrap_or(CONCURRENCY),
        };
        Ok(Auditor {
            queries: Queries::compile(&rubric)?,
            rubric,
            analyst: Analyst::Model(Box::new(model)),
        })
    }

    pub fn limits(&self) -> Limits {
        Limits {
            cost: self.max_cost,
            tokens: self.max_tokens,
            time: self.max_time,
        }
    }
}

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse().map(Duration::from_secs);
    seconds
        .or_else(|_| humantime::parse_duration(text))
        .map_err(|error| format!("{error}; write it like 90s, 20m or 1h30m"))
}

/// Reads a threshold from 0 to `most`.
pub fn up_to(most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok();
        number
            .filter(|number| (0.0..=most).contains(number))
            .ok_or_else(|| format!("give a number from 0 to {most}, such as {}", most * 0.75))
    }
}
