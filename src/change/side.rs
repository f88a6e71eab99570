//! One version of a file that differs: its lines of code, and its functions. It is parsed on first use.

use std::sync::OnceLock;

use crate::card::LineRange;
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{self, Content, Outline, Prose, Role, Symbol, SymbolKind};

/// In a language that cannot be parsed, this many lines of code on each side stand in for the function.
const NEIGHBOURS: usize = 8;

/// A line's number, and its raw text.
pub type Line<'s> = (usize, &'s str);

/// Which lines are compared. Blank ones never are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Code,
    /// For what cites comments or documents.
    Text,
}

pub struct Side<'s> {
    pub file: &'s SourceFile,
    pub role: Role,
    shape: OnceLock<Shape<'s>>,
}

struct Shape<'s> {
    text: Vec<Line<'s>>,
    code: Vec<Line<'s>>,
    outline: Option<Outline>,
}

impl<'s> Side<'s> {
    pub fn new(snapshot: &Snapshot, file: &'s SourceFile) -> Self {
        Self {
            file,
            role: Role::in_snapshot(snapshot, file.path()),
            shape: OnceLock::new(),
        }
    }

    pub fn lines(&self, grain: Grain) -> &[Line<'s>] {
        match grain {
            Grain::Code => &self.shape().code,
            Grain::Text => &self.shape().text,
        }
    }

    pub fn within(&self, grain: Grain, first: usize, last: usize) -> &[Line<'s>] {
        let lines = self.lines(grain);
        let start = lines.partition_point(|(line, _)| *line < first);
        let end = lines.partition_point(|(line, _)| *line <= last);
        lines.get(start..end).unwrap_or_default()
    }

    /// Whether a change to this line is more than one of layout or comments.
    pub fn counts(&self, line: usize) -> bool {
        let is_document = Content::of(self.file.path()) == Content::Prose;
        let grain = if is_document {
            Grain::Text
        } else {
            Grain::Code
        };
        !self.within(grain, line, line).is_empty()
    }

    /// The code of these lines, and of the functions that they begin and end in.
    pub fn surroundings(&self, lines: LineRange) -> &[Line<'s>] {
        let (first, last) = (lines.first(), lines.last());
        if !self.is_parsed() && Content::of(self.file.path()).is_code() {
            let code = self.lines(Grain::Code);
            let start = code.partition_point(|(line, _)| *line < first);
            let end = code.partition_point(|(line, _)| *line <= last) + NEIGHBOURS;
            let window = start.saturating_sub(NEIGHBOURS)..end.min(code.len());
            return code.get(window).unwrap_or_default();
        }
        self.within(
            Grain::Code,
            self.unit(first).map_or(first, |unit| unit.first),
            self.unit(last).map_or(last, |unit| unit.last),
        )
    }

    /// The innermost function round a line, or else the constant or table that it is part of.
    pub fn unit(&self, line: usize) -> Option<&Symbol> {
        let innermost = |kind| {
            (self.symbols().iter().rev())
                .find(|symbol| symbol.kind == kind && (symbol.first..=symbol.last).contains(&line))
        };
        innermost(SymbolKind::Function).or_else(|| innermost(SymbolKind::Value))
    }

    /// The name of the innermost symbol of any kind that a line is part of.
    pub fn owner(&self, line: usize) -> Option<&str> {
        (self.symbols().iter().rev())
            .find(|symbol| (symbol.first..=symbol.last).contains(&line))
            .map(|symbol| symbol.qualified.as_str())
    }

    pub fn defines(&self, name: &str) -> bool {
        self.symbols().iter().any(|symbol| symbol.qualified == name)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Symbol> {
        (self.symbols().iter()).filter(|symbol| symbol.kind == SymbolKind::Function)
    }

    pub fn is_parsed(&self) -> bool {
        self.shape().outline.is_some()
    }

    fn symbols(&self) -> &[Symbol] {
        self.shape().outline.as_ref().map_or(&[], Outline::symbols)
    }

    fn shape(&self) -> &Shape<'s> {
        self.shape.get_or_init(|| {
            let parsed = source::parse(self.file);
            let prose = (parsed.as_ref())
                .map_or_else(|| Prose::unparsed(self.file, View::Raw), Prose::from_parsed);
            let text: Vec<_> = (self.file.lines(View::Raw, 1, usize::MAX))
                .map(|(number, line)| (number, line.trim_end()))
                .filter(|(_, line)| !line.is_empty())
                .collect();
            Shape {
                code: (text.iter().copied())
                    .filter(|(line, _)| !prose.is_prose_only(*line, *line))
                    .collect(),
                text,
                outline: parsed.as_ref().map(source::outline),
            }
        })
    }
}

pub fn same_text(one: &[Line<'_>], other: &[Line<'_>]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(one, other)| one.1 == other.1)
}

/// From the first of these lines to the last.
pub fn span(lines: &[Line<'_>]) -> Option<LineRange> {
    LineRange::new(lines.first()?.0, lines.last()?.0)
}
