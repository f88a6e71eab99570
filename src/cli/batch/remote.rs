//! `depthscore batch --temporal`

use std::sync::Arc;

use anyhow::{bail, ensure};

use super::{Args, dry_run, watched};
use crate::batch::temporal::{self, Cluster, Followed};
use crate::batch::{Row, state};
use crate::cli::{Exit, output};
use crate::text::counted;

impl Args {
    pub(super) fn run_on_temporal(mut self, address: Option<String>) -> anyhow::Result<Exit> {
        let settings = self.cluster.settings(address);
        if self.stop {
            let stopped = watched(async |watcher, interrupt| {
                temporal::stop(
                    &Cluster::reach(&settings).await?,
                    &self.out,
                    watcher,
                    interrupt,
                )
                .await
            })?;
            return match stopped {
                Some(Followed::Ended(summary)) if !state::is_on_temporal(&self.out) => {
                    self.print(&summary).map(|()| Exit::Done)
                }
                Some(unfinished) => self.conclude_followed(unfinished),
                None => {
                    output::note(
                        "The batch is stopping. The command that is attached to it gathers its results.",
                    );
                    Ok(Exit::Done)
                }
            };
        }
        self.refuse_what_cannot_travel()?;
        let rows = self.rows()?;
        let (auditor, options) = (
            self.auditor.keyless_auditor()?,
            self.schedule.options(&self.auditor),
        );
        if self.dry_run {
            output::result(&dry_run::describe(
                &auditor,
                &rows,
                &self.out,
                &options,
                self.schedule.jobs(),
            )?)?;
            return Ok(Exit::Done);
        }
        warn_of_credentials(&rows);
        self.schedule.note_whose_cost(&self.auditor);
        let followed = watched(async |watcher, interrupt| {
            let cluster = Cluster::reach(&settings).await?;
            temporal::submit(
                &cluster,
                Arc::new(auditor),
                &rows,
                &self.out,
                options,
                watcher,
                interrupt,
            )
            .await
        })?;
        self.conclude_followed(followed)
    }

    fn refuse_what_cannot_travel(&self) -> anyhow::Result<()> {
        ensure!(
            self.since.is_none(),
            "--since does not work with --temporal; run the update without --temporal, or audit what has moved in full with --update-pins"
        );
        // An estimate needs the prices and the number of jobs, and sends nothing.
        if self.dry_run {
            return Ok(());
        }
        let own = [
            ("--jobs", self.schedule.jobs.is_some()),
            ("--concurrency", self.auditor.concurrency.is_some()),
        ];
        let own = own
            .into_iter()
            .filter(|(_, is_given)| *is_given)
            .map(|(flag, _)| flag.to_owned());
        match own
            .chain(self.auditor.model.flags_of_the_sender())
            .collect::<Vec<_>>()
            .join(", ")
        {
            flags if flags.is_empty() => Ok(()),
            flags => bail!(
                "with --temporal each worker has its own {flags}; give that to `depthscore worker`, and leave it out here"
            ),
        }
    }

    fn conclude_followed(&self, followed: Followed) -> anyhow::Result<Exit> {
        match followed {
            Followed::Ended(summary) => self.conclude(&summary),
            Followed::Left(summary) => {
                if self.json {
                    output::json(&summary)?;
                }
                output::note(
                    "The batch goes on without this command. The same command attaches again, and with --stop it stops the batch.",
                );
                Ok(Exit::Incomplete)
            }
        }
    }
}

fn warn_of_credentials(rows: &[Row]) {
    let has_login = |row: &&Row| {
        url::Url::parse(&row.target).is_ok_and(|url| {
            url.password().is_some()
                || (url.scheme().contains("http") && !url.username().is_empty())
        })
    };
    let lines: Vec<_> = rows.iter().filter(has_login).map(|row| row.line).collect();
    if let Some(first) = lines.first() {
        output::warning(&format!(
            "{} credentials in the URL, which are not passed on; workers fetch with their own. The first is on line {first}.",
            counted(lines.len(), "row has", "rows have")
        ));
    }
}
