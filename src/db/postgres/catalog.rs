//! Tables and columns from `pg_catalog`, which unlike `information_schema` hides nothing from a reader.

use std::collections::HashMap;

use crate::core::error::Result;
use crate::core::value::{Row, Value};
use crate::db::Reader;
use crate::db::postgres::constraints;
use crate::db::postgres::types::Types;
use crate::db::reading::Cells;
use crate::dialect::postgres::SYNTAX;
use crate::schema::{Check, Column, Schema, SchemaBuilder, Scope, Sequence, Storage, Table, TableId, TableName, Type};

/// A partition's triggers count as its root's, since rows are written through the root. The last cell has the schemas
/// that a foreign key ties the table to.
const RELATIONS: &str = "
    SELECT c.oid, n.nspname, c.relname, c.relkind,
        EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'),
        c.oid IN (SELECT coalesce(pg_partition_root(tgrelid), tgrelid) FROM pg_trigger
                  WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 4 <> 0) OR c.relhasrules,
        c.relrowsecurity, c.relhassubclass AND c.relkind = 'r', greatest(c.reltuples, 0)::bigint,
        (SELECT json_agg(DISTINCT m.nspname) FROM (SELECT confrelid FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f'
                                                   UNION SELECT conrelid FROM pg_constraint WHERE :confined AND confrelid = c.oid) k (oid)
         JOIN pg_class USING (oid) JOIN pg_namespace m ON m.oid = relnamespace WHERE :confined)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
        AND n.nspname !~ '^(pg_|_timescaledb_)' AND n.nspname <> 'information_schema'
    ORDER BY n.nspname::text COLLATE \"C\", c.relname::text COLLATE \"C\"";

const COLUMNS: &str = "
    SELECT a.attrelid, a.attname, a.atttypid, format_type(a.atttypid, a.atttypmod), a.attnotnull,
        a.atthasdef OR a.attidentity <> '' OR y.typdefaultbin IS NOT NULL,
        CASE WHEN a.attgenerated <> '' THEN pg_get_expr(d.adbin, d.adrelid) END,
        NOT coalesce(o.collisdeterministic, true),
        quote_ident(sn.nspname) || '.' || quote_ident(sc.relname), s.seqstart, s.seqincrement, r.description,
        CASE WHEN a.attgenerated = '' THEN pg_get_expr(d.adbin, d.adrelid) END
    FROM pg_attribute a JOIN pg_type y ON y.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    LEFT JOIN pg_description r ON (r.objoid, r.classoid, r.objsubid) = (a.attrelid, 'pg_class'::regclass, a.attnum)
    LEFT JOIN pg_collation o ON o.oid = a.attcollation
    LEFT JOIN pg_sequence s ON s.seqrelid = CASE
        WHEN a.attidentity <> '' THEN (SELECT min(objid) FROM pg_depend WHERE classid = 'pg_class'::regclass
            AND refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid, deptype) = (a.attrelid, a.attnum, 'i'))
        WHEN d.oid IS NOT NULL THEN coalesce((SELECT min(refobjid) FROM pg_depend WHERE classid = 'pg_attrdef'::regclass
            AND objid = d.oid AND refclassid = 'pg_class'::regclass AND refobjid <> a.attrelid),
            -- A sequence that is named as text leaves no dependency.
            to_regclass(substring(pg_get_expr(d.adbin, d.adrelid) FROM '^nextval..''([^'']+)''::text')))
        WHEN y.typdefaultbin IS NOT NULL THEN (SELECT min(refobjid) FROM pg_depend WHERE classid = 'pg_type'::regclass
            AND objid = y.oid AND refclassid = 'pg_class'::regclass) END
    LEFT JOIN pg_class sc ON sc.oid = s.seqrelid
    LEFT JOIN pg_namespace sn ON sn.oid = sc.relnamespace
    WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attrelid = ANY ('{OIDS}')
    ORDER BY a.attrelid, a.attnum";

