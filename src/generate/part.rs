//! One part of a run's rows.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Part {
    /// From 0.
    pub index: u64,
    pub count: u64,
}

impl Part {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
    /// No row is written, so only what other rows depend on is made.
    pub const NOTHING: Self = Self { index: 1, count: 1 };

    /// The last part also takes any spares.
    pub(super) fn of(self, rows: u64) -> Range<u64> {
        let start = |index: u64| if index < self.count { rows * index / self.count } else { u64::MAX };
        start(self.index)..start(self.index + 1)
    }
}
