//! One engine-neutral description of a database: tables, types, keys, and constraints as expression trees.

mod builder;
mod convert;
mod exclusion;
mod expr;
pub mod graph;
mod grid;
pub mod infer;
pub mod memberships;
pub mod names;
mod parse;
mod pattern;
pub mod role;
mod tenancy;
mod types;

use std::fmt;
use std::sync::Arc;

pub use builder::SchemaBuilder;
pub use exclusion::{Exclusion, Period};
pub use expr::{Comparison, Expr, Function};
pub use grid::{Grid, Unit};
pub use parse::{Scope, Syntax};
pub use pattern::Pattern;
use serde::{Deserialize, Serialize};
pub use tenancy::{Tenancy, TenantKeys};
pub use types::{Notation, TextType, Type};
use wildmatch::WildMatch;

use crate::core::value::Value;

/// A table's place in [`Schema::tables`].
pub type TableId = usize;
/// A column's place in [`Table::columns`], and in a row.
pub type ColumnId = usize;

/// It holds in every schema that is derived from the one that gave it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ForeignKeyId {
    pub table: TableId,
    /// Its place in [`Table::foreign_keys`].
    pub index: usize,
}

/// Its tables cannot be changed. Inferred references and a profile's rules give another schema, with the same ids.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "SchemaBuilder")]
pub struct Schema {
    pub tables: Arc<[Table]>,
    /// Views and the like, as (kind, name).
    pub left_alone: Vec<(String, String)>,
    /// The schemas that the database's address names, if any.
    #[serde(skip)]
    pub confined_to: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
    /// The schema is the one that users leave out, such as `public`.
    pub in_default_schema: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    pub keys: Vec<UniqueKey>,
    pub foreign_keys: Vec<ForeignKey>,
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclusions: Vec<Exclusion>,
    /// Triggers or rules may refuse, rewrite or add rows.
    pub has_triggers: bool,
    /// Its INSERT triggers in the order of firing, and the functions that its CHECKs call. A model file has none.
    #[serde(skip)]
    pub routines: Vec<Routine>,
    /// Why no row can be written.
    pub closed: Option<String>,
    /// A table of an extension, of another database, or of a schema that the address leaves out, known only because a key refers to it.
    pub is_foreign: bool,
    /// A source's rows show it to be a lookup, whatever its name.
    #[serde(skip)]
    pub is_lookup: bool,
    pub storage: Storage,
}

/// The source of a trigger or a function.
#[derive(Debug, Clone)]
pub struct Routine {
    pub name: String,
    pub kind: RoutineKind,
    pub body: String,
}

#[derive(Debug, Clone)]
pub enum RoutineKind {
    Trigger { when: Option<String>, firing: Firing },
    Function { parameters: Vec<String> },
}

/// Which other new rows a trigger sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Firing {
    /// Those before its own.
    WithRow,
    AfterStatement,
    Deferrable,
}

/// What an engine must remember to read and write a table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Storage {
    /// A rollback does not undo writes to it.
    pub lacks_transactions: bool,
    pub has_row_security: bool,
    /// Reading it also returns the rows of tables that inherit from it.
    pub has_heirs: bool,
    /// A column takes values of any type.
    pub is_loosely_typed: bool,
    /// A duplicate would be dropped, or would replace a row, without an error.
    pub hides_conflicts: bool,
    /// The condition of each partition, where it can be evaluated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<Expr>,
    /// The catalogue's guess at the row count.
    #[serde(skip)]
    pub estimated_rows: u64,
    /// A condition in SQL, which hides the other rows from whatever reads the table.
    #[serde(skip)]
    pub filter: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    /// The type as the engine spells it.
    pub declared: String,
    pub nullable: bool,
    pub has_default: bool,
    /// As the engine prints it. A model file has none.
    #[serde(skip)]
    pub default: Option<String>,
    /// Its times are instants, which a session reads in its own time zone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_zoned: bool,
    pub sequence: Option<Sequence>,
    /// The formula of a column that the database computes.
    pub generated: Option<Expr>,
    pub comment: Option<String>,
    #[serde(skip)]
    pub marks: Marks,
}

