//! Functions of dates, times and intervals.

use super::{Outcome, Stop};
use crate::core::value::Value;
use crate::core::value::calendar::{self, DAY, HOUR, SECOND, civil};
use crate::schema::Function::{self, *};
use crate::schema::Type;

pub fn call(function: Function, args: &[Value]) -> Option<Outcome> {
    let as_text =
        |ty: Type, moment: &Value| ty.store(moment).map_or(Value::Null, |moment| Value::text(moment.to_string()));
    match (function, args) {
        (Add | Subtract | Multiply | Divide, [left, right]) if left.is_temporal() || right.is_temporal() => {
            Some(operate(function, left, right).ok_or(Stop::Opaque))
        }
        (DateText, [moment]) => Some(Ok(as_text(Type::Date, moment))),
        (DateTimeText, [moment]) => Some(Ok(as_text(Type::TIMESTAMP, moment))),
        (DayNumber, [moment]) => {
            Some(Ok(moment.micros().map_or(Value::Null, |at| Value::Float(at as f64 / DAY as f64))))
        }
        (FromEpoch, [seconds]) => Some(Ok(Value::Timestamp((seconds.magnitude()? * 1e6) as i64))),
        (NewYear, [year]) => {
            let day = jiff::civil::Date::new(year.magnitude()? as i16, 1, 1).map_err(|_| Stop::Error);
            Some(day.map(|day| Value::Timestamp(calendar::micros(day.into()))))
        }
        (Extract, [Value::Text(field), moment]) => extract(field, moment).map(|number| Ok(Value::Int(number))),
        (StartOf, [Value::Text(unit), moment]) => start_of(unit, moment.micros()?).map(|at| Ok(Value::Timestamp(at))),
        _ => None,
    }
}

fn operate(function: Function, left: &Value, right: &Value) -> Option<Value> {
    use Value::{Date, Int, Interval, Time, Timestamp};
    let sign = if function == Subtract { -1 } else { 1 };
    let lasting = |micros| Interval { months: 0, micros };
    Some(match (function, left, right) {
        (Add | Subtract, Date(day), Int(days)) => Date(day.checked_add(days.checked_mul(sign)?)?),
        (Add | Subtract, Time(time), Interval { micros, .. }) => Time((time + sign * micros).rem_euclid(DAY)),
        (Add | Subtract, Date(_) | Timestamp(_), Interval { months, micros }) => {
            Timestamp(calendar::add_months(left.micros()?, sign * months)?.checked_add(sign * micros)?)
        }
        (Add | Subtract, Interval { .. }, Interval { .. }) => {
            lasting(left.micros()?.checked_add(sign * right.micros()?)?)
        }
        (Add, Date(_), Time(time)) => Timestamp(left.micros()? + time),
        (Subtract, Date(end), Date(start)) => Int(end - start),
        (Subtract, _, Date(_) | Timestamp(_) | Time(_)) => lasting(left.micros()?.checked_sub(right.micros()?)?),
        (Multiply, Interval { .. }, _) => lasting((left.micros()? as f64 * right.magnitude()?) as i64),
        (Divide, Interval { .. }, _) => lasting((left.micros()? as f64 / right.magnitude()?) as i64),
        (Add, Int(_) | Interval { .. }, Date(_) | Timestamp(_)) | (Multiply, _, Interval { .. }) => {
            operate(function, right, left)?
        }
        _ => return None,
    })
}

fn extract(field: &str, moment: &Value) -> Option<i64> {
    let micros = moment.micros()?;
    let at = civil(micros);
    Some(match field {
        "epoch" => micros.div_euclid(SECOND),
        _ if matches!(moment, Value::Interval { .. }) => return None,
        "year" => at.year().into(),
        "quarter" => (i64::from(at.month()) + 2) / 3,
        "month" => at.month().into(),
        "day" => at.day().into(),
        "dow" => at.weekday().to_sunday_zero_offset().into(),
        "isodow" => at.weekday().to_monday_one_offset().into(),
        "doy" => at.day_of_year().into(),
        "hour" => at.hour().into(),
        "minute" => at.minute().into(),
        "second" => at.second().into(),
        _ => return None,
    })
}

fn start_of(unit: &str, micros: i64) -> Option<i64> {
    let (at, down_to) = (civil(micros), |unit: i64| micros - micros.rem_euclid(unit));
    Some(match unit {
        "second" => down_to(SECOND),
        "minute" => down_to(60 * SECOND),
        "hour" => down_to(HOUR),
        "day" => down_to(DAY),
        "week" => down_to(DAY) - i64::from(at.weekday().to_monday_zero_offset()) * DAY,
        "month" => calendar::micros(at.first_of_month().start_of_day()),
        "year" => calendar::micros(at.first_of_year().start_of_day()),
        _ => return None,
    })
}
