//! A dry run: a few rows of each table are made, measured and dropped.

use std::collections::HashMap;

use super::{Loaded, Sink, TableRows};
use crate::core::error::Result;
use crate::core::value::Record;
use crate::db::Reader;
use crate::plan::{Program, Step, TablePlan};
use crate::schema::TableId;

const SHOWN_ROWS: usize = 3;
const PREVIEW_ROWS: u64 = 30;
/// Where a profile names rows or numbers of children, which a few rows would not bear out.
const DIRECTED_PREVIEW_ROWS: u64 = 200_000;

pub struct PreviewSink<'a> {
    program: &'a Program,
    target: Option<&'a mut dyn Reader>,
    /// The tables that the real run would first create or empty.
    cleared: Vec<TableId>,
    most_rows: u64,
    pub tables: HashMap<TableId, TablePreview>,
}

#[derive(Default)]
pub struct TablePreview {
    /// About how much data all of the planned rows hold, as text.
    pub bytes: u64,
    pub sample: Vec<serde_json::Map<String, serde_json::Value>>,
}

impl<'a> PreviewSink<'a> {
    pub fn new(program: &'a Program) -> Self {
        let is_directed = |table: &TablePlan| {
            let own = &table.profile;
            !(table.requests.extra.is_empty()
                && !table.requests.is_watched
                && own.per.is_empty()
                && own.summaries.is_empty()
                && own.borrowed.iter().all(|borrowed| borrowed.line.is_none()))
                || table.columns.iter().any(|column| column.step == Step::Linked && column.recipe().is_some())
                || own.machine.is_some()
        };
        let is_plain = !program.tables.iter().any(is_directed);
        let most_rows = if is_plain { PREVIEW_ROWS } else { DIRECTED_PREVIEW_ROWS };
        Self { program, target: None, cleared: Vec::new(), most_rows, tables: HashMap::new() }
    }

    /// The new rows are to fit among those of a database.
    pub fn beside(self, target: &'a mut dyn Reader, cleared: Vec<TableId>) -> Self {
        Self { target: Some(target), cleared, ..self }
    }
}

impl Sink for PreviewSink<'_> {
    fn reader(&mut self, id: TableId) -> Option<&mut dyn Reader> {
        self.target.as_mut().filter(|_| !self.cleared.contains(&id)).map(|target| &mut **target as _)
    }

    fn wanted(&mut self, id: TableId, planned: u64) -> Result<u64> {
        Ok(if self.program.tables[id].count.is_copy { planned } else { planned.min(self.most_rows) })
    }

    fn load(&mut self, rows: &mut TableRows, _: &[TableId]) -> Result<()> {
        let (plan, written, mut preview) = (rows.plan, rows.plan.written_columns(), TablePreview::default());
        while let Some(batch) = rows.next_batch()? {
            let batch: Vec<_> = batch.rows().collect();
            rows.accept(&batch);
            for made in &batch {
                let cells = || written.iter().map(|id| (&plan.table.columns[*id].name, made.row.cell(*id)));
                let lengths = cells().map(|(_, value)| if value.is_null() { 1 } else { 1 + value.to_string().len() });
                preview.bytes += lengths.sum::<usize>() as u64;
                if preview.sample.len() < SHOWN_ROWS {
                    preview.sample.push(cells().map(|(name, value)| (name.clone(), value.to_json_leaf())).collect());
                }
            }
        }
        preview.bytes = (preview.bytes as f64 / rows.accepted.own_rows.max(1) as f64 * plan.count.rows as f64) as u64;
        self.tables.insert(rows.start.id, preview);
        Ok(())
    }

    fn undo_attempt(&mut self, phase: &[TableId]) -> Result<bool> {
        self.tables.retain(|id, _| !phase.contains(id));
        Ok(false)
    }

    fn finish(&mut self, loaded: &mut Loaded) -> Result<()> {
        for (outcome, table) in loaded.tables.iter_mut().zip(&self.program.tables) {
            (outcome.rows, outcome.note) = (table.count.rows, None);
        }
        Ok(())
    }
}
