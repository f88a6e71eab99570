//! The name that goes on a card.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::redact::redact;
use crate::text::{is_deceptive, one_line};

const MAX_CHARS: usize = 100;

/// One short line that is safe to publish.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Reviewer(String);

#[derive(Debug, thiserror::Error)]
#[error("the reviewer's name {0}; give it as readers of the card should see it")]
pub struct BadName(&'static str);

impl Reviewer {
    pub fn principal(&self) -> &str {
        principal(&self.0)
    }
}

impl FromStr for Reviewer {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let name = one_line(text);
        if !name.contains(char::is_alphanumeric) {
            Err(BadName("has no letter"))
        } else if name.chars().count() > MAX_CHARS {
            Err(BadName("is too long"))
        } else if name.contains(is_deceptive) {
            Err(BadName("holds a control character"))
        } else if redact(&name) != name {
            Err(BadName("looks like a secret"))
        } else {
            Ok(Self(name))
        }
    }
}

impl TryFrom<String> for Reviewer {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl fmt::Display for Reviewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The name under which allowed signers must list the key: the address in `Name <address>`, or
/// else the whole name.
pub fn principal(reviewer: &str) -> &str {
    (reviewer.strip_suffix('>'))
        .and_then(|start| start.rsplit_once('<'))
        .map_or(reviewer, |(_, address)| address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_tidy_line() {
        let name: Reviewer = "  Zoë \n O'Neil ".parse().unwrap();
        assert_eq!(name.to_string(), "Zoë O'Neil");
        for bad in ["", " - ", "a\u{202e}b", &"x".repeat(101)] {
            assert!(bad.parse::<Reviewer>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn the_principal_is_the_address_if_there_is_one() {
        assert_eq!(principal("Ada L <ada@example.com>"), "ada@example.com");
        assert_eq!(principal("Ada L"), "Ada L");
    }
}
