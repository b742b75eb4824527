//! Changing rows that are already in a table.

use crate::core::value::{Row, Value};
use crate::dialect::Engine;
use crate::schema::{ColumnId, Table};

impl Engine {
    /// Gives the same cells to each of `rows`, which are found by their `key`.
    pub fn update(self, table: &Table, cells: &[(ColumnId, Value)], key: &[ColumnId], rows: &[&Row]) -> String {
        let set = |(id, value): &(ColumnId, Value)| {
            format!("{} = {}", self.quote_columns(table, &[*id]), self.literal(value))
        };
        let tuple = |row: &&Row| {
            let parts = key.iter().map(|id| self.literal(&row[*id])).collect::<Vec<_>>().join(", ");
            if key.len() > 1 { format!("({parts})") } else { parts }
        };
        format!(
            "UPDATE {} SET {} WHERE ({}) IN ({})",
            self.quote_table(&table.name),
            cells.iter().map(set).collect::<Vec<_>>().join(", "),
            self.quote_columns(table, key),
            rows.iter().map(tuple).collect::<Vec<_>>().join(", ")
        )
    }
}
