//! Histories: each family is one walk, so any row can work out its own state and time.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::calendar::{DAY, SECOND};
use crate::core::value::{RecordMut, Value};
use crate::generate::layout::Shape;
use crate::model::position;
use crate::plan::History;

/// In seconds, where the source does not tell.
const USUAL_GAP: f64 = 8.0 * 3600.0;

impl RowBuilder<'_> {
    /// Sets the state and the time of a row that has just been given its owner.
    pub fn take_step(&self, row: &mut dyn RecordMut) -> Option<()> {
        let (history, picker) = (self.plan.history()?, self.picker(0));
        let Shape::Walks(walks) = &self.context.layout.shape else { return None };
        let (family, number) = picker.families().locate(self.slot()?)?;
        let (stream, states) = (&mut picker.address.named("walk").at(family as u64).stream(), &history.chain.states);
        let requested = self.plan.requests.walks.get(family).cloned();
        let walk = requested.unwrap_or_else(|| walks.walk(picker.families().size(family) as usize, stream));
        if row.cell(history.column).is_unset() {
            row.set(history.column, states[walk[number as usize]].clone());
        }

        // The first event's time must be the same whichever row works it out.
        let time = history.time.filter(|time| row.cell(*time).is_unset())?;
        let mut first = vec![Value::Unset; self.plan.columns.len()];
        picker.fill(&self.parents[picker.link.key.parent], picker.nth(family), &mut first);
        first[history.column] = states[walk[0]].clone();
        let start = Self { position: self.position - number, ..*self }.draw(time, &first, stream);
        row.set(time, self.moment(history, time, &start, &walk[1..], number as usize, stream).unwrap_or(start));
        Some(())
    }

    fn moment(
        &self,
        history: &History,
        time: usize,
        start: &Value,
        later: &[usize],
        number: usize,
        stream: &mut Stream,
    ) -> Option<Value> {
        let (ty, planned) = (&self.plan.table.columns[time].ty, &self.plan.columns[time]);
        let scale = planned.content().and_then(|content| content.scale);
        let tick = if *ty == crate::schema::Type::Date {
            (DAY / SECOND) as f64
        } else {
            scale.map_or(1.0, |scale| scale.step.max(1.0))
        };
        let gap = |state: &usize| match &history.chain.gaps[*state][..] {
            [] => stream.log_normal(USUAL_GAP, 1.2),
            cuts => {
                let place = stream.below(cuts.len() - 1);
                cuts[place] + stream.unit() * (cuts[place + 1] - cuts[place])
            }
        };
        let latest = ty
            .grid()
            .filter(|_| ty.is_moment())
            .map_or(f64::MAX, |grid| grid.max as f64 / grid.ticks_per_unit() - tick * later.len() as f64);
        let (gaps, start): (Vec<_>, _) = (later.iter().map(gap).collect(), position(start)?.min(latest));
        // A history is hurried to end by today, but each event still comes after the last.
        let left = (self.context.run.program.moments.now / SECOND) as f64 - start - tick * later.len() as f64;
        let pace = if history.line.is_some() { (left / gaps.iter().sum::<f64>()).clamp(0.0, 1.0) } else { 1.0 };
        let point = start + gaps[..number].iter().map(|gap| (gap * pace / tick).floor().max(1.0) * tick).sum::<f64>();
        ty.coerce_lossy(&scale.map_or(
            if ty.is_number() { Value::Int(point as i64) } else { Value::Timestamp(point as i64 * SECOND) },
            |scale| scale.value(point),
        ))
    }
}
