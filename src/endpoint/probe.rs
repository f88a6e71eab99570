//! The smallest exchange that shows a model can do an audit's kind of work: it calls a tool, and
//! the server takes that call back with its result.

use serde_json::json;

use super::{
    Endpoint, EndpointError, ErrorKind, Finish, Message, ModelSettings, Reply, Request,
    RetryPolicy, ToolSpec, Usage,
};

const PROMPT: &str = include_str!("../../prompts/doctor.md");
const TOOL: &str = "report_ready";
/// Someone is waiting for the answer.
const MOST_RETRIES: u32 = 2;

pub struct Probe<'a> {
    endpoint: &'a Endpoint,
    settings: &'a ModelSettings,
    /// Of the replies that arrived.
    pub usage: Usage,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
    #[error("the model used up its output before it had made the call. Raise --max-output-tokens.")]
    CutOff,
    #[error(
        "the model wrote its call as text, which the server did not recognise. Start vLLM with \
         the model's own --tool-call-parser, and llama.cpp with --jinja; or choose another model."
    )]
    CallInText,
    #[error("the model answered without calling the tool. {}", ErrorKind::NoToolSupport.way_out())]
    NoCall,
    #[error(
        "the model called a tool that does not exist, or wrote arguments that are not a JSON \
         object. Choose a more capable model."
    )]
    BadCall,
}

impl Problem {
    /// For scripts.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Endpoint(error) => error.kind.into(),
            Self::CutOff => "cut_off",
            Self::CallInText => "call_in_text",
            Self::NoCall => "no_call",
            Self::BadCall => "bad_call",
        }
    }
}

impl<'a> Probe<'a> {
    pub fn new(endpoint: &'a Endpoint, settings: &'a ModelSettings) -> Self {
        Self {
            endpoint,
            settings,
            usage: Usage::default(),
        }
    }

    pub async fn run(&mut self) -> Result<(), Problem> {
        let tools = [tool()];
        let mut messages = vec![Message::User(PROMPT.to_owned())];
        let reply = self.ask(&messages, &tools).await?;
        let mut calls = reply.calls.iter();
        if !calls.any(|call| call.name == TOOL && call.has_object_arguments()) {
            return Err(match reply.finish {
                _ if reply.has_call_in_text(&tools) => Problem::CallInText,
                // A model that cannot call tools tends to talk until it is stopped.
                _ if reply.calls.is_empty() && !reply.text.trim().is_empty() => Problem::NoCall,
                Finish::Length => Problem::CutOff,
                Finish::Stop if reply.calls.is_empty() => Problem::NoCall,
                Finish::Stop => Problem::BadCall,
            });
        }
        messages.push(Message::Assistant(reply.clone()));
        messages.extend(reply.calls.into_iter().map(|call| Message::ToolResult {
            call_id: call.id,
            content: "ok".to_owned(),
        }));
        self.ask(&messages, &tools).await?;
        Ok(())
    }

    async fn ask(
        &mut self,
        messages: &[Message],
        tools: &[ToolSpec],
    ) -> Result<Reply, EndpointError> {
        // The audit's own limit, so that a server that would refuse it does so now.
        let max_output_tokens = self.settings.max_output_tokens;
        let request = Request {
            messages,
            tools,
            max_output_tokens,
        };
        let retry = RetryPolicy {
            retries: self.settings.retry.retries.min(MOST_RETRIES),
            ..self.settings.retry
        };
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.endpoint.attempt(&request).await {
                Ok(reply) => {
                    self.usage += reply.usage;
                    return Ok(reply);
                }
                Err(error) => {
                    let Some(delay) = retry.delay(attempts, &error) else {
                        return Err(error);
                    };
                    tracing::warn!(
                        "{}; trying again in {:.0} s",
                        error.kind.cause(),
                        delay.as_secs_f64()
                    );
                    tokio::time::sleep(delay).await;
                }
            }
        }
    }
}

/// It has what the schemas of an audit's tools have: a reference, a choice and an optional field.
fn tool() -> ToolSpec {
    ToolSpec {
        name: TOOL.to_owned(),
        description: "Reports that tool calls work.".to_owned(),
        parameters: json!({
            "type": "object",
            "properties": {
                "status": { "$ref": "#/$defs/Status" },
                "remark": { "type": ["string", "null"] },
            },
            "required": ["status"],
            "additionalProperties": false,
            "$defs": { "Status": { "type": "string", "enum": ["ready", "not_ready"] } },
        }),
    }
}
