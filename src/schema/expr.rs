//! The one expression tree behind CHECKs, domains, partition bounds, index predicates and generated columns.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ColumnId, Pattern, Type};
use crate::core::value::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expr {
    Literal(Value),
    Column(ColumnId),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    IsNull(Box<Expr>),
    Matches(Box<Expr>, Arc<Pattern>),
    /// (condition, result) pairs, then the result when none holds.
    Case(Vec<(Expr, Expr)>, Box<Expr>),
    Cast(Box<Expr>, Type),
    Call(Function, Vec<Expr>),
    /// Something that only the database can evaluate, and the columns that it reads.
    Opaque(Vec<ColumnId>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    /// Division that drops the remainder when both sides are integers.
    Divide,
    DivideExactly,
    Remainder,
    Power,
    Abs,
    Sign,
    Round,
    Truncate,
    Floor,
    Ceiling,
    SquareRoot,
    BitAnd,
    BitOr,
    Least,
    Greatest,
    Coalesce,
    NullIf,
    CountNulls,
    CountNonNulls,
    /// The value as a case-insensitive collation compares it.
    Fold,
    /// The value as a collation that ignores trailing spaces compares it.
    Unpad,
    Lower,
    Upper,
    Trim,
    TrimStart,
    TrimEnd,
    /// In characters, or in elements for an array.
    Length,
    ByteLength,
    Concat,
    Left,
    Right,
    Substring,
    Replace,
    /// Where the second text starts in the first, from 1; 0 if it is absent.
    Position,
    StartsWith,
    /// The number of labels in a dotted path.
    Depth,
    Now,
    /// A named field, such as `year`, of a moment.
    Extract,
    /// A moment rounded down to a named unit.
    StartOf,
    /// The moment so many seconds after 1970.
    FromEpoch,
    /// The first day of a year.
    NewYear,
    /// A moment written as `YYYY-MM-DD`, or NULL if it is none.
    DateText,
    DateTimeText,
    DayNumber,
    /// SQLite's name for how a value is held.
    StorageClass,
    MakeArray,
    /// An array's element or a composite's field, by its number from 1.
    Element,
    /// The size of one dimension of an array; NULL for an empty array.
    ArrayLength,
    Dimensions,
    MakeRange,
    IsEmpty,
    Contains,
    Overlaps,
    /// A document, then the keys or indexes that lead into it.
    JsonAt,
    /// Like `JsonAt`, but a scalar comes back as an SQL value.
    JsonScalarAt,
    JsonKind,
    JsonLength,
    JsonHasKey,
    JsonValid,
}

impl Comparison {
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    /// The same comparison with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $function:ident) => {
        impl std::ops::$trait for Expr {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::Call(Function::$function, vec![self, other])
            }
        }
    };
}

operator!(Add, add, Add);
operator!(Sub, sub, Subtract);
operator!(Mul, mul, Multiply);
operator!(Div, div, DivideExactly);

impl Expr {
    pub fn float(number: f64) -> Self {
        Self::Literal(Value::Float(number))
    }

