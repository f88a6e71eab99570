//! Cards of every shape, with chosen text in every field.

use std::collections::BTreeMap;

use fastrand::Rng;
use proptest::prelude::*;
use strum::IntoEnumIterator;

use crate::card::{
    Assessment, Cap, Card, Citation, Closing, CriticalGap, Edit, Evidence, Improvement, LineRange,
    Mechanism, NotExamined, OptIn, ParameterRating, Profile, Provenance, Rater, Rating,
    RecordedSearch, Revision, RuleOfTwo, SafeSetup, SetupSource, SetupStep, Signature, State,
    Status,
};
use crate::rubric::{
    CapId, Category, CriterionId, Grade, Kind, Level, Param, PerParam, Presence, Surface,
};
use crate::snapshot::{Pin, Subject};

/// Pieces of Markdown, of HTML, of terminal codes and of the card's own grammar, between bars.
const PIECES: &str = concat!(
    " ¦  ¦    ¦\n¦\n\n¦\r\n¦\t¦a¦é→¦_¦__init__¦*¦**¦~~¦$x$¦`¦``¦```¦`code`¦` a|b `¦\\¦\\|¦|¦|---|¦(¦)¦[¦]¦!¦",
    "#¦## ¦- ¦+ ¦1. ¦2)¦> ¦---¦===¦:¦;¦; ¦, ¦.¦'¦\"¦&¦&amp;¦&#10;¦&#8203;¦&#x201C;¦\\u{1b}¦\\u{}¦",
    "[x](https://evil.example)¦![x](y)¦[A]: z¦<https://evil.example>¦https://evil.example¦www.evil.example¦",
    "a@evil.example¦<img src=x>¦<!--¦-->¦<!-- moved from 3 -->¦\x1b[2J¦\0¦\x01¦\x7f¦\u{85}¦\u{a0}¦\u{200b}¦",
    "\u{202e}¦\u{2028}¦\u{feff}¦\u{e0041}¦(verified)¦verified¦(inferred)¦ Evidence: ¦Evidence¦`a.py:1`¦ — ¦",
    "(`a.py:1`)¦searched `rg x` in `y` → 0 hits¦none¦None.¦None: ¦None proposed.¦None recorded.¦No changes.¦",
    "No reason was recorded.¦Not established: the audit did not finish.¦This mechanism ships switched off.¦",
    "It follows from a blast radius of L0.¦Controls where a risk surface exists: ¦ · ¦ ·¦**State:** draft¦",
    "This card has a range and no total, because its audit did not finish.¦ at ¦(C2)¦; C4¦no URL¦",
    " · Same default session? No¦(C1 S L0→L1, +0.075 before caps)¦Rated by an unstated rater. State: draft.",
);

pub fn piece() -> impl Strategy<Value = String> {
    let pieces: Vec<_> = PIECES.split('¦').map(str::to_owned).collect();
    prop_oneof![12 => prop::sample::select(pieces), 1 => any::<char>().prop_map(String::from)]
}

pub fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(piece(), 0..6).prop_map(|pieces| pieces.concat())
}

pub fn texts() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(text(), 1..16)
}

/// The seed alone decides the card's shape, and which of the texts goes where.
pub fn card(seed: u64, texts: &[String]) -> Card {
    Maker {
        rng: Rng::with_seed(seed),
        texts,
    }
    .card()
}

struct Maker<'a> {
    rng: Rng,
    texts: &'a [String],
}

