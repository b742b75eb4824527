//! What the sink holds when a table's turn comes, which triggers may have changed since planning.

use super::Loader;
use crate::core::error::{Error, Result};
use crate::core::random::{Fingerprints, fingerprint};
use crate::core::value::{Record, Row, Value};
use crate::db::{self, Reader, Sampler};
use crate::generate::{Existing, ParentColumns, Pass};
use crate::plan::LARGE;
use crate::schema::TableId;
use crate::sink::TableStart;

/// Of a larger table, only this many existing rows become parents.
const MOST_OLD_PARENTS: u64 = 2_000_000;
/// After so many rounds the keys are crowded, and all their entries are read.
const MOST_PROBES: usize = 30;

impl Loader<'_> {
    pub(super) fn start(&mut self, id: TableId) -> Result<TableStart> {
        let plan = &self.program.tables[id];
        let extra = plan.requests.extra.len() as u64;
        let wanted = self.sink.wanted(id, plan.count.rows)?.max(extra);
        if let Some(reason) = plan.unfillable().filter(|_| wanted > extra) {
            return Err(Error::table(reason));
        }
        let mut reader = self.sink.reader(id).filter(|_| plan.count.rows > 0);
        let is_probed = self.program.probes_keys(id);
        let count =
            |reader: &mut &mut dyn Reader| if is_probed { Ok(plan.existing) } else { db::count(*reader, &plan.table) };
        let rows = reader.as_mut().map_or(Ok(0), count)?;
        reader.take_if(|_| rows == 0);
        let mut last_keys = vec![None; plan.columns.len()];
        for (id, column) in plan.table.columns.iter().enumerate().filter(|(id, _)| plan.columns[*id].is_counted) {
            let own = reader.as_mut().map_or(Ok(None), |reader| db::last_key(*reader, &plan.table, id))?;
            let shared = column.sequence.as_ref().and_then(|sequence| self.sequences.get(sequence.name.as_deref()?));
            let extra = plan.requests.extra.iter().filter_map(|request| request.cell(id)?.to_int());
            last_keys[id] = column.last_of(extra.chain(own).chain(shared.copied()));
        }
        // An estimate may not have changed since the last run, whose rows must not come again.
        let rows = last_keys
            .iter()
            .flatten()
            .filter(|_| is_probed)
            .fold(rows, |rows, key| rows + key.unsigned_abs() % rows.max(1));
        let mut existing = Existing::new(plan, rows, wanted, &last_keys);
        let is_advancing = self.program.advance.is_some();
        if let Some((reader, columns)) = reader.filter(|_| !is_probed).zip(existing.watched_columns(plan, is_advancing))
        {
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

    /// Makes the rows without writing them, and looks up their entries, until none is one that the table has.
    pub(super) fn probe_keys(&mut self, start: &mut TableStart) -> Result<()> {
        let (plan, clock) = (&self.program.tables[start.id], self.program.moments.clock);
        let Some(columns) = start.existing.watched_columns(plan, false).filter(|_| self.program.probes_keys(start.id))
        else {
            return Ok(());
        };
        let mut asked = Fingerprints::default();
        for _ in 0..MOST_PROBES {
            let mut generator = self.generator(start, Pass::Only)?;
            let (keys, mut rows) = (generator.watched_keys(), Vec::new());
            while let Some(batch) = generator.next_batch(&self.parents) {
                let made: Vec<_> = batch.rows().collect();
                generator.accept(&made);
                rows.extend(made.iter().map(|made| made.row.to_row()));
            }
            let Some(reader) = self.sink.reader(start.id) else { return Ok(()) };
            let mut found = Vec::new();
            for (index, key) in plan.table.keys.iter().enumerate().filter(|(index, _)| keys.contains(index)) {
                let own = key.plain_columns().unwrap_or_default();
                let entry = |row: &Row| Vec::from_iter(own.iter().map(|id| row[*id].clone()));
                let is_new =
                    |entry: &Row| entry.iter().all(Value::is_present) && asked.insert(fingerprint([(index, entry)]));
                let entries: Vec<_> = rows.iter().map(entry).filter(is_new).collect();
                found.extend(db::read_matching(reader, &plan.table, &columns, &own, &entries)?);
            }
            if found.is_empty() {
                return Ok(());
            }
            start.existing.remember(plan, &columns, found, clock, false);
        }
        let Some(reader) = self.sink.reader(start.id) else { return Ok(()) };
        start.existing.remember(plan, &columns, db::read_columns(reader, &plan.table, &columns, None)?, clock, false);
        Ok(())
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
            let rows = match self.program.parent_sample(id) {
                Some(size) => Sampler::new(reader, size).scattered(&plan.table, &kept, plan.existing)?,
                None => db::read_columns(reader, &plan.table, &kept, Some(MOST_OLD_PARENTS))?,
            };
            let is_before_load = self.loaded.tables[id].rows == 0;
            parents.sampled = (plan.existing > LARGE && is_before_load).then_some(rows.len());
            parents.extend(&rows, |row, column| row.cell(kept.iter().position(|id| *id == column).unwrap_or(0)));
        }
        (self.parents[id], self.is_read[id]) = (parents, true);
        Ok(())
    }
}
