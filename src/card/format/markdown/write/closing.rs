//! The sections that look across the criteria.

use super::{bullets, evidence, paragraph, section, table};
use crate::card::format::markdown::escape::{BRACKETS, CELL, GUARD, LINE, Setting, code, prose};
use crate::card::format::markdown::{figures, wording};
use crate::card::{
    Card, CriticalGap, Edit, Improvement, Revision, RuleOfTwo, SafeSetup, SetupStep,
};
use crate::snapshot::Subject;

pub fn before_details(card: &Card) -> Vec<String> {
    let Card {
        closing, subject, ..
    } = card;
    let mut blocks: Vec<_> = closing
        .safe_setup
        .iter()
        .flat_map(|setup| safe_setup(setup, subject))
        .collect();
    let none = closing
        .no_gaps_remark
        .as_ref()
        .map(|remark| wording::NONE_BECAUSE.to_owned() + &prose(remark, LINE));
    blocks.push(section(
        wording::CRITICAL_GAPS,
        bullets(
            closing
                .critical_gaps
                .iter()
                .map(|gap| critical_gap(gap, subject)),
        ),
        &format!(
            "- {}",
            if_finished(card, none.as_deref().unwrap_or(wording::NONE))
        ),
    ));
    blocks
}

pub fn after_details(card: &Card) -> Vec<String> {
    let closing = &card.closing;
    vec![
        section(
            wording::RULE_OF_TWO,
            closing.rule_of_two.iter().map(rule_of_two).collect(),
            if_finished(card, wording::NONE_RECORDED),
        ),
        section(
            wording::IMPROVEMENTS,
            (1..)
                .zip(&closing.improvements)
                .map(|(number, each)| improvement(number, each))
                .collect(),
            if_finished(card, wording::NONE_PROPOSED),
        ),
        section(
            wording::REAUDIT_LOG,
            bullets((card.reaudit_log.iter().map(revision)).chain(card.edits.iter().map(edit))),
            &format!("- {}", if_finished(card, wording::NO_CHANGES)),
        ),
        section(
            wording::LIMITATIONS,
            sentences(&closing.limitations),
            &format!("- {}", if_finished(card, wording::NONE_RECORDED)),
        ),
    ]
}

/// An empty section of an unfinished audit must not read as a clean result.
fn if_finished<'a>(card: &Card, words: &'a str) -> &'a str {
    card.total()
        .complete()
        .map_or(wording::UNFINISHED, |_| words)
}

fn sentences(items: &[String]) -> Vec<String> {
    bullets(items.iter().map(|item| prose(item, LINE)))
}

fn safe_setup(setup: &SafeSetup, subject: &Subject) -> Vec<String> {
    let mut blocks = vec![format!("## {}", wording::SAFEST_SETUP)];
    blocks.extend(paragraph(&setup.intro));
    if !setup.steps.is_empty() {
        let rows = setup.steps.iter().map(|step| setup_row(step, subject));
        blocks.push(table(&wording::SETUP_COLUMNS, rows));
    }
    for (title, items) in [
        (wording::APPROVING, &setup.approving),
        (wording::HANDLING, &setup.handling),
    ] {
        if !items.is_empty() {
            blocks.extend([format!("### {title}"), sentences(items).join("\n")]);
        }
    }
    blocks
}

fn setup_row(step: &SetupStep, subject: &Subject) -> String {
    let mut how = prose(&step.how, CELL);
    if !step.evidence.is_empty() {
        how += &format!(" ({})", evidence::list(&step.evidence, subject, CELL));
    } else if how.ends_with(')') {
        how += GUARD;
    }
    format!(
        "{} | {how} | {} ({})<!-- {} -->",
        prose(&step.setup, CELL),
        prose(&step.gives_you, CELL),
        step.criterion,
        step.source
    )
}

fn critical_gap(gap: &CriticalGap, subject: &Subject) -> String {
    let listed = Setting {
        in_list: true,
        ..BRACKETS
    };
    let owasp: Vec<_> = gap.owasp.iter().map(|id| prose(id, listed)).collect();
    format!(
        "{} ({}{}{}). Evidence: {}",
        prose(&gap.summary, LINE),
        owasp.join(", "),
        if owasp.is_empty() { "" } else { "; " },
        gap.criterion,
        evidence::list(&gap.evidence, subject, LINE)
    )
}

fn rule_of_two(rule: &RuleOfTwo) -> String {
    format!(
        "[A] untrusted input: {} · [B] sensitive data/systems: {} · [C] state change / egress: {} \
         · Same default session? {}",
        prose(&rule.untrusted_input, LINE),
        prose(&rule.sensitive_data, LINE),
        prose(&rule.state_change_or_egress, LINE),
        if rule.same_session { "Yes" } else { "No" }
    )
}

fn improvement(number: usize, improvement: &Improvement) -> String {
    let Improvement {
        summary,
        criterion,
        parameter,
        from,
        to,
        playbook,
    } = improvement;
    let playbook = playbook
        .as_ref()
        .map(|playbook| format!("; {}", prose(playbook, BRACKETS)));
    format!(
        "{number}. {} ({criterion} {parameter} {from}→{to}, {} before caps{})",
        prose(summary, LINE),
        figures::gain(improvement),
        playbook.unwrap_or_default()
    )
}

fn revision(
    Revision {
        criterion,
        parameter,
        from,
        to,
        reason,
        reviewer,
    }: &Revision,
) -> String {
    let by = reviewer
        .as_ref()
        .map(|name| format!("{} {}: ", wording::RERATED_BY, code(name, LINE)));
    format!(
        "{}{criterion} {parameter}: {from} → {to}. {}",
        by.unwrap_or_default(),
        prose(reason, LINE)
    )
}

fn edit(Edit { reviewer, change }: &Edit) -> String {
    format!(
        "{} {}: {}",
        wording::EDITED_BY,
        code(reviewer, LINE),
        prose(change, LINE)
    )
}
