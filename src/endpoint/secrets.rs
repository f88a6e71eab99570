//! Keeps our own credentials out of whatever a server says, since servers quote them back.

use std::cmp::Reverse;

use secrecy::{ExposeSecret, SecretString};

use super::ModelSettings;
use crate::redact::{MASK, protect, redact};
use crate::text::{clipped, one_line, printable};

const LONGEST_QUOTE: usize = 400;
/// Masking anything shorter would riddle a message, and hide nothing that cannot be guessed.
const SHORTEST_IN_ERRORS: usize = 4;
/// Local servers take keys such as `ollama`, a word that a model may have good reason to write.
const SHORTEST_IN_REPLIES: usize = 20;

/// Longest first, so that a secret inside another cannot break up the longer one.
pub(super) struct Secrets(Vec<SecretString>);

impl ModelSettings {
    /// Has our credentials masked everywhere else too, such as in a file of the audited folder.
    pub fn protect_secrets(&self) {
        let key = self.key.as_ref().map(|key| key.expose_secret().to_owned());
        for secret in self.base_url.credentials().into_iter().chain(key) {
            if secret.len() >= SHORTEST_IN_REPLIES {
                protect(&secret);
            }
        }
    }
}

impl Secrets {
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        let mut spellings = Vec::new();
        for secret in secrets {
            let in_url = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            spellings.extend([secret.replace('/', r"\/"), in_url, secret]);
        }
        spellings.sort_by_key(|spelling| Reverse(spelling.len()));
        Self(spellings.into_iter().map(SecretString::from).collect())
    }

    /// A server's or a library's words, as one short line that is safe to show and to store.
    pub fn quote(&self, text: &str) -> String {
        let masked = self.mask(text, SHORTEST_IN_ERRORS);
        clipped(&printable(&one_line(&redact(&masked))), LONGEST_QUOTE).into_owned()
    }

    pub fn mask_reply(&self, body: &str) -> String {
        self.mask(body, SHORTEST_IN_REPLIES)
    }

    fn mask(&self, text: &str, shortest: usize) -> String {
        let secrets = self.0.iter().map(ExposeSecret::expose_secret);
        secrets
            .filter(|secret| secret.len() >= shortest)
            .fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}
