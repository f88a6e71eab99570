//! Reading a card. Every line is understood or refused: none is skipped.

mod closing;
mod details;
mod evidence;
mod header;
mod lines;
mod table;

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::{Context, bail};

use super::wording::{self, Trailer};
use crate::card::format::{Format, check_version, json_text};
use crate::card::{Card, Misstatement, StatedCard};
use lines::{Kind, Line, Section};

const SCORE: &str = "Score";
const TITLES: [&str; 10] = [
    SCORE,
    wording::SAFEST_SETUP,
    wording::CRITICAL_GAPS,
    wording::DETAILS,
    wording::RULE_OF_TWO,
    wording::IMPROVEMENTS,
    wording::REAUDIT_LOG,
    wording::LIMITATIONS,
    wording::NOT_EXAMINED,
    wording::ABOUT,
];

pub fn read(text: &str) -> anyhow::Result<StatedCard> {
    let trailer = trailer(text)?;
    header::check_is_card(text)?;
    let lines = lines::split(text)?;
    let (top, sections) = lines::sections(&lines, 2);
    let sections = Sections::of(sections)?;

    let mut checks = Checks::default();
    let mut card = header::read(top)?;
    details::read(sections.required(wording::DETAILS)?, &mut card, &mut checks)?;
    header::check_incomplete(top, &card, &mut checks)?;
    table::read(sections.required(SCORE)?, &mut card, &mut checks)?;
    closing::read(&sections, &mut card, &mut checks)?;
    header::read_about(&sections, trailer, &mut card, &mut checks)?;
    Ok(checks.finish(card))
}

/// It is read first, since a newer version may differ in anything else.
fn trailer(text: &str) -> anyhow::Result<Option<Trailer>> {
    let found = (1..)
        .zip(text.lines())
        .find_map(|(number, line): (usize, _)| {
            Some((number, line.trim().strip_prefix(wording::TRAILER_START)?))
        });
    let Some((number, comment)) = found else {
        return Ok(None);
    };
    let place = || format!("line {number}, in the closing comment");
    let value = json_text::parse(comment.trim_end_matches("-->")).with_context(place)?;
    check_version(value["version"].as_u64())?;
    json_text::typed(&value, "").with_context(place)
}

struct Sections<'a>(BTreeMap<&'static str, Option<Section<'a>>>);

impl<'a> Sections<'a> {
    fn of(sections: Vec<Section<'a>>) -> anyhow::Result<Self> {
        let mut by_title = BTreeMap::new();
        for section in sections {
            let heading = section.heading.span().raw;
            let name = if heading.starts_with("Score:") {
                SCORE
            } else {
                heading
            };
            let Some(title) = TITLES
                .into_iter()
                .find(|title| title.eq_ignore_ascii_case(name))
            else {
                return Err(section.heading.expected("one of a card's sections"));
            };
            section
                .heading
                .once(by_title.entry(title).or_default(), section, title)?;
        }
        Ok(Self(by_title))
    }

    fn optional(&self, title: &str) -> Option<Section<'a>> {
        self.0.get(title).copied().flatten()
    }

    fn required(&self, title: &str) -> anyhow::Result<Section<'a>> {
        match self.optional(title) {
            Some(section) => Ok(section),
            None => bail!(
                "the section \"## {title}\" is missing; if the file is cut short, copy it again"
            ),
        }
    }
}

/// The misstatements found so far, each with its line.
#[derive(Default)]
struct Checks(Vec<(usize, Misstatement)>);

impl Checks {
    fn compare(&mut self, line: &Line, what: impl Display, stated: &str, actual: &str) {
        let same_number = stated
            .parse::<f64>()
            .is_ok_and(|stated| actual.parse() == Ok(stated));
        if stated != actual && !same_number {
            let misstatement = Misstatement {
                place: format!("line {}, {what}", line.number),
                stated: stated.to_owned(),
                actual: actual.to_owned(),
            };
            self.0.push((line.number, misstatement));
        }
    }

    fn finish(mut self, card: Card) -> StatedCard {
        self.0.sort_by_key(|(line, _)| *line);
        StatedCard {
            card,
            format: Format::Markdown,
            misstatements: self.0.into_iter().map(|(_, found)| found).collect(),
        }
    }
}

/// The rows of the table that `lines` holds, below its head.
fn table_rows<'a, const N: usize>(
    lines: &'a [Line],
    columns: [&str; N],
) -> anyhow::Result<Vec<&'a Line>> {
    let mut rows = lines.iter().filter(|line| line.kind == Kind::Row);
    if let Some(head) = rows.next() {
        let cells = head.cells::<N>()?;
        if !cells.iter().map(|cell| cell.span().text()).eq(columns) {
            return Err(head.expected(&format!("the columns {}", columns.join(", "))));
        }
    }
    Ok(rows.collect())
}
