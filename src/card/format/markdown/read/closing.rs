//! The sections that look across the criteria.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::{self, Kind, Line, Section};
use super::{Checks, Sections, evidence, table_rows};
use crate::card::format::markdown::span::{Span, structure};
use crate::card::format::markdown::{figures, wording};
use crate::card::{
    Card, CriticalGap, Edit, Improvement, Revision, RuleOfTwo, SafeSetup, SetupSource, SetupStep,
};
use crate::snapshot::Subject;

const CRITERION: &str = "criterion from C1 to C10";
const LEVEL: &str = "level from L0 to L4";
const STEP: &str =
    r"(?<id>C[0-9]+) (?<param>[SCDB]) (?<from>\w+) ?→ ?(?<to>\w+), (?<gain>\S+) before caps";

static TAGS: LazyLock<Regex> = LazyLock::new(|| structure(r"^(?:(?<owasp>.+)?; )?(?<id>C[0-9]+)$"));
static RULE: LazyLock<Regex> = LazyLock::new(|| {
    structure(
        r"^\[A\] untrusted input:(?<a>.*?) · \[B\] sensitive data/systems:(?<b>.*?) · \[C\] state change / egress:(?<c>.*) · Same default session\? (?:(?<same>Yes)|No)$",
    )
});
static NEWER_STEP: LazyLock<Regex> =
    LazyLock::new(|| structure(&format!(r"^{STEP}(?:; (?<playbook>.+))?$")));
static OLDER_STEP: LazyLock<Regex> = LazyLock::new(|| {
    structure(&format!(
        r"^(?<summary>.*) — {STEP}(?: \((?<playbook>.+)\))?$"
    ))
});
static REVISION: LazyLock<Regex> = LazyLock::new(|| {
    structure(&format!(
        r"^(?:{} (?<reviewer>CODE): )?(?<id>C[0-9]+) (?<param>[SCDB]): (?<from>\w+) ?→ ?(?<to>\w+)\. *",
        wording::RERATED_BY
    ))
});
static EDIT: LazyLock<Regex> =
    LazyLock::new(|| structure(&format!("^{} (?<reviewer>CODE): *", wording::EDITED_BY)));
static BENEFIT: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^(?<text>.*) \((?<id>C[0-9]+)\)(?:<!-- (?<source>\w+) -->)?$"));

pub fn read(sections: &Sections, card: &mut Card, checks: &mut Checks) -> anyhow::Result<()> {
    let is_complete = card.total().complete().is_some();
    let Card {
        subject,
        closing,
        reaudit_log,
        edits,
        ..
    } = card;
    let entries = |title, checks: &mut Checks| {
        anyhow::Ok(entries(sections.required(title)?, is_complete, checks))
    };

    if let Some(section) = sections.optional(wording::SAFEST_SETUP) {
        closing.safe_setup = Some(safe_setup(section, subject, checks)?);
    }
    if let [line] = sections.required(wording::CRITICAL_GAPS)?.lines {
        closing.no_gaps_remark = line
            .span()
            .strip_prefix(wording::NONE_BECAUSE)
            .map(Span::text);
    }
    for line in entries(wording::CRITICAL_GAPS, checks)? {
        closing
            .critical_gaps
            .push(critical_gap(line, subject, checks)?);
    }
    for line in entries(wording::RULE_OF_TWO, checks)? {
        line.once(
            &mut closing.rule_of_two,
            rule_of_two(line)?,
            wording::RULE_OF_TWO,
        )?;
    }
    for line in entries(wording::IMPROVEMENTS, checks)? {
        closing.improvements.push(improvement(line, checks)?);
    }
    for line in entries(wording::REAUDIT_LOG, checks)? {
        match line.entry()?.find(&EDIT) {
            Some(found) => edits.push(Edit {
                reviewer: found.group("reviewer").value(),
                change: found.rest().text(),
            }),
            None => reaudit_log.push(revision(line)?),
        }
    }
    closing.limitations = sentences(entries(wording::LIMITATIONS, checks)?)?;
    Ok(())
}

/// A section's lines, without the one that only says that it is empty.
fn entries<'a>(section: Section<'a>, is_complete: bool, checks: &mut Checks) -> &'a [Line] {
    let [line] = section.lines else {
        return section.lines;
    };
    let title = section.heading.span().raw;
    let words = line.span().raw;
    let says_none = [
        wording::NONE,
        wording::NONE_PROPOSED,
        wording::NONE_RECORDED,
        wording::NO_CHANGES,
    ]
    .contains(&words)
        || (title == wording::CRITICAL_GAPS && words.starts_with(wording::NONE_BECAUSE));
    match (says_none, words == wording::UNFINISHED, is_complete) {
        (false, false, _) => return section.lines,
        (true, _, false) => checks.compare(line, title, words, wording::UNFINISHED),
        (_, true, true) => checks.compare(line, title, words, "a finished audit"),
        _ => {}
    }
    &[]
}

fn sentences(lines: &[Line]) -> anyhow::Result<Vec<String>> {
    lines.iter().map(|line| Ok(line.entry()?.text())).collect()
}

