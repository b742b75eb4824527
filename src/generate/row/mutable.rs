//! Which of a row's columns may change in one pass, and which change together.

use crate::generate::Pass;
use crate::plan::{Layout, Step, TablePlan};
use crate::schema::{ColumnId, ForeignKey};

pub struct MutableColumns {
    /// Requested, computed, set by an earlier pass or by the layout, left to the database, or waiting for a table ahead.
    pub is_fixed: Vec<bool>,
    /// For each column, the columns that change with it: those of all the keys that overlap its own.
    pub variables: Vec<Vec<ColumnId>>,
    /// For each column, the links that fill its variable.
    pub links: Vec<Vec<usize>>,
}

impl MutableColumns {
    /// `given` are the cells that a request or the layout sets, and `held` the links under which a row keeps its parent.
    pub fn new(plan: &TablePlan, pass: Pass, given: &[ColumnId], held: &[usize]) -> Self {
        let keys = || plan.links.iter().map(|link| &link.key).enumerate();
        let active = || keys().filter(|(_, key)| !pass.is_ahead(key.parent));
        let fills = |key: &ForeignKey, column: ColumnId| key.written().any(|written| written == column);
        let is_fixed = |column: ColumnId| {
            let (planned, is_referenced) = (&plan.columns[column], plan.referenced.contains(&column));
            // A root has no parent to take such a column from.
            let is_roots_own = matches!(plan.layout, Layout::Trees(_)) && !planned.domain.allows_null;
            let is_walked = plan.history().is_some_and(|history| {
                history.column == column
                    || (history.previous == Some(column) && !plan.is_checked(column))
                    || (history.time == Some(column) && !plan.is_checked(column))
            });
            let is_ahead = keys().any(|(_, key)| fills(key, column)) && !active().any(|(_, key)| fills(key, column));
            planned.step == Step::Database
                || planned.is_computed()
                || given.contains(&column)
                || held.iter().any(|link| fills(&plan.links[*link].key, column) && !(*link == 0 && is_roots_own))
                || is_walked
                || if is_referenced { matches!(pass, Pass::Rows { .. }) } else { is_ahead }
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
            let drawn = |column: ColumnId| Some(&plan.columns[column]).filter(|planned| planned.step == Step::Draw);
            let origin = |column: ColumnId| drawn(column)?.recipe()?.pool()?.origin.as_ref();
            let is_tied = |other: &ColumnId| origin(column).is_some() && origin(*other) == origin(column);
            variable.extend((0..plan.columns.len()).filter(|other| is_tied(other) && !is_fixed[*other]));
            variable.sort_unstable();
            variable.dedup();
            links.sort_unstable();
            (variable, links)
        };
        let (mut variables, mut links): (Vec<_>, Vec<_>) = (0..plan.columns.len()).map(spread).unzip();
        // An ancestor's value changes with the key that leads to it.
        for (cell, path) in &plan.borrowed {
            let Some(lead) = path.hops[0].columns.iter().copied().find(|column| !is_fixed[*column]) else { continue };
            let variable = [&variables[lead][..], &[*cell]].concat();
            variable.iter().for_each(|column| variables[*column].clone_from(&variable));
            (is_fixed[*cell], links[*cell]) = (false, links[lead].clone());
        }
        Self { is_fixed, variables, links }
    }
}
