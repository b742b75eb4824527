//! How many of a table's rows came to be in each month, on the two sides.

use super::Subject;
use super::figures::{Comparison, Months, Pair};
use super::side::Sample;
use crate::core::value::calendar::{self, SECOND};
use crate::model::position;

/// A longer history is counted in as many stretches of several months.
const MOST_CLASSES: usize = 36;

/// The source's side is the model's, so that no month shows a single row.
pub fn compare(subject: &Subject, target: &Sample) -> Option<Months> {
    let column = subject.learned.timeline.as_ref().map(|own| &own.column).filter(|name| !subject.is_stated(name))?;
    let (content, cells) = (subject.learned.column(column)?.content.as_ref()?, target.column(column)?);
    let (first, last) = content.span().map(|(from, to)| ((from * 1e6) as i64, (to * 1e6) as i64))?;
    let first = calendar::micros(calendar::civil(first).first_of_month().start_of_day());
    let months: Vec<_> =
        (0..).map_while(|month| calendar::add_months(first, month).filter(|start| *start <= last)).collect();
    let starts: Vec<_> = months.iter().copied().step_by(months.len().div_ceil(MOST_CLASSES).max(1)).collect();
    // The first and the last also take what lies beyond them.
    let cuts: Vec<_> = starts.iter().skip(1).map(|start| (start / SECOND) as f64 - 0.5).collect();
    let edges = [&[f64::MIN], &cuts[..], &[f64::MAX]].concat();
    let rows =
        |ends: &[f64]| (content.share_between((ends[0], ends[1])) * f64::from(content.odds.total())).round() as u64;
    let (source, mut target) = (edges.windows(2).map(rows).collect(), vec![0; starts.len()]);
    cells.into_iter().filter_map(position).for_each(|time| target[cuts.partition_point(|cut| *cut < time)] += 1);
    let labels = starts.iter().map(|start| calendar::civil(*start).strftime("%Y-%m").to_string()).collect();
    let mut comparison = Comparison::of_classes(labels, Pair { source: &source, target: &target })?;
    let chart = &mut comparison.chart;
    (chart.labels, chart.is_histogram) = (vec![chart.labels.first()?.clone(), chart.labels.last()?.clone()], true);
    // What chance alone would give is not held against a small table.
    let by_chance = 0.4 * (starts.len() as f64 / comparison.size as f64).sqrt();
    Some(Months { column: column.clone(), likeness: 1.0 - (comparison.distance - by_chance).max(0.0), comparison })
}
