//! PostgreSQL. Only simple queries and transaction-local settings are used, so a pooler can stand in between.

pub(super) mod address;
mod aside;
mod catalog;
mod constraints;
mod ddl;
mod grants;
mod load;
mod objects;
mod partition_keys;
mod routines;
mod sequences;
mod types;

use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::error::DatabaseError;
use sqlx::postgres::{PgConnection, PgRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Row as _};

use crate::core::batch::RowRef;
use crate::core::error::{Error, Result};
use crate::core::value::{Row, Value};
use crate::db::location::server::Server;
use crate::db::reading::{Cells, first_row};
use crate::db::wire::{Cause, Wire};
use crate::db::{
    Catalog, Encoder, Identity, Intent, Isolation, KeyRequest, KeyRun, LOCK_WAIT, Packet, Reader, SetAside, Side,
    Transaction, Writer,
};
use crate::dialect::objects::{Object, Objects};
use crate::dialect::postgres::{ENGINE, sample};
use crate::dialect::{Definitions, Engine};
use crate::schema::{Column, ColumnId, Schema, Table, TableId};

pub struct Postgres {
    // Dropped before the runtime that drives it.
    connection: PgConnection,
    wire: Wire,
    cycle: Option<load::Cycle>,
    /// The statements that bring back what was set aside. Any rows that one returns are statements too.
    rebuilds: Vec<String>,
    /// Those that the address confines the run to.
    schemas: Vec<String>,
}

impl Postgres {
    pub fn connect(server: &Server) -> Result<Self> {
        let wire = Wire::new(classify)?;
        let connection = wire.connect(async { address::options(server)?.connect().await })?;
        let mut session = Self { connection, wire, cycle: None, rebuilds: Vec::new(), schemas: Vec::new() };
        let test = server.role_test.as_ref().map_or("true", |(test, _)| test);
        let facts = first_row(&mut session, &format!("SELECT {test}, pg_is_in_recovery(), current_user"))?;
        if let Some((_, demand)) = server.role_test.as_ref().filter(|_| !facts.flag(0)) {
            return Err(Error::fatal(format!("the server does not meet {}={}", demand.name, demand.text())));
        }
        session.wire.is_standby = facts.flag(1);
        session.schemas =
            server.schemas.iter().map(|name| if name == "$user" { facts.text(2) } else { name.clone() }).collect();
        Ok(session)
    }

    /// A role's own limits are meant for an application's short transactions, so they are lifted for this one.
    fn begin(&mut self, mode: &str, settings: &str) -> Result<()> {
        // Extensions' operators are usually in `public`.
        let path: String = self.schemas.iter().map(|name| ENGINE.quote(name) + ", ").collect();
        let path = if path.is_empty() { path } else { format!("SET LOCAL search_path = {path}public;") };
        self.execute(&format!(
            "BEGIN {mode}; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
             SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0';
             SET LOCAL lock_timeout = {}; SET LOCAL standard_conforming_strings = on; SET LOCAL jit = off;
             SET LOCAL TimeZone = 'UTC'; SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex;
             {path} {settings}",
            LOCK_WAIT.as_millis()
        ))
    }
}

fn classify(error: &dyn DatabaseError) -> Cause {
    let code = error.code().unwrap_or_default();
    match (&*code, code.get(..2).unwrap_or_default()) {
        ("55P03", _) => Cause::Lock,
        ("57014", _) if error.message().contains("timeout") => Cause::Timeout,
        ("40001" | "40P01" | "57P04", _) => Cause::Rollback,
        // A policy's WITH CHECK shares its code with a missing privilege.
        ("42501", _) if error.message().starts_with("new row violates") => Cause::Row,

        (_, "08" | "25" | "28" | "3D" | "40" | "53" | "57" | "58") => Cause::Fatal,
        (_, "09" | "21" | "22" | "23" | "27" | "2F" | "38" | "39" | "44" | "54" | "P0") => Cause::Row,
        _ => Cause::Table,
    }
}

fn cells(row: PgRow) -> sqlx::Result<Row> {
    (0..row.len())
        .map(|index| Ok(row.try_get_unchecked::<Option<&str>, _>(index)?.map_or(Value::Null, Value::text)))
        .collect()
}

impl Reader for Postgres {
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
        let sql = "SELECT extract(epoch FROM pg_postmaster_start_time()) || '/' || current_database()";
        Ok(Identity::Server(first_row(self, sql)?.text(0)))
    }

    fn clock(&mut self) -> Result<i64> {
        Ok(first_row(self, "SELECT floor(extract(epoch FROM now()))::bigint * 1000000")?.int(0))
    }

    fn begin_reading(&mut self, side: Side, timeout: Duration) -> Result<()> {
        let milliseconds = timeout.as_millis().min(i32::MAX as u128);
        let security = if side == Side::Source { "SET LOCAL row_security = off" } else { "" };
        // A long list of keys must not tempt the planner into reading a whole table, or into using many cores.
        let gentle = "SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0";
        self.begin(
            "ISOLATION LEVEL REPEATABLE READ READ ONLY",
            &format!("SET LOCAL statement_timeout = {milliseconds}; {gentle}; {security}"),
        )
    }

    fn scattered_query(&mut self, table: &Table, terms: &str, share: f64) -> Result<Option<(String, f64)>> {
        Ok(Some((sample::query(table, terms, "SYSTEM", share), share)))
    }
}

