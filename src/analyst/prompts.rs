//! The words that a model reads. They are all in `prompts/`, so that changing them takes no build
//! and shows in the card's digest.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;
use strum::IntoEnumIterator;

use crate::assets::Assets;

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/prompts");
const TOOL_DESCRIPTIONS: [&str; 2] = ["tools.toml", "submissions.toml"];

/// The templates that an audit renders. They may include others.
#[derive(Debug, Clone, Copy, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Template {
    System,
    Profile,
    Project,
    Criterion,
    Reconcile,
    SecondPass,
    Closing,
    Rerate,
    Reclose,
    Notice,
    #[strum(serialize = "mcp/say")]
    Mcp,
}

impl Template {
    fn file(self) -> String {
        format!("{self}.md")
    }
}

pub struct Prompts {
    templates: Environment<'static>,
    descriptions: BTreeMap<String, String>,
    digest: String,
}

impl Prompts {
    /// The prompts in `folder`, or else the built-in ones.
    pub fn load(folder: Option<&Path>) -> anyhow::Result<Self> {
        let assets = folder.map_or_else(|| Ok(Assets::built_in(&BUILT_IN)), Assets::load)?;
        for template in Template::iter() {
            assets.get(&template.file())?;
        }
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        templates.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .build()?,
        );
        for (path, text) in assets.under("").filter(|(path, _)| path.ends_with(".md")) {
            templates
                .add_template_owned(path.to_owned(), text.to_owned())
                .with_context(|| format!("{} is no valid template", assets.name(path)))?;
        }
        let mut descriptions = BTreeMap::new();
        for file in TOOL_DESCRIPTIONS {
            descriptions.extend(assets.toml::<BTreeMap<String, String>>(file)?);
        }
        Ok(Self {
            templates,
            descriptions,
            digest: assets.digest(),
        })
    }

    pub fn digest(&self) -> &str {
        &self.digest
    }

    pub fn render(&self, template: Template, values: impl Serialize) -> anyhow::Result<String> {
        let rendered = self
            .templates
            .get_template(&template.file())
            .and_then(|found| found.render(Serde(values)));
        let text =
            rendered.with_context(|| format!("cannot fill in the prompt {}", template.file()))?;
        Ok(text.trim().to_owned())
    }

    pub fn describe(&self, tool: &str) -> anyhow::Result<&str> {
        self.descriptions
            .get(tool)
            .map(|text| text.trim())
            .with_context(|| {
                format!(
                    "the prompts do not describe the tool {tool}; add it to {}",
                    TOOL_DESCRIPTIONS.join(" or ")
                )
            })
    }
}
