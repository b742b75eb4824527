//! Everything that talks to a database, and every difference between engines.

mod bulk;
mod dump;
mod key_ranges;
mod location;
mod mysql;
mod postgres;
mod reading;
mod references;
mod reservation;
mod sampler;
mod sqlite;
mod statements;
mod tokens;
mod user_sql;
mod views;
mod wire;

use std::time::Duration;

pub use bulk::{Encoder, Packet, SetAside};
pub use dump::Written;
pub use location::Location;
use location::Place;
/// A profile's expressions are worked out by seedbed itself, and mean the same on every engine.
pub use postgres::SYNTAX as PROFILE_SYNTAX;
pub use reading::{count, has_rows, last_key, read_columns, read_matching};
pub use reservation::{KeyRequest, KeyRun, attempt};
pub use sampler::Sampler;
use serde::{Deserialize, Serialize};
pub use views::view_definition;

use crate::error::{Error, Result};
use crate::schema::{Column, ColumnId, Schema, Table, TableId};
use crate::value::{Row, Value};

/// How long to wait for a lock that someone else holds.
const LOCK_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Postgres,
    MySql,
    Sqlite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Read, taking a missing file for an empty database.
    Foresee,
    Write,
    /// Write, making the file first if the database is one.
    Create,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The server is told to refuse any write, and to fail rather than hide rows.
    Source,
    Target,
}

/// What a writing transaction needs of other sessions' changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    /// It only adds rows, and should stand in no one's way.
    Append,
    /// It empties tables, or must tell its triggers' rows from those of other sessions.
    Repeatable,
}

/// What a run is about to do to the target, for checking privileges before any of it.
#[derive(Debug, Default)]
pub struct Intent {
    pub read: Vec<TableId>,
    pub filled: Vec<TableId>,
    pub emptied: Vec<TableId>,
}

/// Statements that create tables, and what they leave behind.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Definitions {
    /// Each with its table, unless several may need it.
    pub statements: Vec<(Option<TableId>, String)>,
    /// As (kind, name).
    pub omitted: Vec<(String, String)>,
}

/// One connection. It keeps no state outside a transaction, so that it works through a pooler.
pub trait Session {
    fn engine(&self) -> Engine;
    fn query(&mut self, sql: &str) -> Result<Vec<Row>>;

    fn execute(&mut self, sql: &str) -> Result<()> {
        self.query(sql).map(drop)
    }

    /// The names of a query's columns, if it has any rows, and no more than `limit` rows.
    fn records(&mut self, sql: &str, limit: usize) -> Result<(Vec<String>, Vec<Row>)>;

    /// Equal for two sessions on one database, however its URL is spelt.
    fn identity(&mut self) -> Result<Identity>;
    /// Microseconds since 1970.
    fn clock(&mut self) -> Result<i64>;
    fn read_schema(&mut self) -> Result<Schema>;

    /// Opens a snapshot, in which one query may take `timeout`.
    fn begin_reading(&mut self, side: Side, timeout: Duration) -> Result<()>;
    /// The SQL that reads a column, with long values cut to `limit` characters.
    fn term(&self, column: &Column, limit: Option<usize>) -> String;
    /// A repeatable query for about `share` of a table's rows.
    fn sample_query(&self, table: &Table, terms: &str, share: f64) -> String;
    /// Like [`Self::sample_query`], but it reads runs of rows and skips the rest. Also returns the share that it covers.
    fn scattered_query(&mut self, table: &Table, terms: &str, share: f64) -> Result<Option<(String, f64)>>;

    /// Whether an index finds the rows with given values of `columns`.
    fn is_indexed(&mut self, table: &Table, columns: &[ColumnId]) -> Result<bool>;

    fn decode(&self, column: &Column, raw: Value) -> Value {
        column.ty.store(&raw).unwrap_or(raw)
    }

    fn definitions(&mut self, schema: &Schema, tables: &[TableId]) -> Result<Definitions>;
    /// Whether a rollback undoes `CREATE TABLE`.
    fn has_transactional_ddl(&self) -> bool {
        true
    }
    fn create(&mut self, definitions: &Definitions) -> Result<()> {
        definitions.statements.iter().try_for_each(|(_, statement)| self.execute(statement))
    }

