//! Intervals, by drawing whole repositories again: the levels of one card are not independent.

use super::statistics::quantile;

const DRAWS: usize = 2000;
const SEED: u64 = 1;

/// The middle 95% of each of the figures that `figures_of` gives for a draw.
///
/// A figure has no interval if it is undefined in more than half of the draws.
pub fn intervals<T: Copy>(
    items: &[T],
    figures_of: impl Fn(&[T]) -> Vec<Option<f64>>,
) -> Vec<Option<[f64; 2]>> {
    let mut drawn = vec![Vec::new(); figures_of(items).len()];
    let mut random = fastrand::Rng::with_seed(SEED);
    // Of one repository every draw is the same, which would pass for certainty.
    for _ in (0..DRAWS).filter(|_| items.len() > 1) {
        // As u64, so that a seed gives the same draws on every platform.
        let draw: Vec<T> = items
            .iter()
            .map(|_| items[random.u64(..items.len() as u64) as usize])
            .collect();
        for (values, figure) in drawn.iter_mut().zip(figures_of(&draw)) {
            values.extend(figure);
        }
    }
    let interval = |values: Vec<f64>| {
        let values = Some(values).filter(|values| values.len() * 2 >= DRAWS)?;
        Some([quantile(values.clone(), 0.025)?, quantile(values, 0.975)?])
    };
    drawn.into_iter().map(interval).collect()
}
