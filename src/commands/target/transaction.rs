//! The transaction: create, empty, fill and commit, or leave the target as it was.

use std::ops::Deref;
use std::time::{Duration, Instant};

use super::{Target, guards, objects};
use crate::commands::Report;
use crate::commands::inputs::RunInputs;
use crate::core::error::{Error, Kind, Result};
use crate::core::progress::{Stage, Watcher};
use crate::db::{self, Access, Isolation, Transaction, Writer};

use crate::plan::{Program, Watched};
use crate::schema::{TableId, graph};
use crate::sink::Loaded;

/// How long to wait for another run that is filling one of the same tables.
const RUN_WAIT: Duration = Duration::from_secs(60);

impl Target<'_> {
    /// `load` may put another program in place of a mutable one.
    pub(super) fn all_or_nothing<P: Deref<Target = Program>>(
        mut self,
        program: &mut P,
        inputs: &RunInputs,
        watcher: &dyn Watcher,
        mut load: impl FnMut(&mut Self, &mut P, &mut Vec<TableId>) -> Result<Loaded>,
        report: &mut Report,
    ) -> Result<Watched> {
        self.session.commit()?;
        if self.is_unmade {
            self.session = db::open_writer(&self.location, Access::Create)?;
        }
        let (mut touched, mut is_committed) = (Vec::new(), false);
        let mut write = || {
            watcher.begin(Stage::Writing, program.rows());
            self.begin(program, inputs, watcher)?;
            if !inputs.created.is_empty() {
                self.session.create(&inputs.definitions).map_err(|error| error.during("--create"))?;
            }
            let commits_early = !inputs.objects.list.is_empty() && !inputs.engine.has_transactional_ddl();
            if commits_early && !inputs.changed(program).is_empty() {
                objects::rehearse(&mut *self.session, &inputs.objects, watcher)
                    .map_err(|error| error.during("--create-all"))?;
                self.begin(program, inputs, watcher)?;
            }
            if !inputs.emptied.is_empty() {
                empty(&mut *self.session, inputs, &mut touched)?;
            }
            let loaded = load(&mut self, program, &mut touched)?;
            report.add(program, &loaded);
            report.check_any_filled()?;
            let commit = |session: &mut dyn Writer| session.commit().map_err(|error| error.during("the commit failed"));
            let session = &mut *self.session;
            if commits_early {
                // The first CREATE would commit, and its failure would not say whether it had.
                commit(session)?;
                is_committed = true;
                session.begin_writing(Isolation::Append)?;
            }
            objects::create(session, &inputs.objects, report, watcher).map_err(|error| error.during("--create-all"))?;
            commit(session)?;
            Ok(loaded.watched)
        };
        let watched = match write() {
            Ok(watched) => watched,
            Err(error) => return Err(self.undo(inputs, touched, is_committed, error)),
        };
        let plans = || program.filled().map(|id| &program.tables[id]).filter(|plan| plan.count.rows > 0);
        let filled: Vec<_> = plans().map(|plan| &plan.table).collect();
        // A few more rows leave the statistics as good as they were.
        let grown: Vec<_> =
            plans().filter(|plan| plan.count.rows * 100 > plan.existing).map(|plan| &plan.table).collect();
        if !filled.is_empty() {
            let analyzed = if grown.is_empty() { Ok(()) } else { self.session.analyze(&grown) }
                .map_err(|error| format!("ANALYZE failed: {error}"));
            let unfilled = |error| format!("a materialized view is not filled: {error}");
            let failure = analyzed.and_then(|()| self.session.fill_empty_views(&filled).map_err(unfilled)).err();
            report.warnings.extend(failure.map(|failure| format!("the rows are committed, but {failure}")));
        }
        Ok(watched)
    }

    /// Starts the transaction once no other run is filling the same tables, since both would make the same keys.
    pub fn begin(&mut self, program: &Program, inputs: &RunInputs, watcher: &dyn Watcher) -> Result<()> {
        let (session, only_adds) = (&mut *self.session, inputs.emptied.is_empty() && !program.has_triggers());
        session.begin_writing(if only_adds { Isolation::Append } else { Isolation::Repeatable })?;
        let mut tables: Vec<_> = program.filled().map(|id| &program.tables[id].table).collect();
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

    /// Returns `error`, with whatever could not be undone.
    fn undo(self, inputs: &RunInputs, mut touched: Vec<TableId>, is_committed: bool, error: Error) -> Error {
        let (schema, partial) = (&inputs.schema, Error::new(Kind::Partial, error.to_string()));
        let created: Vec<_> = inputs.created.iter().map(|id| &schema.tables[*id]).collect();
        // A lost connection rolls back by itself, so a failure here matters only where tables had to be dropped.
        if self.session.undo(&created).is_err()
            && (is_committed || !created.is_empty())
            && !inputs.engine.has_transactional_ddl()
        {
            let what = if is_committed { "tables and objects" } else { "tables" };
            return partial.advising(format_args!("The new {what} could not be dropped"));
        }
        touched.retain(|id| {
            (is_committed || schema.tables[*id].storage.lacks_transactions) && !inputs.created.contains(id)
        });
        touched.dedup();
        if touched.is_empty() {
            return error;
        }
        partial.advising(format_args!("Changes to {} could not be rolled back", schema.list(touched)))
    }
}

fn empty(session: &mut dyn Writer, inputs: &RunInputs, touched: &mut Vec<TableId>) -> Result<()> {
    let schema = &inputs.schema;
    // Rows may have arrived since the target was read.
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
