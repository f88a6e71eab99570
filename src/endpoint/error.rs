//! The ways a try can fail, and what each means for the caller and for the user.

use std::fmt;
use std::time::Duration;

/// A server that asks for a longer pause than this has in effect ended the quota.
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ErrorKind {
    RateLimited,
    /// An overloaded or failing server, a lost connection or a garbled reply.
    Transient,
    TimedOut,
    /// The reply went on past any size that a model could have meant.
    ReplyTooLarge,
    /// `limit` is the size of the context in tokens, if the server stated it.
    ContextOverflow {
        limit: Option<u64>,
    },
    /// A filter, or the model itself, refused this content.
    ContentFilter,
    /// The provider flagged the account for security work. More requests put its access at risk.
    PolicyBlock,
    Billing,
    BadKey,
    UnknownModel,
    NoToolSupport,
    Unreachable,
    /// Something answers at the address, but it is not the API.
    WrongAddress,
    BadRequest,
}

/// A failed try. Its message holds no credentials, and is safe for a terminal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EndpointError {
    pub kind: ErrorKind,
    pub(super) server: String,
    pub(super) detail: String,
    pub(super) retry_after: Option<Duration>,
    pub(super) may_have_been_billed: bool,
}

impl EndpointError {
    /// Whether the model may have done the work, so that the try counts against a budget.
    pub fn may_have_been_billed(&self) -> bool {
        self.may_have_been_billed
    }

    /// The pause that the server asked for.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// Whether any other request would fail as well. Ask once the retry policy has given up.
    pub fn stops_everything(&self) -> bool {
        use ErrorKind::*;
        self.asks_for_a_long_pause()
            || matches!(
                self.kind,
                PolicyBlock
                    | Billing
                    | BadKey
                    | UnknownModel
                    | NoToolSupport
                    | Unreachable
                    | WrongAddress
            )
    }

    pub(super) fn asks_for_a_long_pause(&self) -> bool {
        self.retry_after.is_some_and(|pause| pause > LONGEST_PAUSE)
    }
}

impl ErrorKind {
    /// What happened, in words that name no server and so can stand on a published card.
    pub fn cause(self) -> &'static str {
        match self {
            Self::RateLimited => "the provider's rate limit was reached",
            Self::Transient => "the server failed to answer",
            Self::TimedOut => "the server did not answer in time",
            Self::ReplyTooLarge => "the server's reply did not end",
            Self::ContextOverflow { .. } => "the request is too large for the model's context",
            Self::ContentFilter => "the provider refused the content",
            Self::PolicyBlock => "the provider blocked the request as security work",
            Self::Billing => "the account is out of credit or over its spending limit",
            Self::BadKey => "the server did not accept the API key",
            Self::UnknownModel => "the server does not offer this model",
            Self::NoToolSupport => "the model cannot call tools on this server",
            Self::Unreachable => "the server cannot be reached",
            Self::WrongAddress => "no OpenAI-compatible API answers at the base URL",
            Self::BadRequest => "the server refused the request",
        }
    }

    pub fn way_out(self) -> &'static str {
        match self {
            Self::RateLimited => "Try again later, or raise DEPTHSCORE_RETRIES.",
            Self::Transient => "Try again later; if the server is your own, read its log.",
            Self::TimedOut => "If the model is just slow, raise DEPTHSCORE_TIMEOUT, say to 2h.",
            Self::ReplyTooLarge => "Check that --base-url names a model server, and read its log.",
            Self::ContextOverflow { .. } => {
                "Give the model's real size with --context-tokens, or start its server with a \
                 larger context."
            }
            Self::ContentFilter => "Use a deployment whose filter allows security review.",
            Self::PolicyBlock => {
                "More requests could cost your organisation its access. Ask the provider to \
                 approve security work, or use another."
            }
            Self::Billing => "Add credit or raise the limit, then run the command again.",
            Self::BadKey => "Set OPENAI_API_KEY to a key of this provider that may use this model.",
            Self::UnknownModel => {
                "Check --model against the provider's list. On Azure it is the deployment's name; \
                 with Ollama, pull the model first."
            }
            Self::NoToolSupport => {
                "Choose a model that calls tools. Start vLLM with --enable-auto-tool-choice and \
                 the model's --tool-call-parser, and llama.cpp with --jinja and a chat template \
                 that has tools."
            }
            Self::Unreachable => {
                "Check that it is running, and check --base-url and any HTTPS_PROXY."
            }
            Self::WrongAddress => "Check --base-url, which usually ends in /v1, and --api.",
            Self::BadRequest => "Check the model's settings, which `depthscore doctor` lists.",
        }
    }
}

impl fmt::Display for EndpointError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kind,
            server,
            detail,
            ..
        } = self;
        write!(f, "{} ({server}: {detail}). ", kind.cause())?;
        match self.retry_after {
            Some(pause) if self.asks_for_a_long_pause() => {
                let pause = humantime::format_duration(Duration::from_secs(pause.as_secs()));
                write!(f, "Try again in {pause}, as the server asks.")
            }
            _ => f.write_str(kind.way_out()),
        }
    }
}

impl std::error::Error for EndpointError {}
