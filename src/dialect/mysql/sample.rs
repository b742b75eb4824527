//! Reading columns and samples.

use super::load::literal;
use crate::core::value::{Row, Value};
use crate::dialect::mysql::ENGINE;
use crate::dialect::user_sql::filter_after;
use crate::schema::{Column, ColumnId, Notation, Table, Type};

pub fn term(column: &Column, limit: Option<usize>) -> String {
    let name = ENGINE.quote(&column.name);
    match (&column.ty, limit) {
        (Type::Bool | Type::Int { .. }, _) if !column.declared.contains("int") => format!("{name} + 0"),
        (Type::Written(Notation::Bits { length }), _) => format!("LPAD(BIN({name}), {length}, '0')"),
        (Type::Written(Notation::Geometry { .. }), _) => format!("ST_AsText({name})"),
        (Type::Text(_) | Type::Bytes { .. } | Type::Json, Some(limit)) => format!("LEFT({name}, {limit})"),
        _ => name,
    }
}

/// The upper half of BIGINT UNSIGNED stays a number, though it is beyond seedbed's integers.
pub fn decode(column: &Column, raw: Value) -> Value {
    let large = || {
        raw.as_str().filter(|_| column.ty.is_whole_number())?.parse().ok().map(|own: u64| Value::Decimal(own.into()))
    };
    column.ty.store(&raw).or_else(large).unwrap_or(raw)
}

/// None where a plain IN list finds the keys. That would misread a BIT, and MariaDB does not convert the texts of a
/// list of rows to their column's character set.
pub fn is_among(table: &Table, columns: &[ColumnId], keys: &[&Row]) -> Option<String> {
    let is_missed = |id: &ColumnId| match &table.columns[*id].ty {
        Type::Text(text) => text.narrow && columns.len() > 1,
        other => matches!(other, Type::Written(Notation::Bits { .. })),
    };
    let equals = |(id, value): (&ColumnId, &Value)| {
        format!("{} = {}", ENGINE.quote_columns(table, &[*id]), literal(&table.columns[*id], value))
    };
    let is_key = |key: &&Row| columns.iter().zip(*key).map(equals).collect::<Vec<_>>().join(" AND ");
    columns.iter().any(is_missed).then(|| format!("({})", keys.iter().map(is_key).collect::<Vec<_>>().join(" OR ")))
}

pub fn query(table: &Table, terms: &str, share: f64) -> String {
    format!(
        "SELECT {terms} FROM {} WHERE RAND(1) < {share}{}",
        ENGINE.quote_table(&table.name),
        filter_after("AND", table)
    )
}

/// The first column of each index.
pub fn index_starts(table: &Table) -> String {
    format!(
        "SELECT COLUMN_NAME FROM information_schema.STATISTICS
        WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {} AND SEQ_IN_INDEX = 1",
        table.name.schema.as_ref().map_or("DATABASE()".into(), |schema| ENGINE.string(schema)),
        ENGINE.string(&table.name.name)
    )
}

pub fn view_definition(literal: &str) -> String {
    format!(
        "SELECT VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = {literal}"
    )
}
