//! Making a call's rows in memory: each with its parents, in ever freer ways until its constraints hold, then its children.

use std::collections::{BTreeMap, HashMap};

use super::generation::Generation;
use super::graph::{Graph, Node, NodeId};
use super::spec::{RowSpec, too_many};
use super::{Factory, MOST_ROWS, Refusals};
use crate::core::error::{Error, Kind, Result};
use crate::core::value::Value;
use crate::db::caller::CallerSession;
use crate::generate::Existing;
use crate::model::Rule;
use crate::schema::{ForeignKeyId, Schema, TableId};

/// How far a row may depart from the plainest one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Latitude {
    /// Its columns have their defaults, and it has no optional parent.
    Plain,
    /// A column that a CHECK ties to a given one need not have its default.
    TiedValues,
    /// A column that a constraint reads need not have its default.
    OwnValues,
    OptionalParents,
    /// It shares no parent with other rows but its tenant.
    OwnParents,
    /// Nor that, unless the schema or the profile says that rows stay inside it.
    OwnTenant,
}

/// The later ones are tried several times, since each try gives other parents.
const TRIES: [Latitude; 12] = {
    use Latitude::{OptionalParents, OwnParents, OwnTenant, OwnValues, Plain, TiedValues};
    [
        Plain,
        TiedValues,
        OwnValues,
        OptionalParents,
        OwnParents,
        OwnParents,
        OwnParents,
        OwnParents,
        OwnParents,
        OwnTenant,
        OwnTenant,
        OwnTenant,
    ]
};

/// For each table, the row that every path leads to.
pub type SharedParents = BTreeMap<TableId, NodeId>;

/// A row while it is being made.
#[derive(Clone)]
pub struct Member<'s> {
    pub node: NodeId,
    pub spec: &'s RowSpec,
    pub shared: SharedParents,
    /// Its place among its siblings, from 0.
    pub number: usize,
}

/// The parent whose children some rows are.
pub type Owner = Option<(ForeignKeyId, NodeId)>;

pub struct GraphBuilder<'a, 'c> {
    pub factory: &'a mut Factory,
    pub schema: Schema,
    pub session: Option<&'a mut CallerSession<'c>>,
    pub refusals: &'a Refusals,
    pub graph: Graph,
    pub is_writing: bool,
    /// A stand-in for a key can end up where nothing replaces it, so some later attempts do without any.
    reserves_all_keys: bool,
    /// The rows that are waiting for their parents, the outermost first.
    pub unfinished: Vec<NodeId>,
    /// For each table, the unique entries of the call's rows.
    pub entries: HashMap<TableId, Existing>,
    /// The lookups whose rows are in the graph.
    pub listed_lookups: Vec<TableId>,
    /// For each table, how many keys were taken ahead.
    pub reserved: HashMap<TableId, usize>,
}

impl<'a, 'c> GraphBuilder<'a, 'c> {
    pub fn new(factory: &'a mut Factory, session: Option<&'a mut CallerSession<'c>>, refusals: &'a Refusals) -> Self {
        Self {
            schema: factory.program.schema.clone(),
            factory,
            session,
            refusals,
            graph: Graph::default(),
            is_writing: false,
            reserves_all_keys: false,
            unfinished: Vec::new(),
            entries: HashMap::new(),
            listed_lookups: Vec::new(),
            reserved: HashMap::new(),
        }
    }

    /// `attempt` counts from 1.
    pub fn writing(self, attempt: u64) -> Self {
        Self { is_writing: true, reserves_all_keys: attempt.is_multiple_of(3), ..self }
    }

    pub fn build(mut self, table: TableId, specs: &[RowSpec]) -> Result<Graph> {
        for spec in specs {
            let mut shared = self.named_tenant(table, spec)?;
            let root = self.row(table, spec, &mut shared)?;
            self.graph.roots.push(root);
        }
        self.add_demanded_children()?;
        self.add_up_totals()?;
        Ok(self.graph)
    }

    pub fn refusals_of(&self, table: TableId) -> u64 {
        self.refusals.get(&table).map_or(0, |(count, _)| *count)
    }

    /// One row, which then serves the other paths to its table, as its ancestors do.
    pub fn row(&mut self, table: TableId, spec: &RowSpec, shared: &mut SharedParents) -> Result<NodeId> {
        let mut members = [self.open(table, spec, None, shared.clone(), 0)?];
        self.complete(table, &mut members, None)?;
        let [Member { node, shared: found, .. }] = members;
        found.into_iter().for_each(|(table, node)| _ = shared.entry(table).or_insert(node));
        shared.entry(table).or_insert(node);
        Ok(node)
    }

    /// Children of one parent. Each has its own further parents. `before` is the number of siblings that they follow.
    pub fn family(
        &mut self,
        specs: &[RowSpec],
        (key, parent): (ForeignKeyId, NodeId),
        shared: &SharedParents,
        before: usize,
    ) -> Result<Vec<NodeId>> {
        let size = if before == 0 && self.is_made_together(key) { specs.len().max(1) } else { 1 };
        let mut nodes = Vec::new();
        for specs in specs.chunks(size) {
            let open = |(spec, number)| self.open(key.table, spec, Some((key, parent)), shared.clone(), number);
            let mut members = specs.iter().zip(before + nodes.len()..).map(open).collect::<Result<Vec<_>>>()?;
            self.complete(key.table, &mut members, Some((key, parent)).filter(|_| before == 0))?;
            nodes.extend(members.iter().map(|member| member.node));
        }
        Ok(nodes)
    }

