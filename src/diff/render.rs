//! A comparison for people: in the terminal, and as Markdown for a pull request.

use console::style;

use super::{Comparison, CriterionChange, Standpoint};
use crate::change::Sign;
use crate::score::Points;
use crate::since::{in_short, rater_in_words, revision_in_words};
use crate::text::printable;

const MAX_CHANGES_SHOWN: usize = 4;
const MAX_LINES_SHOWN: usize = 8;
const STEADY: &str = "The code changed, and no level moved:";
const NOTHING_MOVED: &str = "No level or cap moved.";

pub fn to_text(comparison: &Comparison) -> String {
    let (before, after, notes) = (&comparison.before, &comparison.after, &comparison.notes);
    let (criteria, steady) = moved_and_steady(comparison);
    let mut lines = vec![
        style(printable(&after.name)).bold().to_string(),
        format!("Before: {}", standing(before)),
        format!("After:  {}", standing(after)),
    ];
    if criteria.is_empty() {
        lines.extend([String::new(), NOTHING_MOVED.to_owned()]);
    }
    for criterion in &criteria {
        let title = format!("{} {}", criterion.id, criterion.id.title());
        lines.extend([
            String::new(),
            format!("{}: {}", style(title).bold(), scores(criterion)),
        ]);
        let moves = criterion.moves.iter();
        lines.extend(
            moves.map(|(moved, why)| format!("  {:28} {}", moved.to_string(), style(why).dim())),
        );
        lines.extend(
            changes(criterion)
                .into_iter()
                .map(|(sign, line)| match sign {
                    Sign::Removed => format!("    {}", style(line).red()),
                    Sign::Added => format!("    {}", style(line).green()),
                    Sign::Kept => format!("  {line}"),
                }),
        );
    }
    if !steady.is_empty() {
        lines.extend([String::new(), style(STEADY).bold().to_string()]);
        lines.extend(first_changes(&steady).map(|line| format!("  {line}")));
    }
    if !notes.is_empty() {
        lines.extend([String::new(), notes.join("\n")]);
    }
    lines.join("\n") + "\n"
}

/// All that comes from a card or from the code stands in code spans and blocks, where it can
/// neither link nor mention anyone.
pub fn to_markdown(comparison: &Comparison) -> String {
    let (before, after, notes) = (&comparison.before, &comparison.after, &comparison.notes);
    let (criteria, steady) = moved_and_steady(comparison);
    let mut blocks = vec![
        format!("### Defense-in-depth score of {}", span(&after.name)),
        format!("**{} → {}**", before.total, after.total),
        format!(
            "- Before: {}\n- After: {}",
            span(&source(before)),
            span(&source(after))
        ),
    ];
    let mut table = vec!["| Criterion | Score | What moved | Why |\n|---|---|---|---|".to_owned()];
    for criterion in &criteria {
        let mut head = format!(
            "{} {} | {}",
            criterion.id,
            criterion.id.title(),
            scores(criterion)
        );
        if criterion.moves.is_empty() {
            table.push(format!("| {head} | | |"));
        }
        for (moved, why) in &criterion.moves {
            table.push(format!(
                "| {} | {moved} | {why} |",
                std::mem::replace(&mut head, "|".to_owned())
            ));
        }
    }
    blocks.push(if criteria.is_empty() {
        NOTHING_MOVED.to_owned()
    } else {
        table.join("\n")
    });
    for criterion in criteria.iter().filter(|it| !it.changes.is_empty()) {
        let lines = changes(criterion).into_iter();
        let lines = lines.map(|(sign, line)| {
            if sign == Sign::Kept {
                format!("# {line}")
            } else {
                line
            }
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        let fence = fence(&text, 3);
        blocks.push(format!(
            "What changed under {}:\n\n{fence}diff\n{text}\n{fence}",
            criterion.id
        ));
    }
    if !steady.is_empty() {
        let text = first_changes(&steady).collect::<Vec<_>>().join("\n");
        let fence = fence(&text, 3);
        blocks.push(format!("{STEADY}\n\n{fence}text\n{text}\n{fence}"));
    }
    blocks.extend(notes.iter().cloned());
    blocks.join("\n\n") + "\n"
}

fn moved_and_steady(comparison: &Comparison) -> (Vec<&CriterionChange>, Vec<&CriterionChange>) {
    comparison.criteria.iter().partition(|it| it.has_moved())
}

fn standing(card: &Standpoint) -> String {
    format!("{} at {}", card.total, printable(&source(card)))
}

fn source(card: &Standpoint) -> String {
    let state = match card.state {
        "unstated" | "incomplete" => String::new(),
        state => format!(", {state}"),
    };
    format!(
        "{}, rated by {}{state}",
        revision_in_words(&card.pin),
        rater_in_words(&card.rater)
    )
}

fn scores(criterion: &CriterionChange) -> String {
    let shown =
        |score: Option<Points>| score.map_or("unrated".to_owned(), |score| score.to_string());
    format!("{} → {}", shown(criterion.before), shown(criterion.after))
}

/// Each change in words, followed by its first removed and added lines.
fn changes(criterion: &CriterionChange) -> Vec<(Sign, String)> {
    let mut lines = Vec::new();
    for cause in criterion.changes.iter().take(MAX_CHANGES_SHOWN) {
        lines.push((Sign::Kept, format!("Change: {}", cause.sentence)));
        let patch = cause.patch.iter().flat_map(|patch| &patch.lines);
        let mut changed = patch.filter(|line| line.sign != Sign::Kept && !line.text.is_empty());
        let shown = changed.by_ref().take(MAX_LINES_SHOWN);
        lines.extend(shown.map(|line| (line.sign, format!("{} {}", line.sign, line.text))));
        lines.extend(
            changed
                .next()
                .map(|line| (line.sign, format!("{} …", line.sign))),
        );
    }
    if let Some(more @ 1..) = criterion.changes.len().checked_sub(MAX_CHANGES_SHOWN) {
        lines.push((Sign::Kept, format!("And {more} more, which the JSON lists")));
    }
    lines
}

fn first_changes(criteria: &[&CriterionChange]) -> impl Iterator<Item = String> {
    criteria
        .iter()
        .map(|it| format!("{}: {}", it.id, in_short(&it.changes)))
}

fn span(text: &str) -> String {
    let fence = fence(text, 1);
    let room = if text.contains('`') || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{room}{}{room}{fence}", printable(text))
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
