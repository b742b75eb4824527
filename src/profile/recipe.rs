//! A generator from a profile, ready to draw from.

use std::sync::Arc;

use super::arrangement::Arrangement;
use super::distribution::Distribution;
use crate::choice::{Bias, Grammar, Target, nested_search};
use crate::core::random::Stream;
use crate::core::value::Value;
use crate::items::Item;
use crate::schema::{ColumnId, Expr, Grid, Pattern, Type};
use crate::solve::{Spans, spell};

pub enum Recipe {
    Item(&'static Item),
    /// The column is left to the database.
    Default,
    Pool(Pool),
    Range(Grid, Spans),
    Distribution(Distribution),
    Pattern(Arc<Pattern>),
    Template(Vec<(Piece, Case)>),
    Arrangement(Arrangement),
    Grammar(Box<Structure>),
    Expr(Expr),
    Array {
        of: Box<Part>,
        lengths: (u64, u64),
    },
    Object(Vec<(String, Part)>),
}

/// A grammar, tuned to its target.
pub struct Structure {
    pub grammar: Grammar,
    pub target: Target,
    pub bias: Bias,
}

/// Values that are listed, or read from a file or a query.
pub struct Pool {
    pub values: Vec<Value>,
    /// The running totals of their weights, unless they are equally likely.
    pub totals: Option<Vec<f64>>,
    /// The weight of the outcomes that the column cannot hold.
    pub ruled_out: f64,
    pub sampling: Sampling,
    /// Columns of one table with the same origin take the same record.
    pub origin: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sampling {
    Random,
    /// At even steps through the whole pool, from a random start.
    Systematic,
    Sequential,
}

/// An element, a member or a piece of a template.
pub struct Part {
    pub recipe: Recipe,
    /// None inside a document or a text, where anything goes.
    pub ty: Option<Type>,
    pub nulls: f64,
}

pub enum Piece {
    Text(String),
    Column(ColumnId),
    Made(Part),
    RowNumber,
}

#[derive(Debug, Clone, Copy)]
pub enum Case {
    AsItIs,
    Lower,
    Upper,
    Slug,
}

/// Which of a recipe's values to take.
#[derive(Debug, Clone, Copy)]
pub enum SamplePoint {
    /// From 0 to 1, by weight.
    Quantile(f64),
    /// Below [`Recipe::size`].
    Index(u64),
}

impl SamplePoint {
    pub fn index(self, size: u64) -> u64 {
        match self {
            Self::Quantile(quantile) => ((quantile * size as f64) as u64).min(size - 1),
            Self::Index(index) => index % size,
        }
    }
}

impl Pool {
    pub(super) fn weighted(entries: impl IntoIterator<Item = (Value, f64)>) -> Self {
        let mut total = 0.0;
        let add = |(value, weight)| {
            total += weight;
            (value, total)
        };
        let (values, totals) = entries.into_iter().filter(|(_, weight)| *weight > 0.0).map(add).unzip();
        Self { totals: Some(totals), ..Self::even(values) }
    }

    pub(super) fn even(values: Vec<Value>) -> Self {
        Self { values, totals: None, ruled_out: 0.0, sampling: Sampling::Random, origin: None }
    }

    pub fn at(&self, point: SamplePoint) -> &Value {
        let place = match (&self.totals, point) {
            (Some(totals), SamplePoint::Quantile(quantile)) => {
                totals.partition_point(|total| *total <= quantile * totals[totals.len() - 1])
            }
            _ => point.index(self.values.len() as u64) as usize,
        };
        &self.values[place.min(self.values.len() - 1)]
    }
}

impl Recipe {
    /// How many values it has, if they can be drawn by index.
    pub fn size(&self) -> Option<u64> {
        let size = match self {
            Self::Pool(pool) => pool.values.len() as u64,
            Self::Range(_, ticks) => ticks.size(),
            Self::Pattern(pattern) => spell::count(&pattern.tree),
            Self::Arrangement(arrangement) => arrangement.size,
            _ => u64::MAX,
        };
        (size < u64::MAX).then_some(size)
    }

    pub fn pool(&self) -> Option<&Pool> {
        if let Self::Pool(pool) = self { Some(pool) } else { None }
    }

    /// The columns that it reads.
    pub fn reads(&self) -> Vec<ColumnId> {
        let of_piece = |(piece, _): &(Piece, Case)| match piece {
            Piece::Column(column) => vec![*column],
            Piece::Made(part) => part.recipe.reads(),
            _ => Vec::new(),
        };
        match self {
            Self::Expr(expr) => expr.columns(),
            Self::Template(pieces) => pieces.iter().flat_map(of_piece).collect(),
            Self::Array { of, .. } => of.recipe.reads(),
            Self::Object(members) => members.iter().flat_map(|(_, part)| part.recipe.reads()).collect(),
            _ => Vec::new(),
        }
    }
}

impl Structure {
    /// None if no text that meets the target is found.
    pub fn draw(&self, bias: &Bias, stream: &mut Stream) -> Option<Value> {
        const EFFORT: u64 = 5_000_000;
        nested_search(&self.grammar, &self.target, bias, EFFORT, stream).map(Value::text)
    }
}
