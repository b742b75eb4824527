//! Functions of text.

use std::borrow::Cow;

use super::Outcome;
use crate::core::value::Value;
use crate::schema::Function::{self, *};

pub fn of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Text(text) => Cow::Borrowed(text),
        Value::Bytes(bytes) => String::from_utf8_lossy(bytes),
        other => Cow::Owned(other.to_string()),
    }
}

pub fn call(function: Function, args: &[Value]) -> Option<Outcome> {
    let (first, rest) = args.split_first()?;
    let text = of(first);
    let count = |number: usize| Value::Int(number as i64);
    let slice = |skip: usize, take: usize| Value::Text(text.chars().skip(skip).take(take).collect());
    let size = |value: &Value| usize::try_from(value.to_int()?).ok();
    let is_trimmed = |symbol: char| rest.first().map_or(symbol == ' ', |set| of(set).contains(symbol));
    Some(Ok(match (function, rest) {
        (Fold, []) => first.folded(),
        (Unpad, []) => Value::text(text.trim_end_matches(' ')),
        (Length, []) => count(text.chars().count()),
        (ByteLength, []) => count(text.len()),
        (Lower, []) => Value::text(text.to_lowercase()),
        (Upper, []) => Value::text(text.to_uppercase()),
        (Trim, _) => Value::text(text.trim_matches(is_trimmed)),
        (TrimStart, _) => Value::text(text.trim_start_matches(is_trimmed)),
        (TrimEnd, _) => Value::text(text.trim_end_matches(is_trimmed)),
        (Concat, _) => Value::text(args.iter().map(of).collect::<String>()),
        (Left, [length]) => slice(0, size(length)?),
        (Right, [length]) => slice(text.chars().count().saturating_sub(size(length)?), usize::MAX),
        (Substring, [start]) => slice(size(start)?.checked_sub(1)?, usize::MAX),
        (Substring, [start, length]) => slice(size(start)?.checked_sub(1)?, size(length)?),
        (Replace, [old, new]) if !of(old).is_empty() => Value::text(text.replace(&*of(old), &of(new))),
        (Position, [needle]) => count(text.find(&*of(needle)).map_or(0, |at| text[..at].chars().count() + 1)),
        (StartsWith, [prefix]) => Value::Bool(text.starts_with(&*of(prefix))),
        (Depth, []) => count(text.split_terminator('.').count()),
        _ => return None,
    }))
}
