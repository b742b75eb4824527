//! Reading columns and samples.

use super::text;
use crate::core::value::Value;
use crate::dialect::postgres::ENGINE;
use crate::dialect::user_sql::filter_after;
use crate::schema::{Column, Table, Type};

pub fn term(column: &Column, limit: Option<usize>) -> String {
    let name = ENGINE.quote(&column.name);
    match (&column.ty, limit) {
        // Money prints in the server's locale.
        _ if column.declared == "money" => format!("{name}::numeric"),
        (Type::Text(_) | Type::Bytes { .. } | Type::Json | Type::Written(_) | Type::Unknown, Some(limit)) => {
            format!("left({name}::text, {limit})")
        }
        _ => name,
    }
}

pub fn query(table: &Table, terms: &str, method: &str, share: f64) -> String {
    let (rows, percent, filter) = (own_rows(table), share * 100.0, filter_after("WHERE", table));
    format!("SELECT {terms} FROM {rows} TABLESAMPLE {method} ({percent}) REPEATABLE (0){filter}")
}

pub fn own_rows(table: &Table) -> String {
    format!("{}{}", if table.storage.has_heirs { "ONLY " } else { "" }, ENGINE.quote_table(&table.name))
}

/// The first column of each B-tree or hash index that covers every row, of the table or of its partitions.
pub fn index_starts(table: &Table) -> String {
    format!(
        "SELECT attname FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
        JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
        WHERE coalesce(pg_partition_root(indrelid), indrelid) = {}::regclass
            AND indisvalid AND indpred IS NULL AND amname IN ('btree', 'hash')",
        ENGINE.string(&ENGINE.quote_table(&table.name))
    )
}

/// True of the rows that this transaction wrote: no other row can be seen while its writer is in progress.
pub const IS_WRITTEN_HERE: &str = "CASE WHEN age(xmin) > 0 THEN false
    WHEN txid_current() - age(xmin) >= (SELECT txid_snapshot_xmax(txid_current_snapshot())) THEN true
    ELSE txid_status(txid_current() - age(xmin)) = 'in progress' END";

/// A row that was frozen before the counter wrapped may seem to be written here, but does so in every count.
pub fn count_written(table: &Table) -> String {
    format!("SELECT count(*) FROM {} WHERE {IS_WRITTEN_HERE}", own_rows(table))
}

pub fn view_definition(literal: &str) -> String {
    format!("SELECT pg_get_viewdef(oid) FROM pg_class WHERE relkind IN ('v', 'm')
         AND {literal} IN (relname, relnamespace::regnamespace || '.' || relname) ORDER BY NOT pg_table_is_visible(oid)")
}

pub fn decode(column: &Column, raw: Value) -> Value {
    match (&column.ty, raw.as_str()) {
        (Type::Array(element), Some(text)) if text::is_box(element) => text::parse_boxes(text),
        _ => column.ty.store(&raw).unwrap_or(raw),
    }
}
