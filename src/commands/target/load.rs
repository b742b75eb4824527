//! Loading the rows, and loading them again where the database shows that requests must change.

use super::goals::Goals;
use super::{Revise, Target};
use crate::core::error::{Error, Result};
use crate::core::progress::Stage;
use crate::db::{Transaction, Writer};
use crate::plan::Program;
use crate::schema::TableId;
use crate::sink::{DatabaseSink, LoadOptions, Loaded, Loader, Reservations, TrialSink};

impl Target<'_> {
    pub(super) fn load(
        &mut self,
        program: &mut Program,
        revise: Revise,
        options: &LoadOptions,
        touched: &mut Vec<TableId>,
    ) -> Result<Loaded> {
        let (session, mut reservations) = (&mut *self.session, Reservations::new());
        let mut goals = Goals::read(session, program, options.seed)?;
        goals.anticipate(session, program, &mut |session: &mut dyn Writer, program| {
            let mut sink = TrialSink(DatabaseSink::new(session, program, true, &mut reservations));
            Ok(Loader::run(program, &mut sink, &LoadOptions { keep_going: true, ..*options })?.watched)
        })?;
        loop {
            if !program.goals.is_empty() || program.tables.iter().any(|table| table.requests.is_watched) {
                session.savepoint("all_rows")?;
            }
            let mut sink = DatabaseSink::new(session, program, self.options.keep_indexes, &mut reservations);
            let outcome = Loader::run(program, &mut sink, options);
            touched.extend(sink.touched);
            let (loaded, missing) = (outcome?, Goals::missing(session, program)?);
            let lasting = touched.iter().find(|id| program.schema.tables[**id].storage.lacks_transactions);
            let revised = if lasting.is_none() { revise(program, &loaded.watched)? } else { None };
            if revised.is_none() && missing.iter().all(|rows| *rows == 0) {
                return Ok(loaded);
            }
            if let Some(name) = lasting.map(|id| program.schema.list([*id])) {
                return Err(Error::fatal(format!("a goal is not met, and {name} cannot be rolled back to try again")));
            }
            session.roll_back_to("all_rows")?;
            if let Some(revised) = revised {
                *program = revised;
                goals = Goals::read(session, program, options.seed)?;
            } else {
                goals.correct(session, program, &missing, loaded.watched)?;
            }
            options.watcher.begin(Stage::Writing, program.rows());
        }
    }
}
