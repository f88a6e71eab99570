//! Reads what a server sent in place of a reply. No two providers agree on status, code or shape,
//! so all three are weighed, and the wording where nothing else tells two cases apart.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use regex::Regex;
use serde_json::Value;

use super::ErrorKind;

const POLICY_CODES: &[&str] = &["cyber_policy"];
const FILTER_CODES: &[&str] = &[
    "content_filter",
    "content_policy",
    "responsibleaipolicyviolation",
    "invalid_prompt",
    "data_inspection_failed",
];
const FILTER_WORDS: &[&str] = &[
    "content management policy",
    "was flagged",
    "content exists risk",
];
const BILLING_CODES: &[&str] = &[
    "insufficient_quota",
    "credit_balance",
    "billing",
    "spend_limit",
];
/// Not "quota" or "billing": Gemini words a limit per minute so.
const BILLING_WORDS: &[&str] = &[
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "spend limit",
    "spending limit",
    "spending cap",
    "usage limit",
];
const OVERFLOW_CODES: &[&str] = &["context_length_exceeded", "exceed_context_size"];
const OVERFLOW_WORDS: &[&str] = &[
    "context length",
    "context size",
    "context window",
    "context limit",
    "maximum model length",
    "prompt is too long",
    "input token count",
    "request too large",
];
const KEY_WORDS: &[&str] = &["api key", "api_key", "api-key"];
const MODEL_CODES: &[&str] = &["model_not_found", "deploymentnotfound"];
const MODEL_WORDS: &[&str] = &[
    "not a valid model",
    "invalid model",
    "unknown model",
    "model not",
];
const NO_TOOLS_WORDS: &[&str] = &[
    "enable-auto-tool-choice",
    "not support tool",
    "not support function",
    "support tool use",
    "tools is not supported",
    "tools are not supported",
    "--jinja",
];

static STATED_CONTEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let lead = "context (?:length|size|window)(?: is| of)?(?: only)?|model length of\
                |tokens allowed|tokens >|limit of|: limit";
    Regex::new(&format!(r"(?:{lead}) \(?(\d[\d,]*)")).ok()
});

#[derive(Debug, thiserror::Error)]
#[error("HTTP {status}: {message}")]
pub(super) struct Refusal {
    /// For an error inside HTTP 200, the status that the error names.
    pub status: u16,
    /// The server's own words, which may hold anything.
    pub message: String,
    pub retry_after: Option<Duration>,
    /// It came inside HTTP 200, after the model had started.
    during_generation: bool,
    is_json: bool,
    from_anthropic: bool,
    /// The error's type, code and the like, in lower case.
    codes: String,
    /// The message and the parameter that it is about, in lower case.
    words: String,
    context_size: Option<u64>,
}

impl Refusal {
    /// `None` if this is a success.
    pub fn read(status: u16, headers: &HeaderMap, body: &str) -> Option<Self> {
        let json = serde_json::from_str::<Value>(body).unwrap_or_default();
        let outer = json.get(0).unwrap_or(&json);
        let stated = [&outer["error"], &outer["choices"][0]["error"]]
            .into_iter()
            .find(|error| is_error(error))
            .or((outer["object"] == "error").then_some(outer));
        let during_generation = (200..300).contains(&status);
        if during_generation && stated.is_none() {
            return None;
        }
        let error = stated.unwrap_or(outer);
        let status = if during_generation {
            inner_status(error)
        } else {
            status
        };
        let message = match header(headers, "location") {
            Some(target) if (300..400).contains(&status) => format!("redirects to {target}"),
            _ => message_of(error).unwrap_or_else(|| gist(body)),
        };
        let codes = [
            "/type",
            "/code",
            "/status",
            "/innererror/code",
            "/details/error_code",
        ];
        let codes = codes.iter().filter_map(|at| error.pointer(at)?.as_str());
        let parameter = error["param"].as_str().unwrap_or_default();
        Some(Self {
            status,
            retry_after: retry_after(headers).or_else(|| retry_delay(error)),
            during_generation,
            is_json: !json.is_null(),
            from_anthropic: headers
                .keys()
                .any(|name| name.as_str().starts_with("anthropic-")),
            codes: codes.collect::<Vec<_>>().join(" ").to_lowercase(),
            words: format!("{message} {parameter}").to_lowercase(),
            context_size: error["n_ctx"].as_u64(),
            message,
        })
    }

