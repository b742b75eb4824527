//! Reading a source's rows in batches, as they are stored.

use crate::core::error::Result;
use crate::core::value::{Row, Value};
use crate::db::{Reader, memory_of, whole_primary_key};
use crate::dialect::Engine;
use crate::schema::{Column, ColumnId, Table, Type};

const FEWEST_PAGE_ROWS: u64 = 50;
const MOST_PAGE_ROWS: u64 = 10_000;
/// Several pages are in memory at once, between the reader and the writer.
const PAGE_BYTES: u64 = 4 << 20;
const KEYS_PER_QUERY: usize = 500;

pub type Visit<'a> = &'a mut dyn FnMut(Vec<Row>) -> Result<()>;

/// A key by which a row can be found again. Times and fractions may not survive being written as a literal.
pub fn identity(session: &mut dyn Reader, table: &Table) -> Result<Option<Vec<ColumnId>>> {
    let is_exact = |id: &ColumnId| {
        let own = &table.columns[*id];
        (own.ty.is_whole_number() || own.ty.is_text() || matches!(own.ty, Type::Uuid | Type::Bytes { .. }))
            || (own.ty.is_moment() && !table.storage.is_loosely_typed)
    };
    Ok(whole_primary_key(session, table)?.filter(|key| key.iter().all(is_exact)))
}

/// The rows that meet the table's filter. Each row has a cell for every column, and those that are not `read` are unset.
pub fn scan(session: &mut dyn Reader, table: &Table, read: &[ColumnId], visit: Visit) -> Result<()> {
    let (engine, key) = (session.engine(), identity(session, table)?.unwrap_or_default());
    let (mut rest, mut page) = (table.clone(), FEWEST_PAGE_ROWS);
    loop {
        let limit = (!key.is_empty()).then_some(page);
        let rows = fetch(session, table, read, &engine.select(&rest, &terms(engine, table, read), &key, limit))?;
        let last = rows.last().filter(|_| limit == Some(rows.len() as u64));
        let after = last.map(|row| engine.is_after(table, &key, row));
        let latest = &rows[rows.len().saturating_sub(FEWEST_PAGE_ROWS as usize)..];
        page = (PAGE_BYTES * FEWEST_PAGE_ROWS / memory_of(latest).max(1)).clamp(FEWEST_PAGE_ROWS, MOST_PAGE_ROWS);
        visit(rows)?;
        let Some(after) = after else { return Ok(()) };
        rest.storage.filter = Some(table.storage.filter.iter().fold(after, |after, own| format!("{own} AND {after}")));
    }
}

/// As [`scan`], for the rows whose `columns` hold one of `keys`.
pub fn matching(
    session: &mut dyn Reader,
    table: &Table,
    read: &[ColumnId],
    (columns, keys): (&[ColumnId], &[Row]),
    visit: Visit,
) -> Result<()> {
    // A value that the column cannot hold would be an error, which ends a PostgreSQL snapshot.
    let engine = session.engine();
    let fits = |(value, id): (&Value, &ColumnId)| {
        let column = &table.columns[*id];
        let is_read_so = || value.as_str().is_none() && engine.decode(column, Value::text(value.to_string())) == *value;
        table.storage.is_loosely_typed || column.ty.store(value).is_some() || is_read_so()
    };
    let keys = Vec::from_iter(keys.iter().filter(|key| key.iter().zip(columns).all(fits)));
    for keys in keys.chunks(KEYS_PER_QUERY) {
        let sql = engine.select_matching(table, &terms(engine, table, read), columns, keys, u32::MAX.into());
        visit(fetch(session, table, read, &sql)?)?;
    }
    Ok(())
}

fn terms(engine: Engine, table: &Table, read: &[ColumnId]) -> String {
    read.iter().map(|id| engine.term(&table.columns[*id], None)).collect::<Vec<_>>().join(", ")
}

fn fetch(session: &mut dyn Reader, table: &Table, read: &[ColumnId], sql: &str) -> Result<Vec<Row>> {
    let (engine, rows) = (
        session.engine(),
        session.query(sql).map_err(|error| error.during(format_args!("cannot read {}", table.name)))?,
    );
    let is_whole = read.iter().copied().eq(0..table.columns.len());
    let widen = |cells: Row| {
        if is_whole {
            return cells
                .into_iter()
                .zip(&table.columns)
                .map(|(raw, column)| exact(engine, table, column, raw))
                .collect();
        }
        let mut row = vec![Value::Unset; table.columns.len()];
        cells.into_iter().zip(read).for_each(|(raw, id)| row[*id] = exact(engine, table, &table.columns[*id], raw));
        row
    };
    Ok(rows.into_iter().map(widen).collect())
}

/// The server's own text stays wherever seedbed's value would lose something, such as a range's brackets or a time's spelling.
fn exact(engine: Engine, table: &Table, column: &Column, raw: Value) -> Value {
    let is_lossy = |ty: &Type| {
        matches!(ty.base(), Type::Range(_) | Type::Multirange(_) | Type::Interval | Type::Time | Type::Json)
    };
    match &column.ty {
        _ if table.storage.is_loosely_typed => raw,
        Type::Array(element) if is_lossy(element) && **element != Type::Json => raw,
        Type::Decimal { .. } if raw.as_str().is_some_and(|text| text.len() > 28) => raw,
        ty if is_lossy(ty) => raw,
        _ => engine.decode(column, raw),
    }
}
