//! Reserving keys before the rows are made, and moving sequences past the others.

use std::collections::HashMap;

use super::{Filler, Start};
use crate::engine::{self, KeyRequest};
use crate::error::Result;
use crate::generate::{Generator, ReservedKeys};
use crate::schema::{ColumnId, TableId};

/// A rollback does not give keys back, so a table that is made again takes the same ones.
pub type Reservations = HashMap<(TableId, ColumnId), ReservedKeys>;

impl Filler<'_> {
    pub(super) fn reserve_keys(&mut self, start: &Start, generator: &mut Generator) -> Result<()> {
        if self.options.dry_run || self.exporter.is_some() || generator.is_hopeless() {
            return Ok(());
        }
        let table = self.plan.tables[start.id].table;
        for (column, counter, needed) in generator.sequenced() {
            let reserved = self.reservations.entry((start.id, column)).or_default();
            if counter.reserved.count < reserved.count {
                counter.reserved.clone_from(reserved);
            }
            let count = needed.saturating_sub(reserved.count);
            let next = counter.key(reserved.count).filter(|_| count > 0);
            let Some((first, sequence)) = next.zip(table.columns[column].sequence.as_ref()) else { continue };
            let is_empty = start.existing.rows == 0 && reserved.count == 0;
            let request = KeyRequest { table, column, sequence, first, count, is_empty };
            let runs = engine::attempt(self.session, |session| session.reserve_keys(&request))?;
            // A sequence that has run out leaves only the gaps among the keys, which no other session is given.
            counter.follows_sequence =
                runs.is_some_and(|runs| counter.add_reserved(runs.iter().map(|run| (run.first, run.count))));
            reserved.clone_from(&counter.reserved);
        }
        Ok(())
    }

    /// At once, for the triggers of later tables. `last_keys` has the last key written to each column with a sequence.
    pub(super) fn advance_sequences(&mut self, id: TableId, last_keys: &[(ColumnId, Option<i64>)]) -> Result<()> {
        let table = self.plan.tables[id].table;
        for (place, last) in last_keys.iter().filter_map(|(place, last)| Some((*place, (*last)?))) {
            let column = &table.columns[place];
            let reserved = self.reservations.get(&(id, place)).and_then(|reserved| reserved.last);
            if self.writes() && column.last_of(reserved.into_iter().chain([last])) != reserved {
                self.session.advance_sequence(column, last)?;
            }
            if let Some(name) = column.sequence.as_ref().and_then(|sequence| sequence.name.as_deref()) {
                self.sequences.insert(name, last);
            }
        }
        Ok(())
    }
}
