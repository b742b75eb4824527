//! Views, triggers and virtual tables, from their stored CREATE statements.

use crate::core::error::Result;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::dialect::objects::{Object, Objects, Step};
use crate::dialect::sqlite::{ENGINE, SYNTAX};
use crate::dialect::tokens::Clause;

const OBJECTS: &str = "
    SELECT type, name, sql FROM sqlite_schema
    WHERE type IN ('view', 'trigger') OR name IN (SELECT name FROM pragma_table_list WHERE type = 'virtual') ORDER BY rowid";

pub fn read(session: &mut dyn Reader) -> Result<Objects> {
    let mut objects = Objects::default();
    for row in session.query(OBJECTS)? {
        let (kind, name, sql) = (row.text(0), row.text(1), row.text(2));
        let (quoted, text) = (ENGINE.quote(&name), ENGINE.string(&name));
        let probe = format!("SELECT 1 FROM sqlite_schema WHERE type = '{kind}' AND name = {text} COLLATE NOCASE");
        let object = |kind, statements| Object::new(kind, &name, probe.clone(), statements);
        match kind.as_str() {
            "trigger" => objects.list.push(Object { step: Step::Enforce, ..object("trigger", vec![sql]) }),
            // SQLite looks at what a view names only when it is read.
            "view" => objects.list.push(object("view", vec![sql, format!("SELECT * FROM {quoted} LIMIT 0")])),
            // A trigger that writes to a missing virtual table would refuse every row.
            _ => {
                let is_index = has_external_content(&sql);
                objects.list.push(object("virtual table", vec![sql]));
                if is_index {
                    let rebuild = format!("INSERT INTO {quoted} ({quoted}) VALUES ('rebuild')");
                    objects.list.push(Object { step: Step::Refresh, ..object("virtual table", vec![rebuild]) });
                } else {
                    objects.warnings.push(format!("the virtual table {name} gets no rows"));
                }
            }
        }
    }
    Ok(objects)
}

/// Whether it is a full-text index of another table's rows.
fn has_external_content(sql: &str) -> bool {
    let statement = Clause::new(SYNTAX.dialect, sql);
    let arguments = statement.brackets().next().map(Clause::split_at_commas).unwrap_or_default();
    arguments.iter().any(|own| {
        own.is_keyword(0, "content") && own.text().contains('=') && own.name(2).is_some_and(|table| !table.is_empty())
    })
}
