//! Who may talk to the server.
//!
//! Listening on loopback keeps other machines out, but not other users of this one, nor web pages
//! in the reviewer's browser. The token is the first part of every path: unlike a cookie, that is
//! not shared with whatever else listens on localhost.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cache-control", "no-store"),
    // With no-referrer, some browsers send "Origin: null" even to the page's own server.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub struct Guard {
    pub token: String,
    pub port: u16,
}

impl Guard {
    fn objection(&self, request: &Request) -> Option<&'static str> {
        let value = |name| {
            request
                .headers()
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        let host = value(header::HOST).unwrap_or_default();
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        // A page on another site can have its own name resolve to this machine.
        if !["127.0.0.1", "localhost"]
            .iter()
            .any(|name| host == format!("{name}:{}", self.port))
        {
            Some("This server answers only to the address that `depthscore review` printed.")
        } else if value(header::ORIGIN).is_some_and(|origin| origin != format!("http://{host}")) {
            Some("This server takes no requests from other pages.")
        } else if !bool::from(token.as_bytes().ct_eq(self.token.as_bytes())) {
            Some(
                "This address lacks the token of this run. Open the one that `depthscore review` printed last.",
            )
        } else {
            None
        }
    }
}

pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.objection(&request) {
        Some(objection) => (StatusCode::FORBIDDEN, objection).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
