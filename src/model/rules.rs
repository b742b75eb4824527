//! What holds in nearly every row of the source, and is kept in every row that is made.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Chain, TableModel, TermId, column_of};
use crate::core::value::{Record, Value};
use crate::privacy::Public;
use crate::schema::{ColumnId, Comparison, Expr, Function, Table};
use crate::solve::{Context, Fold};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Copies {
        term: TermId,
        share: f64,
    },
    /// A [formula](evaluate).
    Equals(Expr),
    /// Rows that agree on the terms agree on the column. `pairs` gives the column for the kept values of a lone term.
    Follows {
        terms: Vec<TermId>,
        pairs: Vec<(Public, Public)>,
    },
    /// A made-up code that tells the terms, as a match's tells its day. Up to `spread` codes share their values.
    Names {
        terms: Vec<TermId>,
        spread: u32,
    },
    /// A kept place goes only with the wider places that `pairs` gives for it.
    Within {
        term: TermId,
        pairs: Vec<(Public, Public)>,
    },
    /// `childless` is its value in a row with no children.
    Totals {
        family: String,
        aggregate: Aggregate,
        #[serde(default = "null")]
        childless: Public,
    },
    /// Counts the rows under each parent.
    Numbers {
        link: String,
        first: i64,
    },
    /// The rows under each parent are one walk, in the order of `time` if there is one.
    Walks {
        link: String,
        chain: Chain<Public>,
        time: Option<String>,
    },
    /// The column adds up to zero under each parent, less `credit` if there is one.
    Balances {
        link: String,
        credit: Option<String>,
    },
    /// Under each parent, `amount` adds up to as much in the rows that have this value as in the others.
    Signs {
        link: String,
        amount: String,
        debit: Public,
    },
    /// Exactly one row under each parent has the value.
    OnePerParent {
        link: String,
        #[serde(default = "null")]
        value: Public,
    },
}

/// A file leaves out the members that are NULL.
fn null() -> Public {
    Public::NULL
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Aggregate {
    pub fold: Fold,
    /// Its columns are places in `columns`.
    pub expr: Expr,
    /// The child's, by name.
    pub columns: Vec<String>,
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
    pub from: Expr,
    pub least: Option<f64>,
    pub most: Option<f64>,
}

/// A formula is an expression whose columns are terms. Each is read as a float, and a time as seconds since 1970.
/// None if a term is NULL, or on a division by zero.
pub fn evaluate(formula: &Expr, read: &impl Fn(TermId) -> Option<f64>) -> Option<f64> {
    struct Terms<'a>(&'a dyn Fn(TermId) -> Option<f64>);
    impl Record for Terms<'_> {
        fn cell(&self, term: TermId) -> Cow<'_, Value> {
            Cow::Owned(self.0(term).map_or(Value::Null, Value::Float))
        }
    }
    match formula {
        Expr::Column(term) => read(*term),
        _ => Context { row: &Terms(read), clock: 0 }.value(formula).ok()?.magnitude(),
    }
}

pub fn year_of(moment: TermId) -> Expr {
    Expr::Column(moment).through(Function::FromEpoch).extract("year")
}

pub fn start_of_year(year: TermId) -> Expr {
    Expr::Column(year).through(Function::NewYear).extract("epoch")
}

impl Bound {
    /// The lowest and the highest point allowed; None where the bound does not apply.
    pub fn span(&self, read: &impl Fn(TermId) -> Option<f64>) -> Option<(f64, f64)> {
        let from = evaluate(&self.from, read)?;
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
            Self::Equals(formula) => formula.columns(),
            Self::Follows { terms, .. } | Self::Names { terms, .. } => terms.clone(),
            Self::Totals { .. }
            | Self::Numbers { .. }
            | Self::Walks { .. }
            | Self::OnePerParent { .. }
            | Self::Balances { .. }
            | Self::Signs { .. } => Vec::new(),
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
    /// A count if there is no factor. A third factor is a discount.
    pub fn sum_of_products(columns: Vec<String>) -> Self {
        let one = || Expr::Literal(Value::Int(1));
        let factor = |place| if place == 2 { one() - Expr::Column(place) } else { Expr::Column(place) };
        let product = (0..columns.len()).map(factor).reduce(|product, next| product * next);
        Self {
            fold: if product.is_some() { Fold::Sum } else { Fold::Count },
            expr: product.unwrap_or_else(one),
            columns,
        }
    }

    pub fn latest(column: String) -> Self {
        Self { fold: Fold::Greatest, expr: Expr::Column(0), columns: vec![column] }
    }

    /// The last of a walk's states that is among `states`.
    pub fn last_state(column: String, states: Vec<Public>) -> Self {
        let is_state = |state: &Public| Expr::Column(0).compare(Comparison::Equal, Expr::Literal(state.get()));
        let is_listed = Expr::Or(states.iter().map(is_state).collect());
        let expr = Expr::Case(vec![(is_listed, Expr::Column(0))], Box::new(Expr::Literal(Value::Null)));
        Self { fold: Fold::Last, expr, columns: vec![column] }
    }

    /// The expression over a row of `child`. None if it lacks a column.
    pub fn over(&self, child: &Table) -> Option<Expr> {
        let column = |name: &String| column_of(child, name);
        let columns: Vec<_> = self.columns.iter().map(column).collect::<Option<_>>()?;
        Some(self.expr.replaced(&|part| {
            if let Expr::Column(place) = part { Some(Expr::Column(columns[*place])) } else { None }
        }))
    }
}

impl TableModel {
    /// The link under which the rows of `table` add up to zero, and what each adds.
    pub fn balance(&self, table: &Table) -> Option<(&str, Expr)> {
        let number = |name: &str| column_of(table, name).filter(|id| table.columns[*id].ty.is_number());
        self.columns.iter().find_map(|column| match column.rule.as_ref()? {
            Rule::Balances { link, credit: None } => Some((&**link, Expr::Column(number(&column.name)?))),
            Rule::Balances { link, credit: Some(credit) } => {
                Some((&**link, debit_less_credit(number(&column.name)?, number(credit)?)))
            }
            Rule::Signs { link, amount, debit } => {
                Some((&**link, signed(number(amount)?, column_of(table, &column.name)?, debit.get())))
            }
            _ => None,
        })
    }
}

pub fn debit_less_credit(debit: ColumnId, credit: ColumnId) -> Expr {
    let side = |id| Expr::Call(Function::Coalesce, vec![Expr::Column(id), Expr::Literal(Value::Int(0))]);
    side(debit) - side(credit)
}

/// `amount` where `side` is `debit`, and its negative elsewhere.
pub fn signed(amount: ColumnId, side: ColumnId, debit: Value) -> Expr {
    let is_debit = Expr::Column(side).compare(Comparison::Equal, Expr::Literal(debit));
    Expr::Case(vec![(is_debit, Expr::Column(amount))], Box::new(Expr::Column(amount) * Expr::Literal(Value::Int(-1))))
}
