//! A profile in the form that planning reads.

use std::collections::BTreeMap;

use super::{Line, Recipe};
use crate::core::value::Row;
use crate::items::Locales;
use crate::model::Chain;
use crate::schema::{ColumnId, Expr, ForeignKeyId, Schema};

#[derive(Default)]
pub struct CompiledProfile {
    /// The database's, with the profile's rules as CHECKs, its unique keys, and the hidden columns that they read.
    pub schema: Schema,
    pub locales: Locales,
    /// One for every table of the schema.
    pub tables: Vec<TableProfile>,
    pub before: Vec<Script>,
    pub after: Vec<Script>,
    pub goals: Vec<Goal>,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct TableProfile {
    pub columns: BTreeMap<ColumnId, ColumnProfile>,
    pub rows: Option<(u64, Line)>,
    pub per: Vec<Per>,

    pub machine: Option<Machine>,
    pub tree: Option<TreeShape>,
    /// The columns that each of the application's outputs depends on.
    pub outputs: Vec<Vec<ColumnId>>,
    pub borrowed: Vec<Borrowed>,
    pub summaries: Vec<Summary>,
    /// Copied rows come before fixed ones.
    pub given: Vec<Given>,
    /// The given rows are all that the table gets, unless it has a count of its own.
    pub is_copy: bool,
    pub before: Vec<Script>,
    pub after: Vec<Script>,
}

pub struct ColumnProfile {
    pub line: Line,
    pub recipe: Option<Recipe>,
    pub nulls: Option<f64>,
}

/// How many rows each parent under one foreign key gets.
pub struct Per {
    pub key: ForeignKeyId,
    pub least: u64,
    pub most: u64,
    pub line: Line,
}

/// An ancestor's column that a rule or an expression reads. The row gets an extra cell for it, which is never written.
pub struct Borrowed {
    pub column: ColumnId,
    pub path: Vec<ForeignKeyId>,
    pub theirs: ColumnId,
    pub line: Line,
}

/// An aggregate of the row's children, likewise in an extra cell.
pub struct Summary {
    pub column: ColumnId,
    /// From the children to the row.
    pub key: ForeignKeyId,
    pub fold: Fold,
    /// Over the child's row.
    pub expr: Expr,
    pub line: Line,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Count,
    Sum,
    Average,
    Least,
    Greatest,
    /// In the order in which the children are made, which is that of a walk.
    Last,
}

/// A row that must exist. Its unset cells are filled in.
pub struct Given {
    pub row: Row,
    pub line: Line,
    /// It is the source's, so only the database may find fault with it.
    pub is_copied: bool,
}

/// A query that must return rows.
pub struct Goal {
    pub sql: String,
    pub at_least: u64,
    pub line: Line,
}

/// The rows under each parent are one walk.
pub struct Machine {
    pub column: ColumnId,
    pub chain: Chain,
    /// None unless the profile names it.
    pub key: Option<ForeignKeyId>,
    pub time: Option<ColumnId>,
    pub line: Line,
}

pub struct TreeShape {
    pub key: ForeignKeyId,
    pub size: u32,
    pub height: u32,
    pub line: Line,
}

pub struct Script {
    pub sql: String,
    pub line: Line,
}

impl TableProfile {
    pub fn recipe(&self, column: ColumnId) -> Option<&Recipe> {
        self.columns.get(&column)?.recipe.as_ref()
    }
}

/// Both in microseconds since 1970.
#[derive(Debug, Clone, Copy)]
pub struct Moments {
    /// What made-up dates are relative to.
    pub now: i64,
    /// What a constraint that reads the clock will see.
    pub clock: i64,
}

/// In one table, in one run.
/// Positions are held in 32 bits.
pub const MOST_ROWS: u64 = 1_000_000_000;
