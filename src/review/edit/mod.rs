//! What a reviewer can do to a card. It is pure: a card goes in, and a verified one comes out.
//!
//! The log says what kind of change was made and where, and never repeats the card's words or
//! paths. So nothing lingers there when it is later reworded, dropped or made private.

mod evidence;
mod rating;

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Refusal;
use super::item::Item;
use super::private::{self, Detail, Move};
use crate::card::{self, Assessment, Cap, Card, Evidence, Revision, RuleOfTwo, State};
use crate::claim::RatingClaim;
use crate::rubric::{CriterionId, Grade, Kind};
use crate::score::Availability;
use crate::sign::Reviewer;
use crate::snapshot::Snapshot;
use crate::text::one_line;
use crate::verify::Verifier;
use evidence::NewEvidence;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    Level {
        item: String,
        level: Grade,
        inferred: bool,
        reason: String,
        finding: String,
        gap: String,
    },
    /// New texts by their labels. An empty one removes what can be removed.
    Reword {
        item: String,
        texts: BTreeMap<String, String>,
    },
    AddEvidence {
        item: String,
        evidence: NewEvidence,
    },
    DropEvidence {
        item: String,
        index: usize,
    },
    Caps {
        criterion: CriterionId,
        opt_in: bool,
        caps: Vec<Cap>,
    },
    /// A whole rating, for a criterion that has none or in place of the one that it has.
    Rate {
        criterion: CriterionId,
        claim: Box<RatingClaim>,
        reason: String,
    },
    RuleOfTwo {
        check: RuleOfTwo,
    },
    AddLimitation {
        text: String,
    },
    /// A critical gap, a step of the setup, the whole setup, or an opt-in mechanism.
    Remove {
        item: String,
    },
    PrivateText {
        item: String,
        label: String,
        detail: String,
        neutral: String,
    },
    PrivateCitation {
        item: String,
        index: usize,
    },
    /// Declares an audit that stopped early to be whole, once it has every part.
    Complete,
    /// Takes the signature off.
    Reopen,
}

pub struct Edited {
    pub card: Card,
    /// What was done, as the log has it.
    pub summary: String,
    pub notices: Vec<String>,
    pub moved: Option<Move>,
}

struct Editor<'a> {
    snapshot: &'a Snapshot,
    verifier: Verifier<'a>,
    reviewer: &'a Reviewer,
    card: Card,
    done: Vec<String>,
    moved: Option<Move>,
}

/// `private` holds the details that have left the card, which no edit may bring back.
pub fn apply(
    before: &Card,
    edit: Edit,
    reviewer: &Reviewer,
    snapshot: &Snapshot,
    private: &[Detail],
) -> Result<Edited, Refusal> {
    if before.signature().is_some() && !matches!(edit, Edit::Reopen) {
        return Err(Refusal::because(
            "The card is signed. Reopen it to change it.",
        ));
    }
    let kind = (before.profile.as_ref().and_then(|profile| profile.kind)).unwrap_or(Kind::Agent);
    let mut editor = Editor {
        snapshot,
        verifier: Verifier::new(snapshot, kind),
        reviewer,
        card: before.clone(),
        done: Vec::new(),
        moved: None,
    };
    editor.make(edit)?;
    let revised = editor
        .verifier
        .revise(before, editor.card)
        .map_err(Refusal::Rules)?;
    editor.card = revised.card;
    for revision in revised.lowered {
        editor.log_level(revision);
    }
    editor.settle_state(before);
    let Editor {
        card, done, moved, ..
    } = editor;
    let unlogged = Card {
        edits: before.edits.clone(),
        ..card.clone()
    };
    if unlogged == *before {
        return Err(Refusal::because("That changes nothing on the card."));
    }
    // A detail that an editor or a new audit has put back must not block the edits that remove it.
    let gone = private
        .iter()
        .filter(|detail| detail.check_absent(before).is_ok());
    for detail in gone.chain(moved.as_ref().map(|moved| &moved.detail)) {
        detail.check_absent(&card)?;
    }
    Ok(Edited {
        card,
        summary: done.join(" "),
        notices: revised.notices,
        moved,
    })
}

/// The parts without which a card is not whole.
pub fn lacking(card: &Card) -> Vec<String> {
    let unrated = (CriterionId::ALL.iter()).filter(|id| !card.ratings.contains_key(id));
    let others = [
        (card.profile.is_none(), "the profile"),
        (card.closing.headline.is_empty(), "the headline"),
        (card.closing.rule_of_two.is_none(), "the Rule-of-Two check"),
    ];
    let others = others
        .into_iter()
        .filter(|(lacks, _)| *lacks)
        .map(|(_, part)| part.to_owned());
    unrated.map(CriterionId::to_string).chain(others).collect()
}

