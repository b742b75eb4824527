//! Unique keys as the engine sees them, and the entries that the target already has.

use std::collections::HashMap;
use std::sync::Arc;

use super::counter::Counter;
use crate::core::random::{Address, Fingerprints, fingerprint};
use crate::core::value::{Record, Row, Value};
use crate::plan::TablePlan;
use crate::schema::{ColumnId, Expr, UniqueKey};
use crate::solve::Context;

/// What a table holds before its new rows are made.
#[derive(Debug, Clone)]
pub struct Existing {
    pub rows: u64,
    pub(super) earliest_period: HashMap<ColumnId, Value>,
    pub(super) counters: Vec<Option<Counter>>,
    /// The keys that could collide, by their place in the plan, with their entries' hashes.
    pub(super) entries: Vec<(usize, Arc<Fingerprints>)>,
}

impl Existing {
    /// `last_keys` gives the last key in use for each counter.
    pub fn new(plan: &TablePlan, rows: u64, wanted: u64, last_keys: &[Option<i64>]) -> Self {
        let counter = |id: ColumnId| plan.columns[id].is_counted.then(|| Counter::new(plan, id, last_keys[id], wanted));
        let counters: Vec<_> = (0..plan.columns.len()).map(counter).collect();
        let is_fresh =
            |part: &Expr| part.as_column().and_then(|id| counters[id].as_ref()).is_some_and(|counter| counter.is_fresh);
        let watched = plan.keys.iter().enumerate().filter(|(_, key)| !key.parts.iter().any(is_fresh));
        Self {
            rows,
            earliest_period: HashMap::new(),
            entries: watched.map(|(index, _)| (index, Arc::default())).collect(),
            counters,
        }
    }

    /// The columns that [`Self::remember`] needs; None if no key could collide.
    pub fn watched_columns(&self, plan: &TablePlan) -> Option<Vec<ColumnId>> {
        let keys = self.entries.iter().map(|(index, _)| &plan.keys[*index]);
        let mut columns = Expr::columns_of(keys.flat_map(|key| key.parts.iter().chain(&key.filter)));
        columns.extend(plan.table.exclusions.iter().flat_map(|exclusion| exclusion.period.columns()));
        // A key on a constant reads no column, but still has to see that there is a row.
        if columns.is_empty() { (!self.entries.is_empty()).then(|| vec![0]) } else { Some(columns) }
    }

    pub fn remember(&mut self, plan: &TablePlan, columns: &[ColumnId], rows: Vec<Row>, clock: i64) {
        let mut whole = vec![Value::Unset; plan.columns.len()];
        for row in rows {
            columns.iter().zip(row).for_each(|(id, value)| whole[*id] = value);
            for period in plan.table.exclusions.iter().map(|exclusion| exclusion.period) {
                let Some([start, _]) = period.bounds(&whole).filter(|[start, _]| start.is_present()) else { continue };
                let earliest = self.earliest_period.entry(period.columns()[0]).or_insert_with(|| start.clone());
                if start.compare(earliest).is_some_and(std::cmp::Ordering::is_lt) {
                    *earliest = start;
                }
            }
            for (index, entries) in &mut self.entries {
                Arc::make_mut(entries).extend(entry(&plan.keys[*index], &whole, clock));
            }
        }
    }
}

/// The hash of a row's entry in a key. None if it has no entry that could collide, or if that cannot be told.
pub fn entry(key: &UniqueKey, row: &impl Record, clock: i64) -> Option<u64> {
    let context = Context { row, clock };
    if key.filter.as_ref().is_some_and(|filter| context.truth(filter) != Ok(Some(true))) {
        return None;
    }
    let part = |part: &Expr| match context.value(part) {
        Ok(value) => Some(value).filter(|value| !value.is_null() || !key.nulls_distinct),
        // Equal inputs give equal entries, whatever the expression does.
        Err(_) if part.is_opaque() => {
            let inputs = part.columns().into_iter().map(|id| row.cell(id).is_present().then(|| row.cell(id).folded()));
            inputs.collect::<Option<_>>().map(Value::Array)
        }
        Err(_) => None,
    };
    let mut hash = Address::root(0);
    for own in &key.parts {
        let cell = if let Expr::Column(id) = own { Some(row.cell(*id)) } else { None };
        hash = hash.at(match cell.filter(|cell| cell.is_present()) {
            Some(cell) => digest(&cell),
            None => digest(&part(own)?),
        });
    }
    Some(hash.bits())
}

/// A whole number is its own, however it is held.
#[inline(always)]
fn digest(value: &Value) -> u64 {
    let is_whole = |number: &i64| value.equals(&Value::Int(*number));
    match value {
        Value::Int(number) => *number as u64,
        Value::Bool(_) | Value::Decimal(_) | Value::Float(_) => {
            value.to_int().filter(is_whole).map_or_else(|| fingerprint([value]), |number| number as u64)
        }
        _ => fingerprint([value]),
    }
}
