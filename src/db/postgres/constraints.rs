//! Keys, CHECKs and partition bounds. What is declared on a partition is taken as its root's.

use std::collections::HashMap;

use super::partition_keys::{self, PartitionKey};
use crate::core::error::{Error, Kind, Result};
use crate::core::value::Row;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::db::references::NamedKey;
use crate::dialect::postgres::SYNTAX;
use crate::dialect::postgres::geometry;
use crate::schema::{Check, Exclusion, Expr, ForeignKey, Period, SchemaBuilder, Scope, Table, TableId, UniqueKey};

const UNIQUE_INDEXES: &str = "
    SELECT coalesce(pg_partition_root(i.indrelid), i.indrelid)::oid, c.relname, i.indisprimary AND NOT t.relispartition,
        (SELECT json_agg(pg_get_indexdef(i.indexrelid, n, false) ORDER BY n) FROM generate_series(1, i.indnkeyatts) n),
        pg_get_expr(i.indpred, i.indrelid), to_jsonb(i) ->> 'indnullsnotdistinct'
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_class t ON t.oid = i.indrelid
    WHERE i.indisunique AND NOT i.indisexclusion AND NOT c.relispartition AND c.relnamespace <> 'pg_catalog'::regnamespace
        AND c.relnamespace <> 'pg_toast'::regnamespace
    ORDER BY t.relispartition, NOT i.indisprimary, c.relname";

const CONSTRAINTS: &str = "
    SELECT coalesce(pg_partition_root(k.conrelid), k.conrelid)::oid, k.conname, k.contype,
        CASE WHEN k.contype <> 'c' THEN pg_get_constraintdef(k.oid)
            WHEN t.relispartition THEN 'NOT ' || coalesce(pg_get_partition_constraintdef(t.oid), 'true') || ' OR '
                || pg_get_expr(k.conbin, k.conrelid)
            ELSE pg_get_expr(k.conbin, k.conrelid) END,
        (SELECT json_agg(attname ORDER BY place) FROM unnest(k.conkey) WITH ORDINALITY u (num, place)
         JOIN pg_attribute ON (attrelid, attnum) = (k.conrelid, num)),
        coalesce(pg_partition_root(k.confrelid), k.confrelid)::oid,
        (SELECT json_agg(attname ORDER BY place) FROM unnest(k.confkey) WITH ORDINALITY u (num, place)
         JOIN pg_attribute ON (attrelid, attnum) = (k.confrelid, num)),
        k.confmatchtype = 'f', CASE WHEN t.relispartition THEN pg_get_partition_constraintdef(t.oid) END
    FROM pg_constraint k JOIN pg_class t ON t.oid = k.conrelid
    WHERE k.contype IN ('c', 'f', 'x') AND k.conparentid = 0 AND (k.conislocal OR NOT t.relispartition)
    ORDER BY t.relispartition, k.conname";

/// For each partitioned table: its leaves' bounds, and whether every level of it takes any row.
const PARTITIONS: &str = "
    SELECT root.oid, (SELECT json_agg(pg_get_partition_constraintdef(relid) ORDER BY relid::text)
                      FROM pg_partition_tree(root.oid) WHERE isleaf),
        (SELECT bool_and(p.partdefid <> 0 OR coalesce((
            SELECT sum(1.0 / substring(pg_get_expr(c.relpartbound, c.oid) FROM '^FOR VALUES WITH .modulus (\\d+)')::int)
            FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = p.partrelid) > 0.999999, false))
         FROM pg_partition_tree(root.oid) JOIN pg_partitioned_table p ON p.partrelid = relid)
    FROM pg_class root WHERE root.relkind = 'p' AND NOT root.relispartition";

/// Each part with its operator. A key WITHOUT OVERLAPS is among them.
const EXCLUSIONS: &str = "
    SELECT coalesce(pg_partition_root(conrelid), conrelid)::oid,
        json_agg(pg_get_indexdef(conindid, place::int, false) ORDER BY place), json_agg(oprname ORDER BY place)
    FROM pg_constraint k, unnest(conexclop) WITH ORDINALITY u (operator, place) JOIN pg_operator o ON o.oid = operator
    WHERE conparentid = 0 AND contype <> 'f' GROUP BY k.oid, conrelid, conname ORDER BY conname";

const HEIRS: &str = "SELECT inhrelid, inhparent FROM pg_inherits ORDER BY inhrelid, inhseqno";

