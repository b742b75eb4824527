//! SQLite's declared types: the meaning of a familiar name, within what the column's affinity stores unchanged.

use crate::schema::{TextType, Type};

pub fn column_type(declared: &str, ignores_case: bool) -> Type {
    let name = declared.to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let modifiers = Type::modifiers(&name);
    let text = |max: Option<&i32>| {
        let max = max.filter(|max| **max > 0).map(|max| *max as usize);
        let has_numeric_affinity = !matches!(name.as_str(), "" | "any") && !has(&["char", "clob", "text"]);
        Type::Text(TextType { max, folded: ignores_case, has_numeric_affinity, ..TextType::default() })
    };
    match name.as_str() {
        "tinyint(1)" | "bit" => Type::Bool,
        _ if has(&["int"]) => Type::BIGINT,
        _ if has(&["json"]) => Type::Json,
        _ if has(&["char", "clob", "text"]) => text(modifiers.first()),
        _ if has(&["blob", "binary"]) => Type::BLOB,
        _ if has(&["real", "floa", "doub"]) => Type::Float,
        _ if has(&["bool"]) => Type::Bool,
        _ if has(&["datetime", "timestamp"]) => Type::TIMESTAMP,
        _ if has(&["date"]) => Type::Date,
        _ if has(&["time"]) => Type::Time,
        _ if has(&["uuid", "guid"]) => Type::Uuid,
        _ if has(&["num", "dec", "money"]) => Type::decimal(&modifiers, false),
        _ => text(None),
    }
}

/// A cast to anything but text converts as far as it can instead of failing, which only the database reproduces.
pub fn cast_type(name: &str) -> Type {
    match column_type(name, false) {
        ty @ (Type::Text(_) | Type::Float | Type::Decimal { .. }) => ty,
        Type::Int { .. } => Type::BIGINT,
        _ => Type::Unknown,
    }
}
