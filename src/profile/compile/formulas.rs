//! A computed column cannot be changed, so a CHECK on it becomes a CHECK on what it is computed from.

use crate::core::error::Result;
use crate::profile::{Recipe, TableProfile};
use crate::schema::{Check, ColumnId, Expr, Table};

/// Formulas that each read the one before several times would otherwise grow without bound.
const LARGEST_FORMULA: usize = 10_000;

pub fn substitute(table: &mut Table, own: &TableProfile) -> Result<()> {
    let mut order = Vec::new();
    own.columns.keys().try_for_each(|column| visit(table, own, *column, &mut Vec::new(), &mut order))?;
    let mut formulas: Vec<Option<Expr>> = vec![None; table.columns.len()];
    let inline = |expr: &Expr, formulas: &[Option<Expr>]| {
        expr.replaced(&|part| if let Expr::Column(id) = part { formulas[*id].clone() } else { None })
    };
    for id in order {
        let Some(Recipe::Expr(expr)) = own.recipe(id) else { continue };
        let (column, line) = (&table.columns[id], &own.columns[&id].line);
        let formula = Expr::Cast(Box::new(inline(expr, &formulas)), column.ty.clone());
        if size(&formula) > LARGEST_FORMULA {
            return Err(line.error("this expression is too large, with those that it reads"));
        }
        formulas[id] = Some(formula);
        if !column.nullable {
            let text = format!("{} is not NULL and fits {}", column.name, column.declared);
            let check = Check::new(format!("from {line}"), text, Expr::Column(id).null_test().negated());
            table.checks.push(Check { is_stated: true, ..check });
        }
    }
    if formulas.iter().any(Option::is_some) {
        table.checks.iter_mut().for_each(|check| check.expr = inline(&check.expr, &formulas));
    }
    Ok(())
}

fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

/// Puts a column into `order` after those that it reads. `path` are the columns that wait for it.
fn visit(
    table: &Table,
    own: &TableProfile,
    id: ColumnId,
    path: &mut Vec<ColumnId>,
    order: &mut Vec<ColumnId>,
) -> Result<()> {
    let Some(recipe) = own.recipe(id).filter(|_| !order.contains(&id)) else { return Ok(()) };
    let line = &own.columns[&id].line;
    if path.contains(&id) {
        return Err(line.error(format_args!("{} is computed from itself", table.columns[id].name)));
    }
    path.push(id);
    for read in recipe.reads() {
        if matches!(own.recipe(read), Some(Recipe::Default)) || table.columns[read].generated.is_some() {
            return Err(line.error(format_args!(
                "{} is left to the database, so it cannot be read here",
                table.columns[read].name
            )));
        }
        visit(table, own, read, path, order)?;
    }
    order.extend(path.pop());
    Ok(())
}
