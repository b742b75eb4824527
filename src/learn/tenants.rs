//! Finding the table of tenants: the rows that no other row crosses between.

use std::cmp::Reverse;
use std::sync::Arc;

use super::evidence::{Relative, key_hash};
use super::ownership::{CATALOGUES, OwnerIds, TENANTS, is_named};
use crate::core::error::Result;
use crate::db::RowSource;
use crate::model::{TenantModel, family_name};
use crate::privacy::describes_people;
use crate::schema::{ForeignKey, ForeignKeyId, Schema, TableId, Tenancy};

/// A table of any name must have its key in so many others.
const FEWEST_SHARERS: usize = 3;
const MOST_CANDIDATES: usize = 3;
const TRIED_ROWS: u64 = 2000;
const FEWEST_WITNESSES: usize = 20;
/// Real data has a few bad rows.
const TOLERATED_CROSSINGS: f64 = 0.02;

/// What speaks for a table in the schema alone, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    CompositeKeys,
    Name,
    SharedColumn,
    /// Many tables have its key, but rows may well cross, as a comment does from one user to another.
    Nothing,
}

/// Only `tables` are sampled, and only `readable` ones are read on the way to a tenant.
pub fn find(
    schema: &Schema,
    tables: &[TableId],
    readable: &[TableId],
    reader: &mut dyn RowSource,
) -> Result<Option<TenantModel>> {
    for (sign, tenancy) in candidates(schema).into_iter().take(MOST_CANDIDATES) {
        let (mut kept, mut crossing) = (0, Vec::new());
        for id in tables.iter().copied().filter(|id| tenancy.can_cross(*id)) {
            let table = &schema.tables[id];
            let rows = Relative::own(id, Arc::new(reader.some_rows(table, TRIED_ROWS)?));
            for (key, agreements) in agreements(schema, &tenancy, &rows, readable, reader)? {
                let compared = || agreements.iter().flatten();
                let (all, crossed) = (compared().count(), compared().filter(|agrees| !**agrees).count());
                if crossed as f64 > TOLERATED_CROSSINGS * all as f64 {
                    crossing.push(family_name(schema, table, schema.key(key)));
                } else if all >= FEWEST_WITNESSES {
                    kept += 1;
                }
            }
        }
        let is_borne_out = match sign {
            Sign::CompositeKeys | Sign::Name => true,
            Sign::SharedColumn => kept >= 2 * crossing.len(),
            Sign::Nothing => kept > 1 && crossing.is_empty(),
        };
        if is_borne_out {
            return Ok(Some(TenantModel { table: schema.tables[tenancy.table].name.clone(), crossing }));
        }
    }
    Ok(None)
}

/// The table of tenants that composite keys declare.
pub fn declared(schema: &Schema) -> Option<TableId> {
    candidates(schema).first().filter(|(sign, _)| *sign == Sign::CompositeKeys).map(|(_, tenancy)| tenancy.table)
}

/// The likeliest first.
fn candidates(schema: &Schema) -> Vec<(Sign, Tenancy)> {
    let mut referrers = vec![0; schema.tables.len()];
    schema.tables.iter().flat_map(|table| &table.foreign_keys).for_each(|key| referrers[key.parent] += 1);
    let ordinary = |id: &TableId| !schema.tables[*id].is_migration_table() && !schema.is_vocabulary(*id);
    let ordinary: Vec<_> = (0..schema.tables.len()).filter(ordinary).collect();
    let has_composite_keys =
        schema.tables.iter().flat_map(|table| &table.foreign_keys).any(|key| key.columns.len() > 1);
    let fewest = |id: TableId| {
        if has_composite_keys || is_named(&schema.tables[id].name.name, TENANTS) { 1 } else { FEWEST_SHARERS }
    };
    let weigh = |id: &TableId| {
        let tenancy = (referrers[*id] >= fewest(*id)).then(|| Tenancy::new(schema, *id, &|_| false))?;
        Some((sign(schema, &tenancy, ordinary.len())?, tenancy))
    };
    let mut all: Vec<_> = ordinary.iter().filter_map(weigh).collect();
    let members = |tenancy: &Tenancy| ordinary.iter().filter(|id| tenancy.has_tenant(**id)).count();
    let is_tenants = |tenancy: &Tenancy| is_named(&schema.tables[tenancy.table].name.name, TENANTS);
    // Composite keys may be only those of an order's lines, far below the tenant.
    all.sort_by_cached_key(|(sign, own)| (*sign == Sign::Nothing, !is_tenants(own), Reverse(members(own)), *sign));
    all
}

