//! Keeping each column's own distribution, though the columns that its tree reads are not quite the source's.
//!
//! A trial run shows how many rows reach each leaf. The leaves are then weighted by iterative proportional fitting, so
//! that small errors do not add up along a row.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::ParentColumns;
use super::chunk::Chunk;
use super::context::TableContext;
use super::feedback::Feedback;
use super::operations::Pipeline;
use crate::core::random::Address;
use crate::model::{Node, Tree};
use crate::plan::{Operation, Program, TablePlan};
use crate::schema::ColumnId;

const FEWEST_ROWS: u64 = 100;
/// The trial run has every row of a table up to this size, and so many from all over a larger one.
const MOST_ROWS: u64 = 30_000;
const RUN: u64 = 50;
const CLASSES: u64 = 20;
const ROUNDS: usize = 20;
const HEAVIEST: f64 = 4.0;

pub struct Calibration {
    pub tree: Tree,
    /// For each row of a small table, a quantile. Those of one leaf's rows are evenly spread.
    pub quantiles: Vec<f32>,
}

impl TableContext<'_> {
    pub fn calibrate(&mut self, parents: &[ParentColumns]) {
        let (plan, slots) = (self.plan, self.layout.slots);
        let tree = |column: ColumnId| {
            let model =
                plan.columns[column].learned.as_ref().filter(|own| own.rule.is_none() && own.presence.is_none())?;
            model.tree.as_ref().filter(|_| plan.timeline.as_ref().is_none_or(|own| own.column != column))
        };
        let last =
            plan.operations.iter().rposition(|own| matches!(own, Operation::Draw(column) if tree(*column).is_some()));
        let Some(last) = last.filter(|_| slots >= FEWEST_ROWS && is_lookalike(self.run.program, plan)) else { return };
        // Every part of an export must find the same weights.
        let part_rows = std::mem::replace(&mut self.part_rows, 0..slots);
        let runs = slots.min(MOST_ROWS).div_ceil(RUN);
        let run = |run: u64| -> Range<u64> {
            let start = if slots > MOST_ROWS { run * (slots / runs) } else { run * RUN };
            start..slots.min(start + RUN)
        };
        let pipeline = Pipeline { context: self, feedback: &Feedback::default(), parents };
        let mut chunks: Vec<_> = (0..runs).map(|own| pipeline.start(run(own), 0)).collect();
        for operation in &plan.operations[..=last] {
            if let Operation::Draw(column) = *operation
                && let Some(tree) = tree(column)
            {
                let address = self.addresses.columns[column].named("leaves");
                let leaves = |chunk: &Chunk| {
                    let leaf = |index: usize| {
                        let (builder, row) = (pipeline.row(chunk.first + index as u64), chunk.batch.row(index));
                        tree.place_of_leaf(|term| builder.read(term, &row), &mut address.at(builder.position).stream())
                    };
                    (0..chunk.states.len()).map(leaf).collect::<Vec<_>>()
                };
                let leaves: Vec<_> = chunks.par_iter().flat_map_iter(leaves).collect();
                let quantiles = if slots > MOST_ROWS { Vec::new() } else { spread_within(&leaves, address) };
                _ = self.calibrations[column].set(Calibration { tree: raked(tree, &leaves), quantiles });
            }
            chunks.par_iter_mut().for_each(|chunk| pipeline.run(operation, chunk));
        }
        self.part_rows = part_rows;
    }
}

/// Elsewhere the rows are meant to differ from the source's, and a tree should follow what they are.
fn is_lookalike(program: &Program, plan: &TablePlan) -> bool {
    let is_learned =
        |plan: &TablePlan| plan.profile.columns.values().all(|own| own.recipe.is_none() && own.nulls.is_none());
    let mut read = plan.reached.iter().chain([&plan.id]).map(|id| &program.tables[*id]);
    program.advance.is_none() && plan.requests.is_empty() && plan.profile.per.is_empty() && read.all(is_learned)
}

/// A quantile for each row, such that the rows of one group have one each in its equal strata.
pub fn spread_within(groups: &[usize], address: Address) -> Vec<f32> {
    let mut counts: BTreeMap<usize, (u64, u64)> = BTreeMap::new();
    groups.iter().for_each(|group| counts.entry(*group).or_default().1 += 1);
    let quantile = |group: &usize| {
        let (seen, all) = counts.entry(*group).or_default();
        *seen += 1;
        (address.at(*group as u64).stratum(*seen - 1, *all) as f32).min(1.0 - f32::EPSILON)
    };
    groups.iter().map(quantile).collect()
}

/// With its outcomes weighted so that rows at `leaves` have them as often as the source's do.
fn raked(tree: &Tree, leaves: &[usize]) -> Tree {
    let odds = || {
        tree.0
            .iter()
            .enumerate()
            .filter_map(|(place, node)| if let Node::Leaf(odds) = node { Some((place, odds)) } else { None })
    };
    let mut totals: BTreeMap<u32, u64> = BTreeMap::new();
    odds()
        .flat_map(|(_, odds)| odds.counts())
        .for_each(|(outcome, count)| *totals.entry(outcome).or_default() += u64::from(count));
    let (all, mut wanted, mut classes) = (totals.values().sum::<u64>().max(1), Vec::<u64>::new(), BTreeMap::new());
    for (outcome, count) in totals {
        if wanted.last().is_none_or(|filled| filled.max(&count) * CLASSES >= all) {
            wanted.push(0);
        }
        let class = wanted.len() - 1;
        wanted[class] += count;
        classes.insert(outcome, class);
    }
    let mut reached = vec![0.0; tree.0.len()];
    leaves.iter().for_each(|leaf| reached[*leaf] += 1.0 / leaves.len() as f64);
    let mut weights = vec![1.0; wanted.len()];
    for _ in 0..ROUNDS {
        let mut expected = vec![0.0; wanted.len()];
        for (place, odds) in odds() {
            let weighted = || {
                odds.counts().map(|(outcome, count)| (classes[&outcome], f64::from(count) * weights[classes[&outcome]]))
            };
            let whole: f64 = weighted().map(|(_, weight)| weight).sum();
            weighted().for_each(|(class, weight)| expected[class] += reached[place] * weight / whole);
        }
        for ((weight, expected), wanted) in weights.iter_mut().zip(expected).zip(&wanted) {
            *weight = (*weight * *wanted as f64 / all as f64 / expected).clamp(1.0 / HEAVIEST, HEAVIEST);
        }
    }
    let node = |node: &Node| match node {
        Node::Leaf(odds) => Node::Leaf(odds.weighted(|outcome| weights[classes[&outcome]])),
        question => question.clone(),
    };
    Tree(tree.0.iter().map(node).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Histogram, Test};

    #[test]
    fn the_outcomes_keep_their_shares_when_the_rows_crowd_one_leaf() {
        let leaf = |zeros: usize| Node::Leaf((0..100).map(|row| u32::from(row >= zeros)).collect::<Histogram>());
        let tree =
            Tree(vec![Node::Ask { term: 0, test: Test::Present, passing: 50, otherwise: 2 }, leaf(70), leaf(30)]);
        let raked = raked(&tree, &[1, 1, 1, 2]);
        let zeros = |place: usize| {
            if let Node::Leaf(odds) = &raked.0[place] { odds.share(|outcome| outcome == 0) } else { 0.0 }
        };
        assert!((0.75 * zeros(1) + 0.25 * zeros(2) - 0.5).abs() < 0.01);
        assert!(zeros(1) > zeros(2) + 0.3);
    }
}
