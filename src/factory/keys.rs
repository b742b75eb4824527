//! Surrogate keys.
//!
//! No other session's keys are known, so a factory counts up from a random place, far above those that people write by
//! hand. Where a sequence gives the key, that number only stands in for it until the row is inserted.

use super::builder::GraphBuilder;
use super::graph::NodeId;
use crate::core::error::Result;
use crate::core::value::Value;
use crate::plan::{Program, Step, TablePlan, counter_ticks};
use crate::schema::{ColumnId, TableId};
use crate::solve::Spans;

/// They leave room above for an application that adds one to the highest key, in 32 bits.
const USUAL_KEYS: (i64, i64) = (1 << 24, 1 << 30);

#[derive(Clone, Default)]
pub struct Counters {
    /// The rows that the factory has made.
    pub rows: u64,
    /// The keys that it has handed out.
    keys: u64,
    /// How often it has moved to another place.
    moves: u64,
}

impl Counters {
    /// After a refusal, which may mean that another factory counts from the same place.
    pub fn move_on(&mut self) {
        self.moves += 1;
    }
}

pub fn ranges(program: &Program, plan: &TablePlan) -> Vec<(ColumnId, Spans)> {
    let narrowed = |all: Spans, part: Spans| if part.is_empty() { all } else { part };
    let range = |column: ColumnId| {
        let holders = program.schema.referrers(plan.id).filter_map(|(child, key)| {
            let own = key.columns[key.parent_columns.iter().position(|id| *id == column)?];
            let child = &program.tables[child];
            child.table.columns[own].ty.is_whole_number().then(|| counter_ticks(child, own))
        });
        let shared = holders.fold(counter_ticks(plan, column), |all, own| narrowed(all.clone(), all.intersect(&own)));
        (column, narrowed(shared.clone(), shared.within(USUAL_KEYS.0, USUAL_KEYS.1)))
    };
    (0..plan.columns.len()).filter(|id| plan.columns[*id].step == Step::Counter).map(range).collect()
}

impl GraphBuilder<'_, '_> {
    /// Gives a new row the keys that it was not given.
    pub(super) fn count_keys(&mut self, node: NodeId) {
        let id = self.graph[node].table;
        let (factory, node) = (&mut *self.factory, &mut self.graph[node]);
        let counters = &mut factory.counters[id];
        let start = factory.address.named("keys").at(id as u64).at(counters.moves).bits() >> 1;
        counters.keys += 1;
        for (column, range) in &factory.facts[id].counters {
            if let Some(key) = range.nth((start + counters.keys) % range.size().max(1))
                && node.row[*column].is_unset()
            {
                node.row[*column] = Value::Int(key);
                node.omitted
                    .extend(factory.program.tables[id].table.columns[*column].sequence.as_ref().map(|_| *column));
            }
        }
    }

    /// Takes the row's keys from their sequences now, so that they are no stand-ins.
    pub(super) fn reserve_keys(&mut self, node: NodeId) -> Result<()> {
        let id: TableId = self.graph[node].table;
        let Some(session) = self.session.as_deref_mut().filter(|_| self.is_writing) else { return Ok(()) };
        let (table, node) = (self.factory.table(id), &mut self.graph[node]);
        let sequenced: Vec<_> = node.omitted.extract_if(.., |own| table.columns[*own].sequence.is_some()).collect();
        for column in sequenced {
            let taken = self.reserved.entry(id).or_default();
            let query = session.builder().next_key(table, &table.columns[column], *taken).build();
            *taken += 1;
            for key in session.query(query)? {
                key.decode_into(session.engine, table, &[column], &mut node.row)?;
                node.settled[column] = node.row[column].clone();
            }
        }
        Ok(())
    }
}
