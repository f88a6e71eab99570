//! Mends what servers get wrong in a reply of either API. The same reply to the same request is
//! always mended the same way, so that a recorded exchange replays.

use std::collections::HashSet;

use serde_json::Value;

use super::{Api, Reply, Request, ToolCall, Usage, chat, responses};

/// A transcript nests a reply further, and has to stay within what can be read back.
const MAX_DEPTH: usize = 64;
/// Far more than are ever answered. The rest are dropped.
pub(super) const MAX_CALLS: usize = 1_000;

/// Why a successful response holds no reply to use.
#[derive(Debug)]
pub(super) enum Unusable {
    Filtered(String),
    Malformed(&'static str),
}

pub(super) fn reply(answer: &Value, api: Api, request: &Request<'_>) -> Result<Reply, Unusable> {
    if depth(answer) > MAX_DEPTH {
        return Err(Unusable::Malformed("the reply is nested too deeply"));
    }
    let mut reply = match api {
        Api::Responses => responses::reply(answer, request),
        Api::Auto | Api::Chat => chat::reply(answer, request),
    }?;
    reply.usage = Usage::read(&answer["usage"], request, &reply);
    reply.input_was_dropped = input_was_dropped(request, &reply);
    Ok(reply)
}

/// serde_json limits nesting when it parses, which bounds this recursion.
fn depth(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => None,
    };
    deepest.map_or(0, |below| below + 1)
}

/// Hands out call ids that are present and unique in a conversation.
pub(super) struct Calls {
    taken: HashSet<String>,
}

impl Calls {
    pub fn after(request: &Request<'_>) -> Self {
        let earlier = request.earlier_replies().flat_map(|reply| &reply.calls);
        Self {
            taken: earlier.map(|call| call.id.clone()).collect(),
        }
    }

    /// `function` holds the name and the arguments.
    pub fn read(&mut self, id: &Value, function: &Value) -> ToolCall {
        let mut id = id.as_str().unwrap_or_default().to_owned();
        let mut number = self.taken.len();
        while id.trim().is_empty() || !self.taken.insert(id.clone()) {
            number += 1;
            // Nine letters and digits, the only form that Mistral's chat templates take.
            id = format!("call{number:05}");
        }
        let name = function["name"]
            .as_str()
            .map(str::trim)
            .filter(|name| !name.is_empty());
        ToolCall {
            id,
            name: name.unwrap_or("unnamed").to_owned(),
            arguments: arguments(&function["arguments"]),
        }
    }
}

fn arguments(given: &Value) -> String {
    match given {
        Value::Null => "{}".to_owned(),
        Value::String(text) if text.trim().is_empty() => "{}".to_owned(),
        // Some servers encode them twice.
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.clone()),
        parsed => parsed.to_string(),
    }
}

/// Content is a string, or a list of parts of which some are text.
pub(super) fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        _ => list(content)
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect(),
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether the server read less than it was sent, as Ollama does without a word when its context
/// is full. The count alone can mislead, so it must be far too low, or low and no longer growing.
fn input_was_dropped(request: &Request<'_>, reply: &Reply) -> bool {
    /// Less than any server's smallest context.
    const SURELY_FITS: u64 = 2000;
    let (sent, read) = (request.estimated_input_tokens(), reply.usage.input);
    let before = request.earlier_replies().next_back();
    let stalled = before.is_some_and(|before| read <= before.usage.input);
    sent > SURELY_FITS && (read < sent / 4 || (stalled && read < sent / 2))
}
