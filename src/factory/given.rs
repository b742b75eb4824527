//! A value that the caller gives, as it is to be stored.

use serde_json::Value as Json;

use crate::core::value::{Value, calendar};
use crate::dialect::Engine;
use crate::profile::Receiver;
use crate::schema::{Column, Notation, Type};

/// The error ends a sentence about the value.
pub fn value(receiver: &Receiver, engine: Engine, json: &Json) -> Result<Value, String> {
    let column = &receiver.table.columns[receiver.column];
    let value = respelt(column, engine, typed(json, &column.ty));
    if is_left_to_the_server(column, engine, &value) {
        return Ok(value);
    }
    let stored = receiver.admit(&value)?;
    // SQLite compares times and UUIDs as text, and only a time's text has room for its offset.
    let keeps_spelling = match column.ty {
        Type::Date | Type::Timestamp { .. } | Type::Uuid => engine == Engine::Sqlite,
        Type::Time => engine == Engine::Sqlite || column.is_zoned && value.to_string().contains(['+', '-']),
        _ => false,
    };
    Ok(if keeps_spelling && value.as_str().is_some() { value } else { stored })
}

fn typed(json: &Json, ty: &Type) -> Value {
    match (json, ty.base()) {
        (Json::Array(items), Type::Array(element)) => {
            Value::Array(items.iter().map(|item| typed(item, if item.is_array() { ty } else { element })).collect())
        }
        (Json::Array(items), Type::Set(_)) => {
            Value::text(items.iter().map(|item| Value::from_json_leaf(item).to_string()).collect::<Vec<_>>().join(","))
        }
        // A float would round it.
        (Json::Number(number), Type::Decimal { .. } | Type::Int { .. }) if !number.is_i64() => {
            Value::text(number.to_string())
        }
        _ => Value::from_json_leaf(json),
    }
}

/// Reads the forms that drivers give and take.
fn respelt(column: &Column, engine: Engine, value: Value) -> Value {
    let text = value.to_string();
    let bytes = || hex::decode(value.as_str()?.strip_prefix("\\x")?).ok();
    let bits =
        || bytes().filter(|own| own.len() <= 8).map(|own| own.iter().fold(0, |all, own| all << 8 | u64::from(*own)));
    let respelt = match &column.ty {
        _ if !value.is_present() => None,
        _ if is_untyped(column) => bytes().map(Value::Bytes),
        Type::Bool => bits().map(|bits| Value::Int(bits as i64)),
        Type::Written(Notation::Bits { length }) => {
            let number = if let Value::Int(number) = value { u64::try_from(number).ok() } else { bits() };
            number.map(|number| Value::text(format!("{number:0length$b}")))
        }
        Type::LongTime if !text.contains(':') => Type::Interval.store(&value),
        Type::Uuid if engine != Engine::Sqlite && is_bare_uuid(&text) => {
            Some(Value::text([&text[..8], &text[8..12], &text[12..16], &text[16..20], &text[20..]].join("-")))
        }
        // Frameworks keep a UUID so where the engine has no type for one.
        Type::Text(own) if own.max == Some(32) && text.len() == 36 => {
            Some(text.replace('-', "")).filter(|own| is_bare_uuid(own)).map(Value::text)
        }
        // As in PostgreSQL, a column without a zone takes the time on the clock.
        Type::Date | Type::Timestamp { .. }
            if engine == Engine::MySql || engine == Engine::Postgres && !column.is_zoned =>
        {
            calendar::parse_clock_time(&text).map(|micros| Value::text(Value::Timestamp(micros).to_string()))
        }
        _ => None,
    };
    respelt.unwrap_or(value)
}

/// Whether the column may hold the value, though seedbed's own types cannot.
fn is_left_to_the_server(column: &Column, engine: Engine, value: &Value) -> bool {
    let text = value.to_string();
    let is_word =
        |words: &[&str]| engine == Engine::Postgres && words.contains(&text.to_lowercase().trim_start_matches('-'));
    match column.ty.base() {
        _ if is_untyped(column) => value.is_present() && value.as_str().is_none() && value.to_json().is_none(),
        Type::Bool => column.declared.starts_with("tinyint") && matches!(value, Value::Int(-128..0 | 2..128)),
        Type::Int { min: 0, max: i64::MAX } => text.parse::<u64>().is_ok_and(|own| own > i64::MAX as u64),
        Type::Decimal { .. } if text.parse::<f64>().is_ok_and(f64::is_finite) => {
            rust_decimal::Decimal::from_str_exact(&text)
                .or_else(|_| rust_decimal::Decimal::from_scientific(&text))
                .is_err()
        }
        Type::Decimal { .. } | Type::Float => is_word(&["nan", "inf", "infinity"]),
        Type::Uuid => engine == Engine::Sqlite && is_bare_uuid(&text),
        ty if *ty == Type::Date || *ty == Type::TIMESTAMP => {
            is_word(&["infinity"]) || text.starts_with("9999-12-3") && calendar::parse_clock_time(&text).is_some()
        }
        _ => false,
    }
}

fn is_untyped(column: &Column) -> bool {
    column.declared.is_empty() || column.declared.eq_ignore_ascii_case("any")
}

fn is_bare_uuid(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
