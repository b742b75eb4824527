//! Parameters and cells, on someone else's connection.

use super::{ENGINE, sample};
use crate::core::value::Value;
use crate::dialect::bound::{CELLS, Cast};
use crate::schema::{Column, Notation, Table, Type};

pub const LAST_KEY: &str = "LAST_INSERT_ID()";

pub fn cast(column: &Column, value: &Value) -> Cast {
    match (&column.ty, value) {
        (Type::Written(Notation::Bits { .. }), Value::Text(_)) => {
            Cast::between("CAST(CONV(", value, ", 2, 10) AS UNSIGNED)")
        }
        (Type::Written(Notation::Geometry { srid, .. }), Value::Text(text)) => {
            let shape = Value::text(text.rsplit(';').next().unwrap_or(text));
            Cast::between("ST_GeomFromText(", &shape, &format!(", {srid})"))
        }
        (Type::Written(Notation::Inet), Value::Text(text)) if column.declared == "inet6" && !text.contains(':') => {
            Cast::plain(&Value::text(format!("::ffff:{text}")))
        }
        (_, Value::Int(_) | Value::Bool(_)) => Cast::between("CAST(", value, " AS SIGNED)"),
        _ => Cast::plain(value),
    }
}

pub fn cells<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    let term = |column: &Column| match (&column.ty, sample::term(column, None)) {
        (Type::Bytes { .. }, term) => format!("HEX({term})"),
        (_, term) => format!("CAST({term} AS CHAR)"),
    };
    format!("CAST(JSON_ARRAY({}) AS CHAR)", columns.map(term).collect::<Vec<_>>().join(", "))
}

pub fn raw(column: &Column, text: String) -> Value {
    let bytes = matches!(column.ty, Type::Bytes { .. }).then(|| hex::decode(&text).ok()).flatten();
    bytes.map_or_else(|| Value::text(text), Value::Bytes)
}

/// The counter is past the keys of other sessions' open transactions, which the highest key is not.
pub fn next_key(table: &Table, column: &Column, taken: usize) -> String {
    let key = match column.sequence.as_ref().and_then(|sequence| sequence.name.as_deref()) {
        Some(sequence) => format!("NEXTVAL({sequence})"),
        None => format!(
            "GREATEST((SELECT COALESCE({}, 0) + 1 FROM {}), (SELECT COALESCE(MAX(AUTO_INCREMENT), 1)
             FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = {})) + {taken}",
            ENGINE.last_key(column),
            ENGINE.quote_table(&table.name),
            ENGINE.string(&table.name.name)
        ),
    };
    format!("SELECT CAST(JSON_ARRAY(CAST({key} AS CHAR)) AS CHAR) AS {CELLS}")
}
