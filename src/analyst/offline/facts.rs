//! What holds in a project, and the leads that show it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::{bail, ensure};

use super::condition::Condition;
use super::rules::{Project, Rule};
use crate::survey::{Lead, Survey};

/// The leads behind a condition that holds. There are none where it holds by absence.
pub type Support<'s> = Vec<&'s Lead>;

pub struct Facts<'s> {
    survey: &'s Survey<'s>,
    named: BTreeMap<&'s str, Named<'s>>,
}

enum Named<'s> {
    Mention(bool),
    /// Settled on first use, since that may parse files.
    Fact(&'s Condition, OnceCell<Option<Support<'s>>>),
}

impl<'s> Facts<'s> {
    /// The name of the folder or repository plays no part, so a copy is rated as its original is.
    pub fn settle(
        project: &'s Project,
        survey: &'s Survey<'s>,
        subpath: Option<&str>,
        configuration: Option<&str>,
    ) -> anyhow::Result<Self> {
        let summary = survey.summary();
        let own_words = format!(
            "{} {}\n{}\n{}",
            summary.names.join(" "),
            subpath.unwrap_or_default(),
            summary.description.as_deref().unwrap_or_default(),
            summary.intro
        );
        let mut facts = Self {
            survey,
            named: BTreeMap::new(),
        };
        for (patterns, text) in [
            (&project.mentions, own_words.as_str()),
            (&project.readme, &summary.readme),
            (&project.configuration, configuration.unwrap_or_default()),
        ] {
            for (name, words) in patterns {
                facts.define(name, Named::Mention(words.is_match(text)))?;
            }
        }
        let mut waiting: Vec<_> = project.facts.iter().collect();
        while let Some((stuck, condition)) = waiting.first().copied() {
            let ready = (waiting.iter()).position(|(_, fact)| facts.unknown_in(fact).is_none());
            let Some((name, condition)) = ready.map(|index| waiting.remove(index)) else {
                let missing = facts.unknown_in(condition).unwrap_or_default();
                bail!("the fact {stuck} needs {missing}, which is undefined or depends on itself");
            };
            facts.define(name, Named::Fact(condition, OnceCell::new()))?;
        }
        Ok(facts)
    }

    fn define(&mut self, name: &'s str, meaning: Named<'s>) -> anyhow::Result<()> {
        ensure!(!self.knows(name), "the name {name} is defined twice");
        self.named.insert(name, meaning);
        Ok(())
    }

    fn knows(&self, name: &str) -> bool {
        self.named.contains_key(name) || self.survey.signal_ids().any(|id| id == name)
    }

    pub fn unknown_in<'c>(&self, condition: &'c Condition) -> Option<&'c str> {
        condition.names().into_iter().find(|name| !self.knows(name))
    }

    /// `None` where the condition does not hold.
    pub fn support(&self, condition: &Condition) -> Option<Support<'s>> {
        match condition {
            Condition::Name { name, files } => match self.named.get(name.as_str()) {
                Some(Named::Mention(holds)) => holds.then(Vec::new),
                Some(Named::Fact(fact, settled)) => {
                    settled.get_or_init(|| self.support(fact)).clone()
                }
                None => {
                    let leads: Vec<_> = self.survey.witnesses(name).take(*files).collect();
                    (leads.len() == *files).then(|| leads.into_iter().take(1).collect())
                }
            },
            Condition::Not(inner) => self.support(inner).is_none().then(Vec::new),
            Condition::All(parts) => (parts.iter().map(|part| self.support(part)))
                .collect::<Option<Vec<_>>>()
                .map(|supports| supports.concat()),
            Condition::Any(parts) => parts.iter().find_map(|part| self.support(part)),
        }
    }

    /// Each rule that applies, in order, with the leads that it cites.
    pub fn applying<'r, T>(
        &self,
        rules: &'r [Rule<T>],
    ) -> impl Iterator<Item = (&'r T, Support<'s>)> {
        rules.iter().filter_map(|rule| {
            self.support(&rule.when)?;
            Some((&rule.then, self.support(&rule.cite)?))
        })
    }

    pub fn first<'r, T>(&self, rules: &'r [Rule<T>]) -> Option<(&'r T, Support<'s>)> {
        self.applying(rules).next()
    }
}
