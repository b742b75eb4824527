//! Drafting one row: fixed values, then parents, then draws, then repair.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::counter::Counter;
use super::feedback::{Feedback, Tactic};
use super::links::{Layout, ParentPicker};
use super::{Existing, ParentColumns, Part, Pass, RunContext, Shortfall, Totals};
use crate::core::random::{Address, Stream, fingerprint};
use crate::core::value::{Row, Value};
use crate::model::{LinkRule, Walks};
use crate::plan::{Plan, Room, Step, TablePlan};
use crate::profile::Moments;
use crate::schema::{ColumnId, Schema, TableId};

mod assignment;
mod detached;
mod directed;
mod edges;
mod editing;
mod forest;
mod generations;
mod guidance;
mod mutable_columns;
mod parents;
mod steered;
mod tactics;
mod walks;

pub use directed::FIRST_GIVEN;
pub use editing::Editor;
use generations::Generations;
use mutable_columns::MutableColumns;

/// How many times a row is started afresh when its parents do not go together, and when its CHECKs are not met.
const PARENT_ATTEMPTS: u64 = 300;
const REPAIR_ATTEMPTS: u64 = 3;
/// A detached row has no spare to take its place.
const DETACHED_REPAIR_ATTEMPTS: u64 = 300;

pub struct RowBuilder<'a> {
    pub plan: &'a TablePlan<'a>,
    id: TableId,
    moments: Moments,
    address: Address,
    column_addresses: Vec<Address>,
    /// The rows that the layout is for; later positions are spares.
    rows: u64,
    existing_rows: u64,
    pub counters: Vec<Option<Counter>>,
    parent_pickers: Vec<ParentPicker<'a>>,
    pass: Pass<'a>,
    freedom: MutableColumns,
    /// For each given row; the copied ones share theirs.
    given_freedoms: Vec<Arc<MutableColumns>>,
    /// For a spare, the position that it stands in for.
    heirs: HashMap<u64, u64>,
    /// Its rows are the ones that will be written.
    is_final: bool,
    pub is_detached: bool,
    /// No row leaves the family that the layout gives it.
    is_owner_pinned: bool,
    /// The most rows that the unique keys allow under one owner.
    family_room: u64,
    /// The turns of the rows that are written.
    pub slice: Range<u64>,
    /// The columns that the other rows need.
    outline: Vec<bool>,
    row_address: Address,
    settling_address: Address,
    schema: &'a Schema,
    generations: Generations<'a>,
    pinned: HashMap<u64, steered::Pinned<'a>>,
    forest: Option<forest::Forest>,
    walks: Option<Walks<'a>>,
    scripted: &'a [Vec<usize>],
    /// The share of unusual cells, and the columns that may have them.
    edges: (f64, Vec<ColumnId>),
    /// The place of the row at position 0 among those kept.
    first_new: usize,
    totals: Arc<Totals>,
}

pub struct Draft {
    pub row: Row,
    pub position: u64,
    pub tactic: Tactic,
}

