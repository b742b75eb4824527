//! PostgreSQL's types, through domains, arrays, ranges and composites.

use std::collections::HashMap;

use super::SYNTAX;
use crate::engine::Session;
use crate::engine::reading::Cells;
use crate::error::Result;
use crate::schema::{Column, Notation, Scope, Table, TextType, Type};
use crate::value::Row;

const TYPES: &str = "
    SELECT t.oid, t.typtype, format_type(t.oid, NULL), t.typnotnull,
        CASE WHEN t.typtype = 'd' THEN t.typbasetype WHEN t.typcategory = 'A' THEN t.typelem ELSE r.rngsubtype END,
        format_type(t.typbasetype, t.typtypmod),
        CASE t.typtype
            WHEN 'e' THEN (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid)
            WHEN 'd' THEN (SELECT json_agg(pg_get_expr(conbin, 0) ORDER BY conname) FROM pg_constraint
                           WHERE contypid = t.oid AND contype = 'c')
            WHEN 'c' THEN (SELECT json_agg(json_build_array(attname, atttypid::int8, format_type(atttypid, atttypmod)) ORDER BY attnum)
                           FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped)
        END
    FROM pg_type t
    LEFT JOIN pg_range r ON t.typtype IN ('r', 'm') AND t.oid IN (r.rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid)
    WHERE t.typtype <> 'c' OR t.oid IN (SELECT atttypid FROM pg_attribute UNION SELECT typbasetype FROM pg_type)
        OR t.typarray IN (SELECT atttypid FROM pg_attribute UNION SELECT typbasetype FROM pg_type)";

pub struct Types(HashMap<i64, Row>);

/// A column's type, with what its domains add.
pub struct Resolved {
    pub ty: Type,
    pub not_null: bool,
    pub is_zoned: bool,
    /// As (domain, expression).
    pub checks: Vec<(String, String)>,
}

impl Types {
    pub fn read(session: &mut dyn Session) -> Result<Self> {
        Ok(Self(session.query(TYPES)?.into_iter().map(|row| (row.int(0), row)).collect()))
    }

    /// `declared` carries the modifiers, such as a length.
    pub fn resolve(&self, oid: i64, declared: &str) -> Resolved {
        let plain =
            |ty| Resolved { ty, not_null: false, is_zoned: declared.contains(" with time zone"), checks: Vec::new() };
        let Some(row) = self.0.get(&oid) else { return plain(Type::Unknown) };
        let inner = |declared: &str| self.resolve(row.int(4), declared);
        let members: Vec<String> = serde_json::from_str(&row.text(6)).unwrap_or_default();
        let around = |inner: Resolved, wrap: fn(Box<Type>) -> Type| Resolved {
            is_zoned: inner.is_zoned,
            ..plain(wrap(Box::new(inner.into_part())))
        };
        plain(match row.text(1).as_str() {
            "d" => {
                let mut base = inner(&row.text(5));
                base.not_null |= row.flag(3);
                base.checks.extend(members.into_iter().map(|check| (row.text(2), check)));
                return base;
            }
            "e" => Type::Enum(members),
            "c" => {
                let fields: Vec<(String, i64, String)> = serde_json::from_str(&row.text(6)).unwrap_or_default();
                Type::Composite(
                    fields
                        .into_iter()
                        .map(|(name, oid, declared)| (name, self.resolve(oid, &declared).into_part()))
                        .collect(),
                )
            }
            "r" => return around(inner(&self.name(row.int(4))), Type::Range),
            "m" => return around(inner(&self.name(row.int(4))), Type::Multirange),
            _ if declared.ends_with("[]") => return around(inner(declared.trim_end_matches("[]")), Type::Array),
            _ => named(declared),
        })
    }

    fn name(&self, oid: i64) -> String {
        self.0.get(&oid).map(|row| row.text(2)).unwrap_or_default()
    }
}

impl Resolved {
    /// The type of an element or a field, whose domain's CHECKs cannot be put on the table.
    fn into_part(self) -> Type {
        if self.checks.is_empty() && !self.not_null {
            return self.ty;
        }
        let table = Table { columns: vec![Column::new("value", self.ty.clone(), "")], ..Table::default() };
        let checks =
            self.checks.iter().map(|(_, text)| Scope { value: Some(0), ..Scope::new(&SYNTAX, &table) }.parse(text));
        Type::Domain { checks: checks.collect(), base: Box::new(self.ty) }
    }
}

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
        "pg_lsn" => Notation::LogPosition,
        "point" | "line" | "lseg" | "box" | "path" | "polygon" | "circle" | "cube" => Notation::Figure(name.into()),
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
