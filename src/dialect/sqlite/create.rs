//! How SQLite declares a table that comes from another engine.

use super::types;
use crate::dialect::translate::{AutoIncrement, ColumnType, Ddl};
use crate::schema::{Column, Sequence, Type};

/// The digits that a float keeps.
const EXACT_DIGITS: u32 = 15;

pub const DDL: Ddl = Ddl {
    column_types: |table, _| table.columns.iter().map(column_type).collect(),
    // A lone primary key of this very type is the row id.
    auto_increment: |table, id, _| {
        let row_id = AutoIncrement {
            declared: Some("INTEGER"),
            clause: String::new(),
            index: None,
            sequence: Sequence::BUILT_IN,
        };
        (table.primary_key()? == [id]).then_some(row_id)
    },
    now: |ty| match ty {
        Type::Timestamp { .. } => Some("CURRENT_TIMESTAMP"),
        Type::Date => Some("CURRENT_DATE"),
        Type::Time => Some("CURRENT_TIME"),
        _ => None,
    },
    brackets_default: |_| false,
    index_prefix: |_, _| Some(None),
    concat: |terms| format!("({})", terms.join(" || ")),
    length: "length",
    table_options: "",
    default_schema: None,
    is_name_too_long: |_| false,
    has_expression_indexes: true,
    has_standard_foreign_keys: true,
    refers_ahead: true,
    refers_to_same_type: false,
    reads_written_columns: true,
    has_required_generated_columns: true,
    is_loosely_typed: true,
};

fn column_type(column: &Column) -> ColumnType {
    let native = |declared: &str| ColumnType::exact(declared, types::column_type(declared, column.ty.is_folded()));
    let narrower = |declared: &str| ColumnType::exact(declared, column.ty.clone());
    match &column.ty {
        Type::Bool => native("BOOLEAN"),
        Type::Int { max, .. } if i32::try_from(*max).is_ok() => narrower("INT"),
        Type::Int { min, max } => ColumnType { is_approximate: (*min, *max) == (0, i64::MAX), ..narrower("BIGINT") },
        Type::Decimal { digits: Some((precision, scale @ 0..)), .. } => ColumnType {
            is_approximate: *precision > EXACT_DIGITS,
            ..narrower(&format!("NUMERIC({precision},{scale})"))
        },
        Type::Decimal { .. } => ColumnType::approximate("NUMERIC", column.ty.clone()),
        Type::Float => native("REAL"),
        Type::Text(text) => ColumnType {
            collation: text.folded.then_some("NOCASE"),
            ..native(&text.max.map_or("TEXT".into(), |max| format!("VARCHAR({max})")))
        },
        Type::Bytes { .. } => narrower("BLOB"),
        Type::Date => native("DATE"),
        Type::Time => native("TIME"),
        Type::LongTime => ColumnType::approximate("TIME", Type::Time),
        Type::Timestamp { .. } => narrower("DATETIME"),
        Type::Uuid => native("UUID"),
        Type::Json => native("JSON"),
        Type::Enum(_) => narrower("TEXT"),
        Type::Array(_) => ColumnType::approximate("JSON", Type::Json),
        ty if ty.is_known() => ColumnType::approximate("TEXT", ty.clone()),
        _ => ColumnType::approximate("TEXT", Type::TEXT),
    }
}
