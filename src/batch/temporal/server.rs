//! The Temporal server, as a batch and a worker need it.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::errors::{
    ClientConnectError, WorkflowGetResultError, WorkflowInteractionError, WorkflowStartError,
};
use temporalio_client::tonic::{Code, IntoRequest};
use temporalio_client::{
    Client, ClientOptions, ConnectionOptions, WorkflowCancelOptions, WorkflowDescribeOptions,
    WorkflowExecutionStatus, WorkflowGetResultOptions, WorkflowHandle, WorkflowStartOptions,
    WorkflowTerminateOptions,
};
use temporalio_common::envconfig::load_client_config_profile;
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeNamespaceRequest, DescribeTaskQueueRequest,
};

use super::shared::VERSION;
use super::workflow::{Batch, Halt, Span};
use super::{Settings, given, now};
use crate::redact;

const DEFAULT_TASK_QUEUE: &str = "depthscore";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A worker's poll lasts a minute, and the server remembers it for longer.
const LONGEST_POLL: Duration = Duration::from_secs(75);

pub struct Server {
    pub client: Client,
    pub task_queue: String,
    address: String,
    namespace: String,
}

impl Server {
    /// Reads Temporal's own variables and its file in the user's config folder, under the flags.
    pub async fn connect(settings: &Settings) -> anyhow::Result<Self> {
        let bad = |error| {
            anyhow!(
                "Temporal's settings cannot be used: {error}; check the address and the TEMPORAL_ variables"
            )
        };
        let is_set = |(_, value): &(String, String)| !value.is_empty();
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let variables = variables.filter(is_set).collect();
        let mut profile =
            load_client_config_profile(LoadClientConfigProfileOptions::default(), Some(&variables))
                .map_err(bad)?;
        profile.api_key.iter().for_each(|key| redact::protect(key));
        profile.address = settings.address.clone().or(profile.address);
        let namespace = (settings.namespace.clone().or(profile.namespace.take()))
            .unwrap_or_else(|| "default".to_owned());
        let task_queue = given(&settings.task_queue, "TEMPORAL_TASK_QUEUE")
            .unwrap_or_else(|| DEFAULT_TASK_QUEUE.to_owned());
        ensure!(!task_queue.is_empty(), "--task-queue needs a name");
        let mut options = ConnectionOptions::try_from(profile).map_err(bad)?;
        if options.target.scheme() == "https" {
            options.tls_options.get_or_insert_default();
        }
        let address =
            options.target[url::Position::BeforeHost..url::Position::AfterPort].to_owned();

        let connecting = Client::connect(options, ClientOptions::new(namespace.clone()).build());
        let unreachable = |why: &str| {
            anyhow!(
                "cannot reach Temporal at {address} ({why}); check the address and the TEMPORAL_TLS settings, or start a server with `temporal server start-dev`"
            )
        };
        let client = match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
            Ok(Ok(client)) => client,
            Ok(Err(ClientConnectError::SystemInfoCallError(status))) => {
                return Err(unreachable(status.message()));
            }
            Ok(Err(error)) => return Err(unreachable(&anyhow!(error).root_cause().to_string())),
            Err(_) => return Err(unreachable("it does not answer")),
        };
        let request = DescribeNamespaceRequest {
            namespace: namespace.clone(),
            ..Default::default()
        };
        let described = client
            .connection()
            .workflow_service()
            .describe_namespace(request.into_request())
            .await;
        described.map_err(|status| match status.code() {
            Code::NotFound => anyhow!("Temporal at {address} has no namespace {namespace}; name another with --namespace"),
            _ => anyhow!("Temporal at {address} refuses the namespace {namespace} ({}); check --namespace and TEMPORAL_API_KEY", status.message()),
        })?;
        Ok(Self {
            client,
            task_queue,
            address,
            namespace,
        })
    }

    pub async fn start(&self, run: &str, rows: usize) -> anyhow::Result<()> {
        let span = Span {
            version: VERSION,
            run: run.to_owned(),
            rows: 0..rows,
        };
        let options = WorkflowStartOptions::new(self.task_queue.clone(), workflow_id(run)).build();
        match self.client.start_workflow(Batch::run, span, options).await {
            Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
            Err(error) => Err(error).with_context(|| format!("cannot start the batch on {self}")),
        }
    }

    /// `None` if the server does not know the run.
    pub async fn is_running(&self, run: &str) -> anyhow::Result<Option<bool>> {
        match self
            .handle(run)
            .describe(WorkflowDescribeOptions::default())
            .await
        {
            Ok(described) => Ok(Some(matches!(
                described.status(),
                WorkflowExecutionStatus::Running | WorkflowExecutionStatus::ContinuedAsNew
            ))),
            Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot ask {self} about the batch")),
        }
    }

    /// Waits for the run to end. An `Err` says nothing of the run.
    pub async fn outcome(&self, run: &str) -> anyhow::Result<Option<Halt>> {
        match self
            .handle(run)
            .get_result(WorkflowGetResultOptions::default())
            .await
        {
            Ok(halt) => Ok(halt),
            Err(error)
                if error.is_workflow_outcome()
                    || matches!(error, WorkflowGetResultError::NotFound(_)) =>
            {
                Ok(Some(Halt::Stopped))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Asks the run to end in good order, which takes a worker. Without one it is ended outright.
    pub async fn stop(&self, run: &str, has_workers: bool) -> anyhow::Result<()> {
        let handle = self.handle(run);
        let stopped = match has_workers {
            true => handle.cancel(WorkflowCancelOptions::default()).await,
            false => handle.terminate(WorkflowTerminateOptions::default()).await,
        };
        match stopped {
            Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
            Err(error) => Err(error).with_context(|| format!("cannot stop the batch on {self}")),
        }
    }

    /// Goes by the polls for workflows, which a worker makes even when it has no room for an audit.
    pub async fn has_workers(&self, task_queue: &str) -> anyhow::Result<bool> {
        let request = DescribeTaskQueueRequest {
            namespace: self.namespace.clone(),
            task_queue: Some(TaskQueue {
                name: task_queue.to_owned(),
                ..Default::default()
            }),
            task_queue_type: TaskQueueType::Workflow.into(),
            ..Default::default()
        };
        let described = self
            .client
            .connection()
            .workflow_service()
            .describe_task_queue(request.into_request())
            .await?;
        let since = now().saturating_sub(LONGEST_POLL).as_secs().cast_signed();
        let mut polls = described
            .into_inner()
            .pollers
            .into_iter()
            .filter_map(|poller| poller.last_access_time);
        Ok(polls.any(|time| time.seconds >= since))
    }

    fn handle(&self, run: &str) -> WorkflowHandle<Client, Batch> {
        self.client.get_workflow_handle(workflow_id(run))
    }
}

pub fn workflow_id(run: &str) -> String {
    format!("depthscore-{run}")
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Temporal at {} (namespace {})",
            self.address, self.namespace
        )
    }
}
