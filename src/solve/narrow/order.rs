//! Narrowing by comparisons: directly against a limit, or by bisection through a monotone term.

use std::cmp::Ordering;

use super::Narrower;
use crate::core::value::Value;
use crate::schema::{Comparison, Expr, Function, Grid, Type};
use crate::solve::domain::Demand;
use crate::solve::{Domain, Spans};

impl Narrower<'_> {
    pub(super) fn bound(&mut self, domain: Domain, comparison: Comparison, limit: &Value) -> Domain {
        bound(domain, self.ty, comparison, limit)
    }

    /// Finds where `left` crosses `right` as the column grows. A term that turns back on itself is left alone.
    pub(super) fn bisect(&mut self, mut domain: Domain, comparison: Comparison, left: &Expr, right: &Expr) -> Domain {
        let (Some(grid), Some(first), Some(last)) = (self.ty.grid(), domain.ticks.first(), domain.ticks.last()) else {
            return domain;
        };
        if domain.listed.is_some() || !self.is_monotone(left) || !self.is_monotone(right) {
            return domain;
        }
        // Far enough for any real limit, and near enough for products not to overflow.
        let (low, high) = (first.max(-1 << 40).min(last), last.min(1 << 40).max(first));
        let mut order = |tick| self.order_at(&grid, tick, left, right);
        let (Some(at_low), Some(at_high)) = (order(low), order(high)) else { return domain };
        let rising = at_low <= at_high;
        let mut first_past = |level: Ordering| {
            let (mut below, mut above) = (low - 1, high + 1);
            while above - below > 1 {
                let middle = below + (above - below) / 2;
                let found = order(middle).map(|found| if rising { found } else { found.reverse() });
                *(if found > Some(level) { &mut above } else { &mut below }) = middle;
            }
            above
        };
        let (start, end) = (first_past(Ordering::Less), first_past(Ordering::Equal));
        let comparison = if rising { comparison } else { comparison.mirrored() };
        domain.ticks = domain.ticks.intersect(&ticks_where(comparison, end - 1, start));
        domain
    }

    fn order_at(&mut self, grid: &Grid, tick: i64, left: &Expr, right: &Expr) -> Option<Ordering> {
        self.with(&grid.value(tick), |context| context.value(left).ok()?.compare(&context.value(right).ok()?))
    }

    fn is_monotone(&self, term: &Expr) -> bool {
        use Function::*;
        let turns = |part: &Expr| match part {
            Expr::Call(Extract, args) => {
                !matches!(&args[0], Expr::Literal(Value::Text(field)) if field == "year" || field == "epoch")
            }
            Expr::Call(Divide | DivideExactly, args) => self.reads_subject(&args[1]),
            Expr::Call(Multiply, args) => args.iter().all(|arg| self.reads_subject(arg)),
            Expr::Call(Add | Subtract | Round | Truncate | Floor | Ceiling | Least | Greatest | Coalesce, _)
            | Expr::Call(StartOf | DateText | DateTimeText | DayNumber | Fold | Sign, _)
            | Expr::Column(_) => false,
            Expr::Cast(_, ty) => ty.is_text() || matches!(ty, Type::Time | Type::LongTime),
            _ => true,
        };
        !term.any(&|part| self.reads_subject(part) && turns(part))
    }
}

/// Narrows a value of type `ty` by `value comparison limit`.
pub(super) fn bound(mut domain: Domain, ty: &Type, comparison: Comparison, limit: &Value) -> Domain {
    if let Some(listed) = &mut domain.listed {
        listed.retain(|value| {
            [value.compare(limit), value.folded().compare(&limit.folded())]
                .iter()
                .any(|order| order.is_none_or(|order| comparison.holds(order)))
        });
        return domain;
    }
    let neighbours = ty.grid().and_then(|grid| grid.neighbours(limit));
    if let Some(side) = off_grid(ty, comparison, limit) {
        domain.demands.push(Demand::Beside(limit.clone(), side));
    } else if let Some((below, above)) = neighbours {
        let allowed = if comparison == Comparison::Equal {
            Spans::between(below, above)
        } else {
            ticks_where(comparison, below, above)
        };
        domain.ticks = domain.ticks.intersect(&allowed);
    }
    if comparison == Comparison::Equal {
        domain.listed = Some(ty.store(limit).into_iter().collect());
    } else if neighbours.is_none() && comparison != Comparison::NotEqual {
        domain.demands.push(Demand::Near(limit.clone()));
    }
    domain
}

/// The side of `limit` that is asked for, if the type has such numbers but its grid does not.
fn off_grid(ty: &Type, comparison: Comparison, limit: &Value) -> Option<Ordering> {
    let grid = ty.grid().filter(|_| matches!(ty, Type::Decimal { .. } | Type::Float))?;
    let (number, stored) = (limit.magnitude()?, ty.store(limit)?);
    let side =
        [Ordering::Equal, Ordering::Greater, Ordering::Less].into_iter().rfind(|side| comparison.holds(*side))?;
    let (ticks, is_outwards) = (number.abs() * grid.ticks_per_unit(), (side == Ordering::Greater) == (number > 0.0));
    let is_finer = || ty.store(&Value::Float(number / 10.0)).and_then(|tenth| tenth.magnitude()) != Some(0.0);
    let is_off = match side {
        _ if comparison == Comparison::NotEqual || !stored.equals(limit) => false,
        Ordering::Equal => ticks > grid.max as f64,
        _ if is_outwards => ticks >= grid.max as f64,
        _ => ticks > 0.0 && ticks < 1.001 && is_finer(),
    };
    is_off.then_some(side)
}

/// The ticks that compare as asked with a limit: `below` is the last tick not over it, `above` the first not under it.
pub(super) fn ticks_where(comparison: Comparison, below: i64, above: i64) -> Spans {
    let under = Spans::between(i64::MIN, above.saturating_sub(1));
    let over = Spans::between(below.saturating_add(1), i64::MAX);
    match comparison {
        Comparison::Equal => Spans::between(above, below),
        Comparison::NotEqual => under.union(&over),
        Comparison::Less => under,
        Comparison::LessOrEqual => Spans::between(i64::MIN, below),
        Comparison::Greater => over,
        Comparison::GreaterOrEqual => Spans::between(above, i64::MAX),
    }
}
