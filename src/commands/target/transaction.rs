//! The transaction: create, empty, fill and commit, or leave the target as it was.

use std::time::{Duration, Instant};

use super::goals::Goals;
use super::{Target, guards};
use crate::commands::Report;
use crate::commands::inputs::RunInputs;
use crate::core::error::{Error, Kind, Result};
use crate::core::progress::{Stage, Watcher};
use crate::db::{Isolation, Transaction, Writer};
use crate::generate::{Steering, Watched};
use crate::plan::Plan;
use crate::schema::{TableId, graph};
use crate::sink::{DatabaseSink, LoadOptions, Loaded, Loader, Reservations};

/// How long to wait for another run that is filling one of the same tables.
const RUN_WAIT: Duration = Duration::from_secs(60);

impl Target<'_> {
    pub(super) fn all_or_nothing(
        mut self,
        plan: &Plan,
        steering: Steering,
        inputs: &RunInputs,
        load: &LoadOptions,
        report: &mut Report,
    ) -> Result<Watched> {
        let mut touched = Vec::new();
        let write = || {
            load.watcher.begin(Stage::Writing, plan.rows());
            self.begin(plan, inputs, load.watcher)?;
            if !inputs.created.is_empty() {
                self.session.create(&inputs.definitions).map_err(|error| error.during("--create"))?;
            }
            if !inputs.emptied.is_empty() {
                empty(&mut *self.session, inputs, &mut touched)?;
            }
            let loaded = self.load_until_goals_are_met(plan, steering, load, &mut touched)?;
            report.add(plan, &loaded);
            report.check_any_filled()?;
            self.session.commit().map_err(|error| error.during("the commit failed"))?;
            Ok(loaded.watched)
        };
        let watched = match write() {
            Ok(watched) => watched,
            Err(error) => return Err(self.undo(inputs, touched, error)),
        };
        let filled: Vec<_> =
            plan.filled().filter(|id| plan.tables[*id].count.rows > 0).map(|id| plan.tables[id].table).collect();
        let failure = (!filled.is_empty()).then(|| self.session.analyze(&filled).err()).flatten();
        report.warnings.extend(failure.map(|error| format!("the rows are committed, but ANALYZE failed: {error}")));
        Ok(watched)
    }

    /// Starts the transaction once no other run is filling the same tables, since both would make the same keys.
    pub fn begin(&mut self, plan: &Plan, inputs: &RunInputs, watcher: &dyn Watcher) -> Result<()> {
        let (session, only_adds) = (&mut *self.session, inputs.emptied.is_empty() && !plan.has_triggers());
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
        self.settings.iter().try_for_each(|sql| session.attempt(|session| session.execute(sql)).map(drop))
    }

    fn load_until_goals_are_met(
        &mut self,
        plan: &Plan,
        mut steering: Steering,
        load: &LoadOptions,
        touched: &mut Vec<TableId>,
    ) -> Result<Loaded> {
        let (session, schema) = (&mut *self.session, plan.schema);
        let (mut goals, mut reservations) =
            (Goals::read(session, plan, load.seed, &mut steering)?, Reservations::new());
        loop {
            if !goals.is_empty() {
                session.savepoint("goals")?;
            }
            let mut sink = DatabaseSink::new(session, plan, self.options.keep_indexes);
            sink.reservations = reservations;
            let outcome = Loader::run(plan, &steering, &mut sink, load);
            reservations = sink.reservations;
            touched.extend(sink.touched);
            let (loaded, missing) = (outcome?, goals.missing(session)?);
            if missing.iter().all(|rows| *rows == 0) {
                return Ok(loaded);
            }
            if let Some(id) = touched.iter().find(|id| schema.tables[**id].storage.lacks_transactions) {
                let name = schema.list([*id]);
                return Err(Error::fatal(format!("a goal is not met, and {name} cannot be rolled back to try again")));
            }
            session.roll_back_to("goals")?;
            goals.steer(session, &missing, loaded.watched, &mut steering)?;
            load.watcher.begin(Stage::Writing, plan.rows());
        }
    }

    /// Returns `error`, with whatever could not be undone.
    fn undo(self, inputs: &RunInputs, mut touched: Vec<TableId>, error: Error) -> Error {
        let (schema, partial) = (&inputs.schema, Error::new(Kind::Partial, error.to_string()));
        let created: Vec<_> = inputs.created.iter().map(|id| &schema.tables[*id]).collect();
        // A lost connection rolls back by itself, so a failure here matters only where tables had to be dropped.
        if self.session.undo(&created).is_err() && !created.is_empty() && !inputs.engine.has_transactional_ddl() {
            return partial.advising("The new tables could not be dropped");
        }
        touched.retain(|id| schema.tables[*id].storage.lacks_transactions && !inputs.created.contains(id));
        touched.dedup();
        if touched.is_empty() {
            return error;
        }
        partial.advising(format_args!("Changes to {} could not be rolled back", schema.list(touched)))
    }
}

fn empty(session: &mut dyn Writer, inputs: &RunInputs, touched: &mut Vec<TableId>) -> Result<()> {
    let schema = &inputs.schema;
    // Rows may have arrived since the survey.
    guards::check_referrers(session, schema, &inputs.emptied)?;
    let others = guards::tables_with_rows(session, schema, inputs.readable().filter(|id| inputs.keeps_rows(*id)))?;
    touched.extend(&inputs.emptied);
    let parents_first = graph::phases(schema, &inputs.emptied).concat();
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
