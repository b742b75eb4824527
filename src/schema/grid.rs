//! Every ordered type as a run of whole ticks, so that one piece of code can bound, count and draw them all.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::Type;
use crate::core::value::Value;
use crate::core::value::calendar::{self, DAY, SECOND, YEAR};

/// Finer ticks would leave too little range in 64 bits.
const MAX_SCALE: i32 = 6;
/// The ticks of a type that does not fix its scale.
const FREE_SCALE: i32 = 4;
/// In seconds.
pub(super) const LONGEST_TIME: i64 = 839 * 3600 - 1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grid {
    pub unit: Unit,
    pub min: i64,
    pub max: i64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Whole,
    /// A tick is ten to the power of minus `scale`.
    Fraction {
        scale: i32,
    },
    Day,
    SecondOfDay,
    Second,
    SecondsLong,
}

impl Type {
    pub fn grid(&self) -> Option<Grid> {
        let grid = |unit, min, max| Some(Grid { unit, min, max });
        match *self {
            Self::Int { min, max } => grid(Unit::Whole, min, max),
            Self::Decimal { digits, unsigned } => {
                let (precision, scale) = digits.unwrap_or((18, FREE_SCALE));
                let kept = scale.min(MAX_SCALE);
                let max = 10_i64.pow((precision as i32 + kept - scale).clamp(0, 18) as u32) - 1;
                let unit = if kept == 0 { Unit::Whole } else { Unit::Fraction { scale: kept } };
                grid(unit, if unsigned { 0 } else { -max }, max)
            }
            Self::Float => Self::NUMBER.grid(),
            Self::Domain { ref base, .. } => base.grid(),
            Self::Date => Self::TIMESTAMP.grid().and_then(|all| grid(Unit::Day, all.min / 86_400, all.max / 86_400)),
            Self::Time => grid(Unit::SecondOfDay, 0, DAY / SECOND - 1),
            Self::LongTime => grid(Unit::SecondOfDay, -LONGEST_TIME, LONGEST_TIME),
            Self::Timestamp { min, max } => grid(Unit::Second, min / SECOND, max / SECOND),
            Self::Interval => grid(Unit::SecondsLong, -1000 * YEAR / SECOND, 1000 * YEAR / SECOND),
            _ => None,
        }
    }
}

fn power_of_ten(exponent: i32) -> Decimal {
    match exponent.clamp(-28, 28) {
        exponent @ 0.. => Decimal::from_i128_with_scale(10_i128.pow(exponent as u32), 0),
        exponent => Decimal::new(1, exponent.unsigned_abs()),
    }
}

impl Grid {
    pub fn value(&self, tick: i64) -> Value {
        match self.unit {
            Unit::Whole => Value::Int(tick),
            Unit::Fraction { scale: scale @ 0.. } => Value::Decimal(Decimal::new(tick, scale as u32)),
            Unit::Fraction { scale } => Value::Decimal(Decimal::from(tick).saturating_mul(power_of_ten(-scale))),
            Unit::Day => Value::Date(tick),
            Unit::SecondOfDay => Value::Time(tick * SECOND),
            Unit::Second => Value::Timestamp(tick * SECOND),
            Unit::SecondsLong => Value::Interval { months: 0, micros: tick * SECOND },
        }
    }

    /// The ticks at or below and at or above `value`, which may lie outside the type's limits.
    pub fn neighbours(&self, value: &Value) -> Option<(i64, i64)> {
        let whole =
            |micros: i64, unit: i64| (micros.div_euclid(unit), (micros.saturating_add(unit - 1)).div_euclid(unit));
        Some(match (self.unit, value) {
            (Unit::Whole, Value::Int(number)) => (*number, *number),
            (Unit::Fraction { scale }, Value::Decimal(number))
                if number.scale() as i32 == scale && number.mantissa().abs() < i64::MAX.into() =>
            {
                (number.mantissa() as i64, number.mantissa() as i64)
            }
            (Unit::Day, Value::Date(days)) => (*days, *days),
            (Unit::Whole | Unit::Fraction { .. }, _) => {
                let number = value.to_decimal()?;
                let beyond = if number.is_sign_negative() { i64::MIN } else { i64::MAX };
                let scale = if let Unit::Fraction { scale } = self.unit { scale } else { 0 };
                let ticks = number.saturating_mul(power_of_ten(scale));
                (ticks.floor().to_i64().unwrap_or(beyond), ticks.ceil().to_i64().unwrap_or(beyond))
            }
            (Unit::Day, _) => whole(value.micros()?, DAY),
            (Unit::SecondOfDay, Value::Text(text)) => whole(calendar::parse_time(text)?, SECOND),
            _ => whole(value.micros()?, SECOND),
        })
    }

    pub fn tick(&self, value: &Value) -> Option<i64> {
        self.neighbours(value).map(|(below, _)| below)
    }

    /// A wide number may lie beyond the ticks, and then the last one stands for it.
    pub fn nearest_tick(&self, value: &Value) -> Option<i64> {
        self.tick(value).map(|tick| tick.clamp(self.min, self.max))
    }

    /// With ticks large enough to reach `value`.
    pub fn reaching(mut self, value: &Value) -> Self {
        while self.tick(value) != self.nearest_tick(value) {
            self.unit = match self.unit {
                Unit::Whole => Unit::Fraction { scale: -1 },
                Unit::Fraction { scale: scale @ -20.. } => Unit::Fraction { scale: scale - 1 },
                _ => break,
            };
        }
        self
    }

    pub fn ticks_per_unit(&self) -> f64 {
        match self.unit {
            Unit::Fraction { scale } => 10_f64.powi(scale),
            Unit::Day => 1.0 / 86_400.0,
            _ => 1.0,
        }
    }
}
