//! The profile has no evidence. Its sentences are checked like any others.

use super::checker::Checker;
use super::remarks::{Place, Refusal, Remarks};
use crate::card::Profile;
use crate::claim::ProfileClaim;
use crate::rubric::Kind;
use crate::snapshot::Snapshot;

#[derive(Debug, Clone, PartialEq)]
pub struct VerifiedProfile {
    profile: Profile,
    kind: Kind,
}

impl VerifiedProfile {
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }
}

/// Comes before a [`super::Verifier`], which needs the kind that this settles.
pub fn profile(snapshot: &Snapshot, claim: &ProfileClaim) -> Result<VerifiedProfile, Vec<Refusal>> {
    let (checker, mut remarks) = (Checker::new(snapshot), Remarks::default());
    let mut profile = Profile {
        kind: Some(claim.kind),
        description: claim.description.clone(),
        category: claim.category,
        configuration: claim.configuration.clone(),
        surface: claim.surface,
    };
    checker.profile_prose(&mut profile, &mut remarks);
    remarks.verdict().map(|_| VerifiedProfile {
        profile,
        kind: claim.kind,
    })
}

impl Checker<'_> {
    pub fn profile_prose(&self, profile: &mut Profile, remarks: &mut Remarks) {
        self.require_prose(
            Place::Description,
            "a sentence on what the project is",
            &mut profile.description,
            remarks,
        );
        self.require_prose(
            Place::Configuration,
            "the configuration that is rated",
            &mut profile.configuration,
            remarks,
        );
    }
}
