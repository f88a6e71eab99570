//! Why a rating cannot simply be carried over.

use serde::Serialize;

use crate::change::Patch;
use crate::redact::redact;
use crate::text::{clipped, one_line, printable};
use crate::verify::Refusal;

const MAX_CHARS: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Cause {
    pub kind: CauseKind,
    /// A clause without its full stop. Any `path:line` in it is of the new code.
    pub sentence: String,
    pub patch: Option<Patch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CauseKind {
    Code,
    Search,
    Lead,
    Rules,
    Refused,
    Unrated,
}

impl Cause {
    pub(super) fn new(kind: CauseKind, sentence: &str, patch: Option<Patch>) -> Self {
        Self {
            kind,
            sentence: printable(&clipped(&one_line(&redact(sentence)), MAX_CHARS)).into_owned(),
            patch,
        }
    }

    /// Code in `file` is not what it was.
    pub(super) fn code(file: &str, patch: Option<Patch>) -> Self {
        let sentence = match &patch {
            Some(Patch {
                file,
                line: Some(line),
                symbol,
                ..
            }) => {
                let what = symbol
                    .as_ref()
                    .map_or("the code".to_owned(), |name| format!("`{name}`"));
                format!("{what} changed at {file}:{line}")
            }
            Some(Patch { file, .. }) => format!("{file} is gone"),
            None => format!("the lines cited in {file} are not as they were"),
        };
        Self::new(CauseKind::Code, &sentence, patch)
    }

    /// The offline rules give other levels than before. They do not say why, so `patch` is a guess.
    pub fn rules(patch: Patch) -> Self {
        let line = patch
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let sentence = format!(
            "the offline rules rate it otherwise after the change, which includes {}{line}",
            patch.file
        );
        Self::new(CauseKind::Rules, &sentence, Some(patch))
    }

    pub(super) fn unrated() -> Self {
        Self::new(CauseKind::Unrated, "the earlier card left it unrated", None)
    }

    pub(super) fn refused(refusal: &Refusal) -> Self {
        let refusal = refusal.to_string();
        let first_line = refusal.lines().next().unwrap_or_default();
        let sentence = format!("the verifier refuses the earlier rating, at {first_line}");
        Self::new(CauseKind::Refused, &sentence, None)
    }

    /// Adds it to a list that does not name it yet. Lines that the list shows are not shown twice.
    pub fn add_to(mut self, causes: &mut Vec<Self>) {
        if causes.iter().any(|known| known.sentence == self.sentence) {
            return;
        }
        self.patch.take_if(|patch| {
            let mut shown = causes.iter().filter_map(|known| known.patch.as_ref());
            shown.any(|known| (&known.file, &known.lines) == (&patch.file, &patch.lines))
        });
        causes.push(self);
    }
}

/// The first cause, and how many more there are.
pub fn in_short(causes: &[Cause]) -> String {
    match causes {
        [] => String::new(),
        [only] => only.sentence.clone(),
        [first, rest @ ..] => format!("{}, and {} more", first.sentence, rest.len()),
    }
}
