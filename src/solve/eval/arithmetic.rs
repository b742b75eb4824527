//! Functions of numbers. Exact where the operands are exact.

use rust_decimal::Decimal;
use rust_decimal::RoundingStrategy::{MidpointAwayFromZero, ToNegativeInfinity, ToPositiveInfinity, ToZero};

use super::{Outcome, Stop};
use crate::core::value::Value;
use crate::schema::Function::{self, *};

pub fn call(function: Function, args: &[Value]) -> Option<Outcome> {
    let checked = |result: Option<Value>| Some(result.ok_or(Stop::Error));
    match (function, args) {
        (Add | Subtract | Multiply | Divide | DivideExactly | Remainder, [left, right]) => {
            left.magnitude().and(right.magnitude())?;
            checked(match (whole(left), whole(right)) {
                (Some(left), Some(right)) if function != DivideExactly => integers(function, left, right),
                _ if args.iter().any(|arg| matches!(arg, Value::Float(_))) => {
                    floats(function, left.magnitude()?, right.magnitude()?)
                }
                _ => decimals(function, left.to_decimal()?, right.to_decimal()?),
            })
        }
        (BitAnd, [left, right]) => checked(Some(Value::Int(left.to_int()? & right.to_int()?))),
        (BitOr, [left, right]) => checked(Some(Value::Int(left.to_int()? | right.to_int()?))),
        (Power, [base, exponent]) => checked(finite(base.magnitude()?.powf(exponent.magnitude()?))),
        (SquareRoot, [number]) => checked(finite(number.magnitude()?.sqrt())),
        (Abs, [Value::Int(number)]) => checked(number.checked_abs().map(Value::Int)),
        (Abs, [Value::Float(number)]) => checked(finite(number.abs())),
        (Abs, [number]) => checked(Some(Value::Decimal(number.to_decimal()?.abs()))),
        (Sign, [number]) => checked(Some(Value::Int(number.compare(&Value::Int(0))? as i64))),
        (Round | Truncate | Floor | Ceiling, [number, places @ ..]) => {
            let places = places.first().map_or(Some(0), |places| u32::try_from(places.to_int()?).ok())?;
            let strategy = match function {
                Round => MidpointAwayFromZero,
                Floor => ToNegativeInfinity,
                Ceiling => ToPositiveInfinity,
                _ => ToZero,
            };
            checked(Some(Value::Decimal(number.to_decimal()?.round_dp_with_strategy(places, strategy))))
        }
        _ => None,
    }
}

fn whole(value: &Value) -> Option<i64> {
    matches!(value, Value::Int(_) | Value::Bool(_)).then(|| value.to_int())?
}

fn finite(number: f64) -> Option<Value> {
    number.is_finite().then_some(Value::Float(number))
}

fn integers(function: Function, left: i64, right: i64) -> Option<Value> {
    let result = match function {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Remainder => left.checked_rem(right),
        _ => left.checked_div(right),
    };
    result.map(Value::Int)
}

fn decimals(function: Function, left: Decimal, right: Decimal) -> Option<Value> {
    let result = match function {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Remainder => left.checked_rem(right),
        _ => left.checked_div(right),
    };
    result.map(Value::Decimal)
}

fn floats(function: Function, left: f64, right: f64) -> Option<Value> {
    finite(match function {
        Add => left + right,
        Subtract => left - right,
        Multiply => left * right,
        Remainder => left % right,
        _ => left / right,
    })
}
