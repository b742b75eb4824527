//! Editing a JSON document so that it meets a demand on one of its parts.

use serde_json::{Value as Json, json};

use super::Domain;
use super::domain::{Demand, JsonDemand};
use super::pick::Picker;
use crate::core::value::Value;

pub fn meet(picker: &mut Picker, document: &Value, path: &[Value], demand: &JsonDemand, whole: &Domain) -> Value {
    let mut root = document.to_json().unwrap_or_else(|| json!({}));
    let word = picker.stream.chars_from("abcdefghijklmnopqrstuvwxyz", 8);
    if let (JsonDemand::Absent, Some((key, above))) = (demand, path.split_last()) {
        part(&mut root, above).as_object_mut().map(|object| object.remove(&key.to_string()));
        return Value::json(root);
    }
    let part = part(&mut root, path);
    match demand {
        JsonDemand::Present if part.is_null() => *part = word.into(),
        JsonDemand::Present | JsonDemand::Absent => {}
        JsonDemand::Kind(kind) => match (kind.to_lowercase().as_str(), &*part) {
            ("object", Json::Object(_)) | ("array", Json::Array(_)) | ("string" | "text", Json::String(_)) => {}
            ("number" | "integer" | "real" | "double", Json::Number(_)) | ("boolean", Json::Bool(_)) => {}
            ("object", _) => *part = json!({}),
            ("array", _) => *part = json!([word]),
            ("string" | "text", _) => *part = word.into(),
            ("boolean", _) => *part = picker.stream.chance(0.5).into(),
            ("null", _) => *part = Json::Null,
            _ => *part = picker.stream.between(1, 99).into(),
        },
        JsonDemand::Length(lengths) => {
            let mut items = part.as_array().cloned().unwrap_or_default();
            let length = lengths.within(0, 1000).nearest(items.len().max(1) as i64).unwrap_or(0);
            items.resize_with(length as usize, || picker.stream.between(1, 999).into());
            *part = items.into();
        }
        JsonDemand::Scalar(ty, leaf) => {
            let mut leaf = (**leaf).clone();
            // Each comparison brings its own demand, so those on one part are taken together.
            for other in &whole.demands {
                if let Demand::Json(other_path, JsonDemand::Scalar(_, other)) = other
                    && other_path == path
                {
                    leaf.ticks = leaf.ticks.intersect(&other.ticks);
                    leaf.listed = leaf.listed.or_else(|| other.listed.clone());
                    leaf.demands.extend(other.demands.iter().cloned());
                }
            }
            if let Some(value) = picker.pick(&leaf, ty, &Value::text(word)) {
                *part = value.to_json_leaf();
            }
        }
    }
    Value::json(root)
}

/// The document with everything that `needed` holds.
pub fn merged(document: &Value, needed: &Json) -> Value {
    Value::json(match (document.to_json(), needed) {
        (Some(Json::Object(mut object)), Json::Object(more)) => {
            object.extend(more.clone());
            object.into()
        }
        _ => needed.clone(),
    })
}

/// The part at `path`, made if it is missing.
fn part<'a>(root: &'a mut Json, path: &[Value]) -> &'a mut Json {
    path.iter().fold(root, |inner, step| match step {
        Value::Int(index @ 0..1000) => {
            let mut items = inner.as_array().cloned().unwrap_or_default();
            items.resize(items.len().max(*index as usize + 1), Json::Null);
            *inner = items.into();
            &mut inner[*index as usize]
        }
        key => {
            if !inner.is_object() {
                *inner = json!({});
            }
            &mut inner[key.to_string()]
        }
    })
}
