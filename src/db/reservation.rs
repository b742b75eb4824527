//! Keys that are taken from a column's counter before the rows are made, so that other sessions can go on inserting.

use crate::schema::{ColumnId, Sequence, Table};

pub struct KeyRequest<'a> {
    pub table: &'a Table,
    pub column: ColumnId,
    pub sequence: &'a Sequence,
    /// The first key past those that are in use.
    pub first: i64,
    pub count: u64,
    /// Nothing is in the table, so the keys that its counter has passed are free too.
    pub is_empty: bool,
}

/// Keys that are one step of their sequence apart.
#[derive(Debug, Clone, Copy)]
pub struct KeyRun {
    pub first: i64,
    pub count: u64,
}

impl KeyRequest<'_> {
    pub fn whole(&self) -> KeyRun {
        KeyRun { first: self.first, count: self.count }
    }

    /// What is free once the sequence has given `drawn`, which is not before [`Self::first`].
    pub fn up_to(&self, drawn: i64) -> KeyRun {
        let first = if self.is_empty { self.first } else { drawn };
        KeyRun { first, count: drawn.abs_diff(first) / self.sequence.step.unsigned_abs() + 1 }
    }
}
