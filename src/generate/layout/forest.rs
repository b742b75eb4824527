//! A table of trees with a stated size and height. It is made level by level, so that a row's parent is always there.

use rayon::prelude::*;

use crate::choice::Trees;
use crate::core::random::Address;
use crate::profile::TreeShape;

pub struct Forest {
    /// For each slot, its parent's; a root is its own.
    parents: Vec<u32>,
    level_ends: Vec<u64>,
}

impl Forest {
    /// The rows that are left over make one smaller tree.
    pub fn new(shape: &TreeShape, rows: u64, address: Address) -> Option<Self> {
        let (whole, rest) = (rows / u64::from(shape.size), (rows % u64::from(shape.size)) as u32);
        let grow = |size: u32, numbers: std::ops::Range<u64>| {
            let trees = (!numbers.is_empty() && size > 0).then(|| Trees::new(size, shape.height.min(size))).flatten();
            let grow =
                |trees: Trees| numbers.into_par_iter().map(|at| trees.grow(&mut address.at(at).stream())).collect();
            trees.map_or(Vec::new(), grow)
        };
        let (mut parents, mut levels) = (Vec::new(), Vec::new());
        for tree in [grow(shape.size, 0..whole), grow(rest, whole..whole + 1)].concat() {
            let root = parents.len();
            for (node, parent) in tree.into_iter().enumerate() {
                parents.push(root + parent as usize);
                levels.push(if node == 0 { 0 } else { levels[root + parent as usize] + 1 });
            }
        }
        let mut order: Vec<_> = (0..parents.len()).collect();
        order.sort_by_key(|node| levels[*node]);
        let mut slots = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(node, slot)| slots[*node] = slot);
        let ends_level = |end: &usize| order.get(*end).is_none_or(|next| levels[*next] != levels[order[end - 1]]);
        let level_ends = (1..=order.len()).filter(ends_level).map(|end| end as u64).collect();
        (!order.is_empty())
            .then(|| Self { parents: order.iter().map(|node| slots[parents[*node]]).collect(), level_ends })
    }

    /// None for a root.
    pub fn parent(&self, slot: u64) -> Option<usize> {
        self.parents.get(slot as usize).map(|parent| *parent as usize).filter(|parent| *parent as u64 != slot)
    }

    pub fn level_end(&self, slot: u64) -> u64 {
        self.level_ends.iter().copied().find(|end| *end > slot).unwrap_or(slot + 1)
    }
}
