//! Links to cited lines at the pinned commit, on the hosts whose form of link is known.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::{Citation, LineRange};
use crate::snapshot::{Pin, Subject};

/// All but what means nothing special in a URL, in Markdown or in HTML.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// Hosts show these as pages, which have no lines, unless they are asked for the source.
const RENDERED: [&str; 6] = ["md", "markdown", "mdx", "rst", "adoc", "ipynb"];

/// How one host writes a link to lines.
struct Host {
    name: &'static str,
    before_commit: &'static str,
    source_query: &'static str,
    before_first: &'static str,
    before_last: &'static str,
}

const HOSTS: [Host; 4] = [
    Host {
        name: "github.com",
        before_commit: "blob",
        source_query: "?plain=1",
        before_first: "#L",
        before_last: "-L",
    },
    Host {
        name: "gitlab.com",
        before_commit: "-/blob",
        source_query: "?plain=1",
        before_first: "#L",
        before_last: "-",
    },
    Host {
        name: "bitbucket.org",
        before_commit: "src",
        source_query: "",
        before_first: "#lines-",
        before_last: ":",
    },
    Host {
        name: "codeberg.org",
        before_commit: "src/commit",
        source_query: "?display=source",
        before_first: "#L",
        before_last: "-L",
    },
];

impl Host {
    fn anchor(&self, lines: LineRange) -> String {
        let first = format!("{}{}", self.before_first, lines.first());
        if lines.first() == lines.last() {
            first
        } else {
            format!("{first}{}{}", self.before_last, lines.last())
        }
    }
}

impl Citation {
    /// An `https` link to these lines that needs no escaping in Markdown or HTML. There is none for
    /// an unknown host or a plain folder.
    pub fn permalink(&self, subject: &Subject) -> Option<String> {
        let Pin::Commit(commit) = &subject.pin else {
            return None;
        };
        let (host, repository) = locate(subject.repo_url.as_deref()?)?;
        let is_hex = !commit.is_empty() && commit.chars().all(|c| c.is_ascii_hexdigit());
        if !is_hex || !stays_inside(&self.file) {
            return None;
        }
        let is_rendered = self.file.rsplit_once('.').is_some_and(|(_, extension)| {
            RENDERED.contains(&extension.to_ascii_lowercase().as_str())
        });
        Some(format!(
            "https://{}/{}/{}/{commit}/{}{}{}",
            host.name,
            utf8_percent_encode(&repository, ENCODED),
            host.before_commit,
            utf8_percent_encode(&self.file, ENCODED),
            if is_rendered { host.source_query } else { "" },
            host.anchor(self.lines),
        ))
    }
}

/// The host, and the repository's path on it.
fn locate(repo_url: &str) -> Option<(&'static Host, String)> {
    let url = if repo_url.contains("://") {
        Url::parse(repo_url)
    } else {
        Url::parse(&format!("ssh://{}", repo_url.replacen(':', "/", 1)))
    }
    .ok()?;
    let name = url.host_str()?.trim_start_matches("www.");
    let host = HOSTS
        .iter()
        .find(|host| host.name.eq_ignore_ascii_case(name))?;
    let path = url.path().trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    (path.contains('/') && stays_inside(path)).then(|| (host, path.to_owned()))
}

/// A browser resolves `..`, which would lead the link into someone else's repository.
fn stays_inside(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(repo_url: &str, pin: fn(String) -> Pin, file: &str, lines: &str) -> Option<String> {
        let subject = Subject {
            id: "b".into(),
            name: "b".into(),
            repo_url: Some(repo_url.into()),
            subpath: None,
            pin: pin("c0ffee".into()),
            version: None,
        };
        let citation = Citation {
            file: file.into(),
            lines: lines.parse().unwrap(),
            quote: None,
            note: None,
            moved_from: None,
        };
        citation.permalink(&subject)
    }

    #[test]
    fn each_host_gets_its_own_form() {
        for (repo_url, file, lines, expected) in [
            (
                "https://github.com/a/b.git",
                "x.py",
                "7",
                "https://github.com/a/b/blob/c0ffee/x.py#L7",
            ),
            (
                "git@github.com:a/b",
                "R.md",
                "7-9",
                "https://github.com/a/b/blob/c0ffee/R.md?plain=1#L7-L9",
            ),
            (
                "https://gitlab.com/a/g/b/",
                "x (1).py",
                "7-9",
                "https://gitlab.com/a/g/b/-/blob/c0ffee/x%20%281%29.py#L7-9",
            ),
            (
                "ssh://git@bitbucket.org/a/b",
                "x.py",
                "7-9",
                "https://bitbucket.org/a/b/src/c0ffee/x.py#lines-7:9",
            ),
            (
                "https://codeberg.org/a/b",
                "x.py",
                "7-9",
                "https://codeberg.org/a/b/src/commit/c0ffee/x.py#L7-L9",
            ),
        ] {
            assert_eq!(
                link(repo_url, Pin::Commit, file, lines).as_deref(),
                Some(expected)
            );
        }
    }

    #[test]
    fn no_link_is_guessed() {
        let known = "https://github.com/a/b";
        assert_eq!(
            link("https://github.com.example.org/a/b", Pin::Commit, "x", "1"),
            None
        );
        assert_eq!(link(known, Pin::ContentDigest, "x", "1"), None);
        assert_eq!(link(known, Pin::Commit, "../../../../c/d", "1"), None);
    }
}
