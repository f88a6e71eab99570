//! What holds of each parser's result, whatever its input. Any of them may refuse, and none may panic.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use crate::analyst::desk::{Desk, RatingDesk};
use crate::card::format::{self, to_json, to_markdown, to_safetycard};
use crate::card::{Card, Provenance};
use crate::report::{html, terminal, to_badge, to_sarif};
use crate::rubric::{CriterionId, Kind};
use crate::search::Query;
use crate::snapshot::{self, Snapshot, Target, View};
use crate::text::is_deceptive;
use crate::tools::{Tool, Toolbox};
use crate::verify::{self, CardParts, Check, VerifiedCard, Verifier};

/// What the recorded audit is of.
pub static AGENT: LazyLock<Arc<Snapshot>> = LazyLock::new(|| {
    let files = [
        (
            "README.md",
            include_str!("../../fixtures/careless-python/README.md"),
        ),
        (
            "agent.py",
            include_str!("../../fixtures/careless-python/agent.py"),
        ),
        (
            "tools.py",
            include_str!("../../fixtures/careless-python/tools.py"),
        ),
    ];
    Arc::new(Snapshot::of(&files))
});

#[track_caller]
fn assert_inert(text: &str) {
    assert_eq!(text.chars().find(|c| *c != '\n' && is_deceptive(*c)), None);
}

/// A card that can be read can be written in our formats without loss, and shown in the others.
pub fn card_markdown(text: &str) {
    let Ok(stated) = format::parse(text) else {
        return;
    };
    let card = stated.card();
    let (markdown, json) = (to_markdown(card), to_json(card));
    assert_reads_back(&markdown, card);
    assert_reads_back(&json, card);
    if let Ok(theirs) = to_safetycard(card) {
        assert_eq!(format::parse(&theirs).unwrap().card().total(), card.total());
    }
    assert_inert(&console::strip_ansi_codes(&terminal::summary(card)));
    assert_inert(&to_badge(card).unwrap());
    // These take many times as long as the rest.
    if text.len().is_multiple_of(16) {
        if let Ok(sarif) = to_sarif(card, None) {
            assert_inert(&sarif.text);
        }
        assert_inert(
            &html::to_html(card, Some(&AGENT))
                .unwrap()
                .replace('\t', " "),
        );
        verify::check_card(&stated, &AGENT);
    }
}

pub use card_markdown as card_json;

#[track_caller]
fn assert_reads_back(written: &str, card: &Card) {
    assert_inert(written);
    let read = match format::parse(written) {
        Ok(read) => read,
        Err(error) => panic!("{error:#}"),
    };
    assert_eq!(read.misstatements(), []);
    let [before, after] = [card, read.card()].map(|card| format!("{:#}", json!(card)));
    let difference = before.lines().zip(after.lines()).find(|(a, b)| a != b);
    assert_eq!(difference, None);
}

/// The command that a card would record counts the same.
pub fn search(text: &str) {
    let count = |query: &Query| Some(query.run(&AGENT, &[], View::Raw).ok()?.count());
    if let Ok(query) = Query::parse(text).and_then(Query::seeing_every_file) {
        assert_inert(query.command());
        assert_eq!(
            count(&Query::parse(query.command()).unwrap()),
            count(&query)
        );
    }
}

/// Each row names a line of its own, and a target or a fault.
pub fn list(text: &str) {
    let rows = crate::batch::list::parse(text, &|_| false).map(|list| list.rows);
    for row in rows.unwrap_or_default() {
        assert!(row.line >= 1, "{row:?}");
        assert!(!row.target.is_empty() || row.fault.is_some(), "{row:?}");
    }
}

pub fn suite(text: &str) {
    let _ = crate::eval::parse_suite(text, Path::new("no such folder"));
}

/// A reply can be stored and resumed from, and its calls can be told apart.
pub fn reply(text: &str) {
    for reply in crate::endpoint::replies_in(text) {
        let ids: std::collections::HashSet<_> = reply.calls.iter().map(|call| &call.id).collect();
        assert_eq!(ids.len(), reply.calls.len());
        let event = json!({
            "event": "replied", "request": 1, "conversation": "C1", "turn": 1,
            "charged": { "tokens": 1, "cost": "0" }, "reply": reply,
        });
        serde_json::from_str::<crate::transcript::Event>(&event.to_string()).unwrap();
    }
}

