//! Adapting a program to a factory, which makes a few rows at a time beside rows that it cannot see.

use super::{Operation, Program, Step, TablePlan};
use crate::schema::{ColumnId, TableId, UniqueKey};

impl Program {
    pub fn adapt_to_single_rows(&mut self) {
        let is_shared: Vec<_> = (0..self.tables.len())
            .map(|id| self.schema.is_vocabulary(id) || self.tenant.iter().any(|own| own.tenancy.table == id))
            .collect();
        for plan in &mut self.tables {
            // A test should not fail on the one row in ten that happens to lack a value.
            for (id, column) in plan.columns.iter_mut().enumerate() {
                if column.content().is_none() && plan.profile.columns.get(&id).is_none_or(|own| own.nulls.is_none()) {
                    column.nulls = column.nulls.round();
                }
            }
            let mut texts: Vec<_> = plan.table.keys.iter().filter_map(|key| open_text(plan, key, &is_shared)).collect();
            texts.retain(|own| !plan.profile.is_placed(*own));
            texts.sort_unstable();
            texts.dedup();
            plan.operations.extend(texts.into_iter().map(Operation::AppendNumber));
        }
    }
}

/// The text to make unique, unless a new key or a new parent makes the entry so.
fn open_text(plan: &TablePlan, key: &UniqueKey, is_shared: &[bool]) -> Option<ColumnId> {
    let columns = crate::schema::Expr::columns_of(&key.parts);
    let is_new_parent = |parent: TableId| !is_shared[parent];
    let has_new_parent = plan.links.iter().any(|link| {
        link.nulls == 0.0 && is_new_parent(link.key.parent) && link.key.columns.iter().all(|id| columns.contains(id))
    });
    let is_open = |id: &ColumnId| {
        let planned = &plan.columns[*id];
        plan.table.columns[*id].ty.is_text()
            && planned.step == Step::Draw
            && planned.recipe.is_none()
            && planned.domain.listed.is_none()
            && planned.nulls < 1.0
    };
    let is_fresh = has_new_parent || columns.iter().any(|id| plan.columns[*id].step == Step::Counter);
    columns.into_iter().filter(|_| !is_fresh).rfind(is_open)
}
