//! Rows stored column by column.

use std::borrow::Cow;
use std::mem::ManuallyDrop;

use rust_decimal::Decimal;

use super::value::{Record, RecordMut, Row, Value};

const UNSET: i64 = i64::MIN;
const NULL: i64 = i64::MIN + 1;

pub struct Batch {
    columns: Vec<ColumnBuffer>,
    rows: usize,
}

/// One column's values. Those that were never set are [`Value::Unset`].
#[derive(Debug, Clone)]
pub enum ColumnBuffer {
    /// Values of one kind, in 64 bits each. The kind is None until there is one.
    Packed(Option<Kind>, Vec<i64>),
    Values(Vec<Value>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Bool,
    Date,
    Timestamp,
    Decimal { scale: u32 },
}

#[derive(Clone, Copy)]
pub struct RowRef<'a>(&'a Batch, usize);

pub struct RowMut<'a>(&'a mut Batch, usize);

impl Batch {
    pub fn new(columns: usize, rows: usize) -> Self {
        Self { columns: vec![ColumnBuffer::EMPTY; columns], rows }
    }

    pub fn from_rows(rows: Vec<Row>) -> Self {
        let mut batch = Self::new(rows.first().map_or(0, Vec::len), rows.len());
        rows.into_iter().enumerate().for_each(|(index, row)| batch.set_row(index, row));
        batch
    }

    pub fn column(&self, column: usize) -> &ColumnBuffer {
        &self.columns[column]
    }

    pub fn row(&self, index: usize) -> RowRef<'_> {
        RowRef(self, index)
    }

    pub fn rows(&self) -> Vec<RowRef<'_>> {
        (0..self.rows).map(|index| self.row(index)).collect()
    }

    pub fn row_mut(&mut self, index: usize) -> RowMut<'_> {
        RowMut(self, index)
    }

    #[inline(always)]
    pub fn set(&mut self, column: usize, index: usize, value: Value) {
        self.columns[column].set(index, value, self.rows);
    }

    pub fn set_column(&mut self, column: usize, values: ColumnBuffer) {
        self.columns[column] = values;
    }

    pub fn set_row(&mut self, index: usize, row: Row) {
        row.into_iter().enumerate().for_each(|(column, value)| self.set(column, index, value));
    }
}

impl ColumnBuffer {
    pub const EMPTY: Self = Self::Packed(None, Vec::new());

