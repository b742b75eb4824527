//! The rows of a closure table.

use std::collections::HashMap;

use crate::core::random::{Address, fingerprint};
use crate::generate::ParentColumns;
use crate::plan::ClosurePlan;

const ROOT_SHARE: f64 = 0.15;
/// A longer line of ancestors is a loop.
const MOST_ANCESTORS: usize = 1000;

/// Two places among a tree's rows.
#[derive(Clone, Copy)]
pub struct Pair {
    pub ancestor: usize,
    pub descendant: usize,
    pub distance: i64,
}

/// For the tree's rows from `first_new` on.
pub fn pairs(plan: &ClosurePlan, tree: &ParentColumns, first_new: usize, address: Address) -> Vec<Pair> {
    let hash = |column, place| fingerprint([tree.get(column, place)]);
    let places: HashMap<_, _> = (0..tree.len()).map(|place| (hash(plan.key, place), place)).collect();
    let parent = |place: &usize| match plan.parent_key {
        Some(column) => places.get(&hash(column, *place)).copied().filter(|own| own != place),
        None => {
            let stream = &mut address.at(*place as u64).stream();
            (*place > first_new && !stream.chance(ROOT_SHARE)).then(|| first_new + stream.below(place - first_new))
        }
    };
    let line = |descendant: usize| {
        let ancestors = std::iter::successors(Some(descendant), parent).take(MOST_ANCESTORS);
        ancestors.zip(0..).map(move |(ancestor, distance)| Pair { ancestor, descendant, distance })
    };
    (first_new..tree.len()).flat_map(line).collect()
}
