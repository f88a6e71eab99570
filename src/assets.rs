//! A set of text files that is built into the binary, or read from a folder that replaces it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use include_dir::{Dir, DirEntry};
use serde::de::DeserializeOwned;

use crate::text;

/// Far above any real set, so that naming a home directory by mistake ends in an error.
const MAX_BYTES: u64 = 16 << 20;

/// Text files by their relative path, with `/` between folders and `\n` between lines.
#[derive(Debug, Clone)]
pub struct Assets {
    /// `None` for the built-in set.
    folder: Option<PathBuf>,
    files: BTreeMap<String, String>,
}

impl Assets {
    pub fn built_in(dir: &Dir<'_>) -> Self {
        let mut files = BTreeMap::new();
        let mut pending: Vec<_> = dir.entries().iter().collect();
        while let Some(entry) = pending.pop() {
            match entry {
                _ if is_clutter(entry.path()) => {}
                DirEntry::Dir(folder) => pending.extend(folder.entries()),
                DirEntry::File(file) => {
                    files.extend(decode(file.contents()).map(|text| (key(file.path()), text)));
                }
            }
        }
        Self {
            folder: None,
            files,
        }
    }

    pub fn load(folder: &Path) -> anyhow::Result<Self> {
        let shown = folder.display();
        let metadata =
            fs::metadata(folder).with_context(|| format!("cannot open the folder {shown}"))?;
        ensure!(
            metadata.is_dir(),
            "{shown} is a file; name the folder that holds it"
        );
        let walk = ignore::WalkBuilder::new(folder)
            .standard_filters(false)
            .follow_links(true)
            .filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.path()))
            .sort_by_file_name(Ord::cmp)
            .build();
        let mut files = BTreeMap::new();
        let mut room = MAX_BYTES;
        for entry in walk {
            let entry = match entry {
                Ok(entry) => entry,
                // Emacs marks an open file with a hidden link to nowhere.
                Err(ignore::Error::WithPath { path, .. }) if is_clutter(&path) => continue,
                Err(error) => return Err(anyhow!("cannot read the folder {shown}: {error}")),
            };
            if !entry.file_type().is_some_and(|kind| kind.is_file()) {
                continue;
            }
            let path = entry.path();
            let mut bytes = Vec::new();
            File::open(path)
                .and_then(|file| file.take(room + 1).read_to_end(&mut bytes))
                .with_context(|| format!("cannot read {}", path.display()))?;
            room = room.checked_sub(bytes.len() as u64).with_context(|| {
                let megabytes = MAX_BYTES >> 20;
                format!("{shown} holds more than {megabytes} MB; is it the right folder?")
            })?;
            let text = decode(&bytes).with_context(|| {
                format!(
                    "{} is not UTF-8 text; save it as UTF-8, or move it out of the folder",
                    path.display()
                )
            })?;
            files.insert(key(path.strip_prefix(folder)?), text);
        }
        Ok(Self {
            folder: Some(folder.to_owned()),
            files,
        })
    }

    /// The text of a file that must be there.
    pub fn get(&self, path: &str) -> anyhow::Result<&str> {
        self.files.get(path).map(String::as_str).with_context(|| {
            format!(
                "{} is missing; the folder replaces the built-in one whole, so start from a full copy",
                self.name(path)
            )
        })
    }

    /// Path and text of every file in a folder or below it, in path order. `""` is the whole set.
    pub fn under<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let folder = PathBuf::from(folder);
        self.files
            .iter()
            .filter(move |(path, _)| Path::new(path).starts_with(&folder))
            .map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// Parses a TOML file. An error starts with `file:line:column`.
    pub fn toml<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        let source = self.get(path)?;
        toml::from_str(source).map_err(|error| {
            let before = error.span().and_then(|span| source.get(..span.start));
            let place = before.map_or_else(String::new, |before| {
                let line = before.matches('\n').count() + 1;
                let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
                format!(":{line}:{column}")
            });
            anyhow!("{}{place}: {}", self.name(path), error.message())
        })
    }

    /// What a message calls the file: a path that the user can open, unless it is built in.
    pub fn name(&self, path: &str) -> String {
        match &self.folder {
            Some(folder) => folder.join(path).display().to_string(),
            None => format!("built-in {path}"),
        }
    }

    /// Depends on paths and text alone, so a copy has the digest of its original.
    pub fn digest(&self) -> String {
        text::digest(self.files.iter().flat_map(|(path, text)| [path, text]))
    }
}

