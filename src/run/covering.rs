//! `seedbed cover`: reading its queries, probing what they call, and sizing the run to the design.

use std::collections::BTreeSet;
use std::path::Path;

use super::fill::Filler;
use super::survey::Survey;
use super::{Options, Report, Unwatched};
use crate::cover::{self, Design, Outputs};
use crate::engine::{self, Session};
use crate::error::{Error, Result};
use crate::generate::{Steering, Watched};
use crate::plan::{Plan, Step};
use crate::query::{self, Query};
use crate::random::fingerprint;
use crate::schema::{ColumnId, TableId};

const LARGEST_FILE: u64 = 1 << 20;
const PROBED_VALUES: usize = 6;
const PROBED_ROWS: usize = 100_000;

#[derive(Clone)]
pub struct Cover {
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

/// Leaves the survey sized for the design, and the session in a snapshot.
pub fn prepare(
    session: &mut dyn Session,
    survey: &mut Survey,
    cover: &Cover,
    options: &Options,
) -> Result<(Design, Steering)> {
    let (mut outputs, mut opaque, mut read) = (Outputs::default(), Vec::new(), BTreeSet::<TableId>::new());
    for (name, sql) in cover.queries.iter().map(|name| statements(session, name)).collect::<Result<Vec<_>>>()?.concat()
    {
        session.records(&sql, 1).map_err(|error| Error::usage(format!("--query {name}: {error}")))?;
        let syntax = session.engine().syntax();
        let query = Query::read(&sql, &survey.schema, syntax, &mut |name| {
            engine::view_definition(session, name).ok().flatten()
        });
        let (tables, doubted) = match &query {
            Ok(query) => {
                (query.aliases.iter().map(|alias| alias.table).collect(), Some((outputs.all.len(), outputs.add(query))))
            }
            Err(_) => (survey.sizing.selection.chosen.clone(), None),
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
        .flat_map(|(id, column)| survey.schema.tables[*id].foreign_keys.iter().filter(|key| key.columns[0] == *column));
    read.extend(keys.map(|key| key.parent));
    if !cover.queries.is_empty() {
        survey.sizing.selection.chosen.retain(|id| read.contains(id));
    }
    survey.sizing.exact.clear();
    let design = |survey: &mut Survey, outputs: &Outputs| {
        survey.sizing.wished.clear();
        let plan = survey.plan()?;
        let chosen: Vec<_> = plan
            .filled()
            .filter(|id| {
                survey.sizing.selection.chosen.contains(id)
                    && !plan.tables[*id].table.is_ledger()
                    && plan.tables[*id].table.closed.is_none()
            })
            .collect();
        let (design, steering) = cover::design(&plan, &chosen, cover.strength, outputs)?;
        survey.sizing.wished.clone_from(&design.rows);
        Ok::<_, Error>((design, steering))
    };
    let can_undo =
        survey.created.is_empty() && survey.schema.tables.iter().all(|table| !table.storage.lacks_transactions);
    if !opaque.is_empty() && can_undo && !options.dry_run {
        let (_, steering) = design(survey, &Outputs::default())?;
        probe(session, survey, &steering, options, &opaque, &mut outputs)?;
    } else if !opaque.is_empty() {
        survey.warnings.push(
            "nothing can be tried out in this run, so what a query calls is taken to depend on all of its arguments"
                .into(),
        );
    }
    design(survey, &outputs)
}

/// Each with the name that it came under. A file may hold queries, or the names of views.
fn statements(session: &mut dyn Session, name: &str) -> Result<Vec<(String, String)>> {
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
            let view = |view: &str| {
                engine::view_definition(session, view)?
                    .map(|_| engine.select_all(view))
                    .ok_or_else(|| failed(&format_args!("{view:.60} is not a file, a SELECT or a view")))
            };
            text.split([';', '\n'])
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with("--"))
                .map(view)
                .collect::<Result<_>>()?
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
    session: &mut dyn Session,
    survey: &Survey,
    steering: &Steering,
    options: &Options,
    queries: &[Opaque],
    outputs: &mut Outputs,
) -> Result<()> {
    let (plan, mut report) = (survey.plan()?, Report::default());
    session.execute("COMMIT")?;
    super::write::begin(session, &plan, survey, &Unwatched)?;
    let trial = Options { keep_going: true, ..options.clone() };
    let mut filler = Filler::new(session, &plan, survey, &trial, &Unwatched, &mut report).steered(steering);
    filler.run()?;
    let rows = filler.watched;
    for query in queries {
        // A query that fails on the trial's rows tells nothing.
        let Some(usual) = results(session, &query.sql, None)?.filter(|usual| !usual.is_empty()) else { continue };
        let (first, doubted) = query.outputs.clone().unwrap_or_else(|| {
            let first = outputs.all.len();
            outputs.all.resize_with(first + usual.len(), Default::default);
            (first, (first..first + usual.len()).collect())
        });
        for (id, column) in query
            .tables
            .iter()
            .flat_map(|id| (0..plan.tables[*id].columns.len()).map(|column| (*id, column)))
            .collect::<BTreeSet<_>>()
        {
            let Some(moved) = moved_outputs(session, &plan, &rows, &query.sql, (id, column), &usual)? else { continue };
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
    session.execute("ROLLBACK")?;
    session.begin_reading(engine::Side::Target, options.source_timeout)
}

/// None if the column could not be changed, which leaves it as the SQL suggests.
fn moved_outputs(
    session: &mut dyn Session,
    plan: &Plan,
    rows: &Watched,
    sql: &str,
    (id, column): (TableId, ColumnId),
    usual: &[u64],
) -> Result<Option<BTreeSet<usize>>> {
    let (table, mut seen, mut moved) = (&plan.tables[id], BTreeSet::new(), None::<BTreeSet<usize>>);
    let values = rows
        .get(&id)
        .into_iter()
        .flatten()
        .map(|(_, row)| &row[column])
        .filter(|value| table.columns[column].step == Step::Draw && seen.insert(fingerprint([value])));
    for value in values.take(PROBED_VALUES) {
        let change = session.engine().overwrite(table.table, column, value);
        if let Some(found) = results(session, sql, Some(&change))? {
            moved
                .get_or_insert_default()
                .extend((0..usual.len()).filter(|output| found.get(*output) != Some(&usual[*output])));
        }
    }
    Ok(moved)
}

/// A hash of each output's values in any order, after a change that is undone again. None if either fails.
fn results(session: &mut dyn Session, sql: &str, change: Option<&str>) -> Result<Option<Vec<u64>>> {
    session.execute("SAVEPOINT probe")?;
    let found =
        change.map_or(Ok(()), |change| session.execute(change)).and_then(|()| session.records(sql, PROBED_ROWS));
    session.execute("ROLLBACK TO SAVEPOINT probe; RELEASE SAVEPOINT probe")?;
    Ok(found.ok().map(|(names, rows)| {
        (0..names.len())
            .map(|output| rows.iter().fold(0, |sum: u64, row| sum.wrapping_add(fingerprint([&row[output]]))))
            .collect()
    }))
}
