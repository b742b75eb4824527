//! Growing a tree. It has a question only if chance cannot explain the difference between the answers.

use super::evidence::Evidence;
use super::series::{Input, MOST_CLASSES};
use crate::privacy::{PrivacyFilter, Public};

use crate::model::{Classes, Node, TermId, Test, Tree};

/// The outcome of a row that is not learned from.
pub const LEFT_OUT: u32 = u32::MAX;
const SMALLEST_LEAF: usize = 10;
/// A smaller expected count would let one row sway a statistic.
const LEAST_EXPECTED: f32 = 5.0;
/// The strength that a split below the root needs.
const LATER_SPLITS: f32 = 0.6;
const DEEPEST: usize = 12;
const MOST_ROWS: usize = 30_000;
const SCREENED_ROWS: usize = 600;
/// In a table of more columns, each column's inputs are screened first.
pub const WIDE: usize = 64;
/// Each node sorts its rows' outcomes into this many kinds, of which half are for the ordered ones if there are any.
const KINDS: usize = 16;

type Tally = [f32; KINDS];

/// What a tree predicts.
pub struct Target<'a> {
    /// One for each of the sample's first rows.
    pub outcomes: &'a [u32],
    /// Outcomes from this one up are in order; those below are only labels.
    pub first_ordered: u32,
}

struct Grower<'a> {
    target: &'a Target<'a>,
    /// Each with what its evidence is divided by.
    inputs: Vec<(TermId, &'a Input, f32)>,
    filter: PrivacyFilter<'a>,
    nodes: Vec<Node>,
    /// How many columns the inputs were picked from, in a wide table.
    screened: usize,
}

struct Split {
    /// Above 1 when it is beyond chance.
    strength: f32,
    input: usize,
    /// The classes on one side, as bits.
    side: u128,
}

/// None if the outcome depends on none of `terms`.
pub fn tree(evidence: &Evidence, target: &Target, terms: impl Iterator<Item = TermId>) -> Option<Tree> {
    let mut grower = Grower::new(evidence, target, terms);
    grower.grow(grower.rows(), 0);
    (grower.nodes.len() > 1).then_some(Tree(grower.nodes))
}

/// The `count` terms that the outcome seems to depend on most, going by a few rows.
pub fn screen(evidence: &Evidence, target: &Target, terms: &[TermId], count: usize) -> Vec<TermId> {
    let few = Target { outcomes: &target.outcomes[..target.outcomes.len().min(SCREENED_ROWS)], ..*target };
    let grower = Grower::new(evidence, &few, terms.iter().copied());
    grower.splits(&grower.rows(), 0.0).iter().take(count).map(|split| grower.inputs[split.input].0).collect()
}

/// How strongly the outcome depends on the best of `terms`; above 1 when it is beyond chance.
pub fn strength(evidence: &Evidence, target: &Target, terms: impl Iterator<Item = TermId>) -> f32 {
    let grower = Grower::new(evidence, target, terms);
    grower.splits(&grower.rows(), 1.0).first().map_or(0.0, |split| split.strength)
}

impl<'a> Grower<'a> {
    fn new(evidence: &'a Evidence, target: &'a Target, terms: impl Iterator<Item = TermId>) -> Self {
        // Rows that share an ancestor are alike in many ways, so each says less about the ancestor's columns.
        let discounts: Vec<_> = evidence
            .relatives
            .iter()
            .map(|relative| if evidence.schema.is_vocabulary(relative.table) { 1.0 } else { relative.crowding.sqrt() })
            .collect();
        let inputs = terms.filter_map(|term| {
            Some((term, evidence.series[term].input.as_ref()?, discounts[evidence.series[term].relative]))
        });
        let inputs = inputs.filter(|(_, input, _)| input.codes.len() >= target.outcomes.len()).collect();
        Self {
            target,
            inputs,
            filter: evidence.parties.people(),
            nodes: Vec::new(),
            screened: Some(evidence.table.columns.len()).filter(|own| *own > WIDE).unwrap_or(0),
        }
    }

    /// Sorted by outcome, and so is every part of them.
    fn rows(&self) -> Vec<u32> {
        let outcomes = self.target.outcomes;
        let mut rows: Vec<_> =
            (0..outcomes.len() as u32).filter(|row| outcomes[*row as usize] != LEFT_OUT).take(MOST_ROWS).collect();
        rows.sort_by_key(|row| outcomes[*row as usize]);
        rows
    }

