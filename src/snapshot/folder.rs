//! A plain folder as a tree, less what tools have put into it.

use std::fs;
use std::path::{Path, PathBuf};

use super::disk::{read_regular, read_small_text, size_of_regular};
use super::walk::{Blobs, Content, Entry, LIMITS, MAX_FILE_BYTES, Node, Tree, read_tree};
use super::{Pin, SnapshotError, UnreadReason, View};
use crate::text::digest;

/// How the `.gitignore` of an audit's or a batch's folder begins.
const OWN_OUTPUT_MARK: &str = "# depthscore";
const AUDIT_RECORDS: [&str; 2] = ["scorecard.json", "transcript.jsonl"];
const OTHER_AUDIT_FILES: [&str; 3] = ["scorecard.md", "private-notes.md", ".gitignore"];
/// We write none of these, so a folder that holds one is a project, whatever its `.gitignore` says.
const CODE_EXTENSIONS: [&str; 14] = [
    "py", "js", "mjs", "cjs", "jsx", "ts", "tsx", "go", "rs", "java", "kt", "cs", "rb", "sh",
];

struct Disk;

/// The whole folder is read whatever the subpath, so that its digest does not depend on one.
pub fn read(root: &Path) -> Result<(Content, Pin), SnapshotError> {
    let content = read_tree(&Disk, &Disk, root.to_owned(), None, LIMITS)?;
    let pin = content_digest(&content);
    Ok((content, pin))
}

fn content_digest(content: &Content) -> Pin {
    let texts = content
        .files
        .iter()
        .map(|file| (file.path(), "text", file.text(View::Raw)));
    let unread = content
        .unread
        .iter()
        .filter(|entry| {
            !matches!(
                entry.reason,
                UnreadReason::Dependencies | UnreadReason::ToolCache | UnreadReason::OwnOutput
            )
        })
        .map(|entry| (entry.path.as_str(), "unread", ""));
    let mut entries: Vec<_> = texts.chain(unread).collect();
    entries.sort_unstable();
    Pin::ContentDigest(digest(entries.into_iter().flat_map(<[&str; 3]>::from)))
}

impl Tree for Disk {
    type Id = PathBuf;

    fn list(&self, folder: &PathBuf) -> Result<Vec<Entry<PathBuf>>, UnreadReason> {
        // With `--out .` our files lie among the target's.
        let holds_audit =
            AUDIT_RECORDS.iter().any(|name| folder.join(name).is_file()) && is_marked(folder);
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)
            .map_err(|_| UnreadReason::Missing)?
            .take(LIMITS.entries + 2)
        {
            let entry = entry.map_err(|_| UnreadReason::Missing)?;
            let name = entry.file_name();
            if name == ".git" {
                continue;
            }
            let is_ours = holds_audit
                && AUDIT_RECORDS
                    .iter()
                    .chain(&OTHER_AUDIT_FILES)
                    .any(|ours| name == *ours);
            let path = entry.path();
            let node = match entry.file_type() {
                _ if is_ours => Node::Unread(UnreadReason::OwnOutput),
                Ok(kind) if kind.is_symlink() => Node::Unread(UnreadReason::Symlink),
                Ok(kind) if kind.is_dir() => {
                    left_out(&path).map_or(Node::Folder(path), Node::Unread)
                }
                Ok(_) if name == ".DS_Store" => Node::Unread(UnreadReason::ToolCache),
                Ok(_) => Node::File(path),
                Err(_) => Node::Unread(UnreadReason::Missing),
            };
            entries.push(Entry {
                name: name.into_encoded_bytes(),
                node,
            });
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }
}

impl Blobs<PathBuf> for Disk {
    fn size(&self, file: &PathBuf) -> Result<u64, UnreadReason> {
        size_of_regular(file, MAX_FILE_BYTES)
    }

    fn read(&self, file: &PathBuf) -> Result<Vec<u8>, UnreadReason> {
        read_regular(file, MAX_FILE_BYTES)
    }
}

/// Why a folder is no part of the project that holds it, if it is none.
pub fn left_out(folder: &Path) -> Option<UnreadReason> {
    match folder.file_name()?.to_str()? {
        "node_modules" | "bower_components" | ".venv" | "site-packages" | "__pypackages__"
        | ".tox" | ".nox" | ".pnpm-store" => Some(UnreadReason::Dependencies),
        "__pycache__" | ".mypy_cache" | ".pytest_cache" | ".ruff_cache" | ".hg" | ".svn"
        | ".jj" => Some(UnreadReason::ToolCache),
        _ if folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir() => {
            Some(UnreadReason::Dependencies)
        }
        _ if is_marked(folder) && !holds_code(folder) => Some(UnreadReason::OwnOutput),
        _ if is_tagged_cache(folder) => Some(UnreadReason::ToolCache),
        _ => None,
    }
}

fn is_marked(folder: &Path) -> bool {
    read_small_text(&folder.join(".gitignore"))
        .is_some_and(|text| text.starts_with(OWN_OUTPUT_MARK))
}

/// By the Cache Directory Tagging convention, which Cargo's `target` follows.
fn is_tagged_cache(folder: &Path) -> bool {
    read_small_text(&folder.join("CACHEDIR.TAG"))
        .is_some_and(|text| text.starts_with("Signature: 8a477f597d28d172789f06886806bc55"))
        && !holds_code(folder)
}

fn holds_code(folder: &Path) -> bool {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| {
            let path = entry.path();
            path.extension()
                .is_some_and(|found| CODE_EXTENSIONS.iter().any(|code| found == *code))
                && path.is_file()
        })
}
