//! `seedbed export`: the rows that `seed --create` would make, as files.

use std::time::Instant;

use super::inputs::source::Source;
use super::inputs::{RunInputs, drift};
use super::{ReadOptions, Report, RowOptions, locate, on_own_threads, seconds_since, warnings, with_new_snapshots};
use crate::core::error::{Error, Result, some_of};
use crate::core::progress::{Stage, Watcher};
use crate::db::Location;
use crate::generate::Part;
use crate::plan::Program;

use crate::schema::Schema;
use crate::sink::files::{Export, FileSink};
use crate::sink::{Loader, PreviewSink};

pub struct ExportOptions {
    pub source: String,
    pub files: Export,
    pub read: ReadOptions,
    pub rows: RowOptions,
}

pub fn run(options: &ExportOptions, watcher: &dyn Watcher) -> Result<Report> {
    on_own_threads(options.read.jobs, || {
        let (started, location) =
            (Instant::now(), locate(&options.source, watcher).map_err(|error| error.during("--from"))?);
        let inputs = with_new_snapshots(watcher, || read(&location, options, watcher))?.0;
        let program = inputs.program()?;
        let mut report = Report::new(&program, &inputs, &options.rows)?;
        report.warnings.extend(unchecked(&program).into_iter().chain(warnings::unpursued_goals(&program)));
        let load = inputs.load_options(report.seed, &options.rows, watcher);
        if options.rows.dry_run {
            let mut sink = PreviewSink::new(&program);
            report.add(&program, &Loader::run(&program, &mut sink, &load)?);
            report.add_previews(&program, sink);
        } else {
            let mut sink = FileSink::new(&options.files, &program, inputs.engine)?;
            watcher.begin(Stage::Writing, program.rows() / options.files.part.count);
            let loaded = Loader::run(&program, &mut sink, &load)?;
            report.add(&program, &loaded);
            report.check_any_filled()?;
            sink.publish(&program.filled().filter(|id| loaded.tables[*id].error.is_none()).collect::<Vec<_>>())?;
        }
        Ok(Report { seconds: seconds_since(started), ..report })
    })
}

pub(super) fn read(location: &Location, options: &ExportOptions, watcher: &dyn Watcher) -> Result<(RunInputs, Source)> {
    let profile = options.read.load_profile()?;
    let mut source = Source::with_tables(location, None, &options.read)?;
    let missing = drift::missing_tables(&source.schema, &Schema::default());
    let (schema, created) = drift::with_created(&Schema::default(), &source.schema, &missing);
    if schema.tables.iter().all(|table| table.is_foreign) {
        return Err(Error::fatal(format!("--from: {location} has no tables of its own")));
    }
    let mut inputs = RunInputs::new(source.engine, &schema, created, profile, &options.read, &options.rows)?;
    inputs.warnings.clone_from(&location.warnings);
    inputs.learn_from_source(&mut source, &options.read, watcher)?;
    let triggered = source.schema.tables.iter().filter(|table| table.has_triggers);
    let triggered = some_of(triggered.map(|table| table.name.to_string()));
    if !triggered.is_empty() {
        inputs.warnings.push(format!("an export does not run the triggers of {triggered}, which may refuse some rows"));
    }
    // Parts that run at different times must see one clock.
    if options.files.part == Part::WHOLE {
        inputs.moments.clock = jiff::Timestamp::now().as_second() * 1_000_000;
    }
    let no_database = &mut || Err(Error::usage("an export from a model has no database to ask"));
    inputs.compile_profile(Some(&mut source), no_database, &options.rows)?;
    inputs.gather_requests(None, Some(&mut source))?;
    Ok((inputs, source))
}

/// Warnings of what only a database would run or check.
fn unchecked(program: &Program) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(script) = program.scripts().next() {
        warnings.push(format!("{}: before and after are not run in an export", script.line));
    }
    for table in program.filled().filter(|id| program.tables[*id].count.rows > 0).map(|id| &program.tables[id].table) {
        let checks = table.checks.iter().filter(|check| check.expr.is_opaque()).map(|check| &check.name);
        let keys = table
            .keys
            .iter()
            .filter(|key| key.parts.iter().chain(&key.filter).any(|part| part.is_opaque()))
            .map(|key| &key.name);
        let names: Vec<_> = checks.chain(keys).cloned().collect();
        if !names.is_empty() {
            let (names, table) = (some_of(names), &table.name);
            warnings.push(format!("only a database can judge {names} of {table}, so it may refuse some exported rows"));
        }
    }
    warnings
}
