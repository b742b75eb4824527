//! How close made rows come to real ones, beside how close real rows come to one another.

use rayon::prelude::*;

use super::Subject;
use super::chart::{Chart, to_digits};
use super::columns::{Measure, Series};
use super::figures::{ClosestRow, Pair};
use crate::core::random::fingerprint;
use crate::core::stats;

const PROBES: usize = 400;
const REFERENCES: usize = 2500;
const FEWEST_ROWS: usize = 20;

/// Gower's distance: the mean over the columns of a difference in rank, or of 1 for values that have no order and differ.
pub fn closest_row(subject: &Subject, series: &[Series]) -> Option<ClosestRow> {
    let rows = series.first()?.cells.as_ref().map(Vec::len);
    if rows.source.min(rows.target) < FEWEST_ROWS || subject.learned.is_copied {
        return None;
    }
    let columns: Vec<_> = series.iter().map(coordinates).collect();
    let real: Vec<Vec<_>> =
        (0..rows.source.min(REFERENCES)).map(|row| columns.iter().map(|column| column.source[row]).collect()).collect();
    let made: Vec<Vec<_>> =
        (0..rows.target.min(PROBES)).map(|row| columns.iter().map(|column| column.target[row]).collect()).collect();
    let closest = |probes: &[Vec<f32>], is_real: bool| {
        let nearest = |(place, probe): (usize, &Vec<f32>)| {
            let others = real.iter().enumerate().filter(|(other, _)| !is_real || *other != place);
            let distances = others
                .map(|(_, row)| row.iter().zip(probe).map(|(left, right)| (left - right).abs().min(1.0)).sum::<f32>());
            f64::from(distances.fold(f32::MAX, f32::min)) / series.len() as f64
        };
        stats::sorted(probes.par_iter().take(PROBES).enumerate().map(nearest).collect::<Vec<_>>())
    };
    let distances = Pair { source: closest(&real, true), target: closest(&made, false) };
    let at = |share: f64| distances.as_ref().map(|distances| stats::quantile(distances, share).unwrap_or(0.0));
    let farthest = to_digits(at(0.98).source.max(at(0.98).target).max(0.001), 2, f64::ceil);
    let chart = Chart::histogram(distances.as_ref(), (0.0, farthest), farthest / 23.0, |distance| distance.to_string());
    Some(ClosestRow { median: at(0.5), fifth_percentile: at(0.05), chart })
}

/// Ranks lie from 0 to 1, and anything else is a whole number at least 1 away from them.
fn coordinates(series: &Series) -> Pair<Vec<f32>> {
    if !matches!(series.measure, Measure::Points(_)) {
        return series
            .cells
            .as_ref()
            .map(|cells| cells.iter().take(REFERENCES).map(|cell| (fingerprint([cell]) >> 40) as f32).collect());
    }
    let points = series.points();
    let sorted = stats::sorted(points.source.iter().copied().filter(|point| !point.is_nan()));
    let share = |point: &f64| sorted.partition_point(|other| other < point) as f32 / sorted.len().max(1) as f32;
    let rank = |point: &f64| if point.is_nan() { 2.0 } else { share(point) };
    points.map(|points| points.iter().take(REFERENCES).map(rank).collect())
}
