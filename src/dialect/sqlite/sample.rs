//! Reading columns and samples.

use crate::core::value::Value;
use crate::dialect::sqlite::ENGINE;
use crate::dialect::user_sql::filter_after;
use crate::schema::{Column, Table};

pub fn term(column: &Column, limit: Option<usize>) -> String {
    let name = ENGINE.quote(&column.name);
    limit.map_or(name.clone(), |limit| format!("iif(length({name}) > {limit}, substr({name}, 1, {limit}), {name})"))
}

/// `random()` takes no seed, so rows are chosen by a hash of their place.
pub fn query(table: &Table, terms: &str, share: f64) -> String {
    const PRIME: u32 = 2_147_483_647;
    let scrambled = format!("(seedbed_place * 1597334677 % {PRIME})");
    format!(
        "SELECT {terms} FROM (SELECT *, row_number() OVER () AS seedbed_place FROM {}{}) WHERE {scrambled} * {scrambled} % {PRIME} < {}",
        ENGINE.quote_table(&table.name),
        filter_after("WHERE", table),
        share * f64::from(PRIME)
    )
}

/// Any column can hold anything, and a key must be copied exactly, so a value is converted only if nothing is lost.
pub fn decode(column: &Column, raw: Value) -> Value {
    let is_faithful = |stored: &Value| match (&raw, stored) {
        (Value::Text(text), _) => stored.to_string() == *text,
        (_, Value::Text(_)) => false,
        _ => stored.equals(&raw),
    };
    column.ty.store(&raw).filter(is_faithful).unwrap_or(raw)
}

/// The first column of each index that covers every row.
pub fn index_starts(table: &Table) -> String {
    format!(
        "SELECT c.name FROM pragma_index_list({}) i JOIN pragma_index_info(i.name) c WHERE NOT i.partial AND c.seqno = 0",
        ENGINE.string(&table.name.name)
    )
}

pub fn view_definition(literal: &str) -> String {
    format!("SELECT sql FROM sqlite_schema WHERE type = 'view' AND name = {literal} COLLATE NOCASE")
}
