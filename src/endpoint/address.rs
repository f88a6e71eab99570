//! A server's address. It may hold credentials, so it is never shown whole.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::{Host, Url};

const AZURE_VERSION: &str = "api-version";

#[derive(Clone, PartialEq, Eq)]
pub struct BaseUrl(Url);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected an http or https URL, such as http://localhost:11434/v1")]
pub struct NotABaseUrl;

impl BaseUrl {
    pub const OPENAI: &str = "https://api.openai.com/v1";

    pub fn is_openai(&self) -> bool {
        self.is_under("api.openai.com")
    }

    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            _ => self.is_under("localhost"),
        }
    }

    /// Whether what is sent can be read on its way.
    pub fn is_exposed(&self) -> bool {
        self.0.scheme() == "http" && !self.is_loopback()
    }

    pub fn is_same_server(&self, other: &Self) -> bool {
        self.0.origin() == other.0.origin()
    }

    pub(super) fn is_under(&self, domain: &str) -> bool {
        let subdomain = self.0.host_str().and_then(|host| host.strip_suffix(domain));
        subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
    }

    /// Azure's older URLs, which name a deployment and a version, take the key in another header.
    pub(super) fn is_legacy_azure(&self) -> bool {
        self.0.query_pairs().any(|(name, _)| name == AZURE_VERSION)
    }

    /// The whole URL of an operation such as `/responses`, with its credentials.
    pub(super) fn join(&self, operation: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}{operation}", self.path()));
        url
    }

    /// Every part that may be a credential, as written and decoded.
    pub(super) fn credentials(&self) -> Vec<String> {
        let query = self.0.query().unwrap_or_default().split('&');
        let values = query
            .map(|pair| pair.split_once('=').unwrap_or(("", pair)))
            .filter(|(name, _)| *name != AZURE_VERSION)
            .map(|(_, value)| value);
        values
            .chain([self.0.username()])
            .chain(self.0.password())
            .flat_map(|part| [part.into(), percent_decode_str(part).decode_utf8_lossy()])
            .map(String::from)
            .collect()
    }

    fn path(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }
}

impl FromStr for BaseUrl {
    type Err = NotABaseUrl;

    fn from_str(text: &str) -> Result<Self, NotABaseUrl> {
        let mut url = Url::parse(text).map_err(|_| NotABaseUrl)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(NotABaseUrl);
        }
        // Providers' pages often show the URL of the operation, and people paste that.
        let path = url.path().trim_end_matches('/').to_owned();
        let base = path.strip_suffix("/chat/completions");
        url.set_path(base.or(path.strip_suffix("/responses")).unwrap_or(&path));
        url.set_fragment(None);
        Ok(Self(url))
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.0.origin().ascii_serialization(),
            self.path()
        )
    }
}

impl fmt::Debug for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
