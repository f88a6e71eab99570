//! What the server itself tells the agent. `prompts/mcp/say.md` has the words.

use serde::Serialize;

use super::Setup;
use super::claims::Step;
use crate::analyst::prompts::Template;

#[derive(Serialize)]
#[serde(tag = "say", rename_all = "snake_case")]
pub enum Say<'a> {
    Instructions,
    Prompt {
        target: &'a str,
        configuration: Option<&'a str>,
    },
    Description {
        tool: &'a str,
    },
    NoAudit,
    Started {
        name: &'a str,
        folder: &'a str,
        resumed: bool,
        warnings: &'a [String],
    },
    Next {
        next: &'a Step,
    },
    OutOfTurn {
        tool: &'a str,
        next: &'a Step,
    },
    Accepted {
        adjustments: &'a [String],
        next: &'a Step,
    },
    Criterion {
        id: String,
        rating: Option<serde_json::Value>,
    },
    Edited {
        folder: &'a str,
    },
    Finished {
        summary: &'a str,
        folder: &'a str,
        has_private_notes: bool,
        next: &'a Step,
    },
}

impl Setup {
    pub(super) fn say(&self, what: Say<'_>) -> anyhow::Result<String> {
        self.prompts.render(Template::Mcp, what)
    }
}
