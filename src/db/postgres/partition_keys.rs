//! Foreign keys that lead to one table in one partition, and to another table in the next.

use crate::core::value::Value;
use crate::schema::{ColumnId, Comparison, Expr, ForeignKey, SchemaBuilder, TableId};

/// A foreign key that is declared on a partition.
pub struct PartitionKey {
    /// The partition's root.
    pub table: TableId,
    pub columns: Vec<String>,
    pub parent: TableId,
    pub bound: Expr,
}

/// Where list partitions disagree on a column's parent, the partition column says which it is, as a type column does.
pub fn tell_apart(schema: &mut SchemaBuilder, keys: &[PartitionKey]) {
    let mut done = Vec::new();
    for own in keys {
        let rivals = || keys.iter().filter(|other| (other.table, &other.columns) == (own.table, &own.columns));
        let is_split = rivals().any(|other| {
            other.parent != own.parent && rivals().all(|same| same.parent != other.parent || same.bound != own.bound)
        });
        if !is_split || done.contains(&(own.table, &own.columns)) {
            continue;
        }
        done.push((own.table, &own.columns));
        let table = &mut schema.tables[own.table];
        let columns: Vec<_> = own.columns.iter().filter_map(|name| table.column(name)).collect();
        let tagged = |rival: &PartitionKey| {
            let key = table.foreign_keys.iter().find(|key| (&key.columns, key.parent) == (&columns, rival.parent))?;
            let tag =
                |(column, label): (_, &Value)| ForeignKey { tag: Some((column, label.to_string())), ..key.clone() };
            Some(listed(&rival.bound).into_iter().map(tag).collect::<Vec<_>>())
        };
        let tagged: Vec<_> = rivals().filter_map(tagged).flatten().collect();
        if !tagged.is_empty() {
            table.foreign_keys.retain(|key| key.columns != columns || rivals().all(|rival| rival.parent != key.parent));
            table.foreign_keys.extend(tagged);
        }
    }
}

/// The values of a list partition, each with its column.
fn listed(bound: &Expr) -> Vec<(ColumnId, &Value)> {
    match bound {
        Expr::And(parts) => parts.iter().rev().map(listed).find(|values| !values.is_empty()).unwrap_or_default(),
        Expr::Or(parts) => parts.iter().flat_map(listed).collect(),
        Expr::Compare(Comparison::Equal, column, value) => match (column.as_column(), value.unwrapped()) {
            (Some(column), Expr::Literal(value)) => vec![(column, value)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
