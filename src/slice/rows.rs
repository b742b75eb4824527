//! A slice's rows in batches, masked, and with their unique keys kept unique.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::common_values::CommonValues;
use super::masks::Mask;
use super::stand_ins::StandIns;
use super::table_masker::{MOST_ATTEMPTS, TableMasker, is_alike};
use super::{Secret, Selection, reading};
use crate::core::background::in_background;
use crate::core::batch::Batch;
use crate::core::error::{Error, Result};
use crate::core::random::{Fingerprints, fingerprint};
use crate::core::value::Row;
use crate::db::{Reader, Sampler};
use crate::generate::{StatedValues, entry};
use crate::model::{Model, column_of};
use crate::plan::{Program, Step, TablePlan};
use crate::privacy::Treatment;
use crate::schema::{ColumnId, Expr, Schema, Table, TableId, UniqueKey};

const SAMPLED: u64 = 1000;

pub struct MaskedRows<'a> {
    session: &'a mut dyn Reader,
    selection: Selection,
    masker: Masker<'a>,
    /// For each of the target's unique keys, by table and place, the entries that it has already.
    taken: HashMap<(TableId, usize), Fingerprints>,
}

pub(super) struct Masker<'a> {
    source: &'a Schema,
    pub stand_ins: StandIns,
    /// For each of the target's tables that gets rows, the source's.
    counterparts: HashMap<TableId, TableId>,
    /// For each column of the source's tables that have rows in the slice.
    masks: HashMap<(TableId, ColumnId), Arc<Mask>>,
    pub skipped: Vec<TableId>,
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
                masks.insert(
                    (id, column),
                    Arc::new(Mask::new(
                        table,
                        column,
                        &samples,
                        CommonValues::new(table, column, learned, &rows),
                        is_referenced,
                    )),
                );
            }
        }
        let skipped = (0..source.tables.len())
            .filter(|id| !source.tables[*id].is_foreign && !counterparts.values().any(|own| own == id))
            .collect();
        let locales = program.tables.first().map(|plan| plan.locales.clone()).unwrap_or_default();
        let masker = Masker { source, stand_ins: StandIns::new(secret, locales), counterparts, masks, skipped };
        (0..program.tables.len()).try_for_each(|id| masker.adapt(&mut program.tables[id], &selection))?;
        Ok(Self { session, selection, masker, taken: HashMap::new() })
    }

    /// No stand-in will clash with a row that the target keeps. An equal primary key is no clash, but the same row.
    pub fn avoid_rows_of(&mut self, target: &mut dyn Reader, program: &Program) -> Result<()> {
        let kept = program.filled().filter(|id| program.tables[*id].existing > 0);
        for table in kept.filter_map(|id| self.masker.table(program, id)) {
            for (place, key) in table.masked_keys().filter(|(_, key)| !key.is_primary) {
                let mut taken = Fingerprints::default();
                reading::scan(target, &table.plan.table, &read_for(&table.plan.table, key), &mut |rows| {
                    taken.extend(rows.iter().filter_map(|row| entry(key, row, table.clock)));
                    Ok(())
                })?;
                self.taken.insert((table.plan.id, place), taken);
            }
        }
        Ok(())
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
            Some((own, _)) if table.is_migration_table || table.is_tag(*own) => "kept".into(),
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
        let taken = |place: usize| self.taken.get(&(id, place)).cloned().unwrap_or_default();
        let mut entries: Vec<_> = table.masked_keys().map(|(place, key)| (key, taken(place))).collect();
        let (chosen, mut serial) = (&self.selection.tables[self.masker.counterparts[&id]], 0);
        let read = |send: reading::Visit| chosen.read(self.session, table.source, send);
        in_background(read, |real| {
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
            plan.table.columns.iter().zip(&mut plan.columns).take(stored).filter(|(_, own)| !own.is_stated)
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
    pub fn mask(&self, mut table: TableId, mut column: ColumnId) -> Option<Arc<Mask>> {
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
            plan.columns[*column].is_stated || columns[*column].as_ref().is_some_and(is_masked)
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

/// What the key reads, and what a scan pages by.
fn read_for(table: &Table, key: &UniqueKey) -> Vec<ColumnId> {
    let read = Expr::columns_of(key.parts.iter().chain(&key.filter))
        .into_iter()
        .chain(table.primary_key().unwrap_or_default());
    BTreeSet::from_iter(read).into_iter().collect()
}
