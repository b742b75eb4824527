//! One real row as the target's: masked, given the profile's values, and tried again until its CHECKs hold.

use std::collections::HashMap;
use std::sync::Arc;

use super::masks::Mask;
use super::rows::Masker;
use crate::core::error::{Error, Result};
use crate::core::value::calendar::DAY;
use crate::core::value::{Row, Value};
use crate::generate::StatedValues;
use crate::plan::{Step, TablePlan};
use crate::privacy::PrivacyFilter;
use crate::schema::{ColumnId, Table, Type, UniqueKey};

pub const MOST_ATTEMPTS: u64 = 60;

/// One table, while its rows are masked.
pub(super) struct TableMasker<'a> {
    pub masker: &'a Masker<'a>,
    pub plan: &'a TablePlan,
    pub source: &'a Table,
    /// For each of the target's columns, the source's and its mask.
    pub columns: Vec<Option<(ColumnId, Arc<Mask>)>>,
    /// For each of the target's columns, whether the source's value is copied as it is, whatever the rest of the row holds.
    pub is_copied: Vec<bool>,
    /// Those that may be masked again, since no other table's rows must agree with them.
    pub free: Vec<ColumnId>,
    pub stated: StatedValues<'a>,
    pub is_migration_table: bool,
    pub clock: i64,
}

impl TableMasker<'_> {
    pub fn is_stated(&self, column: ColumnId) -> bool {
        self.plan.columns[column].is_stated
    }

    /// The unique keys that a stand-in can be changed to suit, each with its place.
    pub fn masked_keys(&self) -> impl Iterator<Item = (usize, &UniqueKey)> {
        self.plan
            .table
            .keys
            .iter()
            .enumerate()
            .filter(|(_, key)| key.columns().iter().any(|own| self.free.contains(own)))
    }

    /// It says which table a polymorphic key refers to.
    pub fn is_tag(&self, own: ColumnId) -> bool {
        self.source.foreign_keys.iter().any(|key| key.tag.as_ref().is_some_and(|(tag, _)| *tag == own))
    }

    pub fn row(&self, real: &Row, serial: u64) -> Result<Row> {
        self.check_ranges(real)?;
        let mut row: Row = (0..self.columns.len()).map(|column| self.cell(real, column, 0)).collect();
        self.remask(
            &mut row,
            real,
            &Vec::from_iter(self.free.iter().copied().filter(|own| self.is_stated(*own))),
            serial,
            0,
        );
        for key in self
            .source
            .foreign_keys
            .iter()
            .filter(|key| self.masker.skipped.contains(&key.parent) && key.applies_to(real))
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
        // Each CHECK has its own attempts, so that a hard one does not spoil the stand-ins of the rest.
        let mut attempts = HashMap::new();
        while let Some((name, columns)) = self.broken(&row, &self.free) {
            let attempt = *attempts.entry(columns).and_modify(|attempt| *attempt += 1).or_insert(1);
            if attempt == MOST_ATTEMPTS {
                return Err(self.failure(name, columns));
            }
            self.remask(&mut row, real, columns, serial, attempt);
        }
        Ok(row)
    }

    /// Refuses what the target would take as another value, and not reject.
    fn check_ranges(&self, real: &Row) -> Result<()> {
        let is_changed = |&(column, own): &(ColumnId, ColumnId)| match (&self.plan.table.columns[column].ty, &real[own])
        {
            (Type::Time, Value::Time(micros)) => !(0..DAY).contains(micros),
            (Type::Int { .. }, Value::Decimal(number)) => {
                self.plan.table.storage.is_loosely_typed && i64::try_from(*number).is_err()
            }
            _ => false,
        };
        let pairs = self.columns.iter().enumerate().filter_map(|(column, own)| Some((column, own.as_ref()?.0)));
        let Some((column, _)) = pairs.filter(|(column, _)| !self.is_stated(*column)).find(is_changed) else {
            return Ok(());
        };
        let (table, column) = (&self.plan.table.name, &self.plan.table.columns[column]);
        Err(Error::fatal(format!(
            "{table}.{} has a value beyond the range of the target's {}. Create the table with a type that holds it, such as text",
            column.name, column.declared
        )))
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

    pub fn remask(&self, row: &mut Row, real: &Row, columns: &[ColumnId], serial: u64, attempt: u64) {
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
    pub fn broken(&self, row: &Row, columns: &[ColumnId]) -> Option<(&str, &[ColumnId])> {
        let mut groups = self.plan.checks.iter().filter(|group| group.columns.iter().any(|own| columns.contains(own)));
        groups.find_map(|group| Some((&*group.broken(row)?.name, &group.columns[..])))
    }

    pub fn failure(&self, constraint: &str, columns: &[ColumnId]) -> Error {
        let names = self.plan.table.column_names(columns).join(", ");
        Error::fatal(format!(
            "no stand-in for {} ({names}) suits {constraint}. In the profile, give the column a generator, or keep = true",
            self.plan.table.name
        ))
    }
}

/// Otherwise the source's spelling of a value must become the target's.
pub fn is_alike((ours, column): (&Table, ColumnId), (theirs, own): (&Table, ColumnId)) -> bool {
    ours.columns[column].declared == theirs.columns[own].declared
        && ours.storage.is_loosely_typed == theirs.storage.is_loosely_typed
}
