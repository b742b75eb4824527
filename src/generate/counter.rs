//! Surrogate keys, computed from a row's position.

use crate::core::value::Value;
use crate::plan::{Step, TablePlan, counter_ticks};
use crate::schema::ColumnId;
use crate::solve::Spans;

#[derive(Debug, Clone)]
pub struct Counter {
    keys: Spans,
    /// Negative for a sequence that counts down.
    step: i64,
    /// Every key is past those in the table, and no CHECK will move it.
    pub is_fresh: bool,
    /// It gives the keys that the column's sequence would.
    pub follows_sequence: bool,
    /// Where there are any, they take the place of `keys`.
    pub reserved: ReservedKeys,
    /// The positions of the extra rows that bring their own key.
    skipped: Vec<u64>,
}

/// Keys that no other session will get. Those that other sessions drew meanwhile lie between the runs.
#[derive(Debug, Clone, Default)]
pub struct ReservedKeys {
    /// Each run's first place among the keys, and its first key.
    runs: Vec<(u64, i64)>,
    pub count: u64,
    pub last: Option<i64>,
}

impl Counter {
    /// Starts past `last`. With too little room there it starts again from the bottom, to use the gaps.
    pub fn new(plan: &TablePlan, column: ColumnId, last: Option<i64>, rows: u64) -> Self {
        let (all, own) = (counter_ticks(plan, column), &plan.table.columns[column]);
        let past = |start: i64, step: i64| {
            let first = own.last_of([start, last.map_or(Some(start), |last| last.checked_add(step))?])?;
            let keys = if step > 0 { all.within(first, i64::MAX) } else { all.within(i64::MIN, first) };
            (keys.size().div_ceil(step.unsigned_abs()) >= rows).then_some((keys, step))
        };
        let on_sequence = own.sequence.as_ref().and_then(|sequence| past(sequence.start, sequence.step));
        let is_counter = plan.columns[column].step == Step::Counter;
        let follows_sequence = is_counter && on_sequence.as_ref().is_some_and(|(keys, _)| keys.ends().count() == 2);

        let found = on_sequence.or_else(|| if own.counts_down() { past(i64::MAX, -1) } else { past(i64::MIN, 1) });
        let is_fresh = found.is_some() && is_counter && !plan.is_checked(column);
        let (keys, step) = found.unwrap_or((all, 1));
        let extra = (0..).zip(&*plan.requests.extra);
        let skipped = extra.filter_map(|(position, request)| request.cell(column).and(Some(position))).collect();
        Self { keys, step, is_fresh, follows_sequence, reserved: ReservedKeys::default(), skipped }
    }

    /// How many keys the rows before this position take.
    pub fn keys_before(&self, position: u64) -> u64 {
        position - self.skipped.partition_point(|skipped| *skipped < position) as u64
    }

    pub fn at(&self, position: u64) -> Value {
        self.key(self.keys_before(position)).map_or(Value::Null, Value::Int)
    }

    /// The first key and the step, if the keys of these positions are evenly spaced.
    pub fn run(&self, positions: std::ops::Range<u64>) -> Option<(i64, i64)> {
        let (first, last) = (self.key(positions.start)?, self.key(positions.end.checked_sub(1)?)?);
        let span = i128::from(self.step) * i128::from(positions.end - 1 - positions.start);
        let is_even =
            self.skipped.is_empty() && self.reserved.runs.len() <= 1 && i128::from(last) - i128::from(first) == span;
        is_even.then_some((first, self.step))
    }

    pub fn key(&self, index: u64) -> Option<i64> {
        let runs = &self.reserved.runs;
        if let Some((start, first)) = runs[..runs.partition_point(|(start, _)| *start <= index)].last() {
            return first.checked_add(((index - start) as i64).checked_mul(self.step)?);
        }
        let offset = index.saturating_mul(self.step.unsigned_abs());
        let nth = |offset: u64| match self.step {
            0.. => self.keys.nth(offset),
            _ => self.keys.nth_from_end(offset),
        };
        nth(offset).or_else(|| nth(offset % self.keys.size().max(1)))
    }

    /// Adds runs, each as its first key and its length. Returns false, and adds none, if the column cannot hold them.
    pub fn add_reserved(&mut self, runs: impl Iterator<Item = (i64, u64)>) -> bool {
        let mut reserved = self.reserved.clone();
        for (first, count) in runs.filter(|(_, count)| *count > 0) {
            let last = i64::try_from(count - 1).ok().and_then(|steps| first.checked_add(steps.checked_mul(self.step)?));
            if !self.keys.contains(first) || !last.is_some_and(|last| self.keys.contains(last)) {
                return false;
            }
            reserved.runs.push((reserved.count, first));
            (reserved.count, reserved.last) = (reserved.count + count, last);
        }
        self.reserved = reserved;
        true
    }
}
