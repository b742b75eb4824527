//! Rows as multi-row INSERT statements.

use super::ENGINE;
use crate::core::batch::RowRef;
use crate::core::value::Value;
use crate::dialect::statements::{multi_row, tuple};
use crate::schema::{Column, ColumnId, Notation, Table, Type};

pub fn head(table: &Table, columns: &[ColumnId]) -> String {
    format!("INSERT INTO {} ({})", ENGINE.quote_table(&table.name), ENGINE.quote_columns(table, columns))
}

pub fn inserts(table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Vec<String> {
    multi_row(
        &head(table, columns),
        rows.iter().map(|row| tuple(row, columns, |id, value| literal(&table.columns[id], value))),
    )
}

fn literal(column: &Column, value: &Value) -> String {
    match (&column.ty, value) {
        (Type::Written(Notation::Bits { .. }), Value::Text(_)) => format!("b{}", ENGINE.literal(value)),
        (Type::Written(Notation::Geometry { srid, .. }), Value::Text(text)) => {
            format!("ST_GeomFromText({}, {srid})", ENGINE.string(text.rsplit(';').next().unwrap_or(text)))
        }
        (Type::Written(Notation::Inet), Value::Text(text)) if column.declared == "inet6" && !text.contains(':') => {
            ENGINE.string(&format!("::ffff:{text}"))
        }
        _ => ENGINE.literal(value),
    }
}
