//! The database that a command fills: reading it for the plan, and then previewing or writing the rows.

mod creation;
mod goals;
pub mod guards;
mod load;
mod objects;
mod reading;
mod transaction;

use super::inputs::RunInputs;
use super::inputs::source::Source;
use super::summary::LoginReport;
use super::{ReadOptions, Report, RowOptions, TargetOptions, locate, warnings, with_new_snapshots};
use crate::core::error::{Error, Kind, Result};
use crate::core::progress::Watcher;
use crate::db::{self, Access, Location, Transaction, Writer};

use crate::plan::{Program, Watched};

use crate::sink::{self, DatabaseSink, Feed, Loader, PartSink, PreviewSink, Reservations, ScriptSink};

/// Sees what a load made, and may give another program to load in its place.
pub type Revise<'a> = &'a mut dyn FnMut(&Program, &Watched) -> Result<Option<Program>>;

pub struct Target<'a> {
    pub session: Box<dyn Writer>,
    options: &'a TargetOptions,
    location: Location,
    /// A file is not made until there is something to write to it.
    is_unmade: bool,
    /// The user has agreed to writing, and been given these cautions.
    cautions: Option<Vec<String>>,
    /// The statements of `before` that row security policies may depend on.
    settings: Vec<String>,
}

impl<'a> Target<'a> {
    /// Connects, and reads what planning needs. Leaves the session in a snapshot.
    pub fn open(
        options: &'a TargetOptions,
        read: &ReadOptions,
        rows: &RowOptions,
        watcher: &dyn Watcher,
    ) -> Result<(Self, RunInputs)> {
        Self::open_with_source(options, read, rows, watcher).map(|(target, inputs, _)| (target, inputs))
    }

    /// The source stays in its snapshot too.
    pub fn open_with_source(
        options: &'a TargetOptions,
        read: &ReadOptions,
        rows: &RowOptions,
        watcher: &dyn Watcher,
    ) -> Result<(Self, RunInputs, Option<Source>)> {
        let source = options.source.as_deref().map(|source| locate(source, watcher)).transpose();
        let source = source.map_err(|error| error.during("--from"))?;
        let location = locate(&options.address, watcher)?;
        with_new_snapshots(watcher, || {
            let profile = read.load_profile()?;
            guards::check_options(options, rows.dry_run, source.as_ref(), watcher)?;
            let is_unmade = options.create && location.path().is_some_and(|path| !path.exists());
            let access = match (is_unmade, rows.dry_run) {
                (true, _) => Access::ReadOrEmpty,
                (_, true) => Access::Read,
                _ => Access::Write,
            };
            let session = db::open_writer(&location, access)?;
            let mut target =
                Self { session, options, location: location.clone(), is_unmade, cautions: None, settings: Vec::new() };
            let (mut inputs, opened) = target.read(source.as_ref(), profile, read, rows, watcher)?;
            inputs.warnings.splice(0..0, [&location].into_iter().chain(&source).flat_map(|own| own.warnings.clone()));
            Ok((target, inputs, opened))
        })
    }

    /// Comes before any row is sent, even one that will be rolled back. It asks only once.
    pub fn confirm(&mut self, program: &Program, inputs: &RunInputs, watcher: &dyn Watcher) -> Result<()> {
        if self.cautions.is_none() {
            self.cautions = Some(guards::before_writing(
                &mut *self.session,
                &self.location,
                program,
                inputs,
                self.options,
                watcher,
            )?);
        }
        Ok(())
    }

    /// Writes ready-made rows in one transaction.
    pub fn copy(
        mut self,
        program: &Program,
        inputs: &RunInputs,
        feed: Feed,
        report: &mut Report,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        self.confirm(program, inputs, watcher)?;
        report.warnings.extend(self.cautions.take().unwrap_or_default());
        let load = |target: &mut Self, program: &mut &Program, touched: &mut Vec<_>| {
            let mut reservations = Reservations::new();
            let mut sink =
                DatabaseSink::new(&mut *target.session, program, target.options.keep_indexes, &mut reservations);
            let loaded = sink.copy(feed, watcher);
            touched.extend(sink.touched);
            loaded
        };
        self.all_or_nothing(&mut { program }, inputs, watcher, load, report).map(drop)
    }

    /// Leaves in `program` the one that was loaded last.
    pub fn fill(
        mut self,
        program: &mut Program,
        revise: Revise,
        inputs: &RunInputs,
        rows: &RowOptions,
        watcher: &dyn Watcher,
    ) -> Result<(Report, Watched)> {
        let mut report = Report::new(program, inputs, rows)?;
        report.created = inputs.created.iter().map(|id| program.schema.list([*id])).collect();
        let load = inputs.load_options(report.seed, rows, watcher);
        if rows.dry_run {
            report.warnings.extend(warnings::unpursued_goals(program));
            report.locks = sink::locks(program, inputs.engine, &inputs.emptied, self.options.keep_indexes);
            objects::preview(&mut *self.session, &inputs.objects, &mut report)?;
            let cleared = [&inputs.created[..], &inputs.emptied].concat();
            let mut sink = PreviewSink::new(program).beside(&mut *self.session, cleared);
            let loaded = Loader::run(program, &mut sink, &load)?;
            report.add(program, &loaded);
            report.add_previews(program, sink);
            return Ok((report, loaded.watched));
        }
        if let Some(part) = self.options.part {
            watcher.caution("each part commits table by table, so a failure leaves the rows so far. Empty the tables before trying again");
            self.session.commit()?;
            let mut sink = PartSink::new(&mut *self.session, program, part, watcher)?;
            let loaded = Loader::run(program, &mut sink, &load).map_err(|error| {
                if sink.has_committed { Error::new(Kind::Partial, error.to_string()) } else { error }
            })?;
            report.add(program, &loaded);
            return Ok((report, loaded.watched));
        }
        self.confirm(program, inputs, watcher)?;
        report.warnings.extend(self.cautions.take().unwrap_or_default());
        let login = self.options.login.as_ref().zip(inputs.login).map(|(login, (id, has_password))| LoginReport {
            table: program.schema.list([id]),
            email: login.email.clone(),
            password: (login.is_fresh && has_password).then(|| login.password.clone()),
        });
        let watched = if let Some(path) = &self.options.statements {
            report.warnings.extend(warnings::unpursued_goals(program));
            let loaded =
                Loader::run(program, &mut ScriptSink::new(program, &mut *self.session, &inputs.emptied, path)?, &load)?;
            report.add(program, &loaded);
            report.check_any_filled().map(|()| loaded.watched)?
        } else {
            self.all_or_nothing(
                &mut { program },
                inputs,
                watcher,
                |target, program, touched| target.load(program, revise, &load, touched),
                &mut report,
            )?
        };
        report.login = login.filter(|own| report.failures().all(|failed| failed.name != own.table));
        Ok((report, watched))
    }
}
