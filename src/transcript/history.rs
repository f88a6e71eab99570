//! Reading a transcript, and what its events add up to.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::Value;

use super::record::{FORMAT, VERSION};
use super::{Claim, Event, Header, Turn};
use crate::budget::{Charge, Spend};
use crate::endpoint::Reply;
use crate::{decode, store};

const MAX_MEGABYTES: u64 = 512;

pub struct Stored {
    pub header: Header,
    pub events: Vec<Event>,
    /// The file's length without a last line that was cut short.
    pub(super) whole_bytes: u64,
}

/// The transcript at `path`, if there is one.
pub fn read(path: &Path) -> anyhow::Result<Option<Stored>> {
    let Some(bytes) = store::read_if_there(path, MAX_MEGABYTES)? else {
        return Ok(None);
    };
    parse(&bytes)
        .map(Some)
        .with_context(|| format!("cannot use {}", path.display()))
}

pub fn parse(bytes: &[u8]) -> anyhow::Result<Stored> {
    const WAY_OUT: &str = "restore the file, or move it away to start the audit afresh";
    let whole = memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
    let text = &bytes[..whole];
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut lines = (1..)
        .zip(text.split(|byte| *byte == b'\n'))
        .filter(|(_, line)| !line.trim_ascii().is_empty());
    for (number, line) in lines.clone() {
        decode::check_parts(line).with_context(|| format!("line {number} is damaged"))?;
    }

    let first: Value = lines
        .next()
        .and_then(|(_, line)| serde_json::from_slice(line).ok())
        .unwrap_or_default();
    match (first["format"].as_str(), first["version"].as_u64()) {
        (Some(FORMAT), Some(VERSION)) => {}
        (Some(FORMAT), Some(newer)) if newer > VERSION => {
            bail!(
                "it has format version {newer}, and this depthscore reads up to {VERSION}; upgrade depthscore"
            )
        }
        _ => bail!("it does not start like a depthscore transcript; {WAY_OUT}"),
    }
    let header = Header::deserialize(&first["audit"])
        .with_context(|| format!("line 1 is damaged; {WAY_OUT}"))?;
    let events = lines
        .map(|(number, line)| {
            serde_json::from_slice(line)
                .with_context(|| format!("line {number} is damaged; {WAY_OUT}"))
        })
        .collect::<anyhow::Result<_>>()?;
    Ok(Stored {
        header,
        events,
        whole_bytes: whole as u64,
    })
}

impl Stored {
    pub fn history(&self) -> History {
        let mut history = History::default();
        self.events.iter().for_each(|event| history.learn(event));
        history
    }
}

#[derive(Default)]
pub struct History {
    last_request: u64,
    sent: HashSet<Turn>,
    replies: HashMap<Turn, Reply>,
    /// What was reserved for each request that has no answer and may have been billed.
    unanswered: HashMap<u64, Charge>,
    answered: Spend,
    given_up: HashSet<String>,
    claims: Vec<Claim>,
    published: HashSet<String>,
    complete: bool,
    refusals: u64,
    running_time: Duration,
}

impl History {
    pub(super) fn learn(&mut self, event: &Event) {
        match event {
            Event::Sent {
                request,
                at,
                reserved,
                ..
            } => {
                self.last_request = self.last_request.max(*request);
                self.sent.insert(at.clone());
                self.unanswered.insert(*request, *reserved);
            }
            Event::Replied {
                request,
                at,
                charged,
                reply,
            } => {
                self.unanswered.remove(request);
                self.answered.requests += 1;
                self.answered.usage += reply.usage;
                self.answered.charged += *charged;
                self.replies.insert(at.clone(), reply.clone());
            }
            Event::Failed {
                request,
                may_have_been_billed,
                ..
            } => {
                if !may_have_been_billed {
                    self.unanswered.remove(request);
                }
            }
            Event::Claimed(claim) => self.claims.push(claim.clone()),
            Event::GaveUp { conversation, .. } => {
                self.given_up.insert(conversation.clone());
            }
            Event::Published {
                complete,
                refusals,
                milliseconds,
                digests,
            } => {
                self.refusals = *refusals;
                self.running_time = self
                    .running_time
                    .saturating_add(Duration::from_millis(*milliseconds));
                self.complete = *complete;
                self.published.extend(digests.iter().cloned());
            }
        }
    }

    pub(super) fn next_request(&self) -> u64 {
        self.last_request.saturating_add(1)
    }

    pub(super) fn was_sent(&self, at: &Turn) -> bool {
        self.sent.contains(at)
    }

    pub fn reply(&self, at: &Turn) -> Option<Reply> {
        self.replies.get(at).cloned()
    }

    /// Whether the server seemed to read only part of any request.
    pub fn has_dropped_input(&self) -> bool {
        self.replies.values().any(|reply| reply.input_was_dropped)
    }

    /// What an outside agent has handed in, in order.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// The name of the first attempt at a topic that has not been given up.
    pub fn conversation_on(&self, topic: &str) -> String {
        let mut name = topic.to_owned();
        for attempt in 2.. {
            if !self.given_up.contains(&name) {
                break;
            }
            name = format!("{topic}#{attempt}");
        }
        name
    }

    pub fn spend(&self) -> Spend {
        let mut spend = Spend {
            lost_requests: self.unanswered.len() as u64,
            ..self.answered
        };
        self.unanswered
            .values()
            .for_each(|reserved| spend.charged += *reserved);
        spend
    }

    pub fn is_empty(&self) -> bool {
        self.sent.is_empty() && self.claims.is_empty() && self.published.is_empty()
    }

    pub fn refusals(&self) -> u64 {
        self.refusals
    }

    /// Of the runs that got as far as writing a card.
    pub fn running_time(&self) -> Duration {
        self.running_time
    }

    pub fn has_published(&self, digest: &str) -> bool {
        self.published.contains(digest)
    }

    /// Whether the last card that the audit wrote was complete.
    pub fn is_complete(&self) -> bool {
        self.complete
    }
}
