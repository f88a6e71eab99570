//! The page's files, and the requests that it makes. They are no interface for scripts.

use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::card::LineRange;
use crate::report::html::{asset, make_showable};
use crate::review::desk::Desk;
use crate::review::item::Item;
use crate::review::workspace::Change;
use crate::review::{Refusal, Workspace, calls, source, view};
use crate::verify;

type Shared = State<Arc<Workspace>>;

/// What the page can ask about one audit, beside the audit itself.
#[derive(Deserialize)]
#[serde(tag = "what", rename_all = "snake_case")]
enum Lookup {
    Evidence { item: String },
    File { path: String },
    Search { pattern: String },
    Calls { topic: String },
    Lines { path: String, lines: LineRange },
    Checks,
    Notes,
}

pub fn under(token: &str) -> Router<Arc<Workspace>> {
    let home = format!("/{token}/");
    Router::new()
        .route(&format!("/{token}"), get(Redirect::temporary(&home)))
        .route(&home, get(async || file("review/index.html")))
        .route(
            &format!("{home}web/{{*path}}"),
            get(async |Path(path): Path<String>| file(&path)),
        )
        .route(&format!("{home}audits"), get(overview))
        .route(&format!("{home}audits/{{name}}"), get(audit).post(change))
        .route(&format!("{home}audits/{{name}}/lookup"), get(lookup))
}

fn file(path: &str) -> Response {
    let kind = match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => "text/html; charset=utf-8",
    };
    match asset(path) {
        Ok(content) => ([(header::CONTENT_TYPE, kind)], content).into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn overview(State(workspace): Shared) -> Response {
    answer(move || Ok(workspace.overview())).await
}

async fn audit(State(workspace): Shared, Path(name): Path<String>) -> Response {
    answer(move || {
        Ok(view::audit(
            &Desk::read(workspace.folder(&name)?)?,
            &workspace.options.rubric,
        ))
    })
    .await
}

async fn change(
    State(workspace): Shared,
    Path(name): Path<String>,
    change: Result<Json<Change>, JsonRejection>,
) -> Response {
    answer(move || {
        let Json(change) = change.map_err(|fault| Refusal::because(fault.body_text()))?;
        workspace.change(&name, change)
    })
    .await
}

async fn lookup(
    State(workspace): Shared,
    Path(name): Path<String>,
    Query(lookup): Query<Lookup>,
) -> Response {
    answer(move || {
        let folder = workspace.folder(&name)?;
        let desk = Desk::read(folder)?;
        let code = || workspace.source(folder, desk.card());
        match lookup {
            Lookup::Evidence { item } => {
                let mut card = desk.card().clone();
                let evidence = Item::find(&card, &item).and_then(|item| item.evidence(&mut card));
                Ok(source::evidence(
                    &*code()?,
                    evidence.ok_or(Refusal::Missing("such evidence"))?,
                ))
            }
            Lookup::File { path } => source::file(&*code()?, &path),
            Lookup::Lines { path, lines } => Ok(source::lines(&*code()?, &path, lines)),
            Lookup::Search { pattern } => source::search(&*code()?, &pattern),
            Lookup::Calls { topic } => Ok(json!(calls::on(folder, &topic)?)),
            Lookup::Notes => Ok(json!(desk.notes)),
            Lookup::Checks => Ok(json!(verify::check_card(&desk.stated, &*code()?))),
        }
    })
    .await
}

/// Does work that blocks on the disk or the processor, and answers with its result.
async fn answer(work: impl FnOnce() -> Result<Value, Refusal> + Send + 'static) -> Response {
    let respond = move || {
        let (status, mut body) = work().map_or_else(refused, |body| (StatusCode::OK, body));
        // Every answer passes through here, so none can hold a secret or reorder the text around it.
        make_showable(&mut body);
        (status, Json(body)).into_response()
    };
    (tokio::task::spawn_blocking(respond).await)
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

fn refused(refusal: Refusal) -> (StatusCode, Value) {
    let (status, reasons) = match refusal {
        Refusal::Rules(reasons) => (StatusCode::UNPROCESSABLE_ENTITY, reasons),
        Refusal::Stale => (StatusCode::CONFLICT, vec![refusal.to_string()]),
        Refusal::Missing(_) => (StatusCode::NOT_FOUND, vec![refusal.to_string()]),
        Refusal::Error(error) => (
            StatusCode::INTERNAL_SERVER_ERROR,
            vec![format!("{error:#}")],
        ),
    };
    (status, json!({ "reasons": reasons }))
}
