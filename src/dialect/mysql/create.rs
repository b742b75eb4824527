//! How MySQL and MariaDB declare a table that comes from another engine.

use super::{ENGINE, types};
use crate::dialect::translate::{AutoIncrement, ColumnType, Ddl};
use crate::schema::{Column, ColumnId, Notation, Sequence, Table, TextType, Type, UniqueKey};

/// Case counts, as it does on the other engines.
const EXACT: &str = "utf8mb4_bin";
const FOLDED: &str = "utf8mb4_general_ci";
/// In characters of four bytes: what an index holds beside a few numbers, and what a row holds beside its other columns.
const KEY_ROOM: usize = 750;
const ROW_ROOM: usize = 12_000;
const USUAL_LENGTH: usize = 255;

pub const DDL: Ddl = Ddl {
    column_types,
    auto_increment,
    now: |ty| match ty {
        Type::Timestamp { .. } => Some("CURRENT_TIMESTAMP(6)"),
        Type::Date => Some("(CURRENT_DATE)"),
        Type::Time => Some("(CURRENT_TIME)"),
        _ => None,
    },
    brackets_default: |column| is_large(column) || column.ty == Type::Json,
    index_prefix,
    concat: |terms| format!("concat({})", terms.join(", ")),
    length: "char_length",
    table_options: " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin",
    default_schema: None,
    is_name_too_long: |name| name.chars().count() > 64,
    has_expression_indexes: false,
    has_standard_foreign_keys: false,
    refers_ahead: true,
    refers_to_same_type: true,
    reads_written_columns: false,
    has_required_generated_columns: false,
    is_loosely_typed: false,
};

fn column_types(table: &Table, keys: &[Vec<ColumnId>]) -> Vec<ColumnType> {
    let mut row_room = ROW_ROOM;
    let column = |(id, column): (ColumnId, &Column)| {
        let key_room = keys.iter().filter(|key| key.contains(&id)).map(|key| key_room(table, key, column)).min();
        let max = column.ty.max_length().filter(|max| *max > 0);
        let length = match key_room {
            Some(room) => Some(max.map_or(room, |max| max.min(room))),
            None => max.filter(|max| *max <= row_room),
        };
        row_room = row_room.saturating_sub(length.unwrap_or(0));
        column_type(column, length)
    };
    table.columns.iter().enumerate().map(column).collect()
}

/// The most characters that the column can have in the key.
fn key_room(table: &Table, key: &[ColumnId], column: &Column) -> usize {
    let is_long = |ty: &&Type| matches!(ty, Type::Text(_) | Type::Bytes { .. } | Type::Written(_) | Type::Unknown);
    let length = |ty: &Type| ty.max_length().unwrap_or(USUAL_LENGTH);
    let lengths: Vec<_> = key.iter().map(|id| &table.columns[*id].ty).filter(is_long).map(length).collect();
    if lengths.iter().sum::<usize>() <= KEY_ROOM {
        length(&column.ty)
    } else {
        length(&column.ty).min(KEY_ROOM / lengths.len())
    }
}

