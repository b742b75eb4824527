//! Drawing one column's value: from what was learned, else from its meaning, else from its type.

mod learned;
pub mod shapes;
mod stated;

use super::context::TableContext;
use super::totals::ByParent;
use super::{ParentColumns, parent_columns};
use std::borrow::Cow;

use crate::core::random::{Address, Stream};
use crate::core::value::calendar::{DAY, SECOND};
use crate::core::value::{Record, Value};
use crate::items::{self, Cues, Maker, Role};
use crate::model::Tree;
use crate::plan::{ColumnPlan, Generator, Program, Relation, TablePlan};
use crate::profile::{Moments, SamplePoint};
use crate::schema::{ColumnId, Type};
use crate::solve::Picker;

/// One cell of one row.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    program: &'a Program,
    plan: &'a TablePlan,
    column: ColumnId,
    planned: &'a ColumnPlan,
    ty: &'a Type,
    moments: Moments,
    /// The table's address.
    address: Address,
    /// The row's place in the whole table.
    pub serial: u64,
    parents: &'a [ParentColumns],
    totals: Option<&'a ByParent>,
    /// In place of the model's.
    tree: Option<&'a Tree>,
}

impl<'a> Cell<'a> {
    pub fn new(context: &'a TableContext, column: ColumnId, serial: u64, parents: &'a [ParentColumns]) -> Self {
        let TableContext { plan, run, addresses, .. } = context;
        let (planned, ty) = (&plan.columns[column], &plan.table.columns[column].ty);
        let totals = planned.total.as_ref().and_then(|_| run.totals.of(plan.id, column));
        let (moments, address) = (run.program.moments, addresses.table);
        Self {
            program: run.program,
            plan,
            column,
            planned,
            ty,
            moments,
            address,
            serial,
            parents,
            totals,
            tree: context.calibrations[column].get().map(|own| &own.tree),
        }
    }

    /// `quantile` says where in a learned distribution the value lies.
    #[inline(always)]
    pub fn draw(&self, row: &dyn Record, quantile: impl FnOnce() -> f64, stream: &mut Stream) -> Value {
        if let Generator::Learned { with_nulls: true } = self.planned.generator {
            return self.fitted(self.learned(row, quantile(), true, stream), row, stream);
        }
        let nulls = match &self.planned.stage {
            Some((status, reached)) => f64::from(!reached.contains(&row.cell(*status))),
            None => self.planned.nulls,
        };
        if stream.chance(nulls) { Value::Null } else { self.draw_present(row, stream) }
    }

    /// NULL only if the column can hold nothing else.
    #[inline(always)]
    pub fn draw_present(&self, row: &dyn Record, stream: &mut Stream) -> Value {
        let (planned, point) = (self.planned, |stream: &mut Stream| SamplePoint::Quantile(stream.unit()));
        let value = match planned.generator {
            Generator::Stated => return self.stated(row, point(stream), stream),
            Generator::Learned { .. } => {
                return self.fitted(self.learned(row, stream.unit(), false, stream), row, stream);
            }
            Generator::OneOf => {
                return stream.pick_skewed(planned.domain.listed.as_deref().unwrap_or_default()).clone();
            }
            Generator::ParentValue => self.parent_value(row).unwrap_or_else(|| self.item(row, stream)),
            Generator::After => self.after(row, stream).unwrap_or_else(|| self.item(row, stream)),
            Generator::Item(_) => self.item(row, stream),
            Generator::ByType => Value::Unset,
        };
        if self.is_allowed(&value) { value } else { self.fitted(Some(value).filter(Value::is_present), row, stream) }
    }

    fn parent_value(&self, row: &dyn Record) -> Option<Value> {
        let Some(Relation::SameAsParent(path)) = &self.planned.relation else { return None };
        Some(parent_columns::read(path, row, self.parents)).filter(Value::is_present)
    }

    #[inline(always)]
    fn item(&self, row: &dyn Record, stream: &mut Stream) -> Value {
        let item = self.planned.item.filter(|_| !matches!(self.ty, Type::Array(_)));
        item.map_or(Value::Unset, |item| (item.make)(&mut self.maker(row, stream)))
    }

    /// Whether the value needs no change to suit the column's type and its own CHECKs.
    #[inline(always)]
    pub fn is_allowed(&self, value: &Value) -> bool {
        let domain = &self.planned.domain;
        self.ty.holds_as_it_is(value)
            && domain.listed.is_none()
            && match value {
                Value::Int(tick) | Value::Date(tick) => domain.ticks.contains(*tick),
                other => {
                    self.ty.grid().and_then(|grid| grid.tick(other)).is_none_or(|tick| domain.ticks.contains(tick))
                }
            }
    }

