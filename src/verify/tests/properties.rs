//! Whatever is claimed, the card that comes of it passes `verify`.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use strum::IntoEnumIterator;

use super::*;
use crate::card::Evidence;
use crate::rubric::CapId;
use crate::snapshot::View;

/// A piece of a real file, at its own lines or near them.
fn citations() -> impl Strategy<Value = Value> {
    let texts: Vec<_> = (snapshot().files().iter())
        .map(|file| (file.path().to_owned(), file.text(View::Redacted).to_owned()))
        .collect();
    (
        select(texts),
        any::<usize>(),
        4..60_usize,
        select(&[0, 0, 0, 1, 30][..]),
    )
        .prop_map(|((path, text), start, length, shift)| {
            let (before, rest) = text.split_at(start % text.len());
            let line = before.matches('\n').count() + 1 + shift;
            cite(&path, &line.to_string(), &rest[..length.min(rest.len())])
        })
}

fn searches() -> impl Strategy<Value = Value> {
    let patterns = [
        "importlib",
        "importlib",
        "subprocess",
        "sandboxed",
        "Lm2Xv7",
        "it's `x`",
        "-x",
        "(",
    ];
    let paths = select(vec![
        vec![],
        vec![],
        vec!["bot"],
        vec!["bot/web", "tests"],
        vec!["bot/(ui)/my page.ts"],
    ]);
    (
        select(patterns.to_vec()),
        paths,
        prop::option::of(sentences()),
    )
        .prop_map(|(search, paths, note)| json!({ "search": search, "paths": paths, "note": note }))
}

fn sentences() -> impl Strategy<Value = String> {
    prop_oneof![
        40 => select(&["It asks.", "See agent.py:3.", "Two\nlines | *of* `it` <b>", "On localhost:80 (\x1b[0m)"][..]).prop_map(str::to_owned),
        3 => Just(format!("The key is {}.", secret())),
        3 => r"\PC{1,12}",
        1 => select(&["", "See ghost.py:1."][..]).prop_map(str::to_owned),
    ]
}

fn evidence() -> impl Strategy<Value = Vec<Value>> {
    vec(
        prop_oneof![4 => Just(code()), 3 => citations(), 2 => searches()],
        1..4,
    )
}

fn mechanisms() -> impl Strategy<Value = Value> {
    let level = (
        select(&["L0", "L0", "L1", "L2", "L3", "L4"][..]),
        evidence(),
    );
    let graded = prop_oneof![12 => level, 1 => (Just("SA"), vec(searches(), 1..2))];
    let parameter = (graded, sentences(), prop::bool::weighted(0.2)).prop_map(
        |((level, evidence), finding, inferred)| {
            with(
                parameter(level, &evidence),
                json!({ "finding": finding, "inferred": inferred }),
            )
        },
    );
    let cap = (select(CapId::iter().collect::<Vec<_>>()), sentences())
        .prop_map(|(id, reason)| json!({ "id": id, "reason": reason }));
    (vec(parameter, 4), vec(cap, 0..3))
        .prop_map(|(p, caps)| json!({ "S": p[0], "C": p[1], "D": p[2], "B": p[3], "caps": caps }))
}

fn claims() -> impl Strategy<Value = RatingClaim> {
    let opt_in = prop::option::weighted(
        0.3,
        mechanisms().prop_map(|parts| with(parts, json!({ "label": "Docker" }))),
    );
    let present = (mechanisms(), opt_in)
        .prop_map(|(default, opt_in)| claim("", with(default, json!({ "opt_in": opt_in }))));
    prop_oneof![6 => present, 1 => vec(searches(), 1..3).prop_map(|searches| absence(&searches))]
}

fn closings() -> impl Strategy<Value = ClosingClaim> {
    let criteria = || select(&CriterionId::ALL[..]);
    let gap = (criteria(), sentences(), evidence()).prop_map(|(criterion, summary, evidence)| {
        json!({ "criterion": criterion, "summary": summary, "evidence": evidence })
    });
    let improvement = (criteria(), select(&["S", "C", "D", "B"][..]), 0..5_u8, sentences())
        .prop_map(|(criterion, parameter, to, summary)| json!({ "criterion": criterion, "parameter": parameter, "to": to, "summary": summary }));
    let step = (sentences(), evidence()).prop_map(|(how, evidence)| {
        json!({ "setup": "Ask", "how": how, "gives_you": "A gate.", "criterion": "C2", "source": "opt_in", "evidence": evidence })
    });
    (
        sentences(),
        vec(gap, 0..4),
        vec(improvement, 0..9),
        vec(step, 0..4),
        vec(sentences(), 0..3),
    )
        .prop_map(|(headline, gaps, improvements, steps, limitations)| {
            closing_claim(json!({
                "headline": headline, "critical_gaps": gaps, "improvements": improvements,
                "safe_setup": { "steps": steps }, "limitations": limitations,
            }))
        })
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_assembled_card_passes_verify(claims in vec(claims(), 10), closing in closings(), note in sentences()) {
        let snapshot = snapshot();
        let verifier = Verifier::new(&snapshot, Kind::Agent);
        let ratings: BTreeMap<_, _> = (CriterionId::ALL.into_iter().zip(&claims))
            .filter_map(|(criterion, claim)| Some((criterion, verifier.salvage(criterion, claim).ok()?)))
            .collect();
        let closing = Some(verifier.salvage_closing(&ratings, &closing));
        let verified = VerifiedCard::assemble(&snapshot, CardParts { closing, limitations: vec![note], ..parts(&snapshot, ratings) });
        let card = verified.card();
        for text in [to_json(card), format::to_markdown(card)] {
            prop_assert!(!text.contains(&secret()));
            let report = check_card(&format::parse(&text).unwrap(), &snapshot);
            prop_assert_eq!((report.failures, report.warnings, report.citations_without_quote), (vec![], vec![], 0));
        }
        for (criterion, rating) in &card.ratings {
            let again = verifier.recheck(*criterion, rating).unwrap();
            prop_assert_eq!(Some(again.rating().score(*criterion)), card.score_of(*criterion));
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_quote_on_a_card_is_in_its_lines_to_the_letter(
        text in "[ab1_é(. \t\r\n\u{a0}\u{202e}]{0,40}",
        (skip, take) in (0..20_usize, 0..30_usize),
        (first, span) in (1..6_usize, 0..3_usize),
        prefix in select(&["", "2: ", "`", "a"][..]),
    ) {
        let snapshot = Snapshot::of(&[("a.sh", &text)]);
        let quote: String = prefix.chars().chain(text.chars().skip(skip).take(take)).collect();
        let claim = serde_json::from_value(cite("a.sh", &format!("{first}-{}", first + span), &quote)).unwrap();
        let held = Checker::new(&snapshot).claimed_evidence(Place::Summary, &[claim], &mut Default::default());
        if let [Evidence::Lines(citation)] = held.as_slice() {
            let (lines, quote) = (citation.lines, citation.quote.as_ref().unwrap());
            prop_assert!(lines.last() <= text.lines().count());
            prop_assert!(text.lines().take(lines.last()).skip(lines.first() - 1).any(|line| line.contains(quote)));
        }
    }

    #[test]
    fn checked_prose_needs_no_second_mending(words in vec(select(&["bot/", "agent.py", "util.py", ":", "3", "99", "-", ",", " ", "é", "./", "(ui)/my page.ts"][..]), 0..12)) {
        let snapshot = snapshot();
        let checker = Checker::new(&snapshot);
        let (once, _) = checker.prose(&words.concat());
        prop_assert_eq!(checker.prose(&once), (once.clone(), vec![]));
    }
}
