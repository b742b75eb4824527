//! Owners: the tenants or organisations that rows belong to. What one of them has is its own secret.

mod choose;

pub(super) use choose::is_spread;
pub use choose::{OwnerChoice, choose};

use super::evidence::{Relative, key_hash};
use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::db::RowSource;
use crate::model::Owner;
use crate::schema::names::{among, subject};
use crate::schema::{ColumnId, ForeignKey, Schema, Table, TableId};

/// Tables of these names are owners whatever their rows do.
pub(super) const TENANTS: &str = "tenant organization organisation org workspace";
/// Tables of these names are owners unless their rows are crossed.
pub(super) const CLIENTS: &str =
    "account company team client customer business firm agency merchant vendor partner reseller";
/// What a business offers or uses, and so shares among its customers.
pub(super) const CATALOGUES: &str = "plan package edition product sku price feature template theme tag label permission channel \
    carrier shipper provider gateway zone datacenter cluster shard server version period season year calendar date day";
/// A table that so many others refer to is reached by their optional keys too.
const MANY_REFERRERS: usize = 3;

/// For each row, a hash that tells its owner from the others; None for a row that has none.
pub type OwnerIds = Vec<Option<u64>>;

/// The ways from each table to one owner.
pub struct OwnerPaths<'a> {
    schema: &'a Schema,
    pub owner: Owner,
    /// For each table that reaches the owner, the fewest keys that it takes.
    distances: Vec<Option<usize>>,
    takes_optional_keys: bool,
    /// The tables that may be read on the way.
    readable: &'a [TableId],
}

impl<'a> OwnerPaths<'a> {
    /// An owner that a profile names is reached by any key.
    pub fn new(schema: &'a Schema, owner: Owner, is_stated: bool, readable: &'a [TableId]) -> Self {
        let is_widely_used = |id: TableId| {
            let mut children: Vec<_> =
                schema.referrers(id).map(|(child, _)| child).filter(|child| *child != id).collect();
            children.dedup();
            children.len() >= MANY_REFERRERS
        };
        let takes_optional_keys = match &owner {
            Owner::Table(name) => {
                let is_named = is_named(&name.name, TENANTS) || is_named(&name.name, CLIENTS);
                is_stated || is_named || schema.find(name).is_some_and(is_widely_used)
            }
            Owner::Column(_) => true,
        };
        let mut paths = Self { schema, owner, distances: Vec::new(), takes_optional_keys, readable };
        paths.distances = schema.tables.iter().map(|table| paths.identity(table).map(|_| 0)).collect();
        for distance in 1.. {
            let is_next = |id: &TableId| paths.distances[*id].is_none() && paths.keys(*id).next().is_some();
            let next: Vec<_> = (0..schema.tables.len()).filter(is_next).collect();
            if next.is_empty() {
                break;
            }
            next.into_iter().for_each(|id| paths.distances[id] = Some(distance));
        }
        paths
    }

    pub fn reaches(&self, id: TableId) -> bool {
        self.distances[id].is_some()
    }

    /// The columns that name the owner, in a table that has them.
    fn identity(&self, table: &Table) -> Option<Vec<ColumnId>> {
        match &self.owner {
            Owner::Table(name) if *name == table.name => {
                Some(table.primary_key().unwrap_or_else(|| (0..table.columns.len()).collect()))
            }
            Owner::Table(_) => None,
            Owner::Column(name) => table.column(name).map(|id| vec![id]),
        }
    }

    /// The table's keys that lead towards the owner.
    fn keys(&self, id: TableId) -> impl Iterator<Item = &'a ForeignKey> {
        let table = &self.schema.tables[id];
        table.foreign_keys.iter().filter(move |key| {
            let is_required = key.columns.iter().all(|column| !table.columns[*column].nullable);
            key.parent != id && self.reaches(key.parent) && (is_required || self.takes_optional_keys)
        })
    }

    /// The owner of each of `rows`, by the shortest way that it has. `known` are ancestors that need not be read again.
    pub fn ids(&self, rows: &Relative<'a>, known: &[Relative<'a>], reader: &mut dyn RowSource) -> Result<OwnerIds> {
        if let Some(columns) = self.identity(&self.schema.tables[rows.table]) {
            let id = |row: usize| {
                let is_named = rows.places[row].is_some() && columns.iter().any(|id| rows.value(row, *id).is_present());
                is_named.then(|| fingerprint(columns.iter().map(|id| rows.value(row, *id))))
            };
            return Ok((0..rows.places.len()).map(id).collect());
        }
        // A longer way is tried only at the first step, so that none goes round a cycle.
        let is_nearer =
            |key: &&ForeignKey| rows.path.is_empty() || self.distances[key.parent] < self.distances[rows.table];
        let mut keys: Vec<_> = self.keys(rows.table).filter(is_nearer).collect();
        keys.sort_by_key(|key| self.distances[key.parent]);
        let mut ids = vec![None; rows.places.len()];
        for key in keys {
            if ids.iter().zip(&rows.places).any(|(id, place)| id.is_none() && place.is_some()) {
                ids.iter_mut().zip(self.through(rows, key, known, reader)?).for_each(|(id, found)| *id = id.or(found));
            }
        }
        Ok(ids)
    }

    fn through(
        &self,
        rows: &Relative<'a>,
        key: &'a ForeignKey,
        known: &[Relative<'a>],
        reader: &mut dyn RowSource,
    ) -> Result<OwnerIds> {
        let is_tagged =
            |row: usize| key.tag.as_ref().is_none_or(|(tag, label)| rows.value(row, *tag).as_str() == Some(label));
        let path = || rows.path.iter().copied().chain([key]);
        let mut ids = if self.identity(&self.schema.tables[key.parent]).as_ref() == Some(&key.parent_columns) {
            rows.places.iter().map(|place| key_hash(&rows.rows[(*place)? as usize], &key.columns)).collect()
        } else if let Some(parents) =
            known.iter().find(|known| known.path.iter().map(|key| key.id).eq(path().map(|key| key.id)))
        {
            self.ids(parents, known, reader)?
        } else if self.readable.contains(&key.parent)
            && let Some(parents) = rows.parents(self.schema, key, reader)?
        {
            self.ids(&parents, known, reader)?
        } else {
            vec![None; rows.places.len()]
        };
        ids.iter_mut().enumerate().filter(|(row, _)| !is_tagged(*row)).for_each(|(_, id)| *id = None);
        Ok(ids)
    }
}

pub(super) fn is_named(table: &str, names: &str) -> bool {
    subject(table).last().is_some_and(|word| among(word, names))
}
