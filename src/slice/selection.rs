//! Choosing a slice's rows: those that it starts from, their descendants, and all that any of these refers to.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::reading;
use super::table_selection::{TableSelection, cells};
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::core::random::{Fingerprints, fingerprint};
use crate::core::value::{Record, Row, Value};
use crate::db::{self, Reader};
use crate::schema::{ColumnId, ForeignKey, ForeignKeyId, Schema, Table, TableId};

/// Below this, reading a table for each batch of keys does no harm.
const FEWEST_ROWS_FOR_INDEX: u64 = 10_000;

pub struct Start {
    pub table: TableId,
    pub amount: Amount,
}

pub enum Amount {
    /// In the source's SQL, in brackets.
    Where(String),
    /// From 0 to 1. The rows of a smaller share are among those of a larger.
    Share(f64),
}

pub struct SliceScope {
    pub starts: Vec<Start>,
    /// The lookups and the migration tables.
    pub whole: Vec<TableId>,
    /// The tables that get no rows.
    pub skipped: Vec<TableId>,
    /// Conditions that a table's rows must meet, unless another row needs them.
    pub filters: HashMap<TableId, String>,
}

pub struct Selection {
    pub tables: Vec<TableSelection>,
    pub warnings: Vec<String>,
}

/// Some rows that were just taken, with the columns that keys read; or else a whole table.
struct Arrival {
    table: TableId,
    rows: Option<Vec<Row>>,
    brings_children: bool,
}

struct Walk<'a> {
    session: &'a mut dyn Reader,
    schema: &'a Schema,
    scope: &'a SliceScope,
    selection: Selection,
    waiting: VecDeque<Arrival>,
    /// For each key, the parents that were or will be asked for.
    wanted: HashMap<ForeignKeyId, (Fingerprints, Vec<Row>)>,
    checked_indexes: Vec<ForeignKeyId>,
}

impl Selection {
    pub fn find(session: &mut dyn Reader, schema: &Schema, scope: &SliceScope, watcher: &dyn Watcher) -> Result<Self> {
        let empty = |(id, table): (TableId, &Table)| {
            let key = if scope.skipped.contains(&id) { None } else { reading::identity(session, table)? };
            Ok(TableSelection::new(key))
        };
        let tables = schema.tables.iter().enumerate().map(empty).collect::<Result<_>>()?;
        let selection = Self { tables, warnings: Vec::new() };
        let (waiting, wanted, checked_indexes) = Default::default();
        let mut walk = Walk { session, schema, scope, selection, waiting, wanted, checked_indexes };
        scope.starts.iter().try_for_each(|start| walk.start(start))?;
        let mut lookups = Some(&scope.whole);
        // Every descendant is found before any parent is, so that no row is first taken without its children.
        loop {
            watcher.check_interruption()?;
            if let Some(arrival) = walk.waiting.pop_front() {
                walk.follow(&arrival)?;
            } else if let Some(lookups) = lookups.take() {
                lookups
                    .iter()
                    .try_for_each(|id| walk.take_whole(*id, "whole, as a lookup or a migration table", false))?;
            } else if !walk.take_wanted_parents()? {
                return Ok(walk.selection);
            }
        }
    }
}

fn gather(found: &mut Vec<Row>) -> impl FnMut(Vec<Row>) -> Result<()> {
    |rows| {
        found.extend(rows);
        Ok(())
    }
}

