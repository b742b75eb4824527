//! `seedbed cover`: reading its queries, probing what they call, and sizing the run to the design.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use super::target::Target;
use super::{RowOptions, TargetOptions, on_own_threads, seconds_since};
use crate::commands::inputs::RunInputs;
use crate::commands::{ReadOptions, Report};
use crate::core::error::{Error, Result};
use crate::core::progress::{Unwatched, Watcher};
use crate::core::random::fingerprint;
use crate::db::{self, Reader, Transaction};
use crate::design::cover::{self, Design, Outputs};
use crate::design::query::{self, Query};

use crate::plan::{Program, Sizing, Step, Watched};
use crate::schema::{ColumnId, Table, TableId};
use crate::sink::{DatabaseSink, Loader, Reservations};

const LARGEST_FILE: u64 = 1 << 20;
const PROBED_VALUES: usize = 6;
const PROBED_ROWS: usize = 100_000;

pub struct CoverOptions {
    pub target: TargetOptions,
    pub read: ReadOptions,
    pub rows: RowOptions,
    pub strength: usize,
    /// Files of SQL, or the names of views.
    pub queries: Vec<String>,
}

/// A query with outputs that only the database can tell the inputs of.
struct Opaque {
    sql: String,
    tables: Vec<TableId>,
    /// The place of its first output among all, and the places of those in doubt; None if they are not known yet.
    outputs: Option<(usize, Vec<usize>)>,
}

pub fn run(options: &CoverOptions, watcher: &dyn Watcher) -> Result<Report> {
    on_own_threads(options.read.jobs, || {
        let started = Instant::now();
        let (mut target, mut inputs) = Target::open(&options.target, &options.read, &options.rows, watcher)?;
        let mut design = prepare(&mut target, &mut inputs, options, watcher)?;
        let mut program = compile(&design, &inputs.program()?, &inputs)?;
        let revise = &mut |loaded: &Program, watched: &Watched| {
            design.revise(loaded, watched).then(|| compile(&design, loaded, &inputs)).transpose()
        };
        let (mut report, watched) = target.fill(&mut program, revise, &inputs, &options.rows, watcher)?;
        let mut coverage = cover::tally(&program, &design, &watched);
        program.filled().zip(&mut report.tables).for_each(|(id, table)| table.coverage = coverage.remove(&id));
        Ok(Report { seconds: seconds_since(started), ..report })
    })
}

/// `earlier` is any program of the same tables.
fn compile(design: &Design, earlier: &Program, inputs: &RunInputs) -> Result<Program> {
    let mut requests = inputs.requests.clone();
    let wished = design.request(earlier, &mut requests);
    inputs.program_with(&Sizing { wished, ..inputs.sizing.clone() }, &requests)
}

/// Leaves the target in a snapshot.
fn prepare(
    target: &mut Target,
    inputs: &mut RunInputs,
    options: &CoverOptions,
    watcher: &dyn Watcher,
) -> Result<Design> {
    let session = &mut *target.session;
    let (mut outputs, mut opaque, mut read) = (Outputs::default(), Vec::new(), BTreeSet::<TableId>::new());
    for (name, sql) in
        options.queries.iter().map(|name| statements(session, name)).collect::<Result<Vec<_>>>()?.concat()
    {
        session.records(&sql, 1).map_err(|error| Error::usage(format!("--query {name}: {error}")))?;
        let syntax = session.engine().syntax();
        let query =
            Query::read(&sql, &inputs.schema, syntax, &mut |name| db::view_definition(session, name).ok().flatten());
        let (tables, doubted) = match &query {
            Ok(query) => {
                (query.aliases.iter().map(|alias| alias.table).collect(), Some((outputs.all.len(), outputs.add(query))))
            }
            Err(_) => (inputs.sizing.selection.chosen.clone(), None),
        };
        read.extend(&tables);
        opaque.extend(doubted.as_ref().is_none_or(|(_, places)| !places.is_empty()).then_some(Opaque {
            sql,
            tables,
            outputs: doubted,
        }));
    }
    let keys = outputs
        .counted
        .iter()
        .flat_map(|(id, column)| inputs.schema.tables[*id].foreign_keys.iter().filter(|key| key.columns[0] == *column));
    read.extend(keys.map(|key| key.parent));
    if !options.queries.is_empty() {
        inputs.sizing.selection.chosen.retain(|id| read.contains(id));
    }
    inputs.sizing.exact.clear();
    let program = inputs.program()?;
    let is_open = |table: &Table| !table.is_migration_table() && table.closed.is_none();
    let chosen = program
        .filled()
        .filter(|id| inputs.sizing.selection.chosen.contains(id) && is_open(&program.schema.tables[*id]));
    let chosen: Vec<_> = chosen.collect();
    let design = |outputs: &Outputs| cover::design(&program, chosen.clone(), options.strength, outputs);
    let can_undo =
        inputs.created.is_empty() && inputs.schema.tables.iter().all(|table| !table.storage.lacks_transactions);
    if !opaque.is_empty() && can_undo && !options.rows.dry_run {
        let trial = compile(&design(&Outputs::default())?, &program, inputs)?;
        target.confirm(&trial, inputs, watcher)?;
        probe(target, inputs, &trial, options, &opaque, &mut outputs)?;
    } else if !opaque.is_empty() {
        inputs.warnings.push(
            "nothing can be tried out in this run, so what a query calls is taken to depend on all of its arguments"
                .into(),
        );
    }
    design(&outputs)
}

