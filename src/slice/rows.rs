//! A source table's rows as the target's: masked, given the profile's values, and tried again until the constraints hold.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::masks::Mask;
use super::stand_ins::StandIns;
use super::{Secret, Selection};
use crate::core::batch::Batch;
use crate::core::error::{Error, Result};
use crate::core::random::{Fingerprints, fingerprint};
use crate::core::value::{Row, Value};
use crate::db::{Reader, Sampler};
use crate::generate::{StatedValues, entry};
use crate::model::{Model, column_of};
use crate::plan::{Program, Step, TablePlan};
use crate::privacy::{PrivacyFilter, Treatment};
use crate::schema::{ColumnId, Schema, Table, TableId};

const SAMPLED: u64 = 1000;
const MOST_ATTEMPTS: u64 = 60;

pub struct MaskedRows<'a> {
    session: &'a mut dyn Reader,
    selection: Selection,
    masker: Masker<'a>,
}

struct Masker<'a> {
    source: &'a Schema,
    stand_ins: StandIns,
    /// For each of the target's tables that gets rows, the source's.
    counterparts: HashMap<TableId, TableId>,
    /// For each column of the source's tables that have rows in the slice.
    masks: HashMap<(TableId, ColumnId), Arc<Mask>>,
    skipped: Vec<TableId>,
}

/// One table, while its rows are masked.
struct TableMasker<'a> {
    masker: &'a Masker<'a>,
    plan: &'a TablePlan,
    source: &'a Table,
    /// For each of the target's columns, the source's and its mask.
    columns: Vec<Option<(ColumnId, Arc<Mask>)>>,
    /// For each of the target's columns, whether the source's value is copied as it is, whatever the rest of the row holds.
    is_copied: Vec<bool>,
    /// Those that may be masked again, since no other table's rows must agree with them.
    free: Vec<ColumnId>,
    stated: StatedValues<'a>,
    is_migration_table: bool,
    clock: i64,
}

impl<'a> MaskedRows<'a> {
    /// Makes `program` write these rows: `counterparts` pairs its tables with the source's.
    pub fn new(
        (session, source, model): (&'a mut dyn Reader, &'a Schema, &Model),
        selection: Selection,
        counterparts: HashMap<TableId, TableId>,
        secret: Secret,
        program: &mut Program,
    ) -> Result<Self> {
        let mut masks = HashMap::new();
        for (id, table) in source.tables.iter().enumerate().filter(|(id, _)| selection.tables[*id].count > 0) {
            let rows = Sampler::new(session, SAMPLED).draw(table, &Vec::from_iter(0..table.columns.len()), SAMPLED)?;
            for (column, own) in table.columns.iter().enumerate() {
                let mut seen = HashSet::new();
                let samples: Vec<_> = rows
                    .iter()
                    .map(|row| &row[column])
                    .filter(|own| own.is_present() && seen.insert(fingerprint([own])))
                    .collect();
                let is_referenced = source.referrers(id).any(|(_, key)| key.parent_columns.contains(&column));
                let learned = model.table(&table.name).and_then(|learned| learned.column(&own.name));
                masks.insert((id, column), Arc::new(Mask::new(table, column, &samples, learned, is_referenced)));
            }
        }
        let skipped = (0..source.tables.len())
            .filter(|id| !source.tables[*id].is_foreign && !counterparts.values().any(|own| own == id))
            .collect();
        let locales = program.tables.first().map(|plan| plan.locales.clone()).unwrap_or_default();
        let masker = Masker { source, stand_ins: StandIns::new(secret, locales), counterparts, masks, skipped };
        (0..program.tables.len()).try_for_each(|id| masker.adapt(&mut program.tables[id], &selection))?;
        Ok(Self { session, selection, masker })
    }

    /// How the table's rows came into the slice.
    pub fn path(&self, id: TableId) -> Option<String> {
        self.selection.tables[*self.masker.counterparts.get(&id)?].path.clone()
    }

    /// What happens to each column.
    pub fn describe(&self, program: &Program, id: TableId) -> Vec<(String, String)> {
        let Some(table) = self.masker.table(program, id) else { return Vec::new() };
        let describe = |column: ColumnId| match &table.columns[column] {
            _ if table.is_stated(column) => "from the profile".into(),
            Some(_) if table.is_migration_table => "kept".into(),
            Some((_, mask)) => mask.describe(),
            None => "NULL".into(),
        };
        table
            .plan
            .written_columns()
            .into_iter()
            .map(|id| (table.plan.table.columns[id].name.clone(), describe(id)))
            .collect()
    }

