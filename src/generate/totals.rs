//! Parents' totals. They are added up in a rehearsal of the children, so that a parent can be written first.

use std::collections::{HashMap, HashSet};

use rust_decimal::Decimal;

use crate::core::random::fingerprint;
use crate::core::value::{Row, Value};
use crate::plan::{ChildAggregate, TablePlan};
use crate::profile::{Fold, Summary};
use crate::schema::{ColumnId, TableId};
use crate::solve::Context;

/// For each totalled column, something for each hash of a parent's key.
type ByParent<T> = HashMap<(TableId, ColumnId), HashMap<u64, T>>;

#[derive(Debug, Default)]
pub struct Totals {
    learned: ByParent<f64>,
    /// A profile's aggregates are exact: the result so far, and the number of values in it.
    stated: ByParent<(Value, i64)>,
    /// The aggregates that read other totals which were not known yet.
    unsettled: HashSet<(TableId, ColumnId)>,
    /// Nothing has been added up, so no aggregate is known.
    is_blank: bool,
}

impl Totals {
    pub fn blank() -> Self {
        Self { is_blank: true, ..Self::default() }
    }

    pub fn add_learned(&mut self, child: &TablePlan, row: &Row) {
        for ChildAggregate { key, total, aggregate, columns } in &child.feeds {
            let totals = self.learned.entry((key.parent, *total)).or_default();
            let parent = fingerprint(key.columns.iter().map(|id| &row[*id]));
            let sum = aggregate.with(totals.get(&parent).copied(), |place| aggregate.point(&row[columns[place]]));
            totals.extend(sum.map(|sum| (parent, sum)));
        }
    }

    pub fn add_stated(&mut self, child: &TablePlan, row: &Row, now: i64) {
        for (table, summary) in &child.summed {
            let parent = fingerprint(child.table.foreign_keys[summary.key.index].columns.iter().map(|id| &row[*id]));
            match (Context { row, clock: now }).value(&summary.expr) {
                Ok(Value::Null) => {}
                Ok(value) => {
                    let tally = self.stated.entry((*table, summary.column)).or_default().entry(parent).or_default();
                    *tally = (folded(summary.fold, &tally.0, value), tally.1 + 1);
                }
                Err(_) => drop(self.unsettled.insert((*table, summary.column))),
            }
        }
    }

    /// Drops what was added of a table whose rows are made again.
    pub fn forget(&mut self, child: &TablePlan) {
        child.summed.iter().for_each(|(table, summary)| drop(self.stated.remove(&(*table, summary.column))));
    }

    /// None if the column has not been added up.
    pub fn of(&self, table: TableId, column: ColumnId) -> Option<&HashMap<u64, f64>> {
        self.learned.get(&(table, column))
    }

    /// Unset while it is not known. Without children, a sum is 0.
    pub fn summary(&self, table: TableId, summary: &Summary, parent: u64) -> Value {
        let tally = self.stated.get(&(table, summary.column)).and_then(|tallies| tallies.get(&parent));
        if self.is_blank || self.unsettled.contains(&(table, summary.column)) {
            Value::Unset
        } else {
            result(summary.fold, tally)
        }
    }

    pub fn agrees_with(&self, other: &Self, table: TableId, summary: &Summary) -> bool {
        self.stated.get(&(table, summary.column)) == other.stated.get(&(table, summary.column))
    }
}

/// The aggregate of one parent's children.
pub fn fold_rows(summary: &Summary, children: &[&Row], clock: i64) -> Value {
    fold_values(
        summary.fold,
        children.iter().filter_map(|row| Context { row, clock }.value(&summary.expr).ok()).filter(Value::is_present),
    )
}

pub fn fold_values(fold: Fold, values: impl IntoIterator<Item = Value>) -> Value {
    let tally =
        values.into_iter().fold((Value::Unset, 0), |(so_far, count), value| (folded(fold, &so_far, value), count + 1));
    result(fold, Some(&tally).filter(|(_, count)| *count > 0))
}

fn result(fold: Fold, tally: Option<&(Value, i64)>) -> Value {
    match (fold, tally) {
        (Fold::Count | Fold::Sum, None) => Value::Int(0),
        (_, None) => Value::Null,
        (Fold::Count, Some((_, count))) => Value::Int(*count),
        (Fold::Average, Some((sum, count))) => {
            sum.to_decimal().map_or(Value::Unset, |sum| Value::Decimal(sum / Decimal::from(*count)))
        }
        (_, Some((value, _))) => value.clone(),
    }
}

/// A sum of what are not numbers, or one that overflows, is NULL.
fn folded(fold: Fold, so_far: &Value, next: Value) -> Value {
    match fold {
        Fold::Count => Value::Null,
        Fold::Last => next,
        Fold::Sum | Fold::Average => {
            let sum = if so_far.is_unset() { Some(Decimal::ZERO) } else { so_far.to_decimal() };
            sum.zip(next.to_decimal()).and_then(|(sum, next)| sum.checked_add(next)).map_or(Value::Null, Value::Decimal)
        }
        Fold::Least | Fold::Greatest => {
            let stays = so_far.compare(&next).is_some_and(|order| order.is_lt() == (fold == Fold::Least));
            if stays { so_far.clone() } else { next }
        }
    }
}
