//! The statements that recreate tables elsewhere, printed by the server itself.

use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::dialect::Definitions;
use crate::dialect::postgres::ENGINE;
use crate::schema::{Schema, TableId};

const DEFINITIONS: &str = include_str!("definitions.sql");

pub fn definitions(session: &mut dyn Reader, schema: &Schema, tables: &[TableId]) -> Result<Definitions> {
    let names: Vec<_> = tables.iter().map(|id| ENGINE.string(&ENGINE.quote_table(&schema.tables[*id].name))).collect();
    let mut definitions = Definitions::default();
    definitions.statements.push((None, "SET LOCAL check_function_bodies = off".into()));
    for row in with_whole_names(session, &query(&names, &[]))? {
        let (statement, exists) = (row.text(3), row.text(2));
        match row.int(0) {
            0 => definitions.omitted.push((exists, statement)),
            5.. => definitions.statements.push((tables.get(row.int(2) as usize - 1).copied(), statement)),
            _ => {
                let block =
                    format!("BEGIN IF ({exists}) IS NULL THEN EXECUTE {}; END IF; END", ENGINE.string(&statement));
                definitions.statements.push((None, format!("DO {}", ENGINE.string(&block))));
            }
        }
    }
    Ok(definitions)
}

/// The rows of `definitions.sql` for what some objects need. Each root is its catalogue's oid, and its own.
pub fn prerequisites(session: &mut dyn Reader, roots: &[(i64, i64)]) -> Result<Vec<Row>> {
    with_whole_names(session, &query(&[], roots))
}

fn query(tables: &[String], roots: &[(i64, i64)]) -> String {
    let (classes, ids): (Vec<_>, Vec<_>) = roots.iter().map(|(class, id)| (class.to_string(), id.to_string())).unzip();
    let sql = DEFINITIONS.replace(":classes", &classes.join(",")).replace(":roots", &ids.join(","));
    sql.replace(":tables", &tables.join(", "))
}

/// With no search path, every printed name carries its schema.
pub fn with_whole_names(session: &mut dyn Reader, sql: &str) -> Result<Vec<Row>> {
    session.query(&format!("SAVEPOINT ddl; SET LOCAL search_path = ''; {sql}; ROLLBACK TO ddl"))
}
