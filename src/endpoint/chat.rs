//! The Chat Completions API.
//!
//! Requests hold nothing optional. In particular they have no `tool_choice` and no `strict`, which
//! some servers refuse and others ignore, so that nothing could rest on them.

use serde_json::{Value, json};

use super::dialect::Dialect;
use super::repair::{Calls, MAX_CALLS, Unusable, list, text_of};
use super::{Finish, Message, Reply, Request};

/// Fields of a message that DeepSeek, OpenRouter and Gemini want back.
const ECHOED: [&str; 3] = ["reasoning_content", "reasoning_details", "extra_content"];

pub(super) fn body(request: &Request<'_>, dialect: &Dialect) -> Value {
    let mut messages: Vec<Value> = request.messages.iter().map(message).collect();
    if dialect.cache_markers {
        // The first is shared between conversations, and the last with this one's next request.
        if let [first, .., _] = messages.as_mut_slice() {
            mark_for_cache(first);
        }
        if let Some(last) = messages.last_mut() {
            mark_for_cache(last);
        }
    }
    let mut body = json!({ "model": dialect.model, "messages": messages });
    body[dialect.limit_field] = dialect.output_tokens(request).into();
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({ "type": "function", "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": dialect.parameters(tool),
            }})
        });
        body["tools"] = tools.collect();
    }
    if let Some(effort) = &dialect.reasoning_effort {
        body["reasoning_effort"] = json!(effort);
    }
    body
}

fn message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({ "role": "system", "content": text }),
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Assistant(reply) => assistant(reply),
        Message::ToolResult { call_id, content } => {
            json!({ "role": "tool", "tool_call_id": call_id, "content": content })
        }
    }
}

fn assistant(reply: &Reply) -> Value {
    let mut message = json!({ "role": "assistant", "content": reply.replayed_text() });
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().map(|call| {
            let mut sent = json!({ "id": call.id, "type": "function", "function": {
                "name": call.name,
                "arguments": call.replayed_arguments(),
            }});
            if let Some(extra) = reply.echo.calls.get(&call.id) {
                sent["extra_content"] = extra.clone();
            }
            sent
        });
        message["tool_calls"] = calls.collect();
    }
    for (name, value) in &reply.echo.fields {
        message[name] = value.clone();
    }
    message
}

fn mark_for_cache(message: &mut Value) {
    if let Some(text) = message["content"].as_str() {
        message["content"] =
            json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }]);
    }
}

pub(super) fn reply(body: &Value, request: &Request<'_>) -> Result<Reply, Unusable> {
    let choice = &body["choices"][0];
    let message = &choice["message"];
    if let Some(refusal) = message["refusal"].as_str().filter(|text| !text.is_empty()) {
        return Err(Unusable::Filtered(refusal.to_owned()));
    }
    let reason = choice["finish_reason"]
        .as_str()
        .unwrap_or_default()
        .to_lowercase();
    // Gemini appends its own reason, as in "content_filter: SAFETY".
    let finish = match reason.split(':').next().unwrap_or_default() {
        "content_filter" | "refusal" | "safety" | "prohibited_content" => {
            return Err(Unusable::Filtered(format!("the reply ended with {reason}")));
        }
        "error" | "abort" | "insufficient_system_resource" => {
            return Err(Unusable::Malformed(
                "the model failed part of the way through",
            ));
        }
        "length" | "max_tokens" | "model_length" => Finish::Length,
        _ if message.is_object() => Finish::Stop,
        _ => return Err(Unusable::Malformed("the reply holds no message")),
    };
    let mut reply = Reply {
        text: text_of(&message["content"]),
        finish,
        ..Reply::default()
    };
    let mut calls = Calls::after(request);
    for given in list(&message["tool_calls"]).iter().take(MAX_CALLS) {
        let call = calls.read(&given["id"], &given["function"]);
        if !given["extra_content"].is_null() {
            reply
                .echo
                .calls
                .insert(call.id.clone(), given["extra_content"].clone());
        }
        reply.calls.push(call);
    }
    for name in ECHOED.into_iter().filter(|name| !message[name].is_null()) {
        reply
            .echo
            .fields
            .insert(name.to_owned(), message[name].clone());
    }
    Ok(reply)
}