impl Walk<'_> {
    /// Its key, and what foreign keys read of it.
    fn read_columns(&self, id: TableId) -> Vec<ColumnId> {
        let table = &self.schema.tables[id];
        let referenced = self.schema.referrers(id).flat_map(|(_, key)| key.parent_columns.clone());
        let own = self.selection.tables[id].key.clone().unwrap_or_else(|| (0..table.columns.len()).collect());
        BTreeSet::from_iter(referenced.chain(own).chain(table.foreign_keys.iter().flat_map(ForeignKey::written)))
            .into_iter()
            .collect()
    }

    fn filtered(&self, id: TableId, more: Option<String>) -> Table {
        let mut table = self.schema.tables[id].clone();
        table.storage.filter =
            self.scope.filters.get(&id).cloned().into_iter().chain(more).reduce(|all, one| format!("{all} AND {one}"));
        table
    }

    fn takes_rows(&self, id: TableId) -> bool {
        !self.selection.tables[id].is_whole && !self.scope.skipped.contains(&id) && !self.schema.tables[id].is_foreign
    }

    fn start(&mut self, Start { table: id, amount }: &Start) -> Result<()> {
        let (condition, share) = match amount {
            Amount::Where(condition) => (Some(condition.clone()), 1.0),
            Amount::Share(share) => (None, *share),
        };
        let (table, read) = (self.filtered(*id, condition), self.read_columns(*id));
        let (key, mut found, mut least) =
            (self.selection.tables[*id].key.clone().unwrap_or(read.clone()), Vec::new(), None);
        let point = |row: &Row| row.fingerprint(&key) as f64 / u64::MAX as f64;
        if share >= 1.0 && table.storage.filter.is_none() {
            self.take_whole(*id, "--start", true)?;
        } else if self.takes_rows(*id) {
            let mut keep = |rows: Vec<Row>| {
                least = rows.iter().chain(&least).min_by(|left, right| point(left).total_cmp(&point(right))).cloned();
                found.extend(rows.into_iter().filter(|row| point(row) <= share));
                Ok(())
            };
            let scanned = reading::scan(self.session, &table, &read, &mut keep);
            scanned.map_err(|error| error.blamed(|error| Error::usage(format!("--start: {error}"))))?;
            // A share of a small table is still one row.
            found.extend(least.filter(|_| found.is_empty()));
            if found.is_empty() {
                let also = if self.scope.filters.contains_key(id) { " and the profile's where" } else { "" };
                return Err(Error::usage(format!("--start: no row of {} meets the condition{also}", table.name)));
            }
            self.take(*id, found, "--start", true);
        }
        Ok(())
    }

    fn take(&mut self, id: TableId, rows: Vec<Row>, path: &str, brings_children: bool) {
        let rows = self.selection.tables[id].add(rows, path);
        self.waiting.extend((!rows.is_empty()).then_some(Arrival { table: id, rows: Some(rows), brings_children }));
    }

    fn take_whole(&mut self, id: TableId, path: &str, brings_children: bool) -> Result<()> {
        if self.takes_rows(id) {
            let count = db::count(self.session, &self.schema.tables[id])?;
            self.selection.tables[id].take_whole(count, path);
            self.waiting.push_back(Arrival { table: id, rows: None, brings_children });
        }
        Ok(())
    }

    fn path(&self, from: TableId, step: &str, key: &ForeignKey) -> String {
        let columns = self.schema.tables[key.id.table].column_names(&key.columns).join(", ");
        format!("{step} {} ({columns})", self.schema.tables[from].name)
    }

    fn follow(&mut self, arrival: &Arrival) -> Result<()> {
        let (schema, id) = (self.schema, arrival.table);
        let mut down: Vec<_> = schema.referrers(id).filter(|_| arrival.brings_children).map(|(_, key)| key).collect();
        for key in down.iter().filter(|_| arrival.rows.is_none()) {
            let child = key.id.table;
            if schema.tables[child].is_not_null(key)
                && key.tag.is_none()
                && !key.is_inferred
                && !self.scope.filters.contains_key(&child)
            {
                self.take_whole(child, &self.path(id, "under", key), true)?;
            }
        }
        down.retain(|key| self.takes_rows(key.id.table));
        let up: Vec<_> = schema.tables[id].foreign_keys.iter().filter(|key| self.takes_rows(key.parent)).collect();
        let mut scanned = Vec::new();
        if arrival.rows.is_none() && !(down.is_empty() && up.is_empty()) {
            let read = self.read_columns(id);
            reading::scan(self.session, &schema.tables[id], &read, &mut gather(&mut scanned))?;
        }
        let rows = arrival.rows.as_ref().unwrap_or(&scanned);
        for key in up {
            let (asked, keys) = self.wanted.entry(key.id).or_default();
            let own = rows.iter().filter(|row| key.applies_to(row)).map(|row| cells(row, &key.columns));
            keys.extend(own.filter(|own| own.iter().all(Value::is_present) && asked.insert(fingerprint(own))));
        }
        down.into_iter().try_for_each(|key| self.take_children(key, rows))
    }

    fn take_children(&mut self, key: &ForeignKey, parents: &[Row]) -> Result<()> {
        let (child, engine) = (key.id.table, self.session.engine());
        let tagged = key.tag.as_ref().map(|(tag, label)| engine.has_label(&self.schema.tables[child], *tag, label));
        let (table, read) = (self.filtered(child, tagged), self.read_columns(child));
        self.check_index(key)?;
        // A key that is kept as text must be compared as text.
        let typed = |(value, id): (Value, &ColumnId)| {
            if table.columns[*id].ty.is_text() && value.is_present() { Value::text(value.to_string()) } else { value }
        };
        let keys = parents
            .iter()
            .map(|row| Vec::from_iter(cells(row, &key.parent_columns).into_iter().zip(&key.columns).map(typed)));
        let (keys, mut found) = (Vec::from_iter(keys.filter(|own| own.iter().all(Value::is_present))), Vec::new());
        reading::matching(self.session, &table, &read, (&key.columns, &keys), &mut gather(&mut found))?;
        self.take(child, found, &self.path(key.parent, "under", key), true);
        Ok(())
    }

    fn check_index(&mut self, key: &ForeignKey) -> Result<()> {
        let table = &self.schema.tables[key.id.table];
        if !self.checked_indexes.contains(&key.id) {
            self.checked_indexes.push(key.id);
            let starts: Vec<_> =
                key.written().map(|id| db::is_indexed(self.session, table, &[id])).collect::<Result<_>>()?;
            let is_indexed =
                starts.contains(&true) || table.primary_key().is_some_and(|own| key.columns.contains(&own[0]));
            if !is_indexed && db::count_roughly(self.session, table, FEWEST_ROWS_FOR_INDEX)? > FEWEST_ROWS_FOR_INDEX {
                let columns = table.column_names(&key.columns).join(", ");
                self.selection.warnings.push(format!(
                    "{} has no index on ({columns}), so it is read whole for each batch of keys",
                    table.name
                ));
            }
        }
        Ok(())
    }

    /// Returns whether any were wanted.
    fn take_wanted_parents(&mut self) -> Result<bool> {
        let (schema, mut has_asked) = (self.schema, false);
        for key in schema.tables.iter().flat_map(|table| &table.foreign_keys) {
            let keys = self.wanted.get_mut(&key.id).map(|(_, keys)| std::mem::take(keys)).unwrap_or_default();
            if !keys.is_empty() && self.takes_rows(key.parent) {
                let (read, mut found) = (self.read_columns(key.parent), Vec::new());
                reading::matching(
                    self.session,
                    &schema.tables[key.parent],
                    &read,
                    (&key.parent_columns, &keys),
                    &mut gather(&mut found),
                )?;
                let mut seen = Fingerprints::default();
                found.retain(|row| seen.insert(fingerprint(cells(row, &key.parent_columns))));
                self.take(key.parent, found, &self.path(key.id.table, "needed by", key), false);
                has_asked = true;
            }
        }
        Ok(has_asked)
    }
}
