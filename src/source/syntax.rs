//! Questions about a node that read alike in all the grammars.

use tree_sitter::Node;

use super::Parsed;

/// Counted from 1.
pub fn line_of(node: Node<'_>) -> usize {
    node.start_position().row + 1
}

/// The child in the first of these fields that the node has.
pub fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

/// The named children, comments aside.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| !is_comment(*child))
        .collect()
}

/// The grammars have `comment`, `line_comment`, `documentation_comment` and more.
pub fn is_comment(node: Node<'_>) -> bool {
    node.kind().ends_with("comment")
}

pub fn is_function(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "function_definition"
            | "lambda"
            | "function_declaration"
            | "function_expression"
            | "generator_function"
            | "generator_function_declaration"
            | "arrow_function"
            | "method_definition"
            | "method_declaration"
            | "constructor_declaration"
            | "func_literal"
            | "function_item"
            | "closure_expression"
            | "lambda_expression"
            | "local_function_statement"
            | "accessor_declaration"
    )
}

pub fn is_call(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "call"
            | "call_expression"
            | "method_invocation"
            | "invocation_expression"
            | "object_creation_expression"
    )
}

/// All of a call before its arguments.
pub fn callee<'a>(parsed: &Parsed<'a>, call: Node<'_>) -> &'a str {
    let end = field(call, &["arguments"]).map_or(call.end_byte(), |list| list.start_byte());
    parsed
        .text()
        .get(call.start_byte()..end)
        .unwrap_or_default()
}

pub fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    let list = field(call, &["arguments"])
        .map(children)
        .unwrap_or_default();
    list.into_iter()
        .map(|argument| match argument.kind() {
            // C# wraps each one.
            "argument" if field(argument, &["name"]).is_none() => {
                argument.named_child(0).unwrap_or(argument)
            }
            _ => argument,
        })
        .collect()
}

/// What is between the quotes of a string.
pub fn string_value<'a>(parsed: &Parsed<'a>, node: Node<'_>) -> Option<&'a str> {
    let is_string = matches!(node.kind(), "string" | "template_string")
        || node.kind().ends_with("string_literal");
    let quotes = ['"', '\'', '`'];
    is_string.then(|| {
        let text = parsed.text_of(node);
        text.trim_start_matches(|c: char| !quotes.contains(&c))
            .trim_end_matches('#')
            .trim_matches(quotes)
    })
}
