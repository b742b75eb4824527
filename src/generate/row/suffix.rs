//! A number in a unique text, so that it differs from those of rows that cannot be seen.

use compact_str::CompactString;

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::{RecordMut, Value};
use crate::generate::unique::numbered;
use crate::schema::ColumnId;

const DIGITS: u32 = 7;
/// It leaves room for a number and a domain.
const LONGEST_NAME: usize = 24;
/// A text with so many digits has a format of its own, such as a phone number's, and seldom repeats anyway.
const CODE_DIGITS: usize = 5;

impl RowBuilder<'_> {
    /// The number is the row's place in a shuffle, and follows no other digit, so no two rows have the same text.
    pub fn number_text(&self, column: ColumnId, row: &mut dyn RecordMut) -> Option<()> {
        let (drawn, size) = (row.cell(column), 2 * self.plan.count.rows);
        let text = drawn.as_str()?;
        let (name, domain) = text.split_at(text.find('@').unwrap_or(text.len()));
        let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
        let shuffled = self.context.addresses.columns[column].shuffle(self.position, size);
        let mut numbered = CompactString::from(name.trim_end_matches(|own: char| own.is_ascii_digit() || own == '.'));
        numbered.extend([itoa::Buffer::new().format(shuffled + self.position / size * size), domain]);
        row.set(column, Value::Text(numbered));
        Some(())
    }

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
