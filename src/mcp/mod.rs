//! An MCP server through which someone's own agent is the analyst.
//!
//! It swaps the model's loop for the agent's, and nothing else: tools, prompts, desks, verifier and
//! folder are those of any audit. The agent is a model that has read a stranger's text, so it hears
//! only what comes from redacted text, and reaches only what lies under the roots.

mod catalog;
mod claims;
mod roots;
mod server;
mod session;
mod words;

pub use roots::Roots;
pub use server::Server;

use crate::analyst::prompts::Prompts;
use crate::rubric::Rubric;
use crate::survey::Queries;

/// What the person who starts the server decides, and the agent cannot change.
pub struct Setup {
    pub roots: Roots,
    pub rubric: Rubric,
    pub queries: Queries,
    pub prompts: Prompts,
}

type Arguments = serde_json::Map<String, serde_json::Value>;

/// Both texts are for the agent: an error says how to mend the call.
type Answer = Result<String, String>;
