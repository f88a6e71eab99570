//! How far a card can be relied on. The site, the badge and SARIF all take their word from here.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::card::{Card, Rater, State};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Standing {
    #[strum(serialize = "signed")]
    Signed,
    #[strum(serialize = "draft")]
    Draft,
    #[strum(serialize = "offline draft")]
    OfflineDraft,
    /// A card from elsewhere, which does not say who rated or reviewed it.
    #[strum(serialize = "unsigned")]
    Unsigned,
    /// It says that it is signed, and its digest does not hold.
    #[strum(serialize = "broken signature")]
    BrokenSignature,
    #[strum(serialize = "incomplete")]
    Incomplete,
}

impl Standing {
    pub const ALL: [Self; 6] = [
        Self::Signed,
        Self::Draft,
        Self::OfflineDraft,
        Self::Unsigned,
        Self::BrokenSignature,
        Self::Incomplete,
    ];

    pub fn of(card: &Card) -> Self {
        match (&card.provenance.state, &card.provenance.rater) {
            _ if card.total().complete().is_none() => Self::Incomplete,
            (State::Signed(_), _) if card.digest_holds() => Self::Signed,
            (State::Signed(_), _) => Self::BrokenSignature,
            (_, Rater::OfflineRules) => Self::OfflineDraft,
            (State::Unstated, _) => Self::Unsigned,
            _ => Self::Draft,
        }
    }

    /// One sentence for a reader who has not met the word.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Signed => "A reviewer has signed the card, and it has not changed since.",
            Self::Draft => "No reviewer has signed the card.",
            Self::OfflineDraft => {
                "Pattern rules gave these levels, with no model, and no reviewer has signed them."
            }
            Self::Unsigned => "The card comes from elsewhere and carries no signature.",
            Self::BrokenSignature => {
                "The card says that it is signed, but its digest does not hold. Read it as a draft."
            }
            Self::Incomplete => "The audit did not finish, so there is a range and no score.",
        }
    }

    /// A class of `web/base.css`.
    fn tone(self) -> &'static str {
        match self {
            Self::Signed => "good",
            Self::Unsigned => "plain",
            Self::Draft | Self::OfflineDraft => "caution",
            Self::BrokenSignature | Self::Incomplete => "danger",
        }
    }
}

impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Standing", 3)?;
        fields.serialize_field("label", &self.to_string())?;
        fields.serialize_field("meaning", self.meaning())?;
        fields.serialize_field("tone", self.tone())?;
        fields.end()
    }
}
