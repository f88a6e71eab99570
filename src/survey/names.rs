//! What a file imports and calls, with aliases resolved to the names that libraries document.
//!
//! Scopes are not modelled: a name that is bound anywhere in a file is bound in all of it.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Node;

use crate::source::{Language, Parsed};

/// Anything longer is a chain of calls, whose first link is looked at by itself.
const MAX_CALLEE_BYTES: usize = 120;
const MAX_USE_BYTES: usize = 8000;

#[derive(Default)]
pub struct Names {
    /// Each module or item, with `.` between its parts, and the statement that imports it.
    pub imports: Vec<(String, Range<usize>)>,
    calls: Vec<Call>,
    aliases: HashMap<String, String>,
    /// Modules whose every name is in scope.
    wildcards: Vec<String>,
}

pub struct Call {
    /// As written, with `.` between its parts.
    callee: String,
    pub start: usize,
    pub arguments: Range<usize>,
}

impl Names {
    pub fn of(parsed: &Parsed<'_>) -> Self {
        let mut names = Self::default();
        parsed.walk(|node, _| {
            names.visit(parsed, node);
            true
        });
        names
    }

    /// The calls of any of these functions, in source order.
    pub fn calls_of<'a>(&'a self, wanted: &'a [String]) -> impl Iterator<Item = &'a Call> {
        let is_wanted = |callee: &str| {
            wanted.iter().any(|name| {
                name.strip_suffix(callee).is_some_and(|module| {
                    module.is_empty()
                        || (module.strip_suffix('.'))
                            .is_some_and(|module| self.wildcards.iter().any(|all| all == module))
                })
            })
        };
        self.calls.iter().filter(move |Call { callee, .. }| {
            is_wanted(self.resolved(callee).as_deref().unwrap_or(callee))
        })
    }

    /// The names, other than the end of its own, by which a function may be called.
    pub fn other_names<'a>(&'a self, function: &'a str) -> impl Iterator<Item = &'a str> {
        (self.aliases.iter())
            .map(|(local, full)| (local.as_str(), full.as_str()))
            .filter(move |&(local, full)| {
                function.ends_with(full) && full.rsplit('.').next() != Some(local)
            })
            .map(|(local, _)| local)
    }

    fn resolved(&self, written: &str) -> Option<String> {
        let (head, rest) = written.split_at(written.find('.').unwrap_or(written.len()));
        self.aliases.get(head).map(|full| format!("{full}{rest}"))
    }

    fn bind(&mut self, local: &str, full: &str, statement: Node<'_>) {
        match local {
            "*" => self.wildcards.push(full.to_owned()),
            "" | "_" => {}
            _ => drop(self.aliases.insert(local.to_owned(), full.to_owned())),
        }
        self.imports.push((full.to_owned(), statement.byte_range()));
    }

    fn visit(&mut self, parsed: &Parsed<'_>, node: Node<'_>) {
        let text = || parsed.text_of(node);
        let field = |name| node.child_by_field_name(name).map(|it| parsed.text_of(it));
        match (parsed.language(), node.kind()) {
            (
                _,
                "call"
                | "call_expression"
                | "new_expression"
                | "method_invocation"
                | "invocation_expression"
                | "object_creation_expression",
            ) => self.call(parsed, node),
            (Language::Python, "import_statement" | "import_from_statement") => {
                self.python_import(parsed, node);
            }
            (_, "import_statement") => self.script_import(parsed, node),
            (
                Language::JavaScript | Language::TypeScript | Language::Tsx,
                "variable_declarator",
            ) => {
                if let (Some(name), Some(value)) = (field("name"), field("value")) {
                    self.script_binding(name, value, node);
                }
            }
            (Language::Go, "import_spec") => {
                let path = unquoted(field("path").unwrap_or_default());
                let package = path.rsplit('/').find(|part| !is_go_version(part));
                match field("name").or(package).unwrap_or_default() {
                    "." => self.bind("*", path, node),
                    local => self.bind(local, path, node),
                }
            }
            (Language::Rust, "use_declaration") => {
                self.rust_use(field("argument").unwrap_or_default(), node);
            }
            (Language::Java, "import_declaration") => {
                let path = text().trim_end_matches(';').split_whitespace().last();
                if let Some((package, item)) = path.and_then(|path| path.rsplit_once('.')) {
                    match item {
                        "*" => self.bind("*", package, node),
                        _ => self.bind(item, &format!("{package}.{item}"), node),
                    }
                }
            }
            (Language::CSharp, "using_directive") => {
                let path = text().trim_end_matches(';').rsplit([' ', '=']).next();
                self.bind(field("name").unwrap_or("*"), path.unwrap_or_default(), node);
            }
            _ => {}
        }
    }

    fn call(&mut self, parsed: &Parsed<'_>, node: Node<'_>) {
        let arguments = ["arguments", "initializer"]
            .iter()
            .find_map(|field| node.child_by_field_name(field));
        let end = arguments.map_or(node.end_byte(), |arguments| arguments.start_byte());
        let Some(written) = (parsed.text().get(node.start_byte()..end))
            .filter(|written| written.len() <= MAX_CALLEE_BYTES)
        else {
            return;
        };
        if matches!(written, "require" | "import")
            && let Some((module, _)) = required(parsed.text_of(node))
        {
            self.bind("", module, node);
        }
        let callee = match required(written) {
            Some((module, rest)) => format!("{module}{}", dotted(rest)),
            None => dotted(written.strip_prefix("new ").unwrap_or(written)),
        };
        self.calls.push(Call {
            callee,
            start: node.start_byte(),
            arguments: end..node.end_byte(),
        });
    }

