//! The values whose text depends on their column's type.

use std::borrow::Cow;

use crate::core::value::{Value, quote_element};
use crate::schema::{Column, Notation, Type};

/// As any session would read it, whatever its time zone.
#[inline]
pub fn spelt<'v>(column: &Column, value: &'v Value) -> Cow<'v, Value> {
    match (&column.ty, value) {
        (Type::Array(element), Value::Array(_)) if is_box(element) => Cow::Owned(Value::text(boxes(value))),
        _ if column.is_zoned => Cow::Owned(value.with_offset()),
        _ => Cow::Borrowed(value),
    }
}

pub fn is_box(ty: &Type) -> bool {
    matches!(ty.base(), Type::Written(Notation::Figure(name)) if name == "box")
}

/// A box has commas of its own, so an array of them has semicolons between its elements.
fn boxes(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("{{{}}}", items.iter().map(boxes).collect::<Vec<_>>().join(";")),
        Value::Null => value.to_string(),
        other => quote_element(other),
    }
}

/// The array of boxes that the server printed, without its dimensions.
pub fn parse_boxes(text: &str) -> Value {
    let items = text.split([';', '{', '}']).filter(|item| !item.is_empty());
    Value::Array(items.map(|item| if item == "NULL" { Value::Null } else { Value::text(item) }).collect())
}
