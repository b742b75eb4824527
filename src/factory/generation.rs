//! Running a table's operations for a few requested rows, among the parents that the graph has.

use std::sync::Arc;

use super::builder::GraphBuilder;
use super::facts::TableFacts;
use super::graph::NodeId;
use crate::core::error::{Error, Result};
use crate::core::value::{Record, Row, Value};
use crate::generate::{Existing, ParentColumns, Part, Pass, Purpose, RunContext, TableGenerator, Totals};
use crate::items::{self, Maker};
use crate::plan::{RowRequest, Step, TablePlan, TableRequests};
use crate::schema::TableId;

/// What rows are generated for.
pub enum Generation {
    /// New rows. Those of a family get a layout, and the others are extra rows.
    New { is_family: bool, lacks_totals: bool },
    /// Only some cells are wanted, before the row has parents.
    Keys,
    /// A row once more, now that its children are known.
    WithTotals(Totals),
}

impl Generation {
    pub fn of_new_rows(facts: &TableFacts, is_family: bool) -> Self {
        Self::New { is_family, lacks_totals: !facts.aggregates.is_empty() }
    }
}

fn no_entries(plan: &TablePlan) -> Existing {
    Existing::new(plan, 0, 1, &vec![None; plan.columns.len()])
}

impl GraphBuilder<'_, '_> {
    /// `known` are the rows that may be parents.
    pub(super) fn generate(
        &mut self,
        id: TableId,
        requests: Vec<RowRequest>,
        known: &[NodeId],
        generation: Generation,
    ) -> Result<Vec<Row>> {
        let (seed, count, parents) =
            (self.factory.next_address().bits(), requests.len(), self.parent_columns(id, known));
        let asked: Vec<_> = requests.iter().map(|request| request.cells.clone()).collect();
        self.factory.program.tables[id].requests = match generation {
            Generation::New { is_family: true, .. } => {
                TableRequests { slots: (0..).zip(requests).collect(), ..Default::default() }
            }
            _ => TableRequests { extra: requests.into(), ..Default::default() },
        };
        let (program, serial) = (&self.factory.program, &mut self.factory.counters[id].rows);
        let plan = &program.tables[id];
        let every_parent: Vec<_> = plan.links.iter().map(|link| link.key.parent).filter(|own| *own != id).collect();
        let is_new = matches!(generation, Generation::New { .. });
        let mut existing = self.entries.get(&id).filter(|_| is_new).cloned().unwrap_or_else(|| no_entries(plan));
        existing.rows = *serial;
        let (pass, purpose, totals) = match generation {
            Generation::Keys => (Pass::Keys { ahead: &every_parent }, Purpose::Write, Totals::blank()),
            Generation::New { lacks_totals: true, .. } => (Pass::Only, Purpose::Totals, Totals::blank()),
            Generation::New { .. } => (Pass::Only, Purpose::Write, Totals::default()),
            Generation::WithTotals(totals) => (Pass::Only, Purpose::Write, totals),
        };
        let (totals, crossing) = (Arc::new(totals), vec![id]);
        let run = RunContext { program, seed, purpose, totals, is_careful: true, part: Part::WHOLE, crossing };
        let mut generator = TableGenerator::new(&run, id, count as u64, &existing, pass, &parents);
        if let Some((rows, message)) = self.refusals.get(&id).filter(|_| plan.needs_oracle() && is_new) {
            generator.recall_refusals(*rows, message);
        }
        let mut rows = Vec::new();
        while let Some(batch) = generator.next_batch(&parents) {
            let made: Vec<_> = batch.rows().collect();
            generator.accept(&made);
            rows.extend(made.iter().map(|made| made.row.to_row()));
        }
        let (_, reason) = generator.finish(count as u64)?;
        if rows.len() != count {
            let reason = reason.unwrap_or_else(|| "its rules allow no such number".into());
            return Err(Error::table(format!(
                "{} cannot have {count} rows under one parent: {reason}",
                plan.table.name
            )));
        }
        for (row, asked) in rows.iter_mut().zip(asked) {
            row.iter_mut().zip(asked).filter(|(_, asked)| !asked.is_unset()).for_each(|(cell, asked)| *cell = asked);
        }
        *serial += if is_new { count as u64 } else { 0 };
        Ok(rows)
    }

    fn parent_columns(&self, id: TableId, known: &[NodeId]) -> Vec<ParentColumns> {
        let tables = &self.factory.program.tables;
        let mut parents = vec![ParentColumns::default(); tables.len()];
        parents[id] = ParentColumns::new(&tables[id]);
        for node in self.graph.with_ancestors(known).into_iter().map(|node| &self.graph[node]) {
            if parents[node.table].len() == 0 {
                parents[node.table] = ParentColumns::new(&tables[node.table]);
            }
            parents[node.table].extend(std::slice::from_ref(&node.row), |row, column| row.cell(column));
        }
        parents
    }

    /// Later rows of the call are to differ from these in the unique keys.
    pub(super) fn remember(&mut self, id: TableId, rows: &[Row]) {
        let (plan, clock) = (&self.factory.program.tables[id], self.factory.program.moments.clock);
        let entries = self.entries.entry(id).or_insert_with(|| no_entries(plan));
        entries.remember(plan, &Vec::from_iter(0..plan.columns.len()), rows.to_vec(), clock, false);
    }

    /// Children need some value for a key that a trigger or an expression in the database gives.
    pub(super) fn stand_in_for_issued_keys(&mut self, node: NodeId) {
        let (id, address) = (self.graph[node].table, self.factory.next_address());
        let (plan, row) = (&self.factory.program.tables[id], &mut self.graph[node].row);
        for column in self.factory.facts[id].key_columns.iter().copied() {
            if plan.columns[column].step == Step::Database && row[column].is_unset() {
                let (ty, stream) = (&plan.table.columns[column].ty, &mut address.at(column as u64).stream());
                let made = items::by_type(&mut Maker::new(stream, address, ty, self.factory.program.moments.now));
                row[column] = made.unwrap_or_else(|| Value::Int(stream.between(1, 1 << 30)));
            }
        }
    }
}
