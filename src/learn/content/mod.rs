//! One column's values to its [`Content`].

mod codes;
mod nested;
mod points;

use super::evidence::Evidence;
use crate::items;
use crate::schema::Type;
pub use nested::shape as nested_shape;
use std::collections::HashMap;

use super::grow::{LEFT_OUT, Target};
use crate::core::random::fingerprint;
use crate::core::value::Value;
use crate::items::Hashing;
use crate::model::{Content, Histogram, Level, Scale, Shape, position};
use crate::privacy::{Cell, ColumnPolicy, Parties, PrivacyFilter, Subject, sorted};
use crate::schema::Marks;

const FEWEST_STRAYS: usize = 10;
const SCHEMES_TRIED: usize = 20;
const MOST_LABELS: usize = 250;
const MOST_STAND_INS: usize = 60;
/// A number or a date with more different values than this keeps only its spikes.
const FEW_POINTS: usize = 60;
const SPIKE_SHARE: f64 = 0.005;

pub struct Observed {
    pub content: Content,
    /// For each cell, its level's place in the content.
    pub levels: Vec<u32>,
    /// How many different values there are.
    pub distinct: usize,
}

/// The cells that hold one value.
pub struct Group<'a> {
    pub value: &'a Value,
    cells: Vec<u32>,
    /// The sampled row of each cell.
    rows: Vec<u32>,
    /// How many parties hold it, as far as the privacy filter counts.
    holders: usize,
}

fn rows_of<'g>(groups: impl Iterator<Item = &'g Group<'g>> + Clone) -> impl Iterator<Item = u32> + Clone {
    groups.flat_map(|group| group.rows.iter().copied())
}

impl Observed {
    pub fn target(&self) -> Target<'_> {
        let first = self.content.scale.and(self.content.levels.iter().position(|level| level.span().is_some()));
        Target { outcomes: &self.levels, first_ordered: first.map_or(LEFT_OUT, |first| first as u32) }
    }

    pub fn level(&self, cell: usize) -> Option<&Level> {
        self.content.levels.get(self.levels[cell] as usize)
    }
}

pub fn observe(subject: &Subject, cells: &[Cell], parties: &Parties) -> Observed {
    let (filter, owners) = (parties.filter(subject.name, cells), parties.owners());
    let groups = grouped(cells, &filter);
    let policy = ColumnPolicy::of(subject, &groups.iter().map(|group| group.value).collect::<Vec<_>>());
    let scale = points::scale(subject, &groups, &owners).filter(|_| policy.may_measure());
    let Marks { is_public, is_personal, .. } = subject.marks;
    let nested = (!is_public && !is_personal).then(|| nested::shape(subject, cells, parties)).flatten();
    let least =
        if scale.is_some() && groups.len() > FEW_POINTS { (cells.len() as f64 * SPIKE_SHARE) as usize } else { 0 };

    let mut levels: Vec<(Level, Vec<u32>)> = Vec::new();
    let mut rest = Vec::new();
    for group in &groups {
        let is_shared = PrivacyFilter::allows_count(group.holders);
        let is_new = |made: &Level| levels.iter().all(|(level, _)| level.value() != made.value());
        let level = match &nested {
            _ if !is_public && (!is_shared || group.cells.len() < least || levels.len() >= MOST_LABELS) => None,
            Some(shape) => nested::kept_array(group.value, shape).map(Level::Kept),
            None => filter.keep(&policy, group.value, &group.rows).map(Level::Kept).or_else(|| {
                let mut stand_ins = policy.stand_ins(group.value, levels.len()).map(Level::StandIn);
                stand_ins.find(is_new).filter(|_| scale.is_none() && groups.len() <= MOST_STAND_INS)
            }),
        };
        match level {
            Some(level) => levels.push((level, group.cells.clone())),
            None => rest.push(group),
        }
    }
    if let Some(scale) = &scale {
        levels.extend(points::ranges(scale, &rest, cells.len(), &owners, &policy));
        let middle = |level: &Level| level.span().map_or(f64::MIN, |(low, high)| low / 2.0 + high / 2.0);
        levels.sort_by(|left, right| middle(&left.0).total_cmp(&middle(&right.0)));
    }
    // A few stray values say too little, and a made-up one would not fit among the rest.
    let strays: usize = rest.iter().map(|group| group.cells.len()).sum();
    let has_labels = levels.iter().any(|(level, _)| level.value().is_none_or(|value| value.as_str() != Some("")));
    // The count of what only a few owners have would be their size.
    let are_many = strays >= FEWEST_STRAYS && owners.allows_statistic(strays, rows_of(rest.iter().copied()));
    let may_stray = (subject.ty.is_text() || nested.is_some()) && scale.is_none() && are_many;
    if strays > 0 && (may_stray || !has_labels) {
        levels.insert(0, (Level::Other, rest.iter().flat_map(|group| group.cells.iter().copied()).collect()));
    }
    let nulls: Vec<_> = (0..cells.len() as u32).filter(|cell| cells[*cell as usize].0.is_null()).collect();
    if !nulls.is_empty() {
        levels.insert(0, (Level::Null, nulls));
    }

    let mut places = vec![LEFT_OUT; cells.len()];
    for ((_, members), place) in levels.iter().zip(0..) {
        members.iter().for_each(|cell| places[*cell as usize] = place);
    }
    let lengths = || {
        smoothed(rest.iter().filter_map(|group| Some((group.value.as_str()?.chars().count(), group.rows[0]))), &owners)
    };
    let is_shared = owners.spans_parties(rows_of(groups.iter()));
    let made_up = || Shape::MadeUp { item: policy.resembles.map(|item| item.name.into()), lengths: lengths() };
    let content = Content {
        odds: places.iter().copied().filter(|place| *place != LEFT_OUT).collect(),
        levels: levels.into_iter().map(|(level, _)| level).collect(),
        rhythm: scale
            .filter(|scale: &Scale| scale.unit.is_moment() && is_shared)
            .and_then(|_| points::rhythm(cells.iter().filter_map(|(value, _)| position(value)))),
        rest: nested
            .or_else(|| {
                codes::shape(&policy, &rest, &filter)
                    .filter(|_| scale.is_none() && (subject.ty.is_text() || subject.ty.is_number()))
            })
            .unwrap_or_else(made_up),
        hashing: hashing(&groups, &owners),
        variety: (scale.is_none() && is_shared && rest.len() * 2 < strays).then_some(rest.len() as u64),
        scale,
    };
    Observed { content, levels: places, distinct: groups.len() }
}

