//! Making a long conversation fit the model's context.
//!
//! Any change to the history costs the provider's cache, so it is changed rarely and by a lot. Only
//! tool output goes, oldest first: the model can have it again by repeating the call.

use crate::endpoint::Message;
use crate::text::clipped;

/// Shorter output is not worth removing, and the verifier's answers are about this short.
const KEPT_CHARS: usize = 600;

/// Cuts tool output until about `excess` tokens are gone, or there is none left to cut.
pub fn compact(messages: &mut [Message], mut excess: u64, notice: &str) {
    for message in messages {
        if excess == 0 {
            return;
        }
        let before = message.estimated_tokens();
        if let Message::ToolResult { content, .. } = message
            && content.len() > 2 * KEPT_CHARS + notice.len()
        {
            *content = format!("{}\n{notice}", clipped(content, KEPT_CHARS));
        }
        excess = excess.saturating_sub(before.saturating_sub(message.estimated_tokens()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_tool_output_goes() {
        let long = "x".repeat(9000);
        let output = Message::ToolResult {
            call_id: "1".into(),
            content: long.clone(),
        };
        let original = [Message::User(long), output.clone(), output];
        let mut messages = original.clone();
        compact(&mut messages, 1000, "[cut]");
        assert_eq!((&messages[0], &messages[2]), (&original[0], &original[2]));
        assert!(
            matches!(&messages[1], Message::ToolResult { content, .. } if content.ends_with("…\n[cut]"))
        );
    }
}
