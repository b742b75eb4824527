//! What the target holds when a table's turn comes, which triggers may have changed since the survey.

use super::{DIRECTED_PREVIEW_ROWS, Filler, PREVIEW_ROWS, Start};
use crate::engine;
use crate::error::{Error, Result};
use crate::generate::{Existing, Kept};
use crate::plan::{Step, TablePlan};
use crate::schema::TableId;

/// Of a larger table, only this many existing rows become parents.
const MOST_OLD_PARENTS: u64 = 2_000_000;

impl Filler<'_> {
    pub(super) fn start(&mut self, id: TableId) -> Result<Start> {
        let plan = &self.plan.tables[id];
        let rows = if plan.count.rows > 0 { self.count(id)? } else { 0 };
        let wanted = plan.count.rows.saturating_sub(self.gained(id)?.unwrap_or(0));
        let wanted = if self.options.dry_run && !plan.count.is_copy { wanted.min(self.preview_rows()) } else { wanted }
            .max(plan.directions.given.len() as u64);
        if let Some(reason) = plan.unfillable().filter(|_| wanted > plan.directions.given.len() as u64) {
            return Err(Error::table(reason));
        }
        let mut last_keys = vec![None; plan.columns.len()];
        for (id, column) in plan.table.columns.iter().enumerate().filter(|(id, _)| plan.columns[*id].is_counted) {
            let own = if rows > 0 { engine::last_key(self.session, plan.table, id)? } else { None };
            let shared = column.sequence.as_ref().and_then(|sequence| self.sequences.get(sequence.name.as_deref()?));
            let given = plan.directions.given.iter().filter_map(|given| given.row[id].to_int());
            last_keys[id] = column.last_of(given.chain(own).chain(shared.copied()));
        }
        let mut existing = Existing::new(plan, rows, wanted, &last_keys);
        if let Some(columns) = existing.watched_columns(plan).filter(|_| rows > 0) {
            existing.remember(
                plan,
                &columns,
                engine::read_columns(self.session, plan.table, &columns, None)?,
                self.plan.moments.clock,
            );
        }
        self.read_kept(id)?;
        Ok(Start { id, wanted, existing, first: self.kept[id].len() })
    }

    fn preview_rows(&self) -> u64 {
        let names_parents = |table: &TablePlan| {
            table.columns.iter().any(|column| column.step == Step::Linked && column.recipe.is_some())
        };
        let is_directed = |table: &TablePlan| {
            let own = table.directions;
            !(own.given.is_empty() && own.per.is_empty() && own.summaries.is_empty() && own.borrowed.is_empty())
                || names_parents(table)
                || own.machine.is_some()
        };
        if self.plan.tables.iter().any(is_directed) || !self.setting.steering.is_empty() {
            DIRECTED_PREVIEW_ROWS
        } else {
            PREVIEW_ROWS
        }
    }

    pub(super) fn take_baseline(&mut self) -> Result<()> {
        if self.writes() && self.plan.has_triggers() {
            let mut baseline = vec![0; self.plan.tables.len()];
            for id in self.plan.filled() {
                baseline[id] = self.own_rows(id)?;
            }
            self.baseline = Some(baseline);
        }
        Ok(())
    }

    /// The rows that the run has added so far, with those of its triggers. None where there are no triggers.
    pub(super) fn gained(&mut self, id: TableId) -> Result<Option<u64>> {
        let before = self.baseline.as_ref().map(|baseline| baseline[id]);
        before.map(|before| Ok((self.own_rows(id)? - before).max(0) as u64)).transpose()
    }

    pub(super) fn own_rows(&mut self, id: TableId) -> Result<i64> {
        Ok(self.session.count_own_rows(self.plan.tables[id].table)? as i64)
    }

    fn count(&mut self, id: TableId) -> Result<u64> {
        if self.is_imagined(id) { Ok(0) } else { engine::count(self.session, self.plan.tables[id].table) }
    }

    pub(super) fn read_kept(&mut self, id: TableId) -> Result<()> {
        let (plan, mut kept) = (&self.plan.tables[id], Kept::new(&self.plan.tables[id]));
        if !plan.kept.is_empty() && !self.is_imagined(id) {
            for row in engine::read_columns(self.session, plan.table, &plan.kept, Some(MOST_OLD_PARENTS))? {
                kept.push(|column| &row[plan.kept.iter().position(|id| *id == column).unwrap_or(0)]);
            }
        }
        (self.kept[id], self.is_read[id]) = (kept, true);
        Ok(())
    }

    /// A dry run or an export takes a table as already created or emptied.
    fn is_imagined(&self, id: TableId) -> bool {
        (self.options.dry_run || self.exporter.is_some()) && !self.survey.keeps_rows(id)
    }
}
