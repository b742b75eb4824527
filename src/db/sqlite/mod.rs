//! SQLite. Foreign keys are left unenforced, as applications often leave them, and verified after each phase.

mod catalog;
mod ddl;
mod load;
mod objects;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use sqlx::error::DatabaseError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Row as _, TypeInfo, ValueRef};

use crate::core::batch::RowRef;
use crate::core::error::{Error, Result};
use crate::core::value::{Row, Value};
use crate::db::reading::{Cells, first_row};
use crate::db::references::OrphanCensus;
use crate::db::wire::{Cause, Wire};
use crate::db::{
    Access, Catalog, Encoder, Identity, Intent, Isolation, KeyRequest, KeyRun, LOCK_WAIT, Packet, Reader, SetAside,
    Side, Writer,
};
use crate::dialect::objects::Objects;
use crate::dialect::sqlite::ENGINE;
use crate::dialect::sqlite::load::{delete, inserts};
use crate::dialect::{Definitions, Engine};
use crate::schema::{ColumnId, Schema, Table, TableId, Type};

/// How many steps of a query run between looks at its deadline.
const STEPS_PER_LOOK: i32 = 100_000;
const CACHE_KB: u32 = 32_000;
const SORTING_THREADS: u32 = 2;

pub struct Sqlite {
    connection: SqliteConnection,
    wire: Wire,
    path: PathBuf,
    is_new_file: bool,
    timeout: Option<Duration>,
    deadline: Arc<Mutex<Option<Instant>>>,
    census: OrphanCensus,
    /// The statements that bring back the indexes that were set aside.
    rebuilds: Vec<String>,
}

impl Sqlite {
    pub fn open(path: PathBuf, access: Access) -> Result<Self> {
        let is_new_file = !path.exists();
        if is_new_file && matches!(access, Access::Read | Access::Write) {
            let advice = if access == Access::Write { ". To make it, add --from SOURCE --create" } else { "" };
            return Err(Error::fatal(format!("there is no such file{advice}")));
        }
        let is_imagined = is_new_file && access == Access::ReadOrEmpty;
        let options = if is_imagined {
            SqliteConnectOptions::new().in_memory(true)
        } else {
            SqliteConnectOptions::new().filename(&path)
        };
        let options = options.busy_timeout(LOCK_WAIT).foreign_keys(false);
        let options = options
            .read_only(!is_imagined && matches!(access, Access::Read | Access::ReadOrEmpty))
            .create_if_missing(is_new_file);
        let (wire, deadline) = (Wire::new(classify)?, Arc::new(Mutex::new(None::<Instant>)));
        let watched = Arc::clone(&deadline);
        let may_go_on =
            move || watched.lock().map_or(true, |deadline| deadline.is_none_or(|deadline| Instant::now() < deadline));
        let connection = wire.connect(async {
            let mut connection = options.connect().await?;
            connection.lock_handle().await?.set_progress_handler(STEPS_PER_LOOK, may_go_on);
            Ok(connection)
        })?;
        let mut session = Self {
            connection,
            wire,
            path,
            is_new_file,
            timeout: None,
            deadline,
            census: OrphanCensus::default(),
            rebuilds: Vec::new(),
        };
        // Opening is lazy, and would not notice a file that is not a database.
        session.execute("PRAGMA schema_version")?;
        Ok(session)
    }

    fn start_clock(&self) {
        if let Ok(mut deadline) = self.deadline.lock() {
            *deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        }
    }
}

fn classify(error: &dyn DatabaseError) -> Cause {
    // The low byte of an extended result code is the primary one.
    match error.code().and_then(|code| code.parse::<u32>().ok()).unwrap_or(0) & 0xFF {
        1 if error.message().contains("malformed JSON") => Cause::Row,
        1 => Cause::Table,
        5 | 6 => Cause::Lock,
        9 => Cause::Timeout,
        18..=20 => Cause::Row,
        _ => Cause::Fatal,
    }
}

fn cells(row: SqliteRow) -> sqlx::Result<Row> {
    let cell = |index| {
        let raw = row.try_get_raw(index)?;
        Ok(match raw.type_info().name() {
            _ if raw.is_null() => Value::Null,
            "INTEGER" => Value::Int(row.try_get_unchecked(index)?),
            "REAL" => Value::Float(row.try_get_unchecked(index)?),
            "BLOB" => Value::Bytes(row.try_get_unchecked(index)?),
            _ => Value::text(String::from_utf8_lossy(row.try_get_unchecked(index)?)),
        })
    };
    (0..row.len()).map(cell).collect()
}

