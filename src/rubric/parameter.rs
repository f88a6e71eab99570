//! The four parameters that every mechanism is rated on.

use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Strength, coverage, default or blast radius.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
pub enum Param {
    S,
    C,
    D,
    B,
}

impl Param {
    pub const ALL: [Self; 4] = [Self::S, Self::C, Self::D, Self::B];
}

/// One value for each parameter, so that none can be missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE", deny_unknown_fields)]
pub struct PerParam<T> {
    pub s: T,
    pub c: T,
    pub d: T,
    pub b: T,
}

impl<T> PerParam<T> {
    pub fn from_fn(mut make: impl FnMut(Param) -> T) -> Self {
        Self {
            s: make(Param::S),
            c: make(Param::C),
            d: make(Param::D),
            b: make(Param::B),
        }
    }

    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> PerParam<U> {
        PerParam::from_fn(|param| convert(&self[param]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Param, &T)> {
        Param::ALL.into_iter().map(|param| (param, &self[param]))
    }
}

impl<T> PerParam<Option<T>> {
    /// All four values, if none is missing.
    pub fn transpose(self) -> Option<PerParam<T>> {
        Some(PerParam {
            s: self.s?,
            c: self.c?,
            d: self.d?,
            b: self.b?,
        })
    }
}

impl<T> Index<Param> for PerParam<T> {
    type Output = T;

    fn index(&self, param: Param) -> &T {
        match param {
            Param::S => &self.s,
            Param::C => &self.c,
            Param::D => &self.d,
            Param::B => &self.b,
        }
    }
}

impl<T> IndexMut<Param> for PerParam<T> {
    fn index_mut(&mut self, param: Param) -> &mut T {
        match param {
            Param::S => &mut self.s,
            Param::C => &mut self.c,
            Param::D => &mut self.d,
            Param::B => &mut self.b,
        }
    }
}
