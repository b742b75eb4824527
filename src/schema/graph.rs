//! The order in which tables can be filled.

use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{ForeignKey, Schema, Table, TableId};

/// Tables that are filled together: one table, or the members of a cycle with required parents first.
pub type Phase = Vec<TableId>;

/// The strongly connected components of the key graph among `tables`, parents first.
pub fn phases(schema: &Schema, tables: &[TableId]) -> Vec<Phase> {
    let order = |phase: Phase| if phase.len() == 1 { phase } else { order_cycle(schema, phase, |_| None) };
    components(schema, tables, |_, _| true).into_iter().map(order).collect()
}

/// A cycle's phases once its optional keys are ignored.
pub fn required_phases(schema: &Schema, cycle: &[TableId]) -> Vec<Phase> {
    let in_cycle_order = |phase: Phase| cycle.iter().copied().filter(|id| phase.contains(id)).collect();
    components(schema, cycle, Table::requires).into_iter().map(in_cycle_order).collect()
}

/// The phases under the keys that cannot be NULL, whether the database enforces them or not.
pub fn not_null_phases(schema: &Schema) -> Vec<Phase> {
    components(schema, &Vec::from_iter(0..schema.tables.len()), |table, key| {
        key.tag.is_none() && table.is_not_null(key)
    })
}

fn components(schema: &Schema, tables: &[TableId], counts: fn(&Table, &ForeignKey) -> bool) -> Vec<Phase> {
    let mut graph = DiGraph::<TableId, ()>::new();
    let mut nodes: Vec<Option<NodeIndex>> = vec![None; schema.tables.len()];
    // A trigger may write to other tables, which can only make way for its rows if they are filled after it.
    let (triggered, plain): (Vec<_>, Vec<_>) = tables.iter().partition(|id| schema.tables[**id].has_triggers);
    for id in triggered.into_iter().chain::<Vec<&TableId>>(plain) {
        nodes[*id] = Some(graph.add_node(*id));
    }
    for id in tables {
        let table = &schema.tables[*id];
        for key in table.foreign_keys.iter().filter(|key| counts(table, key)) {
            if let (Some(child), Some(parent)) = (nodes[*id], nodes[key.parent]) {
                graph.add_edge(child, parent, ());
            }
        }
    }
    tarjan_scc(&graph).into_iter().map(|component| component.into_iter().map(|node| graph[node]).collect()).collect()
}

/// Takes next the table that waits least, so that as few keys as possible point ahead, and those optional.
/// `awaited` gives the parent that a table should come after all the same.
pub fn order_cycle(schema: &Schema, mut waiting: Phase, awaited: impl Fn(TableId) -> Option<TableId>) -> Phase {
    waiting.sort_unstable();
    let mut ordered = Vec::new();
    loop {
        let cost = |id: TableId| {
            let table = &schema.tables[id];
            let primary = table.primary_key().unwrap_or_default();
            let ahead = || table.foreign_keys.iter().filter(|key| key.parent != id && waiting.contains(&key.parent));
            let identifying = ahead().filter(|key| key.columns.iter().all(|column| primary.contains(column)));
            let is_early = awaited(id).is_some_and(|parent| waiting.contains(&parent));
            (identifying.count(), is_early, ahead().filter(|key| table.requires(key)).count(), ahead().count())
        };
        match (0..waiting.len()).min_by_key(|index| cost(waiting[*index])) {
            Some(next) => ordered.push(waiting.remove(next)),
            None => return ordered,
        }
    }
}

/// `tables` and their ancestors up to `generations` back, in order.
pub fn with_parents(schema: &Schema, tables: &[TableId], generations: usize) -> Vec<TableId> {
    let mut found = std::collections::BTreeSet::from_iter(tables.iter().copied());
    for _ in 0..generations {
        let before = found.len();
        found.extend(found.clone().iter().flat_map(|id| &schema.tables[*id].foreign_keys).map(|key| key.parent));
        if found.len() == before {
            break;
        }
    }
    found.into_iter().collect()
}
