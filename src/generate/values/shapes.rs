//! A content's levels to values: points in a range, codes, arrays, documents and made-up text.

use serde_json::Value as Json;

use crate::core::random::{Address, Stream};
use crate::core::value::Value;
use crate::items::{self, Item, Maker};
use crate::model::{ANYWHERE, Span};
use crate::model::{Content, Document, Histogram, Level, Part, Shape};
use crate::schema::Type;

const RHYTHM_TRIES: usize = 60;

/// A level that suits and that reaches into `span`: from the leaf if it has one, and else from the whole content.
pub fn level<'a>(
    content: &'a Content,
    leaf: Option<&Histogram>,
    quantile: f64,
    span: Span,
    suits: &dyn Fn(&Level) -> bool,
    stream: &mut Stream,
) -> Option<&'a Level> {
    let is_allowed = |place: u32| {
        let Some(level) = content.levels.get(place as usize) else { return false };
        let reaches = match (level, content.scale) {
            _ if span == ANYWHERE => true,
            (Level::Between(low, high), Some(scale)) => scale.has_point_in((low.max(span.0), high.min(span.1))),
            _ => level.span().is_none_or(|(point, _)| span.0 - 1e-9 <= point && point <= span.1 + 1e-9),
        };
        reaches && suits(level)
    };
    let first = Some(leaf.unwrap_or(&content.odds).at(quantile)).filter(|place| is_allowed(*place));
    let place = first
        .or_else(|| leaf?.among(stream.unit(), is_allowed))
        .or_else(|| content.odds.among(stream.unit(), is_allowed))?;
    Some(&content.levels[place as usize])
}

/// `likelihood` says how readily each point is taken.
pub fn point(
    content: &Content,
    level: &Level,
    span: Span,
    likelihood: &dyn Fn(f64) -> f64,
    stream: &mut Stream,
) -> Option<f64> {
    let ((low, high), scale) = (level.span()?, content.scale?);
    let Some((first, last)) = scale.steps(low.max(span.0), high.min(span.1)).filter(|_| low < high) else {
        return Some(low);
    };
    let mut point = low;
    for _ in 0..RHYTHM_TRIES {
        point = scale.point(stream.between(first, last));
        if stream.chance(likelihood(point)) {
            break;
        }
    }
    Some(point)
}

/// A moment that was drawn as a gap, moved within `leeway` onto the column's own steps, hours and weekdays.
pub fn at_usual_hour(content: &Content, point: f64, leeway: Span, stream: &mut Stream) -> f64 {
    let Some((scale, (first, last))) = content.scale.and_then(|own| Some((own, own.steps(leeway.0, leeway.1)?))) else {
        return point;
    };
    let on_step = |point: f64| scale.point((((point - scale.offset) / scale.step).round() as i64).clamp(first, last));
    let likelihood = |point: f64| content.rhythm.as_ref().map_or(1.0, |rhythm| rhythm.likelihood(point));
    // The gap was drawn to suit the rhythm, but its range may lie wholly in a night or a weekend.
    if likelihood(on_step(point)) > 0.0 {
        return on_step(point);
    }
    let near = |turn: usize| {
        let reach = 86_400.0 * if turn < RHYTHM_TRIES / 4 { 1.0 } else { 3.5 };
        let other = point + reach * (2.0 * stream.unit() - 1.0);
        ((leeway.0..=leeway.1).contains(&other) && stream.chance(likelihood(on_step(other)))).then_some(other)
    };
    on_step((0..RHYTHM_TRIES).find_map(near).unwrap_or(point))
}

/// `address` is the column's.
pub fn value(
    content: &Content,
    level: &Level,
    span: Span,
    item: Option<&Item>,
    address: Address,
    maker: &mut Maker,
) -> Option<Value> {
    if let Some(value) = level.value() {
        return Some(value.clone());
    }
    let rhythm = |moment: f64| content.rhythm.as_ref().map_or(1.0, |rhythm| rhythm.likelihood(moment));
    if let Some((point, scale)) = point(content, level, span, &rhythm, maker.stream).zip(content.scale) {
        return Some(scale.value(point));
    }
    match (content.variety, item) {
        // A rare place that came out as a common one would swell it.
        (_, Some(item)) if item.is_place() => {
            let kept = || content.levels.iter().filter_map(|level| level.value()?.as_str());
            let is_kept = |text: &str| kept().any(|kept| items::is_same_place(text, kept));
            let row = maker.row;
            let rows = (0..20).map(|turn| if turn == 0 { row } else { row.at(turn) });
            let mut tries = rows.filter_map(|row| {
                rest(content, Some(item), address, &mut Maker { stream: maker.stream, row, ..*maker })
            });
            let first = tries.next();
            first.clone().into_iter().chain(tries).find(|made| !made.as_str().is_some_and(is_kept)).or(first)
        }
        // The same few made-up values come back, as the source's do. Columns of equal variety describe one person.
        (Some(variety), _) if maker.serial.is_none() => {
            let row = Address::root(maker.row.named("variety").bits() % variety).at(variety);
            rest(content, item, address, &mut Maker { stream: &mut row.at(address.bits()).stream(), row, ..*maker })
        }
        _ => rest(content, item, address, maker),
    }
}

