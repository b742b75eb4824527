//! A profile in the form that planning reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use rust_decimal::Decimal;

use super::{Line, PlacedColumn, Recipe, RuleOrigin};
use crate::core::value::{Row, Value};
use crate::items::Locales;
use crate::model::Chain;
use crate::schema::{Check, ColumnId, Expr, ForeignKeyId, Schema, Tenancy};
use crate::solve::Fold;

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
    pub tenant: Option<TenantChoice>,
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub struct TenantChoice {
    pub tenancy: Tenancy,
    /// None for a guess, which gives way where a table cannot be filled otherwise.
    pub line: Option<Line>,
}

#[derive(Clone, Default)]
pub struct TableProfile {
    pub columns: BTreeMap<ColumnId, ColumnProfile>,
    pub rows: Option<(u64, Line)>,
    pub per: Vec<Per>,
    pub balance: Option<Balance>,
    /// A deferred trigger of it reads rows that are written later.
    pub has_waiting_trigger: bool,
    /// The columns that a child's trigger adds to.
    pub counters: Vec<ColumnId>,

    pub machine: Option<Machine>,
    pub tree: Option<TreeShape>,
    pub placed: Vec<PlacedColumn>,
    /// The columns that each of the application's outputs depends on.
    pub outputs: Vec<Vec<ColumnId>>,
    pub borrowed: Vec<Borrowed>,
    pub summaries: Vec<Summary>,
    /// What its triggers and functions seem to ask of a row. Rows are made to meet these where they can be.
    pub guides: Vec<Check>,
    /// What each column is tried with when rows are refused: its default, and the texts in the triggers and functions.
    pub candidates: BTreeMap<ColumnId, Vec<Value>>,
    /// Rows that must exist. Their unset cells are filled in.
    pub fixed: Vec<(Row, Line)>,
    pub before: Vec<Script>,
    pub after: Vec<Script>,
}

#[derive(Clone)]
pub struct ColumnProfile {
    pub line: Line,
    pub recipe: Option<Arc<Recipe>>,
    pub nulls: Option<f64>,
}

/// How many rows each parent under one foreign key gets.
#[derive(Clone)]
pub struct Per {
    pub key: ForeignKeyId,
    pub least: u64,
    pub most: u64,
    pub line: Line,
}

impl Per {
    /// As `most`.
    pub const UNLIMITED: u64 = u64::MAX;

    /// Otherwise it only keeps each row under its planned parent.
    pub fn is_binding(&self) -> bool {
        self.least > 0 || self.most < Self::UNLIMITED
    }

    /// Its range for so many parents, in words.
    pub fn range_for(&self, parents: u64) -> String {
        match (self.least.saturating_mul(parents), self.most) {
            (least, Self::UNLIMITED) => format!("at least {least}"),
            (least, most) => format!("{least} to {}", most.saturating_mul(parents)),
        }
    }
}

/// The rows under each parent add up to a constant, as a voucher's postings do to zero. The key also has a [`Per`].
#[derive(Clone)]
pub struct Balance {
    pub key: ForeignKeyId,
    /// What a row adds.
    pub amount: Expr,
    pub total: Decimal,
    /// The hidden column for what the layout wants the row to add. A CHECK or a guide holds `amount` to it.
    pub share: ColumnId,
    pub origin: RuleOrigin,
    pub line: Line,
}

/// An ancestor's column that a rule or an expression reads. The row gets an extra cell for it, which is never written.
#[derive(Clone)]
pub struct Borrowed {
    pub column: ColumnId,
    pub path: Vec<ForeignKeyId>,
    pub theirs: ColumnId,
    /// None where only a guide reads it.
    pub line: Option<Line>,
}

/// An aggregate of the row's children, likewise in an extra cell.
#[derive(Clone)]
pub struct Summary {
    pub column: ColumnId,
    /// From the children to the row.
    pub key: ForeignKeyId,
    pub fold: Fold,
    /// Over the child's row.
    pub expr: Expr,
    pub line: Line,
}

/// A query that must return rows.
#[derive(Clone)]
pub struct Goal {
    pub sql: String,
    pub at_least: u64,
    pub line: Line,
}

/// The rows under each parent are one walk.
#[derive(Clone)]
pub struct Machine {
    pub column: ColumnId,
    pub chain: Chain,
    /// None unless the profile names it.
    pub key: Option<ForeignKeyId>,
    pub time: Option<ColumnId>,
    pub line: Line,
}

#[derive(Clone)]
pub struct TreeShape {
    pub key: ForeignKeyId,
    pub size: u32,
    pub height: u32,
    pub line: Line,
}

#[derive(Clone)]
pub struct Script {
    pub sql: String,
    pub line: Line,
}

impl TableProfile {
    /// The columns at the end of the table that the database does not have.
    pub fn hidden_columns(&self) -> usize {
        self.borrowed.len() + self.summaries.len() + usize::from(self.balance.is_some())
    }

    pub fn is_placed(&self, column: ColumnId) -> bool {
        self.placed.iter().any(|own| own.column == column)
    }

    pub fn recipe(&self, column: ColumnId) -> Option<&Recipe> {
        self.columns.get(&column)?.recipe()
    }
}

impl ColumnProfile {
    pub fn recipe(&self) -> Option<&Recipe> {
        self.recipe.as_deref()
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

/// In one table, in one run. Positions are held in 32 bits.
pub const MOST_ROWS: u64 = 1_000_000_000;
