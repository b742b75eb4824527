//! The rows that one thread makes together.

use super::Shortfall;
use super::feedback::Tactic;
use crate::core::batch::{Batch, RowRef};
use crate::core::random::Stream;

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
    pub number: Option<u64>,
    /// The link for which no parent agrees with the row.
    pub orphaned: Option<usize>,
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
    pub fn rows(&self) -> Vec<Made<'_>> {
        let mut rows = Vec::with_capacity(self.0.iter().map(|chunk| chunk.states.len()).sum());
        for Chunk { batch, first, states, .. } in &self.0 {
            let made = states.iter().enumerate().filter(|(_, state)| state.shortfall.is_none());
            rows.extend(made.map(|(index, state)| Made {
                row: batch.row(index),
                position: first + index as u64,
                tactic: state.tactic,
            }));
        }
        rows
    }
}
