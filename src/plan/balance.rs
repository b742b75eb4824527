//! How a row comes to add its share to a family's sum.

use rust_decimal::Decimal;

use super::{Program, Step, TablePlan};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::profile::RuleOrigin;
use crate::schema::{ColumnId, Expr, Function, TableId, Type, Unit};

#[derive(Debug, Clone, PartialEq)]
pub struct BalancePlan {
    /// The link to the parent, by its place among the table's.
    pub link: usize,
    pub columns: AmountColumns,
    /// Every share is a multiple of it.
    pub unit: Decimal,
    /// The smallest and the largest share that the column takes, in units.
    pub limits: (i64, i64),
}

/// The cells that a share is written to. The solver makes the others agree.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AmountColumns {
    Signed(ColumnId),
    DebitAndCredit(ColumnId, ColumnId),
    /// Other columns give the sign.
    Unsigned(ColumnId),
}

impl AmountColumns {
    pub fn first(self) -> ColumnId {
        let (Self::Signed(id) | Self::DebitAndCredit(id, _) | Self::Unsigned(id)) = self;
        id
    }
}

pub fn check(program: &mut Program, id: TableId) -> Result<()> {
    let plan = &program.tables[id];
    let Some(balance) = plan.profile.balance.as_ref().filter(|_| plan.count.rows > 0) else { return Ok(()) };
    let (name, parent) = (&plan.table.name, &program.tables[program.schema.key(balance.key).parent]);
    if !balance.total.is_zero() && parent.count.rows == 0 && plan.existing > 0 {
        let parent = &parent.table.name;
        return Err(balance
            .line
            .error(format_args!("new rows of {name} would spoil the sums unless {parent} gets new rows too")));
    }
    if compile(plan).is_none() && balance.origin != RuleOrigin::Source {
        return Err(balance
            .line
            .error(format_args!("the sum reads no number of {name} that seedbed is free to choose")));
    }
    if plan.requests.extra.iter().any(|request| !request.is_verbatim()) {
        program.warnings.push(format!("{}: the fixed rows of {name} are not counted in the sum", balance.line));
    }
    Ok(())
}

pub fn compile(plan: &TablePlan) -> Option<BalancePlan> {
    let balance = plan.profile.balance.as_ref()?;
    let link = plan.links.iter().position(|link| link.key.id == balance.key)?;
    let columns = match &balance.amount {
        Expr::Call(Function::Subtract, sides) => {
            bare(&sides[0]).zip(bare(&sides[1])).map(|(debit, credit)| AmountColumns::DebitAndCredit(debit, credit))
        }
        other => bare(other).map(AmountColumns::Signed),
    };
    let is_amount = |id: &ColumnId| plan.table.columns[*id].ty.is_number() && plan.columns[*id].step == Step::Draw;
    let widest = balance
        .amount
        .columns()
        .into_iter()
        .filter(is_amount)
        .max_by_key(|id| (!plan.table.columns[*id].ty.is_whole_number(), plan.values(*id)));
    let columns = columns.or(widest.map(AmountColumns::Unsigned)).filter(|columns| is_amount(&columns.first()))?;

    let (planned, ty) = (&plan.columns[columns.first()], &plan.table.columns[columns.first()].ty);
    let (grid, learned) = (ty.grid()?, planned.content().and_then(|content| content.scale));
    let places = if let Unit::Fraction { scale } = grid.unit { scale.max(0) as u32 } else { 0 };
    let places = places.min(learned.map_or(2, |scale| scale.places)).max(balance.total.normalize().scale());
    // Floating point adds quarters exactly, and cents not.
    let is_binary = places > 0 && (*ty == Type::Float || plan.table.storage.is_loosely_typed);
    let unit = match places {
        _ if !is_binary || !(balance.total * Decimal::from(4)).is_integer() => Decimal::new(1, places),
        1 => Decimal::new(5, 1),
        _ => Decimal::new(25, 2),
    };
    let positive = planned.domain.covered_ticks(ty).within(1, i64::MAX);
    let units = |tick: Option<i64>| Value::to_decimal(&grid.value(tick?))?.checked_div(unit);
    let whole = |units: Option<Decimal>| units.and_then(|units| i64::try_from(units).ok());
    let least = whole(units(positive.first()).map(|units| units.ceil())).unwrap_or(1);
    let most = whole(units(positive.last())).unwrap_or(i64::MAX).min(i64::MAX / 16).max(least);
    Some(BalancePlan { link, columns, unit, limits: (least, most) })
}

fn bare(expr: &Expr) -> Option<ColumnId> {
    match expr {
        Expr::Call(Function::Coalesce, args) => bare(&args[0]),
        other => other.as_column(),
    }
}