    /// The moment that the column's own must follow.
    fn start(&self, row: &dyn Record) -> Option<i64> {
        match &self.planned.relation {
            Some(Relation::After(earlier) | Relation::EndOfMeeting(earlier)) => micros(&row.cell(*earlier)),
            Some(Relation::AfterParents(paths)) => {
                paths.iter().filter_map(|path| micros(&parent_columns::read(path, row, self.parents))).max()
            }
            _ => None,
        }
    }

    /// Makes a value up if none was drawn, or if it does not fit the column.
    fn fitted(&self, drawn: Option<Value>, row: &dyn Record, stream: &mut Stream) -> Value {
        let is_loose = self.plan.table.storage.is_loosely_typed && self.planned.content().is_some();
        let fit = |value| if is_loose { self.ty.coerce_lossy(&value).or(Some(value)) } else { self.ty.fit(value) };
        let fitted = drawn.and_then(fit).or_else(|| {
            let mut maker = self.maker(row, stream);
            shapes::made_up(self.planned.item, &mut maker).or_else(|| items::by_type(&mut maker))
        });
        fitted.filter(Value::is_present).map_or(Value::Null, |value| self.confined(value, stream))
    }

    #[inline(always)]
    fn maker<'m>(&self, row: &'m dyn Record, stream: &'m mut Stream) -> Maker<'m>
    where
        'a: 'm,
    {
        let text = |column: Option<ColumnId>| match row.cell(column?) {
            Cow::Borrowed(value) => value.as_str(),
            Cow::Owned(_) => None,
        };
        let cues = match &self.planned.relation {
            Some(Relation::Follows(givers)) => Cues(givers.map(text)),
            _ => Cues::default(),
        };
        let (locales, serial) = (&self.plan.locales, self.planned.is_serial.then_some(self.serial));
        Maker { cues, locales, serial, ..Maker::new(stream, self.address.at(self.serial), self.ty, self.moments.now) }
    }

    /// Moves a value that the column's own CHECKs rule out, which spares the solver most rows.
    pub fn confined(&self, value: Value, stream: &mut Stream) -> Value {
        let (domain, ty) = (&self.planned.domain, self.ty);
        let tick = || ty.grid()?.nearest_tick(&value);
        match &domain.listed {
            Some(listed) if listed.is_empty() => Value::Null,
            // A word that is on the list only by chance would crowd out the others.
            Some(listed) if self.planned.content().is_none() && *ty != Type::Bool => stream.pick_skewed(listed).clone(),
            Some(listed) if !listed.iter().any(|allowed| allowed.equals(&value)) => stream.pick(listed).clone(),
            None if tick().is_some_and(|tick| !domain.ticks.contains(tick)) => {
                Picker { stream, clock: self.moments.clock, boldness: 0 }.pick(domain, ty, &value).unwrap_or(value)
            }
            _ => value,
        }
    }

    /// A moment soon after the one that it follows. Only a deadline may lie in the future.
    fn after(&self, row: &dyn Record, stream: &mut Stream) -> Option<Value> {
        let start = self.start(row)?;
        let left = self.moments.now.saturating_sub(start).max(0) as f64;
        let gap = match (self.planned.item?.role, &self.planned.relation) {
            (_, Some(Relation::EndOfMeeting(_))) => stream.pick(&[15, 30, 30, 45, 60, 60, 90, 120]) * 60 * SECOND,
            (Role::Deadline, _) => stream.between(3, 45) * DAY,
            (_, Some(Relation::AfterParents(_))) => (left * stream.unit().powi(2)) as i64,
            _ => stream.log_normal(4.0 * DAY as f64, 1.3).min(left * stream.unit()) as i64,
        };
        // Rounding down to what the column holds must not put it before the start.
        let tick = if *self.ty == Type::Date { DAY } else { SECOND };
        let moment = start.saturating_add(gap).div_euclid(tick) * tick;
        let moment = if moment < start { moment.saturating_add(tick) } else { moment };
        self.ty.fit(Maker::new(stream, self.address, self.ty, self.moments.now).moment(moment))
    }
}

/// A whole number counts seconds since 1970.
fn micros(moment: &Value) -> Option<i64> {
    if let Value::Int(seconds) = moment { seconds.checked_mul(SECOND) } else { moment.micros() }
}
