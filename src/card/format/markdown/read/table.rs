//! The score, its table and the headline. The figures are only compared: the details are the card.

use super::lines::{Kind, Line, Section};
use super::{Checks, table_rows};
use crate::card::Card;
use crate::card::format::markdown::{figures, wording};
use crate::rubric::CriterionId;

pub fn read(section: Section, card: &mut Card, checks: &mut Checks) -> anyhow::Result<()> {
    let Section { heading, lines } = section;
    let total = heading.span().text();
    let total = total.split_once(':').map_or("", |(_, total)| total.trim());
    checks.compare(heading, "total", total, &card.total().to_string());

    let mut seen = CriterionId::ALL.map(|id| (id, None));
    for line in table_rows(lines, wording::COLUMNS)? {
        let id = check_row(line, card, checks)?;
        for (_, slot) in seen.iter_mut().filter(|(each, _)| *each == id) {
            line.once(slot, (), format!("the row of {id}"))?;
        }
    }
    if let Some((id, _)) = seen.iter().find(|(_, slot)| slot.is_none()) {
        return Err(heading.error(format!("the table below has no row for {id}; add it")));
    }

    let mut headline = Vec::new();
    for line in lines.iter().filter(|line| line.kind != Kind::Row) {
        let span = line.span();
        if line.kind != Kind::Paragraph {
            return Err(line.expected("the headline, as a paragraph"));
        } else if let Some(stated) = span.strip_prefix(wording::CONTROLS) {
            check_controls(line, &stated.trim().text(), card, checks);
        } else if span.raw != wording::NO_TOTAL {
            headline.push(span.text());
        } else if let Some(total) = card.total().complete() {
            checks.compare(line, "total", "that it has none", &total.to_string());
        }
    }
    card.closing.headline = headline.join(" ");
    Ok(())
}

fn check_row(line: &Line, card: &Card, checks: &mut Checks) -> anyhow::Result<CriterionId> {
    let [id, cells @ ..] = line.cells::<10>()?;
    let id: CriterionId = line.parse(id.span(), "criterion from C1 to C10")?;
    let row = figures::row(card, id);
    let actual = [id.title().to_owned()]
        .into_iter()
        .chain(row.inputs)
        .chain([row.score + row.mark, row.confidence]);
    for ((column, cell), actual) in wording::COLUMNS.into_iter().skip(1).zip(&cells).zip(actual) {
        let stated = cell.span().text().replace("**", "");
        let stated = if column == "Cap" && stated == "—" {
            figures::NO_CAP
        } else {
            &stated
        };
        checks.compare(line, format!("{id} {column} in the table"), stated, &actual);
    }
    Ok(id)
}

fn check_controls(line: &Line, stated: &str, card: &Card, checks: &mut Checks) {
    let accepted = figures::controls(card);
    if !accepted.iter().any(|form| form == stated) {
        let actual = accepted.first().map_or("no such line", String::as_str);
        checks.compare(line, "controls where a risk surface exists", stated, actual);
    }
}
