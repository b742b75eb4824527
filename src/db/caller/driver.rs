//! Running a factory's statements on a Rust caller's sqlx connection.

use sqlx::{AssertSqlSafe, Executor, Row};

use crate::dialect::bound::{CELLS, Parameter, Statement};

/// An sqlx connection to PostgreSQL, MySQL or SQLite. For a transaction, pass `&mut *transaction`.
pub trait Connection: Send {
    /// The driver's row.
    type Row: Send;

    /// Each row with its [`CELLS`], or the driver's message.
    #[doc(hidden)]
    fn fetch(&mut self, statement: &Statement)
    -> impl Future<Output = Result<Vec<(Self::Row, String)>, String>> + Send;
}

macro_rules! connection {
    ($connection:ty, $row:ty) => {
        impl Connection for $connection {
            type Row = $row;

            async fn fetch(&mut self, statement: &Statement) -> Result<Vec<($row, String)>, String> {
                let sql = AssertSqlSafe(statement.sql.clone());
                // MySQL cannot prepare every statement, and one without parameters need not be.
                let rows = if statement.params.is_empty() {
                    self.fetch_all(sqlx::raw_sql(sql)).await
                } else {
                    let query = statement.params.iter().fold(sqlx::query(sql), |query, parameter| match parameter {
                        Parameter::Text(text) => query.bind(text.clone()),
                        Parameter::Bytes { hex } => query.bind(hex::decode(hex).unwrap_or_default()),
                    });
                    self.fetch_all(query).await
                };
                let with_cells = |row: $row| row.try_get_unchecked(CELLS).map(|cells| (row, cells));
                rows.and_then(|rows| rows.into_iter().map(with_cells).collect()).map_err(|error| error.to_string())
            }
        }
    };
}

connection!(sqlx::PgConnection, sqlx::postgres::PgRow);
connection!(sqlx::MySqlConnection, sqlx::mysql::MySqlRow);
connection!(sqlx::SqliteConnection, sqlx::sqlite::SqliteRow);
