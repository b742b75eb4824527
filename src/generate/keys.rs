//! Unique keys as the engine sees them, and the entries that the target already has.

use std::collections::HashMap;
use std::sync::Arc;

use super::ParentColumns;
use super::counter::Counter;
use super::numbering::GroupSizes;
use super::overlaps::TakenPeriods;
use crate::core::random::ByFingerprint;
use crate::core::random::{Address, Fingerprints, fingerprint};
use crate::core::value::{Record, Row, Value};
use crate::model::position;
use crate::plan::{Operation, TablePlan};
use crate::schema::ForeignKey;
use crate::schema::{ColumnId, Expr, Function, UniqueKey};
use crate::solve::Context;

/// What a table holds before its new rows are made.
#[derive(Debug, Clone)]
pub struct Existing {
    pub rows: u64,
    pub(super) earliest_period: HashMap<ColumnId, Value>,
    pub(super) group_sizes: GroupSizes,
    pub(super) taken_periods: TakenPeriods,
    /// The newest row under each parent of the first link, where new rows go on from it.
    last_children: ByFingerprint<Row>,
    /// The columns that describe a tree, and the primary key, of every row.
    pub(super) tree_rows: Vec<Row>,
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
        let is_numbered = |part: &Expr| {
            let is_whole = part.as_column().is_some()
                || matches!(part, Expr::Call(Function::Lower, inner) if inner.iter().all(|own| own.as_column().is_some()));
            rows == 0
                && is_whole
                && part.columns().iter().all(|id| plan.operations.contains(&Operation::NumberText(*id)))
        };
        let watched = plan
            .keys
            .iter()
            .enumerate()
            .filter(|(_, key)| !key.parts.iter().any(|part| is_fresh(part) || is_numbered(part)));
        Self {
            rows,
            earliest_period: HashMap::new(),
            group_sizes: GroupSizes::new(plan),
            taken_periods: TakenPeriods::new(plan),
            last_children: ByFingerprint::default(),
            tree_rows: Vec::new(),
            entries: watched.map(|(index, _)| (index, Arc::default())).collect(),
            counters,
        }
    }

    /// The columns that [`Self::remember`] needs; None if no key could collide.
    pub fn watched_columns(&self, plan: &TablePlan, is_advancing: bool) -> Option<Vec<ColumnId>> {
        let keys = self.entries.iter().map(|(index, _)| &plan.keys[*index]);
        let mut columns = Expr::columns_of(keys.flat_map(|key| key.parts.iter().chain(&key.filter)));
        columns.extend(plan.table.exclusions.iter().flat_map(|exclusion| exclusion.period.columns()));
        columns.extend(plan.bookings().flat_map(|exclusion| &exclusion.equal));
        columns.extend(plan.numberings.iter().flat_map(|own| &own.partition));
        if let Some(hierarchy) = &plan.hierarchy {
            columns.extend(
                hierarchy.columns.iter().map(|(id, _)| *id).chain(plan.table.primary_key().unwrap_or_default()),
            );
        }
        if let Some(timeline) = plan.timeline.as_ref().filter(|_| is_advancing && plan.is_series()) {
            let state = plan.history().map(|history| history.column);
            columns.extend([timeline.column].into_iter().chain(state).chain(timeline.period_end));
            columns
                .extend(plan.links[0].key.columns.iter().copied().chain(plan.table.primary_key().unwrap_or_default()));
        }
        columns.sort_unstable();
        columns.dedup();
        // A key on a constant reads no column, but still has to see that there is a row.
        if columns.is_empty() { (!self.entries.is_empty()).then(|| vec![0]) } else { Some(columns) }
    }

    pub fn remember(&mut self, plan: &TablePlan, columns: &[ColumnId], rows: Vec<Row>, clock: i64, is_advancing: bool) {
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
            self.group_sizes.add(plan, &whole);
            self.taken_periods.add(plan, &whole);
            self.tree_rows.extend(plan.hierarchy.as_ref().map(|_| whole.clone()));
            if let Some(timeline) = plan.timeline.as_ref().filter(|_| is_advancing && plan.is_series()) {
                let last = self
                    .last_children
                    .entry(whole.fingerprint(&plan.links[0].key.columns))
                    .or_insert_with(|| whole.clone());
                if position(&last[timeline.column]) <= position(&whole[timeline.column]) {
                    last.clone_from(&whole);
                }
            }
        }
        // An open period is ended before the next one is written, which frees any key that allows only one such.
        if let Some(end) = plan.timeline.as_ref().and_then(|own| own.period_end).filter(|_| is_advancing) {
            let reads_end =
                |index: usize| plan.keys[index].filter.as_ref().is_some_and(|own| own.columns().contains(&end));
            self.entries
                .iter_mut()
                .filter(|(index, _)| reads_end(*index))
                .for_each(|(_, entries)| *entries = Arc::default());
        }
    }

    pub(super) fn last_child(&self, key: &ForeignKey, parents: &ParentColumns, parent: usize) -> Option<&Row> {
        let is_known = !self.last_children.is_empty();
        is_known.then(|| {
            self.last_children.get(&fingerprint(key.parent_columns.iter().map(|id| parents.get(*id, parent))))
        })?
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
