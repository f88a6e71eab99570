//! The things that a file defines, and where.

use std::ops::RangeInclusive;

use pulldown_cmark::{Event, Tag};
use tree_sitter::Node;

use super::syntax::{arguments, callee, field, is_function, line_of, string_value};
use super::{Language, Parsed};
use crate::text::{clipped, one_line};

/// Together these bound a qualified name, which would else grow with the square of the nesting.
const MAX_DEPTH: usize = 8;
const MAX_NAME_CHARS: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SymbolKind {
    /// Also a method, or a function that is registered under a string, as tools and routes are.
    Function,
    /// A class, struct, interface, trait, enum or alias.
    Type,
    /// Rust's `impl`, which adds to a type defined elsewhere.
    Impl,
    Module,
    /// A constant, a variable outside any function, or a field.
    Value,
    /// A heading in Markdown.
    Section,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub name: String,
    /// With the names round it, joined by dots in every language: `Agent.run`.
    pub qualified: String,
    /// The first line, decorators and attributes included. Lines count from 1.
    pub first: usize,
    pub last: usize,
    /// The line that holds the name.
    pub line: usize,
    /// How many symbols it lies within.
    pub depth: usize,
}

#[derive(Debug, Default)]
pub struct Outline {
    symbols: Vec<Symbol>,
    imports: Vec<RangeInclusive<usize>>,
}

pub fn outline(parsed: &Parsed<'_>) -> Outline {
    let mut found = Outline::default();
    // The symbols that the walk is inside: the byte at which each ends, and its index.
    let mut open: Vec<(usize, usize)> = Vec::new();
    // The first line of a run of Rust attributes, and the line after it.
    let mut attributes = (0, 0);
    parsed.walk(|node, ancestors| {
        while open.pop_if(|(end, _)| *end <= node.start_byte()).is_some() {}
        if is_import(parsed, node) {
            found.imports.push(line_of(node)..=last_line(node));
            return false;
        }
        if node.kind() == "attribute_item" {
            let first = if attributes.1 == line_of(node) {
                attributes.0
            } else {
                line_of(node)
            };
            attributes = (first, last_line(node) + 1);
            return false;
        }
        let parent = open.last().and_then(|&(_, index)| found.symbols.get(index));
        let Some((kind, name_node)) = definition(parsed, node, ancestors) else {
            return true;
        };
        if open.len() >= MAX_DEPTH || (kind == SymbolKind::Value && is_local(ancestors)) {
            return true;
        }
        let name = plain_name(parsed, name_node);
        let owner =
            (parent.map(|parent| parent.qualified.clone())).or_else(|| receiver(parsed, node));
        let first = match ancestors.last() {
            Some(outer) if matches!(outer.kind(), "decorated_definition" | "export_statement") => {
                line_of(*outer)
            }
            _ if attributes.1 == line_of(node) => attributes.0,
            _ => line_of(node),
        };
        found.symbols.push(Symbol {
            kind,
            qualified: owner.map_or_else(|| name.clone(), |owner| format!("{owner}.{name}")),
            name,
            first: first.min(line_of(name_node)),
            last: last_line(node),
            line: line_of(name_node),
            depth: open.len(),
        });
        open.push((node.end_byte(), found.symbols.len() - 1));
        true
    });
    found
}

impl Outline {
    /// The headings of a Markdown text.
    pub fn of_markdown(text: &str) -> Self {
        let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let line_count = text.lines().count();
        let mut symbols: Vec<Symbol> = Vec::new();
        let mut open = Vec::new();
        for (event, range) in pulldown_cmark::Parser::new(text).into_offset_iter() {
            let Event::Start(Tag::Heading { level, .. }) = event else {
                continue;
            };
            let line = breaks.partition_point(|&at| at < range.start) + 1;
            while let Some((_, index)) = open.pop_if(|(outer, _)| *outer >= level) {
                if let Some::<&mut Symbol>(closed) = symbols.get_mut(index) {
                    closed.last = (line - 1).max(closed.first);
                }
            }
            let title = text
                .get(range)
                .and_then(|heading| heading.lines().next())
                .unwrap_or_default();
            let name = clipped(title.trim_matches(['#', ' ']), MAX_NAME_CHARS).into_owned();
            symbols.push(Symbol {
                kind: SymbolKind::Section,
                qualified: name.clone(),
                name,
                first: line,
                last: line_count.max(line),
                line,
                depth: open.len(),
            });
            open.push((level, symbols.len() - 1));
        }
        Self {
            symbols,
            imports: Vec::new(),
        }
    }

    /// In source order, each before those within it.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The innermost symbol round a line. A value on one line encloses nothing.
    pub fn enclosing(&self, line: usize) -> Option<&Symbol> {
        let started = self.symbols.partition_point(|symbol| symbol.first <= line);
        (self.symbols.iter().take(started).rev()).find(|symbol| {
            line <= symbol.last && (symbol.kind != SymbolKind::Value || symbol.line < symbol.last)
        })
    }

