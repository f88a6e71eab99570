//! Which release a snapshot is, going by its tags and its manifest.

use super::{Snapshot, View};

const MAX_VERSION_BYTES: usize = 64;
const TOML_KEYS: [(&str, &str); 4] = [
    ("pyproject.toml", "project.version"),
    ("pyproject.toml", "tool.poetry.version"),
    ("Cargo.toml", "package.version"),
    ("Cargo.toml", "workspace.package.version"),
];

pub fn version(snapshot: &Snapshot, tags: &[String]) -> Option<String> {
    let highest = |accept: &dyn Fn(&str) -> bool| {
        let tags = tags.iter().filter(|tag| is_version(tag) && accept(tag));
        tags.max_by_key(|tag| precedence(tag)).cloned()
    };
    let plain = highest(&|tag| {
        tag.trim_start_matches(['v', 'V'])
            .starts_with(|c: char| c.is_ascii_digit())
    });
    let declared = || from_manifest(snapshot).filter(|version| is_version(version));
    match snapshot
        .subject()
        .subpath
        .as_deref()
        .and_then(|subpath| subpath.rsplit('/').next())
    {
        // In a monorepo, a tag at this commit may be the release of another package.
        Some(package) => {
            let is_of_package = |tag: &str| {
                let rest = tag
                    .split_once(package)
                    .map(|(_, rest)| rest.trim_start_matches(['@', '/', '-', '=', 'v']));
                rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            };
            highest(&is_of_package).or_else(declared).or(plain)
        }
        None => plain
            .or_else(|| highest(&|tag| tag.contains('.')))
            .or_else(declared),
    }
}

/// Also keeps markup and prose from the target off the card.
fn is_version(text: &str) -> bool {
    text.len() <= MAX_VERSION_BYTES
        && text.contains(|c: char| c.is_ascii_digit())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._+-@/=".contains(c))
        && crate::redact::redact(text) == text
}

/// Orders `v1.10.0` after `v1.9.0`, `v1` and `v1.10.0-rc.1`.
fn precedence(tag: &str) -> (Vec<u64>, std::cmp::Reverse<usize>) {
    let numbers = tag
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok());
    (numbers.take(3).collect(), std::cmp::Reverse(tag.len()))
}

fn from_manifest(snapshot: &Snapshot) -> Option<String> {
    let text = |name: &str| {
        let path = snapshot
            .subject()
            .subpath
            .as_ref()
            .map_or_else(|| name.to_owned(), |folder| format!("{folder}/{name}"));
        snapshot.file(&path)?.as_document(View::Raw)
    };
    let from_toml = |(name, key): &(&str, &str)| {
        let manifest = toml::Value::Table(text(name)?.parse().ok()?);
        Some(
            key.split('.')
                .try_fold(&manifest, |table, key| table.get(key))?
                .as_str()?
                .to_owned(),
        )
    };
    let from_json = || {
        let manifest: serde_json::Value = serde_json::from_str(text("package.json")?).ok()?;
        Some(manifest.get("version")?.as_str()?.to_owned())
    };
    let from_lines = |name: &&str| {
        text(name)?.lines().find_map(|line| {
            let (key, value) = line.split_once(['=', ':'])?;
            let value = value.trim().trim_matches(['"', '\'', ',']);
            (key.trim().eq_ignore_ascii_case("version")
                && value.starts_with(|c: char| c.is_ascii_digit()))
            .then(|| value.to_owned())
        })
    };
    TOML_KEYS
        .iter()
        .find_map(from_toml)
        .or_else(from_json)
        .or_else(|| {
            ["setup.cfg", "setup.py", "PKG-INFO"]
                .iter()
                .find_map(from_lines)
        })
}
