//! `seedbed slice`: a piece of a source's real rows, masked, into a database or into files.

use std::collections::HashMap;
use std::time::Instant;

use super::export::{self, ExportOptions};
use super::inputs::source::Source;
use super::inputs::{RunInputs, drift};
use super::target::Target;
use super::{
    ReadOptions, Report, RowOptions, TargetOptions, locate, on_own_threads, seconds_since, with_new_snapshots,
};
use crate::core::error::{Error, Kind, Result};
use crate::core::progress::Watcher;
use crate::learn::Detail;
use crate::plan::{Program, Sizing, find_tables};
use crate::profile::Node;
use crate::schema::{Schema, TableId};
use crate::sink::Loaded;
use crate::sink::files::{Export, FileSink};
use crate::slice::{Amount, MaskedRows, Secret, Selection, SliceScope, Start};

const NOT_ANONYMOUS: &str =
    "a slice is pseudonymised, not anonymous: its real keys, amounts and times can still identify someone";

pub struct SliceOptions {
    /// Each is `TABLE: CONDITION` or `TABLE: N%`.
    pub starts: Vec<String>,
    pub target: TargetOptions,
    /// In place of the target's address.
    pub files: Option<Export>,
    pub read: ReadOptions,
    pub rows: RowOptions,
}

pub fn run(options: &SliceOptions, watcher: &dyn Watcher) -> Result<Report> {
    let (started, secret) = (Instant::now(), Secret::from_environment()?);
    let report = on_own_threads(options.read.jobs, || match slice(options, &options.target, secret, watcher) {
        Err(error) if error.kind == Kind::BulkLoad => {
            slice(options, &TargetOptions { keep_indexes: true, yes: true, ..options.target.clone() }, secret, watcher)
        }
        other => other,
    })?;
    Ok(Report { seconds: seconds_since(started), ..report })
}

fn slice(options: &SliceOptions, target: &TargetOptions, secret: Secret, watcher: &dyn Watcher) -> Result<Report> {
    let (mut target, inputs, mut source) = open(options, target, watcher)?;
    let no_rows = || Error::usage("a slice is of real rows, so --from must name a database and not a model");
    let (session, theirs) = source.as_mut().and_then(Source::database).ok_or_else(no_rows)?;
    let mut tables = inputs.sizing.selection.clone();
    tables.chosen = inputs.relevant().into_iter().filter(|id| !tables.skipped.contains(id)).collect();
    let sizing = Sizing { selection: tables, each: Some(0), has_source: true, ..Sizing::default() };
    let mut program = inputs.program_with(&sizing, &vec![Default::default(); inputs.requests.len()])?;
    program.phases = crate::schema::graph::phases(&program.schema, &sizing.selection.chosen);
    let counterpart = |id: TableId| {
        Some((
            id,
            drift::counterparts(theirs, &program.schema, &[id]).pop().filter(|own| !theirs.tables[*own].is_foreign)?,
        ))
    };
    let counterparts: HashMap<_, _> = program.filled().filter_map(counterpart).collect();
    let scope = scope(options, &inputs, theirs, &counterparts, session.engine())?;
    let mut selection = Selection::find(session, theirs, &scope, watcher)?;
    let warnings = [vec![NOT_ANONYMOUS.into()], std::mem::take(&mut selection.warnings)].concat();
    let mut rows = MaskedRows::new((session, theirs, &inputs.model), selection, counterparts, secret, &mut program)?;
    program.warnings = warnings;
    target.iter_mut().try_for_each(|target| rows.avoid_rows_of(&mut *target.session, &program))?;
    let mut report = Report { is_slice: true, ..Report::new(&program, &inputs, &options.rows)? };
    report
        .warnings
        .retain(|own| !own.contains("made up") && !own.contains("made-up") && !own.contains("are left alone"));
    // All ordinary numbers pass, and not only the common ones.
    report.kept.retain(|own| !own.is_quantity);
    let feed = &mut |id, visit: &mut dyn FnMut(_) -> _| rows.each_batch(&program, id, visit);
    match (target, &options.files) {
        (Some(target), _) if !options.rows.dry_run => {
            report.created = inputs.created.iter().map(|id| program.schema.list([*id])).collect();
            target.copy(&program, &inputs, feed, &mut report, watcher)?
        }
        (_, Some(files)) if !options.rows.dry_run => {
            let mut sink = FileSink::new(files, &program, inputs.engine)?;
            report.add(&program, &sink.copy(feed)?);
            sink.publish(&Vec::from_iter(program.filled()))?
        }
        _ => report.add(&program, &Loaded::as_planned(&program)),
    }
    describe(&mut report, &program, &rows);
    Ok(report)
}

