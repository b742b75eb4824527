//! Which of a row's columns may change in one pass, and which change together.

use crate::core::value::Row;
use crate::generate::Pass;
use crate::plan::{Step, TablePlan};
use crate::schema::{ColumnId, ForeignKey};

pub struct MutableColumns {
    /// Given, listed, computed, pinned by an earlier pass or by `per`, left to the database, or waiting for a table ahead.
    pub is_fixed: Vec<bool>,
    /// For each column, the columns that change with it: those of all the keys that overlap its own.
    pub variables: Vec<Vec<ColumnId>>,
    /// For each column, the links that fill its variable.
    pub links: Vec<Vec<usize>>,
}

impl MutableColumns {
    /// `given` holds the cells that a profile sets.
    pub fn new(plan: &TablePlan, pass: Pass, given: Option<&Row>, is_owner_pinned: bool) -> Self {
        let keys = || plan.links.iter().map(|link| link.key).enumerate();
        let active = || keys().filter(|(_, key)| !pass.is_ahead(key.parent));
        let fills = |key: &ForeignKey, column: ColumnId| key.written().any(|written| written == column);
        // A root has no parent to take such a column from.
        let is_shared = |column: ColumnId| plan.directions.tree.is_some() && !plan.columns[column].domain.allows_null;
        let is_fixed = |column: ColumnId| match (plan.columns[column].step, pass, plan.kept.contains(&column)) {
            (Step::Listed(_) | Step::Database, ..) | (_, Pass::Rows { .. }, true) => true,
            _ if given.is_some_and(|given| !given[column].is_unset()) || plan.computed.contains(&column) => true,
            _ if plan.links.iter().any(|link| link.per.is_some() && fills(link.key, column)) && given.is_none() => true,
            _ if (plan.history.is_some() || plan.directions.tree.is_some())
                && fills(plan.links[0].key, column)
                && !is_shared(column) =>
            {
                true
            }
            _ if plan.history.as_ref().is_some_and(|history| {
                history.column == column
                    || (history.time == Some(column)
                        && plan.problems.iter().all(|problem| !problem.columns.contains(&column)))
            }) =>
            {
                true
            }
            _ if is_owner_pinned && fills(plan.links[0].key, column) => true,
            (_, _, is_kept) => {
                !is_kept && keys().any(|(_, key)| fills(key, column)) && !active().any(|(_, key)| fills(key, column))
            }
        };
        let mut is_fixed: Vec<_> = (0..plan.columns.len()).map(is_fixed).collect();
        let spread = |column: ColumnId| {
            let (mut variable, mut links) = (vec![column], Vec::new());
            while let Some((index, key)) = active()
                .find(|(index, key)| !links.contains(index) && variable.iter().any(|column| fills(key, *column)))
            {
                links.push(index);
                variable.extend(key.written().filter(|column| !is_fixed[*column]));
            }
            let origin = |column: ColumnId| {
                plan.columns[column].recipe?.pool()?.origin.as_ref().filter(|_| plan.columns[column].step == Step::Draw)
            };
            variable.extend(
                (0..plan.columns.len())
                    .filter(|other| origin(column).is_some() && origin(*other) == origin(column) && !is_fixed[*other]),
            );
            variable.sort_unstable();
            variable.dedup();
            links.sort_unstable();
            (variable, links)
        };
        let (mut variables, mut links): (Vec<_>, Vec<_>) = (0..plan.columns.len()).map(spread).unzip();
        // An ancestor's value changes with the key that leads to it.
        for (cell, reach) in &plan.borrowed {
            let Some(lead) = reach.hops[0].columns.iter().copied().find(|column| !is_fixed[*column]) else { continue };
            let variable = [&variables[lead][..], &[*cell]].concat();
            variable.iter().for_each(|column| variables[*column].clone_from(&variable));
            (is_fixed[*cell], links[*cell]) = (false, links[lead].clone());
        }
        Self { is_fixed, variables, links }
    }
}
