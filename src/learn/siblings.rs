//! Each sampled row among the other children of its parent, in the order of time.

use std::collections::HashMap;
use std::sync::Arc;

use super::evidence::{Evidence, key_hash};
use super::rules::histories::in_order_of_events;
use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::Row;
use crate::db::RowSource;
use crate::schema::{ColumnId, ForeignKey};

pub struct Siblings {
    rows: Arc<Vec<Row>>,
    /// For each sampled row whose family is known, the places in `rows` of the one before it and the one after.
    neighbours: Vec<Option<[Option<u32>; 2]>>,
}

impl Siblings {
    pub fn read(evidence: &Evidence, key: &ForeignKey, time: ColumnId, reader: &mut dyn RowSource) -> Result<Self> {
        let (table, sample) = (evidence.table, evidence.rows());
        let mut places = HashMap::new();
        let is_new = |row: &&Row| {
            let next = places.len();
            key_hash(row, &key.columns).is_some_and(|hash| *places.entry(hash).or_insert(next) == next)
        };
        let keys = sample.iter().filter(|row| key.applies_to(row)).filter(is_new);
        let keys: Vec<Row> = keys.map(|row| key.columns.iter().map(|id| row[*id].clone()).collect()).collect();
        // A sampled row is more often of a large family, so the mean size is no guide.
        let found = reader.matching(table, &key.columns, &keys, keys.len().max(1) as u64)?;
        let (rows, covered) = found.map_or_else(Default::default, |found| (found.rows, found.keys));
        let mut families = vec![Vec::new(); covered];
        for row in rows.iter().filter(|row| key.applies_to(row)) {
            let place = key_hash(row, &key.columns).and_then(|hash| places.get(&hash));
            place.and_then(|place| families.get_mut(*place)).into_iter().for_each(|family| family.push(row));
        }
        let primary = table.primary_key().unwrap_or_else(|| (0..table.columns.len()).collect());
        let identity = |row: &Row| fingerprint(primary.iter().map(|id| &row[*id]));
        let place_of: HashMap<_, _> = rows.iter().map(identity).zip(0..).collect();
        let mut neighbours = HashMap::new();
        for family in &mut families {
            in_order_of_events(table, Some(time), family);
            let at = |number: Option<usize>| Some(place_of[&identity(family.get(number?)?)]);
            let around =
                |(number, row): (usize, &&Row)| (identity(row), [number.checked_sub(1), Some(number + 1)].map(at));
            neighbours.extend(family.iter().enumerate().map(around));
        }
        let neighbours = sample.iter().map(|row| neighbours.get(&identity(row)).copied()).collect();
        Ok(Self { rows, neighbours })
    }

    pub fn previous(&self, row: usize) -> Option<&Row> {
        Some(&self.rows[self.neighbours[row]?[0]? as usize])
    }

    pub fn next(&self, row: usize) -> Option<&Row> {
        Some(&self.rows[self.neighbours[row]?[1]? as usize])
    }

    pub fn is_first(&self, row: usize) -> bool {
        self.neighbours[row].is_some_and(|[previous, _]| previous.is_none())
    }

    pub fn is_last(&self, row: usize) -> bool {
        self.neighbours[row].is_some_and(|[_, next]| next.is_none())
    }
}
