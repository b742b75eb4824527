//! The statements that recreate tables elsewhere, printed by the server itself.

use crate::core::error::Result;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::dialect::Definitions;
use crate::dialect::postgres::ENGINE;
use crate::schema::{Schema, TableId};

const DEFINITIONS: &str = include_str!("definitions.sql");

pub fn definitions(session: &mut dyn Reader, schema: &Schema, tables: &[TableId]) -> Result<Definitions> {
    let names: Vec<_> = tables.iter().map(|id| ENGINE.string(&ENGINE.quote_table(&schema.tables[*id].name))).collect();
    // With no search path, every printed name carries its schema.
    let sql = format!(
        "SAVEPOINT ddl; SET LOCAL search_path = ''; {}; ROLLBACK TO ddl",
        DEFINITIONS.replace(":tables", &names.join(", "))
    );
    let mut definitions = Definitions::default();
    definitions.statements.push((None, "SET LOCAL check_function_bodies = off".into()));
    for row in session.query(&sql)? {
        let (statement, exists) = (row.text(3), row.text(2));
        match row.int(0) {
            0 => definitions.omitted.push((exists, statement)),
            5.. => definitions.statements.push((tables.get(row.int(2) as usize - 1).copied(), statement)),
            _ if exists.is_empty() => definitions.statements.push((None, statement)),
            _ => {
                let block =
                    format!("BEGIN IF ({exists}) IS NULL THEN EXECUTE {}; END IF; END", ENGINE.string(&statement));
                definitions.statements.push((None, format!("DO {}", ENGINE.string(&block))));
            }
        }
    }
    Ok(definitions)
}
