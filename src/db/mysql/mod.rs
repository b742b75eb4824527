//! MySQL and MariaDB.

pub(super) mod address;
mod catalog;
mod constraints;
mod ddl;
mod load;
mod objects;
mod sequences;
mod staging;

use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::error::DatabaseError;
use sqlx::mysql::{MySqlConnection, MySqlDatabaseError, MySqlRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Row as _};

use crate::core::batch::RowRef;
use crate::core::error::{Error, Result};
use crate::core::value::{Row, Value};
use crate::db::location::server::Server;
use crate::db::reading::{Cells, first_row};
use crate::db::references::OrphanCensus;
use crate::db::wire::{Cause, Wire};
use crate::db::{
    Catalog, Encoder, Identity, Intent, Isolation, KeyRequest, KeyRun, LOCK_WAIT, Packet, Reader, SetAside, Side,
    Writer,
};
use crate::dialect::mysql::ENGINE;
use crate::dialect::mysql::load::inserts;
use crate::dialect::objects::{Object, Objects};
use crate::dialect::{Definitions, Engine};
use crate::schema::{Column, ColumnId, Schema, Table, TableId};

/// A server's own limits are meant for people at a prompt, and for an application's short transactions.
const WITHOUT_LIMITS: &str = "sql_safe_updates = 0, sql_select_limit = 18446744073709551615, sql_big_selects = 1, \
    wait_timeout = 2147483, net_read_timeout = 3600, net_write_timeout = 3600, autocommit = 1, completion_type = 0";

/// Strict, so that nothing is cut short in silence; otherwise plain, so that literals and printed DDL are predictable.
const MODE: &str = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION";

pub struct MySql {
    // Dropped before the runtime that drives it.
    connection: MySqlConnection,
    wire: Wire,
    is_mariadb: bool,
    /// Taken while foreign keys are suspended, for a cycle or for speed.
    census: Option<OrphanCensus>,
    staging: Option<staging::Staging>,
    /// The rows of the phase.
    phase_rows: u64,
    /// Their pages stay until the commit, so InnoDB does not take them for empty.
    emptied: Vec<TableId>,
    /// Quoted. A rollback does not remove them.
    created_sequences: Vec<String>,
    /// Each as its kind and its quoted name.
    created_objects: Vec<(String, String)>,
}

impl MySql {
    pub fn connect(server: &Server) -> Result<Self> {
        let wire = Wire::new(classify)?;
        let connection = wire.connect(async { address::options(server).connect().await })?;
        let mut session = Self {
            connection,
            wire,
            is_mariadb: false,
            census: None,
            staging: None,
            phase_rows: 0,
            emptied: Vec::new(),
            created_sequences: Vec::new(),
            created_objects: Vec::new(),
        };
        session.execute(&format!(
            "SET sql_mode = '{MODE}', sql_quote_show_create = 1,
                 lock_wait_timeout = {0}, innodb_lock_wait_timeout = {0}, {WITHOUT_LIMITS}",
            LOCK_WAIT.as_secs()
        ))?;
        let server = first_row(&mut session, "SELECT VERSION() LIKE '%MariaDB%', DATABASE() IS NULL")?;
        if server.flag(1) {
            return Err(Error::usage("the URL names no database. Add one, as in mysql://user@host/shop"));
        }
        if server.flag(0) {
            session.execute(
                "SET idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0",
            )?;
        }
        Ok(Self { is_mariadb: server.flag(0), ..session })
    }

    fn limit_statements(&mut self, timeout: Duration) -> Result<()> {
        let seconds = timeout.as_secs_f64().min(1e6);
        let limit = if self.is_mariadb {
            format!("max_statement_time = {seconds}")
        } else {
            format!("max_execution_time = {:.0}", seconds * 1e3)
        };
        self.execute(&format!("SET {limit}"))
    }
}

fn classify(error: &dyn DatabaseError) -> Cause {
    let number = error.try_downcast_ref::<MySqlDatabaseError>().map_or(0, MySqlDatabaseError::number);
    match (number, error.code().unwrap_or_default().get(..2)) {
        (1205, _) => Cause::Lock,
        (1969 | 3024, _) => Cause::Timeout,
        (1114 | 1290 | 1317 | 1927, _) | (_, Some("08" | "25" | "28" | "40" | "70")) => Cause::Fatal,
        // Truncation, a bad string, no partition, a trigger's SIGNAL, and MySQL's CHECK.
        (1265 | 1366 | 1526 | 1644 | 3819, _) | (_, Some("21" | "22" | "23" | "45")) => Cause::Row,
        _ => Cause::Table,
    }
}

