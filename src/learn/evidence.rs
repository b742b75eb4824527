//! One table's sample, joined to the rows of its ancestors.

use std::collections::HashMap;
use std::sync::Arc;

use super::content::{self, Observed};
use super::ownership::OwnerPaths;
use super::series::Series;
use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::{Row, Value};
use crate::db::{RowSource, Sample};
use crate::items;
use crate::model::{LARGEST_LOOKUP, TableModel, TermId};
use crate::privacy::{Parties, PrivacyFilter, Public, Subject};
use crate::schema::{ColumnId, ForeignKey, Schema, Table, TableId};

const FARTHEST_ANCESTOR: usize = 3;
const MOST_ANCESTORS: usize = 12;

pub struct Evidence<'a> {
    pub schema: &'a Schema,
    pub id: TableId,
    pub table: &'a Table,
    pub total: u64,
    pub is_lookup: bool,
    /// The table itself comes first.
    pub relatives: Vec<Relative<'a>>,
    pub parties: Parties,
    /// For each column, its content and each row's level in it.
    pub observed: Vec<Option<Observed>>,
    /// The table's own columns come first, so a column's number is also its term's.
    pub series: Vec<Series>,
}

pub struct Relative<'a> {
    pub table: TableId,
    /// The keys that lead to it.
    pub path: Vec<&'a ForeignKey>,
    pub via: Vec<String>,
    pub rows: Arc<Vec<Row>>,
    /// For each sampled row, the place of its ancestor in `rows`.
    pub places: Vec<Option<u32>>,
    /// The mean number of sampled rows that share one ancestor.
    pub crowding: f32,
}

impl<'a> Evidence<'a> {
    /// With no column observed yet, and no series.
    pub fn gather(
        schema: &'a Schema,
        id: TableId,
        sample: Sample,
        learned: &HashMap<TableId, TableModel>,
        owners: &[OwnerPaths<'a>],
        reader: &mut dyn RowSource,
    ) -> Result<Self> {
        let (table, total) = (&schema.tables[id], sample.total);
        let owners = || owners.iter().filter(|paths| paths.reaches(id));
        let is_lookup = schema.is_vocabulary(id)
            && owners().next().is_none()
            && total <= LARGEST_LOOKUP
            && total == sample.rows.len() as u64;
        let mut relatives = vec![Relative::own(id, sample.rows)];
        let mut next = 0;
        while let Some(child) = relatives.get(next).filter(|child| child.path.len() < FARTHEST_ANCESTOR) {
            for key in schema.tables[child.table].foreign_keys.iter().filter(|key| key.tag.is_none() || next == 0) {
                // Only a parent that is made before its child can be read by it.
                let is_earlier = learned.get(&key.parent).is_some_and(|parent| parent.rows > 0)
                    && key.parent != relatives[next].table;
                let is_wanted = if next == 0 {
                    is_earlier || (key.parent == id && key.tag.is_none())
                } else {
                    is_earlier && relatives[next].table != id
                };
                if is_wanted && (next == 0 || relatives.len() <= MOST_ANCESTORS) {
                    relatives.extend(relatives[next].parents(schema, key, reader)?);
                }
            }
            next += 1;
        }
        let owners = owners().map(|paths| paths.ids(&relatives[0], &relatives, reader)).collect::<Result<_>>()?;
        let parties = super::parties::find(schema, &relatives, owners);
        Ok(Self { schema, id, table, total, is_lookup, relatives, parties, observed: Vec::new(), series: Vec::new() })
    }

    /// None for a column that is not drawn, or has too few rows to say anything.
    pub fn observe(&self, column: ColumnId) -> Option<Observed> {
        let (table, cells) = (self.table, Vec::from_iter(self.rows().iter().map(|row| &row[column]).zip(0..)));
        let is_drawn = !table.is_linked(column) && table.columns[column].generated.is_none();
        (is_drawn && PrivacyFilter::allows_count(cells.len()))
            .then(|| content::observe(&Subject::of(table, column), &cells, &self.parties))
    }

    pub fn rows(&self) -> &[Row] {
        &self.relatives[0].rows
    }

    /// NULL where the row has no such ancestor.
    pub fn value(&self, term: TermId, row: usize) -> &Value {
        let series = &self.series[term];
        series.column.map_or(&Value::Null, |column| self.relatives[series.relative].value(row, column))
    }

    pub fn point(&self, term: TermId, row: usize) -> Option<f64> {
        self.series[term].points.get(row).copied().filter(|point| !point.is_nan())
    }

    /// The key that the way to the term starts with; None for one of the table's own.
    pub fn first_key(&self, term: TermId) -> Option<&'a ForeignKey> {
        self.relatives[self.series[term].relative].path.first().copied()
    }

