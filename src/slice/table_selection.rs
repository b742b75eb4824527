//! The rows of one table that are in a slice, and reading them again.

use std::collections::HashMap;

use super::reading::{self, Visit};
use crate::core::error::{Error, Result};
use crate::core::random::{Fingerprints, fingerprint};
use crate::core::value::Row;
use crate::db::Reader;
use crate::schema::{ColumnId, Table};

#[derive(Default)]
pub struct TableSelection {
    pub count: u64,
    /// How its first row came in.
    pub path: Option<String>,
    pub(super) is_whole: bool,
    /// The columns by which its rows can be found again.
    pub(super) key: Option<Vec<ColumnId>>,
    /// The rows' keys. In a table without a key that they could be found by, the whole rows.
    rows: Vec<Row>,
    /// How many rows with each hash it has, which is more than one only without a key.
    seen: HashMap<u64, u32>,
}

impl TableSelection {
    pub(super) fn new(key: Option<Vec<ColumnId>>) -> Self {
        Self { key, ..Self::default() }
    }

    pub(super) fn take_whole(&mut self, count: u64, path: &str) {
        *self = Self { count, path: Some(path.into()), is_whole: true, ..Self::new(self.key.take()) };
    }

    /// Every column of its rows, batch by batch.
    pub(super) fn read(&self, session: &mut dyn Reader, table: &Table, visit: Visit) -> Result<()> {
        let (all, mut count) = (Vec::from_iter(0..table.columns.len()), 0);
        let mut counting = |rows: Vec<Row>| {
            count += rows.len() as u64;
            visit(rows)
        };
        match &self.key {
            _ if self.is_whole => reading::scan(session, table, &all, &mut counting)?,
            Some(key) => {
                // Under a column's collation, a key may also match other rows.
                let mut unread: Fingerprints = self.rows.iter().map(fingerprint).collect();
                reading::matching(session, table, &all, (key, &self.rows), &mut |mut rows| {
                    rows.retain(|row| unread.remove(&fingerprint(cells(row, key))));
                    counting(rows)
                })?
            }
            None => self.rows.chunks(10_000).try_for_each(|rows| counting(rows.to_vec()))?,
        }
        if count == self.count {
            return Ok(());
        }
        Err(Error::fatal(format!(
            "the slice has {} rows of {}, but reading them by their primary key gave {count}. Either the table changed and \
             has no transactions, or the key compares otherwise than its columns do. Leave the table out with --skip",
            self.count, table.name
        )))
    }

    /// Returns those that are new.
    pub(super) fn add(&mut self, mut rows: Vec<Row>, path: &str) -> Vec<Row> {
        let (key, mut met) = (self.key.clone(), HashMap::<u64, u32>::new());
        let own = |row: &Row| key.as_ref().map_or_else(|| row.clone(), |key| cells(row, key));
        rows.retain(|row| {
            let hash = fingerprint(own(row));
            let (met, seen) = (met.entry(hash).or_default(), self.seen.entry(hash).or_default());
            // Two spellings of a key find its row twice.
            *met = if key.is_some() { 1 } else { *met + 1 };
            *met > std::mem::replace(seen, (*met).max(*seen))
        });
        self.rows.extend(rows.iter().map(own));
        self.count = self.rows.len() as u64;
        self.path = self.path.take().or_else(|| (!rows.is_empty()).then(|| path.into()));
        rows
    }
}

pub(super) fn cells(row: &Row, columns: &[ColumnId]) -> Row {
    columns.iter().map(|id| row[*id].clone()).collect()
}