impl Editor<'_> {
    fn make(&mut self, edit: Edit) -> Result<(), Refusal> {
        match edit {
            Edit::Level {
                item,
                level,
                inferred,
                reason,
                finding,
                gap,
            } => {
                let item = self.item(&item)?;
                self.reword(
                    item,
                    &[("Finding".into(), finding), ("Gap".into(), gap)].into(),
                )?;
                self.set_level(item, level, inferred, &reason)?;
            }
            Edit::Reword { item, texts } => self.reword(self.item(&item)?, &texts)?,
            Edit::AddEvidence { item, evidence } => {
                let (item, evidence) = (self.item(&item)?, self.evidence(evidence)?);
                self.evidence_of(item)?.push(evidence);
                self.log_about("Added evidence to", item);
            }
            Edit::DropEvidence { item, index } => {
                let item = self.item(&item)?;
                self.take_evidence(item, index)?;
                self.log_about("Dropped evidence from", item);
            }
            Edit::Caps {
                criterion,
                opt_in,
                caps,
            } => self.set_caps(criterion, opt_in, caps)?,
            Edit::Rate {
                criterion,
                claim,
                reason,
            } => self.rate(criterion, &claim, &reason)?,
            Edit::RuleOfTwo { check } => {
                self.card.closing.rule_of_two = Some(check);
                self.log_about("Rewrote", Item::RuleOfTwo);
            }
            Edit::AddLimitation { text } => {
                self.card.closing.limitations.push(text);
                self.log("Added a limitation.".into());
            }
            Edit::Remove { item } => self.remove(self.item(&item)?)?,
            Edit::PrivateText {
                item,
                label,
                detail,
                neutral,
            } => {
                let item = self.item(&item)?;
                let moved = private::move_text(&mut self.card, item, &label, &detail, &neutral)?;
                self.log_move(moved);
            }
            Edit::PrivateCitation { item, index } => {
                let item = self.item(&item)?;
                let Evidence::Lines(citation) = self.take_evidence(item, index)? else {
                    return Err(Refusal::because("A search names no line. Drop it instead."));
                };
                let moved = private::move_citation(&mut self.card, item, &citation);
                self.log_move(moved);
            }
            Edit::Complete => match lacking(&self.card).as_slice() {
                [] => self.complete(),
                parts => return Err(Refusal::because(still_lacks(parts))),
            },
            Edit::Reopen => {
                let earlier = self.card.signature().ok_or(Refusal::Missing("signature"))?;
                self.log(format!(
                    "Reopened the card that {} had signed.",
                    earlier.reviewer
                ));
                self.card.provenance.state = State::Draft;
            }
        }
        Ok(())
    }

    fn item(&self, id: &str) -> Result<Item, Refusal> {
        Item::find(&self.card, id).ok_or(Refusal::Missing("such part of the card"))
    }

    fn reword(&mut self, item: Item, new: &BTreeMap<String, String>) -> Result<(), Refusal> {
        if item == Item::Log {
            return Err(Refusal::because(
                "The log cannot be reworded, though a detail in it can be made private.",
            ));
        }
        let mut texts = item.texts(&mut self.card);
        let mut changed = Vec::new();
        for (label, wording) in new {
            let text = (texts.iter_mut().find(|text| text.label == *label))
                .ok_or(Refusal::Missing("such text"))?;
            if one_line(wording) != text.get() {
                text.set(wording.trim().to_owned());
                changed.push(label.as_str());
            }
        }
        let is_alone = texts.len() == 1;
        self.card
            .closing
            .improvements
            .retain(|each| !each.summary.is_empty());
        if !changed.is_empty() {
            let which = if is_alone {
                String::new()
            } else {
                format!(" ({})", changed.join(", "))
            };
            self.log(format!("Reworded {}{which}.", item.name(&self.card)));
        }
        Ok(())
    }

    fn remove(&mut self, item: Item) -> Result<(), Refusal> {
        let mut name = item.name(&self.card);
        let closing = &mut self.card.closing;
        match (item, &mut closing.safe_setup) {
            (Item::Gap(index), _) => drop(closing.critical_gaps.remove(index)),
            (Item::Step(index), Some(setup)) => drop(setup.steps.remove(index)),
            (Item::Setup, setup) => *setup = None,
            (Item::Parameter(criterion, Availability::OptIn, _), _) => {
                if let Some(Assessment::Present { opt_in, .. }) = self
                    .card
                    .ratings
                    .get_mut(&criterion)
                    .map(|rating| &mut rating.assessment)
                {
                    *opt_in = None;
                }
                name = format!("the opt-in mechanism of {criterion}");
            }
            _ => {
                return Err(Refusal::because(
                    "Every card has this part, so it cannot be removed.",
                ));
            }
        }
        self.log(format!("Removed {name}."));
        Ok(())
    }

    /// An incomplete card becomes a draft with the edit that supplies its last missing part. One
    /// that lacked nothing, because only its second pass was cut short, takes [`Edit::Complete`].
    fn settle_state(&mut self, before: &Card) {
        let parts = lacking(&self.card);
        if matches!(self.card.provenance.state, State::Incomplete { .. })
            && parts != lacking(before)
        {
            if parts.is_empty() {
                self.complete();
            } else {
                self.card.provenance.state = State::Incomplete {
                    reason: still_lacks(&parts),
                };
            }
        }
    }

    fn complete(&mut self) {
        self.card.provenance.state = State::Draft;
        self.log("Completed the card, which the audit had left incomplete.".into());
    }

    fn log(&mut self, change: String) {
        self.done.push(change.clone());
        let entry = card::Edit {
            reviewer: self.reviewer.to_string(),
            change,
        };
        if self.moved.is_some() {
            // Among its neighbours, the entry would hint at where on the card the detail stood.
            self.card.edits.insert(0, entry);
        } else if self.card.edits.last() != Some(&entry) {
            self.card.edits.push(entry);
        }
    }

    fn log_about(&mut self, action: &str, item: Item) {
        self.log(format!("{action} {}.", item.name(&self.card)));
    }

    fn log_move(&mut self, moved: Move) {
        self.moved = Some(moved);
        self.log("Moved a detail to the private notes.".into());
    }

    fn log_level(&mut self, revision: Revision) {
        let Revision {
            criterion,
            parameter,
            from,
            to,
            ..
        } = &revision;
        self.done
            .push(format!("{criterion} {parameter}: {from} → {to}."));
        self.card.reaudit_log.push(Revision {
            reviewer: Some(self.reviewer.to_string()),
            ..revision
        });
    }
}

fn still_lacks(parts: &[String]) -> String {
    format!("The card still lacks {}.", parts.join(", "))
}
