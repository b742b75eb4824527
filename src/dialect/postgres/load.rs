//! COPY's text format.

use super::text::spelt;
use crate::core::value::Row;
use crate::schema::{ColumnId, Table};

pub fn copy_text<'a>(table: &Table, columns: &[ColumnId], rows: impl Iterator<Item = &'a Row>) -> Vec<u8> {
    let mut out = Vec::new();
    for row in rows {
        for (place, id) in columns.iter().enumerate() {
            let start = out.len();
            spelt(&table.columns[*id], &row[*id]).write_text(&mut out);
            if row[*id].is_null() {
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
