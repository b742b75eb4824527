//! Dealing a link's slots to rows in the order of time, so that each row gets a parent that is there.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rayon::prelude::*;

use crate::core::random::Stream;
use crate::model::Span;

const REPEAT_TRIES: usize = 20;

/// One of a parent's places for a child.
#[derive(Clone, Copy)]
pub struct Opening {
    pub slot: u32,
    /// When the parent is there.
    pub window: Span,
    /// When it would like the child.
    pub wish: f64,
    /// The kind of parent.
    pub class: u32,
}

/// The row at `times[n]` wants the class of `openings[n]`. Returns each row's slot.
///
/// A row takes the opening that is due first. If none is open it shares another row's, and so a parent may get more
/// children than planned, and another fewer.
pub fn sweep(times: &[f64], openings: &[Opening], stream: &mut Stream) -> Vec<u32> {
    let by = |key: &dyn Fn(usize) -> f64| {
        let mut order: Vec<_> = (0..openings.len()).map(|own| (key(own), own)).collect();
        order.par_sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)));
        Vec::from_iter(order.into_iter().map(|(_, own)| own))
    };
    let (coming, mut arrived) = (by(&|own| openings[own].window.0), 0);
    let mut open: BTreeMap<u32, BinaryHeap<Reverse<(i64, usize)>>> = BTreeMap::new();
    let mut slots = vec![0; openings.len()];
    for row in by(&|row| times[row]) {
        while let Some(next) = coming.get(arrived).filter(|next| openings[**next].window.0 <= times[row]) {
            open.entry(openings[*next].class).or_default().push(Reverse((openings[*next].wish as i64, *next)));
            arrived += 1;
        }
        let is_there = |own: &usize| times[row] <= openings[*own].window.1;
        let take = |heap: &mut BinaryHeap<Reverse<(i64, usize)>>| {
            std::iter::from_fn(|| heap.pop()).map(|own| own.0.1).find(is_there)
        };
        let found = open.get_mut(&openings[row].class).and_then(take).or_else(|| open.values_mut().find_map(take));
        let shared = || (0..REPEAT_TRIES.min(arrived * 4)).map(|_| coming[stream.below(arrived)]).find(is_there);
        slots[row] = openings[found.or_else(shared).or(coming.get(arrived).copied()).unwrap_or(row)].slot;
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::random::Address;

    #[test]
    fn a_row_gets_a_parent_that_is_there_and_every_opening_is_used_if_it_can_be() {
        let windows = [(50.0, 99.0), (0.0, 99.0), (0.0, 15.0), (20.0, 40.0)];
        let opening = |(window, slot): (Span, u32)| Opening { slot, window, wish: window.1, class: 0 };
        let openings: Vec<_> = windows.into_iter().zip(0..).map(opening).collect();
        let stream = &mut Address::root(1).stream();
        assert_eq!(sweep(&[10.0, 30.0, 45.0, 60.0], &openings, stream), [2, 3, 1, 0]);
        assert_eq!(sweep(&[16.0, 17.0, 30.0, 60.0], &openings, stream), [1, 1, 3, 0]);
    }
}
