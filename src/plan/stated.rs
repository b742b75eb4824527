//! Preparing what a profile's rules and expressions read of other tables.

use super::{ChildAggregate, ColumnPath, Field, Program, terms};
use crate::core::error::Result;
use crate::schema::TableId;

pub fn plan(program: &mut Program, id: TableId) -> Result<()> {
    let (schema, profile) = (program.schema.clone(), program.tables[id].profile.clone());
    for borrowed in &profile.borrowed {
        let path = ColumnPath {
            hops: borrowed.path.iter().map(|key| schema.key(*key).clone()).collect(),
            field: Field::Column(borrowed.theirs),
        };
        let reader = if borrowed.line.is_some() { terms::Reader::Stated } else { terms::Reader::OfRow };
        if !terms::keep(program, id, &path, reader) {
            let Some(line) = &borrowed.line else { continue };
            let name = &schema.tables[id].columns[borrowed.column].name;
            return Err(line.error(format_args!(
                "{name} is not known in time: the database sets it, or it is a foreign key inside a cycle of keys"
            )));
        }
        program.tables[id].borrowed.push((borrowed.column, path));
    }
    for summary in &profile.summaries {
        let key = schema.key(summary.key);
        if key.parent_columns.iter().any(|column| program.tables[id].columns[*column].step == super::Step::Database) {
            return Err(summary.line.error("a row's children cannot be summed up while the database sets its key"));
        }
        let (key, total, fold, expr) = (key.clone(), summary.column, summary.fold, summary.expr.clone());
        program.tables[key.id.table].aggregates.push(ChildAggregate { key, total, fold, expr, is_stated: true });
    }
    // What reads an extra cell waits for the key that leads to it.
    let table = &mut program.tables[id];
    for column in &mut table.columns {
        let keys = table
            .borrowed
            .iter()
            .filter(|(cell, _)| column.reads.contains(cell))
            .flat_map(|(_, path)| path.hops[0].columns.clone());
        column.reads.extend(keys.collect::<Vec<_>>());
    }
    Ok(())
}
