//! Recreating tables from their stored CREATE statements.

use crate::core::error::Result;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::dialect::Definitions;
use crate::schema::{Schema, TableId};

const STATEMENTS: &str =
    "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY type <> 'table', rowid";

pub fn definitions(session: &mut dyn Reader, schema: &Schema, tables: &[TableId]) -> Result<Definitions> {
    let mut definitions = Definitions::default();
    for row in session.query(STATEMENTS)? {
        let table = tables.iter().copied().find(|id| schema.tables[*id].name.name.eq_ignore_ascii_case(&row.text(2)));
        match (table, row.text(0).as_str()) {
            (None, _) => {}
            (_, "trigger") => definitions.omitted.push((row.text(0), row.text(1))),
            _ => definitions.statements.push((table, row.text(3))),
        }
    }
    Ok(definitions)
}
