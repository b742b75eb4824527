//! Addresses and connections. Only here is there a driver, or SQL that starts or ends a transaction.

#[cfg(test)]
mod agreement;
mod bulk;
pub mod caller;
mod key_ranges;
mod location;
mod mysql;
mod postgres;
mod reading;
mod references;
mod reservation;
mod sampler;
mod sqlite;
mod transaction;
mod wire;
mod writer;

use std::time::Duration;

pub use bulk::{Encoder, Packet, SetAside};
pub use location::Location;
use location::Place;
pub use reading::{
    count, count_roughly, has_rows, is_indexed, last_key, memory_of, read_columns, read_matching, view_definition,
    whole_primary_key,
};
pub use reservation::{KeyRequest, KeyRun};
pub use sampler::{RowSource, Sample, Sampler};
pub use transaction::Transaction;
pub use writer::{Isolation, Writer};

use crate::core::error::{Error, Result};
use crate::core::value::Row;
use crate::dialect::objects::Objects;
use crate::dialect::{Definitions, Engine};
use crate::schema::{Schema, Table, TableId};

/// How long to wait for a lock that someone else holds.
const LOCK_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Read, taking a missing file for an empty database.
    ReadOrEmpty,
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

/// What a run is about to do to the target, for checking privileges before any of it.
#[derive(Debug, Default)]
pub struct Intent {
    pub read: Vec<TableId>,
    pub filled: Vec<TableId>,
    pub emptied: Vec<TableId>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Identity {
    Server(String),
    File(same_file::Handle),
}

/// One connection. It keeps no state outside a transaction, so that it works through a pooler.
pub trait Reader: Send {
    fn engine(&self) -> Engine;
    /// Opens a snapshot, in which one query may take `timeout`.
    fn begin_reading(&mut self, side: Side, timeout: Duration) -> Result<()>;
    fn query(&mut self, sql: &str) -> Result<Vec<Row>>;

    fn execute(&mut self, sql: &str) -> Result<()> {
        self.query(sql).map(drop)
    }

    /// The names of a query's columns, if it has any rows, and no more than `limit` rows.
    fn records(&mut self, sql: &str, limit: usize) -> Result<(Vec<String>, Vec<Row>)>;
    /// A repeatable query that reads runs of rows, about `share` of them, and skips the rest. Also returns their share.
    fn scattered_query(&mut self, table: &Table, terms: &str, share: f64) -> Result<Option<(String, f64)>>;
    /// Equal for two connections to one database, however its address is spelt.
    fn identity(&mut self) -> Result<Identity>;
    /// Microseconds since 1970.
    fn clock(&mut self) -> Result<i64>;
}

/// What a database says about itself.
pub trait Catalog: Reader {
    fn read_schema(&mut self) -> Result<Schema>;
    fn definitions(&mut self, schema: &Schema, tables: &[TableId]) -> Result<Definitions>;
    fn objects(&mut self) -> Result<Objects>;
    /// The GRANT statements that the role still needs.
    fn missing_grants(&mut self, schema: &Schema, intent: &Intent) -> Result<Vec<String>>;
}

pub fn open_reader(location: &Location) -> Result<Box<dyn Catalog>> {
    Ok(open_writer(location, Access::Read)?)
}

pub fn open_writer(location: &Location, access: Access) -> Result<Box<dyn Writer>> {
    let session: Result<Box<dyn Writer>> = match (&location.place, location.engine) {
        (Place::Server(server), Engine::Postgres) => postgres::Postgres::connect(server).map(|own| Box::new(own) as _),
        (Place::Server(_), Engine::Sqlite) => Err(Error::usage("SQLite has no server")),
        (Place::Server(server), Engine::MySql) => mysql::MySql::connect(server).map(|session| Box::new(session) as _),
        (Place::File(file), _) if file.is_read_only && matches!(access, Access::Write | Access::Create) => {
            Err(Error::usage("its address asks for the file to be only read"))
        }
        (Place::File(file), _) => sqlite::Sqlite::open(file.path.clone(), access).map(|own| Box::new(own) as _),
    };
    session.map_err(|error| error.during(format_args!("cannot open {location}")))
}
