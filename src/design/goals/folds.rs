//! Moving a count, a sum or an extreme: by bringing rows in, sending them away, or changing what they add.

use rust_decimal::Decimal;

use super::Pursuit;
use super::world::Binding;
use crate::core::value::Value;
use crate::design::query::Folding;
use crate::schema::{Check, Comparison, Expr};
use crate::solve::Fold;

const MOST_STEPS: usize = 5000;
const HALVINGS: usize = 10;

fn condition(expr: Expr) -> Check {
    Check::new("", "the aggregate", expr)
}

impl Pursuit<'_, '_> {
    /// Takes steps towards `target` until the conditions hold, which may be sooner.
    pub(super) fn move_fold(
        &mut self,
        fold: &Folding,
        outer: &mut Binding,
        target: &Value,
        conditions: &[Check],
    ) -> bool {
        let mut changed = Vec::new();
        for _ in 0..MOST_STEPS {
            self.scene.update(outer, conditions.iter().map(|condition| &condition.expr));
            if self.first_unmet(outer, conditions).is_none() || outer.row[fold.cell].is_same(target) {
                return true;
            }
            let members = self.scene.members(fold, outer);
            let is_short = outer.row[fold.cell].compare(target).is_none_or(|order| order.is_lt());
            let has_moved = match fold.fold {
                _ if members.iter().all(|(_, value)| !value.is_present()) => self.bring_in(fold, outer, &members),
                Fold::Count if is_short => self.bring_in(fold, outer, &members),
                Fold::Count => members.iter().any(|(member, value)| value.is_present() && self.send_away(fold, member)),
                Fold::Sum | Fold::Average => {
                    let values = || members.iter().filter_map(|(_, value)| value.to_decimal());
                    let wanted = target.to_decimal().unwrap_or_default().saturating_mul(if fold.fold == Fold::Sum {
                        Decimal::ONE
                    } else {
                        values().count().into()
                    });
                    let gap = values().fold(wanted, Decimal::saturating_sub);
                    match members.iter().find(|(member, _)| !changed.contains(&member.places)) {
                        Some((member, value)) => {
                            changed.push(member.places.clone());
                            self.shift(fold, member, value, gap);
                            true
                        }
                        None if is_short || fold.fold == Fold::Average => self.bring_in(fold, outer, &members),
                        None => members.iter().any(|(member, _)| self.send_away(fold, member)),
                    }
                }
                // One row can pass an extreme, but every row must stay within it.
                _ => {
                    let is_beyond = |value: &Value| {
                        value
                            .compare(target)
                            .is_some_and(|order| order.is_ne() && order.is_gt() == (fold.fold == Fold::Greatest))
                    };
                    let beyond = members.iter().find(|(_, value)| is_beyond(value));
                    beyond.into_iter().chain(members.iter().filter(|_| beyond.is_none())).any(|(member, _)| {
                        self.change(fold, member, Comparison::Equal, target)
                            || (beyond.is_some() && self.send_away(fold, member))
                    })
                }
            };
            if !has_moved || self.scene.is_exhausted() {
                break;
            }
        }
        false
    }

    fn bring_in(&mut self, fold: &Folding, outer: &Binding, members: &[(Binding, Value)]) -> bool {
        let present = members.iter().filter(|(_, value)| value.is_present());
        let differs = |(_, value): &(Binding, Value)| {
            condition(fold.expr.clone().compare(Comparison::NotEqual, Expr::Literal(value.clone())))
        };
        let distinct = present.clone().filter(|_| fold.is_distinct).map(differs);
        let further: Vec<_> = distinct.chain([condition(fold.expr.clone().null_test().negated())]).collect();
        present.clone().for_each(|(member, _)| self.scene.hold(fold.block, member));
        let known: std::collections::HashSet<_> = present.map(|(member, _)| &member.places).collect();
        let found = self.witness(fold.block, outer, &further, &|_, binding| !known.contains(&binding.places));
        found
            .iter()
            .filter(|_| fold.fold == Fold::Count)
            .for_each(|member| self.scene.hold_cells([&fold.expr], member));
        found.is_some()
    }

    fn send_away(&mut self, fold: &Folding, member: &Binding) -> bool {
        let conditions = &self.scene.query.blocks[fold.block].conditions;
        // A filter is changed before a key, and those usually come last.
        conditions.iter().rev().any(|own| self.attempt(fold.block, member, &[condition(own.expr.clone().negated())]))
    }

    /// Adds the gap to what one member gives, or as much of it as the member's constraints allow.
    fn shift(&mut self, fold: &Folding, member: &Binding, value: &Value, gap: Decimal) -> bool {
        let (own, towards) = (
            value.to_decimal().unwrap_or_default(),
            if gap.is_sign_positive() { Comparison::GreaterOrEqual } else { Comparison::LessOrEqual },
        );
        let reaching = |share: Decimal| Value::Decimal(own.saturating_add(gap * share).round_dp(4));
        if self.change(fold, member, Comparison::Equal, &reaching(Decimal::ONE))
            || self.change(fold, member, towards, &reaching(Decimal::ONE))
        {
            return true;
        }
        let (mut reached, mut beyond) = (Decimal::ZERO, Decimal::ONE);
        for _ in 0..HALVINGS {
            let (middle, mark) = ((reached + beyond) / Decimal::TWO, self.scene.world.mark());
            *(if self.change(fold, member, towards, &reaching(middle)) { &mut reached } else { &mut beyond }) = middle;
            self.scene.world.undo(mark);
        }
        self.change(fold, member, towards, &reaching(reached))
    }

    fn change(&mut self, fold: &Folding, member: &Binding, comparison: Comparison, value: &Value) -> bool {
        let wanted = condition(fold.expr.clone().compare(comparison, Expr::Literal(value.clone())));
        self.attempt(fold.block, member, &[&self.scene.query.blocks[fold.block].conditions[..], &[wanted]].concat())
    }

    fn attempt(&mut self, block: usize, member: &Binding, conditions: &[Check]) -> bool {
        let mark = self.scene.world.mark();
        self.meet(block, &mut member.clone(), conditions) || {
            self.scene.world.undo(mark);
            false
        }
    }
}