fn open<'a>(
    options: &SliceOptions,
    target: &'a TargetOptions,
    watcher: &dyn Watcher,
) -> Result<(Option<Target<'a>>, RunInputs, Option<Source>)> {
    let (read, rows) = (&ReadOptions { detail: Detail::Categories, ..options.read.clone() }, &options.rows);
    let Some((files, source)) = options.files.clone().zip(target.source.clone()) else {
        return Target::open_with_source(target, read, rows, watcher)
            .map(|(target, inputs, source)| (Some(target), inputs, source));
    };
    let location = locate(&source, watcher).map_err(|error| error.during("--from"))?;
    let export = ExportOptions { source, files, read: read.clone(), rows: rows.clone() };
    with_new_snapshots(watcher, || export::read(&location, &export, watcher))
        .map(|(inputs, source)| (None, inputs, Some(source)))
}

fn scope(
    options: &SliceOptions,
    inputs: &RunInputs,
    source: &Schema,
    counterparts: &HashMap<TableId, TableId>,
    engine: crate::dialect::Engine,
) -> Result<SliceScope> {
    let skipped: Vec<_> = (0..source.tables.len()).filter(|id| !counterparts.values().any(|own| own == id)).collect();
    let start = |text: &String| {
        let malformed = || {
            Error::usage(
                r#"--start takes a table and a condition or a share, as in "customers: id = 42" or "tenants: 2%""#,
            )
        };
        let (name, rest) = text
            .split_once(':')
            .map(|(name, rest)| (name.trim(), rest.trim()))
            .filter(|(_, rest)| !rest.is_empty())
            .ok_or_else(malformed)?;
        let table = match find_tables(source, "--start", name)?[..] {
            [table] if skipped.contains(&table) => {
                return Err(Error::usage(format!(
                    "--start: {name} gets no rows, since --skip, --only or the profile leaves it out, or the target lacks it and --create was not given"
                )));
            }
            [table] => table,
            ref several => {
                return Err(Error::usage(format!("--start {name}: name one of {}", source.list(several.to_vec()))));
            }
        };
        let amount = match rest.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok()) {
            Some(percent) if percent > 0.0 && percent <= 100.0 => Amount::Share(percent / 100.0),
            Some(_) => return Err(Error::usage("--start: a share must be above 0% and at most 100%")),
            None => {
                Amount::Where(engine.condition(rest).map_err(|fault| Error::usage(format!("--start {name}: {fault}")))?)
            }
        };
        Ok(Start { table, amount })
    };
    let starts = options.starts.iter().map(start).collect::<Result<Vec<_>>>()?;
    let is_whole = |id: &TableId| {
        let table = &source.tables[*id];
        let is_lookup = table.is_migration_table() || inputs.model.table(&table.name).is_some_and(|own| own.is_copied);
        is_lookup && starts.iter().all(|start| start.table != *id)
    };
    let filter = |(ours, theirs): (&TableId, &TableId)| {
        let condition = |node: &Node| engine.condition(node.text()?).map_err(|fault| node.error(fault));
        inputs.lines[*ours].get("where").map(|node| Ok((*theirs, condition(node)?)))
    };
    let filters = counterparts.iter().filter_map(filter).collect::<Result<_>>()?;
    Ok(SliceScope { whole: (0..source.tables.len()).filter(is_whole).collect(), starts, skipped, filters })
}

fn describe(report: &mut Report, program: &Program, rows: &MaskedRows) {
    for (id, table) in program.filled().zip(&mut report.tables) {
        table.note = table.note.take().or_else(|| rows.path(id));
        if report.dry_run {
            table.columns =
                rows.describe(program, id).into_iter().map(|(name, action)| (name, action.into())).collect();
        }
    }
}