    pub fn extract(self, field: &str) -> Self {
        Self::Call(Function::Extract, vec![Self::Literal(Value::text(field.to_lowercase())), self])
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::Compare(comparison, Box::new(self), Box::new(other))
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn null_test(self) -> Self {
        Self::IsNull(Box::new(self))
    }

    pub fn through(self, function: Function) -> Self {
        Self::Call(function, vec![self])
    }

    /// The term under any wrapping that leaves its value as it is.
    pub fn unwrapped(&self) -> &Self {
        match self {
            Self::Call(Function::Fold | Function::Unpad, args) if args.len() == 1 => args[0].unwrapped(),
            Self::Cast(inner, ty) if [Type::TEXT, Type::NUMBER, Type::Float].contains(ty) => inner.unwrapped(),
            other => other,
        }
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        match self.unwrapped() {
            Self::Column(column) => Some(*column),
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Literal(_) | Self::Column(_) | Self::Opaque(_) => Vec::new(),
            Self::Not(inner) | Self::IsNull(inner) | Self::Matches(inner, _) | Self::Cast(inner, _) => vec![inner],
            Self::And(parts) | Self::Or(parts) | Self::Call(_, parts) => parts.iter().collect(),
            Self::Compare(_, left, right) => vec![left, right],
            Self::Case(arms, otherwise) => {
                arms.iter().flat_map(|(condition, result)| [condition, result]).chain([&**otherwise]).collect()
            }
        }
    }

    /// With each part that `replacement` knows replaced by what it gives.
    pub fn replaced(&self, replacement: &impl Fn(&Self) -> Option<Self>) -> Self {
        let one = |inner: &Self| Box::new(inner.replaced(replacement));
        let all = |parts: &[Self]| parts.iter().map(|part| part.replaced(replacement)).collect();
        replacement(self).unwrap_or_else(|| match self {
            Self::Literal(_) | Self::Column(_) | Self::Opaque(_) => self.clone(),
            Self::Not(inner) => Self::Not(one(inner)),
            Self::And(parts) => Self::And(all(parts)),
            Self::Or(parts) => Self::Or(all(parts)),
            Self::Compare(comparison, left, right) => Self::Compare(*comparison, one(left), one(right)),
            Self::IsNull(inner) => Self::IsNull(one(inner)),
            Self::Matches(inner, pattern) => Self::Matches(one(inner), Arc::clone(pattern)),
            Self::Case(arms, otherwise) => {
                Self::Case(arms.iter().map(|(when, then)| (*one(when), *one(then))).collect(), one(otherwise))
            }
            Self::Cast(inner, ty) => Self::Cast(one(inner), ty.clone()),
            Self::Call(function, args) => Self::Call(*function, all(args)),
        })
    }

    /// A CHECK that passes only where the condition is true, since one that is NULL passes too.
    pub fn strictly(&self) -> Self {
        let is_guarded = |id: &ColumnId| {
            use Function::{Coalesce, CountNonNulls, CountNulls};
            let guards =
                |part: &Self| matches!(part, Self::IsNull(_) | Self::Call(Coalesce | CountNulls | CountNonNulls, _));
            self.any(&|part| guards(part) && part.columns().contains(id))
        };
        let present =
            self.columns().into_iter().filter(|id| !is_guarded(id)).map(|id| Self::Column(id).null_test().negated());
        match self {
            Self::Or(parts) => Self::Or(parts.iter().map(Self::strictly).collect()),
            Self::And(parts) => Self::And(parts.iter().map(Self::strictly).collect()),
            _ => Self::And(present.chain([self.clone()]).collect()),
        }
    }

    /// With each column so many places further on.
    pub fn shifted(&self, places: usize) -> Self {
        self.replaced(&|part| match part {
            Self::Column(id) => Some(Self::Column(id + places)),
            Self::Opaque(read) => Some(Self::Opaque(read.iter().map(|id| id + places).collect())),
            _ => None,
        })
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Whether the expression is a condition rather than a quantity.
    pub fn is_predicate(&self) -> bool {
        matches!(
            self,
            Self::Not(_) | Self::And(_) | Self::Or(_) | Self::Compare(..) | Self::IsNull(_) | Self::Matches(..)
        )
    }

    pub fn is_opaque(&self) -> bool {
        self.any(&|expr| matches!(expr, Self::Opaque(_)))
    }

    pub fn columns(&self) -> Vec<ColumnId> {
        match self {
            Self::Column(column) => vec![*column],
            Self::Opaque(columns) => columns.clone(),
            other => Self::columns_of(other.children()),
        }
    }

    /// The columns that any of `exprs` reads, in order and once each.
    pub fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Self>) -> Vec<ColumnId> {
        let mut columns: Vec<_> = exprs.into_iter().flat_map(Self::columns).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The parts that must each hold.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::And(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            other => vec![other],
        }
    }
}
