//! Making the tables of one phase.

use super::Loader;
use crate::core::error::{Error, Result};
use crate::core::value::Record;
use crate::generate::{ParentColumns, Pass, Purpose, TableGenerator, size_families};
use crate::plan::Step;
use crate::schema::TableId;
use crate::sink::TableStart;
use crate::sink::rows::{Accepted, LastKeys, TableRows};

impl<'a> Loader<'a> {
    pub(super) fn make_phase(&mut self, phase: &[TableId]) -> Result<()> {
        let (program, is_cycle, is_real) = (self.program, phase.len() > 1, self.context.purpose == Purpose::Write);
        let mut starts = phase.iter().map(|id| self.start(*id)).collect::<Result<Vec<_>>>()?;
        self.read_ancestors(phase)?;
        if starts.iter().all(|start| start.wanted == 0) {
            return Ok(());
        }
        starts.iter_mut().try_for_each(|start| self.probe_keys(start))?;
        for (place, start) in starts.iter_mut().enumerate().filter(|_| is_cycle) {
            let (made, note) = self.find_keys(start, &phase[place + 1..])?;
            let outcome = &mut self.loaded.tables[start.id];
            (outcome.missing, outcome.note, start.wanted) = (start.wanted.saturating_sub(made), note, made);
        }
        if is_real {
            self.sink.begin_phase(&starts)?;
        }
        let mut last_keys = Vec::new();
        for start in &starts {
            let (keys, recorded) = self.make_table(start, phase)?;
            last_keys.push(keys);
            if let Some(mut recorded) = recorded {
                recorded.sizes = std::mem::take(&mut self.parents[start.id].sizes);
                self.parents[start.id] = recorded;
            }
        }
        if is_real {
            self.sink.end_phase(phase, &last_keys)?;
        }
        for (id, last_keys) in phase.iter().zip(last_keys) {
            let own = &program.tables[*id];
            let named = |(column, last): (usize, Option<i64>)| {
                Some((own.table.columns[column].sequence.as_ref()?.name.as_deref()?, last?))
            };
            self.sequences.extend(last_keys.into_iter().filter_map(named));
            let is_rewritten = own.table.has_triggers
                || own.referenced.iter().any(|column| own.columns[*column].step == Step::Database);
            if is_real && is_rewritten && self.sink.can_read_back() {
                self.read_parents(*id)?;
            }
        }
        Ok(())
    }

    /// Makes a cycle's rows once without the keys that point ahead, so that every row's own key is known.
    fn find_keys(&mut self, start: &TableStart, ahead: &[TableId]) -> Result<(u64, Option<String>)> {
        let mut generator = self.generator(start, Pass::Keys { ahead })?;
        loop {
            self.options.watcher.check_interruption()?;
            self.sink.reserve_keys(start, &mut generator)?;
            let Some(batch) = generator.next_batch(&self.parents) else { break };
            let rows: Vec<_> = batch.rows().collect();
            generator.accept(&rows);
            self.parents[start.id].extend(&rows, |made, column| made.row.cell(column));
        }
        generator.finish(start.wanted).map_err(|error| error.during(&self.program.tables[start.id].table.name))
    }

    /// Also returns what children are to read of a cycle's table, if its first pass did not settle that.
    fn make_table(&mut self, start: &TableStart, phase: &[TableId]) -> Result<(LastKeys, Option<ParentColumns>)> {
        let (plan, is_real) = (&self.program.tables[start.id], self.context.purpose == Purpose::Write);
        let pass = if phase.len() > 1 { Pass::Rows { first: start.first } } else { Pass::Only };
        let mut generator = self.generator(start, pass)?;
        generator.foresee_keys().into_iter().for_each(|keys| self.parents[start.id] = keys);
        self.totals.forget(plan);
        self.took_shortcut |= generator.is_independent();
        self.has_sent |= is_real;
        let mut rows = TableRows {
            run: &self.context,
            start,
            plan,
            pass,
            generator,
            parents: &mut self.parents,
            totals: &mut self.totals,
            watcher: self.options.watcher,
            accepted: Accepted::new(plan, start),
        };
        if is_real {
            self.sink.load(&mut rows, phase)?
        } else {
            rows.discard(self.sink)?
        }
        let TableRows { generator, accepted, .. } = rows;
        let (made, note) = generator.finish(start.wanted)?;
        if let Some(reason) = note.as_ref().filter(|_| pass != Pass::Only) {
            return Err(Error::table(format!("{}: {reason}", plan.table.name)));
        }

        let loaded = &mut self.loaded;
        loaded.watched.rows.insert(start.id, accepted.watched);
        loaded.watched.unmet.insert(start.id, generator.unmet);
        loaded.changed.extend(accepted.changed);
        for warning in accepted.fits.iter().filter(|_| is_real).filter_map(|fit| fit.warning(plan)) {
            loaded.warnings.extend((!loaded.warnings.contains(&warning)).then_some(warning));
        }
        let outcome = &mut loaded.tables[start.id];
        outcome.missing += start.wanted.saturating_sub(made);
        (outcome.rows, outcome.note) = (accepted.own_rows, note.or(outcome.note.take()));
        Ok((accepted.last_keys, accepted.recorded))
    }

    pub(super) fn generator<'g>(&mut self, start: &TableStart, pass: Pass<'g>) -> Result<TableGenerator<'g>>
    where
        'a: 'g,
    {
        let links = &self.program.tables[start.id].links;
        for link in links.iter().filter(|link| link.family.is_some() && link.key.parent != start.id) {
            size_families(self.program, link.key.parent, self.context.seed, &mut self.parents);
        }
        let generator =
            TableGenerator::new(&self.context, start.id, start.wanted, &start.existing, pass, &self.parents);
        generator.check_tenants().map(|()| generator)
    }
}
