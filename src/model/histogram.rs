//! A distribution over whole numbers, such as levels, lengths or family sizes.

use serde::{Deserialize, Serialize};

/// Each outcome in rising order, with the running total of the rows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Histogram(Vec<(u32, u32)>);

impl FromIterator<u32> for Histogram {
    fn from_iter<I: IntoIterator<Item = u32>>(outcomes: I) -> Self {
        let mut outcomes: Vec<_> = outcomes.into_iter().collect();
        outcomes.sort_unstable();
        let mut total = 0;
        let add = |run: &[u32]| {
            total += run.len() as u32;
            (run[0], total)
        };
        Self(outcomes.chunk_by(u32::eq).map(add).collect())
    }
}

impl Histogram {
    pub fn total(&self) -> u32 {
        self.0.last().map_or(0, |(_, total)| *total)
    }

    /// Each outcome with its own count.
    pub fn counts(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        let before = std::iter::once(0).chain(self.0.iter().map(|(_, total)| *total));
        self.0.iter().zip(before).map(|((outcome, total), before)| (*outcome, total - before))
    }

    /// With each count multiplied by its outcome's weight, and by a factor that keeps the fractions.
    pub fn weighted(&self, weight: impl Fn(u32) -> f64) -> Self {
        let (factor, mut total) = ((1e8 / f64::from(self.total().max(1))).min(1000.0), 0);
        let add = |(outcome, count): (u32, u32)| {
            total += (f64::from(count) * weight(outcome) * factor).ceil() as u32;
            (outcome, total)
        };
        Self(self.counts().map(add).collect())
    }

    pub fn share(&self, test: impl Fn(u32) -> bool) -> f64 {
        let passing: u32 = self.counts().filter(|(outcome, _)| test(*outcome)).map(|(_, count)| count).sum();
        f64::from(passing) / f64::from(self.total().max(1))
    }

    /// The outcome at a quantile from 0 to 1; 0 if there is none.
    pub fn at(&self, quantile: f64) -> u32 {
        let point = (quantile * f64::from(self.total())) as u32;
        let place = self.0.partition_point(|(_, total)| *total <= point);
        self.0.get(place).or(self.0.last()).map_or(0, |(outcome, _)| *outcome)
    }

    /// The outcome at a quantile, and how far into that outcome's share it lies.
    pub fn locate(&self, quantile: f64) -> Option<(u32, f64)> {
        let point = quantile * f64::from(self.total());
        let place = self.0.partition_point(|(_, total)| f64::from(*total) <= point);
        let ((outcome, total), before) = (self.0.get(place)?, place.checked_sub(1).map_or(0, |last| self.0[last].1));
        Some((*outcome, (point - f64::from(before)) / f64::from(total - before)))
    }

    /// Like [`Self::at`], among the allowed outcomes only.
    pub fn among(&self, quantile: f64, is_allowed: impl Fn(u32) -> bool) -> Option<u32> {
        let mut allowed = self.counts().filter(|(outcome, _)| is_allowed(*outcome));
        let mut left = quantile * f64::from(allowed.clone().map(|(_, count)| count).sum::<u32>());
        let reaches = |(_, count): &(u32, u32)| {
            left -= f64::from(*count);
            left < 0.0
        };
        allowed.find(reaches).map(|(outcome, _)| outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_follow_the_counts() {
        let odds: Histogram = [7, 2, 7, 9].into_iter().collect();
        assert_eq!([0.0, 0.24, 0.25, 0.74, 0.75, 1.0].map(|quantile| odds.at(quantile)), [2, 2, 7, 7, 9, 9]);
        assert_eq!([0.4, 0.6].map(|quantile| odds.among(quantile, |outcome| outcome != 7)), [Some(2), Some(9)]);
        assert_eq!(odds.among(0.5, |_| false), None);
    }
}
