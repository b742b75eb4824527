//! Inserting a graph's rows, parents first, and reading back those that the caller gets.
//!
//! Statements wait in a queue until a row needs a key that the database gives, so that most calls send one batch.

use super::Factory;
use super::graph::{Graph, NodeId};
use crate::core::error::{Error, Kind, Result};
use crate::db::caller::{Answers, CallerSession, NewRow};
use crate::dialect::Engine;
use crate::dialect::bound::{Locator, Statement};
use crate::plan::Step;
use crate::schema::{ColumnId, Table, TableId, Type, UniqueKey};

pub struct GraphWriter<'a, 'c> {
    factory: &'a Factory,
    session: &'a mut CallerSession<'c>,
    graph: &'a mut Graph,
    returned: Vec<NodeId>,
    queue: Vec<(Statement, NodeId, Purpose)>,
    /// In order.
    inserted: Vec<NodeId>,
    /// The table of the last statement that was sent.
    last_table: TableId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Insert,
    /// It also gives the row, unless a trigger sends that elsewhere.
    InsertAndRead,
    Read,
    Update,
}

pub fn lost(table: &Table) -> Error {
    Error::new(
        Kind::Rejected,
        format!(
            "the new row of {} cannot be found again. The database changed its key, or a trigger dropped it",
            table.name
        ),
    )
}

impl<'a, 'c> GraphWriter<'a, 'c> {
    pub fn new(factory: &'a Factory, session: &'a mut CallerSession<'c>, graph: &'a mut Graph) -> Self {
        Self {
            factory,
            session,
            returned: graph.returned(),
            graph,
            queue: Vec::new(),
            inserted: Vec::new(),
            last_table: 0,
        }
    }

    /// Returns a refusal, with its table.
    pub fn write(&mut self) -> Result<Option<(TableId, Error)>> {
        match self.write_all() {
            Err(error) if error.kind == Kind::Rejected => Ok(Some((self.last_table, error))),
            other => other.map(|()| None),
        }
    }

    pub fn undo(&mut self) -> Result<()> {
        let (factory, graph) = (self.factory, &*self.graph);
        self.session.undo(|session| {
            let delete = |node: &NodeId| {
                let (table, row) = (factory.table(graph[*node].table), &graph[*node].row);
                let key = identity(factory, graph, *node).ok()?;
                Some(session.builder().delete(table, &Locator::Columns(&key, row)).build())
            };
            self.inserted.iter().rev().filter_map(delete).collect()
        })
    }

