//! Rules over the children of one parent: how many there are, and what they add up to.
//!
//! A rule is recognised by trying it on made-up counts and sums, so it does not matter how it is spelt.

use rust_decimal::Decimal;

use super::{Balance, CompiledProfile, Line, Per, TableProfile};
use crate::core::value::Value;
use crate::model::{self, Model, link_name};
use crate::schema::{Check, Column, ColumnId, Comparison, Expr, ForeignKeyId, Function, Table, Type};
use crate::solve::{Context, Fold, Verdict};

/// A cell of a rule that holds an aggregate of the family.
pub struct FamilyCell<'a> {
    pub column: ColumnId,
    pub key: ForeignKeyId,
    pub fold: Fold,
    /// Over a child's row.
    pub expr: &'a Expr,
}

pub struct FamilyRule {
    pub key: ForeignKeyId,
    pub least: u64,
    pub most: u64,
    /// What each child adds, and what that must come to.
    pub sum: Option<(Expr, Decimal)>,
}

/// How firmly a rule is held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RuleOrigin {
    Profile,
    Trigger,
    /// It gives way to the constraints.
    Source,
}

impl FamilyRule {
    /// What makes `condition` true whatever else it reads. `empty_sum` is a sum of no children.
    pub fn recognise(condition: &Expr, cells: &[FamilyCell], empty_sum: &Value) -> Option<Self> {
        let (key, read) = (cells.first()?.key, condition.columns());
        let is_count = |cell: &&FamilyCell| cell.fold == Fold::Count && cell.expr.columns().is_empty();
        let mut sums: Vec<_> = cells.iter().filter(|cell| cell.fold == Fold::Sum).map(|cell| cell.expr).collect();
        sums.dedup();
        let is_plain = |cell: &FamilyCell| cell.key == key && (cell.fold == Fold::Sum || is_count(&cell));
        if sums.len() > 2 || !cells.iter().all(is_plain) {
            return None;
        }
        // Of two sums, the second is held still while the first is tried beside it.
        let base = if sums.len() == 2 { Decimal::from(700) } else { Decimal::ZERO };
        let passes = |count: u64, total: Decimal| {
            let mut row = vec![Value::Unset; read.last().map_or(0, |last| last + 1)];
            for cell in cells.iter().filter(|cell| read.contains(&cell.column)) {
                row[cell.column] = match cell.fold {
                    Fold::Count => Value::Int(count as i64),
                    _ if count == 0 => empty_sum.clone(),
                    _ => Value::Decimal(if cell.expr == sums[0] { base + total } else { base }),
                };
            }
            Context { row: &row, clock: 0 }.judge(condition) == Verdict::Passes
        };
        let numbers = literals(condition);
        let whole = numbers.iter().filter_map(|number| u64::try_from(*number).ok());
        let mut counts: Vec<_> =
            whole.flat_map(|count| [count.saturating_sub(1), count, count.saturating_add(1)]).chain(0..3).collect();
        counts.sort_unstable();
        let (total, allowed) = [Decimal::ZERO].into_iter().chain(numbers).find_map(|total| {
            let allowed: Vec<_> = counts.iter().copied().filter(|count| passes(*count, total)).collect();
            allowed.last().is_some_and(|count| *count > 0).then_some((total, allowed))
        })?;
        let (least, most) = (allowed[0], allowed[allowed.len() - 1]);
        let is_exact = [Decimal::ONE, Decimal::NEGATIVE_ONE].iter().all(|step| !passes(most, total + step));
        let has_gap = counts.iter().any(|count| (least.max(2)..most).contains(count) && !allowed.contains(count));
        let never_null = |expr: &Expr| Expr::Call(Function::Coalesce, vec![expr.clone(), Expr::Literal(Value::Int(0))]);
        let sum = match sums[..] {
            [] if least == 0 && !allowed.contains(&1) => return None,
            [] => None,
            _ if !is_exact => return None,
            [amount] => Some((amount.clone(), total)),
            _ => Some((never_null(sums[0]) - never_null(sums[1]), total)),
        };
        // A parent that has children already would get more than its total.
        let least = least.max((!total.is_zero()).into());
        let most = if counts.last() == Some(&most) { Per::UNLIMITED } else { most };
        (!has_gap).then_some(Self { key, least, most, sum })
    }

