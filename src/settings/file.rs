//! The settings file. Its errors never quote a value, since any line may hold a key.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, anyhow, bail};
use strum::IntoEnumIterator;
use toml::{Table, Value};

use super::Key;
use crate::store;

const VERSION: i64 = 1;

/// Values as text, so that they are read exactly as flags and variables are.
#[derive(Default)]
pub(super) struct Section(Vec<(Key, String)>);

#[derive(Default)]
pub(super) struct File {
    pub general: Section,
    pub models: BTreeMap<String, Section>,
}

/// Where the settings file is, or would be. A relative home would lead into the working directory,
/// which may be the repository under audit.
pub fn file_path() -> Option<PathBuf> {
    let folder = dirs::config_dir().filter(|folder| folder.is_absolute())?;
    Some(folder.join("depthscore").join("config.toml"))
}

impl File {
    /// A file that is not there is an empty one.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let file = match fs::File::open(path).and_then(|file| store::read_stream(file, 1)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error.into()),
            // `decode` follows a byte order mark, such as PowerShell's for UTF-16.
            Ok(bytes) => Self::parse(&encoding_rs::UTF_8.decode(&bytes).0),
        };
        file.with_context(|| format!("cannot use the settings file {}", path.display()))
    }

    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let mut table: Table = text.parse().map_err(|error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            anyhow!("line {line} is not valid TOML: {}", error.message())
        })?;
        if table
            .remove("version")
            .is_some_and(|version| version.as_integer() != Some(VERSION))
        {
            bail!(
                "this depthscore reads only `version = {VERSION}`; upgrade it, or correct the file"
            );
        }
        let mut models = BTreeMap::new();
        if let Some(tables) = table.remove("models") {
            for (name, table) in model_table(tables)? {
                let section = model_table(table).and_then(Section::parse);
                let section = section.with_context(|| format!("under [models.{name:?}]"))?;
                if section.get(Key::Model).is_some() {
                    bail!("`model` is under [models.{name:?}]; move it to the top of the file");
                }
                models.insert(name, section);
            }
        }
        let general = Section::parse(table)?;
        if let Some((key, _)) = general.0.iter().find(|(key, _)| key.describes_one_model()) {
            let name = general.get(Key::Model).unwrap_or("NAME");
            bail!("`{key}` describes one model; move it under [models.{name:?}]");
        }
        Ok(Self { general, models })
    }
}

fn model_table(value: Value) -> anyhow::Result<Table> {
    match value {
        Value::Table(table) => Ok(table),
        _ => bail!("a model's settings go in a table, such as [models.\"gpt-4.1\"]"),
    }
}

impl Section {
    fn parse(table: Table) -> anyhow::Result<Self> {
        let mut values = Vec::new();
        for (name, value) in table {
            let Ok(key) = name.parse::<Key>() else {
                if value.is_table() {
                    bail!(
                        "unknown table `{name}`; write a model's name in quotes, as in [models.\"gpt-4.1\"]"
                    );
                }
                let known: Vec<_> = Key::iter().map(|key| key.to_string()).collect();
                bail!("unknown key `{name}`; the keys are {}", known.join(", "));
            };
            let text = match value {
                Value::String(text) => text.trim().to_owned(),
                Value::Integer(number) => number.to_string(),
                Value::Float(number) => number.to_string(),
                _ => bail!("`{key}` must be a string or a number"),
            };
            if !text.is_empty() {
                values.push((key, text));
            }
        }
        Ok(Self(values))
    }

    pub fn get(&self, wanted: Key) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(key, _)| *key == wanted)?;
        Some(value)
    }
}
