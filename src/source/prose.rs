//! The parts of a file that do not run in the product: comments, docstrings and inline tests.

use std::ops::Range;

use tree_sitter::Node;

use super::language::{extension, is_listed};
use super::syntax::is_comment;
use super::{Content, Language, Parsed, parse_view};
use crate::snapshot::{SourceFile, View};

/// Byte offsets are those of the text it was made from. Lines count from 1.
#[derive(Debug, Default)]
pub struct Prose {
    /// In order and apart, as are `tests`.
    ranges: Vec<Range<usize>>,
    tests: Vec<Range<usize>>,
    lines: Vec<Line>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Line {
    Blank,
    Prose,
    Test,
    Code,
}

impl Prose {
    /// For any file. One that is written for readers, such as Markdown, is prose throughout.
    pub fn of(file: &SourceFile, view: View) -> Self {
        parse_view(file, view).map_or_else(
            || Self::unparsed(file, view),
            |parsed| Self::from_parsed(&parsed),
        )
    }

    pub fn from_parsed(parsed: &Parsed<'_>) -> Self {
        let (mut ranges, mut tests) = (Vec::new(), Vec::<Range<usize>>::new());
        // The start and depth of a test attribute whose item is still to come.
        let mut pending: Option<(usize, usize)> = None;
        parsed.walk(|node, ancestors| {
            if is_comment(node)
                || (parsed.language() == Language::Python && is_docstring(node, ancestors))
            {
                ranges.push(node.byte_range());
                return false;
            }
            if parsed.language() != Language::Rust
                || tests
                    .last()
                    .is_some_and(|test| test.contains(&node.start_byte()))
            {
                return true;
            }
            match node.kind() {
                "attribute_item" => {
                    if pending.is_none() && marks_test(parsed.text_of(node)) {
                        pending = Some((node.start_byte(), ancestors.len()));
                    }
                    return false;
                }
                "inner_attribute_item" if marks_test(parsed.text_of(node)) => {
                    let end = ancestors.last().map_or(node.end_byte(), Node::end_byte);
                    tests.push(node.start_byte()..end);
                }
                _ => {
                    if let Some((start, _)) = pending
                        .take()
                        .filter(|&(_, depth)| depth == ancestors.len())
                    {
                        tests.push(start..node.end_byte());
                    }
                }
            }
            true
        });
        Self::new(parsed.text(), ranges, tests)
    }

    /// For a file with no syntax tree, by the comment marks of its kind.
    pub fn unparsed(file: &SourceFile, view: View) -> Self {
        let text = file.text(view);
        let extension = extension(file.path());
        let ranges = match Content::of(file.path()) {
            Content::Prose => std::iter::once(0..text.len()).collect(),
            Content::Data => Vec::new(),
            _ if is_listed("xml html htm csproj props targets plist xaml", &extension) => {
                marked_comments(text, &[], Some(("<!--", "-->")))
            }
            _ if is_listed("sql lua hs", &extension) => marked_comments(text, &["--"], None),
            _ if is_listed("ini cfg", &extension) => marked_comments(text, &["#", ";"], None),
            _ if is_listed("yaml yml", &extension) => hash_comments(text, true),
            _ if is_listed("json jsonc json5 gradle proto prisma", &extension) => {
                slash_comments(text)
            }
            Content::Config
            | Content::Code(Language::Python)
            | Content::OtherCode(
                "Shell" | "PowerShell" | "Ruby" | "Perl" | "R" | "Elixir" | "Julia" | "Nim"
                | "Cython",
            ) => hash_comments(text, false),
            Content::Unknown if text.starts_with("#!") => hash_comments(text, false),
            Content::Unknown => Vec::new(),
            Content::Code(_) | Content::OtherCode(_) => slash_comments(text),
        };
        Self::new(text, ranges, Vec::new())
    }

    fn new(text: &str, ranges: Vec<Range<usize>>, tests: Vec<Range<usize>>) -> Self {
        let lines = lines_with_offsets(text)
            .map(|(start, line)| {
                let mut kind = Line::Blank;
                let mut at = 0;
                while let Some(rest) = line
                    .get(at..)
                    .map(trim_start)
                    .filter(|rest| !rest.is_empty())
                {
                    let offset = start + line.len() - rest.len();
                    match containing(&ranges, offset) {
                        _ if containing(&tests, offset).is_some() => return Line::Test,
                        Some(range) => (kind, at) = (Line::Prose, range.end - start),
                        None => return Line::Code,
                    }
                }
                kind
            })
            .collect();
        Self {
            ranges,
            tests,
            lines,
        }
    }

    /// Whether the byte is in a comment or a docstring.
    pub fn contains(&self, offset: usize) -> bool {
        containing(&self.ranges, offset).is_some()
    }

    /// Whether the byte is in test code inside a shipped file, such as Rust's `#[cfg(test)]`.
    pub fn is_in_test(&self, offset: usize) -> bool {
        containing(&self.tests, offset).is_some()
    }

    /// Whether the lines hold nothing but comments, docstrings and white space.
    pub fn is_prose_only(&self, first: usize, last: usize) -> bool {
        self.between(first, last)
            .all(|line| matches!(line, Line::Blank | Line::Prose))
    }

    /// Whether the lines hold inline test code, and no other code.
    pub fn is_test_only(&self, first: usize, last: usize) -> bool {
        !self.is_prose_only(first, last) && self.between(first, last).all(|line| line != Line::Code)
    }

