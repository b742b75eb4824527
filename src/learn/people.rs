//! Whose each row is. A customer's address on seven invoices is still one person's.

use std::collections::{HashMap, HashSet};

use super::evidence::{Relative, key_hash};
use super::ownership::OwnerIds;
use super::privacy::{GROUP, describes_people};
use crate::core::value::Value;
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, Schema};

/// With fewer parents than this, such as a handful of shops, a key may mark groups rather than people.
const CROWD: usize = 30;

/// A value, and the sampled row that it is in.
pub type Cell<'a> = (&'a Value, u32);
/// A number, and the sampled row that it is from.
pub type Point = (f64, u32);

#[derive(Default)]
pub struct People(Vec<Party>);

/// One way in which rows belong together.
struct Party {
    /// The column that names the party, where no key is declared.
    column: Option<String>,
    /// For each row.
    ids: Vec<Option<u64>>,
    count: usize,
    is_person: bool,
    /// A tenant or the like, which counts however few there are.
    is_owner: bool,
}

/// The parties that a group of rows must span.
pub struct Voices<'a>(Vec<&'a Party>);

impl People {
    pub fn of(schema: &Schema, relatives: &[Relative], owners: Vec<OwnerIds>) -> Self {
        let (table, rows) = (&schema.tables[relatives[0].table], &relatives[0].rows);
        let by_columns = |columns: &[ColumnId]| rows.iter().map(|row| key_hash(row, columns)).collect();
        let keys = table.foreign_keys.iter().filter(|key| !schema.is_vocabulary(key.parent));
        let parents =
            keys.map(|key| Party::new(None, by_columns(&key.columns), describes_people(&schema.tables[key.parent])));
        let farther = relatives
            .iter()
            .filter(|relative| relative.path.len() > 1 && !schema.is_vocabulary(relative.table))
            .map(|relative| {
                let ids = relative.places.iter().map(|place| place.map(u64::from)).collect();
                Party::new(None, ids, describes_people(&schema.tables[relative.table]))
            });
        let undeclared = (0..table.columns.len()).filter(|id| !table.is_linked(*id)).filter_map(|id| {
            let name = &table.columns[id].name;
            let is_email = rows
                .iter()
                .find_map(|row| row[id].as_str())
                .is_some_and(|text| text.contains('@') && !text.contains(' '));
            let is_person = is_email
                || crate::items::choose(table, id).is_some_and(|item| among(item.name, "email username full_name"));
            let is_identifier = words(name).last().is_some_and(|word| among(word, "id uuid"));
            (is_person || is_identifier).then(|| Party::new(Some(name.clone()), by_columns(&[id]), is_person))
        });
        let shared =
            parents.chain(farther).chain(undeclared).filter(|party| party.count < party.ids.iter().flatten().count());
        Self(
            shared
                .chain(owners.into_iter().map(|ids| Party { is_owner: true, ..Party::new(None, ids, false) }))
                .collect(),
        )
    }

    pub fn voices(&self, column: &str, cells: &[Cell]) -> Voices<'_> {
        let matters = |party: &&Party| {
            party.is_owner
                || party.count >= CROWD
                || ((party.is_person || party.count >= GROUP) && party.determines(cells))
        };
        Voices(self.0.iter().filter(|party| party.column.as_deref() != Some(column)).filter(matters).collect())
    }

    /// The owners, and the parties that are certainly people.
    pub fn certain(&self) -> Voices<'_> {
        Voices(self.0.iter().filter(|party| party.is_owner || (party.is_person && party.count >= CROWD)).collect())
    }

    pub fn owners(&self) -> Voices<'_> {
        Voices(self.0.iter().filter(|party| party.is_owner).collect())
    }
}

impl Party {
    /// A row that belongs to no one speaks for itself.
    fn id(&self, row: u32) -> (bool, u64) {
        self.ids[row as usize].map_or((false, row.into()), |id| (true, id))
    }

    fn new(column: Option<String>, ids: Vec<Option<u64>>, is_person: bool) -> Self {
        Self { column, count: ids.iter().flatten().collect::<HashSet<_>>().len(), ids, is_person, is_owner: false }
    }

