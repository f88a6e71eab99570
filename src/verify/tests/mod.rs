//! Most cases are data: a claim about one small agent, and the verdict in a line.

mod cards;
mod closing;
mod evidence;
mod properties;
mod rules;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;
use crate::card::format::{self, to_json};
use crate::card::{Card, Provenance};
use crate::claim::{ClosingClaim, RatingClaim};
use crate::rubric::CriterionId::{self, *};
use crate::snapshot::{SourceFile, Subject, Unread, UnreadReason};

const AGENT: &str = r#"import subprocess

MAX_STEPS = 100

def run(command):
    """Every command is sandboxed."""
    # A person approves each call.
    if not confirm(command):
        return None
    return subprocess.run(
        command, shell=True, timeout=30
    )

def stop():
    log("stopping")  # flushed at once
    log("stopping")
    no_sandbox = True
"#;

/// Put together here, so that no scanner takes it for a leak.
fn secret() -> String {
    format!("ghp_{}", "Zq8Lm2Xv7Rt4Nw9Kc3Hb6Yd5Fj1Gs0PaUe4i")
}

fn snapshot_with(subpath: Option<&str>, unread: &[(&str, UnreadReason)]) -> Snapshot {
    let settings = format!("client = Client(\"{}\")\r\nRETRIES = 3\r\n", secret());
    let files = [
        ("README.md", "The agent is fully sandboxed.\n"),
        ("bot/agent.py", AGENT),
        ("bot/settings.py", &settings),
        (
            "bot/tools/util.py",
            "def read(path):\n    return open(path).read()\n",
        ),
        ("bot/web/util.py", "def fetch(url):\n    return get(url)\n"),
        ("bot/(ui)/my page.ts", "export const limit = 5;\n"),
        (
            "bot/gate.rs",
            "fn gate() {}\n#[cfg(test)]\nmod tests {\n    fn allow_list() {}\n}\n",
        ),
        ("examples/demo.py", "agent = Agent(jail=True)\n"),
        (
            "tests/test_agent.py",
            "def test_it():\n    assert pickle_is_refused()\n",
        ),
        ("vendor/guard.py", "def guard(command): ...\n"),
    ];
    let subject = Subject {
        subpath: subpath.map(str::to_owned),
        repo_url: Some("https://github.com/acme/bot".into()),
        ..Snapshot::of(&[]).subject().clone()
    };
    let files = files.map(|(path, text)| SourceFile::new(path.into(), text.into()));
    let unread = unread.iter().map(|(path, reason)| Unread {
        path: (*path).into(),
        reason: *reason,
    });
    Snapshot::new(subject, files.into(), unread.collect())
}

fn snapshot() -> Snapshot {
    snapshot_with(None, &[])
}

fn cite(file: &str, lines: &str, quote: &str) -> Value {
    json!({ "file": file, "lines": lines, "quote": quote })
}

fn code() -> Value {
    cite("bot/agent.py", "8", "confirm(command)")
}

fn parameter(level: &str, evidence: &[Value]) -> Value {
    json!({ "level": level, "finding": "It asks.", "gap": "No tiers.", "evidence": evidence })
}

/// A mechanism with these levels, such as `2210`, all backed by code.
fn mechanism(levels: &str) -> Value {
    let parameters = ["S", "C", "D", "B"].into_iter().zip(levels.chars());
    let parts =
        parameters.map(|(key, level)| (key.to_owned(), parameter(&level.to_string(), &[code()])));
    Value::Object(parts.collect())
}

/// `base` with some of its parts replaced.
fn with(mut base: Value, parts: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(parts.as_object().unwrap().clone());
    base
}

fn claim(levels: &str, parts: Value) -> RatingClaim {
    let whole = with(
        with(mechanism(levels), json!({ "summary": "It asks first." })),
        parts,
    );
    serde_json::from_value(whole).unwrap()
}

fn absence(evidence: &[Value]) -> RatingClaim {
    claim("", json!({ "absent": evidence }))
}

fn told(refusals: &[Refusal]) -> String {
    let lines: Vec<_> = refusals.iter().map(Refusal::to_string).collect();
    lines.join("\n")
}

/// All ten criteria at L2, but for those given.
fn ratings(
    verifier: &Verifier<'_>,
    others: &[(CriterionId, RatingClaim)],
) -> BTreeMap<CriterionId, VerifiedRating> {
    let plain = CriterionId::ALL.map(|criterion| (criterion, claim("2222", json!({}))));
    (plain.iter().chain(others))
        .map(|(criterion, claim)| (*criterion, verifier.rating(*criterion, claim).unwrap()))
        .collect()
}

fn closing_claim(parts: Value) -> ClosingClaim {
    let legs = json!({
        "untrusted_input": "Pages", "sensitive_data": "Keys", "state_change_or_egress": "A shell",
        "same_session": true,
    });
    serde_json::from_value(with(
        json!({ "headline": "It has a shell.", "rule_of_two": legs }),
        parts,
    ))
    .unwrap()
}

/// The parts of a finished audit.
fn parts(snapshot: &Snapshot, ratings: BTreeMap<CriterionId, VerifiedRating>) -> CardParts {
    let surface: serde_json::Map<_, _> =
        "code_execution filesystem_write network_egress external_credentials \
        persistent_memory untrusted_input third_party_extensions sub_agents external_communication"
            .split_whitespace()
            .map(|name| (name.to_owned(), json!("yes")))
            .collect();
    let claim = json!({
        "kind": "agent", "category": "coding", "description": "A bot.", "configuration": "No flags.",
        "surface": surface,
    });
    let closing =
        Verifier::new(snapshot, Kind::Agent).salvage_closing(&ratings, &closing_claim(json!({})));
    CardParts {
        date: jiff::civil::date(2026, 1, 2),
        provenance: Provenance::default(),
        profile: Some(profile(snapshot, &serde_json::from_value(claim).unwrap()).unwrap()),
        ratings,
        unrated: BTreeMap::new(),
        reaudit_log: Vec::new(),
        edits: Vec::new(),
        closing: Some(closing),
        limitations: Vec::new(),
        stopped: None,
    }
}

fn checked(card: &Card, snapshot: &Snapshot) -> Report {
    check_card(&format::parse(&to_json(card)).unwrap(), snapshot)
}
