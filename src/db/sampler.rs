//! Sampling a database gently: a large table is never read from end to end.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::{Row, Value};
use crate::db::Reader;
use crate::db::reading::{count_query, decoded, memory_of, number, read_columns, terms};
use crate::dialect::Engine;
use crate::schema::{ColumnId, ForeignKey, Schema, Table, TableName, Type};

/// A table with more rows than this is large.
pub const MOST_SCANNED: u64 = 500_000;
/// Longer values teach nothing more.
const LONGEST_SAMPLED: usize = 4000;
/// A table whose rows take more memory than this gives fewer of them.
const BYTES_PER_ROW: u64 = 800;
const LEAST_BUDGET: u64 = 8 << 20;
/// How many samples' worth of memory holds rows that may be wanted again.
const CACHED_SAMPLES: u64 = 3;
const MOST_KEYS: usize = 20_000;
const FEWEST_FAMILIES: usize = 30;
const LARGEST_MIGRATION_TABLE: u64 = 1_000_000;

/// Rows of one table, in a random but repeatable order.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    /// The rows in the whole table, which for a large one is an estimate.
    pub total: u64,
    pub rows: Arc<Vec<Row>>,
}

/// Every row that holds one of the first `keys` keys that were asked for, and perhaps others.
pub struct Matches {
    pub rows: Arc<Vec<Row>>,
    pub keys: usize,
}

/// Where the source's rows come from.
pub trait RowSource {
    fn sample(&mut self, table: &Table) -> Result<Sample>;

    /// `keys` are values of `columns`, among `all_keys` in all. None if finding their rows would be hard on the source.
    fn matching(&mut self, table: &Table, columns: &[ColumnId], keys: &[Row], all_keys: u64)
    -> Result<Option<Matches>>;

    /// No more than `limit`, from all over the table.
    fn some_rows(&mut self, table: &Table, limit: u64) -> Result<Vec<Row>>;

    fn whole(&mut self, table: &Table) -> Result<Vec<Row>>;
}

pub struct Sampler<'a> {
    session: &'a mut dyn Reader,
    limit: u64,
    extents: HashMap<TableName, Extent>,
    cache: VecDeque<(TableName, u64, Sample)>,
    /// What could not be read as well as usual.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
struct Extent {
    rows: u64,
    /// How many of its rows may be held at once.
    room: u64,
}

impl<'a> Sampler<'a> {
    pub fn new(session: &'a mut dyn Reader, limit: u64) -> Self {
        Self { session, limit, extents: HashMap::new(), cache: VecDeque::new(), warnings: Vec::new() }
    }

    /// Exact up to [`MOST_SCANNED`], and an estimate beyond.
    pub fn rows(&mut self, table: &Table) -> Result<u64> {
        Ok(self.extent(table)?.rows)
    }

    pub fn session(&mut self) -> &mut dyn Reader {
        self.session
    }

    /// Drops what is known of a table whose filter has changed.
    pub fn forget(&mut self, table: &Table) {
        self.extents.remove(&table.name);
        self.cache.retain(|(name, ..)| *name != table.name);
    }

    fn budget(&self) -> u64 {
        self.limit.saturating_mul(BYTES_PER_ROW).max(LEAST_BUDGET)
    }

    fn extent(&mut self, table: &Table) -> Result<Extent> {
        if let Some(extent) = self.extents.get(&table.name) {
            return Ok(*extent);
        }
        let rows = self.count(table)?;
        let mut room = self.limit;
        if rows > 500 && !table.columns.is_empty() {
            let sql = self.session.engine().select(table, &self.terms(table, &every_column(table)), &[], Some(100));
            let first = decoded(self.session, table, &every_column(table), &sql)?;
            room = room.min(self.budget() / (memory_of(&first) / 100).max(1));
        }
        self.extents.insert(table.name.clone(), Extent { rows, room });
        Ok(Extent { rows, room })
    }

