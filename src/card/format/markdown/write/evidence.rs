//! Citations and searches.

use crate::card::format::markdown::escape::{GUARD, Setting, code, prose};
use crate::card::format::scope;
use crate::card::{Citation, Evidence, RecordedSearch};
use crate::snapshot::Subject;

/// It is never empty, so that the text before it cannot pass for evidence.
pub fn list(evidence: &[Evidence], subject: &Subject, setting: Setting) -> String {
    if evidence.is_empty() {
        return "none".to_owned();
    }
    let setting = Setting {
        in_brackets: true,
        ..setting
    };
    let items = evidence.iter().map(|item| match item {
        Evidence::Lines(lines) => citation(lines, subject, setting),
        Evidence::Search(recorded) => search(recorded, setting),
    });
    items.collect::<Vec<_>>().join("; ")
}

fn citation(citation: &Citation, subject: &Subject, setting: Setting) -> String {
    let place = format!("{}:{}", citation.file, citation.lines);
    let is_plain = prose(&place, setting) == place
        && place
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-:@+".contains(c));
    let mut text = match citation.permalink(subject) {
        Some(url) if is_plain => format!("[{place}]({url})"),
        Some(url) => format!("[{}]({url})", code(&place, setting)),
        None => code(&place, setting),
    };
    if let Some(lines) = citation.moved_from {
        text += &format!("<!-- moved from {lines} -->");
    }
    let quote = citation.quote.as_ref().map(|quote| code(quote, setting));
    let note = citation.note.as_ref().map(|note| prose(note, setting));
    match (quote, note) {
        (Some(quote), Some(note)) => format!("{text} ({quote}; {note})"),
        // On its own, a note that begins as code would read back as the quote.
        (None, Some(note)) if note.starts_with(['`', '\\', '&']) => {
            format!("{text} ({GUARD}{note})")
        }
        (Some(only), None) | (None, Some(only)) => format!("{text} ({only})"),
        (None, None) => text,
    }
}

fn search(search: &RecordedSearch, setting: Setting) -> String {
    let redacted = search
        .hits_after_redaction
        .map(|hits| format!(", {hits} with secrets redacted"));
    let note = search
        .note
        .as_ref()
        .map(|note| format!(" ({})", prose(note, setting)));
    format!(
        "searched {} in {} → {} hits{}{}",
        code(&search.command, setting),
        code(&scope::join(&search.scope), setting),
        search.hits,
        redacted.unwrap_or_default(),
        note.unwrap_or_default()
    )
}
