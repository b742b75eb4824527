//! A program to batches of rows.
//!
//! A batch is made in parallel chunks, each cell from its own address, then checked in order against the unique keys.
//! Neither step depends on the number of threads.

mod calibration;
mod cells;
mod chunk;
mod context;
mod counter;
mod feedback;
mod fit;
mod independence;
mod invalid;
mod keys;
mod layout;
mod numbering;
mod operations;
mod overlaps;
mod parent_columns;
mod part;
mod row;
mod stated_values;
mod table;
mod totals;
mod unique;
mod value_tables;
mod values;

use std::sync::Arc;

pub use chunk::{Chunks, Made};
pub use counter::{Counter, ReservedKeys};
pub use fit::Fit;
pub use keys::{Existing, entry};
pub use layout::size_families;
pub use parent_columns::ParentColumns;
pub use part::Part;
pub use stated_values::StatedValues;
pub use table::{RowUpdate, TableGenerator};
pub use totals::Totals;
pub use values::shapes::rest as made_up_like;

use crate::plan::Program;
use crate::schema::TableId;

/// What all the tables of a run share.
#[derive(Clone)]
pub struct RunContext<'a> {
    pub program: &'a Program,
    pub seed: u64,
    pub purpose: Purpose,
    pub totals: Arc<Totals>,
    /// No shortcut is taken, because one has failed.
    pub is_careful: bool,
    pub part: Part,
    /// The tables that could not be filled with each row inside one tenant.
    pub crossing: Vec<TableId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Write,
    /// The rows are made only to be added up.
    Totals,
}

/// How a table takes part in a cycle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass<'a> {
    Only,
    /// Finds the keys, while these tables have no rows yet.
    Keys {
        ahead: &'a [TableId],
    },
    /// Makes the rows under the keys that were found, of which the first is at this place.
    Rows {
        first: usize,
    },
}

impl Pass<'_> {
    fn is_ahead(self, table: TableId) -> bool {
        matches!(self, Self::Keys { ahead } if ahead.contains(&table))
    }
}

/// Why a row could not be made.
#[derive(Debug, Clone)]
enum Shortfall {
    /// There is no room for more.
    Full(String),
    /// No way was found to meet a constraint.
    Unmet(String),
}
