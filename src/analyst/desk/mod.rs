//! Where an analyst hands in claims, and hears the verifier's answer.
//!
//! A desk keeps what it has been sent, so that after a refusal only the refused parts need come again.

mod closing;
mod draft;
mod profile;
mod rating;
mod second_pass;

use serde_json::{Map, Value};

pub use closing::ClosingDesk;
pub use profile::{ProfileDesk, Profiled};
pub use rating::{Rated, RatingDesk};
pub use second_pass::{SecondPass, SecondPassDesk};

use crate::claim::ClosingClaim;
use crate::tools::schema_of;
use crate::verify::Refusal;
use profile::ProfileForm;
use rating::RatingForm;
use second_pass::{RevisionForm, SecondPassForm};

/// The tools through which claims are handed in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", prefix = "submit_")]
pub enum Submission {
    Profile,
    Rating,
    SecondPass,
    Closing,
}

impl Submission {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn schema(self) -> Value {
        match self {
            Self::Profile => schema_of::<ProfileForm>(),
            Self::Rating => schema_of::<RatingForm>(),
            Self::SecondPass => schema_of::<SecondPassForm<RevisionForm>>(),
            Self::Closing => schema_of::<ClosingClaim>(),
        }
    }
}

pub trait Desk {
    type Accepted;
    const SUBMISSION: Submission;

    /// Accepts the claim as it now stands, or says what is wrong with each part that is refused.
    fn submit(&mut self, sent: Map<String, Value>) -> Result<Self::Accepted, Vec<String>>;

    /// What can be kept when the analyst will send no more.
    fn salvage(&self) -> Option<Self::Accepted>;
}

fn sentences(refusals: Vec<Refusal>) -> Vec<String> {
    refusals.iter().map(Refusal::to_string).collect()
}