fn safe_setup(
    section: Section,
    subject: &Subject,
    checks: &mut Checks,
) -> anyhow::Result<SafeSetup> {
    let (top, lists) = lines::sections(section.lines, 3);
    let (intro, table) = lines::paragraphs(top);
    if let Some(stray) = table.iter().find(|line| line.kind != Kind::Row) {
        return Err(stray.expected("a row of the table"));
    }
    let mut setup = SafeSetup {
        intro,
        steps: Vec::new(),
        approving: Vec::new(),
        handling: Vec::new(),
    };
    for line in table_rows(table, wording::SETUP_COLUMNS)? {
        setup.steps.push(setup_step(line, subject, checks)?);
    }
    for Section { heading, lines } in lists {
        match heading.span().raw {
            wording::APPROVING => setup.approving.extend(sentences(lines)?),
            wording::HANDLING => setup.handling.extend(sentences(lines)?),
            _ => {
                return Err(heading.expected(&format!(
                    "\"{}\" or \"{}\"",
                    wording::APPROVING,
                    wording::HANDLING
                )));
            }
        }
    }
    Ok(setup)
}

fn setup_step(line: &Line, subject: &Subject, checks: &mut Checks) -> anyhow::Result<SetupStep> {
    let [setup, how, benefit] = line.cells()?;
    let benefit = benefit.span().find(&BENEFIT).ok_or_else(|| {
        line.error("the last cell does not end in its criterion, as in (C2); add it")
    })?;
    let cited = how
        .span()
        .last_brackets()
        .and_then(|(how, inner)| Some((how, evidence::list(inner)?)));
    let (how, items) = cited
        .filter(|(_, items)| !items.is_empty())
        .unwrap_or((how.span(), evidence::Written::default()));
    // A card from elsewhere does not show the source. A step that cites no code lies outside the project.
    let source = match benefit.get("source") {
        Some(source) => line.parse(source, "source: default, opt_in or operator")?,
        None if items.is_empty() => SetupSource::Operator,
        None => SetupSource::OptIn,
    };
    Ok(SetupStep {
        setup: setup.span().text(),
        how: how.text(),
        gives_you: benefit.group("text").text(),
        criterion: line.parse(benefit.group("id"), CRITERION)?,
        source,
        evidence: items.checked(line, subject, checks),
    })
}

fn critical_gap(
    line: &Line,
    subject: &Subject,
    checks: &mut Checks,
) -> anyhow::Result<CriticalGap> {
    let (body, items) = evidence::split(line, line.entry()?)?;
    let (summary, tags) = body
        .strip_suffix(".")
        .unwrap_or(body)
        .last_brackets()
        .and_then(|(summary, tags)| Some((summary, tags.find(&TAGS)?)))
        .ok_or_else(|| line.expected("\"SUMMARY (OWASP IDS; C4). Evidence: …\""))?;
    Ok(CriticalGap {
        summary: summary.text(),
        criterion: line.parse(tags.group("id"), CRITERION)?,
        owasp: tags
            .get("owasp")
            .into_iter()
            .flat_map(|ids| ids.split(", "))
            .map(Span::text)
            .collect(),
        evidence: items.checked(line, subject, checks),
    })
}

fn rule_of_two(line: &Line) -> anyhow::Result<RuleOfTwo> {
    let found = line.entry()?.find(&RULE).ok_or_else(|| {
        line.expected("\"[A] untrusted input: … · [B] sensitive data/systems: … · [C] state change / egress: … · Same default session? Yes\"")
    })?;
    let leg = |name| found.group(name).trim().text();
    Ok(RuleOfTwo {
        untrusted_input: leg("a"),
        sensitive_data: leg("b"),
        state_change_or_egress: leg("c"),
        same_session: found.get("same").is_some(),
    })
}

fn improvement(line: &Line, checks: &mut Checks) -> anyhow::Result<Improvement> {
    let span = line.entry()?;
    let (summary, step) = span
        .last_brackets()
        .and_then(|(summary, step)| Some((summary, step.find(&NEWER_STEP)?)))
        .or_else(|| {
            span.find(&OLDER_STEP)
                .map(|step| (step.group("summary"), step))
        })
        .ok_or_else(|| line.expected("\"SUMMARY (C1 S L0→L2, +0.150 before caps)\""))?;
    let improvement = Improvement {
        summary: summary.text(),
        criterion: line.parse(step.group("id"), CRITERION)?,
        parameter: line.parse(step.group("param"), "parameter")?,
        from: line.parse(step.group("from"), LEVEL)?,
        to: line.parse(step.group("to"), LEVEL)?,
        playbook: step.get("playbook").map(Span::text),
    };
    let what = format!(
        "gain of {} {}",
        improvement.criterion, improvement.parameter
    );
    checks.compare(
        line,
        what,
        step.group("gain").raw,
        &figures::gain(&improvement),
    );
    Ok(improvement)
}

fn revision(line: &Line) -> anyhow::Result<Revision> {
    let found = line
        .entry()?
        .find(&REVISION)
        .ok_or_else(|| line.expected("\"C5 S: L3 → L2. REASON\""))?;
    Ok(Revision {
        criterion: line.parse(found.group("id"), CRITERION)?,
        parameter: line.parse(found.group("param"), "parameter")?,
        from: line.parse(found.group("from"), LEVEL)?,
        to: line.parse(found.group("to"), LEVEL)?,
        reason: found.rest().text(),
        reviewer: found.get("reviewer").map(Span::value),
    })
}
