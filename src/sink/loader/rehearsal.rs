//! Making the children of totalled parents once without writing them. The real run then makes the same rows.

use std::sync::Arc;

use super::{Loader, TableOutcome};
use crate::core::error::{Error, Result};
use crate::generate::Part;
use crate::schema::graph::with_parents;
use crate::sink::{Sink, TableRows};

impl Loader<'_> {
    pub(super) fn rehearse(&mut self) -> Result<()> {
        let plan = self.plan;
        let children: Vec<_> = plan.filled().filter(|id| plan.tables[*id].is_summed()).collect();
        let needed = with_parents(plan.schema, &children, usize::MAX);
        self.setting.is_rehearsal = true;
        for phase in plan.phases.iter().filter(|phase| phase.iter().any(|id| needed.contains(id))) {
            // A table that cannot be filled fails again in the real run, which knows what to do about it.
            self.make_phase(phase).or_else(|error| if error.spares_other_tables() { Ok(()) } else { Err(error) })?;
        }
        (self.setting.totals, self.setting.is_rehearsal) = (Arc::new(std::mem::take(&mut self.totals)), false);
        self.is_read.fill(false);
        self.loaded.tables.fill(TableOutcome::default());
        self.sequences.clear();
        Ok(())
    }

    /// A profile's aggregate is a promise, so the children must have come out as they were rehearsed.
    pub(super) fn check_totals(&self) -> Result<()> {
        let plan = self.plan;
        // A part sees only its own slice of the children.
        for id in plan.filled().filter(|id| self.loaded.tables[*id].rows > 0 && self.sink.part(&[*id]) == Part::WHOLE) {
            let mut summaries = plan.tables[id].directions.summaries.iter();
            if let Some(summary) = summaries.find(|own| !self.totals.agrees_with(&self.setting.totals, id, own)) {
                let child = plan.schema.list([summary.key.table]);
                return Err(Error::fatal(format!(
                    "{}: the rows of {child} changed after they were summed up, because the database refused some or they depend on the total",
                    summary.line
                )));
            }
        }
        Ok(())
    }
}

/// The rows take the keys that the real ones will have.
pub(super) fn discard(rows: &mut TableRows, sink: &mut dyn Sink) -> Result<()> {
    loop {
        sink.reserve_keys(rows.start, &mut rows.generator)?;
        let Some(batch) = rows.next_batch()? else { return Ok(()) };
        batch.iter().for_each(|made| rows.accept(made));
    }
}