    fn table(&self, node: NodeId) -> &'a Table {
        self.factory.table(self.graph[node].table)
    }

    fn write_all(&mut self) -> Result<()> {
        let groups = self.graph.parents_first();
        for group in groups.iter().filter(|group| !self.graph[group[0]].is_existing).collect::<Vec<_>>() {
            group.iter().try_for_each(|node| self.take_parents_keys(*node))?;
            match group[..] {
                [node] if self.adopt(node)? => {}
                [node] => self.insert(node),
                _ => self.insert_cycle(group)?,
            }
        }
        let needed = groups.concat();
        let updated: Vec<_> = needed.iter().rev().copied().filter(|own| !self.graph[*own].updated.is_empty()).collect();
        // Triggers may change a row after its own statement.
        let has_triggers = needed.iter().any(|own| !self.graph[*own].is_existing && self.table(*own).has_triggers);
        if has_triggers || !updated.is_empty() {
            self.flush(false)?;
            updated.into_iter().try_for_each(|node| self.update(node))?;
            self.returned.clone().into_iter().for_each(|node| self.read_again(node));
        }
        // A row that is read apart from its INSERT may not be found, which must show before the savepoint is released.
        if has_triggers || self.queue.iter().any(|(_, _, purpose)| *purpose == Purpose::Read) {
            self.flush(false)?;
            if let Some(node) = self.returned.iter().find(|own| self.graph[**own].handle.is_none()) {
                self.last_table = self.graph[*node].table;
                return Err(lost(self.table(*node)));
            }
        }
        self.flush(true)
    }

    /// Replaces the stand-ins for the keys that the database has given the row's parents.
    fn take_parents_keys(&mut self, node: NodeId) -> Result<()> {
        for (key, parent) in self.graph[node].parents.clone() {
            let key = self.factory.program.schema.key(key);
            let is_unknown = || {
                self.table(parent).has_triggers || key.parent_columns.iter().any(|own| self.is_left_out(parent, *own))
            };
            if !self.graph[parent].is_existing && is_unknown() && self.queue.iter().any(|(_, own, _)| *own == parent) {
                self.flush(false)?;
            }
            self.graph.attach(node, key, parent);
        }
        Ok(())
    }

    fn is_left_out(&self, node: NodeId, column: ColumnId) -> bool {
        let node = &self.graph[node];
        let is_the_databases = self.factory.program.tables[node.table].columns[column].step == Step::Database;
        node.omitted.contains(&column) || (is_the_databases && node.settled[column].is_unset())
    }

    fn written_columns(&self, node: NodeId) -> Vec<ColumnId> {
        (0..self.table(node).columns.len()).filter(|id| !self.is_left_out(node, *id)).collect()
    }

    /// Those of its key columns that may not be stored as they were made.
    fn read_columns(&self, node: NodeId) -> Vec<ColumnId> {
        let keys = self.factory.facts[self.graph[node].table].key_columns.iter().copied();
        keys.filter(|id| self.table(node).has_triggers || self.is_left_out(node, *id)).collect()
    }

    fn is_read(&self, node: NodeId) -> bool {
        self.returned.binary_search(&node).is_ok() || !self.read_columns(node).is_empty()
    }

    fn insert(&mut self, node: NodeId) {
        let (table, row, is_read) = (self.table(node), &self.graph[node].row, self.is_read(node));
        let insert = self.session.builder().insert(table, &self.written_columns(node), row);
        // A rule that sends the row to an heir forbids RETURNING.
        if is_read && self.session.engine.has_returning() && !(table.has_triggers && table.storage.has_heirs) {
            let statement = insert.returning(table, &self.read_columns(node)).build();
            return self.queue.push((statement, node, Purpose::InsertAndRead));
        }
        self.queue.push((insert.build(), node, Purpose::Insert));
        let counted = (0..table.columns.len()).find(|id| {
            table.columns[*id].sequence.as_ref().is_some_and(|own| own.name.is_none()) && self.is_left_out(node, *id)
        });
        let lacks_key = self.session.engine == Engine::Sqlite && table.primary_key().is_none();
        match counted {
            _ if !is_read => {}
            None if !lacks_key => self.read(node),
            column => {
                let select =
                    self.session.builder().select_whole(table, &self.read_columns(node), &Locator::LastInsert(column));
                self.queue.push((select.build(), node, Purpose::Read));
            }
        }
    }

    /// Takes over the row that a new parent's trigger has made in this one's place, as one does for a user's profile.
    fn adopt(&mut self, node: NodeId) -> Result<bool> {
        let (table, schema) = (self.table(node), &self.factory.program.schema);
        let is_triggered = |parent: NodeId| !self.graph[parent].is_existing && self.table(parent).has_triggers;
        let mut keys =
            self.graph[node].parents.iter().filter(|(_, own)| is_triggered(*own)).map(|(key, _)| schema.key(*key));
        let Some(key) = keys.find(|key| table.is_unique(&key.columns)) else { return Ok(false) };
        self.flush(false)?;
        self.last_table = self.graph[node].table;
        let (read, own) = (&self.factory.facts[self.last_table].key_columns, &self.graph[node]);
        let query = self.session.builder().select_cells(table, read, &Locator::Columns(&key.columns, &own.row), 1);
        let Some(found) = self.session.query(query.build())?.pop() else { return Ok(false) };
        let is_open = |id: &ColumnId| !read.contains(id) && !key.columns.contains(id);
        let written: Vec<_> = self.written_columns(node).into_iter().filter(is_open).collect();
        let own = &mut self.graph[node];
        found.decode_into(self.session.engine, table, read, &mut own.row)?;
        own.omitted.retain(|id| !read.contains(id));
        // Its other values were solved to go with those that were asked for.
        if written.iter().any(|id| !own.settled[*id].is_unset()) {
            own.updated.extend(written.into_iter().filter(|id| !own.updated.contains(id)).collect::<Vec<_>>());
        }
        Ok(true)
    }

    fn insert_cycle(&mut self, group: &[NodeId]) -> Result<()> {
        self.flush(false)?;
        self.last_table = self.graph[group[0]].table;
        for node in group {
            let keys = &self.factory.facts[self.graph[*node].table].key_columns;
            self.graph[*node].omitted.retain(|id| !keys.contains(id));
        }
        let graph = &*self.graph;
        let new = |node: &NodeId| NewRow {
            table: self.table(*node),
            columns: self.written_columns(*node),
            row: &graph[*node].row,
        };
        let rows: Vec<_> = group.iter().map(new).collect();

        self.session.insert_cycle(&rows)?.map_or(Ok(()), Err)?;
        self.inserted.extend(group);
        group
            .iter()
            .filter(|own| self.is_read(**own))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|node| self.read(*node));
        Ok(())
    }

    /// By a key, or else by all that was written and can be compared.
    fn read(&mut self, node: NodeId) {
        let (table, row) = (self.table(node), &self.graph[node].row);
        let is_comparable = |id: &ColumnId| {
            let ty = &table.columns[*id].ty;
            row[*id].is_present()
                && (ty.is_text() || ty.is_whole_number() || matches!(ty, Type::Uuid | Type::Date | Type::Enum(_)))
        };
        let columns = identity(self.factory, self.graph, node)
            .unwrap_or_else(|_| self.written_columns(node).into_iter().filter(is_comparable).collect());
        let select =
            self.session.builder().select_whole(table, &self.read_columns(node), &Locator::Columns(&columns, row));
        self.queue.push((select.build(), node, Purpose::Read));
    }

    fn read_again(&mut self, node: NodeId) {
        if identity(self.factory, self.graph, node).is_ok() {
            self.read(node);
        }
    }

    fn update(&mut self, node: NodeId) -> Result<()> {
        let (own, key) = (&self.graph[node], identity(self.factory, self.graph, node)?);
        let update =
            self.session.builder().update(self.table(node), &own.updated, &own.row, &Locator::Columns(&key, &own.row));
        self.queue.push((update.build(), node, Purpose::Update));
        Ok(())
    }

    fn flush(&mut self, is_last: bool) -> Result<()> {
        let (statements, owners): (Vec<_>, Vec<_>) =
            self.queue.drain(..).map(|(sql, node, purpose)| (sql, (node, purpose))).unzip();
        let Answers { rows, refusal } = match is_last {
            true => self.session.finish(statements)?,
            false if statements.is_empty() => return Ok(()),
            false => self.session.run(statements)?,
        };
        for ((node, purpose), rows) in owners.iter().copied().zip(&rows) {
            self.inserted.extend(matches!(purpose, Purpose::Insert | Purpose::InsertAndRead).then_some(node));
            if let Some(fetched) = rows.first() {
                let (table, read) = (self.table(node), self.read_columns(node));
                fetched.decode_into(self.session.engine, table, &read, &mut self.graph[node].row)?;
                self.graph[node].handle = Some(fetched.handle);
            }
        }
        self.last_table = owners.get(rows.len()).map_or(self.last_table, |(node, _)| self.graph[*node].table);
        refusal.map_or(Ok(()), Err)
    }
}

/// A unique key of which the row's stored values are known.
fn identity(factory: &Factory, graph: &Graph, node: NodeId) -> Result<Vec<ColumnId>> {
    let (node, plan) = (&graph[node], &factory.program.tables[graph[node].table]);
    let is_known = |id: &ColumnId| {
        let is_read = node.handle.is_some() && factory.facts[node.table].key_columns.contains(id);
        let is_written = !node.omitted.contains(id) && plan.columns[*id].step != Step::Database;
        node.row[*id].is_present() && (node.is_existing || is_read || is_written)
    };
    let mut keys: Vec<_> = plan.table.keys.iter().filter(|key| key.filter.is_none() && !key.is_stated).collect();
    keys.sort_by_key(|key| !key.is_primary);
    keys.into_iter()
        .filter_map(UniqueKey::plain_columns)
        .find(|key| !key.is_empty() && key.iter().all(is_known))
        .ok_or_else(|| {
            Error::new(Kind::Rejected, format!("{} has no key by which a row could be updated", plan.table.name))
        })
}
