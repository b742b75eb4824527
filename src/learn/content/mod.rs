//! One column's values to its [`Content`].

mod codes;
mod nested;
mod points;

use std::collections::HashMap;

use super::grow::{LEFT_OUT, Target};
use super::people::{Cell, People, Voices, sorted};
use super::privacy::{GROUP, Treatment};
use crate::core::random::{Address, fingerprint};
use crate::core::value::Value;
use crate::items::{self, Hashing, Item, Maker};
use crate::model::{Content, Histogram, Level, Scale, Shape, position};
use crate::schema::{ColumnId, Marks, Table, Type};

const MOST_LABELS: usize = 250;
const MOST_STAND_INS: usize = 60;
/// A number or a date with more different values than this keeps only its spikes.
const FEW_POINTS: usize = 60;
const SPIKE_SHARE: f64 = 0.005;

/// A column, or a place inside one.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub table: &'a Table,
    pub name: &'a str,
    pub ty: &'a Type,
    pub item: Option<&'static Item>,
    pub is_unique: bool,
    pub marks: Marks,
}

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
    voices: usize,
}

fn rows_of<'g>(groups: impl Iterator<Item = &'g Group<'g>> + Clone) -> impl Iterator<Item = u32> + Clone {
    groups.flat_map(|group| group.rows.iter().copied())
}

impl<'a> Subject<'a> {
    pub fn of(table: &'a Table, id: ColumnId) -> Self {
        let column = &table.columns[id];
        Self {
            table,
            name: &column.name,
            ty: &column.ty,
            item: items::choose(table, id),
            is_unique: table.is_unique(&[id]),
            marks: column.marks,
        }
    }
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

pub fn observe(subject: &Subject, cells: &[Cell], people: &People) -> Observed {
    let (voices, owners) = (people.voices(subject.name, cells), people.owners());
    let groups = grouped(cells, &voices);
    let treatment = Treatment::of(subject, &groups);
    let scale = points::scale(subject, &groups, &owners).filter(|_| treatment.may_measure());
    let Marks { is_public, is_personal, .. } = subject.marks;
    let nested = (!is_public && !is_personal).then(|| nested::shape(subject, cells, people)).flatten();
    let least =
        if scale.is_some() && groups.len() > FEW_POINTS { (cells.len() as f64 * SPIKE_SHARE) as usize } else { 0 };

    let mut levels: Vec<(Level, Vec<u32>)> = Vec::new();
    let mut rest = Vec::new();
    for group in &groups {
        let is_common =
            is_public || (group.voices >= GROUP && group.cells.len() >= least && levels.len() < MOST_LABELS);
        let level = match &nested {
            _ if !is_common => None,
            Some(shape) => nested::is_made_of_kept(group.value, shape).then(|| Level::Kept(group.value.clone())),
            None if treatment.may_keep(group.value, subject.ty) => Some(Level::Kept(group.value.clone())),
            None => stand_in(subject, &treatment, group.value, &levels)
                .filter(|_| scale.is_none() && groups.len() <= MOST_STAND_INS),
        };
        match level {
            Some(level) => levels.push((level, group.cells.clone())),
            None => rest.push(group),
        }
    }
    if let Some(scale) = &scale {
        levels.extend(points::ranges(scale, &rest, cells.len(), &owners, |group| {
            treatment.may_keep(group.value, subject.ty)
        }));
        let middle = |level: &Level| level.span().map_or(f64::MIN, |(low, high)| low / 2.0 + high / 2.0);
        levels.sort_by(|left, right| middle(&left.0).total_cmp(&middle(&right.0)));
    }
    // A few stray values say too little, and a made-up one would not fit among the rest.
    let strays: usize = rest.iter().map(|group| group.cells.len()).sum();
    let has_labels = levels.iter().any(|(level, _)| level.value().is_none_or(|value| value.as_str() != Some("")));
    // The count of what only a few owners have would be their size.
    let are_many = strays >= 2 * GROUP && (owners.is_empty() || owners.is_group(rows_of(rest.iter().copied())));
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
    let is_shared = owners.is_empty() || owners.is_group(rows_of(groups.iter()));
    let made_up = || Shape::MadeUp { item: treatment.resembles.map(|item| item.name.into()), lengths: lengths() };
    let content = Content {
        odds: places.iter().copied().filter(|place| *place != LEFT_OUT).collect(),
        levels: levels.into_iter().map(|(level, _)| level).collect(),
        rhythm: scale
            .filter(|scale: &Scale| scale.unit.is_moment() && is_shared)
            .and_then(|_| points::rhythm(cells.iter().filter_map(|(value, _)| position(value)))),
        rest: nested
            .or_else(|| {
                codes::shape(&treatment, &rest, &voices)
                    .filter(|_| scale.is_none() && (subject.ty.is_text() || subject.ty.is_number()))
            })
            .unwrap_or_else(made_up),
        hashing: hashing(&groups, &owners),
        variety: (scale.is_none() && is_shared && rest.len() * 2 < strays).then_some(rest.len() as u64),
        scale,
    };
    Observed { content, levels: places, distinct: groups.len() }
}

/// Equal values together, the commonest first.
fn grouped<'a>(cells: &[Cell<'a>], voices: &Voices) -> Vec<Group<'a>> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for ((value, row), cell) in cells.iter().zip(0..).filter(|((value, _), _)| value.is_present()) {
        let place = *places.entry(fingerprint([value])).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group { value, cells: Vec::new(), rows: Vec::new(), voices: 1 });
        }
        groups[place].cells.push(cell);
        groups[place].rows.push(*row);
    }
    for group in groups.iter_mut().filter(|group| group.cells.len() > 1) {
        group.voices = voices.count(group.rows.iter().copied());
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.cells.len()));
    groups
}

