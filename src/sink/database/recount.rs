//! Setting learned totals right after the load, from the children that are then in the database.

use std::collections::{BTreeMap, HashMap};

use super::DatabaseSink;
use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::{Record, Row, Value};
use crate::db;
use crate::generate::RowUpdate;
use crate::learn::in_order_of_events;
use crate::model::{Rule, TermId, evaluate, position};
use crate::plan::{ChildAggregate, ColumnPath, Field, TablePlan};
use crate::schema::{ColumnId, ForeignKeyId, Table};
use crate::solve::Fold;

/// With more keys than this, one scan is cheaper than looking each up.
const MOST_KEYS: usize = 10_000;
const ROWS_PER_UPDATE: usize = 500;

/// Under each key, the parents whose children have changed, by the hash of their key.
#[derive(Default)]
pub struct ChangedFamilies(BTreeMap<ForeignKeyId, BTreeMap<u64, Row>>);

impl ChangedFamilies {
    pub fn extend(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, parents)| self.0.entry(key).or_default().extend(parents));
    }

    pub fn add(&mut self, aggregate: &ChildAggregate, child: &impl Record) {
        self.insert(aggregate.key.id, &aggregate.key.columns, child);
    }

    /// A new parent's total was made before its children, and they may have gone to other parents since.
    pub fn add_parent(&mut self, aggregate: &ChildAggregate, parent: &impl Record) {
        self.insert(aggregate.key.id, &aggregate.key.parent_columns, parent);
    }

    fn insert(&mut self, key: ForeignKeyId, columns: &[ColumnId], row: &impl Record) {
        if columns.iter().all(|id| row.cell(*id).is_present()) {
            let parent = || columns.iter().map(|id| row.cell(*id).into_owned()).collect();
            self.0.entry(key).or_default().entry(row.fingerprint(columns)).or_insert_with(parent);
        }
    }
}

impl DatabaseSink<'_> {
    /// Children come first, since a total may add up other totals.
    pub(super) fn recount(&mut self, mut changed: ChangedFamilies) -> Result<()> {
        let program = self.program;
        for child in program.phases.iter().rev().flatten().map(|id| &program.tables[*id]) {
            for key in &child.table.foreign_keys {
                let Some(keys) = changed.0.remove(&key.id) else { continue };
                let (parent, keys) = (&program.tables[key.parent], Vec::from_iter(keys.into_values()));
                let aggregates: Vec<_> =
                    child.aggregates.iter().filter(|own| own.key.id == key.id && !own.is_stated).collect();
                let time = child.history().and_then(|history| history.time);
                let read =
                    aggregates.iter().flat_map(|own| own.expr.columns()).chain(key.columns.iter().copied()).chain(time);
                let read = read.chain(child.table.primary_key().unwrap_or_default()).collect();
                let children = self.rows_with(&child.table, read, &key.columns, &keys)?;
                let mut families: HashMap<u64, Vec<&Row>> =
                    keys.iter().map(|key| (fingerprint(key), Vec::new())).collect();
                children
                    .iter()
                    .for_each(|row| _ = families.entry(row.fingerprint(&key.columns)).and_modify(|own| own.push(row)));
                let mut updates = Vec::new();
                for row in self.rows_with(&parent.table, parent.written_columns(), &key.parent_columns, &keys)? {
                    let Some(family) = families.get_mut(&row.fingerprint(&key.parent_columns)) else { continue };
                    in_order_of_events(&child.table, time, family);
                    updates.extend(recounted(parent, &aggregates, family, row, program.moments.now));
                }
                for aggregate in parent.aggregates.iter().filter(|own| !own.is_stated) {
                    updates.iter().for_each(|update| changed.add(aggregate, &update.row));
                }
                self.update(&parent.table, &key.parent_columns, &updates)?;
            }
        }
        Ok(())
    }

    /// At least those whose `columns` hold one of `keys`. Only the cells that are `read` are set.
    fn rows_with(
        &mut self,
        table: &Table,
        mut read: Vec<ColumnId>,
        columns: &[ColumnId],
        keys: &[Row],
    ) -> Result<Vec<Row>> {
        read.extend(columns);
        read.sort_unstable();
        read.dedup();
        let rows = match keys.len() {
            ..=MOST_KEYS => db::read_matching(self.writer, table, &read, columns, keys)?,
            _ => db::read_columns(self.writer, table, &read, None)?,
        };
        let widen = |cells: Row| {
            let mut row = vec![Value::Unset; table.columns.len()];
            read.iter().zip(cells).for_each(|(id, value)| row[*id] = value);
            row
        };
        Ok(rows.into_iter().map(widen).collect())
    }

    pub(super) fn update(&mut self, table: &Table, key: &[ColumnId], updates: &[RowUpdate]) -> Result<()> {
        let mut alike: BTreeMap<u64, Vec<&RowUpdate>> = BTreeMap::new();
        updates.iter().for_each(|update| alike.entry(fingerprint(&update.cells)).or_default().push(update));
        for updates in alike.values().flat_map(|updates| updates.chunks(ROWS_PER_UPDATE)) {
            let rows: Vec<_> = updates.iter().map(|update| &update.row).collect();
            let sql = self.writer.engine().update(table, &updates[0].cells, key, &rows);
            self.writer
                .execute(&sql)
                .map_err(|error| error.during(format_args!("cannot bring {} up to date", table.name)))?;
        }
        Ok(())
    }
}

