//! What the sink holds when a table's turn comes, which triggers may have changed since planning.

use super::Loader;
use crate::core::error::{Error, Result};
use crate::core::value::Record;
use crate::db;
use crate::generate::{Existing, ParentColumns};
use crate::schema::TableId;
use crate::sink::TableStart;

/// Of a larger table, only this many existing rows become parents.
const MOST_OLD_PARENTS: u64 = 2_000_000;

impl Loader<'_> {
    pub(super) fn start(&mut self, id: TableId) -> Result<TableStart> {
        let plan = &self.program.tables[id];
        let extra = plan.requests.extra.len() as u64;
        let wanted = self.sink.wanted(id, plan.count.rows)?.max(extra);
        if let Some(reason) = plan.unfillable().filter(|_| wanted > extra) {
            return Err(Error::table(reason));
        }
        let mut reader = self.sink.reader(id).filter(|_| plan.count.rows > 0);
        let rows = reader.as_mut().map_or(Ok(0), |reader| db::count(*reader, &plan.table))?;
        reader.take_if(|_| rows == 0);
        let mut last_keys = vec![None; plan.columns.len()];
        for (id, column) in plan.table.columns.iter().enumerate().filter(|(id, _)| plan.columns[*id].is_counted) {
            let own = reader.as_mut().map_or(Ok(None), |reader| db::last_key(*reader, &plan.table, id))?;
            let shared = column.sequence.as_ref().and_then(|sequence| self.sequences.get(sequence.name.as_deref()?));
            let extra = plan.requests.extra.iter().filter_map(|request| request.cell(id)?.to_int());
            last_keys[id] = column.last_of(extra.chain(own).chain(shared.copied()));
        }
        let mut existing = Existing::new(plan, rows, wanted, &last_keys);
        let is_advancing = self.program.advance.is_some();
        if let Some((reader, columns)) = reader.zip(existing.watched_columns(plan, is_advancing)) {
            let values = db::read_columns(reader, &plan.table, &columns, None)?;
            existing.remember(plan, &columns, values, self.program.moments.clock, is_advancing);
        }
        self.read_parents(id)?;
        Ok(TableStart {
            id,
            wanted,
            existing,
            first: self.parents[id].len(),
            old: (!plan.recorded.is_empty()).then(|| self.parents[id].clone()),
        })
    }

    pub(super) fn read_ancestors(&mut self, phase: &[TableId]) -> Result<()> {
        let (tables, unreadable) = (&self.program.tables, self.options.unreadable);
        let parents: Vec<_> = phase.iter().flat_map(|id| &tables[*id].links).map(|link| link.key.parent).collect();
        let farther = phase.iter().chain(&parents).flat_map(|id| &tables[*id].reached);
        for id in parents.iter().chain(farther.filter(|id| !unreadable.contains(id))) {
            if !self.is_read[*id] {
                self.read_parents(*id)?;
            }
        }
        Ok(())
    }

    /// Reads the columns of the table that its children need.
    pub(super) fn read_parents(&mut self, id: TableId) -> Result<()> {
        let (plan, mut parents) = (&self.program.tables[id], ParentColumns::new(&self.program.tables[id]));
        let kept = plan.kept_columns();
        if let Some(reader) = self.sink.reader(id).filter(|_| !kept.is_empty()) {
            let rows = db::read_columns(reader, &plan.table, &kept, Some(MOST_OLD_PARENTS))?;
            parents.extend(&rows, |row, column| row.cell(kept.iter().position(|id| *id == column).unwrap_or(0)));
        }
        (self.parents[id], self.is_read[id]) = (parents, true);
        Ok(())
    }
}
