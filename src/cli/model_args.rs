//! The flags that choose a model, shared by every command that can use one.

use clap::Args;

use super::output;
use crate::endpoint::{Api, ModelSettings};
use crate::settings::{self, Key, Resolved};

// Values stay text here. `settings` reads them as it reads variables and the file, and unlike clap
// it does not quote a bad one, which for a URL may hold a password.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// The model to use, as its provider names it [env: DEPTHSCORE_MODEL]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// An OpenAI-compatible server, whose key is read from OPENAI_API_KEY [env: OPENAI_BASE_URL]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Use no model, even if the environment or the settings file names one
    #[arg(long, conflicts_with_all = ["model", "base_url"])]
    pub offline: bool,
    /// The API to speak [default: auto]
    #[arg(long, value_enum)]
    api: Option<Api>,
    /// The size of the model's context [default: 128k]
    #[arg(long, value_name = "N")]
    context_tokens: Option<String>,
    /// The most that one reply may hold, reasoning included [default: 16k]
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<String>,
    /// How hard a reasoning model thinks, such as low or high
    #[arg(long, value_name = "EFFORT")]
    reasoning_effort: Option<String>,
    /// Dollars for a million input tokens
    #[arg(long, value_name = "USD")]
    input_price: Option<String>,
    /// Dollars for a million cached input tokens [default: the input price]
    #[arg(long, value_name = "USD")]
    cached_input_price: Option<String>,
    /// Dollars for a million output tokens
    #[arg(long, value_name = "USD")]
    output_price: Option<String>,
}

impl ModelArgs {
    /// `None` means offline, by the flag or because no model is named.
    pub fn resolve(&self) -> anyhow::Result<Option<ModelSettings>> {
        Ok(self.resolve_with_sources()?.map(|resolved| resolved.model))
    }

    pub fn resolve_with_sources(&self) -> anyhow::Result<Option<Resolved>> {
        if self.offline {
            return Ok(None);
        }
        let resolved = settings::resolve(&self.given())?;
        if let Some(Resolved { model, .. }) = &resolved
            && model.key.is_some()
            && model.base_url.is_exposed()
        {
            let url = &model.base_url;
            output::warning(&format!(
                "the API key goes to {url} unencrypted; use https if you can"
            ));
        }
        Ok(resolved)
    }

    /// For a command that sends no request itself.
    #[cfg(feature = "temporal")]
    pub fn resolve_keyless(&self) -> anyhow::Result<Option<ModelSettings>> {
        match self.offline {
            true => Ok(None),
            false => settings::resolve_keyless(&self.given()),
        }
    }

    /// The given flags that matter only to whoever sends the requests.
    #[cfg(feature = "temporal")]
    pub fn flags_of_the_sender(&self) -> impl Iterator<Item = String> {
        let keys = self.given().into_iter().map(|(key, _)| key);
        keys.filter(|key| !matches!(key, Key::Model | Key::ReasoningEffort))
            .map(|key| settings::Source::Flag(key).to_string())
    }

    fn given(&self) -> Vec<(Key, String)> {
        let flags = [
            (Key::Model, &self.model),
            (Key::BaseUrl, &self.base_url),
            (Key::Api, &self.api.map(|api| api.to_string())),
            (Key::ContextTokens, &self.context_tokens),
            (Key::MaxOutputTokens, &self.max_output_tokens),
            (Key::ReasoningEffort, &self.reasoning_effort),
            (Key::InputPrice, &self.input_price),
            (Key::CachedInputPrice, &self.cached_input_price),
            (Key::OutputPrice, &self.output_price),
        ];
        flags
            .iter()
            .filter_map(|&(key, value)| Some((key, value.clone()?)))
            .collect()
    }
}
