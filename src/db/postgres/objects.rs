//! Views, routines, triggers, rules and policies, as the server prints them.

use std::sync::LazyLock;

use regex::Regex;

use super::constraints::list;
use super::ddl;
use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::dialect::objects::{Object, Objects, Step};
use crate::dialect::postgres::ENGINE;

const OBJECTS: &str = include_str!("objects.sql");

/// `schemas` are those that the address confines the run to.
pub fn read(session: &mut dyn Reader, schemas: &[String]) -> Result<Objects> {
    let schemas: Vec<_> = schemas.iter().map(|name| ENGINE.string(name)).collect();
    let rows = ddl::with_whole_names(session, &OBJECTS.replace(":schemas", &schemas.join(", ")))?;
    let (mut objects, mut roots) = (Objects::default(), Vec::new());
    for row in &rows {
        let step = match row.int(0) {
            0 => None,
            1 => Some(Step::Define),
            2 => Some(Step::Refresh),
            3 => Some(Step::Enforce),
            _ => {
                objects.omit(&row.text(3), &row.text(4), "seedbed does not copy this kind of object");
                continue;
            }
        };
        roots.push((row.int(1), row.int(2)));
        let object = Object::new(&row.text(3), &row.text(4), probe(&row.text(6)), list(row, 7));
        objects.list.extend(step.map(|step| Object { step, schema: Some(row.text(5)), ..object }));
    }
    let mut needed: Vec<_> = ddl::prerequisites(session, &roots)?.iter().filter_map(prerequisite).collect();
    needed.retain(|needed| objects.list.iter().all(|own| own.probe != needed.probe));
    objects.list.splice(0..0, needed);
    Ok(objects)
}

fn probe(subquery: &str) -> String {
    format!("SELECT ({subquery})")
}

/// A schema, an extension, a type or the like. The server prints a name in lower case or in quotes.
fn prerequisite(row: &Row) -> Option<Object> {
    static HEAD: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"^CREATE (?:OR REPLACE )?([A-Z ]+?) (?:IF NOT EXISTS )?((?:"[^"]*"|[^\s"(A-Z])+)"#).ok()
    });
    let statement = row.text(3);
    let head = HEAD.as_ref()?.captures(&statement)?;
    let object = Object::new(&head[1].to_lowercase(), &head[2], probe(&row.text(2)), vec![statement.clone()]);
    // A function of another schema has a body like any other.
    Some(Object { is_prerequisite: object.kind != "function", ..object })
}
