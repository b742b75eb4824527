//! Rows that come ready-made, as a slice's do.

use super::DatabaseSink;
use super::batches::while_filling;
use super::earlier_rows::{EarlierRows, as_stored, numbers, stored};
use crate::core::background::in_background;
use crate::core::batch::RowRef;
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::core::random::{ByFingerprint, fingerprint};
use crate::core::value::Record;
use crate::db;
use crate::generate::RowUpdate;
use crate::plan::TablePlan;
use crate::schema::TableId;
use crate::schema::graph::with_parents;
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
        let read = |plan: &TablePlan| {
            if has_rows(&plan.id) {
                EarlierRows::read(self.writer, plan, !triggered.is_empty())
            } else {
                Ok(EarlierRows::default())
            }
        };
        let mut earlier = program.tables.iter().map(read).collect::<Result<Vec<_>>>()?;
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
            self.copy_phase(&phase, (!triggered.is_empty(), &mut earlier), feed, &mut loaded, watcher)
                .map_err(named)?;
        }
        for id in program
            .filled()
            .filter(|id| has_rows(id) && program.schema.referrers(*id).any(|(child, _)| triggered.contains(&child)))
        {
            self.restore_numbers(id, &earlier[id], feed)?;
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
        (has_triggers, earlier): (bool, &mut [EarlierRows]),
        feed: Feed,
        loaded: &mut Loaded,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        let program = self.program;
        for plan in phase.iter().map(|id| &program.tables[*id]) {
            self.run_scripts(&plan.profile.before, &[])?;
            if has_triggers {
                self.touched.push(plan.id);
                earlier[plan.id].delete_rows_of_triggers(self.writer, plan)?;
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
            in_background(
                |send| feed(id, send),
                |batch| {
                    watcher.check_interruption()?;
                    let (table, mut rows) = (&program.tables[id].table, batch.rows());
                    watcher.advance(&table.name.to_string(), rows.len() as u64);
                    for (column, last) in &mut last {
                        *last = table.columns[*column]
                            .last_of(rows.iter().filter_map(|row| row.cell(*column).to_int()).chain(*last));
                    }
                    earlier[id].drop_present(self.writer, &program.tables[id], &mut rows)?;
                    loaded.tables[id].rows += rows.len() as u64;
                    self.write(id, &mut rows, members.len() == 1).map_err(|error| while_filling(table, error))
                },
            )?;
            let present = program.tables[id].count.rows.saturating_sub(loaded.tables[id].rows);
            loaded.tables[id].note = (present > 0).then(|| format!("{present} more are there already"));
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

    /// A child's trigger that keeps a count has added the real children to the real count.
    fn restore_numbers(&mut self, id: TableId, earlier: &EarlierRows, feed: Feed) -> Result<()> {
        let plan = &self.program.tables[id];
        let numbers = numbers(plan);
        let Some(key) = plan.table.primary_key().filter(|_| !numbers.is_empty()) else { return Ok(()) };
        in_background(
            |send| feed(id, send),
            |batch| {
                let found = stored(self.writer, plan, &[&key[..], &numbers].concat(), &key, &batch.rows())?;
                let found: ByFingerprint<_> =
                    found.iter().map(|row| (fingerprint(&row[..key.len()]), &row[key.len()..])).collect();
                let update = |row: &RowRef| {
                    let hash = as_stored(plan, row, &key);
                    // A row that was there before ends as it was.
                    let real = || numbers.iter().map(|id| row.cell(*id).into_owned()).collect();
                    let wanted = numbers.iter().copied().zip(earlier.numbers.get(&hash).cloned().unwrap_or_else(real));
                    let changed = wanted.zip(*found.get(&hash)?).filter(|((_, wanted), now)| !wanted.is_same(now));
                    let cells: Vec<_> = changed.map(|(cell, _)| cell).collect();
                    (!cells.is_empty()).then(|| RowUpdate { row: row.to_row(), cells })
                };
                self.update(&plan.table, &key, &Vec::from_iter(batch.rows().iter().filter_map(update)))
            },
        )
    }
}