/// What a profile says of a column before anything is learned.
#[derive(Debug, Clone, Copy, Default)]
pub struct Marks {
    /// Any of its values may be kept.
    pub is_public: bool,
    pub is_personal: bool,
    /// No reference is to be guessed for it.
    pub never_refers: bool,
}

/// The counter behind a serial, identity or auto-increment column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    /// Quoted, for a sequence that is an object of its own.
    pub name: Option<String>,
    pub start: i64,
    pub step: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct UniqueKey {
    pub name: String,
    pub parts: Vec<Expr>,
    /// A partial index's predicate.
    pub filter: Option<Expr>,
    pub nulls_distinct: bool,
    pub is_primary: bool,
    /// It is the profile's, and not the database's.
    #[serde(skip)]
    pub is_stated: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ForeignKey {
    /// Given when the schema is built.
    #[serde(skip)]
    pub id: ForeignKeyId,
    pub name: String,
    pub columns: Vec<ColumnId>,
    pub parent: TableId,
    pub parent_columns: Vec<ColumnId>,
    /// Guessed from names; the database does not enforce it.
    pub is_inferred: bool,
    /// It is the profile's, and not the database's.
    #[serde(skip)]
    pub is_stated: bool,
    /// For one of a column's several possible parents: the column that says which, and what it says.
    pub tag: Option<(ColumnId, String)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    /// The constraint as the engine prints it.
    pub text: String,
    pub expr: Expr,
    /// It is the profile's, and not the database's.
    #[serde(skip)]
    pub is_stated: bool,
}

impl fmt::Display for TableName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.schema {
            Some(schema) if !self.in_default_schema => write!(out, "{schema}.{}", self.name),
            _ => out.write_str(&self.name),
        }
    }
}

impl TableName {
    pub fn bare(name: impl Into<String>) -> Self {
        Self { schema: None, name: name.into(), in_default_schema: true }
    }
}

impl Schema {
    pub fn key(&self, id: ForeignKeyId) -> &ForeignKey {
        &self.tables[id.table].foreign_keys[id.index]
    }

    pub fn find(&self, name: &TableName) -> Option<TableId> {
        self.tables.iter().position(|table| table.name == *name)
    }

    /// The tables that a name or a glob stands for. A looser reading is tried only when a stricter one finds nothing.
    pub fn matching(&self, pattern: &str) -> Vec<TableId> {
        let (exact, glob) = (WildMatch::new(pattern), WildMatch::new_case_insensitive(pattern));
        let matching = |glob: &WildMatch, is_bare: bool| {
            let is_match = |name: &TableName| {
                let schema = name.schema.as_ref().filter(|_| pattern.contains('.'));
                glob.matches(&if is_bare { name.name.clone() } else { name.to_string() })
                    || schema.is_some_and(|schema| glob.matches(&format!("{schema}.{}", name.name)))
            };
            (0..self.tables.len())
                .filter(|id| !self.tables[*id].is_foreign && is_match(&self.tables[*id].name))
                .collect::<Vec<_>>()
        };
        let readings = [(&exact, false), (&glob, false), (&glob, true)]
            .into_iter()
            .map(|(glob, is_bare)| (matching(glob, is_bare), is_bare));
        let mut usable = readings
            .filter(|(found, is_bare)| !found.is_empty() && (!is_bare || found.len() == 1 || pattern.contains('*')));
        usable.next().map(|(found, _)| found).unwrap_or_default()
    }

    /// The foreign keys that point at `parent`, each with its own table.
    pub fn referrers(&self, parent: TableId) -> impl Iterator<Item = (TableId, &ForeignKey)> {
        let keys =
            self.tables.iter().enumerate().flat_map(|(id, table)| table.foreign_keys.iter().map(move |key| (id, key)));
        keys.filter(move |(_, key)| key.parent == parent)
    }

    /// The tables' names as a list for a message.
    pub fn list(&self, tables: impl IntoIterator<Item = TableId>) -> String {
        tables.into_iter().map(|id| self.tables[id].name.to_string()).collect::<Vec<_>>().join(", ")
    }
}

impl Table {
    pub fn named(name: TableName) -> Self {
        Self { name, ..Self::default() }
    }

