//! Finds each setting in the first place that has it, and remembers where that was.

use std::fmt::Display;

use anyhow::{anyhow, bail};
use secrecy::SecretString;

use super::file::{File, Section};
use super::{Key, Source};
use crate::endpoint::BaseUrl;

pub(super) struct Layers<'a> {
    pub flags: &'a [(Key, String)],
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    pub file: &'a File,
    /// Once it is known, this model's table is read ahead of the rest of the file.
    pub model: Option<String>,
    pub sources: Vec<(Key, Source)>,
}

impl Layers<'_> {
    pub fn text(&mut self, key: Key) -> Option<String> {
        let (text, source) = self.find(key)?;
        self.sources.push((key, source));
        Some(text)
    }

    /// A bad value is named by its place and not quoted: it may be a secret in the wrong place.
    pub fn parsed<T, E: Display>(
        &mut self,
        key: Key,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> anyhow::Result<Option<T>> {
        let Some((text, source)) = self.find(key) else {
            return Ok(None);
        };
        let value = parse(&text).map_err(|error| match source {
            Source::File => anyhow!("bad `{key}` in {}: {error}", super::file_name()),
            _ => anyhow!("bad {source}: {error}"),
        })?;
        self.sources.push((key, source));
        Ok(Some(value))
    }

    /// A key that the file gives for one server is never sent to another.
    pub fn api_key(&mut self, server: &BaseUrl) -> anyhow::Result<Option<SecretString>> {
        let section = self.sections().find(|section| {
            let has_key = section
                .get(Key::Credential)
                .or(section.get(Key::ApiKeyEnv))
                .is_some();
            let url = section
                .get(Key::BaseUrl)
                .or(self.file.general.get(Key::BaseUrl));
            has_key
                && url.is_none_or(|url| url.parse().is_ok_and(|url| server.is_same_server(&url)))
        });
        let in_file = |key| Some(section?.get(key)?.to_owned());
        let renamed = in_file(Key::ApiKeyEnv);
        let found = self
            .variable(
                renamed
                    .clone()
                    .unwrap_or_else(|| Key::Credential.variable()),
            )
            .or_else(|| Some((in_file(Key::Credential)?, Source::File)));
        let Some((key, source)) = found else {
            if renamed.is_some() {
                bail!(
                    "the variable that `api_key_env` names in {} is not set; set it to the API key",
                    super::file_name()
                );
            }
            return Ok(None);
        };
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            bail!("the API key in {source} holds a space or an unusual character; copy it again");
        }
        self.sources.push((Key::Credential, source));
        Ok(Some(key.into()))
    }

    fn find(&self, key: Key) -> Option<(String, Source)> {
        let flag = self.flags.iter().find(|(flag, _)| *flag == key);
        flag.map(|(_, text)| (text.trim().to_owned(), Source::Flag(key)))
            .or_else(|| self.variable(key.variable()))
            .or_else(|| {
                let text = self.sections().find_map(|section| section.get(key))?;
                Some((text.to_owned(), Source::File))
            })
    }

    /// An empty variable is an unset one, which is how CI systems pass a missing secret.
    fn variable(&self, name: String) -> Option<(String, Source)> {
        let text = (self.environment)(&name)?.trim().to_owned();
        (!text.is_empty()).then_some((text, Source::Variable(name)))
    }

    fn sections(&self) -> impl Iterator<Item = &Section> {
        let model = self
            .model
            .as_ref()
            .and_then(|name| self.file.models.get(name));
        model.into_iter().chain([&self.file.general])
    }
}
