//! Trees over a table's slots, with what a nested set or a path says of each. A row's parent is an earlier slot.

use std::collections::HashMap;

use super::TableLayout;
use crate::core::value::Row;
use crate::generate::Existing;
use crate::plan::HierarchyPlan;
use crate::profile::TreePart;

const ROOT_SHARE: f64 = 0.15;
const LEVELS: u8 = 4;
/// Of a fixed-width path.
pub const STEP_LENGTH: usize = 4;

#[derive(Default)]
pub struct Hierarchy {
    /// One for each slot.
    pub nodes: Vec<TreeNode>,
    /// The old row that the new trees hang under, where only paths tell the parents.
    pub anchor: Option<Row>,
    /// The rows without a new parent.
    pub tops: u32,
}

#[derive(Clone, Copy, Default)]
pub struct TreeNode {
    pub parent: Option<u32>,
    pub root: u32,
    /// From 0.
    pub depth: u8,
    /// Its number among its siblings, from 1. A root's is that of its tree.
    pub number: i64,
    pub children: u32,
    pub left: i64,
    /// With itself.
    pub descendants: u32,
}

impl TableLayout<'_> {
    /// Must come after the slots are in their final order.
    pub fn lay_out_hierarchy(&mut self, plan: &HierarchyPlan, existing: &Existing) {
        let stream = &mut self.address.named("hierarchy").stream();
        let (mut nodes, mut open) = (Vec::<TreeNode>::new(), HashMap::<_, Vec<u32>>::new());
        let anchor = anchor(plan, &existing.tree_rows).cloned();
        let mut last_top = last_top(plan, &existing.tree_rows, anchor.as_ref());
        let first_top = last_top;
        for slot in 0..self.slots as u32 {
            let group = open
                .entry(plan.under.and_then(|link| self.planned(link, slot.into())).map(|(own, _)| own))
                .or_default();
            // The shallower of two, since real trees are wide near their roots.
            let is_root = group.is_empty() || stream.chance(ROOT_SHARE);
            let pair = (!is_root).then(|| [*stream.pick(group), *stream.pick(group)]);
            let parent = pair.and_then(|pair| pair.into_iter().min_by_key(|own| nodes[*own as usize].depth));
            let node = match parent.map(|parent| &mut nodes[parent as usize]) {
                Some(above) => {
                    above.children += 1;
                    TreeNode {
                        parent,
                        root: above.root,
                        depth: above.depth + 1,
                        number: above.children.into(),
                        ..TreeNode::default()
                    }
                }
                None => {
                    last_top += 1;
                    TreeNode { root: slot, number: last_top, ..TreeNode::default() }
                }
            };
            group.extend((node.depth + 1 < LEVELS).then_some(slot));
            nodes.push(node);
        }
        let is_per_tree = plan.column(TreePart::Tree).or(plan.column(TreePart::Root)).is_some();
        let last_right = plan
            .column(TreePart::Right)
            .and_then(|id| existing.tree_rows.iter().filter_map(|row| row[id].to_int()).max());
        number_bounds(&mut nodes, Some(last_right.unwrap_or(0)).filter(|_| !is_per_tree));
        if plan.link.is_some() {
            self.thread_parents = nodes.iter().zip(0..).map(|(node, slot)| node.parent.unwrap_or(slot)).collect();
        }
        self.hierarchy = Hierarchy { nodes, anchor, tops: (last_top - first_top) as u32 };
    }
}

/// All trees share one range of bounds, which goes on after `last`, or else each has its own from 1.
fn number_bounds(nodes: &mut [TreeNode], mut last: Option<i64>) {
    for slot in (0..nodes.len()).rev() {
        nodes[slot].descendants += 1;
        if let Some(parent) = nodes[slot].parent {
            nodes[parent as usize].descendants += nodes[slot].descendants;
        }
    }
    // For each row, the bound that its last child so far ends with.
    let mut used = vec![0; nodes.len()];
    for slot in 0..nodes.len() {
        let (mut alone, width) = (0, 2 * i64::from(nodes[slot].descendants));
        let before =
            nodes[slot].parent.map(|parent| &mut used[parent as usize]).or(last.as_mut()).unwrap_or(&mut alone);
        nodes[slot].left = *before + 1;
        *before += width;
        used[slot] = nodes[slot].left;
    }
}

fn paths<'r>(plan: &HierarchyPlan, rows: &'r [Row]) -> impl Iterator<Item = (&'r str, &'r Row)> + Clone + use<'r> {
    let column = plan.column(TreePart::Path);
    rows.iter().filter_map(move |row| Some((row[column?].as_str()?, row)))
}

/// The end of the one line of rows that starts the tree, such as a hidden root and the home page under it.
fn anchor<'r>(plan: &HierarchyPlan, rows: &'r [Row]) -> Option<&'r Row> {
    let alone_at = |level: usize| {
        let mut found = paths(plan, rows).filter(|(path, _)| path.len() == level * STEP_LENGTH);
        found.next().filter(|_| found.next().is_none() && plan.link.is_none()).map(|(_, row)| row)
    };
    (1..usize::from(LEVELS)).map_while(alone_at).last()
}

/// The highest number that a row has where the new trees' roots go.
fn last_top(plan: &HierarchyPlan, rows: &[Row], anchor: Option<&Row>) -> i64 {
    let start = plan.column(TreePart::Path).zip(anchor).and_then(|(id, row)| row[id].as_str()).unwrap_or_default();
    let step = |(path, _): (&str, _)| i64::from_str_radix(path.strip_prefix(start)?.get(..STEP_LENGTH)?, 36).ok();
    let numbers =
        plan.column(TreePart::Tree).into_iter().flat_map(|id| rows.iter().filter_map(move |row| row[id].to_int()));
    paths(plan, rows).filter_map(step).chain(numbers).max().unwrap_or(0)
}
