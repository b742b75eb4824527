//! Preparing what a profile's rules and expressions read of other tables.

use super::{ColumnPath, Plan, Slot, terms};
use crate::core::error::Result;
use crate::schema::TableId;

pub fn plan(plan: &mut Plan, id: TableId) -> Result<()> {
    let (schema, directions) = (plan.schema, plan.tables[id].directions);
    for borrowed in &directions.borrowed {
        let reach = ColumnPath {
            hops: borrowed.path.iter().map(|key| schema.key(*key)).collect(),
            slot: Slot::Column(borrowed.theirs),
        };
        if !terms::keep(plan, id, &reach, terms::Need::Stated) {
            let name = &schema.tables[id].columns[borrowed.column].name;
            return Err(borrowed.line.error(format_args!(
                "{name} is not known in time: the database sets it, or it is a foreign key inside a cycle of keys"
            )));
        }
        plan.tables[id].borrowed.push((borrowed.column, reach));
    }
    for summary in &directions.summaries {
        let key = schema.key(summary.key);
        if key.parent_columns.iter().any(|column| plan.tables[id].columns[*column].step == super::Step::Database) {
            return Err(summary.line.error("a row's children cannot be summed up while the database sets its key"));
        }
        plan.tables[summary.key.table].summed.push((id, summary));
    }
    // What reads an extra cell waits for the key that leads to it.
    let table = &mut plan.tables[id];
    for column in &mut table.columns {
        let keys = table
            .borrowed
            .iter()
            .filter(|(cell, _)| column.reads.contains(cell))
            .flat_map(|(_, reach)| reach.hops[0].columns.clone());
        column.reads.extend(keys.collect::<Vec<_>>());
    }
    Ok(())
}
