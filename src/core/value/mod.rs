//! One cell's value, whatever the engine.

pub mod calendar;
mod compare;
mod stored;
mod text;

use std::borrow::Cow;

use compact_str::CompactString;
use rust_decimal::Decimal;
use rust_decimal::prelude::{FromPrimitive, ToPrimitive};
pub use text::{parse_list, quote_element};

pub type Row = Vec<Value>;

/// A row's values, however they are stored.
pub trait Record {
    fn cell(&self, column: usize) -> Cow<'_, Value>;

    /// A hash of the values of some columns, as of a key.
    fn fingerprint(&self, columns: &[usize]) -> u64 {
        super::random::fingerprint(columns.iter().map(|column| self.cell(*column)))
    }
}

impl<T: AsRef<[Value]> + ?Sized> Record for T {
    #[inline]
    fn cell(&self, column: usize) -> Cow<'_, Value> {
        Cow::Borrowed(&self.as_ref()[column])
    }
}

pub trait RecordMut: Record {
    fn set(&mut self, column: usize, value: Value);
}

impl RecordMut for Row {
    fn set(&mut self, column: usize, value: Value) {
        self[column] = value;
    }
}

#[derive(Debug, Clone, PartialEq, Default)]
// A whole word for the tag makes it no larger, and quicker to move.
#[repr(u64)]
pub enum Value {
    /// Not chosen yet, or left to the database.
    #[default]
    Unset,
    Null,
    Bool(bool),
    Int(i64),
    Decimal(Decimal),
    Float(f64),
    Text(CompactString),
    Bytes(Vec<u8>),
    /// Days since 1970.
    Date(i64),
    /// Microseconds since midnight.
    Time(i64),
    /// Microseconds since 1970, in UTC.
    Timestamp(i64),
    Interval {
        months: i64,
        micros: i64,
    },
    Array(Vec<Value>),
    /// Lower bound included, upper bound excluded; NULL is unbounded.
    Range(Box<[Value; 2]>),
    Json(Box<serde_json::Value>),
}

impl Value {
    pub fn text(text: impl Into<CompactString>) -> Self {
        Self::Text(text.into())
    }

    pub fn json(json: serde_json::Value) -> Self {
        Self::Json(Box::new(json))
    }

    /// `number` rounded to `places` decimal places.
    pub fn rounded(number: f64, places: u32) -> Self {
        Self::Decimal(Decimal::new((number * 10_f64.powi(places as i32)).round() as i64, places))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_unset(&self) -> bool {
        matches!(self, Self::Unset)
    }

    pub fn is_present(&self) -> bool {
        !matches!(self, Self::Null | Self::Unset)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn to_decimal(&self) -> Option<Decimal> {
        match self {
            Self::Bool(flag) => Some(u8::from(*flag).into()),
            Self::Int(number) => Some((*number).into()),
            Self::Decimal(number) => Some(*number),
            Self::Float(number) => Decimal::from_f64(*number),
            Self::Text(text) => text.trim().parse().or_else(|_| Decimal::from_scientific(text.trim())).ok(),
            _ => None,
        }
    }

    pub fn to_int(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            other => other.to_decimal()?.to_i64(),
        }
    }

    /// Numbers as themselves, and anything to do with time in seconds.
    pub fn magnitude(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            Self::Date(_) | Self::Time(_) | Self::Timestamp(_) | Self::Interval { .. } => {
                Some(self.micros()? as f64 / 1e6)
            }
            other => other.to_decimal()?.to_f64(),
        }
    }

    /// A moment or a duration in microseconds, with a month as 30 days.
    pub fn micros(&self) -> Option<i64> {
        match self {
            Self::Date(days) => days.checked_mul(calendar::DAY),
            Self::Time(micros) | Self::Timestamp(micros) => Some(*micros),
            Self::Interval { months, micros } => months.checked_mul(30 * calendar::DAY)?.checked_add(*micros),
            Self::Text(text) => calendar::parse_timestamp(text),
            _ => None,
        }
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Self::Date(_) | Self::Time(_) | Self::Timestamp(_) | Self::Interval { .. })
    }

    pub fn to_json(&self) -> Option<serde_json::Value> {
        match self {
            Self::Json(json) => Some((**json).clone()),
            Self::Text(text) => serde_json::from_str(text).ok(),
            _ => None,
        }
    }

    pub fn from_json_leaf(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Null => Self::Null,
            serde_json::Value::Bool(flag) => Self::Bool(*flag),
            serde_json::Value::Number(number) => {
                number.as_i64().map_or(Self::Float(number.as_f64().unwrap_or_default()), Self::Int)
            }
            serde_json::Value::String(text) => Self::text(&**text),
            other => Self::json(other.clone()),
        }
    }

    /// The value as a leaf of a JSON document.
    pub fn to_json_leaf(&self) -> serde_json::Value {
        match self {
            Self::Unset | Self::Null => serde_json::Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) => (*number).into(),
            Self::Decimal(_) | Self::Float(_) => self.magnitude().into(),
            Self::Array(items) => items.iter().map(Self::to_json_leaf).collect(),
            Self::Json(json) => (**json).clone(),
            other => other.to_string().into(),
        }
    }
}
