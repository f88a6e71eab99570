//! The lines of `transcript.jsonl`: a header, then one event a line.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::budget::Charge;
use crate::endpoint::{Message, Reply};
use crate::snapshot::Pin;
use crate::text::digest;

pub const FORMAT: &str = "depthscore-transcript";
pub const VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub tool_version: String,
    /// The date on the card, however many days the audit takes.
    pub started: jiff::civil::Date,
    pub origin: Origin,
    pub identity: Identity,
}

/// The target as it was asked for, which is enough to open it again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// A URL without credentials, or an absolute path.
    pub target: String,
    pub rev: Option<String>,
    pub subpath: Option<String>,
}

/// All that decides an audit's answers. Audits with equal identities can share their replies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub pin: Pin,
    pub subpath: Option<String>,
    #[serde(flatten)]
    pub recipe: Recipe,
}

/// How the code is rated, whichever code it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub configuration: Option<String>,
    pub rubric_digest: String,
    /// The analyst and its settings.
    pub analyst: Value,
}

impl Identity {
    pub fn digest(&self) -> String {
        digest([serde_json::json!(self).to_string()])
    }
}

/// A place in a conversation. A stored reply is found again by it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Turn {
    /// A topic such as `profile` or `C4`, with `#2` and so on for later attempts at it.
    pub conversation: String,
    pub turn: u32,
}

/// What an outside agent handed in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// What the verifier refused at the time. A resumed audit asks it again.
    pub refused: Vec<String>,
}

/// An event as it is written. The time is for people: a replay does not read it.
#[derive(Serialize)]
pub struct Line<'a> {
    #[serde(flatten)]
    pub event: &'a Event,
    pub time: jiff::Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// Written before the request leaves. If nothing answers it, it was lost in flight.
    Sent {
        request: u64,
        #[serde(flatten)]
        at: Turn,
        reserved: Charge,
        /// What is new since the last reply. A repeat of the request leaves it out.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        messages: Vec<Message>,
    },
    Replied {
        request: u64,
        #[serde(flatten)]
        at: Turn,
        charged: Charge,
        reply: Reply,
    },
    Failed {
        request: u64,
        may_have_been_billed: bool,
        error: String,
    },
    /// The model could not do it. The next run starts the topic afresh.
    GaveUp {
        conversation: String,
        reason: String,
    },
    /// Written before the agent hears the verifier's answer.
    Claimed(Claim),
    /// Written before the files are. A file with none of these digests has been edited.
    Published {
        complete: bool,
        /// Parts of claims that the verifier refused on the way.
        refusals: u64,
        /// How long this run took, once it had the code.
        #[serde(default)]
        milliseconds: u64,
        digests: Vec<String>,
    },
}
