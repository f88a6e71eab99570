//! What a signature covers.
//!
//! The statement is made from the card's data and not from a file, so the JSON and the Markdown
//! carry one digest. Signed cards depend on it: a field that is added to the card later must be left
//! out of the JSON while it is empty, and must be read back from Markdown.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Card, State};

impl Card {
    /// The whole card as compact JSON with sorted keys, less what is computed from it: the digest is
    /// left out, and of the SSH signature only whether there is one. `None` unless it is signed.
    pub fn signed_statement(&self) -> Option<String> {
        let signature = self.signature()?;
        let mut card = json!(self);
        let state = card.pointer_mut("/provenance/state")?.as_object_mut()?;
        state.remove("digest");
        state.insert("ssh".into(), signature.ssh.is_some().into());
        card.sort_all_objects();
        drop_zero_fractions(&mut card);
        Some(card.to_string())
    }

    /// The SHA-256 of [`Self::signed_statement`].
    pub fn digest(&self) -> Option<String> {
        Some(hex::encode(Sha256::digest(self.signed_statement()?)))
    }

    /// Whether the card is signed and unchanged since. A forger can compute a digest too.
    pub fn digest_holds(&self) -> bool {
        (self.signature())
            .is_some_and(|signature| self.digest().as_ref() == Some(&signature.digest))
    }

    pub fn signature(&self) -> Option<&super::Signature> {
        match &self.provenance.state {
            State::Signed(signature) => Some(signature),
            _ => None,
        }
    }
}

/// Writes 4.0 as 4, as jq and JavaScript do, so that they can make the statement too.
fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Number(number) => {
            if let Some(Ok(whole)) = number.to_string().strip_suffix(".0").map(str::parse) {
                *number = whole;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Object(fields) => fields.values_mut().for_each(drop_zero_fractions),
        _ => {}
    }
}
