//! The flags that say where Temporal and the store are, which every build has.

#[derive(clap::Args)]
#[command(next_help_heading = "Temporal")]
pub struct TemporalArgs {
    /// The namespace [env: TEMPORAL_NAMESPACE] [default: default]
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,

    /// The task queue [env: TEMPORAL_TASK_QUEUE] [default: depthscore]
    #[arg(long, value_name = "NAME")]
    task_queue: Option<String>,

    /// A folder or s3://BUCKET/PREFIX that the batch and its workers share [env: DEPTHSCORE_STORE]
    /// [default: a folder of this user's]
    #[arg(long, value_name = "PLACE")]
    store: Option<String>,
}

impl TemporalArgs {
    pub fn is_given(&self) -> bool {
        self.namespace.is_some() || self.task_queue.is_some() || self.store.is_some()
    }

    #[cfg(feature = "temporal")]
    pub fn settings(&self, address: Option<String>) -> crate::batch::temporal::Settings {
        crate::batch::temporal::Settings {
            address,
            namespace: self.namespace.clone(),
            task_queue: self.task_queue.clone(),
            store: self.store.clone(),
        }
    }
}

#[cfg(not(feature = "temporal"))]
pub fn missing() -> anyhow::Error {
    anyhow::anyhow!(
        "this depthscore was built without Temporal; in its source, run `cargo install --locked --path . --features temporal`"
    )
}
