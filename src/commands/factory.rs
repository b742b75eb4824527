//! Opening a factory: the schema, any source and the profile are read once.

use super::inputs::source::Source;
use super::inputs::{RunInputs, drift, learning};
use super::{ReadOptions, RowOptions, locate, with_new_snapshots};
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::db::{self, Side};
use crate::factory::Factory;
use crate::plan::{Selection, Sizing};

#[derive(Clone, Default)]
pub struct FactoryOptions {
    pub address: String,
    pub source: Option<String>,
    pub read: ReadOptions,
    pub rows: RowOptions,
}

/// No connection stays open, so that a test run is free to drop its database.
pub fn open(options: &FactoryOptions, watcher: &dyn Watcher) -> Result<Factory> {
    let (location, read) = (locate(&options.address, watcher)?, &options.read);
    let source = options.source.as_deref().map(|source| locate(source, watcher)).transpose();
    let source = source.map_err(|error| error.during("--from"))?;
    let open_target = &mut || {
        let mut session = db::open_reader(&location)?;
        session.begin_reading(Side::Source, read.source_timeout).map(|()| session)
    };
    with_new_snapshots(watcher, || {
        let (profile, mut session) = (read.load_profile()?, db::open_reader(&location)?);
        session.begin_reading(Side::Target, read.source_timeout)?;
        let mut schema = session.read_schema()?;
        if schema.tables.iter().all(|table| table.is_foreign) {
            return Err(Error::fatal(format!("{location} has no tables. Run the migrations, and commit them, first")));
        }
        let mut source = source.as_ref().map(|source| Source::with_tables(source, None, read)).transpose()?;
        schema = source.iter().fold(schema, |schema, source| drift::share_default_schema(&schema, &source.schema));
        let mut inputs = RunInputs::new(location.engine, &schema, Vec::new(), profile, read, &options.rows)?;
        let readable = learning::readable(&mut *session, &schema)?;
        inputs.unreadable = (0..schema.tables.len()).filter(|id| !readable.contains(id)).collect();
        // What a profile says of a whole run, such as its counts, is nothing to a single row.
        let selection = Selection::new(&inputs.schema, &[], &[], &[])?;
        inputs.sizing.selection = selection.clone();
        match &mut source {
            Some(source) => inputs.learn_from_source(source, read, watcher)?,
            None => inputs.schema = drift::infer_like(&inputs.schema, &inputs.model, &readable),
        }
        inputs.add_conventional_references(&mut *session)?;
        inputs.moments.clock = session.clock()?;
        inputs.compile_profile(source.as_mut(), open_target, &options.rows)?;
        let program = inputs.program_with(&Sizing { selection, ..Sizing::default() }, &inputs.requests)?;
        Ok(Factory::new(program, location.engine, options.rows.seed.unwrap_or_else(rand::random)))
    })
}
