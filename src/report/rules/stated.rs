//! The profile's rules and expressions and the schema's CHECKs, tried on one side's rows.

use super::Tried;
use crate::core::error::Result;
use crate::core::value::{Row, Value};

use crate::profile::{Recipe, RuleOrigin, TableProfile};
use crate::report::figures::{Origin, RuleKind};
use crate::report::side::View;
use crate::schema::{Expr, Function, Table};
use crate::solve::{Context, Fold, Verdict};

/// A sampled text is cut short at about this length.
const LONGEST_JUDGED: usize = 3000;

pub(super) fn try_out(view: &mut View) -> Result<Vec<Tried>> {
    let Some((table, profile)) =
        view.side.stated.map(|stated| (&stated.schema.tables[view.id], &stated.tables[view.id]))
    else {
        return Ok(Vec::new());
    };
    let (rows, clock) = (with_extra_cells(view, table, profile)?, view.side.clock);
    let tried = |rule, origin, is_exact, tally| Tried {
        rule,
        origin,
        is_exact,
        crosses_cycle: false,
        kind: RuleKind::Other,
        profile_line: None,
        tally,
    };
    // What held when the row was made need not hold today.
    let is_timeless = |expr: &Expr| !expr.any(&|part| matches!(part, Expr::Call(Function::Now, _)));

    let reads_share = |expr: &Expr| profile.balance.iter().any(|balance| expr.columns().contains(&balance.share));
    let checks =
        table.checks.iter().filter(|check| is_timeless(&check.expr) && !reads_share(&check.expr)).map(|check| {
            let verdicts = rows.iter().map(|row| Context { row, clock }.judge(&check.expr));
            let tally =
                verdicts.map(|verdict| (verdict != Verdict::Open).then_some(verdict == Verdict::Passes)).collect();
            tried(check.text.clone(), if check.is_stated { Origin::Profile } else { Origin::Schema }, true, tally)
        });
    let mut all: Vec<_> = checks.collect();
    for (id, own) in &profile.columns {
        let Some(Recipe::Expr(expr)) = own.recipe() else { continue };
        let column = &table.columns[*id];
        let holds = |row: &Row| {
            let computed = column.ty.receive(&Context { row, clock }.value(expr).ok()?)?;
            let held = Some(&row[*id]).filter(|held| held.is_present())?;
            let floats = computed.magnitude().zip(held.magnitude()).filter(|_| column.ty == crate::schema::Type::Float);
            Some(computed.is_same(held) || floats.is_some_and(|(own, held)| (own - held).abs() <= 1e-6 * held.abs()))
        };
        let rule = format!("{} is as {} computes it", column.name, own.line);
        all.push(tried(rule, Origin::Profile, true, rows.iter().map(holds).collect()));
    }
    let schema = view.side.schema;
    for (child, own) in view.side.stated.iter().flat_map(|stated| stated.tables.iter().enumerate()).collect::<Vec<_>>()
    {
        for (per, key) in own.per.iter().map(|per| (per, schema.key(per.key))) {
            if key.parent == view.id
                && let Some(families) = view.families(child, key)?
            {
                let name = schema.list([child]);
                if per.is_binding() {
                    let is_within = |family: Vec<_>| Some((per.least..=per.most).contains(&(family.len() as u64)));
                    let rule = format!("a row has {} of {name}", per.range_for(1));
                    all.push(tried(rule, Origin::Profile, false, families.each().map(is_within).collect()));
                }
                if let Some(balance) = own.balance.as_ref().filter(|own| {
                    own.key == key.id && own.amount.columns().iter().all(|id| *id < families.child.columns.len())
                }) {
                    let adds_up = |family: Vec<&Row>| {
                        let sum = (!family.is_empty()).then(|| Fold::Sum.of_rows(&balance.amount, family, clock))?;
                        Some((sum.to_decimal()? - balance.total).round_dp(6).is_zero())
                    };
                    let columns = families.child.column_names(&balance.amount.columns()).join(", ");
                    let rule = format!("a row's {name} add up to {} ({columns})", balance.total);
                    let origin = if balance.origin == RuleOrigin::Source { Origin::Learned } else { Origin::Profile };
                    all.push(tried(rule, origin, true, families.each().map(adds_up).collect()));
                }
            }
        }
    }
    Ok(all)
}

/// A cell that could not be read is unset, so that no rule is judged by it.
fn with_extra_cells(view: &mut View, table: &Table, profile: &TableProfile) -> Result<Vec<Row>> {
    let whole = |cell: &Value| {
        if cell.as_str().is_some_and(|text| text.len() > LONGEST_JUDGED) { Value::Unset } else { cell.clone() }
    };
    let widened =
        |row: &Row| row.iter().map(whole).chain(std::iter::repeat(Value::Unset)).take(table.columns.len()).collect();
    let is_needed = !table.checks.is_empty() || !profile.columns.is_empty();
    let mut rows: Vec<Row> = view.sample().rows.iter().filter(|_| is_needed).map(widened).collect();
    for borrowed in &profile.borrowed {
        let cells = view.cells(&borrowed.path, borrowed.theirs)?.unwrap_or_default();
        rows.iter_mut().zip(cells).for_each(|(row, cell)| row[borrowed.column] = cell);
    }
    let schema = view.side.schema;
    for summary in profile.summaries.iter().filter(|summary| {
        summary.fold != Fold::Last
            && summary.expr.columns().iter().all(|id| *id < schema.tables[summary.key.table].columns.len())
    }) {
        let Some(families) = view.families(summary.key.table, schema.key(summary.key))? else {
            continue;
        };
        rows.iter_mut().zip(families.each()).for_each(|(row, children)| {
            row[summary.column] = summary.fold.of_rows(&summary.expr, children, view.side.clock)
        });
    }
    Ok(rows)
}