    fn grow(&mut self, rows: Vec<u32>, depth: usize) {
        let divide = |split: Split| {
            let (term, input, _) = self.inputs[split.input];
            let (test, side) = question(&input.classes, split.side);
            let sides: (Vec<_>, Vec<_>) = rows.iter().partition(|row| side >> input.codes[**row as usize] & 1 == 1);
            [&sides.0, &sides.1]
                .iter()
                .all(|rows| self.filter.allows(rows.iter().copied()))
                .then_some((term, test, sides))
        };
        // Below the root a dependence is already proved, and a split that chance made costs less than a missed one.
        let bar = if self.nodes.is_empty() { 1.0 } else { LATER_SPLITS };
        let splits = if depth < DEEPEST { self.splits(&rows, bar) } else { Vec::new() };
        let Some((term, test, (yes, no))) = splits.into_iter().find_map(divide) else {
            return self.nodes.push(Node::Leaf(rows.iter().map(|row| self.target.outcomes[*row as usize]).collect()));
        };
        let place = self.nodes.len();
        self.nodes.push(Node::Ask { term, test, passing: (100 * yes.len() / rows.len()) as u8, otherwise: 0 });
        self.grow(yes, depth + 1);
        let next = self.nodes.len();
        if let Node::Ask { otherwise, .. } = &mut self.nodes[place] {
            *otherwise = next;
        }
        self.grow(no, depth + 1);
    }

    /// The best split of each input that has one stronger than `bar`, the strongest first.
    fn splits(&self, rows: &[u32], bar: f32) -> Vec<Split> {
        let (kinds, labels) = self.kinds(rows);
        if rows.len() < 2 * SMALLEST_LEAF || kinds.iter().all(|kind| *kind == kinds[0]) {
            return Vec::new();
        }
        let mut whole = Tally::default();
        kinds.iter().for_each(|kind| whole[*kind as usize] += 1.0);

        let judge = Judge { whole, labels, luck: (self.inputs.len().max(self.screened) as f32).ln() };
        let mut tallies = [Tally::default(); MOST_CLASSES];
        let best_of = |(place, (_, input, discount)): (usize, &(TermId, &Input, f32))| {
            let mut seen = 0_u128;
            for (row, kind) in rows.iter().zip(&kinds) {
                let class = input.codes[*row as usize];
                tallies[class as usize][*kind as usize] += 1.0;
                seen |= 1 << class;
            }
            let classes = (0..MOST_CLASSES).filter(|class| seen >> class & 1 == 1);
            let classes = classes.map(|class| (class, std::mem::take(&mut tallies[class]))).collect();
            let (strength, side) = judge.best_side(classes, matches!(input.classes, Classes::Cuts(_)));
            (strength > *discount * bar).then_some(Split { strength: strength / discount, input: place, side })
        };
        let mut splits: Vec<_> = self.inputs.iter().enumerate().filter_map(best_of).collect();
        splits.sort_by(|left, right| right.strength.total_cmp(&left.strength));
        splits
    }

    /// Each row's kind, and how many kinds are labels: the commonest labels, then equal shares of the ordered outcomes.
    fn kinds(&self, rows: &[u32]) -> (Vec<u8>, usize) {
        let outcome = |row: &u32| self.target.outcomes[*row as usize];
        let (labelled, ordered) = rows.split_at(rows.partition_point(|row| outcome(row) < self.target.first_ordered));
        let runs = |rows: &[u32]| {
            rows.chunk_by(|left, right| outcome(left) == outcome(right)).map(<[u32]>::len).collect::<Vec<_>>()
        };
        let (sizes, labels) = (runs(labelled), if ordered.is_empty() { KINDS } else { KINDS / 2 });
        let mut by_size: Vec<_> = (0..sizes.len()).collect();
        by_size.sort_by_key(|run| std::cmp::Reverse(sizes[*run]));
        let mut kinds = Vec::with_capacity(rows.len());
        for (run, size) in sizes.iter().enumerate() {
            let kind = by_size.iter().take(labels).position(|common| *common == run).unwrap_or(labels - 1);
            kinds.extend(std::iter::repeat_n(kind as u8, *size));
        }
        let (mut kind, mut filled, mut left) = (labels, 0, ordered.len());
        for size in runs(ordered) {
            // A spike fills one kind, and the rest is shared out afresh.
            if filled > 0 && kind + 1 < KINDS && (filled + size / 2) * (KINDS - kind) >= left {
                (kind, left, filled) = (kind + 1, left - filled, 0);
            }
            filled += size;
            kinds.extend(std::iter::repeat_n(kind as u8, size));
        }
        (kinds, labels)
    }
}

