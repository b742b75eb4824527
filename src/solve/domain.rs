//! The values that one column may still take. A domain may be too wide, since the evaluator has the last word.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Spans, spell};
use crate::core::value::Value;
use crate::schema::{Expr, Notation, Pattern, Type};

/// Case-insensitive collations keep these apart, so text made of them is unique everywhere.
const DISTINCT_SYMBOLS: &[u8; 36] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

#[derive(Debug, Clone, PartialEq)]
pub struct Domain {
    pub allows_null: bool,
    /// Every value other than NULL, where they can be listed.
    pub listed: Option<Vec<Value>>,
    /// For an ordered type.
    pub ticks: Spans,
    /// For text, binary strings and arrays.
    pub lengths: Spans,
    pub demands: Vec<Demand>,
}

/// A shape that a value should be given.
#[derive(Debug, Clone, PartialEq)]
pub enum Demand {
    Matches(Arc<Pattern>),
    Avoids(Arc<Pattern>),
    /// The value equals this function of itself, as in `code = upper(code)`.
    FixedUnder(Expr),
    /// The value is stored as another type than its column declares.
    HeldAs(Type),
    /// Text that must sort on one side of this text.
    Near(Value),
    /// A number just above or below this one, which is too large or too fine for the ticks.
    Beside(Value, Ordering),
    /// A range inside this range, or an array of these elements.
    Within(Value),
    Includes(Value),
    /// Something about the part of a JSON document at this path.
    Json(Vec<Value>, JsonDemand),
}

#[derive(Debug, Clone, PartialEq)]
pub enum JsonDemand {
    Present,
    Absent,
    Kind(String),
    Length(Spans),
    Scalar(Type, Box<Domain>),
}

impl Domain {
    pub fn of(ty: &Type, allows_null: bool) -> Self {
        let listed = match ty {
            Type::Bool => Some(vec![Value::Bool(true), Value::Bool(false)]),
            Type::Enum(labels) => Some(labels.iter().map(|label| Value::text(&**label)).collect()),
            _ => None,
        };
        let ticks = ty.grid().map_or_else(Spans::all, |grid| Spans::between(grid.min, grid.max));
        let lengths = Spans::between(0, ty.max_length().map_or(i64::MAX, |max| max as i64));
        Self { allows_null, listed, ticks, lengths, demands: Vec::new() }
    }

    pub fn has_values(&self) -> bool {
        self.listed.as_ref().is_none_or(|listed| !listed.is_empty())
            && !self.ticks.is_empty()
            && !self.lengths.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.allows_null && !self.has_values()
    }

    pub fn without_values(mut self) -> Self {
        self.listed = Some(Vec::new());
        self
    }

    pub fn demanding(mut self, demand: Demand) -> Self {
        self.demands.push(demand);
        self
    }

    /// A domain that covers both, with the demands that they share.
    pub fn union(mut self, mut other: Self, ty: &Type) -> Self {
        let allows_null = self.allows_null || other.allows_null;
        if !self.has_values() || !other.has_values() {
            return Self { allows_null, ..if self.has_values() { self } else { other } };
        }
        self.ticks = self.covered_ticks(ty).union(&other.covered_ticks(ty));
        self.lengths = self.lengths.union(&other.lengths);
        self.demands.retain(|demand| other.demands.contains(demand));
        self.listed = self.listed.zip(other.listed.take()).map(|(mut listed, more)| {
            let new: Vec<_> = more.into_iter().filter(|value| !listed.contains(value)).collect();
            listed.extend(new);
            listed
        });
        Self { allows_null, ..self }
    }

    /// The ticks, cut down to the listed values if there are any.
    pub fn covered_ticks(&self, ty: &Type) -> Spans {
        let (Some(listed), Some(grid)) = (&self.listed, ty.grid()) else { return self.ticks.clone() };
        let ticks = listed.iter().filter_map(|value| grid.tick(value));
        ticks.fold(Spans::default(), |all, tick| all.union(&Spans::between(tick, tick)))
    }

    /// How many values other than NULL [`Self::nth`] can make; `u64::MAX` stands for plenty.
    pub fn size(&self, ty: &Type) -> u64 {
        let power = |base: u64, exponent: usize| base.saturating_pow(exponent.min(64) as u32);
        match (&self.listed, self.pattern(), ty) {
            _ if !self.has_values() => 0,
            (Some(listed), ..) => listed.len() as u64,
            _ if ty.grid().is_some() => self.ticks.size(),
            (_, Some(pattern), _) => spell::count(&pattern.tree),
            (_, _, Type::Text(_)) => power(DISTINCT_SYMBOLS.len() as u64, self.longest()),
            (_, _, Type::Bytes { .. }) => power(256, self.longest()),
            (_, _, Type::Set(labels)) => power(2, labels.len()),
            (_, _, Type::Written(Notation::Bits { length })) => power(2, *length),
            _ => u64::MAX,
        }
    }

    /// A different value for each `index` below [`Self::size`], where that is short of plenty.
    pub fn nth(&self, ty: &Type, index: u64) -> Option<Value> {
        let digits = |base: u64, length: usize| {
            (0..length as u32).rev().map(move |place| (index / base.saturating_pow(place) % base) as u8)
        };
        Some(match (&self.listed, ty.grid(), self.pattern(), ty) {
            (Some(listed), ..) => listed.get(index as usize)?.clone(),
            (_, Some(grid), ..) => grid.value(self.ticks.nth(index)?),
            _ if self.size(ty) == u64::MAX => return None,
            (_, _, Some(pattern), _) => Value::text(spell::nth(&pattern.tree, index)),
            (.., Type::Text(_)) => Value::Text(
                digits(36, self.longest()).map(|digit| char::from(DISTINCT_SYMBOLS[digit as usize])).collect(),
            ),
            (.., Type::Bytes { .. }) => Value::Bytes(digits(256, self.longest()).collect()),
            (.., Type::Set(labels)) => {
                let chosen = labels.iter().zip(digits(2, labels.len())).filter(|(_, bit)| *bit == 1);
                Value::text(chosen.map(|(label, _)| &**label).collect::<Vec<_>>().join(","))
            }
            (.., Type::Written(Notation::Bits { length })) => Value::text(format!("{index:0length$b}")),
            _ => return None,
        })
    }

    fn longest(&self) -> usize {
        self.lengths.last().unwrap_or(0) as usize
    }

    pub fn pattern(&self) -> Option<&Pattern> {
        self.demands
            .iter()
            .find_map(|demand| if let Demand::Matches(pattern) = demand { Some(&**pattern) } else { None })
    }
}
