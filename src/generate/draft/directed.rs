//! What a profile asks of a row: given cells, generators, and values that are computed from others.

use super::{Editor, RowBuilder};
use crate::core::random::{Stream, fingerprint};
use crate::core::value::{Row, Value};
use crate::generate::{Shortfall, parent_columns};
use crate::plan::Step;
use crate::profile::{Given, Recipe, SamplePoint, Sampling};
use crate::schema::ColumnId;

/// Given rows are made first, but stand outside the layout, at the positions from here on.
pub const FIRST_GIVEN: u64 = 1 << 62;

impl<'a> RowBuilder<'a> {
    pub fn given(&self, position: u64) -> Option<&'a Given> {
        self.plan.directions.given.get(position.checked_sub(FIRST_GIVEN)? as usize)
    }

    /// The row's place among the table's new ones.
    pub(super) fn turn(&self, position: u64) -> u64 {
        position.checked_sub(FIRST_GIVEN).unwrap_or(position + self.plan.directions.given.len() as u64)
    }

    /// The position whose parents the row takes, which for a spare is that of the row that it replaces.
    pub(super) fn slot(&self, position: u64) -> u64 {
        if self.is_spare(position) { self.heirs.get(&position).copied().unwrap_or(position) } else { position }
    }

    /// Lets a spare take the place of a row that was lost.
    pub fn replace_row(&mut self, lost: u64, spare: u64) {
        self.heirs.insert(spare, self.slot(lost));
    }

    pub fn is_spare(&self, position: u64) -> bool {
        position >= self.rows
    }

    /// Whether losing the row would leave a hole that no other can fill.
    pub fn is_irreplaceable(&self, position: u64) -> bool {
        position >= FIRST_GIVEN
            || self.is_detached
            || !self.plan.directions.summaries.is_empty()
            || self.shaping_line().is_some()
    }

    /// The profile's line that makes the rows into trees or walks.
    pub fn shaping_line(&self) -> Option<&'a crate::profile::Line> {
        let directions = self.plan.directions;
        directions.tree.as_ref().map(|tree| &tree.line).or(directions.machine.as_ref().map(|machine| &machine.line))
    }

    /// None unless the column has a counter. It passes over the given rows that bring their own key.
    pub fn count(&self, column: ColumnId, position: u64) -> Option<Value> {
        Some(self.counters[column].as_ref()?.at(self.keys_before(column, position)))
    }

    /// How many keys the column's counter has handed out before this position.
    pub fn keys_before(&self, column: ColumnId, position: u64) -> u64 {
        let given = &self.plan.directions.given;
        if given.is_empty() {
            return position;
        }
        let copied = given.partition_point(|given| given.is_copied);
        let earlier = (self.turn(position) as usize).min(given.len());
        let is_own = |given: &&Given| !given.row[column].is_unset();
        let passed = given[..copied].first().filter(is_own).map_or(0, |_| copied.min(earlier))
            + given[copied.min(earlier)..earlier].iter().filter(is_own).count();
        self.turn(position) - passed as u64
    }
}

impl Editor<'_> {
    /// The column's first value. Columns that take the same record have the same address, and so the same lot.
    pub(super) fn first_stated(&self, column: ColumnId, attempt: u64, row: &Row) -> Value {
        let (builder, plan, cell) = (self.builder, self.builder.plan, self.cell(column));
        let Some(recipe) = plan.columns[column].recipe.filter(|_| !cell.is_left_null()) else { return Value::Null };
        let (address, slot) = (builder.column_addresses[column], builder.slot(self.position));
        let mut stream = address.at(self.position).at(attempt).stream();
        let is_first = attempt <= 1 && self.position < builder.rows;
        let is_unique = self.freedom().variables[column].iter().any(|tied| plan.table.is_unique(&[*tied]));
        let lot = match (recipe.pool().map(|pool| pool.sampling), recipe.size()) {
            (Some(Sampling::Sequential), _) => SamplePoint::Index(self.serial()),
            (Some(Sampling::Systematic), _) if slot < builder.rows => {
                SamplePoint::Quantile((slot as f64 + address.stream().unit()) / builder.rows as f64)
            }
            (_, Some(size)) if is_unique && is_first => SamplePoint::Index(address.shuffle(self.serial(), size)),
            _ if is_first => SamplePoint::Quantile(builder.quantile(column, self.position)),
            _ => SamplePoint::Quantile(stream.unit()),
        };
        cell.stated(row, lot, &mut stream)
    }

    /// Draws the column again, with those that take the same record.
    pub fn restate(&self, column: ColumnId, lot: SamplePoint, row: &mut Row, stream: &mut Stream) {
        for tied in &self.freedom().variables[column] {
            let cell = self.cell(*tied);
            row[*tied] =
                if *tied != column && cell.is_left_null() { Value::Null } else { cell.stated(row, lot, stream) };
        }
    }

    /// Sets the columns of foreign keys that have a generator, so that the parent is found by them.
    pub(super) fn preset(&self, attempt: u64, row: &mut Row) {
        for column in self.builder.plan.directions.columns.keys().copied() {
            let planned = &self.builder.plan.columns[column];
            if planned.step == Step::Linked && planned.recipe.is_some() && row[column].is_unset() {
                row[column] = self.first_stated(column, attempt, row);
            }
        }
    }

    pub(super) fn borrow(&self, row: &mut Row) {
        for (column, reach) in &self.builder.plan.borrowed {
            row[*column] = parent_columns::read(reach, row, self.kept);
        }
    }

    /// Brings the extra cells and the expressions up to date.
    pub(super) fn compute(&self, row: &mut Row) {
        let (builder, plan) = (self.builder, self.builder.plan);
        self.borrow(row);
        for summary in &plan.directions.summaries {
            let key = builder.schema.key(summary.key);
            let parent = fingerprint(key.parent_columns.iter().map(|id| &row[*id]));
            row[summary.column] = builder.totals.summary(builder.id, summary, parent);
        }
        for column in &plan.computed {
            if builder.given(self.position).is_none_or(|given| given.row[*column].is_unset()) {
                row[*column] = self.first_stated(*column, 0, row);
            }
        }
    }

    /// Computes, and makes sure that every generator gave a value.
    pub(super) fn conclude(&self, row: &mut Row) -> Result<(), Shortfall> {
        let plan = self.builder.plan;
        self.compute(row);
        let is_missing = |column: &ColumnId| {
            self.builder.is_final && row[*column].is_unset() && plan.columns[*column].step == Step::Draw
        };
        let Some((column, own)) = plan.directions.columns.iter().find(|(column, _)| is_missing(column)) else {
            return Ok(());
        };
        let (column, is_expression) = (&plan.table.columns[*column], matches!(own.recipe, Some(Recipe::Expr(_))));
        let cause = if is_expression {
            "the expression fails, or its value does not fit"
        } else {
            "the generator gives no value that fits"
        };
        let limit = if column.ty.is_text() && column.ty.max_length().is_none() {
            " (a text may have at most 1 MB)"
        } else {
            ""
        };
        Err(Shortfall::Unmet(format!("{}: {cause} {}, which is {}{limit}", own.line, column.name, column.declared)))
    }
}
