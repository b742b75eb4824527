//! Ordering and hashing across the kinds of value that SQL lets meet.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use rust_decimal::prelude::ToPrimitive;

use super::{Value, calendar};

impl Value {
    /// None when either side is NULL or the two cannot be compared.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        use Value::*;
        match (self, other) {
            (Null | Unset, _) | (_, Null | Unset) => None,
            (Int(left), Int(right)) | (Date(left), Date(right)) | (Timestamp(left), Timestamp(right)) => {
                Some(left.cmp(right))
            }
            (Decimal(left), Int(0)) => Some(left.mantissa().cmp(&0)),
            (Text(left), Text(right)) => Some(left.cmp(right)),
            (Bytes(left), Bytes(right)) => Some(left.cmp(right)),
            (Bytes(left), Text(right)) => Some(left.as_slice().cmp(right.as_bytes())),
            (Time(left), Text(right)) => Some(left.cmp(&calendar::parse_time(right)?)),
            (Text(_), Bytes(_) | Time(_)) => other.compare(self).map(Ordering::reverse),
            (Json(_), _) | (_, Json(_)) => {
                Some(if self.to_json()? == other.to_json()? { Ordering::Equal } else { Ordering::Less })
            }
            (Array(left), Array(right)) => compare_lists(left, right),
            (Range(left), Range(right)) => compare_lists(&**left, &**right),
            _ if self.is_temporal() || other.is_temporal() => Some(self.micros()?.cmp(&other.micros()?)),
            (Float(_), _) | (_, Float(_)) => self.magnitude()?.partial_cmp(&other.magnitude()?),
            _ => Some(self.to_decimal()?.cmp(&other.to_decimal()?)),
        }
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.compare(other) == Some(Ordering::Equal)
    }

    /// SQL's IS NOT DISTINCT FROM.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => left == right,
            _ => self == other || self.equals(other),
        }
    }

    /// The value as a collation that ignores case, accents and trailing spaces sees it.
    pub fn folded(&self) -> Self {
        match self {
            Self::Text(text) if text.is_ascii() => Self::text(text.trim_end().to_ascii_lowercase()),
            Self::Text(text) => Self::text(deunicode::deunicode(text).trim_end().to_lowercase()),
            other => other.clone(),
        }
    }
}

fn compare_lists(left: &[Value], right: &[Value]) -> Option<Ordering> {
    for (left, right) in left.iter().zip(right).filter(|(left, right)| left != right) {
        match left.compare(right)? {
            Ordering::Equal => {}
            decided => return Some(decided),
        }
    }
    Some(left.len().cmp(&right.len()))
}

/// Equal numbers hash alike however they are held, because a key and its parent may differ in type.
impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Unset | Self::Null => state.write_u8(0),
            Self::Int(number) => number.hash(state),
            Self::Bool(_) | Self::Decimal(_) | Self::Float(_) => match self.to_decimal() {
                Some(number) if number.is_integer() && number.to_i64().is_some() => {
                    number.to_i64().unwrap_or_default().hash(state);
                }
                number => number.map(|number| number.normalize().to_string()).hash(state),
            },
            Self::Text(text) => text.hash(state),
            Self::Bytes(bytes) => bytes.hash(state),
            Self::Date(_) | Self::Time(_) | Self::Timestamp(_) | Self::Interval { .. } => self.micros().hash(state),
            Self::Array(items) => items.hash(state),
            Self::Range(bounds) => bounds.hash(state),
            Self::Json(json) => json.hash(state),
        }
    }
}
