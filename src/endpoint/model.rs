//! Which model to ask, and how. `settings` fills this in.

use std::time::Duration;

use secrecy::SecretString;
use serde_json::{Value, json};

use super::{BaseUrl, Prices, RetryPolicy};

#[derive(Debug, Clone)]
pub struct ModelSettings {
    pub name: String,
    pub base_url: BaseUrl,
    pub key: Option<SecretString>,
    pub api: Api,
    pub context_tokens: u64,
    /// Always less than `context_tokens`.
    pub max_output_tokens: u64,
    pub prices: Option<Prices>,
    pub reasoning_effort: Option<String>,
    pub temperature: Option<f64>,
    /// Lets OpenAI act on one user, not the whole organisation, when a request is flagged.
    pub safety_identifier: Option<String>,
    pub retry: RetryPolicy,
    /// For one request, from connecting to the last byte of the reply.
    pub timeout: Duration,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Api {
    /// Chat Completions, or Responses if the server asks for it
    #[default]
    Auto,
    /// Chat Completions only
    Chat,
    /// Responses only
    Responses,
}

impl ModelSettings {
    /// What decides the model's answers, and so whether stored ones can be used again.
    ///
    /// The address, the API and the limits on size are left out. Changing those is how a user gets
    /// a stopped audit going, which must not cost them the replies they have paid for.
    pub fn identity(&self) -> Value {
        json!({
            "name": self.name,
            "reasoning_effort": self.reasoning_effort,
            "temperature": self.temperature,
        })
    }
}
