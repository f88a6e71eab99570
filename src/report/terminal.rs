//! A card in short, for the terminal.

use console::{Style, style};

use crate::budget::Spend;
use crate::card::{Card, Rater, State};
use crate::endpoint::Usd;
use crate::rubric::CriterionId;
use crate::score::{Availability, Band, Total};
use crate::snapshot::Pin;
use crate::text::{counted, printable};

const WIDTH: usize = 96;

/// The table, the total and the critical gaps.
pub fn summary(card: &Card) -> String {
    let mut lines = vec![title(card), String::new()];
    let heading = format!(
        "{:4}{:42} {:3}{:3}{:3}{:3} {:5}  Cap",
        "", "Criterion", "S", "C", "D", "B", "Score"
    );
    lines.push(style(heading).dim().to_string());
    lines.extend(CriterionId::ALL.map(|id| row(card, id)));
    lines.extend([String::new(), total(card)]);
    if let State::Incomplete { reason } = &card.provenance.state {
        lines.extend(wrapped(reason, "", ""));
    }
    if let Some(caveat) = &card.provenance.caveat {
        lines.extend(wrapped(caveat, "", ""));
    }
    if !card.closing.critical_gaps.is_empty() {
        lines.extend([String::new(), style("Critical gaps").bold().to_string()]);
    }
    for gap in &card.closing.critical_gaps {
        lines.extend(wrapped(
            &gap.summary,
            &format!("{:4}", gap.criterion.to_string()),
            "    ",
        ));
    }
    lines.join("\n") + "\n"
}

fn title(card: &Card) -> String {
    let short: String = card.subject.pin.hex().chars().take(12).collect();
    let pin = match card.subject.pin {
        Pin::Commit(_) => format!("commit {short}"),
        Pin::ContentDigest(_) => format!("content {short}"),
    };
    let rater = match &card.provenance.rater {
        Rater::Model { name } | Rater::Agent { name } => format!(", rated by {name}"),
        Rater::OfflineRules => ", rated by offline rules".to_owned(),
        Rater::Unstated => String::new(),
    };
    format!(
        "{} at {}",
        style(printable(&card.subject.name)).bold(),
        printable(&(pin + &rater))
    )
}

fn row(card: &Card, id: CriterionId) -> String {
    let name = format!("{:4}{:42}", id.to_string(), id.title());
    let Some(figures) = card.score_of(id) else {
        return format!("{name} {}", style("unrated").yellow());
    };
    let levels: String = figures
        .grades
        .iter()
        .map(|(_, grade)| format!("{grade} "))
        .collect();
    let cap = figures
        .counted
        .cap
        .map(|cap| cap.to_string())
        .unwrap_or_default();
    let opt_in = if figures.availability == Availability::OptIn {
        " (opt-in)"
    } else {
        ""
    };
    format!("{name} {levels}  {}  {cap}{opt_in}", figures.counted.score)
        .trim_end()
        .to_owned()
}

fn total(card: &Card) -> String {
    let total = card.total();
    let colour = match total {
        Total::Complete(total) if total.band() == Band::Minimal => Style::new().red(),
        Total::Complete(total) if total.band() >= Band::Strong => Style::new().green(),
        _ => Style::new().yellow(),
    };
    let state = match &card.provenance.state {
        State::Draft => ", a draft that no person has reviewed".to_owned(),
        State::Signed(signature) => format!(", signed by {}", printable(&signature.reviewer)),
        State::Incomplete { .. } | State::Unstated => String::new(),
    };
    format!("Score: {}{state}", colour.bold().apply_to(total))
}

/// Requests, tokens and cost in one line.
pub fn spend_line(spend: &Spend) -> String {
    let Spend {
        requests,
        usage,
        lost_requests,
        charged,
    } = spend;
    let mut line = format!(
        "{}, {}{} tokens in ({} cached), {} out",
        counted(*requests as usize, "request", "requests"),
        if usage.estimated { "about " } else { "" },
        indicatif::HumanCount(usage.input),
        indicatif::HumanCount(usage.cached_input),
        indicatif::HumanCount(usage.output),
    );
    if *lost_requests > 0 {
        line += &format!(", {lost_requests} more lost in flight and counted in full");
    }
    match charged.cost {
        Usd::ZERO => line + ", no cost known",
        cost => format!("{line}, {cost}"),
    }
}

fn wrapped(text: &str, first_indent: &str, indent: &str) -> Vec<String> {
    let text = printable(text);
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(first_indent)
        .subsequent_indent(indent);
    textwrap::wrap(&text, options)
        .into_iter()
        .map(Into::into)
        .collect()
}
