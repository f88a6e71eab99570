//! The protocol: all that knows of requests and responses.

use std::sync::Arc;

use anyhow::bail;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, Prompt, PromptArgument, PromptMessage, Role, ServerCapabilities,
    ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Mutex;

use super::Setup;
use super::catalog::Call;
use super::session::Session;
use super::words::Say;
use crate::redact::redact;
use crate::text::{clipped, one_line, printable};

const PROMPT: &str = "audit";
const MAX_NAME_CHARS: usize = 80;

pub struct Server {
    setup: Arc<Setup>,
    instructions: String,
    tools: Vec<Tool>,
    session: Arc<Mutex<Session>>,
}

impl Server {
    pub fn new(setup: Setup) -> anyhow::Result<Self> {
        let tools = Call::all().map(|call| call.listing(&setup));
        Ok(Self {
            tools: tools.collect::<anyhow::Result<_>>()?,
            instructions: setup.say(Say::Instructions)?,
            setup: Arc::new(setup),
            session: Arc::default(),
        })
    }

    /// Serves one client until it hangs up.
    pub async fn serve_stdio(self) -> anyhow::Result<()> {
        match self.serve(rmcp::transport::stdio()).await {
            Ok(running) => drop(running.waiting().await?),
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => bail!(
                "the client did not open an MCP session; have an MCP host start this command: {}",
                clipped(&error.to_string(), 200)
            ),
        }
        Ok(())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_tools();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("depthscore", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = Call::named(&request.name).ok_or_else(|| unknown("tool", &request.name))?;
        let (setup, agent) = (Arc::clone(&self.setup), agent_name(&context));
        let mut session = Arc::clone(&self.session).lock_owned().await;
        let arguments = request.arguments.unwrap_or_default();
        let answer =
            tokio::task::spawn_blocking(move || session.call(&setup, &agent, call, arguments));
        // The message of a panic may quote raw text.
        let answer = answer.await.map_err(|_| {
            ErrorData::internal_error("depthscore failed; its standard error says how", None)
        })?;
        let result = match answer {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let optional = |name, description| {
            PromptArgument::new(name)
                .with_description(description)
                .with_required(false)
        };
        let arguments = vec![
            optional(
                "target",
                "The repository or folder [default: the first root]",
            ),
            optional(
                "configuration",
                "The configuration to rate [default: the mode that the README opens with]",
            ),
        ];
        let description = "Rate how well an AI agent's code contains harm, and write its scorecard";
        let prompt = Prompt::new(PROMPT, Some(description), Some(arguments));
        Ok(ListPromptsResult::with_all_items(vec![prompt]))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != PROMPT {
            return Err(unknown("prompt", &request.name));
        }
        let arguments = request.arguments.unwrap_or_default();
        let given = |name: &str| {
            let text = arguments.get(name)?.as_str()?.trim();
            (!text.is_empty()).then_some(text)
        };
        let text = self.setup.say(Say::Prompt {
            target: given("target").unwrap_or("."),
            configuration: given("configuration"),
        });
        let text = text.map_err(|error| ErrorData::internal_error(format!("{error:#}"), None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, redact(&text))]).into())
    }
}

fn unknown(what: &str, name: &str) -> ErrorData {
    let name = clipped(name, MAX_NAME_CHARS);
    let message = format!("there is no {what} `{name}`; {what}s/list names those that there are");
    ErrorData::invalid_params(message, None)
}

/// What the client calls itself, made fit for a card.
fn agent_name(context: &RequestContext<RoleServer>) -> String {
    let name = context.client_info().map(|client| one_line(&client.name));
    match name.filter(|name| !name.is_empty()) {
        Some(name) => clipped(&printable(&redact(&name)), MAX_NAME_CHARS).into_owned(),
        None => "unnamed".to_owned(),
    }
}
