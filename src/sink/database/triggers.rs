//! The user's own SQL that runs during a load, in triggers and in a profile's scripts, and the rows that it adds.

use super::DatabaseSink;
use crate::core::error::{Error, Result, some_of};
use crate::db;
use crate::plan::TablePlan;
use crate::profile::Script;
use crate::schema::{ForeignKey, TableId};
use crate::sink::Loaded;

impl<'a> DatabaseSink<'a> {
    pub(super) fn take_baseline(&mut self) -> Result<()> {
        if self.program.has_triggers() {
            let mut baseline = vec![0; self.program.tables.len()];
            for id in self.program.filled() {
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

    fn own_rows(&mut self, id: TableId) -> Result<i64> {
        let (program, table) = (self.program, &self.program.tables[id].table);
        // An old row that is updated would count as the transaction's own. Its snapshot hides other sessions' rows anyway.
        let has_counting_child =
            program.schema.referrers(id).any(|(child, _)| program.schema.tables[child].has_triggers);
        let may_be_updated = program.tables[id].existing > 0 && (program.advance.is_some() || has_counting_child);
        Ok(if may_be_updated { db::count(self.writer, table)? } else { self.writer.count_own_rows(table)? } as i64)
    }

    pub(super) fn count_triggers_rows(&mut self, loaded: &mut Loaded) -> Result<()> {
        for id in self.program.filled() {
            let outcome = &mut loaded.tables[id];
            if let Some(gained) = self.gained(id)?.filter(|gained| *gained != outcome.rows) {
                let lines = self.program.tables[id].profile.columns.values().filter(|_| gained > outcome.rows);
                let (lines, name) =
                    (some_of(lines.map(|own| own.line.to_string())), &self.program.tables[id].table.name);
                let made = gained.saturating_sub(outcome.rows);
                loaded.warnings.extend(
                    (!lines.is_empty())
                        .then(|| format!("{lines}: not applied to the {made} rows of {name} that triggers made")),
                );
                outcome.note = Some(format!("{} rows were written, and triggers made it {gained}", outcome.rows));
                outcome.rows = gained;
            }
        }
        Ok(())
    }

    /// A trigger that checks a family can only pass once both the parent and its children are there.
    pub(super) fn defer_triggers(&mut self) -> Result<()> {
        let tables: Vec<_> = self.waiting().map(|id| &self.program.tables[id].table).collect();
        if tables.is_empty() { Ok(()) } else { self.writer.defer_triggers(&tables) }
    }

    /// The tables whose deferrable triggers run at the end. Others run at once, so that a refused row can be replaced.
    pub(super) fn waiting(&self) -> impl Iterator<Item = TableId> + use<'a> {
        let program = self.program;
        let is_totalled = |plan: &TablePlan, key: &ForeignKey| {
            plan.is_summed_by(key) || plan.profile.balance.as_ref().is_some_and(|balance| balance.key == key.id)
        };
        let keys = program.filled().flat_map(|id| program.tables[id].links.iter().map(move |link| (id, &link.key)));
        let tied =
            keys.filter(move |(id, key)| is_totalled(&program.tables[*id], key)).flat_map(|(id, key)| [id, key.parent]);
        let reading = program.filled().filter(|id| program.tables[*id].profile.has_waiting_trigger);
        tied.chain(reading).filter(|id| program.tables[*id].table.has_triggers)
    }

    pub(super) fn run_deferred(&mut self) -> Result<()> {
        let outcome = if self.waiting().next().is_some() { self.writer.run_deferred() } else { Ok(()) };
        outcome.map_err(|error| Error::fatal(format!("a deferred trigger refuses the rows: {error}")))
    }

    /// The rows that they add to the `watched` tables come on top of those that were asked for.
    pub(super) fn run_scripts(&mut self, scripts: &[Script], watched: &[TableId]) -> Result<()> {
        let watched = if self.baseline.is_some() && !scripts.is_empty() { watched } else { &[] };
        let before = watched.iter().map(|id| self.own_rows(*id)).collect::<Result<Vec<_>>>()?;
        for script in scripts {
            self.writer.execute(&script.sql).map_err(|error| Error::fatal(format!("{}: {error}", script.line)))?;
        }
        for (id, before) in watched.iter().zip(before) {
            let added = self.own_rows(*id)? - before;
            self.baseline.iter_mut().for_each(|baseline| baseline[*id] += added);
        }
        Ok(())
    }
}
