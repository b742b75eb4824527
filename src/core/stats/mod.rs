//! Statistics on plain numbers. Each is None where it is not defined, as on a sample that is too small or constant.

mod association;
mod difference;
mod normality;
#[cfg(test)]
mod reference;

pub use association::{correlation, cramers_v, multiple_correlations};
pub use difference::{Outcome, chi_square, goodness_of_fit, kolmogorov_smirnov};
pub use normality::{Normality, normal_quantile};

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Of the values themselves, not of a population that they stand for.
pub fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}

pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    sorted.get((share * sorted.len() as f64) as usize).or(sorted.last()).copied()
}
