//! `seedbed learn`: a source to a model file.

use std::path::PathBuf;
use std::time::Instant;

use serde::Serialize;

use crate::commands::disclosures::Tally;
use crate::commands::inputs::selection;
use crate::commands::inputs::source::Source;
use crate::commands::{ReadOptions, locate, on_own_threads, with_new_snapshots};
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::dialect::objects::Objects;
use crate::model::file::{self, Saved};
use crate::model::{Disclosure, TableModel};
use crate::profile::{self, Profile};
use crate::schema::graph::with_parents;

pub struct LearnOptions {
    pub source: String,
    pub output: PathBuf,
    pub strict: bool,
    /// The model is to hold views, routines, triggers and policies too.
    pub create_all: bool,
    pub read: ReadOptions,
}

/// The fields are those of the `--json` output.
#[derive(Serialize)]
pub struct Learned {
    pub seconds: f64,
    pub tables: Vec<LearnedTable>,
    pub kept: Vec<Disclosure>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct LearnedTable {
    pub name: String,
    /// In the source.
    pub rows: u64,
}

pub fn run(options: &LearnOptions, watcher: &dyn Watcher) -> Result<Learned> {
    let LearnOptions { source, output: path, strict, create_all, read: options } = options;
    let (started, location) = (Instant::now(), locate(source, watcher)?);
    let learn = || {
        file::check_destination(path)?;
        let profile = Profile::load(options.profile.as_deref())?;
        let mut source = Source::open(&location, None, options)?;
        let schema = source.schema.clone();
        let own: Vec<_> = (0..schema.tables.len()).filter(|id| !schema.tables[*id].is_foreign).collect();
        if own.is_empty() {
            return Err(Error::fatal(format!("{location} has no tables to learn from")));
        }
        let lines = profile::bind(&profile, &schema)?;
        let selection = selection(&schema, &lines, options, &[])?;
        let mut wanted = with_parents(&schema, &selection.chosen, usize::MAX);
        wanted.retain(|id| own.contains(id) && !selection.skipped.contains(id));
        let definitions = source.definitions(&own)?;
        let objects = create_all.then(|| source.objects()).transpose()?;
        let (mut model, warnings) = source.learn(&wanted, &profile, options, watcher)?;
        let tables =
            model.tables.iter().map(|table| LearnedTable { name: table.name.to_string(), rows: table.rows }).collect();
        let mut tally = Tally::default();
        for (id, learned) in wanted.iter().filter_map(|id| Some((*id, model.table(&schema.tables[*id].name)?))) {
            tally.add(&schema.tables[id], learned, &lines[id], |_| true);
        }
        let kept = tally.finish(*strict)?;
        model
            .tables
            .extend(own.iter().filter(|id| !wanted.contains(id)).map(|id| TableModel::empty(&schema.tables[*id].name)));
        let of_objects = objects.iter().flat_map(object_warnings).collect();
        file::write(&Saved { engine: source.engine, model, schema, definitions, objects }, path)?;
        let warnings = [location.warnings.clone(), warnings, of_objects].concat();
        Ok(Learned { seconds: super::seconds_since(started), tables, kept, warnings })
    };
    on_own_threads(options.jobs, || with_new_snapshots(watcher, learn))
}

fn object_warnings(objects: &Objects) -> impl Iterator<Item = String> {
    const BODIES: &str =
        "the model holds the text of the source's views, routines, triggers and policies, with any secret in it";
    objects.warnings.iter().cloned().chain(objects.names().next().map(|_| BODIES.into()))
}
