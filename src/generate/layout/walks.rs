//! Giving each family a length that a walk through the table's states can have.

use rayon::prelude::*;

use super::TableLayout;
use crate::core::random::Address;
use crate::generate::{Existing, ParentColumns};
use crate::model::Walks;
use crate::plan::History;

/// Each state is given by its place in the chain.
#[derive(Default)]
pub struct WalkStates {
    /// For each slot.
    pub states: Vec<u16>,
    /// For each family that goes on from old rows, the last state of those.
    resumed: Vec<Option<u16>>,
}

impl WalkStates {
    pub fn resumed(&self, family: usize) -> Option<u16> {
        *self.resumed.get(family)?
    }
}

impl<'a> TableLayout<'a> {
    pub(super) fn lay_out_walks(
        &mut self,
        history: &'a History,
        existing: &Existing,
        parents: &[ParentColumns],
    ) -> WalkStates {
        let (walks, requested) = (Walks::of(&history.chain), &self.plan.requests.walks);
        let (picker, owner) = (&mut self.pickers[0], &self.program.tables[self.plan.links[0].key.parent]);
        if self.pass.is_ahead(owner.id) {
            return WalkStates::default();
        }
        if history.line.is_some() || !requested.is_empty() {
            picker.narrow(1, |parent| parent >= parents[owner.id].old_rows(owner));
        }
        let (count, address) = (picker.count(), picker.address.named("walks"));
        let mut sizes: Vec<usize> = if !requested.is_empty() {
            requested.iter().map(Vec::len).chain(std::iter::repeat(0)).take(count).collect()
        } else if history.line.is_some() {
            let census = walks.census(count as u64).into_iter().enumerate();
            let lengths: Vec<_> = census.flat_map(|(length, walks)| vec![length; walks as usize]).collect();
            (0..count as u64).map(|parent| lengths[address.shuffle(parent, count as u64) as usize]).collect()
        } else {
            (0..count).map(|parent| picker.families().size(parent) as usize).collect()
        };
        let last_state = |family: usize| {
            let last = existing.last_child(&picker.link.key, &parents[owner.id], picker.nth(family))?;
            history.chain.states.iter().position(|state| state.is_same(&last[history.column])).map(|state| state as u16)
        };
        let resumed: Vec<_> = (0..count).take_while(|_| self.program.advance.is_some()).map(last_state).collect();
        for (size, state) in sizes.iter_mut().zip(&resumed).filter(|(size, _)| **size > 0) {
            let nearest = (1..=*size).rev().chain(*size + 1..=walks.longest());
            *size =
                nearest.into_iter().find(|length| walks.is_possible_from(state.map(usize::from), *length)).unwrap_or(0);
        }
        if requested.is_empty() && resumed.is_empty() {
            adjust(&walks, &mut sizes, self.slots as i64, address.at(1));
        }
        picker.lay_out_sizes(&sizes);
        if picker.slots() < self.slots && resumed.is_empty() {
            self.limit = Some(format!("the walks under {} come to no more", owner.table.name));
        }
        self.slots = if resumed.is_empty() { self.slots.min(picker.slots()) } else { picker.slots() };
        let (mut all, address) = (WalkStates { states: Vec::new(), resumed }, picker.address.named("walk"));
        let walk = |family: usize| {
            let (from, stream) = (all.resumed(family).map(usize::from), &mut address.at(family as u64).stream());
            let walk = requested.get(family).cloned().unwrap_or_else(|| walks.walk(from, sizes[family], stream));
            walk.into_iter().map(|state| state as u16)
        };
        all.states = (0..count).into_par_iter().flat_map_iter(walk).collect();
        all
    }
}

/// Moves lengths to possible ones, and then by the smallest steps until they come to `rows`, or as near below as they can.
fn adjust(walks: &Walks, sizes: &mut [usize], rows: i64, address: Address) {
    let possible: Vec<_> = (1..=walks.longest()).filter(|length| walks.is_possible(*length)).collect();
    let longer = |size: usize| possible.get(possible.partition_point(|length| *length <= size)).copied();
    let shorter = |size: usize| possible[..possible.partition_point(|length| *length < size)].last().copied();
    sizes
        .iter_mut()
        .filter(|size| **size > 0 && !walks.is_possible(**size))
        .for_each(|size| *size = shorter(*size).or(longer(*size)).unwrap_or(0));
    let mut missing = rows - sizes.iter().sum::<usize>() as i64;
    // A parent loses its walk, or gets one that it was not to have, only when nothing else will do.
    for may_change_parents in [false, true, false] {
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) && missing != 0 {
            for turn in 0..sizes.len() as u64 {
                let size = &mut sizes[address.shuffle(turn, sizes.len() as u64) as usize];
                let next = match missing {
                    0 => break,
                    1.. => longer(*size)
                        .filter(|length| (length - *size) as i64 <= missing && (*size > 0 || may_change_parents)),
                    _ => shorter(*size).or((may_change_parents && *size > 0).then_some(0)),
                };
                if let Some(next) = next {
                    (missing, *size, has_moved) = (missing + *size as i64 - next as i64, next, true);
                }
            }
        }
    }
}
