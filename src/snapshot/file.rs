//! One text file of a snapshot.

use std::borrow::Cow;
use std::sync::OnceLock;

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
                .get_or_init(|| match crate::redact::redact_file(&self.path, &self.raw) {
                    Cow::Borrowed(_) => None,
                    Cow::Owned(masked) => Some(masked),
                })
                .as_deref()
                .unwrap_or(&self.raw),
        }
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
