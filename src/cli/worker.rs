//! `depthscore worker`

use super::Exit;
use super::auditor_args::AuditorArgs;
use super::batch::jobs;
use super::batch::temporal::TemporalArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Audits that this worker runs at a time
    #[arg(long, short, value_name = "N", default_value = "4", value_parser = jobs())]
    jobs: u16,

    /// The Temporal server [env: TEMPORAL_ADDRESS] [default: localhost:7233]
    #[arg(
        long,
        alias = "address",
        value_name = "ADDRESS",
        help_heading = "Temporal"
    )]
    temporal: Option<String>,

    #[command(flatten)]
    cluster: TemporalArgs,

    #[command(flatten)]
    auditor: AuditorArgs,
}

impl Args {
    #[cfg(not(feature = "temporal"))]
    pub fn run(self) -> anyhow::Result<Exit> {
        Err(super::batch::temporal::missing())
    }

    #[cfg(feature = "temporal")]
    pub fn run(self) -> anyhow::Result<Exit> {
        use super::{batch::result, interrupt, output};
        use crate::batch::temporal::Cluster;
        use crate::batch::temporal::worker::{self, Event};

        let (auditor, ceiling) = (self.auditor.auditor()?, self.auditor.limits());
        let show = |event: Event<'_>| {
            output::note(&match event {
                Event::Ready(place) => format!("Working for {place}."),
                Event::Ended(report) => format!("{}: {}", report.name, result(report)),
                Event::Leaving => {
                    "Handing over, once the requests in flight are answered.".to_owned()
                }
            });
        };
        interrupt::run(async |leaving| {
            let cluster = Cluster::reach(&self.cluster.settings(self.temporal)).await?;
            worker::run(cluster, auditor, self.jobs.into(), ceiling, show, leaving).await?;
            Ok(Exit::Done)
        })
    }
}
