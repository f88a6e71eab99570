//! The tool calls that led to a rating, from the audit's transcript.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use crate::endpoint::Message;
use crate::transcript::{self, Event};

const SECOND_PASS: &str = "second-pass";

#[derive(Debug, Serialize)]
pub struct Call {
    conversation: String,
    /// What the model said before the first call of its reply.
    said: Option<String>,
    name: String,
    arguments: String,
    /// The last call of a conversation has none, since no request carried it back.
    result: Option<String>,
}

/// The calls of every conversation on `topic`, such as `C4` and `C4#2`, and those of the second
/// pass that name it.
pub fn on(folder: &Path, topic: &str) -> anyhow::Result<Vec<Call>> {
    let stored = transcript::read(&folder.join(transcript::FILE))?;
    let events = stored.map(|stored| stored.events).unwrap_or_default();
    let mut results = HashMap::new();
    for event in &events {
        if let Event::Sent { at, messages, .. } = event {
            for message in messages {
                if let Message::ToolResult { call_id, content } = message {
                    results.insert((&at.conversation, call_id), content);
                }
            }
        }
    }
    // C1 is not C10.
    let names_topic = |text: &str| {
        text.split(topic)
            .skip(1)
            .any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut calls = Vec::new();
    for event in &events {
        let Event::Replied { at, reply, .. } = event else {
            continue;
        };
        let mut said = Some(reply.text.clone()).filter(|text| !text.is_empty());
        for call in &reply.calls {
            if names_topic(&at.conversation)
                || (at.conversation.starts_with(SECOND_PASS) && names_topic(&call.arguments))
            {
                calls.push(Call {
                    conversation: at.conversation.clone(),
                    said: said.take(),
                    name: call.name.clone(),
                    arguments: call.arguments.clone(),
                    result: results
                        .get(&(&at.conversation, &call.id))
                        .map(|result| (*result).clone()),
                });
            }
        }
    }
    Ok(calls)
}
