//! How a table's columns go together on the two sides.

use rayon::prelude::*;

use super::chart::to_digits;
use super::columns::{Measure, Series};
use super::figures::{Correlations, Dependence, Pair};
use super::spelling::{column_line, identifier};
use crate::core::stats;
use crate::model::Unit;
use crate::profile::quoted;

const MOST_COLUMNS: usize = 40;
const MOST_ROWS: usize = 20_000;
/// With fewer rows, any two columns seem to go together.
const FEWEST_ROWS: usize = 40;
const CLASSES: usize = 5;
const NOTABLE: f64 = 0.2;

pub fn correlations(series: &[Series]) -> Option<Correlations> {
    let numeric: Vec<_> =
        series.iter().filter(|series| matches!(series.measure, Measure::Points(_))).take(MOST_COLUMNS).collect();
    let (source, target) =
        numeric.iter().map(|series| points(series)).map(|points| (points.source, points.target)).unzip();
    let sides: Pair<Vec<_>> = Pair { source, target };
    let matrix = |columns: &Vec<Vec<f64>>| {
        columns.par_iter().map(|left| columns.iter().map(|right| stats::correlation(left, right)).collect()).collect()
    };
    (numeric.len() > 1).then(|| Correlations {
        columns: numeric.iter().map(|series| series.name.into()).collect(),
        matrix: sides.as_ref().map(matrix),
        multiple_r: sides.as_ref().map(|columns| stats::multiple_correlations(columns)),
    })
}

pub fn dependences(series: &[Series]) -> Vec<Dependence> {
    let rows = series.first().map_or(0, |series| series.cells.source.len().min(series.cells.target.len()));
    let series = series.iter().filter(|series| !series.is_stated && rows >= FEWEST_ROWS).take(MOST_COLUMNS);
    let series: Vec<_> = series.map(|series| (series, classes(series), points(series))).collect();
    let notable = NOTABLE.max(3.5 / (rows as f64).sqrt());
    let dependence = |(first, second): (usize, usize)| {
        let ((left, left_classes, left_points), (right, right_classes, right_points)) =
            (&series[first], &series[second]);
        let sums = left_points.source.iter().zip(&right_points.source).map(|(left, right)| left + right);
        let shared = sums.filter(|sum| !sum.is_nan()).count();
        let linear = stats::correlation(&left_points.source, &right_points.source)
            .filter(|strength| strength.abs() >= NOTABLE.max(3.5 / (shared as f64).sqrt()));
        let strength = match linear {
            Some(source) => {
                Pair { source, target: stats::correlation(&left_points.target, &right_points.target).unwrap_or(0.0) }
            }
            None => Pair {
                source: stats::cramers_v(&left_classes.source, &right_classes.source),
                target: stats::cramers_v(&left_classes.target, &right_classes.target),
            },
        };
        let profile_line = linear.and_then(|strength| regression(left, right, strength));
        (strength.source.abs().max(strength.target.abs()) >= notable).then(|| Dependence {
            columns: [left.name.into(), right.name.into()],
            strength,
            profile_line,
        })
    };
    let pairs: Vec<_> = (0..series.len()).flat_map(|second| (0..second).map(move |first| (first, second))).collect();
    pairs.into_par_iter().filter_map(dependence).collect()
}

/// Empty unless the column is measured.
fn points(series: &Series) -> Pair<Vec<f64>> {
    let rows = if matches!(series.measure, Measure::Points(_)) { MOST_ROWS } else { 0 };
    series.points().map(|points| points.into_iter().take(rows).collect())
}

/// A few classes of about equal size in the source, and one for NULL.
fn classes(series: &Series) -> Pair<Vec<u8>> {
    let classes = match &series.measure {
        Measure::Points(_) => {
            let points = series.points();
            let sorted = stats::sorted(points.source.iter().copied().filter(|point| !point.is_nan()));
            let cuts: Vec<_> =
                (1..CLASSES).filter_map(|cut| stats::quantile(&sorted, cut as f64 / CLASSES as f64)).collect();
            let class = |point: &f64| if point.is_nan() { CLASSES } else { cuts.partition_point(|cut| cut < point) };
            points.map(|points| points.iter().map(class).collect())
        }
        Measure::Categories(shown) => series.classes(&shown[..shown.len().min(2 * CLASSES)]),
        Measure::Lengths => series.classes(&[]),
    };
    classes.map(|classes: Vec<usize>| classes.into_iter().take(MOST_ROWS).map(|class| class as u8).collect())
}

fn regression(left: &Series, right: &Series, correlation: f64) -> Option<String> {
    let moments = |series: &Series| {
        let present: Vec<_> = series.points().source.into_iter().filter(|point| !point.is_nan()).collect();
        matches!(series.measure, Measure::Points(scale) if matches!(scale.unit, Unit::Number | Unit::Year))
            .then(|| (stats::mean(&present), stats::deviation(&present)))
    };
    let ((left_mean, left_spread), (right_mean, right_spread)) = moments(left).zip(moments(right))?;
    let slope = to_digits(correlation * right_spread / left_spread, 3, f64::round);
    let formula =
        format!("{slope} * {} + {}", identifier(left.name), to_digits(right_mean - slope * left_mean, 3, f64::round))
            .replace("+ -", "- ");
    let formula = if right.content.scale?.places == 0 { format!("round({formula})") } else { formula };
    Some(column_line(right.table, right.name, &format!("expr = {}", quoted(&formula))))
}