/// Weighs the splits of one node.
struct Judge {
    whole: Tally,
    labels: usize,
    /// What trying many inputs adds to the best statistic that chance gives.
    luck: f32,
}

impl Judge {
    fn best_side(&self, mut classes: Vec<(usize, Tally)>, is_ordered: bool) -> (f32, u128) {
        let mut luck = self.luck;
        if !is_ordered {
            let mean_kind = |tally: &Tally| {
                tally.iter().zip(0_u8..).map(|(count, kind)| count * f32::from(kind)).sum::<f32>()
                    / tally.iter().sum::<f32>()
            };
            classes.sort_by_cached_key(|(_, tally)| (mean_kind(tally) * 1e4) as u32);
            luck += 0.6 * classes.len().saturating_sub(2) as f32;
        }
        let (all, mut tally, mut side, mut best) = (self.whole.iter().sum::<f32>(), Tally::default(), 0, (0.0, 0));
        for (class, own) in &classes {
            tally.iter_mut().zip(own).for_each(|(sum, count)| *sum += count);
            side |= 1 << class;
            let rows: f32 = tally.iter().sum();
            if rows.min(all - rows) >= SMALLEST_LEAF as f32 {
                let strength = self.of_labels(&tally, luck).max(self.of_order(&tally, luck));
                best = if strength > best.0 { (strength, side) } else { best };
            }
        }
        best
    }

    /// Pearson's chi-square, with the ordered outcomes as one more label.
    fn of_labels(&self, side: &Tally, luck: f32) -> f32 {
        let lumped = |tally: &Tally| tally[self.labels..].iter().sum::<f32>();
        let (rows, all) = (side.iter().sum::<f32>(), self.whole.iter().sum::<f32>());
        let cells = side.iter().copied().zip(self.whole).take(self.labels).chain([(lumped(side), lumped(&self.whole))]);
        let (mut statistic, mut freedom) = (0.0, -1.0_f32);
        for (seen, whole) in cells.filter(|(_, whole)| *whole > 0.0) {
            (statistic, freedom) =
                (statistic + (seen - whole * rows / all).powi(2) / whole.max(LEAST_EXPECTED), freedom + 1.0);
        }
        statistic * all * all / (rows * (all - rows)) / (freedom + 3.0 * freedom.sqrt() + 3.0 + 1.5 * luck)
    }

    /// The two-sample Anderson-Darling statistic.
    fn of_order(&self, side: &Tally, luck: f32) -> f32 {
        let (side, whole) = (&side[self.labels..], &self.whole[self.labels..]);
        let (rows, all) = (side.iter().sum::<f32>(), whole.iter().sum::<f32>());
        let (mut seen, mut below, mut statistic, mut cuts) = (0.0, 0.0, 0.0, 0.0_f32);
        for (own, every) in side.iter().zip(whole).filter(|(_, every)| **every > 0.0) {
            (seen, below) = (seen + own, below + every);
            if below < all {
                statistic +=
                    (seen - below * rows / all).powi(2) / (below * (all - below) / all).max(LEAST_EXPECTED / 2.0);
                cuts += 1.0;
            }
        }
        if cuts == 0.0 || rows == 0.0 || rows == all {
            return 0.0;
        }
        statistic / cuts * all * all / (rows * (all - rows)) / (1.0 + (4.0 + 1.5 * luck) / cuts.powf(0.4))
    }
}

/// The test that tells the classes of `side` from the others, and the classes that pass it.
fn question(classes: &Classes, side: u128) -> (Test, u128) {
    match classes {
        _ if side == 1 => (Test::Present, !side),
        Classes::Cuts(cuts) => (Test::Below(cuts[side.ilog2() as usize - 1]), side),
        Classes::Values(values) => {
            // The unnamed values cannot be listed, so they are on the side that fails.
            let side = if side & 2 == 0 { side } else { !side };
            let named =
                values.iter().zip(2..).filter(|(_, class)| side >> class & 1 == 1).map(|(value, _)| value.clone());
            (Test::Among(named.chain((side & 1 == 1).then_some(Public::NULL)).collect()), side)
        }
    }
}
