//! What a row owes to its children: that it has as many as a rule demands, and that its totals add up.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::MOST_ROWS;
use super::builder::{GraphBuilder, SharedParents};
use super::generation::Generation;
use super::graph::{Families, NodeId};
use super::spec::RowSpec;
use crate::core::error::{Error, Kind, Result};
use crate::core::value::{Row, Value};
use crate::generate::Totals;
use crate::model::Rule;
use crate::plan::{Need, RowRequest, Step, TablePlan};
use crate::schema::{ColumnId, ForeignKeyId};

impl GraphBuilder<'_, '_> {
    fn new_children(&self, parent: NodeId, key: ForeignKeyId, families: &Families) -> Vec<NodeId> {
        families
            .get(&(parent, key))
            .into_iter()
            .flatten()
            .copied()
            .filter(|own| !self.graph[*own].is_existing)
            .collect()
    }

    pub(super) fn add_demanded_children(&mut self) -> Result<()> {
        let mut seen = BTreeSet::new();
        loop {
            let needed = self.graph.needed();
            let is_due = |own: &NodeId| {
                let node = &self.graph[*own];
                !node.is_existing && !self.factory.facts[node.table].demanded.is_empty() && seen.insert(*own)
            };
            let due: Vec<_> = needed.iter().copied().filter(is_due).collect();
            if due.is_empty() {
                return Ok(());
            }
            let families = self.graph.families();
            for node in due {
                for (key, least) in self.factory.facts[self.graph[node].table].demanded.clone() {
                    let children = self.new_children(node, key, &families);
                    self.imply(node, key, &children, least as usize)?;
                }
            }
        }
    }

    /// Adds children until there are `least`. Where they depend on one another, those that are there are made again too.
    fn imply(&mut self, node: NodeId, key: ForeignKeyId, children: &[NodeId], least: usize) -> Result<()> {
        let balance = self.factory.program.tables[key.table].profile.balance.as_ref().filter(|own| own.key == key);
        let needs_two = !children.is_empty() && balance.is_some_and(|own| own.total.is_zero());
        let missing = least.max(2 * usize::from(needs_two)).min(MOST_ROWS + 1).saturating_sub(children.len());
        let is_listed = |child: &NodeId| self.graph[node].children.iter().any(|(_, rows)| rows.contains(child));
        if missing == 0 && children.iter().all(is_listed) {
            return Ok(());
        }
        let shared: SharedParents =
            self.graph.with_ancestors(&[node]).into_iter().map(|own| (self.graph[own].table, own)).collect();
        let added = self.family(&vec![RowSpec::default(); missing], (key, node), &shared, children.len())?;
        if !children.is_empty() && self.is_made_together(key) {
            self.remake_family(key, &[children, &added].concat())?;
        }
        self.graph[node].implied.extend(added);
        Ok(())
    }

    fn remake_family(&mut self, key: ForeignKeyId, family: &[NodeId]) -> Result<()> {
        let plan = &self.factory.program.tables[key.table];
        let summed = plan.profile.balance.iter().flat_map(|own| own.amount.columns().into_iter().chain([own.share]));
        let open: Vec<_> =
            summed.chain(plan.history().iter().flat_map(|own| [own.column].into_iter().chain(own.time))).collect();
        let requests = family.iter().map(|own| self.again(*own, &open)).collect();
        let known: Vec<_> =
            family.iter().flat_map(|own| &self.graph[*own].parents).map(|(_, parent)| *parent).collect();
        self.entries.remove(&key.table);
        let generation = Generation::of_new_rows(&self.factory.facts[key.table], true);
        let rows = self.generate(key.table, requests, &known, generation)?;
        family.iter().zip(rows).for_each(|(own, row)| self.replace_row(*own, row, &open));
        Ok(())
    }

    /// A request for the same row, but for those of the `open` columns that were not asked for.
    fn again(&self, node: NodeId, open: &[ColumnId]) -> RowRequest {
        let (node, mut cells) = (&self.graph[node], self.graph[node].row.clone());
        open.iter().for_each(|id| cells[*id] = node.settled.get(*id).cloned().unwrap_or_default());
        let origin = self.schema.list([node.table]).into();
        let need = if node.is_existing { Need::Verbatim(origin) } else { Need::Required(origin) };
        RowRequest { cells, need, ..RowRequest::default() }
    }

    fn replace_row(&mut self, node: NodeId, row: Row, open: &[ColumnId]) {
        self.graph[node].row = row;
        self.graph[node].omitted.retain(|id| !open.contains(id));
    }

    /// Children first, since a total may add up other totals.
    pub(super) fn add_up_totals(&mut self) -> Result<()> {
        let mut done = BTreeSet::new();
        loop {
            let needed = self.graph.needed();
            let is_due =
                |own: &NodeId| !done.contains(own) && !self.factory.facts[self.graph[*own].table].aggregates.is_empty();
            let phase = |own: &NodeId| self.factory.facts[self.graph[*own].table].phase;
            let Some(last) = needed.iter().copied().filter(is_due).map(|own| phase(&own)).max() else { return Ok(()) };
            let mut due: Vec<_> = needed.iter().copied().filter(|own| is_due(own) && phase(own) == last).collect();
            due.sort_by_key(|own| Reverse(*own));
            let families = self.graph.families();
            for node in due {
                done.insert(node);
                match self.add_up(node, &families) {
                    // A total that must be above zero needs something to add up.
                    Err(error) if error.kind == Kind::Table && !self.graph[node].is_existing => {
                        for aggregate in self.factory.facts[self.graph[node].table].aggregates.clone() {
                            let children = self.new_children(node, aggregate.key.id, &families);
                            self.imply(node, aggregate.key.id, &children, 1)?;
                        }
                        self.add_up(node, &self.graph.families())?;
                    }
                    outcome => outcome?,
                }
            }
        }
    }

