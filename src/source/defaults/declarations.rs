//! Defaults that are stated where a name is declared: parameters, fields and constants.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::calls::{Call, alternative};
use super::{DefaultKind, NamedDefault, names_settings};
use crate::source::outline::is_local;
use crate::source::syntax::{
    arguments, children, field, is_call, is_function, line_of, string_value,
};
use crate::source::{Language, Outline, Parsed, SymbolKind};
use crate::text::clipped;

pub(super) fn default_at(
    parsed: &Parsed<'_>,
    outline: &Outline,
    node: Node<'_>,
    ancestors: &[Node<'_>],
) -> Option<NamedDefault> {
    let owner = || outline.enclosing(line_of(node));
    let declared = |kind, name: Node<'_>, value: Node<'_>| {
        let text = string_value(parsed, name).unwrap_or_else(|| parsed.text_of(name));
        Some(NamedDefault::new(
            kind,
            text,
            Some(stated_value(parsed, value)?),
            line_of(name),
        ))
    };
    let name = || {
        field(
            node,
            &["name", "pattern", "property", "left", "key", "field"],
        )
    };
    match node.kind() {
        "default_parameter"
        | "typed_default_parameter"
        | "assignment_pattern"
        | "object_assignment_pattern"
        | "required_parameter"
        | "optional_parameter"
        | "parameter" => {
            // The names within a pattern have their own defaults.
            let name =
                name().filter(|name| !matches!(name.kind(), "object_pattern" | "array_pattern"))?;
            declared(DefaultKind::Parameter, name, initial_value(node)?)
        }
        "field_definition" | "public_field_definition" | "property_declaration" => {
            declared(DefaultKind::Field, name()?, initial_value(node)?)
        }
        "assignment"
        | "variable_declarator"
        | "const_item"
        | "static_item"
        | "const_spec"
        | "var_spec"
            if !is_local(ancestors) =>
        {
            let (name, value) = (
                name().filter(|name| name.kind() == "identifier")?,
                initial_value(node)?,
            );
            let is_field = (ancestors.iter().rev().take(3))
                .any(|outer| matches!(outer.kind(), "class_definition" | "field_declaration"));
            let text = parsed.text_of(name);
            let is_go_list = value.kind() == "composite_literal";
            let is_setting = is_field
                || is_go_list
                || is_literal(parsed, value)
                || !text.contains(char::is_lowercase);
            // An object of settings is listed by its keys.
            let is_listed_by_key = matches!(value.kind(), "object" | "dictionary")
                && names_settings(text)
                && value.start_position().row < value.end_position().row;
            if !is_setting || is_listed_by_key || text.starts_with("__") {
                return None;
            }
            declared(
                if is_field {
                    DefaultKind::Field
                } else {
                    DefaultKind::Constant
                },
                name,
                value,
            )
        }
        "assignment" | "assignment_expression" => {
            let member = field(name()?, &["attribute", "property", "field", "name"])?;
            let value = initial_value(node).filter(|value| is_scalar(*value))?;
            let in_constructor = (ancestors.iter().rev().take(3))
                .any(|outer| outer.kind() == "constructor_declaration")
                || owner()
                    .is_some_and(|owner| matches!(owner.name.as_str(), "__init__" | "constructor"));
            in_constructor.then(|| declared(DefaultKind::Field, member, value))?
        }
        "pair" | "keyed_element" | "field_initializer" => {
            let (name, value) = (name()?, initial_value(node)?);
            if parsed.language().is_ecmascript() && parsed.text_of(name) == "default" {
                return declared(DefaultKind::Field, described_by(ancestors)?, value);
            }
            if let Some(value) = schema_default(parsed, value) {
                return declared(DefaultKind::Field, name, value);
            }
            let owner = owner().filter(|_| is_literal(parsed, value))?;
            let is_constructor = owner.name == "new" || owner.name.starts_with("New");
            let holds_defaults = match owner.kind {
                SymbolKind::Value => names_settings(&owner.name),
                _ => is_constructor || owner.name.to_ascii_lowercase().contains("default"),
            };
            holds_defaults.then(|| declared(DefaultKind::Field, name, value))?
        }
        "binary_expression" | "boolean_operator" => {
            let value = alternative(parsed, node).filter(|value| is_scalar(*value))?;
            let setting = name().filter(|left| {
                matches!(
                    left.kind(),
                    "member_expression" | "attribute" | "member_access_expression"
                )
            })?;
            let holder = parsed.text_of(setting.named_child(0)?);
            names_settings(holder).then(|| declared(DefaultKind::Fallback, setting, value))?
        }
        // serde's `default = "default_timeout"` names such a function.
        "function_item" if parsed.text_of(name()?).starts_with("default_") => {
            match children(field(node, &["body"])?).as_slice() {
                [value] => declared(DefaultKind::Field, name()?, *value),
                _ => None,
            }
        }
        "attribute_item" | "annotation" => annotated(parsed, outline, node),
        "field_declaration" => annotated(parsed, outline, field(node, &["tag"])?),
        _ => None,
    }
}

/// The value of a declaration, without the wrappers of Go and TypeScript.
fn initial_value(node: Node<'_>) -> Option<Node<'_>> {
    let after_equals = || {
        let mut cursor = node.walk();
        node.children(&mut cursor)
            .skip_while(|child| child.kind() != "=")
            .nth(1)
    };
    let value = field(node, &["value", "right"]).or_else(after_equals)?;
    match value.kind() {
        "expression_list" | "literal_element" | "as_expression" | "satisfies_expression" => {
            value.named_child(0)
        }
        "arrow_expression_clause" => None,
        _ => Some(value),
    }
}

/// The text of a value, or the default within `Field(default=…)` and its like.
fn stated_value<'a>(parsed: &Parsed<'a>, value: Node<'_>) -> Option<&'a str> {
    if parsed.language() == Language::Python && is_call(value) {
        let call = Call::new(parsed, value);
        if matches!(
            call.method,
            "Field" | "field" | "Option" | "Argument" | "PrivateAttr"
        ) {
            // A flag is listed under its own name.
            let stated = call
                .keyword(&["default", "default_factory"])
                .or_else(|| call.positional(0));
            return stated.filter(|stated| *stated != "..." && call.flag().is_none());
        }
    }
    (!is_function(value)).then(|| parsed.text_of(value))
}

/// What an object with a `default` key describes: the key that holds it, or `.option("name", {…})`.
fn described_by<'t>(ancestors: &[Node<'t>]) -> Option<Node<'t>> {
    match ancestors {
        [.., holder, _] if holder.kind() == "pair" => field(*holder, &["key"]),
        [.., list, _] if list.kind() == "arguments" => {
            list.named_child(0).filter(|name| name.kind() == "string")
        }
        _ => None,
    }
}

