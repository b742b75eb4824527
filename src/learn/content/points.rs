//! Numbers and times: their spacing, their ranges and their rhythm. No single value survives in a range.

use super::{Group, rows_of};
use crate::core::stats;
use crate::core::value::Value;
use crate::model::{Level, Rhythm, Scale, Unit, position};
use crate::privacy::{ColumnPolicy, Point, PrivacyFilter, Subject, sorted};
use crate::schema::Type;
use crate::schema::names::{among, words};

/// In a range, and behind an offset.
const FEWEST_POINTS: usize = 10;
const MOST_RANGES: usize = 200;
/// Only round steps are looked for, since an arbitrary one could give away the values themselves.
const TIME_STEPS: [f64; 7] = [86_400.0, 3600.0, 1800.0, 900.0, 300.0, 60.0, 1.0];
const NUMBER_STEPS: [f64; 13] = [1e6, 1e5, 1e4, 1000.0, 500.0, 100.0, 50.0, 10.0, 5.0, 1.0, 0.5, 0.25, 0.05];
const MOST_PLACES: u32 = 12;
/// Enough different values to tell a column's spacing.
const LOOKED_AT: usize = 2000;

/// Goes by what the column really holds: text may hold dates, and a loosely typed date column numbers.
pub fn scale(subject: &Subject, groups: &[Group], owners: &PrivacyFilter) -> Option<Scale> {
    let seen = &groups[..groups.len().min(LOOKED_AT)];
    let points: Vec<_> = seen.iter().filter_map(|group| position(group.value)).collect();
    let rows = |is_counted: &dyn Fn(&Group) -> bool| {
        seen.iter().filter(|group| is_counted(group)).map(|group| group.cells.len()).sum::<usize>()
    };
    if matches!(subject.ty, Type::Bool | Type::Enum(_) | Type::Set(_) | Type::Written(_) | Type::Json | Type::Unknown)
        || rows(&|group| position(group.value).is_some()) * 10 < rows(&|_| true) * 9
    {
        return None;
    }
    let nearly_all =
        |test: &dyn Fn(f64) -> bool| points.iter().filter(|point| !test(**point)).count() * 50 <= points.len();
    let is_named_year = words(subject.name).iter().any(|word| among(word, "year yr"));
    let years = if is_named_year { 1000.0..=2200.0 } else { 1800.0..=2100.0 };
    let unit = match seen.iter().map(|group| group.value).find(|value| position(value).is_some())? {
        Value::Bool(_) => return None,
        Value::Date(_) => Unit::Day,
        Value::Text(text) if text.len() == 10 => Unit::Day,
        Value::Text(text) if text.contains('T') => Unit::IsoMoment { zoned: text.ends_with('Z') },
        Value::Text(_) | Value::Timestamp(_) => Unit::Moment,
        Value::Time(_) => Unit::TimeOfDay,
        Value::Interval { .. } => Unit::Duration,
        _ if nearly_all(&|point| years.contains(&point) && point.fract() == 0.0) => Unit::Year,
        _ if points.len() >= FEWEST_POINTS && points.iter().all(|point| is_epoch(*point)) => Unit::Epoch,
        _ => Unit::Number,
    };
    let is_number = matches!(unit, Unit::Number | Unit::Year);
    let is_multiple = |point: f64, step: f64| {
        let steps = point / step;
        (steps - steps.round()).abs() <= 1e-7 + steps.abs() * 1e-15
    };
    let finest = if is_number { MOST_PLACES } else { 3 };
    let places = (0..finest)
        .find(|places| points.iter().all(|point| is_multiple(*point, 0.1_f64.powi(*places as i32))))
        .unwrap_or(finest);
    let usual = (0..places)
        .find(|places| nearly_all(&|point| is_multiple(point, 0.1_f64.powi(*places as i32))))
        .unwrap_or(places);
    let tick = 0.1_f64.powi(usual as i32);
    let offset = |step: f64| (points[points.len() / 2].rem_euclid(step) / tick).round() * tick;
    // An offset is part of every value, so it takes more evidence than a round number does.
    let is_shared = |step: f64| {
        let is_on_step =
            |group: &&Group| position(group.value).is_some_and(|point| is_multiple(point - offset(step), step));
        points.len() >= FEWEST_POINTS && owners.allows(rows_of(seen.iter().filter(is_on_step)))
    };
    let is_kept_to = |step: &&f64| {
        **step > tick
            && nearly_all(&|point| is_multiple(point - offset(**step), **step))
            && (offset(**step) == 0.0 || is_shared(**step))
    };
    let step = if is_number { &NUMBER_STEPS[..] } else { &TIME_STEPS }.iter().find(is_kept_to).copied();
    Some(Scale { unit, step: step.unwrap_or(tick), offset: step.map_or(0.0, offset), places })
}

/// From the year 2001 to 2033.
fn is_epoch(point: f64) -> bool {
    (1e9..2e9).contains(&point) && point.fract() == 0.0
}

