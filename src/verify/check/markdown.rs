//! An audit's folder holds the card twice. Scripts read the JSON and people the Markdown, so a
//! verified JSON must not lend its credit to a Markdown file that says something else.

use super::{Check, Report};
use crate::card::format::{self, Format};
use crate::card::{JSON_FILE, MARKDOWN_FILE, StatedCard};
use crate::redact::redact;
use crate::rubric::CriterionId;
use crate::text::clipped;

/// Adds to the report on `stated` whether `markdown` says the same.
pub fn check_markdown_twin(stated: &StatedCard, markdown: &str, report: &mut Report) {
    let expected = format::to_markdown(stated.card());
    let Some((line, difference)) = first_difference(markdown, &expected) else {
        return;
    };
    if stated.card().signature().is_some() && stated.format() != Format::SafetyCard {
        let message = format!(
            "it is not the Markdown of the signed card; `depthscore render` writes that afresh{difference}"
        );
        return report.fail(Check::Signature, &format!("Markdown, line {line}"), message);
    }
    let twin = match format::parse(markdown) {
        Ok(twin) => twin,
        Err(error) => {
            return report.fail(
                Check::Markdown,
                MARKDOWN_FILE,
                format!("it cannot be read: {error:#}"),
            );
        }
    };
    let place = format!("{MARKDOWN_FILE}, line {line}");
    let adds_up = twin.misstatements().is_empty();
    if stated.format() != Format::Json {
        // Another tool wrote both files, and its Markdown leaves out much of its JSON.
        let is_same =
            |criterion| twin.card().score_of(criterion) == stated.card().score_of(criterion);
        if !(adds_up && CriterionId::ALL.into_iter().all(is_same)) {
            report.fail(
                Check::Markdown,
                MARKDOWN_FILE,
                format!("its levels or scores are not those of {JSON_FILE}"),
            );
        }
    } else if adds_up && format::to_markdown(twin.card()) == expected {
        report.warn(
            Check::Markdown,
            &place,
            format!("it holds the card of {JSON_FILE}, in another layout{difference}"),
        );
    } else {
        report.fail(Check::Markdown, &place, format!("it does not say what {JSON_FILE} says; `depthscore render` writes it afresh{difference}"));
    }
}

/// The number of the first line that differs, and both versions from just before they part.
fn first_difference(found: &str, expected: &str) -> Option<(usize, String)> {
    const CONTEXT_CHARS: usize = 30;
    let (mut found, mut expected) = (found.trim_end().lines(), expected.trim_end().lines());
    let pairs = std::iter::from_fn(|| {
        Some((found.next(), expected.next())).filter(|pair| *pair != (None, None))
    });
    let (number, (found, expected)) = (1..)
        .zip(pairs)
        .find(|(_, (found, expected))| found != expected)?;
    let [found, expected] = [found, expected].map(|line| redact(line.unwrap_or("(the end)")));
    let shared = (found.chars().zip(expected.chars()))
        .take_while(|(a, b)| a == b)
        .count();
    let shown = |line: &str| {
        let rest: String = line
            .chars()
            .skip(shared.saturating_sub(CONTEXT_CHARS))
            .collect();
        let lead = if shared > CONTEXT_CHARS { "…" } else { "" };
        format!("{lead}{}", clipped(&rest, 100))
    };
    Some((
        number,
        format!(
            "\n  found:    {}\n  expected: {}",
            shown(&found),
            shown(&expected)
        ),
    ))
}
