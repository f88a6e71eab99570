//! `read_range`: lines of a file, by number or by symbol.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{MAX_BYTES, Page, USUAL_BYTES, echo, joined, shown_path, window};
use super::symbols::{self, Definition, Name};
use super::{Toolbox, outline, paths};
use crate::snapshot::{SourceFile, View};
use crate::source::SymbolKind;
use crate::text::counted;

/// Where a read that names its lines is cut. The rest is room for the last line and a note.
const ASKED_BYTES: usize = MAX_BYTES - 1_000;
const LINE_BYTES: usize = 400;
/// For a line that is read alone.
const LONE_LINE_BYTES: usize = 4_000;
/// A longer run of comment lines is folded after its first line of text.
const UNFOLDED_LINES: usize = 4;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// The file. Optional with symbol.
    path: Option<String>,
    /// "40-90", or several ranges: "5-20,40-90".
    lines: Option<String>,
    /// In place of lines: a function, class or constant, such as "Agent.run".
    symbol: Option<String>,
    /// Do not fold long comments and docstrings.
    #[serde(default)]
    include_comments: bool,
}

pub fn run(toolbox: &Toolbox, mut arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let snapshot = &toolbox.snapshot;
    if let Some(given) = arguments
        .path
        .clone()
        .filter(|path| paths::resolve(snapshot, path).is_err())
        && let Some((path, place)) = given.split_once([':', '#'])
    {
        let place = place.trim_start_matches(':');
        let slot = if parse_ranges(place).is_some() {
            &mut arguments.lines
        } else {
            &mut arguments.symbol
        };
        slot.get_or_insert_with(|| place.to_owned());
        arguments.path = Some(path.to_owned());
    }
    let path = arguments
        .path
        .as_deref()
        .map(|path| paths::resolve(snapshot, path))
        .transpose()?;
    let mut reader = Reader {
        toolbox,
        page,
        folds: !arguments.include_comments,
    };
    match (path, arguments.lines, arguments.symbol) {
        (Some(path), Some(lines), _) => {
            let ranges = parse_ranges(&lines).ok_or_else(|| {
                format!(
                    "{} is no range of lines. Write \"40-90\" or \"5-20,40-90\", counting from 1.",
                    echo(&lines)
                )
            })?;
            let is_open = ranges.iter().any(|range| *range.end() == usize::MAX);
            reader.lines(
                paths::file(snapshot, &path)?,
                &ranges,
                if is_open { USUAL_BYTES } else { ASKED_BYTES },
            )
        }
        (path, _, Some(symbol)) => reader.symbol(path, &symbol),
        (Some(path), None, None) => reader.lines(
            paths::file(snapshot, &path)?,
            &[1..=usize::MAX],
            USUAL_BYTES * 3 / 2,
        ),
        (None, _, None) => Err("Give a path, with lines or without, or a symbol.".to_owned()),
    }
}

/// Reads `7`, `7-9`, `L7-L9`, `7:9` and `7-`, with commas between.
fn parse_ranges(text: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let number = |part: &str| part.trim().trim_start_matches('L').parse::<usize>().ok();
    (text.replace("..", "-").trim_matches(['[', ']']).split(','))
        .map(|range| {
            let (first, last) = range.split_once(['-', '–', ':']).unwrap_or((range, range));
            let first = number(first)?.max(1);
            let last = if matches!(last.trim(), "" | "end") {
                usize::MAX
            } else {
                number(last)?
            };
            (first <= last).then_some(first..=last)
        })
        .collect()
}

struct Reader<'t> {
    toolbox: &'t Toolbox,
    page: &'t mut Page,
    folds: bool,
}

