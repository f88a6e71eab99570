//! How requests are worded for one server. It starts from the least that nearly all accept, and
//! learns from refusals, which cost nothing and do not go out of date as a table of models would.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::refusal::Refusal;
use super::{Api, ErrorKind, ModelSettings, Request, ToolSpec, schema};

static STATED_OUTPUT_LIMIT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?:at most|less than or equal to|\d >|<=|\[1,) `?(\d[\d,]*)").ok()
});

const SCHEMA_WORDS: &[&str] = &[
    "function_declarations",
    "additionalproperties",
    "$schema",
    "$ref",
    "$defs",
];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Dialect {
    pub model: String,
    pub api: Api,
    pub limit_field: &'static str,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    pub safety_identifier: Option<String>,
    pub cache_markers: bool,
    pub encrypted_reasoning: bool,
    output_limit: u64,
    plain_schemas: bool,
}

/// A change that a refusal called for. It is shown as a sentence to the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(super) enum Adaptation {
    #[strum(to_string = "The model needs the Responses API, so that is used.")]
    UseResponses,
    #[strum(
        to_string = "Reasoning is off: the model allows it beside tools only with --api responses."
    )]
    ReasoningOff,
    #[strum(to_string = "The model refuses `reasoning_effort`, so that setting is not sent.")]
    NoReasoningEffort,
    #[strum(to_string = "The model refuses `temperature`, so that setting is not sent.")]
    NoTemperature,
    #[strum(to_string = "The server refuses `safety_identifier`, so that setting is not sent.")]
    NoSafetyIdentifier,
    #[strum(to_string = "The server refuses cache markers, so none are sent.")]
    NoCacheMarkers,
    #[strum(to_string = "The model has no encrypted reasoning, so none is asked for.")]
    NoEncryptedReasoning,
    #[strum(to_string = "The limit on output is sent as `{field}`.")]
    LimitField { field: &'static str },
    #[strum(to_string = "The model writes at most {tokens} tokens, so no more are asked for.")]
    OutputLimit { tokens: u64 },
    #[strum(
        to_string = "The server refuses full JSON Schema, so tools are described in a plain subset."
    )]
    PlainSchemas,
}

impl Adaptation {
    /// Whether the model now runs otherwise than the user asked or would assume.
    pub fn changes_answers(self) -> bool {
        matches!(
            self,
            Self::ReasoningOff | Self::NoReasoningEffort | Self::NoTemperature
        )
    }
}

impl Dialect {
    pub fn new(settings: &ModelSettings) -> Self {
        let (url, model) = (&settings.base_url, &settings.name);
        Self {
            model: model.clone(),
            api: settings.api,
            // Ollama silently ignores the newer field, whereas those that need it say so.
            limit_field: if url.is_openai() {
                "max_completion_tokens"
            } else {
                "max_tokens"
            },
            temperature: settings.temperature,
            reasoning_effort: settings.reasoning_effort.clone(),
            safety_identifier: settings.safety_identifier.clone(),
            // Behind a router, these makers' models cache only what is marked.
            cache_markers: model.starts_with("anthropic/")
                || (model.starts_with("qwen/") && url.is_under("openrouter.ai")),
            encrypted_reasoning: true,
            output_limit: u64::MAX,
            plain_schemas: false,
        }
    }

    pub fn output_tokens(&self, request: &Request<'_>) -> u64 {
        request.max_output_tokens.min(self.output_limit)
    }

    pub fn parameters(&self, tool: &ToolSpec) -> Value {
        if self.plain_schemas {
            schema::plain(&tool.parameters)
        } else {
            schema::without_header(&tool.parameters)
        }
    }

    /// What to change so that a request worded in this dialect is not refused again.
    pub fn remedy(&self, refusal: &Refusal, request: &Request<'_>) -> Option<Adaptation> {
        use ErrorKind::{BadRequest, NoToolSupport, UnknownModel};
        let about_wording = matches!(refusal.kind(), BadRequest | NoToolSupport | UnknownModel);
        if !about_wording || refusal.may_have_been_billed() {
            return None;
        }
        let says = |phrase| refusal.says(&[phrase]);
        let chat = self.api != Api::Responses;
        let wants_responses = refusal.says(&["/responses", "responses api"]);
        let about_limit =
            refusal.says(&["max_tokens", "max_completion_tokens", "max_output_tokens"]);
        let stated_limit = refusal
            .number_after(&STATED_OUTPUT_LIMIT)
            .filter(|&tokens| about_limit && tokens < self.output_tokens(request));
        let other_field = match self.limit_field {
            "max_tokens" => says("max_completion_tokens").then_some("max_completion_tokens"),
            field => says(field).then_some("max_tokens"),
        };
        let reasoning_off = chat && says("reasoning") && says("tools");
        let candidates = [
            (self.api == Api::Auto && wants_responses).then_some(Adaptation::UseResponses),
            reasoning_off.then_some(Adaptation::ReasoningOff),
            refusal
                .says(&["reasoning_effort", "reasoning.effort", "support thinking"])
                // A refused value is the user's to correct; only a refused parameter is dropped.
                .then_some(Adaptation::NoReasoningEffort)
                .filter(|_| !reasoning_off && !says("value")),
            says("temperature").then_some(Adaptation::NoTemperature),
            says("safety_identifier").then_some(Adaptation::NoSafetyIdentifier),
            says("cache_control").then_some(Adaptation::NoCacheMarkers),
            (!chat && says("encrypted") && says("include"))
                .then_some(Adaptation::NoEncryptedReasoning),
            stated_limit.map(|tokens| Adaptation::OutputLimit { tokens }),
            other_field
                .filter(|_| chat)
                .map(|field| Adaptation::LimitField { field }),
            refusal
                .says(SCHEMA_WORDS)
                .then_some(Adaptation::PlainSchemas),
        ];
        let mut candidates = candidates.into_iter().flatten();
        candidates.find(|&adaptation| self.clone().with(adaptation) != *self)
    }

    pub fn with(mut self, adaptation: Adaptation) -> Self {
        match adaptation {
            Adaptation::UseResponses => self.api = Api::Responses,
            Adaptation::ReasoningOff => self.reasoning_effort = Some("none".to_owned()),
            Adaptation::NoReasoningEffort => self.reasoning_effort = None,
            Adaptation::NoTemperature => self.temperature = None,
            Adaptation::NoSafetyIdentifier => self.safety_identifier = None,
            Adaptation::NoCacheMarkers => self.cache_markers = false,
            Adaptation::NoEncryptedReasoning => self.encrypted_reasoning = false,
            Adaptation::LimitField { field } => self.limit_field = field,
            Adaptation::OutputLimit { tokens } => self.output_limit = tokens,
            Adaptation::PlainSchemas => self.plain_schemas = true,
        }
        self
    }
}