    /// Whether one party's rows agree far more often than any two rows do.
    fn determines(&self, cells: &[Cell]) -> bool {
        let (mut last, mut repeats, mut agreeing) = (HashMap::new(), 0, 0);
        let present: Vec<_> = cells.iter().filter(|(value, _)| value.is_present()).collect();
        for (value, row) in &present {
            if let Some(earlier) = self.ids[*row as usize].and_then(|id| last.insert(id, *value)) {
                (repeats, agreeing) = (repeats + 1, agreeing + usize::from(earlier == *value));
            }
        }
        let by_chance = present.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
        repeats > 0 && agreeing * 10 >= repeats * 9 && by_chance * 10 < present.len() * 8
    }
}

impl Voices<'_> {
    /// How many people the rows speak for, counted no further than [`GROUP`].
    pub fn count(&self, rows: impl Iterator<Item = u32> + Clone) -> usize {
        let distinct = |id: &dyn Fn(u32) -> (bool, u64)| {
            let mut seen = Vec::new();
            for id in rows.clone().map(id) {
                seen.extend((!seen.contains(&id)).then_some(id));
                if seen.len() == GROUP {
                    break;
                }
            }
            seen.len()
        };
        let by_party = self.0.iter().map(|party| distinct(&|row| party.id(row)));
        by_party.fold(distinct(&|row| (false, row.into())), usize::min)
    }

    pub fn is_group(&self, rows: impl Iterator<Item = u32> + Clone) -> bool {
        self.count(rows) >= GROUP
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn each(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|party| Self(vec![party]))
    }

    fn are_apart(&self, one: u32, other: u32) -> bool {
        self.0.iter().all(|party| party.id(one) != party.id(other))
    }

    /// Up to `count` of the sorted points nearest to `place`, no two of them from one party.
    pub fn around(&self, points: &[Point], place: usize, count: usize) -> Vec<f64> {
        let (mut below, mut above, mut picked) =
            (points[..place].iter().rev(), points[place..].iter(), Vec::<Point>::new());
        let outwards = std::iter::from_fn(|| Some([above.next(), below.next()]).filter(|pair| *pair != [None; 2]));
        for (point, row) in outwards.flatten().flatten() {
            if picked.iter().all(|(_, other)| self.are_apart(*row, *other)) {
                picked.push((*point, *row));
            }
            if picked.len() == count {
                break;
            }
        }
        picked.into_iter().map(|(point, _)| point).collect()
    }

    /// The mean of a few neighbours of `place` in sorted points that are a group. The extremes are left out, as an
    /// outlier would show through, and so is the end that one party has to itself.
    pub fn inner_mean(&self, points: &[Point], place: usize) -> f64 {
        let (skipped, width) = (if points.len() >= 4 * GROUP { 2 } else { 1 }, (points.len() - 3).min(GROUP));
        let (first, last) = (points[0].1, points[points.len() - 1].1);
        let start = points.iter().take_while(|(_, row)| !self.are_apart(first, *row)).count().max(skipped);
        let end =
            points.len() - points.iter().rev().take_while(|(_, row)| !self.are_apart(last, *row)).count().max(skipped);
        let (start, end) = if start + width <= end { (start, end) } else { (skipped, points.len() - skipped) };
        let near = self.around(&points[start..end], place.clamp(start, end - 1) - start, width);
        near.iter().sum::<f64>() / near.len() as f64
    }

    /// Cuts sorted points into groups of at least `size`, keeping equal points together. Also returns what is left over.
    pub fn groups<'p>(&self, mut points: &'p [Point], size: usize) -> (Vec<&'p [Point]>, &'p [Point]) {
        let mut groups = Vec::new();
        loop {
            let mut seen = vec![HashSet::new(); self.0.len()];
            let ends_group = |place: &usize| {
                let (point, row) = points[*place];
                for (seen, party) in seen.iter_mut().zip(&self.0).filter(|(seen, _)| seen.len() < GROUP) {
                    seen.insert(party.id(row));
                }
                place + 1 >= size
                    && seen.iter().all(|seen| seen.len() >= GROUP)
                    && points.get(place + 1).is_none_or(|next| next.0 != point)
            };
            let Some(last) = (0..points.len()).find(ends_group) else { return (groups, points) };
            groups.push(&points[..=last]);
            points = &points[last + 1..];
        }
    }
}

pub fn sorted(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut points: Vec<_> = points.into_iter().collect();
    points.sort_by(|left, right| left.0.total_cmp(&right.0));
    points
}
