//! Choosing a value from a domain that stays as close as it can to a realistic draw.

use std::cmp::Ordering;

use super::domain::Demand;
use super::eval::Context;
use super::spell::Speller;
use super::{Domain, Spans, document};
use crate::core::random::Stream;
use crate::core::value::Value;
use crate::core::value::calendar::{DAY, SECOND};
use crate::schema::{Grid, Pattern, Type, Unit};

/// Text is never padded beyond this, whatever a CHECK asks for.
const LONGEST_MADE: i64 = 100_000;

pub struct Picker<'a> {
    pub stream: &'a mut Stream,
    pub clock: i64,
    /// How many picks have failed; the more, the further a pick strays.
    pub boldness: u32,
}

impl Picker<'_> {
    /// A value other than NULL.
    pub fn pick(&mut self, domain: &Domain, ty: &Type, drawn: &Value) -> Option<Value> {
        if !domain.has_values() {
            return None;
        }
        if let Some(listed) = &domain.listed {
            return Some(self.stream.pick(listed).clone());
        }
        let start = match ty.grid() {
            Some(grid) => grid.value(self.tick(&domain.ticks, &grid, drawn)?),
            None => drawn.clone(),
        };
        // A later demand would undo a pattern, and a pattern the length, so each comes as late as it can.
        let (last, first): (Vec<_>, Vec<_>) =
            domain.demands.iter().partition(|demand| matches!(demand, Demand::FixedUnder(_) | Demand::Avoids(_)));
        let shaped = first.into_iter().fold(start, |value, demand| self.meet(value, demand, domain, ty));
        let sized = self.resize(shaped, &domain.lengths);
        let value = last.into_iter().fold(sized, |value, demand| self.meet(value, demand, domain, ty));
        let is_retyped = domain.demands.iter().any(|demand| matches!(demand, Demand::HeldAs(_)));
        if is_retyped { Some(value) } else { ty.coerce_lossy(&value) }
    }

    fn tick(&mut self, ticks: &Spans, grid: &Grid, drawn: &Value) -> Option<i64> {
        let drawn = grid.tick(drawn).unwrap_or(0);
        let nearest = ticks.nearest(drawn)?;
        let (usual, is_calendar) = match grid.unit {
            Unit::Day => (365, true),
            Unit::Second => (365 * DAY / SECOND, true),
            Unit::SecondOfDay | Unit::SecondsLong => (DAY / SECOND, false),
            Unit::Whole | Unit::Fraction { .. } => {
                (drawn.saturating_abs().max(nearest.saturating_abs() / 4).max(8), false)
            }
        };
        let reach = usual.saturating_mul(1 << (self.boldness / 2).min(40));
        // A small set is shared out evenly, which also spreads rows over separate partitions.
        if ticks.size() / 8 <= reach.unsigned_abs() {
            return ticks.any(self.stream);
        }
        let positive = ticks.within(0, i64::MAX);
        let stays_positive = !is_calendar && nearest >= 0 && self.boldness < 12;
        if stays_positive { &positive } else { ticks }.around(drawn, reach, self.stream)
    }

    fn meet(&mut self, value: Value, demand: &Demand, domain: &Domain, ty: &Type) -> Value {
        match (demand, value) {
            (Demand::Matches(pattern), value) => self.matching(value, pattern, &domain.lengths),
            (Demand::Avoids(pattern), Value::Text(text)) if pattern.matches(&text) => self.avoiding(&text, pattern),
            (Demand::FixedUnder(image), value) => {
                let row = vec![value.clone(); image.columns().last().map_or(0, |last| last + 1)];
                Context { row: &row, clock: self.clock }.value(image).ok().filter(Value::is_present).unwrap_or(value)
            }
            (Demand::Beside(limit, side), value) => self.beside(limit, *side).unwrap_or(value),
            (Demand::HeldAs(held), value) => self.held_as(value, held),
            (Demand::Near(Value::Text(limit)), Value::Text(text)) if self.stream.chance(0.5) => self.near(limit, &text),
            (Demand::Within(Value::Range(limits)), Value::Range(bounds)) => {
                self.range_within(limits, ty).unwrap_or(Value::Range(bounds))
            }
            (Demand::Within(Value::Array(allowed)), Value::Array(items)) => {
                let mut allowed = allowed.clone();
                self.stream.shuffle(&mut allowed);
                allowed.truncate(items.len().max(1));
                Value::Array(allowed)
            }
            (Demand::Includes(Value::Array(needed)), Value::Array(items)) => {
                Value::Array([&needed[..], &items].concat())
            }
            (Demand::Includes(Value::Json(needed)), value) => document::merged(&value, needed),
            (Demand::Json(path, demand), value) => document::meet(self, &value, path, demand, domain),
            (_, value) => value,
        }
    }

    fn matching(&mut self, value: Value, pattern: &Pattern, lengths: &Spans) -> Value {
        let text = value.to_string();
        let fits = |text: &str| pattern.matches(text) && lengths.contains(text.chars().count() as i64);
        let respellings = [text.clone(), text.to_lowercase(), text.to_uppercase()];
        if let Some(kept) = respellings.into_iter().find(|text| fits(text)).filter(|_| self.boldness < 4) {
            return Value::text(kept);
        }
        let is_bounded = lengths.first() > Some(2) || lengths.last() < Some(12);
        let length =
            lengths.around(text.len() as i64, 4, self.stream).filter(|_| is_bounded).map(|length| length as usize);
        let filler = Some(&*text).filter(|_| self.boldness < 2 || self.stream.chance(0.25));
        Value::text(Speller { stream: self.stream, filler, length }.spell(&pattern.tree))
    }

    /// Replaces each symbol that the pattern matches on its own with one that it does not.
    fn avoiding(&mut self, text: &str, pattern: &Pattern) -> Value {
        let offends = |symbol: char| pattern.matches(symbol.encode_utf8(&mut [0; 4]));
        let harmless: Vec<char> =
            ('a'..='z').chain('0'..='9').chain('A'..='Z').filter(|symbol| !offends(*symbol)).collect();
        let replace =
            |symbol| if offends(symbol) && !harmless.is_empty() { *self.stream.pick(&harmless) } else { symbol };
        Value::Text(text.chars().map(replace).collect())
    }

    /// Within a share of `limit` that is smaller the more picks have failed, as another limit may be close.
    fn beside(&mut self, limit: &Value, side: Ordering) -> Option<Value> {
        let closeness = self.stream.below(1 + self.boldness.min(6) as usize * 3) as i32;
        let step = limit.magnitude()?.abs() * self.stream.between(1, 999_999) as f64 * 0.1_f64.powi(6 + closeness);
        let step = Value::Float(step * f64::from(side as i8));
        let exact = || limit.to_decimal()?.checked_add(step.to_decimal()?.round_sf(6)?);
        Some(exact().map_or(Value::Float(limit.magnitude()? + step.magnitude()?), Value::Decimal))
    }

    /// Text that shares a prefix with `limit`, and so sorts close to it.
    fn near(&mut self, limit: &str, text: &str) -> Value {
        let kept = 1 + self.stream.below(limit.chars().count());
        Value::Text(limit.chars().take(kept).chain(text.chars().skip(kept)).collect())
    }

    fn held_as(&mut self, value: Value, ty: &Type) -> Value {
        let made = match ty {
            Type::Json => Value::json(serde_json::json!({ "value": value.to_json_leaf() })),
            Type::Date | Type::Timestamp { .. } => {
                Value::Timestamp(self.clock - self.stream.between(0, 700 * DAY / SECOND) * SECOND)
            }
            _ => Value::rounded(self.stream.log_normal(50.0, 1.0), 2),
        };
        let held = ty.store(&value).or_else(|| ty.store(&made)).unwrap_or(made);
        if held.is_temporal() { Value::text(held.to_string()) } else { held }
    }

    fn range_within(&mut self, limits: &[Value; 2], ty: &Type) -> Option<Value> {
        let Type::Range(bound) = ty else { return None };
        let grid = bound.grid()?;
        let (low, high) = (grid.tick(&limits[0])?, grid.tick(&limits[1])?);
        let length = self.stream.between(1, high.saturating_sub(low) / 200);
        let start = self.stream.between(low, high - length);
        Some(Value::Range(Box::new([grid.value(start), grid.value(start + length)])))
    }

    fn resize(&mut self, value: Value, lengths: &Spans) -> Value {
        fn cycled<T: Clone>(items: impl Iterator<Item = T> + Clone, length: usize) -> Vec<T> {
            items.cycle().take(length).collect()
        }
        let current = match &value {
            Value::Text(text) => text.chars().count(),
            Value::Bytes(bytes) => bytes.len(),
            Value::Array(items) => items.len(),
            _ => return value,
        } as i64;
        let Some(length) = lengths.around(current, 3, self.stream).filter(|_| !lengths.contains(current)) else {
            return value;
        };
        let length = length.min(LONGEST_MADE) as usize;
        match value {
            Value::Text(text) => {
                let more = if text.contains(' ') { " ".into() } else { self.stream.chars_from("0123456789", length) };
                let mut symbols = cycled(text.chars().chain(more.chars()), length);
                if let Some(last @ ' ') = symbols.last_mut() {
                    *last = 's';
                }
                Value::Text(symbols.into_iter().collect())
            }
            Value::Bytes(_) => Value::Bytes((0..length).map(|_| self.stream.bits() as u8).collect()),
            Value::Array(items) => Value::Array(cycled(items.into_iter(), length)),
            other => other,
        }
    }
}
