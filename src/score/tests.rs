use std::collections::HashMap;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use strum::IntoEnumIterator;

use super::*;
use crate::rubric::CapId::{G1, G2, PublicTrigger, RepoConfig, WorstCase};
use crate::rubric::CriterionId::{C4, C5, C6};
use crate::rubric::Rubric;

/// S, C, D and B as four digits, with `A` for SA.
fn grades(digits: &str) -> PerParam<Grade> {
    assert_eq!(digits.len(), 4);
    PerParam::from_fn(|param| match &digits[param as usize..][..1] {
        "A" => Grade::Absent,
        digit => digit.parse().unwrap(),
    })
}

fn scored(
    criterion: CriterionId,
    availability: Availability,
    grades: PerParam<Grade>,
    named: &[CapId],
) -> MechanismScore {
    let caps = caps_in_force(criterion, availability, grades, named.iter().copied());
    MechanismScore::of(grades, &caps)
}

fn default(criterion: CriterionId, digits: &str, named: &[CapId]) -> MechanismScore {
    scored(criterion, Availability::Default, grades(digits), named)
}

fn opt_in(criterion: CriterionId, digits: &str, named: &[CapId]) -> MechanismScore {
    scored(criterion, Availability::OptIn, grades(digits), named)
}

fn figures(raw: u32, cap: Option<CapId>, score: u32) -> MechanismScore {
    MechanismScore {
        raw: Points(raw),
        cap,
        score: Points(score),
    }
}

/// Ten scores with this sum.
fn ten_scores(sum: u32) -> Vec<Points> {
    (0..10)
        .map(|filled| Points(sum.saturating_sub(filled * 1000).min(1000)))
        .collect()
}

#[test]
fn raw_is_the_weighted_sum_with_sa_as_the_top_rung() {
    for (digits, raw) in [
        ("0000", 0),
        ("1000", 75),
        ("0100", 75),
        ("0010", 50),
        ("0001", 50),
        ("2123", 475),
        ("12A3", 575),
        ("4444", 1000),
        ("AAAA", 1000),
    ] {
        assert_eq!(default(C6, digits, &[]), figures(raw, None, raw));
    }
}

#[test]
fn the_lowest_cap_counts_and_the_first_at_a_tie() {
    assert_eq!(default(C6, "3303", &[G1]), figures(600, Some(G1), 500));
    assert_eq!(default(C6, "3303", &[G1, G2]), figures(600, Some(G2), 250));
    assert_eq!(default(C6, "3303", &[RepoConfig, G2]).cap, Some(RepoConfig));
    assert_eq!(default(C6, "3303", &[G2, RepoConfig]).cap, Some(G2));
}

#[test]
fn a_cap_that_does_not_bind_is_still_named() {
    assert_eq!(default(C6, "0011", &[G2]), figures(100, Some(G2), 100));
}

#[test]
fn the_worst_case_caps_only_the_default_mechanism_of_c5() {
    assert_eq!(default(C5, "3330", &[]), figures(600, Some(WorstCase), 250));
    assert_eq!(default(C5, "3330", &[G1]).cap, Some(WorstCase));
    assert_eq!(default(C5, "3331", &[]).cap, None);
    assert_eq!(default(C4, "3330", &[]).cap, None);
    assert_eq!(opt_in(C5, "3330", &[]), figures(600, Some(G1), 500));
}

#[test]
fn the_automatic_worst_case_comes_last_at_a_tie() {
    assert_eq!(
        default(C5, "0000", &[PublicTrigger]).cap,
        Some(PublicTrigger)
    );
}

#[test]
fn an_opt_in_mechanism_counts_only_if_strictly_higher_after_caps() {
    let sandbox = opt_in(C4, "4404", &[]);
    assert_eq!(sandbox, figures(800, Some(G1), 500));
    assert!(sandbox.outscores(default(C4, "2123", &[])));
    assert!(!sandbox.outscores(default(C4, "2222", &[])));
    assert_eq!(opt_in(C4, "4404", &[G2]), figures(800, Some(G2), 250));
}