/// Each with the name that it came under. A file may hold queries, or the names of views.
fn statements(session: &mut dyn Reader, name: &str) -> Result<Vec<(String, String)>> {
    let (engine, path, failed) = (session.engine(), Path::new(name), |cause: &dyn std::fmt::Display| {
        Error::usage(format!("--query {name}: {cause}"))
    });
    let text = match path.metadata() {
        Ok(file) if file.len() > LARGEST_FILE => return Err(failed(&"a file of queries is at most 1 MB")),
        Ok(_) => std::fs::read_to_string(path).map_err(|error| failed(&error))?,
        Err(_) => name.into(),
    };
    let text = text.trim_start_matches('\u{feff}');
    let queries: Vec<_> = match query::parse(text, engine.syntax()) {
        Ok(queries) => queries.iter().map(ToString::to_string).collect(),
        Err(_) if engine.check_query(text).is_ok() => vec![text.into()],
        Err(_) => {
            let unknown = |view: &str| failed(&format_args!("{view:.60} is not a file, a SELECT or a view"));
            let view = |own| db::view_definition(session, own)?.map(|_| engine.select_all(own)).ok_or(unknown(own));
            let lines = text.split([';', '\n']).map(str::trim);
            lines.filter(|line| !line.is_empty() && !line.starts_with("--")).map(view).collect::<Result<_>>()?
        }
    };
    queries.iter().try_for_each(|sql| engine.check_query(sql)).map_err(|fault| failed(&fault))?;
    if queries.is_empty() {
        Err(failed(&"it holds no query"))
    } else {
        Ok(queries.into_iter().map(|sql| (name.into(), sql)).collect())
    }
}

/// Fills the tables in a transaction that is rolled back, and changes one input at a time to see which outputs move.
fn probe(
    target: &mut Target,
    inputs: &RunInputs,
    program: &Program,
    options: &CoverOptions,
    queries: &[Opaque],
    outputs: &mut Outputs,
) -> Result<()> {
    target.session.commit()?;
    target.begin(program, inputs, &Unwatched)?;
    let (session, trial) = (&mut *target.session, RowOptions { keep_going: true, ..RowOptions::default() });
    let load = inputs.load_options(0, &trial, &Unwatched);
    let rows =
        Loader::run(program, &mut DatabaseSink::new(session, program, false, &mut Reservations::new()), &load)?.watched;
    for query in queries {
        // A query that fails on the trial's rows tells nothing.
        let Some(usual) = results(session, &query.sql, None)?.filter(|usual| !usual.is_empty()) else { continue };
        let (first, doubted) = query.outputs.clone().unwrap_or_else(|| {
            let first = outputs.all.len();
            outputs.all.resize_with(first + usual.len(), Default::default);
            (first, (first..first + usual.len()).collect())
        });
        let columns = |id: TableId| (0..program.tables[id].columns.len()).map(move |column| (id, column));
        for (id, column) in query.tables.iter().copied().flat_map(columns).collect::<BTreeSet<_>>() {
            let Some(moved) = moved_outputs(session, program, &rows, &query.sql, (id, column), &usual)? else {
                continue;
            };
            for place in &doubted {
                let inputs = &mut outputs.all[*place].1;
                if moved.contains(&(place - first)) {
                    inputs.insert((id, column));
                } else {
                    inputs.remove(&(id, column));
                }
            }
        }
    }
    session.roll_back()?;
    session.begin_reading(db::Side::Target, options.read.source_timeout)
}

/// None if the column could not be changed, which leaves it as the SQL suggests.
fn moved_outputs(
    session: &mut dyn Reader,
    program: &Program,
    rows: &Watched,
    sql: &str,
    (id, column): (TableId, ColumnId),
    usual: &[u64],
) -> Result<Option<BTreeSet<usize>>> {
    let (table, mut seen, mut moved) = (&program.tables[id], BTreeSet::new(), None::<BTreeSet<usize>>);
    let values = rows
        .of(id)
        .iter()
        .map(|(_, row)| &row[column])
        .filter(|value| table.columns[column].step == Step::Draw && seen.insert(fingerprint([value])));
    for value in values.take(PROBED_VALUES) {
        let change = session.engine().overwrite(&table.table, column, value);
        if let Some(found) = results(session, sql, Some(&change))? {
            moved
                .get_or_insert_default()
                .extend((0..usual.len()).filter(|output| found.get(*output) != Some(&usual[*output])));
        }
    }
    Ok(moved)
}

/// A hash of each output's values in any order, after a change that is undone again. None if either fails.
fn results(session: &mut dyn Reader, sql: &str, change: Option<&str>) -> Result<Option<Vec<u64>>> {
    session.savepoint("probe")?;
    let found =
        change.map_or(Ok(()), |change| session.execute(change)).and_then(|()| session.records(sql, PROBED_ROWS));
    session.roll_back_to("probe")?;
    Ok(found.ok().map(|(names, rows)| {
        (0..names.len())
            .map(|output| rows.iter().fold(0, |sum: u64, row| sum.wrapping_add(fingerprint([&row[output]]))))
            .collect()
    }))
}
