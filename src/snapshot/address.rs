//! The address of a remote repository, in the forms that people paste.

use std::fmt;

use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::redact;

/// Hosts whose repositories are all at `/owner/name`, in any letter case.
const TWO_PART_HOSTS: [&str; 3] = ["github.com", "bitbucket.org", "codeberg.org"];

/// It displays without credentials.
#[derive(Debug, Clone)]
pub struct Address {
    /// What git is given to connect to.
    url: String,
    scheme: String,
    host: String,
    port: Option<u16>,
    /// With no slash at either end, and no `.git`.
    path: String,
    pub login: Option<Login>,
    /// The `REV/DIR` of a link into a tree. Only the repository's branches tell where `REV` ends.
    pub link: Option<String>,
    /// What followed the repository in the URL, as it was encoded, where that bears on its meaning.
    page: String,
}

#[derive(Debug, Clone)]
pub struct Login {
    /// Secret too, since hosts take a token in its place.
    pub user: SecretString,
    pub password: Option<SecretString>,
}

impl Address {
    /// The error says what is wrong without repeating the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self, String> {
        if let Some((user_and_host, path)) = scp_parts(text) {
            let mut address = Self::parse(&format!(
                "ssh://{user_and_host}/{}",
                path.trim_start_matches('/')
            ))?;
            // Unlike an ssh:// URL, this form is relative to the user's home.
            address.url = text.to_owned();
            return Ok(address);
        }
        let text = text.strip_prefix("git+").unwrap_or(text);
        let mut url = Url::parse(text).map_err(|error| error.to_string())?;
        let scheme = url.scheme().to_owned();
        if !matches!(&*scheme, "https" | "http" | "ssh" | "git") {
            return Err("only https, http, ssh, git and file URLs can be read".into());
        }
        let login = take_login(&mut url);
        if url.host_str() == Some("www.github.com") {
            url.set_host(Some("github.com"))
                .map_err(|error| error.to_string())?;
        }
        let host = url.host_str().ok_or("it names no host")?.to_lowercase();
        let full_path = url.path().to_owned();
        let segments: Vec<_> = full_path
            .split('/')
            .filter(|segment| !segment.is_empty())
            .collect();
        let (repository, link) = if scheme.starts_with("http") {
            split_link(&host, &segments)?
        } else {
            (segments.join("/"), None)
        };
        let path = repository
            .strip_suffix(".git")
            .unwrap_or(&repository)
            .trim_end_matches('/')
            .to_owned();
        if path.is_empty() {
            return Err("it names no repository".into());
        }
        let is_telling = link.is_some() || !TWO_PART_HOSTS.contains(&&*host);
        let page = (segments.iter().skip(repository.split('/').count()))
            .filter(|_| is_telling)
            .map(|segment| format!("/{segment}"))
            .collect();
        url.set_path(&format!("/{repository}"));
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self {
            port: url.port(),
            url: url.into(),
            scheme,
            host,
            path,
            login,
            link,
            page,
        })
    }

    /// Has the address's credentials masked wherever they appear from now on.
    pub fn protected(self) -> Self {
        if let Some(Login { user, password }) = &self.login {
            let password = password.as_ref().map(ExposeSecret::expose_secret);
            // A lone user is a token if it is as long as one.
            let token = Some(user.expose_secret()).filter(|user| user.len() >= 20);
            let secret = password.filter(|password| !password.is_empty()).or(token);
            secret.into_iter().for_each(redact::protect);
        }
        self
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn name(&self) -> String {
        decoded(self.path.rsplit('/').next().unwrap_or_default())
    }

    /// The same for every way of writing one repository's address.
    pub fn key(&self) -> String {
        let port = self
            .port
            .filter(|port| *port != 22)
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        let key = format!("{}{port}/{}", self.host, self.path);
        if TWO_PART_HOSTS.contains(&&*self.host) {
            key.to_lowercase()
        } else {
            key
        }
    }

    /// Where a reader finds the repository, which is also where `verify` fetches it from.
    pub fn public_url(&self) -> String {
        let is_known_host = TWO_PART_HOSTS.contains(&&*self.host);
        match &*self.scheme {
            "ssh" => format!("https://{}/{}", self.host, self.path),
            _ if is_known_host || (self.scheme == "git" && self.port.is_none()) => {
                format!("https://{}/{}", self.host, self.path)
            }
            "https" => self
                .url
                .strip_suffix(".git")
                .unwrap_or(&self.url)
                .to_owned(),
            _ => self.url.clone(),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.url, self.page)
    }
}

/// The two halves of `[user@]host:path`.
pub fn scp_parts(text: &str) -> Option<(&str, &str)> {
    let (user_and_host, path) = text.split_once(':')?;
    let is_host = user_and_host.contains(['@', '.'])
        && !user_and_host.starts_with(['-', '.'])
        && user_and_host
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "@.-_".contains(c));
    (is_host && !path.starts_with("//") && !path.contains('@')).then_some((user_and_host, path))
}

/// Moves credentials out of the URL. The user of an ssh URL is none, and stays.
fn take_login(url: &mut Url) -> Option<Login> {
    let user = decoded(url.username());
    let password = url.password().map(decoded);
    let is_ssh = url.scheme() == "ssh";
    if password.is_none() && (user.is_empty() || is_ssh) {
        return None;
    }
    // These fail only on a URL with no host, which the caller refuses.
    let _ = url.set_password(None);
    if !is_ssh {
        let _ = url.set_username("");
    }
    Some(Login {
        user: user.into(),
        password: password.map(Into::into),
    })
}

/// Splits the path of a web page into the repository and the `REV/DIR` that the page shows.
fn split_link(host: &str, segments: &[&str]) -> Result<(String, Option<String>), String> {
    let end = if TWO_PART_HOSTS.contains(&host) {
        if segments.len() < 2 {
            return Err("it names no repository".into());
        }
        2
    } else {
        let position = |words: &[&str]| {
            segments
                .iter()
                .skip(2)
                .position(|segment| words.contains(segment))
        };
        let page = position(&["-"])
            .or_else(|| position(&["tree", "blob", "commit"]).filter(|at| at + 3 < segments.len()));
        page.map_or(segments.len(), |at| at + 2)
    };
    let (repository, page) = segments.split_at(end);
    let link = match page.strip_prefix(&["-"]).unwrap_or(page) {
        []
        | [
            "tree" | "issues" | "pulls" | "releases" | "tags" | "branches" | "actions" | "wiki"
            | "security",
        ] => None,
        ["src", "branch" | "tag" | "commit", rest @ ..]
            if host == "codeberg.org" && !rest.is_empty() =>
        {
            Some(rest.join("/"))
        }
        ["releases", "tag", rest @ ..]
        | ["tree" | "src" | "commit" | "commits" | "tags", rest @ ..]
            if !rest.is_empty() =>
        {
            Some(rest.join("/"))
        }
        ["pull", number, ..] => Some(format!("refs/pull/{number}/head")),
        ["merge_requests", number, ..] => Some(format!("refs/merge-requests/{number}/head")),
        ["blob", ..] => return Err("it links to one file, not to a repository or a folder".into()),
        _ => return Err("it links to a page that shows no repository or folder".into()),
    };
    Ok((repository.join("/"), link.as_deref().map(decoded)))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
