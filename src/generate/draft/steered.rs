//! Pinned rows.

use std::collections::HashMap;

use super::RowBuilder;
use super::mutable_columns::MutableColumns;
use crate::core::value::Value;
use crate::generate::{ParentColumns, Pass, Pin, TableOverrides};
use crate::plan::{Plan, TablePlan};
use crate::solve::CheckGroup;

pub struct Pinned<'a> {
    pub pin: &'a Pin,
    pub freedom: MutableColumns,
    pub problems: Vec<CheckGroup<'a>>,
    /// For each link, the place of the wished parent among those kept.
    parents: Vec<Option<usize>>,
}

pub fn pinned<'a>(
    whole: &Plan,
    plan: &'a TablePlan<'a>,
    course: Option<&'a TableOverrides>,
    pass: Pass,
) -> HashMap<u64, Pinned<'a>> {
    let prepare = |(position, pin): (&u64, &'a Pin)| {
        let row =
            (0..plan.columns.len()).map(|column| pin.cells.get(&column).cloned().unwrap_or(Value::Unset)).collect();
        let parent = |link: usize| {
            let parent = &whole.tables[plan.links[link].key.parent];
            Some((parent.existing + pin.parents.get(&link)?) as usize + parent.directions.given.len())
        };
        let (freedom, problems) = (
            MutableColumns::new(plan, pass, Some(&row), false),
            CheckGroup::all_with(plan.table, &pin.checks, whole.moments.clock),
        );
        (*position, Pinned { pin, freedom, problems, parents: (0..plan.links.len()).map(parent).collect() })
    };
    course.iter().flat_map(|course| &course.pins).map(prepare).collect()
}

impl<'a> RowBuilder<'a> {
    pub(super) fn pinned(&self, position: u64) -> Option<&Pinned<'a>> {
        if self.pinned.is_empty() { None } else { self.pinned.get(&position) }
    }

    /// In the table itself, only a row that is already made can be a parent.
    pub(super) fn wished_parent(&self, position: u64, link: usize, kept: &[ParentColumns]) -> Option<usize> {
        let parent = self.plan.links[link].key.parent;
        let made = if parent == self.id { self.first_new + position as usize } else { usize::MAX };
        self.pinned(position)?.parents[link].filter(|place| *place < kept[parent].len().min(made))
    }

    pub(super) fn wishes_own_parents(&self, position: u64) -> bool {
        self.pinned(position)
            .is_some_and(|pinned| pinned.pin.parents.keys().any(|link| self.plan.links[*link].key.parent == self.id))
    }
}