fn any(content: &Content, item: Option<&Item>, address: Address, maker: &mut Maker) -> Option<Value> {
    let level = content.levels.get(content.odds.at(maker.stream.unit()) as usize)?;
    value(content, level, ANYWHERE, item, address, maker)
}

pub fn rest(content: &Content, item: Option<&Item>, address: Address, maker: &mut Maker) -> Option<Value> {
    match &content.rest {
        Shape::MadeUp { item: resembled, lengths } => {
            maker.length = lengths.as_ref().map(|lengths| lengths.at(maker.stream.unit()) as usize);
            // Real UUIDs would have been recognised.
            let named = item.filter(|item| item.name != "uuid" || lengths.is_none());
            made_up(resembled.as_deref().and_then(items::named).or(named), maker)
        }
        Shape::Codes { masks, odds } => {
            let mask = &masks[odds.at(maker.stream.unit()) as usize];
            Some(Value::text(mask.prefix.get() + &*maker.masked(&mask.pattern)))
        }
        Shape::Array { lengths, element, has_repeats } => {
            let ty = if let Type::Array(element) = maker.ty { element } else { maker.ty };
            let (length, mut items) = (lengths.at(maker.stream.unit()) as usize, Vec::new());
            for turn in 0..4 * length as u64 {
                let maker = &mut Maker { stream: maker.stream, row: maker.row.at(turn), ty, serial: None, ..*maker };
                let next = any(element, item, address, maker)?;
                items.extend((*has_repeats || !items.contains(&next)).then_some(next));
                if items.len() == length {
                    break;
                }
            }
            Some(Value::Array(rectangular(items)))
        }
        Shape::Document(parts) => Some(Value::json(document(parts, address, maker))),
    }
}

/// PostgreSQL takes inner arrays of one length only.
fn rectangular(mut items: Vec<Value>) -> Vec<Value> {
    let shortest =
        items.iter().filter_map(|item| if let Value::Array(inner) = item { Some(inner.len()) } else { None }).min();
    for item in &mut items {
        if let (Value::Array(inner), Some(shortest)) = (item, shortest) {
            inner.truncate(shortest);
        }
    }
    items
}

pub fn document(parts: &Document, address: Address, maker: &mut Maker) -> Json {
    let inner = |parts: &Document, turn: u32, maker: &mut Maker| {
        document(parts, address, &mut Maker { stream: maker.stream, row: maker.row.at(turn.into()), ..*maker })
    };
    match parts.parts.get(parts.odds.at(maker.stream.unit()) as usize) {
        None | Some(Part::Null) => Json::Null,
        Some(Part::Leaf { ty, item, content }) => {
            let maker = &mut Maker { stream: maker.stream, ty, serial: None, ..*maker };
            let leaf = any(content, item.as_deref().and_then(items::named), address, maker);
            leaf.and_then(|leaf| ty.coerce_lossy(&leaf)).unwrap_or_default().to_json_leaf()
        }
        Some(Part::List { lengths, element }) => {
            (0..lengths.at(maker.stream.unit())).map(|turn| inner(element, turn, maker)).collect()
        }
        Some(Part::Object { members, others }) => {
            let mut object = serde_json::Map::new();
            for member in members {
                if maker.stream.chance(member.share) {
                    object.insert(member.key.get(), document(&member.value, address.named(&member.key), maker));
                }
            }
            if let Some((counts, parts)) = others {
                for turn in 0..counts.at(maker.stream.unit()) {
                    object.insert(maker.masked("aaaaaaaa").into(), inner(parts, turn, maker));
                }
            }
            object.into()
        }
    }
}

pub fn made_up(item: Option<&Item>, maker: &mut Maker) -> Option<Value> {
    match (item, maker.ty) {
        (Some(_), Type::Array(element)) => {
            let length = maker.stream.between(1, 3);
            let mut items: Vec<_> = (0..length)
                .map(|_| made_up(item, &mut Maker { stream: maker.stream, ty: element, ..*maker }))
                .collect::<Option<_>>()?;
            items.dedup();
            Some(Value::Array(items))
        }
        (Some(item), ty) => ty.fit((item.make)(maker)),
        (None, _) => items::by_type(maker),
    }
}
