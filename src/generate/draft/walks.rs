//! Histories: each family is one walk, so any row can work out its own state and time.

use super::{Editor, RowBuilder};
use crate::core::random::{Address, Stream};
use crate::core::value::calendar::{DAY, SECOND};
use crate::core::value::{Row, Value};
use crate::generate::ParentColumns;
use crate::model::{Walks, position};
use crate::plan::History;

/// In seconds, where the source does not tell.
const USUAL_GAP: f64 = 8.0 * 3600.0;

impl RowBuilder<'_> {
    /// Gives each family a length that a walk can have. Returns the rows that they come to.
    pub(super) fn lay_out_walks(&mut self, first_new: usize) -> Option<u64> {
        let (history, walks, parent_picker) =
            (self.plan.history.as_ref()?, self.walks.as_ref()?, &mut self.parent_pickers[0]);
        if history.line.is_some() || !self.scripted.is_empty() {
            parent_picker.narrow(1, |parent| parent >= first_new);
        }
        let (parents, address) = (parent_picker.count(), parent_picker.address.named("walks"));
        let mut sizes: Vec<usize> = match history.line {
            _ if !self.scripted.is_empty() => {
                self.scripted.iter().map(Vec::len).chain(std::iter::repeat(0)).take(parents).collect()
            }
            Some(_) => {
                let lengths: Vec<_> = walks
                    .census(parents as u64)
                    .into_iter()
                    .enumerate()
                    .flat_map(|(length, count)| std::iter::repeat_n(length, count as usize))
                    .collect();
                (0..parents as u64).map(|parent| lengths[address.shuffle(parent, parents as u64) as usize]).collect()
            }
            None => (0..parents).map(|parent| parent_picker.families().size(parent) as usize).collect(),
        };
        if self.scripted.is_empty() {
            adjust(walks, &mut sizes, self.rows as i64, address.at(1));
        }
        parent_picker.lay_out_sizes(&sizes);
        Some(parent_picker.slots())
    }
}

/// Moves lengths to possible ones, and then by the smallest steps until they come to `rows`, or as near below as they can.
fn adjust(walks: &Walks, sizes: &mut [usize], rows: i64, address: Address) {
    let possible: Vec<_> = (1..=walks.longest()).filter(|length| walks.is_possible(*length)).collect();
    let (longer, shorter) = (
        |size: usize| possible.get(possible.partition_point(|length| *length <= size)).copied(),
        |size: usize| possible[..possible.partition_point(|length| *length < size)].last().copied(),
    );
    sizes
        .iter_mut()
        .filter(|size| **size > 0 && !walks.is_possible(**size))
        .for_each(|size| *size = shorter(*size).or(longer(*size)).unwrap_or(0));
    let mut missing = rows - sizes.iter().sum::<usize>() as i64;
    // A parent loses its walk, or gets one that it was not to have, only when nothing else will do.
    for may_change_parents in [false, true, false] {
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) && missing != 0 {
            for turn in 0..sizes.len() as u64 {
                let size = &mut sizes[address.shuffle(turn, sizes.len() as u64) as usize];
                let next = match missing {
                    0 => break,
                    1.. => longer(*size)
                        .filter(|length| (length - *size) as i64 <= missing && (*size > 0 || may_change_parents)),
                    _ => shorter(*size).or((may_change_parents && *size > 0).then_some(0)),
                };
                if let Some(next) = next {
                    (missing, *size, has_moved) = (missing + *size as i64 - next as i64, next, true);
                }
            }
        }
    }
}

impl Editor<'_> {
    /// Sets the state and the time of a row that has just been given its owner.
    pub(super) fn take_step(&self, row: &mut Row, kept: &[ParentColumns]) -> Option<()> {
        let (builder, parent_picker) = (self.builder, &self.builder.parent_pickers[0]);
        let (history, walks) = (builder.plan.history.as_ref()?, builder.walks.as_ref()?);
        let (family, number) = parent_picker.families().locate(self.position)?;
        let (stream, number) = (&mut parent_picker.address.named("walk").at(family as u64).stream(), number as usize);
        let walk = builder
            .scripted
            .get(family)
            .cloned()
            .unwrap_or_else(|| walks.walk(parent_picker.families().size(family) as usize, stream));
        if row[history.column].is_unset() {
            row[history.column] = history.chain.states[walk[number]].clone();
        }

        // The first event's time must be the same whichever row works it out.
        let time = history.time.filter(|time| row[*time].is_unset())?;
        let mut first = vec![Value::Unset; row.len()];
        parent_picker.fill(&kept[parent_picker.link.key.parent], parent_picker.nth(family), &mut first);
        first[history.column] = history.chain.states[walk[0]].clone();
        let start = Editor { position: self.position - number as u64, ..*self }.draw(time, &first, stream);
        row[time] = self.moment(history, time, &start, &walk[1..], number, stream).unwrap_or(start);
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
        let (ty, planned) = (&self.builder.plan.table.columns[time].ty, &self.builder.plan.columns[time]);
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
        let left = (self.builder.moments.now / SECOND) as f64 - start - tick * later.len() as f64;
        let pace = if history.line.is_some() { (left / gaps.iter().sum::<f64>()).clamp(0.0, 1.0) } else { 1.0 };
        let point = start + gaps[..number].iter().map(|gap| (gap * pace / tick).floor().max(1.0) * tick).sum::<f64>();
        ty.coerce_lossy(&scale.map_or(
            if ty.is_number() { Value::Int(point as i64) } else { Value::Timestamp(point as i64 * SECOND) },
            |scale| scale.value(point),
        ))
    }
}
