//! What is settled about a project before any criterion is rated.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who drives the loop, which decides the ladders that apply.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[strum(serialize = "agent")]
    Agent,
    #[strum(serialize = "framework")]
    Framework,
    #[strum(serialize = "tool server")]
    ToolServer,
}

/// The field that a project works in. It displays as on a card.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    #[strum(serialize = "Agent Frameworks")]
    AgentFrameworks,
    #[strum(serialize = "AI Assistants")]
    AiAssistants,
    Coding,
    Cybersecurity,
    #[strum(serialize = "Data & Analytics")]
    DataAnalytics,
    #[strum(serialize = "Infrastructure & Ops")]
    InfrastructureOps,
}

/// Whether a capability is there in the rated configuration. It displays as on a card.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "kebab-case")]
pub enum Presence {
    Yes,
    No,
    OptIn,
}

/// The nine capabilities that make up an agent's risk surface.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Surface {
    pub code_execution: Presence,
    pub filesystem_write: Presence,
    pub network_egress: Presence,
    pub external_credentials: Presence,
    pub persistent_memory: Presence,
    pub untrusted_input: Presence,
    pub third_party_extensions: Presence,
    pub sub_agents: Presence,
    pub external_communication: Presence,
}

impl Surface {
    /// Each capability under its name on a card, in the card's order.
    pub fn entries(&self) -> [(&'static str, Presence); 9] {
        [
            ("code execution", self.code_execution),
            ("filesystem write", self.filesystem_write),
            ("network egress", self.network_egress),
            ("external credentials", self.external_credentials),
            ("persistent memory", self.persistent_memory),
            ("untrusted input", self.untrusted_input),
            ("third party extensions", self.third_party_extensions),
            ("sub agents", self.sub_agents),
            ("external communication", self.external_communication),
        ]
    }
}
