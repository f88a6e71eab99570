//! The verifier, the only way from a claim to a card.
//!
//! It is pure: a function of claims and a snapshot, with no model, network or clock. The types that
//! it returns have private fields and cannot be deserialised, so holding one is proof of the checks.
//!
//! A matching quote proves that a line exists. It does not prove that the line supports the claim;
//! the second pass and the human reviewer judge that.
//!
//! All that goes back to a claimant comes from redacted text, since counts and refusals would
//! otherwise give a secret away piece by piece. Only [`VerifiedCard::assemble`] and [`check_card`]
//! read raw text, and neither is meant to answer a model.

mod absence;
mod assemble;
mod backing;
mod check;
mod checker;
mod citation;
mod closing;
mod evidence;
mod gaps;
mod limits;
mod path;
mod profile;
mod prose;
mod quote;
mod rating;
mod reference;
mod remarks;
mod revise;
mod rules;
#[cfg(test)]
mod tests;

use crate::rubric::Kind;
use crate::snapshot::Snapshot;
use checker::Checker;

pub use absence::could_be_source;
pub use assemble::{CardParts, VerifiedCard};
pub use check::{Check, Finding, Report, SourceCheck, check_card, check_markdown_twin};
pub use closing::VerifiedClosing;
pub use profile::{VerifiedProfile, profile};
pub use quote::{Haystack, has_substance};
pub use rating::VerifiedRating;
pub use reference::{Reference, references};
pub use remarks::{Place, Refusal};

/// Checks claims about one snapshot. It is cheap to make, and can be shared between threads.
pub struct Verifier<'s> {
    checker: Checker<'s>,
    kind: Kind,
}

impl<'s> Verifier<'s> {
    pub fn new(snapshot: &'s Snapshot, kind: Kind) -> Self {
        Self {
            checker: Checker::new(snapshot),
            kind,
        }
    }
}
