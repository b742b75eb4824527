//! A believable value of a type, for a column whose name says nothing.

use super::library::{prose, software};
use super::{Maker, notations};
use crate::core::value::calendar::{HOUR, SECOND};
use crate::core::value::{Value, quote_element};
use crate::schema::{Check, Column, Expr, Table, Type};
use crate::solve::{Context, Picker, Verdict, static_domain};

/// Text shorter than this is a code rather than words.
const SHORTEST_WORDS: usize = 8;
const DOMAIN_PICKS: u32 = 60;

/// None for a type that is not known.
pub fn by_type(maker: &mut Maker) -> Option<Value> {
    let ty = maker.ty;
    let value = match ty {
        Type::Bool => Value::Bool(maker.stream.chance(0.5)),
        Type::Int { min, .. } if *min > 1 => maker.whole(*min, min.saturating_add(120)),
        Type::Int { .. } => Value::Int(maker.stream.log_normal(20.0, 1.1).ceil() as i64),
        Type::Decimal { .. } | Type::Float => maker.amount(40.0, 1.0, 2),
        Type::Text(text) => Value::text(match (text.max.filter(|max| *max < SHORTEST_WORDS), maker.length) {
            (Some(max), _) | (_, Some(max @ 1..=4)) => maker.masked(&"A".repeat(max.min(4))),
            (_, Some(40..)) => prose::sentences(maker),
            _ => prose::topic(maker),
        }),
        Type::Bytes { max, fixed } => {
            let length = if *fixed { max.unwrap_or(16) } else { max.unwrap_or(16).min(16) };
            // In this range, any four bytes are also a finite number in a vector.
            Value::Bytes((0..length).map(|_| maker.stream.bits() as u8 & 0x3F).collect())
        }
        Type::Date | Type::Timestamp { .. } => maker.days_ago(1, 2 * 365),
        Type::Time | Type::LongTime => Value::Time(maker.stream.between(7 * 4, 20 * 4) * HOUR / 4),
        Type::Interval => {
            Value::Interval { months: 0, micros: maker.stream.log_normal(8.0, 1.2).ceil() as i64 * 900 * SECOND }
        }
        Type::Uuid => Value::text(software::uuid(maker)),
        Type::Json => Value::json(software::document(maker)),
        Type::Enum(labels) => Value::text(&**labels.get(maker.stream.below(labels.len()))?),
        Type::Set(labels) => {
            let first = maker.stream.below(labels.len());
            let chosen = labels.iter().enumerate().filter(|(index, _)| *index == first || maker.stream.chance(0.25));
            Value::text(chosen.map(|(_, label)| &**label).collect::<Vec<_>>().join(","))
        }
        Type::Array(element) => {
            let length = maker.stream.between(1, 3);
            Value::Array((0..length).map(|_| of(maker, element)).collect::<Option<_>>()?)
        }
        Type::Range(bound) => range(maker, bound)?,
        // A time without a zone ignores its offset.
        Type::Multirange(bound) => Value::text(format!("{{{}}}", range(maker, bound)?.with_offset())),
        Type::Domain { base, checks } => within_domain(maker, base, checks)?,
        Type::Composite(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|(_, field)| of(maker, field).map(|value| quote_element(&value.with_offset())).unwrap_or_default())
                .collect();
            Value::text(format!("({})", fields.join(",")))
        }
        Type::Written(notation) => Value::text(notations::write(notation, maker)),
        Type::Unknown => return None,
    };
    ty.coerce_lossy(&value)
}

fn of(maker: &mut Maker, ty: &Type) -> Option<Value> {
    by_type(&mut Maker { stream: maker.stream, ty, ..*maker })
}

fn within_domain(maker: &mut Maker, base: &Type, checks: &[Expr]) -> Option<Value> {
    let check = |expr: &Expr| Check::new("", "", expr.clone());
    let columns = vec![Column { nullable: false, ..Column::new("value", base.clone(), "") }];
    let table = Table { columns, checks: checks.iter().map(check).collect(), ..Table::default() };
    let (domain, clock, drawn) = (static_domain(&table, 0, maker.now), maker.now, of(maker, base)?);
    let passes = |value: &Value| {
        checks.iter().all(|check| Context { row: std::slice::from_ref(value), clock }.judge(check) != Verdict::Fails)
    };
    let picks = (0..DOMAIN_PICKS)
        .filter_map(|boldness| Picker { stream: maker.stream, clock, boldness }.pick(&domain, base, &drawn));
    std::iter::once(drawn.clone()).chain(picks).find(passes).or(Some(drawn))
}

fn range(maker: &mut Maker, bound: &Type) -> Option<Value> {
    let Some(grid) = bound.grid() else {
        let start = of(maker, bound)?.to_string();
        let end = if *bound == Type::Uuid { format!("{}ffffffffffff", &start[..24]) } else { format!("{start}z") };
        return Some(Value::Range(Box::new([Value::text(start), bound.store(&Value::text(end))?])));
    };
    let start = grid.tick(&of(maker, bound)?)?;
    let unit = if matches!(bound, Type::Timestamp { .. } | Type::Time | Type::LongTime) {
        900
    } else {
        grid.ticks_per_unit().ceil() as i64
    };
    let end = (start + maker.stream.between(1, 8) * unit).min(grid.max);
    Some(Value::Range(Box::new([grid.value(start), grid.value(end)])))
}