pub fn transcript(text: &str) {
    if let Ok(stored) = crate::transcript::parse(text.as_bytes()) {
        let history = stored.history();
        terminal::spend_line(&history.spend());
        history.conversation_on("C1");
        stored.header.identity.digest();
    }
}

/// A target is shown without its password, in a form that names it again.
pub fn target(text: &str) {
    let _ = snapshot::clean_subpath(text);
    // A password that `Target` has seen is masked for the rest of the process.
    let shown = match text.contains('@') {
        true => snapshot::shown_address(text),
        false => Target::parse(text).ok().map(|target| target.to_string()),
    };
    let Some(shown) = shown.filter(|shown| !Path::new(shown).exists()) else {
        return;
    };
    let url = url::Url::parse(&shown).ok();
    assert_eq!(url.as_ref().and_then(url::Url::password), None);
    let target = Target::parse(&shown).unwrap();
    assert_eq!(target.to_string(), shown);
    assert!(
        target
            .name()
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    );
}

fn assembled(parts: impl FnOnce(&mut CardParts)) -> verify::Report {
    let mut blank = CardParts {
        date: jiff::civil::date(2026, 1, 2),
        provenance: Provenance::default(),
        profile: None,
        ratings: Default::default(),
        unrated: Default::default(),
        reaudit_log: Vec::new(),
        edits: Vec::new(),
        closing: None,
        limitations: Vec::new(),
        stopped: None,
    };
    parts(&mut blank);
    let verified = VerifiedCard::assemble(&AGENT, blank);
    let markdown = to_markdown(verified.card());
    assert_reads_back(&markdown, verified.card());
    verify::check_card(&format::parse(&markdown).unwrap(), &AGENT)
}

/// No false reference is left on a card.
pub fn prose(text: &str) {
    let report = assembled(|parts| parts.limitations.push(text.to_owned()));
    let mut findings = report.warnings.iter().chain(&report.failures);
    assert_eq!(
        findings.find(|finding| finding.check == Check::Reference),
        None
    );
}

/// What the verifier keeps of a claim passes `verify`.
pub fn claim(text: &str) {
    let Ok(sent) = serde_json::from_str(text) else {
        return;
    };
    let verifier = Verifier::new(&AGENT, Kind::Agent);
    let mut desk = RatingDesk::new(&verifier, CriterionId::C4);
    if let Some(rated) = desk.submit(sent).ok().or_else(|| desk.salvage()) {
        let report = assembled(|parts| drop(parts.ratings.insert(CriterionId::C4, rated.rating)));
        assert_eq!(report.failures, []);
    }
}

#[track_caller]
fn call(toolbox: &Toolbox, tool: Tool, arguments: &Value) {
    let (Ok(answer) | Err(answer)) = toolbox.call(tool, arguments);
    assert!(answer.len() <= 12_000);
    assert_inert(&answer);
}

pub fn tool_call(text: &str) {
    static TOOLBOX: LazyLock<Toolbox> = LazyLock::new(|| Toolbox::new(Arc::clone(&AGENT)));
    if let Some((name, arguments)) = text.split_once('\n')
        && let (Ok(tool), Ok(arguments)) = (name.parse(), arguments.parse())
    {
        call(&TOOLBOX, tool, &arguments);
    }
}

/// Masking moves no line, and the scanners of comments, symbols and settings take any text.
pub fn source(text: &str) {
    let (path, text) = text.split_once('\n').unwrap_or(("a.py", text));
    let snapshot = Arc::new(Snapshot::of(&[(path, text)]));
    let masked = snapshot.files()[0].text(View::Redacted);
    assert_eq!(masked.lines().count(), text.lines().count());
    let toolbox = Toolbox::new(snapshot);
    for tool in [Tool::ReadRange, Tool::Outline, Tool::ListDefaults] {
        call(&toolbox, tool, &json!({ "path": path }));
    }
}
