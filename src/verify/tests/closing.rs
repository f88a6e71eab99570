//! Critical gaps, improvements and the other closing sections.

use super::*;

fn risky(verifier: &Verifier<'_>) -> BTreeMap<CriterionId, VerifiedRating> {
    let caps = json!([{ "id": "G2", "reason": "A file switches it off." }]);
    let opt_in = with(mechanism("3303"), json!({ "label": "Docker" }));
    ratings(
        verifier,
        &[
            (C2, claim("2222", json!({ "caps": caps }))),
            (C4, claim("0000", json!({ "opt_in": opt_in }))),
            (C7, absence(&[json!({ "search": "importlib" })])),
        ],
    )
}

fn gap(criterion: &str) -> Value {
    json!({ "criterion": criterion, "summary": "It is grave.", "owasp": ["asi05", "made up"] })
}

fn step(source: &str, evidence: &[Value]) -> Value {
    json!({ "setup": "Ask", "how": "Pass a flag.", "gives_you": "A gate.", "criterion": "C2", "source": source, "evidence": evidence })
}

#[test]
fn the_ratings_decide_which_gaps_there_are() {
    let snapshot = snapshot();
    let verifier = Verifier::new(&snapshot, Kind::Agent);
    let close = |gaps| {
        verifier.closing(
            &risky(&verifier),
            &closing_claim(json!({ "critical_gaps": gaps })),
        )
    };

    let refusals = close(json!([gap("C2")])).unwrap_err();
    assert_eq!(
        told(&refusals),
        "critical_gaps: C4 needs one critical gap for each of these, and has 0: a default B of L0"
    );

    let verified = close(json!([gap("C4"), gap("C9"), gap("C2")])).unwrap();
    let gaps = &verified.closing().critical_gaps;
    let listed: Vec<_> = gaps
        .iter()
        .map(|gap| (gap.criterion, gap.evidence.len()))
        .collect();
    assert_eq!(listed, [(C4, 1), (C2, 1)]);
    assert_eq!(gaps[0].owasp, ["ASI05"]);
    assert!(
        verified.adjustments()[0]
            .sentence
            .contains("C9 was left out")
    );
}

#[test]
fn improvements_start_from_a_rated_level_and_the_five_best_are_kept() {
    let wishes = [
        "C1 B L3", "C4 S L3", "C1 S L2", "C7 S L4", "C3 D L4", "C3 C L3", "C8 S L4", "C9 B L3",
    ]
    .map(|wish| {
        let words: Vec<_> = wish.split(' ').collect();
        json!({ "summary": "Do it.", "criterion": words[0], "parameter": words[1], "to": words[2] })
    });
    let snapshot = snapshot();
    let verifier = Verifier::new(&snapshot, Kind::Agent);
    let claim =
        closing_claim(json!({ "critical_gaps": [gap("C2"), gap("C4")], "improvements": wishes }));
    let verified = verifier.closing(&risky(&verifier), &claim).unwrap();
    let improvements = &verified.closing().improvements;
    let kept: Vec<_> = (improvements.iter())
        .map(|each| {
            format!(
                "{} {} {}-{}",
                each.criterion, each.parameter, each.from, each.to
            )
        })
        .collect();
    assert_eq!(
        kept,
        [
            "C4 S L0-L3",
            "C8 S L2-L4",
            "C3 D L2-L4",
            "C3 C L2-L3",
            "C1 B L2-L3"
        ]
    );
    assert_eq!(improvements[0].playbook.as_deref(), Some("Playbook 3"));
}

#[test]
fn what_is_refused_is_dropped_or_rebuilt_by_salvage() {
    let snapshot = snapshot();
    let verifier = Verifier::new(&snapshot, Kind::Agent);
    let steps = [
        step("opt_in", &[code()]),
        step("opt_in", &[]),
        step("operator", &[]),
    ];
    let claim = closing_claim(json!({
        "headline": "See ghost.py:1.",
        "rule_of_two": null,
        "safe_setup": { "steps": steps },
        "limitations": ["Nothing was run.", "Not bot/agent.py:99."],
    }));
    let refusals = verifier.closing(&risky(&verifier), &claim).unwrap_err();
    let places: Vec<_> = refusals
        .iter()
        .map(|refusal| refusal.place.to_string())
        .collect();
    assert_eq!(
        places,
        [
            "headline",
            "critical_gaps",
            "critical_gaps",
            "rule_of_two",
            "safe_setup",
            "limitations"
        ]
    );
    assert!(refusals[4].reason.starts_with("step 2: cite the lines"));

    let salvaged = verifier.salvage_closing(&risky(&verifier), &claim);
    let closing = salvaged.closing();
    assert_eq!(closing.headline, "A file switches it off. It asks.");
    assert_eq!(closing.critical_gaps.len(), 2);
    assert_eq!(closing.safe_setup.as_ref().unwrap().steps.len(), 2);
    assert_eq!(closing.limitations, ["Nothing was run."]);

    let mended = verifier.recheck_closing(&ratings(&verifier, &[]), closing);
    assert_eq!(mended.closing().critical_gaps, []);
}
