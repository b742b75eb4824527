//! Covering arrays: combinations are merged through their don't-care positions, and then rows are searched away.

use super::Combination;
use crate::core::random::Stream;

/// The counts that the search may touch in all, and the moves that it may make without getting rid of a row.
const MOST_WORK: u64 = 30_000_000;
const MOST_MOVES: u32 = 4000;
/// For how many moves a changed cell is left alone.
const TABU: u32 = 4;

/// A class for each factor, or None where any will do.
pub type Choice = Vec<Option<usize>>;
/// Whether a row can be made, given that it could before these factors changed.
pub type Allows<'a> = &'a mut dyn FnMut(&Choice, &[usize]) -> bool;

#[derive(Default)]
pub struct Array {
    pub rows: Vec<Choice>,
    pub ruled_out: Vec<Combination>,
}

struct Builder<'a> {
    sizes: &'a [usize],
    sets: &'a [Vec<usize>],
    /// For each factor, the sets that it is in.
    sets_of: Vec<Vec<usize>>,
    /// For each set and combination, the rows that have it.
    counts: Vec<Vec<u32>>,
    rows: Vec<Choice>,
    /// The combinations that have lost their last row. Some may have been covered again.
    lost: Vec<(usize, usize)>,
    work: u64,
}

/// The classes of a set's combination by its number.
pub fn combination(sizes: &[usize], set: &[usize], mut number: usize) -> Vec<usize> {
    set.iter()
        .map(|factor| {
            let class = number % sizes[*factor];
            number /= sizes[*factor];
            class
        })
        .collect()
}

impl Array {
    pub fn covering(sizes: &[usize], sets: &[Vec<usize>], allows: Allows, stream: &mut Stream) -> Self {
        let mut sets_of = vec![Vec::new(); sizes.len()];
        sets.iter().enumerate().for_each(|(place, set)| set.iter().for_each(|factor| sets_of[*factor].push(place)));
        let counts = sets.iter().map(|set| vec![0; set.iter().map(|factor| sizes[*factor]).product()]).collect();
        let mut builder = Builder { sizes, sets, sets_of, counts, rows: Vec::new(), lost: Vec::new(), work: 0 };
        let ruled_out = builder.merge(allows);
        let fewest =
            builder.counts.iter().map(|counts| counts.iter().filter(|count| **count > 0).count()).max().unwrap_or(0);
        let mut rows = builder.rows.clone();
        builder.work = 0;
        while rows.len() > fewest && builder.do_without_a_row(allows, stream) {
            rows.clone_from(&builder.rows);
        }
        Self { rows, ruled_out }
    }
}

