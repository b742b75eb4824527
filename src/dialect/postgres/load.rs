//! Rows in COPY's text format, and as a script for psql.

use super::ENGINE;
use super::text::spelt;
use crate::core::batch::RowRef;
use crate::core::value::{Record, Value};
use crate::dialect::dump::{Written, sequences};
use crate::dialect::statements::{multi_row, tuple};
use crate::schema::{Column, ColumnId, Table};

pub fn copy_text(table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Vec<u8> {
    let mut out = Vec::new();
    for row in rows {
        for (place, id) in columns.iter().enumerate() {
            let (start, value) = (out.len(), row.cell(*id));
            spelt(&table.columns[*id], &value).write_text(&mut out);
            if value.is_null() {
                out.splice(start.., *b"\\N");
            } else if out[start..].iter().any(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r')) {
                for byte in out.split_off(start) {
                    match byte {
                        b'\\' | b'\t' | b'\n' | b'\r' => out.extend(byte.escape_ascii()),
                        other => out.push(other),
                    }
                }
            }
            out.push(if place + 1 == columns.len() { b'\n' } else { b'\t' });
        }
    }
    out
}

pub fn head(table: &Table, columns: &[ColumnId]) -> String {
    let (name, columns) = (ENGINE.quote_table(&table.name), ENGINE.quote_columns(table, columns));
    format!("INSERT INTO {name} ({columns}) OVERRIDING SYSTEM VALUE")
}

/// Where the rows of a cycle's table wait, until one statement inserts those of all its tables.
pub fn staging(place: usize) -> String {
    format!("pg_temp.seedbed_cycle_{place}")
}

pub fn inserts(table: &Table, columns: &[ColumnId], stage: Option<usize>, rows: &[RowRef]) -> Vec<String> {
    let head = stage.map_or_else(|| head(table, columns), |place| format!("INSERT INTO {}", staging(place)));
    let literal = |id: ColumnId, value: &Value| ENGINE.literal(&spelt(&table.columns[id], value));
    multi_row(&head, rows.iter().map(|row| tuple(row, columns, literal)))
}

pub fn script_start(tables: &[Written], is_cycle: bool) -> String {
    let mut script = String::from("SET client_encoding = 'UTF8';\nSET standard_conforming_strings = on;\nBEGIN;\n");
    script += "SET LOCAL TimeZone = 'UTC';\nSET LOCAL statement_timeout = 0;\n";
    for (place, (table, columns)) in tables.iter().enumerate().filter(|_| is_cycle) {
        let query = format!("SELECT {} FROM {}", ENGINE.quote_columns(table, columns), ENGINE.quote_table(&table.name));
        script += &format!("CREATE TEMPORARY TABLE {} ON COMMIT DROP AS {query} WITH NO DATA;\n", staging(place));
    }
    script
}

pub fn advance_sequence(column: &Column, sequence: &str, last: i64) -> String {
    let is_behind = if column.counts_down() { ">=" } else { "<=" };
    format!("SELECT setval({}, {last}) FROM {sequence} WHERE last_value {is_behind} {last}", ENGINE.string(sequence))
}

pub fn script_end(tables: &[Written], is_cycle: bool) -> String {
    let insert =
        |(own, place): (&Written, _)| format!("t{place} AS ({} TABLE {})", head(own.0, &own.1), staging(place));
    let inserts: Vec<_> = tables.iter().zip(0..).map(insert).collect();
    let mut script = if is_cycle { format!("WITH {} SELECT;\n", inserts.join(", ")) } else { String::new() };
    for (table, column, sequence) in sequences(tables) {
        let (last, name, literal) = (ENGINE.last_key(column), ENGINE.quote_table(&table.name), ENGINE.string(sequence));
        let is_past =
            format!("{last} {} (SELECT last_value FROM {sequence})", if column.counts_down() { "<=" } else { ">=" });
        script += &format!("SELECT setval({literal}, {last}) FROM {name} HAVING {is_past};\n");
    }
    script + "COMMIT;\n"
}
