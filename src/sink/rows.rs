//! One table's rows on their way to a sink, which takes them batch by batch or as a stream.

use rayon::prelude::*;

use super::TableStart;
use crate::core::error::Result;
use crate::core::progress::Watcher;
use crate::core::value::Row;
use crate::generate::{Fit, Generator, MOST_WATCHED, Made, ParentColumns, Pass, Totals};
use crate::plan::TablePlan;
use crate::schema::ColumnId;

const PACKET_ROWS: usize = 2048;

/// The last key written to each column that has a sequence.
pub type LastKeys = Vec<(ColumnId, Option<i64>)>;

pub struct TableRows<'r> {
    pub start: &'r TableStart,
    pub plan: &'r TablePlan<'r>,
    pub pass: Pass<'r>,
    pub generator: Generator<'r>,
    pub parents: &'r mut [ParentColumns],
    pub totals: &'r mut Totals,
    pub watcher: &'r dyn Watcher,
    pub accepted: Accepted<'r>,
    pub is_rehearsal: bool,
    pub now: i64,
}

/// What is noted of the rows that are in the table to stay.
pub struct Accepted<'r> {
    /// Those that are this part's.
    pub own_rows: u64,
    pub last_keys: LastKeys,
    pub fits: Vec<Fit<'r>>,
    pub watched: Option<Vec<(u64, Row)>>,
}

impl<'r> Accepted<'r> {
    pub fn new(plan: &'r TablePlan<'r>, is_watched: bool) -> Self {
        let sequenced = plan.written_columns().into_iter().filter(|id| plan.table.columns[*id].sequence.is_some());
        let last_keys = sequenced.map(|id| (id, None)).collect();
        Self { own_rows: 0, last_keys, fits: Fit::all_of(plan), watched: is_watched.then(Vec::new) }
    }
}

impl TableRows<'_> {
    /// Each of its rows must be accepted, or refused to the generator.
    pub fn next_batch(&mut self) -> Result<Option<Vec<Made>>> {
        self.watcher.check_interruption()?;
        Ok(self.generator.next_batch(self.parents))
    }

    pub fn accept(&mut self, made: &Made) {
        let accepted = &mut self.accepted;
        self.generator.accept(made);
        accepted.own_rows += u64::from(self.generator.is_own(made));
        if let Some(rows) = accepted.watched.as_mut().filter(|rows| rows.len() < MOST_WATCHED) {
            rows.push((made.position, made.row.clone()));
        }
        accepted.fits.iter_mut().for_each(|fit| fit.add(&made.row));
        if self.is_rehearsal {
            self.totals.add_learned(self.plan, &made.row);
        }
        self.totals.add_stated(self.plan, &made.row, self.now);
        if self.pass == Pass::Only {
            self.parents[self.start.id].push(|column| &made.row[column]);
        }
        for (column, last) in &mut accepted.last_keys {
            *last = self.plan.table.columns[*column].last_of(last.iter().copied().chain(made.row[*column].to_int()));
        }
    }

    /// Accepts every row. The other threads make and encode the next batch while this one is being written.
    ///
    /// It stops early if the keys that were reserved run out.
    pub fn stream<T: Send>(
        &mut self,
        encode: impl Fn(Vec<Row>) -> Result<T> + Sync,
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

    fn next_encoded<T: Send>(&mut self, encode: &(impl Fn(Vec<Row>) -> Result<T> + Sync)) -> Result<Option<Vec<T>>> {
        if self.generator.lacks_keys() {
            return Ok(None);
        }
        let Some(mut batch) = self.next_batch()? else { return Ok(None) };
        batch.iter().for_each(|made| self.accept(made));
        batch.retain(|made| self.generator.is_own(made));
        self.watcher.advance(&self.plan.table.name.to_string(), batch.len() as u64);
        let take = |rows: &mut [Made]| rows.iter_mut().map(|made| std::mem::take(&mut made.row)).collect();
        batch.par_chunks_mut(PACKET_ROWS).map(|rows| encode(take(rows))).collect::<Result<_>>().map(Some)
    }
}
