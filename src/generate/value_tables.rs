//! In a large table, a column of a few values that depend on nothing is drawn once, into a table that rows pick from.

use super::ParentColumns;
use super::context::TableContext;
use crate::core::batch::ColumnBuffer;
use crate::core::random::{Fingerprints, fingerprint};
use crate::core::value::Value;
use crate::plan::{Generator, Step};
use crate::schema::ColumnId;

pub const ENTRIES: usize = 1 << 13;
const FEWEST_ROWS: u64 = 200_000;
const MOST_VALUES: usize = 100;

impl TableContext<'_> {
    pub(super) fn value_table(&self, column: ColumnId, parents: &[ParentColumns]) -> Option<ColumnBuffer> {
        let (planned, blank) = (&self.plan.columns[column], vec![Value::Unset; self.plan.columns.len()]);
        let is_alone = planned.step == Step::Draw
            && matches!(planned.generator, Generator::OneOf | Generator::Item(_))
            && planned.reads.is_empty()
            && planned.relation.is_none()
            && planned.stage.is_none()
            && !planned.is_serial;
        let draw = |entry: usize, position: u64| {
            let stream = &mut self.addresses.columns[column].named("table").at(entry as u64).stream();
            self.row(position, parents).cell(column).draw(&blank, || 0.5, stream)
        };
        // Some items agree with the rest of their row by its address.
        let ignores_row = || (0..64).all(|entry| draw(entry, 0) == draw(entry, entry as u64 + 1));
        let is_due = self.layout.slots >= FEWEST_ROWS && self.plan.requests.is_empty() && is_alone && ignores_row();
        let values: Vec<_> = is_due.then(|| (0..ENTRIES).map(|entry| draw(entry, 0)).collect())?;
        let distinct: Fingerprints = values.iter().map(|value| fingerprint([value])).collect();
        let mut table = ColumnBuffer::EMPTY;
        values.into_iter().enumerate().for_each(|(entry, value)| table.set(entry, value, ENTRIES));
        (distinct.len() <= MOST_VALUES).then_some(table)
    }
}
