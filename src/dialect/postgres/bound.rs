//! Parameters and cells, on someone else's connection.

use super::text::spelt;
use super::{ENGINE, sample};
use crate::core::value::Value;
use crate::dialect::bound::{CELLS, Cast, Parameter};
use crate::schema::Column;

pub fn cast(column: &Column, value: &Value) -> Cast {
    // Text becomes money as the server's locale reads it.
    let through = if column.declared == "money" { "::numeric" } else { "" };
    Cast("", Parameter::Text(spelt(column, value).to_string()), format!("::text{through}::{}", column.declared))
}

pub fn cells<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    let terms: Vec<_> = columns.map(|column| sample::term(column, None) + "::text").collect();
    format!("array_to_json(ARRAY[{}])::text", terms.join(", "))
}

pub fn next_key(column: &Column) -> String {
    let name = column.sequence.as_ref().and_then(|sequence| sequence.name.as_deref()).unwrap_or_default();
    format!("SELECT json_build_array(nextval({})::text)::text AS {CELLS}", ENGINE.string(name))
}
