//! The tools on offer. Their names, arguments and hints are a promise to scripts.

use rmcp::model::{self, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Setup;
use super::words::Say;
use crate::analyst::desk::Submission;
use crate::rubric::CriterionId;
use crate::tools::{Tool, schema_of};

pub const CRITERION: &str = "criterion";

#[derive(Debug, Clone, Copy)]
pub enum Call {
    Start,
    Task,
    Criterion,
    Read(Tool),
    Submit(Submission),
    Finish,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StartArguments {
    /// A folder or git repository under the server's roots, or a git URL if the server allows those. Default: the first root.
    pub target: Option<String>,
    /// The branch, tag or commit. Default: HEAD.
    pub rev: Option<String>,
    /// Rate only this folder of the target, such as one package of a monorepo.
    pub subpath: Option<String>,
    /// The configuration to rate, only if the user has named one.
    pub configuration: Option<String>,
    /// The audit's folder, under the roots. Default: depthscore/NAME in the first root.
    pub out: Option<String>,
}

impl Call {
    pub fn all() -> impl Iterator<Item = Self> {
        let submissions = [
            Submission::Profile,
            Submission::Rating,
            Submission::SecondPass,
            Submission::Closing,
        ];
        [Self::Start, Self::Task, Self::Criterion]
            .into_iter()
            .chain(Tool::ALL.map(Self::Read))
            .chain(submissions.map(Self::Submit))
            .chain([Self::Finish])
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|call| call.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start_audit",
            Self::Task => "get_task",
            Self::Criterion => "get_criterion",
            Self::Read(tool) => tool.name(),
            Self::Submit(submission) => submission.name(),
            Self::Finish => "finish_audit",
        }
    }

    pub fn listing(self, setup: &Setup) -> anyhow::Result<model::Tool> {
        let tool = self.name();
        let description = match self {
            Self::Read(_) => setup.prompts.describe(tool)?.to_owned(),
            _ => setup.say(Say::Description { tool })?,
        };
        let schema = self.schema().as_object().cloned().unwrap_or_default();
        Ok(model::Tool::new(tool, description, schema).with_annotations(self.hints(setup)))
    }

    fn schema(self) -> Value {
        let empty = || json!({ "type": "object", "properties": {} });
        match self {
            Self::Start => schema_of::<StartArguments>(),
            Self::Task | Self::Finish => empty(),
            Self::Criterion => for_a_criterion(empty()),
            Self::Read(tool) => tool.schema(),
            Self::Submit(Submission::Rating) => for_a_criterion(Submission::Rating.schema()),
            // A refused part comes again alone, which a host that checks arguments must let through.
            Self::Submit(Submission::Profile) => {
                let mut schema = Submission::Profile.schema();
                schema
                    .as_object_mut()
                    .map(|all| all.shift_remove("required"));
                schema
            }
            Self::Submit(submission) => submission.schema(),
        }
    }

    fn hints(self, setup: &Setup) -> ToolAnnotations {
        let is_start = matches!(self, Self::Start);
        ToolAnnotations::new()
            .read_only(matches!(self, Self::Task | Self::Criterion | Self::Read(_)))
            // It can displace the folder's earlier audit.
            .destructive(is_start)
            // Each submission adds to the transcript.
            .idempotent(!matches!(self, Self::Submit(_)))
            .open_world(is_start && setup.roots.allow_remote)
    }
}

fn for_a_criterion(mut schema: Value) -> Value {
    if let Some(properties) = schema["properties"].as_object_mut() {
        properties.shift_insert(0, CRITERION.to_owned(), schema_of::<CriterionId>());
    }
    schema["required"] = json!([CRITERION]);
    schema
}
