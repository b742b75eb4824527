//! Rows as a script for the engine's own client. Each table's script is one transaction.

use std::borrow::Cow;

use crate::core::batch::RowRef;
use crate::core::value::Value;
use crate::dialect::statements::{multi_row, tuple};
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

    /// As the engine's loader reads it from a file. MySQL's takes no offset, so its instants are in UTC.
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
            Self::Postgres => {
                let stage = |(place, (table, columns)): (usize, &Written)| {
                    let names = self.quote_columns(table, columns);
                    format!(
                        "CREATE TEMPORARY TABLE {} ON COMMIT DROP AS SELECT {names} FROM {} WITH NO DATA;\n",
                        staging(place),
                        self.quote_table(&table.name)
                    )
                };
                let stages: String = tables.iter().enumerate().filter(|_| is_cycle).map(stage).collect();
                format!(
                    "SET client_encoding = 'UTF8';\nSET standard_conforming_strings = on;\nBEGIN;\nSET LOCAL TimeZone = 'UTC';\nSET LOCAL statement_timeout = 0;\n{stages}"
                )
            }
            Self::MySql => format!(
                "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', foreign_key_checks = {};\nBEGIN;\n",
                u8::from(!is_cycle)
            ),
            Self::Sqlite => format!("{}BEGIN;\n", if is_cycle { "PRAGMA foreign_keys = OFF;\n" } else { "" }),
        }
    }

    /// `stage` is the table's place in a cycle that is loaded whole.
    pub fn script_rows(self, (table, columns): &Written, stage: Option<usize>, rows: &[RowRef]) -> String {
        let statements = match self {
            Self::MySql => mysql::load::inserts(table, columns, rows),
            _ if columns.is_empty() => {
                vec![format!("INSERT INTO {} DEFAULT VALUES", self.quote_table(&table.name)); rows.len()]
            }
            Self::Sqlite => sqlite::load::inserts(table, columns, rows),
            Self::Postgres => {
                let head = stage.map_or_else(
                    || self.insert_head(table, columns),
                    |place| format!("INSERT INTO {}", staging(place)),
                );
                let literal = |id: ColumnId, value: &Value| self.literal(&self.spelt(&table.columns[id], value));
                multi_row(&head, rows.iter().map(|row| tuple(row, columns, literal)))
            }
        };
        // The migrations that made the tables have also filled their own.
        let ended = |statement: String| match self {
            _ if !table.is_migration_table() || columns.is_empty() => statement + ";\n",
            Self::MySql => statement.replacen("INSERT", "INSERT IGNORE", 1) + ";\n",
            _ => statement + " ON CONFLICT DO NOTHING;\n",
        };
        statements.into_iter().map(ended).collect()
    }

    pub fn script_end(self, tables: &[Written], is_cycle: bool) -> String {
        let mut script = String::new();
        if is_cycle && self.loads_cycles_whole() {
            let insert = |(place, (table, columns)): (usize, &Written)| {
                format!("t{place} AS ({} TABLE {})", self.insert_head(table, columns), staging(place))
            };
            script +=
                &format!("WITH {} SELECT;\n", tables.iter().enumerate().map(insert).collect::<Vec<_>>().join(", "));
        }
        for (table, column) in
            tables.iter().flat_map(|(table, columns)| columns.iter().map(move |id| (table, &table.columns[*id])))
        {
            let Some(sequence) = column.sequence.as_ref().and_then(|sequence| sequence.name.as_ref()) else { continue };
            let (last, name) = (self.last_key(column), self.quote_table(&table.name));
            script += &match self {
                Self::Postgres => format!(
                    "SELECT setval({}, {last}) FROM {name} HAVING {last} {} (SELECT last_value FROM {sequence});\n",
                    self.string(sequence),
                    if column.counts_down() { "<=" } else { ">=" }
                ),
                // SETVAL takes only a literal.
                _ => format!(
                    "SET @step = (SELECT coalesce(concat({}, {last}, ')'), 'DO 0') FROM {name});\nEXECUTE IMMEDIATE @step;\n",
                    self.string(&format!("DO SETVAL({sequence}, "))
                ),
            };
        }
        script + if is_cycle && self == Self::MySql { "COMMIT;\nSET foreign_key_checks = 1;\n" } else { "COMMIT;\n" }
    }

    pub fn insert_head(self, table: &Table, columns: &[ColumnId]) -> String {
        format!(
            "INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE",
            self.quote_table(&table.name),
            self.quote_columns(table, columns)
        )
    }
}

pub fn staging(place: usize) -> String {
    format!("pg_temp.seedbed_cycle_{place}")
}
