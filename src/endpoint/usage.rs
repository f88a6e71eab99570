//! Tokens used, and what they cost.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Not};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Reply, Request, Usd};

const MILLION: u64 = 1_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// All input, cached or not.
    pub input: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cached_input: u64,
    /// The part of `input` that was written to the provider's cache, which costs extra.
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_write: u64,
    /// All output, reasoning included.
    pub output: u64,
    /// Some of the counts are our own guess, since the server gave none.
    #[serde(skip_serializing_if = "Not::not")]
    pub estimated: bool,
    /// What the provider says it charged for all of these tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub charged: Option<Usd>,
}

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prices {
    pub input: Usd,
    pub cached_input: Usd,
    pub cache_write: Usd,
    pub output: Usd,
}

impl Usage {
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// Reads the `usage` of either API, and estimates what it lacks.
    pub(super) fn read(usage: &Value, request: &Request<'_>, reply: &Reply) -> Self {
        let count = |pointers: &[&str]| {
            let mut counts = pointers.iter().filter_map(|at| usage.pointer(at)?.as_u64());
            counts.find(|&count| count > 0)
        };
        let input = count(&["/prompt_tokens", "/input_tokens"]);
        // Gemini counts thinking in the total alone, and bills it as output.
        let beyond_input = count(&["/total_tokens"])
            .zip(input)
            .and_then(|(total, input)| total.checked_sub(input));
        let output = count(&["/completion_tokens", "/output_tokens"]).max(beyond_input);
        let cached_input = count(&[
            "/prompt_tokens_details/cached_tokens",
            "/input_tokens_details/cached_tokens",
            "/prompt_cache_hit_tokens",
        ]);
        let cache_write = count(&[
            "/prompt_tokens_details/cache_write_tokens",
            "/input_tokens_details/cache_write_tokens",
        ]);
        let estimated = input.is_none() || output.is_none();
        let input = input.unwrap_or_else(|| request.estimated_input_tokens());
        let cached_input = cached_input.unwrap_or(0).min(input);
        Self {
            input,
            cached_input,
            cache_write: cache_write.unwrap_or(0).min(input - cached_input),
            output: output.unwrap_or_else(|| reply.estimated_tokens()),
            estimated,
            charged: charge(usage),
        }
    }
}

/// OpenRouter's figure. With the user's own provider key, `cost` is only OpenRouter's fee.
fn charge(usage: &Value) -> Option<Usd> {
    let amount = |value: &Value| Usd::from_float(value.as_f64()?);
    let cost = amount(&usage["cost"])?;
    if usage["is_byok"] == true {
        return Some(cost + amount(&usage["cost_details"]["upstream_inference_cost"])?);
    }
    Some(cost)
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // A charge for only some of the tokens would pass for the cost of them all.
        let charged = match (self.charged, other.charged) {
            (Some(ours), Some(theirs)) => Some(ours + theirs),
            (Some(charged), None) if other.total() == 0 => Some(charged),
            (None, Some(charged)) if self.total() == 0 => Some(charged),
            _ => None,
        };
        Self {
            input: self.input.saturating_add(other.input),
            cached_input: self.cached_input.saturating_add(other.cached_input),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            output: self.output.saturating_add(other.output),
            estimated: self.estimated || other.estimated,
            charged,
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}

impl Prices {
    /// Assumes the dearer case for the cache: no discount on reads, and a quarter more for writes.
    pub fn new(input: Usd, output: Usd) -> Self {
        Self {
            input,
            cached_input: input,
            cache_write: input.scaled(5, 4),
            output,
        }
    }

    /// What the provider says it charged, or else what the tokens come to.
    pub fn cost(&self, usage: &Usage) -> Usd {
        let cached = usage.cached_input.saturating_add(usage.cache_write);
        let listed = self
            .input
            .scaled(usage.input.saturating_sub(cached), MILLION)
            + self.cached_input.scaled(usage.cached_input, MILLION)
            + self.cache_write.scaled(usage.cache_write, MILLION)
            + self.output.scaled(usage.output, MILLION);
        usage.charged.unwrap_or(listed)
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
