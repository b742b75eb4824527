//! A guess at the tenants gives way where a phase cannot be filled otherwise.

use super::Loader;
use crate::core::error::{Result, some_of};
use crate::schema::TableId;

impl Loader<'_> {
    /// Runs `attempt`, and once more with rows free to cross tenants if that could get past its error.
    pub(super) fn within_tenants(
        &mut self,
        phase: &[TableId],
        attempt: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let program = self.program;
        let error = match attempt(self) {
            Err(error) if error.spares_other_tables() => error,
            other => return other,
        };
        let is_scoped =
            |id: &TableId| program.tables[*id].scoped_links().next().is_some() && !self.context.crossing.contains(id);
        let (scoped, known): (Vec<_>, _) =
            (phase.iter().copied().filter(is_scoped).collect(), self.context.crossing.len());
        let crossing = some_of(scoped.iter().filter(|id| program.may_cross(**id)).map(|id| program.schema.list([*id])));
        let is_undone = !self.has_sent || phase.iter().all(|id| !program.schema.tables[*id].storage.lacks_transactions);
        let Some(choice) = program.tenant.as_ref().filter(|_| !scoped.is_empty() && is_undone) else {
            return Err(error);
        };
        if let Some(line) = &choice.line {
            return Err(error.advising(format_args!("If that is because rows stay inside their tenants, see {line}")));
        }
        self.context.crossing.extend(scoped);
        match attempt(self) {
            Ok(()) if crossing.is_empty() => Ok(()),
            Ok(()) => {
                let tenants = program.schema.list([choice.tenancy.table]);
                self.loaded.warnings.push(format!(
                    "rows of {crossing} have parents in several of {tenants}, since it could not be filled tenant by tenant: {error}"
                ));
                Ok(())
            }
            Err(again) => {
                self.context.crossing.truncate(known);
                // Where the database itself keeps rows inside their tenants, the first error is nearer to the cause.
                Err(if crossing.is_empty() && again.spares_other_tables() { error } else { again })
            }
        }
    }
}
