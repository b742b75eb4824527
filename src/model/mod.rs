//! What is known of a source. It goes by names, so that it also fits a target whose schema has drifted.

mod chain;
mod content;
mod disclosure;
pub mod file;
mod histogram;
mod rules;
mod scale;
mod timeline;
mod tree;
mod upgrade;

use std::collections::BTreeMap;

pub use chain::{Chain, Walks};
pub use content::{Content, Document, Level, Mask, Member, Part, Rhythm, Shape};
pub use disclosure::Disclosure;
pub use histogram::Histogram;
pub use rules::{
    Aggregate, Bound, Filter, JsonReference, LinkRule, Presence, Referent, Rule, debit_less_credit, evaluate,
    part_of_date, signed, start_of_day, start_of_year, year_of,
};
pub use scale::{ANYWHERE, Scale, Span, Unit, position};
use serde::{Deserialize, Serialize};
pub use timeline::{Delay, DelayModel, LaterDelay, TimelineModel};
pub use tree::{Classes, Node, Test, Tree};

use crate::privacy::Public;

use crate::schema::names::squashed;
use crate::schema::{Expr, ForeignKey, Schema, Table, TableName};

pub const LARGEST_LOOKUP: u64 = 1000;

/// A term's number in [`TableModel::terms`].
pub type TermId = usize;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Model {
    /// What the source's text suggests, with percentages; empty for English.
    pub locales: Vec<(String, u8)>,
    /// Whose rows the privacy filter told apart.
    #[serde(default)]
    pub owners: Vec<Owner>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<TenantModel>,
    pub tables: Vec<TableModel>,
}

/// The table whose rows no other row crosses between.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TenantModel {
    pub table: TableName,
    /// The keys that do cross in the source, each by the name of its family.
    pub crossing: Vec<String>,
}

/// What tells one customer's rows from another's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    Table(TableName),
    /// A column that refers to no table, such as `tenant_id`.
    Column(String),
}

impl std::fmt::Display for Owner {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Table(name) => name.fmt(out),
            Self::Column(name) => write!(out, "the column {name}"),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TableModel {
    pub name: TableName,
    pub rows: u64,
    /// A lookup or a migration table, whose rows are carried over.
    pub is_copied: bool,
    /// A hash of the condition that chose the rows to learn from, whose text may be personal.
    pub filter: Option<u32>,
    /// What the table's trees and rules read.
    pub terms: BTreeMap<TermId, Term>,
    /// In the order in which parents are chosen.
    pub links: Vec<LinkModel>,
    /// In the order of drawing.
    pub columns: Vec<ColumnModel>,
    pub families: Vec<FamilyModel>,
    /// Sets of columns that are unique without being declared so.
    pub unique: Vec<Vec<String>>,
    pub timeline: Option<TimelineModel>,
}

/// Something that can be read from a row, or from one of its ancestors.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Term {
    /// The names of the links that lead to the ancestor.
    pub via: Vec<String>,
    pub field: Field,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Column(String),
    /// The size of the family of this name.
    Children(String),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnModel {
    pub name: String,
    /// None for a column that a link fills, and where there were too few rows to learn from.
    pub content: Option<Content>,
    /// The odds of the content's levels, or of the offset's if there is one.
    pub tree: Option<Tree>,
    pub offset: Option<Offset>,
    pub rule: Option<Rule>,
    pub presence: Option<Presence>,
    /// The keys inside its documents.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<JsonReference>,
    /// The firmest first.
    pub bounds: Vec<Bound>,
    /// It waits for the row's children, so they cannot depend on it.
    pub is_late: bool,
    /// One value for each row of a copied table.
    pub listed: Option<Vec<Public>>,
}

/// A column that is drawn as its distance from something else, as a return is from its rental.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Offset {
    pub from: Expr,
    pub gaps: Content,
    /// The gaps are factors, as a discounted price is a share of the list price.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_ratio: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkModel {
    pub name: String,
    pub columns: Vec<String>,
    pub parent: TableName,
    pub parent_columns: Vec<String>,
    pub is_inferred: bool,
    /// For one of a column's several parents: the type column, and what it says.
    pub tag: Option<(String, String)>,
    /// The share of rows with no such parent; None when there were too few rows to tell.
    pub nulls: Option<f64>,
    /// The share of the children under each common row of a lookup; the other rows split what is left.
    pub by_key: Vec<(Vec<Public>, f64)>,
    pub rule: Option<LinkRule>,
    pub affinity: Option<Affinity>,
    /// Terms of the parent, each with what the row's earlier parents allow it to be.
    pub conditions: Vec<(TermId, Bound)>,
    /// The levels of a table that refers to itself, from the roots down.
    pub generations: Vec<Generation>,
}