impl<'a> RowBuilder<'a> {
    /// Also returns the most rows that the parents allow, if that is fewer than `wanted`.
    pub fn new(
        setting: &RunContext<'a>,
        id: TableId,
        address: Address,
        wanted: u64,
        existing: &Existing,
        pass: Pass<'a>,
        kept: &[ParentColumns],
    ) -> (Self, Option<(u64, String)>) {
        let (whole, plan) = (setting.plan, &setting.plan.tables[id]);
        let (freedom, mut given_freedoms) = (MutableColumns::new(plan, pass, None, false), Vec::new());
        for given in &plan.directions.given {
            let shared = given_freedoms.last().filter(|_| given.is_copied).cloned();
            given_freedoms
                .push(shared.unwrap_or_else(|| Arc::new(MutableColumns::new(plan, pass, Some(&given.row), false))));
        }
        let column_address = |(column, planned): (&crate::schema::Column, &crate::plan::ColumnPlan)| {
            address.named(planned.recipe.and_then(|recipe| recipe.pool()?.origin.as_ref()).unwrap_or(&column.name))
        };
        let mut builder = Self {
            plan,
            id,
            moments: whole.moments,
            address,
            column_addresses: plan.table.columns.iter().zip(&plan.columns).map(column_address).collect(),
            rows: wanted,
            existing_rows: existing.rows,
            counters: existing.counters.clone(),
            parent_pickers: plan
                .links
                .iter()
                .map(|link| {
                    ParentPicker::new(link, address.named("link").named(&link.key.name).at(link.key.parent as u64))
                })
                .collect(),
            pass,
            freedom,
            given_freedoms,
            heirs: HashMap::new(),
            is_final: !setting.is_rehearsal && !matches!(pass, Pass::Keys { .. }),
            is_detached: false,
            is_owner_pinned: false,
            family_room: 0,
            slice: if setting.is_rehearsal || matches!(pass, Pass::Keys { .. }) { Part::NOTHING } else { setting.part }
                .of(wanted + plan.directions.given.len() as u64),
            outline: detached::outline(plan),
            row_address: address.named("row"),
            settling_address: address.named("settle"),
            schema: whole.schema,
            generations: Generations::default(),
            pinned: steered::pinned(whole, plan, setting.steering.get(&id), pass),
            forest: None,
            walks: plan.history.as_ref().map(|history| Walks::of(history.chain)),
            scripted: setting.steering.get(&id).map_or(&[], |course| &course.walks),
            edges: (setting.edge, if setting.edge > 0.0 { edges::open_columns(plan) } else { Vec::new() }),
            first_new: plan.directions.given.len()
                + if let Pass::Rows { first } = pass { first } else { kept[id].len() },
            totals: Arc::clone(&setting.totals),
        };
        let limit = builder.lay_out(whole, existing, kept);
        (0..builder.parent_pickers.len()).for_each(|index| builder.guide(index, kept));
        (builder, limit)
    }

    fn lay_out(&mut self, whole: &'a Plan<'a>, existing: &Existing, kept: &[ParentColumns]) -> Option<(u64, String)> {
        let is_ahead = |parent: TableId| self.pass.is_ahead(parent);
        let parents = |parent: TableId| if is_ahead(parent) { u64::MAX } else { kept[parent].len() as u64 };
        let room = Room { plan: self.plan, parents: &parents };
        let mut limit = None;
        let mut laid_out = Vec::new();
        for (index, parent_picker) in self.parent_pickers.iter_mut().enumerate() {
            let key = parent_picker.link.key;
            if key.parent == self.id || is_ahead(key.parent) {
                continue;
            }
            parent_picker.admit(
                self.plan,
                &kept[key.parent],
                0..kept[key.parent].len(),
                Some(existing),
                self.moments.clock,
            );
            let most = room.family_limit(self.id, index).min(parent_picker.link.per.map_or(u64::MAX, |per| per.most));
            let slots = most.saturating_mul(parent_picker.count() as u64);
            if (self.plan.table.requires(key) || parent_picker.link.per.is_some()) && slots < self.rows {
                let parent = whole.schema.list([key.parent]);
                let reason = if kept[key.parent].len() == 0 {
                    format!("it needs rows in {parent}, which has none")
                } else if let Some(per) = parent_picker.link.per {
                    let (open, all) = (parent_picker.count(), kept[key.parent].len());
                    format!(
                        "its rules and CHECKs allow {open} of the {all} rows of {parent}, and {} allows {most} under each",
                        per.line
                    )
                } else {
                    format!("no more rows of {parent} can take one")
                };
                (self.rows, limit) = (slots, Some((slots, reason)));
            }
            if index == 0 {
                self.family_room = room.family_limit(self.id, 0);
            }
            laid_out.push((parent_picker, most));
        }
        for (parent_picker, most) in laid_out {
            let (parent, parents) =
                (&whole.tables[parent_picker.link.key.parent], &kept[parent_picker.link.key.parent]);
            let family =
                parent.learned.zip(parent_picker.link.family).map(|(learned, family)| &learned.families[family]);
            // A new child would spoil an old parent's total, and be missed by a new parent that must have one.
            let is_summed = self.plan.is_summed_by(parent_picker.link.key);
            let wants_new =
                is_summed || parent_picker.link.per.is_some() || family.is_some_and(|family| family.sizes.at(0.0) > 0);
            let copied = parent.directions.given.iter().filter(|given| given.is_copied && is_summed).count();
            let first_new = if wants_new { parent.existing as usize + copied } else { 0 };
            parent_picker.lay_out(&Layout { family, first_new, rows: self.rows, most, is_summed }, parents);
        }
        let (owner, room) = (
            self.plan.links.first().map(|link| link.key.parent).filter(|parent| !self.pass.is_ahead(*parent)),
            self.plan.links.first().map_or(0, |_| room.family_limit(self.id, 0)),
        );
        if let Some(rows) = owner
            .and_then(|parent| self.lay_out_walks(whole.tables[parent].existing as usize))
            .filter(|rows| *rows < self.rows)
        {
            (self.rows, limit) =
                (rows, Some((rows, format!("the walks under {} come to no more", whole.schema.list(owner)))));
        }
        self.forest = self
            .plan
            .directions
            .tree
            .as_ref()
            .and_then(|shape| forest::Forest::new(shape, self.rows, self.address.named("trees")));
        let layered = self.plan.links.first().filter(|link| {
            link.key.parent == self.id && link.nulls > 0.0 && !self.plan.count.is_copy && self.forest.is_none()
        });
        if let Some(learned) = layered.and_then(|link| link.learned) {
            self.generations = Generations::new(&learned.generations, self.rows, room);
        }
        limit
    }