    /// Gives the same rows each time.
    pub fn each_batch(
        &mut self,
        program: &Program,
        id: TableId,
        visit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let Some(table) = self.masker.table(program, id) else { return Ok(()) };
        let keys = table.plan.table.keys.iter().filter(|key| key.columns().iter().any(|own| table.free.contains(own)));
        let mut entries: Vec<_> = keys.map(|key| (key, Fingerprints::default())).collect();
        let (chosen, mut serial) = (&self.selection.tables[self.masker.counterparts[&id]], 0);
        chosen.read(self.session, table.source, &mut |real| {
            let mask = |(place, real): (usize, &Row)| table.row(real, serial + place as u64);
            let mut rows = real.par_iter().enumerate().map(mask).collect::<Result<Vec<_>>>()?;
            for (row, real) in rows.iter_mut().zip(&real) {
                serial += 1;
                for (key, taken) in &mut entries {
                    let mut attempts = 2..MOST_ATTEMPTS;
                    while entry(key, row, table.clock).is_some_and(|own| !taken.insert(own))
                        || table.broken(row, &key.columns()).is_some()
                    {
                        let attempt = attempts.next().ok_or_else(|| table.failure(&key.name, &key.columns()))?;
                        table.remask(row, real, &key.columns(), serial, attempt);
                    }
                }
            }
            if rows.is_empty() { Ok(()) } else { visit(Batch::from_rows(rows)) }
        })
    }
}

impl Masker<'_> {
    fn adapt(&self, plan: &mut TablePlan, selection: &Selection) -> Result<()> {
        let theirs = self.counterparts.get(&plan.id).copied();
        plan.count = Default::default();
        plan.count.rows = theirs.map_or(0, |id| selection.tables[id].count);
        let Some(source) = theirs.map(|id| &self.source.tables[id]) else { return Ok(()) };
        let stored = plan.columns.len() - plan.profile.hidden_columns();
        for (column, planned) in
            plan.table.columns.iter().zip(&mut plan.columns).take(stored).filter(|(_, own)| own.recipe.is_none())
        {
            let is_copied = column_of(source, &column.name).is_some() && column.generated.is_none();
            let is_optional =
                column.nullable || column.has_default || column.generated.is_some() || column.sequence.is_some();
            if !is_copied && !is_optional && plan.count.rows > 0 {
                return Err(Error::usage(format!(
                    "{}.{} is required, and the source lacks it. Give it a generator in the profile",
                    plan.table.name, column.name
                )));
            }
            planned.step = if is_copied { Step::Draw } else { Step::Database };
        }
        Ok(())
    }

    /// That of the column that it refers to in the end, so that the two stay equal.
    fn mask(&self, mut table: TableId, mut column: ColumnId) -> Option<Arc<Mask>> {
        let mut found = self.masks.get(&(table, column));
        for _ in 0..self.source.tables.len() {
            let mut keys = self.source.tables[table].foreign_keys.iter().filter(|key| key.tag.is_none());
            let Some(next) = keys.find_map(|key| {
                Some((key.parent, key.parent_columns[key.columns.iter().position(|own| *own == column)?]))
            }) else {
                break;
            };
            ((table, column), found) = (next, self.masks.get(&next).or(found));
        }
        found.cloned()
    }

    fn table<'t>(&'t self, program: &'t Program, id: TableId) -> Option<TableMasker<'t>> {
        let (plan, theirs) =
            (&program.tables[id], *self.counterparts.get(&id).filter(|_| program.tables[id].count.rows > 0)?);
        let source = &self.source.tables[theirs];
        let own = |column: &crate::schema::Column| {
            column_of(source, &column.name).and_then(|own| Some((own, self.mask(theirs, own)?)))
        };
        let columns: Vec<_> = plan.table.columns.iter().map(own).collect();
        let is_free = |column: &ColumnId| {
            let is_masked = |(own, mask): &(ColumnId, Arc<Mask>)| {
                let is_key = source.is_linked(*own)
                    || self.source.referrers(theirs).any(|(_, key)| key.parent_columns.contains(own));
                mask.treatment != Treatment::Keep && !is_key && !source.is_migration_table()
            };
            plan.columns[*column].recipe.is_some() || columns[*column].as_ref().is_some_and(is_masked)
        };
        let free = (0..columns.len()).filter(is_free).collect();
        let is_copied = |(column, own): (ColumnId, &Option<(ColumnId, Arc<Mask>)>)| {
            own.as_ref().is_some_and(|(own, mask)| {
                let is_polymorphic = source.foreign_keys.iter().any(|key| key.tag.is_some() && key.columns == [*own]);
                mask.treatment == Treatment::Keep
                    && !is_polymorphic
                    && !source.is_migration_table()
                    && is_alike((&plan.table, column), (source, *own))
            })
        };
        Some(TableMasker {
            masker: self,
            plan,
            source,
            is_copied: columns.iter().enumerate().map(is_copied).collect(),
            columns,
            free,
            stated: StatedValues::new(program, id),
            is_migration_table: source.is_migration_table(),
            clock: program.moments.clock,
        })
    }
}