impl Catalog for Postgres {
    fn read_schema(&mut self) -> Result<Schema> {
        let schemas = self.schemas.clone();
        catalog::read(self, &schemas)
    }

    fn definitions(&mut self, schema: &Schema, tables: &[TableId]) -> Result<Definitions> {
        ddl::definitions(self, schema, tables)
    }

    fn objects(&mut self) -> Result<Objects> {
        let schemas = self.schemas.clone();
        objects::read(self, &schemas)
    }

    fn missing_grants(&mut self, schema: &Schema, intent: &Intent) -> Result<Vec<String>> {
        grants::missing(self, schema, intent)
    }
}

impl Writer for Postgres {
    /// Rows carry the transaction that wrote them, so one isolation level serves every run.
    fn begin_writing(&mut self, _: Isolation) -> Result<()> {
        // A deferred check would fail at the commit, too late to tell which row is at fault.
        self.begin("ISOLATION LEVEL READ COMMITTED", "SET CONSTRAINTS ALL IMMEDIATE; SELECT txid_current()")
    }

    fn try_lock(&mut self, table: &Table) -> Result<bool> {
        let name = ENGINE.string(&ENGINE.quote_table(&table.name));
        Ok(first_row(self, &format!("SELECT pg_try_advisory_xact_lock(hashtext('seedbed'), hashtext({name}))"))?
            .flag(0))
    }

    fn count_own_rows(&mut self, table: &Table) -> Result<u64> {
        Ok(first_row(self, &sample::count_written(table))?.int(0) as u64)
    }

    fn reserve_keys(&mut self, request: &KeyRequest) -> Result<Vec<KeyRun>> {
        sequences::reserve(self, request)
    }

    fn defer_triggers(&mut self, tables: &[&Table]) -> Result<()> {
        load::defer_triggers(self, tables)
    }

    fn run_deferred(&mut self) -> Result<()> {
        self.execute("SET CONSTRAINTS ALL IMMEDIATE")
    }

    fn empty(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()> {
        load::empty(self, schema, tables)
    }

    fn begin_phase(&mut self, _: &Schema, tables: &[TableId], rows: u64) -> Result<()> {
        self.cycle = (tables.len() > 1).then(|| load::Cycle::new(rows));
        Ok(())
    }

    fn insert(&mut self, table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Result<()> {
        load::insert(self, table, columns, rows)
    }

    fn encoder<'a>(&self, table: &'a Table, columns: &'a [ColumnId]) -> Option<Encoder<'a>> {
        load::encoder(table, columns)
    }

    fn send(&mut self, packets: Vec<Packet>) -> Result<()> {
        load::send(self, &packets)
    }

    fn set_aside(&mut self, schema: &Schema, table: TableId, _: &[ColumnId], vacant: &[TableId]) -> Result<SetAside> {
        aside::set_aside(self, schema, table, vacant)
    }

    fn create_object(&mut self, object: &Object) -> Result<()> {
        // Two routines may call each other.
        self.execute("SET LOCAL check_function_bodies = off")?;
        self.all_or_none(&object.statements)
    }

    fn analyze(&mut self, tables: &[&Table]) -> Result<()> {
        let names: Vec<_> = tables.iter().map(|table| ENGINE.quote_table(&table.name)).collect();
        self.begin("", &format!("ANALYZE (SKIP_LOCKED) {}; COMMIT", names.join(", ")))
    }

    fn fill_empty_views(&mut self, tables: &[&Table]) -> Result<()> {
        for view in self.query(&crate::dialect::postgres::empty_materialized_views(tables))? {
            let refreshed =
                self.begin("", &format!("REFRESH MATERIALIZED VIEW {0}; ANALYZE {0}; COMMIT", view.text(0)));
            refreshed.map_err(|error| error.during(view.text(0)))?;
        }
        Ok(())
    }

    fn end_phase(&mut self, _: &Schema, _: &[TableId]) -> Result<()> {
        let cycle = self.cycle.take().and_then(load::Cycle::statement);
        for statement in cycle.into_iter().chain(std::mem::take(&mut self.rebuilds)) {
            self.query(&statement)?.iter().try_for_each(|further| self.execute(&further.text(0)))?;
        }
        Ok(())
    }

    fn abandon_phase(&mut self) -> Result<()> {
        (self.cycle, self.rebuilds) = (None, Vec::new());
        Ok(())
    }

    fn advance_sequence(&mut self, column: &Column, last: i64) -> Result<()> {
        column.sequence.iter().try_for_each(|sequence| sequences::advance(self, sequence, last).map(drop))
    }

    fn undo(mut self: Box<Self>, _: &[&Table]) -> Result<()> {
        self.execute("ROLLBACK")
    }
}
