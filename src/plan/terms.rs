//! Finding the model's terms and totals in the target's schema. What has drifted away is left unresolved.

use super::{Plan, Step, TablePlan};
use crate::model::{self, Aggregate, Field, Rule, Term, family_name, link_name};
use crate::schema::{ColumnId, ForeignKey, TableId};

/// The way from a row to one of its terms.
#[derive(Debug, Clone)]
pub struct ColumnPath<'a> {
    pub hops: Vec<&'a ForeignKey>,
    pub slot: Slot,
}

#[derive(Debug, Clone, Copy)]
pub enum Slot {
    Column(ColumnId),
    /// A family's place in the model of its parent.
    Children(usize),
}

/// Who reads a term.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    OfRow,
    /// It is read from what is kept of a row, after the row itself has gone.
    OfKeptRow,
    /// The profile does, so it is worth the risk that a cycle fails.
    Stated,
}

/// A column of the parent that sums up this table's rows.
pub struct ChildAggregate<'a> {
    pub key: &'a ForeignKey,
    pub total: ColumnId,
    pub aggregate: &'a Aggregate,
    pub columns: Vec<ColumnId>,
}

pub fn plan(plan: &mut Plan) {
    let filled: Vec<_> = plan.filled().collect();
    let mut readers: Vec<_> = filled
        .iter()
        .flat_map(|id| &plan.tables[*id].links)
        .map(|link| link.key.parent)
        .chain(filled.clone())
        .collect();
    readers.sort_unstable();
    readers.dedup();
    for id in readers {
        let Some(learned) = plan.tables[id].learned else { continue };
        let mut reaches = vec![None; learned.terms.keys().last().map_or(0, |last| last + 1)];
        for (term, reach) in learned.terms.iter().filter_map(|(number, term)| Some((*number, resolve(plan, id, term)?)))
        {
            reaches[term] = Some(reach);
        }
        // Family sizes are drawn from what is kept of a row, and the rest from the row itself.
        let of_families: Vec<_> = learned.families.iter().flat_map(|family| family.terms()).collect();
        for (term, reach) in reaches.iter_mut().enumerate() {
            let need = if of_families.contains(&term) { Need::OfKeptRow } else { Need::OfRow };
            reach.take_if(|reach| !keep(plan, id, reach, need));
        }
        plan.tables[id].terms = reaches;
    }
    for id in filled {
        note_reads(&mut plan.tables[id]);
        note_totals(plan, id);
    }
}

fn resolve<'a>(plan: &Plan<'a>, mut id: TableId, term: &Term) -> Option<ColumnPath<'a>> {
    let mut hops = Vec::new();
    for name in &term.via {
        let table = &plan.schema.tables[id];
        let key = model::find(&table.foreign_keys, name, |key| link_name(plan.schema, table, key))?;
        hops.push(key);
        id = key.parent;
    }
    let slot = match &term.field {
        Field::Column(name) => {
            Slot::Column(model::place_of(&plan.schema.tables[id].columns, name, |column| column.name.clone())?)
        }
        Field::Children(name) => Slot::Children(plan.tables[id].learned?.family(name)?),
    };
    Some(ColumnPath { hops, slot })
}

/// Has every table on the way keep what the reach reads of it. Returns false if one cannot.
pub(super) fn keep(plan: &mut Plan, id: TableId, reach: &ColumnPath, need: Need) -> bool {
    let from_kept = need == Need::OfKeptRow;
    let tables = || std::iter::once(id).chain(reach.hops.iter().map(|key| key.parent));
    let last = if let Slot::Column(column) = reach.slot { vec![column] } else { Vec::new() };
    let read =
        tables().zip(reach.hops.iter().map(|key| key.columns.clone()).chain([last])).skip(usize::from(!from_kept));
    let read: Vec<_> =
        read.flat_map(|(table, columns)| columns.into_iter().map(move |column| (table, column))).collect();
    if !read.iter().all(|(table, column)| may_keep(plan, *table, *column, need)) {
        return false;
    }
    let keys = reach.hops.iter().flat_map(|key| key.parent_columns.iter().map(|column| (key.parent, *column)));
    read.into_iter().chain(keys).for_each(|(table, column)| plan.tables[table].keep(column));
    for key in &reach.hops {
        add_once(&mut plan.tables[key.parent].indexed, key.parent_columns.clone());
        add_once(&mut plan.tables[id].reached, key.parent);
    }
    true
}