impl Builder<'_> {
    fn number(&self, set: usize, row: usize) -> Option<usize> {
        self.sets[set]
            .iter()
            .rev()
            .try_fold(0, |number, factor| Some(number * self.sizes[*factor] + self.rows[row][*factor]?))
    }

    /// Returns how many more combinations are covered.
    fn set(&mut self, row: usize, factor: usize, class: Option<usize>) -> i64 {
        let (mut gain, before) = (0, self.rows[row][factor]);
        for turn in 0..if before == class { 0 } else { self.sets_of[factor].len() } {
            let set = self.sets_of[factor][turn];
            self.rows[row][factor] = before;
            if let Some(number) = self.number(set, row) {
                self.counts[set][number] -= 1;
                if self.counts[set][number] == 0 {
                    gain -= 1;
                    self.lost.push((set, number));
                }
            }
            self.rows[row][factor] = class;
            if let Some(number) = self.number(set, row) {
                self.counts[set][number] += 1;
                gain += i64::from(self.counts[set][number] == 1);
            }
        }
        self.rows[row][factor] = class;
        self.work += self.sets_of[factor].len() as u64 + 1;
        gain
    }

    fn force(&mut self, row: usize, set: usize, classes: impl IntoIterator<Item = Option<usize>>) -> i64 {
        self.sets[set].iter().zip(classes).map(|(factor, class)| self.set(row, *factor, class)).sum()
    }

    fn would_allow(&self, row: &Choice, set: usize, classes: &[usize], allows: Allows) -> bool {
        let mut changed = row.clone();
        self.sets[set].iter().zip(classes).for_each(|(factor, class)| changed[*factor] = Some(*class));
        allows(&changed, &self.sets[set])
    }

    /// Puts each combination into the first row that has room for it, the largest sets first. Returns those ruled out.
    fn merge(&mut self, allows: Allows) -> Vec<Combination> {
        let (mut order, blank, mut ruled_out): (Vec<_>, _, _) =
            ((0..self.sets.len()).collect(), vec![None; self.sizes.len()], Vec::new());
        order.sort_by_key(|set| std::cmp::Reverse(self.counts[*set].len()));
        let numbers = |set: usize| (0..self.counts[set].len()).map(move |number| (set, number));
        for (set, number) in order.into_iter().flat_map(numbers).collect::<Vec<_>>() {
            if self.counts[set][number] > 0 {
                continue;
            }
            let classes = combination(self.sizes, &self.sets[set], number);
            if !self.would_allow(&blank, set, &classes, allows) {
                ruled_out.push((set, classes));
                continue;
            }
            let has_room = |row: &Choice| {
                self.sets[set].iter().zip(&classes).all(|(factor, class)| row[*factor].is_none_or(|own| own == *class))
            };
            let row = self
                .rows
                .iter()
                .position(|row| has_room(row) && self.would_allow(row, set, &classes, allows))
                .unwrap_or(self.rows.len());
            self.rows.resize(self.rows.len().max(row + 1), blank.clone());
            self.force(row, set, classes.into_iter().map(Some));
        }
        ruled_out
    }

    /// Drops the last row, and moves each combination that is lost into the row where it does least harm.
    fn do_without_a_row(&mut self, allows: Allows, stream: &mut Stream) -> bool {
        let last = self.rows.len() - 1;
        (0..self.sizes.len()).for_each(|factor| _ = self.set(last, factor, None));
        self.rows.pop();
        let mut changed_at = vec![vec![0; self.sizes.len()]; last];
        for turn in TABU + 1..TABU + MOST_MOVES {
            self.lost.retain(|(set, number)| self.counts[*set][*number] == 0);
            self.lost.sort_unstable();
            self.lost.dedup();
            if self.lost.is_empty() || self.work > MOST_WORK {
                return self.lost.is_empty();
            }
            let (set, number) = *stream.pick(&self.lost);
            let (factors, classes, lost) =
                (&self.sets[set], combination(self.sizes, &self.sets[set], number), self.lost.len());
            let mut moves = Vec::new();
            for (row, changed_at) in changed_at.iter().enumerate() {
                let before: Vec<_> = factors.iter().map(|factor| self.rows[row][*factor]).collect();
                let cells = || factors.iter().zip(before.iter().zip(&classes));
                let differing = || cells().filter(|(_, (own, class))| own.is_some_and(|own| own != **class));
                if differing().all(|(factor, _)| changed_at[*factor] + TABU < turn)
                    && (differing().count() <= 1 || stream.chance(0.1))
                {
                    moves.push((self.force(row, set, classes.iter().copied().map(Some)), stream.bits(), row));
                    self.force(row, set, before);
                    self.lost.truncate(lost);
                }
            }
            moves.sort_unstable();
            if let Some((.., row)) =
                moves.into_iter().rev().find(|(.., row)| self.would_allow(&self.rows[*row], set, &classes, allows))
            {
                factors
                    .iter()
                    .zip(&classes)
                    .filter(|(factor, class)| self.rows[row][**factor] != Some(**class))
                    .for_each(|(factor, _)| changed_at[row][*factor] = turn);
                self.force(row, set, classes.into_iter().map(Some));
            }
        }
        false
    }
}
