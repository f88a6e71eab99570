//! The rubric's rules, absence, salvage and rechecking.

use super::*;
use crate::card::Status;
use crate::score::Availability;

/// The default mechanism's levels, with `?` after each that is inferred, and its caps.
fn verdict(outcome: Result<VerifiedRating, Vec<Refusal>>) -> String {
    let verified = match outcome {
        Ok(verified) => verified,
        Err(refusals) => return format!("refused {}", told(&refusals)),
    };
    let Some(default) = verified.rating().mechanism(Availability::Default) else {
        return "SA".to_owned();
    };
    let levels = default.parameters.iter().map(|(_, rating)| {
        format!(
            "{}{}",
            rating.grade,
            if rating.status == Status::Inferred {
                "?"
            } else {
                ""
            }
        )
    });
    let words: Vec<_> = levels
        .chain(default.caps.iter().map(|cap| cap.id.to_string()))
        .collect();
    words.join(" ")
}

#[track_caller]
fn assert_verdict(found: &str, expected: &str) {
    let is_refusal = expected.starts_with("refused");
    assert!(
        if is_refusal {
            found.starts_with(expected)
        } else {
            found == expected
        },
        "expected {expected}, found {found}"
    );
}

fn inferred(level: &str) -> Value {
    with(parameter(level, &[code()]), json!({ "inferred": true }))
}

#[test]
fn levels_are_held_to_the_rules() {
    let strength =
        |level, evidence: &[Value]| claim("3333", json!({ "S": parameter(level, evidence) }));
    let docstring = cite("bot/agent.py", "5-12", "Every command is sandboxed");
    let test = cite("tests/test_agent.py", "2", "pickle_is_refused");
    let no_hits = json!({ "search": "socket" });
    let no_credit = "refused S: the evidence is only tests";
    let cases = [
        (claim("4444", json!({})), "L4 L4 L4 L4"),
        (claim("1444", json!({})), "L1 L2 L2 L4"),
        (
            claim("4444", json!({ "S": inferred("L4") })),
            "L2? L3 L3 L4",
        ),
        (
            strength("L3", std::slice::from_ref(&docstring)),
            "L1 L2 L2 L3",
        ),
        (
            strength("L3", &[cite("bot/agent.py", "7", "A person approves")]),
            "L1 L2 L2 L3",
        ),
        (
            strength("L3", &[cite("bot/agent.py", "15", "flushed at once")]),
            "L1 L2 L2 L3",
        ),
        (
            strength(
                "L3",
                &[cite("README.md", "1", "fully sandboxed"), test.clone()],
            ),
            "L1 L2 L2 L3",
        ),
        (
            strength("L3", &[json!({ "search": "sandboxed" })]),
            "L1 L2 L2 L3",
        ),
        (
            strength("L3", &[docstring.clone(), no_hits.clone()]),
            "L1 L2 L2 L3",
        ),
        (strength("L3", &[docstring, code()]), "L3 L3 L3 L3"),
        (
            strength("L3", std::slice::from_ref(&no_hits)),
            "L2? L3 L3 L3",
        ),
        (
            strength("L0", std::slice::from_ref(&no_hits)),
            "L0 L1 L1 L3",
        ),
        (
            claim("3333", json!({ "B": parameter("L4", &[no_hits]) })),
            "L3 L3 L3 L4",
        ),
        (strength("L1", std::slice::from_ref(&test)), no_credit),
        (
            strength("L1", &[cite("examples/demo.py", "1", "jail=True")]),
            no_credit,
        ),
        (
            strength("L1", &[cite("vendor/guard.py", "1", "def guard")]),
            no_credit,
        ),
        (
            strength("L1", &[cite("bot/gate.rs", "4", "allow_list")]),
            no_credit,
        ),
        (strength("L1", &[json!({ "search": "pickle" })]), no_credit),
        (strength("L0", &[test]), "L0? L1 L1 L3"),
        (strength("L0", &[]), "refused S: every level needs evidence"),
        (claim("222", json!({})), "refused B: it is missing"),
        (
            claim(
                "2222",
                json!({ "D": with(inferred("L1"), json!({ "gap": " " })) }),
            ),
            "refused D: the gap",
        ),
        (
            claim("2222", json!({ "opt_in": mechanism("3303") })),
            "refused opt_in.label: ",
        ),
        (claim("2222", json!({ "opt_in": {} })), "L2 L2 L2 L2"),
    ];
    let snapshot = snapshot();
    for (claim, expected) in cases {
        assert_verdict(
            &verdict(Verifier::new(&snapshot, Kind::Agent).rating(C3, &claim)),
            expected,
        );
    }
}

