//! One HTTP exchange. async-openai routes the request, over a service of ours in place of its own,
//! which would retry unasked, read without limit, and drop an error's headers and status.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use async_openai::Client;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::refusal::{Refusal, gist};
use super::secrets::Secrets;
use super::{Api, BaseUrl, ErrorKind, ModelSettings};
use crate::text::count_parts;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// Many times the longest output of any model.
const LARGEST_REPLY_MB: usize = 16;
/// Each takes a model a token to write, and us a hundred bytes or more to parse.
const MOST_VALUES: usize = 500_000;

pub(super) struct Transport {
    client: Client<Server>,
    pub secrets: Arc<Secrets>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Refused(Refusal),
    /// `detail` may hold anything.
    #[error("{detail}")]
    Broken { kind: ErrorKind, detail: String },
}

struct Server {
    base_url: BaseUrl,
    shown_url: String,
    key: SecretString,
    headers: HeaderMap,
}

impl Transport {
    pub fn new(settings: &ModelSettings) -> anyhow::Result<Self> {
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("depthscore/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(settings.timeout)
            // Source code goes to the address that the user named, and to no other.
            .redirect(reqwest::redirect::Policy::none());
        if settings.base_url.is_loopback() {
            builder = builder.no_proxy();
        }
        // Plain HTTP must work on a machine that has no root certificates.
        if settings.base_url.join("").scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        let http = builder
            .build()
            .context("cannot set up HTTPS; check that the system has root certificates")?;
        let server = Server::new(settings)?;
        let secrets = Arc::new(server.secrets(&http));
        let masks = Arc::clone(&secrets);
        let service = tower::service_fn(move |request: HttpRequestFactory| {
            let (http, secrets) = (http.clone(), Arc::clone(&masks));
            async move {
                let body = exchange(&http, request.build().await?, &secrets).await;
                let body = body.map_err(|failure| OpenAIError::Boxed(Box::new(failure)))?;
                Ok::<_, OpenAIError>(reqwest::Response::from(http::Response::new(body)))
            }
        });
        let client = Client::build(
            reqwest::Client::builder().tls_certs_only([]).build()?,
            server,
        );
        Ok(Self {
            client: client.with_http_service(service),
            secrets,
        })
    }

    pub async fn post(&self, api: Api, body: &Value) -> Result<Value, Failure> {
        let answer = match api {
            Api::Responses => self.client.responses().create_byot(body).await,
            Api::Auto | Api::Chat => self.client.chat().create_byot(body).await,
        };
        answer.map_err(|error| match error {
            OpenAIError::Boxed(boxed) => match boxed.downcast() {
                Ok(failure) => *failure,
                Err(other) => Failure::broken(ErrorKind::Transient, other.to_string()),
            },
            OpenAIError::JSONDeserialize(_, body) => Failure::not_json(&body),
            OpenAIError::Reqwest(error) => error.into(),
            other => Failure::broken(ErrorKind::BadRequest, other.to_string()),
        })
    }
}

async fn exchange(
    http: &reqwest::Client,
    request: reqwest::Request,
    secrets: &Secrets,
) -> Result<String, Failure> {
    let mut response = http.execute(request).await?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > LARGEST_REPLY_MB << 20 {
            let detail = format!("stopped reading after {LARGEST_REPLY_MB} MB");
            return Err(Failure::broken(ErrorKind::ReplyTooLarge, detail));
        }
    }
    if count_parts(&bytes) > MOST_VALUES {
        let detail = format!("it holds more than {MOST_VALUES} values");
        return Err(Failure::broken(ErrorKind::ReplyTooLarge, detail));
    }
    let text = String::from_utf8_lossy(&bytes);
    let body = secrets.mask_reply(text.trim_start_matches('\u{feff}'));
    match Refusal::read(response.status().as_u16(), response.headers(), &body) {
        Some(refusal) => Err(Failure::Refused(refusal)),
        None => Ok(body),
    }
}

impl Failure {
    pub fn broken(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self::Broken {
            kind,
            detail: detail.into(),
        }
    }

    fn not_json(body: &str) -> Self {
        let cut_short = body.trim().is_empty() || body.trim_start().starts_with('{');
        let kind = if cut_short {
            ErrorKind::Transient
        } else {
            ErrorKind::WrongAddress
        };
        Self::broken(kind, format!("the reply is not JSON: {}", gist(body)))
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let kind = if error.is_connect() || error.is_builder() {
            ErrorKind::Unreachable
        } else if error.is_timeout() {
            ErrorKind::TimedOut
        } else {
            ErrorKind::Transient
        };
        // The outer errors only say that a request failed; the innermost says why.
        let error = error.without_url();
        let mut cause: &dyn Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        Self::broken(kind, cause.to_string())
    }
}

impl Server {
    fn new(settings: &ModelSettings) -> anyhow::Result<Self> {
        let mut headers = HeaderMap::new();
        if let Some(key) = settings.key.as_ref().map(ExposeSecret::expose_secret) {
            let (name, value) = if settings.base_url.is_legacy_azure() {
                (HeaderName::from_static("api-key"), key.to_owned())
            } else {
                (AUTHORIZATION, format!("Bearer {key}"))
            };
            let mut value = HeaderValue::try_from(value)
                .context("the API key holds a character that cannot be sent; copy it again")?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(Self {
            base_url: settings.base_url.clone(),
            shown_url: settings.base_url.to_string(),
            key: settings.key.clone().unwrap_or_default(),
            headers,
        })
    }

    fn secrets(&self, http: &reqwest::Client) -> Secrets {
        // A user and password in the URL travel in Base64, and may come back so.
        let probe = http.post(self.base_url.join("")).build().ok();
        let basic = probe.and_then(|request| {
            let header = request.headers().get(AUTHORIZATION)?.to_str().ok()?;
            Some(header.strip_prefix("Basic ")?.to_owned())
        });
        let key = self.key.expose_secret().to_owned();
        Secrets::new(
            self.base_url
                .credentials()
                .into_iter()
                .chain(basic)
                .chain([key]),
        )
    }
}

impl Config for Server {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        self.base_url.join(path).into()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        &self.shown_url
    }

    fn api_key(&self) -> &SecretString {
        &self.key
    }
}
