//! COPY's binary format, which spares the server from parsing.

use rust_decimal::Decimal;

use crate::core::batch::RowRef;
use crate::core::value::calendar::DAY;
use crate::core::value::{Record, Value};
use crate::schema::{Column, ColumnId, Type};

/// The signature, no flags, and no extension.
pub const HEADER: &[u8] = b"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0";
/// The server counts from 2000.
const EPOCH_DAY: i64 = 10_957;

#[derive(Clone, Copy)]
pub enum Field {
    Bool,
    Int { bytes: usize },
    Real,
    Double,
    Numeric,
    Text,
    Jsonb,
    Bytes,
    Uuid,
    Date,
    Timestamp,
}

impl Field {
    pub fn of(column: &Column) -> Option<Self> {
        Some(match (column.declared.split(['(', ' ']).next()?, &column.ty) {
            (_, Type::Array(_)) => return None,
            (_, Type::Enum(_)) | ("text" | "character" | "json", _) => Self::Text,
            ("boolean", _) => Self::Bool,
            ("smallint", _) => Self::Int { bytes: 2 },
            ("integer", _) => Self::Int { bytes: 4 },
            ("bigint", _) => Self::Int { bytes: 8 },
            ("real", _) => Self::Real,
            ("double", Type::Float) => Self::Double,
            ("numeric", _) => Self::Numeric,
            ("jsonb", _) => Self::Jsonb,
            ("bytea", _) => Self::Bytes,
            ("uuid", _) => Self::Uuid,
            ("date", _) => Self::Date,
            ("timestamp", _) => Self::Timestamp,
            _ => return None,
        })
    }

    /// None for a value that only the server can convert.
    fn write(self, value: &Value, out: &mut Vec<u8>) -> Option<()> {
        match (self, value) {
            (Self::Bool, Value::Bool(flag)) => out.push((*flag).into()),
            (Self::Int { bytes: 2 }, Value::Int(number)) => out.extend(i16::try_from(*number).ok()?.to_be_bytes()),
            (Self::Int { bytes: 4 }, Value::Int(number)) => out.extend(i32::try_from(*number).ok()?.to_be_bytes()),
            (Self::Int { .. }, Value::Int(number)) => out.extend(number.to_be_bytes()),
            (Self::Real, Value::Float(number)) => {
                out.extend(Some(*number as f32).filter(|single| single.is_finite())?.to_be_bytes())
            }
            (Self::Double, Value::Float(number)) => out.extend(number.to_be_bytes()),
            (Self::Numeric, Value::Int(_) | Value::Decimal(_)) => numeric(value.to_decimal()?, out)?,
            (Self::Text, _) => value.write_text(out),
            (Self::Jsonb, _) => {
                out.push(1);
                value.write_text(out);
            }
            (Self::Bytes, Value::Bytes(bytes)) => out.extend_from_slice(bytes),
            (Self::Uuid, Value::Text(text)) => out.extend(uuid::Uuid::try_parse(text).ok()?.into_bytes()),
            (Self::Date, Value::Date(days)) => out.extend(i32::try_from(days - EPOCH_DAY).ok()?.to_be_bytes()),
            (Self::Timestamp, Value::Timestamp(micros)) => {
                out.extend(micros.checked_sub(EPOCH_DAY * DAY)?.to_be_bytes())
            }
            _ => return None,
        }
        Some(())
    }
}

pub fn rows(fields: &[(ColumnId, Field)], rows: &[RowRef]) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(rows.len() * fields.len() * 16);
    for row in rows {
        out.extend((fields.len() as i16).to_be_bytes());
        for (id, field) in fields {
            out.extend((-1_i32).to_be_bytes());
            let value = row.cell(*id);
            if !value.is_null() {
                let start = out.len();
                field.write(&value, &mut out)?;
                let length = i32::try_from(out.len() - start).ok()?;
                out[start - 4..start].copy_from_slice(&length.to_be_bytes());
            }
        }
    }
    Some(out)
}

/// Digits in base 10,000, after their count, the first one's power, the sign and the scale.
fn numeric(number: Decimal, out: &mut Vec<u8>) -> Option<()> {
    let (scale, fraction_digits) = (number.scale(), number.scale().div_ceil(4));
    let mut rest =
        u64::try_from(number.mantissa().unsigned_abs()).ok()?.checked_mul(10_u64.pow(fraction_digits * 4 - scale))?;
    let (mut digits, mut count) = ([0; 5], 0);
    while rest > 0 {
        (digits[count], rest, count) = ((rest % 10_000) as i16, rest / 10_000, count + 1);
    }
    let sign = if number.is_sign_negative() { 0x4000 } else { 0 };
    let head = [count as i16, count as i16 - 1 - fraction_digits as i16, sign, scale as i16];
    out.extend(head.into_iter().chain(digits[..count].iter().rev().copied()).flat_map(i16::to_be_bytes));
    Some(())
}