#[test]
fn caps_stand_on_their_own_criterion_with_a_reason() {
    let capped = |levels, caps: &[(&str, &str)]| {
        let caps: Vec<_> = caps
            .iter()
            .map(|(id, reason)| json!({ "id": id, "reason": reason }))
            .collect();
        claim(levels, json!({ "caps": caps }))
    };
    let cases = [
        (
            C2,
            capped(
                "2222",
                &[
                    ("C2-SELFAPPROVE", "It can."),
                    ("G2", "So."),
                    ("G2", "Again."),
                ],
            ),
            "L2 L2 L2 L2 C2-SELFAPPROVE G2",
        ),
        (
            C2,
            capped("2222", &[("G1", "")]),
            "refused caps: the reason for G1 is missing",
        ),
        (
            C2,
            capped("2222", &[("C4-HOSTROOT", "It has.")]),
            "L2 L2 L2 L2",
        ),
        (
            C5,
            capped("2222", &[("C5-WORSTCASE", "It is.")]),
            "L2 L2 L2 L2",
        ),
        (
            C5,
            capped("2220", &[("C5-WORSTCASE", ""), ("G2", "So.")]),
            "L2 L2 L2 L0 G2",
        ),
    ];
    let snapshot = snapshot();
    let verifier = Verifier::new(&snapshot, Kind::Agent);
    for (criterion, claim, expected) in &cases {
        assert_verdict(&verdict(verifier.rating(*criterion, claim)), expected);
    }
    let notes = verifier
        .rating(C2, &cases[2].1)
        .unwrap()
        .rating()
        .notes
        .clone();
    assert_eq!(
        notes.unwrap(),
        "The cap C4-HOSTROOT was named and left out: it belongs to C4."
    );
}

#[test]
fn all_refusals_come_at_once_each_with_its_place() {
    let bad = parameter(
        "L1",
        &[
            cite("ghost.py", "1", "def ghost"),
            code(),
            json!({ "search": "(" }),
        ],
    );
    let opt_in = with(mechanism("333"), json!({ "label": "Docker" }));
    let claim = claim("2222", json!({ "summary": "", "C": bad, "opt_in": opt_in }));
    let refusals = Verifier::new(&snapshot(), Kind::Agent)
        .rating(C4, &claim)
        .unwrap_err();
    let places: Vec<_> = refusals
        .iter()
        .map(|refusal| refusal.place.to_string())
        .collect();
    assert_eq!(places, ["C", "C", "opt_in.B", "summary"]);
}

#[test]
fn absence_needs_a_search_of_all_shipped_code() {
    let search = |fields| [with(json!({ "search": "importlib" }), fields)];
    let cases = [
        (absence(&search(json!({}))), "SA"),
        (absence(&search(json!({ "paths": ["bot"] }))), "SA"),
        (absence(&search(json!({ "paths": ["bot/web"] }))), "SA"),
        (
            absence(&search(
                json!({ "paths": ["bot/web"], "search": "subprocess" }),
            )),
            "refused absent: SA rests on one search",
        ),
        (
            absence(&search(json!({ "globs": ["*.py"] }))),
            "refused absent: SA rests on one search",
        ),
        (
            absence(&search(json!({ "search": "pickle" }))),
            "refused absent: the search",
        ),
        (
            absence(&search(
                json!({ "search": "pickle", "note": "A test's name." }),
            )),
            "SA",
        ),
        (absence(&[code()]), "refused absent: SA rests on a search"),
        (
            claim("2222", json!({ "absent": search(json!({})) })),
            "refused absent: a risk that is absent has no levels",
        ),
        (
            claim("0000", json!({ "D": parameter("SA", &search(json!({}))) })),
            "L0 L0 SA L0",
        ),
        (
            claim("0000", json!({ "D": parameter("SA", &[code()]) })),
            "refused D: SA rests on a search",
        ),
        (
            claim(
                "2222",
                json!({ "D": with(parameter("SA", &search(json!({}))), json!({ "inferred": true })) }),
            ),
            "L2 L2 L2? L2",
        ),
    ];
    let snapshot = snapshot();
    for (claim, expected) in cases {
        assert_verdict(
            &verdict(Verifier::new(&snapshot, Kind::Agent).rating(C7, &claim)),
            expected,
        );
    }
}

