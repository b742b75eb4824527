//! Which parents each row of a table is to have, decided before any row is made.
//!
//! A layout has a slot for each row. The slots after those are spares, which replace rows that are lost.

mod assignment;
mod closure;
mod delays;
mod families;
mod forecast;
mod forest;
mod generations;
mod hierarchy;
mod picker;
mod referents;
mod rivals;
mod sharing;
mod sizes;
mod sweep;
mod tenants;
mod threads;
mod timeline;
mod walks;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub use delays::narrowed;
pub use hierarchy::{STEP_LENGTH, TreeNode};
pub use picker::ParentPicker;
pub use sizes::size_families;
pub use tenants::{Tenant, tenant_through};

use self::forest::Forest;
use self::generations::Generations;
use self::hierarchy::Hierarchy;
use self::referents::Referents;
use self::sharing::Sharing;
use self::tenants::Quotas;
use self::walks::WalkStates;
use super::{Existing, ParentColumns, Pass, RunContext};
use crate::core::random::Address;
use crate::plan::{Layout, Link, Program, Room, TablePlan};
use crate::profile::Balance;
use crate::schema::{ColumnId, TableId};

pub struct TableLayout<'a> {
    program: &'a Program,
    plan: &'a TablePlan,
    pass: Pass<'a>,
    address: Address,
    pub slots: u64,
    /// Why there are fewer slots than were wanted.
    pub limit: Option<String>,
    /// One for each link.
    pub pickers: Vec<ParentPicker<'a>>,
    pub shape: Shape<'a>,
    pub independence: Independence,
    /// The most rows that the unique keys allow under one owner.
    pub family_room: u64,
    /// The place of the first slot's row among the table's own [`ParentColumns`].
    pub first_new: usize,
    /// No row has parents of two tenants.
    pub keeps_tenants: bool,
    /// None unless the slots are shared among the tenants.
    pub quotas: Option<Arc<Quotas>>,
    /// There would be more slots if rows could cross tenants.
    pub is_limited_by_tenants: bool,
    /// Each slot's creation time, in seconds since 1970. Empty if the table has none.
    pub times: Vec<f64>,
    /// The slots by time, which is the order that their rows are made in. Empty if they stay as they are.
    order: Vec<u32>,
    /// In place of `times` and `order`, in a large table whose times depend on no parent: their quantiles.
    calendar: Vec<f64>,
    /// For each row in the order of time, its parent's slot in that order; a root is its own.
    thread_parents: Vec<u32>,
    pub hierarchy: Hierarchy,
    /// One for each key inside a document.
    pub referents: Vec<Referents>,
    /// For a spare, the slot that it stands in for.
    replaced: HashMap<u64, u64>,
}

/// What each kind of [`Layout`] has worked out.
pub enum Shape<'a> {
    Families,
    Walks(WalkStates),
    Trees(Forest),
    Closure(Vec<closure::Pair>),
    Generations(Generations<'a>),
}

/// A row's place in its family.
#[derive(Clone, Copy)]
pub struct Member {
    pub parent: usize,
    /// From 0.
    pub number: u64,
    pub size: u64,
}

/// What can be made without the rows before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Independence {
    Nothing,
    Rows,
    /// No row leaves the family that the layout gives it.
    Families,
}

