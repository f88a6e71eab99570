//! Textbook statistics. Each gives `None` where it is undefined, and never NaN.

pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

pub fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio(sum, count)
}

/// Interpolated between the two nearest values, as NumPy does by default.
pub fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let position = share * values.len().checked_sub(1)? as f64;
    let (below, above) = (
        values.get(position.floor() as usize)?,
        values.get(position.ceil() as usize)?,
    );
    Some(below + (above - below) * position.fract())
}

pub fn median(values: Vec<f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// Cohen's kappa with quadratic weights, from the count of each pair of ranks.
pub fn weighted_kappa(pairs: &[(f64, f64, f64)]) -> Option<f64> {
    let all: f64 = pairs.iter().map(|(.., count)| count).sum();
    let moment = |of: &dyn Fn(f64, f64) -> f64| {
        ratio(
            pairs.iter().map(|(a, b, count)| of(*a, *b) * count).sum(),
            all,
        )
    };
    let observed = moment(&|a, b| (a - b).powi(2))?;
    let by_chance = moment(&|a, b| a * a + b * b)? - 2.0 * moment(&|a, _| a)? * moment(&|_, b| b)?;
    (by_chance > 1e-12).then(|| 1.0 - observed / by_chance)
}

/// Spearman's coefficient, with tied values at the mean of their ranks.
pub fn rank_correlation(pairs: &[(f64, f64)]) -> Option<f64> {
    let (a, b): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
    let (a, b) = (centred_ranks(&a), centred_ranks(&b));
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    ratio(product(&a, &b), (product(&a, &a) * product(&b, &b)).sqrt())
}

fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| {
        let below = sorted.partition_point(|other| other < value);
        let above = sorted.len() - sorted.partition_point(|other| other <= value);
        (below as f64 - above as f64) / 2.0
    };
    values.iter().map(rank).collect()
}
