//! Filling the plan's phases in order. A dry run goes the same way with a few rows, and writes none.

mod keys;
mod loading;
mod reading;
mod rehearsal;
mod scripts;
mod streaming;

use crate::export::Exporter;
use crate::generate::{Steering, Watched};
use std::collections::HashMap;
use std::sync::Arc;

use super::survey::Survey;
use super::{Options, Report, TableReport, Watcher};
use crate::engine::Session;
use crate::error::{Error, Kind, Result};
use crate::generate::{Existing, Generator, Kept, Made, Part, Pass, Setting, Totals, size_families};
use crate::plan::Plan;
use crate::schema::{TableId, graph};

pub use keys::Reservations;
pub use streaming::locks;

/// How many rows a dry run makes of each table, to show the first few.
const PREVIEW_ROWS: u64 = 30;
/// The same, where a profile names rows or numbers of children, which a few rows would not bear out.
const DIRECTED_PREVIEW_ROWS: u64 = 200_000;

static UNSTEERED: Steering = Steering::new();

pub struct Filler<'a> {
    session: &'a mut dyn Session,
    plan: &'a Plan<'a>,
    survey: &'a Survey,
    options: &'a Options,
    watcher: &'a dyn Watcher,
    pub report: &'a mut Report,
    /// Where the rows go, if not to the session.
    pub exporter: Option<Exporter<'a>>,
    /// The phase was filled in a way that cannot get past a lost row.
    took_shortcut: bool,
    /// Another session stood in the way of setting indexes aside.
    is_contended: bool,
    setting: Setting<'a>,
    /// The totals of the rows made so far.
    totals: Totals,
    /// Where triggers may add rows: for each table, what [`Session::count_own_rows`] gave before any could.
    baseline: Option<Vec<i64>>,
    pub reservations: Reservations,
    kept: Vec<Kept>,
    is_read: Vec<bool>,
    /// The last key handed out under each sequence, which several tables may share.
    sequences: HashMap<&'a str, i64>,
    outcomes: Vec<TableReport>,
    /// The tables that rows were sent to.
    pub touched: Vec<TableId>,
    pub watched: Watched,
}

/// A table at the start of its phase.
struct Start {
    id: TableId,
    wanted: u64,
    existing: Existing,
    /// The place of its first new row among those kept.
    first: usize,
}

impl<'a> Filler<'a> {
    pub fn new(
        session: &'a mut dyn Session,
        plan: &'a Plan<'a>,
        survey: &'a Survey,
        options: &'a Options,
        watcher: &'a dyn Watcher,
        report: &'a mut Report,
    ) -> Self {
        let tables = plan.tables.len();
        let (kept, is_read, outcomes) =
            (vec![Kept::default(); tables], vec![false; tables], vec![TableReport::default(); tables]);
        let setting = Setting {
            plan,
            seed: report.seed,
            totals: Arc::new(if plan.rehearsals() > 0 { Totals::blank() } else { Totals::default() }),
            is_rehearsal: false,
            is_careful: false,
            part: Part::WHOLE,
            steering: &UNSTEERED,
            edge: options.edge,
        };
        Self {
            session,
            plan,
            survey,
            options,
            watcher,
            report,
            setting,
            exporter: None,
            took_shortcut: false,
            is_contended: false,
            totals: Totals::default(),
            baseline: None,
            reservations: Reservations::new(),
            kept,
            is_read,
            sequences: HashMap::new(),
            outcomes,
            touched: Vec::new(),
            watched: Watched::new(),
        }
    }

    pub fn steered(mut self, steering: &'a Steering) -> Self {
        self.setting.steering = steering;
        self
    }

    pub fn run(&mut self) -> Result<()> {
        let plan = self.plan;
        self.run_scripts(&plan.directions.before, &[])?;
        self.take_baseline()?;
        (0..plan.rehearsals()).try_for_each(|_| self.rehearse())?;
        self.defer_triggers()?;
        plan.phases.iter().try_for_each(|phase| self.fill(phase))?;
        self.check_totals()?;

        for (phase, id) in
            plan.phases.iter().enumerate().flat_map(|(index, phase)| phase.iter().map(move |id| (index + 1, *id)))
        {
            let (table, mut outcome) = (&plan.tables[id], std::mem::take(&mut self.outcomes[id]));
            if self.options.dry_run {
                outcome.bytes = Some(
                    (outcome.bytes.unwrap_or(0) as f64 / outcome.rows.max(1) as f64 * table.count.rows as f64) as u64,
                );
                (outcome.rows, outcome.note) = (table.count.rows, None);
            } else if let Some(gained) = self.gained(id)? {
                if gained != outcome.rows {
                    outcome.note = Some(format!("{} rows were written, and triggers made it {gained}", outcome.rows));
                }
                outcome.rows = gained;
            }
            let copied = (table.count.is_copy && outcome.rows > 0).then(|| "copied from the source".into());
            let note = outcome
                .note
                .take()
                .or_else(|| table.count.limit.clone())
                .or(copied)
                .filter(|_| outcome.error.is_none());
            self.report.tables.push(TableReport { name: table.table.name.to_string(), phase, note, ..outcome });
        }
        self.run_scripts(&plan.directions.after, &[])
    }

