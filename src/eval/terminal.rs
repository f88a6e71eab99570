//! An eval's results for the terminal.

use comfy_table::{CellAlignment, presets};
use console::style;

use super::Results;
use super::tables::Table;
use crate::text::printable;

pub fn report(results: &Results) -> String {
    let mut parts = vec![results.headline()];
    parts.extend(results.tables().iter().map(table));
    let left_out: Vec<String> = (results.repositories.iter())
        .filter_map(|repository| {
            let line = format!(
                "{} ({}): {}",
                repository.name,
                repository.state,
                repository.reason.as_ref()?
            );
            Some(printable(&line).into_owned())
        })
        .collect();
    if !left_out.is_empty() {
        parts.push(format!(
            "{}\n{}",
            style("In none of the figures").bold(),
            left_out.join("\n")
        ));
    }
    parts.join("\n\n") + "\n"
}

fn table(table: &Table) -> String {
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(presets::NOTHING).set_header(&table.header);
    drawn.add_rows(table.rows.iter().map(|row| {
        row.iter()
            .map(|cell| printable(cell).into_owned())
            .collect::<Vec<_>>()
    }));
    for (index, column) in drawn.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index == 0 {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    format!("{}\n{}", style(&table.title).bold(), drawn.trim_fmt())
}
