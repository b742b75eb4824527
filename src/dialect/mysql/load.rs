//! Rows as multi-row INSERT statements.

use super::ENGINE;
use crate::core::batch::RowRef;
use crate::core::value::Value;
use crate::dialect::dump::{Written, sequences};
use crate::dialect::statements::{multi_row, tuple};
use crate::schema::{Column, ColumnId, Notation, Table, Type};

pub fn head(table: &Table, columns: &[ColumnId]) -> String {
    format!("INSERT INTO {} ({})", ENGINE.quote_table(&table.name), ENGINE.quote_columns(table, columns))
}

pub fn inserts(table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Vec<String> {
    let literal = |id: ColumnId, value: &Value| literal(&table.columns[id], value);
    multi_row(&head(table, columns), rows.iter().map(|row| tuple(row, columns, literal)))
}

pub(super) fn literal(column: &Column, value: &Value) -> String {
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

pub fn script_start(is_cycle: bool) -> String {
    let settings = "NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'";
    format!("SET {settings}, foreign_key_checks = {};\nBEGIN;\n", u8::from(!is_cycle))
}

pub fn script_end(tables: &[Written], is_cycle: bool) -> String {
    // SETVAL takes only a literal.
    let advance = |(table, column, sequence): (&Table, &Column, &str)| {
        let call =
            format!("concat({}, {}, ')')", ENGINE.string(&format!("DO SETVAL({sequence}, ")), ENGINE.last_key(column));
        let name = ENGINE.quote_table(&table.name);
        format!("SET @step = (SELECT coalesce({call}, 'DO 0') FROM {name});\nEXECUTE IMMEDIATE @step;\n")
    };
    let end = if is_cycle { "COMMIT;\nSET foreign_key_checks = 1;\n" } else { "COMMIT;\n" };
    sequences(tables).map(advance).collect::<String>() + end
}
