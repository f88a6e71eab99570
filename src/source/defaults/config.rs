//! The keys of configuration files.
//!
//! They are scanned and not parsed: a Helm template, JSON with comments and a file whose secrets
//! are masked are all invalid to a strict parser, and still have keys on lines.

use super::{DefaultKind, MAX_NAME_CHARS, NamedDefault};
use crate::snapshot::{SourceFile, View};
use crate::source::Content;
use crate::source::language::{extension, file_name};
use crate::source::prose::{opens_block_scalar, without_hash_comment};
use crate::text::clipped;

/// A larger file is a dataset.
const MAX_BYTES: usize = 512 << 10;
/// The innermost keys that make up a name.
const MAX_KEYS: usize = 6;

/// The keys of YAML, JSON, TOML, INI, properties and `.env` files, and a Dockerfile's settings.
pub fn config_defaults(file: &SourceFile, view: View) -> Vec<NamedDefault> {
    if Content::of(file.path()) != Content::Config || file.text(view).len() > MAX_BYTES {
        return Vec::new();
    }
    let text = file.text(view).trim_start_matches('\u{feff}');
    let name = file_name(file.path()).to_ascii_lowercase();
    let name = [".example", ".sample", ".template"]
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(&name);
    match extension(name).as_str() {
        "yaml" | "yml" => with_lists_joined(yaml(text)),
        "json" | "jsonc" | "json5" => with_lists_joined(json(text)),
        "toml" | "ini" | "cfg" | "conf" | "properties" | "tfvars" | "service" => {
            assignments(text, DefaultKind::Key)
        }
        _ if name.contains("dockerfile") || name.contains("containerfile") => dockerfile(text),
        _ if name.split('.').any(|part| part == "env") => assignments(text, DefaultKind::Env),
        _ => Vec::new(),
    }
}

fn key<'a>(
    path: impl DoubleEndedIterator<Item = &'a str>,
    value: &str,
    line: usize,
) -> NamedDefault {
    let mut keys: Vec<_> = path
        .rev()
        .take(MAX_KEYS)
        .filter(|key| !key.is_empty())
        .map(|key| clipped(key, MAX_NAME_CHARS))
        .collect();
    keys.reverse();
    NamedDefault::new(DefaultKind::Key, &keys.join("."), Some(value), line)
}

