//! Making the children of totalled parents once without writing them. The real run then makes the same rows.

use std::sync::Arc;

use super::{Loader, TableOutcome};
use crate::core::error::{Error, Result};
use crate::generate::{Part, Purpose};
use crate::schema::graph::with_parents;

impl Loader<'_> {
    pub(super) fn add_up_totals(&mut self) -> Result<()> {
        let program = self.program;
        let children: Vec<_> = program.filled().filter(|id| !program.tables[*id].aggregates.is_empty()).collect();
        let needed = with_parents(&program.schema, &children, usize::MAX);
        self.context.purpose = Purpose::Totals;
        for phase in program.phases.iter().filter(|phase| phase.iter().any(|id| needed.contains(id))) {
            // A table that cannot be filled fails again in the real run, which knows what to do about it.
            let outcome = self.within_tenants(phase, |loader| loader.make_phase(phase));
            outcome.or_else(|error| if error.spares_other_tables() { Ok(()) } else { Err(error) })?;
        }
        (self.context.totals, self.context.purpose) = (Arc::new(std::mem::take(&mut self.totals)), Purpose::Write);
        self.is_read.fill(false);
        self.loaded.tables.fill(TableOutcome::default());
        self.sequences.clear();
        Ok(())
    }

    /// A profile's aggregate is a promise, so the children must have come out as they were added up.
    pub(super) fn check_totals(&self) -> Result<()> {
        let program = self.program;
        // A part sees only its own share of the children.
        for id in
            program.filled().filter(|id| self.loaded.tables[*id].rows > 0 && self.sink.part(&[*id]) == Part::WHOLE)
        {
            let mut summaries = program.tables[id].profile.summaries.iter().filter(|own| !own.line.is_guess());
            if let Some(summary) =
                summaries.find(|own| self.totals.of(id, own.column) != self.context.totals.of(id, own.column))
            {
                let child = program.schema.list([summary.key.table]);
                return Err(Error::fatal(format!(
                    "{}: the rows of {child} changed after they were summed up, because the database refused some or they depend on the total",
                    summary.line
                )));
            }
        }
        Ok(())
    }
}
