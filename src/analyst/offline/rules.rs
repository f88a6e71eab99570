//! The offline rules, as read from `offline/` in the rubric.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, de};

use super::condition::Condition;
use super::facts::Facts;
use crate::assets::Assets;
use crate::rubric::{CapId, Category, CriterionId, Kind, Level, Param, PerParam};
use crate::search::Query;
use crate::survey::Pattern;

pub const PROJECT_FILE: &str = "offline/project.toml";

/// Applies where both conditions hold. The leads behind `cite` are its evidence.
#[derive(Debug)]
pub struct Rule<T> {
    pub when: Condition,
    pub cite: Condition,
    pub then: T,
}

/// By hand, since `flatten` would let a misspelt key pass unnoticed.
impl<'de, T: DeserializeOwned> Deserialize<'de> for Rule<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = toml::Table::deserialize(deserializer)?;
        let invalid = |error: toml::de::Error| de::Error::custom(error.message());
        let mut condition = |key| {
            (table.remove(key)).map_or_else(|| Ok(Condition::default()), toml::Value::try_into)
        };
        Ok(Self {
            when: condition("when").map_err(invalid)?,
            cite: condition("cite").map_err(invalid)?,
            then: table.try_into().map_err(invalid)?,
        })
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    #[serde(rename = "version")]
    _version: u32,
    /// Patterns for the project's names, its description and the opening of its README.
    pub mentions: BTreeMap<String, Pattern>,
    /// Patterns for the README as it is written, with its code blocks.
    #[serde(default)]
    pub readme: BTreeMap<String, Pattern>,
    /// Patterns for the configuration that the user names.
    #[serde(default)]
    pub configuration: BTreeMap<String, Pattern>,
    pub facts: BTreeMap<String, Condition>,
    /// Where a reader should start, for the levels that rest on no line of their own.
    pub anchor: Condition,
    pub kind: Vec<Rule<Is<Kind>>>,
    pub category: Vec<Rule<Is<Category>>>,
    pub surface: SurfaceRules,
    pub headline: Vec<Rule<Says>>,
    pub rule_of_two: RuleOfTwoRules,
    pub limitations: Vec<Rule<Says>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Is<T> {
    pub is: T,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Says {
    pub says: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SurfaceRules {
    pub code_execution: Capability,
    pub filesystem_write: Capability,
    pub network_egress: Capability,
    pub external_credentials: Capability,
    pub persistent_memory: Capability,
    pub untrusted_input: Capability,
    pub third_party_extensions: Capability,
    pub sub_agents: Capability,
    pub external_communication: Capability,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capability {
    pub yes: Condition,
    pub opt_in: Option<Condition>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleOfTwoRules {
    pub untrusted_input: Vec<Rule<Says>>,
    pub sensitive_data: Vec<Rule<Says>>,
    pub state_change_or_egress: Vec<Rule<Says>>,
    pub same_session: Condition,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CriterionRules {
    /// The evidence of a rule that cites no line.
    pub search: Search,
    pub absent: Option<Absence>,
    /// For each parameter, the first rule that applies counts.
    pub default: PerParam<Vec<Rule<Verdict>>>,
    #[serde(default)]
    pub caps: Vec<Rule<CapVerdict>>,
    #[serde(default)]
    pub opt_in: Vec<Rule<OptInVerdict>>,
    #[serde(default)]
    pub improvements: Vec<Rule<Advice>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    pub pattern: String,
    /// What the pattern looks for, as a noun phrase.
    #[serde(rename = "for")]
    pub subject: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Absence {
    pub when: Condition,
    pub search: Search,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    pub level: Level,
    pub says: String,
    pub gap: Option<String>,
    /// Whether the cited line shows the level by itself. All else is inferred.
    #[serde(default)]
    pub shown: bool,
    /// Whether the level is only the usual one for such a project.
    #[serde(default)]
    pub prior: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CapVerdict {
    pub id: CapId,
    pub says: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptInVerdict {
    pub label: String,
    pub levels: PerParam<Verdict>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    pub parameter: Param,
    pub to: Level,
    pub says: String,
}

impl<T> Rule<T> {
    fn conditions(rules: &[Self]) -> impl Iterator<Item = &Condition> {
        rules.iter().flat_map(|rule| [&rule.when, &rule.cite])
    }
}

/// A misspelt name would otherwise be a condition that never holds.
fn check_names<'c>(
    conditions: impl IntoIterator<Item = &'c Condition>,
    facts: &Facts<'_>,
) -> anyhow::Result<()> {
    match (conditions.into_iter()).find_map(|condition| facts.unknown_in(condition)) {
        Some(name) => bail!("{name} is no signal, mention or fact"),
        None => Ok(()),
    }
}

impl Project {
    pub fn check(&self, facts: &Facts<'_>) -> anyhow::Result<()> {
        let (surface, legs) = (&self.surface, &self.rule_of_two);
        let capabilities = [
            &surface.code_execution,
            &surface.filesystem_write,
            &surface.network_egress,
            &surface.external_credentials,
            &surface.persistent_memory,
            &surface.untrusted_input,
            &surface.third_party_extensions,
            &surface.sub_agents,
            &surface.external_communication,
        ];
        let sentences = [
            &self.headline,
            &self.limitations,
            &legs.untrusted_input,
            &legs.sensitive_data,
            &legs.state_change_or_egress,
        ];
        let conditions = (capabilities.iter())
            .flat_map(|capability| capability.opt_in.iter().chain([&capability.yes]))
            .chain(sentences.iter().flat_map(|rules| Rule::conditions(rules)))
            .chain(Rule::conditions(&self.kind))
            .chain(Rule::conditions(&self.category))
            .chain([&legs.same_session, &self.anchor]);
        check_names(conditions, facts)
    }
}

impl CriterionRules {
    pub fn load(assets: &Assets, id: CriterionId, facts: &Facts<'_>) -> anyhow::Result<Self> {
        let path = format!("offline/{id}.toml");
        let rules: Self = assets.toml(&path)?;
        (rules.check(id, facts)).map_err(|error| error.context(assets.name(&path)))?;
        Ok(rules)
    }

    fn check(&self, id: CriterionId, facts: &Facts<'_>) -> anyhow::Result<()> {
        let conditions = (self
            .default
            .iter()
            .flat_map(|(_, rules)| Rule::conditions(rules)))
        .chain(Rule::conditions(&self.caps))
        .chain(Rule::conditions(&self.opt_in))
        .chain(Rule::conditions(&self.improvements))
        .chain(self.absent.iter().map(|absent| &absent.when));
        check_names(conditions, facts)?;
        let opt_in = (self.opt_in.iter()).flat_map(|rule| rule.then.levels.iter().map(|it| it.1));
        let default = (self.default.iter().flat_map(|(_, rules)| rules)).map(|rule| &rule.then);
        for verdict in default.chain(opt_in) {
            ensure!(
                verdict.shown || verdict.level <= Level::L2,
                "an inferred level is at most L2, and this is {}: {}",
                verdict.level,
                verdict.says
            );
            ensure!(
                !(verdict.shown && verdict.prior),
                "a level is either shown or a prior, and this is both: {}",
                verdict.says
            );
        }
        for CapVerdict { id: cap, .. } in self.caps.iter().map(|rule| &rule.then) {
            ensure!(cap.applies_to(id), "{cap} is no cap of {id}");
        }
        Ok(())
    }
}

impl Search {
    pub fn query(&self) -> anyhow::Result<Query> {
        Query::ours(&self.pattern, true, &[])
            .map_err(|error| anyhow::anyhow!("the search for {}: {error}", self.subject))
    }
}