/// Made from the level's place and the value's rough length, never from the value.
fn stand_in(subject: &Subject, treatment: &Treatment, value: &Value, taken: &[(Level, Vec<u32>)]) -> Option<Level> {
    let (item, length) = (treatment.item, value.as_str()?.len().next_multiple_of(10));
    let make = |attempt| {
        let row = Address::root(taken.len() as u64).named(subject.name).at(attempt);
        let stream = &mut row.stream();
        let mut maker = Maker { length: Some(length), ..Maker::new(stream, row, subject.ty, 0) };
        subject.ty.coerce_lossy(&match item {
            Some(item) => (item.make)(&mut maker),
            None => items::by_type(&mut maker)?,
        })
    };
    let is_new = |made: &Value| made != value && taken.iter().all(|(level, _)| level.value() != Some(made));
    (0..20)
        .filter(|_| subject.ty.is_text() && treatment.takes_stand_ins())
        .filter_map(make)
        .find(is_new)
        .map(Level::StandIn)
}

/// The scheme that a group shares. One that every hash has is the application's, however few its owners are.
fn hashing(groups: &[Group], owners: &Voices) -> Option<Hashing> {
    let scheme = |group: &Group| Hashing::of(group.value.as_str()?);
    let is_shared = |own: &Hashing| {
        groups.iter().filter_map(scheme).all(|other| other == *own)
            || owners.is_group(rows_of(groups.iter().filter(|group| scheme(group) == Some(*own))))
    };
    groups.iter().take(4 * GROUP).filter_map(scheme).find(is_shared)
}

/// Lengths or counts with their rows, each replaced by the middle one of its neighbours. None if there are too few.
fn smoothed(counts: impl Iterator<Item = (usize, u32)>, owners: &Voices) -> Option<Histogram> {
    let counts = sorted(counts.map(|(count, row)| (count as f64, row)));
    let (groups, _) = owners.groups(&counts, (counts.len() / 100).max(GROUP));
    let middle = |group: &&[_]| {
        let near = crate::core::stats::sorted(owners.around(group, group.len() / 2, GROUP));
        std::iter::repeat_n(near[near.len() / 2] as u32, group.len())
    };
    (!groups.is_empty()).then(|| groups.iter().flat_map(middle).collect())
}
