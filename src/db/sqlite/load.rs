//! Writing rows with prepared statements.

use sqlx::Arguments;
use sqlx::sqlite::SqliteArguments;

use crate::core::value::Value;
use crate::db::bulk::{Prepared, key_order};
use crate::db::{Encoder, Packet};
use crate::dialect::sqlite::load::head;
use crate::schema::{ColumnId, Table};

pub fn encoder<'a>(table: &'a Table, columns: &'a [ColumnId]) -> Option<Encoder<'a>> {
    let (prepared, sort) = (Prepared::new(&head(table, columns), columns)?, key_order(table));
    Some(Box::new(move |rows| {
        sort(rows);
        prepared.bind(rows, bind).map(Packet::Sqlite)
    }))
}

/// As its literal would be read.
fn bind(value: &Value, arguments: &mut SqliteArguments) -> Result<(), sqlx::error::BoxDynError> {
    match value {
        Value::Null | Value::Unset => Arguments::add(arguments, None::<i64>),
        Value::Bool(_) | Value::Int(_) => Arguments::add(arguments, value.to_int()),
        Value::Decimal(number) if number.scale() == 0 && value.to_int().is_some() => {
            Arguments::add(arguments, value.to_int())
        }
        Value::Decimal(number) if number.mantissa().abs() < 1 << 53 && number.scale() <= 22 => {
            Arguments::add(arguments, number.mantissa() as f64 / 10_f64.powi(number.scale() as i32))
        }
        Value::Decimal(_) | Value::Float(_) => Arguments::add(arguments, value.magnitude()),
        Value::Bytes(bytes) => Arguments::add(arguments, bytes.clone()),
        Value::Text(text) => Arguments::add(arguments, &**text),
        other => {
            let mut text = Vec::with_capacity(20);
            other.write_text(&mut text);
            Arguments::add(arguments, String::from_utf8(text)?)
        }
    }
}
