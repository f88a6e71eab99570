//! One text file of a snapshot.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::redact::{MASK, redact_file};

/// A parsed document can take a hundred times the memory of its text.
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// Which text of a file is read. Both have the same lines at the same numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// For counts that go on a card and for parsing. None of it may be shown or sent.
    Raw,
    /// With secrets masked: for everything that a model or a person sees.
    Redacted,
}

pub struct SourceFile {
    path: String,
    raw: String,
    /// Made on first use, and `None` inside where the file holds no secret.
    redacted: OnceLock<Option<String>>,
}

impl SourceFile {
    pub fn new(path: String, raw: String) -> Self {
        Self {
            path,
            raw,
            redacted: OnceLock::new(),
        }
    }

    /// From the repository's root, with `/` between its parts.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self, view: View) -> &str {
        match view {
            View::Raw => &self.raw,
            View::Redacted => self
                .redacted
                .get_or_init(|| match redact_file(&self.path, &self.raw) {
                    Cow::Borrowed(_) => None,
                    Cow::Owned(masked) => Some(masked),
                })
                .as_deref()
                .unwrap_or(&self.raw),
        }
    }

    /// The text, if it is small enough to parse whole as JSON or TOML.
    pub fn as_document(&self, view: View) -> Option<&str> {
        (self.raw.len() <= MAX_DOCUMENT_BYTES).then(|| self.text(view))
    }

    /// The text as a search sees it, at the same offsets. Our masks are none of the file's words, so
    /// a search for `redact` must not find them.
    pub fn searched_text(&self, view: View) -> Cow<'_, str> {
        let text = self.text(view);
        if std::ptr::eq(text, self.raw.as_str()) {
            return Cow::Borrowed(text);
        }
        let blank = "\x1a".repeat(MASK.len());
        let lines = text
            .split_inclusive('\n')
            .zip(self.raw.split_inclusive('\n'));
        let blanked = lines.map(|(line, raw)| match line == raw {
            true => Cow::Borrowed(line),
            false => Cow::Owned(line.replace(MASK, &blank)),
        });
        Cow::Owned(blanked.collect())
    }

    pub fn line_count(&self) -> usize {
        let is_open = !self.raw.is_empty() && !self.raw.ends_with('\n');
        memchr::memchr_iter(b'\n', self.raw.as_bytes()).count() + usize::from(is_open)
    }

    /// Lines `first` to `last` with their numbers, counted from 1, as far as the file has them.
    pub fn lines(
        &self,
        view: View,
        first: usize,
        last: usize,
    ) -> impl Iterator<Item = (usize, &str)> {
        (1..)
            .zip(self.text(view).lines())
            .take(last)
            .skip(first.saturating_sub(1))
    }
}

/// Leaves the text out, so that no log can hold a secret.
impl std::fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SourceFile")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
