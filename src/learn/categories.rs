//! The little that masking needs of a table: whether it is a lookup, and which of its texts a group shares.

use rayon::prelude::*;

use super::Learner;
use super::evidence::Evidence;
use crate::core::error::Result;
use crate::model::{ColumnModel, LARGEST_LOOKUP, TableModel};
use crate::schema::{ColumnId, TableId};

impl Learner<'_> {
    pub(super) fn categories(&mut self, id: TableId) -> Result<TableModel> {
        let table = &self.schema.tables[id];
        let may_hold_text = |column: &ColumnId| {
            let ty = &table.columns[*column].ty;
            !table.is_linked(*column) && !ty.is_number() && !ty.is_moment()
        };
        if !(0..table.columns.len()).any(|column| may_hold_text(&column)) {
            let rows = self.reader.some_rows(table, 2 * LARGEST_LOOKUP)?.len() as u64;
            if rows > LARGEST_LOOKUP {
                return Ok(TableModel { rows, ..TableModel::empty(&table.name) });
            }
        }
        let sample = self.sample(id)?;
        if sample.rows.is_empty() {
            return Ok(TableModel::empty(&table.name));
        }
        let evidence = Evidence::gather(self.schema, id, sample, &self.learned, &self.owners, self.reader)?;
        self.note_owners(&evidence);
        let columns = evidence.listed().into_par_iter().enumerate().map(|(column, listed)| ColumnModel {
            name: table.columns[column].name.clone(),
            content: may_hold_text(&column).then(|| evidence.observe(column)).flatten().map(|own| own.content),
            listed,
            ..ColumnModel::default()
        });
        let (columns, rows, is_copied) = (columns.collect(), evidence.total, evidence.is_lookup);
        Ok(TableModel { rows, is_copied, columns, ..TableModel::empty(&table.name) })
    }
}
