//! Rater and state as a sentence, since this format has no keys for them.
//!
//! Names are quoted as JSON strings, so that no name can pass for the rest of the sentence.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::card::format::pattern;
use crate::card::{Provenance, Rater, Signature, State};

const OFFLINE: &str = "offline rules, as a rule-based draft";
const UNSTATED: &str = "an unstated rater";

static SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
    let sentence = format!(
        r"^Rated by (?:the model (?<model>STRING)|the outside agent (?<agent>STRING)|(?<offline>{OFFLINE})|{UNSTATED})\. State: (?:(?<draft>draft)|not stated|incomplete, (?<reason>STRING)|signed by (?<reviewer>STRING) at (?<time>\S+) with digest (?<digest>STRING))\.(?: Caveat: (?<caveat>STRING))?$"
    );
    pattern(&sentence.replace("STRING", r#""(?:[^"\\]|\\.)*""#))
});

pub fn write(provenance: &Provenance) -> String {
    let rater = match &provenance.rater {
        Rater::Model { name } => format!("the model {}", json!(name)),
        Rater::Agent { name } => format!("the outside agent {}", json!(name)),
        Rater::OfflineRules => OFFLINE.to_owned(),
        Rater::Unstated => UNSTATED.to_owned(),
    };
    let state = match &provenance.state {
        State::Draft => "draft".to_owned(),
        State::Unstated => "not stated".to_owned(),
        State::Incomplete { reason } => format!("incomplete, {}", json!(reason)),
        State::Signed(signature) => format!(
            "signed by {} at {} with digest {}",
            json!(signature.reviewer),
            signature.signed_at,
            json!(signature.digest)
        ),
    };
    let caveat = provenance
        .caveat
        .as_ref()
        .map(|caveat| format!(" Caveat: {}", json!(caveat)));
    format!(
        "Rated by {rater}. State: {state}.{}",
        caveat.unwrap_or_default()
    )
}

/// `None` for an ordinary limitation.
pub fn read(limitation: &str) -> Option<Provenance> {
    let found = SENTENCE.captures(limitation)?;
    let string = |name| serde_json::from_str::<String>(found.name(name)?.as_str()).ok();
    let rater = string("model")
        .map(|name| Rater::Model { name })
        .or(string("agent").map(|name| Rater::Agent { name }))
        .or(found.name("offline").map(|_| Rater::OfflineRules));
    let state = match found.name("time") {
        Some(time) => Some(State::Signed(Signature {
            reviewer: string("reviewer")?,
            signed_at: time.as_str().parse().ok()?,
            digest: string("digest")?,
            ssh: None,
        })),
        None => string("reason")
            .map(|reason| State::Incomplete { reason })
            .or(found.name("draft").map(|_| State::Draft)),
    };
    Some(Provenance {
        rater: rater.unwrap_or_default(),
        state: state.unwrap_or_default(),
        caveat: string("caveat"),
        ..Provenance::default()
    })
}