/// The argument of `.default(…)` in a chain such as `z.boolean().default(true).optional()`.
fn schema_default<'t>(parsed: &Parsed<'_>, value: Node<'t>) -> Option<Node<'t>> {
    std::iter::successors(Some(value), |call| {
        field(field(*call, &["function"])?, &["object"])
    })
    .take_while(|link| link.kind() == "call_expression")
    .take(8)
    .find(|call| Call::new(parsed, *call).method == "default")
    .and_then(|call| arguments(call).first().copied())
}

/// A default in a Rust attribute, a Java annotation or a Go struct tag, for the field that it is on.
fn annotated(parsed: &Parsed<'_>, outline: &Outline, note: Node<'_>) -> Option<NamedDefault> {
    static STATED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(?:default_value(?:_t)?|defaultValue|envDefault|\bdefault)\s*[=:]\s*("[^"]*"|[^,)\s]+)|\$\{[\w.-]+:([^}]*)\}"#).ok()
    });
    let text = clipped(parsed.text_of(note), 1000);
    let symbols = outline.symbols();
    let next = symbols.partition_point(|symbol| symbol.line < line_of(note));
    let symbol = symbols.get(next).filter(|symbol| {
        symbol.kind == SymbolKind::Value && symbol.line <= note.end_position().row + 4
    })?;
    if text == "#[default]" {
        let (choice, variant) = symbol.qualified.rsplit_once('.')?;
        return Some(NamedDefault::new(
            DefaultKind::Field,
            choice,
            Some(variant),
            symbol.line,
        ));
    }
    let found = STATED.as_ref()?.captures(&text)?;
    let value = found.get(1).or_else(|| found.get(2))?.as_str();
    let is_flag = ["#[arg", "#[clap", "@Option"]
        .iter()
        .any(|start| text.starts_with(start));
    let kind = if is_flag {
        DefaultKind::Flag
    } else {
        DefaultKind::Field
    };
    Some(NamedDefault::new(
        kind,
        &symbol.name,
        Some(value),
        line_of(note),
    ))
}

/// A truth value, a number or a string.
fn is_scalar(node: Node<'_>) -> bool {
    let kind = node.kind();
    matches!(
        kind,
        "true" | "false" | "integer" | "float" | "number" | "string"
    ) || (kind.ends_with("_literal")
        && !matches!(kind, "func_literal" | "composite_literal" | "null_literal"))
}

/// A value that is written out, not computed by other code.
fn is_literal(parsed: &Parsed<'_>, node: Node<'_>) -> bool {
    is_scalar(node)
        || match node.kind() {
            "none"
            | "null"
            | "nil"
            | "null_literal"
            | "list"
            | "tuple"
            | "set"
            | "array"
            | "array_expression"
            | "scoped_identifier"
            | "selector_expression"
            | "template_string" => true,
            // `30 * time.Second`, `-1`, `"never".into()`, `Some(5)`.
            "binary_expression" | "binary_operator" | "unary_expression" | "unary_operator" => {
                node.named_child(0).is_some_and(is_scalar)
            }
            "call_expression" if parsed.language() == Language::Rust => {
                let subject =
                    field(node, &["function"]).and_then(|method| field(method, &["value"]));
                subject
                    .or_else(|| arguments(node).pop())
                    .is_some_and(is_scalar)
            }
            _ => false,
        }
}
