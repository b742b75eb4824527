//! Masking one column's values, also inside arrays and documents.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError, RwLock};

use serde_json::Value as Json;

use super::stand_ins::StandIns;
use crate::core::value::Value;
use crate::core::value::calendar::DAY;
use crate::items::{self, Item};
use crate::model::{ColumnModel, Content, Document, Level, Part, Shape};
use crate::privacy::{ColumnPolicy, Subject, Treatment, is_impersonal_text, is_structural_key};
use crate::schema::names::among;
use crate::schema::{Column, ColumnId, Table, Type};
use crate::solve::static_domain;

/// The second attempt keeps the real value's format, which most CHECKs are about.
const PERMUTED: u64 = 1;
const MOST_SHIFTED_DAYS: i64 = 180;
/// About ten kilometres.
const MOST_SHIFTED_DEGREES: f64 = 0.1;

pub struct Mask {
    pub treatment: Treatment,
    ty: Type,
    item: Option<&'static Item>,
    /// Different values must get different stand-ins without being compared.
    is_code: bool,
    shared: Arc<Shared>,
    /// The table with no column, in which a document's members are judged as columns.
    table: Table,
    members: RwLock<HashMap<(String, bool), Arc<Mask>>>,
}

/// What a group shares in the source, or the schema lists.
#[derive(Default)]
struct Shared {
    values: HashSet<String>,
    keys: HashSet<String>,
    prefixes: Vec<String>,
}

impl Mask {
    /// `samples` are some of the column's values in the whole source.
    pub fn new(
        table: &Table,
        id: ColumnId,
        samples: &[&Value],
        learned: Option<&ColumnModel>,
        is_referenced: bool,
    ) -> Self {
        let (column, policy) = (&table.columns[id], ColumnPolicy::of(&Subject::of(table, id), samples));
        let listed = static_domain(table, id, 0).listed;
        let mut shared = Shared::default();
        if let Some(learned) = learned.filter(|_| !column.marks.is_personal) {
            learned.content.iter().for_each(|content| shared.add(content));
            shared.values.extend(learned.listed.iter().flatten().map(ToString::to_string));
        }
        let treatment = match policy.treatment(table.primary_key() == Some(vec![id])) {
            _ if listed.is_some() && !column.marks.is_personal => Treatment::Keep,
            _ if column.sequence.is_some() && !column.marks.is_personal => Treatment::Keep,
            own => own,
        };
        let is_login = policy.item.is_some_and(|item| item.name == "username");
        Self {
            treatment,
            ty: column.ty.clone(),
            item: policy.item,
            is_code: is_referenced || (policy.is_identifier && !is_login),
            shared: Arc::new(shared),
            table: Table { name: table.name.clone(), ..Table::default() },
            members: RwLock::default(),
        }
    }

    pub fn describe(&self) -> String {
        let kept = match self.shared.values.len() {
            0 => String::new(),
            count => format!(", but for {count} common values"),
        };
        match (self.treatment, self.item) {
            (Treatment::Keep, _) => "kept".into(),
            (Treatment::Shift, _) => "shifted".into(),
            _ if self.ty == Type::Json => format!("masked inside{kept}"),
            (_, Some(item)) if !self.is_code => format!("replaced as {}{kept}", item.name),
            _ => format!("replaced{kept}"),
        }
    }

    /// Unset for a value of a type that seedbed cannot make up.
    pub fn apply(&self, stand_ins: &StandIns, value: &Value, attempt: u64) -> Value {
        let ty = if let Type::Array(element) = self.ty.base() { element.base() } else { self.ty.base() };
        let (text, secret) = (|| value.to_string(), &stand_ins.secret);
        let address = || secret.address("value", text().as_bytes()).at(attempt);
        match value {
            _ if self.treatment == Treatment::Keep || !value.is_present() => value.clone(),
            Value::Array(items) => {
                Value::Array(items.iter().map(|item| self.apply(stand_ins, item, attempt)).collect())
            }
            _ if let Some(document) = self.document(value) => {
                let masked = self.member_json(stand_ins, "", &document, attempt);
                if value.as_str().is_some() { Value::text(masked.to_string()) } else { Value::json(masked) }
            }
            _ if self.treatment == Treatment::Shift
                && let Some(shifted) = self.shifted(value, address().stream().unit()) =>
            {
                shifted
            }
            _ if self.shared.values.contains(&text()) => value.clone(),
            Value::Text(_)
                if ty.is_text()
                    && self.item.is_none_or(|item| item.name != "birth_date")
                    && is_impersonal_text(value) =>
            {
                value.clone()
            }
            Value::Text(own) if ty.is_text() || *ty == Type::Uuid || ty.is_number() => {
                Value::text(self.text(stand_ins, own, attempt))
            }
            Value::Int(_) | Value::Decimal(_) | Value::Float(_) => {
                let permuted = Value::text(secret.permute(&text()));
                // Going on along the permutation until it fits keeps different numbers different.
                let mut chain =
                    std::iter::successors(Some(permuted), |own| Some(Value::text(secret.permute(&own.to_string()))));
                chain
                    .by_ref()
                    .take(200)
                    .find_map(|own| if ty.is_text() { Some(own) } else { ty.store(&own) })
                    .unwrap_or_default()
            }
            Value::Bytes(bytes) => {
                let stream = &mut address().stream();
                Value::Bytes(bytes.iter().map(|_| stream.bits() as u8).collect())
            }
            _ => Some(items::any_of(ty, 20_000 * DAY, &mut address().stream()))
                .filter(Value::is_present)
                .unwrap_or_default(),
        }
    }