/// `length` is that of a text or of bytes. Without one they are stored outside the row.
fn column_type(column: &Column, length: Option<usize>) -> ColumnType {
    let native = |declared: &str| ColumnType::exact(declared, types::column_type(declared, EXACT));
    let narrower = |declared: &str| ColumnType::exact(declared, column.ty.clone());
    let approximate = |mapped: ColumnType| ColumnType { is_approximate: true, ..mapped };
    let text = length.map_or("longtext".into(), |length| format!("varchar({length})"));
    match &column.ty {
        Type::Bool => native("tinyint(1)"),
        Type::Int { min, max } if i16::try_from(*min).and(i16::try_from(*max)).is_ok() => narrower("smallint"),
        Type::Int { min, max } if i32::try_from(*min).and(i32::try_from(*max)).is_ok() => narrower("int"),
        Type::Int { .. } => narrower("bigint"),
        Type::Decimal { digits: Some((precision @ 1..=65, scale @ 0..=30)), .. } if *scale as u32 <= *precision => {
            narrower(&format!("decimal({precision},{scale})"))
        }
        Type::Decimal { digits: Some((precision, scale @ ..0)), .. } if precision + scale.unsigned_abs() <= 65 => {
            approximate(narrower(&format!("decimal({},0)", precision + scale.unsigned_abs())))
        }
        Type::Decimal { .. } => approximate(native("decimal(28,10)")),
        Type::Float => native("double"),
        Type::Text(own) => {
            let is_fixed = own.padded && length.is_some_and(|length| length <= USUAL_LENGTH);
            let declared = if is_fixed { text.replace("var", "") } else { text };
            let max = length.or(own.max);
            let ty = TextType {
                max,
                padded: is_fixed,
                folded: own.folded,
                ignores_trailing_spaces: true,
                ..TextType::default()
            };
            let collation = own.folded.then_some(FOLDED);
            ColumnType { declared, ty: Type::Text(ty), collation, is_approximate: length != own.max }
        }
        Type::Bytes { max, .. } => match length {
            Some(length) => {
                ColumnType { is_approximate: *max != Some(length), ..native(&format!("varbinary({length})")) }
            }
            None => narrower("longblob"),
        },
        Type::Date => native("date"),
        Type::Time | Type::LongTime => narrower("time(6)"),
        Type::Timestamp { .. } => narrower("datetime(6)"),
        Type::Uuid => narrower("char(36)"),
        Type::Json => native("json"),
        // The catalogue cannot print a label of four-byte characters, and spaces at the end of one are dropped.
        Type::Enum(labels)
            if labels.iter().all(|label| label.trim_end() == label && label.chars().all(|own| own <= '\u{FFFF}')) =>
        {
            narrower(&format!(
                "enum({})",
                labels.iter().map(|label| ENGINE.string(label)).collect::<Vec<_>>().join(",")
            ))
        }
        Type::Enum(_) => narrower(&format!("varchar({USUAL_LENGTH})")),
        Type::Array(_) => approximate(native("json")),
        Type::Written(Notation::Bits { length: length @ 2..=64 }) => native(&format!("bit({length})")),
        // These are written as calls, which a text column would not store as text.
        Type::Written(Notation::Bits { .. } | Notation::Geometry { .. }) => approximate(native(&text)),
        ty if ty.is_known() => approximate(narrower(&text)),
        _ => approximate(native(&text)),
    }
}

/// A table has one counter, which must lead an index.
fn auto_increment(table: &Table, id: ColumnId, _: &str) -> Option<AutoIncrement> {
    let primary = table.primary_key().unwrap_or_default();
    let leads = |key: &UniqueKey| {
        key.filter.is_none() && key.plain_columns().is_some_and(|columns| columns.first() == Some(&id))
    };
    let index = (!table.keys.iter().any(leads)).then(|| format!("KEY ({})", ENGINE.quote_columns(table, &[id])));
    let is_free = table.columns.iter().all(|column| column.sequence.is_none())
        && (primary.contains(&id) || table.is_unique(&[id]) || primary.is_empty());
    is_free.then(|| AutoIncrement {
        declared: None,
        clause: "AUTO_INCREMENT".into(),
        index,
        sequence: Sequence::BUILT_IN,
    })
}

fn index_prefix(column: &Column, parts: usize) -> Option<Option<usize>> {
    let room = USUAL_LENGTH.min(KEY_ROOM / parts);
    let is_long = column.declared.starts_with("var")
        && Type::modifiers(&column.declared).iter().any(|length| *length as usize > room);
    (column.ty != Type::Json).then_some((is_large(column) || is_long).then_some(room))
}

fn is_large(column: &Column) -> bool {
    matches!(&*column.declared, "longtext" | "longblob")
}
