//! A number in a unique text, so that it differs from those of rows that cannot be seen.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::{RecordMut, Value};
use crate::generate::unique::numbered;
use crate::schema::ColumnId;

const DIGITS: u32 = 7;
/// A text with so many digits has a format of its own, such as a phone number's, and seldom repeats anyway.
const CODE_DIGITS: usize = 5;

impl RowBuilder<'_> {
    /// The text stays as it is if its column or the row's CHECKs have no room for the number.
    pub fn append_number(&self, column: ColumnId, row: &mut dyn RecordMut, stream: &mut Stream) -> Option<()> {
        let drawn = Some(row.cell(column).into_owned()).filter(|_| !self.mutable().is_fixed[column])?;
        let text = drawn.as_str().filter(|text| text.bytes().filter(u8::is_ascii_digit).count() < CODE_DIGITS)?;
        let longest = self.plan.columns[column].domain.lengths.last()? as usize;
        let number = stream.between(10_i64.pow(DIGITS - 1), 10_i64.pow(DIGITS) - 1) as u64;
        let has_room = longest > DIGITS as usize + 2 + text.find('@').map_or(0, |at| text.len() - at);
        let text = has_room.then(|| numbered(text, number, longest, 1, stream))?;
        row.set(column, self.plan.table.columns[column].ty.store(&Value::text(text))?);
        self.compute(row);
        if !self.passes(row) || self.plan.guides.iter().any(|group| group.broken(row).is_some()) {
            row.set(column, drawn);
            self.compute(row);
        }
        Some(())
    }
}
