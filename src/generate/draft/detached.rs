//! A large table whose rows do not depend on one another beyond their family.
//!
//! Its families are made and settled in parallel with no table-wide set of hashes, and a part can skip the others' rows.

use std::ops::Range;

use super::RowBuilder;
use super::mutable_columns::MutableColumns;
use crate::generate::feedback::Feedback;
use crate::generate::{ParentColumns, Pass};
use crate::plan::{Step, TablePlan};
use crate::schema::ColumnId;

/// Below this, nothing is gained over the way that can also fill a key to its last value.
const FEWEST_ROWS: u64 = 20_000;
const LARGEST_FAMILY: u32 = 50_000;
/// A family must leave its keys this many times the room that it needs, since no row can move to another.
const ROOM: u64 = 4;
const TRIAL_ROWS: u64 = 16;

impl RowBuilder<'_> {
    /// Detaches the rows if the table allows it. `watched` are the keys that could collide.
    pub fn detach(&mut self, watched: &[usize], kept: &[ParentColumns]) {
        let plan = self.plan;
        let is_plain = self.rows >= FEWEST_ROWS
            && self.pass == Pass::Only
            && !plan.needs_oracle()
            && plan.directions.given.is_empty()
            && plan.links.iter().all(|link| link.key.parent != self.id);
        let succeeds = |trial: u64| self.draft(trial * (self.rows / TRIAL_ROWS), &Feedback::default(), kept).is_ok();
        if !is_plain || (!watched.is_empty() && !self.has_family_keys(watched)) || !(0..TRIAL_ROWS).all(succeeds) {
            return;
        }
        (self.is_detached, self.is_owner_pinned) = (true, !watched.is_empty());
        self.freedom = MutableColumns::new(plan, self.pass, None, self.is_owner_pinned);
        let is_numbered = plan.history.is_some()
            || plan.columns.iter().any(|column| column.step == Step::Ordinal || column.rule().is_some());
        for parent_picker in self.parent_pickers.iter_mut().filter(|parent_picker| {
            !is_numbered && parent_picker.link.learned.is_none() && parent_picker.link.key.tag.is_none()
        }) {
            let is_alone =
                |column: &ColumnId| self.freedom.links[*column].len() == 1 && plan.columns[*column].recipe.is_none();
            parent_picker.is_plain = parent_picker.link.key.columns.iter().all(is_alone);
        }
        self.slice = self.boundary(self.slice.start)..self.boundary(self.slice.end);
    }

    fn has_family_keys(&self, watched: &[usize]) -> bool {
        let (plan, Some(owner)) = (self.plan, self.parent_pickers.first()) else { return false };
        let (own, largest) = (&self.freedom.variables[owner.link.key.columns[0]], owner.families().largest());
        let is_within = |key: &usize| {
            plan.keys[*key]
                .plain_columns()
                .is_some_and(|columns| owner.link.key.columns.iter().all(|column| columns.contains(column)))
        };
        let is_free = |column: &ColumnId| {
            self.freedom.links[*column] == [0]
                && plan.columns[*column].recipe.is_none()
                && plan.problems.iter().all(|problem| !problem.columns.contains(column))
        };
        owner.link.nulls == 0.0
            && owner.link.key.tag.is_none()
            && owner.slots() == self.rows
            && largest <= LARGEST_FAMILY
            && u64::from(largest) * ROOM <= self.family_room
            && watched.iter().all(is_within)
            && own.iter().chain(&owner.link.key.columns).all(is_free)
    }

    /// The first position from this one on that can be settled without those before it.
    pub fn boundary(&self, position: u64) -> u64 {
        if self.is_owner_pinned { self.parent_pickers[0].families().boundary(position) } else { position }
    }

    /// Splits positions that start at a boundary into runs of about `size`.
    pub fn runs(&self, positions: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
        let run =
            move |start: u64| (start < positions.end).then(|| start..self.boundary(start + size).min(positions.end));
        std::iter::successors(run(positions.start), move |last| run(last.end))
    }

    /// Whether the row is this part's to write.
    pub fn is_own(&self, position: u64) -> bool {
        self.slice.contains(&self.turn(position))
    }
}

/// The columns that matter in a row that is not written: those that children, totals, keys and CHECKs read.
pub fn outline(plan: &TablePlan) -> Vec<bool> {
    let mut pending = plan.kept.clone();
    pending.extend(plan.keys.iter().flat_map(|key| key.columns()));
    pending.extend(plan.problems.iter().flat_map(|problem| &problem.columns));
    pending.extend(plan.links.iter().flat_map(|link| &link.reads));
    pending.extend(plan.feeds.iter().flat_map(|feed| &feed.columns));
    pending.extend(plan.summed.iter().flat_map(|(_, summary)| summary.expr.columns()));
    // A generator may fail, and then the row is drafted again.
    pending.extend(
        (0..plan.columns.len()).filter(|id| plan.columns[*id].recipe.is_some() || plan.columns[*id].step != Step::Draw),
    );
    let mut is_needed = vec![false; plan.columns.len()];
    while let Some(column) = pending.pop() {
        if !std::mem::replace(&mut is_needed[column], true) {
            pending.extend(&plan.columns[column].reads);
        }
    }
    is_needed
}