fn cells(row: MySqlRow) -> sqlx::Result<Row> {
    let value = |bytes: &[u8]| str::from_utf8(bytes).map_or_else(|_| Value::Bytes(bytes.to_vec()), Value::text);
    (0..row.len())
        .map(|index| Ok(row.try_get_unchecked::<Option<&[u8]>, _>(index)?.map_or(Value::Null, value)))
        .collect()
}

impl Reader for MySql {
    fn engine(&self) -> Engine {
        ENGINE
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Row>> {
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch(&mut self.connection);
        self.wire.run(rows.and_then(|row| std::future::ready(cells(row))).try_collect())
    }

    fn records(&mut self, sql: &str, limit: usize) -> Result<(Vec<String>, Vec<Row>)> {
        self.wire.records(sqlx::raw_sql(AssertSqlSafe(sql)).fetch(&mut self.connection), limit, cells)
    }

    fn identity(&mut self) -> Result<Identity> {
        let database = "IF(@@lower_case_table_names, LOWER(DATABASE()), DATABASE())";
        Ok(Identity::Server(
            first_row(self, &format!("SELECT CONCAT_WS('/', @@hostname, @@port, @@datadir, {database})"))?.text(0),
        ))
    }

    fn clock(&mut self) -> Result<i64> {
        Ok(first_row(self, "SELECT UNIX_TIMESTAMP() * 1000000")?.int(0))
    }

    fn begin_reading(&mut self, side: Side, timeout: Duration) -> Result<()> {
        self.limit_statements(timeout)?;
        // A read-only transaction could not prepare the statements that test a target's privileges.
        let mode = if side == Side::Source { "READ ONLY," } else { "" };
        self.execute(&format!(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION {mode} WITH CONSISTENT SNAPSHOT"
        ))
    }

    fn scattered_query(&mut self, table: &Table, terms: &str, share: f64) -> Result<Option<(String, f64)>> {
        super::key_ranges::by_primary_key(self, table, terms, share)
    }
}

impl Catalog for MySql {
    fn read_schema(&mut self) -> Result<Schema> {
        let is_mariadb = self.is_mariadb;
        catalog::read(self, is_mariadb)
    }

    fn definitions(&mut self, schema: &Schema, tables: &[TableId]) -> Result<Definitions> {
        ddl::definitions(self, schema, tables)
    }

    fn objects(&mut self) -> Result<Objects> {
        objects::read(self)
    }

    fn missing_grants(&mut self, schema: &Schema, intent: &Intent) -> Result<Vec<String>> {
        load::missing_grants(self, schema, intent)
    }
}

impl Writer for MySql {
    fn create(&mut self, definitions: &Definitions) -> Result<()> {
        let old = sequences::all(self)?;
        let outcome = ddl::create(self, definitions);
        self.created_sequences = sequences::all(self)?.into_iter().filter(|name| !old.contains(name)).collect();
        outcome.and_then(|()| self.execute("START TRANSACTION READ WRITE"))
    }

    fn begin_writing(&mut self, isolation: Isolation) -> Result<()> {
        self.limit_statements(Duration::ZERO)?;
        // READ COMMITTED locks no gap that another session would insert into, but a log of statements cannot have it.
        let is_lenient = isolation == Isolation::Append
            && !first_row(self, "SELECT @@log_bin AND @@binlog_format = 'STATEMENT'")?.flag(0);
        let level = if is_lenient { "READ COMMITTED" } else { "REPEATABLE READ" };
        self.execute(&format!("SET SESSION TRANSACTION ISOLATION LEVEL {level}; START TRANSACTION READ WRITE"))
    }

    /// The lock ends with the connection. A cluster that has no such locks goes without.
    fn try_lock(&mut self, table: &Table) -> Result<bool> {
        let name = format!("CONCAT(DATABASE(), '.', {})", ENGINE.string(&table.name.name));
        match first_row(self, &format!("SELECT GET_LOCK(CONCAT('seedbed ', CRC32({name})), 0)")) {
            Err(error) if error.spares_other_tables() => Ok(true),
            outcome => Ok(outcome?.flag(0)),
        }
    }

    fn count_own_rows(&mut self, table: &Table) -> Result<u64> {
        super::count(self, table)
    }