    #[inline(always)]
    pub fn get(&self, index: usize) -> Cow<'_, Value> {
        match self {
            Self::Values(values) => Cow::Borrowed(values.get(index).unwrap_or(&Value::Unset)),
            Self::Packed(kind, numbers) => Cow::Owned(match (kind, numbers.get(index).copied().unwrap_or(UNSET)) {
                (_, UNSET) => Value::Unset,
                (None, _) | (_, NULL) => Value::Null,
                (Some(Kind::Int), number) => Value::Int(number),
                (Some(Kind::Bool), number) => Value::Bool(number == 1),
                (Some(Kind::Date), days) => Value::Date(days),
                (Some(Kind::Timestamp), micros) => Value::Timestamp(micros),
                (Some(Kind::Decimal { scale }), number) => Value::Decimal(Decimal::new(number, *scale)),
            }),
        }
    }

    /// Quicker than [`Self::get`], since a value that was packed owns no memory and need not be dropped.
    #[inline(always)]
    pub fn read<T>(&self, index: usize, read: impl FnOnce(&Value) -> T) -> T {
        read(&ManuallyDrop::new(self.get(index)))
    }

    #[inline(always)]
    pub fn is_unset(&self, index: usize) -> bool {
        match self {
            Self::Values(values) => values.get(index).is_none_or(Value::is_unset),
            Self::Packed(_, numbers) => numbers.get(index).is_none_or(|number| *number == UNSET),
        }
    }

    /// Sets the flag of each row that has no value.
    pub fn mark_unset(&self, flags: &mut [bool]) {
        match self {
            Self::Packed(_, numbers) if numbers.len() >= flags.len() => {
                flags.iter_mut().zip(numbers).for_each(|(flag, number)| *flag |= *number == UNSET)
            }
            _ => flags.iter_mut().enumerate().for_each(|(index, flag)| *flag |= self.is_unset(index)),
        }
    }

    /// One for each row, equal only where the values are. None unless the values are packed.
    pub fn codes(&self) -> Option<&[i64]> {
        if let Self::Packed(_, numbers) = self { Some(numbers) } else { None }
    }

    /// Its values at the given places, and unset where there is none.
    pub fn gather(&self, places: impl Iterator<Item = Option<usize>>) -> Self {
        match self {
            Self::Packed(kind, numbers) => {
                Self::Packed(*kind, places.map(|at| at.map_or(UNSET, |at| numbers[at])).collect())
            }
            Self::Values(values) => {
                Self::Values(places.map(|at| at.map_or(Value::Unset, |at| values[at].clone())).collect())
            }
        }
    }

    pub fn of_integers(numbers: impl Iterator<Item = Option<i64>> + Clone) -> Self {
        if numbers.clone().flatten().all(|number| number > NULL) {
            return Self::Packed(Some(Kind::Int), numbers.map(|number| number.unwrap_or(UNSET)).collect());
        }
        Self::Values(numbers.map(|number| number.map_or(Value::Unset, Value::Int)).collect())
    }

    /// The indexes of the least and the greatest value, if they are packed and there is one.
    pub fn extremes(&self) -> Option<[usize; 2]> {
        let Self::Packed(_, numbers) = self else { return None };
        let present = || numbers.iter().enumerate().filter(|(_, number)| **number > NULL);
        Some([present().min_by_key(|(_, number)| **number)?.0, present().max_by_key(|(_, number)| **number)?.0])
    }

    /// `expected` is the number of values to make room for.
    #[inline(always)]
    pub fn set(&mut self, index: usize, value: Value, expected: usize) {
        match self {
            Self::Packed(kind, numbers) => match pack(kind, &value) {
                Some(number) => {
                    *entry(numbers, index, expected, || UNSET) = number;
                    // It owns no memory, and the call that finds that out is a good part of a cell's cost.
                    std::mem::forget(value);
                }
                None => self.unpack(index, value, expected),
            },
            Self::Values(values) => *entry(values, index, expected, Value::default) = value,
        }
    }

    #[cold]
    fn unpack(&mut self, index: usize, value: Value, expected: usize) {
        if let Self::Packed(_, numbers) = self {
            *self = Self::Values((0..numbers.len()).map(|earlier| self.get(earlier).into_owned()).collect());
        }
        self.set(index, value, expected);
    }
}

#[inline(always)]
fn entry<T>(items: &mut Vec<T>, index: usize, expected: usize, unset: fn() -> T) -> &mut T {
    if index >= items.len() {
        items.resize_with(expected.max(index + 1), unset);
    }
    &mut items[index]
}

/// None for a value of another kind than the column's.
#[inline(always)]
fn pack(kind: &mut Option<Kind>, value: &Value) -> Option<i64> {
    let (own, number) = match value {
        Value::Unset => return Some(UNSET),
        Value::Null => return Some(NULL),
        Value::Int(number) => (Kind::Int, *number),
        Value::Bool(flag) => (Kind::Bool, (*flag).into()),
        Value::Date(days) => (Kind::Date, *days),
        Value::Timestamp(micros) => (Kind::Timestamp, *micros),
        Value::Decimal(number) => (Kind::Decimal { scale: number.scale() }, number.mantissa().try_into().ok()?),
        _ => return None,
    };
    (number > NULL && *kind.get_or_insert(own) == own).then_some(number)
}

impl RowRef<'_> {
    #[inline(always)]
    pub fn read<T>(self, column: usize, read: impl FnOnce(&Value) -> T) -> T {
        self.0.columns[column].read(self.1, read)
    }

    /// None for a value that is not packed, or not there.
    #[inline(always)]
    pub fn packed(self, column: usize) -> Option<(Kind, i64)> {
        let ColumnBuffer::Packed(Some(kind), numbers) = &self.0.columns[column] else { return None };
        numbers.get(self.1).filter(|number| **number > NULL).map(|number| (*kind, *number))
    }

    pub fn to_row(self) -> Row {
        self.0.columns.iter().map(|column| column.get(self.1).into_owned()).collect()
    }
}

impl Record for RowRef<'_> {
    #[inline(always)]
    fn cell(&self, column: usize) -> Cow<'_, Value> {
        self.0.columns[column].get(self.1)
    }
}

impl Record for RowMut<'_> {
    fn cell(&self, column: usize) -> Cow<'_, Value> {
        self.0.columns[column].get(self.1)
    }
}

impl RecordMut for RowMut<'_> {
    fn set(&mut self, column: usize, value: Value) {
        self.0.set(column, self.1, value);
    }
}
