//! The files of `web/`, and the one environment in which its templates run.
//!
//! Every value that a template prints is redacted, has its deceptive characters spelled out and is
//! escaped, so no template has to remember any of the three.

use std::borrow::Cow;
use std::sync::LazyLock;

use anyhow::Context;
use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, HtmlEscape, UndefinedBehavior, Value};
use serde::Serialize;

use crate::redact::redact;
use crate::text::{counted, is_deceptive};

static WEB: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/web");
static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(environment);

/// A built-in file, by its path under `web/`.
pub fn asset(path: &str) -> anyhow::Result<&'static str> {
    WEB.get_file(path)
        .and_then(|file| file.contents_utf8())
        .with_context(|| format!("web/{path} is not built in"))
}

/// Fills in the template at this path under `web/`.
pub fn render(template: &str, data: impl Serialize) -> anyhow::Result<String> {
    ENVIRONMENT
        .get_template(template)
        .and_then(|template| template.render(Serde(data)))
        .with_context(|| format!("cannot fill in web/{template}"))
}

/// Text as a page may show it, for what reaches the browser as data and not through a template.
pub fn shown(text: &str) -> String {
    spelled(&redact(text), |c| {
        is_deceptive(c) && !matches!(c, '\n' | '\t')
    })
    .into_owned()
}

/// [`shown`], for every string in a document.
pub fn make_showable(value: &mut serde_json::Value) {
    use serde_json::Value::{Array, Object, String};
    match value {
        String(text) => *text = shown(text),
        Array(items) => items.iter_mut().for_each(make_showable),
        Object(fields) => fields.values_mut().for_each(make_showable),
        _ => {}
    }
}

/// Writes the chosen characters as `‹U+202E›`, which no language's own escapes look like.
pub(super) fn spelled(text: &str, is_chosen: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_chosen) {
        return Cow::Borrowed(text);
    }
    let spell = |c: char| {
        if is_chosen(c) {
            format!("‹U+{:04X}›", u32::from(c))
        } else {
            c.to_string()
        }
    };
    Cow::Owned(text.chars().map(spell).collect())
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax.unwrap_or_default());
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_loader(|path| Ok(asset(path).ok().map(str::to_owned)));
    environment.set_formatter(|out, state, value| match value.as_str() {
        _ if value.is_none() => Ok(()),
        Some(text) if !value.is_safe() => Ok(out.write_str(&escaped(&shown(text)))?),
        _ => minijinja::escape_formatter(out, state, value),
    });
    environment.add_filter("prose", prose);
    environment.add_filter("counted", |count: usize, one: &str, many: &str| {
        counted(count, one, many)
    });
    environment.add_filter("hundredths", |figure: f64| format!("{figure:.2}"));
    environment
}

/// A slash is harmless in text and in quoted attributes, and paths stay searchable with it.
fn escaped(text: &str) -> String {
    HtmlEscape(text).to_string().replace("&#x2f;", "/")
}

/// Sets what stands between backticks as code. No other markup is honoured.
fn prose(text: &str) -> Value {
    let text = shown(text);
    let mut html = String::new();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        html += &format!("{}<code>{}</code>", escaped(before), escaped(code));
        rest = after;
    }
    Value::from_safe_string(html + &escaped(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(template: &str, text: &str) -> String {
        let data = minijinja::context! { text };
        ENVIRONMENT.render_str(template, data).unwrap()
    }

    #[test]
    fn values_are_escaped_spelled_out_and_redacted() {
        let key = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
        for template in ["{{ text }}", "{{ text | prose }}"] {
            assert_eq!(filled(template, "<b \"\u{202e}"), "&lt;b &quot;‹U+202E›");
            assert!(!filled(template, &key).contains(&key));
        }
    }

    #[test]
    fn only_paired_backticks_make_code() {
        assert_eq!(
            filled("{{ text | prose }}", "a `<i>` *b* `c"),
            "a <code>&lt;i&gt;</code> *b* `c"
        );
    }
}