    /// Whether the line only imports names or passes them on.
    pub fn is_import(&self, line: usize) -> bool {
        let index = self.imports.partition_point(|lines| *lines.end() < line);
        self.imports
            .get(index)
            .is_some_and(|lines| lines.contains(&line))
    }
}

/// The kind of symbol that a node defines, and the node of its name.
fn definition<'t>(
    parsed: &Parsed<'_>,
    node: Node<'t>,
    ancestors: &[Node<'t>],
) -> Option<(SymbolKind, Node<'t>)> {
    let holds_function = || field(node, &["value", "right"]).is_some_and(is_function);
    let kind = match node.kind() {
        "function_definition"
        | "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "method_declaration"
        | "constructor_declaration"
        | "function_item"
        | "function_signature_item"
        | "local_function_statement"
        | "method_signature"
        | "abstract_method_signature"
        | "method_elem"
        | "macro_definition" => SymbolKind::Function,
        "class_definition"
        | "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "struct_declaration"
        | "type_alias_declaration"
        | "type_spec"
        | "type_alias"
        | "struct_item"
        | "enum_item"
        | "trait_item"
        | "type_item"
        | "union_item" => SymbolKind::Type,
        "impl_item" => return Some((SymbolKind::Impl, field(node, &["type"])?)),
        "mod_item" | "internal_module" if field(node, &["body"]).is_some() => SymbolKind::Module,
        "variable_declarator"
        | "field_definition"
        | "public_field_definition"
        | "pair"
        | "assignment_expression"
            if holds_function() =>
        {
            SymbolKind::Function
        }
        "call_expression" if parsed.language().is_ecmascript() => {
            return Some((
                SymbolKind::Function,
                registered_name(parsed, node, ancestors)?,
            ));
        }
        "assignment"
        | "variable_declarator"
        | "field_definition"
        | "public_field_definition"
        | "property_declaration"
        | "field_declaration"
        | "const_item"
        | "static_item"
        | "const_spec"
        | "var_spec"
        | "enum_variant"
        | "enum_constant"
        | "enum_member_declaration" => SymbolKind::Value,
        _ => return None,
    };
    let name = field(node, &["name", "property", "key", "left"])?;
    match name.kind() {
        "member_expression" => Some((kind, field(name, &["property"])?)),
        name_kind if name_kind.ends_with("identifier") || name_kind == "string" => {
            Some((kind, name))
        }
        _ => None,
    }
}

/// The string in `server.tool("run", schema, async () => {})`.
fn registered_name<'t>(
    parsed: &Parsed<'_>,
    call: Node<'t>,
    ancestors: &[Node<'t>],
) -> Option<Node<'t>> {
    let arguments = arguments(call);
    let (name, handler) = (*arguments.first()?, *arguments.last()?);
    // A listener names an event, and is better known by the function that sets it up.
    let is_listener = [".on", ".once", "addEventListener", ".replace"]
        .iter()
        .any(|end| callee(parsed, call).ends_with(end));
    let is_chained = ancestors
        .last()
        .is_some_and(|outer| outer.kind() == "member_expression");
    (string_value(parsed, name).is_some() && is_function(handler) && !is_listener && !is_chained)
        .then_some(name)
}

/// Whether the nearest scope is a function's. Anything nested beyond sight is taken to be local.
pub(super) fn is_local(ancestors: &[Node<'_>]) -> bool {
    const SIGHT: usize = 16;
    (ancestors.iter().rev().take(SIGHT))
        .find_map(|outer| match outer.kind() {
            "class_definition" | "class_body" | "field_declaration_list" | "declaration_list" => {
                Some(false)
            }
            "for_statement" | "static_initializer" => Some(true),
            _ => is_function(*outer).then_some(true),
        })
        .unwrap_or(ancestors.len() > SIGHT)
}

/// The type of a Go method, which stands outside it.
fn receiver(parsed: &Parsed<'_>, node: Node<'_>) -> Option<String> {
    let parameter = field(node, &["receiver"])?.named_child(0)?;
    Some(plain_name(parsed, field(parameter, &["type"])?))
}

/// Without quotes, pointer marks or type parameters.
fn plain_name(parsed: &Parsed<'_>, node: Node<'_>) -> String {
    let name = string_value(parsed, node).unwrap_or_else(|| {
        let text = parsed.text_of(node).trim_start_matches(['*', '&']);
        text.split(['<', '[']).next().unwrap_or(text)
    });
    one_line(&clipped(name, MAX_NAME_CHARS))
}

fn is_import(parsed: &Parsed<'_>, node: Node<'_>) -> bool {
    match node.kind() {
        "import_statement"
        | "import_from_statement"
        | "import_declaration"
        | "use_declaration"
        | "using_directive"
        | "export_clause" => true,
        "assignment" if parsed.language() == Language::Python => {
            parsed.text_of(node).starts_with("__all__")
        }
        _ => false,
    }
}

fn last_line(node: Node<'_>) -> usize {
    let end = node.end_position();
    (end.row + usize::from(end.column > 0)).max(line_of(node))
}