/// Makes one value of the items of a list, which follow each other under one name.
fn with_lists_joined(keys: Vec<NamedDefault>) -> Vec<NamedDefault> {
    (keys.chunk_by(|a, b| a.name == b.name))
        .filter_map(|items| match items {
            [first, _, ..] => {
                let values: Vec<_> = items
                    .iter()
                    .filter_map(|item| item.value.as_deref())
                    .collect();
                let list = format!("[{}]", values.join(", "));
                Some(NamedDefault::new(
                    first.kind,
                    &first.name,
                    Some(&list),
                    first.line,
                ))
            }
            _ => items.first().cloned(),
        })
        .collect()
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// Each item of a list is given under the list's key.
fn yaml(text: &str) -> Vec<NamedDefault> {
    let mut found = Vec::new();
    let mut path: Vec<(usize, &str)> = Vec::new();
    // Lines indented beyond this continue a value.
    let mut value_indent = None;
    for (number, line) in (1..).zip(text.lines()) {
        let code = without_hash_comment(line).trim_end();
        let indent = code.len() - code.trim_start().len();
        if code.is_empty()
            || value_indent.is_some_and(|outer| indent > outer)
            || code.trim_start().starts_with("{{")
        {
            continue;
        }
        let entry = code.trim_start().trim_start_matches("- ").trim_start();
        let column = code.len() - entry.len();
        // A list may stand at the indent of its key.
        while path.pop_if(|(outer, _)| *outer >= column).is_some() {}
        let pair = (entry
            .split_once(": ")
            .or_else(|| Some((entry.strip_suffix(':')?, ""))))
        .filter(|(name, _)| !name.starts_with(['[', '{']) && name.matches('"').count() % 2 == 0);
        let (name, value) = match pair {
            Some((name, value)) => (unquoted(name), value.trim()),
            None if column > indent => ("", entry),
            None => continue,
        };
        value_indent = None;
        if value.is_empty() || (value.starts_with('&') && !value.contains(' ')) {
            path.push((column, name));
            continue;
        }
        value_indent = Some(if pair.is_some() { column } else { indent });
        let value = if opens_block_scalar(value) {
            "(text)"
        } else {
            value
        };
        found.push(key(
            path.iter().map(|(_, key)| *key).chain([name]),
            value,
            number,
        ));
    }
    found
}

fn json(text: &str) -> Vec<NamedDefault> {
    let mut found = Vec::new();
    // The current key of each open object. An array's is empty.
    let mut path: Vec<&str> = Vec::new();
    let (mut rest, mut line) = (text, 1);
    while let Some(first) = rest.chars().next() {
        let (token, after) = rest
            .split_at_checked(json_token_length(rest, first))
            .unwrap_or((rest, ""));
        match first {
            '{' | '[' => path.push(""),
            '}' | ']' => drop(path.pop()),
            ',' | ':' | '/' => {}
            _ if first.is_whitespace() => {}
            _ => match path.last_mut() {
                Some(key) if after.trim_start().starts_with(':') => *key = unquoted(token),
                Some(_) => found.push(key(path.iter().copied(), token, line)),
                None => {}
            },
        }
        line += token.matches('\n').count();
        rest = after;
    }
    found
}

fn json_token_length(rest: &str, first: char) -> usize {
    let is_mark = |c: char| c.is_whitespace() || "{}[],:".contains(c);
    let end = match first {
        '"' => {
            let mut escaped = false;
            let closes = |&(_, c): &(usize, char)| {
                let was_escaped = std::mem::replace(&mut escaped, false);
                escaped = c == '\\' && !was_escaped;
                c == '\n' || (c == '"' && !was_escaped)
            };
            rest.char_indices()
                .skip(1)
                .find(closes)
                .map(|(at, _)| at + 1)
        }
        '/' if rest.starts_with("/*") => rest.find("*/").map(|at| at + 2),
        '/' => rest.find('\n'),
        _ if is_mark(first) => Some(first.len_utf8()),
        _ => rest.find(is_mark),
    };
    end.unwrap_or(rest.len())
}

/// `name = value` under `[sections]`.
fn assignments(text: &str, kind: DefaultKind) -> Vec<NamedDefault> {
    let mut found = Vec::new();
    let mut section = "";
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        let code = without_hash_comment(line).trim();
        if code.starts_with('[') && code.ends_with(']') {
            section = code.trim_matches(['[', ']']);
        } else if let Some((name, value)) = code.split_once('=').filter(|_| !code.starts_with(';'))
        {
            let name = unquoted(name.trim_start_matches("export "));
            let mut value = value.trim().to_owned();
            if let Some(quotes) = ["\"\"\"", "'''"]
                .into_iter()
                .find(|quotes| value.starts_with(quotes) && value.matches(quotes).count() == 1)
            {
                lines.find(|(_, line)| line.contains(quotes));
                value = "(text)".to_owned();
            } else if value == "[" {
                for (_, item) in lines.by_ref() {
                    value += without_hash_comment(item).trim();
                    if value.ends_with(']') {
                        break;
                    }
                }
            }
            found.push(NamedDefault {
                kind,
                ..key([section, name].into_iter(), &value, number)
            });
        }
    }
    found
}

fn dockerfile(text: &str) -> Vec<NamedDefault> {
    let mut found = Vec::new();
    let mut continued = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let code = line.trim_end_matches('\\').trim_end();
        let is_continuation = continued.is_some();
        let (instruction, rest) = match continued.take() {
            Some(instruction) => (instruction, code),
            None => code.split_once(char::is_whitespace).unwrap_or((code, "")),
        };
        continued = line.ends_with('\\').then_some(instruction);
        let variable = |name: &str, value: Option<&str>| {
            NamedDefault::new(DefaultKind::Env, name, value, number)
        };
        match instruction.to_ascii_uppercase().as_str() {
            "ENV" | "ARG" => match shlex::split(rest).unwrap_or_default().as_slice() {
                [name, value @ ..] if !name.contains('=') => {
                    found.push(variable(
                        name,
                        Some(value.join(" ").as_str()).filter(|value| !value.is_empty()),
                    ));
                }
                words => found.extend(
                    (words.iter().filter_map(|word| word.split_once('=')))
                        .map(|(name, value)| variable(name, Some(value))),
                ),
            },
            name @ ("FROM" | "USER" | "EXPOSE" | "VOLUME" | "WORKDIR" | "ENTRYPOINT" | "CMD")
                if !is_continuation =>
            {
                found.push(key([name].into_iter(), rest, number));
            }
            _ => {}
        }
    }
    found
}
