//! The audit that the agent has open, and what each tool does to it.

use std::sync::Arc;

use anyhow::{Context, bail};
use serde_json::{Value, json};

use super::catalog::{Call, StartArguments};
use super::claims::{Claims, Step, Verdict, configuration, criterion_in};
use super::words::Say;
use super::{Answer, Arguments, Setup};
use crate::analyst::desk::Submission;
use crate::analyst::prompts::Template;
use crate::analyst::{Case, view};
use crate::audit::{Audit, Job, PRIVATE_NOTES_FILE};
use crate::card::{Provenance, Rater};
use crate::redact::redact;
use crate::report::terminal;
use crate::snapshot::OpenOptions;
use crate::survey::Survey;
use crate::text::printable_lines;
use crate::tools::Toolbox;
use crate::transcript::{Claim, Event, Recipe};

#[derive(Default)]
pub struct Session {
    /// Dropped on finishing, which frees the folder for `review` and `sign`.
    open: Option<Open>,
    /// It outlasts the audit, so that the agent can answer questions about the card.
    toolbox: Option<Toolbox>,
}

struct Open {
    audit: Audit,
    agent: String,
    claims: Claims,
}

impl Session {
    /// It blocks.
    pub fn call(&mut self, setup: &Setup, agent: &str, call: Call, sent: Arguments) -> Answer {
        crate::tools::check_size(&sent)?;
        let answer = match (call, &mut self.open, &self.toolbox) {
            (Call::Start, ..) => self.start(setup, agent, sent).map(Ok),
            (Call::Read(tool), _, Some(toolbox)) => Ok(toolbox.call(tool, &Value::Object(sent))),
            (Call::Task, Some(open), Some(toolbox)) => open.task(setup, toolbox).map(Ok),
            (Call::Criterion, Some(open), _) => open.criterion(setup, &sent),
            (Call::Submit(submission), Some(open), _) => open.submit(setup, submission, sent),
            (Call::Finish, Some(open), _) => {
                let finished = open.finish(setup);
                finished.inspect(|_| self.open = None).map(Ok)
            }
            _ => setup.say(Say::NoAudit).map(Err),
        };
        answer.unwrap_or_else(|error| Err(printable_lines(&redact(&format!("{error:#}")))))
    }

    fn start(&mut self, setup: &Setup, agent: &str, sent: Arguments) -> anyhow::Result<String> {
        let job = job(setup, sent)?;
        // Its own lock would be in the way.
        self.open.take_if(|open| open.audit.folder() == job.out);
        let open = Open::start(setup, agent, &job)?;
        let toolbox = Toolbox::new(Arc::clone(&open.audit.snapshot));
        let warnings = open.audit.warnings.iter();
        let warnings: Vec<_> = warnings
            .map(|warning| printable_lines(&redact(warning)))
            .collect();
        let parts = [
            setup.say(Say::Started {
                name: &open.audit.snapshot.subject().name,
                folder: &open.folder(),
                resumed: open.claims.next() != Step::Profile,
                warnings: &warnings,
            })?,
            (setup.prompts).render(Template::System, json!({ "method": setup.rubric.method() }))?,
            open.task(setup, &toolbox)?,
        ];
        (self.open, self.toolbox) = (Some(open), Some(toolbox));
        Ok(parts.join("\n\n"))
    }
}

fn job(setup: &Setup, sent: Arguments) -> anyhow::Result<Job> {
    let asked: StartArguments = serde_path_to_error::deserialize(Value::Object(sent))
        .context("the arguments cannot be read")?;
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let (rev, subpath) = (given(asked.rev), given(asked.subpath));
    let target = (setup.roots).target(given(asked.target).as_deref().unwrap_or("."))?;
    let by_name = || {
        let name = Job::default_name(&target, subpath.as_deref());
        format!("depthscore/{name}")
    };
    let job = Job {
        out: setup.roots.out(&given(asked.out).unwrap_or_else(by_name))?,
        options: OpenOptions { rev, subpath },
        configuration: asked.configuration,
        name: None,
        target,
    };
    job.refuse_planted("name a new folder with `out`")?;
    Ok(job)
}

impl Open {
    fn start(setup: &Setup, agent: &str, job: &Job) -> anyhow::Result<Self> {
        let audit = Audit::start(job, |configuration| Recipe {
            configuration,
            rubric_digest: setup.rubric.digest(),
            analyst: json!({ "agent": agent, "prompts_digest": setup.prompts.digest() }),
        })?;
        let mut open = Self {
            audit,
            agent: agent.to_owned(),
            claims: Claims::default(),
        };
        open.refuse_if_edited(setup)?;
        let stored = (open.audit.transcript()).recall(|history| history.claims().to_vec());
        for claim in stored {
            if let Some(Call::Submit(submission)) = Call::named(&claim.tool) {
                open.claims.submit(&open.audit, submission, claim.arguments);
            }
        }
        Ok(open)
    }

    /// A survey borrows the snapshot and parses only what it is asked about, so each call makes its own.
    fn survey<'a>(&'a self, setup: &'a Setup) -> Survey<'a> {
        Survey::run(&self.audit.snapshot, &setup.queries)
    }

