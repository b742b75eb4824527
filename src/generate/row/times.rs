//! A row's creation time, which the layout gives, and the parents that were there at that time.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::{Record, Value};
use crate::generate::layout::narrowed;
use crate::model::{ANYWHERE, Rule, position};
use crate::schema::ColumnId;

impl RowBuilder<'_> {
    /// In seconds since 1970. None for a spare or an extra row, until it has drawn one.
    pub(super) fn time(&self, row: &dyn Record) -> Option<f64> {
        position(&row.cell(self.plan.timeline.as_ref()?.column)).or_else(|| self.planned_time())
    }

    fn planned_time(&self) -> Option<f64> {
        self.context.layout.time_of(self.slot()?).filter(|time| time.is_finite())
    }

    pub(super) fn has_lifetime(&self, link: usize, row: &dyn Record) -> bool {
        self.plan.timeline.as_ref().is_some_and(|own| own.lifetime(link).is_some()) && self.time(row).is_some()
    }

    /// Whether the parent had come to be at the row's time, and was not yet deleted.
    pub(super) fn is_there(&self, link: usize, parent: usize, row: &dyn Record) -> bool {
        let Some((timeline, time)) = self.plan.timeline.as_ref().zip(self.time(row)) else { return true };
        let read = |term| position(&self.read_of_parent(term, parent));
        let spans =
            timeline.lifetime(link).into_iter().flat_map(|own| &own.bounds).filter_map(|bound| bound.span(&read));
        let (from, to) = narrowed(&timeline.scale, ANYWHERE, spans);
        (from..=to).contains(&time)
    }

    /// The layout's time, for a row that has the layout's parents.
    pub fn laid_out_time(&self) -> Option<Value> {
        self.stored(self.plan.timeline.as_ref()?.column, self.planned_time()?)
    }

    /// The nearest to the layout's time that the row's parents allow. None for any other column.
    pub fn creation_time(&self, column: ColumnId, row: &dyn Record) -> Option<Value> {
        let (timeline, time) =
            self.plan.timeline.as_ref().filter(|own| own.column == column).zip(self.planned_time())?;
        let bounds = || timeline.lifetimes.iter().filter(|_| !self.plan.is_series());
        let births = bounds().flat_map(|own| own.bounds.first());
        let bounds = births.chain(bounds().flat_map(|own| own.bounds.iter().skip(1)));
        let spans = bounds.filter_map(|bound| bound.span(&|term| position(&self.read(term, row))));
        let period = self.context.run.program.advance.unwrap_or(ANYWHERE);
        self.stored(column, timeline.scale.nearest(time, narrowed(&timeline.scale, period, spans)))
    }

    /// None for the last period of a family.
    pub fn period_end(&self, column: ColumnId, row: &dyn Record, stream: &mut Stream) -> Option<Value> {
        let (layout, slot) = (&self.context.layout, self.layout_slot()?);
        let Rule::EndsPeriod { gap, .. } = self.plan.columns[column].rule()? else { return None };
        let (_, family) = self.picker(0).families().family_of(slot)?;
        let next = layout.times.get(slot as usize + 1).filter(|_| slot + 1 < family.end)?;
        let drawn = || position(&self.draw(column, row, stream)).unwrap_or(*next).min(*next);
        self.stored(column, gap.map_or_else(drawn, |gap| next - gap))
    }

    /// None if the column's own CHECKs rule it out.
    fn stored(&self, column: ColumnId, time: f64) -> Option<Value> {
        let (planned, ty) = (&self.plan.columns[column], &self.plan.table.columns[column].ty);
        let learned = planned.content().and_then(|content| content.scale);
        let value = learned.unwrap_or(self.plan.timeline.as_ref()?.scale).value(time);
        let is_loose = self.plan.table.storage.is_loosely_typed && learned.is_some();
        let value = if is_loose { ty.coerce_lossy(&value).unwrap_or(value) } else { ty.fit(value)? };
        let tick = ty.grid().and_then(|grid| grid.nearest_tick(&value));
        tick.is_none_or(|tick| planned.domain.ticks.contains(tick)).then_some(value)
    }
}