    fn between(&self, first: usize, last: usize) -> impl Iterator<Item = Line> {
        self.lines
            .iter()
            .copied()
            .take(last)
            .skip(first.saturating_sub(1))
    }
}

fn containing(ranges: &[Range<usize>], offset: usize) -> Option<&Range<usize>> {
    ranges
        .get(ranges.partition_point(|range| range.end <= offset))
        .filter(|range| range.start <= offset)
}

fn trim_start(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Each line without its ending, after the offset at which it starts.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |offset, line| {
        let start = std::mem::replace(offset, *offset + line.len());
        Some((start, line.trim_end_matches(['\r', '\n'])))
    })
}

/// A string that is a statement of its own. An f-string runs its holes, so it is code.
fn is_docstring(node: Node<'_>, ancestors: &[Node<'_>]) -> bool {
    node.kind() == "string"
        && ancestors.last().is_some_and(|parent| {
            matches!(parent.kind(), "expression_statement" | "block" | "module")
        })
        && !node
            .named_children(&mut node.walk())
            .any(|part| part.kind() == "interpolation")
}

fn marks_test(attribute: &str) -> bool {
    let compact: String = attribute.split_whitespace().collect();
    let inner = compact
        .trim_start_matches(['#', '!', '['])
        .trim_end_matches(']');
    let name = inner.split('(').next().unwrap_or_default();
    inner == "cfg(test)"
        || inner.starts_with("cfg(all(test,")
        || name == "test"
        || name.ends_with("::test")
}

fn slash_comments(text: &str) -> Vec<Range<usize>> {
    marked_comments(text, &["//"], Some(("/*", "*/")))
}

/// Comments that open a line. Without a parser, a mark further on may be inside a string.
fn marked_comments(text: &str, marks: &[&str], block: Option<(&str, &str)>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut open = None;
    for (start, line) in lines_with_offsets(text) {
        let rest = trim_start(line);
        if open.is_none() && block.is_some_and(|(opener, _)| rest.starts_with(opener)) {
            open = Some(start);
        }
        if let (Some(from), Some((_, closer))) = (open, block) {
            if let Some(at) = line.find(closer) {
                ranges.push(from..start + at + closer.len());
                open = None;
            }
        } else if marks.iter().any(|mark| rest.starts_with(mark)) {
            ranges.push(start..start + line.len());
        }
    }
    ranges
}

/// In YAML, the lines of a block scalar are a value, whatever they start with.
fn hash_comments(text: &str, is_yaml: bool) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut block_indent = None;
    for (start, line) in lines_with_offsets(text) {
        let indent = line.len() - trim_start(line).len();
        if indent == line.len() || block_indent.is_some_and(|outer| indent > outer) {
            continue;
        }
        let code = without_hash_comment(line);
        if code.len() < line.len() {
            ranges.push(start + code.len()..start + line.len());
        }
        block_indent = (is_yaml && opens_block_scalar(code)).then_some(indent);
    }
    ranges
}

pub(super) fn opens_block_scalar(code: &str) -> bool {
    let last_word = code.split_whitespace().next_back().unwrap_or_default();
    matches!(
        last_word.trim_end_matches(|c: char| matches!(c, '+' | '-' | '0'..='9')),
        "|" | ">"
    )
}

/// The line up to a `#` that starts a word outside quotes.
pub(super) fn without_hash_comment(line: &str) -> &str {
    let mut quote = None;
    let mut previous = ' ';
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (None, '#') if previous.is_whitespace() || previous == '\u{feff}' => {
                return line.get(..at).unwrap_or(line);
            }
            (None, '"' | '\'') if !previous.is_alphanumeric() => quote = Some(c),
            (Some(open), _) if open == c && previous != '\\' => quote = None,
            _ => {}
        }
        previous = c;
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter a line: prose or blank, test, code.
    fn kinds(path: &str, text: &str) -> String {
        let prose = Prose::of(&SourceFile::new(path.into(), text.into()), View::Raw);
        (1..=text.lines().count())
            .map(|line| {
                match (
                    prose.is_prose_only(line, line),
                    prose.is_test_only(line, line),
                ) {
                    (true, _) => 'p',
                    (_, true) => 't',
                    _ => 'c',
                }
            })
            .collect()
    }

    #[test]
    fn comments_and_docstrings_are_prose_and_strings_are_not() {
        let python = "\u{feff}# a\r\ndef f():\r\n    \"\"\"b\r\n    c\"\"\"\r\n    x = \"\"\"\r\n# d\"\"\"  # e\r\n    f\"{run()}\"\r\n";
        assert_eq!(kinds("a.py", python), "pcppccc");
        for path in [
            "a.js", "a.ts", "a.tsx", "a.go", "a.rs", "A.java", "A.cs", "a.kt",
        ] {
            assert_eq!(
                kinds(
                    path,
                    "//! a\n/// a\n/// a\n/** a */\n// a\n/* b\n c */\n/* d */ run(); // e\n"
                ),
                "pppppppc",
                "{path}"
            );
        }
    }

    #[test]
    fn rust_test_items_are_test_code() {
        let text = "#[cfg(test)]\n#[allow(x)]\nmod tests {\n    #[test]\n    fn a() {}\n}\n#[cfg(not(test))]\nfn b() {}\n#[tokio::test]\nasync fn c() {}\nfn d() {}\n";
        assert_eq!(kinds("a.rs", text), "ttttttccttc");
    }

    #[test]
    fn hashes_in_values_are_not_comments() {
        assert_eq!(
            kinds(
                "a.yaml",
                "# a\nprompt: |\n  # Heading\n\n  text\n# b\nurl: a#b\n"
            ),
            "pccpcpc"
        );
        assert_eq!(kinds("Dockerfile", "# a\nUSER app\n"), "pc");
        assert_eq!(kinds("README.md", "It is sandboxed.\n"), "p");
        assert_eq!(without_hash_comment("a = \"x # y\" # z"), "a = \"x # y\" ");
    }
}
