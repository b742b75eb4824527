//! One table's rows on their way to a sink, which takes them batch by batch or as a stream.

use rayon::prelude::*;

use super::{Sink, TableStart};
use crate::core::batch::RowRef;
use crate::core::error::Result;
use crate::core::progress::Watcher;
use crate::core::value::{Record, Row};
use crate::generate::{Chunks, Fit, Made, ParentColumns, Pass, RunContext, TableGenerator, Totals};
use crate::plan::{MOST_WATCHED, TablePlan};
use crate::schema::ColumnId;

const PACKET_ROWS: usize = 2048;

/// The last key written to each column that has a sequence.
pub type LastKeys = Vec<(ColumnId, Option<i64>)>;

pub struct TableRows<'r> {
    pub run: &'r RunContext<'r>,
    pub start: &'r TableStart,
    pub plan: &'r TablePlan,
    pub pass: Pass<'r>,
    pub generator: TableGenerator<'r>,
    pub parents: &'r mut [ParentColumns],
    pub totals: &'r mut Totals,
    pub watcher: &'r dyn Watcher,
    pub accepted: Accepted<'r>,
}

/// What is noted of the rows that are in the table to stay.
pub struct Accepted<'r> {
    /// Those that are this part's.
    pub own_rows: u64,
    pub last_keys: LastKeys,
    pub fits: Vec<Fit<'r>>,
    pub watched: Vec<(Option<u64>, Row)>,
}

impl<'r> Accepted<'r> {
    pub fn new(plan: &'r TablePlan) -> Self {
        let sequenced = plan.written_columns().into_iter().filter(|id| plan.table.columns[*id].sequence.is_some());
        let last_keys = sequenced.map(|id| (id, None)).collect();
        Self { own_rows: 0, last_keys, fits: Fit::all_of(plan), watched: Vec::new() }
    }
}

impl TableRows<'_> {
    /// Each of its rows must be accepted, or refused to the generator.
    pub fn next_batch(&mut self) -> Result<Option<Chunks>> {
        self.watcher.check_interruption()?;
        Ok(self.generator.next_batch(self.parents))
    }

    pub fn accept(&mut self, rows: &[Made]) {
        let (plan, accepted) = (self.plan, &mut self.accepted);
        self.generator.accept(rows);
        accepted.own_rows += rows.iter().filter(|made| self.generator.is_own(made)).count() as u64;
        let watched =
            rows.iter().take(if plan.requests.is_watched { MOST_WATCHED - accepted.watched.len() } else { 0 });
        accepted.watched.extend(watched.map(|made| (plan.requests.slot(made.position), made.row.to_row())));
        accepted.fits.iter_mut().for_each(|fit| rows.iter().for_each(|made| fit.add(&made.row)));
        self.totals.add(plan, rows, self.run.purpose, self.run.program.moments.now);
        if self.pass == Pass::Only {
            self.parents[plan.id].extend(rows, |made, column| made.row.cell(column));
        }
        for (column, last) in &mut accepted.last_keys {
            let keys = rows.iter().filter_map(|made| made.row.cell(*column).to_int());
            *last = plan.table.columns[*column].last_of(keys.chain(*last));
        }
    }

    /// Accepts every row without writing it. The rows take the keys that the real ones will have in `sink`.
    pub fn discard(&mut self, sink: &mut dyn Sink) -> Result<()> {
        loop {
            sink.reserve_keys(self.start, &mut self.generator)?;
            let Some(batch) = self.next_batch()? else { return Ok(()) };
            self.accept(&batch.rows());
        }
    }

    /// Accepts every row. The other threads make and encode the next batch while this one is being written.
    ///
    /// It stops early if the keys that were reserved run out.
    pub fn stream<T: Send>(
        &mut self,
        encode: impl Fn(&mut [RowRef]) -> Result<T> + Sync,
        mut write: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut ready = self.next_encoded(&encode)?;
        while let Some(packets) = ready {
            let mut next = Ok(None);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = self.next_encoded(&encode));
                write(packets)
            })?;
            ready = next?;
        }
        Ok(())
    }

    fn next_encoded<T: Send>(
        &mut self,
        encode: &(impl Fn(&mut [RowRef]) -> Result<T> + Sync),
    ) -> Result<Option<Vec<T>>> {
        if self.generator.lacks_keys() {
            return Ok(None);
        }
        let Some(batch) = self.next_batch()? else { return Ok(None) };
        let rows = batch.rows();
        let mut own: Vec<_> = rows.iter().filter(|made| self.generator.is_own(made)).map(|made| made.row).collect();
        self.watcher.advance(&self.plan.table.name.to_string(), own.len() as u64);
        let encoded = || own.par_chunks_mut(PACKET_ROWS).map(encode).collect::<Result<_>>();
        rayon::join(|| self.accept(&rows), encoded).1.map(Some)
    }
}