    /// Prepares a link for what the model says of it. Each link sees the choices of those before it.
    fn guide(&mut self, index: usize, kept: &[ParentColumns]) {
        let link = &self.plan.links[index];
        if link.key.parent == self.id || self.pass.is_ahead(link.key.parent) {
            return;
        }
        if let Some(LinkRule::Matches { theirs, .. }) = link.learned.and_then(|learned| learned.rule.as_ref()) {
            let editor = Editor { builder: self, position: 0, kept };
            let hashes: Vec<_> = (0..kept[link.key.parent].len())
                .map(|parent| fingerprint([editor.read_of_parent(*theirs, parent)]))
                .collect();
            self.parent_pickers[index].group_by(|parent| hashes[parent]);
        }
        self.seat(index, kept);
    }

    pub fn has_fixed_rows(&self) -> bool {
        self.plan.count.is_copy || matches!(self.pass, Pass::Rows { .. }) || self.walks.is_some()
    }

    pub fn draft(&self, position: u64, feedback: &Feedback, kept: &[ParentColumns]) -> Result<Draft, Shortfall> {
        let editor = Editor { builder: self, position, kept };
        let (mut attempt, mut repairs, is_own) = (0, 0, self.is_own(position));
        loop {
            let mut stream = self.row_stream(position, attempt);
            let tactic = feedback.tactic(&mut stream);
            let mut row = self.fixed_values(position, kept);
            let follows_layout = attempt == 0 && position < self.rows;
            attempt += 1;
            editor.preset(attempt, &mut row);
            if let Err(key) = editor.choose_parents(self.parent_pickers.len(), &mut row, follows_layout, &mut stream) {
                if attempt < PARENT_ATTEMPTS {
                    continue;
                }
                let columns = self.plan.table.column_names(&key.columns).join(", ");
                let stated = key.columns.iter().find(|column| self.plan.columns[**column].recipe.is_some());
                return Err(Shortfall::Unmet(match stated {
                    Some(column) => format!(
                        "{}: no parent has the value that ({columns}) is given",
                        self.plan.directions.columns[column].line
                    ),
                    None if self.given(position).is_some() => format!("there is no parent for ({columns})"),
                    None => format!("no parent for ({columns}) agrees with the row's other keys"),
                }));
            }
            editor.compute(&mut row);
            for column in &self.plan.draw_order {
                if !is_own && !self.outline[*column] {
                    row[*column] = Value::Null;
                } else if row[*column].is_unset() && self.plan.columns[*column].recipe.is_some() {
                    row[*column] = editor.first_stated(*column, attempt, &row);
                } else if row[*column].is_unset() {
                    let address = self.column_addresses[*column].at(position).at(attempt);
                    let quantile = || {
                        if follows_layout { self.quantile(*column, position) } else { address.at(0).stream().unit() }
                    };
                    row[*column] = editor.cell(*column).draw(&row, quantile, &mut address.stream());
                }
            }
            editor.complete(&mut row, &mut stream);
            editor.apply(tactic, &mut row, feedback, &mut stream);
            match editor.repair_drawn(&mut row, &mut stream) {
                Ok(()) => {
                    editor.add_edge_values(&mut row);
                    return Ok(Draft { row, position, tactic });
                }
                Err(_) if self.given(position).is_some_and(|given| given.is_copied) => {
                    return Ok(Draft { row, position, tactic });
                }
                Err(shortfall)
                    if repairs + 1
                        >= if self.is_detached {
                            DETACHED_REPAIR_ATTEMPTS
                        } else if self.pinned(position).is_some() {
                            3 * REPAIR_ATTEMPTS
                        } else {
                            REPAIR_ATTEMPTS
                        } =>
                {
                    return Err(shortfall);
                }
                Err(_) => repairs += 1,
            }
        }
    }

