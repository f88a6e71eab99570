//! One try at a reply.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::dialect::Dialect;
use super::repair::{self, Unusable};
use super::transport::{Failure, Transport};
use super::{Api, EndpointError, ErrorKind, ModelSettings, Reply, Request, chat, responses};

/// More than any server needs. It ends the exchange with one that refuses both of two wordings.
const MOST_ADAPTATIONS: usize = 8;

const OLLAMA: &str = "Ollama silently drops what does not fit its context, which is small by \
    default. Start it with OLLAMA_CONTEXT_LENGTH=64000 or more, and give the same figure as \
    --context-tokens.";
const INPUT_DROPPED: &str = "The server counts far fewer tokens than it was sent, so it may be \
    dropping part of each request. Start it with a larger context (for Ollama, \
    OLLAMA_CONTEXT_LENGTH=64000), and give the same figure as --context-tokens.";

/// A model on a server. Conversations that run side by side share one, and what it has learnt.
pub struct Endpoint {
    transport: Transport,
    server: String,
    learnt: Mutex<Learnt>,
}

struct Learnt {
    dialect: Dialect,
    notes: Vec<String>,
    warnings: Vec<String>,
}

impl Endpoint {
    pub fn new(settings: &ModelSettings) -> anyhow::Result<Self> {
        Ok(Self {
            transport: Transport::new(settings)?,
            server: settings.base_url.to_string(),
            learnt: Mutex::new(Learnt {
                dialect: Dialect::new(settings),
                notes: Vec::new(),
                warnings: Vec::new(),
            }),
        })
    }

    /// Makes one try, which is billed at most once. A request that is turned away for its wording
    /// costs nothing, and is reworded and sent again at once.
    pub async fn attempt(&self, request: &Request<'_>) -> Result<Reply, EndpointError> {
        let mut adaptations = 0;
        loop {
            let dialect = self.learnt().dialect.clone();
            let failure = match self
                .transport
                .post(dialect.api, &body(request, &dialect))
                .await
            {
                Ok(answer) => return self.read(&answer, dialect.api, request),
                Err(failure) => failure,
            };
            let remedy = match &failure {
                Failure::Refused(refusal) => dialect.remedy(refusal, request),
                Failure::Broken { .. } => None,
            };
            let Some(adaptation) = remedy.filter(|_| adaptations < MOST_ADAPTATIONS) else {
                return Err(self.error(failure));
            };
            adaptations += 1;
            let mut learnt = self.learnt();
            learnt.dialect = learnt.dialect.clone().with(adaptation);
            if adaptation.changes_answers() {
                learnt.warn(&adaptation.to_string());
            } else {
                learnt.note(&adaptation.to_string());
            }
        }
    }

    /// Sentences on what has made the model's answers other than the settings imply. Each was
    /// logged as a warning when it was found.
    pub fn warnings(&self) -> Vec<String> {
        self.learnt().warnings.clone()
    }

    /// Sentences on what else has been learnt of the server.
    pub fn notes(&self) -> Vec<String> {
        self.learnt().notes.clone()
    }

    fn read(
        &self,
        answer: &Value,
        api: Api,
        request: &Request<'_>,
    ) -> Result<Reply, EndpointError> {
        let reply = repair::reply(answer, api, request).map_err(|unusable| {
            self.error(match unusable {
                Unusable::Filtered(why) => Failure::broken(ErrorKind::ContentFilter, why),
                Unusable::Malformed(why) => Failure::broken(ErrorKind::Transient, why),
            })
        })?;
        if answer["system_fingerprint"] == "fp_ollama" {
            self.learnt().note(OLLAMA);
        }
        if reply.input_was_dropped {
            self.learnt().warn(INPUT_DROPPED);
        }
        Ok(reply)
    }

    fn error(&self, failure: Failure) -> EndpointError {
        let (kind, retry_after, may_have_been_billed) = match &failure {
            Failure::Refused(refusal) => (
                refusal.kind(),
                refusal.retry_after,
                refusal.may_have_been_billed(),
            ),
            Failure::Broken { kind, .. } => {
                let reached_a_model =
                    !matches!(kind, ErrorKind::Unreachable | ErrorKind::WrongAddress);
                (*kind, None, reached_a_model)
            }
        };
        EndpointError {
            kind,
            server: self.server.clone(),
            detail: self.transport.secrets.quote(&failure.to_string()),
            retry_after,
            may_have_been_billed,
        }
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Learnt {
    fn note(&mut self, note: &str) {
        if remember(&mut self.notes, note) {
            tracing::info!("{note}");
        }
    }

    fn warn(&mut self, warning: &str) {
        if remember(&mut self.warnings, warning) {
            tracing::warn!("{warning}");
        }
    }
}

/// Whether the sentence is new.
fn remember(known: &mut Vec<String>, sentence: &str) -> bool {
    let new = !known.iter().any(|known| known == sentence);
    if new {
        known.push(sentence.to_owned());
    }
    new
}

fn body(request: &Request<'_>, dialect: &Dialect) -> Value {
    let mut body = match dialect.api {
        Api::Responses => responses::body(request, dialect),
        Api::Auto | Api::Chat => chat::body(request, dialect),
    };
    if let Some(temperature) = dialect.temperature {
        body["temperature"] = json!(temperature);
    }
    if let Some(identifier) = &dialect.safety_identifier {
        body["safety_identifier"] = json!(identifier);
    }
    body
}
