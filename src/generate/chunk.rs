//! The rows that one thread makes together.

use std::ops::Range;

use super::Shortfall;
use super::feedback::Tactic;
use crate::core::batch::{Batch, RowRef};
use crate::core::random::Stream;

const MOST_COMPARED: usize = 24;

pub(super) struct Chunk {
    pub batch: Batch,
    /// The first row's position among the table's new ones.
    pub first: u64,
    /// How often its rows have been started before.
    pub attempt: u64,
    pub states: Vec<RowState>,
}

/// What the operations pass on about one row, besides its cells.
pub(super) struct RowState {
    pub stream: Stream,
    pub tactic: Tactic,
    /// Chooses among the keys that share a type column.
    pub turn: u64,
    /// Its place under the parent that was chosen last, if the layout gave that one.
    pub number: Option<u32>,
    /// The link for which no parent agrees with the row.
    pub orphaned: Option<u16>,
    pub shortfall: Option<Box<Shortfall>>,
}

/// One batch, in order.
pub struct Chunks(pub(super) Vec<Chunk>);

/// A row that passed every constraint that can be evaluated.
#[derive(Clone, Copy)]
pub struct Made<'a> {
    /// In a row that is not this part's to write, only the cells that other rows depend on are right.
    pub row: RowRef<'a>,
    pub position: u64,
    pub(super) tactic: Tactic,
}

impl Chunks {
    pub fn rows(&self) -> impl Iterator<Item = Made<'_>> {
        self.0.iter().flat_map(Chunk::rows)
    }

    /// A few at a time, which stay in the processor's cache.
    pub fn runs(&self) -> impl Iterator<Item = Vec<Made<'_>>> {
        self.0.iter().map(|chunk| chunk.rows().collect())
    }
}

impl Chunk {
    /// A quick test of a few rows, which says no wherever it is in doubt.
    pub fn is_plainly_unique(&self, keys: &[Vec<usize>], rows: Range<usize>) -> bool {
        let differs = |key: &Vec<usize>, left: usize, right: usize| {
            key.iter()
                .rev()
                .filter_map(|id| self.batch.column(*id).codes())
                .any(|codes| codes.get(left) != codes.get(right))
        };
        let is_new = |row: usize| keys.iter().all(|key| (rows.start..row).all(|earlier| differs(key, earlier, row)));
        rows.len() <= MOST_COMPARED && rows.clone().all(|row| self.states[row].shortfall.is_none() && is_new(row))
    }

    fn rows(&self) -> impl Iterator<Item = Made<'_>> {
        let made = self.states.iter().zip(self.first..).enumerate().filter(|(_, (state, _))| state.shortfall.is_none());
        made.map(|(index, (state, position))| Made { row: self.batch.row(index), position, tactic: state.tactic })
    }
}
