//! The one way to ask for a particular row. Fixed and kept rows, copied lookups, `cover` and goals all use it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::core::value::{Row, Value};
use crate::schema::{Check, ColumnId, ForeignKeyId, TableId};

/// Whatever it leaves open is made as in any other row.
#[derive(Clone, Default)]
pub struct RowRequest {
    /// Unset or missing where any value will do.
    pub cells: Row,
    /// Each by its slot in the parent table, to be taken if the constraints allow.
    pub parents: BTreeMap<ForeignKeyId, u64>,
    /// To be met besides the table's own.
    pub checks: Vec<Check>,
    pub need: Need,
}

/// What follows if the row cannot be made. The text says who asked for it.
#[derive(Clone, Default)]
pub enum Need {
    /// An ordinary row takes its place, and the one who asked is told why.
    #[default]
    Optional,
    /// The run fails.
    Required(Arc<str>),
    /// Likewise, but the row is a source's, so only the database may find fault with it.
    Verbatim(Arc<str>),
}

/// A table's new rows are its extra ones, followed by one for each slot of its layout.
#[derive(Clone, Default)]
pub struct TableRequests {
    /// The verbatim ones come first.
    pub extra: Arc<[RowRequest]>,
    /// The extra rows are all that the table gets, unless it has a count of its own.
    pub is_whole: bool,
    /// A request for one slot changes no other row, unless that depends on it.
    pub slots: BTreeMap<u64, RowRequest>,
    /// For a table with a history, the walks to take in turn.
    pub walks: Vec<Vec<usize>>,
    /// The rows that were made are handed back.
    pub is_watched: bool,
}

/// What became of the watched tables.
#[derive(Default)]
pub struct Watched {
    /// The first [`MOST_WATCHED`] new rows, each with its slot.
    pub rows: BTreeMap<TableId, Vec<(Option<u64>, Row)>>,
    /// The slots whose optional request was not met, each with the reason.
    pub unmet: BTreeMap<TableId, Vec<(u64, String)>>,
}

pub const MOST_WATCHED: usize = 200_000;

impl Watched {
    pub fn of(&self, id: TableId) -> &[(Option<u64>, Row)] {
        self.rows.get(&id).map_or(&[], |rows| rows)
    }
}

impl RowRequest {
    pub fn cell(&self, column: ColumnId) -> Option<&Value> {
        self.cells.get(column).filter(|value| !value.is_unset())
    }

    pub fn set(&mut self, column: ColumnId, value: Value) {
        self.cells.resize(self.cells.len().max(column + 1), Value::Unset);
        self.cells[column] = value;
    }

    pub fn is_verbatim(&self) -> bool {
        matches!(self.need, Need::Verbatim(_))
    }

    /// Who asked for it, if it must be met.
    pub fn origin(&self) -> Option<&str> {
        match &self.need {
            Need::Optional => None,
            Need::Required(origin) | Need::Verbatim(origin) => Some(origin),
        }
    }
}

impl TableRequests {
    pub fn is_empty(&self) -> bool {
        self.extra.is_empty() && self.slots.is_empty() && !self.is_watched
    }

    /// Each with its row's position among the table's new ones.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &RowRequest)> {
        let slots = self.slots.iter().map(|(slot, request)| (self.extra.len() as u64 + slot, request));
        (0..).zip(&*self.extra).chain(slots)
    }

    #[inline]
    pub fn at(&self, position: u64) -> Option<&RowRequest> {
        self.extra.get(position as usize).or_else(|| self.slots.get(&self.slot(position)?))
    }

    /// None for an extra row.
    pub fn slot(&self, position: u64) -> Option<u64> {
        position.checked_sub(self.extra.len() as u64)
    }
}
