//! Finding rules. Each is tried on the rows as they are, and on rows paired at random to see what chance would give.

pub mod arithmetic;
pub mod balances;
pub mod bounds;
pub mod copies;
pub mod determination;
pub mod documents;
pub mod histories;
pub mod periods;
pub mod presence;
pub mod siblings;
pub mod totals;
pub mod uniqueness;

use crate::model::{Content, Rule};

/// A rule that showed in families. It is made once its column is learned, if the privacy filter has kept its values.
pub type PendingRule = Box<dyn FnOnce(&Content) -> Option<Rule>>;

/// Chance must break a rule at least this often, which it fails to do about once in 20,000 tries.
const LEAST_EVIDENCE: usize = 10;
/// A candidate is dropped early if it fails on the first rows.
const SCREENED: usize = 150;

#[derive(Debug, Clone, Copy, Default)]
pub struct Trial {
    /// The rows that the rule applies to.
    pub rows: usize,
    pub broken: usize,
    pub broken_by_chance: usize,
}

impl Trial {
    /// `holds(a, b)` judges the subject of row `a` by the other terms of row `b`; None where the rule does not apply.
    /// The result is None if the rule clearly fails.
    pub fn run(rows: usize, holds: impl Fn(usize, usize) -> Option<bool>) -> Option<Self> {
        let (mut trial, mut applicable) = (Self::default(), Vec::new());
        for row in 0..rows {
            let Some(holds) = holds(row, row) else { continue };
            applicable.push(row);
            (trial.rows, trial.broken) = (trial.rows + 1, trial.broken + usize::from(!holds));
            if trial.broken > trial.rows.max(SCREENED) / 25 {
                return None;
            }
        }
        // The sample is in random order, so a row's neighbour is a stranger.
        trial.broken_by_chance = applicable.windows(2).filter(|pair| holds(pair[0], pair[1]) == Some(false)).count();
        Some(trial)
    }

    /// Real data has a few bad rows, so 99% is enough.
    pub fn is_rule(&self) -> bool {
        self.broken * 100 <= self.rows && self.broken_by_chance >= LEAST_EVIDENCE.max(4 * self.broken)
    }

    pub fn passed(rows: usize, holds: impl Fn(usize, usize) -> Option<bool>) -> Option<Self> {
        Self::run(rows, holds).filter(Self::is_rule)
    }
}
