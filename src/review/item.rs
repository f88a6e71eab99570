//! A card, cut into the parts that a reviewer checks one at a time.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::card::{
    Assessment, Card, Citation, Evidence, Mechanism, ParameterRating, RecordedSearch,
};
use crate::rubric::{CriterionId, Param};
use crate::score::Availability;

/// It displays as its id in addresses and in the review's state, such as `C4-alt-S`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Parameter(CriterionId, Availability, Param),
    /// Its summary, notes and caps; the evidence of SA; or the lack of a rating.
    Criterion(CriterionId),
    Gap(usize),
    Headline,
    RuleOfTwo,
    Improvements,
    Setup,
    Step(usize),
    Profile,
    Limitations,
    Log,
}

/// A piece of prose, under a label that is unique within its item.
pub struct Text<'c> {
    pub label: String,
    slot: Slot<'c>,
}

enum Slot<'c> {
    Required(&'c mut String),
    Optional(&'c mut Option<String>),
}

impl<'c> Text<'c> {
    fn required(label: impl Into<String>, text: &'c mut String) -> Self {
        Self {
            label: label.into(),
            slot: Slot::Required(text),
        }
    }

    fn optional(label: impl Into<String>, text: &'c mut Option<String>) -> Self {
        Self {
            label: label.into(),
            slot: Slot::Optional(text),
        }
    }

    pub fn get(&self) -> &str {
        match &self.slot {
            Slot::Required(text) => text,
            Slot::Optional(text) => text.as_deref().unwrap_or_default(),
        }
    }

    pub fn set(&mut self, new: String) {
        match &mut self.slot {
            Slot::Required(text) => **text = new,
            Slot::Optional(text) => **text = Some(new).filter(|new| !new.is_empty()),
        }
    }
}

impl Item {
    /// In the order of reading: a criterion's levels, its critical gaps, then the summary of them.
    pub fn all(card: &Card) -> Vec<Self> {
        let mut items = Vec::new();
        for criterion in CriterionId::ALL {
            for (availability, _) in card
                .ratings
                .get(&criterion)
                .iter()
                .flat_map(|rating| rating.mechanisms())
            {
                items.extend(
                    Param::ALL.map(|param| Self::Parameter(criterion, availability, param)),
                );
            }
            let gaps = (0..card.closing.critical_gaps.len()).map(Self::Gap);
            items.extend(gaps.filter(|gap| gap.criterion(card) == Some(criterion)));
            items.push(Self::Criterion(criterion));
        }
        items.extend([Self::Headline, Self::RuleOfTwo, Self::Improvements]);
        if let Some(setup) = &card.closing.safe_setup {
            items.push(Self::Setup);
            items.extend((0..setup.steps.len()).map(Self::Step));
        }
        items.extend([Self::Profile, Self::Limitations, Self::Log]);
        items
    }

    pub fn find(card: &Card, id: &str) -> Option<Self> {
        Self::all(card)
            .into_iter()
            .find(|item| item.to_string() == id)
    }

    /// As it stands in a sentence of the log.
    pub fn name(self, card: &Card) -> String {
        match self {
            Self::Parameter(criterion, Availability::Default, param) => {
                format!("{criterion} {param}")
            }
            Self::Parameter(criterion, Availability::OptIn, param) => {
                format!("{criterion} opt-in {param}")
            }
            Self::Criterion(criterion) => criterion.to_string(),
            Self::Gap(_) => match self.criterion(card) {
                Some(criterion) => format!("a critical gap of {criterion}"),
                None => "a critical gap".into(),
            },
            Self::Headline => "the headline".into(),
            Self::RuleOfTwo => "the Rule-of-Two check".into(),
            Self::Improvements => "the improvements".into(),
            Self::Setup => "the safest setup".into(),
            Self::Step(index) => format!("setup step {}", index + 1),
            Self::Profile => "the profile".into(),
            Self::Limitations => "the limitations".into(),
            Self::Log => "the re-audit log".into(),
        }
    }

    pub fn criterion(self, card: &Card) -> Option<CriterionId> {
        match self {
            Self::Parameter(criterion, ..) | Self::Criterion(criterion) => Some(criterion),
            Self::Gap(index) => Some(card.closing.critical_gaps.get(index)?.criterion),
            Self::Step(index) => Some(
                card.closing
                    .safe_setup
                    .as_ref()?
                    .steps
                    .get(index)?
                    .criterion,
            ),
            _ => None,
        }
    }

    pub fn parameter(self, card: &mut Card) -> Option<&mut ParameterRating> {
        match self {
            Self::Parameter(criterion, availability, param) => {
                Some(&mut mechanism(card, criterion, availability)?.parameters[param])
            }
            _ => None,
        }
    }

    /// `None` for an item that cannot have evidence.
    pub fn evidence(self, card: &mut Card) -> Option<&mut Vec<Evidence>> {
        match self {
            Self::Parameter(..) => Some(&mut self.parameter(card)?.evidence),
            Self::Criterion(criterion) => match &mut card.ratings.get_mut(&criterion)?.assessment {
                Assessment::Absent { evidence } => Some(evidence),
                Assessment::Present { .. } => None,
            },
            Self::Gap(index) => Some(&mut card.closing.critical_gaps.get_mut(index)?.evidence),
            Self::Step(index) => Some(
                &mut card
                    .closing
                    .safe_setup
                    .as_mut()?
                    .steps
                    .get_mut(index)?
                    .evidence,
            ),
            _ => None,
        }
    }

    /// All the item's prose. Between them, the items hold all that an analyst wrote on the card.
    pub fn texts(self, card: &mut Card) -> Vec<Text<'_>> {
        self.texts_if_there(card).unwrap_or_default()
    }

    fn texts_if_there(self, card: &mut Card) -> Option<Vec<Text<'_>>> {
        Some(match self {
            Self::Parameter(..) => {
                let ParameterRating {
                    finding,
                    gap,
                    evidence,
                    ..
                } = self.parameter(card)?;
                with_notes(
                    [
                        Text::required("Finding", finding),
                        Text::optional("Gap", gap),
                    ],
                    evidence,
                )
            }
            Self::Criterion(criterion) => criterion_texts(card, criterion)?,
            Self::Gap(index) => {
                let gap = card.closing.critical_gaps.get_mut(index)?;
                with_notes(
                    [Text::required("Summary", &mut gap.summary)],
                    &mut gap.evidence,
                )
            }
            Self::Headline => vec![Text::required("Headline", &mut card.closing.headline)],
            Self::RuleOfTwo => {
                let legs = card.closing.rule_of_two.as_mut()?;
                vec![
                    Text::required("Untrusted input", &mut legs.untrusted_input),
                    Text::required("Sensitive data", &mut legs.sensitive_data),
                    Text::required("State change or egress", &mut legs.state_change_or_egress),
                ]
            }
            Self::Improvements => numbered(
                "Improvement",
                card.closing
                    .improvements
                    .iter_mut()
                    .map(|each| &mut each.summary),
            )
            .collect(),
            Self::Setup => {
                let setup = card.closing.safe_setup.as_mut()?;
                [Text::required("Introduction", &mut setup.intro)]
                    .into_iter()
                    .chain(numbered("Advice on approving", &mut setup.approving))
                    .chain(numbered("Advice on data", &mut setup.handling))
                    .collect()
            }
            Self::Step(index) => {
                let step = card.closing.safe_setup.as_mut()?.steps.get_mut(index)?;
                let own = [
                    Text::required("Setup", &mut step.setup),
                    Text::required("How", &mut step.how),
                    Text::required("What it gives", &mut step.gives_you),
                ];
                with_notes(own, &mut step.evidence)
            }
            Self::Profile => {
                let profile = card.profile.as_mut()?;
                vec![
                    Text::required("Description", &mut profile.description),
                    Text::required("Configuration", &mut profile.configuration),
                ]
            }
            Self::Limitations => numbered("Limitation", &mut card.closing.limitations).collect(),
            Self::Log => numbered(
                "Reason",
                card.reaudit_log.iter_mut().map(|each| &mut each.reason),
            )
            .collect(),
        })
    }
}

