//! A table that refers to itself, made one level at a time so that its trees keep their depth and branching.

use super::RowBuilder;
use crate::generate::{ParentColumns, Pass};
use crate::model::{Generation, Histogram};

/// A row's parent in its own table is among the first so many, which bounds the work of indexing them.
const MOST_OWN_PARENTS: usize = 1 << 16;

#[derive(Default)]
pub struct Generations<'a> {
    /// For each level that is still to come, the position at which it ends and its family sizes; the last one first.
    coming: Vec<(u64, &'a Histogram)>,
    /// The level that is being made: where it ends, its family sizes, and the place of its first row among those kept.
    current: Option<(u64, &'a Histogram, usize)>,
    /// The most children of one row.
    most: u64,
}

impl<'a> Generations<'a> {
    pub fn new(learned: &'a [Generation], rows: u64, most: u64) -> Self {
        let (all, mut so_far) = (learned.iter().map(|generation| generation.rows).sum::<u64>(), 0);
        let end = |generation: &'a Generation| {
            so_far += generation.rows;
            (((so_far * rows) as f64 / all as f64).round().max(1.0) as u64, &generation.sizes)
        };
        let mut coming: Vec<_> = learned.iter().map(end).collect();
        coming.dedup_by_key(|(end, _)| *end);
        coming.reverse();
        Self { coming, current: None, most }
    }

    /// Where the level that is being made ends.
    pub fn end(&self) -> Option<u64> {
        self.current.map(|(end, ..)| end)
    }
}

impl RowBuilder<'_> {
    /// Lets the rows from `position` on refer to the table's old rows and its first `accepted` new ones.
    pub fn show_own_rows(&mut self, position: u64, accepted: u64, kept: &[ParentColumns]) {
        let (own, clock) = (&kept[self.id], self.moments.clock);
        let visible = if let Pass::Rows { first } = self.pass { first + accepted as usize } else { own.len() };
        if self.generations.end().is_none_or(|end| position >= end) {
            let next = self.generations.coming.pop().map(|(end, sizes)| (end, sizes, visible));
            if let (Some((_, sizes, first)), Some((end, ..))) =
                (std::mem::replace(&mut self.generations.current, next), next)
            {
                self.parent_pickers[0].admit(self.plan, own, first..visible, None, clock);
                self.parent_pickers[0].lay_out_generation(sizes, position..end, self.generations.most);
            }
        }
        let layered = usize::from(self.generations.current.is_some());
        for parent_picker in self.parent_pickers[layered..].iter_mut().filter(|parent_picker| {
            parent_picker.link.key.parent == self.id && parent_picker.count() < MOST_OWN_PARENTS
        }) {
            parent_picker.admit(self.plan, own, 0..visible.min(MOST_OWN_PARENTS), None, clock);
        }
    }

    /// The most rows from `position` on that can be drafted together, since a row's parent is in an earlier batch.
    pub fn independent_rows(&self, position: u64, accepted: u64) -> u64 {
        if self.wishes_own_parents(position) || self.wishes_own_parents(position + 1) {
            return 1;
        }
        let layered = usize::from(self.generations.current.is_some() || self.forest.is_some());
        // Without levels to go by, batches double from a single root.
        let doubling = self.parent_pickers[layered..]
            .iter()
            .any(|parent_picker| parent_picker.link.key.parent == self.id)
            .then_some(accepted.max(1));
        doubling
            .into_iter()
            .chain(self.forest.as_ref().map(|forest| forest.rest_of_level(position)))
            .chain(self.generations.end().map(|end| end - position))
            .min()
            .unwrap_or(u64::MAX)
    }
}
