//! The first claim: what the project is, and which configuration is rated.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::draft::Draft;
use super::{Desk, Submission, sentences};
use crate::claim::ProfileClaim;
use crate::redact::redact;
use crate::snapshot::Snapshot;
use crate::text::clipped;
use crate::verify::{self, VerifiedProfile};

const MAX_BRIEFING_CHARS: usize = 5000;

#[derive(Deserialize, JsonSchema)]
pub struct ProfileForm {
    #[serde(flatten)]
    claim: ProfileClaim,
    /// For those who rate the criteria. It is not published.
    #[serde(default)]
    briefing: String,
}

pub struct ProfileDesk<'a> {
    snapshot: &'a Snapshot,
    configuration: Option<&'a str>,
    draft: Draft,
}

pub struct Profiled {
    pub profile: VerifiedProfile,
    /// Where things are, in the analyst's own unchecked words.
    pub briefing: String,
}

impl<'a> ProfileDesk<'a> {
    /// The card states `configuration`, where there is one, in place of the analyst's words for it.
    pub fn new(snapshot: &'a Snapshot, configuration: Option<&'a str>) -> Self {
        Self {
            snapshot,
            configuration,
            draft: Draft::default(),
        }
    }
}

impl Desk for ProfileDesk<'_> {
    type Accepted = Profiled;
    const SUBMISSION: Submission = Submission::Profile;

    fn submit(&mut self, sent: Map<String, Value>) -> Result<Profiled, Vec<String>> {
        self.draft.amend(sent);
        let ProfileForm { claim, briefing } = self.draft.parse().map_err(|fault| vec![fault])?;
        let as_asked = self.configuration.and_then(|asked| {
            verify::profile(
                self.snapshot,
                &ProfileClaim {
                    configuration: asked.to_owned(),
                    ..claim.clone()
                },
            )
            .ok()
        });
        let profile = as_asked
            .map_or_else(|| verify::profile(self.snapshot, &claim), Ok)
            .map_err(sentences)?;
        Ok(Profiled {
            profile,
            briefing: clipped(&redact(&briefing), MAX_BRIEFING_CHARS).into_owned(),
        })
    }

    fn salvage(&self) -> Option<Profiled> {
        None
    }
}