#[test]
fn a_cell_prints_as_its_nearest_double_does() {
    let cells = [75, 125, 175, 225, 275, 475, 525, 625, 1000].map(|each| Points(each).to_string());
    assert_eq!(
        cells.join(" "),
        "0.07 0.12 0.17 0.23 0.28 0.47 0.53 0.62 1.00"
    );
}

#[test]
fn the_band_follows_the_total_rounded_half_up() {
    for (sum, shown) in [
        (0, "0.0 / 10.0 (Minimal)"),
        (250, "0.3 / 10.0 (Minimal)"),
        (4925, "4.9 / 10.0 (Minimal)"),
        (4950, "5.0 / 10.0 (Moderate)"),
        (6925, "6.9 / 10.0 (Moderate)"),
        (6950, "7.0 / 10.0 (Strong)"),
        (8425, "8.4 / 10.0 (Strong)"),
        (8450, "8.5 / 10.0 (Hardened)"),
        (10_000, "10.0 / 10.0 (Hardened)"),
    ] {
        assert_eq!(Total::of(&ten_scores(sum), true).to_string(), shown);
    }
}

#[test]
fn an_unfinished_audit_shows_a_range() {
    for (scores, range) in [
        (vec![], "0.0 and 10.0"),
        (vec![Points(475); 8], "3.8 and 5.8"),
        (ten_scores(3425), "3.0 and 4.0"),
        (ten_scores(10_000), "9.0 and 10.0"),
    ] {
        let shown = Total::of(&scores, false).to_string();
        assert_eq!(shown, format!("incomplete (between {range})"));
    }
}

#[test]
fn confidence_falls_with_inferred_ratings() {
    use Confidence::{High, Low, Medium};
    let confidences = [0, 1, 2, 3, 4].map(Confidence::with_inferred);
    assert_eq!(confidences, [High, Medium, Medium, Low, Low]);
}

#[test]
fn a_gain_is_the_weight_of_the_rungs_climbed() {
    assert_eq!(gain(Param::S, Level::L0, Level::L2), Points(150));
    assert_eq!(gain(Param::D, Level::L1, Level::L4), Points(150));
    assert_eq!(gain(Param::B, Level::L3, Level::L1), Points(0));
}

/// The loader holds every other rubric to the built-in one's figures.
#[test]
fn the_built_in_rubric_states_the_figures_of_the_scorer() {
    let rubric = Rubric::built_in().unwrap();
    for (param, stated) in rubric.method().parameters.iter() {
        assert_eq!(stated.weight, gain(param, Level::L0, Level::L4).as_f64());
    }
    for id in CapId::iter() {
        assert_eq!(rubric.cap(id).ceiling, ceiling(id).as_f64(), "{id}");
    }
    let stated = rubric.method().bands.iter();
    assert_eq!(
        Vec::from_iter(stated.map(|band| (band.name.clone(), band.floor))),
        Band::ALL.map(|band| (band.to_string(), band.floor().as_f64()))
    );
}

fn any_grades() -> impl Strategy<Value = PerParam<Grade>> {
    "[0-4A]{4}".prop_map(|digits| grades(&digits))
}

fn any_caps() -> impl Strategy<Value = Vec<CapId>> {
    prop::collection::vec(select(Vec::from_iter(CapId::iter())), 0..4)
}

fn any_place() -> impl Strategy<Value = (CriterionId, Availability)> {
    (
        select(&CriterionId::ALL[..]),
        select(&[Availability::Default, Availability::OptIn][..]),
    )
}