    /// Prefers the exact spelling, since PostgreSQL allows names that differ only in case.
    pub fn column(&self, name: &str) -> Option<ColumnId> {
        let exact = self.columns.iter().position(|column| column.name == name);
        exact.or_else(|| self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)))
    }

    pub fn column_names(&self, columns: &[ColumnId]) -> Vec<String> {
        columns.iter().map(|column| self.columns[*column].name.clone()).collect()
    }

    pub fn primary_key(&self) -> Option<Vec<ColumnId>> {
        self.keys.iter().find(|key| key.is_primary)?.plain_columns()
    }

    /// Whether no two rows can share their values in `columns`.
    pub fn is_unique(&self, columns: &[ColumnId]) -> bool {
        let whole_keys = self.keys.iter().filter(|key| key.filter.is_none());
        whole_keys.filter_map(UniqueKey::plain_columns).any(|key| key.iter().all(|part| columns.contains(part)))
    }

    pub fn is_linked(&self, column: ColumnId) -> bool {
        self.foreign_keys.iter().any(|key| key.written().any(|written| written == column))
    }

    /// Whether every row needs a parent; one NULL column is enough to do without.
    pub fn requires(&self, key: &ForeignKey) -> bool {
        !key.is_inferred && self.is_not_null(key)
    }

    pub fn is_not_null(&self, key: &ForeignKey) -> bool {
        key.columns.iter().all(|column| !self.columns[*column].nullable)
    }
}

impl Column {
    pub fn new(name: impl Into<String>, ty: Type, declared: impl Into<String>) -> Self {
        let (name, declared) = (name.into(), declared.into());
        Self {
            name,
            ty,
            declared,
            nullable: true,
            has_default: false,
            default: None,
            is_zoned: false,
            sequence: None,
            generated: None,
            comment: None,
            marks: Marks::default(),
        }
    }

    pub fn counts_down(&self) -> bool {
        self.sequence.as_ref().is_some_and(|sequence| sequence.step < 0)
    }

    /// The key that its counter reaches last.
    pub fn last_of(&self, keys: impl IntoIterator<Item = i64>) -> Option<i64> {
        if self.counts_down() { keys.into_iter().min() } else { keys.into_iter().max() }
    }
}

impl ForeignKey {
    /// Whether the row's type column, if the key has one, names this key's parent.
    pub fn applies_to(&self, row: &[Value]) -> bool {
        self.applies_where(|tag| row[tag].clone())
    }

    pub fn applies_where(&self, cell: impl Fn(ColumnId) -> Value) -> bool {
        self.tag.as_ref().is_none_or(|(tag, label)| {
            let own = cell(*tag);
            own.as_str().map_or_else(|| own.to_string() == *label, |own| own == label)
        })
    }

    /// From one column to another, and not enforced.
    pub fn inferred(table: &Table, column: ColumnId, parent: TableId, parent_column: ColumnId) -> Self {
        let (name, columns, parent_columns) = (table.columns[column].name.clone(), vec![column], vec![parent_column]);
        Self { name, columns, parent, parent_columns, is_inferred: true, ..Self::default() }
    }

    /// The columns that choosing a parent fills.
    pub fn written(&self) -> impl Iterator<Item = ColumnId> {
        self.columns.iter().copied().chain(self.tag.as_ref().map(|(column, _)| *column))
    }
}

impl Sequence {
    pub const BUILT_IN: Self = Self { name: None, start: 1, step: 1 };
}

impl Check {
    pub fn new(name: impl Into<String>, text: impl Into<String>, expr: Expr) -> Self {
        Self { name: name.into(), text: text.into(), expr, is_stated: false }
    }
}

impl UniqueKey {
    pub fn new(name: impl Into<String>, parts: Vec<Expr>, is_primary: bool) -> Self {
        Self { name: name.into(), parts, filter: None, nulls_distinct: true, is_primary, is_stated: false }
    }

    /// The columns, if every part is one whole column.
    pub fn plain_columns(&self) -> Option<Vec<ColumnId>> {
        self.parts.iter().map(Expr::as_column).collect()
    }

    /// Every column that the key reads, its predicate's too.
    pub fn columns(&self) -> Vec<ColumnId> {
        Expr::columns_of(self.parts.iter().chain(&self.filter))
    }
}
