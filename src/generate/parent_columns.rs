//! What children read of a table: a few columns of its rows, old and new.

use std::borrow::Cow;

use super::cells::Cells;
use crate::core::batch::ColumnBuffer;
use crate::core::random::{ByFingerprint, fingerprint};
use crate::core::value::{Record, Value};
use crate::model::TermId;
use crate::plan::{ColumnPath, Field, TablePlan};
use crate::schema::{ColumnId, ForeignKey, TableId};

#[derive(Debug, Clone, Default)]
pub struct ParentColumns {
    columns: Vec<(ColumnId, Cells)>,
    len: usize,
    indexes: Vec<Index>,
    /// For each family in the table's model, the size that each row's is to have.
    pub sizes: Vec<Vec<f32>>,
    /// How many old rows it has, in a large table, of which the plan has only an estimate and this perhaps only a sample.
    pub sampled: Option<usize>,
}

/// Places by the hash of a key. It stays empty while the key is evenly spaced.
#[derive(Debug, Clone)]
struct Index {
    key: Vec<ColumnId>,
    places: ByFingerprint<u32>,
    filled: usize,
}

impl ParentColumns {
    pub fn new(plan: &TablePlan) -> Self {
        let columns = plan.kept_columns().into_iter().map(|id| (id, Cells::Run { first: 0, step: 0 })).collect();
        let index = |key: &Vec<_>| Index { key: key.clone(), places: ByFingerprint::default(), filled: 0 };
        let indexes = plan.indexed.iter().map(index).collect();
        Self { columns, indexes, ..Self::default() }
    }

    /// Each column is given by its first value and its step.
    pub fn of_runs(plan: &TablePlan, runs: &[(ColumnId, (i64, i64))], len: usize) -> Self {
        let columns = runs.iter().map(|&(id, (first, step))| (id, Cells::Run { first, step })).collect();
        Self { columns, len, ..Self::new(plan) }
    }

    /// The place of the first new row.
    pub fn old_rows(&self, plan: &TablePlan) -> usize {
        self.sampled.unwrap_or(plan.existing as usize)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn extend<R>(&mut self, rows: &[R], cell: impl Fn(&R, ColumnId) -> Cow<Value>) {
        for (id, cells) in &mut self.columns {
            rows.iter().zip(self.len..).for_each(|(row, place)| cells.push(place, &cell(row, *id)));
        }
        self.len += rows.len();

        let mut indexes = std::mem::take(&mut self.indexes);
        for index in indexes.iter_mut().filter(|index| self.run(&index.key).is_none()) {
            let entry = |place| (fingerprint(index.key.iter().map(|id| self.get(*id, place))), place as u32);
            index.places.extend((index.filled..self.len).map(entry));
            index.filled = self.len;
        }
        self.indexes = indexes;
    }

    pub fn run(&self, key: &[ColumnId]) -> Option<(i64, i64)> {
        match self.columns.iter().find(|(id, _)| [*id] == key)? {
            (_, Cells::Run { first, step }) => Some((*first, *step)),
            _ => None,
        }
    }

    /// The place of the parent that a child's cells name.
    #[inline]
    pub(super) fn find(&self, key: &ForeignKey, cell: &impl Fn(ColumnId) -> Value) -> Option<usize> {
        let Some((first, step)) = self.run(&key.parent_columns) else {
            let index = self.indexes.iter().find(|index| index.key == key.parent_columns)?;
            return index.places.get(&fingerprint(key.columns.iter().map(|id| cell(*id)))).map(|place| *place as usize);
        };
        let distance = cell(key.columns[0]).to_int()?.checked_sub(first)?;
        let place = if step == 1 { distance } else { distance.checked_div(step).unwrap_or(0) };
        usize::try_from(place).ok().filter(|index| *index < self.len && place * step == distance)
    }

    #[inline(always)]
    pub fn get(&self, column: ColumnId, place: usize) -> Value {
        match self.column(column) {
            Some(cells) => cells.get(place),
            None => Value::Unset,
        }
    }

    pub(super) fn gather(&self, column: ColumnId, places: impl Iterator<Item = Option<usize>> + Clone) -> ColumnBuffer {
        self.column(column).map_or(ColumnBuffer::EMPTY, |cells| cells.gather(places))
    }

    fn column(&self, column: ColumnId) -> Option<&Cells> {
        self.columns.iter().find(|(id, _)| *id == column).map(|(_, cells)| cells)
    }
}

/// A term of a row. It is NULL where a key is, and unset where it cannot be told.
pub fn read(path: &ColumnPath, row: &dyn Record, parents: &[ParentColumns]) -> Value {
    match (path.hops.split_first(), path.field) {
        (Some((key, hops)), field) => read_through(key, hops, field, &|id| row.cell(id).into_owned(), parents),
        (None, Field::Column(id)) => row.cell(id).into_owned(),
        (None, Field::Children(_)) => Value::Unset,
    }
}

/// A term whose first hop would lead to `parent`.
pub fn read_of_parent(plan: &TablePlan, term: TermId, parent: usize, parents: &[ParentColumns]) -> Value {
    let path = plan.terms[term].as_ref().and_then(|path| Some((path.hops.split_first()?, path.field)));
    path.map_or(Value::Unset, |((key, hops), field)| read_stored(hops, field, key.parent, parent, parents))
}

/// A term of a row that is already made.
pub fn read_stored(
    hops: &[ForeignKey],
    field: Field,
    table: TableId,
    place: usize,
    parents: &[ParentColumns],
) -> Value {
    let own = &parents[table];
    match (hops.split_first(), field) {
        (Some((key, hops)), _) => read_through(key, hops, field, &|id| own.get(id, place), parents),
        (None, Field::Column(id)) => own.get(id, place),
        (None, Field::Children(family)) => own
            .sizes
            .get(family)
            .and_then(|sizes| sizes.get(place))
            .map_or(Value::Unset, |size| Value::Int(size.max(0.0) as i64)),
    }
}

fn read_through(
    key: &ForeignKey,
    hops: &[ForeignKey],
    field: Field,
    cell: &impl Fn(ColumnId) -> Value,
    parents: &[ParentColumns],
) -> Value {
    if !key.applies_where(cell) {
        return Value::Null;
    }
    match parents[key.parent].find(key, cell) {
        Some(place) => read_stored(hops, field, key.parent, place, parents),
        None if key.columns.iter().any(|id| cell(*id).is_null()) => Value::Null,
        None => Value::Unset,
    }
}
