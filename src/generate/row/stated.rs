//! What a profile asks of a row: generators, and values that are computed from others.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::{Record, RecordMut, Row, Value};
use crate::generate::{Shortfall, parent_columns};
use crate::plan::Step;
use crate::profile::{SamplePoint, Sampling};
use crate::schema::ColumnId;

impl RowBuilder<'_> {
    /// The column's first value. Columns that take the same record have the same address, and so the same point.
    pub fn first_stated(&self, column: ColumnId, attempt: u64, row: &dyn Record) -> Value {
        let (plan, cell, address) = (self.plan, self.cell(column), self.context.addresses.columns[column]);
        let Some(recipe) = plan.columns[column].recipe().filter(|_| !cell.is_left_null()) else { return Value::Null };
        let (mut stream, slots) = (address.at(self.position).at(attempt).stream(), self.context.layout.slots);
        let is_first = attempt <= 1 && self.is_in_layout();
        let is_unique = || self.mutable().variables[column].iter().any(|tied| plan.table.is_unique(&[*tied]));
        let point = match (recipe.pool().map(|pool| pool.sampling), self.slot(), recipe.size()) {
            (Some(Sampling::Sequential), ..) => SamplePoint::Index(self.serial()),
            (Some(Sampling::Systematic), Some(slot), _) if slot < slots => {
                SamplePoint::Quantile((slot as f64 + address.stream().unit()) / slots as f64)
            }
            (.., Some(size)) if is_first && is_unique() => SamplePoint::Index(address.shuffle(self.serial(), size)),
            _ if is_first => SamplePoint::Quantile(self.quantile(column)),
            _ => SamplePoint::Quantile(stream.unit()),
        };
        cell.stated(row, point, &mut stream)
    }

    /// Draws the column again, with those that take the same record.
    pub fn restate(&self, column: ColumnId, point: SamplePoint, row: &mut Row, stream: &mut Stream) {
        for tied in self.mutable().variables[column].iter().copied() {
            let cell = self.cell(tied);
            row[tied] =
                if tied != column && cell.is_left_null() { Value::Null } else { cell.stated(row, point, stream) };
        }
    }

    pub fn read_relatives(&self, row: &mut dyn RecordMut) {
        for (column, path) in &self.plan.borrowed {
            row.set(*column, parent_columns::read(path, row, self.parents));
        }
        let run = &self.context.run;
        for summary in &self.plan.profile.summaries {
            let key = row.fingerprint(&run.program.schema.key(summary.key).parent_columns);
            row.set(summary.column, run.totals.stated(self.plan.id, summary, key));
        }
    }

    /// Brings the hidden columns and the expressions up to date.
    pub fn compute(&self, row: &mut dyn RecordMut) {
        self.read_relatives(row);
        for column in self.plan.computed().filter(|id| self.request().is_none_or(|own| own.cell(*id).is_none())) {
            row.set(column, self.first_stated(column, 0, row));
        }
    }

    /// Computes, and makes sure that every generator gave a value.
    pub(super) fn conclude(&self, row: &mut Row) -> Result<(), Shortfall> {
        self.compute(row);
        let plan = self.plan;
        let is_missing = |id: ColumnId| row[id].is_unset() && plan.columns[id].step == Step::Draw;
        let missing = plan.profile.columns.iter().find(|(id, _)| is_missing(**id) && self.context.is_final());
        let Some((id, own)) = missing else { return Ok(()) };
        let cause = if plan.columns[*id].is_computed() {
            "the expression fails, or its value does not fit"
        } else {
            "the generator gives no value that fits"
        };
        let column = &plan.table.columns[*id];
        let is_unlimited = column.ty.is_text() && column.ty.max_length().is_none();
        let limit = if is_unlimited { " (a text may have at most 1 MB)" } else { "" };
        Err(Shortfall::Unmet(format!("{}: {cause} {}, which is {}{limit}", own.line, column.name, column.declared)))
    }
}
