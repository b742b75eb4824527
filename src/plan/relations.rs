//! What keeps a row coherent: names and places that agree, moments in order, and prices that match the parent's.

use super::{ColumnPath, ColumnPlan, Field, Program, Relation, Step, TablePlan, terms};
use crate::core::value::Value;
use crate::items::{self, Cue, Role};
use crate::profile::{Borrowed, Recipe};
use crate::schema::names::{among, subject, words};
use crate::schema::{ColumnId, TableId, Type};

/// These last an hour or so, and not weeks.
const MEETINGS: &str = "appointment meeting lesson class interview consultation call slot timeslot showtime screening";

pub fn keep_keys(tables: &mut [TablePlan], id: TableId) {
    for key in tables[id].links.iter().map(|link| link.key.clone()).collect::<Vec<_>>() {
        key.parent_columns.iter().for_each(|column| tables[key.parent].keep(*column));
    }
}

pub fn plan(program: &mut Program, id: TableId) {
    for column in 0..program.tables[id].columns.len() {
        let planned = &program.tables[id].columns[column];
        let is_period = matches!(planned.recipe(), Some(Recipe::Range(..)))
            && program.tables[id].table.columns[column].ty.is_moment();
        if planned.step != Step::Draw || (planned.recipe().is_some() && !is_period) {
            continue;
        }
        let country = parents_country(program, id);
        let relation = within_row(&program.tables[id], column, country).or_else(|| from_parents(program, id, column));
        let keys = |paths: &[ColumnPath]| paths.iter().flat_map(|path| path.hops[0].columns.clone()).collect();
        let stage = stage(&program.tables[id], column);
        let planned = &mut program.tables[id].columns[column];
        planned.reads = match &relation {
            Some(Relation::After(earlier) | Relation::EndOfMeeting(earlier)) => vec![*earlier],
            Some(Relation::Follows(cues)) => cues.iter().flatten().copied().collect(),
            Some(Relation::AfterParents(paths)) => keys(paths),
            Some(Relation::SameAsParent(path)) => keys(std::slice::from_ref(path)),
            None => Vec::new(),
        };
        planned.reads.extend(stage.as_ref().map(|(status, _)| *status));
        (planned.relation, planned.stage) = (relation, stage);
    }
}

fn role(column: &ColumnPlan) -> Role {
    column.item.map_or(Role::Free, |item| item.role)
}

fn first_with(plan: &TablePlan, wanted: Role) -> Option<ColumnId> {
    let own =
        (0..plan.columns.len()).filter(|id| role(&plan.columns[*id]) == wanted && plan.columns[*id].step == Step::Draw);
    own.min_by_key(|id| plan.is_scheduled(*id))
}

/// The hidden column that holds the country that the row refers to.
fn parents_country(program: &Program, id: TableId) -> Option<ColumnId> {
    let is_country = |own: &&Borrowed| {
        let parent = &program.tables[program.schema.key(own.path[own.path.len() - 1]).parent];
        parent.columns[own.theirs].item.is_some_and(|item| item.gives == Some(Cue::Country))
    };
    program.tables[id].profile.borrowed.iter().find(is_country).map(|own| own.column)
}

fn within_row(plan: &TablePlan, id: ColumnId, country: Option<ColumnId>) -> Option<Relation> {
    let column = &plan.columns[id];
    let mut cues = items::cues(&plan.table, id, |other| {
        plan.columns[other].item.filter(|_| plan.columns[other].step != Step::Database)
    });
    if column.item.is_some_and(|item| item.reads.contains(&Cue::Country)) {
        cues[Cue::Country as usize] = cues[Cue::Country as usize].or(country);
    }
    // A value that the source repeats cannot follow a title that differs from row to row.
    cues[Cue::Title as usize]
        .take_if(|_| column.rule().is_some() || column.content().is_some_and(|content| content.variety.is_some()));
    if cues.iter().any(Option::is_some) {
        return Some(Relation::Follows(cues));
    }
    let item = column.item?;
    let start = first_with(plan, Role::Start).filter(|start| *start != id && column.content().is_none())?;
    let previous_start = (0..id)
        .rev()
        .find(|other| role(&plan.columns[*other]) == Role::Start && plan.columns[*other].step == Step::Draw);
    match item.role {
        Role::Deadline => {
            let is_meeting = subject(&plan.table.name.name).last().is_some_and(|last| among(last, MEETINGS));
            let has_hours = plan.table.columns[id].ty != Type::Date;
            Some(match previous_start.filter(|own| plan.is_scheduled(*own)) {
                Some(start) if is_meeting && has_hours => Relation::EndOfMeeting(start),
                _ => Relation::After(previous_start.unwrap_or(start)),
            })
        }
        Role::Start | Role::Later => Some(Relation::After(previous_stage(plan, id).unwrap_or(start))),
        _ => None,
    }
}