/// Where an address confines the run to some `schemas`, a table of another one is known only if a key ties it to them.
pub fn read(session: &mut dyn Reader, schemas: &[String]) -> Result<Schema> {
    let (mut schema, mut ids) =
        (SchemaBuilder { confined_to: schemas.into(), ..SchemaBuilder::default() }, HashMap::<i64, TableId>::new());
    let relations = session.query(&RELATIONS.replace(":confined", &(!schemas.is_empty()).to_string()))?;
    let holds = |space: &String, name: Option<&Value>| {
        relations.iter().any(|row| row[1].as_str() == Some(space) && name.is_none_or(|name| *name == row[2]))
    };
    let default = schemas.iter().find(|space| holds(space, None)).or(schemas.first()).map_or("public", String::as_str);
    for row in &relations {
        let name =
            TableName { in_default_schema: row.text(1) == default, schema: Some(row.text(1)), name: row.text(2) };
        // As in a search path, the first table of a name hides the others.
        let is_outside =
            !schemas.is_empty() && schemas.iter().find(|space| holds(space, Some(&row[2]))) != name.schema.as_ref();
        if is_outside && !constraints::list(row, 9).iter().any(|space| schemas.contains(space)) {
            continue;
        }
        let (kind, is_foreign) = (row.text(3), row.flag(4) || is_outside);
        if let Some(kind) = unwritable_kind(&kind) {
            schema.left_alone.extend((!is_foreign).then(|| (kind.into(), name.to_string())));
            continue;
        }
        let (has_row_security, has_heirs, estimated_rows) = (row.flag(6), row.flag(7), row.int(8) as u64);
        let storage = Storage { has_row_security, has_heirs, estimated_rows, ..Storage::default() };
        ids.insert(row.int(0), schema.tables.len());
        schema.tables.push(Table { is_foreign, has_triggers: row.flag(5), storage, ..Table::named(name) });
    }
    let types = Types::read(session)?;
    let oids = ids.keys().map(i64::to_string).collect::<Vec<_>>().join(",");
    let columns = session.query(&COLUMNS.replace("OIDS", &oids))?;
    for rows in columns.chunk_by(|left, right| left[0] == right[0]) {
        add_columns(&mut schema.tables[ids[&rows[0].int(0)]], rows, &types);
    }
    constraints::read(session, &mut schema, &ids)?;
    super::routines::read(session, &mut schema, &ids)?;
    Ok(schema.into())
}

fn unwritable_kind(relkind: &str) -> Option<&'static str> {
    match relkind {
        "v" => Some("view"),
        "m" => Some("materialized view"),
        "f" => Some("foreign table"),
        _ => None,
    }
}

fn add_columns(table: &mut Table, rows: &[Row], types: &Types) {
    let mut domain_checks = Vec::new();
    for (id, row) in rows.iter().enumerate() {
        let mut resolved = types.resolve(row.int(2), &row.text(3));
        if let Type::Text(text) = &mut resolved.ty {
            text.folded |= row.flag(7);
        }
        let sequence = Sequence { name: Some(row.text(8)), start: row.int(9), step: row.int(10) };
        domain_checks.extend(resolved.checks.into_iter().map(|check| (id, check)));
        table.columns.push(Column {
            nullable: !row.flag(4) && !resolved.not_null,
            has_default: row.flag(5),
            default: row[12].as_str().map(String::from),
            is_zoned: resolved.is_zoned,
            comment: row[11].as_str().map(String::from),
            sequence: Some(sequence).filter(|_| row[8].is_present() && resolved.ty.is_number()),
            ..Column::new(row.text(1), resolved.ty, row.text(3))
        });
    }
    for (id, row) in rows.iter().enumerate().filter(|(_, row)| row[6].is_present()) {
        table.columns[id].generated = Some(Scope::new(&SYNTAX, table).parse(&row.text(6)));
    }
    for (id, (name, text)) in domain_checks {
        let expr = Scope { value: Some(id), ..Scope::new(&SYNTAX, table) }.parse(&text);
        table.checks.push(Check::new(name, text, expr));
    }
}
