//! Where rows go. The [`Loader`] makes a plan's tables in order, and hands each table's rows to a [`Sink`].

mod database;
pub mod files;
mod loader;
mod preview;
mod rows;
mod script;

pub use self::database::{DatabaseSink, PartSink, Reservations, TrialSink, locks};
pub use self::loader::{LoadOptions, Loaded, Loader, TableOutcome};
pub use self::preview::PreviewSink;
use self::rows::{LastKeys, TableRows};
pub use self::script::ScriptSink;
use crate::core::batch::Batch;
use crate::core::error::Result;
use crate::db::Reader;
use crate::generate::{Existing, ParentColumns, Part, TableGenerator};
use crate::schema::TableId;

/// Hands over a table's ready-made rows, batch by batch, and the same ones each time.
pub type Feed<'a, 'f> = &'a mut (dyn FnMut(TableId, &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> + Send + 'f);

/// Only [`Self::load`] must be written. The other methods are in the order in which the loader calls them.
///
/// A phase is one table, or the tables of a cycle. An attempt at a phase may fail, and is then undone.
pub trait Sink {
    /// Where the rows that the table already has are read. None if it counts as empty.
    fn reader(&mut self, _id: TableId) -> Option<&mut dyn Reader> {
        None
    }

    /// Whether [`Self::reader`] also finds the rows that were loaded, as triggers and scripts left them.
    fn can_read_back(&self) -> bool {
        false
    }

    /// The slice of the phase's rows that it takes.
    fn part(&self, _phase: &[TableId]) -> Part {
        Part::WHOLE
    }

    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    /// A careful attempt takes no shortcut that one refused row would spoil.
    fn begin_attempt(&mut self, _phase: &[TableId], _is_careful: bool) -> Result<()> {
        Ok(())
    }

    /// How many of the table's `planned` rows are to be made.
    fn wanted(&mut self, _id: TableId, planned: u64) -> Result<u64> {
        Ok(planned)
    }

    /// Called before each batch that the loader makes by itself.
    fn reserve_keys(&mut self, _start: &TableStart, _generator: &mut TableGenerator) -> Result<()> {
        Ok(())
    }

    fn begin_phase(&mut self, _starts: &[TableStart]) -> Result<()> {
        Ok(())
    }

    /// Takes all of one table's rows.
    fn load(&mut self, rows: &mut TableRows, phase: &[TableId]) -> Result<()>;

    /// `last_keys` has an entry for each table of the phase.
    fn end_phase(&mut self, _phase: &[TableId], _last_keys: &[LastKeys]) -> Result<()> {
        Ok(())
    }

    fn end_attempt(&mut self, _phase: &[TableId]) -> Result<()> {
        Ok(())
    }

    /// Returns whether a careful attempt might succeed.
    fn undo_attempt(&mut self, _phase: &[TableId]) -> Result<bool> {
        Ok(false)
    }

    /// May correct the counts, and add warnings.
    fn finish(&mut self, _loaded: &mut Loaded) -> Result<()> {
        Ok(())
    }
}

/// A table at the start of its phase.
pub struct TableStart {
    id: TableId,
    wanted: u64,
    existing: Existing,
    /// The place of its first new row among the parents that children choose from.
    first: usize,
    /// What children read of its old rows, where a cycle's first pass cannot tell them all of the new ones.
    old: Option<ParentColumns>,
}
