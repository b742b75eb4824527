//! PostgreSQL's types, through domains, arrays, ranges and composites.

use std::collections::HashMap;

use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::dialect::postgres::SYNTAX;
use crate::dialect::postgres::types::named;
use crate::schema::{Column, Scope, Table, Type};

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
    pub fn read(session: &mut dyn Reader) -> Result<Self> {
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
                let field = |(name, oid, declared): (_, _, String)| (name, self.resolve(oid, &declared).into_part());
                Type::Composite(fields.into_iter().map(field).collect())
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