    fn count(&mut self, table: &Table) -> Result<u64> {
        let (engine, estimate) =
            (self.session.engine(), if table.storage.filter.is_some() { 0 } else { table.storage.estimated_rows });
        // InnoDB's estimate is often out by a third, so only PostgreSQL's is taken as it stands.
        if estimate > MOST_SCANNED && engine == Engine::Postgres {
            return Ok(estimate);
        }
        if estimate <= 2 * MOST_SCANNED {
            let rows = number(
                self.session,
                table,
                &count_query(&engine.select(table, "1 AS one", &[], Some(MOST_SCANNED + 1))),
            )?;
            if rows.unwrap_or(0) as u64 <= MOST_SCANNED {
                return Ok(rows.unwrap_or(0) as u64);
            }
        }
        let mut wanted: f64 = 1e-5;
        while let Some((sql, share)) = self.session.scattered_query(table, "1 AS one", wanted)? {
            let seen = number(self.session, table, &count_query(&sql))?.unwrap_or(0) as f64;
            if seen >= 0.1 * MOST_SCANNED as f64 || wanted >= 0.25 {
                return Ok(((seen / share).round() as u64).max(MOST_SCANNED + 1));
            }
            wanted = (share.max(wanted) * (0.2 * MOST_SCANNED as f64 / seen.max(1000.0))).min(0.25);
        }
        Ok(estimate.max(MOST_SCANNED + 1))
    }

    fn terms(&self, table: &Table, columns: &[ColumnId]) -> String {
        terms(self.session, table, columns, Some(LONGEST_SAMPLED))
    }

    /// Up to `limit` rows from all over the table.
    pub fn draw(&mut self, table: &Table, columns: &[ColumnId], limit: u64) -> Result<Vec<Row>> {
        let total = self.rows(table)?;
        if total == 0 || columns.is_empty() {
            return Ok(Vec::new());
        }
        let (terms, share) = (self.terms(table, columns), (limit as f64 * 1.05 + 20.0) / total as f64);
        let sql = match share {
            1.0.. => Some(self.session.engine().select(table, &terms, &[], None)),
            _ if total <= MOST_SCANNED => Some(self.session.engine().sample_query(table, &terms, share)),
            _ => {
                self.session.scattered_query(table, &terms, share)?.map(|(sql, _)| format!("{sql} LIMIT {}", 3 * limit))
            }
        };
        let mut rows = sql.map(|sql| decoded(self.session, table, columns, &sql)).transpose()?.unwrap_or_default();
        if total > MOST_SCANNED && (rows.len() as u64) < limit / 10 {
            let sql = self.session.engine().select(table, &terms, &[], Some(limit));
            rows = decoded(self.session, table, columns, &sql)?;
            if columns.len() == table.columns.len() {
                self.warn(format!(
                    "{} is learned from its first rows: it is large, and has no evenly spread number or UUID for a key",
                    table.name
                ));
            }
        }
        // The server's order may vary, and the surplus must not be the table's last rows.
        rows.sort_by_cached_key(|row| fingerprint(row));
        rows.truncate(limit as usize);
        Ok(rows)
    }

    /// Whole values of about as many rows as a sample has, read in runs from a table of about `total`.
    pub fn scattered(&mut self, table: &Table, columns: &[ColumnId], total: u64) -> Result<Vec<Row>> {
        let query = self.session.scattered_query(
            table,
            &terms(self.session, table, columns, None),
            self.limit as f64 / total as f64,
        )?;
        let mut rows = query.map_or(Ok(Vec::new()), |(sql, _)| {
            decoded(self.session, table, columns, &format!("{sql} LIMIT {}", 3 * self.limit))
        })?;
        rows.sort_by_cached_key(|row| fingerprint(row));
        if (rows.len() as u64) < self.limit / 4 {
            read_columns(self.session, table, columns, Some(self.limit))
        } else {
            Ok(rows)
        }
    }

    /// `read` of the rows whose `columns` hold one of `keys`, but no more than `limit` of them.
    pub fn look_up(
        &mut self,
        table: &Table,
        read: &[ColumnId],
        columns: &[ColumnId],
        keys: &[Row],
        limit: u64,
    ) -> Result<Vec<Row>> {
        // A value that the column cannot hold would be an error, which ends a PostgreSQL snapshot.
        let fits = |(value, id): (&Value, &ColumnId)| {
            value.is_present() && (table.storage.is_loosely_typed || table.columns[*id].ty.store(value).is_some())
        };
        let keys: Vec<_> = keys.iter().filter(|key| key.iter().zip(columns).all(fits)).collect();
        let (terms, mut rows) = (self.terms(table, read), Vec::new());
        let is_scan = self.rows(table)? <= MOST_SCANNED && columns.len() == 1;
        for keys in keys.chunks(if is_scan { MOST_KEYS } else { 500 }) {
            let left = limit.saturating_sub(rows.len() as u64);
            if left > 0 {
                let sql = self.session.engine().select_matching(table, &terms, columns, keys, left);
                rows.extend(decoded(self.session, table, read, &sql)?);
            }
        }
        rows.sort_by_cached_key(|row| fingerprint(row));
        Ok(rows)
    }