/// For `delivered_at`, the latest column that every delivered row has too, such as `shipped_at`.
fn previous_stage(plan: &TablePlan, id: ColumnId) -> Option<ColumnId> {
    let (status, own) = stage(plan, id)?;
    let earlier = (0..plan.columns.len()).filter(|other| plan.columns[*other].step == Step::Draw).filter_map(|other| {
        let (_, theirs) = stage(plan, other).filter(|(theirs, _)| *theirs == status)?;
        (theirs.len() > own.len() && theirs.contains(&own[0])).then_some((theirs.len(), other))
    });
    earlier.min().map(|(_, other)| other)
}

/// For `shipped_at`, the status column that can say `shipped`, and its values from that one on.
fn stage(plan: &TablePlan, id: ColumnId) -> Option<(ColumnId, Vec<Value>)> {
    const SETBACKS: &str =
        "cancelled canceled failed rejected declined expired void voided abandoned deleted archived blocked suspended";
    let (column, name) = (&plan.columns[id], words(&plan.table.columns[id].name));
    if role(column) != Role::Later
        || column.nulls == 0.0
        || column.content().is_some()
        || plan.profile.columns.contains_key(&id)
    {
        return None;
    }
    let word = |value: &Value| value.to_string().to_lowercase();
    plan.columns.iter().enumerate().filter(|(_, status)| status.step == Step::Draw).find_map(|(status, planned)| {
        let listed = planned.domain.listed.as_ref()?;
        let is_event = |value: &Value| {
            Some(words(&value.to_string())).is_some_and(|own| !own.is_empty() && name.starts_with(&own))
        };
        let first = listed.iter().position(is_event)?;
        let follows = |value: &&Value| !among(&name[0], SETBACKS) && !among(&word(value), SETBACKS);
        Some((
            status,
            listed[first..=first].iter().chain(listed[first + 1..].iter().filter(follows)).cloned().collect(),
        ))
    })
}

fn from_parents(program: &mut Program, id: TableId, column: ColumnId) -> Option<Relation> {
    let own = &program.tables[id];
    let wanted = match role(&own.columns[column]) {
        _ if own.columns[column].content().is_some() => return None,
        Role::Start | Role::Later | Role::Deadline => Role::Start,
        Role::Price if first_with(own, Role::Price) == Some(column) => Role::Price,
        _ => return None,
    };
    let last_word = |plan: &TablePlan, id: ColumnId| words(&plan.table.columns[id].name).pop();
    let path = |link: &super::Link| {
        let parent = &program.tables[link.key.parent];
        let theirs = first_with(parent, wanted)?;
        let is_price =
            link.nulls == 0.0 && link.key.parent != id && last_word(parent, theirs) == last_word(own, column);
        (link.key.tag.is_none() && (wanted == Role::Start || is_price))
            .then(|| ColumnPath { hops: vec![link.key.clone()], field: Field::Column(theirs) })
    };
    let mut paths: Vec<_> =
        own.links.iter().filter_map(path).take(if wanted == Role::Price { 1 } else { usize::MAX }).collect();
    paths.retain(|path| terms::keep(program, id, path, terms::Reader::OfRow));
    match wanted {
        Role::Price => paths.pop().map(Relation::SameAsParent),
        _ => (!paths.is_empty()).then_some(Relation::AfterParents(paths)),
    }
}
