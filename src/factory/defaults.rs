//! Which columns are left to their defaults, as they would be in an INSERT written by hand.

use crate::core::value::Value;
use crate::dialect::Engine;
use crate::plan::{Operation, Program, Step, TablePlan};
use crate::schema::{ColumnId, Expr, Scope};
use crate::solve::Context;

pub struct ServerDefault {
    pub column: ColumnId,
    /// None where only the server can work it out.
    pub value: Option<Value>,
    /// A constraint reads it. So it gives way if the row needs another value, and the value that was checked is sent.
    pub is_constrained: bool,
}

pub fn of(program: &Program, plan: &TablePlan, engine: Engine) -> Vec<ServerDefault> {
    let table = &plan.table;
    let default = |column: ColumnId| {
        let (own, planned) = (&table.columns[column], &plan.columns[column]);
        let is_open = planned.step == Step::Draw
            && planned.learned.iter().all(|own| own.content.is_none())
            && !plan.profile.columns.contains_key(&column)
            && !plan
                .operations
                .iter()
                .any(|own| matches!(own, Operation::KeyPath { column: path, .. } if *path == column));
        let expr = Scope::new(engine.syntax(), table).parse(own.default.as_ref().filter(|_| is_open)?);
        let context = Context { row: &[] as &[Value], clock: program.moments.clock };
        let value = Some(&expr).filter(|expr| expr.columns().is_empty()).and_then(|expr| context.value(expr).ok());
        if value.as_ref().is_some_and(Value::is_null) {
            return None;
        }
        let value = value.and_then(|value| own.ty.store(&value));
        let is_checked = plan.is_checked(column)
            || plan.guides.iter().any(|group| group.columns.contains(&column))
            || plan.columns.iter().any(|other| other.recipe.is_some() && other.reads.contains(&column))
            || plan.aggregates.iter().any(|own| own.expr.columns().contains(&column));
        let is_key = table.keys.iter().any(|key| Expr::columns_of(&key.parts).contains(&column));
        let is_usable = match &value {
            Some(_) => !table.is_unique(&[column]) && !plan.operations.contains(&Operation::AppendNumber(column)),
            // Without RETURNING, a row whose key the server makes up could not be found again.
            None => !is_checked && (!is_key || engine.has_returning()),
        };
        is_usable.then(|| ServerDefault { column, is_constrained: is_checked || (is_key && value.is_some()), value })
    };
    (0..table.columns.len()).filter_map(default).collect()
}
