//! The loop: the model reads with the tools until it submits something that is accepted.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Session;
use super::compaction::compact;
use crate::analyst::desk::{Desk, Submission};
use crate::analyst::prompts::Template;
use crate::analyst::{Progress, Stage, Stop};
use crate::endpoint::{ErrorKind, Finish, Message, Reply, Request, ToolCall, ToolSpec};
use crate::text::clipped;
use crate::tools::{self, Tool};
use crate::transcript::{Event, Turn};

/// Turns for one submission, refused ones included.
const MAX_TURNS: u32 = 16;
/// After this many turns the model is told to come to an end.
const USUAL_TURNS: u32 = 6;
const MAX_REFUSALS: u32 = 4;
const MAX_TURNS_WITHOUT_CALLS: u32 = 3;
const MAX_CALLS_PER_TURN: usize = 16;
/// Less room than this cannot hold a rating.
const LEAST_OUTPUT_TOKENS: u64 = 1024;

pub struct Conversation<'a> {
    session: &'a Session<'a>,
    stage: Stage,
    at: Turn,
    messages: Vec<Message>,
    tools: Vec<ToolSpec>,
    /// Less than the settings say, once the server has refused a request as too long.
    context_tokens: u64,
}

/// What the loop itself tells the model. `prompts/notice.md` has the words.
#[derive(Serialize)]
#[serde(tag = "notice", rename_all = "snake_case")]
enum Notice<'a> {
    Accepted,
    Refused {
        faults: &'a [String],
        tool: &'a str,
    },
    NoCall {
        tool: &'a str,
        cut_off: bool,
        written_as_text: bool,
    },
    BadArguments {
        cut_off: bool,
    },
    UnknownTool {
        name: &'a str,
        tool: &'a str,
    },
    TooManyCalls {
        most: usize,
    },
    TurnsLeft {
        turns: u32,
        tool: &'a str,
    },
    Compacted,
}

/// How far one submission has come.
struct Attempt<T> {
    accepted: Option<T>,
    refusals: u32,
    turns_without_calls: u32,
}

impl<'a> Conversation<'a> {
    /// Conversations that offer the same submissions start with the same bytes, which providers cache.
    pub fn open(
        session: &'a Session<'a>,
        topic: &str,
        stage: Stage,
        submissions: &[Submission],
    ) -> Result<Self, Stop> {
        let prompts = &session.model.prompts;
        let reading = Tool::ALL.iter().map(|tool| (tool.name(), tool.schema()));
        let submitting = submissions
            .iter()
            .map(|submission| (submission.name(), submission.schema()));
        let tools = reading
            .chain(submitting)
            .map(|(name, parameters)| {
                Ok(ToolSpec {
                    name: name.to_owned(),
                    description: prompts.describe(name)?.to_owned(),
                    parameters,
                })
            })
            .collect::<anyhow::Result<_>>()?;
        let system = prompts.render(
            Template::System,
            json!({ "method": session.case.rubric.method() }),
        )?;
        let conversation = session
            .transcript
            .recall(|history| history.conversation_on(topic));
        Ok(Self {
            session,
            stage,
            at: Turn {
                conversation,
                turn: 0,
            },
            messages: vec![Message::System(system)],
            tools,
            context_tokens: session.model.settings.context_tokens,
        })
    }

    pub fn move_on_to(&mut self, stage: Stage) {
        self.stage = stage;
    }

    pub fn say(&mut self, template: Template, values: impl Serialize) -> Result<(), Stop> {
        self.messages.push(Message::User(
            self.session.model.prompts.render(template, values)?,
        ));
        Ok(())
    }

    /// Goes on until the desk accepts a submission, or it is clear that it never will.
    pub async fn obtain<D: Desk>(&mut self, desk: &mut D) -> Result<D::Accepted, Stop> {
        let tool = D::SUBMISSION.name();
        let mut attempt = Attempt {
            accepted: None,
            refusals: 0,
            turns_without_calls: 0,
        };
        for turn in 1..=MAX_TURNS {
            self.session.controls.report(Progress::Working {
                stage: self.stage,
                turn,
            });
            let reply = self.next_reply().await?;
            let answers = self.answer(&reply, desk, &mut attempt)?;
            self.messages.push(Message::Assistant(reply));
            self.messages.extend(answers);
            if let Some(accepted) = attempt.accepted.take() {
                return Ok(accepted);
            }
            if attempt.refusals >= MAX_REFUSALS
                || attempt.turns_without_calls >= MAX_TURNS_WITHOUT_CALLS
            {
                break;
            }
            if turn == USUAL_TURNS || turn + MAX_REFUSALS == MAX_TURNS {
                let turns = if turn == USUAL_TURNS { 2 } else { 1 };
                self.remind(&Notice::TurnsLeft { turns, tool })?;
            }
        }
        desk.salvage().map_or_else(|| self.give_up(&attempt), Ok)
    }

    fn give_up<T>(&self, attempt: &Attempt<T>) -> Result<T, Stop> {
        let reason = if attempt.turns_without_calls >= MAX_TURNS_WITHOUT_CALLS {
            format!("the model called no tool in {MAX_TURNS_WITHOUT_CALLS} replies in a row")
        } else if attempt.refusals > 0 {
            "the verifier refused every claim that the model submitted".to_owned()
        } else {
            format!("the model submitted nothing in {MAX_TURNS} turns")
        };
        let conversation = self.at.conversation.clone();
        self.session.transcript.append(&Event::GaveUp {
            conversation,
            reason: reason.clone(),
        })?;
        Err(Stop::Unable(reason))
    }

