//! What a test design or a goal asks of single rows. The other rows, and the other cells, stay as they would have been.

use std::collections::BTreeMap;

use crate::core::value::{Row, Value};
use crate::schema::{Check, ColumnId, TableId};

/// The rows of every table that has an entry are also handed back, up to [`MOST_WATCHED`].
pub type Steering = BTreeMap<TableId, TableOverrides>;
/// Each table's new rows, with their positions.
pub type Watched = BTreeMap<TableId, Vec<(u64, Row)>>;

pub const MOST_WATCHED: usize = 200_000;

#[derive(Default)]
pub struct TableOverrides {
    /// By position. A row that cannot be made so is replaced by an ordinary one.
    pub pins: BTreeMap<u64, Pin>,
    /// For a table with a history, the walks to take in turn.
    pub walks: Vec<Vec<usize>>,
}

#[derive(Default, Clone)]
pub struct Pin {
    pub cells: BTreeMap<ColumnId, Value>,
    /// To be met besides the table's own.
    pub checks: Vec<Check>,
    /// For a link, the position of the parent to take if the constraints allow.
    pub parents: BTreeMap<usize, u64>,
}