pub fn read(session: &mut dyn Reader, schema: &mut SchemaBuilder, ids: &HashMap<i64, TableId>) -> Result<()> {
    let of_known_tables = |rows: Vec<Row>| rows.into_iter().filter_map(|row| Some((*ids.get(&row.int(0))?, row)));
    for (id, row) in of_known_tables(session.query(UNIQUE_INDEXES)?) {
        // `pg_get_indexdef` ignores the snapshot, and gives NULL for an index that has been dropped since.
        if list(&row, 3).is_empty() {
            let message = format!("the index {} was changed while the schema was read. Try again", row.text(1));
            return Err(Error::new(Kind::SchemaChanged, message));
        }
        add_key(&mut schema.tables[id], &row);
    }
    let mut of_partitions = Vec::new();
    for (id, row) in of_known_tables(session.query(CONSTRAINTS)?) {
        add_check(&mut schema.tables[id], &row);
        if let Some(parent) = ids.get(&row.int(5)) {
            let bound = row[8].is_present().then(|| Scope::new(&SYNTAX, &schema.tables[id]).parse(&row.text(8)));
            of_partitions.extend(bound.map(|bound| PartitionKey {
                table: id,
                columns: list(&row, 4),
                parent: *parent,
                bound,
            }));
            let parent = schema.tables[*parent].name.clone();
            NamedKey { table: id, name: row.text(1), columns: list(&row, 4), parent, parent_columns: list(&row, 6) }
                .attach(schema);
        }
    }
    partition_keys::tell_apart(schema, &of_partitions);
    schema.tables.iter_mut().for_each(geometry::narrow_types);
    for (id, row) in of_known_tables(session.query(EXCLUSIONS)?) {
        let table = &mut schema.tables[id];
        table.exclusions.extend(exclusion(table, &row));
    }
    for (id, row) in of_known_tables(session.query(PARTITIONS)?) {
        let (table, bounds) = (&mut schema.tables[id], list(&row, 1));
        table.storage.partitions = bounds
            .iter()
            .map(|bound| Scope::new(&SYNTAX, table).parse(bound))
            .filter(|bound| !bound.is_opaque())
            .collect();
        if row.flag(2) {
            continue;
        }
        if bounds.is_empty() {
            table.closed = Some("it has no partitions".into());
            continue;
        }
        let expr = Expr::Or(bounds.iter().map(|bound| Scope::new(&SYNTAX, table).parse(bound)).collect());
        table.checks.push(Check::new("partition", bounds.join(" OR "), expr));
    }
    for (id, row) in of_known_tables(session.query(HEIRS)?) {
        ids.get(&row.int(1)).into_iter().for_each(|ancestor| inherit_references(schema, id, *ancestor));
    }
    Ok(())
}

/// An heir is not held to its ancestor's foreign keys, but its rows are read through the ancestor as if it were.
fn inherit_references(schema: &mut SchemaBuilder, heir: TableId, ancestor: TableId) {
    for key in schema.tables[ancestor].foreign_keys.clone() {
        let (names, table) = (schema.tables[ancestor].column_names(&key.columns), &mut schema.tables[heir]);
        let columns: Vec<_> = names.iter().filter_map(|name| table.column(name)).collect();
        if columns.len() == names.len() && !columns.iter().any(|column| table.is_linked(*column)) {
            table.foreign_keys.push(ForeignKey { columns, is_inferred: true, ..key });
        }
    }
}

pub fn list(row: &Row, index: usize) -> Vec<String> {
    serde_json::from_str(&row.text(index)).unwrap_or_default()
}

fn add_key(table: &mut Table, row: &Row) {
    let scope = Scope::new(&SYNTAX, table);
    let part = |text: &String| match scope.parse(text) {
        Expr::Column(id) => scope.key_part(id),
        other => other,
    };
    let key = UniqueKey {
        filter: row[4].is_present().then(|| scope.parse(&row.text(4))),
        nulls_distinct: !row.flag(5),
        ..UniqueKey::new(row.text(1), list(row, 3).iter().map(part).collect(), row.flag(2))
    };
    if !table.keys.iter().any(|known| {
        (&known.parts, &known.filter, known.nulls_distinct) == (&key.parts, &key.filter, key.nulls_distinct)
    }) {
        table.keys.push(key);
    }
}

/// None unless it keeps periods from overlapping.
fn exclusion(table: &Table, row: &Row) -> Option<Exclusion> {
    let parts = list(row, 1).into_iter().map(|part| Scope::new(&SYNTAX, table).parse(&part));
    let parts: Vec<_> = parts.zip(list(row, 2)).collect();
    let with =
        |wanted: &'static str| parts.iter().filter(move |(_, operator)| operator == wanted).map(|(part, _)| part);
    let (period, range) = with("&&").find_map(|part| Some((Period::of(table, part)?, part)))?;
    let includes_end = match range.children()[..] {
        [Expr::Column(_), Expr::Column(_)] => Some(false),
        [Expr::Column(_), Expr::Column(_), Expr::Literal(brackets)] => brackets.as_str().map(|own| own == "[]"),
        _ => None,
    };
    Some(Exclusion { equal: with("=").filter_map(Expr::as_column).collect(), period, includes_end })
}

fn add_check(table: &mut Table, row: &Row) {
    let nulls =
        || list(row, 4).into_iter().filter_map(|name| table.column(&name)).map(|id| Expr::Column(id).null_test());
    let expr = match row.text(2).as_str() {
        // An exclusion constraint does not parse, and so is left to the database with the columns that it names.
        "c" | "x" => Scope::new(&SYNTAX, table).parse(&row.text(3)),
        // MATCH FULL: all columns are NULL, or none.
        _ if row.flag(7) => {
            Expr::Or(vec![Expr::And(nulls().collect()), Expr::And(nulls().map(Expr::negated).collect())])
        }
        _ => return,
    };
    table.checks.push(Check::new(row.text(1), row.text(3), expr));
}