/// Distances between two values, one for each sampled row. An unset one is left out.
pub fn of_gaps(evidence: &Evidence, gaps: Vec<Value>) -> Observed {
    let (table, item, marks) = (evidence.table, items::named("duration"), Default::default());
    let subject = Subject { table, name: "gap", ty: &Type::Float, item, marks, is_unique: false };
    let cells: Vec<_> = gaps.iter().zip(0..).filter(|(gap, _)| !gap.is_unset()).collect();
    let (observed, mut levels) = (observe(&subject, &cells, &evidence.parties), vec![LEFT_OUT; gaps.len()]);
    cells.iter().zip(&observed.levels).for_each(|((_, row), level)| levels[*row as usize] = *level);
    Observed { levels, ..observed }
}

pub fn duration(seconds: f64) -> Value {
    Value::Interval { months: 0, micros: (seconds * 1e6).round() as i64 }
}

/// Equal values together, the commonest first.
fn grouped<'a>(cells: &[Cell<'a>], filter: &PrivacyFilter) -> Vec<Group<'a>> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for ((value, row), cell) in cells.iter().zip(0..).filter(|((value, _), _)| value.is_present()) {
        let place = *places.entry(fingerprint([value])).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group { value, cells: Vec::new(), rows: Vec::new(), holders: 1 });
        }
        groups[place].cells.push(cell);
        groups[place].rows.push(*row);
    }
    for group in groups.iter_mut().filter(|group| group.cells.len() > 1) {
        group.holders = filter.count(group.rows.iter().copied());
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.cells.len()));
    groups
}

/// The scheme that a group shares. One that every hash has is the application's, however few its owners are.
fn hashing(groups: &[Group], owners: &PrivacyFilter) -> Option<Hashing> {
    let scheme = |group: &Group| Hashing::of(group.value.as_str()?);
    let is_shared = |own: &Hashing| {
        groups.iter().filter_map(scheme).all(|other| other == *own)
            || owners.allows(rows_of(groups.iter().filter(|group| scheme(group) == Some(*own))))
    };
    groups.iter().take(SCHEMES_TRIED).filter_map(scheme).find(is_shared)
}

/// Lengths or counts with their rows, each replaced by the middle one of its neighbours. None if there are too few.
fn smoothed(counts: impl Iterator<Item = (usize, u32)>, owners: &PrivacyFilter) -> Option<Histogram> {
    let medians = owners.medians(&sorted(counts.map(|(count, row)| (count as f64, row))));
    (!medians.is_empty()).then(|| medians.into_iter().map(|count| count as u32).collect())
}
