//! Exclusion constraints that keep periods from overlapping.

use serde::{Deserialize, Serialize};

use super::{ColumnId, Expr, Function, Table, Type};
use crate::core::value::{Row, Value};

/// No two rows that agree on `equal` overlap in `period`. The database has the last word on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Exclusion {
    pub equal: Vec<ColumnId>,
    pub period: Period,
    /// Whether a period conflicts with one that starts at its end. None unless the bounds are two bare columns.
    #[serde(default)]
    pub includes_end: Option<bool>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Range(ColumnId),
    /// A start and an end, which are NULL where it is unbounded.
    Bounds(ColumnId, ColumnId),
}

impl Period {
    pub fn of(table: &Table, expr: &Expr) -> Option<Self> {
        // An open end is often spelt as coalesce(ends_on, 'infinity').
        let bound = |expr: &Expr| if let [id] = expr.columns()[..] { Some(id) } else { None };
        match expr {
            Expr::Column(id) if matches!(table.columns[*id].ty, Type::Range(_)) => Some(Self::Range(*id)),
            Expr::Call(Function::MakeRange, args) => {
                let (start, end) = (bound(args.first()?)?, bound(args.get(1)?)?);
                (start != end && table.columns[start].ty == table.columns[end].ty).then_some(Self::Bounds(start, end))
            }
            _ => None,
        }
    }

    pub fn columns(self) -> Vec<ColumnId> {
        match self {
            Self::Range(id) => vec![id],
            Self::Bounds(start, end) => vec![start, end],
        }
    }

    pub fn bound_type(self, table: &Table) -> &Type {
        match &table.columns[self.columns()[0]].ty {
            Type::Range(bound) => bound,
            other => other,
        }
    }

    /// None for a range that is NULL, and so overlaps nothing.
    pub fn bounds(self, row: &Row) -> Option<[Value; 2]> {
        match (self, &row[self.columns()[0]]) {
            (Self::Bounds(_, end), start) => Some([start.clone(), row[end].clone()]),
            (_, Value::Range(bounds)) => Some((**bounds).clone()),
            _ => None,
        }
    }

    pub fn set(self, row: &mut Row, bounds: [Value; 2]) {
        match self {
            Self::Range(id) => row[id] = Value::Range(Box::new(bounds)),
            Self::Bounds(start, end) => [start, end].into_iter().zip(bounds).for_each(|(id, bound)| row[id] = bound),
        }
    }
}
