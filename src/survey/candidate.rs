//! The files that are surveyed, and what their paths say of them.

use std::sync::OnceLock;

use super::examine::Examined;
use super::prefilter::{MatcherId, Sites};
use super::signal::{Settings, Signal};
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{Content, Role};

const PREFERRED_PATH: i32 = 6;
const UPKEEP: i32 = -40;

/// A shipped file of source or configuration.
pub struct Candidate<'s> {
    pub source: &'s SourceFile,
    /// Its path from the rated folder.
    pub relative: &'s str,
    pub content: Content,
    pub is_upkeep: bool,
    pub is_front_end: bool,
    pub points: i32,
    pub sites: Sites,
    /// Set only if the whole file had to be parsed.
    pub examined: OnceLock<Examined>,
}

impl Candidate<'_> {
    /// How likely this file is to hold a good example of the signal, in the points of `[[rank]]`.
    pub fn points_for(&self, signal: &Signal) -> i32 {
        let is_preferred = (signal.prefer.as_ref()).is_some_and(|it| it.is_match(self.relative));
        self.points + i32::from(is_preferred) * PREFERRED_PATH + i32::from(self.is_upkeep) * UPKEEP
    }

    /// Those of one signal's matchers.
    pub fn sites_of(&self, signal: usize) -> impl Iterator<Item = (&MatcherId, &Vec<usize>)> {
        self.sites.range((signal, 0)..(signal + 1, 0))
    }

    pub fn is_unparsed_code(&self) -> bool {
        match self.content {
            Content::OtherCode("Script" | "Shell" | "PowerShell" | "Batch" | "SQL") => {
                !self.is_upkeep
            }
            Content::OtherCode(_) => true,
            _ => self.examined.get().is_some_and(|file| file.parse_failed),
        }
    }
}

pub fn candidates<'s>(snapshot: &'s Snapshot, settings: &Settings) -> Vec<Candidate<'s>> {
    let mut files: Vec<_> = (snapshot.rated_files())
        .filter_map(|source| {
            let relative = snapshot.relative(source.path());
            let content = match Content::of(source.path()) {
                Content::Unknown if source.text(View::Raw).starts_with("#!") => {
                    Content::OtherCode("Script")
                }
                content => content,
            };
            let is_surveyed = (content.is_code() || content == Content::Config)
                && !settings.skip.is_match(relative)
                && Role::in_snapshot(snapshot, source.path()) == Role::Shipped;
            is_surveyed.then(|| Candidate {
                source,
                relative,
                content,
                is_upkeep: settings.upkeep.is_match(relative),
                is_front_end: settings.front_end.is_match(relative),
                points: (settings.rank.iter())
                    .filter(|rank| rank.path.is_match(relative))
                    .map(|rank| i32::from(rank.points))
                    .sum(),
                sites: Sites::new(),
                examined: OnceLock::new(),
            })
        })
        .collect();
    let code_bytes = |is_upkeep| -> usize {
        (files.iter())
            .filter(|file| file.content.is_code() && file.is_upkeep == is_upkeep)
            .map(|file| file.source.text(View::Raw).len())
            .sum()
    };
    // Some projects keep the product itself in `scripts/`.
    if code_bytes(true) > 2 * code_bytes(false) {
        files.iter_mut().for_each(|file| file.is_upkeep = false);
    }
    files
}
