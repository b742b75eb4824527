//! What all the rows of one table are made from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::calibration::Calibration;

use super::layout::TableLayout;
use super::row::{MutableColumns, RowBuilder};
use super::{Counter, Existing, ParentColumns, Part, Pass, Purpose, RunContext, independence};
use crate::core::random::Address;
use crate::core::value::Value;
use crate::plan::{ColumnPlan, TablePlan};
use crate::schema::{Column, ColumnId, TableId};
use crate::solve::CheckGroup;

pub struct TableContext<'a> {
    pub run: RunContext<'a>,
    pub plan: &'a TablePlan,
    pub pass: Pass<'a>,
    pub addresses: Addresses,
    pub layout: TableLayout<'a>,
    pub existing_rows: u64,
    /// By the first column of each period that must not overlap, where the first of the old rows' starts.
    pub earliest_period: HashMap<ColumnId, Value>,
    pub counters: Vec<Option<Counter>>,
    pub calibrations: Vec<OnceLock<Calibration>>,
    /// In a row without a request.
    pub mutable: MutableColumns,
    /// By position.
    pub requested: HashMap<u64, Requested>,
    /// The positions of the rows that are written.
    pub part_rows: Range<u64>,
    /// For each column, whether it matters in a row that is not written.
    pub is_needed: Vec<bool>,
    /// For each column.
    pub value_tables: Vec<Option<crate::core::batch::ColumnBuffer>>,
}

pub struct Addresses {
    pub table: Address,
    pub columns: Vec<Address>,
    pub rows: Address,
    pub unique: Address,
}

/// What a request changes for the solver.
pub struct Requested {
    pub mutable: Arc<MutableColumns>,
    /// With the table's own. None if it adds no CHECK.
    pub checks: Option<Vec<CheckGroup>>,
}

impl<'a> TableContext<'a> {
    pub fn new(
        run: &RunContext<'a>,
        id: TableId,
        wanted: u64,
        existing: &Existing,
        pass: Pass<'a>,
        parents: &[ParentColumns],
    ) -> Self {
        let plan = &run.program.tables[id];
        let (addresses, extra) = (Addresses::new(plan, run.seed, existing.rows), plan.requests.extra.len() as u64);
        let mut layout = TableLayout::new(run, plan, pass, addresses.table, wanted.saturating_sub(extra), parents);
        layout.share_out(existing, run.seed, parents);
        let mutable = MutableColumns::new(plan, pass, layout.tenant_column().as_slice(), &plan.laid_out_links());
        let mut context = Self {
            run: run.clone(),
            plan,
            pass,
            addresses,
            layout,
            existing_rows: existing.rows,
            earliest_period: existing.earliest_period.clone(),
            counters: existing.counters.clone(),
            calibrations: plan.columns.iter().map(|_| OnceLock::new()).collect(),
            mutable,
            requested: prepare_requests(plan, pass, run.program.moments.clock),
            part_rows: 0..0,
            is_needed: independence::needed_columns(plan),
            value_tables: Vec::new(),
        };
        context.part_rows =
            if context.is_final() { run.part } else { Part::NOTHING }.of(wanted.max(extra + context.layout.slots));
        context.draw_times(existing, parents);
        (0..plan.links.len()).for_each(|index| context.assign_parents(index, parents));
        context.order_by_time(parents);
        plan.hierarchy.iter().for_each(|trees| context.layout.lay_out_hierarchy(trees, existing));
        context.calibrate(parents);
        context.value_tables = (0..plan.columns.len()).map(|column| context.value_table(column, parents)).collect();
        context
    }

    /// Whether its rows are the ones that will be written.
    pub fn is_final(&self) -> bool {
        self.run.purpose == Purpose::Write && !matches!(self.pass, Pass::Keys { .. })
    }

    pub fn clock(&self) -> i64 {
        self.run.program.moments.clock
    }

    pub fn row<'r>(&'r self, position: u64, parents: &'r [ParentColumns]) -> RowBuilder<'r> {
        RowBuilder { context: self, plan: self.plan, position, parents }
    }
}

impl Addresses {
    fn new(plan: &TablePlan, seed: u64, existing_rows: u64) -> Self {
        // Salted by the rows already there, so that a second run with the same seed makes other rows.
        let table = Address::root(seed).named(&plan.table.name.to_string()).at(existing_rows);
        // Likewise, a source that was itself seeded must not get its own people back.
        let table = plan.learned.as_ref().filter(|own| own.rows > 0).map_or(table, |own| table.at(own.rows));
        // Columns that take the same record have the same address.
        let column = |(column, planned): (&Column, &ColumnPlan)| {
            table.named(planned.recipe().and_then(|recipe| recipe.pool()?.origin.as_ref()).unwrap_or(&column.name))
        };
        let columns = plan.table.columns.iter().zip(&plan.columns).map(column).collect();
        Self { table, columns, rows: table.named("row"), unique: table.named("settle") }
    }
}

fn prepare_requests(plan: &TablePlan, pass: Pass, clock: i64) -> HashMap<u64, Requested> {
    let (mut requested, mut by_shape) = (HashMap::new(), HashMap::new());
    for (position, request) in plan.requests.iter() {
        let given: Vec<_> = (0..plan.columns.len()).filter(|column| request.cell(*column).is_some()).collect();
        let mut links = plan.laid_out_links();
        // An extra row is not one of those that `per` counts.
        links.retain(|link| plan.requests.slot(position).is_some() || plan.links[*link].per.is_none());
        let new = |(given, links): &(Vec<_>, Vec<_>)| Arc::new(MutableColumns::new(plan, pass, given, links));
        let mutable = Arc::clone(by_shape.entry((given, links)).or_insert_with_key(new));
        let checks = (!request.checks.is_empty()).then(|| CheckGroup::all_of(&plan.table, &request.checks, clock));
        requested.insert(position, Requested { mutable, checks });
    }
    requested
}
