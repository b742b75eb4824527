//! COPY's text format.

use super::text::spelt;
use crate::core::batch::RowRef;
use crate::core::value::Record;
use crate::schema::{ColumnId, Table};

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
