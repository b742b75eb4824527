//! Moving a personal number or time a little.

use crate::core::value::Value;
use crate::core::value::calendar::DAY;
use crate::privacy::Measure;

const MOST_DAYS: i64 = 180;
/// About ten kilometres.
const MOST_DEGREES: f64 = 0.1;

/// `point` is from 0 to 1. A value other than no pay always moves.
pub fn shifted(value: &Value, measure: Measure, point: f64) -> Option<Value> {
    let share = (0.2 + 0.8 * (2.0 * point).fract()) * if point < 0.5 { -1.0 } else { 1.0 };
    let days = (share * MOST_DAYS as f64) as i64;
    let shifted = match (value, value.micros()) {
        (Value::Date(own), _) => Value::Date(own + days),
        (Value::Text(own), Some(micros)) => {
            Value::text(Value::Date(micros.div_euclid(DAY) + days).to_string() + own.get(10..).unwrap_or_default())
        }
        (_, Some(micros)) => Value::Timestamp(micros + days * DAY),
        _ => match (measure, value.magnitude()?) {
            (Measure::Coordinate, degrees) => Value::rounded(degrees + share * MOST_DEGREES, 6),
            // A year, a month or a day.
            (Measure::Birth, part) if part < 3000.0 => {
                Value::Int(part as i64 + if part > 2.0 { -1 - i64::from(share > 0.0) } else { 1 })
            }
            (_, amount) => {
                Value::rounded(as_round(amount, share / 10.0), if matches!(value, Value::Int(_)) { 0 } else { 2 })
            }
        },
    };
    Some(if value.as_str().is_some() { Value::text(shifted.to_string()) } else { shifted })
}

/// The amount changed by about a `share`, and as round as it was, since a CHECK may ask for that.
fn as_round(amount: f64, share: f64) -> f64 {
    let units = [1000.0, 500.0, 100.0, 10.0, 1.0];
    let unit = units.into_iter().find(|unit| amount % unit == 0.0 && amount.abs() >= 10.0 * unit).unwrap_or(0.01);
    amount + ((amount * share / unit).abs().floor().max(f64::from(amount != 0.0)) * unit).copysign(share)
}
