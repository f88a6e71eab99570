//! `depthscore doctor`: finds what is wrong with the model's setup before an audit pays for it.

use anyhow::anyhow;
use serde_json::{Value, json};

use super::model_args::ModelArgs;
use super::{Exit, output};
use crate::endpoint::{Endpoint, ErrorKind, ModelSettings, Probe, Problem, Usage, Usd};
use crate::settings::{self, Key, Resolved};
use crate::text::printable_lines;

const JSON_VERSION: u32 = 1;

const NO_PRICES: &str =
    "No prices are set, so --max-cost cannot be used. Give --input-price and --output-price.";
const NO_USAGE: &str = "The server reports no usage, so tokens and costs are estimates.";
const CYBER_POLICY: &str = "OpenAI may flag even defensive security work, and then suspend the \
    whole organisation's access to the model. Set DEPTHSCORE_SAFETY_IDENTIFIER to a name for \
    yourself, so that a flag affects only you.";

#[derive(clap::Args)]
pub struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
}

/// One line of the table of settings.
#[derive(serde::Serialize)]
struct Setting {
    key: String,
    value: String,
    source: String,
}

#[derive(Default)]
struct Checkup {
    settings: Vec<Setting>,
    usage: Usage,
    cost: Option<Usd>,
    notes: Vec<String>,
    warnings: Vec<String>,
    problem: Option<Problem>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let Some(resolved) = args.model.resolve_with_sources()? else {
        return without_model(args);
    };
    let settings = table(&resolved);
    if !args.json {
        // Shown first, since the model may take minutes.
        output::result(&settings_text(&settings))?;
    }
    let checkup = Checkup {
        settings,
        ..examine(&resolved.model)?
    };
    if args.json {
        output::json(&checkup.json())?;
    } else {
        output::result(&checkup.outcome_text())?;
    }
    let Some(problem) = checkup.problem else {
        return Ok(Exit::Done);
    };
    output::error(&anyhow!(problem));
    Ok(Exit::CheckFailed)
}

/// Passes only with `--offline`, so that `doctor && batch` cannot go offline by accident.
fn without_model(args: &Args) -> anyhow::Result<Exit> {
    let advice = format!(
        "No model is named, so audits run offline. To use one, give it for a command:\n\n  \
         OPENAI_API_KEY=… depthscore doctor --model NAME\n  \
         depthscore doctor --model NAME --base-url http://localhost:11434/v1\n\n\
         or for all of them, with DEPTHSCORE_MODEL and OPENAI_BASE_URL, or in {}:\n\n  \
         model = \"NAME\"\n  \
         base_url = \"http://localhost:11434/v1\"\n",
        settings::file_name()
    );
    let offline = args.model.offline;
    if args.json {
        let mut report = Checkup::default().json();
        if !offline {
            report["ok"] = json!(false);
            report["problem"] = json!({ "kind": "no_model", "message": advice });
        }
        output::json(&report)?;
    } else if offline {
        output::result("An offline audit uses no model, so there is nothing to check.\n")?;
    } else {
        output::result(&advice)?;
    }
    Ok(if offline {
        Exit::Done
    } else {
        Exit::CheckFailed
    })
}

fn examine(model: &ModelSettings) -> anyhow::Result<Checkup> {
    let endpoint = Endpoint::new(model)?;
    let mut probe = Probe::new(&endpoint, model);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let problem = runtime.block_on(probe.run()).err();
    let usage = probe.usage;
    let advice = [
        (usage.estimated, NO_USAGE),
        (
            model.prices.is_none() && !model.base_url.is_loopback(),
            NO_PRICES,
        ),
        (
            model.base_url.is_openai() && model.safety_identifier.is_none(),
            CYBER_POLICY,
        ),
    ];
    let mut notes = endpoint.notes();
    notes.extend(
        advice
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, note)| (*note).to_owned()),
    );
    Ok(Checkup {
        settings: Vec::new(),
        usage,
        cost: model
            .prices
            .map(|prices| prices.cost(&usage))
            .or(usage.charged),
        notes,
        warnings: endpoint.warnings(),
        problem,
    })
}