/// The parent's totals, and the columns that follow from them. None if they are right already.
fn recounted(
    plan: &TablePlan,
    aggregates: &[&ChildAggregate],
    family: &[&Row],
    old: Row,
    now: i64,
) -> Option<RowUpdate> {
    let mut row = old.clone();
    for id in plan.draw_order.iter().copied() {
        let (planned, ty) = (&plan.columns[id], &plan.table.columns[id].ty);
        let (Some(model), scale) = (&planned.learned, planned.content().and_then(|own| own.scale)) else { continue };
        let read = |term: TermId| match plan.terms.get(term)? {
            Some(ColumnPath { hops, field: Field::Column(own) }) if hops.is_empty() => Some(&row[*own]),
            _ => None,
        };
        let has_changed = planned.reads.iter().any(|own| !row[*own].is_same(&old[*own]));
        // A formula says what the column is where it is set, and not that it is set.
        let may_stay_null = planned.nulls > 0.0 && model.presence.is_none();
        let aggregate = aggregates.iter().find(|own| own.total == id);
        let value = match (aggregate, &model.rule) {
            (Some(own), Some(Rule::Totals { childless, .. })) => {
                match own.fold.of_rows(&own.expr, family.iter().copied(), now) {
                    Value::Null => Some(childless.get()).filter(|own| !own.is_unset()),
                    state if own.fold == Fold::Last => Some(state),
                    total => scale.zip(position(&total)).map(|(scale, point)| scale.value(point)),
                }
            }
            (_, Some(Rule::Equals(formula))) if has_changed && !(row[id].is_null() && may_stay_null) => {
                scale.zip(evaluate(formula, &|term| position(read(term)?))).map(|(scale, point)| scale.value(point))
            }
            _ if has_changed => None,
            _ => continue,
        };
        let value = match model.presence.as_ref().and_then(|own| own.demands(read(own.term)?)) {
            Some(false) => Some(Value::Null),
            Some(true) if value.is_none() && row[id].is_null() => {
                scale.filter(|scale| scale.unit.is_moment()).map(|scale| scale.value(now as f64 / 1e6))
            }
            _ => value,
        };
        let value = value.filter(|own| own.is_present() || planned.domain.allows_null);
        value
            .and_then(|own| if own.is_null() { Some(own) } else { ty.coerce_lossy(&own) })
            .into_iter()
            .for_each(|own| row[id] = own);
    }
    let is_same =
        |id: usize| row[id].is_same(&old[id]) || position(&row[id]).is_some_and(|own| position(&old[id]) == Some(own));
    let cells: Vec<_> =
        (0..row.len()).filter(|id| !row[*id].is_unset() && !is_same(*id)).map(|id| (id, row[id].clone())).collect();
    (!cells.is_empty()).then_some(RowUpdate { row, cells })
}
