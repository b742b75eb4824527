//! Rows as multi-row INSERT statements.

use super::ENGINE;
use crate::core::batch::RowRef;

use crate::dialect::statements::{multi_row, tuple};
use crate::schema::{ColumnId, Table};

pub fn head(table: &Table, columns: &[ColumnId]) -> String {
    // OR ABORT also overrides the statements inside triggers, so it is used only where it is needed.
    let verb = if table.storage.hides_conflicts { "INSERT OR ABORT" } else { "INSERT" };
    format!("{verb} INTO {} ({})", ENGINE.quote_table(&table.name), ENGINE.quote_columns(table, columns))
}

pub fn inserts(table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Vec<String> {
    multi_row(&head(table, columns), rows.iter().map(|row| tuple(row, columns, |_, value| ENGINE.literal(value))))
}

pub fn delete(table: &Table) -> String {
    format!("DELETE FROM {}", ENGINE.quote_table(&table.name))
}

pub fn script_start(is_cycle: bool) -> String {
    format!("{}BEGIN;\n", if is_cycle { "PRAGMA foreign_keys = OFF;\n" } else { "" })
}
