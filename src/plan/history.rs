//! Tables whose rows under each parent are one walk through some states.

use super::{ColumnPlan, Layout, Program, Sizing, Step, TablePlan};
use crate::items::Role;
use crate::model::{Chain, Rule, Walks, column_of, link_name};
use crate::profile::Line;
use crate::schema::{ColumnId, Schema, TableId};

/// The parent is that of the table's first link.
pub struct History {
    pub column: ColumnId,
    pub chain: Chain,
    pub time: Option<ColumnId>,
    /// It holds the state of the row before.
    pub previous: Option<ColumnId>,
    /// None for a learned one.
    pub line: Option<Line>,
}

/// Also makes the walks' parent the owner.
pub fn plan(schema: &Schema, plan: &mut TablePlan) {
    let (table, columns) = (&plan.table, &plan.columns);
    let is_time = |id: &ColumnId| {
        columns[*id].step == Step::Draw
            && !columns[*id].is_computed()
            && (table.columns[*id].ty.is_moment()
                || columns[*id].item.is_some_and(|item| matches!(item.role, Role::Start | Role::Later)))
    };
    let others = || plan.links.iter().enumerate().filter(|(_, link)| schema.tables[link.key.parent].name != table.name);
    let stated = plan.profile.machine.as_ref().and_then(|machine| {
        let (link, _) = others().find(|(_, link)| machine.key.is_none_or(|key| link.key.id == key))?;
        let time = machine
            .time
            .or_else(|| (0..columns.len()).filter(is_time).min_by_key(|id| columns[*id].domain.allows_null));
        let (chain, line) = (machine.chain.clone(), Some(machine.line.clone()));
        Some((link, History { column: machine.column, chain, time, previous: None, line }))
    });
    let learned = |column: ColumnId| {
        let is_open = plan.profile.per.is_empty() && plan.profile.tree.is_none() && columns[column].step == Step::Draw;
        let Rule::Walks { link, chain, time } = columns[column].rule().filter(|_| is_open)? else { return None };
        let (link, _) = others().find(|(_, own)| link_name(schema, table, &own.key) == *link)?;
        let time = time.as_ref().and_then(|name| column_of(table, name)).filter(|id| columns[*id].step == Step::Draw);
        // The target's column may not take every state of the source's.
        let fits = |state: &crate::core::value::Value| {
            let mut lists = columns[column].domain.listed.iter();
            table.columns[column].ty.store(state).is_some() && lists.all(|all| all.iter().any(|own| own.equals(state)))
        };
        let chain = chain.clone().try_map(|state| fits(state).then(|| state.get()))?;
        let trails = |own: &ColumnPlan| {
            own.step == Step::Draw
                && matches!(own.rule(), Some(Rule::PreviousState { state, .. }) if column_of(table, state) == Some(column))
        };
        Some((link, History { column, chain, time, previous: columns.iter().position(trails), line: None }))
    };
    if let Some((link, history)) = stated.or_else(|| (0..columns.len()).find_map(learned)) {
        plan.links[..=link].rotate_right(1);
        (plan.links[0].nulls, plan.layout) = (0.0, Layout::Walks(history));
    }
}

/// The rows that a profile's machine makes if each parent has one walk.
pub fn usual_rows(program: &Program, id: TableId) -> Option<u64> {
    let table = &program.tables[id];
    let history = table.history().filter(|history| history.line.is_some())?;
    let parent = &program.tables[table.links[0].key.parent];
    let walks = if parent.count.rows > 0 { parent.count.rows } else { parent.existing };
    Some(Walks::of(&history.chain).rows(walks) + table.requests.extra.len() as u64)
}

/// Gives a parent whose size was only a default as many rows as an exact count of events makes walks.
pub fn size_parent(program: &mut Program, sizing: &Sizing, id: TableId) {
    let table = &program.tables[id];
    let is_exact = table.count.is_exact && sizing.each.is_none();
    let Some(history) = table.history().filter(|history| history.line.is_some() && is_exact) else { return };
    let walks = (table.count.rows as f64 * 1000.0 / Walks::of(&history.chain).rows(1000) as f64).round() as u64;
    let parent = table.links[0].key.parent;
    let parent = &mut program.tables[parent];
    if parent.count.rows > 0 && !parent.count.is_exact && !parent.count.is_copy {
        parent.count.rows = walks.max(parent.requests.extra.len() as u64).max(1);
    }
}
