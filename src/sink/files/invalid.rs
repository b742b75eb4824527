//! The files under `invalid/`, whose rows carry the name of the constraint that they break.

use std::io::Write;
use std::path::PathBuf;

use tempfile::TempPath;

use super::{Encoding, FileSink, Format, Writer, csv, names, parquet, unwritable};
use crate::core::batch::Batch;
use crate::core::error::Result;
use crate::core::value::{Row, Value};
use crate::schema::{Column, TableId, Type};

const FOLDER: &str = "invalid";
const LABEL: &str = "_breaks";

impl FileSink<'_> {
    pub fn add_invalid(&mut self, id: TableId, rows: Vec<(Row, String)>) -> Result<()> {
        let (export, plan, failed) =
            (self.export, &self.program.tables[id], |error| unwritable(&self.export.folder, error));
        let (mut file, path) = self.temporary().map_err(failed)?;
        if export.format == Format::Sql {
            // One statement for each row, since the first refusal would end a longer one.
            let statement = |(row, label): &(Row, String)| {
                let (written, row) = ((&plan.table, plan.written_columns()), Batch::from_rows(vec![row.clone()]));
                format!(
                    "-- {}\n{}",
                    label.replace(char::is_control, " "),
                    self.engine.script_rows(&written, None, &row.rows())
                )
            };
            file.write_all(rows.iter().map(statement).collect::<String>().as_bytes()).map_err(failed)?;
        } else {
            let mut table = plan.table.clone();
            table.columns.push(Column::new(LABEL, Type::TEXT, "text"));
            let written = (&table, [plan.written_columns(), vec![plan.columns.len()]].concat());
            if export.format == Format::Csv {
                file.write_all(&csv::header(&written, export.escapes_formulas)).map_err(failed)?;
            }
            let mut writer = match export.format {
                Format::Parquet => Writer::Parquet(Box::new(parquet::Writer::new(file, &written).map_err(failed)?)),
                _ => Writer::Plain(file, String::new()),
            };
            let labelled = rows.into_iter().map(|(row, label)| [row, vec![Value::text(label)]].concat()).collect();
            writer.write(vec![
                Encoding { export, engine: self.engine, written, stage: None }
                    .encode(&Batch::from_rows(labelled).rows()),
            ])?;
            writer.finish()?;
        }
        self.invalid.insert(id, path);
        Ok(())
    }

    /// Each with the name that it is to have.
    pub(super) fn invalid_files(&mut self) -> Result<Vec<(TempPath, PathBuf)>> {
        let folder = self.export.folder.join(FOLDER);
        if !self.invalid.is_empty() {
            std::fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, error))?;
        }
        let named =
            |(id, file)| (file, folder.join(names::file_name(&self.program.schema.list([id]), self.export.format)));
        Ok(std::mem::take(&mut self.invalid).into_iter().map(named).collect())
    }
}
