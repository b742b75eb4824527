//! The rows of one call, and how they refer to one another.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Index, IndexMut};

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use super::RowTree;
use crate::core::error::Result;
use crate::core::value::{Row, Value};
use crate::db::caller::RowHandle;
use crate::schema::{ColumnId, ForeignKey, ForeignKeyId, TableId};

pub type NodeId = usize;
pub type Families = HashMap<(NodeId, ForeignKeyId), Vec<NodeId>>;

#[derive(Default)]
pub struct Graph {
    /// Also those that were made in vain, which nothing leads to.
    pub nodes: Vec<Node>,
    pub roots: Vec<NodeId>,
    by_table: HashMap<TableId, Vec<NodeId>>,
}

#[derive(Clone, Default)]
pub struct Node {
    pub table: TableId,
    /// It is in the database already, and has only the cells that were read.
    pub is_existing: bool,
    /// A new row has all its cells.
    pub is_made: bool,
    /// The cells that every try at the row must have.
    pub settled: Row,
    pub row: Row,
    /// The columns that are left to the database. What `row` has there is a stand-in.
    pub omitted: Vec<ColumnId>,
    /// The columns that are written after all rows are inserted.
    pub updated: Vec<ColumnId>,
    pub parents: Vec<(ForeignKeyId, NodeId)>,
    /// Those that were asked for, by name.
    pub children: Vec<(String, Vec<NodeId>)>,
    /// The children that a rule demands besides.
    pub implied: Vec<NodeId>,
    pub handle: Option<RowHandle>,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node]
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node]
    }
}

impl Node {
    pub fn parent(&self, key: ForeignKeyId) -> Option<NodeId> {
        self.parents.iter().find(|(own, _)| *own == key).map(|(_, parent)| *parent)
    }

    pub fn has(&self, cells: &[(ColumnId, Value)]) -> bool {
        cells.iter().all(|(id, value)| self.row[*id].equals(value))
    }

    fn asked_children(&self) -> impl Iterator<Item = NodeId> {
        self.children.iter().flat_map(|(_, rows)| rows).copied()
    }
}

impl Graph {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.by_table.entry(node.table).or_default().push(self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn rows_of(&self, table: TableId) -> impl DoubleEndedIterator<Item = NodeId> {
        self.by_table.get(&table).into_iter().flatten().copied()
    }

    /// For each parent and key, the needed children that are new or changed.
    pub fn families(&self) -> Families {
        let mut families = Families::new();
        for child in self.needed().into_iter().filter(|own| !self[*own].is_existing || !self[*own].updated.is_empty()) {
            self[child]
                .parents
                .iter()
                .for_each(|(key, parent)| families.entry((*parent, *key)).or_default().push(child));
        }
        families
    }

    /// Gives the child its parent's key.
    pub fn attach(&mut self, child: NodeId, key: &ForeignKey, parent: NodeId) {
        for (own, theirs) in key.columns.iter().zip(&key.parent_columns) {
            self[child].row[*own] = self[parent].row[*theirs].clone();
        }
        if self[child].parent(key.id).is_none() {
            self[child].parents.push((key.id, parent));
        }
    }

    /// `start` and all that `next` leads to, in the order in which they were added.
    fn closure(&self, start: &[NodeId], next: impl Fn(&Node) -> Vec<NodeId>) -> Vec<NodeId> {
        let (mut found, mut waiting) = (BTreeSet::new(), start.to_vec());
        while let Some(node) = waiting.pop() {
            waiting.extend(if found.insert(node) { next(&self[node]) } else { Vec::new() });
        }
        found.into_iter().collect()
    }

    pub fn with_ancestors(&self, start: &[NodeId]) -> Vec<NodeId> {
        self.closure(start, |node| node.parents.iter().map(|(_, parent)| *parent).collect())
    }

    /// The rows that the caller gets back.
    pub fn returned(&self) -> Vec<NodeId> {
        self.closure(&self.roots, |node| node.asked_children().collect())
    }

    /// All but those that were made in vain.
    pub fn needed(&self) -> Vec<NodeId> {
        self.closure(&self.roots, |node| {
            let parents = node.parents.iter().map(|(_, parent)| *parent);
            parents.chain(node.asked_children()).chain(node.implied.iter().copied()).collect()
        })
    }

    /// The needed rows, parents first. A group of several is a cycle.
    pub fn parents_first(&self) -> Vec<Vec<NodeId>> {
        let (needed, mut graph) = (self.needed(), DiGraph::<NodeId, ()>::new());
        let indexes: Vec<_> = needed.iter().map(|node| graph.add_node(*node)).collect();
        for (node, index) in needed.iter().zip(&indexes).filter(|(node, _)| !self[**node].is_existing) {
            let parents = self[*node].parents.iter().filter_map(|(_, parent)| needed.binary_search(parent).ok());
            parents.for_each(|parent| _ = graph.add_edge(*index, indexes[parent], ()));
        }
        tarjan_scc(&graph).into_iter().map(|group| group.into_iter().map(|index| graph[index]).collect()).collect()
    }

    pub fn tree<R>(&self, node: NodeId, row: &impl Fn(NodeId) -> Result<R>) -> Result<RowTree<R>> {
        let family = |(name, rows): &(String, Vec<NodeId>)| {
            Ok((name.clone(), rows.iter().map(|child| self.tree(*child, row)).collect::<Result<_>>()?))
        };
        let children = self[node].children.iter().map(family).collect::<Result<_>>()?;
        Ok(RowTree { table: self[node].table, row: row(node)?, children })
    }
}
