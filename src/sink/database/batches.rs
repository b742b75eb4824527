//! The careful path: batch by batch under savepoints, with the database as the judge of what could not be evaluated.

use super::DatabaseSink;
use crate::core::error::{Error, Kind, Result};
use crate::db::Transaction;
use crate::generate::{Made, Pass};
use crate::schema::{ColumnId, Table};
use crate::sink::{Sink, TableRows};

impl DatabaseSink<'_> {
    pub(super) fn insert_batches(&mut self, rows: &mut TableRows, columns: &[ColumnId]) -> Result<()> {
        // Without a rollback, only a single row is known to have failed as a whole.
        let is_one_by_one = rows.plan.table.storage.lacks_transactions && rows.plan.needs_oracle();
        loop {
            self.reserve_keys(rows.start, &mut rows.generator)?;
            let Some(batch) = rows.next_batch()? else { return Ok(()) };
            let batch: Vec<_> = batch.rows().collect();
            let size = if is_one_by_one { 1 } else { batch.len().max(1) };
            batch.chunks(size).try_for_each(|chunk| self.insert(rows, columns, chunk))?;
        }
    }

    /// Halves a refused batch until the rows at fault are found.
    fn insert(&mut self, rows: &mut TableRows, columns: &[ColumnId], batch: &[Made]) -> Result<()> {
        rows.watcher.check_interruption()?;
        if rows.generator.is_hopeless() {
            return Ok(());
        }
        let table = &rows.plan.table;
        let can_retry = rows.pass == Pass::Only && (!table.storage.lacks_transactions || batch.len() == 1);
        if self.touched.last() != Some(&rows.start.id) {
            self.touched.push(rows.start.id);
        }
        self.writer.savepoint("batch")?;
        match self.writer.insert(table, columns, &batch.iter().map(|made| made.row).collect::<Vec<_>>()) {
            Ok(()) => {
                rows.accept(batch);
                rows.watcher.advance(&table.name.to_string(), batch.len() as u64);
                self.writer.release("batch")
            }
            Err(error) if error.kind == Kind::Rejected && can_retry => {
                // A trigger can end the whole transaction, and then there is no savepoint to go back to.
                self.writer.roll_back_to("batch").map_err(|_| {
                    Error::fatal(format!("cannot fill {0}: {error}. Leave it out with --skip {0}", table.name))
                })?;
                if let [made] = batch {
                    rows.generator.refuse(made, &error);
                    return Ok(());
                }
                batch.chunks(batch.len().div_ceil(2)).try_for_each(|half| self.insert(rows, columns, half))
            }
            Err(error) => Err(while_filling(table, error)),
        }
    }
}

/// The loader names the table of an error that spares the others.
pub(super) fn while_filling(table: &Table, error: Error) -> Error {
    if error.spares_other_tables() { error } else { error.during(format_args!("cannot fill {}", table.name)) }
}
