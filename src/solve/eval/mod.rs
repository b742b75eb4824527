//! The three-valued evaluator. It also runs on rows that are only partly chosen.

mod arithmetic;
mod containers;
mod moments;
mod text;

use std::borrow::Cow;

use crate::core::value::{Record, Value};
use crate::schema::{Expr, Function, Type};

/// Why an expression has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// It reads a column that is not chosen yet.
    Undecided,
    /// Only the database knows.
    Opaque,
    /// The database would raise an error, as on a division by zero.
    Error,
}

pub type Outcome<T = Value> = Result<T, Stop>;

/// What a CHECK makes of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passes,
    Fails,
    Open,
}

pub struct Context<'a, R: ?Sized = [Value]> {
    pub row: &'a R,
    /// The server's clock, in microseconds since 1970.
    pub clock: i64,
}

impl<'a, R: Record + ?Sized> Context<'a, R> {
    pub fn judge(&self, check: &'a Expr) -> Verdict {
        match self.truth(check) {
            Ok(Some(false)) | Err(Stop::Error) => Verdict::Fails,
            Ok(_) => Verdict::Passes,
            Err(_) => Verdict::Open,
        }
    }

    /// None is SQL's UNKNOWN.
    pub fn truth(&self, expr: &'a Expr) -> Outcome<Option<bool>> {
        // Most CHECKs compare a column with a constant or with another column.
        if let Expr::Compare(comparison, left, right) = expr
            && let Some((left, right)) = self.leaf(left).zip(self.leaf(right))
            && let Some(order) = left.compare(&right)
        {
            return Ok(Some(comparison.holds(order)));
        }
        Ok(match &*self.borrow(expr)? {
            Value::Null => None,
            Value::Bool(flag) => Some(*flag),
            other => Some(other.magnitude().is_some_and(|number| number != 0.0)),
        })
    }

    fn leaf(&self, expr: &'a Expr) -> Option<Cow<'a, Value>> {
        match expr {
            Expr::Literal(value) => Some(Cow::Borrowed(value)),
            Expr::Column(id) => Some(self.row.cell(*id)),
            _ => None,
        }
    }

    pub fn value(&self, expr: &'a Expr) -> Outcome {
        self.borrow(expr).map(Cow::into_owned)
    }

    fn borrow(&self, expr: &'a Expr) -> Outcome<Cow<'a, Value>> {
        let three_valued = |truth: Option<bool>| truth.map_or(Value::Null, Value::Bool);
        Ok(Cow::Owned(match expr {
            Expr::Literal(value) => return Ok(Cow::Borrowed(value)),
            Expr::Column(id) => return Some(self.row.cell(*id)).filter(|cell| !cell.is_unset()).ok_or(Stop::Undecided),
            Expr::Opaque(_) => return Err(Stop::Opaque),
            Expr::Not(inner) => three_valued(self.truth(inner)?.map(|flag| !flag)),
            Expr::And(parts) => three_valued(self.connective(parts, false)?),
            Expr::Or(parts) => three_valued(self.connective(parts, true)?),
            Expr::IsNull(inner) => Value::Bool(self.borrow(inner)?.is_null()),
            Expr::Compare(comparison, left, right) => match (self.borrow(left), self.borrow(right)) {
                (Err(Stop::Error), _) | (_, Err(Stop::Error)) => return Err(Stop::Error),
                (Ok(side), _) | (_, Ok(side)) if side.is_null() => Value::Null,
                (left, right) => {
                    let (left, right) = (left?, right?);
                    if right.is_null() {
                        return Ok(right);
                    }
                    Value::Bool(comparison.holds(left.compare(&right).ok_or(Stop::Opaque)?))
                }
            },
            Expr::Matches(subject, pattern) => match &*self.borrow(subject)? {
                Value::Null => Value::Null,
                other => Value::Bool(pattern.matches(&text::of(other))),
            },
            Expr::Case(arms, otherwise) => {
                for (condition, result) in arms {
                    if self.truth(condition)? == Some(true) {
                        return self.borrow(result);
                    }
                }
                return self.borrow(otherwise);
            }
            Expr::Cast(inner, ty) => cast(&*self.borrow(inner)?, ty)?,
            Expr::Call(function, args) => self.call(*function, args)?,
        }))
    }

    /// AND when `decisive` is false, OR when it is true.
    fn connective(&self, parts: &'a [Expr], decisive: bool) -> Outcome<Option<bool>> {
        let mut result = Ok(Some(!decisive));
        for part in parts {
            match self.truth(part) {
                Ok(Some(flag)) if flag == decisive => return Ok(Some(decisive)),
                Ok(Some(_)) => {}
                Ok(None) => result = result.and(Ok(None)),
                Err(Stop::Error) if result.is_ok() => return Err(Stop::Error),
                Err(stop) => result = result.and(Err(stop)),
            }
        }
        result
    }

    fn call(&self, function: Function, args: &'a [Expr]) -> Outcome {
        match args {
            _ if function == Function::Coalesce => {
                let first = args.iter().map(|arg| self.value(arg)).find(|value| value != &Ok(Value::Null));
                first.unwrap_or(Ok(Value::Null))
            }
            [only] => apply(function, &[self.value(only)?], self.clock),
            [left, right] => apply(function, &[self.value(left)?, self.value(right)?], self.clock),
            _ => apply(function, &args.iter().map(|arg| self.value(arg)).collect::<Outcome<Vec<_>>>()?, self.clock),
        }
    }
}

fn apply(function: Function, args: &[Value], clock: i64) -> Outcome {
    use Function::*;
    let present = || args.iter().filter(|arg| arg.is_present());
    let order = |left: &&Value, right: &&Value| left.compare(right).unwrap_or(std::cmp::Ordering::Equal);
    Ok(match (function, args) {
        (Now, _) => Value::Timestamp(clock),
        (CountNonNulls, _) => Value::Int(present().count() as i64),
        (CountNulls, _) => Value::Int((args.len() - present().count()) as i64),
        (Least, _) => present().min_by(order).cloned().unwrap_or(Value::Null),
        (Greatest, _) => present().max_by(order).cloned().unwrap_or(Value::Null),
        (NullIf, [value, other]) if value.equals(other) => Value::Null,
        (NullIf, [value, _]) => value.clone(),
        (StorageClass, [value]) => Value::text(storage_class(value)),
        (MakeArray, _) => Value::Array(args.to_vec()),
        (MakeRange, _) => containers::make_range(args)?,
        _ if args.iter().any(Value::is_null) => Value::Null,
        _ => {
            let families = [containers::call, moments::call, arithmetic::call, text::call];
            families.iter().find_map(|call| call(function, args)).unwrap_or(Err(Stop::Opaque))?
        }
    })
}

fn cast(value: &Value, ty: &Type) -> Outcome {
    match (value, ty) {
        (Value::Int(number), Type::Bool) => Ok(Value::Bool(*number != 0)),
        (Value::Text(_), Type::Text(_)) => ty.coerce_lossy(value).ok_or(Stop::Error),
        _ => ty.store(value).ok_or(Stop::Error),
    }
}

fn storage_class(value: &Value) -> &'static str {
    match value {
        Value::Null | Value::Unset => "null",
        Value::Bool(_) | Value::Int(_) => "integer",
        Value::Decimal(_) | Value::Float(_) => "real",
        Value::Bytes(_) => "blob",
        _ => "text",
    }
}
