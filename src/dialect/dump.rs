//! Rows as a script for the engine's own client. Each table's script is one transaction.

use std::borrow::Cow;

use crate::core::batch::RowRef;
use crate::core::value::Value;

use crate::dialect::{Engine, mysql, postgres, sqlite};
use crate::schema::{Column, ColumnId, Sequence, Table};

/// A table and the columns that are written.
pub type Written<'a> = (&'a Table, Vec<ColumnId>);

impl Engine {
    /// Whether the tables of a cycle can only be loaded together, and so share one script.
    pub fn loads_cycles_whole(self) -> bool {
        self == Self::Postgres
    }

    /// As the engine's loader reads it from a file.
    pub fn boolean(self, flag: bool) -> &'static str {
        (if self == Self::Postgres { ["false", "true"] } else { ["0", "1"] })[usize::from(flag)]
    }

    /// MySQL's loader takes no offset, so its instants are in UTC.
    pub fn spells_offsets(self) -> bool {
        self == Self::Postgres
    }

    /// As the engine's loader reads it from a file.
    #[inline]
    pub fn spelt<'v>(self, column: &Column, value: &'v Value) -> Cow<'v, Value> {
        if self == Self::Postgres { postgres::text::spelt(column, value) } else { Cow::Borrowed(value) }
    }

    /// Whether a NULL in the column is an error, rather than a call for the next key or the time.
    pub fn refuses_null(self, table: &Table, id: ColumnId) -> bool {
        let column = &table.columns[id];
        let is_filled_in = match self {
            Self::Postgres => false,
            Self::MySql => column.sequence == Some(Sequence::BUILT_IN) || column.declared.starts_with("timestamp"),
            Self::Sqlite => table.primary_key().is_some_and(|key| key.contains(&id)),
        };
        !column.nullable && !is_filled_in
    }

    pub fn script_start(self, tables: &[Written], is_cycle: bool) -> String {
        match self {
            Self::Postgres => postgres::load::script_start(tables, is_cycle),
            Self::MySql => mysql::load::script_start(is_cycle),
            Self::Sqlite => sqlite::load::script_start(is_cycle),
        }
    }

    /// `stage` is the table's place in a cycle that is loaded whole.
    pub fn inserts(self, (table, columns): &Written, stage: Option<usize>, rows: &[RowRef]) -> Vec<String> {
        let statements = match self {
            Self::MySql => mysql::load::inserts(table, columns, rows),
            _ if columns.is_empty() => {
                vec![format!("INSERT INTO {} DEFAULT VALUES", self.quote_table(&table.name)); rows.len()]
            }
            Self::Sqlite => sqlite::load::inserts(table, columns, rows),
            Self::Postgres => postgres::load::inserts(table, columns, stage, rows),
        };
        // The migrations that made the tables have also filled their own.
        let ended = |statement: String| match self {
            _ if !table.is_migration_table() || columns.is_empty() => statement,
            Self::MySql => statement.replacen("INSERT", "INSERT IGNORE", 1),
            Self::Postgres | Self::Sqlite => statement + " ON CONFLICT DO NOTHING",
        };
        statements.into_iter().map(ended).collect()
    }

    pub fn script_rows(self, written: &Written, stage: Option<usize>, rows: &[RowRef]) -> String {
        self.inserts(written, stage, rows).into_iter().map(|statement| statement + ";\n").collect()
    }

    pub fn delete_all(self, table: &Table) -> String {
        format!("DELETE FROM {}", self.quote_table(&table.name))
    }

    /// Moves the column's own sequence on to `last`, and never back.
    pub fn advance_sequence(self, column: &Column, last: i64) -> Option<String> {
        let sequence = column.sequence.as_ref()?.name.as_deref()?;
        Some(match self {
            Self::Postgres => postgres::load::advance_sequence(column, sequence, last),
            _ => format!("DO SETVAL({sequence}, {last})"),
        })
    }

    pub fn script_end(self, tables: &[Written], is_cycle: bool) -> String {
        match self {
            Self::Postgres => postgres::load::script_end(tables, is_cycle),
            Self::MySql => mysql::load::script_end(tables, is_cycle),
            Self::Sqlite => "COMMIT;\n".into(),
        }
    }
}

/// The written columns that have a sequence of their own, each with its name.
pub(super) fn sequences<'a>(tables: &'a [Written]) -> impl Iterator<Item = (&'a Table, &'a Column, &'a str)> {
    let columns = tables.iter().flat_map(|(table, columns)| columns.iter().map(|id| (*table, &table.columns[*id])));
    columns.filter_map(|(table, column)| Some((table, column, column.sequence.as_ref()?.name.as_deref()?)))
}
