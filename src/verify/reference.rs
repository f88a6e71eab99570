//! How a sentence names lines of a file: `path:7` or `path:7-9,12`.

use std::sync::LazyLock;

use regex::Regex;

/// A word before a colon and numbers. It may as well be a `host:port`.
pub struct Reference<'t> {
    pub word: &'t str,
    /// The offset of the colon.
    pub colon: usize,
    pub ranges: &'t str,
}

/// In order, and never overlapping.
pub fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    static REFERENCE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let range = "[0-9]+(?:[-–][0-9]+)?";
        Regex::new(&format!(
            "[A-Za-z0-9_@+./-]*[A-Za-z0-9_]:{range}(?:,{range})*"
        ))
        .ok()
    });
    (REFERENCE.iter().flat_map(|regex| regex.find_iter(text))).filter_map(|found| {
        let (word, ranges) = found.as_str().split_once(':')?;
        Some(Reference {
            word,
            colon: found.start() + word.len(),
            ranges,
        })
    })
}

impl<'t> Reference<'t> {
    pub fn end(&self) -> usize {
        self.colon + 1 + self.ranges.len()
    }

    /// The longest of the paths that stands whole in `before`, the text up to the colon. A path
    /// can hold spaces and brackets, which end a word.
    pub fn whole_path<'p>(
        &self,
        before: &str,
        paths: impl Iterator<Item = &'p str>,
    ) -> Option<&'p str> {
        (paths.filter(|path| path.len() >= self.word.len() && before.ends_with(path)))
            .max_by_key(|path| path.len())
    }

    /// The word as the end of a path.
    pub fn ending(&self) -> &'t str {
        (self.word.trim_start_matches(".../"))
            .trim_start_matches("./")
            .trim_start_matches('/')
    }

    /// Whether it has no dot or slash, as few paths do.
    pub fn is_bare_word(&self) -> bool {
        !self.word.contains(['/', '.'])
    }
}
