//! CSV as PostgreSQL writes it: NULL is an empty cell, and empty text is a pair of quotes.
//!
//! The `csv` crate cannot tell those two apart.

use crate::core::batch::RowRef;
use crate::core::value::Value;
use crate::dialect::{Engine, Written};

pub fn header((table, columns): &Written, escapes_formulas: bool) -> Vec<u8> {
    let mut out = Vec::new();
    for (place, id) in columns.iter().enumerate() {
        out.extend((place > 0).then_some(b','));
        text(&table.columns[*id].name, escapes_formulas, &mut out);
    }
    out.push(b'\n');
    out
}

pub fn rows((table, columns): &Written, rows: &[RowRef], engine: Engine, escapes_formulas: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(rows.len() * columns.len() * 16);
    for row in rows {
        for (place, id) in columns.iter().enumerate() {
            if place > 0 {
                out.push(b',');
            }
            row.read(*id, |value| match &*engine.spelt(&table.columns[*id], value) {
                Value::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
                Value::Null => {}
                Value::Text(own) => text(own, escapes_formulas, &mut out),
                Value::Bool(flag) => out.extend_from_slice(engine.boolean(*flag).as_bytes()),
                other @ (Value::Array(_) | Value::Range(_) | Value::Json(_)) => {
                    text(&other.to_string(), escapes_formulas, &mut out)
                }
                other => other.write_text(&mut out),
            });
        }
        out.push(b'\n');
    }
    out
}

fn text(text: &str, escapes_formulas: bool, out: &mut Vec<u8>) {
    let is_formula =
        escapes_formulas && text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n']);
    let has_special = text.bytes().fold(false, |found, byte| found | matches!(byte, b',' | b'"' | b'\n' | b'\r'));
    // Alone on a line, `\.` ends the data for psql.
    if !(is_formula || has_special || text.is_empty() || text == "\\.") {
        return out.extend_from_slice(text.as_bytes());
    }
    out.extend_from_slice(if is_formula { b"\"'" } else { b"\"" });
    out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
    out.push(b'"');
}