    /// `table` and `profile` are the children's. The error says what is in the way.
    pub fn apply(
        self,
        table: &mut Table,
        profile: &mut TableProfile,
        line: &Line,
        origin: RuleOrigin,
    ) -> Result<(), String> {
        let Self { key, mut least, mut most, sum } = self;
        if table.foreign_keys[key.index].parent == key.table {
            return Err("a rule cannot count or add up a table's rows under its own".into());
        }
        let mut per_line = line.clone();
        if let Some(known) = profile.per.iter().find(|per| per.key == key) {
            per_line = if known.is_binding() { known.line.clone() } else { per_line };
            (least, most) = (least.max(known.least), most.min(known.most));
        }
        let needs_two = sum.as_ref().is_some_and(|(_, total)| total.is_zero());
        least = if needs_two && least == 1 { 2 } else { least };
        if least > most || (needs_two && most < 2) {
            return Err(format!("no number of {} under one parent suits both this and {per_line}", table.name));
        }
        match (sum, &profile.balance) {
            (Some((amount, total)), Some(known))
                if (&known.amount, known.total, known.key) != (&amount, total, key) =>
            {
                return Err(format!("{} can have only one sum, and has that of {}", table.name, known.line));
            }
            (Some((amount, total)), None) => {
                let share = table.columns.len();
                let name = format!("its share of the sum of {line}");
                table
                    .columns
                    .push(Column { generated: Some(Expr::Opaque(Vec::new())), ..Column::new(name, Type::NUMBER, "") });
                let expr = amount.clone().compare(Comparison::Equal, Expr::Column(share));
                let expr = Expr::And(vec![amount.clone().null_test().negated(), expr]);
                let check =
                    Check::new(format!("from {line}"), format!("the rows under each parent add up to {total}"), expr);
                match origin {
                    RuleOrigin::Source => profile.guides.push(check),
                    _ => table.checks.push(Check { is_stated: true, ..check }),
                }
                profile.balance = Some(Balance { key, amount, total, share, origin, line: line.clone() });
            }
            _ => {}
        }
        profile.per.retain(|per| per.key != key);
        profile.per.push(Per { key, least, most, line: per_line });
        Ok(())
    }
}

fn literals(expr: &Expr) -> Vec<Decimal> {
    match expr {
        Expr::Literal(value @ (Value::Int(_) | Value::Decimal(_) | Value::Float(_))) => {
            value.to_decimal().into_iter().collect()
        }
        other => other.children().into_iter().flat_map(literals).collect(),
    }
}

/// Has the families balance where the source's do, unless the profile says how their amounts are made.
pub fn add_learned_balances(compiled: &mut CompiledProfile, model: &Model) {
    let (schema, mut tables) = (compiled.schema.clone(), compiled.schema.tables.to_vec());
    for (table, profile) in tables.iter_mut().zip(&mut compiled.tables) {
        let Some((link, amount)) = model.table(&table.name).and_then(|learned| learned.balance(table)) else {
            continue;
        };
        let key = model::find(&table.foreign_keys, link, |key| link_name(&schema, table, key)).map(|key| key.id);
        let is_open = profile.machine.is_none() && amount.columns().iter().all(|id| profile.recipe(*id).is_none());
        if let Some(key) = key.filter(|_| is_open) {
            let rule = FamilyRule { key, least: 0, most: Per::UNLIMITED, sum: Some((amount, Decimal::ZERO)) };
            _ = rule.apply(table, profile, &Line::of("the source"), RuleOrigin::Source);
        }
    }
    compiled.schema = schema.with_tables(tables);
}
