//! Whether two samples, or a sample and a law, differ.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// The largest product of two samples' sizes for which the p-value is counted exactly.
const LARGEST_LATTICE: usize = 100_000_000;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Outcome {
    pub statistic: f64,
    pub p_value: f64,
}

/// The two-sided test on two sorted samples. With ties the p-value errs on the high side.
pub fn kolmogorov_smirnov(left: &[f64], right: &[f64]) -> Option<Outcome> {
    let (rows, columns) = (left.len(), right.len());
    let (mut row, mut column, mut gap) = (0, 0, 0);
    while row < rows && column < columns {
        let next = left[row].min(right[column]);
        row += left[row..].iter().take_while(|value| **value <= next).count();
        column += right[column..].iter().take_while(|value| **value <= next).count();
        gap = gap.max((row * columns).abs_diff(column * rows));
    }
    let cells = Some(rows * columns).filter(|cells| *cells > 0)?;
    let (statistic, size) = (gap as f64 / cells as f64, cells as f64 / (rows + columns) as f64);
    let p_value = match gap {
        0 => 1.0,
        _ if cells <= LARGEST_LATTICE => straying(rows, columns, gap),
        _ => kolmogorov_tail(statistic, size.round()),
    };
    Some(Outcome { statistic, p_value })
}

/// The share of the ways to merge the two samples in which their counts ever drift `gap` apart.
fn straying(rows: usize, columns: usize, gap: usize) -> f64 {
    let mut strayed = vec![1.0; columns + 1];
    let mut cleared = 0;
    for row in 0..=rows {
        let first = (row * columns + 1).saturating_sub(gap).div_ceil(rows);
        let last = ((row * columns + gap - 1) / rows).min(columns);
        strayed[cleared..first.min(columns + 1)].fill(1.0);
        cleared = first.min(columns + 1);
        for column in first..=last {
            let beside = if column > 0 { strayed[column - 1] } else { 0.0 };
            let share = (strayed[column] * row as f64 + beside * column as f64) / (row + column).max(1) as f64;
            // Subnormal numbers would slow this down a hundredfold.
            strayed[column] = if share < 1e-290 { 0.0 } else { share };
        }
    }
    strayed[columns]
}

/// Kolmogorov's limit, with Vrbik's correction for a finite size.
fn kolmogorov_tail(statistic: f64, size: f64) -> f64 {
    let scaled = statistic * size.sqrt();
    let point = scaled + 1.0 / (6.0 * size.sqrt()) + (scaled - 1.0) / (4.0 * size);
    let term = |turn: i32| (-1.0_f64).powi(turn - 1) * (-2.0 * (f64::from(turn) * point).powi(2)).exp();
    if point < 0.15 { 1.0 } else { (2.0 * (1..60).map(term).sum::<f64>()).clamp(0.0, 1.0) }
}

/// Pearson's test that two samples, counted in the same classes, have one distribution.
pub fn chi_square(left: &[u64], right: &[u64]) -> Option<Outcome> {
    let totals = [left, right].map(|counts| counts.iter().sum::<u64>() as f64);
    let classes = left.iter().zip(right).map(|(left, right)| [*left as f64, *right as f64]);
    let classes: Vec<_> = classes.filter(|counts| *counts != [0.0; 2]).collect();
    let part = |counts: &[f64; 2]| {
        (counts[0] * totals[1] - counts[1] * totals[0]).powi(2) / (totals[0] * totals[1] * (counts[0] + counts[1]))
    };
    (!totals.contains(&0.0)).then(|| judged(classes.iter().map(part).sum(), classes.len() - 1))
}

/// Pearson's test of counts against the probabilities of their classes, which add up to 1.
pub fn goodness_of_fit(counts: &[u64], shares: &[f64]) -> Option<Outcome> {
    let total = Some(counts.iter().sum::<u64>() as f64).filter(|total| *total > 0.0)?;
    let classes: Vec<_> = counts.iter().zip(shares).filter(|(count, share)| **count > 0 || **share > 0.0).collect();
    let part = |(count, share): &(&u64, &f64)| (**count as f64 - *share * total).powi(2) / (*share * total).max(1e-12);
    Some(judged(classes.iter().map(part).sum(), classes.len() - 1))
}

fn judged(statistic: f64, freedom: usize) -> Outcome {
    Outcome { statistic, p_value: ChiSquared::new(freedom as f64).map_or(1.0, |law| law.sf(statistic)) }
}