/// The kind of parent that suits a row, given its earlier parents.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Affinity {
    pub term: TermId,
    pub classes: Classes,
    /// Its outcome is 0 for no parent, and otherwise one more than the class.
    pub tree: Tree,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Generation {
    pub rows: u64,
    /// How many children each of its rows has.
    pub sizes: Histogram,
}

/// How many children a row has through one link of another table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FamilyModel {
    pub name: String,
    pub sizes: Histogram,
    pub tree: Option<Tree>,
    /// A row that passes one of these tests has no children.
    pub barren: Vec<(TermId, Test)>,
}

pub fn link_name(schema: &Schema, table: &Table, key: &ForeignKey) -> String {
    format!("{} -> {}", table.column_names(&key.columns).join(", "), schema.tables[key.parent].name)
}

pub fn family_name(schema: &Schema, child: &Table, key: &ForeignKey) -> String {
    format!("{}: {}", child.name, link_name(schema, child, key))
}

/// The exact name if it is there, or else the only one that differs in case or punctuation alone.
pub fn find<'a, T>(items: &'a [T], wanted: &str, name: impl Fn(&T) -> String) -> Option<&'a T> {
    place_of(items, wanted, name).map(|place| &items[place])
}

pub fn column_of(table: &Table, name: &str) -> Option<usize> {
    place_of(&table.columns, name, |column| column.name.clone())
}

pub fn place_of<T>(items: &[T], wanted: &str, name: impl Fn(&T) -> String) -> Option<usize> {
    items.iter().position(|item| name(item) == wanted).or_else(|| {
        let wanted = squashed(wanted);
        let mut similar = (0..items.len()).filter(|place| squashed(&name(&items[*place])) == wanted);
        similar.next().filter(|_| similar.next().is_none())
    })
}

impl Model {
    pub fn table(&self, name: &TableName) -> Option<&TableModel> {
        find(&self.tables, &name.to_string(), |table| table.name.to_string())
    }
}

impl TableModel {
    pub fn empty(name: &TableName) -> Self {
        Self { name: name.clone(), ..Self::default() }
    }

    pub fn column(&self, name: &str) -> Option<&ColumnModel> {
        find(&self.columns, name, |column| column.name.clone())
    }

    pub fn family(&self, name: &str) -> Option<usize> {
        place_of(&self.families, name, |family| family.name.clone())
    }
}

impl ColumnModel {
    pub fn terms(&self) -> Vec<TermId> {
        let formulas = self.offset.iter().map(|offset| &offset.from).chain(self.bounds.iter().map(|bound| &bound.from));
        let asked = self.tree.iter().flat_map(Tree::terms);
        let asked = asked.chain(self.presence.iter().map(|presence| presence.term));
        asked.chain(formulas.flat_map(Expr::columns)).chain(self.rule.iter().flat_map(Rule::terms)).collect()
    }
}

impl LinkModel {
    pub fn terms(&self) -> Vec<TermId> {
        let liked = self.affinity.iter().flat_map(|affinity| affinity.tree.terms().chain([affinity.term]));
        let bounded = self.conditions.iter().flat_map(|(term, bound)| bound.from.columns().into_iter().chain([*term]));
        liked.chain(bounded).chain(self.rule.iter().flat_map(LinkRule::terms)).collect()
    }
}

impl FamilyModel {
    pub fn terms(&self) -> Vec<TermId> {
        self.tree.iter().flat_map(Tree::terms).chain(self.barren.iter().map(|(term, _)| *term)).collect()
    }
}
