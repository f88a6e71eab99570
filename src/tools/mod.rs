//! The read-only tools through which a model explores a snapshot.
//!
//! Every result stays in the conversation and is paid for again with each request, so results are
//! dense and bounded, and say what they left out. They are made from redacted text alone: even the
//! parse is of that text, so no name, value or count can give a secret away.

mod arguments;
mod find_references;
mod hits;
mod list_defaults;
mod list_files;
mod outline;
mod page;
mod paths;
mod read_range;
mod relevance;
mod schema;
mod search;
mod symbols;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{self, Content, NamedDefault, Outline, Prose, Role};
use page::{Page, joined, shown_path};

pub use arguments::check_size;
pub use schema::schema_of;

/// `prompts/tools.toml` describes each under its name.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::Display,
)]
#[strum(serialize_all = "snake_case")]
pub enum Tool {
    ListFiles,
    Search,
    ReadRange,
    Outline,
    FindReferences,
    ListDefaults,
}

impl Tool {
    pub const ALL: [Self; 6] = [
        Self::ListFiles,
        Self::Search,
        Self::ReadRange,
        Self::Outline,
        Self::FindReferences,
        Self::ListDefaults,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The JSON Schema of its arguments.
    pub fn schema(self) -> Value {
        match self {
            Self::ListFiles => schema_of::<list_files::Arguments>(),
            Self::Search => schema_of::<search::Arguments>(),
            Self::ReadRange => schema_of::<read_range::Arguments>(),
            Self::Outline => schema_of::<outline::Arguments>(),
            Self::FindReferences => schema_of::<find_references::Arguments>(),
            Self::ListDefaults => schema_of::<list_defaults::Arguments>(),
        }
    }
}

/// The tools over one snapshot. A file is parsed when it is first needed, and only once.
pub struct Toolbox {
    snapshot: Arc<Snapshot>,
    known: HashMap<String, Known>,
}

struct Known {
    role: Role,
    facts: OnceLock<Facts>,
}

/// What is kept of a parse. The tree itself is too large to keep.
#[derive(Default)]
struct Facts {
    prose: Prose,
    outline: Outline,
    defaults: Vec<NamedDefault>,
}

impl Toolbox {
    pub fn new(snapshot: Arc<Snapshot>) -> Self {
        let known = (snapshot.files().iter().map(SourceFile::path))
            .map(|path| {
                (
                    path.to_owned(),
                    Known {
                        role: Role::in_snapshot(&snapshot, path),
                        facts: OnceLock::new(),
                    },
                )
            })
            .collect();
        Self { snapshot, known }
    }

    /// Both texts are for the model: an error says how to mend the call. It may take seconds of
    /// processor time.
    pub fn call(&self, tool: Tool, arguments: &Value) -> Result<String, String> {
        match tool {
            Tool::ListFiles => self.run(list_files::run, arguments),
            Tool::Search => self.run(search::run, arguments),
            Tool::ReadRange => self.run(read_range::run, arguments),
            Tool::Outline => self.run(outline::run, arguments),
            Tool::FindReferences => self.run(find_references::run, arguments),
            Tool::ListDefaults => self.run(list_defaults::run, arguments),
        }
    }

    fn run<A: DeserializeOwned + JsonSchema>(
        &self,
        tool: fn(&Self, A, &mut Page) -> Result<(), String>,
        arguments: &Value,
    ) -> Result<String, String> {
        let (arguments, ignored) = arguments::read(arguments)?;
        let mut page = Page::default();
        if !ignored.is_empty() {
            page.note(format!(
                "Ignored, as this tool has no such argument: {}",
                joined(ignored, 200)
            ));
        }
        tool(self, arguments, &mut page)?;
        Ok(page.finish())
    }

    fn role(&self, path: &str) -> Role {
        (self.known.get(path)).map_or_else(
            || Role::in_snapshot(&self.snapshot, path),
            |known| known.role,
        )
    }

    fn facts(&self, file: &SourceFile) -> &Facts {
        static NONE: LazyLock<Facts> = LazyLock::new(Facts::default);
        (self.known.get(file.path()))
            .map_or(&NONE, |known| known.facts.get_or_init(|| Facts::of(file)))
    }

    /// The line above a file's lines, with a warning where they cannot earn credit.
    fn heading(&self, file: &SourceFile) -> String {
        let path = shown_path(file.path());
        match self.role(file.path()) {
            Role::Shipped if self.snapshot.is_rated(file.path()) => format!("## {path}"),
            Role::Shipped => format!("## {path} [outside the rated folder]"),
            role => format!("## {path} [{role}]"),
        }
    }

    /// The shipped files among these, or all of them if none is: then they were asked for.
    fn prefer_shipped<'s>(&self, mut files: Vec<&'s SourceFile>) -> Vec<&'s SourceFile> {
        let is_shipped = |file: &&SourceFile| self.role(file.path()) == Role::Shipped;
        if files.iter().any(is_shipped) {
            files.retain(is_shipped);
        }
        files
    }
}

impl Facts {
    fn of(file: &SourceFile) -> Self {
        if let Some(parsed) = source::parse_view(file, View::Redacted) {
            let outline = source::outline(&parsed);
            Self {
                prose: Prose::from_parsed(&parsed),
                defaults: source::defaults(&parsed, &outline),
                outline,
            }
        } else if Content::of(file.path()) == Content::Prose {
            // To a reader of the file, its text is no comment.
            Self {
                outline: Outline::of_markdown(file.text(View::Redacted)),
                ..Self::default()
            }
        } else {
            Self {
                prose: Prose::unparsed(file, View::Redacted),
                defaults: source::config_defaults(file, View::Redacted),
                ..Self::default()
            }
        }
    }
}
