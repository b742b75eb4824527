//! Filling a plan's phases in order, and deciding what to do when one fails.

mod existing;
mod tables;
mod tenants;
mod totals;

use std::collections::HashMap;
use std::sync::Arc;

use super::Sink;
use super::database::ChangedFamilies;
use crate::core::error::{Error, Kind, Result, some_of};
use crate::core::progress::Watcher;
use crate::generate::{ParentColumns, Part, Purpose, RunContext, Totals};
use crate::plan::{Program, Watched};
use crate::schema::{TableId, graph};

pub struct LoadOptions<'a> {
    pub seed: u64,

    /// A table that cannot be filled is listed, and fails nothing else.
    pub keep_going: bool,
    /// The target's tables that the role may not read.
    pub unreadable: &'a [TableId],
    pub watcher: &'a dyn Watcher,
}

#[derive(Default)]
pub struct Loaded {
    /// For each table of the schema.
    pub tables: Vec<TableOutcome>,
    pub warnings: Vec<String>,

    pub watched: Watched,
    pub(super) changed: ChangedFamilies,
}

impl Loaded {
    pub fn as_planned(program: &Program) -> Self {
        let tables =
            program.tables.iter().map(|plan| TableOutcome { rows: plan.count.rows, ..TableOutcome::default() });
        Self { tables: tables.collect(), ..Self::default() }
    }
}

#[derive(Clone, Default)]
pub struct TableOutcome {
    pub rows: u64,
    /// The planned rows that there was no way to make, in all parts together.
    pub missing: u64,
    /// Why the count is not the one that was planned.
    pub note: Option<String>,
    pub error: Option<String>,
}

pub struct Loader<'a> {
    program: &'a Program,
    sink: &'a mut dyn Sink,
    options: &'a LoadOptions<'a>,
    context: RunContext<'a>,
    /// Some rows of the attempt were made in a way that cannot get past a lost row.
    took_shortcut: bool,
    /// The sink has been offered rows of the phase.
    has_sent: bool,
    /// The totals of the rows made so far.
    totals: Totals,
    parents: Vec<ParentColumns>,
    is_read: Vec<bool>,
    /// The last key handed out under each sequence, which several tables may share.
    sequences: HashMap<&'a str, i64>,
    loaded: Loaded,
}

impl<'a> Loader<'a> {
    pub fn run(program: &'a Program, sink: &'a mut dyn Sink, options: &'a LoadOptions<'a>) -> Result<Loaded> {
        let context = RunContext {
            program,
            seed: options.seed,
            totals: Arc::new(if program.totals_passes() > 0 { Totals::blank() } else { Totals::default() }),
            purpose: Purpose::Write,
            is_careful: false,
            part: Part::WHOLE,
            crossing: Vec::new(),
        };
        let tables = program.tables.len();
        let mut loader = Self {
            program,
            sink,
            options,
            context,
            took_shortcut: false,
            has_sent: false,
            totals: Totals::default(),
            parents: vec![ParentColumns::default(); tables],
            is_read: vec![false; tables],
            sequences: HashMap::new(),
            loaded: Loaded { tables: vec![TableOutcome::default(); tables], ..Loaded::default() },
        };
        loader.sink.begin()?;
        (0..program.totals_passes()).try_for_each(|_| loader.add_up_totals())?;
        program.phases.iter().try_for_each(|phase| loader.fill(phase))?;
        loader.check_totals()?;
        loader.sink.finish(&mut loader.loaded)?;
        Ok(loader.loaded)
    }

    /// After an error that spares the other tables, nothing is left of the attempt.
    fn attempt(&mut self, phase: &[TableId], is_careful: bool) -> Result<()> {
        (self.took_shortcut, self.context.is_careful, self.context.part) = (false, is_careful, self.sink.part(phase));
        let scripts = || phase.iter().map(|id| &self.program.tables[*id].profile);
        let (has_before, has_after) =
            (scripts().any(|own| !own.before.is_empty()), scripts().any(|own| !own.after.is_empty()));
        let mut make = || {
            self.sink.begin_attempt(phase, is_careful)?;
            self.forget_parents_if(has_before);
            self.make_phase(phase)?;
            self.forget_parents_if(has_after);
            self.sink.end_attempt(phase)
        };
        match make() {
            Err(error) if error.spares_other_tables() => {
                self.took_shortcut |= self.sink.undo_attempt(phase)?;
                for id in phase {
                    (self.is_read[*id], self.loaded.tables[*id]) = (false, TableOutcome::default());
                    self.loaded.watched.rows.remove(id);
                }
                Err(error)
            }
            other => other,
        }
    }

    /// A script may change any table.
    fn forget_parents_if(&mut self, has_scripts: bool) {
        if has_scripts && self.sink.can_read_back() {
            self.is_read.fill(false);
        }
    }

    fn fill(&mut self, phase: &[TableId]) -> Result<()> {
        let schema = self.program.schema.clone();
        let names = || schema.list(phase.iter().copied());
        self.has_sent = false;
        let outcome = self.within_tenants(phase, |loader| match loader.attempt(phase, false) {
            Err(error) if error.spares_other_tables() && loader.took_shortcut && loader.context.part != Part::WHOLE => {
                Err(Error::fatal(format!("{} cannot be made in parts: {error}", names())))
            }
            Err(error) if error.spares_other_tables() && loader.took_shortcut => loader.attempt(phase, true),
            other => other,
        });
        let error = match outcome {
            Err(error) if error.spares_other_tables() => error,
            other => return other,
        };
        // A cycle is written as a whole, so the database cannot judge its rows one by one until it is taken apart.
        let parts = graph::required_phases(&schema, phase);
        if parts.len() > 1 {
            let names = some_of(phase.iter().map(|id| schema.list([*id])));
            self.loaded.warnings.push(format!(
                "some optional keys are left NULL in the cycle of {names}, which failed as a whole: {error}"
            ));
            return parts.iter().try_for_each(|part| self.fill(part));
        }
        if !self.options.keep_going {
            let skip = names().replace(' ', "");
            return Err(Error::new(Kind::Fatal, error.to_string())
                .during(format_args!("cannot fill {}", names()))
                .advising(format_args!(
                    "Leave it out with --skip {skip}, or fill the other tables with --keep-going"
                )));
        }
        phase.iter().for_each(|id| self.loaded.tables[*id].error = Some(error.to_string()));
        Ok(())
    }
}
