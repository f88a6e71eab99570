//! The settings there are, and the places that one can come from.

use std::fmt;

/// A setting. It displays as its key in the settings file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Key {
    Model,
    BaseUrl,
    #[strum(to_string = "api_key")]
    Credential,
    /// Names the variable that holds the key, in place of `OPENAI_API_KEY`.
    ApiKeyEnv,
    Api,
    SafetyIdentifier,
    Timeout,
    Retries,
    Backoff,
    ContextTokens,
    MaxOutputTokens,
    ReasoningEffort,
    Temperature,
    InputPrice,
    CachedInputPrice,
    CacheWritePrice,
    OutputPrice,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Flag(Key),
    Variable(String),
    File,
}

impl Key {
    pub(super) fn variable(self) -> String {
        match self {
            Self::BaseUrl => "OPENAI_BASE_URL".to_owned(),
            Self::Credential => "OPENAI_API_KEY".to_owned(),
            key => format!("DEPTHSCORE_{key}").to_uppercase(),
        }
    }

    /// Whether a value would be wrong for any other model, so that the file must tie it to one.
    pub(super) fn describes_one_model(self) -> bool {
        use Key::*;
        matches!(
            self,
            ContextTokens
                | MaxOutputTokens
                | InputPrice
                | CachedInputPrice
                | CacheWritePrice
                | OutputPrice
        )
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(key) => write!(f, "--{}", key.to_string().replace('_', "-")),
            Self::Variable(name) => f.write_str(name),
            Self::File => f.write_str("the settings file"),
        }
    }
}
