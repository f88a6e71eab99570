//! Whether a report reads the audited source again, to show the cited lines.

use std::path::Path;

use super::output;
use crate::card::{JSON_FILE, MARKDOWN_FILE};
use crate::snapshot::Snapshot;
use crate::{audit, transcript};

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Do not read the audited source again: show only what a card itself quotes
    #[arg(long)]
    no_source: bool,
}

impl SourceArgs {
    /// Only an audit's own folder says where its source is. A card never has anything fetched.
    pub fn beside(&self, card: &Path) -> Option<Snapshot> {
        let is_audits_file = card.ends_with(JSON_FILE) || card.ends_with(MARKDOWN_FILE);
        let folder = if is_audits_file { card.parent()? } else { card };
        if self.no_source || !folder.join(transcript::FILE).is_file() {
            return None;
        }
        let warn = |error| {
            output::warning(&format!(
                "{}: the source cannot be had, so only the card's quotes are used: {error:#}",
                card.display()
            ));
        };
        audit::source_of(folder).map_err(warn).ok()
    }
}
