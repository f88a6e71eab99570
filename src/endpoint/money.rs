//! Money as a whole number, so that a long sum of small costs meets its limit exactly.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const DECIMALS: usize = 9;
const DOLLAR: u64 = 1_000_000_000;

/// US dollars, in billionths. Stored as a decimal string.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Usd(u64);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected US dollars such as 1.50, with at most nine decimals")]
pub struct NotAnAmount;

impl Usd {
    pub const ZERO: Self = Self(0);

    /// For statistics; never for a limit.
    pub fn as_f64(self) -> f64 {
        self.0 as f64 / DOLLAR as f64
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    /// `numerator / denominator` of this amount, rounded up.
    pub fn scaled(self, numerator: u64, denominator: u64) -> Self {
        let scaled = (u128::from(self.0) * u128::from(numerator)).div_ceil(denominator.into());
        Self(scaled.try_into().unwrap_or(u64::MAX))
    }

    /// An amount that a server gave as a JSON number.
    pub(super) fn from_float(dollars: f64) -> Option<Self> {
        format!("{dollars:.DECIMALS$}").parse().ok()
    }

    /// With two decimals, and as many more as it takes to be exact.
    fn decimal(self) -> String {
        let fraction = format!("{:0DECIMALS$}", self.0 % DOLLAR);
        format!("{}.{:0<2}", self.0 / DOLLAR, fraction.trim_end_matches('0'))
    }
}

impl FromStr for Usd {
    type Err = NotAnAmount;

    fn from_str(text: &str) -> Result<Self, NotAnAmount> {
        let text = text.trim();
        let text = text.strip_prefix('$').unwrap_or(text);
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = format!("{whole}{fraction:0<DECIMALS$}");
        let well_formed = !(whole.is_empty() && fraction.is_empty())
            && fraction.len() <= DECIMALS
            && digits.bytes().all(|byte| byte.is_ascii_digit());
        let amount = digits.parse().ok().filter(|_| well_formed);
        amount.map(Self).ok_or(NotAnAmount)
    }
}

/// For reading: rounded up to cents, or to hundredths of a cent below a dollar.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = DOLLAR / if self.0 < DOLLAR { 10_000 } else { 100 };
        let rounded = Self(self.0.div_ceil(step).saturating_mul(step));
        f.pad(&format!("${}", rounded.decimal()))
    }
}

impl From<Usd> for String {
    fn from(amount: Usd) -> Self {
        amount.decimal()
    }
}

impl TryFrom<String> for Usd {
    type Error = NotAnAmount;

    fn try_from(text: String) -> Result<Self, NotAnAmount> {
        text.parse()
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}
