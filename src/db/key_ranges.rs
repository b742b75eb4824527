//! Sampling by short ranges of a key, for the engines that cannot sample pages.

use crate::core::error::Result;
use crate::core::random::Address;
use crate::core::value::Value;
use crate::db::Reader;
use crate::db::reading::first_row;
use crate::dialect::user_sql::filter_after;
use crate::schema::{Table, Type};

/// Below SQLite's limit on the parts of a compound query.
const RANGES: i128 = 400;

/// A query for about `share` of the key's span, and the share that it really covers. None if the key is neither a whole
/// number nor starts with eight hexadecimal digits.
pub fn query(
    session: &mut dyn Reader,
    table: &Table,
    key: &str,
    ty: &Type,
    terms: &str,
    share: f64,
) -> Result<Option<(String, f64)>> {
    let (engine, name) = (session.engine(), session.engine().quote_table(&table.name));
    let as_text =
        |end: &str| if let Type::Bytes { .. } = ty { format!("hex({end}({key}))") } else { format!("{end}({key})") };
    let ends = first_row(
        session,
        &format!("SELECT (SELECT {} FROM {name}), (SELECT {} FROM {name})", as_text("min"), as_text("max")),
    )?;
    let hexadecimal = |end: &Value| i128::from_str_radix(end.as_str()?.get(..8)?, 16).ok();
    let number = |end: &Value| if ty.is_whole_number() { end.to_int().map(i128::from) } else { hexadecimal(end) };
    let Some((first, last)) = ends.first().and_then(number).zip(ends.last().and_then(number)) else { return Ok(None) };
    let is_upper = ends.iter().filter_map(Value::as_str).any(|end| end.contains(char::is_uppercase));
    let literal = |number: i128| match ty {
        _ if ty.is_whole_number() => number.to_string(),
        Type::Bytes { .. } => format!("X'{number:08x}'"),
        Type::Uuid => format!("'{number:08x}-0000-0000-0000-000000000000'"),
        _ => engine.string(&if is_upper { format!("{number:08X}") } else { format!("{number:08x}") }),
    };
    let span = last - first + 1;
    if span < 2 * RANGES {
        return Ok(None);
    }
    let width = ((span as f64 * share / RANGES as f64) as i128).clamp(1, span / RANGES - 1);
    let range = |index: i128| {
        let shift = i128::from(Address::root(0).at(index as u64).bits()) % (span / RANGES - width);
        let [low, high] = [0, width].map(|end| literal(first + span * index / RANGES + shift + end));
        format!("SELECT {terms} FROM {name} WHERE {key} >= {low} AND {key} < {high}{}", filter_after("AND", table))
    };
    Ok(Some(((0..RANGES).map(range).collect::<Vec<_>>().join(" UNION ALL "), (width * RANGES) as f64 / span as f64)))
}

pub fn by_primary_key(
    session: &mut dyn Reader,
    table: &Table,
    terms: &str,
    share: f64,
) -> Result<Option<(String, f64)>> {
    let Some(column) = table.primary_key().and_then(|key| key.first().map(|id| &table.columns[*id])) else {
        return Ok(None);
    };
    let key = session.engine().quote(&column.name);
    query(session, table, &key, &column.ty, terms, share)
}
