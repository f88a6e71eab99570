//! What a batch would do, and about what it would cost.

use std::path::Path;

use indicatif::HumanCount;

use super::report::{amount, named, outlook};
use crate::analyst::model::Model;
use crate::audit::{Analyst, Auditor};
use crate::batch::plan::{Item, Plan, Step};
use crate::batch::progress::Tally;
use crate::batch::state::Store;
use crate::batch::{Options, Row, State};
use crate::budget::Charge;
use crate::endpoint::Usage;
use crate::text::{counted, printable};

/// For planning only, until the folder has a complete audit to go by.
const ASSUMED_FRESH_INPUT: u64 = 150_000;
const ASSUMED_CACHED_INPUT: u64 = 600_000;
const ASSUMED_OUTPUT: u64 = 25_000;

pub fn describe(
    auditor: &Auditor,
    rows: &[Row],
    dir: &Path,
    options: &Options,
    jobs: usize,
) -> anyhow::Result<String> {
    let earlier = Store::peek(dir)?.map(|store| store.records()).transpose()?;
    let mut plan = Plan::make(auditor, rows, dir, earlier.unwrap_or_default());
    let mut lines: Vec<_> = plan
        .items
        .iter()
        .map(|item| line(item, options.update_pins))
        .collect();
    plan.items
        .retain(|item| item.step != Step::Keep && item.record.same_as.is_none());
    let tally = Tally::of(
        plan.items.iter().map(|item| &item.record.report),
        plan.charged,
        jobs,
    );

    lines.extend([
        String::new(),
        format!(
            "{} would run. Nothing was fetched, spent or written.",
            counted(tally.left(), "audit", "audits")
        ),
    ]);
    match &auditor.analyst {
        Analyst::Offline => lines.push("The offline rules cost nothing.".to_owned()),
        Analyst::Model(model) if tally.left() > 0 => {
            lines.extend(estimate(model, &plan, &tally, options))
        }
        Analyst::Model(_) => {}
    }
    Ok(lines.join("\n") + "\n")
}

fn line(item: &Item, update_pins: bool) -> String {
    let report = &item.record.report;
    let stored = format!(
        "from {}",
        counted(
            report.spend.requests as usize,
            "stored reply",
            "stored replies"
        )
    );
    let (verb, detail) = match item.step {
        _ if item.record.same_as.is_some() => ("skip", "it came to the same commit as another row"),
        Step::Resume | Step::Retry if report.spend.requests > 0 => ("resume", &*stored),
        Step::Resume | Step::Retry | Step::Audit if item.is_update() => ("update", &*report.target),
        Step::Keep | Step::Done if update_pins && item.is_update() => {
            ("check", "it is updated if its branch has moved")
        }
        Step::Resume | Step::Retry | Step::Audit => ("audit", &*report.target),
        Step::Replace => (
            "audit",
            "its folder holds an audit of other code or with other settings",
        ),
        Step::Keep => ("keep", "a person has edited or signed its card"),
        Step::Done if update_pins => ("check", "it is audited again if its branch has moved"),
        Step::Done => ("keep", "it is complete"),
        Step::Unusable => (
            "skip",
            report
                .problem
                .as_ref()
                .map_or("", |problem| &problem.detail),
        ),
    };
    format!("{verb:7}{}: {}", named(report), printable(detail))
}

fn estimate(model: &Model, plan: &Plan, tally: &Tally, options: &Options) -> Vec<String> {
    let (expected, sentence) = match tally.outlook().zip(outlook(tally)) {
        Some(((_, charge), words)) => (
            charge,
            format!(
                "They would take {words}, going by {} in this folder.",
                counted(tally.complete, "complete audit", "complete audits")
            ),
        ),
        None => {
            let samples = u64::from(model.samples.get());
            let (input, output) = (
                (ASSUMED_FRESH_INPUT + ASSUMED_CACHED_INPUT) * samples,
                ASSUMED_OUTPUT * samples,
            );
            let usage = Usage {
                input,
                cached_input: ASSUMED_CACHED_INPUT * samples,
                output,
                ..Usage::default()
            };
            let each = Charge::of(&usage, model.settings.prices.as_ref());
            let pending = plan
                .items
                .iter()
                .filter(|item| item.record.report.state == State::Pending);
            let rest = pending.map(|item| {
                each.minus(if item.step == Step::Replace {
                    Charge::default()
                } else {
                    item.record.report.spend.charged
                })
            });
            let charge = rest.fold(Charge::default(), Charge::plus);
            let [input, cached, output] = [input, usage.cached_input, output].map(HumanCount);
            let about = amount(charge).unwrap_or_else(|| "nothing more".to_owned());
            (
                charge,
                format!(
                    "They would take about {about}, assuming {input} tokens in ({cached} cached) and {output} out for each."
                ),
            )
        }
    };
    let total = plan.charged.plus(expected);
    let is_short = options.total.cost.is_some_and(|limit| total.cost > limit)
        || options
            .total
            .tokens
            .is_some_and(|limit| total.tokens > limit);
    let mut lines = vec![sentence];
    lines.extend(
        model
            .settings
            .prices
            .is_none()
            .then(|| "For dollars, give --input-price and --output-price.".to_owned()),
    );
    lines.extend(
        is_short
            .then(|| "At that rate the batch would pause at its limit before the end.".to_owned()),
    );
    lines
}
