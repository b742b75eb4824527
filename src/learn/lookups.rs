//! Lookup tables that their names do not give away: small, about no one, and shared by many owners.

use std::collections::{HashMap, HashSet};

use super::Scope;
use super::evidence::{Relative, key_hash};
use super::ownership::{self, CATALOGUES, CLIENTS, OwnerChoice, OwnerPaths, TENANTS, is_named, is_spread};
use crate::core::error::Result;
use crate::db::RowSource;
use crate::items::{self, Privacy};
use crate::privacy::describes_people;
use crate::schema::{ForeignKey, Schema, Table, TableId, Tenancy, graph};

const MOST_ROWS: usize = 100;

/// The rows of a lookup that enough owners refer to, by the hash of their primary key. A rarer one may be one owner's own.
pub type SharedRows = HashSet<u64>;

pub fn find(
    schema: &Schema,
    scope: &Scope,
    tenants: Option<TableId>,
    reader: &mut dyn RowSource,
) -> Result<HashMap<TableId, SharedRows>> {
    let mut candidates = candidates(schema, scope.tables, tenants, reader)?;
    candidates.retain(|id| scope.owner != OwnerChoice::Table(*id));
    // One that fails may be an owner after all, whose rows then count as one for the others.
    while !candidates.is_empty() {
        let (marked, mut found) = (schema.with_lookups(candidates.iter().copied()), HashMap::new());
        let owners = ownership::choose(&marked, scope.tables, scope.readable, scope.owner, reader)?;
        for id in candidates.iter().copied().filter(|id| marked.is_vocabulary(*id)) {
            found.extend(shared_rows(&marked, scope.tables, id, &owners, reader)?.map(|rows| (id, rows)));
        }
        if found.len() == candidates.len() {
            return Ok(found);
        }
        candidates.retain(|id| found.contains_key(id));
    }
    Ok(HashMap::new())
}

/// The tables that are not owners themselves, though rows belong to them, since they only serve other owners.
fn candidates(
    schema: &Schema,
    tables: &[TableId],
    tenants: Option<TableId>,
    reader: &mut dyn RowSource,
) -> Result<Vec<TableId>> {
    let (tenancy, mut found) = (tenants.map(|id| Tenancy::new(schema, id, &|_| false)), Vec::new());
    for id in graph::phases(schema, tables).concat().into_iter().filter(|id| Some(*id) != tenants) {
        let table = &schema.tables[id];
        let is_lookup = |id: TableId| schema.is_vocabulary(id) || found.contains(&id);
        let is_possible = !is_lookup(id)
            && is_impersonal(table)
            && table.foreign_keys.iter().all(|key| is_lookup(key.parent))
            && children(schema, tables, id).next().is_some();
        if !is_possible || !(1..=MOST_ROWS).contains(&reader.some_rows(table, MOST_ROWS as u64 + 1)?.len()) {
            continue;
        }
        let mut serves = is_named(&table.name.name, CATALOGUES);
        for (child, key) in children(schema, tables, id) {
            serves = serves
                || tenancy.as_ref().is_some_and(|tenancy| tenancy.has_tenant(child))
                || is_chosen_from(&schema.tables[child], key, &is_lookup, reader)?;
        }
        found.extend(serves.then_some(id));
    }
    Ok(found)
}

/// None unless half of the table's rows are shared.
fn shared_rows<'a>(
    schema: &'a Schema,
    tables: &[TableId],
    id: TableId,
    owners: &[OwnerPaths<'a>],
    reader: &mut dyn RowSource,
) -> Result<Option<SharedRows>> {
    let mut shared = SharedRows::new();
    for (child, key) in children(schema, tables, id) {
        let rows = Relative::own(child, reader.sample(&schema.tables[child])?.rows);
        let owners = owners.iter().filter(|paths| paths.reaches(child)).map(|paths| paths.ids(&rows, &[], reader));
        let parties = super::parties::find(schema, std::slice::from_ref(&rows), owners.collect::<Result<_>>()?);
        let mut holders: HashMap<u64, Vec<u32>> = HashMap::new();
        for (row, place) in rows.rows.iter().zip(0..) {
            key_hash(row, &key.columns).into_iter().for_each(|hash| holders.entry(hash).or_default().push(place));
        }
        let filter = parties.every_person();
        shared
            .extend(holders.into_iter().filter(|(_, rows)| filter.allows(rows.iter().copied())).map(|(hash, _)| hash));
    }
    let all = reader.sample(&schema.tables[id])?.total;
    Ok((2 * shared.len() as u64 >= all).then_some(shared))
}

/// Those that refer to its primary key.
fn children<'a>(
    schema: &'a Schema,
    tables: &[TableId],
    id: TableId,
) -> impl Iterator<Item = (TableId, &'a ForeignKey)> {
    let primary = schema.tables[id].primary_key();
    schema.referrers(id).filter(move |(child, key)| {
        *child != id && tables.contains(child) && key.tag.is_none() && primary.as_ref() == Some(&key.parent_columns)
    })
}

fn is_impersonal(table: &Table) -> bool {
    let is_personal = |id| items::choose(table, id).is_some_and(|item| item.privacy == Privacy::Personal);
    let is_identified = table.primary_key().unwrap_or_default();
    !table.is_migration_table()
        && !describes_people(table)
        && ![TENANTS, CLIENTS].iter().any(|names| is_named(&table.name.name, names))
        && !(0..table.columns.len()).filter(|id| !is_identified.contains(id)).any(is_personal)
}

/// Whether the rows of one of the child's other parents refer now to this row of it, and now to that.
fn is_chosen_from(
    child: &Table,
    key: &ForeignKey,
    is_lookup: &dyn Fn(TableId) -> bool,
    reader: &mut dyn RowSource,
) -> Result<bool> {
    let others: Vec<_> =
        child.foreign_keys.iter().filter(|own| own.parent != key.parent && !is_lookup(own.parent)).collect();
    let rows = if others.is_empty() { Default::default() } else { reader.sample(child)?.rows };
    let ids = |key: &ForeignKey| rows.iter().map(|row| key_hash(row, &key.columns)).collect();
    Ok(!others.is_empty() && others.iter().all(|other| is_spread(&ids(other), &ids(key))))
}
