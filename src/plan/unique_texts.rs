//! In a large table, an email or a user name is unique by a number of its own, so that no set of them all is needed.

use super::{Step, TablePlan};
use crate::schema::names::among;
use crate::schema::{ColumnId, Expr};

/// Below this, most texts need no number, and their set is small.
const FEWEST_ROWS: u64 = 200_000;
const SHORTEST_COLUMN: usize = 50;

pub fn numbered_columns(plan: &TablePlan, edge: f64) -> Vec<ColumnId> {
    let is_plain =
        plan.count.rows >= FEWEST_ROWS && plan.existing == 0 && plan.requests.is_empty() && !plan.needs_oracle();
    let is_numbered = |id: &ColumnId| {
        let (planned, ty) = (&plan.columns[*id], &plan.table.columns[*id].ty);
        let is_made_up = planned.recipe.is_none() && planned.rule().is_none() && planned.step == Step::Draw;
        is_made_up
            && planned.item.is_some_and(|item| among(item.name, "email username"))
            && ty.is_text()
            && ty.max_length().is_none_or(|most| most >= SHORTEST_COLUMN)
            && !plan.is_checked(*id)
            && plan.keys.iter().any(|key| Expr::columns_of(&key.parts) == [*id])
    };
    (0..plan.columns.len()).filter(|_| is_plain && edge == 0.0).filter(is_numbered).collect()
}
