//! Sending one table's rows, with the database as the judge of what could not be evaluated.

use super::{Filler, Start};
use crate::error::{Error, Kind, Result};
use crate::generate::Fit;
use crate::generate::MOST_WATCHED;
use crate::generate::{Generator, Kept, Made, Pass, Totals};
use crate::plan::{Step, TablePlan};
use crate::schema::{ColumnId, TableId};
use crate::value::Row;

const SHOWN_ROWS: usize = 3;

/// One table's load in progress.
pub(super) struct Load<'a> {
    pub id: TableId,
    plan: &'a TablePlan<'a>,
    pass: Pass<'a>,
    pub generator: Generator<'a>,
    /// The last key written to each column that has a sequence.
    last_keys: Vec<(ColumnId, Option<i64>)>,
    /// The rows that are this part's.
    own_rows: u64,
    fits: Vec<Fit<'a>>,
    watched: Option<Vec<(u64, Row)>>,
    is_rehearsal: bool,
    now: i64,
}

impl Load<'_> {
    /// Takes note of a row that is in the table to stay.
    pub fn accept(&mut self, made: &Made, kept: &mut [Kept], totals: &mut Totals) {
        self.generator.accept(made);
        self.own_rows += u64::from(self.generator.is_own(made));
        self.watched
            .iter_mut()
            .filter(|rows| rows.len() < MOST_WATCHED)
            .for_each(|rows| rows.push((made.position, made.row.clone())));
        self.fits.iter_mut().for_each(|fit| fit.add(&made.row));
        if self.is_rehearsal {
            totals.add_learned(self.plan, &made.row);
        }
        totals.add_stated(self.plan, &made.row, self.now);
        if self.pass == Pass::Only {
            kept[self.id].push(|column| &made.row[column]);
        }
        for (column, last) in &mut self.last_keys {
            *last = self.plan.table.columns[*column].last_of(last.iter().copied().chain(made.row[*column].to_int()));
        }
    }
}

impl<'a> Filler<'a> {
    pub(super) fn load(
        &mut self,
        start: &Start,
        phase: &[TableId],
        pass: Pass<'a>,
    ) -> Result<Vec<(ColumnId, Option<i64>)>> {
        let plan = &self.plan.tables[start.id];
        let (generator, columns) = (self.generator(start, pass), plan.written_columns());
        self.totals.forget(plan);
        self.took_shortcut |= generator.is_detached();
        let last_keys =
            columns.iter().filter(|id| plan.table.columns[**id].sequence.is_some()).map(|id| (*id, None)).collect();
        let (is_rehearsal, now) = (self.setting.is_rehearsal, self.plan.moments.now);
        let mut load = Load {
            id: start.id,
            plan,
            pass,
            generator,
            last_keys,
            own_rows: 0,
            fits: Fit::all_of(plan),
            watched: self.setting.steering.get(&start.id).map(|_| Vec::new()),
            is_rehearsal,
            now,
        };
        self.reserve_keys(start, &mut load.generator)?;
        self.stream(&mut load, start, phase, &columns)?;
        // Without a rollback, only a single row is known to have failed as a whole.
        let is_one_by_one = plan.table.storage.lacks_transactions && plan.needs_oracle();
        while let Some(batch) = self.next_batch(start, &mut load.generator)? {
            batch
                .chunks(if is_one_by_one { 1 } else { batch.len().max(1) })
                .try_for_each(|rows| self.send(&mut load, &columns, rows))?;
        }
        let (_, note) = load.generator.finish(start.wanted)?;
        if let Some(reason) = note.as_ref().filter(|_| pass != Pass::Only) {
            return Err(Error::table(format!("{}: {reason}", plan.table.name)));
        }
        let invalid = self.options.export.as_ref().map_or(0, |export| export.invalid);
        if let Some(exporter) = self.exporter.as_mut().filter(|_| invalid > 0 && !is_rehearsal) {
            let (rows, unbroken) = load.generator.invalid_rows(invalid, self.survey.engine, &self.kept);
            self.report.warnings.extend((!unbroken.is_empty()).then(|| {
                format!(
                    "no row of {} was found that breaks only {}",
                    plan.table.name,
                    crate::run::summary::some_of(unbroken)
                )
            }));
            exporter.add_invalid(start.id, rows)?;
        }
        self.watched.extend(load.watched.map(|rows| (start.id, rows)));
        let bent = load.fits.iter().filter(|_| !is_rehearsal).filter_map(|fit| fit.warning(plan));
        self.report.warnings.extend(bent.filter(|warning| !self.report.warnings.contains(warning)).collect::<Vec<_>>());
        let outcome = &mut self.outcomes[start.id];
        (outcome.rows, outcome.note) = (load.own_rows, note.or(outcome.note.take()));
        Ok(load.last_keys)
    }

