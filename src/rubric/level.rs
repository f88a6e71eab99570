//! The rungs of a ladder.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A rung, from no control (L0) to the best known (L4).
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema, strum::Display,
)]
pub enum Level {
    L0,
    L1,
    L2,
    L3,
    L4,
}

impl Level {
    pub const ALL: [Self; 5] = [Self::L0, Self::L1, Self::L2, Self::L3, Self::L4];

    pub fn rank(self) -> u32 {
        self as u32
    }

    pub fn from_rank(rank: u64) -> Option<Self> {
        Self::ALL.get(usize::try_from(rank).ok()?).copied()
    }

    /// The rung above, if there is one.
    pub fn next(self) -> Option<Self> {
        Self::from_rank(u64::from(self.rank()) + 1)
    }
}

/// What a parameter is given: a level, or SA where its risk is structurally absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grade {
    At(Level),
    Absent,
}

impl Grade {
    /// The level that the arithmetic counts: SA is worth L4.
    pub fn counted(self) -> Level {
        self.level().unwrap_or(Level::L4)
    }

    pub fn level(self) -> Option<Level> {
        match self {
            Self::At(level) => Some(level),
            Self::Absent => None,
        }
    }
}

impl From<Level> for Grade {
    fn from(level: Level) -> Self {
        Self::At(level)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no level; use L0, L1, L2, L3 or L4")]
pub struct UnknownLevel(String);

impl FromStr for Level {
    type Err = UnknownLevel;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let trimmed = text.trim();
        let digits = trimmed.strip_prefix(['L', 'l']).unwrap_or(trimmed);
        digits
            .parse()
            .ok()
            .and_then(Self::from_rank)
            .ok_or_else(|| UnknownLevel(text.to_owned()))
    }
}

impl FromStr for Grade {
    type Err = UnknownLevel;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("SA") {
            return Ok(Self::Absent);
        }
        text.parse().map(Self::At)
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(level) => level.fmt(f),
            Self::Absent => f.pad("SA"),
        }
    }
}

impl Serialize for Grade {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Reads `"L2"`, `"2"` and `2` alike: models and SafetyCard's JSON use all three.
impl<'de> Deserialize<'de> for Grade {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::string_or_number(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::string_or_number(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for Grade {
    fn schema_name() -> Cow<'static, str> {
        "Grade".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": ["L0", "L1", "L2", "L3", "L4", "SA"] })
    }
}
