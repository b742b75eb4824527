//! What is asked of a new row besides the caller's values: its defaults, and its number among its siblings.

use super::builder::{GraphBuilder, Latitude, Member};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::dialect::bound::Locator;
use crate::items::Role;
use crate::model::Rule;
use crate::plan::{Need, RowRequest, Step};
use crate::schema::{Check, ColumnId, Expr, UniqueKey};
use crate::solve::{Context, Verdict};

/// After so many refusals, no default of the table is trusted.
const DISTRUST: u64 = 4;

impl GraphBuilder<'_, '_> {
    /// The row so far with its defaults, and the columns that are then left to the database.
    pub(super) fn request(&mut self, member: &Member, latitude: Latitude) -> Result<(RowRequest, Vec<ColumnId>)> {
        let (mut cells, mut omitted) = (self.graph[member.node].row.clone(), Vec::new());
        for (id, cell) in
            cells.iter_mut().enumerate().filter(|(_, cell)| cell.is_unset() && latitude == Latitude::Plain)
        {
            *cell = self.number(member, id)?.map_or(Value::Unset, Value::Int);
        }
        let node = &self.graph[member.node];
        let (plan, facts) = (&self.factory.program.tables[node.table], &self.factory.facts[node.table]);
        let is_tied = |column: ColumnId| {
            let mut read = plan.table.checks.iter().map(|check| check.expr.columns());
            read.any(|columns| columns.contains(&column) && columns.iter().any(|own| !node.row[*own].is_unset()))
        };
        for default in facts.defaults.iter().filter(|_| self.refusals_of(node.table) < DISTRUST) {
            let is_asked_of = member.spec.checks.iter().any(|check| check.expr.columns().contains(&default.column));
            let is_in_the_way = match latitude {
                Latitude::Plain => false,
                Latitude::TiedValues => is_tied(default.column),
                _ => true,
            };
            if cells[default.column].is_unset() && !is_asked_of && !(default.is_constrained && is_in_the_way) {
                cells[default.column] = default.value.clone().unwrap_or_default();
                omitted.extend((!default.is_constrained).then_some(default.column));
            }
        }
        let checks = member.spec.checks.iter().cloned().chain(self.partial_keys(member)).collect();
        let need = Need::Required(plan.table.name.to_string().into());
        Ok((RowRequest { cells, checks, need, ..RowRequest::default() }, omitted))
    }

    /// A row that is refused as a duplicate of the caller's own making must not get past a partial index by leaving it,
    /// as a soft-deleted row would.
    fn partial_keys(&self, member: &Member) -> Vec<Check> {
        let node = &self.graph[member.node];
        if self.refusals_of(node.table) == 0 {
            return Vec::new();
        }
        let (table, mut plain) = (self.factory.table(node.table), node.row.clone());
        for (id, cell) in plain.iter_mut().enumerate().filter(|(_, cell)| cell.is_unset()) {
            let default = self.factory.facts[node.table].defaults.iter().find(|own| own.column == id);
            *cell = default.map_or(Value::Null, |own| own.value.clone().unwrap_or_default());
        }
        let context = Context { row: &plain, clock: self.factory.program.moments.clock };
        let check = |key: &UniqueKey| {
            let is_given = Expr::columns_of(&key.parts).iter().all(|id| node.row[*id].is_present());
            let expr = key.filter.clone().filter(|own| is_given && context.judge(own) == Verdict::Passes)?;
            Some(Check { name: key.name.clone(), text: key.name.clone(), expr, is_stated: false })
        };
        table.keys.iter().filter_map(check).collect()
    }

    /// The next one, if the column numbers a parent's children.
    fn number(&mut self, member: &Member, id: ColumnId) -> Result<Option<i64>> {
        let node = &self.graph[member.node];
        let plan = &self.factory.program.tables[node.table];
        let planned = &plan.columns[id];
        let is_ordinal = planned.step == Step::Ordinal
            || planned.step == Step::Draw && planned.item.is_some_and(|item| item.role == Role::Ordinal);
        let first = match planned.rule() {
            Some(Rule::Numbers { first, .. }) => Some(*first),
            _ => (is_ordinal && planned.recipe.is_none() && planned.learned.is_none()).then_some(1),
        };
        let Some(first) = first.filter(|_| plan.table.columns[id].ty.is_whole_number()) else { return Ok(None) };
        let mut number = first + member.number as i64;
        let owner = plan.table.keys.iter().filter_map(UniqueKey::plain_columns).find_map(|mut key| {
            key.remove(key.iter().position(|own| *own == id)?);
            (!key.is_empty() && key.iter().all(|own| node.row[*own].is_present())).then_some(key)
        });
        let has_old_parent = node.parents.iter().any(|(_, parent)| self.graph[*parent].is_existing);
        if let Some((owner, session)) = owner.zip(self.session.as_deref_mut()).filter(|_| has_old_parent) {
            let cells: Vec<_> = owner.iter().map(|own| (*own, node.row[*own].clone())).collect();
            let mut siblings = self.graph.rows_of(node.table).rev().map(|own| &self.graph[own]);
            let mut last = siblings.find(|own| own.is_made && own.has(&cells)).map(|own| own.row[id].clone());
            if last.is_none() {
                let query = session.builder().select_highest(&plan.table, id, &Locator::Columns(&owner, &node.row));
                let mut row = node.row.clone();
                for found in session.query(query.build())? {
                    found.decode_into(session.engine, &plan.table, &[id], &mut row)?;
                }
                last = Some(row.swap_remove(id));
            }
            number = last.and_then(|last| last.to_int()?.checked_add(1)).unwrap_or(number);
        }
        Ok(planned.domain.ticks.contains(number).then_some(number))
    }
}
