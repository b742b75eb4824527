//! The transaction: create, empty, fill and commit, or leave the target as it was. Files too appear all at once.

use std::time::{Duration, Instant};

use super::ensure::Goals;
use super::fill::{Filler, Reservations};
use super::survey::Survey;
use super::{Options, Report, Stage, Watcher, guards};
use crate::engine::{self, Isolation, Session};
use crate::error::{Error, Kind, Result};
use crate::export::{Export, Exporter};
use crate::generate::{Steering, Watched};
use crate::plan::Plan;
use crate::schema::{TableId, graph};

/// How long to wait for another run that is filling one of the same tables.
const RUN_WAIT: Duration = Duration::from_secs(60);

pub fn all_or_nothing(
    mut session: Box<dyn Session>,
    plan: &Plan,
    mut steering: Steering,
    survey: &Survey,
    options: &Options,
    watcher: &dyn Watcher,
    report: &mut Report,
) -> Result<Watched> {
    let schema = plan.schema;
    let (mut touched, mut watched) = (Vec::new(), Watched::new());
    let mut write = || {
        watcher.begin(Stage::Writing, plan.filled().map(|id| plan.tables[id].count.rows).sum());
        begin(&mut *session, plan, survey, watcher)?;
        if !survey.created.is_empty() {
            session.create(&survey.definitions).map_err(|error| error.during("--create"))?;
        }
        if !survey.emptied.is_empty() {
            empty(&mut *session, survey, &mut touched)?;
        }
        let (mut goals, blank) = (Goals::read(&mut *session, plan, report.seed, &mut steering)?, report.clone());
        let mut reservations = Reservations::new();
        loop {
            if !goals.is_empty() {
                session.execute("SAVEPOINT goals")?;
            }
            let mut filler = Filler::new(&mut *session, plan, survey, options, watcher, report).steered(&steering);
            filler.reservations = reservations;
            let outcome = filler.run();
            reservations = filler.reservations;
            touched.extend(filler.touched);
            watched = filler.watched;
            outcome?;
            let missing = goals.missing(&mut *session)?;
            if missing.iter().all(|rows| *rows == 0) {
                break;
            }
            if let Some(id) = touched.iter().find(|id| schema.tables[**id].storage.lacks_transactions) {
                return Err(Error::fatal(format!(
                    "a goal is not met, and {} cannot be rolled back to try again",
                    schema.list([*id])
                )));
            }
            session.execute("ROLLBACK TO SAVEPOINT goals")?;
            goals.steer(&mut *session, &missing, std::mem::take(&mut watched), &mut steering)?;
            report.clone_from(&blank);
            watcher.begin(Stage::Writing, plan.filled().map(|id| plan.tables[id].count.rows).sum());
        }
        check_any_filled(report)?;
        session.execute("COMMIT").map_err(|error| error.during("the commit failed"))
    };
    let Err(error) = write() else {
        let filled: Vec<_> =
            plan.filled().filter(|id| plan.tables[*id].count.rows > 0).map(|id| plan.tables[id].table).collect();
        let failure = (!filled.is_empty()).then(|| session.analyze(&filled).err()).flatten();
        report.warnings.extend(failure.map(|error| format!("the rows are committed, but ANALYZE failed: {error}")));
        return Ok(watched);
    };
    let is_left_behind = !survey.created.is_empty() && !session.has_transactional_ddl();
    // A lost connection rolls back by itself, so a failure here matters only where tables had to be dropped.
    if session.undo(&survey.created.iter().map(|id| &schema.tables[*id]).collect::<Vec<_>>()).is_err() && is_left_behind
    {
        return Err(Error::new(Kind::Partial, error.to_string()).advising("The new tables could not be dropped"));
    }
    touched.retain(|id| schema.tables[*id].storage.lacks_transactions && !survey.created.contains(id));
    touched.dedup();
    if touched.is_empty() {
        return Err(error);
    }
    Err(Error::new(Kind::Partial, error.to_string())
        .advising(format_args!("Changes to {} could not be rolled back", schema.list(touched))))
}

/// Starts the transaction once no other run is filling the same tables, since both would make the same keys.
pub fn begin(session: &mut dyn Session, plan: &Plan, survey: &Survey, watcher: &dyn Watcher) -> Result<()> {
    let only_adds = survey.emptied.is_empty() && !plan.has_triggers();
    session.begin_writing(if only_adds { Isolation::Append } else { Isolation::Repeatable })?;
    let mut tables: Vec<_> = plan.filled().map(|id| plan.tables[id].table).collect();
    tables.sort_by_key(|table| (&table.name.schema, &table.name.name));
    let started = Instant::now();
    for table in tables {
        while !session.try_lock(table)? {
            if watcher.has_interrupted() || started.elapsed() > RUN_WAIT {
                return Err(Error::fatal(format!(
                    "another run of seedbed is still filling {}. Try again when it has ended",
                    table.name
                )));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    survey.settings.iter().try_for_each(|sql| engine::attempt(session, |session| session.execute(sql)).map(drop))
}

pub fn files(
    blank: &mut dyn Session,
    export: &Export,
    plan: &Plan,
    survey: &Survey,
    options: &Options,
    watcher: &dyn Watcher,
    report: &mut Report,
) -> Result<()> {
    let exporter = Exporter::new(export, plan, survey.engine)?;
    watcher.begin(Stage::Writing, plan.filled().map(|id| plan.tables[id].count.rows).sum::<u64>() / export.part.count);
    let mut filler = Filler::new(blank, plan, survey, options, watcher, report);
    filler.exporter = Some(exporter);
    filler.run()?;
    let exporter = filler.exporter.take();
    check_any_filled(filler.report)?;
    let filled: Vec<_> =
        plan.filled().zip(&filler.report.tables).filter(|(_, table)| table.error.is_none()).map(|(id, _)| id).collect();
    exporter.map_or(Ok(()), |exporter| exporter.publish(&filled))
}

fn check_any_filled(report: &Report) -> Result<()> {
    match report.failures().next().filter(|_| report.tables.iter().all(|table| table.rows == 0)) {
        Some(failure) => {
            Err(Error::fatal(format!("cannot fill {}: {}", failure.name, failure.error.as_deref().unwrap_or_default())))
        }
        None => Ok(()),
    }
}

fn empty(session: &mut dyn Session, survey: &Survey, touched: &mut Vec<TableId>) -> Result<()> {
    let schema = &survey.schema;
    // Rows may have arrived since the survey.
    guards::check_referrers(session, schema, &survey.emptied)?;
    let others =
        guards::tables_with_rows(session, schema, survey.readable.iter().copied().filter(|id| survey.keeps_rows(*id)))?;
    touched.extend(&survey.emptied);
    let parents_first = graph::phases(schema, &survey.emptied).concat();
    session.empty(schema, &parents_first).map_err(|error| error.during("--replace"))?;
    let surviving = guards::tables_with_rows(session, schema, others.clone())?;
    match others.into_iter().find(|id| !surviving.contains(id)) {
        Some(lost) => Err(Error::usage(format!(
            "--replace would make a trigger empty {}, which was not chosen",
            schema.list([lost])
        ))),
        None => Ok(()),
    }
}
