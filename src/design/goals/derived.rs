//! Chaining back from a column that is computed to those that decide it.

use crate::design::query::Query;
use crate::plan::Program;
use crate::profile::Recipe;
use crate::schema::{ColumnId, Comparison, Expr};
use crate::solve::Fold;

const ROUNDS: usize = 6;

/// Replaces each total by a fold over its children, and each of the profile's expressions by its formula.
pub fn unfold(query: &mut Query, program: &Program) {
    for _ in 0..ROUNDS {
        let conditions = query.blocks.iter().flat_map(|block| &block.conditions).map(|condition| &condition.expr);
        let read = conditions.chain(query.folds.iter().map(|fold| &fold.expr));
        let formulas: Vec<_> = Expr::columns_of(read)
            .into_iter()
            .filter_map(|cell| Some((Expr::Column(cell), formula(query, program, cell)?)))
            .collect();
        let conditions = query.blocks.iter_mut().flat_map(|block| &mut block.conditions).map(|own| &mut own.expr);
        let exprs = conditions.chain(query.folds.iter_mut().map(|fold| &mut fold.expr));
        exprs.for_each(|expr| {
            *expr = expr
                .replaced(&|part| formulas.iter().find(|(cell, _)| cell == part).map(|(_, formula)| formula.clone()))
        });
    }
}

fn formula(query: &mut Query, program: &Program, cell: ColumnId) -> Option<Expr> {
    let (alias, column) = query.origin(cell)?;
    let (id, first) = (query.aliases[alias].table, query.aliases[alias].first);
    if let Some(Recipe::Expr(expr)) =
        program.tables[id].profile.recipe(column).filter(|_| program.tables[id].count.rows > 0)
    {
        return Some(expr.shifted(first));
    }
    let total = program.aggregate(id, column).filter(|total| total.fold != Fold::Last)?;
    let (key, block) = (&total.key, query.add_block());
    let (child, text) = (
        query.add_alias(&program.schema, key.id.table, block),
        format!("the key of {}", program.schema.list([key.id.table])),
    );
    for (own, theirs) in key.columns.iter().zip(&key.parent_columns) {
        query.add_condition(
            block,
            text.clone(),
            &Expr::Column(child + own).compare(Comparison::Equal, Expr::Column(first + theirs)),
        );
    }
    Some(query.add_fold(block, total.fold, false, total.expr.shifted(child)))
}
