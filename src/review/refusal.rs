//! Why something that a reviewer asked for was not done.

use crate::sign::Unsignable;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// It breaks the rules. Each reason says how.
    #[error("{}", .0.join("\n"))]
    Rules(Vec<String>),
    #[error(
        "The card was changed elsewhere, perhaps in another tab, so this was not saved. The page now shows the card as it is."
    )]
    Stale,
    #[error("There is no {0}.")]
    Missing(&'static str),
    #[error(transparent)]
    Error(#[from] anyhow::Error),
}

impl Refusal {
    pub fn because(reason: impl Into<String>) -> Self {
        Self::Rules(vec![reason.into()])
    }
}

impl From<Unsignable> for Refusal {
    fn from(why: Unsignable) -> Self {
        match why {
            Unsignable::Error(error) => Self::Error(error),
            Unsignable::Refused(reasons) => Self::Rules(reasons),
        }
    }
}
