//! The rows that a load would write, made without writing them.

use super::DatabaseSink;
use crate::core::error::Result;
use crate::db::Reader;
use crate::generate::TableGenerator;
use crate::schema::TableId;
use crate::sink::{Sink, TableRows, TableStart};

pub struct TrialSink<'a>(pub DatabaseSink<'a>);

impl Sink for TrialSink<'_> {
    fn reader(&mut self, id: TableId) -> Option<&mut dyn Reader> {
        self.0.reader(id)
    }

    fn reserve_keys(&mut self, start: &TableStart, generator: &mut TableGenerator) -> Result<()> {
        self.0.reserve_keys(start, generator)
    }

    fn load(&mut self, rows: &mut TableRows, _: &[TableId]) -> Result<()> {
        rows.discard(self)
    }
}