    fn add_up(&mut self, node: NodeId, families: &Families) -> Result<()> {
        let (id, is_existing, now) =
            (self.graph[node].table, self.graph[node].is_existing, self.factory.program.moments.now);
        let aggregates = self.factory.facts[id].aggregates.clone();
        let has_changed = aggregates.iter().any(|own| families.contains_key(&(node, own.key.id)));
        if is_existing && !(self.is_writing && has_changed) {
            return Ok(());
        }
        let (mut totals, mut is_counted_twice) = (Totals::default(), false);
        for aggregate in &aggregates {
            let key = &aggregate.key;
            let mut children = self.new_children(node, key.id, families);
            is_counted_twice |= !children.is_empty() && self.schema.tables[key.id.table].has_triggers;
            if is_existing {
                let cell = |(own, theirs): (&ColumnId, &ColumnId)| (*own, self.graph[node].row[*theirs].clone());
                let cells: Vec<_> = key.columns.iter().zip(&key.parent_columns).map(cell).collect();
                children.splice(0..0, self.read(key.id.table, &cells, MOST_ROWS + 1)?);
            }
            if children.len() > MOST_ROWS {
                let table = self.schema.list([id]);
                return Err(Error::usage(format!("a row of {table} has over {MOST_ROWS} children to add up")));
            }
            totals.start(aggregate);
            children.iter().for_each(|own| totals.add_row(aggregate, &self.graph[*own].row, now));
        }
        let plan = &self.factory.program.tables[id];
        let dependent = dependent_columns(plan);
        let known: Vec<_> = self.graph[node].parents.iter().map(|(_, parent)| *parent).collect();
        let open = if is_existing { dependent.clone() } else { self.open_columns(node, &dependent) };
        if !is_existing && has_changed {
            self.check_given_totals(node, &known, &totals)?;
        }
        let row = self.generate(id, vec![self.again(node, &open)], &known, Generation::WithTotals(totals))?.remove(0);
        let plan = &self.factory.program.tables[id];
        let is_due = |own: &ColumnId| {
            let is_stale = is_existing && !row[*own].is_same(&self.graph[node].row[*own]);
            plan.columns[*own].step == Step::Draw && (is_stale || is_counted_twice)
        };
        self.graph[node].updated = dependent.iter().copied().filter(is_due).collect();
        self.replace_row(node, row, &open);
        // An old row's own parents may hold a total of its total.
        for key in self.factory.program.tables[id].aggregates.iter().map(|own| own.key.clone()).collect::<Vec<_>>() {
            self.follow(node, &key)?;
        }
        Ok(())
    }

    /// Children are not made to fit a total that the caller gave, so it must be theirs.
    fn check_given_totals(&mut self, node: NodeId, known: &[NodeId], totals: &Totals) -> Result<()> {
        let (id, given) = (self.graph[node].table, self.graph[node].settled.clone());
        let dependent = dependent_columns(&self.factory.program.tables[id]);
        for column in dependent.iter().copied().filter(|own| given.get(*own).is_some_and(Value::is_present)) {
            let mut request = self.again(node, &self.open_columns(node, &dependent));
            request.cells[column] = Value::Unset;
            let row = self.generate(id, vec![request], known, Generation::WithTotals(totals.clone()))?.remove(0);
            if !row[column].is_same(&given[column]) {
                let table = self.factory.table(id);
                return Err(Error::usage(format!(
                    "{}.{} is given as {}, but its children make it {}. Leave it out, or give their values too",
                    table.name, table.columns[column].name, given[column], row[column]
                )));
            }
        }
        Ok(())
    }

    /// A first pass makes only what other rows read. The rest is open, and so is what a CHECK ties to a total.
    fn open_columns(&self, node: NodeId, dependent: &[ColumnId]) -> Vec<ColumnId> {
        let (node, plan) = (&self.graph[node], &self.factory.program.tables[self.graph[node].table]);
        let has_default = |id: &ColumnId| {
            let default = self.factory.facts[node.table].defaults.iter().find(|own| own.column == *id);
            node.omitted.contains(id) || default.is_some_and(|own| own.value.as_ref() == Some(&node.row[*id]))
        };
        let is_tied = |id: &ColumnId| {
            plan.checks
                .iter()
                .any(|group| group.columns.contains(id) && group.columns.iter().any(|own| dependent.contains(own)))
        };
        let is_held = |id: &ColumnId| {
            plan.columns[*id].step != Step::Draw
                || plan.referenced.contains(id)
                || plan.keys.iter().any(|key| key.columns().contains(id))
                || has_default(id) && !is_tied(id)
        };
        (0..plan.columns.len()).filter(|id| dependent.contains(id) || !is_held(id)).collect()
    }
}

/// The totals, and what is computed from them.
fn dependent_columns(plan: &TablePlan) -> Vec<ColumnId> {
    let mut found: Vec<_> = plan.profile.summaries.iter().map(|own| own.column).collect();
    for (id, planned) in plan.draw_order.iter().map(|id| (*id, &plan.columns[*id])) {
        let is_computed = planned.is_computed() || matches!(planned.rule(), Some(Rule::Equals(_)));
        if planned.total.is_some() || is_computed && planned.reads.iter().any(|own| found.contains(own)) {
            found.push(id);
        }
    }
    found
}
