//! Adding and dropping evidence.

use serde::Deserialize;

use super::Editor;
use crate::card::{Citation, Evidence, LineRange, RecordedSearch};
use crate::redact::redact;
use crate::review::item::Item;
use crate::review::{Refusal, source};
use crate::snapshot::{Snapshot, View};

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum NewEvidence {
    Lines {
        file: String,
        lines: LineRange,
        note: Option<String>,
    },
    Search {
        search: String,
        note: Option<String>,
    },
}

impl Editor<'_> {
    /// The verifier picks the quote from the lines: the longest that is code.
    pub(super) fn evidence(&self, new: NewEvidence) -> Result<Evidence, Refusal> {
        Ok(match new {
            NewEvidence::Lines { file, lines, note } => {
                let quote = Some(selected(self.snapshot, &file, lines)?);
                Evidence::Lines(Citation {
                    file,
                    lines,
                    quote,
                    note,
                    moved_from: None,
                })
            }
            NewEvidence::Search { search, note } => {
                if redact(&search) != search {
                    return Err(Refusal::because(
                        "The search holds what looks like a secret. Search for its name.",
                    ));
                }
                Evidence::Search(RecordedSearch {
                    note,
                    ..source::run(self.snapshot, &search)?.0
                })
            }
        })
    }

    pub(super) fn evidence_of(&mut self, item: Item) -> Result<&mut Vec<Evidence>, Refusal> {
        (item.evidence(&mut self.card))
            .ok_or_else(|| Refusal::because("This part of the card takes no evidence."))
    }

    pub(super) fn take_evidence(&mut self, item: Item, index: usize) -> Result<Evidence, Refusal> {
        let evidence = self.evidence_of(item)?;
        (index < evidence.len())
            .then(|| evidence.remove(index))
            .ok_or(Refusal::Missing("such evidence"))
    }
}

fn selected(snapshot: &Snapshot, path: &str, lines: LineRange) -> Result<String, Refusal> {
    let file = snapshot.file(path).ok_or(Refusal::Missing("such file"))?;
    let lines: Vec<_> = file
        .lines(View::Redacted, lines.first(), lines.last())
        .map(|(_, line)| line)
        .collect();
    Ok(lines.join("\n"))
}
