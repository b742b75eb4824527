//! What a run did. The fields are those of the `--json` output.

use serde::Serialize;

use super::inputs::RunInputs;
use super::{RowOptions, disclosures, warnings};
use crate::core::error::{Error, Result};
use crate::core::value::Value;
use crate::model::Disclosure;
use crate::plan::Program;
use crate::sink::{Loaded, PreviewSink};

/// What a run wrote.
#[derive(Debug, Clone)]
pub struct Summary(pub(crate) Report);

impl Summary {
    /// The seed that repeats the run.
    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    /// The new rows in a table, or None if it was not part of the run.
    pub fn rows(&self, table: &str) -> Option<u64> {
        self.0.tables.iter().find(|report| report.name == table).map(|report| report.rows)
    }

    /// What the run did otherwise than one might expect.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub seed: u64,
    pub now: String,
    pub dry_run: bool,
    /// Its rows follow from a secret, and not from the seed.
    #[serde(skip)]
    pub is_slice: bool,
    pub seconds: f64,
    /// In the order of loading.
    pub tables: Vec<TableReport>,
    pub created: Vec<String>,
    /// What `--create-all` adds to the tables.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<ObjectReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub login: Option<LoginReport>,
    pub warnings: Vec<String>,
    /// What is kept word for word, in a dry run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<Disclosure>,
    /// The locks that would keep other sessions from reading, in a dry run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locks: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct TableReport {
    pub name: String,
    /// New rows.
    pub rows: u64,
    /// From 1; the tables of a cycle share one.
    pub phase: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Why the table could not be filled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// About how much data its rows hold, as text, in a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<crate::design::cover::Coverage>,
    /// A few rows, in a dry run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sample: Vec<serde_json::Map<String, serde_json::Value>>,
    /// What a slice does to each column, in a dry run.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub columns: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Serialize)]
pub struct LoginReport {
    pub table: String,
    pub email: String,
    /// Only one that seedbed made up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ObjectReport {
    pub kind: String,
    pub name: String,
}

impl Report {
    /// Without any table yet.
    pub(super) fn new(program: &Program, inputs: &RunInputs, options: &RowOptions) -> Result<Self> {
        let kept = disclosures::of_plan(program, &inputs.lines, options.strict)?;
        Ok(Self {
            seed: options.seed.unwrap_or_else(|| rand::random::<u32>().into()),
            now: Value::Timestamp(program.moments.now).to_string().trim_end_matches(" 00:00:00").into(),
            dry_run: options.dry_run,
            kept: if options.dry_run { kept } else { Vec::new() },
            warnings: [inputs.warnings.clone(), program.warnings.clone(), warnings::of_plan(program, inputs)].concat(),
            ..Self::default()
        })
    }

    pub(super) fn add(&mut self, program: &Program, loaded: &Loaded) {
        self.warnings.extend(loaded.warnings.iter().cloned());
        self.warnings.splice(0..0, warnings::of_short_tables(program, loaded));
        for (ids, phase) in program.phases.iter().zip(1..) {
            for (table, outcome) in ids.iter().map(|id| (&program.tables[*id], loaded.tables[*id].clone())) {
                let copied = (table.count.is_copy && outcome.rows > 0).then(|| "copied from the source".into());
                let note = outcome.note.or(table.count.limit.clone()).or(copied).filter(|_| outcome.error.is_none());
                let (name, rows, error) = (table.table.name.to_string(), outcome.rows, outcome.error);
                self.tables.push(TableReport { name, rows, phase, note, error, ..TableReport::default() });
            }
        }
    }

    pub(super) fn add_previews(&mut self, program: &Program, mut sink: PreviewSink) {
        for (id, table) in program.filled().zip(&mut self.tables) {
            let preview = sink.tables.remove(&id).unwrap_or_default();
            (table.bytes, table.sample) = (Some(preview.bytes), preview.sample);
        }
    }

    /// With `--keep-going`, a run in which nothing could be filled has failed as a whole.
    pub(super) fn check_any_filled(&self) -> Result<()> {
        match self.failures().next().filter(|_| self.tables.iter().all(|table| table.rows == 0)) {
            Some(TableReport { name, error: Some(error), .. }) => {
                Err(Error::fatal(format!("cannot fill {name}: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &TableReport> {
        self.tables.iter().filter(|table| table.error.is_some())
    }
}