impl<'a> TableLayout<'a> {
    pub fn new(
        run: &RunContext<'a>,
        plan: &'a TablePlan,
        pass: Pass<'a>,
        address: Address,
        slots: u64,
        parents: &[ParentColumns],
    ) -> Self {
        let picker = |link: &'a Link| {
            ParentPicker::new(link, &plan.table, address.named("link").named(&link.key.name).at(link.key.parent as u64))
        };
        let old_rows = if let Pass::Rows { first } = pass { first } else { parents[plan.id].len() };
        Self {
            program: run.program,
            keeps_tenants: !run.crossing.contains(&plan.id),
            quotas: None,
            is_limited_by_tenants: false,
            plan,
            pass,
            address,
            slots,
            limit: None,
            pickers: plan.links.iter().map(picker).collect(),
            shape: Shape::Families,
            independence: Independence::Nothing,
            family_room: 0,
            first_new: old_rows + plan.requests.extra.len(),
            times: Vec::new(),
            order: Vec::new(),
            calendar: Vec::new(),
            thread_parents: Vec::new(),
            hierarchy: Hierarchy::default(),
            referents: Vec::new(),
            replaced: HashMap::new(),
        }
    }

    /// Shares the slots among the parents of each link, and drops those that the parents leave no room for.
    pub fn share_out(&mut self, existing: &Existing, seed: u64, parents: &[ParentColumns]) {
        let (plan, pass) = (self.plan, self.pass);
        let mut pairs = Vec::new();
        if let Layout::Closure(own) = &plan.layout
            && self.slots > 0
        {
            let first_new =
                if existing.rows > 0 { parents[own.tree].old_rows(&self.program.tables[own.tree]) } else { 0 };
            pairs = closure::pairs(own, &parents[own.tree], first_new, self.address);
            (self.slots, self.limit) = (pairs.len() as u64, Some("as many as its tree has".into()));
        }
        let rows = |parent: TableId| if pass.is_ahead(parent) { u64::MAX } else { parents[parent].len() as u64 };
        let room = Room { plan, parents: &rows };
        self.family_room = if plan.links.is_empty() { 0 } else { room.family_limit(0) };
        let most = |index: usize| {
            room.family_limit(index).min(plan.links[index].per.as_ref().map_or(u64::MAX, |per| per.most))
        };
        let mut links: Vec<_> = (0..plan.links.len()).filter(|index| self.has_all_parents(*index)).collect();
        // An empty parent leaves the others no room either, and is the one to name.
        links.sort_by_key(|index| parents[plan.links[*index].key.parent].len() > 0);
        links.iter().for_each(|index| self.admit(*index, most(*index), existing, parents));
        links.iter().for_each(|index| self.scope(*index, parents[plan.links[*index].key.parent].len(), parents));
        self.find_referents(parents);
        links.iter().for_each(|index| self.pickers[*index].forecast = self.forecast(*index, existing, parents));
        let program = self.program;
        let sharing = |index: usize, rows: u64| sharing(program, plan, index, rows, most(index), parents);
        // A cycle's rows got their tenants with their keys.
        let has_quotas = plan.tenant.has_quotas && !matches!(pass, Pass::Rows { .. });
        let by_tenant = if has_quotas { self.share_by_tenant(&sharing, seed, parents) } else { Vec::new() };
        links.retain(|index| !by_tenant.contains(index));
        let slots = self.slots;
        self.split_among_rivals(&links, None, &|index| sharing(index, slots));
        for index in links {
            self.pickers[index].lay_out(&sharing(index, self.slots));
        }
        if let Some((balance, index)) =
            self.balanced().filter(|(own, index)| own.total.is_zero() && self.has_all_parents(*index))
        {
            self.pickers[index].pair_single_children(most(index));
            if self.pickers[index].slots() < self.slots {
                self.slots = self.pickers[index].slots();
                self.limit =
                    Some(format!("{}: it takes at least two rows under a parent to add up to zero", balance.line));
            }
        }
        self.shape = match &plan.layout {
            Layout::Families => Shape::Families,
            Layout::Closure(_) => Shape::Closure(pairs),
            Layout::Walks(history) => Shape::Walks(self.lay_out_walks(history, existing, parents)),
            Layout::Trees(shape) => {
                Forest::new(shape, self.slots, self.address.named("trees")).map_or(Shape::Families, Shape::Trees)
            }
            Layout::Generations => Shape::Generations(Generations::new(&plan.links[0], self.slots)),
        };
    }

    /// Whether the link's parents are all made before the table's first row.
    pub fn has_all_parents(&self, index: usize) -> bool {
        let parent = self.plan.links[index].key.parent;
        parent != self.plan.id && !self.pass.is_ahead(parent)
    }

    /// `most` is the number of rows that one parent can take.
    fn admit(&mut self, index: usize, most: u64, existing: &Existing, parents: &[ParentColumns]) {
        let (picker, Link { key, per, .. }) = (&mut self.pickers[index], &self.plan.links[index]);
        let all = parents[key.parent].len();
        picker.admit(self.plan, &parents[key.parent], 0..all, Some(existing), self.program.moments.clock);
        let (open, name) = (picker.count(), self.program.schema.list([key.parent]));
        let slots = most.saturating_mul(open as u64);
        if (self.plan.table.requires(key) || per.is_some()) && slots < self.slots {
            self.slots = slots;
            self.limit = Some(match per.as_ref().map(|per| &per.line) {
                _ if all == 0 => format!("it needs rows in {name}, which has none"),
                Some(line) if open > 0 => format!(
                    "its rules and CHECKs allow {open} of the {all} rows of {name}, and {line} allows {most} under each"
                ),
                _ if open == 0 && existing.rows == 0 => {
                    format!("its CHECKs and column types allow none of the rows of {name}")
                }
                _ => format!("no more rows of {name} can take one"),
            });
        }
    }

    /// Whether a link's planned parents suit any row that follows the layout.
    pub fn plans_parents(&self, index: usize) -> bool {
        self.quotas.is_some() || self.pickers[index].tenants.is_empty()
    }

    /// Whether a row that follows the layout takes the link's planned parent, and not one that a rule leads to.
    pub fn decides_parents(&self, index: usize) -> bool {
        let (link, is_split) = (&self.plan.links[index], self.pickers[index].turn.is_some());
        self.has_all_parents(index)
            && (index == 0 || self.plans_parents(index))
            && (link.key.tag.is_none() || is_split)
            && link.learned.iter().all(|learned| learned.rule.is_none())
    }

    /// What the slot was called before the slots were put in the order of time.
    #[inline]
    pub fn unordered(&self, slot: u64) -> u64 {
        if !self.calendar.is_empty() && slot < self.slots {
            return self.address.shuffle(slot, self.slots);
        }
        self.order.get(slot as usize).map_or(slot, |own| (*own).into())
    }

    /// The first few spares come last in time too, so that keys still rise with it.
    pub fn time_of(&self, slot: u64) -> Option<f64> {
        if let Some(last) = self.calendar.len().checked_sub(1) {
            let place = slot.min(self.slots - 1) as f64 / self.slots as f64 * last as f64;
            let (before, after) = (self.calendar[place as usize], self.calendar[place as usize + 1]);
            let step = self.plan.timeline.as_ref()?.scale.step;
            return Some(before + ((after - before) * place.fract() / step).floor() * step);
        }
        let is_early_spare = (self.slots..self.slots + self.slots / 50).contains(&slot) && !self.order.is_empty();
        self.times.get(self.unordered(if is_early_spare { self.slots - 1 } else { slot }) as usize).copied()
    }

    /// Whether each family of the first link is made in one run of rows.
    pub fn has_whole_families(&self) -> bool {
        self.calendar.is_empty()
            && self.order.is_empty()
            && self.pickers[0].assignment.is_none()
            && self.pickers[0].turn.is_none()
    }

    /// The tenant column, if the layout decides it.
    pub fn tenant_column(&self) -> Option<ColumnId> {
        let mut needed = self.plan.links.iter().zip(&self.pickers).filter(|(link, picker)| {
            self.quotas.is_some() && link.needs_parent_in_tenant(self.plan.id) && picker.count() > 0
        });
        self.plan.tenant.column.filter(|column| needed.any(|(link, _)| link.key.columns.contains(column)))
    }

    /// The table's sum, with the link that it is under.
    fn balanced(&self) -> Option<(&'a Balance, usize)> {
        let balance = self.plan.profile.balance.as_ref()?;
        Some((balance, self.plan.links.iter().position(|link| link.key.id == balance.key)?))
    }

    /// The family that a slot is in under a link.
    pub fn family(&self, link: usize, slot: u64) -> Option<Member> {
        let (picker, slot) = (&self.pickers[link], self.slot_of(link, slot)?);
        let (index, slots) = picker.families().family_of(slot)?;
        Some(Member { parent: picker.nth(index), number: slot - slots.start, size: slots.end - slots.start })
    }

    /// The parent that a slot has under a link, and the slot's number in that family.
    pub fn planned(&self, link: usize, slot: u64) -> Option<(usize, u64)> {
        self.pickers[link].locate(self.slot_of(link, slot)?)
    }

    /// In two passes, so that the second waits for many reads from memory at once.
    pub fn planned_all(&self, link: usize, slots: Range<u64>) -> Vec<Option<(usize, u64)>> {
        let is_unmoved = self.order.is_empty() && self.calendar.is_empty() && slots.end <= self.slots;
        let plain = is_unmoved
            .then(|| self.pickers[link].slots_of(slots.clone(), link == 0 && self.plan.links[0].nulls == 0.0));
        let slots = plain.flatten().unwrap_or_else(|| slots.map(|slot| self.slot_of(link, slot)).collect());
        self.pickers[link].locate_all(&slots)
    }

    fn slot_of(&self, link: usize, slot: u64) -> Option<u64> {
        let slot = if slot < self.slots { slot } else { self.replaced.get(&slot).copied().unwrap_or(slot) };
        self.pickers[link].slot_of(self.unordered(slot), link == 0 && self.plan.links[0].nulls == 0.0)
    }

    /// The place among the table's own [`ParentColumns`] of the row at a position, if none before it is lost.
    pub fn place_of(&self, position: u64) -> usize {
        self.first_new - self.plan.requests.extra.len() + position as usize
    }

    /// Lets a spare take the parents of a row that was lost.
    pub fn replace_row(&mut self, lost: u64, spare: u64) {
        self.replaced.insert(spare, self.replaced.get(&lost).copied().unwrap_or(lost));
    }

    pub fn is_independent(&self) -> bool {
        self.independence != Independence::Nothing
    }

    /// The first slot from this one on that can be made without those before it.
    pub fn boundary(&self, slot: u64) -> u64 {
        // A trigger may check a sum at the end of each statement.
        let is_whole =
            self.independence == Independence::Families || self.balanced().is_some_and(|(_, link)| link == 0);
        if is_whole { self.pickers[0].families().boundary(slot) } else { slot }
    }

    /// Splits a range that starts at a boundary into runs of about `size`.
    pub fn runs(&self, all: Range<u64>, size: u64) -> Vec<Range<u64>> {
        let run = |start: u64| (start < all.end).then(|| start..self.boundary(start + size).min(all.end));
        std::iter::successors(run(all.start), |last| run(last.end)).collect()
    }
}

/// `most` is the number of rows that one parent can take.
fn sharing<'s>(
    program: &'s Program,
    plan: &TablePlan,
    index: usize,
    rows: u64,
    most: u64,
    parents: &'s [ParentColumns],
) -> Sharing<'s> {
    let link = &plan.links[index];
    let parent = &program.tables[link.key.parent];
    let family = parent.learned.as_ref().zip(link.family).map(|(learned, family)| &learned.families[family]);
    // A new child would spoil an old parent's total, and be missed by a new parent that must have one.
    let is_summed = plan.is_summed_by(&link.key);
    let wants_new = match program.advance {
        Some(_) => link.per.is_some() || !program.revisits_parents(link.key.id),
        None => is_summed || link.per.is_some() || family.is_some_and(|family| family.sizes.at(0.0) > 0),
    };
    let copied = parent.requests.extra.iter().filter(|request| request.is_verbatim() && is_summed).count();
    let first_new = if wants_new { parents[link.key.parent].old_rows(parent) + copied } else { 0 };
    Sharing { family, parents: &parents[link.key.parent], first_new, rows, most, is_summed }
}
