//! Periods that must not overlap. Each row has a window of its own, so no row needs to know of another.

use super::RowBuilder;
use crate::core::random::{Address, Stream};
use crate::core::value::{Row, Value};
use crate::generate::layout::Member;
use crate::model::position;
use crate::schema::{Exclusion, Grid, Period, Unit};
use crate::solve::Demand;

/// The windows cover the stretch over which so many drawn periods start.
const SAMPLES: usize = 8;

/// The rows that must keep clear of one another.
struct Series {
    /// The link whose family they are; None for the whole table.
    link: Option<usize>,
    member: Member,
    address: Address,
}

impl RowBuilder<'_> {
    /// The row with its period moved into its window. None if its CHECKs do not allow that.
    pub fn with_own_period(&self, exclusion: &Exclusion, drawn: &Row, stream: &mut Stream) -> Option<Row> {
        let (period, columns) = (exclusion.period, exclusion.period.columns());
        let is_free = |id: &usize| {
            !self.mutable().is_fixed[*id] && !self.is_linked(*id) && self.plan.columns[*id].recipe.is_none()
        };
        let series = self.series(exclusion, drawn).filter(|_| columns.iter().all(is_free))?;
        let grid = period.bound_type(&self.plan.table).grid()?;
        let (first, width) = self.windows(period, grid, &series)?;
        let [start, end] = period.bounds(drawn)?.map(|bound| grid.tick(&bound));

        let length = start.zip(end).map_or(width, |(start, end)| end.saturating_sub(start)).clamp(1, width - 1);
        let slack = if grid.unit == Unit::Second && width > 7200 { 60 } else { 1 };
        let start =
            first + series.member.number as i64 * width + stream.between(0, (width - 1 - length) / slack) * slack;
        // Only the last may stay open, and only if no older row can lie beyond it.
        let stays_open =
            end.is_none() && series.member.number + 1 == series.member.size && self.context.existing_rows == 0;
        let mut row = drawn.clone();
        period.set(&mut row, [grid.value(start), if stays_open { Value::Null } else { grid.value(start + length) }]);
        self.refresh(drawn, &columns, &mut row, stream);
        self.repair(&mut row, &[], stream).ok().map(|()| row)
    }

    /// The row with its period moved to start at a learned point. None if its CHECKs do not allow that.
    pub fn with_period_at(&self, period: Period, point: f64, drawn: &Row, stream: &mut Stream) -> Option<Row> {
        let (columns, mut row) = (period.columns(), drawn.clone());
        let shift = point - position(&drawn[columns[0]])?;
        for id in columns.iter().copied() {
            let scale = self.plan.columns[id].content()?.scale.filter(|_| !self.mutable().is_fixed[id])?;
            row[id] = self.plan.table.columns[id].ty.coerce_lossy(&scale.value(position(&drawn[id])? + shift))?;
        }
        self.refresh(drawn, &columns, &mut row, stream);
        self.repair(&mut row, &[], stream).ok().map(|()| row)
    }

    fn series(&self, exclusion: &Exclusion, row: &Row) -> Option<Series> {
        let (layout, slot) = (&self.context.layout, self.slot().filter(|_| self.is_in_layout())?);
        let is_equal = |link: &usize| {
            let key = &self.plan.links[*link].key;
            layout.has_all_parents(*link)
                && key.tag.is_none()
                && key.columns.iter().all(|id| exclusion.equal.contains(id))
        };
        let address = self.context.addresses.table.named("periods");
        let Some(link) = (0..self.plan.links.len()).filter(is_equal).max_by_key(|link| self.picker(*link).count())
        else {
            return Some(Series {
                link: None,
                member: Member { parent: 0, number: slot, size: layout.slots },
                address,
            });
        };
        let (key, member) = (&self.plan.links[link].key, layout.family(link, slot)?);
        let mut pairs = key.columns.iter().zip(&key.parent_columns);
        let is_planned = pairs.all(|(own, theirs)| row[*own] == self.parents[key.parent].get(*theirs, member.parent));
        (is_planned && member.size > 1).then(|| Series {
            link: Some(link),
            member,
            address: address.at(member.parent as u64),
        })
    }

    /// The first window's first tick, and the width of each.
    fn windows(&self, period: Period, grid: Grid, series: &Series) -> Option<(i64, i64)> {
        let (column, stream) = (period.columns()[0], &mut series.address.stream());
        let mut blank = vec![Value::Unset; self.plan.columns.len()];
        if let Some(picker) = series.link.map(|link| self.picker(link)) {
            picker.fill(&self.parents[picker.link.key.parent], series.member.parent, &mut blank);
        }
        let (lowest, highest) = self.allowed_ticks(period, grid);
        let start = |_| {
            let mut row = blank.clone();
            row[column] = self.draw(column, &blank, stream);
            grid.tick(&period.bounds(&row)?[0]).filter(|tick| (lowest..=highest).contains(tick))
        };
        let starts: Vec<_> = (0..SAMPLES).filter_map(start).collect();
        let (low, high) = match starts[..] {
            [_, _, ..] => (*starts.iter().min()?, *starts.iter().max()?),
            _ => (lowest, highest),
        };
        let (size, narrowest) = (series.member.size as i64, if grid.unit == Unit::Second { 600 } else { 2 });
        let width = (high.checked_sub(low)? / size).max(narrowest).min(highest.saturating_sub(lowest) / size);
        let length = width.checked_mul(size).filter(|_| width > 1)?;
        // A series that does not fit reaches further into the past, but not to before its parent.
        let reaches_back = series.link.is_none() && matches!(grid.unit, Unit::Day | Unit::Second);
        let first = match self.context.earliest_period.get(&column).and_then(|old| grid.tick(old)) {
            Some(old) if series.link.is_none() => old.min(high).saturating_sub(length),
            _ if reaches_back => high.saturating_sub(length),
            _ => low,
        };
        Some((first.min(highest - length).max(lowest), width))
    }

    /// What the CHECKs on the period alone leave open.
    fn allowed_ticks(&self, period: Period, grid: Grid) -> (i64, i64) {
        let ends = |id: usize| (self.plan.columns[id].domain.ticks.first(), self.plan.columns[id].domain.ticks.last());
        let (lowest, highest) = match period {
            Period::Bounds(start, end) => (ends(start).0, ends(start).1.min(ends(end).1)),
            Period::Range(id) => {
                let outer = |demand: &Demand| match demand {
                    Demand::Within(Value::Range(bounds)) => Some((grid.tick(&bounds[0]), grid.tick(&bounds[1]))),
                    _ => None,
                };
                self.plan.columns[id].domain.demands.iter().find_map(outer).unwrap_or_default()
            }
        };
        (lowest.unwrap_or(grid.min), highest.unwrap_or(grid.max))
    }
}
