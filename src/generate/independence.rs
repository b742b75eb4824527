//! A large table whose rows do not depend on one another beyond their family.
//!
//! Its families are made in parallel with no table-wide set of hashes, and a part can skip the others' rows.

use super::context::TableContext;
use super::feedback::Feedback;
use super::layout::Independence;
use super::operations::Pipeline;
use super::row::MutableColumns;
use super::{ParentColumns, Pass, Purpose};
use crate::plan::{Step, TablePlan};
use crate::schema::ColumnId;

/// Below this, nothing is gained over the way that can also fill a key to its last value.
const FEWEST_ROWS: u64 = 20_000;
const LARGEST_FAMILY: u32 = 50_000;
/// A family must leave its keys this many times the room that it needs, since no row can move to another.
const ROOM: u64 = 4;
const TRIAL_ROWS: u64 = 16;

impl TableContext<'_> {
    /// `watched` are the keys that could collide.
    pub fn find_independence(&mut self, watched: &[usize], parents: &[ParentColumns]) {
        let (plan, slots) = (self.plan, self.layout.slots);
        let is_plain = slots >= FEWEST_ROWS
            && !self.run.is_careful
            && self.pass == Pass::Only
            && !plan.needs_oracle()
            && plan.requests.is_empty()
            && plan.numberings.is_empty()
            && plan.bookings().next().is_none()
            && plan.hierarchy.is_none()
            && !matches!(plan.layout, crate::plan::Layout::Closure(_))
            && plan.links.iter().all(|link| link.key.parent != plan.id);
        let pipeline = Pipeline { context: self, feedback: &Feedback::default(), parents };
        let succeeds = |position: u64| pipeline.make(position..position + 1).states[0].shortfall.is_none();
        let mut trials = (0..TRIAL_ROWS).map(|trial| trial * (slots / TRIAL_ROWS));
        if !is_plain || (!watched.is_empty() && !self.has_family_keys(watched)) || !trials.all(succeeds) {
            return;
        }
        self.layout.independence = if watched.is_empty() { Independence::Rows } else { Independence::Families };
        if !watched.is_empty() {
            let held = [plan.laid_out_links(), vec![0]].concat();
            self.mutable = MutableColumns::new(plan, self.pass, self.layout.tenant_column().as_slice(), &held);
        }
        self.part_rows = self.layout.boundary(self.part_rows.start)..self.layout.boundary(self.part_rows.end);
    }

    fn has_family_keys(&self, watched: &[usize]) -> bool {
        let (plan, Some(owner)) = (self.plan, self.layout.pickers.first()) else { return false };
        let (key, largest) = (&owner.link.key, owner.families().largest());
        let is_within = |unique: &usize| {
            plan.keys[*unique].plain_columns().is_some_and(|columns| key.columns.iter().all(|id| columns.contains(id)))
        };
        let is_free = |column: &ColumnId| {
            self.mutable.links[*column] == [0] && plan.columns[*column].recipe.is_none() && !plan.is_checked(*column)
        };
        owner.link.nulls == 0.0
            && self.layout.has_whole_families()
            && owner.slots() == self.layout.slots
            && largest <= LARGEST_FAMILY
            && u64::from(largest) * ROOM <= self.layout.family_room
            && watched.iter().all(is_within)
            && self.mutable.variables[key.columns[0]].iter().chain(&key.columns).all(is_free)
    }

    /// Whether nothing but their counters is needed of the rows of other parts.
    pub fn skips_other_parts(&self) -> bool {
        let is_counted = |id: &ColumnId| self.counters[*id].as_ref().is_some_and(|counter| counter.is_fresh);
        self.layout.is_independent()
            && self.plan.referenced.iter().all(is_counted)
            && (self.run.purpose == Purpose::Write || self.plan.aggregates.is_empty())
    }
}

/// The columns that matter in a row that is not written: those that children, totals, keys and CHECKs read.
pub fn needed_columns(plan: &TablePlan) -> Vec<bool> {
    let mut pending = plan.referenced.clone();
    pending.extend(plan.keys.iter().flat_map(|key| key.columns()));
    pending.extend(plan.checks.iter().flat_map(|group| &group.columns));
    pending.extend(plan.links.iter().flat_map(|link| &link.reads));
    pending.extend(plan.aggregates.iter().flat_map(|aggregate| aggregate.expr.columns()));
    pending.extend(plan.numberings.iter().flat_map(|own| &own.partition));
    // A generator may fail, and then the row is made again.
    let is_special = |id: &ColumnId| plan.columns[*id].recipe.is_some() || plan.columns[*id].step != Step::Draw;
    pending.extend((0..plan.columns.len()).filter(is_special));
    let mut is_needed = vec![false; plan.columns.len()];
    while let Some(column) = pending.pop() {
        if !std::mem::replace(&mut is_needed[column], true) {
            pending.extend(&plan.columns[column].reads);
        }
    }
    is_needed
}