impl Reader for Sqlite {
    fn engine(&self) -> Engine {
        ENGINE
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Row>> {
        self.start_clock();
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch(&mut self.connection);
        self.wire.run(rows.and_then(|row| std::future::ready(cells(row))).try_collect())
    }

    fn records(&mut self, sql: &str, limit: usize) -> Result<(Vec<String>, Vec<Row>)> {
        self.start_clock();
        self.wire.records(sqlx::raw_sql(AssertSqlSafe(sql)).fetch(&mut self.connection), limit, cells)
    }

    fn identity(&mut self) -> Result<Identity> {
        if self.is_new_file {
            return Ok(Identity::Server(self.path.display().to_string()));
        }
        same_file::Handle::from_path(&self.path).map(Identity::File).map_err(|error| Error::fatal(error.to_string()))
    }

    fn clock(&mut self) -> Result<i64> {
        Ok(first_row(self, "SELECT unixepoch() * 1000000")?.int(0))
    }

    fn begin_reading(&mut self, _: Side, timeout: Duration) -> Result<()> {
        self.timeout = Some(timeout);
        self.execute("BEGIN")
    }

    fn scattered_query(&mut self, table: &Table, terms: &str, share: f64) -> Result<Option<(String, f64)>> {
        let lacks_row_ids = format!("SELECT wr FROM pragma_table_list({})", ENGINE.string(&table.name.name));
        if first_row(self, &lacks_row_ids)?.flag(0) {
            super::key_ranges::by_primary_key(self, table, terms, share)
        } else {
            super::key_ranges::query(self, table, "_rowid_", &Type::BIGINT, terms, share)
        }
    }
}

impl Catalog for Sqlite {
    fn read_schema(&mut self) -> Result<Schema> {
        catalog::read(self)
    }

    fn definitions(&mut self, schema: &Schema, tables: &[TableId]) -> Result<Definitions> {
        ddl::definitions(self, schema, tables)
    }

    fn objects(&mut self) -> Result<Objects> {
        objects::read(self)
    }

    fn missing_grants(&mut self, _: &Schema, _: &Intent) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

impl Writer for Sqlite {
    fn count_own_rows(&mut self, table: &Table) -> Result<u64> {
        super::count(self, table)
    }

    /// No one else can write meanwhile.
    fn reserve_keys(&mut self, request: &KeyRequest) -> Result<Vec<KeyRun>> {
        Ok(vec![request.whole()])
    }

    fn begin_writing(&mut self, _: Isolation) -> Result<()> {
        self.timeout = None;
        // Waits for readers now, so that the commit cannot fail on them after all the work.
        self.execute(&format!("PRAGMA cache_size = -{CACHE_KB}; PRAGMA threads = {SORTING_THREADS}; BEGIN EXCLUSIVE"))
    }

    fn empty(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()> {
        tables.iter().rev().try_for_each(|id| self.execute(&delete(&schema.tables[*id])))
    }

    fn begin_phase(&mut self, schema: &Schema, tables: &[TableId], _: u64) -> Result<()> {
        self.census = OrphanCensus::take(self, schema, tables)?;
        Ok(())
    }

    fn insert(&mut self, table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Result<()> {
        inserts(table, columns, rows).iter().try_for_each(|statement| self.execute(statement))
    }

    fn encoder<'a>(&self, table: &'a Table, columns: &'a [ColumnId]) -> Option<Encoder<'a>> {
        load::encoder(table, columns)
    }

    fn send(&mut self, packets: Vec<Packet>) -> Result<()> {
        for packet in packets {
            let Packet::Sqlite(statements) = packet else { continue };
            for (sql, arguments) in statements {
                self.wire.run(sqlx::query_with(AssertSqlSafe(sql), arguments).execute(&mut self.connection))?;
            }
        }
        Ok(())
    }

    fn set_aside(&mut self, schema: &Schema, table: TableId, _: &[ColumnId], _: &[TableId]) -> Result<SetAside> {
        let name = ENGINE.string(&schema.tables[table].name.name);
        for index in self.query(&format!("SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = {name} COLLATE NOCASE AND sql IS NOT NULL"))? {
        self.execute(&format!("DROP INDEX {}", ENGINE.quote(&index.text(0))))?;
        self.rebuilds.push(index.text(1));
    }
        Ok(SetAside::Done)
    }

    fn analyze(&mut self, tables: &[&Table]) -> Result<()> {
        let each: String =
            tables.iter().map(|table| format!("ANALYZE main.{};", ENGINE.quote_table(&table.name))).collect();
        self.execute(&format!("PRAGMA analysis_limit = 1000; BEGIN; {each} COMMIT"))
    }

    fn end_phase(&mut self, schema: &Schema, tables: &[TableId]) -> Result<()> {
        std::mem::take(&mut self.rebuilds).iter().try_for_each(|statement| self.execute(statement))?;
        std::mem::take(&mut self.census).verify(self, schema, tables)
    }

    fn abandon_phase(&mut self) -> Result<()> {
        self.rebuilds.clear();
        Ok(())
    }

    fn undo(self: Box<Self>, _: &[&Table]) -> Result<()> {
        // Closing rolls back.
        self.wire.run(self.connection.close())?;
        if self.is_new_file {
            std::fs::remove_file(&self.path).map_err(|error| Error::fatal(error.to_string()))?;
        }
        Ok(())
    }
}
