//! Making a few rows with all that they need, on the caller's own connection.
//!
//! A call's rows are first made in memory, as a graph, and then inserted. If the database refuses one, all are taken back
//! and made again in another way.

mod builder;
mod defaults;
mod existing;
mod facts;
mod generation;
mod given;
mod graph;
mod keys;
mod parents;
mod requests;
mod spec;
mod totals;
mod writer;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use self::builder::GraphBuilder;
use self::facts::TableFacts;
use self::graph::{Graph, NodeId};
use self::writer::GraphWriter;
use crate::core::error::{Error, Kind, Result};
use crate::core::random::Address;
use crate::core::value::Value;
use crate::db::caller::{CallerSession, RowHandle, StatementRunner};
use crate::dialect::Engine;
use crate::dialect::bound::Placeholders;
use crate::plan::Program;
use crate::schema::{Table, TableId};

/// In one call, with parents and children. They are all held in memory.
pub const MOST_ROWS: usize = 50_000;
const MOST_ATTEMPTS: u64 = 40;
/// No attempt starts after so long, since the last may have been waiting for a lock.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Factory {
    program: Program,
    engine: Engine,
    facts: Vec<TableFacts>,
    /// The tables whose rows a call's other rows all share, if they can.
    tenants: Vec<TableId>,
    address: Address,
    /// How many addresses have been handed out.
    draws: u64,
    /// For each table.
    counters: Vec<keys::Counters>,
}

/// A row with the children that were asked for, under the names that they were asked for by.
#[derive(Debug, Serialize)]
pub struct RowTree<R> {
    #[serde(skip)]
    pub table: TableId,
    pub row: R,
    pub children: Vec<(String, Vec<RowTree<R>>)>,
}

/// A row that is not written, without the columns that only the database can fill.
pub type BuiltRow = Vec<(String, Value)>;

/// The caller's connection.
pub struct Caller<'a> {
    pub runner: &'a mut dyn StatementRunner,
    pub placeholders: Placeholders,
}

/// For each table, how often the database has refused a row of it in this call, and its last words.
type Refusals = HashMap<TableId, (u64, String)>;

impl Factory {
    pub fn new(mut program: Program, engine: Engine, seed: u64) -> Self {
        program.adapt_to_single_rows();
        let (facts, counters) = (TableFacts::of_all(&program, engine), vec![Default::default(); program.tables.len()]);
        Self {
            tenants: facts::tenants(&program, &facts),
            program,
            engine,
            facts,
            address: Address::root(seed),
            draws: 0,
            counters,
        }
    }

    pub fn table(&self, id: TableId) -> &Table {
        &self.program.tables[id].table
    }

    pub fn tables_with_triggers(&self) -> Vec<&Table> {
        self.program.schema.tables.iter().filter(|table| table.has_triggers).collect()
    }

    /// Inserts one row for each of `values`. After an error none is left, and the caller's transaction goes on.
    pub fn make(
        &mut self,
        caller: Caller,
        table: &str,
        values: &[serde_json::Value],
    ) -> Result<Vec<RowTree<RowHandle>>> {
        let (table, specs) = spec::parse(self, table, values)?;
        let mut session = CallerSession::new(caller.runner, self.engine, caller.placeholders, Some(self.table(table)));
        let (started, mut refusals, mut attempt) = (Instant::now(), Refusals::new(), 0);
        loop {
            attempt += 1;
            let built = GraphBuilder::new(self, Some(&mut session), &refusals).writing(attempt).build(table, &specs);
            let mut graph = match built {
                Ok(graph) => graph,
                Err(error) => return Err(abandon(&mut session, error, &refusals)),
            };
            let mut writer = GraphWriter::new(self, &mut session, &mut graph);
            let Some((refused, error)) = writer.write()? else { return stored(self, &graph) };
            let error = error.during(format_args!("the database refuses a row of {}", self.table(refused).name));
            writer.undo().map_err(|cause| error.clone().advising(format_args!("It could not be undone: {cause}")))?;
            if attempt >= MOST_ATTEMPTS || started.elapsed() > PATIENCE {
                return Err(error);
            }
            let (count, message) = refusals.entry(refused).or_default();
            (*count, *message) = (*count + 1, error.to_string());
            self.counters[refused].move_on();
        }
    }

    /// With a connection, the lookups and the parents that are named by their keys are read from it.
    pub fn build(
        &mut self,
        caller: Option<Caller>,
        table: &str,
        values: &serde_json::Value,
    ) -> Result<RowTree<BuiltRow>> {
        let ((table, specs), refusals) = (spec::parse(self, table, std::slice::from_ref(values))?, Refusals::new());
        let mut session = caller.map(|own| CallerSession::new(own.runner, self.engine, own.placeholders, None));
        let built = GraphBuilder::new(self, session.as_mut(), &refusals).build(table, &specs);
        session.iter_mut().try_for_each(|session| session.undo(|_| Vec::new()))?;
        let graph = built?;
        graph.tree(graph.roots[0], &|node| {
            let (plan, row) = (&self.program.tables[graph[node].table], &graph[node].row);
            let cell = |id: usize| (plan.table.columns[id].name.clone(), row[id].clone());
            Ok(plan.written_columns().into_iter().map(cell).collect())
        })
    }

    fn next_address(&mut self) -> Address {
        self.draws += 1;
        self.address.at(self.draws)
    }
}

/// Where an earlier attempt was refused, that says more than the failure to find another way.
fn abandon(session: &mut CallerSession, error: Error, refusals: &Refusals) -> Error {
    let refusal = refusals.values().max().filter(|_| error.kind == Kind::Table);
    let error = refusal.map_or(error, |(_, message)| Error::new(Kind::Rejected, message));
    // The error matters more than a connection that has gone too.
    _ = session.undo(|_| Vec::new());
    error
}

fn stored(factory: &Factory, graph: &Graph) -> Result<Vec<RowTree<RowHandle>>> {
    let handle = |node: NodeId| graph[node].handle.ok_or_else(|| writer::lost(factory.table(graph[node].table)));
    graph.roots.iter().map(|root| graph.tree(*root, &handle)).collect()
}

impl<R> RowTree<R> {
    pub fn map<T>(self, convert: &mut impl FnMut(TableId, R) -> T) -> RowTree<T> {
        let row = convert(self.table, self.row);
        let mut family =
            |(name, rows): (String, Vec<Self>)| (name, rows.into_iter().map(|own| own.map(convert)).collect());
        RowTree { table: self.table, row, children: self.children.into_iter().map(&mut family).collect() }
    }
}

impl RowTree<BuiltRow> {
    /// The children are lists under their names.
    pub fn into_json(self) -> serde_json::Value {
        let family = |(name, rows): (String, Vec<Self>)| (name, rows.into_iter().map(Self::into_json).collect());
        let cells = self.row.into_iter().map(|(name, value)| (name, value.to_json_leaf()));
        cells.chain(self.children.into_iter().map(family)).collect()
    }
}
