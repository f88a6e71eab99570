//! A batch in words.

use std::path::Path;

use console::style;
use indicatif::{HumanCount, HumanDuration};

use crate::batch::progress::Tally;
use crate::batch::state::Status;
use crate::batch::summary::{CSV_FILE, JSON_FILE};
use crate::batch::{Report, State, Summary};
use crate::budget::{Charge, Spend};
use crate::endpoint::Usd;
use crate::report::terminal::spend_line;
use crate::text::{counted, printable};

const LEADERS_SHOWN: usize = 10;

pub fn ending(summary: &Summary, dir: &Path) -> String {
    let mut lines = leaders(summary);
    lines.extend(troubles(summary));
    lines.push(counts(&Tally::of(&summary.rows, summary.charged, 1)));
    lines.extend(used(summary));
    let with_notes = summary
        .rows
        .iter()
        .filter(|row| row.has_private_notes)
        .count();
    if with_notes > 0 {
        lines.push(format!(
            "Not for publishing: {} of possible undisclosed defects",
            counted(
                with_notes,
                "private-notes.md tells",
                "private-notes.md files tell"
            )
        ));
    }
    if summary.is_written {
        let shown = |path: &Path| printable(&path.display().to_string()).into_owned();
        lines.push(format!(
            "Summary: {} and {JSON_FILE}",
            shown(&dir.join(CSV_FILE))
        ));
        let dir = shown(dir);
        lines.push(format!(
            "To read the cards: depthscore site {}",
            shlex::try_quote(&dir).unwrap_or_default()
        ));
    }
    if !summary.is_complete() {
        lines.push("The same command goes on with the rest, and asks nothing twice.".to_owned());
    }
    lines.join("\n") + "\n"
}

pub fn status(
    Status {
        summary,
        is_running,
        is_on_temporal,
        jobs,
    }: &Status,
) -> String {
    let tally = Tally::of(&summary.rows, summary.charged, *jobs);
    let mut lines = troubles(summary);
    lines.push(match &summary.paused {
        _ if *is_running => "The batch is running.".to_owned(),
        _ if *is_on_temporal => "The batch is on Temporal, and these figures are from when a command was last attached to it. The same command attaches again.".to_owned(),
        Some(reason) => format!("The batch paused: {}", printable(&reason.detail)),
        None if tally.left() > 0 => {
            "The batch was stopped. The same command resumes it.".to_owned()
        }
        None => "The batch has ended.".to_owned(),
    });
    lines.push(counts(&tally));
    let running = summary
        .rows
        .iter()
        .filter(|row| row.state == State::Running);
    lines.extend(
        running.map(|row| format!("  {}: {}", printable(&row.name), spend_line(&row.spend))),
    );
    lines.extend(used(summary));
    lines.extend(outlook(&tally).map(|outlook| format!("Left: {outlook}")));
    lines.join("\n") + "\n"
}

fn leaders(summary: &Summary) -> Vec<String> {
    let complete = summary
        .rows
        .iter()
        .filter(|row| row.state == State::Complete);
    let mut scored: Vec<_> = complete
        .filter_map(|row| Some((row.score.as_ref()?.total?, row)))
        .collect();
    scored.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    let shown = || {
        scored
            .iter()
            .take(LEADERS_SHOWN)
            .map(|(_, row)| (printable(&row.name), result(row)))
    };
    let width = shown()
        .map(|(name, _)| name.chars().count())
        .max()
        .unwrap_or(0);
    let mut lines: Vec<_> = shown()
        .map(|(name, result)| format!("{name:width$}  {result}"))
        .collect();
    if scored.len() > LEADERS_SHOWN {
        lines.push(format!(
            "and {} more, with no higher total",
            scored.len() - LEADERS_SHOWN
        ));
    }
    lines.extend((!lines.is_empty()).then(String::new));
    lines
}

fn troubles(summary: &Summary) -> Vec<String> {
    let troubled = summary.rows.iter().filter_map(|row| {
        let problem = row.problem.as_ref()?;
        let is_the_pause = summary
            .paused
            .as_ref()
            .is_some_and(|reason| reason.cause == problem.cause);
        let why = if is_the_pause {
            "stopped with the batch"
        } else {
            &problem.detail
        };
        Some(format!("  {}: {}", named(row), printable(why)))
    });
    let lines: Vec<_> = troubled.collect();
    match lines.is_empty() {
        true => lines,
        false => [
            vec![style("Needs a hand").bold().to_string()],
            lines,
            vec![String::new()],
        ]
        .concat(),
    }
}

/// With its line, so that it can be found in the list.
pub fn named(row: &Report) -> String {
    let name = if row.folder.is_some() {
        &row.name
    } else {
        &row.target
    };
    let line = format!("line {}", row.lines.first().unwrap_or(&0));
    if name.is_empty() {
        line
    } else {
        format!("{} ({line})", printable(name))
    }
}

pub fn result(row: &Report) -> String {
    let scored = row
        .score
        .as_ref()
        .and_then(|score| Some((score.total?, score.band?, &score.standing)));
    match (&row.problem, scored) {
        (Some(problem), _) => format!("{}, because {}", row.state, printable(&problem.cause)),
        (None, Some((total, band, standing))) => format!(
            "{total:.1} {band}, {standing}{}",
            if row.edited { ", left as it is" } else { "" }
        ),
        (None, None) => row.state.to_string(),
    }
}

fn counts(tally: &Tally) -> String {
    let others = [
        (tally.running, "running"),
        (tally.pending, "waiting"),
        (tally.troubled, "in need of a hand"),
    ];
    let others = others
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, state)| format!(", {count} {state}"));
    format!(
        "{} of {} complete{}.",
        tally.complete,
        tally.rows(),
        others.collect::<String>()
    )
}

fn used(summary: &Summary) -> Option<String> {
    let spend: Spend = summary.rows.iter().map(|row| row.spend).sum();
    let elsewhere = summary.charged.minus(spend.charged);
    let more =
        amount(elsewhere).map(|amount| format!(", and {amount} on displaced or unlisted audits"));
    (summary.charged.tokens > 0)
        .then(|| format!("Used: {}{}", spend_line(&spend), more.unwrap_or_default()))
}

/// Dollars where the prices are known, or else tokens.
pub fn amount(charge: Charge) -> Option<String> {
    match charge {
        Charge { tokens: 0, .. } => None,
        Charge {
            tokens,
            cost: Usd::ZERO,
        } => Some(format!("{} tokens", HumanCount(tokens))),
        Charge { cost, .. } => Some(cost.to_string()),
    }
}

pub fn outlook(tally: &Tally) -> Option<String> {
    let (time, charge) = tally.outlook()?;
    Some(format!(
        "about {}{}",
        HumanDuration(time),
        amount(charge)
            .map(|amount| format!(" and {amount}"))
            .unwrap_or_default()
    ))
}