/// Whether this is hidden, or something that an editor, a merge or a file manager left behind.
fn is_clutter(path: &Path) -> bool {
    const ENDINGS: [&str; 7] = ["~", ".bak", ".orig", ".rej", ".swp", ".swo", ".tmp"];
    const NAMES: [&str; 3] = ["thumbs.db", "desktop.ini", "__macosx"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_ascii_lowercase();
    name.starts_with(['.', '#'])
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || NAMES.contains(&name.as_str())
}

fn key(relative: &Path) -> String {
    let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

/// UTF-8, or what a byte order mark announces.
fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed && !text.contains('\0')).then(|| text.replace("\r\n", "\n"))
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    const BUILT_IN: Dir<'_> = Dir::new(
        "",
        &[
            DirEntry::File(include_dir::File::new("a.toml", b"x = 1\ny = 2\n")),
            DirEntry::File(include_dir::File::new("a.toml~", b"old")),
            DirEntry::Dir(Dir::new(
                "sub",
                &[DirEntry::File(include_dir::File::new("sub/b.md", b"b\n"))],
            )),
        ],
    );

    fn folder(files: &[(&str, &[u8])]) -> TempDir {
        let folder = TempDir::new().unwrap();
        for (path, bytes) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        folder
    }

    fn load(files: &[(&str, &[u8])]) -> anyhow::Result<Assets> {
        Assets::load(folder(files).path())
    }

    #[test]
    fn a_copy_keeps_the_digest_however_it_was_saved() {
        let copy = folder(&[
            ("a.toml", b"\xef\xbb\xbfx = 1\r\ny = 2\r\n"),
            ("sub/b.md", b"\xff\xfeb\0\r\0\n\0"),
            ("sub/#b.md#", b"autosave"),
            ("a.toml.BAK", b"backup"),
            (".git/index", b"\0\xff"),
            ("Thumbs.db", b"\0\xff"),
        ]);
        #[cfg(unix)]
        std::os::unix::fs::symlink("user@host.1", copy.path().join(".#a.toml")).unwrap();
        let digest = Assets::load(copy.path()).unwrap().digest();
        assert_eq!(digest, Assets::built_in(&BUILT_IN).digest());
    }

    #[test]
    fn the_digest_follows_text_and_path() {
        let digest = |path, text| load(&[(path, text)]).unwrap().digest();
        assert_ne!(digest("a", b"1"), digest("a", b"2"));
        assert_ne!(digest("a", b"1"), digest("b", b"1"));
    }

    #[test]
    fn under_matches_whole_folder_names() {
        let assets = load(&[("s/b/c", b""), ("s/a", b""), ("so/d", b"")]).unwrap();
        let paths = |folder| -> Vec<_> { assets.under(folder).map(|(path, _)| path).collect() };
        assert_eq!(paths("s"), ["s/a", "s/b/c"]);
        assert_eq!(paths("s/"), ["s/a", "s/b/c"]);
        assert_eq!(paths("").len(), 3);
    }

    #[test]
    fn a_toml_error_names_file_line_and_column() {
        let assets = load(&[("a.toml", "x = 1\n\"é\" = true\n".as_bytes())]).unwrap();
        let error = assets.toml::<BTreeMap<String, u8>>("a.toml").unwrap_err();
        assert!(
            error.to_string().contains("a.toml:2:7: invalid type"),
            "{error}"
        );
    }

    #[test]
    fn errors_name_their_cause() {
        let root = folder(&[("latin1.md", b"caf\xe9")]);
        let error = |path| {
            Assets::load(&root.path().join(path))
                .unwrap_err()
                .to_string()
        };
        assert!(error("").contains("latin1.md is not UTF-8"));
        assert!(error("latin1.md").contains("is a file"));
        assert!(error("nowhere").contains("cannot open the folder"));

        let huge = load(&[("huge", &vec![b'a'; MAX_BYTES as usize + 1])]).unwrap_err();
        assert!(huge.to_string().contains("more than 16 MB"));
        let missing = Assets::built_in(&BUILT_IN).get("c.md").unwrap_err();
        assert!(missing.to_string().starts_with("built-in c.md is missing"));
    }
}
