//! Parents' totals. The children are made once to add them up, so that a parent can be written first.

use std::collections::{HashMap, HashSet};

use super::{Made, Purpose};
use crate::core::random::ByFingerprint;
use crate::core::value::{Record, Value};
use crate::plan::{ChildAggregate, TablePlan};
use crate::profile::Summary;
use crate::schema::{ColumnId, TableId};
use crate::solve::{Accumulator, Context};

/// By the hash of the parent's key.
pub type ByParent = ByFingerprint<Accumulator>;

#[derive(Debug, Clone, Default)]
pub struct Totals {
    columns: HashMap<(TableId, ColumnId), ByParent>,
    /// The aggregates that read other totals which were not known yet.
    unsettled: HashSet<(TableId, ColumnId)>,
    /// Nothing has been added up, so no aggregate is known.
    is_blank: bool,
}

impl Totals {
    pub fn blank() -> Self {
        Self { is_blank: true, ..Self::default() }
    }

    /// Of rows that are written, only a profile's aggregates are added up again, to be checked.
    pub fn add(&mut self, child: &TablePlan, rows: &[Made], purpose: Purpose, now: i64) {
        for aggregate in child.aggregates.iter().filter(|own| own.is_stated || purpose == Purpose::Totals) {
            rows.iter().for_each(|made| self.add_row(aggregate, &made.row, now));
        }
    }

    /// Makes the aggregate known, also for a parent that gets no child.
    pub fn start(&mut self, aggregate: &ChildAggregate) {
        self.columns.entry((aggregate.key.parent, aggregate.total)).or_default();
    }

    #[inline]
    pub fn add_row(&mut self, aggregate: &ChildAggregate, row: &impl Record, now: i64) {
        let column = (aggregate.key.parent, aggregate.total);
        let totals = self.columns.entry(column).or_default();
        match (Context { row, clock: now }).value(&aggregate.expr) {
            Ok(Value::Null) => {}
            Ok(value) => aggregate.fold.add(totals.entry(row.fingerprint(&aggregate.key.columns)).or_default(), value),
            Err(_) => drop(self.unsettled.insert(column)),
        }
    }

    /// Drops what was added of a table whose rows are made again.
    pub fn forget(&mut self, child: &TablePlan) {
        child.aggregates.iter().for_each(|own| drop(self.columns.remove(&(own.key.parent, own.total))));
    }

    /// None if the column has not been added up.
    pub fn of(&self, table: TableId, column: ColumnId) -> Option<&ByParent> {
        self.columns.get(&(table, column))
    }

    /// Unset while it is not known.
    pub fn stated(&self, table: TableId, summary: &Summary, parent: u64) -> Value {
        if self.is_blank || self.unsettled.contains(&(table, summary.column)) {
            return Value::Unset;
        }
        let total = self.of(table, summary.column).and_then(|totals| totals.get(&parent));
        summary.fold.result(total.unwrap_or(&Accumulator::default()))
    }
}
