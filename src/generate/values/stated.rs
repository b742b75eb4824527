//! Drawing from a profile's generator.

use super::{Cell, shapes};
use crate::core::random::{Address, Stream};
use crate::core::value::{Record, Value, quote_element};
use crate::items::{Maker, slug_of};
use crate::profile::{Case, Part, Piece, Recipe, SamplePoint};
use crate::schema::Type;
use crate::solve::Context;
use crate::solve::spell::{self, Speller};

/// How often a value that the column's type refuses is drawn again.
const TRIES: usize = 100;
/// In bytes. Columns that repeat one another would otherwise double without end.
const LONGEST_TEXT: usize = 1 << 20;
const LONGEST_ARRAY: usize = 16 << 20;
/// A quantile tells no more values than this apart.
const FINEST_QUANTILE: u64 = 1 << 52;

/// One place in a value that is being drawn.
#[derive(Clone, Copy)]
struct Spot<'a> {
    /// None inside a document or a text.
    ty: Option<&'a Type>,
    /// Items under one address describe one person in one place.
    subject: Address,
    /// Decides the length of an inner array, since all those of one dimension must have the same.
    shape: Option<Address>,
}

impl Cell<'_> {
    /// Unset if the recipe gives nothing that the column can hold, or reads what is not known yet.
    pub fn stated(&self, row: &dyn Record, point: SamplePoint, stream: &mut Stream) -> Value {
        let Some(recipe) = self.planned.recipe() else { return Value::Unset };
        let (spot, ty) = (Spot { ty: Some(self.ty), subject: self.address.at(self.serial), shape: None }, self.ty);
        let tries = if matches!(recipe, Recipe::Expr(_)) { 1 } else { TRIES };
        let attempt = |turn| {
            let point = if turn == 0 { point } else { SamplePoint::Quantile(stream.unit()) };
            let value = self.follow(recipe, spot, row, point, stream)?;
            match recipe {
                Recipe::Pool(_) => Some(value),
                Recipe::Template(_) if ty.is_text() => ty.coerce_lossy(&value),
                _ => ty.receive(&value),
            }
        };
        (0..tries).find_map(attempt).unwrap_or_default()
    }

    /// The same in every attempt, since an expression is worked out more than once.
    pub fn is_left_null(&self) -> bool {
        self.planned.nulls > 0.0
            && self.address.named("null").at(self.column as u64).at(self.serial).stream().chance(self.planned.nulls)
    }

    fn follow(
        &self,
        recipe: &Recipe,
        spot: Spot,
        row: &dyn Record,
        point: SamplePoint,
        stream: &mut Stream,
    ) -> Option<Value> {
        let index =
            |size: u64| (matches!(point, SamplePoint::Index(_)) || size <= FINEST_QUANTILE).then(|| point.index(size));
        Some(match recipe {
            Recipe::Item(item) => {
                let usual = item.usual_type();
                let ty = spot.ty.filter(|ty| **ty != Type::Json).unwrap_or(&usual);
                let maker = Maker::new(stream, spot.subject, ty, self.moments.now);
                shapes::made_up(Some(item), &mut Maker { locales: &self.plan.locales, ..maker })?
            }
            Recipe::Default => Value::Null,
            Recipe::Pool(pool) => pool.at(point).clone(),
            Recipe::Range(grid, ticks) => {
                // A period keeps the order of events, as far as it reaches.
                let start = self
                    .start(row)
                    .filter(|_| matches!(point, SamplePoint::Quantile(_)))
                    .and_then(|start| grid.neighbours(&Value::Timestamp(start)));
                let later = start.zip(ticks.last()).map(|((_, first), last)| ticks.within(first.min(last), last));
                let ticks = later.as_ref().unwrap_or(ticks);
                grid.value(index(ticks.size()).map_or_else(|| ticks.any(stream), |index| ticks.nth(index))?)
            }
            Recipe::Distribution(distribution) => distribution
                .at(if let SamplePoint::Quantile(quantile) = point { quantile } else { stream.unit() })
                .or_else(|| distribution.at(stream.unit()))?,
            Recipe::Pattern(pattern) => {
                let text = match point {
                    SamplePoint::Index(index) => spell::nth(&pattern.tree, index),
                    SamplePoint::Quantile(_) => Speller { stream, filler: None, length: None }.spell(&pattern.tree),
                };
                Value::text(Some(text).filter(|text| pattern.matches(text))?)
            }
            Recipe::Template(pieces) => Value::text(pieces.iter().try_fold(String::new(), |text, (piece, case)| {
                Some(text + &self.piece(piece, *case, spot, row, stream)?).filter(|text| text.len() <= LONGEST_TEXT)
            })?),
            Recipe::Arrangement(arrangement) => arrangement.value(index(arrangement.size), spot.ty, stream),
            Recipe::Grammar(structure) => structure.draw(&structure.bias, stream)?,
            Recipe::Expr(expr) => {
                let value = Context { row, clock: self.moments.now }.value(expr).ok();
                value.filter(|value| value.as_str().is_none_or(|text| text.len() <= LONGEST_TEXT))?
            }
            Recipe::Array { of, lengths } => {
                let shape = spot.shape.unwrap_or_else(|| Address::root(stream.bits()));
                let length = shape.stream().between(lengths.0 as i64, lengths.1 as i64);
                let inner = matches!(of.ty, Some(Type::Array(_))).then(|| shape.at(1));
                let mut bytes = 0;
                let items = (0..length as u64).map(|turn| {
                    let item = self.part(of, spot.subject.at(turn), inner, row, stream)?;
                    bytes += if let Value::Text(text) = &item { text.len() } else { item.to_string().len() };
                    (bytes <= LONGEST_ARRAY).then_some(item)
                });
                let mut items = items.collect::<Option<Vec<_>>>()?;
                // An array cannot hold empty or NULL arrays.
                items.retain(|item| inner.is_none() || matches!(item, Value::Array(inner) if !inner.is_empty()));
                Value::Array(items)
            }
            Recipe::Object(members) => {
                let drawn =
                    members.iter().map(|(key, part)| Some((&**key, self.part(part, spot.subject, None, row, stream)?)));
                object(&drawn.collect::<Option<Vec<_>>>()?, spot.ty)
            }
        })
    }

    fn part(
        &self,
        part: &Part,
        subject: Address,
        shape: Option<Address>,
        row: &dyn Record,
        stream: &mut Stream,
    ) -> Option<Value> {
        if stream.chance(part.nulls) {
            return Some(Value::Null);
        }
        let spot = Spot { ty: part.ty.as_ref(), subject, shape };
        let value = self.follow(&part.recipe, spot, row, SamplePoint::Quantile(stream.unit()), stream)?;
        part.ty.as_ref().map_or(Some(value.clone()), |ty| ty.receive(&value))
    }

    fn piece(&self, piece: &Piece, case: Case, spot: Spot, row: &dyn Record, stream: &mut Stream) -> Option<String> {
        let shown = |value: &Value| if value.is_present() { value.to_string() } else { String::new() };
        let text = match piece {
            Piece::Text(text) => text.clone(),
            Piece::Column(column) => shown(&row.cell(*column)),
            Piece::Made(part) => shown(&self.part(part, spot.subject, None, row, stream)?),
            Piece::RowNumber => (self.serial + 1).to_string(),
        };
        Some(match case {
            Case::AsItIs => text,
            Case::Lower => text.to_lowercase(),
            Case::Upper => text.to_uppercase(),
            Case::Slug => slug_of(&text).into(),
        })
    }
}

fn object(members: &[(&str, Value)], ty: Option<&Type>) -> Value {
    let Some(Type::Composite(fields)) = ty else {
        return Value::json(members.iter().map(|(key, value)| (*key, value.to_json_leaf())).collect());
    };
    let field = |(name, _): &(String, Type)| {
        let member = members.iter().find(|(key, value)| key == name && value.is_present());
        member.map(|(_, value)| quote_element(&value.with_offset())).unwrap_or_default()
    };
    Value::text(format!("({})", fields.iter().map(field).collect::<Vec<_>>().join(",")))
}
