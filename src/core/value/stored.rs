//! A value in a model file: JSON's own scalars as themselves, and any other as its kind and its text.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Value;
use super::calendar::{DAY, parse_timestamp};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    Unset(bool),
    Decimal(String),
    Float(String),
    Bytes(String),
    Date(String),
    Timestamp(String),
    /// Days or microseconds, for a date that has no four-digit spelling.
    Days(i64),
    Micros(i64),
    Time(i64),
    Interval(i64, i64),
    Array(Vec<Value>),
    Range(Box<[Value; 2]>),
    Json(String),
    #[serde(untagged)]
    Plain(serde_json::Value),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_spelt = || self.micros().is_some() && parse_timestamp(&self.to_string()) == self.micros();
        match self {
            Self::Unset => Stored::Unset(true),
            Self::Null | Self::Bool(_) | Self::Int(_) | Self::Text(_) => Stored::Plain(self.to_json_leaf()),
            Self::Decimal(number) => Stored::Decimal(number.to_string()),
            Self::Float(number) => Stored::Float(number.to_string()),
            Self::Bytes(bytes) => Stored::Bytes(hex::encode(bytes)),
            Self::Date(_) if is_spelt() => Stored::Date(self.to_string()),
            Self::Timestamp(_) if is_spelt() => Stored::Timestamp(self.to_string()),
            Self::Date(days) => Stored::Days(*days),
            Self::Timestamp(micros) => Stored::Micros(*micros),
            Self::Time(micros) => Stored::Time(*micros),
            Self::Interval { months, micros } => Stored::Interval(*months, *micros),
            Self::Array(items) => Stored::Array(items.clone()),
            Self::Range(bounds) => Stored::Range(bounds.clone()),
            Self::Json(json) => Stored::Json(json.to_string()),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = match Stored::deserialize(deserializer)? {
            Stored::Unset(_) => Some(Self::Unset),
            Stored::Plain(json) => Some(Self::from_json_leaf(&json)).filter(|value| !matches!(value, Self::Json(_))),
            Stored::Decimal(text) => text.parse().ok().map(Self::Decimal),
            Stored::Float(text) => text.parse().ok().map(Self::Float),
            Stored::Bytes(text) => hex::decode(text).ok().map(Self::Bytes),
            Stored::Date(text) => parse_timestamp(&text).map(|micros| Self::Date(micros.div_euclid(DAY))),
            Stored::Timestamp(text) => parse_timestamp(&text).map(Self::Timestamp),
            Stored::Days(days) => Some(Self::Date(days)),
            Stored::Micros(micros) => Some(Self::Timestamp(micros)),
            Stored::Time(micros) => Some(Self::Time(micros)),
            Stored::Interval(months, micros) => Some(Self::Interval { months, micros }),
            Stored::Array(items) => Some(Self::Array(items)),
            Stored::Range(bounds) => Some(Self::Range(bounds)),
            Stored::Json(text) => serde_json::from_str(&text).ok().map(Self::json),
        };
        value.ok_or_else(|| D::Error::custom("a value cannot be read"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_comes_back_as_it_was() {
        let values = vec![
            Value::Unset,
            Value::Null,
            Value::Bool(true),
            Value::Int(i64::MIN),
            Value::rounded(1.5, 2),
            Value::Float(f64::INFINITY),
            Value::Float(0.1),
            Value::text("2020-01-01"),
            Value::Bytes(vec![0, 255]),
            Value::Date(-3),
            Value::Date(-9_000_000),
            Value::Timestamp(1_600_000_000_123_456),
            Value::Time(5),
            Value::Interval { months: 1, micros: -2 },
            Value::Range(Box::new([Value::Int(1), Value::Null])),
            Value::json(serde_json::json!({ "a": null, "b": [1] })),
        ];
        let all = Value::Array(values);
        assert_eq!(serde_json::from_str::<Value>(&serde_json::to_string(&all).unwrap()).unwrap(), all);
    }
}
