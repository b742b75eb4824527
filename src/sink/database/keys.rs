//! Reserving keys before the rows are made, and moving sequences past the others.

use std::collections::HashMap;

use super::DatabaseSink;
use crate::core::error::Result;
use crate::db::{KeyRequest, Transaction};
use crate::generate::{ReservedKeys, TableGenerator};
use crate::schema::{ColumnId, TableId};
use crate::sink::{LastKeys, TableStart};

/// A rollback does not give keys back, so a table that is made again takes the same ones.
pub type Reservations = HashMap<(TableId, ColumnId), ReservedKeys>;

impl DatabaseSink<'_> {
    pub(super) fn reserve(&mut self, start: &TableStart, generator: &mut TableGenerator) -> Result<()> {
        let table = &self.program.tables[start.id].table;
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
            let runs = self.writer.attempt(|writer| writer.reserve_keys(&request))?;
            // A sequence that has run out leaves only the gaps among the keys, which no other session is given.
            counter.follows_sequence =
                runs.is_some_and(|runs| counter.add_reserved(runs.iter().map(|run| (run.first, run.count))));
            reserved.clone_from(&counter.reserved);
        }
        Ok(())
    }

    /// At once, for the triggers of later tables.
    pub(super) fn advance_sequences(&mut self, id: TableId, last_keys: &LastKeys) -> Result<()> {
        for (place, last) in last_keys.iter().filter_map(|(place, last)| Some((*place, (*last)?))) {
            let column = &self.program.tables[id].table.columns[place];
            let reserved = self.reservations.get(&(id, place)).and_then(|reserved| reserved.last);
            if column.last_of(reserved.into_iter().chain([last])) != reserved {
                self.writer.advance_sequence(column, last)?;
            }
        }
        Ok(())
    }
}
