//! Counting and reading rows on any engine.

use crate::core::error::Result;
use crate::core::value::{Row, Value};
use crate::db::Reader;
use crate::schema::{ColumnId, Table};

pub fn count(session: &mut dyn Reader, table: &Table) -> Result<u64> {
    let sql = session.engine().select(table, "count(*)", &[], None);
    Ok(number(session, table, &sql)?.unwrap_or(0) as u64)
}

/// Exact up to `most`, and beyond that the server's estimate, if it has one. So it reads few rows of a large table.
pub fn count_roughly(session: &mut dyn Reader, table: &Table, most: u64) -> Result<u64> {
    let first = session.engine().select(table, "1 AS one", &[], Some(most + 1));
    let seen = number(session, table, &count_query(&first))?.unwrap_or(0) as u64;
    match table.storage.estimated_rows {
        _ if seen <= most => Ok(seen),
        estimate if estimate > most => Ok(estimate),
        _ => count(session, table),
    }
}

pub fn has_rows(session: &mut dyn Reader, table: &Table) -> Result<bool> {
    let sql = session.engine().select(table, "1", &[], Some(1));
    Ok(!query(session, table, &sql)?.is_empty())
}

/// None if it holds a NULL, which SQLite allows and no comparison finds.
pub fn whole_primary_key(session: &mut dyn Reader, table: &Table) -> Result<Option<Vec<ColumnId>>> {
    let key = table.primary_key();
    let Some(columns) = key.as_ref().filter(|_| table.storage.is_loosely_typed) else { return Ok(key) };
    let mut unkeyed = table.clone();
    unkeyed.storage.filter = Some(session.engine().has_null(table, columns));
    Ok(if has_rows(session, &unkeyed)? { None } else { key })
}

/// The highest key, or the lowest if the column counts down.
pub fn last_key(session: &mut dyn Reader, table: &Table, column: ColumnId) -> Result<Option<i64>> {
    let term = session.engine().last_key(&table.columns[column]);
    let sql = session.engine().select(table, &term, &[], None);
    number(session, table, &sql)
}

/// Whole values of `columns`. With a limit the rows come in key order, so that every run reads the same ones.
pub fn read_columns(
    session: &mut dyn Reader,
    table: &Table,
    columns: &[ColumnId],
    limit: Option<u64>,
) -> Result<Vec<Row>> {
    let order = limit.and(table.primary_key()).unwrap_or_default();
    let sql = session.engine().select(table, &terms(session, table, columns, None), &order, limit);
    decoded(session, table, columns, &sql)
}

/// Whole values of `read`, in the rows whose `columns` hold one of `keys`.
pub fn read_matching(
    session: &mut dyn Reader,
    table: &Table,
    read: &[ColumnId],
    columns: &[ColumnId],
    keys: &[Row],
) -> Result<Vec<Row>> {
    let (terms, mut rows) = (terms(session, table, read, None), Vec::new());
    for keys in keys.chunks(500) {
        let sql =
            session.engine().select_matching(table, &terms, columns, &keys.iter().collect::<Vec<_>>(), u32::MAX.into());
        rows.extend(decoded(session, table, read, &sql)?);
    }
    Ok(rows)
}

/// Roughly, in bytes.
pub fn memory_of(rows: &[Row]) -> u64 {
    let held = |value: &Value| match value {
        Value::Text(text) if text.is_heap_allocated() => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Json(_) | Value::Array(_) => 8 * value.to_string().len(),
        _ => 0,
    };
    rows.iter().flatten().map(|value| (size_of::<Value>() + held(value)) as u64).sum()
}

pub(super) fn count_query(rows: &str) -> String {
    format!("SELECT count(*) FROM ({rows}) AS counted")
}

pub(super) fn terms(session: &dyn Reader, table: &Table, columns: &[ColumnId], limit: Option<usize>) -> String {
    columns.iter().map(|id| session.engine().term(&table.columns[*id], limit)).collect::<Vec<_>>().join(", ")
}

pub(super) fn decoded(session: &mut dyn Reader, table: &Table, columns: &[ColumnId], sql: &str) -> Result<Vec<Row>> {
    let rows = query(session, table, sql)?;
    let decode = |row: Row| {
        row.into_iter().zip(columns).map(|(raw, id)| session.engine().decode(&table.columns[*id], raw)).collect()
    };
    Ok(rows.into_iter().map(decode).collect())
}

pub(super) fn number(session: &mut dyn Reader, table: &Table, sql: &str) -> Result<Option<i64>> {
    Ok(query(session, table, sql)?.first().and_then(|row| row[0].to_int()))
}

fn query(session: &mut dyn Reader, table: &Table, sql: &str) -> Result<Vec<Row>> {
    session.query(sql).map_err(|error| error.during(format_args!("cannot read {}", table.name)))
}

/// Typed access to the cells of a catalogue query.
pub(super) trait Cells {
    fn text(&self, index: usize) -> String;
    fn int(&self, index: usize) -> i64;
    fn flag(&self, index: usize) -> bool;
}

impl Cells for Row {
    fn text(&self, index: usize) -> String {
        self.get(index).filter(|value| value.is_present()).map(Value::to_string).unwrap_or_default()
    }

    fn int(&self, index: usize) -> i64 {
        self.get(index).and_then(Value::to_int).unwrap_or(0)
    }

    fn flag(&self, index: usize) -> bool {
        matches!(self.text(index).as_str(), "t" | "true" | "1")
    }
}

/// The first row of a query, or an empty one.
pub(super) fn first_row(session: &mut dyn Reader, sql: &str) -> Result<Row> {
    Ok(session.query(sql)?.into_iter().next().unwrap_or_default())
}

/// The query behind a view, if there is one of that name.
pub fn view_definition(session: &mut dyn Reader, name: &str) -> Result<Option<String>> {
    let sql = session.engine().view_definition(name);
    Ok(Some(first_row(session, &sql)?.text(0)).filter(|text| !text.is_empty()))
}

/// Whether an index finds the rows with given values of `columns`.
pub fn is_indexed(session: &mut dyn Reader, table: &Table, columns: &[ColumnId]) -> Result<bool> {
    let sql = session.engine().index_starts(table);
    Ok(session.query(&sql)?.iter().any(|row| table.column(&row.text(0)) == columns.first().copied()))
}