    /// The GRANT statements that the role still needs.
    fn missing_grants(&mut self, schema: &Schema, intent: &Intent) -> Result<Vec<String>>;
    fn begin_writing(&mut self, isolation: Isolation) -> Result<()>;

    /// Keeps other runs of seedbed out of the table until the commit. False if one is in it.
    fn try_lock(&mut self, _table: &Table) -> Result<bool> {
        Ok(true)
    }

    /// A count that rises with this transaction's rows, and with no other session's.
    fn count_own_rows(&mut self, table: &Table) -> Result<u64>;

    /// Keys that the column's counter will give to no one else, in order. There may be more than were asked for.
    fn reserve_keys(&mut self, request: &KeyRequest) -> Result<Vec<KeyRun>>;
    /// Lets the triggers of `tables` that were declared to wait for the commit do so, until [`Self::run_deferred`].
    fn defer_triggers(&mut self, _tables: &[&Table]) -> Result<()> {
        Ok(())
    }

    fn run_deferred(&mut self) -> Result<()> {
        Ok(())
    }

    /// `tables` come parents first, and no other table's rows refer to them.
    fn empty(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()>;
    /// Until [`Self::end_phase`], the rows of `tables` may refer to one another in any order.
    fn begin_phase(&mut self, schema: &Schema, tables: &[TableId], rows: u64) -> Result<()>;
    /// Writes `columns` of each row.
    fn insert(&mut self, table: &Table, columns: &[ColumnId], rows: &[&Row]) -> Result<()>;
    /// Makes rows ready for [`Self::send`], on any thread. None for a table that only [`Self::insert`] can write.
    fn encoder<'a>(&self, table: &'a Table, columns: &'a [ColumnId]) -> Option<Encoder<'a>>;

    fn send(&mut self, packets: Vec<Packet>) -> Result<()>;

    /// Takes away, until [`Self::end_phase`], those of an empty table's indexes and keys that are quicker to rebuild than to
    /// keep up, and that a rollback brings back. Only the `vacant` tables may be locked.
    fn set_aside(&mut self, schema: &Schema, table: TableId, vacant: &[TableId]) -> Result<SetAside>;

    /// Refreshes the planner's statistics, after the commit.
    fn analyze(&mut self, tables: &[&Table]) -> Result<()>;

    /// Rebuilds what was set aside, and verifies whatever check was suspended.
    fn end_phase(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()>;
    /// Forgets a phase that is being rolled back.
    fn abandon_phase(&mut self) -> Result<()>;
    /// Moves a column's counter past `last`, where the engine does not do so itself.
    fn advance_sequence(&mut self, _column: &Column, _last: i64) -> Result<()> {
        Ok(())
    }
    /// Rolls back, and removes what a rollback leaves of `created`.
    fn undo(self: Box<Self>, created: &[&Table]) -> Result<()>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Identity {
    Server(String),
    File(same_file::Handle),
}

pub fn connect(location: &Location, access: Access) -> Result<Box<dyn Session>> {
    let session: Result<Box<dyn Session>> = match (&location.place, location.engine) {
        (Place::Server(server), Engine::Postgres) => postgres::Postgres::connect(server).map(|own| Box::new(own) as _),
        (Place::Server(server), _) => mysql::MySql::connect(server).map(|session| Box::new(session) as _),
        (Place::File(file), _) if file.is_read_only && matches!(access, Access::Write | Access::Create) => {
            Err(Error::usage("its address asks for the file to be only read"))
        }
        (Place::File(file), _) => sqlite::Sqlite::open(file.path.clone(), access).map(|own| Box::new(own) as _),
    };
    session.map_err(|error| error.during(format_args!("cannot open {location}")))
}

/// A database with no tables, which stands in for the target of an export.
pub fn blank() -> Result<Box<dyn Session>> {
    Ok(Box::new(sqlite::Sqlite::open(Default::default(), Access::Foresee)?))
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
