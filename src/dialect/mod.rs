//! Pure functions from a schema and values to each engine's SQL text and wire bytes. Nothing here has a connection.

pub mod bound;
pub mod dump;
pub mod mysql;
pub mod objects;
pub mod postgres;
mod reading;
pub mod sqlite;
pub mod statements;
pub mod tokens;
pub mod translate;
mod update;
pub mod user_sql;

pub use dump::Written;
/// A profile's expressions are worked out by seedbed itself, and mean the same on every engine.
pub use postgres::SYNTAX as PROFILE_SYNTAX;
use serde::{Deserialize, Serialize};

use crate::schema::{Schema, Syntax, TableId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Postgres,
    MySql,
    Sqlite,
}

/// Statements that create tables, and what they leave behind.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Definitions {
    /// Each with its table, unless several may need it.
    pub statements: Vec<(Option<TableId>, String)>,
    /// As (kind, name).
    pub omitted: Vec<(String, String)>,
}

impl Engine {
    pub fn syntax(self) -> &'static Syntax {
        match self {
            Self::Postgres => &postgres::SYNTAX,
            Self::MySql => &mysql::SYNTAX,
            Self::Sqlite => &sqlite::SYNTAX,
        }
    }

    /// Whether a rollback undoes `CREATE TABLE`.
    pub fn has_transactional_ddl(self) -> bool {
        self != Self::MySql
    }

    /// The locks that keep other sessions from reading. `bulk` are the tables whose indexes may be set aside.
    pub fn locks(self, schema: &Schema, emptied: &[TableId], bulk: &[TableId], vacant: &[TableId]) -> Vec<String> {
        let parents = bulk
            .iter()
            .flat_map(|id| &schema.tables[*id].foreign_keys)
            .filter(|key| !key.is_inferred && vacant.contains(&key.parent));
        let tables: std::collections::BTreeSet<_> =
            parents.map(|key| key.parent).chain(bulk.iter().chain(emptied).copied()).collect();
        match self {
            Self::Postgres => {
                tables.into_iter().map(|id| format!("ACCESS EXCLUSIVE on {}", schema.list([id]))).collect()
            }
            Self::MySql => Vec::new(),
            Self::Sqlite => vec!["EXCLUSIVE on the database file".into()],
        }
    }
}

impl std::fmt::Display for Engine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Self::Postgres => "PostgreSQL",
            Self::MySql => "MySQL",
            Self::Sqlite => "SQLite",
        })
    }
}
