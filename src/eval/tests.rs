use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::marks::Marks;
use super::statistics::{quantile, rank_correlation, weighted_kappa};
use super::tally::{Tallies, Tally};
use super::{Metric, bootstrap, suite};

const HEADER: &str = "repo\tC1\tC2\tC3\tC4\tC5\tC6\tC7\tC8\tC9\tC10\n";
const GOLD: [f64; 12] = [0., 0., 1., 1., 2., 2., 3., 4., 4., 0., 2., 1.];
const OURS: [f64; 12] = [0., 1., 1., 2., 2., 0., 3., 4., 3., 0., 2., 1.];

fn marks(cells: &str) -> Marks {
    let table = format!("{HEADER}a/b\t{}\n", cells.replace(' ', "\t"));
    suite::parse(&table, Path::new("")).unwrap().remove(0).marks
}

#[track_caller]
fn assert_near(actual: Option<f64>, expected: f64) {
    assert!(
        (actual.unwrap() - expected).abs() < 1e-8,
        "{actual:?} is not {expected}"
    );
}

/// The expected values are those of scikit-learn 1.9.1, SciPy 1.17.1 and NumPy on the same lists.
#[test]
fn statistics_equal_the_reference_implementations() {
    let pairs: Vec<_> = GOLD.into_iter().zip(OURS).collect();
    let counted: Vec<_> = pairs
        .iter()
        .map(|(gold, ours)| (*gold, *ours, 1.0))
        .collect();
    assert_near(weighted_kappa(&counted), 0.832);
    assert_near(rank_correlation(&pairs), 0.7967032967032968);
    assert_near(quantile(GOLD.into(), 0.5), 1.5);
    assert_near(quantile(GOLD.into(), 0.8), 2.8);
}

#[test]
fn what_is_undefined_has_no_value() {
    assert_eq!(weighted_kappa(&[(1.0, 1.0, 40.0)]), None);
    assert_eq!(rank_correlation(&[(1.0, 2.0), (3.0, 2.0)]), None);
    assert_eq!(Metric::ExactAgreement.of(&Tally::default()), None);
}

#[test]
fn a_worked_case() {
    // Gold: 0 + 0.375 + 0.25 + 1 + 0 + 0.25 + 1 + 0.25 + 0.25 + 0.25 = 3.625, with gaps in C1, C5 and C6.
    let gold = marks("0000 2300|G1|||alt 1111 AAAA 0000 2222|C6-REPOCONFIG AAAA 1111 1111 1111");
    // Ours: 0.05 + 0.25 + 0.25 + 1 + 0 + 0.5 + 1 + 0.25 + 0.25 + 0.35 = 3.9, with gaps in C2 and C5.
    let ours = marks("0001 2300|G2 1111 AAAA 0000 2222 4444 1111 1111 1113");
    assert_eq!(gold.total().to_string(), "3.6");
    let tally = Tallies::of(
        &gold,
        &ours,
        (ours.total().as_f64(), ours.total().band()),
        None,
    )
    .whole;
    let expected = [
        // C1 B, C10 B, and the four of C7, where L4 is not SA.
        (Metric::ExactAgreement, 34.0 / 40.0),
        (Metric::WithinOne, 39.0 / 40.0),
        (Metric::Bias, 0.3),
        (Metric::SameBand, 1.0),
        (Metric::CapPrecision, 1.0 / 2.0),
        (Metric::CapRecall, 1.0 / 3.0),
        (Metric::SaPrecision, 1.0),
        (Metric::SaRecall, 1.0 / 2.0),
        // Gold's cell of C2 is of an opt-in mechanism, so our gap there is left out.
        (Metric::GapPrecision, 1.0),
        (Metric::GapRecall, 1.0 / 3.0),
    ];
    for (metric, value) in expected {
        assert_near(metric.of(&tally), value);
    }
}

#[test]
fn the_interval_of_a_mean_is_the_textbook_one_and_repeats() {
    let items: Vec<f64> = (0..100).map(f64::from).collect();
    let run = |items: &[f64]| {
        bootstrap::intervals(items, |draw| vec![Some(draw.iter().sum::<f64>() / 100.0)])[0]
    };
    let [low, high] = run(&items).unwrap();
    // 49.5 ± 1.96 × 28.87 / √100
    assert!(
        (low - 43.84).abs() < 0.5 && (high - 55.16).abs() < 0.5,
        "{low} {high}"
    );
    assert_eq!(run(&items), Some([low, high]));
    assert_eq!(run(&items[..1]), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_table_is_read_whole_or_refused_by_line(row in "([0-5A]{3,5}(\\|(G1|none|é|\"|alt)){0,5}\t){9,11}") {
        match suite::parse(&format!("{HEADER}a/b\t{row}\n"), Path::new("")) {
            Ok(entries) => prop_assert_eq!(entries.len(), 1),
            Err(error) => prop_assert_eq!(error.to_string(), "line 2"),
        }
    }
}
