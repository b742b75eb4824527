//! The fast path: the other threads make and encode the next batch while this one is being written.
//!
//! Rows are taken to be valid, so a refusal fails the attempt, and the table is then loaded with care.

use rayon::prelude::*;

use super::loading::Load;
use super::{Filler, Start};
use crate::engine::SetAside;
use crate::error::{Error, Result};
use crate::generate::{Kept, Made, Totals};
use crate::plan::{Plan, TablePlan};
use crate::run::survey::Survey;
use crate::run::{Options, Watcher};
use crate::schema::{ColumnId, TableId};
use crate::value::Row;

/// With fewer rows, rebuilding an index saves less than it costs.
const FEWEST_BULK_ROWS: u64 = 5000;
const PACKET_ROWS: usize = 2048;

struct Pipeline<'p, 'a> {
    load: &'p mut Load<'a>,
    kept: &'p mut [Kept],
    totals: &'p mut Totals,
    watcher: &'p dyn Watcher,
    name: String,
}

impl<'a> Filler<'a> {
    pub(super) fn set_aside(&mut self, start: &Start) -> Result<()> {
        let plan = &self.plan.tables[start.id];
        if self.setting.is_careful || self.is_contended || start.existing.rows > 0 || !is_bulk(plan, self.options) {
            return Ok(());
        }
        self.took_shortcut = true;
        if self.session.set_aside(self.plan.schema, start.id, &vacant(self.plan))? == SetAside::Busy {
            self.is_contended = true;
            self.report
                .warnings
                .push(format!("{} is in use, so indexes were kept up row by row from there on", plan.table.name));
        }
        Ok(())
    }

    /// Leaves the rows that must be sent one batch at a time, which may be all of them.
    pub(super) fn stream(
        &mut self,
        load: &mut Load<'a>,
        start: &Start,
        phase: &[TableId],
        columns: &[ColumnId],
    ) -> Result<()> {
        let (plan, may_stream) =
            (&self.plan.tables[start.id], self.writes() && !self.setting.is_careful && phase.len() == 1);
        let pipeline = Pipeline {
            load,
            kept: &mut self.kept,
            totals: &mut self.totals,
            watcher: self.watcher,
            name: plan.table.name.to_string(),
        };
        if let Some(exporter) = self.exporter.as_mut().filter(|_| !self.setting.is_rehearsal) {
            let mut sheet = exporter.begin(start.id, phase)?;
            pipeline.run(|rows| Ok(sheet.encoding.encode(rows)), |blocks| sheet.writer.write(blocks))?;
            return sheet.writer.finish();
        }
        let Some(encode) =
            (may_stream && can_stream(plan)).then(|| self.session.encoder(plan.table, columns)).flatten()
        else {
            return Ok(());
        };
        self.took_shortcut = true;
        self.touched.push(start.id);
        let in_context = |error: Error| {
            if error.spares_other_tables() {
                error
            } else {
                error.during(format_args!("cannot fill {}", plan.table.name))
            }
        };
        pipeline.run(|mut rows| encode(&mut rows), |packets| self.session.send(packets).map_err(in_context))
    }
}

impl Pipeline<'_, '_> {
    fn run<T: Send>(
        mut self,
        encode: impl Fn(Vec<Row>) -> Result<T> + Sync,
        mut write: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut ready = self.next(&encode)?;
        while let Some(packets) = ready {
            let mut next = Ok(None);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = self.next(&encode));
                write(packets)
            })?;
            ready = next?;
        }
        Ok(())
    }

    fn next<T: Send>(&mut self, encode: &(impl Fn(Vec<Row>) -> Result<T> + Sync)) -> Result<Option<Vec<T>>> {
        if self.watcher.has_interrupted() {
            return Err(Error::fatal("interrupted"));
        }
        if self.load.generator.lacks_keys() {
            return Ok(None);
        }
        let Some(mut batch) = self.load.generator.next_batch(self.kept) else { return Ok(None) };
        batch.iter().for_each(|made| self.load.accept(made, self.kept, self.totals));
        batch.retain(|made| self.load.generator.is_own(made));
        self.watcher.advance(&self.name, batch.len() as u64);
        let take = |rows: &mut [Made]| rows.iter_mut().map(|made| std::mem::take(&mut made.row)).collect();
        batch.par_chunks_mut(PACKET_ROWS).map(|rows| encode(take(rows))).collect::<Result<_>>().map(Some)
    }
}

fn can_stream(table: &TablePlan) -> bool {
    !table.needs_oracle() && !table.table.storage.lacks_transactions
}

fn is_bulk(table: &TablePlan, options: &Options) -> bool {
    !options.keep_indexes && can_stream(table) && table.existing == 0 && table.count.rows >= FEWEST_BULK_ROWS
}

/// The tables that hold nothing but this run's rows, so that no one has a reason to read them yet.
fn vacant(plan: &Plan) -> Vec<TableId> {
    plan.filled().filter(|id| plan.tables[*id].existing == 0).collect()
}

/// What a run would lock against readers.
pub fn locks(plan: &Plan, survey: &Survey, options: &Options) -> Vec<String> {
    let bulk: Vec<_> = plan.filled().filter(|id| is_bulk(&plan.tables[*id], options)).collect();
    survey.engine.locks(plan.schema, &survey.emptied, &bulk, &vacant(plan))
}
