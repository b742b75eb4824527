//! A schema and a model to a [`Plan`]: phases, counts, and one step for each column.

mod capacity;
mod columns;
mod counts;
mod history;
mod links;
mod per;
mod relations;
mod selection;
mod stated;
mod terms;

pub use capacity::{Room, counter_ticks};
pub use columns::usual_weights;
pub use counts::Sizing;
pub use history::History;
pub use selection::{Selection, find_tables};
pub use terms::{ChildAggregate, ColumnPath, Slot};

use crate::core::error::Result;
use crate::core::value::Value;
use crate::items::{CUES, Item, Locales};
use crate::model::{ColumnModel, Content, LinkModel, Model, Rule, TableModel};
use crate::profile::{CompiledProfile, Moments, Per, Recipe, Summary, TableProfile};
use crate::schema::graph::{self, Phase};
use crate::schema::{Column, ColumnId, ForeignKey, Schema, Table, TableId, UniqueKey};
use crate::solve::{CheckGroup, Domain};

pub struct Plan<'a> {
    pub schema: &'a Schema,
    pub model: &'a Model,
    pub directions: &'a CompiledProfile,
    pub moments: Moments,
    pub phases: Vec<Phase>,
    /// One for every table of the schema, filled or not.
    pub tables: Vec<TablePlan<'a>>,
    pub warnings: Vec<String>,
}

pub struct TablePlan<'a> {
    pub table: &'a Table,
    pub learned: Option<&'a TableModel>,
    pub directions: &'a TableProfile,
    pub locales: &'a Locales,
    /// The rows that are there and stay.
    pub existing: u64,
    pub count: Count,
    pub columns: Vec<ColumnPlan<'a>>,
    /// The order in which columns are drawn: each after those that it reads.
    pub draw_order: Vec<ColumnId>,
    /// In the order in which parents are chosen. The first is the owner, if it is required.
    pub links: Vec<Link<'a>>,
    pub history: Option<History<'a>>,
    pub problems: Vec<CheckGroup<'a>>,
    /// The columns that children read.
    pub kept: Vec<ColumnId>,
    /// The keys by which descendants find one of its rows.
    pub indexed: Vec<Vec<ColumnId>>,
    /// By the model's number for each term.
    pub terms: Vec<Option<ColumnPath<'a>>>,
    /// The tables that its terms read.
    pub reached: Vec<TableId>,
    pub feeds: Vec<ChildAggregate<'a>>,
    /// The extra cells that hold an ancestor's value.
    pub borrowed: Vec<(ColumnId, ColumnPath<'a>)>,
    /// The profile's aggregates of this table's rows, each with the parent that has it.
    pub summed: Vec<(TableId, &'a Summary)>,
    /// The columns that an expression gives, in the order of drawing.
    pub computed: Vec<ColumnId>,
    /// The declared keys, then those that only the source's rows show.
    pub keys: Vec<UniqueKey>,
}

#[derive(Debug, Clone, Default)]
pub struct Count {
    pub rows: u64,
    /// Fewer is an error.
    pub is_exact: bool,
    /// The rows are the source's own, of a lookup or a ledger.
    pub is_copy: bool,
    /// Why there are fewer rows than were asked for.
    pub limit: Option<String>,
}

pub struct ColumnPlan<'a> {
    pub step: Step<'a>,
    pub domain: Domain,
    pub nulls: f64,
    pub item: Option<&'static Item>,
    pub learned: Option<&'a ColumnModel>,
    /// The profile's generator, unless it is an item.
    pub recipe: Option<&'a Recipe>,
    /// Its domain does not describe what its recipe gives, so it can only be drawn again.
    pub is_closed: bool,
    pub relation: Option<Relation<'a>>,
    /// It is set exactly where this column has one of these values.
    pub stage: Option<(ColumnId, Vec<Value>)>,
    /// The row's own columns that its value depends on.
    pub reads: Vec<ColumnId>,
    /// The key of the children that it sums up.
    pub totalled_by: Option<&'a ForeignKey>,
    /// Labels are handed out in turn, so that they do not repeat.
    pub is_serial: bool,
    /// It has a counter. A linked column uses its counter only where no parent supplies it.
    pub is_counted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step<'a> {
    /// Computed by the database, or left to its default.
    Database,
    Counter,
    /// The row's number within its owner's family.
    Ordinal,
    Linked,
    Listed(&'a [Value]),
    Draw,
}

/// What a drawn column takes from another.
#[derive(Debug, Clone)]
pub enum Relation<'a> {
    /// A moment that follows one in the same row.
    After(ColumnId),
    /// It agrees with these columns, by the cue that each gives.
    Follows([Option<ColumnId>; CUES]),
    AfterParents(Vec<ColumnPath<'a>>),
    SameAsParent(ColumnPath<'a>),
}

pub struct Link<'a> {
    pub key: &'a ForeignKey,
    /// The share of rows with no parent.
    pub nulls: f64,
    pub learned: Option<&'a LinkModel>,
    /// Its rows stay under the parents that the layout gives them.
    pub per: Option<&'a Per>,
    /// Its place among the families in the parent's model.
    pub family: Option<usize>,
    /// The row's own columns that decide its parent.
    pub reads: Vec<ColumnId>,
}

impl<'a> Plan<'a> {
    /// `existing` holds each table's rows that are there and stay.
    pub fn new(
        schema: &'a Schema,
        model: &'a Model,
        directions: &'a CompiledProfile,
        moments: Moments,
        sizing: &Sizing,
        existing: &[u64],
    ) -> Result<Self> {
        let plan_table = |(id, table): (TableId, &'a Table)| {
            let learned = model.table(&table.name);
            let own = &directions.tables[id];
            let columns = columns::plan(schema, id, learned, own, moments.clock);
            let links = links::plan(schema, id, model, own, &columns);
            let (count, problems) = (Count::default(), CheckGroup::all_of(table, moments.clock));
            TablePlan {
                table,
                learned,
                directions: own,
                locales: &directions.locales,
                history: None,
                borrowed: Vec::new(),
                summed: Vec::new(),
                computed: Vec::new(),
                existing: existing[id],
                count,
                columns,
                draw_order: Vec::new(),
                links,
                problems,
                kept: Vec::new(),
                indexed: Vec::new(),
                terms: Vec::new(),
                reached: Vec::new(),
                feeds: Vec::new(),
                keys: columns::keys(table, learned),
            }
        };
        let mut tables: Vec<_> = schema.tables.iter().enumerate().map(plan_table).collect();
        tables.iter_mut().for_each(|table| history::plan(schema, table));
        let mut plan = Self { schema, model, directions, moments, phases: Vec::new(), tables, warnings: Vec::new() };
        let filled = counts::decide(&mut plan, sizing)?;
        plan.phases = graph::phases(schema, &filled);
        for id in &filled {
            plan.warnings.extend(columns::finish(&mut plan.tables[*id]));
            relations::keep_keys(&mut plan.tables, *id);
        }
        for id in filled {
            relations::plan(&mut plan, id);
            stated::plan(&mut plan, id)?;
        }
        terms::plan(&mut plan);
        plan.tables.iter_mut().for_each(relations::order_draws);
        Ok(plan)
    }

    pub fn has_triggers(&self) -> bool {
        self.filled().any(|id| self.tables[id].table.has_triggers)
    }

    /// In all tables.
    pub fn rows(&self) -> u64 {
        self.filled().map(|id| self.tables[id].count.rows).sum()
    }

    pub fn filled(&self) -> impl Iterator<Item = TableId> {
        self.phases.iter().flatten().copied()
    }
}

impl<'a> ColumnPlan<'a> {
    pub fn content(&self) -> Option<&'a Content> {
        self.learned?.content.as_ref()
    }

    pub fn rule(&self) -> Option<&'a Rule> {
        self.learned?.rule.as_ref()
    }
}