/// Ranges that cover the groups, each with its cells. There are none if too few people have a value.
pub fn ranges(
    scale: &Scale,
    groups: &[&Group],
    all_cells: usize,
    owners: &PrivacyFilter,
    policy: &ColumnPolicy,
) -> Vec<(Level, Vec<u32>)> {
    let placed: Vec<_> = groups.iter().filter_map(|group| Some((position(group.value)?, *group))).collect();
    // One person's many rows count once, so that a group of neighbours is never one person. So does a value that may not
    // be shown, which could otherwise fill a range alone.
    let may_show = |group: &Group| policy.may_keep(group.value);
    let weight = |group: &Group| match group.holders {
        _ if !may_show(group) => 1,
        holders if PrivacyFilter::allows_count(holders) => group.cells.len(),
        holders => holders,
    };
    let points =
        sorted(placed.iter().flat_map(|(point, group)| group.rows[..weight(group)].iter().map(|row| (*point, *row))));
    let unseen: usize =
        placed.iter().filter(|(_, group)| !may_show(group)).map(|(_, group)| group.cells.len() - 1).sum();
    if !owners.allows_statistic(points.len(), points.iter().map(|(_, row)| *row)) {
        return Vec::new();
    }
    let mut edges: Vec<_> = cuts(points.len(), ((all_cells - unseen) / MOST_RANGES).max(FEWEST_POINTS))
        .into_iter()
        .map(|cut| edge(scale, &points, cut, owners))
        .collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    // An edge lies half-way between two steps, which is never a value of the source.
    let last = edges.len() - 1;
    (edges[0], edges[last]) = (edges[0].min(edges[last] - scale.step), edges[last]);
    if last == 0 {
        edges.push(edges[0] + scale.step);
    }
    widen(&mut edges, scale, &points);
    let mut ranges: Vec<_> = edges.windows(2).map(|ends| (Level::Between(ends[0], ends[1]), Vec::new())).collect();
    for (point, group) in placed {
        let place = edges[1..edges.len() - 1].partition_point(|edge| *edge <= point);
        ranges[place].1.extend(&group.cells);
    }
    ranges.retain(|(_, cells)| !cells.is_empty());
    ranges
}

/// The outer edges lie at means of inner points, which would leave the ends of the column empty. Each moves out by
/// a part of the inner points' own spread, and stays short of the extreme.
fn widen(edges: &mut [f64], scale: &Scale, points: &[Point]) {
    let (last, inner) = (edges.len() - 1, Vec::from_iter(points[1..points.len() - 1].iter().map(|(point, _)| *point)));
    let reach = |end: f64, next: f64| if last > 1 { (end - next).abs() } else { 2.0 * stats::deviation(&inner) };
    let reaches = [reach(edges[0], edges[1]), reach(edges[last], edges[last - 1])];
    let ends = [(0, -1.0, points[0].0), (last, 1.0, points[points.len() - 1].0)];
    for ((end, outwards, extreme), reach) in ends.into_iter().zip(reaches) {
        let steps = [1.0, 0.5, 0.25].map(|part| (part * reach / scale.step).floor() * scale.step);
        let moved =
            steps.into_iter().map(|step| edges[end] + outwards * step).find(|edge| outwards * (extreme - edge) > 0.0);
        edges[end] = moved.unwrap_or(edges[end]);
    }
}

/// Where ranges of about `size` points start and end. They are narrower in the tails, which hold the skew.
fn cuts(points: usize, size: usize) -> Vec<usize> {
    let tail: Vec<_> = std::iter::successors(Some(FEWEST_POINTS), |cut| Some(cut * 2))
        .take_while(|cut| *cut < size && cut * 4 < points)
        .collect();
    let count = (points / size).max(1);
    let mut cuts: Vec<_> = (0..=count)
        .map(|range| range * points / count)
        .chain(tail.iter().flat_map(|cut| [*cut, points - cut]))
        .collect();
    cuts.sort_unstable();
    cuts
}

/// Next to the mean of the points around a cut.
fn edge(scale: &Scale, points: &[Point], cut: usize, owners: &PrivacyFilter) -> f64 {
    let mean = owners.inner_mean(points, cut);
    let step = (mean - scale.offset) / scale.step;
    let below = if cut.is_multiple_of(points.len()) { step.round() + f64::from(cut > 0) } else { step.ceil() };
    let factor = 10_f64.powi(scale.places as i32 + 1);
    ((scale.offset + (below - 0.5) * scale.step) * factor).round() / factor
}

/// None unless hours or weekdays are more uneven than chance would make them.
pub fn rhythm(moments: impl Iterator<Item = f64>) -> Option<Rhythm> {
    let (mut hours, mut weekdays) = (vec![0.0; 24], vec![0.0; 7]);
    for (hour, weekday) in moments.map(Rhythm::phase) {
        (hours[hour], weekdays[weekday]) = (hours[hour] + 1.0, weekdays[weekday] + 1.0);
    }
    let relative = |counts: Vec<f64>| {
        let (size, most) = (counts.len() as f64, counts.iter().copied().fold(0.0, f64::max));
        let even = counts.iter().sum::<f64>() / size;
        let is_uneven = even >= 2.0
            && counts.iter().map(|count| (count - even).powi(2) / even).sum::<f64>() > size + 6.0 * size.sqrt();
        counts.into_iter().filter(|_| is_uneven).map(|count| (100.0 * count / most).round() / 100.0).collect::<Vec<_>>()
    };
    let (hours, weekdays) = (relative(hours), relative(weekdays));
    // One fixed hour is the scale's to keep.
    let hours = if hours.iter().filter(|share| **share > 0.0).count() > 1 { hours } else { Vec::new() };
    (!hours.is_empty() || !weekdays.is_empty()).then_some(Rhythm { hours, weekdays })
}
