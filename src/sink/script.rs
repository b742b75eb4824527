//! Rows as statements in a file, for another program to run in a transaction of its own. docs/protocol.md has the format.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use serde_json::{Value as Json, json};

use super::{LastKeys, Loaded, Sink, TableRows};
use crate::core::error::{Error, Result};
use crate::db::Reader;
use crate::dialect::Engine;
use crate::plan::{Program, TablePlan};
use crate::profile::{Place, PlacedColumn, Script};
use crate::schema::{ColumnId, TableId, graph};

pub struct ScriptSink<'a> {
    program: &'a Program,
    target: &'a mut dyn Reader,
    engine: Engine,
    emptied: &'a [TableId],
    file: File,
    /// The file's length before the attempt.
    settled: u64,
}

fn unwritable(error: std::io::Error) -> Error {
    Error::fatal(format!("cannot write the statements: {error}"))
}

impl<'a> ScriptSink<'a> {
    pub fn new(program: &'a Program, target: &'a mut dyn Reader, emptied: &'a [TableId], path: &Path) -> Result<Self> {
        let file = File::create(path).map_err(unwritable)?;
        Ok(Self { program, engine: target.engine(), target, emptied, file, settled: 0 })
    }

    fn write(&mut self, line: &Json) -> Result<()> {
        self.file.write_all(format!("{line}\n").as_bytes()).map_err(unwritable)
    }

    fn statements(&mut self, statements: impl IntoIterator<Item = String>) -> Result<()> {
        statements.into_iter().try_for_each(|sql| self.write(&json!({ "sql": sql })))
    }

    fn scripts(&mut self, scripts: &[Script]) -> Result<()> {
        self.statements(scripts.iter().map(|script| script.sql.clone()))
    }

    /// What the other program must leave as it is, if it mends rows.
    fn heading(&self, plan: &TablePlan) -> Json {
        let is_stated = |id: &ColumnId| {
            // The application knows better than a guess which row is the default.
            let is_guessed_flag =
                |own: &PlacedColumn| own.column == *id && own.line.is_guess() && matches!(own.place, Place::OnePer(_));
            (plan.is_derived(*id) && !plan.profile.placed.iter().any(is_guessed_flag))
                || plan.profile.columns.get(id).is_some_and(|own| !own.line.is_guess())
                || plan.requests.extra.iter().any(|request| request.cell(*id).is_some())
        };
        let stated: Vec<_> = plan.written_columns().into_iter().filter(is_stated).collect();
        let is_counted_on = plan.hierarchy.is_some() || !plan.profile.per.is_empty() || !plan.requests.extra.is_empty();
        let read = plan.computed().flat_map(|id| plan.columns[id].reads.clone());
        let summed: Vec<_> = read
            .chain(plan.aggregates.iter().flat_map(|own| own.expr.columns().into_iter().chain(own.key.columns.clone())))
            .collect();
        json!({ "summed": plan.table.column_names(&summed), "table": plan.table.name.name,
            "stated": plan.table.column_names(&stated),
            "is_exact": plan.count.is_exact || is_counted_on,
        })
    }
}

impl Sink for ScriptSink<'_> {
    fn reader(&mut self, id: TableId) -> Option<&mut dyn Reader> {
        if self.emptied.contains(&id) { None } else { Some(self.target) }
    }

    fn begin(&mut self) -> Result<()> {
        let (schema, engine) = (&self.program.schema, self.engine);
        let children_first = graph::phases(schema, self.emptied).concat().into_iter().rev();
        self.statements(children_first.map(|id| engine.delete_all(&schema.tables[id])))?;
        self.scripts(&self.program.before)
    }

    fn begin_attempt(&mut self, phase: &[TableId], _: bool) -> Result<()> {
        self.settled = self.file.stream_position().map_err(unwritable)?;
        phase.iter().try_for_each(|id| self.scripts(&self.program.tables[*id].profile.before))
    }

    fn load(&mut self, rows: &mut TableRows, _: &[TableId]) -> Result<()> {
        let (plan, engine) = (rows.plan, self.engine);
        if let Some(key) = plan.table.primary_key() {
            let updates = rows.generator.row_updates(&rows.start.existing, rows.parents);
            self.statements(updates.iter().map(|own| engine.update(&plan.table, &own.cells, &key, &[&own.row])))?;
        }
        self.write(&self.heading(plan))?;
        let written = (&plan.table, plan.written_columns());
        rows.stream(|rows| Ok(engine.inserts(&written, None, rows)), |all| self.statements(all.concat()))
    }

    fn end_phase(&mut self, phase: &[TableId], last_keys: &[LastKeys]) -> Result<()> {
        for (id, last_keys) in phase.iter().zip(last_keys) {
            let (columns, engine) = (&self.program.tables[*id].table.columns, self.engine);
            self.statements(
                last_keys.iter().filter_map(|(id, last)| engine.advance_sequence(&columns[*id], (*last)?)),
            )?;
        }
        Ok(())
    }

    fn end_attempt(&mut self, phase: &[TableId]) -> Result<()> {
        phase.iter().try_for_each(|id| self.scripts(&self.program.tables[*id].profile.after))
    }

    fn undo_attempt(&mut self, _: &[TableId]) -> Result<bool> {
        self.file.set_len(self.settled).and_then(|()| self.file.seek(SeekFrom::End(0))).map_err(unwritable)?;
        Ok(false)
    }

    fn finish(&mut self, _: &mut Loaded) -> Result<()> {
        self.scripts(&self.program.after)
    }
}
