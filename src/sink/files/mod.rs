//! Rows to files, one for each table. They are written under temporary names, and all appear at the end.

mod csv;
mod invalid;
mod json_lines;
mod names;
mod parquet;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{Feed, Loaded, Sink, TableRows};
use crate::core::batch::RowRef;
use crate::core::error::{Error, Result, some_of};
use crate::core::value::{Record, Value};

use crate::dialect::{Engine, Written};
use crate::generate::Part;
use crate::plan::Program;
use crate::schema::TableId;

/// Lists the scripts, parents first.
const LOAD_ORDER: &str = "load-order.txt";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Csv,
    Jsonl,
    Sql,
    Parquet,
}

#[derive(Debug, Clone)]
pub struct Export {
    pub folder: PathBuf,
    pub format: Format,
    pub part: Part,
    pub escapes_formulas: bool,
    /// A part may overwrite files, which could otherwise be another part's.
    pub overwrites: bool,
    /// How many rows of each table that break a constraint are written too.
    pub invalid: u64,
}

/// Some rows, ready to be written.
pub enum Block {
    Bytes(Vec<u8>),
    Columns(Vec<Vec<Value>>),
}

pub struct FileSink<'a> {
    export: &'a Export,
    program: &'a Program,
    engine: Engine,
    files: BTreeMap<TableId, TempPath>,
    /// The tables, as their files were begun.
    order: Vec<TableId>,
    invalid: BTreeMap<TableId, TempPath>,
    warnings: BTreeMap<TableId, String>,
}

/// One table's file, while it is being written.
pub struct TableFile<'a> {
    pub encoding: Encoding<'a>,
    pub writer: Writer,
}

pub struct Encoding<'a> {
    export: &'a Export,
    engine: Engine,
    written: Written<'a>,
    /// Its place in a cycle that has one script.
    stage: Option<usize>,
}

pub enum Writer {
    /// With what ends the file.
    Plain(File, String),
    Parquet(Box<parquet::Writer>),
}

impl<'a> FileSink<'a> {
    pub fn new(export: &'a Export, program: &'a Program, engine: Engine) -> Result<Self> {
        let (files, invalid, warnings) = Default::default();
        let sink = Self { export, program, engine, files, order: Vec::new(), invalid, warnings };
        let is_guarded = export.part != Part::WHOLE && !export.overwrites;
        if let Some(path) =
            program.filled().map(|id| sink.path(id)).find(|path| path.is_dir() || (is_guarded && path.exists()))
        {
            return Err(Error::usage(format!(
                "{} exists. Give each part a folder of its own, or add --replace to overwrite a file",
                path.display()
            )));
        }
        std::fs::create_dir_all(&export.folder).map_err(|error| unwritable(&export.folder, error))?;
        Ok(sink)
    }

    fn path(&self, id: TableId) -> PathBuf {
        self.export.folder.join(names::file_name(&self.program.schema.list([id]), self.export.format))
    }

    /// Starts the table's file afresh.
    fn open(&mut self, id: TableId, phase: &[TableId]) -> Result<TableFile<'a>> {
        let written = |id: &TableId| (&self.program.tables[*id].table, self.program.tables[*id].written_columns());
        let is_shared = self.export.format == Format::Sql && phase.len() > 1 && self.engine.loads_cycles_whole();
        let stage = phase.iter().position(|member| *member == id).filter(|_| is_shared);
        let (members, own): (Vec<_>, _) =
            (if is_shared { phase } else { std::slice::from_ref(&id) }.iter().map(written).collect(), written(&id));
        let (engine, export, path) = (self.engine, self.export, self.path(id));
        let mut open = || -> std::io::Result<Writer> {
            let mut file = self.stage(id)?;
            let mut end = String::new();
            match export.format {
                Format::Csv => file.write_all(&csv::header(&own, export.escapes_formulas))?,
                Format::Jsonl => {}
                Format::Parquet => return Ok(Writer::Parquet(Box::new(parquet::Writer::new(file, &own)?))),
                Format::Sql if stage > Some(0) => {
                    file.write_all(b"-- This table is in a cycle of keys, so its rows are in the script of the cycle's first table.\n")?;
                    file = File::options().append(true).open(&self.files[&phase[0]])?;
                }
                Format::Sql => file.write_all(engine.script_start(&members, phase.len() > 1).as_bytes())?,
            }
            if export.format == Format::Sql && stage.is_none_or(|place| place + 1 == phase.len()) {
                end = engine.script_end(&members, phase.len() > 1);
            }
            Ok(Writer::Plain(file, end))
        };
        let writer = open().map_err(|error| unwritable(&path, error))?;
        Ok(TableFile { encoding: Encoding { export, engine, written: own, stage }, writer })
    }

    fn temporary(&self) -> std::io::Result<(File, TempPath)> {
        Ok(tempfile::Builder::new()
            .prefix(".seedbed-")
            .make_in(&self.export.folder, |path| File::create_new(path))?
            .into_parts())
    }

    fn stage(&mut self, id: TableId) -> std::io::Result<File> {
        let (file, path) = self.temporary()?;
        self.discard(id);
        self.files.insert(id, path);
        self.order.push(id);
        Ok(file)
    }

    fn discard(&mut self, id: TableId) {
        self.files.remove(&id);
        self.invalid.remove(&id);
        self.warnings.remove(&id);
        self.order.retain(|listed| *listed != id);
    }

    /// Writes ready-made rows.
    pub fn copy(&mut self, feed: Feed) -> Result<Loaded> {
        let program = self.program;
        for (id, phase) in program.phases.iter().flat_map(|phase| phase.iter().map(move |id| (*id, phase))) {
            let mut file = self.open(id, phase)?;
            feed(id, &mut |batch| file.writer.write(vec![file.encoding.encode(&batch.rows())]))?;
            file.writer.finish()?;
        }
        Ok(Loaded::as_planned(program))
    }

    /// Gives every file its name. Each of `tables` that got no rows gets a file without any.
    pub fn publish(mut self, tables: &[TableId]) -> Result<()> {
        for id in tables {
            if !self.files.contains_key(id) {
                self.open(*id, &[*id])?.writer.finish()?;
            }
        }
        let mut finished: Vec<_> =
            std::mem::take(&mut self.files).into_iter().map(|(id, file)| (file, self.path(id))).collect();
        finished.extend(self.invalid_files()?);
        if self.export.format == Format::Sql {
            let names: String = self
                .order
                .iter()
                .map(|id| names::file_name(&self.program.schema.list([*id]), Format::Sql) + "\n")
                .collect();
            let listed = self.temporary().and_then(|(mut file, path)| file.write_all(names.as_bytes()).map(|()| path));
            finished.push((
                listed.map_err(|error| unwritable(&self.export.folder, error))?,
                self.export.folder.join(LOAD_ORDER),
            ));
        }
        finished
            .into_iter()
            .try_for_each(|(file, path)| file.persist(&path).map_err(|error| unwritable(&path, error.error)))
    }
}

