//! Parameters and cells, on someone else's connection.

use super::ENGINE;
use crate::core::value::Value;
use crate::dialect::bound::{CELLS, Cast};
use crate::schema::{Column, Table};

pub const LAST_KEY: &str = "last_insert_rowid()";

/// A column may have no type that would turn text into a number.
pub fn cast(value: &Value) -> Cast {
    match value {
        Value::Int(_) | Value::Bool(_) => Cast::between("CAST(", value, " AS INTEGER)"),
        Value::Decimal(_) => Cast::between("CAST(", value, " AS NUMERIC)"),
        Value::Float(_) => Cast::between("CAST(", value, " AS REAL)"),
        _ => Cast::plain(value),
    }
}

/// As literals, which keep each value's own type.
pub fn cells<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    let terms: Vec<_> = columns.map(|column| format!("quote({})", ENGINE.quote(&column.name))).collect();
    format!("json_array({})", terms.join(", "))
}

pub fn raw(literal: &str) -> Value {
    let inside = |start: &str| literal.strip_prefix(start)?.strip_suffix('\'');
    let text = inside("'").map(|text| Value::text(text.replace("''", "'")));
    let bytes = || hex::decode(inside("X'")?).ok().map(Value::Bytes);
    let number = || literal.parse().map(Value::Int).or_else(|_| literal.parse().map(Value::Float)).ok();
    text.or_else(bytes).or_else(number).unwrap_or(Value::Null)
}

pub fn next_key(table: &Table, column: &Column, taken: usize) -> String {
    let (last, name) = (ENGINE.last_key(column), ENGINE.quote_table(&table.name));
    format!("SELECT json_array(quote(coalesce({last}, 0) + 1 + {taken})) AS {CELLS} FROM {name}")
}

/// An INSERT that adds nothing.
pub fn empty_insert(table: &Table) -> String {
    let column = table.columns.iter().find(|column| column.generated.is_none()).unwrap_or(&table.columns[0]);
    format!("INSERT INTO {} ({}) SELECT NULL WHERE 0", ENGINE.quote_table(&table.name), ENGINE.quote(&column.name))
}