    /// Writes under a savepoint, and halves a refused batch until the rows at fault are found.
    fn send(&mut self, load: &mut Load, columns: &[ColumnId], batch: &[Made]) -> Result<()> {
        self.check_interruption()?;
        let table = self.plan.tables[load.id].table;
        if !self.writes() {
            batch.iter().for_each(|made| self.accept(load, columns, made));
        }
        if !self.writes() || load.generator.is_hopeless() {
            return Ok(());
        }
        let can_retry = load.pass == Pass::Only && (!table.storage.lacks_transactions || batch.len() == 1);
        if self.touched.last() != Some(&load.id) {
            self.touched.push(load.id);
        }
        self.execute("SAVEPOINT batch")?;
        match self.session.insert(table, columns, &batch.iter().map(|made| &made.row).collect::<Vec<_>>()) {
            Ok(()) => {
                batch.iter().for_each(|made| self.accept(load, columns, made));
                self.watcher.advance(&table.name.to_string(), batch.len() as u64);
                self.execute("RELEASE SAVEPOINT batch")
            }
            Err(error) if error.kind == Kind::Rejected && can_retry => {
                // A trigger can end the whole transaction, and then there is no savepoint to go back to.
                let rollback = self.execute("ROLLBACK TO SAVEPOINT batch; RELEASE SAVEPOINT batch");
                rollback.map_err(|_| {
                    Error::fatal(format!("cannot fill {0}: {error}. Leave it out with --skip {0}", table.name))
                })?;
                if let [made] = batch {
                    load.generator.refuse(made, &error);
                    return Ok(());
                }
                batch.chunks(batch.len().div_ceil(2)).try_for_each(|half| self.send(load, columns, half))
            }
            Err(error) if error.spares_other_tables() => Err(error),
            Err(error) => Err(error.during(format_args!("cannot fill {}", table.name))),
        }
    }

    fn accept(&mut self, load: &mut Load, written: &[ColumnId], made: &Made) {
        load.accept(made, &mut self.kept, &mut self.totals);
        if !self.options.dry_run || load.is_rehearsal {
            return;
        }
        let (outcome, columns) = (&mut self.outcomes[load.id], &load.plan.table.columns);
        let cells = || written.iter().map(|id| (&columns[*id].name, &made.row[*id]));
        *outcome.bytes.get_or_insert(0) +=
            cells().map(|(_, value)| 1 + if value.is_null() { 0 } else { value.to_string().len() as u64 }).sum::<u64>();
        if outcome.sample.len() < SHOWN_ROWS {
            outcome.sample.push(cells().map(|(name, value)| (name.clone(), value.to_json_leaf())).collect());
        }
    }

    /// Moves sequences on, and reads back the keys that the database may have rewritten.
    pub(super) fn finish(&mut self, id: TableId, last_keys: &[(ColumnId, Option<i64>)]) -> Result<()> {
        let plan = &self.plan.tables[id];
        self.advance_sequences(id, last_keys)?;
        if self.writes()
            && (plan.table.has_triggers || plan.kept.iter().any(|column| plan.columns[*column].step == Step::Database))
        {
            self.read_kept(id)?;
        }
        Ok(())
    }
}
