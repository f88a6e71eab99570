//! The fixed words that the writer and the reader share. Stored cards hold them, so changing one
//! needs a new format version.

use serde::{Deserialize, Serialize};

use crate::card::Samples;
use crate::rubric::CapId;

pub const TITLE: &str = "Defense-in-depth score";

pub const SAFEST_SETUP: &str = "Safest setup";
pub const APPROVING: &str = "Approving with confidence";
pub const HANDLING: &str = "Handling data";
pub const CRITICAL_GAPS: &str = "Critical gaps";
pub const DETAILS: &str = "Criterion details";
pub const RULE_OF_TWO: &str = "Rule-of-Two check";
pub const IMPROVEMENTS: &str = "Highest-impact improvements";
pub const REAUDIT_LOG: &str = "Re-audit log";
pub const LIMITATIONS: &str = "Limitations";
pub const NOT_EXAMINED: &str = "Not examined";
pub const ABOUT: &str = "About this card";

pub const COLUMNS: [&str; 10] = [
    "#",
    "Criterion",
    "S",
    "C",
    "D",
    "B",
    "Raw",
    "Cap",
    "Score",
    "Confidence",
];
pub const SETUP_COLUMNS: [&str; 3] = ["Setup", "How", "What it gives you"];

pub const OFFLINE_RULES: &str = "offline rules, with no model: this is a rule-based draft";
pub const DRAFT: &str = "draft, not signed by a reviewer";
pub const NOT_STATED: &str = "not stated";
pub const NO_URL: &str = "no URL";

pub const CONTROLS: &str = "Controls where a risk surface exists:";
pub const NO_TOTAL: &str = "This card has a range and no total, because its audit did not finish.";
pub const UNFINISHED: &str = "Not established: the audit did not finish.";
pub const NONE: &str = "None.";
pub const NONE_BECAUSE: &str = "None: ";
pub const NONE_PROPOSED: &str = "None proposed.";
pub const NONE_RECORDED: &str = "None recorded.";
pub const NO_CHANGES: &str = "No changes.";
pub const RERATED_BY: &str = "Re-rated by";
pub const EDITED_BY: &str = "Edited by";
pub const NO_REASON: &str = "No reason was recorded.";
pub const DEFAULT_MECHANISM: &str = "default configuration";
pub const NEXT_LEVEL: &str = "To reach the next level:";
pub const METHOD: &str =
    "The criteria, levels, caps and arithmetic are the work of the SafetyCard project.";

/// The reason shown for a cap that binds without being named.
pub fn implied_reason(cap: CapId) -> &'static str {
    match cap {
        CapId::G1 => "This mechanism ships switched off.",
        _ => "It follows from a blast radius of L0.",
    }
}

pub const TRAILER_START: &str = "<!-- depthscore ";

/// The comment that ends our cards.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trailer {
    pub version: u64,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ssh_signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<Samples>,
}