    fn reserve_keys(&mut self, request: &KeyRequest) -> Result<Vec<KeyRun>> {
        sequences::reserve(self, request)
    }

    fn advance_sequence(&mut self, column: &Column, last: i64) -> Result<()> {
        self.engine().advance_sequence(column, last).map_or(Ok(()), |sql| self.execute(&sql))
    }

    fn empty(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()> {
        self.emptied = tables.into();
        load::empty(self, schema, tables)
    }

    fn begin_phase(&mut self, schema: &Schema, tables: &[TableId], rows: u64) -> Result<()> {
        self.phase_rows = rows;
        if tables.len() > 1 {
            self.census = Some(OrphanCensus::take(self, schema, tables)?);
            self.execute("SET foreign_key_checks = 0")?;
        }
        Ok(())
    }

    fn insert(&mut self, table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Result<()> {
        inserts(table, columns, rows).iter().try_for_each(|statement| self.execute(statement))
    }

    fn encoder<'a>(&self, table: &'a Table, columns: &'a [ColumnId]) -> Option<Encoder<'a>> {
        let staged = self.staging.as_ref().filter(|own| own.target == table.name);
        Some(load::encoder(table, staged.map_or(table, |own| &own.table).clone(), columns))
    }

    fn send(&mut self, packets: Vec<Packet>) -> Result<()> {
        packets.into_iter().try_for_each(|packet| match packet {
            Packet::Statements(statements) => statements.iter().try_for_each(|statement| self.execute(statement)),
            Packet::MySql(statements) => statements.into_iter().try_for_each(|(sql, arguments)| {
                self.wire.run(sqlx::query_with(AssertSqlSafe(sql), arguments).execute(&mut self.connection)).map(drop)
            }),
            _ => Ok(()),
        })
    }

    /// DDL would commit, so the indexes stay. The checking of foreign keys waits, and MariaDB can take the rows in one go.
    fn set_aside(&mut self, schema: &Schema, table: TableId, columns: &[ColumnId], _: &[TableId]) -> Result<SetAside> {
        if self.census.is_none() {
            self.census = Some(OrphanCensus::take(self, schema, &[table])?);
            let own = &schema.tables[table];
            let is_large = self.phase_rows >= staging::FEWEST_ROWS && !self.emptied.contains(&table);
            if self.is_mariadb && is_large && own.keys.iter().all(|key| key.plain_columns().is_some()) {
                self.staging = staging::Staging::open(self, own, columns)?;
            }
        }
        self.execute("SET foreign_key_checks = 0").map(|()| SetAside::Done)
    }

    fn create_object(&mut self, object: &Object) -> Result<()> {
        let outcome = object.statements.iter().try_for_each(|statement| self.execute(statement));
        if outcome.is_ok() {
            self.created_objects.push((object.kind.clone(), ENGINE.quote(&object.name)));
        }
        let restored = self.execute(&format!("SET sql_mode = '{MODE}'"));
        outcome.and(restored)
    }

    fn drop_objects(&mut self) -> Result<()> {
        while let Some((kind, name)) = self.created_objects.last() {
            self.execute(&format!("DROP {kind} IF EXISTS {name}"))?;
            self.created_objects.pop();
        }
        Ok(())
    }

    fn analyze(&mut self, tables: &[&Table]) -> Result<()> {
        let names: Vec<_> = tables.iter().map(|table| ENGINE.quote_table(&table.name)).collect();
        self.execute(&format!("ANALYZE TABLE {}", names.join(", ")))
    }

    fn end_phase(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()> {
        if let Some(staging) = self.staging.take() {
            staging.publish(self, &schema.tables[tables[0]])?;
        }
        let Some(census) = self.census.take() else { return Ok(()) };
        self.abandon_phase()?;
        census.verify(self, schema, tables)
    }

    fn abandon_phase(&mut self) -> Result<()> {
        (self.census, self.staging) = (None, None);
        self.execute("SET foreign_key_checks = 1")
    }

    fn undo(mut self: Box<Self>, created: &[&Table]) -> Result<()> {
        self.execute("ROLLBACK")?;
        self.drop_objects()?;
        ddl::drop_tables(&mut *self, created)?;
        std::mem::take(&mut self.created_sequences)
            .iter()
            .try_for_each(|name| self.execute(&format!("DROP SEQUENCE {name}")))
    }
}