    fn row_stream(&self, position: u64, attempt: u64) -> Stream {
        self.row_address.at(position).at(attempt).stream()
    }

    fn quantile(&self, column: ColumnId, position: u64) -> f64 {
        self.column_addresses[column].stratum(position, self.rows)
    }

    pub fn fixed_values(&self, position: u64, kept: &[ParentColumns]) -> Row {
        let mut row = Row::new();
        row.resize_with(self.plan.columns.len(), Value::default);
        let is_plain = position < FIRST_GIVEN && self.pass == Pass::Only;
        for (column, planned) in self.plan.columns.iter().enumerate() {
            if !is_plain || matches!(planned.step, Step::Listed(_) | Step::Counter) {
                row[column] = self.fixed_value(column, position, kept);
            }
        }
        self.pinned(position)
            .iter()
            .flat_map(|pinned| &pinned.pin.cells)
            .for_each(|(column, value)| row[*column] = value.clone());
        row
    }

    fn fixed_value(&self, column: ColumnId, position: u64, kept: &[ParentColumns]) -> Value {
        let given = self.given(position).map(|given| &given.row[column]).filter(|value| !value.is_unset());
        match (self.plan.columns[column].step, self.pass, given) {
            (Step::Database, ..) => Value::Unset,
            (.., Some(value)) => value.clone(),
            (Step::Listed(values), ..) => {
                let value = values.get(position as usize).cloned().unwrap_or_default();
                let is_loose = self.plan.table.storage.is_loosely_typed;
                self.plan.table.columns[column].ty.coerce_lossy(&value).filter(|_| !is_loose).unwrap_or(value)
            }
            (_, Pass::Rows { first }, _)
                if self.freedom.is_fixed[column] && first + (self.turn(position) as usize) < kept[self.id].len() =>
            {
                kept[self.id].get(column, first + self.turn(position) as usize)
            }
            (Step::Counter, ..) => self.count(column, position).unwrap_or_default(),
            _ => Value::Unset,
        }
    }

    pub fn clock(&self) -> i64 {
        self.moments.clock
    }

    pub fn settling_stream(&self, position: u64) -> Stream {
        self.settling_address.at(position).stream()
    }
}
