//! Defaults that are stated where a value is looked up: the environment, flags and settings.

use tree_sitter::Node;

use super::{DefaultKind, NamedDefault, names_settings};
use crate::source::syntax::{
    arguments, callee, children, field, is_call, is_function, line_of, string_value,
};
use crate::source::{Language, Parsed};

/// How far up from a lookup its fallback is sought.
const SIGHT: usize = 10;

pub(super) fn default_at(
    parsed: &Parsed<'_>,
    node: Node<'_>,
    ancestors: &[Node<'_>],
) -> Option<NamedDefault> {
    let env = |name, stated: Option<&str>| {
        let value = stated.or_else(|| fallback(parsed, node, ancestors));
        Some(NamedDefault::new(
            DefaultKind::Env,
            name,
            value,
            line_of(node),
        ))
    };
    if matches!(
        node.kind(),
        "member_expression" | "subscript_expression" | "subscript"
    ) {
        let holder = parsed.text_of(field(node, &["object", "value"])?);
        if !matches!(
            holder,
            "process.env" | "import.meta.env" | "Bun.env" | "os.environ"
        ) {
            return None;
        }
        let key = field(node, &["property", "index", "subscript"])?;
        let name = string_value(parsed, key)
            .or((node.kind() == "member_expression").then(|| parsed.text_of(key)))?;
        let assigned = (ancestors.last())
            .filter(|outer| {
                outer.kind().starts_with("assignment") && field(**outer, &["left"]) == Some(node)
            })
            .and_then(|outer| field(*outer, &["right"]));
        return env(name, assigned.map(|value| parsed.text_of(value)));
    }
    if !is_call(node) {
        return None;
    }
    let call = Call::new(parsed, node);
    if let Some(flag) = call.flag() {
        return Some(flag);
    }
    let name = string_value(parsed, *call.arguments.first()?)?;
    let stated = (call.keyword(&["default", "defaultValue"])).or_else(|| call.positional(1));
    if call.reads_environment(name) {
        env(name, stated)
    } else if call.reads_setting() {
        Some(NamedDefault::new(
            DefaultKind::Fallback,
            name,
            Some(stated?),
            call.line,
        ))
    } else {
        None
    }
}

/// What stands after `||`, `??`, `or` or `.unwrap_or` in the expression that starts with `lookup`.
fn fallback<'a>(parsed: &Parsed<'a>, lookup: Node<'_>, ancestors: &[Node<'_>]) -> Option<&'a str> {
    (ancestors.iter().rev().take(SIGHT))
        .take_while(|outer| !outer.kind().ends_with("statement") && !is_function(**outer))
        .find_map(|&outer| {
            let value = if is_call(outer) {
                let call = Call::new(parsed, outer);
                let is_fallback = matches!(
                    call.method,
                    "unwrap_or" | "unwrap_or_else" | "map_or" | "orElse"
                );
                call.arguments.first().copied().filter(|_| is_fallback)?
            } else {
                alternative(parsed, outer)?
            };
            (lookup.end_byte() <= value.start_byte()).then(|| result(parsed, value))
        })
}

/// The right side of `a || b`, `a ?? b` or `a or b`.
pub(super) fn alternative<'t>(parsed: &Parsed<'_>, node: Node<'t>) -> Option<Node<'t>> {
    let operator = parsed.text_of(field(node, &["operator"])?);
    let is_test = field(node, &["left"]).is_some_and(|left| {
        matches!(
            left.kind(),
            "comparison_operator" | "unary_expression" | "not_operator"
        ) || field(left, &["operator"]).is_some_and(|inner| parsed.text_of(inner).ends_with('='))
    });
    field(node, &["right"]).filter(|_| matches!(operator, "||" | "??" | "or") && !is_test)
}

/// The text of a value, or of what a closure gives.
fn result<'a>(parsed: &Parsed<'a>, value: Node<'_>) -> &'a str {
    parsed.text_of(
        field(value, &["body"])
            .filter(|_| is_function(value))
            .unwrap_or(value),
    )
}

pub(super) struct Call<'p, 'a, 't> {
    parsed: &'p Parsed<'a>,
    /// The last name of the callee, and the one before it.
    pub method: &'a str,
    receiver: &'a str,
    arguments: Vec<Node<'t>>,
    line: usize,
}

