//! A conversation, in a form that belongs to no provider. Transcripts store it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Usage;

/// Code and JSON run at three to four bytes a token. The low end keeps a reservation sufficient.
const BYTES_PER_TOKEN: u64 = 3;
/// What a chat template spends on the frame around a message, a call or a tool.
const FRAME_TOKENS: u64 = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    System(String),
    User(String),
    Assistant(Reply),
    ToolResult { call_id: String, content: String },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    pub finish: Finish,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Echo::is_empty")]
    pub echo: Echo,
    /// The server's count suggests that the model saw only part of the request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub input_was_dropped: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique in its conversation.
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may be no JSON at all.
    pub arguments: String,
}

/// Why the model stopped. A reply that a filter stopped is an error, not a reply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// It had finished its text or its calls.
    #[default]
    Stop,
    /// It reached the limit on output, so the text or the last call is cut short.
    Length,
}

/// Parts of a reply that mean nothing to us, but that its provider wants back unchanged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Echo {
    /// Fields of a chat message, such as DeepSeek's `reasoning_content`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub(super) fields: Map<String, Value>,
    /// Each call's `extra_content` by its id. Gemini keeps thought signatures there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) calls: BTreeMap<String, Value>,
    /// Reasoning items of the Responses API.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) reasoning: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema. No server is relied on to enforce it.
    pub parameters: Value,
}

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    /// Reasoning counts towards it.
    pub max_output_tokens: u64,
}

impl Request<'_> {
    /// A guess that errs on the high side.
    pub fn estimated_input_tokens(&self) -> u64 {
        let tools = self.tools.iter().map(|tool| {
            framed_tokens(&[&tool.name, &tool.description, &tool.parameters.to_string()])
        });
        let messages = self.messages.iter().map(Message::estimated_tokens);
        tools.chain(messages).sum()
    }

    pub(super) fn earlier_replies(&self) -> impl DoubleEndedIterator<Item = &Reply> {
        self.messages.iter().filter_map(|message| match message {
            Message::Assistant(reply) => Some(reply),
            _ => None,
        })
    }
}

impl Message {
    pub fn estimated_tokens(&self) -> u64 {
        match self {
            Self::System(text) | Self::User(text) => framed_tokens(&[text]),
            Self::ToolResult { call_id, content } => framed_tokens(&[call_id, content]),
            // Reasoning that is sent back counts as input, and only the usage tells its size.
            Self::Assistant(reply) if !reply.echo.is_empty() => {
                let reasoned = reply.usage.output.min(u32::MAX.into());
                reply.estimated_tokens().max(reasoned)
            }
            Self::Assistant(reply) => reply.estimated_tokens(),
        }
    }
}

impl Reply {
    /// Whether the model tried to call one of `tools`, and the server passed that on as text.
    pub fn has_call_in_text(&self, tools: &[ToolSpec]) -> bool {
        const MARKS: [&str; 6] = [
            "<tool_call",
            "<function",
            "[TOOL_CALLS]",
            "<|python_tag|>",
            "\"arguments\"",
            "\"parameters\"",
        ];
        self.calls.is_empty()
            && MARKS.iter().any(|mark| self.text.contains(mark))
            && tools.iter().any(|tool| self.text.contains(&tool.name))
    }

    pub(super) fn estimated_tokens(&self) -> u64 {
        let calls = self.calls.iter();
        let calls = calls.map(|call| framed_tokens(&[&call.id, &call.name, &call.arguments]));
        framed_tokens(&[&self.text]) + calls.sum::<u64>()
    }

    /// The text to send back. Servers refuse a turn with neither text nor calls.
    pub(super) fn replayed_text(&self) -> Option<&str> {
        match (self.text.trim().is_empty(), self.calls.is_empty()) {
            (false, _) => Some(&self.text),
            (true, true) => Some("(empty)"),
            (true, false) => None,
        }
    }
}

impl ToolCall {
    pub fn has_object_arguments(&self) -> bool {
        serde_json::from_str::<Map<String, Value>>(&self.arguments).is_ok()
    }

    /// The arguments to send back. Servers parse earlier calls, so a broken one left in the
    /// history would fail every later request.
    pub(super) fn replayed_arguments(&self) -> &str {
        if self.has_object_arguments() {
            &self.arguments
        } else {
            "{}"
        }
    }
}

impl Echo {
    fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.calls.is_empty() && self.reasoning.is_empty()
    }
}

fn framed_tokens(parts: &[&str]) -> u64 {
    let bytes: usize = parts.iter().map(|part| part.len()).sum();
    FRAME_TOKENS + (bytes as u64).div_ceil(BYTES_PER_TOKEN)
}