    /// The rows whose parent is missing. None where the two columns cannot be compared, or if `is_gentle` and it is large.
    pub fn orphans(
        &mut self,
        schema: &Schema,
        table: &Table,
        key: &ForeignKey,
        is_gentle: bool,
    ) -> Result<Option<u64>> {
        let (parent, engine) = (&schema.tables[key.parent], self.session.engine());
        let kind = |ty: &Type| (ty.is_number(), ty.is_text());
        let are_alike = key
            .columns
            .iter()
            .zip(&key.parent_columns)
            .all(|(own, theirs)| kind(&table.columns[*own].ty) == kind(&parent.columns[*theirs].ty));
        if (!are_alike && engine == Engine::Postgres) || (is_gentle && self.rows(table)? > MOST_SCANNED) {
            return Ok(None);
        }
        Ok(number(self.session, table, &engine.orphaned_rows(schema, table, key))?.map(|count| count as u64))
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

impl RowSource for Sampler<'_> {
    fn sample(&mut self, table: &Table) -> Result<Sample> {
        if let Some((.., sample)) = self.cache.iter().find(|(name, ..)| *name == table.name) {
            return Ok(sample.clone());
        }
        let Extent { rows: total, room } = self.extent(table)?;
        let sample = Sample { total, rows: Arc::new(self.draw(table, &every_column(table), room)?) };
        self.cache.push_back((table.name.clone(), memory_of(&sample.rows), sample.clone()));
        while self.cache.iter().map(|(_, bytes, _)| bytes).sum::<u64>() > CACHED_SAMPLES.saturating_mul(self.budget()) {
            self.cache.pop_front();
        }
        Ok(sample)
    }

    fn matching(
        &mut self,
        table: &Table,
        columns: &[ColumnId],
        keys: &[Row],
        all_keys: u64,
    ) -> Result<Option<Matches>> {
        let Extent { rows: total, room } = self.extent(table)?;
        if total <= room {
            return Ok(Some(Matches { rows: self.sample(table)?.rows, keys: keys.len() }));
        }
        let per_key = (total as f64 / all_keys as f64).max(1.0);
        let mut count = keys.len().min((room as f64 / per_key) as usize);
        let is_enough = |count: usize| count >= FEWEST_FAMILIES.min(keys.len());
        if is_enough(count)
            && total > MOST_SCANNED
            && !table.is_unique(columns)
            && !super::reading::is_indexed(self.session, table, columns)?
        {
            let names = table.column_names(columns).join(", ");
            self.warn(format!("the families of {} ({names}) are not read whole, so their totals are not learned: it is large, and has no index there", table.name));
            return Ok(None);
        }
        // A few huge families may crowd out the rest, and then fewer are asked for.
        while is_enough(count) {
            let rows = self.look_up(table, &every_column(table), columns, &keys[..count], 2 * room)?;
            if (rows.len() as u64) < 2 * room {
                return Ok(Some(Matches { rows: Arc::new(rows), keys: count }));
            }
            count /= 4;
        }
        Ok(None)
    }

    fn some_rows(&mut self, table: &Table, limit: u64) -> Result<Vec<Row>> {
        let Extent { rows, room } = self.extent(table)?;
        if rows > room {
            return self.draw(table, &every_column(table), limit.min(room));
        }
        Ok(self.sample(table)?.rows.iter().take(limit as usize).cloned().collect())
    }

    fn whole(&mut self, table: &Table) -> Result<Vec<Row>> {
        read_columns(self.session, table, &every_column(table), Some(LARGEST_MIGRATION_TABLE))
    }
}

fn every_column(table: &Table) -> Vec<ColumnId> {
    (0..table.columns.len()).collect()
}
