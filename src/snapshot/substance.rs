//! Whether a snapshot holds anything to audit.

use super::{Snapshot, SnapshotError, Target, is_within};

pub fn check_source(
    target: &Target,
    snapshot: &Snapshot,
    warnings: &[String],
) -> Result<(), SnapshotError> {
    if snapshot
        .rated_files()
        .any(|file| could_be_source(file.path()))
    {
        return Ok(());
    }
    let unread = snapshot
        .unread()
        .iter()
        .find(|entry| snapshot.is_rated(&entry.path));
    let mut hint = snapshot
        .subject()
        .subpath
        .as_ref()
        .map(|subpath| format!(" in {subpath}"))
        .unwrap_or_default();
    if let Some(entry) = unread {
        hint += &format!(" (not read: {}, {})", entry.path, entry.reason);
    }
    hint += "; ";
    hint += warnings.first().map_or(
        "name the repository, branch or folder that holds the code",
        String::as_str,
    );
    Err(SnapshotError::NoSource {
        target: target.to_string(),
        hint,
    })
}

/// Anything but prose, pictures and a repository's own housekeeping: an agent may be written in any language.
fn could_be_source(path: &str) -> bool {
    const NOT_SOURCE: [&str; 10] = [
        "md", "markdown", "mdx", "rst", "txt", "adoc", "svg", "csv", "cff", "pdf",
    ];
    const HOUSEKEEPING: [&str; 10] = [
        "readme",
        "license",
        "licence",
        "copying",
        "notice",
        "authors",
        "changelog",
        "codeowners",
        "cname",
        ".git",
    ];
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_prose = match name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        Some((_, extension)) => NOT_SOURCE.contains(&extension),
        None => HOUSEKEEPING.iter().any(|start| name.starts_with(start)),
    };
    !is_prose && !is_within(path, ".github")
}
