//! CSV as PostgreSQL writes it: NULL is an empty cell, and empty text is a pair of quotes.
//!
//! The `csv` crate cannot tell those two apart.

use crate::core::batch::{Kind, RowRef};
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
            match row.packed(*id) {
                Some((Kind::Int, number @ 0..100_000_000)) => digits(number as u32, &mut out),
                Some((Kind::Decimal { scale: 2 }, number @ 0..100_000_000)) => {
                    digits(number as u32 / 100, &mut out);
                    out.extend_from_slice(&[b'.', b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]);
                }
                Some((Kind::Timestamp, micros)) if engine.spells_offsets() && table.columns[*id].is_zoned => {
                    Value::Timestamp(micros).write_text(&mut out);
                    out.extend_from_slice(b"+00:00");
                }
                _ => row.read(*id, |value| match &*engine.spelt(&table.columns[*id], value) {
                    Value::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
                    Value::Null => {}
                    Value::Text(own) => text(own, escapes_formulas, &mut out),
                    Value::Bool(flag) => out.extend_from_slice(engine.boolean(*flag).as_bytes()),
                    other @ (Value::Array(_) | Value::Range(_) | Value::Json(_)) => {
                        text(&other.to_string(), escapes_formulas, &mut out)
                    }
                    other => other.write_text(&mut out),
                }),
            }
        }
        out.push(b'\n');
    }
    out
}

/// Works out all eight digits in one word, and copies them at once.
#[inline(always)]
fn digits(number: u32, out: &mut Vec<u8>) {
    let halves = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((halves * 10_486) >> 20) & 0x7F_0000_007F;
    let pairs = hundreds | (halves - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    let all = tens | (pairs - 10 * tens) << 8;
    let zeros = (all.trailing_zeros() / 8).min(7);
    out.extend_from_slice(&((all | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes());
    out.truncate(out.len() - zeros as usize);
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
    for (place, piece) in text.as_bytes().split(|byte| *byte == b'"').enumerate() {
        out.extend_from_slice(&b"\"\""[..place.min(1) * 2]);
        out.extend_from_slice(piece);
    }
    out.push(b'"');
}

#[cfg(test)]
#[test]
fn digits_are_those_of_the_number() {
    for number in (0..100_000_000).step_by(997).chain(0..20_000).chain([99_999_999, 10_000_000]) {
        let mut out = Vec::new();
        digits(number, &mut out);
        assert_eq!(out, number.to_string().as_bytes());
    }
}
