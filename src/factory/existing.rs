//! Rows that are already in the database, as the caller's transaction sees it.

use super::builder::{GraphBuilder, SharedParents};
use super::graph::{Node, NodeId};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::dialect::bound::Locator;
use crate::schema::graph::with_parents;
use crate::schema::{ColumnId, ForeignKey, TableId};

/// A parent is one of a lookup's first so many rows.
const LOOKUP_ROWS: usize = 30;
const FARTHEST_ANCESTOR: usize = 4;

impl GraphBuilder<'_, '_> {
    fn in_graph(&self, table: TableId, cells: &[(ColumnId, Value)]) -> impl DoubleEndedIterator<Item = NodeId> {
        self.graph.rows_of(table).filter(move |own| self.graph[*own].has(cells))
    }

    pub(super) fn find(&mut self, table: TableId, cells: &[(ColumnId, Value)]) -> Result<Option<NodeId>> {
        let known = self.in_graph(table, cells).next_back();
        if known.is_some() { Ok(known) } else { Ok(self.read(table, cells, 1)?.pop()) }
    }

    /// Adds the rows that have these cells to the graph, unless they are in it.
    pub(super) fn read(&mut self, id: TableId, cells: &[(ColumnId, Value)], limit: usize) -> Result<Vec<NodeId>> {
        let Some(session) = self.session.as_deref_mut() else { return Ok(Vec::new()) };
        let (table, read, engine) = (self.factory.table(id), &self.factory.facts[id].read_columns, session.engine);
        let (blank, columns) =
            (vec![Value::Unset; table.columns.len()], Vec::from_iter(cells.iter().map(|(id, _)| *id)));
        let mut wanted = blank.clone();
        cells.iter().for_each(|(id, value)| wanted[*id] = value.clone());
        // The server would fail on a value that its column cannot hold, where no row is the answer.
        if !table.storage.is_loosely_typed
            && cells.iter().any(|(id, value)| table.columns[*id].ty.store(value).is_none())
        {
            return Ok(Vec::new());
        }
        let query = session.builder().select_cells(table, read, &Locator::Columns(&columns, &wanted), limit).build();
        let fetched = session.query(query).map_err(|error| error.during(format_args!("cannot read {}", table.name)))?;
        let mut nodes = Vec::new();
        for fetched in fetched {
            let mut row = blank.clone();
            fetched.decode_into(engine, table, read, &mut row)?;
            let key = table.primary_key().map(|key| Vec::from_iter(key.iter().map(|id| (*id, row[*id].clone()))));
            let known = key.and_then(|key| self.in_graph(id, &key).find(|own| self.graph[*own].is_existing));
            nodes.push(
                known.unwrap_or_else(|| self.graph.add(Node { table: id, is_existing: true, row, ..Node::default() })),
            );
        }
        Ok(nodes)
    }

    /// A parent that is taken on trust.
    pub(super) fn assume(&mut self, table: TableId, cells: &[(ColumnId, Value)]) -> NodeId {
        let mut row = vec![Value::Unset; self.schema.tables[table].columns.len()];
        cells.iter().for_each(|(id, value)| row[*id] = value.clone());
        self.graph.add(Node { table, is_existing: true, row, ..Node::default() })
    }

    /// Those in the database, or else those that this call has made.
    pub(super) fn lookup_rows(&mut self, key: &ForeignKey, cells: &[(ColumnId, Value)]) -> Result<Vec<NodeId>> {
        let is_known = cells.is_empty() && self.listed_lookups.contains(&key.parent);
        let mut rows = if is_known { Vec::new() } else { self.read(key.parent, cells, LOOKUP_ROWS)? };
        self.listed_lookups.extend((cells.is_empty() && !is_known).then_some(key.parent));
        if rows.is_empty() {
            rows.extend(
                self.in_graph(key.parent, cells).filter(|own| self.graph[*own].is_existing || self.graph[*own].is_made),
            );
        }
        rows.retain(|own| key.parent_columns.iter().all(|id| self.graph[*own].row[*id].is_present()));
        Ok(rows)
    }

    /// The row of the table that other paths lead to, also through a row that was already there.
    pub(super) fn shared_parent(&mut self, table: TableId, shared: &SharedParents) -> Result<Option<NodeId>> {
        if let Some(parent) = shared.get(&table) {
            return Ok(Some(*parent));
        }
        let existing: Vec<_> = shared.values().copied().filter(|own| self.graph[*own].is_existing).collect();
        existing.into_iter().find_map(|node| self.ancestor(node, table).transpose()).transpose()
    }

    /// The nearest one in the table.
    pub(super) fn ancestor(&mut self, node: NodeId, table: TableId) -> Result<Option<NodeId>> {
        let (schema, mut generation) = (self.schema.clone(), vec![node]);
        for left in (0..=FARTHEST_ANCESTOR).rev() {
            if let Some(found) = generation.iter().find(|own| self.graph[**own].table == table) {
                return Ok(Some(*found));
            }
            let leads_there =
                |key: &&ForeignKey| left > 0 && with_parents(&schema, &[key.parent], left - 1).contains(&table);
            for child in std::mem::take(&mut generation) {
                let mut keys: Vec<_> =
                    schema.tables[self.graph[child].table].foreign_keys.iter().filter(leads_there).collect();
                keys.sort_by_key(|key| key.parent != table);
                for key in keys {
                    match self.follow(child, key)? {
                        Some(parent) if key.parent == table => return Ok(Some(parent)),
                        parent => generation.extend(parent),
                    }
                }
            }
        }
        Ok(None)
    }

    /// A row's parent under the key, if it has one.
    pub(super) fn follow(&mut self, node: NodeId, key: &ForeignKey) -> Result<Option<NodeId>> {
        let child = &self.graph[node];
        let cells: Vec<_> =
            key.columns.iter().zip(&key.parent_columns).map(|(own, id)| (*id, child.row[*own].clone())).collect();
        let is_readable =
            child.is_existing && key.applies_to(&child.row) && cells.iter().all(|(_, own)| own.is_present());
        if child.parent(key.id).is_some() || !is_readable {
            return Ok(child.parent(key.id));
        }
        let parent = self.find(key.parent, &cells)?;
        self.graph[node].parents.extend(parent.map(|parent| (key.id, parent)));
        Ok(parent)
    }

    /// Reads the farther ancestors that the row's rules look at.
    pub(super) fn read_borrowed(&mut self, node: NodeId) -> Result<()> {
        let borrowed = self.factory.program.tables[self.graph[node].table].borrowed.iter().map(|(_, path)| &path.hops);
        for hops in borrowed.filter(|hops| hops.len() > 1).cloned().collect::<Vec<_>>() {
            hops.iter().try_fold(Some(node), |child, key| child.map_or(Ok(None), |child| self.follow(child, key)))?;
        }
        Ok(())
    }
}