    /// Whether the rows under the key depend on one another: they add up, follow a machine, or must not overlap.
    pub fn is_made_together(&self, key: ForeignKeyId) -> bool {
        let plan = &self.factory.program.tables[key.table];
        let is_first = plan.links.first().is_some_and(|link| link.key.id == key);
        let shares_total = plan.columns.iter().any(|own| matches!(own.rule(), Some(Rule::SharesTotal { .. })));
        let has_periods = !plan.table.exclusions.is_empty() || plan.timeline.iter().any(|own| own.period_end.is_some());
        self.schema.key(key).parent != key.table
            && (plan.profile.balance.iter().any(|own| own.key == key)
                || is_first && (plan.history().is_some() || shares_total || has_periods))
    }

    /// A new row with what was asked of it: its values, its keys and the parents that were named.
    fn open<'s>(
        &mut self,
        table: TableId,
        spec: &'s RowSpec,
        owner: Owner,
        shared: SharedParents,
        number: usize,
    ) -> Result<Member<'s>> {
        let own = &self.schema.tables[table];
        match &own.closed {
            _ if self.graph.nodes.len() > MOST_ROWS => return Err(too_many()),
            _ if own.is_foreign => {
                return Err(Error::table(format!("{} has no row, and is not ours to fill", own.name)));
            }
            Some(reason) => return Err(Error::table(format!("{}: {reason}", own.name))),
            None => {}
        }
        let mut row = vec![Value::Unset; own.columns.len()];
        spec.inherited.iter().chain(&spec.cells).for_each(|(id, value)| row[*id] = value.clone());
        let node = self.graph.add(Node { table, settled: row.clone(), row, ..Node::default() });
        self.count_keys(node);
        self.graph[node].settled = self.graph[node].row.clone();
        if self.reserves_all_keys || self.factory.facts[table].needs_key_first {
            self.reserve_keys(node)?;
        }
        let mut member = Member { node, spec, shared, number };
        self.unfinished.push(node);
        let named = self.attach_named_parents(&mut member, owner);
        self.unfinished.pop();
        self.graph[node].settled = self.graph[node].row.clone();
        named.map(|()| member)
    }

    /// Makes the rows' other parents and cells, and then their children.
    fn complete(&mut self, table: TableId, members: &mut [Member], owner: Owner) -> Result<()> {
        let named: Vec<_> = members.iter().map(|member| self.graph[member.node].parents.len()).collect();
        // Most refusals are chance collisions, so a row leaves its tenant only after very many.
        let first = match self.refusals_of(table) as usize {
            0 => 0,
            refusals @ 1..20 => refusals.min(3) + 1,
            _ => TRIES.len() - 3,
        };
        let mut failure = None;
        for (turn, latitude) in TRIES.into_iter().enumerate().skip(first) {
            let mut tried = members.to_vec();
            for (member, named) in tried.iter().zip(&named) {
                let node = &mut self.graph[member.node];
                node.row = node.settled.clone();
                node.parents.truncate(*named);
            }
            match self.try_rows(table, &mut tried, owner, latitude, turn + 1 == TRIES.len())? {
                Some(error) => _ = failure.get_or_insert(error),
                None => {
                    members.clone_from_slice(&tried);
                    return members.iter().try_for_each(|member| self.add_children(member));
                }
            }
        }
        Err(failure.unwrap_or_else(|| Error::table(format!("no row of {} can be made", self.schema.list([table])))))
    }

    /// Returns why these parents and values do not do, if others might. A parent that cannot be made is an error.
    fn try_rows(
        &mut self,
        table: TableId,
        members: &mut [Member],
        owner: Owner,
        latitude: Latitude,
        is_last: bool,
    ) -> Result<Option<Error>> {
        let (mut known, mut requests, mut omitted) = (Vec::new(), Vec::new(), Vec::new());
        for member in members.iter_mut() {
            self.unfinished.push(member.node);
            let candidates = self.attach_other_parents(member, latitude);
            self.unfinished.pop();
            known.extend(candidates?);
            known.extend(self.graph[member.node].parents.iter().map(|(_, parent)| *parent));
            let (request, left_out) = self.request(member, latitude)?;
            requests.push(request);
            omitted.push(left_out);
        }
        let is_family = owner.is_some_and(|(key, _)| self.is_made_together(key));
        let generation = Generation::of_new_rows(&self.factory.facts[table], is_family);
        let rows = match self.generate(table, requests, &known, generation) {
            Err(error) if error.kind == Kind::Table => return Ok(Some(error)),
            other => other?,
        };
        let plan = &self.factory.program.tables[table];
        let unguided = rows.iter().find_map(|row| plan.guides.iter().find_map(|group| group.broken(row)));
        if let Some(guide) = unguided.filter(|_| !is_last) {
            return Ok(Some(Error::table(format!("{}: no row was found that suits {}", plan.table.name, guide.name))));
        }
        self.remember(table, &rows);
        for ((member, row), omitted) in members.iter().zip(rows).zip(omitted) {
            (self.graph[member.node].row, self.graph[member.node].is_made) = (row, true);
            self.graph[member.node].omitted.extend(omitted);
            self.note_chosen_parents(member.node, &known);
            self.stand_in_for_issued_keys(member.node);
        }
        Ok(None)
    }

    fn add_children(&mut self, member: &Member) -> Result<()> {
        let mut shared = member.shared.clone();
        shared.insert(self.graph[member.node].table, member.node);
        for children in &member.spec.children {
            let nodes = self.family(&children.rows, (children.key, member.node), &shared, 0)?;
            self.graph[member.node].children.push((children.name.clone(), nodes));
        }
        Ok(())
    }
}
