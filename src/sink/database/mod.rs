//! Rows into a database, inside a transaction that the caller opens and ends.

mod batches;
mod bulk;
mod copy;
mod earlier_rows;
mod keys;
mod part;
mod recount;
mod trial;
mod triggers;

pub use self::bulk::locks;
pub use self::keys::Reservations;
pub use self::part::PartSink;
pub use self::recount::ChangedFamilies;
pub use self::trial::TrialSink;
use super::{LastKeys, Loaded, Sink, TableRows, TableStart};
use crate::core::error::Result;
use crate::db::{Reader, Transaction, Writer};
use crate::generate::TableGenerator;
use crate::plan::Program;
use crate::schema::TableId;

pub struct DatabaseSink<'a> {
    writer: &'a mut dyn Writer,
    program: &'a Program,
    /// Indexes are never set aside.
    keeps_indexes: bool,
    is_careful: bool,
    took_shortcut: bool,
    /// Where triggers may add rows: for each table, what [`Writer::count_own_rows`] gave before any could.
    baseline: Option<Vec<i64>>,
    warnings: Vec<String>,
    reservations: &'a mut Reservations,
    /// The tables that rows were sent to.
    pub touched: Vec<TableId>,
}

impl<'a> DatabaseSink<'a> {
    pub fn new(
        writer: &'a mut dyn Writer,
        program: &'a Program,
        keeps_indexes: bool,
        reservations: &'a mut Reservations,
    ) -> Self {
        Self {
            writer,
            program,
            keeps_indexes,
            is_careful: false,
            took_shortcut: false,
            baseline: None,
            warnings: Vec::new(),
            reservations,
            touched: Vec::new(),
        }
    }
}

impl Sink for DatabaseSink<'_> {
    fn reader(&mut self, _: TableId) -> Option<&mut dyn Reader> {
        Some(self.writer)
    }

    fn can_read_back(&self) -> bool {
        true
    }

    fn begin(&mut self) -> Result<()> {
        self.run_scripts(&self.program.before, &[])?;
        self.take_baseline()?;
        self.defer_triggers()
    }

    fn begin_attempt(&mut self, phase: &[TableId], is_careful: bool) -> Result<()> {
        (self.is_careful, self.took_shortcut) = (is_careful, false);
        self.writer.savepoint("phase")?;
        phase.iter().try_for_each(|id| self.run_scripts(&self.program.tables[*id].profile.before, phase))
    }

    fn wanted(&mut self, id: TableId, planned: u64) -> Result<u64> {
        Ok(planned.saturating_sub(self.gained(id)?.unwrap_or(0)))
    }

    fn reserve_keys(&mut self, start: &TableStart, generator: &mut TableGenerator) -> Result<()> {
        if generator.is_hopeless() { Ok(()) } else { self.reserve(start, generator) }
    }

    fn begin_phase(&mut self, starts: &[TableStart]) -> Result<()> {
        let phase: Vec<_> = starts.iter().map(|start| start.id).collect();
        self.writer.begin_phase(&self.program.schema, &phase, starts.iter().map(|start| start.wanted).sum())?;
        starts.iter().try_for_each(|start| self.set_aside(start.id, start.existing.rows))
    }

    fn load(&mut self, rows: &mut TableRows, phase: &[TableId]) -> Result<()> {
        let columns = rows.plan.written_columns();
        if let Some(key) = rows.plan.table.primary_key() {
            self.update(&rows.plan.table, &key, &rows.generator.row_updates(&rows.start.existing, rows.parents))?;
        }
        if !self.is_careful && phase.len() == 1 {
            self.reserve_keys(rows.start, &mut rows.generator)?;
            self.stream(rows, &columns)?;
        }
        self.insert_batches(rows, &columns)
    }

    fn end_phase(&mut self, phase: &[TableId], last_keys: &[LastKeys]) -> Result<()> {
        self.writer.end_phase(&self.program.schema, phase)?;
        phase.iter().zip(last_keys).try_for_each(|(id, last_keys)| self.advance_sequences(*id, last_keys))
    }

    fn end_attempt(&mut self, phase: &[TableId]) -> Result<()> {
        phase.iter().try_for_each(|id| self.run_scripts(&self.program.tables[*id].profile.after, phase))?;
        self.writer.release("phase")
    }

    fn undo_attempt(&mut self, _: &[TableId]) -> Result<bool> {
        self.writer.roll_back_to("phase")?;
        self.writer.abandon_phase().map(|()| self.took_shortcut)
    }

    fn finish(&mut self, loaded: &mut Loaded) -> Result<()> {
        self.recount(std::mem::take(&mut loaded.changed))?;
        self.run_deferred()?;
        self.count_triggers_rows(loaded)?;
        loaded.warnings.append(&mut self.warnings);
        self.run_scripts(&self.program.after, &[])
    }
}
