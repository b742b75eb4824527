//! The profile's `before` and `after`.

use super::Filler;
use crate::error::{Error, Result};
use crate::profile::Script;
use crate::schema::TableId;

impl Filler<'_> {
    pub(super) fn between_scripts(&mut self, phase: &[TableId]) -> Result<()> {
        let tables = &self.plan.directions.tables;
        phase.iter().try_for_each(|id| self.run_scripts(&tables[*id].before, phase))?;
        self.try_fill(phase)?;
        phase.iter().try_for_each(|id| self.run_scripts(&tables[*id].after, phase))
    }

    /// The rows that they add to the `watched` tables come on top of those that were asked for.
    pub(super) fn run_scripts(&mut self, scripts: &[Script], watched: &[TableId]) -> Result<()> {
        if scripts.is_empty() || !self.writes() {
            return Ok(());
        }
        let watched = if self.baseline.is_some() { watched } else { &[] };
        let before = watched.iter().map(|id| self.own_rows(*id)).collect::<Result<Vec<_>>>()?;
        for script in scripts {
            self.session.execute(&script.sql).map_err(|error| Error::fatal(format!("{}: {error}", script.line)))?;
        }
        for (id, before) in watched.iter().zip(before) {
            let added = self.own_rows(*id)? - before;
            self.baseline.iter_mut().for_each(|baseline| baseline[*id] += added);
        }
        self.is_read.fill(false);
        Ok(())
    }
}
