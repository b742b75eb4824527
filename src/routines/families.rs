//! Triggers that judge a whole family, and so must wait until it is there.

use sqlparser::tokenizer::Token;

use super::terms::Cell;
use super::{Bodies, active};
use crate::core::value::Value;
use crate::profile::{FamilyCell, FamilyRule, Line, RuleOrigin, TableProfile};
use crate::schema::graph::with_parents;
use crate::schema::{Check, Firing, RoutineKind, Schema, Table, TableId};

pub struct TriggerRule {
    /// The trigger's.
    table: TableId,
    line: Line,
    rule: FamilyRule,
}

/// The guide's columns from `width` on are `cells`.
pub fn recognise(table: TableId, guide: &Check, width: usize, cells: &[Cell]) -> Option<TriggerRule> {
    let total = |column: usize| match &cells[column.checked_sub(width)?] {
        Cell::Total { key, fold, expr } => Some(FamilyCell { column, key: *key, fold: *fold, expr }),
        Cell::Parent(_) => None,
    };
    let totals: Vec<_> = guide.expr.columns().into_iter().filter_map(total).collect();
    let mut rule = FamilyRule::recognise(&guide.expr, &totals, &Value::Null)?;
    // A child's trigger never sees a parent without children.
    let fewest_seen = if rule.sum.as_ref().is_some_and(|(_, total)| total.is_zero()) { 2 } else { 1 };
    if rule.key.table == table && rule.least <= fewest_seen && rule.sum.iter().all(|(_, total)| total.is_zero()) {
        rule.least = 0;
    }
    // A mere upper limit is met by replacing the rows that are refused.
    (rule.least > 0 || rule.sum.is_some()).then(|| TriggerRule { table, line: Line::of(&guide.name), rule })
}

impl TriggerRule {
    /// One that the profile or another trigger is in the way of is left to the database.
    pub fn apply(self, tables: &mut [Table], profiles: &mut [TableProfile]) {
        let (child, Self { table, line, rule }) = (self.rule.key.table, self);
        profiles[table].has_waiting_trigger = true;
        if profiles[child].machine.is_none() {
            _ = rule.apply(&mut tables[child], &mut profiles[child], &line, RuleOrigin::Trigger);
        }
    }
}

/// Whether a deferrable trigger of the table names one of its descendants.
pub fn waits_for_children(schema: &Schema, id: TableId, bodies: &Bodies) -> bool {
    let deferrable = active(&schema.tables[id])
        .zip(bodies)
        .filter(|(routine, _)| matches!(routine.kind, RoutineKind::Trigger { firing: Firing::Deferrable, .. }));
    let words: Vec<_> = deferrable
        .flat_map(|(_, body)| body)
        .filter_map(|token| if let Token::Word(word) = token { Some(&word.value) } else { None })
        .collect();
    let is_named =
        |other: &TableId| words.iter().any(|word| word.eq_ignore_ascii_case(&schema.tables[*other].name.name));
    (0..schema.tables.len())
        .filter(is_named)
        .any(|other| other != id && with_parents(schema, &[other], usize::MAX).contains(&id))
}
