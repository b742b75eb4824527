//! The fast path: rows are streamed with indexes set aside. They are taken to be valid, so a refusal fails the attempt.

use super::DatabaseSink;
use super::batches::while_filling;
use crate::core::error::Result;
use crate::db::SetAside;
use crate::dialect::Engine;
use crate::plan::{Program, TablePlan};
use crate::schema::{ColumnId, TableId};
use crate::sink::TableRows;

/// With fewer rows, rebuilding an index saves less than it costs.
const FEWEST_BULK_ROWS: u64 = 5000;

impl DatabaseSink<'_> {
    pub(super) fn set_aside(&mut self, id: TableId, old_rows: u64) -> Result<()> {
        let plan = &self.program.tables[id];
        if self.is_careful || self.keeps_indexes || old_rows > 0 || !is_bulk(plan) {
            return Ok(());
        }
        // No key can be dropped or added while its parent has triggers pending.
        if self.waiting().any(|id| plan.links.iter().any(|link| link.key.parent == id)) {
            return Ok(());
        }
        self.took_shortcut = true;
        if self.writer.set_aside(&self.program.schema, id, &plan.written_columns(), &vacant(self.program))?
            == SetAside::Busy
        {
            self.keeps_indexes = true;
            self.warnings
                .push(format!("{} is in use, so indexes were kept up row by row from there on", plan.table.name));
        }
        Ok(())
    }

    /// Leaves the rows that must be sent one batch at a time, which may be all of them.
    pub(super) fn stream(&mut self, rows: &mut TableRows, columns: &[ColumnId]) -> Result<()> {
        let table = &rows.plan.table;
        let Some(encode) = self.writer.encoder(table, columns).filter(|_| can_stream(rows.plan)) else { return Ok(()) };
        self.took_shortcut = true;
        self.touched.push(rows.start.id);
        let send = |packets| self.writer.send(packets).map_err(|error| while_filling(table, error));
        rows.stream(encode, send)
    }
}

fn can_stream(table: &TablePlan) -> bool {
    !table.needs_oracle() && !table.table.storage.lacks_transactions
}

fn is_bulk(table: &TablePlan) -> bool {
    can_stream(table) && table.existing == 0 && table.count.rows >= FEWEST_BULK_ROWS
}

/// The tables that hold nothing but this run's rows, so that no one has a reason to read them yet.
fn vacant(program: &Program) -> Vec<TableId> {
    program.filled().filter(|id| program.tables[*id].existing == 0).collect()
}

/// What a run would lock against readers.
pub fn locks(program: &Program, engine: Engine, emptied: &[TableId], keeps_indexes: bool) -> Vec<String> {
    let bulk: Vec<_> = program.filled().filter(|id| !keeps_indexes && is_bulk(&program.tables[*id])).collect();
    engine.locks(&program.schema, emptied, &bulk, &vacant(program))
}
