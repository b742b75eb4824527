//! What holds in nearly every row of the source, and is kept in every row that is made.

use serde::{Deserialize, Serialize};

use super::{Chain, TermId};
use crate::core::value::Value;
use crate::core::value::calendar::{self, SECOND};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Copies {
        term: TermId,
        share: f64,
    },
    Equals(Formula),
    /// Rows that agree on the terms agree on the column. `pairs` gives the column for the kept values of a lone term.
    Follows {
        terms: Vec<TermId>,
        pairs: Vec<(Value, Value)>,
    },
    /// A made-up code that tells the terms, as a match's tells its day. Up to `spread` codes share their values.
    Names {
        terms: Vec<TermId>,
        spread: u32,
    },
    /// A kept place goes only with the wider places that `pairs` gives for it.
    Within {
        term: TermId,
        pairs: Vec<(Value, Value)>,
    },
    /// `childless` is its value in a row with no children.
    Totals {
        family: String,
        aggregate: Aggregate,
        #[serde(default = "null")]
        childless: Value,
    },
    /// Counts the rows under each parent.
    Numbers {
        link: String,
        first: i64,
    },
    /// The rows under each parent are one walk, in the order of `time` if there is one.
    Walks {
        link: String,
        chain: Chain,
        time: Option<String>,
    },
    /// Exactly one row under each parent has the value.
    OnePerParent {
        link: String,
        #[serde(default = "null")]
        value: Value,
    },
}

/// A file leaves out the members that are NULL.
fn null() -> Value {
    Value::Null
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aggregate {
    /// Of the product of the factors, which is a count when there are none.
    Sum(Vec<Factor>),
    Latest(String),
    /// The last state of a walk, as its place among these.
    Last {
        column: String,
        states: Vec<Value>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Factor {
    pub column: String,
    /// The factor is one minus the column.
    pub is_discount: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkRule {
    /// A term of the parent equals a term of an earlier parent, as when two paths lead to one ancestor.
    Matches { theirs: TermId, ours: TermId },
    /// Rows that agree on the terms have the same parent.
    Follows(Vec<TermId>),
}

/// Limits on a value minus a formula.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bound {
    pub from: Formula,
    pub least: Option<f64>,
    pub most: Option<f64>,
}

/// Arithmetic on the points of terms.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Formula {
    Term(TermId),
    Number(f64),
    Plus(Box<[Formula; 2]>),
    Minus(Box<[Formula; 2]>),
    Times(Box<[Formula; 2]>),
    Over(Box<[Formula; 2]>),
    YearOf(TermId),
    /// The first moment of the year that the term holds.
    NewYear(TermId),
}

impl Formula {
    pub fn plus(self, other: Self) -> Self {
        Self::Plus(Box::new([self, other]))
    }

    pub fn minus(self, other: Self) -> Self {
        Self::Minus(Box::new([self, other]))
    }

    pub fn times(self, other: Self) -> Self {
        Self::Times(Box::new([self, other]))
    }

    pub fn over(self, other: Self) -> Self {
        Self::Over(Box::new([self, other]))
    }

    /// None if a term is NULL, or on a division by zero.
    pub fn point(&self, read: &impl Fn(TermId) -> Option<f64>) -> Option<f64> {
        let point = match self {
            Self::Term(term) => read(*term)?,
            Self::Number(number) => *number,
            Self::Plus(sides) => sides[0].point(read)? + sides[1].point(read)?,
            Self::Minus(sides) => sides[0].point(read)? - sides[1].point(read)?,
            Self::Times(sides) => sides[0].point(read)? * sides[1].point(read)?,
            Self::Over(sides) => sides[0].point(read)? / sides[1].point(read)?,
            Self::YearOf(term) => calendar::civil((read(*term)? * 1e6) as i64).year().into(),
            Self::NewYear(term) => {
                let day = jiff::civil::Date::new(read(*term)? as i16, 1, 1).ok()?;
                (calendar::micros(day.into()) / SECOND) as f64
            }
        };
        point.is_finite().then_some(point)
    }

    pub fn terms(&self) -> Vec<TermId> {
        match self {
            Self::Term(term) | Self::YearOf(term) | Self::NewYear(term) => vec![*term],
            Self::Number(_) => Vec::new(),
            Self::Plus(sides) | Self::Minus(sides) | Self::Times(sides) | Self::Over(sides) => {
                sides.iter().flat_map(Self::terms).collect()
            }
        }
    }
}

impl Bound {
    /// The lowest and the highest point allowed; None where the bound does not apply.
    pub fn span(&self, read: &impl Fn(TermId) -> Option<f64>) -> Option<(f64, f64)> {
        let from = self.from.point(read)?;
        Some((self.least.map_or(f64::MIN, |least| from + least), self.most.map_or(f64::MAX, |most| from + most)))
    }
}

impl Rule {
    /// Whether other columns or rows give the value, so that none of the source's is behind it.
    pub fn is_computed(&self) -> bool {
        matches!(self, Self::Equals(_) | Self::Totals { .. } | Self::Numbers { .. } | Self::Copies { share: 1.0, .. })
    }

    pub fn terms(&self) -> Vec<TermId> {
        match self {
            Self::Copies { term, .. } | Self::Within { term, .. } => vec![*term],
            Self::Equals(formula) => formula.terms(),
            Self::Follows { terms, .. } | Self::Names { terms, .. } => terms.clone(),
            Self::Totals { .. } | Self::Numbers { .. } | Self::Walks { .. } | Self::OnePerParent { .. } => Vec::new(),
        }
    }
}

impl LinkRule {
    pub fn terms(&self) -> Vec<TermId> {
        match self {
            Self::Matches { theirs, ours } => vec![*theirs, *ours],
            Self::Follows(terms) => terms.clone(),
        }
    }
}

impl Aggregate {
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Sum(factors) => factors.iter().map(|factor| &*factor.column).collect(),
            Self::Latest(column) | Self::Last { column, .. } => vec![column],
        }
    }

    /// A child's cell as a number.
    pub fn point(&self, cell: &Value) -> Option<f64> {
        match self {
            Self::Last { states, .. } => states.iter().position(|state| state.is_same(cell)).map(|place| place as f64),
            _ => super::position(cell),
        }
    }

    /// The running result with one more child, whose points `read` gives by their place in [`Self::columns`].
    pub fn with(&self, so_far: Option<f64>, read: impl Fn(usize) -> Option<f64>) -> Option<f64> {
        let next = match self {
            Self::Sum(factors) => {
                let factor = |(place, factor): (usize, &Factor)| {
                    read(place).map(|point| if factor.is_discount { 1.0 - point } else { point })
                };
                factors.iter().enumerate().map(factor).product::<Option<f64>>().map(|part| part + so_far.unwrap_or(0.0))
            }
            Self::Last { .. } => read(0),
            Self::Latest(_) => read(0).map(|point| so_far.map_or(point, |latest| latest.max(point))),
        };
        next.or(so_far)
    }
}
