//! What a factory works out once about each table.

use std::collections::BTreeSet;

use super::defaults::{self, ServerDefault};
use super::keys;
use crate::dialect::Engine;
use crate::plan::{ChildAggregate, Operation, Program, Step, TablePlan};
use crate::schema::{ColumnId, ForeignKeyId, TableId, graph};
use crate::solve::Spans;

pub struct TableFacts {
    /// Rows that it already has serve as parents.
    pub is_lookup: bool,
    /// The same for the tables of a cycle of required keys, and higher for a child than for its required parents.
    pub phase: usize,
    pub defaults: Vec<ServerDefault>,
    /// The surrogate keys, each with the values that it and the keys that refer to it can hold.
    pub counters: Vec<(ColumnId, Spans)>,
    /// A value is made from a key of its own, or the row is sent on to another table, so the key must be known first.
    pub needs_key_first: bool,
    /// The columns that keys find its rows by.
    pub key_columns: Vec<ColumnId>,
    /// Those that are read of a row that is already there.
    pub read_columns: Vec<ColumnId>,
    /// The children's totals that its rows hold.
    pub aggregates: Vec<ChildAggregate>,
    /// The keys under which a rule governs its rows' children, each with the fewest that a row must have.
    pub demanded: Vec<(ForeignKeyId, u64)>,
}

impl TableFacts {
    pub fn of_all(program: &Program, engine: Engine) -> Vec<Self> {
        let phases = graph::not_null_phases(&program.schema);
        let phase = |id: TableId| phases.iter().position(|phase| phase.contains(&id)).unwrap_or(0);
        program.tables.iter().map(|plan| Self::of(program, plan, engine, phase(plan.id))).collect()
    }

    fn of(program: &Program, plan: &TablePlan, engine: Engine, phase: usize) -> Self {
        let (schema, table) = (&program.schema, &plan.table);
        let aggregates =
            program.tables.iter().flat_map(|child| &child.aggregates).filter(|own| own.key.parent == plan.id);
        let aggregates: Vec<_> = aggregates.cloned().collect();
        let pers = program.tables.iter().flat_map(|child| &child.profile.per);
        let demanded = pers.filter(|per| schema.key(per.key).parent == plan.id);

        let referenced = schema.referrers(plan.id).flat_map(|(_, key)| key.parent_columns.iter().copied());
        let key_columns = sorted(referenced.chain(table.primary_key().unwrap_or_default()));
        let stored = 0..table.columns.len() - plan.profile.hidden_columns();
        let is_read = |id: &ColumnId| {
            key_columns.contains(id)
                || table.is_linked(*id)
                || plan.kept_columns().contains(id)
                || plan.aggregates.iter().any(|own| own.expr.columns().contains(id))
                || !aggregates.is_empty()
        };
        let is_sequenced =
            |id: &ColumnId| plan.columns[*id].step == Step::Counter && table.columns[*id].sequence.is_some();
        let reads_key =
            plan.columns.iter().filter(|own| own.recipe.is_some()).flat_map(|own| &own.reads).any(is_sequenced);
        // Without RETURNING, only the table's own counter tells the key that it gave.
        let is_named = |id: ColumnId| table.columns[id].sequence.as_ref().is_some_and(|own| own.name.is_some());
        let hides_key = !engine.has_returning() && (0..table.columns.len()).any(is_named);
        let has_key_path = plan.operations.iter().any(|own| matches!(own, Operation::KeyPath { .. }));
        Self {
            is_lookup: table.is_foreign || table.is_migration_table() || schema.is_vocabulary(plan.id),
            phase,
            defaults: defaults::of(program, plan, engine),
            counters: keys::ranges(program, plan),
            needs_key_first: reads_key || has_key_path || hides_key || (table.has_triggers && table.storage.has_heirs),
            read_columns: stored.filter(is_read).collect(),
            key_columns,
            aggregates,
            demanded: demanded.map(|per| (per.key, per.least)).collect(),
        }
    }
}

/// The table of tenants, if one is known. Otherwise the topmost tables that some row reaches by two of its required keys.
pub fn tenants(program: &Program, facts: &[TableFacts]) -> Vec<TableId> {
    if let Some(tenant) = &program.tenant {
        return vec![tenant.tenancy.table];
    }
    let mut order: Vec<_> = (0..facts.len()).collect();
    order.sort_by_key(|id| facts[*id].phase);
    let (mut ancestors, mut shared) = (vec![BTreeSet::new(); facts.len()], BTreeSet::new());
    for id in order {
        let table = &program.schema.tables[id];
        let parents =
            table.foreign_keys.iter().filter(|key| table.is_not_null(key) && key.tag.is_none()).map(|key| key.parent);
        for parent in BTreeSet::from_iter(parents).into_iter().filter(|own| *own != id && !facts[*own].is_lookup) {
            for reached in ancestors[parent].clone().into_iter().chain([parent]) {
                shared.extend((!ancestors[id].insert(reached)).then_some(reached));
            }
        }
    }
    shared.iter().copied().filter(|id| ancestors[*id].is_disjoint(&shared)).collect()
}

fn sorted(columns: impl Iterator<Item = ColumnId>) -> Vec<ColumnId> {
    BTreeSet::from_iter(columns).into_iter().collect()
}
