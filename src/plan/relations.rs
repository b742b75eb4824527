//! What keeps a row coherent: names and places that agree, moments in order, and prices that match the parent's.

use super::{ColumnPath, ColumnPlan, Plan, Relation, Slot, Step, TablePlan, terms};
use crate::core::value::Value;
use crate::items::{self, Cue, Role};
use crate::profile::Recipe;
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, TableId};

pub fn keep_keys(tables: &mut [TablePlan], id: TableId) {
    for key in tables[id].links.iter().map(|link| link.key).collect::<Vec<_>>() {
        key.parent_columns.iter().for_each(|column| tables[key.parent].keep(*column));
    }
}

pub fn plan(plan: &mut Plan, id: TableId) {
    for column in 0..plan.tables[id].columns.len() {
        let planned = &plan.tables[id].columns[column];
        let is_period =
            matches!(planned.recipe, Some(Recipe::Range(..))) && plan.tables[id].table.columns[column].ty.is_moment();
        if planned.step != Step::Draw || (planned.recipe.is_some() && !is_period) {
            continue;
        }
        let relation = within_row(&plan.tables[id], column).or_else(|| from_parents(plan, id, column));
        let keys = |reaches: &[ColumnPath]| reaches.iter().flat_map(|reach| reach.hops[0].columns.clone()).collect();
        let stage = stage(&plan.tables[id], column);
        let planned = &mut plan.tables[id].columns[column];
        planned.reads = match &relation {
            Some(Relation::After(earlier)) => vec![*earlier],
            Some(Relation::Follows(cues)) => cues.iter().flatten().copied().collect(),
            Some(Relation::AfterParents(reaches)) => keys(reaches),
            Some(Relation::SameAsParent(reach)) => keys(std::slice::from_ref(reach)),
            None => Vec::new(),
        };
        planned.reads.extend(stage.as_ref().map(|(status, _)| *status));
        (planned.relation, planned.stage) = (relation, stage);
    }
}

/// Each column comes after those that it reads.
pub fn order_draws(plan: &mut TablePlan) {
    fn visit(columns: &[ColumnPlan], id: ColumnId, is_seen: &mut [bool], order: &mut Vec<ColumnId>) {
        if !std::mem::replace(&mut is_seen[id], true) && columns[id].step == Step::Draw {
            columns[id].reads.iter().for_each(|read| visit(columns, *read, is_seen, order));
            order.push(id);
        }
    }
    let mut is_seen = vec![false; plan.columns.len()];
    (0..plan.columns.len()).for_each(|id| visit(&plan.columns, id, &mut is_seen, &mut plan.draw_order));
    plan.computed = plan
        .draw_order
        .iter()
        .copied()
        .filter(|id| matches!(plan.columns[*id].recipe, Some(Recipe::Expr(_))))
        .collect();
}

fn role(column: &ColumnPlan) -> Role {
    column.item.map_or(Role::Free, |item| item.role)
}

fn first_with(plan: &TablePlan, wanted: Role) -> Option<ColumnId> {
    plan.columns.iter().position(|column| role(column) == wanted && column.step == Step::Draw)
}

fn within_row<'a>(plan: &TablePlan, id: ColumnId) -> Option<Relation<'a>> {
    let column = &plan.columns[id];
    let mut cues = items::cues(plan.table, id, |other| {
        plan.columns[other].item.filter(|_| plan.columns[other].step != Step::Database)
    });
    // A value that the source repeats cannot follow a title that differs from row to row.
    cues[Cue::Title as usize]
        .take_if(|_| column.rule().is_some() || column.content().is_some_and(|content| content.variety.is_some()));
    if cues.iter().any(Option::is_some) {
        return Some(Relation::Follows(cues));
    }
    let item = column.item?;
    let start = first_with(plan, Role::Start).filter(|start| *start != id && column.content().is_none())?;
    let previous_start = (start..id)
        .rev()
        .find(|other| role(&plan.columns[*other]) == Role::Start && plan.columns[*other].step == Step::Draw);
    match item.role {
        Role::Deadline => Some(Relation::After(previous_start.unwrap_or(start))),
        Role::Start | Role::Later => Some(Relation::After(start)),
        _ => None,
    }
}

/// For `shipped_at`, the status column that can say `shipped`, and its values from that one on.
fn stage(plan: &TablePlan, id: ColumnId) -> Option<(ColumnId, Vec<Value>)> {
    const SETBACKS: &str =
        "cancelled canceled failed rejected declined expired void voided abandoned deleted archived blocked suspended";
    let (column, event) = (&plan.columns[id], words(&plan.table.columns[id].name).into_iter().next()?);
    if role(column) != Role::Later
        || column.nulls == 0.0
        || column.content().is_some()
        || plan.directions.columns.contains_key(&id)
    {
        return None;
    }
    let word = |value: &Value| value.to_string().to_lowercase();
    plan.columns.iter().enumerate().filter(|(_, status)| status.step == Step::Draw).find_map(|(status, planned)| {
        let listed = planned.domain.listed.as_ref()?;
        let first = listed.iter().position(|value| word(value) == event)?;
        let follows = |value: &&Value| !among(&event, SETBACKS) && !among(&word(value), SETBACKS);
        Some((
            status,
            listed[first..=first].iter().chain(listed[first + 1..].iter().filter(follows)).cloned().collect(),
        ))
    })
}

fn from_parents<'a>(plan: &mut Plan<'a>, id: TableId, column: ColumnId) -> Option<Relation<'a>> {
    let own = &plan.tables[id];
    let wanted = match role(&own.columns[column]) {
        _ if own.columns[column].content().is_some() => return None,
        Role::Start | Role::Later | Role::Deadline => Role::Start,
        Role::Price if first_with(own, Role::Price) == Some(column) => Role::Price,
        _ => return None,
    };
    let last_word = |plan: &TablePlan, id: ColumnId| words(&plan.table.columns[id].name).pop();
    let reach = |link: &super::Link<'a>| {
        let parent = &plan.tables[link.key.parent];
        let theirs = first_with(parent, wanted)?;
        let is_price =
            link.nulls == 0.0 && link.key.parent != id && last_word(parent, theirs) == last_word(own, column);
        (link.key.tag.is_none() && (wanted == Role::Start || is_price))
            .then(|| ColumnPath { hops: vec![link.key], slot: Slot::Column(theirs) })
    };
    let mut reaches: Vec<_> =
        own.links.iter().filter_map(reach).take(if wanted == Role::Price { 1 } else { usize::MAX }).collect();
    reaches.retain(|reach| terms::keep(plan, id, reach, terms::Need::OfRow));
    match wanted {
        Role::Price => reaches.pop().map(Relation::SameAsParent),
        _ => (!reaches.is_empty()).then_some(Relation::AfterParents(reaches)),
    }
}
