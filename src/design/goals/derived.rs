//! Chaining back from a column that is computed to those that decide it.

use crate::core::value::Value;
use crate::design::query::Query;
use crate::model::{Aggregate, Rule};
use crate::plan::Plan;
use crate::profile::{Fold, Recipe};
use crate::schema::{ColumnId, Comparison, Expr, ForeignKey, Function, TableId};

const ROUNDS: usize = 6;

/// Replaces each total by a fold over its children, and each of the profile's expressions by its formula.
pub fn unfold(query: &mut Query, plan: &Plan) {
    for _ in 0..ROUNDS {
        let read = query
            .blocks
            .iter()
            .flat_map(|block| &block.conditions)
            .map(|condition| &condition.expr)
            .chain(query.folds.iter().map(|fold| &fold.expr));
        let formulas: Vec<_> = Expr::columns_of(read)
            .into_iter()
            .filter_map(|cell| Some((Expr::Column(cell), formula(query, plan, cell)?)))
            .collect();
        let exprs = query
            .blocks
            .iter_mut()
            .flat_map(|block| &mut block.conditions)
            .map(|condition| &mut condition.expr)
            .chain(query.folds.iter_mut().map(|fold| &mut fold.expr));
        exprs.for_each(|expr| {
            *expr = expr
                .replaced(&|part| formulas.iter().find(|(cell, _)| cell == part).map(|(_, formula)| formula.clone()))
        });
    }
}

fn formula(query: &mut Query, plan: &Plan, cell: ColumnId) -> Option<Expr> {
    let (alias, column) = query.origin(cell)?;
    let (id, first) = (query.aliases[alias].table, query.aliases[alias].first);
    let (table, planned) =
        Some(&plan.tables[id]).filter(|table| table.count.rows > 0).map(|table| (table, &table.columns[column]))?;
    if let Some(Recipe::Expr(expr)) = planned.recipe {
        return Some(expr.shifted(first));
    }
    if let Some(summary) = table.directions.summaries.iter().find(|summary| summary.column == column) {
        let key = plan.schema.key(summary.key);
        return (summary.fold != Fold::Last)
            .then(|| total(query, plan, first, summary.key.table, key, summary.fold, &summary.expr));
    }
    let (key, Rule::Totals { aggregate, .. }) = planned.totalled_by.zip(planned.rule())? else { return None };
    let (child, _) = plan.schema.referrers(id).find(|(_, own)| own.id == key.id)?;
    let columns = &plan.tables[child].feeds.iter().find(|feed| feed.total == column && feed.key.id == key.id)?.columns;
    let one = Expr::Literal(Value::Int(1));
    let (fold, expr) = match aggregate {
        Aggregate::Sum(factors) => {
            let factor = |(factor, id): (&crate::model::Factor, &ColumnId)| {
                if factor.is_discount {
                    Expr::Call(Function::Subtract, vec![one.clone(), Expr::Column(*id)])
                } else {
                    Expr::Column(*id)
                }
            };
            factors
                .iter()
                .zip(columns)
                .map(factor)
                .reduce(|product, next| Expr::Call(Function::Multiply, vec![product, next]))
                .map_or((Fold::Count, one.clone()), |product| (Fold::Sum, product))
        }
        Aggregate::Latest(_) => (Fold::Greatest, Expr::Column(columns[0])),
        Aggregate::Last { .. } => return None,
    };
    Some(total(query, plan, first, child, key, fold, &expr))
}

fn total(
    query: &mut Query,
    plan: &Plan,
    parent: ColumnId,
    child: TableId,
    key: &ForeignKey,
    fold: Fold,
    expr: &Expr,
) -> Expr {
    let block = query.add_block();
    let first = query.add_alias(plan.schema, child, block);
    for (own, theirs) in key.columns.iter().zip(&key.parent_columns) {
        let text = format!("the key of {}", plan.schema.list([child]));
        query.add_condition(
            block,
            text,
            &Expr::Column(first + own).compare(Comparison::Equal, Expr::Column(parent + theirs)),
        );
    }
    query.add_fold(block, fold, false, expr.shifted(first))
}