    pub fn kind(&self) -> ErrorKind {
        let status = self.status;
        let throttled = matches!(status, 402 | 429) && self.retry_after.is_some();
        // Anthropic's rate limits always say when to come back; its monthly cap never does.
        let capped = status == 402 || (status == 429 && self.from_anthropic);
        if self.has_code(POLICY_CODES) {
            ErrorKind::PolicyBlock
        } else if self.has_code(FILTER_CODES) || self.says(FILTER_WORDS) {
            ErrorKind::ContentFilter
        } else if self.has_code(BILLING_CODES) || !throttled && (capped || self.says(BILLING_WORDS))
        {
            ErrorKind::Billing
        } else if status == 413 || self.has_code(OVERFLOW_CODES) || self.says(OVERFLOW_WORDS) {
            let stated = || self.number_after(&STATED_CONTEXT);
            ErrorKind::ContextOverflow {
                limit: self.context_size.or_else(stated),
            }
        } else if throttled || status == 429 {
            ErrorKind::RateLimited
        } else if self.says(NO_TOOLS_WORDS) {
            ErrorKind::NoToolSupport
        } else if self.has_code(MODEL_CODES) {
            ErrorKind::UnknownModel
        } else {
            self.kind_by_status()
        }
    }

    fn kind_by_status(&self) -> ErrorKind {
        match self.status {
            401 | 403 => ErrorKind::BadKey,
            400 if self.says(KEY_WORDS) => ErrorKind::BadKey,
            400 if self.says(MODEL_WORDS) => ErrorKind::UnknownModel,
            404 if self.is_json && self.says(&["model"]) => ErrorKind::UnknownModel,
            300..400 | 404 | 405 | 501 => ErrorKind::WrongAddress,
            407 => ErrorKind::Unreachable,
            // Groq's word for a call that the model got wrong, which another try may get right.
            400 if self.has_code(&["tool_use_failed"]) => ErrorKind::Transient,
            408 | 409 | 425 | 500.. => ErrorKind::Transient,
            _ => ErrorKind::BadRequest,
        }
    }

    /// A gateway that gave up waiting cannot know whether the model went on.
    pub fn may_have_been_billed(&self) -> bool {
        self.during_generation || matches!(self.status, 408 | 502 | 504 | 520 | 524)
    }

    pub fn says(&self, any_of: &[&str]) -> bool {
        any_of.iter().any(|phrase| self.words.contains(phrase))
    }

    /// The number in the pattern's first group.
    pub fn number_after(&self, pattern: &Option<Regex>) -> Option<u64> {
        let digits = pattern.as_ref()?.captures(&self.words)?.get(1)?.as_str();
        digits
            .replace(',', "")
            .parse()
            .ok()
            .filter(|&number| number > 0)
    }

    fn has_code(&self, any_of: &[&str]) -> bool {
        any_of.iter().any(|code| self.codes.contains(code))
    }
}

/// Some servers put `null`, `""` or `{}` under `error` in every success.
fn is_error(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
        || value.as_object().is_some_and(|fields| !fields.is_empty())
}

fn inner_status(error: &Value) -> u16 {
    let code = &error["code"];
    let number = code.as_u64().or_else(|| code.as_str()?.parse().ok());
    let status = number.and_then(|number| u16::try_from(number).ok());
    status
        .filter(|status| (400..600).contains(status))
        .unwrap_or(502)
}

fn message_of(error: &Value) -> Option<String> {
    let message = [error, &error["message"], &error["detail"]]
        .into_iter()
        .find_map(Value::as_str)?;
    // OpenRouter's own message is only that the provider returned an error.
    Some(match error["metadata"]["raw"].as_str() {
        Some(upstream) => format!("{message}: {upstream}"),
        None => message.to_owned(),
    })
}

/// A body with no message in it: a web page's title, or else the whole.
pub(super) fn gist(body: &str) -> String {
    let title = body
        .split_once("<title>")
        .and_then(|(_, rest)| rest.split_once("</title>"));
    match title.map_or(body, |(title, _)| title).trim() {
        "" => "an empty body".to_owned(),
        text => text.to_owned(),
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    if let Some(thousandfold) = header(headers, "retry-after-ms").and_then(seconds) {
        return Some(thousandfold / 1000);
    }
    let text = header(headers, "retry-after")?;
    seconds(text).or_else(|| {
        let date = httpdate::parse_http_date(text).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// Gemini gives its pause in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    let mut details = error["details"].as_array()?.iter();
    details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}
