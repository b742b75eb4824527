//! Functions of arrays, ranges, binary strings and JSON documents.

use std::cmp::Ordering::{self, Greater, Less};

use serde_json::Value as Json;

use super::{Outcome, Stop};
use crate::core::value::{Value, parse_list};
use crate::schema::Function::{self, *};

pub fn call(function: Function, args: &[Value]) -> Option<Outcome> {
    use Value::{Array, Bool, Bytes, Int, Null, Range};
    let has = |items: &[Value], wanted: &Value| items.iter().any(|item| item.equals(wanted));
    Some(Ok(match (function, args) {
        (Length | ByteLength, [Bytes(bytes)]) => Int(bytes.len() as i64),
        (Element, [Array(items), Int(number)]) => {
            items.get((*number as usize).wrapping_sub(1)).cloned().unwrap_or(Null)
        }
        (Element, [Value::Text(fields), Int(number)]) => {
            parse_list(fields)?.into_iter().nth(*number as usize - 1)?.map_or(Null, Value::text)
        }
        (Length, [Array(items)]) => Int(items.iter().map(leaves).sum()),
        (ArrayLength | Dimensions, [Array(items), ..]) if items.is_empty() => Null,
        (ArrayLength, [Array(items), Int(1)]) => Int(items.len() as i64),
        (Dimensions, [Array(items)]) => Int(1 + i64::from(matches!(items[0], Array(_)))),
        (Contains, [Array(items), Array(wanted)]) => Bool(wanted.iter().all(|wanted| has(items, wanted))),
        (Overlaps, [Array(items), Array(others)]) => Bool(others.iter().any(|other| has(items, other))),
        (Concat, [Array(_) | Value::Json(_), ..]) => return Some(Err(Stop::Opaque)),
        (Lower, [Range(bounds)]) => bounds[0].clone(),
        (Upper, [Range(bounds)]) => bounds[1].clone(),
        (IsEmpty, [Range(bounds)]) => Bool(is_empty(bounds)),
        (Contains, [Range(outer), Range(inner)]) => {
            let within = |end: usize, beyond: Ordering| {
                outer[end].is_null() || inner[end].compare(&outer[end]).is_some_and(|order| order != beyond)
            };
            Bool(is_empty(inner) || (within(0, Less) && within(1, Greater)))
        }
        (Contains, [Range(bounds), point]) => {
            Bool(point.compare(&bounds[0]) != Some(Less) && is_below(point, &bounds[1]))
        }
        (Overlaps, [Range(left), Range(right)]) => {
            Bool(!is_empty(left) && !is_empty(right) && is_below(&left[0], &right[1]) && is_below(&right[0], &left[1]))
        }
        (JsonValid, [document]) => Bool(document.to_json().is_some() || matches!(document, Int(_) | Value::Decimal(_))),
        (JsonAt | JsonScalarAt | JsonKind | JsonLength | JsonHasKey, [document, rest @ ..]) => {
            let json = document.to_json().or_else(|| document.as_str().is_none().then(|| document.to_json_leaf()));
            return Some(json.ok_or(Stop::Error).and_then(|json| on_document(function, &json, rest)));
        }
        _ => return None,
    }))
}

/// Only the default bounds, `[)`, are understood.
pub fn make_range(args: &[Value]) -> Outcome {
    match args {
        [lower, upper, ..] if lower.compare(upper) == Some(Greater) => Err(Stop::Error),
        [lower, upper, bounds @ ..] if bounds.iter().all(|bounds| bounds.as_str() == Some("[)")) => {
            Ok(Value::Range(Box::new([lower.clone(), upper.clone()])))
        }
        _ => Err(Stop::Opaque),
    }
}

fn leaves(item: &Value) -> i64 {
    if let Value::Array(items) = item { items.iter().map(leaves).sum() } else { 1 }
}

/// A missing bound is infinitely far away.
fn is_below(lower: &Value, upper: &Value) -> bool {
    lower.compare(upper).is_none_or(Ordering::is_lt)
}

fn is_empty(bounds: &[Value; 2]) -> bool {
    !is_below(&bounds[0], &bounds[1])
}

fn on_document(function: Function, json: &Json, rest: &[Value]) -> Outcome {
    Ok(match (function, json, rest) {
        (JsonKind, _, []) => Value::text(kind(json)),
        (JsonLength, Json::Array(items), []) => Value::Int(items.len() as i64),
        (JsonLength, ..) => return Err(Stop::Error),
        (JsonHasKey, Json::Array(items), [key]) => Value::Bool(items.iter().any(|item| item.as_str() == key.as_str())),
        (JsonHasKey, _, [key]) => Value::Bool(json.get(key.to_string()).is_some()),
        (JsonAt | JsonScalarAt, _, path) => {
            let found = path.iter().try_fold(json, |inner, step| match step {
                Value::Int(index) => inner.get(usize::try_from(*index).ok()?),
                key => inner.get(key.to_string()),
            });
            match (function, found) {
                (_, None) | (JsonScalarAt, Some(Json::Null)) => Value::Null,
                (JsonScalarAt, Some(Json::Bool(flag))) => Value::Bool(*flag),
                (JsonScalarAt, Some(Json::String(text))) => Value::text(&**text),
                (JsonScalarAt, Some(Json::Number(number))) => {
                    number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or_default()), Value::Int)
                }
                (_, Some(inner)) => Value::json(inner.clone()),
            }
        }
        _ => return Err(Stop::Opaque),
    })
}

fn kind(json: &Json) -> &'static str {
    match json {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    }
}
