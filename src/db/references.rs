//! Foreign keys: resolving the catalogue's names, and verifying keys whose enforcement was suspended.

use crate::core::error::{Error, Result};
use crate::db::Reader;
use crate::db::reading::{Cells, first_row};
use crate::schema::{ForeignKey, Schema, SchemaBuilder, Table, TableId, TableName};

/// A foreign key as a catalogue gives it.
pub struct NamedKey {
    pub table: TableId,
    pub name: String,
    pub columns: Vec<String>,
    pub parent: TableName,
    /// Empty for the parent's primary key.
    pub parent_columns: Vec<String>,
}

impl NamedKey {
    /// Adds the key to its table. A key to a table that does not exist is dropped, as no row could be checked against it.
    pub fn attach(self, schema: &mut SchemaBuilder) {
        let same_but_for_case =
            |name: &TableName| name.schema == self.parent.schema && name.name.eq_ignore_ascii_case(&self.parent.name);
        let names = || schema.tables.iter().map(|table| &table.name);
        let parent = names().position(|name| *name == self.parent).or_else(|| names().position(same_but_for_case));
        let resolve = |table: TableId, names: &[String]| {
            names.iter().map(|name| schema.tables[table].column(name)).collect::<Option<Vec<_>>>()
        };
        let key = parent.and_then(|parent| {
            let columns = resolve(self.table, &self.columns)?;
            let named = resolve(parent, &self.parent_columns).filter(|named| !named.is_empty());
            let parent_columns =
                named.or_else(|| schema.tables[parent].primary_key()).filter(|theirs| theirs.len() == columns.len())?;
            Some(ForeignKey { name: self.name.clone(), columns, parent, parent_columns, ..ForeignKey::default() })
        });
        let keys = &mut schema.tables[self.table].foreign_keys;
        let is_known =
            |key: &ForeignKey| keys.iter().any(|known| (&known.columns, known.parent) == (&key.columns, key.parent));
        if let Some(key) = key.filter(|key| !is_known(key)) {
            keys.push(key);
        }
    }
}

/// The orphans of each declared key of some tables. Rows that were orphans before a run are not its fault.
#[derive(Default)]
pub struct OrphanCensus(Vec<(String, i64)>);

impl OrphanCensus {
    pub fn take(session: &mut dyn Reader, schema: &Schema, tables: &[TableId]) -> Result<Self> {
        let mut counts = Vec::new();
        for table in tables.iter().map(|id| &schema.tables[*id]) {
            for key in table.foreign_keys.iter().filter(|key| !key.is_inferred) {
                let label = format!("{} ({})", table.name, table.column_names(&key.columns).join(", "));
                let sql = session.engine().orphans(schema, table, key);
                counts.push((
                    label,
                    if is_within_a_run(session, schema, table, key)? { 0 } else { first_row(session, &sql)?.int(0) },
                ));
            }
        }
        Ok(Self(counts))
    }

    pub fn verify(self, session: &mut dyn Reader, schema: &Schema, tables: &[TableId]) -> Result<()> {
        let after = Self::take(session, schema, tables)?;
        match self.0.into_iter().zip(after.0).find(|(before, after)| after.1 > before.1) {
            Some(((label, _), _)) => Err(Error::table(format!("the foreign key of {label} would be broken"))),
            None => Ok(()),
        }
    }
}

/// Whether the parent has every whole number from the key's least to its greatest, which spares reading the children.
fn is_within_a_run(session: &mut dyn Reader, schema: &Schema, table: &Table, key: &ForeignKey) -> Result<bool> {
    let (engine, parent) = (session.engine(), &schema.tables[key.parent]);
    let is_whole = |table: &Table, columns: &[usize]| {
        matches!(columns, [id] if table.columns[*id].ty.is_whole_number()) && !table.storage.is_loosely_typed
    };
    if !is_whole(table, &key.columns)
        || !is_whole(parent, &key.parent_columns)
        || !parent.is_unique(&key.parent_columns)
    {
        return Ok(false);
    }
    let (own, theirs) = (engine.quote_columns(table, &key.columns), engine.quote_columns(parent, &key.parent_columns));
    let ends = first_row(session, &engine.select(table, &format!("min({own}), max({own})"), &[], None))?;
    let Some((least, greatest)) = ends[0].to_int().zip(ends[1].to_int()) else { return Ok(ends[0].is_null()) };
    let between = format!(
        "SELECT count(*) FROM {} WHERE {theirs} BETWEEN {least} AND {greatest}",
        engine.quote_table(&parent.name)
    );
    Ok(first_row(session, &between)?.int(0).checked_sub(1) == greatest.checked_sub(least))
}
