//! The columns that describe a row's place in a tree.

use super::RowBuilder;
use crate::core::value::{RecordMut, Value};
use crate::generate::layout::{STEP_LENGTH, Shape, TreeNode};
use crate::items;
use crate::plan::Layout;
use crate::profile::TreePart;

impl RowBuilder<'_> {
    pub fn copy_pair(&self, row: &mut dyn RecordMut) -> Option<()> {
        let (Layout::Closure(plan), Shape::Closure(pairs)) = (&self.plan.layout, &self.context.layout.shape) else {
            return None;
        };
        let pair = pairs.get(self.slot()? as usize)?;
        let key = |place: usize| self.parents[plan.tree].get(plan.key, place);
        let cells = [(plan.ancestor, key(pair.ancestor)), (plan.descendant, key(pair.descendant))];
        let distance = plan.distance.map(|column| (column, Value::Int(pair.distance)));
        cells.into_iter().chain(distance).for_each(|(column, value)| row.set(column, value));
        Some(())
    }

    /// A row that the layout has no place for, such as a factory's, is a tree of its own, far from the others.
    fn describe_lone_root(&self, row: &mut dyn RecordMut) -> Option<()> {
        let plan = self.plan.hierarchy.as_ref()?;
        let number = self.context.addresses.rows.at(self.position).stream().between(36_i64.pow(3), 30 * 36_i64.pow(3));
        let left = if plan.column(TreePart::Tree).or(plan.column(TreePart::Root)).is_some() { 1 } else { 2 * number };
        let key = plan.key.map(|column| row.cell(column).into_owned()).unwrap_or_default();
        for (column, part) in plan.columns.iter().copied().filter(|(id, _)| !self.mutable().is_fixed[*id]) {
            let value = match part {
                TreePart::Left => Value::Int(left),
                TreePart::Right => Value::Int(left + 1),
                TreePart::Depth(first) => Value::Int(first),
                TreePart::Children => Value::Int(0),
                TreePart::Tree => Value::Int(number),
                TreePart::Root => key.clone(),
                TreePart::Path => Value::text(step(&TreeNode { number, ..TreeNode::default() })),
                TreePart::Ancestors if self.plan.table.columns[column].nullable => Value::Null,
                TreePart::Ancestors => Value::text(""),
                TreePart::KeyPath => Value::text(format!("/{key}/")),
                TreePart::Category => Value::text(items::category_at(&[number])),
            };
            self.plan.table.columns[column].ty.store(&value).into_iter().for_each(|value| row.set(column, value));
        }
        Some(())
    }

    pub fn describe_place(&self, row: &mut dyn RecordMut) -> Option<()> {
        if self.slot().is_none() {
            return self.describe_lone_root(row);
        }
        let (plan, trees, slot) = (self.plan.hierarchy.as_ref()?, &self.context.layout.hierarchy, self.slot()? as u32);
        let node = trees.nodes.get(slot as usize)?;
        let mut line: Vec<_> = std::iter::successors(Some(slot), |own| trees.nodes[*own as usize].parent).collect();
        line.reverse();
        let key = |slot: &u32| {
            let position = self.position - u64::from(line[line.len() - 1] - slot);
            Some(self.context.counters[plan.key?].as_ref()?.at(position))
        };
        let keys = |slots: &[u32]| {
            Some(slots.iter().map(|own| key(own).map(|key| key.to_string())).collect::<Option<Vec<_>>>()?.join("/"))
        };
        let above = plan.column(TreePart::Path).zip(trees.anchor.as_ref()).and_then(|(id, anchor)| anchor[id].as_str());
        let above = above.unwrap_or_default();
        for (column, part) in plan.columns.iter().copied().filter(|(id, _)| !self.mutable().is_fixed[*id]) {
            let value = match part {
                TreePart::Left => Value::Int(node.left),
                TreePart::Right => Value::Int(node.left + 2 * i64::from(node.descendants) - 1),
                TreePart::Depth(first) => {
                    Value::Int(first + i64::from(node.depth) + (above.len() / STEP_LENGTH) as i64)
                }
                TreePart::Children => Value::Int(node.children.into()),
                TreePart::Tree => Value::Int(trees.nodes[node.root as usize].number),
                TreePart::Root => key(&node.root)?,
                TreePart::Path => Value::text(
                    line.iter().fold(above.to_owned(), |path, own| path + &step(&trees.nodes[*own as usize])),
                ),
                TreePart::Category => Value::text(items::category_at(&Vec::from_iter(
                    line.iter().map(|own| trees.nodes[*own as usize].number),
                ))),
                TreePart::Ancestors if node.parent.is_none() && self.plan.table.columns[column].nullable => Value::Null,
                TreePart::Ancestors => Value::text(keys(&line[..line.len() - 1])?),
                TreePart::KeyPath => Value::text(format!("/{}/", keys(&line)?)),
            };
            self.plan.table.columns[column].ty.store(&value).into_iter().for_each(|value| row.set(column, value));
        }
        Some(())
    }
}

/// In base 36.
fn step(node: &TreeNode) -> String {
    let digit = |place: usize| char::from_digit((node.number / 36_i64.pow(place as u32) % 36) as u32, 36);
    (0..STEP_LENGTH).rev().filter_map(digit).collect::<String>().to_uppercase()
}
