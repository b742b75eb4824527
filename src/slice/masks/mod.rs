//! Masking one column's values, also inside arrays and documents.

mod documents;

use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use serde_json::Value as Json;

use super::common_values::CommonValues;
use super::shifting::shifted;
use super::stand_ins::StandIns;
use crate::core::value::Value;
use crate::core::value::calendar::DAY;
use crate::items::{self, Item};

use crate::privacy::{ColumnPolicy, Measure, Subject, Treatment};

use crate::schema::{ColumnId, Table, Type};
use crate::solve::static_domain;

/// From here on, every other attempt keeps the real value's format, as the second does: most CHECKs are about that.
const PERMUTING: u64 = 13;
/// An email that is cut to fit keeps its domain and some of its number.
const SHORTEST_EMAIL: usize = 18;

pub struct Mask {
    pub treatment: Treatment,
    name: String,
    ty: Type,
    item: Option<&'static Item>,
    /// Different values must get different stand-ins without being compared.
    is_code: bool,
    /// It holds only times, as text. A time among other texts may be anyone's date of birth.
    is_dated: bool,
    /// The text of the column's CHECKs, which is no secret.
    checks: String,
    common: Arc<CommonValues>,
    /// The table with no column, in which a document's members are judged as columns.
    table: Table,
    members: RwLock<HashMap<(String, bool, bool), Arc<Mask>>>,
}

impl Mask {
    /// `samples` are some of the column's values in the whole source.
    pub fn new(table: &Table, id: ColumnId, samples: &[&Value], common: CommonValues, is_referenced: bool) -> Self {
        let (column, policy) = (&table.columns[id], ColumnPolicy::of(&Subject::of(table, id), samples));
        let listed = static_domain(table, id, 0).listed;
        let treatment = match policy.treatment(table.primary_key() == Some(vec![id]), samples) {
            _ if listed.is_some() && !column.marks.is_personal => Treatment::Keep,
            // In SQLite every integer key has a counter.
            _ if column.sequence.is_some() && !column.marks.is_personal && !table.storage.is_loosely_typed => {
                Treatment::Keep
            }
            own => own,
        };
        let is_login = policy.item.is_some_and(|item| item.name == "username");
        let is_in_primary = table.keys.iter().any(|key| key.is_primary && key.columns().contains(&id));
        Self {
            treatment,
            name: column.name.clone(),
            ty: column.ty.clone(),
            item: policy.item,
            is_code: is_referenced || ((policy.is_identifier || is_in_primary) && !is_login),
            is_dated: !samples.is_empty()
                && samples.iter().all(|value| value.micros().is_some() || value.as_str() == Some("")),
            checks: table
                .checks
                .iter()
                .filter(|own| own.expr.columns().contains(&id))
                .map(|own| own.text.replace('\\', ""))
                .collect(),
            common: Arc::new(common),
            table: Table { name: table.name.clone(), ..Table::default() },
            members: RwLock::default(),
        }
    }

    pub fn describe(&self) -> String {
        let kept = match self.common.values.len() {
            0 => String::new(),
            1 => ", but for 1 common value".into(),
            count => format!(", but for {count} common values"),
        };
        match (self.treatment, self.item) {
            (Treatment::Keep, _) => "kept".into(),
            (Treatment::Shift(_), _) => "shifted".into(),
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
                let masked = self.member_json(stand_ins, &self.name, &document, attempt);
                if value.as_str().is_some() { Value::text(masked.to_string()) } else { Value::json(masked) }
            }
            _ if let Treatment::Shift(measure) = self.treatment
                && let Some(moved) = shifted(value, measure, address().stream().unit()) =>
            {
                if value.as_str().is_some() {
                    moved
                } else {
                    self.ty.coerce_lossy(&moved).unwrap_or(moved)
                }
            }
            _ if self.is_common(&text()) => value.clone(),
            Value::Text(own) if own.trim().is_empty() && ty.is_text() => value.clone(),
            Value::Text(_) if ty.is_text() && value.micros().is_some() => {
                let moved = (!self.is_dated).then(|| shifted(value, Measure::Birth, address().stream().unit()));
                moved.flatten().unwrap_or_else(|| value.clone())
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

    /// A key that passes must do so in any letter case that refers to it.
    fn is_common(&self, text: &str) -> bool {
        let is_folded = self.is_code && matches!(&self.ty, Type::Text(own) if own.folded);
        self.common.values.contains(text)
            || is_folded && self.common.values.iter().any(|own| own.eq_ignore_ascii_case(text))
    }

    fn document(&self, value: &Value) -> Option<Json> {
        let is_document = self.ty == Type::Json
            || value.as_str().is_none_or(|text| self.ty.is_text() && text.starts_with(['{', '[']));
        is_document.then(|| value.to_json()).flatten()
    }

    fn text(&self, stand_ins: &StandIns, text: &str, attempt: u64) -> String {
        let keeps_format = || text.contains('@') || Type::Uuid.store(&Value::text(text)).is_some();
        let is_permuted = attempt == 1 || attempt >= PERMUTING && attempt % 2 == 1;
        let made = (!is_permuted && (!self.is_code || keeps_format()))
            .then(|| stand_ins.text(text, self.item, attempt))
            .flatten();
        let made = made.map(|made| self.suited_email(&made, text).unwrap_or(made));
        // Many attempts mean a unique key that the item has too few values for.
        let numbered = |made: String| {
            if attempt > 4 && !keeps_format() {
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
                    .common
                    .prefixes
                    .iter()
                    .filter(|own| {
                        text.len() > own.len()
                            && text.get(..own.len()).is_some_and(|start| start.eq_ignore_ascii_case(own))
                    })
                    .map(String::len)
                    .max();
                let (prefix, rest) = text.split_at(prefix.unwrap_or(0));
                prefix.to_owned()
                    + &(0..attempt.max(1)).fold(rest.to_owned(), |rest, _| stand_ins.secret.permute(&rest))
            })
    }

    /// With the real one's domain if a CHECK names that, and cut to fit. None for any other text.
    fn suited_email(&self, made: &str, real: &str) -> Option<String> {
        let ((user, domain), (_, real_domain)) = (made.rsplit_once('@')?, real.rsplit_once('@')?);
        let is_required = !real_domain.is_empty() && self.checks.contains(&format!("@{real_domain}"));
        let made = format!("{user}@{}", if is_required { real_domain } else { domain });
        let excess = self
            .ty
            .max_length()
            .filter(|most| *most >= SHORTEST_EMAIL)
            .map_or(0, |most| made.len().saturating_sub(most));
        Some(made.get(excess..).filter(|_| excess < user.len())?.trim_start_matches('.').into())
    }
}
