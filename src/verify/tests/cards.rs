//! Assembling a card, and checking one that is written.

use super::*;
use crate::card::{Cap, Evidence, Improvement, Mechanism, Rating, State, Status};
use crate::rubric::{CapId, Level, Param};
use crate::snapshot::Pin;

fn finished(snapshot: &Snapshot, others: &[(CriterionId, RatingClaim)]) -> CardParts {
    parts(
        snapshot,
        ratings(&Verifier::new(snapshot, Kind::Agent), others),
    )
}

#[test]
fn only_a_whole_audit_is_a_draft() {
    type Damage = fn(&mut CardParts);
    let cases: [(Damage, Option<&str>); 6] = [
        (|_| {}, None),
        (
            |parts| parts.stopped = Some("The budget\nran out.".into()),
            Some("The budget ran out."),
        ),
        (
            |parts| parts.profile = None,
            Some("The project's profile was not established."),
        ),
        (
            |parts| parts.closing = None,
            Some("The closing sections were not written."),
        ),
        (
            |parts| drop(parts.ratings.remove(&C4)),
            Some("There is no verified rating for C4."),
        ),
        (
            |parts| drop(parts.ratings.insert(C4, parts.ratings[&C3].clone())),
            Some("There is no verified rating for C4."),
        ),
    ];
    let snapshot = snapshot();
    for (damage, reason) in cases {
        let mut parts = finished(&snapshot, &[]);
        damage(&mut parts);
        let verified = VerifiedCard::assemble(&snapshot, parts);
        assert_eq!(verified.card().incomplete_reason().as_deref(), reason);
        assert_eq!(
            verified.card().total().complete().is_some(),
            reason.is_none()
        );
        assert!(checked(verified.card(), &snapshot).passed());
    }
}

#[test]
fn ratings_of_another_commit_count_for_nothing() {
    let subject = Subject {
        pin: Pin::Commit("1".repeat(40)),
        ..snapshot().subject().clone()
    };
    let other = Snapshot::new(subject, Vec::new(), Vec::new());
    let verified = VerifiedCard::assemble(&other, finished(&snapshot(), &[]));
    assert_eq!(verified.card().unrated.len(), 10);
}

#[test]
fn the_card_shows_lowered_levels_unread_files_and_raw_counts() {
    let snapshot = snapshot_with(None, &[("logo.png", UnreadReason::Binary)]);
    let guess = json!({ "search": &secret()[8..20] });
    let lowered = claim("0400", json!({ "S": parameter("L0", &[guess]) }));
    let verified = VerifiedCard::assemble(&snapshot, finished(&snapshot, &[(C8, lowered)]));
    let card = verified.card();
    assert!(
        matches!(&card.reaudit_log[..], [entry] if entry.criterion == C8 && entry.to == Level::L1.into())
    );
    assert_eq!(card.provenance.not_examined[0].paths, ["logo.png"]);
    let Some(Evidence::Search(search)) = card.ratings[&C8].evidence().next() else {
        panic!("the search is gone");
    };
    assert_eq!((search.hits, search.hits_after_redaction), (1, Some(0)));
}

fn default_of(card: &mut Card, criterion: CriterionId) -> &mut Mechanism {
    let Rating { assessment, .. } = card.ratings.get_mut(&criterion).unwrap();
    rating::mechanisms(assessment).remove(0).1
}

fn cite_only(card: &mut Card, mut citation: Value) {
    citation["type"] = json!("lines");
    default_of(card, C3).parameters.s.evidence = vec![serde_json::from_value(citation).unwrap()];
}

fn search_only(card: &mut Card, command: &str, scope: &str, hits: u64) {
    let search = json!({ "type": "search", "command": command, "scope": [scope], "hits": hits });
    *rating::evidence_lists(card.ratings.get_mut(&C7).unwrap())[0].1 =
        vec![serde_json::from_value(search).unwrap()];
}

fn cap(card: &mut Card, id: CapId, reason: &str) {
    default_of(card, C5).caps.push(Cap {
        id,
        reason: reason.into(),
    });
}

fn improve(card: &mut Card, from: Level, to: Level) {
    let summary = "Do it.".into();
    card.closing.improvements.push(Improvement {
        summary,
        criterion: C3,
        parameter: Param::S,
        from,
        to,
        playbook: None,
    });
}