    fn case<'a>(&'a self, setup: &'a Setup, survey: &'a Survey<'a>) -> Case<'a> {
        Case {
            snapshot: &self.audit.snapshot,
            survey,
            rubric: &setup.rubric,
            configuration: configuration(&self.audit),
        }
    }

    fn folder(&self) -> String {
        self.audit.folder().display().to_string()
    }

    /// The edited card is not checked here: the answer would come from raw text.
    fn refuse_if_edited(&self, setup: &Setup) -> anyhow::Result<()> {
        if self.audit.has_edited_card() {
            let folder = &self.folder();
            bail!(setup.say(Say::Edited { folder })?);
        }
        Ok(())
    }

    /// All that an agent with no memory of this audit needs for the next step.
    fn task(&self, setup: &Setup, toolbox: &Toolbox) -> anyhow::Result<String> {
        let survey = self.survey(setup);
        let case = self.case(setup, &survey);
        let next = self.claims.next();
        let render = |template, values: Value| setup.prompts.render(template, values);
        let Some(profiled) = self.claims.profiled() else {
            return render(Template::Profile, view::profile(case, toolbox, None));
        };
        let project = render(Template::Project, view::project(case, profiled))?;
        let ratings = self.claims.findings().ratings;
        let ratings = ratings.iter().map(|(id, rated)| (*id, rated.rating()));
        let task = match next {
            Step::SecondPass => {
                let values = view::second_pass(case, profiled.profile.kind(), ratings);
                render(Template::SecondPass, values)
            }
            Step::Closing => render(Template::Closing, view::closing(case, ratings)),
            _ => setup.say(Say::Next { next: &next }),
        }?;
        Ok(format!("{project}\n\n{task}"))
    }

    fn criterion(&self, setup: &Setup, sent: &Arguments) -> anyhow::Result<Answer> {
        let id = criterion_in(sent).map_err(anyhow::Error::msg)?;
        let Some(kind) = (self.claims.profiled()).map(|profiled| profiled.profile.kind()) else {
            return self.out_of_turn(setup, Call::Criterion.name());
        };
        let survey = self.survey(setup);
        let case = self.case(setup, &survey);
        let ladder =
            (setup.prompts).render(Template::Criterion, view::criterion(case, id, kind))?;
        let accepted = self.claims.findings().ratings.remove(&id);
        let standing = setup.say(Say::Criterion {
            id: id.to_string(),
            rating: accepted.map(|accepted| view::rating(case, id, kind, accepted.rating())),
        })?;
        Ok(Ok(format!("{ladder}\n\n{standing}")))
    }

    fn submit(
        &mut self,
        setup: &Setup,
        submission: Submission,
        mut arguments: Arguments,
    ) -> anyhow::Result<Answer> {
        // The agent may have tools of its own that show it raw text.
        arguments.values_mut().for_each(mask);
        let tool = submission.name();
        // Nothing counts until it is on disk.
        let mut claims = self.claims.clone();
        let verdict = claims.submit(&self.audit, submission, arguments.clone());
        let (answer, refused) = match verdict {
            Verdict::OutOfTurn => return self.out_of_turn(setup, tool),
            Verdict::Accepted(adjustments) => {
                let (adjustments, next) = (&adjustments, &claims.next());
                let accepted = setup.say(Say::Accepted { adjustments, next })?;
                (Ok(accepted), Vec::new())
            }
            Verdict::Refused(faults) => {
                let notice = json!({ "notice": "refused", "faults": faults, "tool": tool });
                (Err(setup.prompts.render(Template::Notice, notice)?), faults)
            }
        };
        self.audit.transcript().append(&Event::Claimed(Claim {
            tool: tool.to_owned(),
            arguments,
            refused,
        }))?;
        self.claims = claims;
        Ok(answer)
    }

    fn out_of_turn(&self, setup: &Setup, tool: &str) -> anyhow::Result<Answer> {
        let next = &self.claims.next();
        setup.say(Say::OutOfTurn { tool, next }).map(Err)
    }

    /// The written card counts its searches in raw text, and an agent that heard those counts could
    /// spell out a secret by finishing again and again. So it hears the table and none of the evidence.
    fn finish(&self, setup: &Setup) -> anyhow::Result<String> {
        self.refuse_if_edited(setup)?;
        let provenance = Provenance {
            rater: Rater::Agent {
                name: self.agent.clone(),
            },
            rubric_digest: Some(setup.rubric.digest()),
            prompts_digest: Some(setup.prompts.digest().to_owned()),
            ..Provenance::default()
        };
        let outcome =
            (self.audit).conclude(self.claims.findings(), &self.survey(setup), provenance)?;
        setup.say(Say::Finished {
            summary: &console::strip_ansi_codes(&terminal::summary(&outcome.card)),
            folder: &self.folder(),
            has_private_notes: outcome.folder.join(PRIVATE_NOTES_FILE).exists(),
            next: &self.claims.next(),
        })
    }
}

/// serde_json limits nesting when it parses, which bounds this recursion.
fn mask(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(mask),
        Value::Object(fields) => fields.values_mut().for_each(mask),
        _ => {}
    }
}
