//! One table's rows on their way to a sink, which takes them batch by batch or as a stream.

use rayon::prelude::*;

use super::database::ChangedFamilies;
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
    pub changed: ChangedFamilies,
    /// In a cycle, what children are to read from now on.
    pub recorded: Option<ParentColumns>,
    pub fits: Vec<Fit<'r>>,
    pub watched: Vec<(Option<u64>, Row)>,
}

impl<'r> Accepted<'r> {
    pub fn new(plan: &'r TablePlan, start: &TableStart) -> Self {
        let sequenced = plan.written_columns().into_iter().filter(|id| plan.table.columns[*id].sequence.is_some());
        let last_keys = sequenced.map(|id| (id, None)).collect();
        Self {
            own_rows: 0,
            last_keys,
            changed: ChangedFamilies::default(),
            recorded: start.old.clone(),
            fits: Fit::all_of(plan),
            watched: Vec::new(),
        }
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
        let slice = self.generator.part_rows();
        accepted.own_rows += rows.iter().filter(|made| slice.contains(&made.position)).count() as u64;
        let watched =
            rows.iter().take(if plan.requests.is_watched { MOST_WATCHED - accepted.watched.len() } else { 0 });
        accepted.watched.extend(watched.map(|made| (plan.requests.slot(made.position), made.row.to_row())));
        accepted.fits.iter_mut().for_each(|fit| rows.iter().for_each(|made| fit.add(&made.row)));
        self.totals.add(plan, rows, self.run.purpose, self.run.program.moments.now);
        for aggregate in plan.aggregates.iter().filter(|own| self.run.program.is_recounted(own)) {
            rows.iter().for_each(|made| accepted.changed.add(aggregate, &made.row));
        }
        let totals = plan.columns.iter().filter_map(|own| own.total.as_ref());
        for aggregate in totals.filter(|own| self.run.program.is_recounted(own)) {
            rows.iter().for_each(|made| accepted.changed.add_parent(aggregate, &made.row));
        }
        accepted.recorded.iter_mut().for_each(|own| own.extend(rows, |made, column| made.row.cell(column)));
        if self.pass == Pass::Only && !self.generator.has_known_keys() {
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
            batch.runs().for_each(|rows| self.accept(&rows));
        }
    }

    /// Accepts every row. While one batch is written, the other threads encode the next and make the one after.
    ///
    /// It stops early if the keys that were reserved run out.
    pub fn stream<T: Send>(
        &mut self,
        encode: impl Fn(&mut [RowRef]) -> Result<T> + Sync,
        mut write: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let slice = self.generator.part_rows();
        let encode = |batch: Chunks| {
            let mut own = Vec::new();
            batch.rows().filter(|made| slice.contains(&made.position)).for_each(|made| own.push(made.row));
            own.par_chunks_mut(PACKET_ROWS).map(&encode).collect()
        };
        let mut write = |packets: Vec<T>| if packets.is_empty() { Ok(()) } else { write(packets) };
        let (mut made, mut encoded) = (self.next_accepted(), Ok(Vec::new()));
        while let Some(batch) = std::mem::replace(&mut made, Ok(None))? {
            let packets = std::mem::replace(&mut encoded, Ok(Vec::new()))?;
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| encoded = encode(batch));
                scope.spawn(|_| made = self.next_accepted());
                write(packets)
            })?;
        }
        write(encoded?)
    }

    fn next_accepted(&mut self) -> Result<Option<Chunks>> {
        let batch = if self.generator.lacks_keys() { None } else { self.next_batch()? };
        let before = self.accepted.own_rows;
        batch.iter().flat_map(Chunks::runs).for_each(|rows| self.accept(&rows));
        self.watcher.advance(&self.plan.table.name.to_string(), self.accepted.own_rows - before);
        Ok(batch)
    }
}