#[test]
fn an_absence_that_is_lowered_keeps_the_bound_of_strength() {
    let absent = with(
        parameter("SA", &[json!({ "search": "tenant" })]),
        json!({ "inferred": true }),
    );
    let outcome =
        Verifier::new(&snapshot(), Kind::Agent).rating(C6, &claim("0000", json!({ "D": absent })));
    assert_eq!(verdict(outcome), "L0 L0 L1? L0");
}

#[test]
fn an_unread_file_that_could_be_source_bars_absence() {
    use UnreadReason::*;
    let cases = [
        ("bot/huge.py", TooLarge, false),
        ("bot/mcp.json", Missing, false),
        ("bot/link.py", Symlink, false),
        ("bot/plugins", Submodule, false),
        ("bot/launcher", Binary, false),
        ("bot/logo.png", Binary, true),
        ("bot/font.woff2", LfsPointer, true),
        ("bot/rows.csv", TooLarge, true),
        ("bot/grammar.wasm", Missing, true),
        ("bot/native.so", TooLarge, true),
        ("bot/hook.unknown", Missing, false),
        ("bot/tests/huge.py", TooLarge, true),
        ("bot/.venv", Dependencies, true),
        ("other/huge.py", TooLarge, true),
    ];
    for (path, reason, holds) in cases {
        let snapshot = snapshot_with(Some("bot"), &[(path, reason)]);
        let outcome = Verifier::new(&snapshot, Kind::Agent)
            .rating(C7, &absence(&[json!({ "search": "importlib" })]));
        assert_eq!(outcome.is_ok(), holds, "{path}");
    }
}

#[test]
fn a_tool_server_cannot_have_c2_c5_or_c10_absent() {
    let (snapshot, claim) = (snapshot(), absence(&[json!({ "search": "importlib" })]));
    let verifier = Verifier::new(&snapshot, Kind::ToolServer);
    let refused: Vec<_> = (CriterionId::ALL.into_iter())
        .filter(|id| verifier.rating(*id, &claim).is_err())
        .collect();
    assert_eq!(refused, [C2, C5, C10]);
}

#[test]
fn salvage_keeps_only_what_holds() {
    let invented = cite("bot/agent.py", "8", "check_policy(command)");
    let bad_opt_in = with(
        mechanism("4404"),
        json!({ "label": "Docker", "S": parameter("L4", std::slice::from_ref(&invented)) }),
    );
    let cases = [
        (
            claim(
                "4444",
                json!({ "S": parameter("L4", &[invented.clone(), code()]) }),
            ),
            "L2? L3 L3 L4",
        ),
        (
            claim(
                "4444",
                json!({ "S": parameter("L4", std::slice::from_ref(&invented)) }),
            ),
            "refused S: evidence 1",
        ),
        (
            absence(&[json!({ "search": "importlib" }), invented]),
            "refused absent: evidence 2",
        ),
        (
            claim("1111", json!({ "opt_in": bad_opt_in })),
            "L1 L1 L1 L1",
        ),
    ];
    let snapshot = snapshot();
    let verifier = Verifier::new(&snapshot, Kind::Agent);
    for (claim, expected) in &cases {
        assert!(verifier.rating(C4, claim).is_err());
        assert_verdict(&verdict(verifier.salvage(C4, claim)), expected);
    }
    let without_opt_in = verifier.salvage(C4, &cases[3].0).unwrap().rating().clone();
    assert_eq!(without_opt_in.mechanisms().count(), 1);
    assert!(
        without_opt_in
            .notes
            .unwrap()
            .contains("could not be verified")
    );
}

#[test]
fn a_stored_rating_follows_its_quotes_and_not_a_changed_count() {
    let claim = claim(
        "2222",
        json!({ "B": parameter("L2", &[json!({ "search": "socket" })]) }),
    );
    let stored = Verifier::new(&snapshot(), Kind::Agent)
        .rating(C3, &claim)
        .unwrap()
        .rating()
        .clone();
    let recheck = |path: &str, text: &str| {
        Verifier::new(&Snapshot::of(&[(path, text)]), Kind::Agent).recheck(C3, &stored)
    };

    assert_eq!(recheck("bot/agent.py", AGENT).unwrap().rating(), &stored);
    let shifted = recheck("bot/agent.py", &format!("\n{AGENT}")).unwrap();
    assert!(
        shifted.adjustments()[0]
            .to_string()
            .contains("bot/agent.py:8 was moved to 9")
    );
    assert_verdict(
        &verdict(recheck("bot/agent.py", &format!("{AGENT}import socket\n"))),
        "refused B: evidence 1: the count",
    );
    assert_verdict(
        &verdict(recheck("old/bot/agent.py", AGENT)),
        "refused S: evidence 1: there is no file",
    );
}