    fn document(&self, value: &Value) -> Option<Json> {
        let is_document = self.ty == Type::Json
            || value.as_str().is_none_or(|text| self.ty.is_text() && text.starts_with(['{', '[']));
        is_document.then(|| value.to_json()).flatten()
    }

    fn text(&self, stand_ins: &StandIns, text: &str, attempt: u64) -> String {
        let is_contact = text.contains('@') || self.ty == Type::Uuid;
        let made = (attempt != PERMUTED && (!self.is_code || is_contact))
            .then(|| stand_ins.text(text, self.item, attempt))
            .flatten();
        // Many attempts mean a unique key that the item has too few values for.
        let numbered = |made: String| {
            if attempt > 4 && !is_contact {
                format!(
                    "{made} {}",
                    stand_ins.secret.address("number", text.as_bytes()).at(attempt).bits() % 10_000_000
                )
            } else {
                made
            }
        };
        made.map(numbered)
            .filter(|made| self.ty.max_length().is_none_or(|most| made.chars().count() <= most))
            .unwrap_or_else(|| {
                let prefix = self
                    .shared
                    .prefixes
                    .iter()
                    .filter(|own| text.len() > own.len() && text.starts_with(*own))
                    .map(String::len)
                    .max();
                let (prefix, rest) = text.split_at(prefix.unwrap_or(0));
                prefix.to_owned()
                    + &(0..attempt.max(1)).fold(rest.to_owned(), |rest, _| stand_ins.secret.permute(&rest))
            })
    }

    /// `point` is from 0 to 1. The value always moves.
    fn shifted(&self, value: &Value, point: f64) -> Option<Value> {
        let share = (0.2 + 0.8 * (2.0 * point).fract()) * if point < 0.5 { -1.0 } else { 1.0 };
        let days = (share * MOST_SHIFTED_DAYS as f64) as i64;
        let is_coordinate = self.item.is_some_and(|item| among(item.name, "latitude longitude"));
        let shifted = match (value, value.micros()) {
            (Value::Date(own), _) => Value::Date(own + days),
            (Value::Text(own), Some(micros)) => {
                Value::text(Value::Date(micros.div_euclid(DAY) + days).to_string() + own.get(10..).unwrap_or_default())
            }
            (_, Some(micros)) => Value::Timestamp(micros + days * DAY),
            _ => match value.magnitude()? {
                number if is_coordinate => Value::rounded(number + share * MOST_SHIFTED_DEGREES, 6),
                // A year, a month or a day of birth.
                number if self.item.is_none_or(|item| item.name != "salary") && number < 3000.0 => {
                    Value::Int(number as i64 + if number > 2.0 { -1 - i64::from(share > 0.0) } else { 1 })
                }
                number => {
                    Value::rounded(number * (1.0 + share / 10.0), if matches!(value, Value::Int(_)) { 0 } else { 2 })
                }
            },
        };
        if value.as_str().is_some() { Some(Value::text(shifted.to_string())) } else { self.ty.coerce_lossy(&shifted) }
    }

    fn member_json(&self, stand_ins: &StandIns, name: &str, document: &Json, attempt: u64) -> Json {
        match document {
            Json::Null | Json::Bool(_) => document.clone(),
            Json::Array(items) => items.iter().map(|item| self.member_json(stand_ins, name, item, attempt)).collect(),
            Json::Object(members) => {
                let member = |(key, own): (&String, &Json)| {
                    let masked = if is_structural_key(key, &self.shared.keys) {
                        key.clone()
                    } else {
                        stand_ins.secret.permute(key)
                    };
                    (masked, self.member_json(stand_ins, key, own, attempt))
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
        let key = (name.to_owned(), value.as_str().is_some());
        if let Some(known) = self.members.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Arc::clone(known);
        }
        let table = Table {
            columns: vec![Column::new(name, if key.1 { Type::TEXT } else { Type::NUMBER }, "")],
            ..self.table.clone()
        };
        let mask = Arc::new(Self { shared: Arc::clone(&self.shared), ..Self::new(&table, 0, &[], None, false) });
        let mut members = self.members.write().unwrap_or_else(PoisonError::into_inner);
        // Keys that are data would fill the memory.
        if members.len() < 10_000 {
            members.insert(key, Arc::clone(&mask));
        }
        mask
    }
}

impl Shared {
    fn add(&mut self, content: &Content) {
        let kept = content
            .levels
            .iter()
            .filter_map(|level| if let Level::Kept(value) = level { Some(value.get()) } else { None });
        self.values.extend(kept.filter(|value| value.as_str().is_some()).map(|value| value.to_string()));
        match &content.rest {
            Shape::MadeUp { .. } => {}
            Shape::Codes { masks, .. } => self.prefixes.extend(masks.iter().map(|mask| mask.prefix.get())),
            Shape::Array { element, .. } => self.add(element),
            Shape::Document(document) => self.add_document(document),
        }
    }

    fn add_document(&mut self, document: &Document) {
        for part in &document.parts {
            match part {
                Part::Null => {}
                Part::Leaf { content, .. } => self.add(content),
                Part::List { element, .. } => self.add_document(element),
                Part::Object { members, .. } => {
                    self.keys.extend(members.iter().map(|member| member.key.get()));
                    members.iter().for_each(|member| self.add_document(&member.value));
                }
            }
        }
    }
}
