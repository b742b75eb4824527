//! A schema, a model, a profile and row requests to a [`Program`]: phases, counts, and how each table's rows are made.

mod advance;
mod appending;
mod balance;
mod capacity;
mod closure;
mod columns;
mod counts;
mod embedded;
mod explain;
mod hierarchy;
mod history;
mod links;
mod numbering;
mod operations;
mod per;
mod relations;
mod request;
mod selection;
mod single_rows;
mod stated;
mod table;
mod tenants;
mod terms;
mod timeline;
mod unique_texts;

pub use appending::LARGE;
pub use balance::{AmountColumns, BalancePlan};
pub use capacity::{Room, counter_ticks};
pub use closure::ClosurePlan;
pub use columns::{ColumnPlan, Generator, Relation, Step, usual_weights};
pub use counts::{Count, Sizing};
pub use embedded::{EmbeddedKey, KeySource};
pub use hierarchy::HierarchyPlan;
pub use history::History;
pub use links::Link;
pub use numbering::{Mark, Numbering};
pub use operations::Operation;
pub use request::{MOST_WATCHED, Need, RowRequest, TableRequests, Watched};
pub use selection::{Selection, find_tables};
pub use table::{Layout, TablePlan};
pub use tenants::TenantPlan;
pub use terms::{ChildAggregate, ColumnPath, Field};
pub use timeline::{Delays, Lifetime, Threads, TimelinePlan};

use crate::core::error::Result;
use crate::model::{Model, Span};
use crate::profile::{CompiledProfile, Goal, Moments, Script, TenantChoice};
use crate::schema::graph::{self, Phase};
use crate::schema::{Schema, TableId};

pub struct PlanInputs<'a> {
    pub model: &'a Model,
    pub profile: &'a CompiledProfile,
    pub moments: Moments,
    pub sizing: &'a Sizing,
    /// For each table, the rows that are there and stay.
    pub existing: &'a [u64],
    pub requests: &'a [TableRequests],
    /// The share of cells that are valid but unusual.
    pub edge: f64,
}

/// Every decision of a run. It borrows nothing, so it can outlive what it was compiled from.
pub struct Program {
    pub schema: Schema,
    pub moments: Moments,
    pub phases: Vec<Phase>,
    /// One for every table of the schema, filled or not.
    pub tables: Vec<TablePlan>,
    pub before: Vec<Script>,
    pub after: Vec<Script>,
    pub goals: Vec<Goal>,
    pub tenant: Option<TenantChoice>,
    /// When the source's newest row came to be, in seconds since 1970.
    pub source_end: Option<f64>,
    /// The stretch of time that `--advance` adds rows for.
    pub advance: Option<Span>,
    pub warnings: Vec<String>,
}

impl Program {
    pub fn compile(inputs: &PlanInputs) -> Result<Self> {
        let CompiledProfile { schema, before, after, goals, tenant, .. } = inputs.profile;

        let mut program = Self {
            schema: schema.clone(),
            moments: inputs.moments,
            phases: Vec::new(),
            tables: (0..schema.tables.len()).map(|id| TablePlan::new(inputs, id)).collect(),
            before: before.clone(),
            after: after.clone(),
            goals: goals.clone(),
            tenant: tenant.clone(),
            source_end: None,
            advance: inputs.sizing.advance.map(|length| advance::period(inputs.moments.now, length)),
            warnings: Vec::new(),
        };
        program.source_end = timeline::source_end(&program);
        advance::check(&program)?;
        links::forget_summed_families(&mut program.tables, &inputs.profile.tables);
        let filled = counts::decide(&mut program, inputs.sizing)?;
        program.phases = graph::phases(schema, &filled);
        tenants::plan(&mut program)?;
        for id in filled.iter().copied() {
            program.warnings.extend(columns::finish(&mut program.tables[id]));
            relations::keep_keys(&mut program.tables, id);
        }
        for id in filled.iter().copied() {
            relations::plan(&mut program, id);
            stated::plan(&mut program, id)?;
            balance::check(&mut program, id)?;
        }
        terms::plan(&mut program);
        for id in filled {
            hierarchy::plan(&mut program, id)?;
            closure::plan(&mut program, id)?;
            operations::choose_levels(&mut program.tables[id]);
            timeline::plan(&mut program, id);
            numbering::plan(&mut program, id);
            embedded::plan(&mut program, id);
        }
        program.tables.iter_mut().for_each(|table| operations::compile(table, inputs.edge));
        program.filled().collect::<Vec<_>>().into_iter().for_each(|id| operations::keep_ancestry(&mut program, id));
        Ok(program)
    }

    fn is_in_cycle(&self, id: TableId) -> bool {
        self.phases.iter().any(|phase| phase.len() > 1 && phase.contains(&id))
    }

    pub fn has_triggers(&self) -> bool {
        self.filled().any(|id| self.tables[id].table.has_triggers)
    }

    /// The profile's SQL that runs during the load.
    pub fn scripts(&self) -> impl Iterator<Item = &Script> {
        let of_tables = self.tables.iter().flat_map(|table| table.profile.before.iter().chain(&table.profile.after));
        of_tables.chain(&self.before).chain(&self.after)
    }

    /// In all tables.
    pub fn rows(&self) -> u64 {
        self.filled().map(|id| self.tables[id].count.rows).sum()
    }

    pub fn filled(&self) -> impl Iterator<Item = TableId> {
        self.phases.iter().flatten().copied()
    }
}
