//! Masking inside JSON.

use std::sync::{Arc, PoisonError};

use serde_json::Value as Json;

use super::Mask;
use crate::core::value::Value;
use crate::privacy::{ColumnPolicy, Subject, is_structural_key, personal_measure};
use crate::schema::{Column, Table, Type};
use crate::slice::common_values::CommonValues;
use crate::slice::stand_ins::StandIns;

impl Mask {
    pub(super) fn member_json(&self, stand_ins: &StandIns, name: &str, document: &Json, attempt: u64) -> Json {
        match document {
            Json::Null | Json::Bool(_) => document.clone(),
            Json::Array(items) => items.iter().map(|item| self.member_json(stand_ins, name, item, attempt)).collect(),
            Json::Object(members) => {
                // In a pair such as {"key": "dob", "value": ...}, a sibling says what the value is.
                let label =
                    ["key", "name", "field", "type", "label"].iter().find_map(|key| members.get(*key)?.as_str());
                let member = |(key, own): (&String, &Json)| {
                    let masked = match key {
                        _ if is_structural_key(key, &self.common.keys) => key.clone(),
                        _ if key.contains('@') => self.text(stand_ins, key, 0),
                        _ => stand_ins.secret.permute(key),
                    };
                    let mut within = label.filter(|_| key == "value").into_iter().chain([name]);
                    let name = within
                        .find(|own| personal_measure(own).is_some())
                        .map_or(key.clone(), |own| format!("{own} {key}"));
                    (masked, self.member_json(stand_ins, &name, own, attempt))
                };
                members.iter().map(member).collect()
            }
            leaf => {
                let value = Value::from_json_leaf(leaf);
                let mask = self.member(name, &value);
                // One long number in a document may be an account's, whatever its neighbours are.
                let is_long = matches!(value, Value::Int(100_000_000..))
                    && !ColumnPolicy::of(&Subject::of(&mask.table_with(name), 0), &[&value]).may_measure();
                match mask.apply(stand_ins, &value, attempt) {
                    _ if is_long => {
                        stand_ins.secret.permute(&value.to_string()).parse::<i64>().map_or(Json::Null, Json::from)
                    }
                    masked if masked == value => leaf.clone(),
                    Value::Decimal(number) => serde_json::from_str(&number.to_string()).unwrap_or_default(),
                    masked => masked.to_json_leaf(),
                }
            }
        }
    }

    fn table_with(&self, name: &str) -> Table {
        Table { columns: vec![Column::new(name, self.ty.clone(), "")], ..self.table.clone() }
    }

    /// A member is judged as a column of its name would be.
    fn member(&self, name: &str, value: &Value) -> Arc<Self> {
        let key = (name.to_owned(), value.as_str().is_some(), value.micros().is_some());
        if let Some(known) = self.members.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Arc::clone(known);
        }
        let table = Table {
            columns: vec![Column::new(name, if key.1 { Type::TEXT } else { Type::NUMBER }, "")],
            ..self.table.clone()
        };
        let mask = Arc::new(Self {
            common: Arc::clone(&self.common),
            ..Self::new(&table, 0, &Vec::from_iter(key.2.then_some(value)), CommonValues::default(), false)
        });
        let mut members = self.members.write().unwrap_or_else(PoisonError::into_inner);
        // Keys that are data would fill the memory.
        if members.len() < 10_000 {
            members.insert(key, Arc::clone(&mask));
        }
        mask
    }
}
