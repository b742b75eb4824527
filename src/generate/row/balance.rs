//! A row's share of its family's sum. The shares follow from the family's own randomness, so any row can work out its own.

use rust_decimal::Decimal;

use super::RowBuilder;
use crate::core::random::{Address, Stream};
use crate::core::value::{Record, RecordMut, Value};
use crate::generate::layout::Member;
use crate::model::{Level, Rule, position};
use crate::plan::{AmountColumns, BalancePlan};
use crate::schema::ColumnId;

/// A family of twice as many rows balances in groups of this size, so that no row has to draw many amounts.
const GROUP: u64 = 3;
const TRIES: usize = 8;

impl RowBuilder<'_> {
    pub fn take_share(&self, plan: &BalancePlan, row: &mut dyn RecordMut) -> Option<()> {
        let (balance, member) =
            (self.plan.profile.balance.as_ref()?, self.context.layout.family(plan.link, self.slot()?)?);
        let address = self.picker(plan.link).address.named("sum").at(member.parent as u64);
        let units = if balance.total.is_zero() {
            self.share_of_zero(plan, member, address)
        } else {
            share_of(i64::try_from(balance.total / plan.unit).ok()?, member, address)
        };
        let share = plan.unit * Decimal::from(units);
        row.set(balance.share, Value::Decimal(share));
        match plan.columns {
            AmountColumns::Signed(column) => self.offer(column, Value::Decimal(share), row),
            AmountColumns::Unsigned(column) => self.offer(column, Value::Decimal(share.abs()), row),
            AmountColumns::DebitAndCredit(debit, credit) => {
                let (used, other) = if units < 0 { (credit, debit) } else { (debit, credit) };
                self.offer(used, Value::Decimal(share.abs()), row);
                let planned = &self.plan.columns[other];
                let is_null = match planned.content() {
                    Some(content) => content.share(|level| *level == Level::Null) > 0.0,
                    None => !planned.domain.ticks.contains(0),
                };
                self.offer(other, if is_null && planned.domain.allows_null { Value::Null } else { Value::Int(0) }, row);
            }
        }
        Some(())
    }

    /// The row's part of its parent's total. All of a row's columns take the same share of theirs.
    pub fn part_of_total(&self, column: ColumnId, link: usize, row: &dyn Record) -> Option<Value> {
        let (planned, member) = (&self.plan.columns[column], self.context.layout.family(link, self.slot()?)?);
        let (Rule::SharesTotal { term, .. }, scale) = (planned.rule()?, planned.content()?.scale?) else { return None };
        let (tick, address) = (scale.tick(), self.picker(link).address.named("shares").at(member.parent as u64));
        let total = (position(&self.read(*term, row))? / tick).round() as i64;
        Some(scale.value(share_of(total, member, address) as f64 * tick))
    }

    /// A value that the column does not take is left to the solver.
    fn offer(&self, column: ColumnId, value: Value, row: &mut dyn RecordMut) {
        let (planned, ty) = (&self.plan.columns[column], &self.plan.table.columns[column].ty);
        let is_in_domain = |tick| !planned.is_closed && planned.domain.covered_ticks(ty).contains(tick);
        let is_allowed =
            |value: &Value| value.is_null() || ty.grid().and_then(|grid| grid.tick(value)).is_some_and(is_in_domain);
        if let Some(value) = ty.store(&value).filter(|value| is_allowed(value) && row.cell(column).is_unset()) {
            row.set(column, value);
        }
    }

    /// One row of each group makes up for the others.
    fn share_of_zero(&self, plan: &BalancePlan, Member { number, size, .. }: Member, address: Address) -> i64 {
        let last = (size / GROUP).max(1) - 1;
        let group = (number / GROUP).min(last);
        let (number, size) = (number - group * GROUP, if group == last { size - last * GROUP } else { GROUP });
        let (stream, (least, most), others) = (&mut address.at(group).stream(), plan.limits, size.max(2) as i64 - 1);
        // Scaled so that the rows' mean stays that of the column.
        let part = |_| {
            let drawn = self.usual_amount(plan, stream) as f64 * size as f64 / (2 * others) as f64;
            (drawn as i64).min(most / others).max(least)
        };
        let parts: Vec<_> = (0..others).map(part).collect();
        let sign = if stream.chance(0.5) { 1 } else { -1 };
        sign * if number == 0 { parts.iter().sum() } else { -parts[number as usize - 1] }
    }

    /// In units.
    fn usual_amount(&self, plan: &BalancePlan, stream: &mut Stream) -> i64 {
        let blank = vec![Value::Unset; self.plan.columns.len()];
        let units = |_| {
            let drawn = self.draw(plan.columns.first(), &blank, stream).to_decimal()?.abs().checked_div(plan.unit)?;
            i64::try_from(drawn).ok().filter(|units| *units > 0)
        };
        (0..TRIES).find_map(units).unwrap_or(plan.limits.0)
    }
}

/// The total is cut at uneven steps, and a row has what lies between two cuts.
fn share_of(total: i64, Member { number, size, .. }: Member, address: Address) -> i64 {
    let cut = |place: u64| match place {
        0 => 0,
        _ if place == size => total,
        _ => (total as f64 * (place as f64 + 0.7 * (address.at(place).stream().unit() - 0.5)) / size as f64).round()
            as i64,
    };
    cut(number + 1) - cut(number)
}