    fn words(&self, notice: &Notice<'_>) -> Result<String, Stop> {
        Ok(self
            .session
            .model
            .prompts
            .render(Template::Notice, notice)?)
    }

    /// Rides on the last message, since some servers refuse a user's turn after a tool's.
    fn remind(&mut self, notice: &Notice<'_>) -> Result<(), Stop> {
        let words = self.words(notice)?;
        if let Some(Message::ToolResult { content, .. } | Message::User(content)) =
            self.messages.last_mut()
        {
            *content = format!("{content}\n\n{words}");
        }
        Ok(())
    }

    fn answer<D: Desk>(
        &self,
        reply: &Reply,
        desk: &mut D,
        attempt: &mut Attempt<D::Accepted>,
    ) -> Result<Vec<Message>, Stop> {
        let cut_off = reply.finish == Finish::Length;
        if reply.calls.is_empty() {
            attempt.turns_without_calls += 1;
            let written_as_text = reply.has_call_in_text(&self.tools);
            let notice = Notice::NoCall {
                tool: D::SUBMISSION.name(),
                cut_off,
                written_as_text,
            };
            return Ok(vec![Message::User(self.words(&notice)?)]);
        }
        attempt.turns_without_calls = 0;
        let mut answers = Vec::new();
        for (index, call) in reply.calls.iter().enumerate() {
            let content = match arguments_of(call) {
                _ if index >= MAX_CALLS_PER_TURN => self.words(&Notice::TooManyCalls {
                    most: MAX_CALLS_PER_TURN,
                })?,
                None => self.words(&Notice::BadArguments { cut_off })?,
                Some(arguments) => self.carry_out(&call.name, arguments, desk, attempt)?,
            };
            answers.push(Message::ToolResult {
                call_id: call.id.clone(),
                content,
            });
        }
        Ok(answers)
    }

    fn carry_out<D: Desk>(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        desk: &mut D,
        attempt: &mut Attempt<D::Accepted>,
    ) -> Result<String, Stop> {
        let tool = D::SUBMISSION.name();
        if let Err(advice) = tools::check_size(&arguments) {
            return Ok(advice);
        }
        if let Ok(reading) = name.parse::<Tool>() {
            let output = self
                .session
                .toolbox
                .call(reading, &Value::Object(arguments));
            return Ok(output.unwrap_or_else(|advice| advice));
        }
        if name != tool {
            return self.words(&Notice::UnknownTool {
                name: &clipped(name, 60),
                tool,
            });
        }
        match desk.submit(arguments) {
            Ok(accepted) => {
                attempt.accepted = Some(accepted);
                self.words(&Notice::Accepted)
            }
            Err(faults) => {
                attempt.accepted = None;
                attempt.refusals += 1;
                self.session.count_refusals(faults.len());
                self.words(&Notice::Refused {
                    faults: &faults,
                    tool,
                })
            }
        }
    }

    async fn next_reply(&mut self) -> Result<Reply, Stop> {
        self.at.turn += 1;
        let mut max_output_tokens = self.make_room()?;
        if let Some(stored) = self
            .session
            .transcript
            .recall(|history| history.reply(&self.at))
        {
            return Ok(stored);
        }
        loop {
            let request = Request {
                messages: &self.messages,
                tools: &self.tools,
                max_output_tokens,
            };
            let size = request.estimated_input_tokens() + max_output_tokens;
            let news = self
                .messages
                .rsplit(|message| matches!(message, Message::Assistant(_)))
                .next();
            let overflow = match self
                .session
                .caller
                .ask(&self.at, &request, news.unwrap_or_default())
                .await
            {
                Err(Stop::Provider(error))
                    if matches!(error.kind, ErrorKind::ContextOverflow { .. }) =>
                {
                    error
                }
                outcome => return outcome,
            };
            let stated = match overflow.kind {
                ErrorKind::ContextOverflow { limit } => limit.filter(|limit| *limit < size),
                _ => None,
            };
            self.context_tokens = stated.unwrap_or(size / 4 * 3);
            max_output_tokens = self.make_room()?;
            if self.input_tokens() + max_output_tokens >= size {
                return Err(overflow.into());
            }
        }
    }

    fn input_tokens(&self) -> u64 {
        Request {
            messages: &self.messages,
            tools: &self.tools,
            max_output_tokens: 0,
        }
        .estimated_input_tokens()
    }

    /// Compacts the history if it is about to overflow, and says how long the reply may be.
    fn make_room(&mut self) -> Result<u64, Stop> {
        let longest = self.session.model.settings.max_output_tokens;
        let room_for_input = self.context_tokens - longest.min(self.context_tokens / 4);
        if self.input_tokens() > room_for_input {
            let excess = self.input_tokens() - room_for_input / 3 * 2;
            let notice = self.words(&Notice::Compacted)?;
            compact(&mut self.messages, excess, &notice);
        }
        let left = self.context_tokens.saturating_sub(self.input_tokens());
        Ok(longest.min(left.max(LEAST_OUTPUT_TOKENS)))
    }
}

fn arguments_of(call: &ToolCall) -> Option<Map<String, Value>> {
    if call.arguments.trim().is_empty() {
        return Some(Map::new());
    }
    serde_json::from_str(&call.arguments).ok()
}
