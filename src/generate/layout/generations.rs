//! A table that refers to itself, made one level at a time so that a row's parent is in an earlier batch.

use super::{Shape, TableLayout};
use crate::generate::{ParentColumns, Pass};
use crate::model::{Generation, Histogram};
use crate::plan::Link;

/// A row's parent in its own table is among the first so many, which bounds the work of indexing them.
const MOST_OWN_PARENTS: usize = 1 << 16;

/// The source's levels, so that its trees keep their depth and branching.
pub struct Generations<'a> {
    /// For each level that is still to come, the slot at which it ends and its family sizes; the last one first.
    coming: Vec<(u64, &'a Histogram)>,
    /// The level that is being made: where it ends, its family sizes, and the place of its first row.
    current: Option<(u64, &'a Histogram, usize)>,
}

impl<'a> Generations<'a> {
    pub fn new(link: &'a Link, slots: u64) -> Self {
        let learned = || link.learned.iter().flat_map(|learned| &learned.generations);
        let (all, mut so_far) = (learned().map(|generation| generation.rows).sum::<u64>(), 0);
        let end = |generation: &'a Generation| {
            so_far += generation.rows;
            (((so_far * slots) as f64 / all as f64).round().max(1.0) as u64, &generation.sizes)
        };
        let mut coming: Vec<_> = learned().map(end).collect();
        coming.dedup_by_key(|(end, _)| *end);
        coming.reverse();
        Self { coming, current: None }
    }
}

impl TableLayout<'_> {
    /// Where the level that holds `slot` ends, if the first link has levels.
    pub fn level_end(&self, slot: u64) -> Option<u64> {
        match &self.shape {
            Shape::Generations(generations) => generations.current.map(|(end, ..)| end),
            Shape::Trees(forest) => Some(forest.level_end(slot)),
            Shape::Families | Shape::Walks(_) | Shape::Closure(_) => None,
        }
    }

    /// Lets the rows from `slot` on refer to the table's old rows and its first `accepted` new ones.
    pub fn show_own_rows(&mut self, slot: u64, accepted: u64, parents: &[ParentColumns]) {
        let (plan, own, clock) = (self.plan, &parents[self.plan.id], self.program.moments.clock);
        let visible = if let Pass::Rows { first } = self.pass { first + accepted as usize } else { own.len() };
        let mut first_free = 0;
        for index in (0..plan.links.len()).filter(|index| plan.links[*index].key.parent == plan.id) {
            self.scope(index, visible, parents);
        }
        if let Shape::Generations(Generations { coming, current }) = &mut self.shape {
            if current.is_none_or(|(end, ..)| slot >= end) {
                let next = coming.pop().map(|(end, sizes)| (end, sizes, visible));
                if let Some(((_, sizes, first), (end, ..))) = std::mem::replace(current, next).zip(next) {
                    self.pickers[0].admit(plan, own, first..visible, None, clock);
                    self.pickers[0].lay_out_generation(sizes, slot..end, self.family_room);
                }
            }
            first_free = current.is_some().into();
        }
        for picker in &mut self.pickers[first_free..] {
            if picker.link.key.parent == plan.id && picker.count() < MOST_OWN_PARENTS {
                picker.admit(plan, own, 0..visible.min(MOST_OWN_PARENTS), None, clock);
            }
        }
    }

    /// The most rows from `slot` on that can be in one batch.
    pub fn rows_together(&self, slot: u64, accepted: u64) -> u64 {
        let (plan, level_end) = (self.plan, self.level_end(slot));
        let mut requested = plan.requests.slots.range(slot..=slot + 1).flat_map(|(_, request)| request.parents.keys());
        if requested.any(|key| self.program.schema.key(*key).parent == plan.id) {
            return 1;
        }
        if let Some(rows) = self.rows_between_replies(slot) {
            return rows;
        }
        // Without levels to go by, batches double from a single root.
        let doubles = plan.links[level_end.is_some().into()..].iter().any(|link| link.key.parent == plan.id);
        level_end.map_or(u64::MAX, |end| end - slot).min(if doubles { accepted.max(1) } else { u64::MAX })
    }
}
