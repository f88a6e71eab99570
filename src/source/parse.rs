//! Syntax trees, within limits that count work and not time, so that every run agrees.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::Language;
use crate::snapshot::{SourceFile, View};

/// A tree takes some forty times the memory of its text.
const MAX_BYTES: usize = 2 << 20;
const CHUNK_BYTES: usize = 1024;
/// The Python grammar keeps its open blocks in a buffer of fixed size, and aborts when it is full.
const MAX_INDENT_WIDTHS: usize = 300;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// A file's syntax tree. Where the text has errors, the rest of it is still there.
pub struct Parsed<'a> {
    language: Language,
    text: &'a str,
    tree: Tree,
}

/// Parses the raw text. `None` if the language has no parser, or the file is beyond the limits.
pub fn parse(file: &SourceFile) -> Option<Parsed<'_>> {
    parse_view(file, View::Raw)
}

/// [`parse`] for either text. Lines are the same in both, and byte offsets are not.
pub fn parse_view(file: &SourceFile, view: View) -> Option<Parsed<'_>> {
    let language = Language::of(file.path())?;
    let text = Some(file.text(view)).filter(|text| is_within_limits(language, text))?;
    Some(Parsed::new(language, text, syntax_tree(language, text)?))
}

pub(super) fn is_within_limits(language: Language, text: &str) -> bool {
    text.len() <= MAX_BYTES && !(language == Language::Python && is_indented_absurdly(text))
}

/// `None` if it takes too much work.
pub(super) fn syntax_tree(language: Language, text: &str) -> Option<Tree> {
    // The parser reports every hundred steps, and reads a chunk again whenever it backtracks.
    let work_left = Cell::new(2_000 + text.len() / 2);
    let spend = || work_left.replace(work_left.get().saturating_sub(1)) > 0;
    let mut read = |offset: usize, _| {
        let rest = text
            .as_bytes()
            .get(offset..)
            .filter(|_| spend())
            .unwrap_or_default();
        rest.get(..CHUNK_BYTES).unwrap_or(rest)
    };
    let mut progress = |_: &ParseState| {
        if spend() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        // This also drops what an abandoned parse left behind.
        parser.set_language(&language.grammar()).ok()?;
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut read, None, Some(options))
    })?;
    (work_left.get() > 0).then_some(tree)
}

fn is_indented_absurdly(text: &str) -> bool {
    let width = |line: &str| -> usize {
        line.bytes()
            .map_while(|byte| match byte {
                b' ' => Some(1),
                b'\t' => Some(8),
                _ => None,
            })
            .sum()
    };
    let deep: HashSet<usize> = text
        .lines()
        .map(width)
        .filter(|&width| width > 40)
        .collect();
    deep.len() > MAX_INDENT_WIDTHS
}

impl<'a> Parsed<'a> {
    pub(super) fn new(language: Language, text: &'a str, tree: Tree) -> Self {
        Self {
            language,
            text,
            tree,
        }
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// The text that was parsed.
    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn text_of(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Visits the named nodes in source order, each with its ancestors from the root down. The
    /// visitor says whether to go on into the node.
    pub fn walk<'t>(&'t self, mut visit: impl FnMut(Node<'t>, &[Node<'t>]) -> bool) {
        let mut cursor = self.tree.walk();
        let mut ancestors = Vec::new();
        loop {
            let node = cursor.node();
            if node.is_named() && visit(node, &ancestors) && cursor.goto_first_child() {
                ancestors.push(node);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
                ancestors.pop();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parses(path: &str, text: String) -> bool {
        parse(&SourceFile::new(path.into(), text)).is_some()
    }

    #[test]
    fn a_file_beyond_the_limits_is_refused_and_the_next_is_not() {
        assert!(!parses("a.py", "x = 1\n".repeat(MAX_BYTES / 5)));
        assert!(!parses(
            "a.py",
            (0..400)
                .map(|depth| " ".repeat(depth) + "if x:\n")
                .collect()
        ));
        // Each opener is scanned to the end of the file before it is given up.
        assert!(!parses("a.js", "/* ".repeat(10_000)));
        let file = SourceFile::new(
            "a.js".into(),
            format!("let a = '{}';", "é€".repeat(CHUNK_BYTES)),
        );
        assert!(!parse(&file).unwrap().root().has_error());
    }
}