fn table(Resolved { model, sources }: &Resolved) -> Vec<Setting> {
    let shown = |value: &dyn ToString| Some(value.to_string());
    let prices = model.prices.as_ref();
    let exact = |price: Usd| format!("${}", String::from(price));
    let values = [
        (Key::Model, shown(&model.name)),
        (Key::BaseUrl, shown(&model.base_url)),
        (
            Key::Credential,
            shown(&if model.key.is_some() { "set" } else { "none" }),
        ),
        (Key::Api, shown(&model.api)),
        (Key::ContextTokens, shown(&model.context_tokens)),
        (Key::MaxOutputTokens, shown(&model.max_output_tokens)),
        (Key::ReasoningEffort, model.reasoning_effort.clone()),
        (
            Key::Temperature,
            model.temperature.map(|value| value.to_string()),
        ),
        (Key::SafetyIdentifier, model.safety_identifier.clone()),
        (Key::InputPrice, prices.map(|prices| exact(prices.input))),
        (
            Key::CachedInputPrice,
            prices.map(|prices| exact(prices.cached_input)),
        ),
        (
            Key::CacheWritePrice,
            prices.map(|prices| exact(prices.cache_write)),
        ),
        (Key::OutputPrice, prices.map(|prices| exact(prices.output))),
        (
            Key::Timeout,
            shown(&humantime::format_duration(model.timeout)),
        ),
        (Key::Retries, shown(&model.retry.retries)),
        (
            Key::Backoff,
            shown(&humantime::format_duration(model.retry.first_backoff)),
        ),
    ];
    let rows = values.into_iter().filter_map(|(key, value)| {
        let source = sources.iter().find(|(known, _)| *known == key);
        Some(Setting {
            key: key.to_string(),
            value: value?,
            source: source.map_or_else(|| "default".to_owned(), |(_, source)| source.to_string()),
        })
    });
    rows.collect()
}

fn settings_text(settings: &[Setting]) -> String {
    let widths = settings.iter().map(|setting| setting.value.chars().count());
    let width = widths.max().unwrap_or(0);
    let found = settings::file_path().is_some_and(|path| path.exists());
    let absent = if found { "" } else { " (not there)" };
    let mut text = format!("Settings file: {}{absent}\n\n", settings::file_name());
    for Setting { key, value, source } in settings {
        text += &format!("{key:18}  {value:width$}  {source}\n");
    }
    printable_lines(&text) + "\n\n"
}

impl Checkup {
    fn outcome_text(&self) -> String {
        let mut text: String = self
            .notes
            .iter()
            .map(|note| format!("Note: {note}\n"))
            .collect();
        if self.problem.is_none() {
            let cost = self
                .cost
                .map(|cost| format!(", {cost}"))
                .unwrap_or_default();
            let tokens = self.usage.total();
            text += &format!(
                "Ready: the model called a tool and took its result ({tokens} tokens{cost}).\n"
            );
        }
        text
    }

    fn json(&self) -> Value {
        let usage = &self.usage;
        json!({
            "version": JSON_VERSION,
            "ok": self.problem.is_none(),
            "problem": self.problem.as_ref().map(problem_json),
            "settings": self.settings,
            "usage": {
                "input": usage.input,
                "cached_input": usage.cached_input,
                "cache_write": usage.cache_write,
                "output": usage.output,
                "estimated": usage.estimated,
            },
            "cost_usd": self.cost,
            "notes": self.notes,
            "warnings": self.warnings,
        })
    }
}

fn problem_json(problem: &Problem) -> Value {
    let mut report = json!({ "kind": problem.kind(), "message": problem.to_string() });
    if let Problem::Endpoint(error) = problem {
        report["may_have_been_billed"] = json!(error.may_have_been_billed());
        report["stops_everything"] = json!(error.stops_everything());
        if let ErrorKind::ContextOverflow { limit } = error.kind {
            report["context_tokens"] = json!(limit);
        }
    }
    report
}
