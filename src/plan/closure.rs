//! A closure table: a row for each row of a tree with each of its ancestors, and with itself.

use super::{Layout, Link, Program};
use crate::core::error::Result;
use crate::profile::{ClosurePart, Place};
use crate::schema::{ColumnId, TableId};

pub struct ClosurePlan {
    pub ancestor: ColumnId,
    pub descendant: ColumnId,
    pub distance: Option<ColumnId>,
    pub tree: TableId,
    /// The tree's key, and its column for the parent's. Without that, only the closure table tells the parents.
    pub key: ColumnId,
    pub parent_key: Option<ColumnId>,
}

pub fn plan(program: &mut Program, id: TableId) -> Result<()> {
    let plan = &program.tables[id];
    let Some(first) = plan.profile.placed.iter().find(|own| matches!(own.place, Place::Closure(_))) else {
        return Ok(());
    };
    let Some(closure) = closure(program, id) else {
        let fault =
            "closure needs an ancestor and a descendant that refer to one other table, which does not refer back";
        return if first.line.is_guess() { Ok(()) } else { Err(first.line.error(fault)) };
    };
    closure.parent_key.into_iter().for_each(|column| program.tables[closure.tree].keep(column));
    program.tables[id].layout = Layout::Closure(closure);
    Ok(())
}

fn closure(program: &Program, id: TableId) -> Option<ClosurePlan> {
    let plan = &program.tables[id];
    let column = |part: ClosurePart| {
        plan.profile
            .placed
            .iter()
            .find(|own| matches!(own.place, Place::Closure(own) if own == part))
            .map(|own| own.column)
    };
    let key_of = |column: ColumnId| plan.links.iter().map(|link| &link.key).find(|key| key.columns == [column]);
    let (ancestor, descendant) = (column(ClosurePart::Ancestor)?, column(ClosurePart::Descendant)?);
    let key = key_of(ancestor).filter(|key| key_of(descendant).is_some_and(|own| own.parent == key.parent))?;
    let tree = &program.tables[key.parent];
    let is_upward = |link: &&Link| {
        let is_named = tree.table.column_names(&link.key.columns).concat().to_lowercase().contains("parent");
        link.key.parent == tree.id && link.key.parent_columns == key.parent_columns && is_named
    };
    let is_apart = program.phases.iter().all(|phase| phase.len() == 1 || !phase.contains(&id)) && tree.id != id;
    is_apart.then(|| ClosurePlan {
        ancestor,
        descendant,
        distance: column(ClosurePart::Distance),
        tree: tree.id,
        key: key.parent_columns[0],
        parent_key: tree.links.iter().find(is_upward).map(|link| link.key.columns[0]),
    })
}
