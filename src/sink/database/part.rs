//! One part of a run into a database that the other parts fill at the same time.
//!
//! A child can only refer to a committed parent, so each phase is a transaction, and waits for the phases before it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::db::{self, Isolation, Transaction, Writer};
use crate::generate::Part;
use crate::plan::Program;
use crate::schema::TableId;
use crate::sink::{LastKeys, Sink, TableRows, TableStart};

/// How long a parent table may stay as it is before the other parts are given up on.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct PartSink<'a> {
    writer: &'a mut dyn Writer,
    program: &'a Program,
    part: Part,
    watcher: &'a dyn Watcher,
    /// The rows that all parts together give each table that may not be whole yet.
    awaited: HashMap<TableId, u64>,
    pub has_committed: bool,
}

impl<'a> PartSink<'a> {
    pub fn new(writer: &'a mut dyn Writer, program: &'a Program, part: Part, watcher: &'a dyn Watcher) -> Result<Self> {
        let has_scripts =
            |id: TableId| !program.tables[id].profile.before.is_empty() || !program.tables[id].profile.after.is_empty();
        let judged =
            program.schema.list(program.filled().filter(|id| program.tables[*id].needs_oracle() || has_scripts(*id)));
        if !judged.is_empty() || !program.before.is_empty() || !program.after.is_empty() || !program.goals.is_empty() {
            let tables = if judged.is_empty() { judged } else { format!(", as those of {judged} do") };
            return Err(Error::usage(format!(
                "--part cannot make rows that depend on a trigger, a script, a goal or a CHECK that only the database can judge{tables}"
            )));
        }
        Ok(Self { writer, program, part, watcher, awaited: HashMap::new(), has_committed: false })
    }

    fn wait_for(&mut self, id: TableId) -> Result<()> {
        let Some(wanted) = self.awaited.remove(&id) else { return Ok(()) };
        let (table, mut seen, mut since) = (&self.program.tables[id].table, 0, Instant::now());
        loop {
            let (started, rows) = (Instant::now(), db::count(self.writer, table)?);
            if rows >= wanted {
                return Ok(());
            } else if rows > seen {
                (seen, since) = (rows, Instant::now());
            } else if since.elapsed() > PATIENCE {
                return Err(Error::fatal(format!(
                    "{} still has {rows} of its {wanted} rows. All the parts must run at the same time",
                    table.name
                )));
            }
            self.watcher.check_interruption()?;
            std::thread::sleep((4 * started.elapsed()).clamp(Duration::from_millis(50), Duration::from_secs(5)));
        }
    }
}

impl Sink for PartSink<'_> {
    /// Rows that refer to one another must be committed together, so the first part takes them all.
    fn part(&self, phase: &[TableId]) -> Part {
        let refers_within =
            |id: &TableId| self.program.tables[*id].links.iter().any(|link| phase.contains(&link.key.parent));
        match (phase.iter().any(refers_within), self.part.index) {
            (false, _) => self.part,
            (true, 0) => Part::WHOLE,
            (true, _) => Part::NOTHING,
        }
    }

    fn begin_attempt(&mut self, phase: &[TableId], _: bool) -> Result<()> {
        phase
            .iter()
            .flat_map(|id| &self.program.tables[*id].links)
            .try_for_each(|link| self.wait_for(link.key.parent))?;
        self.writer.begin_writing(Isolation::Append)
    }

    fn begin_phase(&mut self, starts: &[TableStart]) -> Result<()> {
        let phase: Vec<_> = starts.iter().map(|start| start.id).collect();
        self.writer.begin_phase(&self.program.schema, &phase, starts.iter().map(|start| start.wanted).sum())
    }

    fn load(&mut self, rows: &mut TableRows, phase: &[TableId]) -> Result<()> {
        let (table, columns, slice) = (&rows.plan.table, rows.plan.written_columns(), rows.generator.part_rows());
        if let Some(encode) = self.writer.encoder(table, &columns).filter(|_| phase.len() == 1) {
            rows.stream(encode, |packets| self.writer.send(packets))?;
        }
        while let Some(batch) = rows.next_batch()? {
            let batch: Vec<_> = batch.rows().collect();
            let own: Vec<_> = batch.iter().filter(|made| slice.contains(&made.position)).map(|made| made.row).collect();
            own.chunks(own.len().max(1)).try_for_each(|own| self.writer.insert(table, &columns, own))?;
            rows.accept(&batch);
        }
        self.awaited.insert(rows.start.id, rows.generator.finish(rows.start.wanted)?.0);
        Ok(())
    }

    /// The last part has the highest keys.
    fn end_phase(&mut self, phase: &[TableId], last_keys: &[LastKeys]) -> Result<()> {
        self.writer.end_phase(&self.program.schema, phase)?;
        for (id, last_keys) in phase.iter().zip(last_keys).filter(|_| self.part.index + 1 == self.part.count) {
            for (column, last) in last_keys.iter().filter_map(|(column, last)| Some((*column, (*last)?))) {
                self.writer.advance_sequence(&self.program.tables[*id].table.columns[column], last)?;
            }
        }
        Ok(())
    }

    fn end_attempt(&mut self, _: &[TableId]) -> Result<()> {
        self.writer.commit().map(|()| self.has_committed = true)
    }

    fn undo_attempt(&mut self, _: &[TableId]) -> Result<bool> {
        self.writer.roll_back()?;
        self.writer.abandon_phase().map(|()| false)
    }
}