fn any_ten_scores() -> impl Strategy<Value = Vec<Points>> {
    prop::collection::vec((0..=40u32).prop_map(|steps| Points(steps * 25)), 10)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_score_is_the_least_of_raw_and_every_ceiling(grades in any_grades(), caps in any_caps()) {
        let mechanism = MechanismScore::of(grades, &caps);
        let bounds = caps.iter().map(|cap| ceiling(*cap)).chain([mechanism.raw]);
        prop_assert_eq!(Some(mechanism.score), bounds.min());
        prop_assert!(mechanism.raw <= Points::FULL);
    }

    #[test]
    fn a_higher_rung_adds_its_gain_and_never_lowers_the_score(
        (criterion, availability) in any_place(),
        grades in any_grades(),
        caps in any_caps(),
        param in select(&Param::ALL[..]),
        level in select(&Level::ALL[..]),
    ) {
        let from = grades[param].counted();
        let to = level.max(from);
        let mut raised = grades;
        raised[param] = to.into();
        let [before, after] = [grades, raised].map(|each| scored(criterion, availability, each, &caps));
        prop_assert_eq!(after.raw.0, before.raw.0 + gain(param, from, to).0);
        prop_assert!(after.score >= before.score);
    }

    #[test]
    fn naming_caps_never_raises_a_score(
        (criterion, availability) in any_place(),
        grades in any_grades(),
        caps in any_caps(),
    ) {
        let score = |caps| scored(criterion, availability, grades, caps).score;
        prop_assert!(score(&caps) <= score(&[]));
        prop_assert!(availability == Availability::Default || score(&[]) <= Points(500));
    }

    #[test]
    fn a_total_is_the_nearest_tenth(scores in any_ten_scores()) {
        let sum: u32 = scores.iter().map(|score| score.0).sum();
        let total = Total::of(&scores, true).complete().unwrap();
        prop_assert!((-49..=50).contains(&(i64::from(total.0 * 100) - i64::from(sum))));
    }

    #[test]
    fn an_unfinished_audit_has_a_range_that_holds_its_total(
        scores in any_ten_scores(),
        rated in 0..=10usize,
        claims_to_be_finished: bool,
    ) {
        let total = Total::of(&scores, true).complete().unwrap();
        let so_far = Total::of(&scores[..rated], claims_to_be_finished && rated < 10);
        let Total::Incomplete { low, high } = so_far else {
            return Err(TestCaseError::fail(format!("{rated} criteria gave {so_far}")));
        };
        prop_assert!(low < high && high <= Tenths(100));
        prop_assert!((low..=high).contains(&total));
    }
}

/// Checks a cell such as `4201|G1|0.50|0.50|alt|High`, and returns its exact score.
fn recomputed(repo: &str, criterion: CriterionId, cell: &str) -> Points {
    let [digits, cap, raw, score, alt, _confidence] = cell.split('|').collect::<Vec<_>>()[..]
    else {
        panic!("{repo} {criterion}: cannot read {cell}");
    };
    let (availability, implied) = match alt {
        "alt" => (Availability::OptIn, G1),
        _ => (Availability::Default, WorstCase),
    };
    let cap: Option<CapId> = (cap != "none").then(|| cap.parse().unwrap());
    // The scorer has to find by itself the caps that follow from the rubric.
    let named = Vec::from_iter(cap.filter(|cap| *cap != implied));
    let ours = scored(criterion, availability, grades(digits), &named);
    assert_eq!(
        (ours.cap, &*ours.raw.to_string(), &*ours.score.to_string()),
        (cap, raw, score),
        "{repo} {criterion}"
    );
    ours.score
}

#[test]
#[ignore = "needs SafetyCard's published figures, under DEPTHSCORE_TEST_SHARED"]
fn every_published_card_is_recomputed_exactly() {
    let shared = std::env::var_os("DEPTHSCORE_TEST_SHARED").expect("set DEPTHSCORE_TEST_SHARED");
    let mut table = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .from_path(Path::new(&shared).join("gold/levels.tsv"))
        .unwrap();
    let rows: Vec<HashMap<String, String>> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 91);
    for row in rows {
        let repo = &row["repo"];
        let scores = CriterionId::ALL.map(|id| recomputed(repo, id, &row[&id.to_string()]));
        let total = Total::of(&scores, true).complete().unwrap();
        assert_eq!(total.to_string(), row["total"], "{repo}");
        assert_eq!(total.band().to_string(), row["band"], "{repo}");
    }
}

#[test]
fn naming_the_worst_case_cap_changes_nothing() {
    let named = [CapId::WorstCase, CapId::PublicTrigger];
    assert_eq!(default(CriterionId::C5, "3331", &named[..1]).cap, None);
    assert_eq!(
        default(CriterionId::C5, "3330", &named).cap,
        Some(CapId::PublicTrigger)
    );
}
