//! `seedbed export`: the rows that `seed --create` would make, as files.

use std::time::Instant;

use super::inputs::source::Source;
use super::inputs::{RunInputs, drift};
use super::{ReadOptions, Report, RowOptions, locate, on_own_threads, seconds_since, warnings, with_new_snapshots};
use crate::core::error::{Error, Result, some_of};
use crate::core::progress::{Stage, Watcher};
use crate::db::Location;
use crate::generate::{Part, Steering};
use crate::plan::Plan;
use crate::profile::Profile;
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
        let inputs = with_new_snapshots(watcher, || read(&location, options, watcher))?;
        let (plan, steering) = (inputs.plan()?, Steering::new());
        let mut report = Report::new(&plan, &inputs, &options.rows)?;
        report.warnings.extend(unchecked(&plan).into_iter().chain(warnings::unpursued_goals(&plan)));
        let load = inputs.load_options(report.seed, &options.rows, watcher);
        if options.rows.dry_run {
            let mut sink = PreviewSink::new(&plan, &steering);
            report.add(&plan, &Loader::run(&plan, &steering, &mut sink, &load)?);
            report.add_previews(&plan, sink);
        } else {
            let mut sink = FileSink::new(&options.files, &plan, inputs.engine)?;
            watcher.begin(Stage::Writing, plan.rows() / options.files.part.count);
            let loaded = Loader::run(&plan, &steering, &mut sink, &load)?;
            report.add(&plan, &loaded);
            report.check_any_filled()?;
            sink.publish(&plan.filled().filter(|id| loaded.tables[*id].error.is_none()).collect::<Vec<_>>())?;
        }
        Ok(Report { seconds: seconds_since(started), ..report })
    })
}

fn read(location: &Location, options: &ExportOptions, watcher: &dyn Watcher) -> Result<RunInputs> {
    let profile = Profile::load(options.read.profile.as_deref())?;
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
    inputs.gather_given(None, Some(&mut source))?;
    Ok(inputs)
}

/// Warnings of what only a database would run or check.
fn unchecked(plan: &Plan) -> Vec<String> {
    let mut warnings = Vec::new();
    let scripts = plan
        .directions
        .tables
        .iter()
        .flat_map(|table| table.before.iter().chain(&table.after))
        .chain(&plan.directions.before)
        .chain(&plan.directions.after);
    if let Some(script) = scripts.into_iter().next() {
        warnings.push(format!("{}: before and after are not run in an export", script.line));
    }
    for table in plan.filled().filter(|id| plan.tables[*id].count.rows > 0).map(|id| plan.tables[id].table) {
        let checks = table.checks.iter().filter(|check| check.expr.is_opaque()).map(|check| &check.name);
        let keys = table
            .keys
            .iter()
            .filter(|key| key.parts.iter().chain(&key.filter).any(|part| part.is_opaque()))
            .map(|key| &key.name);
        let names: Vec<_> = checks.chain(keys).cloned().collect();
        warnings.extend((!names.is_empty()).then(|| {
            format!(
                "only a database can judge {} of {}, so it may refuse some exported rows",
                some_of(names),
                table.name
            )
        }));
    }
    warnings
}