pub fn mechanism(
    card: &mut Card,
    criterion: CriterionId,
    availability: Availability,
) -> Option<&mut Mechanism> {
    match (
        &mut card.ratings.get_mut(&criterion)?.assessment,
        availability,
    ) {
        (Assessment::Absent { .. }, _) => None,
        (Assessment::Present { default, .. }, Availability::Default) => Some(default),
        (Assessment::Present { opt_in, .. }, Availability::OptIn) => {
            Some(&mut opt_in.as_mut()?.mechanism)
        }
    }
}

fn criterion_texts(card: &mut Card, criterion: CriterionId) -> Option<Vec<Text<'_>>> {
    let Some(rating) = card.ratings.get_mut(&criterion) else {
        return Some(vec![Text::required(
            "Why it is unrated",
            card.unrated.get_mut(&criterion)?,
        )]);
    };
    let own = [
        Text::required("Summary", &mut rating.summary),
        Text::optional("Notes", &mut rating.notes),
    ];
    Some(match &mut rating.assessment {
        Assessment::Absent { evidence } => with_notes(own, evidence),
        Assessment::Present { default, opt_in } => {
            let mut texts = Vec::from(own);
            texts.extend(cap_reasons("Reason for", default));
            if let Some(opt_in) = opt_in {
                texts.push(Text::required("Opt-in mechanism", &mut opt_in.label));
                texts.extend(cap_reasons("Reason for opt-in", &mut opt_in.mechanism));
            }
            texts
        }
    })
}

fn cap_reasons<'c>(label: &str, mechanism: &'c mut Mechanism) -> impl Iterator<Item = Text<'c>> {
    (mechanism.caps.iter_mut())
        .map(move |cap| Text::required(format!("{label} {}", cap.id), &mut cap.reason))
}

fn numbered<'c>(
    label: &str,
    texts: impl IntoIterator<Item = &'c mut String>,
) -> impl Iterator<Item = Text<'c>> {
    (1..)
        .zip(texts)
        .map(move |(number, text)| Text::required(format!("{label} {number}"), text))
}

fn with_notes<'c>(
    own: impl IntoIterator<Item = Text<'c>>,
    evidence: &'c mut [Evidence],
) -> Vec<Text<'c>> {
    let notes = (1..).zip(evidence).map(|(number, evidence)| {
        let (Evidence::Lines(Citation { note, .. })
        | Evidence::Search(RecordedSearch { note, .. })) = evidence;
        Text::optional(format!("Note on evidence {number}"), note)
    });
    own.into_iter().chain(notes).collect()
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(criterion, Availability::Default, param) => {
                write!(f, "{criterion}-{param}")
            }
            Self::Parameter(criterion, Availability::OptIn, param) => {
                write!(f, "{criterion}-alt-{param}")
            }
            Self::Criterion(criterion) => criterion.fmt(f),
            Self::Gap(index) => write!(f, "gap-{}", index + 1),
            Self::Step(index) => write!(f, "step-{}", index + 1),
            Self::Headline => f.write_str("headline"),
            Self::RuleOfTwo => f.write_str("rule-of-two"),
            Self::Improvements => f.write_str("improvements"),
            Self::Setup => f.write_str("setup"),
            Self::Profile => f.write_str("profile"),
            Self::Limitations => f.write_str("limitations"),
            Self::Log => f.write_str("log"),
        }
    }
}

impl Serialize for Item {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