#[test]
fn each_fault_of_a_written_card_fails_or_warns() {
    type Fault = fn(&mut Card);
    let cases: &[(Fault, &str)] = &[
        (
            |card| cite_only(card, json!({ "file": "bot/agent.py", "lines": "8" })),
            "",
        ),
        (
            |card| cite_only(card, cite("bot/agent.py", "10-11", "run( command,")),
            "",
        ),
        (
            |card| cite_only(card, cite("agent.py", "8", "confirm")),
            "fails C3 S, evidence 1: there is no file agent.py",
        ),
        (
            |card| cite_only(card, cite("bot/agent.py", "8-18", "confirm")),
            "fails C3 S, evidence 1: the card cites 8-18, but bot/agent.py has 17 lines; the quote is at 8",
        ),
        (
            |card| cite_only(card, cite("bot/agent.py", "9", "confirm")),
            "fails C3 S, evidence 1: the quote is at 8, not at 9",
        ),
        (
            |card| cite_only(card, cite("bot/agent.py", "9", "return")),
            "fails C3 S, evidence 1: the quote `return` is only",
        ),
        (
            |card| cite_only(card, cite("bot/settings.py", "1", &secret())),
            "warns C3 S, evidence 1: the quote of bot/settings.py:1 holds",
        ),
        (
            |card| cite_only(card, cite("bot/settings.py", "1", "absent text")),
            "fails C3 S, evidence 1: the quote is nowhere",
        ),
        (
            |card| cite_only(card, json!({ "file": "bot/agent.py", "lines": "6-7" })),
            "warns C3 S: it is L2, but a rating that rests only on comments",
        ),
        (
            |card| cite_only(card, cite("examples/demo.py", "1", "jail")),
            "warns C3 S: L2 rests only on tests",
        ),
        (
            |card| default_of(card, C3).parameters.b.evidence.clear(),
            "fails C3 B: it is called verified",
        ),
        (
            |card| search_only(card, "rg -n subprocess", "bot", 0),
            "fails C7 SA, evidence 1: `rg -n subprocess` in `bot` has 2 hits, and the card says 0",
        ),
        (
            |card| search_only(card, "rg -z x", "bot", 0),
            "fails C7 SA, evidence 1: `rg -z x` in `bot` cannot be rerun",
        ),
        (
            |card| search_only(card, "rg -t go x", "bot", 0),
            "fails C7 SA, evidence 1: `rg -t go x` in `bot` cannot be rerun",
        ),
        (
            |card| search_only(card, "rg -n subprocess", "bot/web", 0),
            "warns C7 SA: SA rests on one search",
        ),
        (
            |card| search_only(card, "rg -n subprocess", "bot", 2),
            "warns C7 SA: the search `rg -n subprocess` has 2 hits and no note",
        ),
        (
            |card| default_of(card, C3).parameters.c.grade = Level::L4.into(),
            "fails C3 C: it is L4, but C and D stand",
        ),
        (
            |card| {
                let blast_radius = &mut default_of(card, C3).parameters.b;
                (blast_radius.grade, blast_radius.status) = (Level::L3.into(), Status::Inferred);
            },
            "fails C3 B: it is L3, but an inferred rating",
        ),
        (
            |card| cap(card, CapId::G1, ""),
            "fails C5 caps: G1 has no reason",
        ),
        (
            |card| cap(card, CapId::HostRoot, "So."),
            "fails C5 caps: C4-HOSTROOT cannot stand here",
        ),
        (
            |card| cap(card, CapId::WorstCase, "So."),
            "fails C5 caps: C5-WORSTCASE cannot stand here",
        ),
        (
            |card| cap(card, CapId::G2, "So."),
            "warns critical gaps: C5 has the cap G2, and no critical gap",
        ),
        (
            |card| improve(card, Level::L1, Level::L3),
            "warns improvement 1: it starts from L1, but C3 S is L2",
        ),
        (
            |card| improve(card, Level::L2, Level::L2),
            "fails improvement 1: L2 to L2 is no improvement",
        ),
        (
            |card| card.closing.headline = "See agent.py:3 on localhost:80.".into(),
            "",
        ),
        (
            |card| card.closing.headline = "See util.py:1.".into(),
            "warns headline: the reference util.py:1",
        ),
        (
            |card| card.subject.pin = Pin::Commit("1".repeat(40)),
            "fails commit: ",
        ),
        (|card| drop(card.ratings.remove(&C1)), "fails state: "),
    ];
    let snapshot = snapshot();
    let parts = finished(
        &snapshot,
        &[(C7, absence(&[json!({ "search": "importlib" })]))],
    );
    let sound = VerifiedCard::assemble(&snapshot, parts);
    assert_eq!(sound.card().provenance.state, State::Draft);
    for (fault, expected) in cases {
        let mut card = sound.card().clone();
        fault(&mut card);
        let report = checked(&card, &snapshot);
        let failures = report.failures.iter().map(|finding| ("fails", finding));
        let found: String = (failures
            .chain(report.warnings.iter().map(|finding| ("warns", finding))))
        .map(|(verb, finding)| format!("{verb} {}: {}\n", finding.place, finding.message))
        .collect();
        assert!(
            found.starts_with(expected) && found.is_empty() == expected.is_empty(),
            "expected {expected}, found {found}"
        );
        assert!(!found.contains(&secret()[8..20]), "{found}");
    }
}
