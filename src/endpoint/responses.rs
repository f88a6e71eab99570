//! The Responses API, used without state: the provider is asked to store nothing, and reasoning
//! travels with the conversation, so that an audit can resume however long it has been stopped.

use serde_json::{Value, json};

use super::dialect::Dialect;
use super::repair::{Calls, MAX_CALLS, Unusable, list, text_of};
use super::{Finish, Message, Reply, Request};

pub(super) fn body(request: &Request<'_>, dialect: &Dialect) -> Value {
    let mut body = json!({
        "model": dialect.model,
        "input": request.messages.iter().flat_map(items).collect::<Value>(),
        "max_output_tokens": dialect.output_tokens(request),
        "store": false,
    });
    if dialect.encrypted_reasoning {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": dialect.parameters(tool),
                // Here strict is the default, and it would make every optional argument required.
                "strict": false,
            })
        });
        body["tools"] = tools.collect();
    }
    if let Some(effort) = &dialect.reasoning_effort {
        body["reasoning"] = json!({ "effort": effort });
    }
    body
}

fn items(message: &Message) -> Vec<Value> {
    match message {
        Message::System(text) => vec![json!({ "role": "system", "content": text })],
        Message::User(text) => vec![json!({ "role": "user", "content": text })],
        Message::ToolResult { call_id, content } => {
            vec![json!({ "type": "function_call_output", "call_id": call_id, "output": content })]
        }
        Message::Assistant(reply) => {
            let text = reply.replayed_text().map(|text| {
                json!({
                    "type": "message",
                    "role": "assistant",
                    "content": [{ "type": "output_text", "text": text }],
                })
            });
            let calls = reply.calls.iter().map(|call| {
                json!({
                    "type": "function_call",
                    "call_id": call.id,
                    "name": call.name,
                    "arguments": call.replayed_arguments(),
                })
            });
            reply
                .echo
                .reasoning
                .iter()
                .cloned()
                .chain(text)
                .chain(calls)
                .collect()
        }
    }
}

pub(super) fn reply(body: &Value, request: &Request<'_>) -> Result<Reply, Unusable> {
    let finish = match (
        body["status"].as_str(),
        body["incomplete_details"]["reason"].as_str(),
    ) {
        (_, Some("content_filter")) => {
            return Err(Unusable::Filtered(
                "the reply ended with content_filter".to_owned(),
            ));
        }
        (Some("incomplete"), _) => Finish::Length,
        (Some("completed") | None, _) if body["output"].is_array() => Finish::Stop,
        _ => return Err(Unusable::Malformed("the reply holds no finished output")),
    };
    let mut reply = Reply {
        finish,
        ..Reply::default()
    };
    let mut calls = Calls::after(request);
    for item in list(&body["output"]) {
        match item["type"].as_str() {
            Some("message") => {
                let parts = list(&item["content"]);
                if let Some(refusal) = parts.iter().find_map(|part| part["refusal"].as_str()) {
                    return Err(Unusable::Filtered(refusal.to_owned()));
                }
                reply.text += &text_of(&item["content"]);
            }
            Some("function_call") if reply.calls.len() < MAX_CALLS => {
                reply.calls.push(calls.read(&item["call_id"], item))
            }
            // One with only an id would point to something that was not stored.
            Some("reasoning")
                if item["encrypted_content"].is_string() || !list(&item["content"]).is_empty() =>
            {
                reply.echo.reasoning.push(item.clone());
            }
            _ => {}
        }
    }
    // Reasoning that led to nothing is refused when it is sent back.
    if reply.text.is_empty() && reply.calls.is_empty() {
        reply.echo.reasoning.clear();
    }
    Ok(reply)
}
