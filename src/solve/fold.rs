//! Aggregates of a row's children, for a profile, a model, a goal and a report alike.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::Context;
use crate::core::value::{Row, Value};
use crate::schema::Expr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fold {
    Count,
    Sum,
    Average,
    Least,
    Greatest,
    /// In the order in which the children are made, which is that of a walk.
    Last,
}

/// A fold of the values so far. The default one has had none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Accumulator {
    value: Value,
    count: i64,
}

impl Fold {
    pub const ALL: [Self; 6] = [Self::Count, Self::Sum, Self::Average, Self::Least, Self::Greatest, Self::Last];

    /// As SQL and a profile spell it.
    pub fn name(self) -> &'static str {
        ["count", "sum", "avg", "min", "max", "last"][self as usize]
    }

    /// `next` is not NULL. A sum of what are not numbers, or one that overflows, is NULL.
    pub fn add(self, so_far: &mut Accumulator, next: Value) {
        so_far.value = match self {
            Self::Count => Value::Null,
            Self::Last => next,
            Self::Sum | Self::Average => {
                let sum = if so_far.count == 0 { Some(Decimal::ZERO) } else { so_far.value.to_decimal() };
                let sum = sum.zip(next.to_decimal()).and_then(|(sum, next)| sum.checked_add(next));
                sum.map_or(Value::Null, Value::Decimal)
            }
            Self::Least | Self::Greatest => {
                let stays = so_far.value.compare(&next).is_some_and(|order| order.is_lt() == (self == Self::Least));
                if stays { std::mem::take(&mut so_far.value) } else { next }
            }
        };
        so_far.count += 1;
    }

    /// Without any value, a sum is 0.
    pub fn result(self, Accumulator { value, count }: &Accumulator) -> Value {
        match (self, *count) {
            (Self::Count, _) | (Self::Sum, 0) => Value::Int(*count),
            (_, 0) => Value::Null,
            (Self::Average, _) => {
                value.to_decimal().map_or(Value::Unset, |sum| Value::Decimal(sum / Decimal::from(*count)))
            }
            _ => value.clone(),
        }
    }

    pub fn of_values(self, values: impl IntoIterator<Item = Value>) -> Value {
        let mut so_far = Accumulator::default();
        values.into_iter().filter(Value::is_present).for_each(|value| self.add(&mut so_far, value));
        self.result(&so_far)
    }

    /// A row in which `expr` has no value is left out.
    pub fn of_rows<'r>(self, expr: &Expr, rows: impl IntoIterator<Item = &'r Row>, clock: i64) -> Value {
        self.of_values(rows.into_iter().filter_map(|row| Context { row, clock }.value(expr).ok()))
    }
}
