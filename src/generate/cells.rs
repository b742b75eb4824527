//! One column that children read, in the least memory that its values allow.

use crate::core::batch::ColumnBuffer;
use crate::core::value::Value;

#[derive(Debug, Clone)]
pub enum Cells {
    /// Evenly spaced keys are computed from their place, and take no memory.
    Run {
        first: i64,
        step: i64,
    },
    Uuids(Vec<u128>),
    Buffer(ColumnBuffer),
}

impl Cells {
    #[inline(always)]
    pub fn get(&self, place: usize) -> Value {
        match self {
            Self::Run { first, step } => Value::Int(first.wrapping_add(step.wrapping_mul(place as i64))),
            Self::Uuids(uuids) => spelt(uuids[place]),
            Self::Buffer(buffer) => buffer.get(place).into_owned(),
        }
    }

    pub fn gather(&self, places: impl Iterator<Item = Option<usize>> + Clone) -> ColumnBuffer {
        match self {
            Self::Run { first, step } => {
                ColumnBuffer::of_integers(places.map(|at| Some(first.wrapping_add(step.wrapping_mul(at? as i64)))))
            }
            Self::Uuids(_) => {
                ColumnBuffer::Values(places.map(|at| at.map_or(Value::Unset, |at| self.get(at))).collect())
            }
            Self::Buffer(buffer) => buffer.gather(places),
        }
    }

    /// `place` is the number of values so far.
    pub fn push(&mut self, place: usize, value: &Value) {
        while !self.takes(place, value) {
            let is_uuid = place == 0 && uuid(value).is_some();
            let mut roomier = if is_uuid { Self::Uuids(Vec::new()) } else { Self::Buffer(ColumnBuffer::EMPTY) };
            (0..place).for_each(|earlier| roomier.push(earlier, &self.get(earlier)));
            *self = roomier;
        }
    }

    fn takes(&mut self, place: usize, value: &Value) -> bool {
        match (&mut *self, value, place) {
            (Self::Run { first, .. }, Value::Int(number), 0) => *first = *number,
            (Self::Run { first, step }, Value::Int(number), 1) => *step = number.wrapping_sub(*first),
            (Self::Run { .. }, ..) => return self.get(place) == *value,
            (Self::Uuids(uuids), ..) => return uuid(value).map(|uuid| uuids.push(uuid)).is_some(),
            (Self::Buffer(buffer), ..) => buffer.set(place, value.clone(), 0),
        }
        true
    }
}

fn spelt(uuid: u128) -> Value {
    Value::text(&*uuid::Uuid::from_u128(uuid).hyphenated().encode_lower(&mut [0; 36]))
}

/// Only the usual spelling, which is the one that comes back.
fn uuid(value: &Value) -> Option<u128> {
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
            Value::Int(i64::MIN),
            Value::Unset,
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
