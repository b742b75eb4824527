//! Rows that come ready-made, as a slice's do.

use std::sync::mpsc::sync_channel;

use super::DatabaseSink;
use super::batches::while_filling;
use crate::core::batch::{Batch, RowRef};
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::core::random::{ByFingerprint, Fingerprints, fingerprint};
use crate::core::value::{Record, Row};
use crate::db::{self, Reader};
use crate::generate::RowUpdate;
use crate::schema::graph::with_parents;
use crate::schema::{ColumnId, TableId};
use crate::sink::{Feed, Loaded, Sink, TableOutcome};

impl DatabaseSink<'_> {
    pub fn copy(&mut self, feed: Feed, watcher: &dyn Watcher) -> Result<Loaded> {
        let (program, mut loaded) = (self.program, Loaded::default());
        loaded.tables = vec![TableOutcome::default(); program.tables.len()];
        let has_rows = |id: &TableId| program.tables[*id].count.rows > 0;
        let triggered: Vec<_> =
            program.filled().filter(|id| has_rows(id) && program.tables[*id].table.has_triggers).collect();
        // What triggers add to a table can only be told from the real rows before those are there.
        let (early, mut phases) = (with_parents(&program.schema, &triggered, usize::MAX), program.phases.clone());
        phases.sort_by_key(|phase| !phase.iter().any(|id| early.contains(id)));
        self.run_scripts(&program.before, &[])?;
        self.writer.defer_triggers(&Vec::from_iter(triggered.iter().map(|id| &program.tables[*id].table)))?;
        for phase in phases
            .iter()
            .map(|phase| Vec::from_iter(phase.iter().copied().filter(has_rows)))
            .filter(|own| !own.is_empty())
        {
            let named = |error: Error| {
                if error.spares_other_tables() {
                    error.during(format_args!("cannot fill {}", program.schema.list(phase.clone())))
                } else {
                    error
                }
            };
            self.copy_phase(&phase, !triggered.is_empty(), feed, &mut loaded, watcher).map_err(named)?;
        }
        for id in program
            .filled()
            .filter(|id| has_rows(id) && program.schema.referrers(*id).any(|(child, _)| triggered.contains(&child)))
        {
            self.restore_numbers(id, feed)?;
        }
        if !triggered.is_empty() {
            self.writer.run_deferred().map_err(|error| error.during("a deferred trigger refuses the rows"))?;
            for id in program.filled().filter(|id| program.tables[*id].existing == 0) {
                let (rows, outcome) = (db::count(self.writer, &program.tables[id].table)?, &mut loaded.tables[id]);
                outcome.note = (rows != outcome.rows)
                    .then(|| format!("{} rows were written, and triggers made it {rows}", outcome.rows));
                outcome.rows = rows;
            }
        }
        self.run_scripts(&program.after, &[])?;
        loaded.warnings.append(&mut self.warnings);
        Ok(loaded)
    }

    fn copy_phase(
        &mut self,
        phase: &[TableId],
        has_triggers: bool,
        feed: Feed,
        loaded: &mut Loaded,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        let program = self.program;
        for plan in phase.iter().map(|id| &program.tables[*id]) {
            self.run_scripts(&plan.profile.before, &[])?;
            if has_triggers && plan.existing == 0 && db::has_rows(self.writer, &plan.table)? {
                self.touched.push(plan.id);
                self.writer.execute(&self.writer.engine().delete_all(&plan.table))?;
            }
        }
        // Real rows may refer to later ones of their own table, which is then loaded as a cycle is.
        let refers_to_itself =
            program.tables[phase[0]].table.foreign_keys.iter().any(|key| key.parent == phase[0] && !key.is_inferred);
        let members = if phase.len() == 1 && refers_to_itself { phase.repeat(2) } else { phase.to_vec() };
        self.writer.begin_phase(
            &program.schema,
            &members,
            phase.iter().map(|id| program.tables[*id].count.rows).sum(),
        )?;
        let mut last_keys = Vec::new();
        for id in phase.iter().copied() {
            if members.len() == 1 && !has_triggers {
                self.set_aside(id, program.tables[id].existing)?;
            }
            self.touched.push(id);
            let sequenced = program.tables[id]
                .written_columns()
                .into_iter()
                .filter(|own| program.tables[id].table.columns[*own].sequence.is_some());
            let mut last: Vec<_> = sequenced.map(|column| (column, None)).collect();
            in_background(feed, id, &mut |batch| {
                watcher.check_interruption()?;
                let (table, mut rows) = (&program.tables[id].table, batch.rows());
                watcher.advance(&table.name.to_string(), rows.len() as u64);
                for (column, last) in &mut last {
                    *last = table.columns[*column]
                        .last_of(rows.iter().filter_map(|row| row.cell(*column).to_int()).chain(*last));
                }
                self.drop_present(id, &mut rows)?;
                loaded.tables[id].rows += rows.len() as u64;
                self.write(id, &mut rows, members.len() == 1).map_err(|error| while_filling(table, error))
            })?;
            let present = program.tables[id].count.rows.saturating_sub(loaded.tables[id].rows);
            loaded.tables[id].note = (present > 0).then(|| format!("the keys of {present} more are there already"));
            last_keys.push(last);
        }
        self.end_phase(&members, &last_keys)?;
        phase.iter().try_for_each(|id| self.run_scripts(&program.tables[*id].profile.after, &[]))
    }

    fn write(&mut self, id: TableId, rows: &mut [RowRef], may_stream: bool) -> Result<()> {
        let (table, columns) = (&self.program.tables[id].table, self.program.tables[id].written_columns());
        match self.writer.encoder(table, &columns).filter(|_| may_stream) {
            _ if rows.is_empty() => Ok(()),
            Some(encode) => self.writer.send(rows.chunks_mut(2048).map(encode).collect::<Result<_>>()?),
            None => self.writer.insert(table, &columns, rows),
        }
    }

    /// A row whose key the table has is left as it is, as a lookup's is that a migration made.
    fn drop_present(&mut self, id: TableId, rows: &mut Vec<RowRef>) -> Result<()> {
        let plan = &self.program.tables[id];
        let key = plan.table.primary_key().or_else(|| plan.table.is_migration_table().then(|| plan.written_columns()));
        if let Some(key) = key.filter(|_| plan.existing > 0) {
            let present: Fingerprints =
                stored(self.writer, self.program, id, &key, &key, rows)?.iter().map(fingerprint).collect();
            rows.retain(|row| !present.contains(&row.fingerprint(&key)));
        }
        Ok(())
    }

    /// A child's trigger that keeps a count has added the real children to the real count.
    fn restore_numbers(&mut self, id: TableId, feed: Feed) -> Result<()> {
        let plan = &self.program.tables[id];
        let Some(key) = plan.table.primary_key().filter(|_| plan.existing == 0) else { return Ok(()) };
        let is_number = |own: &ColumnId| {
            plan.table.columns[*own].ty.is_number() && !key.contains(own) && !plan.table.is_linked(*own)
        };
        let numbers: Vec<_> = plan.written_columns().into_iter().filter(is_number).collect();
        if numbers.is_empty() {
            return Ok(());
        }
        in_background(feed, id, &mut |batch| {
            let found = stored(self.writer, self.program, id, &[&key[..], &numbers].concat(), &key, &batch.rows())?;
            let found: ByFingerprint<_> =
                found.iter().map(|row| (fingerprint(&row[..key.len()]), &row[key.len()..])).collect();
            let update = |row: &RowRef| {
                let own = numbers
                    .iter()
                    .zip(*found.get(&row.fingerprint(&key))?)
                    .filter(|(id, now)| !row.cell(**id).is_same(now));
                let cells: Vec<_> = own.map(|(id, _)| (*id, row.cell(*id).into_owned())).collect();
                (!cells.is_empty()).then(|| RowUpdate { row: row.to_row(), cells })
            };
            self.update(&plan.table, &key, &Vec::from_iter(batch.rows().iter().filter_map(update)))
        })
    }
}

/// `read` of the table's rows that have the keys of `rows`.
fn stored(
    reader: &mut dyn Reader,
    program: &crate::plan::Program,
    id: TableId,
    read: &[ColumnId],
    key: &[ColumnId],
    rows: &[RowRef],
) -> Result<Vec<Row>> {
    let keys: Vec<Row> = rows.iter().map(|row| key.iter().map(|id| row.cell(*id).into_owned()).collect()).collect();
    db::read_matching(reader, &program.tables[id].table, read, key, &keys)
}

/// The next batch is read while one is written.
fn in_background(feed: Feed, id: TableId, write: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
    let (sender, receiver) = sync_channel(2);
    std::thread::scope(|scope| {
        let reading =
            scope.spawn(move || feed(id, &mut |batch| sender.send(batch).map_err(|_| Error::fatal("stopped"))));
        let written = receiver.into_iter().try_for_each(write);
        written.and(reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
