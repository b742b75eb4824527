//! Which tables belong to a tenant, and which of their foreign keys stay inside it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{ColumnId, ForeignKey, ForeignKeyId, Schema, Table, TableId};

#[derive(Debug, Clone)]
pub struct Tenancy {
    /// Each of its rows is a tenant.
    pub table: TableId,
    /// One for every table of the schema.
    pub tables: Vec<TenantKeys>,
}

#[derive(Debug, Clone, Default)]
pub struct TenantKeys {
    /// The first step from a row to its tenant. From a tenant column it leads straight there, declared or not.
    pub path: Option<ForeignKey>,
    /// The parent that a row takes its tenant from.
    pub source: Option<TableId>,
    /// The column that holds the tenant's key.
    pub column: Option<ColumnId>,
    /// The keys whose parents are all of the row's tenant.
    pub scoped: Vec<ForeignKeyId>,
}

impl Tenancy {
    /// `may_cross` tells the keys that are free to lead to any tenant.
    pub fn new(schema: &Schema, table: TableId, may_cross: &dyn Fn(&ForeignKey) -> bool) -> Self {
        let mut tenancy = Self { table, tables: vec![TenantKeys::default(); schema.tables.len()] };
        let usual = usual_name(schema, table);
        let mut waiting: Vec<_> = (0..schema.tables.len()).filter(|id| *id != table).collect();
        waiting.retain(|id| !joins_tenants(&schema.tables[*id], table, usual));
        let members = [&waiting[..], &[table]].concat();
        let keys = |id: TableId| schema.tables[id].foreign_keys.iter().filter(|key| !may_cross(key));
        // A tenant column is the surest way, so those are all found before any longer path is taken.
        for find in [Self::by_column, Self::by_parent] {
            loop {
                let reach = |id: &TableId| {
                    let ways = keys(*id).filter(|key| key.tag.is_none());
                    Some((*id, find(&tenancy, &schema.tables[*id], ways.collect(), usual)?))
                };
                let reached: Vec<_> = waiting.iter().filter_map(reach).collect();
                if reached.is_empty() {
                    break;
                }
                reached.into_iter().for_each(|(id, own)| tenancy.tables[id] = own);
                waiting.retain(|id| !tenancy.has_tenant(*id));
            }
        }
        for id in members {
            tenancy.tables[id].scoped = keys(id).filter(|key| tenancy.stays_inside(key)).map(|key| key.id).collect();
        }
        tenancy
    }

    /// Whether each of the table's rows is a tenant, or leads to one.
    pub fn has_tenant(&self, id: TableId) -> bool {
        id == self.table || self.tables[id].path.is_some()
    }

    /// Whether a row of the table has several ways to a tenant, which could disagree.
    pub fn can_cross(&self, id: TableId) -> bool {
        self.tables[id].scoped.len() + usize::from(id == self.table) > 1
    }

    /// Whether the key has the tenant column in it, so that the database keeps it inside the tenant.
    pub fn is_declared(&self, key: &ForeignKey) -> bool {
        self.carried(key).is_some_and(|(own, _)| self.tables[key.id.table].column == Some(own))
    }

    /// The column of the key that holds its parent's tenant, and the tenant's own column that it equals.
    fn carried(&self, key: &ForeignKey) -> Option<(ColumnId, ColumnId)> {
        if key.parent == self.table {
            return (key.columns.len() == 1).then(|| (key.columns[0], key.parent_columns[0]));
        }
        let theirs = &self.tables[key.parent];
        let place = key.parent_columns.iter().position(|column| Some(*column) == theirs.column)?;
        Some((key.columns[place], theirs.path.as_ref()?.parent_columns[0]))
    }

    fn by_column(&self, table: &Table, keys: Vec<&ForeignKey>, usual: Option<&str>) -> Option<TenantKeys> {
        let is_usual = |column: ColumnId| Some(&*table.columns[column].name) == usual;
        let carriers = keys.into_iter().filter_map(|key| Some((key, self.carried(key)?)));
        let (key, (column, theirs)) = carriers
            .filter(|(key, (column, _))| is_usual(*column) || table.is_not_null(key))
            .min_by_key(|(key, (column, _))| (!is_usual(*column), !table.is_not_null(key)))?;
        let path = Some(ForeignKey::inferred(table, column, self.table, theirs));
        Some(TenantKeys { path, source: Some(key.parent), column: Some(column), scoped: Vec::new() })
    }

    fn by_parent(&self, table: &Table, keys: Vec<&ForeignKey>, _: Option<&str>) -> Option<TenantKeys> {
        let key = keys.into_iter().find(|key| self.has_tenant(key.parent) && table.is_not_null(key))?;
        Some(TenantKeys { path: Some(key.clone()), source: Some(key.parent), ..TenantKeys::default() })
    }

    /// A second key to the tenants, or one with a tenant column of its own, is there to name another tenant.
    fn stays_inside(&self, key: &ForeignKey) -> bool {
        let own = &self.tables[key.id.table];
        match self.carried(key).filter(|_| key.tag.is_none()) {
            _ if key.id.table == self.table => key.parent != self.table && self.has_tenant(key.parent),
            Some((column, _)) => own.column.map_or(key.parent != self.table, |own| own == column),
            None => self.has_tenant(key.parent),
        }
    }
}

/// What most tables call their key to the tenants. None if only one has it, and can do without.
fn usual_name(schema: &Schema, tenants: TableId) -> Option<&str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (child, key) in schema.referrers(tenants).filter(|(child, key)| *child != tenants && key.tag.is_none()) {
        let table = &schema.tables[child];
        *counts.entry(&table.columns[key.columns[0]].name).or_default() += 1 + usize::from(table.is_not_null(key));
    }
    counts.into_iter().filter(|(_, count)| *count > 1).min_by_key(|(_, count)| Reverse(*count)).map(|(name, _)| name)
}

/// As a transfer does, with its sender and its receiver: neither is more the row's own than the other.
fn joins_tenants(table: &Table, tenants: TableId, usual: Option<&str>) -> bool {
    let keys = || table.foreign_keys.iter().filter(|key| key.parent == tenants && table.is_not_null(key));
    keys().count() > 1 && keys().all(|key| Some(&*table.columns[key.columns[0]].name) != usual)
}