/// In a cycle, what is kept is fixed before the other tables have rows, so it must be free to take any value.
fn may_keep(plan: &Plan, id: TableId, column: ColumnId, need: Need) -> bool {
    let table = &plan.tables[id];
    let is_constrained =
        table.problems.iter().any(|problem| problem.columns.len() > 1 && problem.columns.contains(&column))
            || table.table.keys.iter().any(|key| key.columns().contains(&column));
    let is_bound = table.table.is_linked(column) || (is_constrained && need != Need::Stated);
    let is_in_cycle = plan.phases.iter().any(|phase| phase.len() > 1 && phase.contains(&id));
    table.kept.contains(&column) || !(table.columns[column].step == Step::Database || is_in_cycle && is_bound)
}

fn note_reads(table: &mut TablePlan) {
    let own_columns = |terms: Vec<model::TermId>| {
        let mut columns = Vec::new();
        for reach in terms.into_iter().filter_map(|term| table.terms.get(term)?.as_ref()) {
            match (reach.hops.first(), reach.slot) {
                (Some(key), _) => key.columns.iter().for_each(|column| add_once(&mut columns, *column)),
                (None, Slot::Column(column)) => add_once(&mut columns, column),
                (None, Slot::Children(_)) => {}
            }
        }
        columns
    };
    for column in &mut table.columns {
        column.reads.extend(own_columns(column.learned.map(|learned| learned.terms()).unwrap_or_default()));
    }
    for link in &mut table.links {
        link.reads = own_columns(
            link.learned.and_then(|learned| learned.rule.as_ref()).map(|rule| rule.terms()).unwrap_or_default(),
        );
        link.reads.retain(|column| !link.key.columns.contains(column));
    }
}

fn note_totals(plan: &mut Plan, id: TableId) {
    let schema = plan.schema;
    for total in 0..plan.tables[id].columns.len() {
        let rule = plan.tables[id].columns[total].learned.and_then(|learned| learned.rule.as_ref());
        let Some(Rule::Totals { family, aggregate, .. }) = rule else { continue };
        let referrers: Vec<_> = schema.referrers(id).filter(|(child, _)| plan.tables[*child].count.rows > 0).collect();
        let Some((child, key)) =
            model::find(&referrers, family, |(child, key)| family_name(schema, &schema.tables[*child], key))
        else {
            continue;
        };
        let column = |name| model::place_of(&schema.tables[*child].columns, name, |column| column.name.clone());
        let Some(columns) = aggregate.columns().into_iter().map(column).collect() else { continue };
        plan.tables[*child].feeds.push(ChildAggregate { key, total, aggregate, columns });
        let planned = &mut plan.tables[id].columns[total];
        planned.reads.extend(&key.parent_columns);
        planned.totalled_by = Some(key);
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl TablePlan<'_> {
    pub(super) fn keep(&mut self, column: ColumnId) {
        add_once(&mut self.kept, column);
    }
}

impl Plan<'_> {
    /// How many times the totals must be worked out, since a total may add up other totals.
    pub fn rehearsals(&self) -> usize {
        self.filled().map(|id| self.totals_through(id, 6)).max().unwrap_or(0)
    }

    fn totals_through(&self, id: TableId, most: usize) -> usize {
        let is_late = |id: TableId, column: &ColumnId| {
            self.tables[id].columns[*column].learned.is_some_and(|learned| learned.is_late)
        };
        let above = |parent: TableId, is_stated: bool| {
            let theirs = &self.tables[parent];
            let is_summed = !theirs.summed.is_empty()
                || theirs
                    .feeds
                    .iter()
                    .any(|next| is_stated || next.columns.iter().any(|column| is_late(parent, column)));
            1 + if is_summed && most > 1 { self.totals_through(parent, most - 1) } else { 0 }
        };
        let learned = self.tables[id].feeds.iter().map(|feed| above(feed.key.parent, false));
        learned.chain(self.tables[id].summed.iter().map(|(parent, _)| above(*parent, true))).max().unwrap_or(0)
    }
}
