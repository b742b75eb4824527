//! One kept column, in the least memory that its values allow.

use rust_decimal::Decimal;

use crate::core::value::Value;

const NULL: i64 = i64::MIN;

#[derive(Debug, Clone)]
pub enum Cells {
    /// Evenly spaced keys are computed from their place, and take no memory.
    Run {
        first: i64,
        step: i64,
    },
    /// The kind is None while all are NULL.
    Packed(Option<Kind>, Vec<i64>),
    Uuids(Vec<u128>),
    Stored(Vec<Value>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Bool,
    Date,
    Timestamp,
    Decimal { scale: u32 },
}

impl Cells {
    pub fn get(&self, place: usize) -> Value {
        match self {
            Self::Run { first, step } => Value::Int(first.wrapping_add(step.wrapping_mul(place as i64))),
            Self::Packed(kind, numbers) => match (kind, numbers[place]) {
                (None, _) | (_, NULL) => Value::Null,
                (Some(Kind::Int), number) => Value::Int(number),
                (Some(Kind::Bool), number) => Value::Bool(number == 1),
                (Some(Kind::Date), days) => Value::Date(days),
                (Some(Kind::Timestamp), micros) => Value::Timestamp(micros),
                (Some(Kind::Decimal { scale }), number) => Value::Decimal(Decimal::new(number, *scale)),
            },
            Self::Uuids(uuids) => Value::Text(compact_str::format_compact!("{}", uuid::Uuid::from_u128(uuids[place]))),
            Self::Stored(values) => values[place].clone(),
        }
    }

    /// `place` is the number of values so far.
    pub fn push(&mut self, place: usize, value: &Value) {
        while !self.takes(place, value) {
            let mut roomier = match self {
                Self::Run { .. } if place == 0 && uuid(value).is_some() => Self::Uuids(Vec::new()),
                Self::Run { .. } => Self::Packed(None, Vec::new()),
                _ => Self::Stored(Vec::new()),
            };
            (0..place).for_each(|earlier| roomier.push(earlier, &self.get(earlier)));
            *self = roomier;
        }
    }

    fn takes(&mut self, place: usize, value: &Value) -> bool {
        match (&mut *self, value, place) {
            (Self::Run { first, .. }, Value::Int(number), 0) => *first = *number,
            (Self::Run { first, step }, Value::Int(number), 1) => *step = number.wrapping_sub(*first),
            (Self::Run { .. }, ..) => return self.get(place) == *value,
            (Self::Packed(_, numbers), Value::Null, _) => numbers.push(NULL),
            (Self::Packed(kind, numbers), ..) => match packed(value) {
                Some((own, number)) if number != NULL && *kind.get_or_insert(own) == own => numbers.push(number),
                _ => return false,
            },
            (Self::Uuids(uuids), ..) => return uuid(value).map(|uuid| uuids.push(uuid)).is_some(),
            (Self::Stored(values), ..) => values.push(value.clone()),
        }
        true
    }
}

fn packed(value: &Value) -> Option<(Kind, i64)> {
    Some(match value {
        Value::Int(number) => (Kind::Int, *number),
        Value::Bool(flag) => (Kind::Bool, (*flag).into()),
        Value::Date(days) => (Kind::Date, *days),
        Value::Timestamp(micros) => (Kind::Timestamp, *micros),
        Value::Decimal(number) => (Kind::Decimal { scale: number.scale() }, number.mantissa().try_into().ok()?),
        _ => return None,
    })
}

/// Only the usual spelling, which is the one that comes back.
fn uuid(value: &Value) -> Option<u128> {
    // Any other spelling would not come back as it was.
    let text = value.as_str().filter(|text| text.len() == 36 && !text.bytes().any(|byte| byte.is_ascii_uppercase()))?;
    Some(uuid::Uuid::try_parse(text).ok()?.as_u128())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mix_of_values_comes_back() {
        let kinds = [
            Value::Int(7),
            Value::Int(NULL),
            Value::Null,
            Value::Date(7),
            Value::rounded(1.5, 1),
            Value::rounded(1.5, 2),
            Value::text("0f8fad5b-d9cb-469f-a165-70867728950e"),
            Value::text("0F8FAD5B-D9CB-469F-A165-70867728950E"),
        ];
        for mix in 0..kinds.len().pow(4) {
            let values = [0, 1, 2, 3].map(|place| &kinds[mix / kinds.len().pow(place) % kinds.len()]);
            let mut cells = Cells::Run { first: 0, step: 0 };
            values.iter().enumerate().for_each(|(place, value)| cells.push(place, value));
            assert_eq!(format!("{:?}", [0, 1, 2, 3].map(|place| cells.get(place))), format!("{values:?}"));
        }
    }
}
