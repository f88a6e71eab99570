//! Parsing only those statements of a Python file that someone asks about.
//!
//! The parser reads a few megabytes a second, and a lead or a citation concerns a few lines. So the
//! other statements are cut out of the text, and the tree's nodes are then moved back to their
//! places in the file. What a statement is remains the parser's to say.

mod statements;
#[cfg(test)]
mod tests;

use tree_sitter::{InputEdit, Point};

use super::parse::{is_within_limits, syntax_tree};
use super::{Language, Parsed};
use crate::snapshot::{SourceFile, View};
pub use statements::Statement;
use statements::statements;

/// A tree of the wanted statements and of the blocks round them, which says nothing of the rest.
/// `None` where the file has to be parsed whole: it is no Python, or not plainly well formed.
pub fn parse_abridged(
    file: &SourceFile,
    view: View,
    is_wanted: impl Fn(&Statement<'_>) -> bool,
) -> Option<Parsed<'_>> {
    let language = Language::of(file.path()).filter(|it| *it == Language::Python)?;
    let text = Some(file.text(view)).filter(|text| is_within_limits(language, text))?;
    let statements = statements(text)?;
    let kept = kept(&statements, is_wanted)?;
    let abridged: String = (kept.iter())
        .filter_map(|statement| text.get(statement.bytes.clone()))
        .collect();
    let mut tree = syntax_tree(language, &abridged).filter(|it| !it.root_node().has_error())?;
    let mut reached = (0, Point::new(0, 0));
    for Statement { bytes, lines, .. } in kept {
        let (byte, position) = reached;
        if byte < bytes.start {
            tree.edit(&InputEdit {
                start_byte: byte,
                old_end_byte: byte,
                new_end_byte: bytes.start,
                start_position: position,
                old_end_position: position,
                new_end_position: Point::new(lines.start - 1, 0),
            });
        }
        reached = (bytes.end, Point::new(lines.end - 1, 0));
    }
    Some(Parsed::new(language, text, tree))
}

/// The wanted statements, with the headers without which they would mean something else.
fn kept<'s, 't>(
    statements: &'s [Statement<'t>],
    is_wanted: impl Fn(&Statement<'_>) -> bool,
) -> Option<Vec<&'s Statement<'t>>> {
    let places = places(statements)?;
    let mut is_kept = vec![false; places.len()];
    // Backwards, so that a block's statements are settled before its header is.
    for (statement, place) in statements.iter().zip(&places).rev() {
        is_kept[place.group] |= is_wanted(statement);
        if let Some(outer) = place.outer_group {
            is_kept[outer] |= is_kept[place.group];
        }
    }
    let kept = (statements.iter().zip(&places)).filter(|(_, place)| is_kept[place.group]);
    Some(kept.map(|(statement, _)| statement).collect())
}

/// A group is statements that stand or fall together, as `if` and `else` do, or a decorator and its
/// `def`. It is known by the index of its first.
struct Place {
    group: usize,
    /// That of the header of the block round it.
    outer_group: Option<usize>,
}

/// `None` if the indentation is not that of Python's blocks.
fn places(statements: &[Statement<'_>]) -> Option<Vec<Place>> {
    let mut places = Vec::with_capacity(statements.len());
    // The latest statement of each open block, outermost first, with its group.
    let mut open: Vec<(&Statement<'_>, usize)> = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        let is_first_in_block = open.last().is_some_and(|(last, _)| last.opens_block);
        let previous = if is_first_in_block {
            open.last().filter(|(it, _)| it.indent < statement.indent)?;
            None
        } else {
            while (open.pop_if(|(it, _)| it.indent > statement.indent)).is_some() {}
            let previous = open.pop();
            if previous.map_or(0, |(it, _)| it.indent) != statement.indent {
                return None;
            }
            previous
        };
        let group = previous
            .filter(|(previous, _)| previous.code.starts_with('@') || is_clause(statement.code))
            .map_or(index, |(_, group)| group);
        let outer_group = open.last().map(|(_, group)| *group);
        places.push(Place { group, outer_group });
        open.push((statement, group));
    }
    Some(places)
}

fn is_clause(code: &str) -> bool {
    ["elif", "else", "except", "finally"].iter().any(|keyword| {
        (code.strip_prefix(keyword))
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    })
}
