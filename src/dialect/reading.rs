//! The queries that read rows, and the values that their cells stand for.

use super::{Engine, mysql, postgres, sqlite};
use crate::core::value::Value;
use crate::schema::{Column, Table};

impl Engine {
    /// The SQL that reads a column, with long values cut to `limit` characters.
    pub fn term(self, column: &Column, limit: Option<usize>) -> String {
        match self {
            Self::Postgres => postgres::sample::term(column, limit),
            Self::MySql => mysql::sample::term(column, limit),
            Self::Sqlite => sqlite::sample::term(column, limit),
        }
    }

    pub fn decode(self, column: &Column, raw: Value) -> Value {
        match self {
            Self::Postgres => postgres::sample::decode(column, raw),
            Self::MySql => mysql::sample::decode(column, raw),
            Self::Sqlite => sqlite::sample::decode(column, raw),
        }
    }

    /// A repeatable query for about `share` of a table's rows.
    pub fn sample_query(self, table: &Table, terms: &str, share: f64) -> String {
        match self {
            Self::Postgres => postgres::sample::query(table, terms, "BERNOULLI", share),
            Self::MySql => mysql::sample::query(table, terms, share),
            Self::Sqlite => sqlite::sample::query(table, terms, share),
        }
    }

    /// A query for the first column of each index that covers every row.
    pub fn index_starts(self, table: &Table) -> String {
        match self {
            Self::Postgres => postgres::sample::index_starts(table),
            Self::MySql => mysql::sample::index_starts(table),
            Self::Sqlite => sqlite::sample::index_starts(table),
        }
    }

    /// A condition that leaves out what other sessions commit meanwhile. None where a writer does not see that anyway.
    pub fn is_written_here(self) -> Option<String> {
        (self == Self::Postgres).then(|| postgres::sample::IS_WRITTEN_HERE.into())
    }

    /// A query for the text of a view.
    pub fn view_definition(self, name: &str) -> String {
        let bare = self.string(name.rsplit('.').next().unwrap_or(name));
        match self {
            Self::Postgres => postgres::sample::view_definition(&self.string(name)),
            Self::MySql => mysql::sample::view_definition(&bare),
            Self::Sqlite => sqlite::sample::view_definition(&bare),
        }
    }
}
