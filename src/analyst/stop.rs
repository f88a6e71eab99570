//! Why an analyst did not get to the end.

use std::time::Duration;

use crate::budget::Closed;
use crate::endpoint::{EndpointError, ErrorKind};

/// It displays for the person who runs the audit, with the way out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("{0}")]
    Gate(#[from] Closed),
    #[error("{}. Run the command again to go on.", self.cause())]
    Interrupted,
    #[error("{}. Run the command again to go on.", self.cause())]
    OutOfTime(Duration),
    #[error("{0}")]
    Provider(#[from] EndpointError),
    /// The model answered, and its answers were of no use.
    #[error("{0}. Run the command again for a fresh attempt, or name a more capable model.")]
    Unable(String),
    /// The offline rules cannot rate this code. It is a whole sentence.
    #[error("{0}")]
    BeyondRules(String),
    /// A fault on this machine, such as a full disk or a broken prompt template.
    #[error("{0}")]
    Local(String),
}

impl Stop {
    /// The reason in words that can stand on a published card: no server, path or flag.
    pub fn cause(&self) -> String {
        match self {
            Self::Gate(closed) => closed.cause.clone(),
            Self::Interrupted => "the audit was interrupted".to_owned(),
            Self::OutOfTime(limit) => {
                format!(
                    "the time limit of {} was reached",
                    humantime::format_duration(*limit)
                )
            }
            Self::Provider(error) => error.kind.cause().to_owned(),
            Self::Unable(reason) => reason.clone(),
            Self::BeyondRules(_) => "the offline rules cannot rate all of this code".to_owned(),
            Self::Local(_) => "the machine that ran the audit reported an error".to_owned(),
        }
    }

    /// Whether the audit's other conversations would meet the same end.
    pub fn ends_the_audit(&self) -> bool {
        match self {
            Self::Unable(_) | Self::BeyondRules(_) => false,
            Self::Provider(error) => {
                error.stops_everything() || error.kind == ErrorKind::RateLimited
            }
            Self::Gate(_) | Self::Interrupted | Self::OutOfTime(_) | Self::Local(_) => true,
        }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Local(format!("{error:#}"))
    }
}