impl Reader<'_> {
    fn symbol(&mut self, path: Option<String>, given: &str) -> Result<(), String> {
        let toolbox = self.toolbox;
        let name = Name::new(given);
        let everything: Vec<_> = toolbox.snapshot.files().iter().collect();
        let files = path.as_ref().map_or_else(
            || everything.clone(),
            |path| paths::files_in(&toolbox.snapshot, std::slice::from_ref(path)),
        );
        let mut found = symbols::definitions(toolbox, &files, &name);
        if found.is_empty() && path.is_some() {
            found = symbols::definitions(toolbox, &everything, &name);
            self.page
                .note("It is not defined at that path, but elsewhere.");
        }
        let standing = |found: &Definition<'_>| {
            (
                toolbox.role(found.file.path()),
                toolbox.snapshot.is_rated(found.file.path()),
            )
        };
        let Some(best) = found.first().map(standing) else {
            return Err(format!(
                "No definition of {} was found.{} outline lists a file's symbols, and search finds any text.",
                echo(given),
                symbols::suggestions(toolbox, &files, &name)
            ));
        };
        // Overloads and a few short namesakes are all shown, which spares a second call.
        let rivals = found
            .iter()
            .take_while(|found| standing(found) == best)
            .count();
        let is_one_symbol = found.iter().take(rivals).all(|other| {
            found.first().is_some_and(|first| {
                first.file.path() == other.file.path()
                    && first.symbol.qualified == other.symbol.qualified
            })
        });
        let is_clear = is_one_symbol
            || (rivals <= 4
                && found
                    .iter()
                    .take(rivals)
                    .map(|found| self.size(found))
                    .sum::<usize>()
                    <= USUAL_BYTES);
        let mut shown = 0;
        for definition @ Definition { file, symbol } in
            found.iter().take(if is_clear { rivals } else { 0 })
        {
            if self.page.len() > USUAL_BYTES {
                break;
            }
            shown += 1;
            let is_container = !matches!(
                symbol.kind,
                SymbolKind::Function | SymbolKind::Value | SymbolKind::Section
            );
            let members = outline::entries(toolbox, file, symbol.first..=symbol.last);
            let bytes = self.size(definition);
            if is_container && bytes > 2 * USUAL_BYTES && members.len() > 1 {
                self.page.line(toolbox.heading(file));
                self.page.note(format!(
                    "{} is too long to show whole. Read its parts by symbol or lines.",
                    symbol.qualified
                ));
                for member in members {
                    self.page.line(member.text);
                }
            } else {
                self.lines(file, &[symbol.first..=symbol.last], ASKED_BYTES)?;
            }
        }
        let others = found.iter().skip(shown).map(Definition::to_string);
        if shown == 0 {
            self.page.line(format!(
                "{} definitions fit. Add a path or the class: {}",
                found.len(),
                joined(others, 1_500)
            ));
        } else if shown < found.len() {
            self.page
                .note(format!("Also defined: {}", joined(others, 300)));
        }
        Ok(())
    }

    fn lines(
        &mut self,
        file: &SourceFile,
        ranges: &[RangeInclusive<usize>],
        room: usize,
    ) -> Result<(), String> {
        let total = file.text(View::Redacted).lines().count();
        let length = counted(total, "line", "lines");
        if total > 0 && ranges.iter().all(|range| *range.start() > total) {
            return Err(format!("{} has only {length}.", shown_path(file.path())));
        }
        self.page
            .line(format!("{} ({length})", self.toolbox.heading(file)));
        let outline = &self.toolbox.facts(file).outline;
        for (index, range) in ranges.iter().enumerate() {
            let (first, last) = (*range.start(), total.min(*range.end()));
            if let Some(symbol) = outline
                .enclosing(first)
                .filter(|symbol| symbol.first < first)
            {
                self.page.line(symbols::enclosing_row(Some(symbol)));
            }
            for (line, row) in self.rows(file, first, last) {
                if self.page.len() > room || self.page.len() + row.len() > MAX_BYTES - 400 {
                    let later = ranges
                        .iter()
                        .skip(index + 1)
                        .take(10)
                        .map(|range| format!(",{}-{}", range.start(), total.min(*range.end())));
                    self.page.note(format!(
                        "Cut. Go on with lines=\"{line}-{last}{}\", or pick a symbol with outline.",
                        later.collect::<String>()
                    ));
                    return Ok(());
                }
                self.page.line(row);
            }
        }
        Ok(())
    }

    fn size(&self, Definition { file, symbol }: &Definition<'_>) -> usize {
        let rows = self.rows(file, symbol.first, symbol.last);
        rows.iter().map(|(_, row)| row.len() + 1).sum()
    }

    /// The rows that show these lines, each after the first line that it stands for. Blank lines
    /// are dropped: the numbers tell of them.
    fn rows(&self, file: &SourceFile, first: usize, last: usize) -> Vec<(usize, String)> {
        let prose = &self.toolbox.facts(file).prose;
        let folds = self.folds && !prose.is_prose_only(first, last);
        let width = if first == last {
            LONE_LINE_BYTES
        } else {
            LINE_BYTES
        };
        let row = |&(line, text): &(usize, &str)| {
            let rest = if text.len() > width {
                format!(
                    " [{} bytes; read this line alone, or search it]",
                    text.len()
                )
            } else {
                String::new()
            };
            (line, format!("{line}: {}{rest}", window(text, 0, width)))
        };
        let lines: Vec<_> = (file.lines(View::Redacted, first, last))
            .map(|(line, text)| (line, text.trim_start_matches('\u{feff}').trim_end()))
            .filter(|(_, text)| !text.is_empty())
            .collect();
        let is_prose = |line: usize| folds && prose.is_prose_only(line, line);
        let mut rows = Vec::new();
        for run in lines.chunk_by(|a, b| is_prose(a.0) && is_prose(b.0)) {
            let opening = run
                .iter()
                .position(|(_, text)| text.contains(char::is_alphanumeric))
                .unwrap_or(0)
                .min(1)
                + 1;
            match run.split_at_checked(opening) {
                Some((kept, [(from, _), .., (to, _)])) if run.len() > UNFOLDED_LINES => {
                    rows.extend(kept.iter().map(row));
                    rows.push((*from, format!("[{from}-{to} comment]")));
                }
                _ => rows.extend(run.iter().map(row)),
            }
            if rows.len() > MAX_BYTES / 4 {
                break;
            }
        }
        rows
    }
}
