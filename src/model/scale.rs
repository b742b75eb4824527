//! Numbers, dates and durations as points on one line, and back.

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde::{Deserialize, Serialize};

use crate::core::value::Value;
use crate::core::value::calendar::{DAY, SECOND};

/// The lowest and the highest point that a value may have.
pub type Span = (f64, f64);
pub const ANYWHERE: Span = (f64::MIN, f64::MAX);

/// How a column's points are spaced: each is `offset` past a multiple of `step`, as with prices that end in .99.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Scale {
    pub unit: Unit,
    pub step: f64,
    pub offset: f64,
    /// Decimal places.
    pub places: u32,
}

/// Everything to do with time, but for a year, is counted in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Number,
    Year,
    Day,
    Moment,
    /// A moment in text, with a `T` and perhaps a `Z`.
    IsoMoment {
        zoned: bool,
    },
    /// A moment as a whole number of seconds since 1970.
    Epoch,
    TimeOfDay,
    Duration,
}

pub fn position(value: &Value) -> Option<f64> {
    match value {
        Value::Text(_) => value.micros().map(|micros| micros as f64 / 1e6),
        other => other.magnitude().filter(|number| number.is_finite()),
    }
}

impl Unit {
    pub fn is_moment(self) -> bool {
        matches!(self, Self::Day | Self::Moment | Self::IsoMoment { .. } | Self::Epoch)
    }

    pub fn is_dated(self) -> bool {
        self.is_moment() || self == Self::Year
    }
}

impl Scale {
    /// The numbers of the first and the last step from `low` to `high`, if there is one.
    pub fn steps(&self, low: f64, high: f64) -> Option<(i64, i64)> {
        const SLACK: f64 = 1e-4;
        let first = ((low - self.offset) / self.step - SLACK).ceil() as i64;
        let last = ((high - self.offset) / self.step + SLACK).floor() as i64;
        (first <= last).then_some((first, last))
    }

    pub fn has_point_in(&self, (low, high): (f64, f64)) -> bool {
        low <= high + 1e-9 && self.steps(low, high).is_some()
    }

    /// The point between the limits that is closest to `point`. One that is already between them stays as it is.
    pub fn nearest(&self, point: f64, (low, high): (f64, f64)) -> f64 {
        let is_exact = self.unit != Unit::Day && (low..=high).contains(&point);
        let step = ((point - self.offset) / self.step).round() as i64;
        self.steps(low, high).filter(|_| !is_exact).map_or(point, |(first, last)| self.point(step.clamp(first, last)))
    }

    pub fn point(&self, step: i64) -> f64 {
        self.offset + step as f64 * self.step
    }

    /// The smallest difference that the column can show.
    pub fn tick(&self) -> f64 {
        if self.unit == Unit::Day { 86_400.0 } else { 0.1_f64.powi(self.places as i32) }
    }

    pub fn value(&self, point: f64) -> Value {
        let factor = 10_f64.powi(self.places as i32);
        // A half that binary arithmetic left just short still rounds away from zero, as it does in SQL.
        let ticks = (point * factor * (1.0 + 4.0 * f64::EPSILON)).round();
        let micros = (ticks * (SECOND as f64 / factor)).round() as i64;
        match self.unit {
            Unit::Number | Unit::Year if ticks.abs() >= 9e18 => {
                Decimal::from_f64(point).map_or(Value::Float(point), Value::Decimal)
            }
            Unit::Number | Unit::Year if self.places == 0 => Value::Int(ticks as i64),
            Unit::Number | Unit::Year => Value::Decimal(Decimal::new(ticks as i64, self.places)),
            Unit::Epoch => Value::Int(point.round() as i64),
            Unit::Day => Value::Date(micros.div_euclid(DAY)),
            Unit::Moment => Value::Timestamp(micros),
            Unit::IsoMoment { zoned } => {
                Value::text(Value::Timestamp(micros).to_string().replace(' ', "T") + if zoned { "Z" } else { "" })
            }
            Unit::TimeOfDay => Value::Time(micros),
            Unit::Duration => Value::Interval { months: 0, micros },
        }
    }
}
