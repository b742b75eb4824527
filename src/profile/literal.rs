//! A profile's values as a column would hold them.

use super::{Data, Node};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::schema::{ColumnId, Table, Type};
use crate::solve::{Context, Verdict};

pub fn literal(node: &Node) -> Value {
    match &node.data {
        Data::Text(text) | Data::Moment(text) => Value::text(&**text),
        Data::Int(number) => Value::Int(*number),
        Data::Float(number) => Value::Float(*number),
        Data::Bool(flag) => Value::Bool(*flag),
        Data::List(items) => Value::Array(items.iter().map(literal).collect()),
        Data::Table(entries) => {
            Value::json(entries.iter().map(|entry| (&*entry.key, literal(entry).to_json_leaf())).collect())
        }
    }
}

/// Where a generator's values go: into a column, or somewhere inside one.
#[derive(Clone, Copy)]
pub struct Receiver<'a> {
    pub table: &'a Table,
    pub column: ColumnId,
    /// None inside a document or a text, where anything goes.
    pub ty: Option<&'a Type>,
    /// Only a whole column's value can be put to its CHECKs.
    pub is_whole: bool,
    pub clock: i64,
}

impl<'a> Receiver<'a> {
    pub fn column(table: &'a Table, column: ColumnId, clock: i64) -> Self {
        Self { table, column, ty: Some(&table.columns[column].ty), is_whole: true, clock }
    }

    pub fn name(&self) -> String {
        format!("{}.{}", self.table.name, self.table.columns[self.column].name)
    }

    /// The error ends a sentence about the value.
    pub fn admit(&self, value: &Value) -> Result<Value, String> {
        let column = &self.table.columns[self.column];
        let Some(ty) = self.ty else { return Ok(value.clone()) };
        if value.as_str().is_some_and(|text| text.contains('\0')) {
            return Err("holds a NUL character, which text in a database cannot".into());
        }
        let is_whole = |stored: &Value| !ty.is_whole_number() || stored.to_decimal() == value.to_decimal();
        let stored = ty.receive(value).filter(is_whole).ok_or_else(|| match ty {
            Type::Enum(labels) => format!("does not fit {}, which is one of {}", self.name(), labels.join(", ")),
            _ => format!("does not fit {}, which is {}", self.name(), column.declared),
        })?;
        if self.is_whole && stored.is_null() && !column.nullable {
            return Err(format!("does not fit {}, which is NOT NULL", self.name()));
        }
        let checks = self.table.checks.iter().filter(|check| check.expr.columns().contains(&self.column));
        let mut checks = checks.filter(|_| self.is_whole).peekable();
        if checks.peek().is_none() {
            return Ok(stored);
        }
        let mut row = vec![Value::Unset; self.table.columns.len()];
        row[self.column] = stored.clone();
        match checks.find(|check| Context { row: &row, clock: self.clock }.judge(&check.expr) == Verdict::Fails) {
            Some(check) => Err(format!("breaks a CHECK on {}: {:.200}", self.name(), check.text)),
            None => Ok(stored),
        }
    }

    pub fn take(&self, node: &Node) -> Result<Value> {
        self.admit(&literal(node)).map_err(|fault| node.error(format_args!("{:.60} {fault}", node.to_string())))
    }
}
