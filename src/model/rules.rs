//! What holds in nearly every row of the source, and is kept in every row that is made.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Chain, ColumnModel, Document, Field, TableModel, Term, TermId, column_of};
use crate::core::value::{Record, Value};
use crate::privacy::Public;
use crate::schema::{ColumnId, Comparison, Expr, Function, Table, TableName};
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
    /// Counts the rows under each parent that agree on the columns `within`.
    Numbers {
        link: String,
        first: i64,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        within: Vec<String>,
    },
    /// The rows under each parent divide its term among them, as instalments do a price.
    SharesTotal {
        link: String,
        term: TermId,
    },
    /// The state of the row before in a walk. `first` is its value where there is none.
    PreviousState {
        link: String,
        state: String,
        #[serde(default = "null")]
        first: Public,
    },
    /// It ends a period. Those under one parent do not overlap, and the tree is for the last of them.
    EndsPeriod {
        link: String,
        start: String,
        /// The seconds until the next one starts, if they are always the same.
        gap: Option<f64>,
    },
    /// The document that goes with each value of the term.
    Documents {
        term: TermId,
        cases: Vec<(Public, Document)>,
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
    pub filter: Option<Filter>,
}

/// The children that count.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Filter {
    pub column: String,
    #[serde(default = "null")]
    pub value: Public,
    /// Those count that do not have the value.
    pub is_negated: bool,
}

/// Another column decides whether this one is NULL, as a status does for `closed_at`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Presence {
    pub term: TermId,
    pub null_when: Vec<Public>,
    pub present_when: Vec<Public>,
}

/// A member of a JSON document that holds a key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JsonReference {
    pub path: Vec<Public<String>>,
    pub to: Referent,
    /// Nearly every row has it.
    pub is_required: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Referent {
    /// It repeats one of the row's own keys.
    Column(String),
    /// It is the primary key of a row there.
    Table(TableName),
}

impl Presence {
    /// Whether the column has a value where the term is `given`. None if it is free to.
    pub fn demands(&self, given: &Value) -> Option<bool> {
        let lists = |values: &[Public]| values.iter().any(|value| value.is_same(given));
        if lists(&self.null_when) { Some(false) } else { lists(&self.present_when).then_some(true) }
    }
}

impl Filter {
    fn over(&self, child: &Table) -> Option<Expr> {
        let column = Expr::Column(column_of(child, &self.column)?);
        let has_value = match self.value.get() {
            Value::Null => column.null_test(),
            value => column.compare(Comparison::Equal, Expr::Literal(value)).strictly(),
        };
        Some(if self.is_negated { has_value.negated() } else { has_value })
    }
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
    part_of_date(moment, "year")
}

pub fn part_of_date(moment: TermId, part: &str) -> Expr {
    Expr::Column(moment).through(Function::FromEpoch).extract(part)
}

pub fn start_of_day(moment: TermId) -> Expr {
    (Expr::Column(moment) / Expr::float(86_400.0)).through(Function::Floor) * Expr::float(86_400.0)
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
            Self::Copies { term, .. }
            | Self::Within { term, .. }
            | Self::Documents { term, .. }
            | Self::SharesTotal { term, .. } => vec![*term],
            Self::Equals(formula) => formula.columns(),
            Self::Follows { terms, .. } | Self::Names { terms, .. } => terms.clone(),
            Self::Totals { .. }
            | Self::Numbers { .. }
            | Self::Walks { .. }
            | Self::OnePerParent { .. }
            | Self::PreviousState { .. }
            | Self::EndsPeriod { .. }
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
            filter: None,
        }
    }

    /// As a balance is the debits less the credits.
    pub fn sum_of_differences(columns: Vec<String>) -> Self {
        Self { fold: Fold::Sum, expr: debit_less_credit(0, 1), columns, filter: None }
    }

    pub fn latest(column: String) -> Self {
        Self { fold: Fold::Greatest, expr: Expr::Column(0), columns: vec![column], filter: None }
    }

    /// The last of a walk's states that is among `states`.
    pub fn last_state(column: String, states: Vec<Public>) -> Self {
        let is_state = |state: &Public| Expr::Column(0).compare(Comparison::Equal, Expr::Literal(state.get()));
        let is_listed = Expr::Or(states.iter().map(is_state).collect());
        let expr = Expr::Case(vec![(is_listed, Expr::Column(0))], Box::new(Expr::Literal(Value::Null)));
        Self { fold: Fold::Last, expr, columns: vec![column], filter: None }
    }

    /// The expression over a row of `child`. None if it lacks a column.
    pub fn over(&self, child: &Table) -> Option<Expr> {
        let column = |name: &String| column_of(child, name);
        let columns: Vec<_> = self.columns.iter().map(column).collect::<Option<_>>()?;
        let expr = self.expr.replaced(&|part| {
            if let Expr::Column(place) = part { Some(Expr::Column(columns[*place])) } else { None }
        });
        let Some(filter) = &self.filter else { return Some(expr) };
        Some(Expr::Case(vec![(filter.over(child)?, expr)], Box::new(Expr::Literal(Value::Null))))
    }
}

impl TableModel {
    /// Whether the column is a total of the family, or is drawn from one.
    pub fn waits_for(&self, column: &ColumnModel, family: &str) -> bool {
        let own = |term: TermId| match self.terms.get(&term)? {
            Term { via, field: Field::Column(name) } if via.is_empty() => self.column(name),
            _ => None,
        };
        let (mut reached, mut next) = (vec![column], 0);
        while let Some(column) = reached.get(next).copied() {
            for input in column.terms().into_iter().filter_map(own) {
                reached.extend(reached.iter().all(|seen| seen.name != input.name).then_some(input));
            }
            next += 1;
        }
        reached.iter().any(|own| matches!(&own.rule, Some(Rule::Totals { family: summed, .. }) if summed == family))
    }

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
