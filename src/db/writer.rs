//! The transaction that takes the rows. The methods are in the order in which a run calls them.

use super::{Catalog, Encoder, KeyRequest, KeyRun, Packet, SetAside, Transaction};
use crate::core::batch::RowRef;
use crate::core::error::Result;

use crate::dialect::Definitions;
use crate::dialect::objects::Object;
use crate::schema::{Column, ColumnId, Schema, Table, TableId};

/// What a writing transaction needs of other sessions' changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    /// It only adds rows, and should stand in no one's way.
    Append,
    /// It empties tables, or must tell its triggers' rows from those of other sessions.
    Repeatable,
}

pub trait Writer: Catalog {
    fn begin_writing(&mut self, isolation: Isolation) -> Result<()>;

    /// Keeps other runs of seedbed out of the table until the commit. False if one is in it.
    fn try_lock(&mut self, _table: &Table) -> Result<bool> {
        Ok(true)
    }

    fn create(&mut self, definitions: &Definitions) -> Result<()> {
        definitions.statements.iter().try_for_each(|(_, statement)| self.execute(statement))
    }

    /// `tables` come parents first, and no other table's rows refer to them.
    fn empty(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()>;
    /// A count that rises with this transaction's rows, and with no other session's.
    fn count_own_rows(&mut self, table: &Table) -> Result<u64>;

    /// Lets the triggers of `tables` that were declared to wait for the commit do so, until [`Self::run_deferred`].
    fn defer_triggers(&mut self, _tables: &[&Table]) -> Result<()> {
        Ok(())
    }

    /// Until [`Self::end_phase`], the rows of `tables` may refer to one another in any order.
    fn begin_phase(&mut self, schema: &Schema, tables: &[TableId], rows: u64) -> Result<()>;
    /// Takes away, until [`Self::end_phase`], those of an empty table's indexes and keys that are quicker to rebuild than to
    /// keep up, and that a rollback brings back. Only the `vacant` tables may be locked.
    fn set_aside(
        &mut self,
        schema: &Schema,
        table: TableId,
        written: &[ColumnId],
        vacant: &[TableId],
    ) -> Result<SetAside>;
    /// Keys that the column's counter will give to no one else, in order. There may be more than were asked for.
    fn reserve_keys(&mut self, request: &KeyRequest) -> Result<Vec<KeyRun>>;
    /// Makes rows ready for [`Self::send`], on any thread. None for a table that only [`Self::insert`] can write.
    fn encoder<'a>(&self, table: &'a Table, columns: &'a [ColumnId]) -> Option<Encoder<'a>>;
    fn send(&mut self, packets: Vec<Packet>) -> Result<()>;
    /// Writes `columns` of each row.
    fn insert(&mut self, table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Result<()>;
    /// Rebuilds what was set aside, and verifies whatever check was suspended.
    fn end_phase(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()>;
    /// Forgets a phase that is being rolled back.
    fn abandon_phase(&mut self) -> Result<()>;

    /// Moves a column's counter past `last`, where the engine does not do so itself.
    fn advance_sequence(&mut self, _column: &Column, _last: i64) -> Result<()> {
        Ok(())
    }

    fn run_deferred(&mut self) -> Result<()> {
        Ok(())
    }

    /// A refusal leaves nothing of the object. Where DDL is not transactional, this commits.
    fn create_object(&mut self, object: &Object) -> Result<()> {
        self.all_or_none(&object.statements)
    }

    /// Removes the new objects, where a rollback would not.
    fn drop_objects(&mut self) -> Result<()> {
        Ok(())
    }

    /// Refreshes the planner's statistics, after the commit.
    fn analyze(&mut self, tables: &[&Table]) -> Result<()>;
    /// Fills the materialized views that read `tables` and have no rows yet, after the commit.
    fn fill_empty_views(&mut self, _tables: &[&Table]) -> Result<()> {
        Ok(())
    }

    /// Rolls back, and removes what a rollback leaves of `created` and of the new objects.
    fn undo(self: Box<Self>, created: &[&Table]) -> Result<()>;
}