impl TableMasker<'_> {
    fn is_stated(&self, column: ColumnId) -> bool {
        self.plan.columns[column].recipe.is_some()
    }

    fn row(&self, real: &Row, serial: u64) -> Result<Row> {
        let mut row: Row = (0..self.columns.len()).map(|column| self.cell(real, column, 0)).collect();
        self.remask(
            &mut row,
            real,
            &Vec::from_iter(self.free.iter().copied().filter(|own| self.is_stated(*own))),
            serial,
            0,
        );
        for key in
            self.source.foreign_keys.iter().filter(|key| self.masker.skipped.contains(&key.parent) && !key.is_inferred)
        {
            let is_cut = |id: &ColumnId| {
                self.columns[*id].as_ref().is_some_and(|(own, _)| key.columns.contains(own))
                    && self.plan.table.columns[*id].nullable
            };
            (0..row.len()).filter(is_cut).for_each(|id| row[id] = Value::Null);
        }
        if let Some(id) = (0..row.len()).find(|id| row[*id].is_unset() && self.plan.columns[*id].step == Step::Draw) {
            return Err(self.failure("its type", &[id]));
        }
        for attempt in 1.. {
            let Some((name, columns)) = self.broken(&row, &self.free) else { break };
            if attempt == MOST_ATTEMPTS {
                return Err(self.failure(name, columns));
            }
            self.remask(&mut row, real, columns, serial, attempt);
        }
        Ok(row)
    }

    fn cell(&self, real: &Row, column: ColumnId, attempt: u64) -> Value {
        let Some((own, mask)) = &self.columns[column] else { return Value::Unset };
        if self.is_copied[column] {
            return real[*own].clone();
        }
        let mut tagged = self
            .source
            .foreign_keys
            .iter()
            .filter(|key| key.tag.is_some() && key.columns == [*own] && key.applies_to(real));
        let parents = tagged.find_map(|key| self.masker.mask(key.parent, key.parent_columns[0]));
        let is_tag = || {
            self.source
                .foreign_keys
                .iter()
                .any(|key| key.tag.as_ref().is_some_and(|(tag, _)| tag == own) && key.applies_to(real))
        };
        let value = match parents.as_ref().unwrap_or(mask) {
            _ if self.is_migration_table => PrivacyFilter::keep_migration(self.source, *own, &real[*own]).get(),
            _ if is_tag() => real[*own].clone(),
            mask => mask.apply(&self.masker.stand_ins, &real[*own], attempt),
        };
        if is_alike((&self.plan.table, column), (self.source, *own)) {
            value
        } else {
            self.plan.table.columns[column].ty.store(&value).unwrap_or(value)
        }
    }

    fn remask(&self, row: &mut Row, real: &Row, columns: &[ColumnId], serial: u64, attempt: u64) {
        for column in columns.iter().copied().filter(|own| self.free.contains(own)) {
            let value = self.columns[column].as_ref().map(|(own, _)| &real[*own]);
            let address = || {
                let seed = value.map_or_else(|| serial.to_string(), Value::to_string);
                self.masker.stand_ins.secret.address("stated", seed.as_bytes()).at(attempt)
            };
            row[column] = match value {
                Some(Value::Null) => Value::Null,
                _ if self.is_stated(column) => self.stated.value(column, row, serial, address()),
                _ if attempt > MOST_ATTEMPTS / 2 => self.stated.allowed(column, &row[column], address()),
                _ => self.cell(real, column, attempt),
            };
        }
    }

    /// A CHECK that the row breaks and that reads one of these columns, with all that it reads.
    fn broken(&self, row: &Row, columns: &[ColumnId]) -> Option<(&str, &[ColumnId])> {
        let mut groups = self.plan.checks.iter().filter(|group| group.columns.iter().any(|own| columns.contains(own)));
        groups.find_map(|group| Some((&*group.broken(row)?.name, &group.columns[..])))
    }

    fn failure(&self, constraint: &str, columns: &[ColumnId]) -> Error {
        let names = self.plan.table.column_names(columns).join(", ");
        Error::fatal(format!(
            "no stand-in for {} ({names}) suits {constraint}. In the profile, give the column a generator, or keep = true",
            self.plan.table.name
        ))
    }
}

/// Otherwise the source's spelling of a value must become the target's.
fn is_alike((ours, column): (&Table, ColumnId), (theirs, own): (&Table, ColumnId)) -> bool {
    ours.columns[column].declared == theirs.columns[own].declared
        && ours.storage.is_loosely_typed == theirs.storage.is_loosely_typed
}
