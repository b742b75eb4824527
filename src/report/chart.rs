//! Two samples counted in the same classes. The classes come from the model or are round, so none is a single row's value.

use serde::Serialize;

use super::figures::{Comparison, Pair};
use crate::core::stats;

const BINS: usize = 24;

#[derive(Serialize)]
pub struct Chart {
    /// One for each class, or the two ends of a histogram, whose outer bins also take what lies beyond.
    pub labels: Vec<String>,
    pub is_histogram: bool,
    pub shares: Pair<Vec<f64>>,
}

impl Chart {
    pub fn of_counts(labels: Vec<String>, counts: Pair<&Vec<u64>>) -> Self {
        let shares = |counts: &Vec<u64>| {
            let total = counts.iter().sum::<u64>().max(1) as f64;
            counts.iter().map(|count| (1e4 * *count as f64 / total).round() / 1e4).collect()
        };
        Self { labels, is_histogram: false, shares: counts.map(shares) }
    }

    /// Each bin is a whole number of steps wide, or some would hold more possible values than others.
    pub fn histogram(
        points: Pair<&Vec<f64>>,
        (low, high): (f64, f64),
        step: f64,
        label: impl Fn(f64) -> String,
    ) -> Self {
        let steps = ((high - low) / step).round().max(0.0) + 1.0;
        let width = (steps / BINS as f64).ceil();
        let bins = ((steps / width).ceil() as usize).clamp(1, BINS);
        let count = |points: &Vec<f64>| {
            let mut counts = vec![0; bins];
            points
                .iter()
                .for_each(|point| counts[((((point - low) / step + 0.5) / width) as usize).min(bins - 1)] += 1);
            counts
        };
        Self { is_histogram: true, ..Self::of_counts(vec![label(low), label(high)], points.map(count).as_ref()) }
    }
}

impl Comparison {
    /// The points are sorted.
    pub fn of_points(points: Pair<&Vec<f64>>, chart: Chart) -> Option<Self> {
        let outcome = stats::kolmogorov_smirnov(points.source, points.target)?;
        let size = points.source.len().min(points.target.len());
        Some(Self { test: "kolmogorov-smirnov", outcome, distance: outcome.statistic, size, chart })
    }

    /// Of lengths or of family sizes, sorted.
    pub fn of_sizes(sizes: Pair<&Vec<f64>>) -> Option<Self> {
        let both = stats::sorted(sizes.source.iter().chain(sizes.target).copied());
        let ends = (
            to_digits(stats::quantile(&both, 0.02)?, 1, f64::floor),
            to_digits(stats::quantile(&both, 0.98)? + 1.0, 2, f64::ceil).ceil(),
        );
        Self::of_points(sizes, Chart::histogram(sizes, (ends.0.floor(), ends.1), 1.0, |size| size.to_string()))
    }

    pub fn of_classes(labels: Vec<String>, counts: Pair<&Vec<u64>>) -> Option<Self> {
        let (outcome, totals) =
            (stats::chi_square(counts.source, counts.target)?, counts.map(|counts| counts.iter().sum::<u64>()));
        let gap = |(source, target): (&u64, &u64)| {
            (*source as f64 / totals.source as f64 - *target as f64 / totals.target as f64).abs()
        };
        let distance = counts.source.iter().zip(counts.target).map(gap).sum::<f64>() / 2.0;
        let size = totals.source.min(totals.target) as usize;
        Some(Self { test: "chi-square", outcome, distance, size, chart: Chart::of_counts(labels, counts) })
    }
}

pub fn to_digits(number: f64, digits: i32, round: fn(f64) -> f64) -> f64 {
    let unit = 10_f64.powi(number.abs().log10().floor().max(-300.0) as i32 + 1 - digits);
    // Through text, since a product of floats has a tail of stray digits.
    format!("{:.12e}", round(number / unit) * unit).parse().unwrap_or(number)
}