/// None if it cannot be the tenant, or if no row has two ways to it.
fn sign(schema: &Schema, tenancy: &Tenancy, ordinary_tables: usize) -> Option<Sign> {
    let (tenants, all) = (&schema.tables[tenancy.table], 0..schema.tables.len());
    let scoped = |id: TableId| tenancy.tables[id].scoped.iter().map(|key| schema.key(*key));
    let declared = |id: TableId| scoped(id).filter(|key| tenancy.is_declared(key));
    let composite = all.clone().flat_map(declared).filter(|key| key.columns.len() > 1).count();
    if composite > 1 && all.clone().any(|id| declared(id).count() > 1) {
        return Some(Sign::CompositeKeys);
    }
    if is_named(&tenants.name.name, TENANTS) {
        return all.clone().any(|id| tenancy.can_cross(id)).then_some(Sign::Name);
    }
    let sharers = tenancy.tables.iter().filter(|own| own.column.is_some()).count();
    let has_two_ways = all.clone().any(|id| scoped(id).filter(|key| key.parent != id).count() > 1);
    if sharers < FEWEST_SHARERS || !has_two_ways || is_named(&tenants.name.name, CATALOGUES) {
        return None;
    }
    let is_tie = |id: &TableId| {
        let table = &schema.tables[*id];
        table.foreign_keys.iter().filter(|key| key.parent == tenancy.table && table.requires(key)).count() > 1
    };
    let is_social = describes_people(tenants) || all.clone().filter(is_tie).count() > 1;
    let has_most_tables = 2 * all.filter(|id| tenancy.has_tenant(*id)).count() >= ordinary_tables;
    Some(if has_most_tables && !is_social { Sign::SharedColumn } else { Sign::Nothing })
}

/// For each row, whether a key leads to the row's own tenant. None where that cannot be told.
pub type Agreements = Vec<Option<bool>>;

/// Those of each key that is to stay inside the tenant, unless the database or the row's own path sees to that.
pub fn agreements<'a>(
    schema: &'a Schema,
    tenancy: &'a Tenancy,
    rows: &Relative<'a>,
    readable: &[TableId],
    reader: &mut dyn RowSource,
) -> Result<Vec<(ForeignKeyId, Agreements)>> {
    let own = &tenancy.tables[rows.table];
    let is_own_path =
        |key: &ForeignKey| own.column.is_none() && own.path.as_ref().is_some_and(|path| path.id == key.id);
    let keys = own.scoped.iter().map(|key| schema.key(*key));
    let keys: Vec<_> = keys.filter(|key| !tenancy.is_declared(key) && !is_own_path(key)).collect();
    let mut walk = Walk { schema, tenancy, readable, reader };
    let mut tenants = if keys.is_empty() { Vec::new() } else { walk.tenants(rows)? };
    let mut all = Vec::new();
    for key in keys {
        let theirs = walk.through(rows, key)?;
        all.push((key.id, tenants.iter().zip(&theirs).map(|(own, theirs)| Some((*own)? == (*theirs)?)).collect()));
        // A row without a path of its own has the tenant of its first parent.
        tenants.iter_mut().zip(theirs).for_each(|(own, theirs)| *own = own.or(theirs));
    }
    Ok(all)
}

struct Walk<'a, 'r> {
    schema: &'a Schema,
    tenancy: &'a Tenancy,
    readable: &'r [TableId],
    reader: &'r mut dyn RowSource,
}

impl<'a> Walk<'a, '_> {
    fn tenants(&mut self, rows: &Relative<'a>) -> Result<OwnerIds> {
        match (&self.tenancy.tables[rows.table].path, self.schema.tables[rows.table].primary_key()) {
            (Some(path), _) => self.through(rows, path),
            (None, Some(key)) if rows.table == self.tenancy.table => Ok(hashes(rows, &key)),
            _ => Ok(vec![None; rows.places.len()]),
        }
    }

    fn through(&mut self, rows: &Relative<'a>, key: &'a ForeignKey) -> Result<OwnerIds> {
        let is_identity = key.parent == self.tenancy.table
            && self.schema.tables[key.parent].primary_key().as_ref() == Some(&key.parent_columns);
        let mut tenants = if is_identity {
            hashes(rows, &key.columns)
        } else if self.readable.contains(&key.parent)
            && let Some(parents) = rows.parents(self.schema, key, self.reader)?
        {
            self.tenants(&parents)?
        } else {
            vec![None; rows.places.len()]
        };
        for (tenant, place) in tenants.iter_mut().zip(&rows.places) {
            tenant.take_if(|_| place.is_none_or(|place| !key.applies_to(&rows.rows[place as usize])));
        }
        Ok(tenants)
    }
}

fn hashes(rows: &Relative, columns: &[usize]) -> OwnerIds {
    rows.places.iter().map(|place| key_hash(&rows.rows[(*place)? as usize], columns)).collect()
}
