//! Reading columns and samples.

use crate::dialect::mysql::ENGINE;
use crate::dialect::user_sql::filter_after;
use crate::schema::{Column, Notation, Table, Type};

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