    /// After an error, nothing is left of the attempt.
    fn attempt(&mut self, phase: &[TableId], is_careful: bool) -> Result<()> {
        (self.took_shortcut, self.setting.is_careful) = (false, is_careful);
        self.setting.part = self.exporter.as_ref().map_or(Part::WHOLE, |exporter| exporter.part_of(phase));
        self.execute("SAVEPOINT phase")?;
        let error = match self.between_scripts(phase) {
            Ok(()) => return self.execute("RELEASE SAVEPOINT phase"),
            Err(error) if error.spares_other_tables() => error,
            Err(error) => return Err(error),
        };
        self.execute("ROLLBACK TO SAVEPOINT phase; RELEASE SAVEPOINT phase")?;
        self.session.abandon_phase()?;
        for id in phase {
            (self.is_read[*id], self.outcomes[*id]) = (false, TableReport::default());
            self.watched.remove(id);
            self.exporter.iter_mut().for_each(|exporter| exporter.discard(*id));
        }
        Err(error)
    }

    fn fill(&mut self, phase: &[TableId]) -> Result<()> {
        let schema = self.plan.schema;
        let outcome = match self.attempt(phase, false) {
            Err(error) if error.spares_other_tables() && self.took_shortcut && self.setting.part != Part::WHOLE => {
                return Err(Error::fatal(format!(
                    "{} cannot be made in parts: {error}",
                    schema.list(phase.iter().copied())
                )));
            }
            Err(error) if error.spares_other_tables() && self.took_shortcut => self.attempt(phase, true),
            other => other,
        };
        let error = match outcome {
            Err(error) if error.spares_other_tables() => error,
            other => return other,
        };
        // A cycle is written as a whole, so the database cannot judge its rows one by one until it is taken apart.
        let parts = graph::required_phases(schema, phase);
        if parts.len() > 1 {
            let names = super::summary::some_of(phase.iter().map(|id| schema.list([*id])));
            self.report.warnings.push(format!(
                "some optional keys are left NULL in the cycle of {names}, which failed as a whole: {error}"
            ));
            return parts.iter().try_for_each(|part| self.fill(part));
        }
        if !self.options.keep_going {
            let names = schema.list(phase.iter().copied());
            let advice = format!(
                "Leave it out with --skip {}, or fill the other tables with --keep-going",
                names.replace(' ', "")
            );
            return Err(Error::new(Kind::Fatal, error.to_string())
                .during(format_args!("cannot fill {names}"))
                .advising(advice));
        }
        phase.iter().for_each(|id| self.outcomes[*id].error = Some(error.to_string()));
        Ok(())
    }

    fn try_fill(&mut self, phase: &[TableId]) -> Result<()> {
        let (plan, is_cycle) = (self.plan, phase.len() > 1);
        let mut starts = phase.iter().map(|id| self.start(*id)).collect::<Result<Vec<_>>>()?;
        let parents: Vec<_> = phase.iter().flat_map(|id| &plan.tables[*id].links).map(|link| link.key.parent).collect();
        let ancestors = phase.iter().chain(&parents).flat_map(|id| &plan.tables[*id].reached);
        let is_readable = |id: &&TableId| self.survey.readable.contains(id) || self.survey.created.contains(id);
        for id in parents.iter().chain(ancestors.filter(is_readable)).copied().collect::<Vec<_>>() {
            if !self.is_read[id] {
                self.read_kept(id)?;
            }
        }
        let rows = starts.iter().map(|start| start.wanted).sum();
        if rows == 0 {
            return Ok(());
        }
        for (place, start) in starts.iter_mut().enumerate().filter(|_| is_cycle) {
            (start.wanted, self.outcomes[start.id].note) = self.find_keys(start, &phase[place + 1..])?;
        }
        if self.writes() {
            self.session.begin_phase(plan.schema, phase, rows)?;
            starts.iter().try_for_each(|start| self.set_aside(start))?;
        }
        let mut last_keys = Vec::new();
        for start in &starts {
            last_keys.push(self.load(
                start,
                phase,
                if is_cycle { Pass::Rows { first: start.first } } else { Pass::Only },
            )?);
        }
        if self.writes() {
            self.session.end_phase(plan.schema, phase)?;
        }
        phase.iter().zip(last_keys).try_for_each(|(id, last_keys)| self.finish(*id, &last_keys))
    }

    /// Makes a cycle's rows once without the keys that point ahead, so that every row's own key is known.
    fn find_keys(&mut self, start: &Start, ahead: &'_ [TableId]) -> Result<(u64, Option<String>)> {
        let mut generator = self.generator(start, Pass::Keys { ahead });
        while let Some(batch) = self.next_batch(start, &mut generator)? {
            self.check_interruption()?;
            for made in &batch {
                generator.accept(made);
                self.kept[start.id].push(|column| &made.row[column]);
            }
        }
        generator.finish(start.wanted).map_err(|error| error.during(&self.plan.tables[start.id].table.name))
    }

    fn next_batch(&mut self, start: &Start, generator: &mut Generator) -> Result<Option<Vec<Made>>> {
        self.reserve_keys(start, generator)?;
        Ok(generator.next_batch(&self.kept))
    }

    fn generator<'g>(&mut self, start: &Start, pass: Pass<'g>) -> Generator<'g>
    where
        'a: 'g,
    {
        for link in
            self.plan.tables[start.id].links.iter().filter(|link| link.family.is_some() && link.key.parent != start.id)
        {
            size_families(self.plan, link.key.parent, self.setting.seed, &mut self.kept);
        }
        Generator::new(&self.setting, start.id, start.wanted, &start.existing, pass, &self.kept)
    }

    fn writes(&self) -> bool {
        !self.options.dry_run && !self.setting.is_rehearsal && self.exporter.is_none()
    }

    fn check_interruption(&self) -> Result<()> {
        if self.watcher.has_interrupted() { Err(Error::fatal("interrupted")) } else { Ok(()) }
    }

    fn execute(&mut self, sql: &str) -> Result<()> {
        if self.writes() { self.session.execute(sql) } else { Ok(()) }
    }
}
