//! Work on a single row: what an operation does to it, and what the solver and the unique keys need.

mod balance;
mod edges;
mod embedded;
mod guidance;
mod hierarchy;
mod mutable;
mod parents;
mod paths;
mod periods;
mod repair;
mod stated;
mod suffix;
mod tactics;
mod tenant;
mod times;
mod walks;

pub use mutable::MutableColumns;

use super::ParentColumns;
use super::context::TableContext;
use super::layout::ParentPicker;
use super::values::Cell;
use crate::core::random::Stream;
use crate::core::value::{Record, Value};
use crate::plan::{RowRequest, TablePlan};
use crate::schema::ColumnId;
use crate::solve::CheckGroup;

#[derive(Clone, Copy)]
pub struct RowBuilder<'a> {
    pub context: &'a TableContext<'a>,
    pub plan: &'a TablePlan,
    /// Among the table's new rows.
    pub position: u64,
    pub parents: &'a [ParentColumns],
}

impl<'a> RowBuilder<'a> {
    /// None for an extra row.
    fn slot(&self) -> Option<u64> {
        self.plan.requests.slot(self.position)
    }

    /// Its slot as the layout numbered them, before it put them in the order of time.
    fn layout_slot(&self) -> Option<u64> {
        self.slot().map(|slot| self.context.layout.unordered(slot))
    }

    /// Whether it is neither an extra row nor a spare.
    pub fn is_in_layout(&self) -> bool {
        self.slot().is_some_and(|slot| slot < self.context.layout.slots)
    }

    /// The row's place in the whole table.
    pub fn serial(&self) -> u64 {
        self.context.existing_rows + self.position
    }

    pub fn request(&self) -> Option<&'a RowRequest> {
        self.plan.requests.at(self.position)
    }

    fn mutable(&self) -> &'a MutableColumns {
        self.context.requested.get(&self.position).map_or(&self.context.mutable, |requested| &requested.mutable)
    }

    fn checks(&self) -> &'a [CheckGroup] {
        let requested = self.context.requested.get(&self.position);
        requested.and_then(|requested| requested.checks.as_ref()).unwrap_or(&self.plan.checks)
    }

    fn passes(&self, row: &dyn Record) -> bool {
        self.checks().iter().all(|group| group.broken(row).is_none())
    }

    fn picker(&self, link: usize) -> &'a ParentPicker<'a> {
        &self.context.layout.pickers[link]
    }

    pub fn cell(&self, column: ColumnId) -> Cell<'a> {
        Cell::new(self.context, column, self.serial(), self.parents)
    }

    /// None unless the column has a counter.
    pub fn count(&self, column: ColumnId) -> Option<Value> {
        Some(self.context.counters[column].as_ref()?.at(self.position))
    }

    /// Where in the column's distribution the row lies. The layout's rows are spread evenly over it.
    pub fn quantile(&self, column: ColumnId) -> f64 {
        let (slots, calibration) = (self.context.layout.slots, self.context.calibrations[column].get());
        let in_leaf = calibration.and_then(|own| own.quantiles.get(self.position as usize)).copied().map(f64::from);
        in_leaf.unwrap_or_else(|| {
            self.context.addresses.columns[column].stratum(self.slot().unwrap_or(slots + self.position), slots)
        })
    }

    /// NULL only if the column can hold nothing else.
    pub fn draw(&self, column: ColumnId, row: &dyn Record, stream: &mut Stream) -> Value {
        self.cell(column).draw_present(row, stream)
    }
}
