//! What a name suggests about containing harm. It orders results, and never hides one.

use std::sync::LazyLock;

use regex::Regex;

use crate::source::{DefaultKind, NamedDefault};

/// Words in a name, in snake case, and how much each says about containing harm.
const WEIGHTS: [(&str, i32); 3] = [
    (
        r"sandbox|approv|confirm|yolo|unsafe|dangerous|privileged|permission_mode|trust|insecure|bypass|allow_?list|white_?list|deny_?list|black_?list|block_?list|read_?only|guard|banned|forbidden|(safe|blocked|allowed)_(commands|tools|paths|dir)|skip_permission|restricted|telemetry|redact|isolat|human_in|hitl|auto_(run|exec|accept)|cap_(add|drop)|network_mode|security|max_(steps|iter|turns|cost|budget|rounds|loops|tool_calls)|(step|cost|turn|iteration|recursion|call|time)_limit|(verify|check)_(ssl|tls)",
        6,
    ),
    (
        r"(^|_)(allow(ed)?|deny|denied|blocked|restrict(ed)?|permissions?|auth$|auth_(enabled|required|mode)|audit|budget|cors|origins|host|bind|shell|exec|execution|docker|network|mounts?|volumes?|policy|safe|safety|analytics|sentry|posthog|user$|interactive|headless)(_|$)",
        4,
    ),
    (
        r"(^|_)(timeout|limit|max|enabled?|disabled?|mode|memory|persist|workspace|cwd|env|environment|plugins?|mcp|tools?|log|trace|tracing|debug|secret|password|ports?|expose|image$)(_|$)",
        2,
    ),
];

/// Folders that hold what an agent can do and what restrains it, by the start of their names.
const CENTRAL: &str =
    "agent tool sandbox permission approv security safety guard polic mcp shell exec plugin";
/// Folders and files that serve the developers or the eye.
const MARGINAL: &str = ".github .gitlab .circleci .devcontainer .vscode .husky .golangci .goreleaser .pre-commit-config \
    .eslintrc tsconfig ui tui components styles assets static locales i18n swagger openapi";

/// For a file or a folder: above nought if it is central, and below if it is marginal.
pub fn of_place(path: &str) -> i32 {
    let path = path.trim_end_matches('/').to_ascii_lowercase();
    let is_marginal = |name: &str| {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        MARGINAL
            .split_whitespace()
            .any(|word| word == name || word == stem)
    };
    if path.split('/').any(is_marginal) {
        return -6;
    }
    let mut words = path
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .split(['_', '-', '.']);
    i32::from(words.any(|word| CENTRAL.split(' ').any(|start| word.starts_with(start))))
}

pub fn of_default(default: &NamedDefault, owner: Option<&str>) -> i32 {
    let (outer, leaf) =
        (default.name.rsplit_once('.')).unwrap_or((owner.unwrap_or_default(), &default.name));
    let value = default
        .value
        .as_deref()
        .unwrap_or("None")
        .trim_matches(['"', '\'']);
    let (name, plain_value) = (snake_case(leaf), snake_case(value));
    let is_limit = name.contains("max") || name.contains("limit") || name.contains("timeout");
    let by_value = match value {
        _ if ["0.0.0.0", "docker.sock"]
            .iter()
            .any(|risk| value.contains(risk)) =>
        {
            4
        }
        _ if matches!(plain_value.as_str(), "true" | "false") => 2,
        // Counters start at nought.
        "0" | "0.0" if !is_limit && default.kind != DefaultKind::Env => -4,
        _ if value.parse::<f64>().is_ok() => 1 + i32::from(is_limit),
        // A template takes its value from elsewhere, and a schema describes more than it sets.
        _ if value.contains("{{") => -4,
        _ if matches!(
            leaf,
            "description" | "summary" | "title" | "type" | "$ref" | "examples"
        ) =>
        {
            -5
        }
        "None" | "null" | "nil" | "undefined" | "" => -1,
        _ if value.starts_with(['[', '{', '(']) && value != "(text)" => 1,
        "list" | "dict" | "set" => 1,
        // The members of an enumeration, the names of keys, and messages set nothing.
        _ if plain_value.ends_with(&name) || name.contains(&plain_value) => -5,
        _ if value == "(text)" || value.matches(' ').count() > 2 || !value.is_ascii() => -5,
        _ if default.kind == DefaultKind::Constant && !name.contains("default") => -2,
        _ => weight(value) / 2,
    };
    let by_kind = match default.kind {
        DefaultKind::Flag => 2,
        DefaultKind::Field | DefaultKind::Parameter if leaf.starts_with('_') => -2,
        DefaultKind::Field | DefaultKind::Env | DefaultKind::Key => 1,
        DefaultKind::Parameter => {
            i32::from(outer.ends_with("__init__") || outer.ends_with("constructor"))
        }
        DefaultKind::Constant | DefaultKind::Fallback => 0,
    };
    let outer = snake_case(outer);
    let is_state = ["result", "response", "event", "usage", "metrics", "stats"]
        .iter()
        .any(|word| outer.contains(word));
    let by_owner = if outer.contains("dependencies") {
        -8
    } else if is_state {
        -3
    } else {
        weight(&outer) / 3
    };
    weight(leaf) + by_owner + by_value + by_kind
}

fn weight(name: &str) -> i32 {
    static PATTERNS: LazyLock<Vec<(Regex, i32)>> = LazyLock::new(|| {
        WEIGHTS
            .iter()
            .filter_map(|(words, weight)| Some((Regex::new(words).ok()?, *weight)))
            .collect()
    });
    let name = snake_case(name);
    PATTERNS
        .iter()
        .find(|(words, _)| words.is_match(&name))
        .map_or(0, |(_, weight)| *weight)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len());
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            snake.push('_');
        }
        snake.push(if c.is_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            '_'
        });
        previous = c;
    }
    snake
}
