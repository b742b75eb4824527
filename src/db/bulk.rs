//! The fast way to load: rows are encoded while earlier ones are being sent.

use std::sync::Arc;

use sqlx::error::BoxDynError;
use sqlx::mysql::MySqlArguments;
use sqlx::sqlite::SqliteArguments;

use crate::core::batch::RowRef;
use crate::core::error::{Error, Result};
use crate::core::value::{Record, Value};
use crate::schema::{ColumnId, Table};

/// SQLite's limit, which is the lower.
const MOST_PARAMETERS: usize = 32_766;
/// A longer statement takes longer to prepare, and runs no faster.
const MOST_ROWS: usize = 512;
/// The last few rows take a short statement several times, so that few are ever prepared.
const SHORTER_BY: usize = 8;

pub type Encoder<'a> = Box<dyn Fn(&mut [RowRef]) -> Result<Packet> + Sync + 'a>;

/// Some rows, in the form that one engine takes.
pub enum Packet {
    Copy { statement: Arc<str>, data: Vec<u8> },
    Statements(Vec<String>),
    Sqlite(Vec<(Arc<str>, SqliteArguments)>),
    MySql(Vec<(Arc<str>, MySqlArguments)>),
}

#[derive(Debug, PartialEq, Eq)]
pub enum SetAside {
    /// As much as could be, which may be nothing.
    Done,
    /// Another session is using the table.
    Busy,
}

/// A B-tree takes rows fastest in the order of its key. The rows of one batch never refer to one another.
pub(super) fn key_order(table: &Table) -> impl Fn(&mut [RowRef]) + Sync + use<> {
    let key = table.primary_key().filter(|key| key.len() > 1).unwrap_or_default();
    move |rows| {
        let number = |row: &RowRef, id: &ColumnId| if let Value::Int(number) = *row.cell(*id) { number } else { 0 };
        rows.sort_by(|left, right| key.iter().map(|id| number(left, id)).cmp(key.iter().map(|id| number(right, id))));
    }
}

/// INSERT statements for a few numbers of rows, the longest first.
pub(super) struct Prepared<'a> {
    statements: Vec<(usize, Arc<str>)>,
    columns: &'a [ColumnId],
}

impl<'a> Prepared<'a> {
    /// None without any column.
    pub fn new(head: &str, columns: &'a [ColumnId]) -> Option<Self> {
        let (longest, tuple) = (
            MOST_PARAMETERS.checked_div(columns.len())?.min(MOST_ROWS),
            format!("({})", vec!["?"; columns.len()].join(",")),
        );
        let sizes = std::iter::successors(Some(longest), |rows| (*rows > 1).then(|| rows.div_ceil(SHORTER_BY)));
        let statement = |rows| (rows, format!("{head} VALUES {}", vec![&*tuple; rows].join(",")).into());
        Some(Self { statements: sizes.map(statement).collect(), columns })
    }

    pub fn bind<A: sqlx::Arguments>(
        &self,
        mut rows: &[RowRef],
        mut bind: impl FnMut(&Value, &mut A) -> Result<(), BoxDynError>,
    ) -> Result<Vec<(Arc<str>, A)>> {
        let mut bound = Vec::new();
        while let Some((size, sql)) = self.statements.iter().find(|(size, _)| *size <= rows.len()) {
            let mut arguments = A::default();
            arguments.reserve(size * self.columns.len(), 0);
            let mut values = rows[..*size].iter().flat_map(|row| self.columns.iter().map(|id| row.cell(*id)));
            values
                .try_for_each(|value| bind(&value, &mut arguments))
                .map_err(|error| Error::fatal(error.to_string()))?;
            bound.push((Arc::clone(sql), arguments));
            rows = &rows[*size..];
        }
        Ok(bound)
    }
}