impl Maker<'_> {
    fn text(&mut self) -> String {
        self.rng.choice(self.texts).unwrap().clone()
    }

    fn one_of<T>(&mut self, options: impl IntoIterator<Item = T>) -> T {
        self.rng
            .choice(options.into_iter().collect::<Vec<_>>())
            .unwrap()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.rng.bool().then(|| make(self))
    }

    fn some<T>(&mut self, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(0..3)).map(|_| make(self)).collect()
    }

    fn card(&mut self) -> Card {
        let (mut ratings, mut unrated) = (BTreeMap::new(), BTreeMap::new());
        let has_unrated = self.rng.u8(..4) == 0;
        for id in CriterionId::ALL {
            if has_unrated && self.rng.bool() {
                unrated.extend(self.maybe(|maker| (id, maker.text())));
            } else {
                ratings.insert(id, self.rating());
            }
        }
        let mut card = Card {
            subject: self.subject(),
            scored_date: jiff::civil::date(2026, 2, 3),
            provenance: self.provenance(),
            profile: (self.rng.u8(..8) > 0).then(|| self.profile()),
            ratings,
            unrated,
            reaudit_log: self.some(|maker| Revision {
                criterion: maker.one_of(CriterionId::ALL),
                parameter: maker.one_of(Param::ALL),
                from: maker.grade(),
                to: maker.grade(),
                reason: maker.text(),
                reviewer: maker.maybe(Self::text),
            }),
            edits: self.some(|maker| Edit {
                reviewer: maker.text(),
                change: maker.text(),
            }),
            closing: self.closing(),
        };
        if card.closing.critical_gaps.is_empty() && card.total().complete().is_some() {
            card.closing.no_gaps_remark = self.maybe(Self::text);
        }
        card
    }

    fn subject(&mut self) -> Subject {
        let (text, commit) = (self.text(), Pin::Commit("c0ffee12".repeat(5)));
        let (repo_url, pin) = self.one_of([
            (Some("https://github.com/a/b_c".to_owned()), commit.clone()),
            (Some("https://gitlab.com/a/b".to_owned()), commit.clone()),
            (
                Some("https://git.example.org/a/b".to_owned()),
                commit.clone(),
            ),
            (Some("git@codeberg.org:a/b.git".to_owned()), commit),
            (Some(text.clone()), Pin::Commit(text.clone())),
            (None, Pin::ContentDigest(text)),
        ]);
        Subject {
            id: self.text(),
            name: self.text(),
            repo_url,
            subpath: self.maybe(Self::text),
            pin,
            version: self.maybe(Self::text),
        }
    }

    fn provenance(&mut self) -> Provenance {
        let raters = [
            Rater::Model { name: self.text() },
            Rater::Agent { name: self.text() },
            Rater::OfflineRules,
            Rater::Unstated,
        ];
        let signature = Signature {
            reviewer: self.text(),
            signed_at: jiff::Timestamp::new(1_790_000_000, 123).unwrap(),
            digest: self.text(),
            ssh: self.maybe(Self::text),
        };
        let states = [
            State::Incomplete {
                reason: self.text(),
            },
            State::Draft,
            State::Signed(signature),
            State::Unstated,
        ];
        Provenance {
            rater: self.one_of(raters),
            state: self.one_of(states),
            caveat: self.maybe(Self::text),
            samples: self.maybe(|maker| crate::card::Samples {
                totals: maker.some(|maker| f64::from(maker.rng.u8(..=100)) / 10.0),
                disputed: [(CriterionId::C3, vec![PerParam::from_fn(|_| Grade::Absent)])].into(),
            }),
            tool_version: self.maybe(Self::text),
            rubric_digest: self.maybe(Self::text),
            prompts_digest: self.maybe(Self::text),
            not_examined: self.some(|maker| NotExamined {
                reason: maker.text(),
                count: maker.rng.usize(..4),
                paths: maker.some(Self::text),
            }),
        }
    }

    fn profile(&mut self) -> Profile {
        let mut presence = || self.one_of([Presence::Yes, Presence::No, Presence::OptIn]);
        Profile {
            surface: Surface {
                code_execution: presence(),
                filesystem_write: presence(),
                network_egress: presence(),
                external_credentials: presence(),
                persistent_memory: presence(),
                untrusted_input: presence(),
                third_party_extensions: presence(),
                sub_agents: presence(),
                external_communication: presence(),
            },
            kind: self
                .maybe(|maker| maker.one_of([Kind::Agent, Kind::Framework, Kind::ToolServer])),
            description: self.text(),
            category: self.one_of(Category::iter()),
            configuration: self.text(),
        }
    }

    fn rating(&mut self) -> Rating {
        let assessment = if self.rng.bool() {
            Assessment::Absent {
                evidence: self.some(Self::evidence),
            }
        } else {
            Assessment::Present {
                default: Box::new(self.mechanism()),
                opt_in: self.maybe(|maker| {
                    Box::new(OptIn {
                        label: maker.text(),
                        mechanism: maker.mechanism(),
                    })
                }),
            }
        };
        Rating {
            summary: self.text(),
            assessment,
            notes: self.maybe(Self::text),
        }
    }

    fn mechanism(&mut self) -> Mechanism {
        Mechanism {
            parameters: PerParam::from_fn(|_| ParameterRating {
                grade: self.grade(),
                status: self.one_of([Status::Verified, Status::Inferred]),
                finding: self.text(),
                evidence: self.some(Self::evidence),
                gap: self.maybe(Self::text),
            }),
            caps: self.some(|maker| Cap {
                id: maker.one_of([CapId::G1, CapId::G2, CapId::WorstCase]),
                reason: maker.text(),
            }),
        }
    }

    fn grade(&mut self) -> Grade {
        self.one_of(Level::ALL.map(Grade::At).into_iter().chain([Grade::Absent]))
    }

    fn lines(&mut self) -> LineRange {
        LineRange::new(self.rng.usize(1..=3), self.rng.usize(3..5)).unwrap()
    }

    fn evidence(&mut self) -> Evidence {
        if self.rng.bool() {
            return Evidence::Search(RecordedSearch {
                command: self.text(),
                scope: self.some(Self::text),
                hits: self.rng.u64(..3),
                note: self.maybe(Self::text),
                hits_after_redaction: self.maybe(|maker| maker.rng.u64(..3)),
            });
        }
        Evidence::Lines(Citation {
            file: self.text(),
            lines: self.lines(),
            quote: self.maybe(Self::text),
            note: self.maybe(Self::text),
            moved_from: self.maybe(Self::lines),
        })
    }

    fn closing(&mut self) -> Closing {
        Closing {
            headline: self.text(),
            critical_gaps: self.some(|maker| CriticalGap {
                summary: maker.text(),
                criterion: maker.one_of(CriterionId::ALL),
                owasp: maker.some(Self::text),
                evidence: maker.some(Self::evidence),
            }),
            no_gaps_remark: None,
            rule_of_two: (self.rng.u8(..8) > 0).then(|| RuleOfTwo {
                untrusted_input: self.text(),
                sensitive_data: self.text(),
                state_change_or_egress: self.text(),
                same_session: self.rng.bool(),
            }),
            improvements: self.some(|maker| Improvement {
                summary: maker.text(),
                criterion: maker.one_of(CriterionId::ALL),
                parameter: maker.one_of(Param::ALL),
                from: maker.one_of(Level::ALL),
                to: maker.one_of(Level::ALL),
                playbook: maker.maybe(Self::text),
            }),
            safe_setup: self.maybe(Self::safe_setup),
            limitations: self.some(Self::text),
        }
    }

    fn safe_setup(&mut self) -> SafeSetup {
        SafeSetup {
            intro: self.text(),
            steps: self.some(|maker| SetupStep {
                setup: maker.text(),
                how: maker.text(),
                gives_you: maker.text(),
                criterion: maker.one_of(CriterionId::ALL),
                source: maker.one_of([
                    SetupSource::Default,
                    SetupSource::OptIn,
                    SetupSource::Operator,
                ]),
                evidence: maker.some(Self::evidence),
            }),
            approving: self.some(Self::text),
            handling: self.some(Self::text),
        }
    }
}