impl<'p, 'a, 't> Call<'p, 'a, 't> {
    pub fn new(parsed: &'p Parsed<'a>, node: Node<'t>) -> Self {
        let callee = callee(parsed, node).trim_end();
        let plain = callee
            .strip_suffix('>')
            .and_then(|generic| generic.rsplit_once('<'))
            .map_or(callee, |(name, _)| name);
        let mut names = plain
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|name| !name.is_empty());
        Self {
            parsed,
            method: names.next().unwrap_or_default(),
            receiver: names.next().unwrap_or_default(),
            arguments: arguments(node),
            // A call in a chain starts where the chain does.
            line: line_of(field(node, &["arguments"]).unwrap_or(node)),
        }
    }

    pub fn keyword(&self, names: &[&str]) -> Option<&'a str> {
        (self.arguments.iter())
            .filter(|argument| matches!(argument.kind(), "keyword_argument" | "argument"))
            .find(|argument| {
                field(**argument, &["name"])
                    .is_some_and(|name| names.contains(&self.parsed.text_of(name)))
            })
            .and_then(|argument| children(*argument).pop())
            .map(|value| result(self.parsed, value))
    }

    pub fn positional(&self, index: usize) -> Option<&'a str> {
        (self.arguments.get(index))
            .filter(|argument| !matches!(argument.kind(), "keyword_argument" | "argument"))
            .map(|argument| result(self.parsed, *argument))
    }

    fn reads_environment(&self, name: &str) -> bool {
        let is_variable = !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        let method = self.method.to_ascii_lowercase();
        let is_getter =
            method.starts_with("get") || matches!(self.method, "var" | "var_os" | "setdefault");
        (matches!(self.receiver, "environ" | "env" | "getenv")
            && is_getter
            && (is_variable || self.receiver != "env"))
            || method == "getenv"
            || (is_variable
                && method.contains("env")
                && !["set", "unset", "remove", "del"]
                    .iter()
                    .any(|verb| method.starts_with(verb)))
    }

    fn reads_setting(&self) -> bool {
        match self.method {
            "get" | "pop" | "setdefault" | "getOrDefault" | "GetValue" | "getboolean"
            | "getBoolean" => names_settings(self.receiver),
            "getProperty" | "SetDefault" | "set_default" => true,
            _ => false,
        }
    }

    /// A flag as argparse, click, typer, commander, Go's flag and pflag or System.CommandLine declare it.
    pub fn flag(&self) -> Option<NamedDefault> {
        let strings = || {
            (0..)
                .zip(&self.arguments)
                .filter_map(|(index, node)| Some((index, string_value(self.parsed, *node)?)))
        };
        let (name, value) = if self.parsed.language() == Language::Go {
            let is_declaration =
                self.receiver.to_ascii_lowercase().contains("flag") || self.receiver == "fs";
            let (index, name) = strings().next().filter(|_| is_declaration)?;
            let position = self
                .arguments
                .len()
                .checked_sub(2)
                .filter(|position| *position > index)?;
            (format!("--{name}"), self.positional(position))
        } else {
            if !matches!(
                self.method,
                "add_argument" | "add_option" | "option" | "Option" | "requiredOption"
            ) {
                return None;
            }
            let (_, name) = strings()
                .filter(|(_, text)| text.starts_with('-'))
                .min_by_key(|(_, text)| !text.contains("--"))?;
            (name.to_owned(), self.flag_value())
        };
        Some(NamedDefault::new(
            DefaultKind::Flag,
            &name,
            value,
            self.line,
        ))
    }

    fn flag_value(&self) -> Option<&'a str> {
        self.keyword(&["default", "getDefaultValue"])
            .or_else(|| match self.parsed.language() {
                Language::Python => match self.keyword(&["action", "is_flag"]) {
                    Some(action) if action.contains("store_false") => Some("True"),
                    Some(action) if action.contains("store_true") || action == "True" => {
                        Some("False")
                    }
                    _ => self
                        .positional(0)
                        .filter(|first| !first.trim_start_matches(['"', '\'']).starts_with("-")),
                },
                Language::CSharp => (self.arguments.iter())
                    .find(|argument| is_function(**argument))
                    .map(|factory| result(self.parsed, *factory)),
                _ => self.positional(3).or_else(|| self.positional(2)),
            })
    }
}