impl TablePlan<'_> {
    /// How many values other than NULL the column can take; `u64::MAX` stands for plenty.
    pub fn values(&self, column: ColumnId) -> u64 {
        let planned = &self.columns[column];
        match planned.recipe.filter(|_| planned.is_closed) {
            Some(recipe) => recipe.size().unwrap_or(u64::MAX),
            None => planned.domain.size(&self.table.columns[column].ty),
        }
    }

    /// Whether a parent's column sums up the rows under `key`.
    pub fn is_summed_by(&self, key: &ForeignKey) -> bool {
        let stated = self.summed.iter().map(|(_, summary)| summary.key);
        self.feeds.iter().map(|feed| feed.key.id).chain(stated).any(|own| own == key.id)
    }

    pub fn is_summed(&self) -> bool {
        !self.feeds.is_empty() || !self.summed.is_empty()
    }

    pub fn written_columns(&self) -> Vec<ColumnId> {
        (0..self.columns.len()).filter(|id| self.columns[*id].step != Step::Database).collect()
    }

    /// Why seedbed can make no value for a column that must have one, though the database may take some.
    pub fn unfillable(&self) -> Option<String> {
        let reason = |(column, planned): (&Column, &ColumnPlan)| {
            let (name, declared) = (&column.name, &column.declared);
            let reason = match planned.step {
                Step::Database => return None,
                Step::Draw if !column.ty.is_known() && !column.nullable && planned.recipe.is_none() => {
                    format!("{name} is required and has no default, and seedbed does not know its type, {declared}")
                }
                _ if planned.domain.is_empty() => {
                    format!("no {declared} was found that meets the constraints of {name}")
                }
                _ => return None,
            };
            Some(format!("{reason}. A profile can give it values, as in columns.{name} = {{ value = \"…\" }}"))
        };
        self.table.columns.iter().zip(&self.columns).find_map(reason)
    }

    /// Whether only the database can tell if it will take a row.
    pub fn needs_oracle(&self) -> bool {
        self.table.has_triggers || self.table.checks.iter().any(|check| check.expr.is_opaque())
    }
}
