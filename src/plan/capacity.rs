//! How many rows a table's keys and parents leave room for. The answers are upper bounds.

use super::{Step, TablePlan};
use crate::schema::{ColumnId, Expr, TableId, Type, UniqueKey, Unit};
use crate::solve::Spans;

/// A table's plan, with the number of rows that each parent has.
pub struct Room<'a> {
    pub plan: &'a TablePlan,
    pub parents: &'a dyn Fn(TableId) -> u64,
}

/// The keys that a counter may hand out: the positive ones, unless its sequence or a CHECK asks for others.
pub fn counter_ticks(plan: &TablePlan, column: ColumnId) -> Spans {
    let ty = &plan.table.columns[column].ty;
    let ticks = plan.columns[column].domain.covered_ticks(ty);
    if plan.table.columns[column].counts_down() {
        return ticks;
    }
    let positive = ticks.within(1, i64::MAX);
    let has_own_floor = ticks.first() > ty.grid().map(|grid| grid.min);
    if positive.is_empty() || (has_own_floor && positive.size() < 100_000) { ticks } else { positive }
}

/// Whether the engine's type is wider or finer than the values that the solver goes through.
pub fn may_have_unseen_values(ty: &Type) -> bool {
    ty.grid().is_some_and(|grid| !matches!(ty, Type::Int { .. }) && grid.unit != Unit::Whole)
}

impl Room<'_> {
    /// The most new rows, and what sets that limit.
    pub fn limit(&self, name_of: &dyn Fn(TableId) -> String) -> Option<(u64, String)> {
        let table = &self.plan.table;
        if let Some(reason) = &table.closed {
            return Some((0, reason.clone()));
        }
        for (column, planned) in
            table.columns.iter().zip(&self.plan.columns).filter(|(_, planned)| planned.step != Step::Database)
        {
            if planned.domain.is_empty() && !may_have_unseen_values(&column.ty) {
                return Some((0, format!("no value of {} meets its constraints", column.name)));
            }
        }
        let mut required = self.plan.links.iter().filter(|link| table.requires(&link.key)).map(|link| link.key.parent);
        if let Some(parent) = required.find(|parent| *parent != self.plan.id && (self.parents)(*parent) == 0) {
            return Some((0, format!("it needs rows in {}, which has none", name_of(parent))));
        }
        let limits =
            table.keys.iter().map(|key| (self.combinations(key, &[]), key)).filter(|(size, _)| *size < u64::MAX);
        limits.min_by_key(|(size, _)| *size).map(|(size, key)| {
            let columns = table.column_names(&key.columns()).join(", ");
            let stated = self.plan.generator_lines(&key.columns());
            let described = if columns.is_empty() { key.name.clone() } else { format!("({columns})") };
            (
                size.saturating_sub(self.plan.existing),
                format!("its unique key {described} has only {size} value{}{stated}", if size == 1 { "" } else { "s" }),
            )
        })
    }

    /// The most rows under one parent of the link at `index`.
    pub fn family_limit(&self, index: usize) -> u64 {
        let given = &self.plan.links[index].key.columns;
        let covering =
            self.plan.table.keys.iter().filter(|key| key.columns().iter().any(|column| given.contains(column)));
        covering.map(|key| self.combinations(key, given)).min().unwrap_or(u64::MAX)
    }

    /// The most rows in one tenant, if `parents` counts that tenant's.
    pub fn tenant_limit(&self) -> u64 {
        let given = self.plan.tenant.column.as_slice();
        self.plan.table.keys.iter().map(|key| self.combinations(key, given)).min().unwrap_or(u64::MAX)
    }

    /// How many different entries a key can have once the `given` columns are chosen.
    fn combinations(&self, key: &UniqueKey, given: &[ColumnId]) -> u64 {
        let mut open: Vec<_> =
            Expr::columns_of(&key.parts).into_iter().filter(|column| !given.contains(column)).collect();
        let may_be_null = |column: &ColumnId| self.plan.columns[*column].domain.allows_null;
        let is_simple = key.parts.iter().all(|part| part.as_column().is_some() || part.columns().is_empty());
        if key.filter.is_some() || !is_simple || (key.nulls_distinct && open.iter().any(may_be_null)) {
            return u64::MAX;
        }
        let mut size: u64 = 1;
        for link in self.plan.links.iter().filter(|link| !link.key.is_inferred && link.key.parent != self.plan.id) {
            let covered: Vec<_> = open.extract_if(.., |column| link.key.columns.contains(column)).collect();
            if !covered.is_empty() {
                size = size.saturating_mul(
                    (self.parents)(link.key.parent).saturating_add(covered.iter().any(may_be_null).into()),
                );
            }
        }
        let values = |column: &ColumnId| match self.plan.columns[*column].step {
            Step::Counter => counter_ticks(self.plan, *column).size(),
            _ => self.plan.values(*column).saturating_add(may_be_null(column).into()),
        };
        open.iter().map(values).fold(size, u64::saturating_mul)
    }
}
