//! Keeping a lookalike's bookings apart. A period stays where it was drawn, unless another row is there.

use std::collections::BTreeMap;

use super::chunk::Chunk;
use super::operations::Pipeline;
use super::row::RowBuilder;
use crate::core::random::{ByFingerprint, Stream};
use crate::core::value::{Record, Row};
use crate::model::position;
use crate::plan::TablePlan;
use crate::schema::Exclusion;

/// After so many starts that are taken, the period goes into the next gap that is long enough.
const DRAWS: usize = 24;
const GAPS: usize = 16;
const TICKS_PER_POINT: f64 = 1000.0;

/// For each of the table's bookings, the periods so far in each group.
#[derive(Debug, Clone)]
pub struct TakenPeriods(Vec<ByFingerprint<Calendar>>);

/// Each end by its start, in ticks. Periods that overlap are merged.
#[derive(Debug, Clone, Default)]
struct Calendar(BTreeMap<i64, i64>);

impl TakenPeriods {
    pub fn new(plan: &TablePlan) -> Self {
        Self(plan.bookings().map(|_| ByFingerprint::default()).collect())
    }

    /// Moves one of the chunk's rows off the periods that are taken, as far as its CHECKs allow.
    pub(super) fn avoid(&self, chunk: &mut Chunk, index: usize, pipeline: Pipeline) {
        let (builder, state) = (pipeline.row(chunk.first + index as u64), &chunk.states[index]);
        for (exclusion, calendars) in builder.plan.bookings().zip(&self.0).filter(|_| state.shortfall.is_none()) {
            let (row, stream) = (chunk.batch.row(index).to_row(), &mut state.stream.clone());
            let calendar = calendars.get(&row.fingerprint(&exclusion.equal));
            let moved = calendar.and_then(|calendar| calendar.rebooked(exclusion, &row, &builder, stream));
            moved.into_iter().for_each(|row| chunk.batch.set_row(index, row));
        }
    }

    pub fn add(&mut self, plan: &TablePlan, row: &impl Record) {
        for (exclusion, calendars) in plan.bookings().zip(&mut self.0) {
            if let Some(period) = ticks(exclusion, row) {
                calendars.entry(row.fingerprint(&exclusion.equal)).or_default().insert(period);
            }
        }
    }
}

/// The first tick of a row's period, and the first one after it. None if it conflicts with no row.
fn ticks(exclusion: &Exclusion, row: &impl Record) -> Option<(i64, i64)> {
    let tick = |id: usize| position(&row.cell(id)).map(|point| (point * TICKS_PER_POINT).round() as i64);
    let [start, end] = exclusion.period.columns()[..] else { return None };
    let end = tick(end).map_or(i64::MAX, |end| end.saturating_add((exclusion.includes_end == Some(true)).into()));
    let is_grouped = exclusion.equal.iter().all(|id| row.cell(*id).is_present());
    Some((tick(start).unwrap_or(i64::MIN), end)).filter(|(start, end)| is_grouped && start < end)
}

impl Calendar {
    /// The last period that overlaps this one.
    fn conflict(&self, (start, end): (i64, i64)) -> Option<(i64, i64)> {
        self.0.range(..end).next_back().map(|(start, end)| (*start, *end)).filter(|(_, other)| *other > start)
    }

    fn insert(&mut self, mut period: (i64, i64)) {
        while let Some((start, end)) = self.conflict(period) {
            self.0.remove(&start);
            period = (period.0.min(start), period.1.max(end));
        }
        self.0.insert(period.0, period.1);
    }

    /// The row with a free period of the same length. None if its own is free, or if none is found.
    fn rebooked(&self, exclusion: &Exclusion, row: &Row, builder: &RowBuilder, stream: &mut Stream) -> Option<Row> {
        let (start, end) = ticks(exclusion, row).filter(|own| self.conflict(*own).is_some())?;
        let (column, length) = (exclusion.period.columns()[0], end.checked_sub(start)?);
        let scale = builder.plan.columns[column].content()?.scale?;
        let conflict = |point: f64| {
            let start = (point * TICKS_PER_POINT).round() as i64;
            self.conflict((start, start.saturating_add(length)))
        };
        let next_gap = |mut point: f64| {
            while let Some((_, end)) = conflict(point) {
                let (step, _) = scale.steps(end as f64 / TICKS_PER_POINT, f64::MAX).filter(|_| end < i64::MAX)?;
                point = scale.point(step).max(point + scale.step);
            }
            Some(point)
        };
        let drawn: Vec<_> = (0..DRAWS).filter_map(|_| position(&builder.draw(column, row, stream))).collect();
        let later =
            std::iter::successors(position(&row[column]), |point| next_gap(point + scale.step)).skip(1).take(GAPS);
        // Meeting a CHECK may move the period once more.
        let is_free = |row: &Row| ticks(exclusion, row).is_none_or(|own| self.conflict(own).is_none());
        let mut points = drawn.into_iter().filter(|point| conflict(*point).is_none()).chain(later);
        points.find_map(|point| builder.with_period_at(exclusion.period, point, row, stream).filter(is_free))
    }
}