impl Sink for FileSink<'_> {
    /// A script that a slice of a cycle went into could not be loaded, so the first part takes all of it.
    fn part(&self, phase: &[TableId]) -> Part {
        match (self.export.format, self.export.part.index) {
            (Format::Sql, 0) if phase.len() > 1 => Part::WHOLE,
            (Format::Sql, _) if phase.len() > 1 => Part::NOTHING,
            _ => self.export.part,
        }
    }

    fn load(&mut self, rows: &mut TableRows, phase: &[TableId]) -> Result<()> {
        let id = rows.start.id;
        let mut file = self.open(id, phase)?;
        rows.stream(|rows| Ok(file.encoding.encode(rows)), |blocks| file.writer.write(blocks))?;
        file.writer.finish()?;
        if self.export.invalid == 0 {
            return Ok(());
        }
        let (invalid, unbroken) = rows.generator.invalid_rows(self.export.invalid, self.engine, rows.parents);
        if !unbroken.is_empty() {
            let name = &rows.plan.table.name;
            self.warnings.insert(id, format!("no row of {name} was found that breaks only {}", some_of(unbroken)));
        }
        self.add_invalid(id, invalid)
    }

    fn undo_attempt(&mut self, phase: &[TableId]) -> Result<bool> {
        phase.iter().for_each(|id| self.discard(*id));
        Ok(false)
    }

    fn finish(&mut self, loaded: &mut Loaded) -> Result<()> {
        loaded.warnings.extend(std::mem::take(&mut self.warnings).into_values());
        Ok(())
    }
}

impl Encoding<'_> {
    pub fn encode(&self, rows: &[RowRef]) -> Block {
        let column = |id: &usize| rows.iter().map(|row| row.cell(*id).into_owned()).collect();
        Block::Bytes(match self.export.format {
            Format::Csv => csv::rows(&self.written, rows, self.engine, self.export.escapes_formulas),
            Format::Jsonl => json_lines::rows(&self.written, rows, self.engine),
            Format::Sql => self.engine.script_rows(&self.written, self.stage, rows).into(),
            Format::Parquet => return Block::Columns(self.written.1.iter().map(column).collect()),
        })
    }
}

impl Writer {
    pub fn write(&mut self, blocks: Vec<Block>) -> Result<()> {
        let write = |block| match (&mut *self, block) {
            (Self::Plain(file, _), Block::Bytes(bytes)) => file.write_all(&bytes),
            (Self::Parquet(writer), Block::Columns(columns)) => writer.add(columns),
            _ => Ok(()),
        };
        blocks.into_iter().try_for_each(write).map_err(|error| Error::fatal(format!("cannot write a file: {error}")))
    }

    pub fn finish(self) -> Result<()> {
        let finished = match self {
            Self::Plain(mut file, end) => file.write_all(end.as_bytes()),
            Self::Parquet(writer) => writer.finish(),
        };
        finished.map_err(|error| Error::fatal(format!("cannot write a file: {error}")))
    }
}

fn unwritable(path: &Path, error: std::io::Error) -> Error {
    Error::fatal(format!("cannot write {}: {error}", path.display()))
}