    fn python_import(&mut self, parsed: &Parsed<'_>, node: Node<'_>) {
        let module = (node.child_by_field_name("module_name")).map(|it| parsed.text_of(it));
        if let Some(module) = module.filter(|_| parsed.text_of(node).ends_with('*')) {
            self.bind("*", module, node);
        }
        for item in node.children_by_field_name("name", &mut node.walk()) {
            let (name, alias) = renamed(parsed.text_of(item), " as ");
            match module {
                Some(module) => self.bind(alias, &format!("{module}.{name}"), node),
                None if name == alias => self.bind("", name, node),
                None => self.bind(alias, name, node),
            }
        }
    }

    fn script_import(&mut self, parsed: &Parsed<'_>, node: Node<'_>) {
        let Some(source) = node.child_by_field_name("source") else {
            return;
        };
        let module = unquoted(parsed.text_of(source));
        let clause = (parsed.text().get(node.start_byte()..source.start_byte()))
            .and_then(|head| head.strip_prefix("import")?.trim_end().strip_suffix("from"))
            .unwrap_or_default();
        if clause.trim_start().starts_with("type ") {
            return;
        }
        let (whole, items) = clause.split_once('{').unwrap_or((clause, ""));
        for name in whole.split(',') {
            self.bind(renamed(name, " as ").1, module, node);
        }
        self.bind_items(items, " as ", module, node);
    }

    /// `const … = require("m")`, `await import("m")` or `promisify(imported)`.
    fn script_binding(&mut self, name: &str, value: &str, node: Node<'_>) {
        if value.len() > MAX_CALLEE_BYTES {
            return;
        }
        let promised = (value.split_once("promisify("))
            .and_then(|(_, inner)| inner.strip_suffix(')'))
            .map(str::trim);
        let full = match (required(promised.unwrap_or(value)), promised) {
            (Some((module, rest)), _) if !rest.contains('(') => Some(format!("{module}{rest}")),
            (_, Some(inner)) => self.resolved(inner),
            _ => None,
        };
        match (full, name.strip_prefix('{')) {
            (Some(full), Some(items)) => self.bind_items(items, ":", &full, node),
            (Some(full), None) => self.bind(name, &full, node),
            (None, _) => {}
        }
    }

    fn bind_items(&mut self, items: &str, renaming: &str, module: &str, node: Node<'_>) {
        for item in items.split([',', '}']) {
            match renamed(item, renaming) {
                ("", _) => {}
                ("default", alias) => self.bind(alias, module, node),
                (name, alias) => self.bind(alias, &format!("{module}.{name}"), node),
            }
        }
    }

    fn rust_use(&mut self, tree: &str, node: Node<'_>) {
        if tree.len() > MAX_USE_BYTES {
            return;
        }
        let mut prefixes: Vec<String> = Vec::new();
        for piece in tree.split_inclusive(['{', '}', ',']) {
            let (path, alias) = renamed(piece.trim_end_matches(['{', '}', ',']), " as ");
            if piece.ends_with('{') {
                prefixes.push(dotted(path));
            } else if !path.is_empty() {
                let full = prefixes.concat() + &dotted(path);
                let full = full.trim_start_matches('.').trim_end_matches(".self");
                let last = full.rsplit('.').next().unwrap_or_default();
                let local = if path == alias { last } else { alias };
                self.bind(local, full.trim_end_matches(".*"), node);
            }
            if piece.ends_with('}') {
                prefixes.pop();
            }
        }
    }
}

/// The name and the alias in `name as alias`. With no alias, the name twice.
fn renamed<'a>(item: &'a str, separator: &str) -> (&'a str, &'a str) {
    let (name, alias) = item.split_once(separator).unwrap_or((item, item));
    (name.trim(), alias.trim())
}

fn unquoted(literal: &str) -> &str {
    let text = literal.trim().trim_matches(['"', '\'', '`']);
    text.strip_prefix("node:").unwrap_or(text)
}

/// The module of an expression that starts with `require("m")` or `import("m")`, and what follows.
fn required(expression: &str) -> Option<(&str, &str)> {
    let expression = expression.strip_prefix("await ").unwrap_or(expression);
    let arguments =
        (expression.strip_prefix("require(")).or_else(|| expression.strip_prefix("import("))?;
    let (literal, rest) = arguments.split_once(')')?;
    (literal.starts_with(['"', '\''])).then(|| (unquoted(literal), rest))
}

/// `a::b<T>().c` as `a.b.c`.
fn dotted(written: &str) -> String {
    let mut depth = 0_usize;
    let mut name = String::with_capacity(written.len());
    for c in written.chars() {
        match c {
            '(' | '<' => depth += 1,
            ')' | '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 || c.is_whitespace() || c == '?' => {}
            ':' if name.ends_with('.') => {}
            ':' => name.push('.'),
            _ => name.push(c),
        }
    }
    name
}

fn is_go_version(part: &str) -> bool {
    (part.strip_prefix('v')).is_some_and(|number| number.parse::<u32>().is_ok())
}
