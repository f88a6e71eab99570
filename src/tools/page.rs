//! The text that a tool returns.
//!
//! A line of a file is always shown after its number, and a name is quoted unless it is plain, so
//! nothing from the repository can pass for a heading or a note of ours.

use std::borrow::Cow;

use crate::redact::redact;
use crate::text::{clipped, is_deceptive, printable};

/// Bytes that a listing may fill: about 1,300 tokens.
pub const USUAL_BYTES: usize = 4_800;
/// No result is longer.
pub const MAX_BYTES: usize = 12_000;

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.0 += &printable(line.as_ref());
        self.0.push('\n');
    }

    /// A remark of ours.
    pub fn note(&mut self, note: impl AsRef<str>) {
        self.line(format!("[{}]", note.as_ref()));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Writes entries from `offset` on while there is room, each under its heading, and says how
    /// to get the rest.
    pub fn list(&mut self, entries: &[Entry], offset: usize, noun: &str) {
        let mut heading = None;
        let mut next = offset;
        for entry in entries.iter().skip(offset) {
            if next > offset && self.len() + entry.text.len() > USUAL_BYTES {
                break;
            }
            if entry.heading.is_some() && entry.heading != heading {
                heading.clone_from(&entry.heading);
                self.line(heading.as_deref().unwrap_or_default());
            }
            self.line(&entry.text);
            next += 1;
        }
        self.note_rest(offset, next, entries.len(), noun);
    }

    pub fn note_rest(&mut self, offset: usize, next: usize, total: usize, noun: &str) {
        if offset >= total && offset > 0 {
            self.note(format!(
                "offset={offset} is past the end: the number of {noun} is {total}."
            ));
        } else if next < total {
            self.note(format!("Cut: {} of {total} {noun} remain. Narrow the call, or repeat it with offset={next}.", total - next));
        }
    }

    pub fn finish(mut self) -> String {
        const CUT: &str = "\n[Cut at the size limit. Ask for less.]";
        if self.0.len() > MAX_BYTES {
            self.0
                .truncate(self.0.floor_char_boundary(MAX_BYTES - CUT.len()));
            self.0.truncate(self.0.rfind('\n').unwrap_or(self.0.len()));
            self.0 += CUT;
        }
        self.0.truncate(self.0.trim_end().len());
        self.0
    }
}

pub struct Entry {
    pub heading: Option<String>,
    pub text: String,
}

/// A path, or a part of one, in quotes if it holds anything that our own framing uses.
pub fn shown_path(path: &str) -> String {
    let masked = redact(path);
    let path = clipped(&masked, 300);
    if path.starts_with(['[', '#'])
        || path.contains(|c: char| {
            c.is_whitespace() || is_deceptive(c) || matches!(c, '"' | ',' | ':')
        })
    {
        format!("\"{}\"", printable(&path.replace('"', "\\\"")))
    } else {
        path.into_owned()
    }
}

/// An argument, as an error may repeat it.
pub fn echo(argument: &str) -> String {
    printable(&clipped(&redact(argument), 160)).into_owned()
}

/// At most `width` bytes of a line, round the byte at `focus`.
pub fn window(line: &str, focus: usize, width: usize) -> Cow<'_, str> {
    if line.len() <= width {
        return Cow::Borrowed(line);
    }
    let start = if focus < width * 2 / 3 {
        0
    } else {
        (focus - width / 3).min(line.len() - width)
    };
    let (start, end) = (
        line.floor_char_boundary(start),
        line.floor_char_boundary(start + width),
    );
    let mark = |is_cut| if is_cut { "…" } else { "" };
    Cow::Owned(format!(
        "{}{}{}",
        mark(start > 0),
        line.get(start..end).unwrap_or_default(),
        mark(end < line.len())
    ))
}

/// The items with commas between, as many as fit into `room` bytes, and then how many did not.
pub fn joined(items: impl IntoIterator<Item = String>, room: usize) -> String {
    let mut items = items.into_iter();
    let mut text = items.next().unwrap_or_default();
    while let Some(item) = items.next() {
        if text.len() + item.len() > room {
            return format!("{text}, +{} more", items.count() + 1);
        }
        text = format!("{text}, {item}");
    }
    text
}
