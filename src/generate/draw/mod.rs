//! Drawing one column's value: from what was learned, else from its meaning, else from its type.

mod learned;
pub mod shapes;
mod stated;

use std::collections::HashMap;

use super::{ParentColumns, parent_columns};
use crate::core::random::{Address, Stream};
use crate::core::value::calendar::{DAY, SECOND};
use crate::core::value::{Row, Value};
use crate::items::{self, Cues, Maker, Role};
use crate::plan::{ColumnPlan, Relation, TablePlan};
use crate::profile::{Moments, SamplePoint};
use crate::schema::{ColumnId, Type};
use crate::solve::Picker;

/// One cell of one row.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub plan: &'a TablePlan<'a>,
    pub column: ColumnId,
    pub moments: Moments,
    /// The table's address.
    pub address: Address,
    /// The row's place in the whole table.
    pub serial: u64,
    pub kept: &'a [ParentColumns],
    pub totals: Option<&'a HashMap<u64, f64>>,
}

impl<'a> Cell<'a> {
    fn planned(&self) -> &'a ColumnPlan<'a> {
        &self.plan.columns[self.column]
    }

    fn ty(&self) -> &'a Type {
        &self.plan.table.columns[self.column].ty
    }

    /// `quantile` says where in a learned distribution the value lies.
    pub fn draw(&self, row: &Row, quantile: impl FnOnce() -> f64, stream: &mut Stream) -> Value {
        let by_stage =
            |(status, reached): &(usize, Vec<Value>)| if reached.contains(&row[*status]) { 0.0 } else { 1.0 };
        let nulls = self.planned().stage.as_ref().map_or(self.planned().nulls, by_stage);
        match self.planned().content() {
            Some(_) if nulls < 1.0 && !self.has_stated_nulls() => {
                self.fitted(self.learned(row, quantile(), true, stream), row, stream)
            }
            _ if stream.chance(nulls) => Value::Null,
            _ => self.draw_present(row, stream),
        }
    }

    fn has_stated_nulls(&self) -> bool {
        self.plan.directions.columns.get(&self.column).is_some_and(|own| own.nulls.is_some())
    }

    /// NULL only if the column can hold nothing else.
    pub fn draw_present(&self, row: &Row, stream: &mut Stream) -> Value {
        if self.planned().recipe.is_some() {
            return self.stated(row, SamplePoint::Quantile(stream.unit()), stream);
        }
        let mut value = match (&self.planned().relation, &self.planned().domain.listed) {
            _ if self.planned().content().is_some() => {
                return self.fitted(self.learned(row, stream.unit(), false, stream), row, stream);
            }
            (_, Some(listed)) if !listed.is_empty() && *self.ty() != Type::Bool => {
                return stream.pick_skewed(listed).clone();
            }
            (Some(Relation::SameAsParent(reach)), _) => parent_columns::read(reach, row, self.kept),
            (Some(Relation::After(_) | Relation::AfterParents(_)), _) => {
                self.start(row).and_then(|start| self.after(start, stream)).unwrap_or_default()
            }
            _ => Value::Unset,
        };
        if let Some(item) = self.planned().item.filter(|_| !value.is_present() && !matches!(self.ty(), Type::Array(_)))
        {
            value = (item.make)(&mut self.maker(row, stream));
        }
        if self.is_allowed(&value) { value } else { self.fitted(Some(value).filter(Value::is_present), row, stream) }
    }

    /// Whether the value needs no change to suit the column's type and its own CHECKs.
    fn is_allowed(&self, value: &Value) -> bool {
        let domain = &self.planned().domain;
        self.ty().holds_as_it_is(value)
            && domain.listed.is_none()
            && match value {
                Value::Int(tick) | Value::Date(tick) => domain.ticks.contains(*tick),
                other => {
                    self.ty().grid().and_then(|grid| grid.tick(other)).is_none_or(|tick| domain.ticks.contains(tick))
                }
            }
    }

    /// The moment that the column's own must follow.
    fn start(&self, row: &Row) -> Option<i64> {
        match &self.planned().relation {
            Some(Relation::After(earlier)) => micros(&row[*earlier]),
            Some(Relation::AfterParents(reaches)) => {
                reaches.iter().filter_map(|reach| micros(&parent_columns::read(reach, row, self.kept))).max()
            }
            _ => None,
        }
    }

    /// Makes a value up if none was drawn, or if it does not fit the column.
    fn fitted(&self, drawn: Option<Value>, row: &Row, stream: &mut Stream) -> Value {
        let is_loose = self.plan.table.storage.is_loosely_typed && self.planned().content().is_some();
        let fitted = drawn
            .and_then(
                |value| if is_loose { self.ty().coerce_lossy(&value).or(Some(value)) } else { self.ty().fit(value) },
            )
            .or_else(|| {
                let mut maker = self.maker(row, stream);
                shapes::made_up(self.planned().item, &mut maker).or_else(|| items::by_type(&mut maker))
            });
        fitted.filter(Value::is_present).map_or(Value::Null, |value| self.confined(value, stream))
    }

    fn maker<'m>(&self, row: &'m Row, stream: &'m mut Stream) -> Maker<'m>
    where
        'a: 'm,
    {
        let cues = match &self.planned().relation {
            Some(Relation::Follows(givers)) => Cues(givers.map(|column| row[column?].as_str())),
            _ => Cues::default(),
        };
        Maker {
            cues,
            locales: self.plan.locales,
            serial: self.planned().is_serial.then_some(self.serial),
            ..Maker::new(stream, self.address.at(self.serial), self.ty(), self.moments.now)
        }
    }

    /// Moves a value that the column's own CHECKs rule out, which spares the solver most rows.
    pub fn confined(&self, value: Value, stream: &mut Stream) -> Value {
        let (domain, ty) = (&self.planned().domain, self.ty());
        match &domain.listed {
            Some(listed) if listed.is_empty() => Value::Null,
            // A word that is on the list only by chance would crowd out the others.
            Some(listed) if self.planned().content().is_none() && *ty != Type::Bool => {
                stream.pick_skewed(listed).clone()
            }
            Some(listed) if !listed.iter().any(|allowed| allowed.equals(&value)) => stream.pick(listed).clone(),
            None if ty
                .grid()
                .and_then(|grid| grid.nearest_tick(&value))
                .is_some_and(|tick| !domain.ticks.contains(tick)) =>
            {
                Picker { stream, clock: self.moments.clock, boldness: 0 }.pick(domain, ty, &value).unwrap_or(value)
            }
            _ => value,
        }
    }

    /// A moment soon after `start`. Only a deadline may lie in the future.
    fn after(&self, start: i64, stream: &mut Stream) -> Option<Value> {
        let left = self.moments.now.saturating_sub(start).max(0) as f64;
        let gap = match (self.planned().item?.role, &self.planned().relation) {
            (Role::Deadline, _) => stream.between(3, 45) * DAY,
            (_, Some(Relation::AfterParents(_))) => (left * stream.unit().powi(2)) as i64,
            _ => stream.log_normal(4.0 * DAY as f64, 1.3).min(left * stream.unit()) as i64,
        };
        // Rounding down to what the column holds must not put it before the start.
        let tick = if *self.ty() == Type::Date { DAY } else { SECOND };
        let moment = start.saturating_add(gap).div_euclid(tick) * tick;
        let moment = if moment < start { moment.saturating_add(tick) } else { moment };
        self.ty().fit(Maker::new(stream, self.address, self.ty(), self.moments.now).moment(moment))
    }
}

/// A whole number counts seconds since 1970.
fn micros(moment: &Value) -> Option<i64> {
    if let Value::Int(seconds) = moment { seconds.checked_mul(SECOND) } else { moment.micros() }
}
