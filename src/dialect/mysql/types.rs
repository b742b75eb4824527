//! MySQL's column types.

use sqlparser::dialect::MySqlDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::core::value::calendar::{DAY, SECOND};
use crate::schema::{Notation, TextType, Type};

/// `declared` is as in `information_schema.COLUMNS.COLUMN_TYPE`.
pub fn column_type(declared: &str, collation: &str) -> Type {
    let name = declared.split(['(', ' ']).next().unwrap_or_default();
    let (modifiers, unsigned) = (Type::modifiers(declared), declared.contains(" unsigned"));
    let size = modifiers.first().map(|size| *size as usize);
    let text = |max, narrow: bool| {
        let narrow = narrow || !collation.starts_with("utf8");
        Type::Text(TextType {
            max,
            padded: name == "char",
            folded: collation.ends_with("_ci"),
            narrow,
            is_basic_plane: collation.starts_with("utf8mb3") || collation.starts_with("utf8_"),
            ignores_trailing_spaces: !collation.contains("nopad") && !collation.contains("0900"),
            has_numeric_affinity: false,
        })
    };
    match name {
        "tinyint" | "bit" if size == Some(1) => Type::Bool,
        "tinyint" => Type::int(8, unsigned),
        "smallint" => Type::int(16, unsigned),
        "mediumint" => Type::int(24, unsigned),
        "int" => Type::int(32, unsigned),
        "bigint" => Type::int(64, unsigned),
        "year" => Type::Int { min: 1901, max: 2155 },
        "float" | "double" if modifiers.len() < 2 && !unsigned => Type::Float,
        "decimal" | "float" | "double" => Type::decimal(&modifiers, unsigned),
        "char" | "varchar" => text(size, false),
        // The limit is in bytes, which ASCII makes the same as characters.
        "tinytext" => text(Some(255), true),
        "text" | "mediumtext" | "longtext" => text(None, false),
        "binary" | "varbinary" => Type::Bytes { max: size, fixed: name == "binary" },
        "tinyblob" => Type::Bytes { max: Some(255), fixed: false },
        "blob" | "mediumblob" | "longblob" => Type::BLOB,
        "date" => Type::Date,
        "time" => Type::LongTime,
        "datetime" => Type::TIMESTAMP,
        "timestamp" => Type::Timestamp { min: DAY, max: i64::from(i32::MAX) * SECOND },
        "json" => Type::Json,
        "uuid" => Type::Uuid,
        "enum" => Type::Enum(labels(declared)),
        "set" => Type::Set(labels(declared)),
        "bit" => Type::Written(Notation::Bits { length: size.unwrap_or(1) }),
        "inet4" | "inet6" => Type::Written(Notation::Inet),
        "vector" => Type::Bytes { max: Some(4 * size.unwrap_or(1)), fixed: true },
        "geometry" | "point" | "linestring" | "polygon" | "multipoint" | "multilinestring" | "multipolygon" => {
            spatial(name)
        }
        "geometrycollection" | "geomcollection" => spatial("geometrycollection"),
        _ => Type::Unknown,
    }
}

pub fn cast_type(name: &str) -> Type {
    match name.split(['(', ' ']).next() {
        Some("signed" | "unsigned") => Type::BIGINT,
        Some("char") => Type::TEXT,
        Some("binary") => Type::Unknown,
        _ => column_type(name, "utf8"),
    }
}

fn spatial(shape: &str) -> Type {
    Type::Written(Notation::Geometry { shape: shape.to_uppercase(), srid: 0 })
}

fn labels(declared: &str) -> Vec<String> {
    let tokens = Tokenizer::new(&MySqlDialect {}, declared).tokenize().unwrap_or_default();
    tokens
        .into_iter()
        .filter_map(|token| if let Token::SingleQuotedString(label) = token { Some(label) } else { None })
        .collect()
}
