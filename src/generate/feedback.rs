//! Learning from the database's verdicts on rules that cannot be read, such as a trigger's or a function's.

use super::Made;
use crate::core::random::Stream;
use crate::core::value::Row;
use crate::schema::{ColumnId, Table};

const MOST_EXAMPLES: usize = 64;

/// How a row's suspect columns are filled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tactic {
    Realistic,
    /// With unusual values: NULLs, future dates, other spellings.
    Explore,
    /// With the values of a row that was accepted.
    Imitate,
}

const TACTICS: [Tactic; 3] = [Tactic::Realistic, Tactic::Explore, Tactic::Imitate];

#[derive(Debug, Default)]
pub struct Feedback {
    pub refusals_running: u64,
    /// The columns of the constraints that refusals named; all of them if one named none.
    pub suspects: Vec<ColumnId>,
    pub examples: Vec<Row>,
    /// For each tactic, the rows accepted and the rows refused.
    record: [(u64, u64); 3],
}

impl Feedback {
    pub fn has_refusals(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// Favours what has worked, and realistic rows while a fair share of them gets through.
    pub fn tactic(&self, stream: &mut Stream) -> Tactic {
        if !self.has_refusals() {
            return Tactic::Realistic;
        }
        let mut total = 0.0;
        let totals = TACTICS.map(|tactic| {
            let (accepted, refused) = self.record[tactic as usize];
            let rate = (accepted as f64 + 1.0) / ((accepted + refused) as f64 + 2.0);
            total += match tactic {
                Tactic::Realistic => 30.0 * rate * rate,
                Tactic::Imitate if self.examples.is_empty() => 0.0,
                Tactic::Imitate => rate,
                Tactic::Explore => rate.max(0.02),
            };
            total
        });
        TACTICS[stream.weighted(&totals)]
    }

    pub fn accept(&mut self, made: &Made) {
        self.refusals_running = 0;
        self.record[made.tactic as usize].0 += 1;
        if self.examples.len() < MOST_EXAMPLES && made.tactic != Tactic::Imitate {
            self.examples.push(made.row.to_row());
        }
    }

    pub fn refuse(&mut self, made: &Made, table: &Table, message: &str) {
        self.refusals_running += 1;
        self.suspect(made.tactic, 1, table, message);
    }

    /// Notes that so many rows were refused with this message.
    pub fn suspect(&mut self, tactic: Tactic, rows: u64, table: &Table, message: &str) {
        self.record[tactic as usize].1 += rows;
        let checks = table.checks.iter().map(|check| (&check.name, check.expr.columns()));
        let keys = table.keys.iter().map(|key| (&key.name, key.columns()));
        let named = checks
            .chain(keys)
            .filter(|(name, columns)| message.contains(*name) && !columns.is_empty())
            .max_by_key(|(name, _)| name.len());
        self.suspects.extend(named.map_or_else(|| (0..table.columns.len()).collect(), |(_, columns)| columns));
        self.suspects.sort_unstable();
        self.suspects.dedup();
    }
}
