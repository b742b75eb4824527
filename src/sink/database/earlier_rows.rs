//! What a table held before ready-made rows are copied in, so that neither they nor the target's triggers double anything.

use crate::core::batch::RowRef;
use crate::core::error::Result;
use crate::core::random::{ByFingerprint, Fingerprints, fingerprint};
use crate::core::value::{Record, Row};
use crate::db::{self, Writer};
use crate::plan::TablePlan;
use crate::schema::ColumnId;

#[derive(Default)]
pub struct EarlierRows {
    key: Option<Vec<ColumnId>>,
    /// By primary key, each row's [`numbers`].
    pub numbers: ByFingerprint<Row>,
    /// Without a primary key, how many rows there are with each content.
    copies: ByFingerprint<u64>,
}

/// The columns in which a trigger may keep a count or a sum.
pub fn numbers(plan: &TablePlan) -> Vec<ColumnId> {
    let (table, key) = (&plan.table, plan.table.primary_key().unwrap_or_default());
    let is_number = |own: &ColumnId| table.columns[*own].ty.is_number() && !key.contains(own) && !table.is_linked(*own);
    plan.written_columns().into_iter().filter(is_number).collect()
}

impl EarlierRows {
    /// A table with a key is read only where triggers may change it.
    pub fn read(writer: &mut dyn Writer, plan: &TablePlan, has_triggers: bool) -> Result<Self> {
        let mut earlier = Self { key: db::whole_primary_key(writer, &plan.table)?, ..Self::default() };
        match earlier.key.clone() {
            _ if plan.existing == 0 => {}
            Some(key) if has_triggers => {
                for mut row in db::read_columns(writer, &plan.table, &[key.clone(), numbers(plan)].concat(), None)? {
                    let numbers = row.split_off(key.len());
                    earlier.numbers.insert(fingerprint(&row), numbers);
                }
            }
            Some(_) => {}
            None => {
                for row in db::read_columns(writer, &plan.table, &plan.written_columns(), None)? {
                    *earlier.copies.entry(fingerprint(&row)).or_default() += 1;
                }
            }
        }
        Ok(earlier)
    }

    /// The real rows are to take their place. Without a key, they cannot be told from earlier rows, and stay.
    pub fn delete_rows_of_triggers(&self, writer: &mut dyn Writer, plan: &TablePlan) -> Result<()> {
        let (engine, table) = (writer.engine(), &mut plan.table.clone());
        table.storage.filter = engine.is_written_here();
        match self.key.clone() {
            None if plan.existing == 0 && db::has_rows(writer, table)? => writer.execute(&engine.delete_all(table)),
            Some(key) => {
                let mut added = db::read_columns(writer, table, &key, None)?;
                added.retain(|own| !self.numbers.contains_key(&fingerprint(own)));
                added.chunks(500).try_for_each(|keys| writer.execute(&engine.delete_matching(table, &key, keys)))
            }
            None => Ok(()),
        }
    }

    /// Leaves out each row whose key the table has, such as a lookup's that a migration made. Without a key, the whole row is compared.
    pub fn drop_present(&mut self, writer: &mut dyn Writer, plan: &TablePlan, rows: &mut Vec<RowRef>) -> Result<()> {
        match self.key.clone() {
            _ if plan.existing == 0 => {}
            Some(key) => {
                let present: Fingerprints = stored(writer, plan, &key, &key, rows)?.iter().map(fingerprint).collect();
                rows.retain(|row| !present.contains(&as_stored(plan, row, &key)));
            }
            None => {
                let written = plan.written_columns();
                rows.retain(|row| {
                    let copies = self.copies.get_mut(&as_stored(plan, row, &written)).filter(|copies| **copies > 0);
                    copies.map(|copies| *copies -= 1).is_none()
                })
            }
        }
        Ok(())
    }
}

/// The hash that these cells have once they are read back.
pub fn as_stored(plan: &TablePlan, row: &RowRef, columns: &[ColumnId]) -> u64 {
    fingerprint(columns.iter().map(|id| {
        let cell = row.cell(*id);
        plan.table.columns[*id].ty.store(&cell).unwrap_or_else(|| cell.into_owned())
    }))
}

/// `read` of the table's rows that have the keys of `rows`.
pub fn stored(
    writer: &mut dyn Writer,
    plan: &TablePlan,
    read: &[ColumnId],
    key: &[ColumnId],
    rows: &[RowRef],
) -> Result<Vec<Row>> {
    let keys: Vec<Row> = rows.iter().map(|row| key.iter().map(|id| row.cell(*id).into_owned()).collect()).collect();
    db::read_matching(writer, &plan.table, read, key, &keys)
}
