//! PostgreSQL's types by name.

use crate::schema::{Notation, TextType, Type};

/// A built-in type, or a well-known extension's, by its printed name.
pub fn named(declared: &str) -> Type {
    if let Some(element) = declared.strip_suffix("[]") {
        return Type::Array(Box::new(named(element)));
    }
    let (name, arguments) = declared.split_once('(').unwrap_or((declared, ""));
    let name = name.rsplit('.').next().unwrap_or(name);
    let modifiers = Type::modifiers(declared);
    let size = modifiers.first().map(|size| *size as usize);
    let range = |bound| Type::Range(Box::new(named(bound)));
    let article = |start: &str, end: &str| Notation::ArticleNumber { start: start.into(), end: end.into() };
    Type::Written(match name {
        "boolean" => return Type::Bool,
        "smallint" => return Type::int(16, false),
        "integer" => return Type::int(32, false),
        "bigint" => return Type::BIGINT,
        "oid" | "xid" | "xid8" => return Type::int(31, true),
        "numeric" => return Type::decimal(&modifiers, false),
        "money" => return Type::decimal(&[16, 2], false),
        "real" | "double precision" => return Type::Float,
        "text" | "character varying" => return Type::varchar(size),
        "name" => return Type::varchar(Some(63)),
        "\"char\"" => return Type::Text(TextType { max: Some(1), narrow: true, ..TextType::default() }),
        "character" | "bpchar" => return Type::Text(TextType { max: size, padded: true, ..TextType::default() }),
        "citext" => return Type::Text(TextType { folded: true, ..TextType::default() }),
        "bytea" => return Type::BLOB,
        "date" => return Type::Date,
        "uuid" => return Type::Uuid,
        "json" | "jsonb" => return Type::Json,
        "int4range" | "int8range" => return range("bigint"),
        "numrange" => return range("numeric"),
        "daterange" => return range("date"),
        "tsrange" | "tstzrange" => return range("timestamp"),
        _ if name.starts_with("timestamp") => return Type::TIMESTAMP,
        _ if name == "time" || name.starts_with("time ") => return Type::Time,
        _ if name == "interval" || name.starts_with("interval ") => return Type::Interval,
        "bit" => Notation::Bits { length: size.unwrap_or(1) },
        "bit varying" => Notation::Bits { length: size.unwrap_or(8).min(64) },
        "inet" => Notation::Inet,
        "cidr" => Notation::Cidr,
        "macaddr" => Notation::MacAddress { bytes: 6 },
        "macaddr8" => Notation::MacAddress { bytes: 8 },
        "xml" => Notation::Xml,
        "tsvector" => Notation::TextSearch,
        "tsquery" => Notation::TextQuery,
        "jsonpath" => Notation::JsonPath,
        "hstore" => Notation::KeyValues,
        "ltree" => Notation::LabelPath,
        "ean13" => article("200", ""),
        "upc" => article("02", ""),
        "isbn" | "isbn13" => article("978", ""),
        "ismn" | "ismn13" => article("9790", ""),
        "issn" | "issn13" => article("977", "00"),
        "pg_lsn" => Notation::LogPosition,
        "point" | "line" | "lseg" | "box" | "path" | "polygon" | "circle" | "cube" | "seg" => {
            Notation::Figure(name.into())
        }
        "geometry" | "geography" => {
            let shape = arguments.split([',', ')']).next().unwrap_or_default().to_uppercase();
            Notation::Geometry { shape, srid: modifiers.first().map_or(0, |srid| *srid as u32) }
        }
        "vector" | "halfvec" | "sparsevec" => {
            Notation::Vector { dimensions: size.unwrap_or(3), sparse: name == "sparsevec" }
        }
        _ => return Type::Unknown,
    })
}