    pub fn is_via(&self, term: TermId, key: &ForeignKey) -> bool {
        self.first_key(term).is_some_and(|first| first.id == key.id)
    }

    pub fn inherited(&self) -> impl Iterator<Item = TermId> + Clone {
        (0..self.series.len()).filter(|term| self.series[*term].relative > 0)
    }

    /// The values of each column of a lookup that may be copied, in key order.
    pub fn listed(&self) -> Vec<Option<Vec<Public>>> {
        let (key, mut rows) = (self.table.primary_key().unwrap_or_default(), Vec::new());
        rows.extend(self.rows().iter().filter(|_| self.is_lookup));
        rows.sort_by_cached_key(|row| {
            key.iter().map(|id| (row[*id].to_int(), row[*id].to_string())).collect::<Vec<_>>()
        });
        let list = |id: ColumnId| {
            let values: Vec<_> = rows.iter().map(|row| &row[id]).collect();
            PrivacyFilter::keep_lookup(self.table, id, items::choose(self.table, id), &values)
                .filter(|_| self.is_lookup)
        };
        (0..self.table.columns.len()).map(list).collect()
    }
}

impl<'a> Relative<'a> {
    /// The sampled rows themselves.
    pub fn own(table: TableId, rows: Arc<Vec<Row>>) -> Self {
        let places = (0..rows.len() as u32).map(Some).collect();
        Self { table, path: Vec::new(), via: Vec::new(), rows, places, crowding: 1.0 }
    }

    pub fn value(&self, row: usize, column: ColumnId) -> &Value {
        self.places[row].map_or(&Value::Null, |place| &self.rows[place as usize][column])
    }

    /// None if no row has such a parent.
    pub fn parents(&self, schema: &Schema, key: &'a ForeignKey, reader: &mut dyn RowSource) -> Result<Option<Self>> {
        let (mut keys, mut places) = (Vec::new(), HashMap::new());
        let mut note = |place: &Option<u32>| {
            let row = &self.rows[(*place)? as usize];
            let hash = key_hash(row, &key.columns).filter(|_| key.applies_to(row))?;
            places.entry(hash).or_insert_with(|| {
                keys.push(key.columns.iter().map(|id| row[*id].clone()).collect());
                None
            });
            Some(hash)
        };
        let hashes: Vec<_> = self.places.iter().map(&mut note).collect();
        let found = if keys.is_empty() {
            None
        } else {
            reader.matching(&schema.tables[key.parent], &key.parent_columns, &keys, u64::MAX)?
        };
        let Some(found) = found else { return Ok(None) };
        for (row, place) in found.rows.iter().zip(0..) {
            if let Some(wanted) = key_hash(row, &key.parent_columns).and_then(|hash| places.get_mut(&hash)) {
                *wanted = Some(place);
            }
        }
        Ok(Some(Self {
            table: key.parent,
            path: [&self.path[..], &[key]].concat(),
            via: [&self.via[..], &[crate::model::link_name(schema, &schema.tables[self.table], key)]].concat(),
            rows: found.rows,
            crowding: hashes.iter().flatten().count() as f32 / keys.len() as f32,
            places: hashes.into_iter().map(|hash| places[&hash?]).collect(),
        }))
    }
}

/// None if any of the columns is NULL.
pub fn key_hash(row: &Row, columns: &[ColumnId]) -> Option<u64> {
    columns.iter().all(|id| row[*id].is_present()).then(|| fingerprint(columns.iter().map(|id| &row[*id])))
}
