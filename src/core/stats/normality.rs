//! How normal a sample is. The weights and the p-values are Royston's approximations.

use std::f64::consts::{PI, SQRT_2};

use serde::Serialize;
use statrs::function::erf::{erfc, erfc_inv};

use super::{Outcome, correlation, deviation, mean, sorted};

/// The approximations hold no further.
const LARGEST_SAMPLE: usize = 5000;

#[derive(Debug, Clone, Serialize)]
pub struct Normality {
    pub size: usize,
    pub shapiro_wilk: Outcome,
    /// None below five values.
    pub shapiro_francia: Option<Outcome>,
    /// With Filliben's medians of the order statistics.
    pub probability_plot_correlation: f64,
    pub dagostino_d: f64,
    /// D on a scale where a large normal sample has a mean of 0 and a deviation of 1.
    pub dagostino_y: f64,
}

impl Normality {
    /// Of the first 5,000 values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values = Some(sorted(values.into_iter().take(LARGEST_SAMPLE))).filter(|values| values.len() >= 3)?;
        let (size, count) = (values.len(), values.len() as f64);
        let scores: Vec<_> = (1..=size).map(|rank| normal_quantile((rank as f64 - 0.375) / (count + 0.25))).collect();
        let median = |rank: usize| match rank {
            1 => 1.0 - 0.5_f64.powf(1.0 / count),
            _ if rank == size => 0.5_f64.powf(1.0 / count),
            _ => (rank as f64 - 0.3175) / (count + 0.365),
        };
        let medians: Vec<_> = (1..=size).map(|rank| normal_quantile(median(rank))).collect();
        let centre = mean(&values);
        let slope: f64 = values
            .iter()
            .zip(1..)
            .map(|(value, rank)| (f64::from(rank) - (count + 1.0) / 2.0) * (value - centre))
            .sum();
        let dagostino_d = slope / (count * count * deviation(&values));
        Some(Self {
            size,
            shapiro_wilk: shapiro_wilk(&values, &scores)?,
            shapiro_francia: shapiro_francia(&values, &scores).filter(|_| size >= 5),
            probability_plot_correlation: correlation(&values, &medians)?,
            dagostino_d,
            dagostino_y: count.sqrt() * (dagostino_d - 0.5 / PI.sqrt()) / 0.029_985_98,
        })
    }
}

pub fn normal_quantile(share: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * share)
}

fn normal_tail(score: f64) -> f64 {
    erfc(score / SQRT_2) / 2.0
}

/// The coefficients rise in power.
fn polynomial(coefficients: &[f64], point: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * point + coefficient)
}

fn shapiro_wilk(values: &[f64], scores: &[f64]) -> Option<Outcome> {
    const TAIL_CORRECTIONS: [[f64; 6]; 2] = [
        [0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056],
        [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ];
    let (size, count) = (values.len(), values.len() as f64);
    let (squares, ends) = (
        |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>(),
        match size {
            3 => 0,
            4 | 5 => 1,
            _ => 2,
        },
    );
    let corrected = |end: usize| {
        scores[size - 1 - end] / squares(scores).sqrt() + polynomial(&TAIL_CORRECTIONS[end], 1.0 / count.sqrt())
    };
    let tails: Vec<_> = (0..ends).map(corrected).collect();
    let stretch = ((1.0 - 2.0 * squares(&tails)) / squares(&scores[ends..size - ends])).sqrt();
    let mut weights: Vec<_> = scores.iter().map(|score| score * stretch).collect();
    for (end, weight) in tails.into_iter().enumerate() {
        (weights[end], weights[size - 1 - end]) = (-weight, weight);
    }
    let statistic = correlation(values, &weights)?.powi(2);
    let (distance, standard) = ((1.0 - statistic).ln(), |point: f64, mean: &[f64], log_deviation: &[f64], at: f64| {
        (point - polynomial(mean, at)) / polynomial(log_deviation, at).exp()
    });
    let p_value = match size {
        3 => (6.0 / PI * (statistic.sqrt().asin() - PI / 3.0)).clamp(0.0, 1.0),
        4..=11 => {
            let bent = -(0.459 * count - 2.273 - distance).max(0.0).ln();
            let (mean, spread) = ([0.544, -0.39978, 0.025054, -0.0006714], [1.3822, -0.77857, 0.062767, -0.0020322]);
            normal_tail(standard(bent, &mean, &spread, count))
        }
        _ => {
            let (mean, spread) = ([-1.5861, -0.31082, -0.083751, 0.0038915], [-0.4803, -0.082676, 0.0030302]);
            normal_tail(standard(distance, &mean, &spread, count.ln()))
        }
    };
    Some(Outcome { statistic, p_value })
}

fn shapiro_francia(values: &[f64], scores: &[f64]) -> Option<Outcome> {
    let (statistic, log_size) = (correlation(values, scores)?.powi(2), (values.len() as f64).ln());
    let (mean, deviation) =
        (-1.2725 + 1.0521 * (log_size.ln() - log_size), 1.0308 - 0.26758 * (log_size.ln() + 2.0 / log_size));
    Some(Outcome { statistic, p_value: normal_tail(((1.0 - statistic).ln() - mean) / deviation) })
}
